"""The equations of Chapters 3 and 4, derived by SymPy from their premises and the shipped code.

No printed formula appears here: the checker compares each result with its line in proofs/book/.
A symbol is named in the language of those files, such as `P(E | H)`.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from math import prod

from oddsproof.perceptron import bayes
from oddsproof.perceptron.activations import logistic, logit
from oddsproof.perceptron.table import enumerate_patterns
from oddsproof.proofs.symbolic import lazy_sympy as sympy
from oddsproof.proofs.symbolic.tracing import (
    DerivedValue,
    DerivedValues,
    evaluate_definition,
    evaluate_symbolically,
)

type _Cells = Mapping[sympy.Symbol, set[str]]
"""Each cell's count, and the events or negated events that hold in that cell."""


@cache
def derive_chapter_3() -> DerivedValues:
    cells = _make_cells({"a": "E H", "b": "E ~H", "c": "~E H", "d": "~E ~H"})
    weight, bias = sympy.symbols("w1 theta", real=True)
    present = _derive_pattern(cells, ["E"])
    absent = _derive_pattern(cells, ["~E"])
    solution = _solve_parameters(
        {weight + bias: present["net input"], bias: absent["net input"]}, [weight, bias]
    )
    contingency = _count_probability(cells, "H", "E") - _count_probability(cells, "H", "~E")
    probability, odds = _make_probability("H"), sympy.Symbol("odds_against", positive=True)
    (fair_probability,) = sympy.solve(probability * odds - (1 - probability), probability)
    (logit_probability,) = sympy.solve(
        evaluate_symbolically(logit, probability) + sympy.log(odds), probability
    )
    return {
        "Eq 3-1": [
            evaluate_definition(bayes.compute_delta_p, *cells),
            DerivedValue("P(H | E) − P(H | ~E), counted and factored", contingency.factor(), 1),
        ],
        "Eq 3-2": _derive_bayes_theorem("E"),
        "Eq 3-3": _derive_bayes_theorem("~E"),
        "Eq 3-4": [present["logistic form"]],
        "Eq 3-5": [present["count form"]],
        "Eq 3-6": [present["response"]],
        "Eq 3-7": [present["exponential"]],
        "Eq 3-8": [present["net input"]],
        "Eq 3-9": [absent["logistic form"]],
        "Eq 3-10": [absent["count form"]],
        "Eq 3-11": [absent["response"]],
        "Eq 3-12": [absent["exponential"]],
        "Eq 3-13": [solution[bias]],
        "Eq 3-14": [
            solution[weight],
            DerivedValue(
                "the logarithm of `compute_odds_ratio`",
                sympy.log(evaluate_symbolically(bayes.compute_odds_ratio, *cells)),
            ),
        ],
        "Eq 3-15": [
            DerivedValue("the probability at which a bet's expected gain is 0", fair_probability),
            DerivedValue("the probability whose `logit` is −ln(odds_against)", logit_probability),
        ],
    }


@cache
def derive_chapter_4() -> DerivedValues:
    cells = _make_cells(
        {"a": "X Y H", "b": "X ~Y H", "c": "~X Y H", "d": "~X ~Y H"}
        | {"e": "X Y ~H", "f": "X ~Y ~H", "g": "~X Y ~H", "h": "~X ~Y ~H"}
    )
    weight_x, weight_y, bias = parameters = sympy.symbols("wx wy theta", real=True)
    both, only_x, only_y, neither = (
        _derive_pattern(cells, [x, y]) for x in ("X", "~X") for y in ("Y", "~Y")
    )
    solution = _solve_parameters(
        {
            weight_x + bias: only_x["net input"],
            weight_y + bias: only_y["net input"],
            bias: neither["net input"],
        },
        parameters,
    )
    a, b, c, d, e, f, g, h = cells
    shipped_bias, shipped_weight_x, shipped_weight_y = (
        DerivedValue("`compute_naive_bayes_parameters` of `compute_marginal_cells`", value)
        for value in evaluate_symbolically(
            lambda *arguments: bayes.compute_naive_bayes_parameters(
                bayes.compute_marginal_cells(*arguments)
            ),
            enumerate_patterns(2).tolist(),
            [d, c, b, a],
            [h, g, f, e],
        )
    )
    joint_theorem = _derive_bayes_theorem("X & Y")
    naive_estimate = joint_theorem[0].expression.subs(
        {_make_probability("X & Y", outcome): _solve_joint(outcome) for outcome in ("H", "~H")}
    )
    independence = "P(X & Y) at which `compute_delta_p` of X on Y is 0"
    return {
        "Eq 4-1": [
            DerivedValue(f"the {independence}, over P(Y)", _solve_joint() / _make_probability("Y"))
        ],
        "Eq 4-2": [DerivedValue(f"the {independence}", _solve_joint())],
        "Eq 4-3": [DerivedValue(f"among the trials with H, the {independence}", _solve_joint("H"))],
        "Eq 4-4": joint_theorem,
        "Eq 4-5": [DerivedValue("Eq 4-4, with Eq 4-3 for H and for ~H", naive_estimate)],
        "Eq 4-6": [evaluate_definition(logistic.function, sum(parameters))],
        "Eq 4-7": [both["logistic form"], both["count form"]._replace(printed_index=1)],
        "Eq 4-8": [both["response"]],
        "Eq 4-9": [both["exponential"]],
        "Eq 4-10": [both["net input"]],
        "Eq 4-11": [only_x["response"]],
        "Eq 4-12": [only_x["net input"]],
        "Eq 4-13": [only_y["response"]],
        "Eq 4-14": [only_y["net input"]],
        "Eq 4-15": [neither["response"]],
        "Eq 4-16": [neither["net input"]],
        "Eq 4-17": [solution[weight_x], shipped_weight_x],
        "Eq 4-18": [solution[weight_y], shipped_weight_y],
        "Eq 4-19": [solution[bias], shipped_bias],
    }


