"""Table 4-1: the Boolean operators, and the units that learn them."""

from collections.abc import Callable, Sequence
from functools import cache

from oddsproof.evidence import Finding, RunConfig, TableExhibit
from oddsproof.perceptron import reference
from oddsproof.perceptron.activations import heaviside
from oddsproof.perceptron.rules import Rule, compute_residual
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train_many
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import compare_value, evaluate_comparisons
from oddsproof.reproductions.findings import make_boolean_finding

# A truth table lists the results for 00, 01, 10 and 11.
PATTERNS = ((0, 0), (0, 1), (1, 0), (1, 1))
AND, XOR, NOT_XOR = "0001", "0110", "1001"
ALL_OPERATORS = tuple(f"{index:04b}" for index in range(16))
CLAIMED_SEPARABLE = tuple(operator for operator in ALL_OPERATORS if operator not in (XOR, NOT_XOR))

OPERATOR_FUNCTIONS: dict[str, Callable[[int, int], object]] = {
    "contradiction": lambda x, y: False,
    "and_notx_noty": lambda x, y: not x and not y,
    "and_notx_y": lambda x, y: not x and y,
    "not_x": lambda x, y: not x,
    "and_x_noty": lambda x, y: x and not y,
    "not_y": lambda x, y: not y,
    "xor": lambda x, y: x != y,
    "not_and": lambda x, y: not (x and y),
    "and": lambda x, y: x and y,
    "not_xor": lambda x, y: x == y,
    "y": lambda x, y: y,
    "x_implies_y": lambda x, y: y or not x,
    "x": lambda x, y: x,
    "y_implies_x": lambda x, y: x or not y,
    "or": lambda x, y: x or y,
    "tautology": lambda x, y: True,
}

ROSENBLATT = Rule("rosenblatt", compute_residual, activation=heaviside)
NETWORK_COUNT = 10
# Updates stop after an error-free epoch, and Novikoff's bound allows fewer than 70 errors.
EPOCH_COUNT = 80
LOGISTIC_EPOCH_COUNT = 20_000


def read_truth_tables() -> dict[str, str]:
    return {
        name: "".join(
            row["result"] for row in printed.read_rows("boolean_operators", operator=name)
        )
        for name in OPERATOR_FUNCTIONS
    }


def compare_truth_tables(run: RunConfig) -> Finding:
    comparisons = (
        compare_value(
            f"{row['operator']}({row['x']}, {row['y']})",
            row.get_value("result"),
            bool(OPERATOR_FUNCTIONS[row["operator"]](int(row["x"]), int(row["y"]))),
        )
        for row in printed.read_rows("boolean_operators")
    )
    return evaluate_comparisons("Table 4-1", comparisons, "the operators' definitions")


def check_all_operators_listed(run: RunConfig) -> Finding:
    truth_tables = set(read_truth_tables().values())
    return make_boolean_finding(
        truth_tables == set(ALL_OPERATORS),
        f"They make {len(truth_tables)} of the 16 possible truth tables. Our copy labels "
        "AND(X, ~Y) like AND(~X, Y), which may be an error of the conversion.",
    )


def check_threshold_learning(run: RunConfig) -> Finding:
    """Train by Eq 1-1 to 1-3, with the threshold as the weight of a constant input of 1."""
    rows: list[tuple[str, str, int]] = []
    unexpected_indices = []
    for name, truth_table in read_truth_tables().items():
        solved_count = sum(
            is_learned(truth_table, run.derive_seed(f"threshold/{name}/{index}"))
            for index in range(NETWORK_COUNT)
        )
        if solved_count != NETWORK_COUNT * (truth_table in CLAIMED_SEPARABLE):
            unexpected_indices.append(len(rows))
        rows.append((name, truth_table, solved_count))
    always_solved, never_solved = (
        [name for name, _, solved_count in rows if solved_count == count]
        for count in (NETWORK_COUNT, 0)
    )
    return make_boolean_finding(
        not unexpected_indices,
        f"After {EPOCH_COUNT} epochs of the delta rule, all {NETWORK_COUNT} threshold units were "
        f"right on {len(always_solved)} of the 16 operators. None learned: "
        f"{', '.join(never_solved) or 'no operator'}.",
        exhibits=[
            TableExhibit(
                "Threshold units", ("Operator", "Results", "Solved by"), rows, unexpected_indices
            )
        ],
    )


def check_logistic_learning(run: RunConfig) -> Finding:
    """Train by Eq 1-6 and 1-7. A response is correct if it is within 0.1 of its target."""
    tables = [Table.of(1, [int(digit) for digit in operator]) for operator in ALL_OPERATORS]
    ensembles = train_many(
        tables,
        networks=NETWORK_COUNT,
        epochs=LOGISTIC_EPOCH_COUNT,
        learning_rate=0.1,
        seed=run.derive_seed("logistic operators"),
        jobs=1,
    )
    learned = tuple(
        operator
        for operator, ensemble in zip(ALL_OPERATORS, ensembles, strict=True)
        if abs(ensemble.responses - ensemble.table.observed).max() < 0.1
    )
    return make_boolean_finding(
        learned == CLAIMED_SEPARABLE,
        f"After {LOGISTIC_EPOCH_COUNT:,} epochs of gradient descent, all {NETWORK_COUNT} networks "
        f"are within 0.1 of every target on {len(learned)} of the 16 operators.",
    )


@cache
def is_learned(truth_table: str, seed: int) -> bool:
    targets = [int(digit) for digit in truth_table]
    bias, w_x, w_y = reference.train_network(
        ROSENBLATT, PATTERNS, targets, epochs=EPOCH_COUNT, learning_rate=0.1, seed=seed
    )
    return [heaviside(bias + w_x * x + w_y * y) for x, y in PATTERNS] == targets


def check_cue_interaction(operators: Sequence[str], run: RunConfig) -> Finding:
    effects = {}
    for name in operators:
        neither, only_y, only_x, both = map(int, read_truth_tables()[name])
        effects[name] = only_x - neither, both - only_y
    description = "; ".join(f"{name.upper()} by {a} and {b}" for name, (a, b) in effects.items())
    return make_boolean_finding(
        all(without_y != with_y for without_y, with_y in effects.values()),
        f"Without and with Y, turning X on changes {description}.",
    )
