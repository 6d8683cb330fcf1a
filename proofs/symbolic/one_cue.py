"""One cue: the logistic is Bayes's theorem, and every logistic rule finds it."""

from collections.abc import Iterator, Sequence

from oddsproof.perceptron import bayes
from oddsproof.perceptron.activations import logistic
from oddsproof.perceptron.rules import LOGISTIC_RULES, Rule
from oddsproof.proofs.symbolic import lazy_sympy as sympy
from oddsproof.proofs.symbolic.tracing import Obligation, evaluate_symbolically, make_equation


def derive_weight_and_bias() -> Iterator[Obligation]:
    """Solve each rule's flow for its equilibrium, and show that it is unique."""
    *_, c, d = _make_cells()
    w, theta = sympy.symbols("w theta", real=True)
    for rule in LOGISTIC_RULES:
        weight, bias = _solve_equilibrium(rule)
        equilibrium_conditions = [make_equation(velocity, 0) for velocity in _compute_flow(rule)]
        for parameter, value in ((w, weight), (theta, bias)):
            remark = f"At any equilibrium of {rule.name}, {parameter} has this value."
            yield Obligation(remark, make_equation(parameter, value), equilibrium_conditions)
        yield Obligation(
            "That weight is the log of the shipped odds ratio.",
            make_equation(
                weight, sympy.log(evaluate_symbolically(bayes.compute_odds_ratio, *_make_cells()))
            ),
        )
        yield Obligation("That bias is ln(c/d).", make_equation(bias, sympy.log(c / d)))


def derive_responses_differ_by_delta_p() -> Iterator[Obligation]:
    for rule in LOGISTIC_RULES:
        weight, bias = _solve_equilibrium(rule)
        difference = evaluate_symbolically(logistic, weight + bias) - evaluate_symbolically(
            logistic, bias
        )
        yield Obligation(
            f"The equilibrium responses of {rule.name} differ by the shipped ΔP.",
            make_equation(difference, evaluate_symbolically(bayes.compute_delta_p, *_make_cells())),
        )


def derive_naive_bayes_is_bayes() -> Iterator[Obligation]:
    a, b, c, d = _make_cells()
    bias, weight = evaluate_symbolically(
        bayes.compute_naive_bayes_parameters, bayes.Cells([a], [b], [c], [d])
    )
    for name, net_input, rate in (
        ("with", bias + weight, a / (a + b)),
        ("without", bias, c / (c + d)),
    ):
        remark = f"Naive Bayes {name} the one cue is the posterior."
        yield Obligation(remark, make_equation(evaluate_symbolically(logistic, net_input), rate))


def derive_no_function_between_measures() -> Iterator[Obligation]:
    """Yield two tables of Figure 3-1 that agree in one measure only, for each of the measures."""
    for equal_measure, differing_measure, tables in (
        (bayes.compute_delta_p, bayes.compute_odds_ratio, [(5, 5, 5, 45), (35, 15, 15, 35)]),
        (bayes.compute_odds_ratio, bayes.compute_delta_p, [(5, 5, 5, 45), (15, 5, 5, 15)]),
    ):
        for measure, relation in ((equal_measure, sympy.Eq), (differing_measure, sympy.Ne)):
            yield Obligation(
                f"`{measure.__name__}` of the cells {tables[0]} and of the cells {tables[1]}.",
                relation(
                    *(evaluate_symbolically(measure, *cells) for cells in tables), evaluate=False
                ),
            )


def _make_cells() -> Sequence[sympy.Symbol]:
    return [sympy.Symbol(name, positive=True) for name in "abcd"]


def _sum_updates(
    rule: Rule, rewarded: sympy.Expr, unrewarded: sympy.Expr, response: sympy.Expr
) -> sympy.Expr:
    """Sum the expected updates of one epoch's trials on one pattern."""
    update = rule.compute_expected_update
    return rewarded * update(1, response) + unrewarded * update(0, response)


def _compute_flow(rule: Rule) -> tuple[sympy.Expr, sympy.Expr]:
    """Return the velocities of the weight and of the bias."""
    a, b, c, d = _make_cells()
    w, theta = sympy.symbols("w theta", real=True)
    present = _sum_updates(rule, a, b, evaluate_symbolically(rule.activation, w + theta))
    absent = _sum_updates(rule, c, d, evaluate_symbolically(rule.activation, theta))
    return present, present + absent


def _solve_equilibrium(rule: Rule) -> tuple[sympy.Expr, sympy.Expr]:
    response = sympy.Symbol("response", positive=True)
    theta = sympy.Symbol("theta", real=True)
    a, b, c, d = _make_cells()
    net_inputs = []
    for rewarded, unrewarded in ((a, b), (c, d)):
        # The logistic never reaches 1, so that root is excluded.
        roots = sympy.solve(_sum_updates(rule, rewarded, unrewarded, response), response)
        (root,) = set(roots) - {1}
        net_inputs += sympy.solve(evaluate_symbolically(rule.activation, theta) - root, theta)
    present, absent = net_inputs
    return sympy.logcombine(present - absent), absent
