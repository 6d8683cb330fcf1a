"""Naive Bayes is a perceptron, for any number of cues."""

from collections.abc import Iterator
from math import prod

from oddsproof.perceptron import bayes
from oddsproof.perceptron.activations import logistic
from oddsproof.perceptron.table import MAX_CUES, enumerate_patterns
from oddsproof.proofs.symbolic import lazy_sympy as sympy
from oddsproof.proofs.symbolic.tracing import Obligation, evaluate_symbolically, make_equation


def derive_as_perceptron(cue_count: int) -> Iterator[Obligation]:
    """Solve for the perceptron on the patterns with one cue at most, and check it on them all.

    Naive Bayes depends on a table only through its margins: the totals R and U of rewarded and
    unrewarded trials, and each cue's counts a and b among them.
    """
    rewarded, unrewarded = sympy.symbols("R U", positive=True)
    a, b = (sympy.symbols(f"{letter}1:{cue_count + 1}", positive=True) for letter in "ab")
    c, d = [rewarded - count for count in a], [unrewarded - count for count in b]
    positive_cells = [count > 0 for count in c + d]
    patterns = enumerate_patterns(cue_count).tolist()

    def compute_estimate(pattern: list[int]) -> sympy.Expr:
        true_positive = prod((a if x else c)[cue] / rewarded for cue, x in enumerate(pattern))
        false_positive = prod((b if x else d)[cue] / unrewarded for cue, x in enumerate(pattern))
        return evaluate_symbolically(
            bayes.compute_posterior,
            rewarded / (rewarded + unrewarded),
            true_positive,
            false_positive,
        )

    def compute_odds(pattern: list[int]) -> sympy.Expr:
        return sympy.factor(compute_estimate(pattern) / (1 - compute_estimate(pattern)))

    base_odds = compute_odds(patterns[0])
    single_cue_patterns = [
        [int(index == cue) for index in range(cue_count)] for cue in range(cue_count)
    ]
    bias, *weights = solved = [
        sympy.log(base_odds),
        *(sympy.log(compute_odds(x) / base_odds) for x in single_cue_patterns),
    ]
    for pattern in patterns:
        net_input = bias + sum(weight for weight, x in zip(weights, pattern, strict=True) if x)
        remark = f"The response to {''.join(map(str, pattern))} is the naive Bayes estimate."
        yield Obligation(
            remark,
            make_equation(evaluate_symbolically(logistic, net_input), compute_estimate(pattern)),
            positive_cells,
        )

    computed = evaluate_symbolically(
        bayes.compute_naive_bayes_parameters, bayes.Cells(list(a), list(b), c, d)
    )
    names = ["The bias", *(f"Weight {cue + 1}" for cue in range(cue_count))]
    for name, expected, actual in zip(names, solved, computed, strict=True):
        yield Obligation(
            f"{name} of `compute_naive_bayes_parameters` (left) is the one solved for (right).",
            make_equation(actual, expected),
            positive_cells,
        )
    for cue, weight in enumerate(weights):
        ratio = a[cue] * d[cue] / (b[cue] * c[cue])
        remark = f"Weight {cue + 1} is the log odds ratio of that cue's own table."
        yield Obligation(remark, make_equation(weight, sympy.log(ratio)), positive_cells)


def derive_margins() -> Iterator[Obligation]:
    """Compare the shipped margins with Table 4-8."""
    a, b, c, d, e, f, g, h = sympy.symbols("a:h", positive=True)
    computed = evaluate_symbolically(
        bayes.compute_marginal_cells, enumerate_patterns(2).tolist(), [d, c, b, a], [h, g, f, e]
    )
    published = [(a + b, a + c), (e + f, e + g), (c + d, b + d), (g + h, f + h)]
    for name, actual_cells, expected_cells in zip(
        bayes.Cells._fields, computed, published, strict=True
    ):
        for cue, actual, expected in zip("XY", actual_cells, expected_cells, strict=True):
            yield Obligation(
                f"Cell {name} of {cue}: `compute_marginal_cells` (left) is the book's (right).",
                make_equation(actual, expected),
            )