def _make_cells(events_by_name: Mapping[str, str]) -> _Cells:
    return {
        sympy.Symbol(name, positive=True): set(events.split())
        for name, events in events_by_name.items()
    }


def _make_probability(event: str, condition: str = "") -> sympy.Symbol:
    return sympy.Symbol(f"P({event} | {condition})" if condition else f"P({event})", positive=True)


def _count_probability(cells: _Cells, event: str, *conditions: str) -> sympy.Expr:
    """Return P(`event` | `conditions`) as a ratio of counts."""
    trials = [count for count, events in cells.items() if events.issuperset(conditions)]
    return sum(count for count in trials if event in cells[count]) / sum(trials)


def _derive_bayes_theorem(evidence: str) -> list[DerivedValue]:
    """Solve the product rule and the law of total probability for P(H | `evidence`)."""
    posterior, marginal = _make_probability("H", evidence), _make_probability(evidence)
    likelihoods = [_make_probability(evidence, outcome) for outcome in ("H", "~H")]
    joints = likelihoods[0] * _make_probability("H"), likelihoods[1] * _make_probability("~H")
    (solution,) = sympy.solve(
        (posterior * marginal - joints[0]).subs(marginal, sum(joints)), posterior
    )
    return [
        DerivedValue("the solution of the product rule and the law of total probability", solution),
        evaluate_definition(bayes.compute_posterior, _make_probability("H"), *likelihoods),
    ]


@cache
def _solve_joint(condition: str = "") -> sympy.Expr:
    """Solve for P(X & Y | `condition`), given that Y does not change the probability of X."""
    x, y, joint = (_make_probability(event, condition) for event in ("X", "Y", "X & Y"))
    contingency = evaluate_symbolically(
        bayes.compute_delta_p, joint, y - joint, x - joint, 1 - x - y + joint
    )
    (solution,) = sympy.solve(contingency, joint)
    return solution


@cache
def _invert_logistic() -> sympy.Lambda:
    net_input, response = sympy.Symbol("net"), sympy.Symbol("response")
    (solution,) = sympy.solve(evaluate_symbolically(logistic, net_input) - response, net_input)
    return sympy.Lambda(response, solution)


def _derive_pattern(cells: _Cells, cues: Sequence[str]) -> dict[str, DerivedValue]:
    """Derive the book's sequence of equations for the pattern in which all of `cues` hold."""
    prior = _make_probability("H")
    likelihoods = [prod(_make_probability(cue, outcome) for cue in cues) for outcome in ("H", "~H")]
    posterior = evaluate_symbolically(bayes.compute_posterior, prior, *likelihoods)
    odds_against = sympy.factor(1 / posterior - 1)
    counts = {prior: _count_probability(cells, "H")} | {
        _make_probability(cue, outcome): _count_probability(cells, cue, outcome)
        for cue in cues
        for outcome in ("H", "~H")
    }
    estimate = 1 / (1 + odds_against.xreplace(counts).factor())
    net_input = sympy.log(sympy.exp(_invert_logistic()(estimate)).factor())
    premise = "the net input at which `logistic` equals `compute_posterior`"
    return {
        "logistic form": DerivedValue(
            "`compute_posterior`, divided through by its numerator",
            1 / (1 + odds_against.subs(prior - 1, -_make_probability("~H"))),
        ),
        "count form": DerivedValue("`compute_posterior`, with counts for probabilities", estimate),
        "response": DerivedValue(
            f"the response to {premise}", evaluate_symbolically(logistic, net_input)
        ),
        "exponential": DerivedValue(f"exp(−net), for {premise}", sympy.exp(-net_input)),
        "net input": DerivedValue(premise, net_input),
    }


def _solve_parameters(
    net_inputs: Mapping[sympy.Expr, DerivedValue], parameters: Sequence[sympy.Symbol]
) -> dict[sympy.Symbol, DerivedValue]:
    """Solve the linear system that equates each sum of `parameters` with its derived net input."""
    coefficients, _ = sympy.linear_eq_to_matrix(list(net_inputs), *parameters)
    values = coefficients.inv() * sympy.Matrix([value.expression for value in net_inputs.values()])
    return {
        parameter: DerivedValue(
            f"the premises on `logistic` and `compute_posterior`, solved for {parameter}",
            sympy.log(sympy.exp(value).factor()),
        )
        for parameter, value in zip(parameters, values, strict=True)
    }