def derive_by_induction() -> Iterator[Obligation]:
    """Induct on the cues: the bias starts at the prior log odds, and each cue adds a weight."""
    names = "prior true_positives false_positives true_positive false_positive"
    prior, true_positives, false_positives, true_positive, false_positive = sympy.symbols(
        names, positive=True
    )
    below_one = [probability < 1 for probability in (prior, true_positive, false_positive)]
    net_input = sympy.Symbol("net", real=True)

    def compute_odds(true_positive: sympy.Expr, false_positive: sympy.Expr) -> sympy.Expr:
        posterior = evaluate_symbolically(
            bayes.compute_posterior,
            prior,
            true_positives * true_positive,
            false_positives * false_positive,
        )
        (solution,) = sympy.solve(evaluate_symbolically(logistic, net_input) - posterior, net_input)
        return sympy.factor(sympy.exp(solution))

    yield Obligation(
        "Base case: without cues, the prior log odds give the prior.",
        make_equation(
            evaluate_symbolically(logistic, sympy.log(prior / (1 - prior))),
            evaluate_symbolically(bayes.compute_posterior, prior, 1, 1),
        ),
        below_one,
    )
    absent, present = (
        compute_odds(1 - true_positive, 1 - false_positive),
        compute_odds(true_positive, false_positive),
    )
    bias_increment, weight = sympy.log(absent / compute_odds(1, 1)), sympy.log(present / absent)
    hypothesis = make_equation(
        evaluate_symbolically(logistic, net_input),
        evaluate_symbolically(bayes.compute_posterior, prior, true_positives, false_positives),
    )
    for x, likelihoods in enumerate(
        [(1 - true_positive, 1 - false_positive), (true_positive, false_positive)]
    ):
        yield Obligation(
            f"Inductive step: a net input correct for the earlier cues, and a new cue at {x}.",
            make_equation(
                evaluate_symbolically(logistic, net_input + bias_increment + x * weight),
                evaluate_symbolically(
                    bayes.compute_posterior,
                    prior,
                    true_positives * likelihoods[0],
                    false_positives * likelihoods[1],
                ),
            ),
            [*below_one, hypothesis],
        )
    cue_cells = true_positive, false_positive, 1 - true_positive, 1 - false_positive
    yield Obligation(
        "The new weight is the new cue's own log odds ratio, whatever the other cues show.",
        make_equation(
            weight, sympy.log(evaluate_symbolically(bayes.compute_odds_ratio, *cue_cells))
        ),
        below_one,
    )


def derive_shipped_recurrence() -> Iterator[Obligation]:
    """Show that the shipped parameters follow the induction, for every cue count a table allows.

    SymPy cancels the terms of the earlier cues, so equal steps become one obligation.
    """
    rewarded, unrewarded, new_a, new_b = sympy.symbols("R U a b", positive=True)
    a, b = (list(sympy.symbols(f"{letter}1:{MAX_CUES}", positive=True)) for letter in "ab")

    def compute_parameters(a: list[sympy.Expr], b: list[sympy.Expr]) -> list[sympy.Expr]:
        cells = bayes.Cells(a, b, [rewarded - x for x in a], [unrewarded - x for x in b])
        return list(evaluate_symbolically(bayes.compute_naive_bayes_parameters, cells))

    bias_steps, new_weights, weight_changes = set(), set(), set()
    bias = sympy.log(rewarded / unrewarded)
    weights: list[sympy.Expr] = []
    for index in range(MAX_CUES):
        next_bias, *next_weights = compute_parameters([*a[:index], new_a], [*b[:index], new_b])
        bias_steps.add(next_bias - bias)
        new_weights.add(next_weights[-1])
        weight_changes |= {new - old for new, old in zip(next_weights, weights, strict=False)}
        if index < len(a):
            renaming = {new_a: a[index], new_b: b[index]}
            bias = next_bias.xreplace(renaming)
            weights = [*next_weights[:-1], next_weights[-1].xreplace(renaming)]

    absent_ratio = (1 - new_a / rewarded) / (1 - new_b / unrewarded)
    present_ratio = (new_a / rewarded) / (new_b / unrewarded)
    for description, values, expected in (
        (
            "adds its log likelihood ratio when absent to the bias",
            bias_steps,
            sympy.log(absent_ratio),
        ),
        ("has the weight of the induction", new_weights, sympy.log(present_ratio / absent_ratio)),
        ("changes an earlier weight by 0", weight_changes - {0}, 0),
    ):
        for value in sorted(values, key=sympy.default_sort_key):
            yield Obligation(
                f"In `compute_naive_bayes_parameters` (left), each of up to {MAX_CUES} cues "
                f"{description} (right).",
                make_equation(value, expected),
                [new_a < rewarded, new_b < unrewarded],
            )
