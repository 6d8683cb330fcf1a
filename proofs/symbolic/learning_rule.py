"""The equations of Chapters 1, 2 and 7, as the shipped rules and activations compute them.

A symbol has the name that it has in the equation's `.proof` file.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from math import prod

from oddsproof.perceptron import activations, bayes
from oddsproof.perceptron.rules import (
    DELTA,
    GRADIENT_DESCENT,
    INCREASING_RETURNS,
    RESCORLA_WAGNER,
    Rule,
)
from oddsproof.perceptron.table import Table
from oddsproof.proofs.symbolic import lazy_sympy as sympy
from oddsproof.proofs.symbolic.tracing import (
    DerivedValue,
    DerivedValues,
    Obligation,
    evaluate_symbolically,
    make_equation,
)

_NET_INPUT_SOURCE = "the net input of `Table.design`, as a polynomial in the inputs"


@cache
def derive_chapter_1() -> DerivedValues:
    a1, a2, w1, w2, theta, target, x = sympy.symbols("a1 a2 w1 w2 theta T x", real=True)
    learning_rate, margin = sympy.symbols("eta margin", positive=True)
    net_input = _compute_net_input(0, [w1, w2], [a1, a2])
    response = _compute_response(GRADIENT_DESCENT, net_input + theta)

    def derive_gradient_descent(
        input_value: sympy.Expr, parameter: sympy.Symbol
    ) -> list[DerivedValue]:
        return [
            _derive_update(GRADIENT_DESCENT, learning_rate * input_value, response, target),
            DerivedValue(
                f"−η times the derivative by {parameter} of that unit's half squared error",
                -learning_rate * ((target - response) ** 2 / 2).diff(parameter),
            ),
        ]

    return {
        "Eq 1-1": [DerivedValue(_NET_INPUT_SOURCE, net_input)],
        "Eq 1-2": [
            DerivedValue(
                f"`heaviside` for any net input {position} the threshold",
                evaluate_symbolically(activations.heaviside, excess),
                printed_index,
            )
            for position, excess, printed_index in (
                ("above", margin, 0),
                ("at", 0, 1),
                ("below", -margin, 1),
            )
        ],
        "Eq 1-3": [_derive_update(DELTA, learning_rate * a1, sympy.Symbol("response"), target)],
        "Eq 1-4 as corrected": [DerivedValue("the activation of `gradient-descent`", response)],
        "Eq 1-5": [
            DerivedValue(
                "the derivative of the activation of `gradient-descent`",
                _compute_response(GRADIENT_DESCENT, x + theta).diff(x),
            )
        ],
        "Eq 1-6": derive_gradient_descent(a1, w1),
        "Eq 1-7": derive_gradient_descent(1, theta),
        "Figure 1-8": [DerivedValue("`logistic` at 0", _compute_response(GRADIENT_DESCENT, 0))],
    }


@cache
def derive_rescorla_wagner() -> DerivedValues:
    """Evaluate `rescorla-wagner` with αβ as the learning rate and λ as the target."""
    alpha, alpha_a, beta, target, strength = sympy.symbols("alpha alpha_A beta lambda V")
    total = _compute_response(
        RESCORLA_WAGNER, _compute_net_input(0, sympy.symbols("V_A V_B V_C"), [1, 1, 1])
    )
    change = _derive_update(
        RESCORLA_WAGNER, alpha * beta, _compute_response(RESCORLA_WAGNER, strength), target
    )
    return {
        "Eq 2-1": [change],
        "Eq 2-2": [DerivedValue(f"V plus {change.description}", strength + change.expression)],
        "Eq 2-3": [DerivedValue("the response of `rescorla-wagner` to all three cues", total)],
        "Eq 2-4": [_derive_update(RESCORLA_WAGNER, alpha_a * beta, total, target)],
    }


@cache
def derive_input_coding() -> DerivedValues:
    """Equate the net inputs of the two codings on every card, and solve for the first network."""
    cues = sympy.symbols("A B C")
    bias, *weights = parameters = sympy.symbols("theta w_a w_b w_c")
    recoded_bias, *recoded_weights = sympy.symbols("phi v_a v_b v_c")
    net_input = _compute_net_input(bias, weights, cues)
    recoded_net_input = _compute_net_input(recoded_bias, recoded_weights, [x + 1 for x in cues])
    solution = sympy.solve(sympy.Poly(net_input - recoded_net_input, *cues).coeffs(), parameters)
    shared_weights = {solution[weight]: weight for weight in weights}
    return {
        "Eq 7-1": [DerivedValue(_NET_INPUT_SOURCE, net_input)],
        "Eq 7-2": [DerivedValue("that net input, with 1 added to each cue", recoded_net_input)],
        "Eq 7-4": [
            DerivedValue(f"Eq 7-3 on every card, solved for {weight}", solution[weight], index)
            for index, weight in enumerate(weights)
        ],
        "Eq 7-5": [DerivedValue("Eq 7-2 with Eq 7-4", recoded_net_input.subs(shared_weights))],
        "Eq 7-6": [
            DerivedValue(
                "Eq 7-3 on every card, solved for theta", solution[bias].subs(shared_weights)
            )
        ],
    }


def derive_translation() -> Iterator[Obligation]:
    net_input, target, learning_rate = sympy.symbols("net T eta", real=True)
    response = _compute_response(GRADIENT_DESCENT, net_input)
    salience = response.diff(net_input)
    yield Obligation(
        "The update of `gradient-descent` (left) is that of `rescorla-wagner` (right), with the "
        "response as the total strength and the slope of the activation as the salience.",
        make_equation(
            _derive_update(GRADIENT_DESCENT, learning_rate, response, target).expression,
            _derive_update(RESCORLA_WAGNER, salience * learning_rate, response, target).expression,
        ),
    )


def derive_contingency() -> Iterator[Obligation]:
    a, b, c, d = cells = sympy.symbols("a b c d", positive=True)
    weight, theta = sympy.symbols("w theta", real=True)
    present, absent = (
        _derive_update(RESCORLA_WAGNER, rewarded, response, 1).expression
        + _derive_update(RESCORLA_WAGNER, unrewarded, response, 0).expression
        for rewarded, unrewarded, response in (
            (a, b, _compute_response(RESCORLA_WAGNER, weight + theta)),
            (c, d, _compute_response(RESCORLA_WAGNER, theta)),
        )
    )
    yield Obligation(
        "At the equilibrium of `rescorla-wagner`, the weight is `compute_delta_p`.",
        make_equation(weight, evaluate_symbolically(bayes.compute_delta_p, *cells)),
        [make_equation(present.expand(), 0), make_equation((present + absent).expand(), 0)],
    )


def derive_recoded_network() -> Iterator[Obligation]:
    cues, weights = sympy.symbols("A B C", real=True), sympy.symbols("w_a w_b w_c", real=True)
    theta = sympy.Symbol("theta", real=True)
    yield Obligation(
        "With the bias of Eq 7-6, the shipped unit responds alike under both codings.",
        make_equation(
            _compute_response(
                INCREASING_RETURNS, _compute_net_input(theta + sum(weights), weights, cues)
            ),
            _compute_response(
                INCREASING_RETURNS,
                theta + sum(weight * (cue + 1) for weight, cue in zip(weights, cues, strict=True)),
            ),
        ),
    )


def _compute_net_input(
    bias: sympy.Expr, weights: Sequence[sympy.Expr], inputs: Sequence[sympy.Expr]
) -> sympy.Expr:
    """Interpolate the net inputs of a table's binary patterns, and evaluate that at `inputs`."""
    table = Table.of(1, [0] * 2 ** len(weights))
    net_inputs = evaluate_symbolically(lambda values: table.design @ values, [bias, *weights])
    return sympy.expand(
        sum(
            net_input * prod(x if bit else 1 - x for x, bit in zip(inputs, pattern, strict=True))
            for pattern, net_input in zip(table.patterns.tolist(), net_inputs, strict=True)
        )
    )


def _compute_response(rule: Rule, net_input: sympy.Expr) -> sympy.Expr:
    return evaluate_symbolically(rule.activation, net_input)


def _derive_update(
    rule: Rule, scale: sympy.Expr, response: sympy.Expr, target: sympy.Expr
) -> DerivedValue:
    """Return the expected change of a weight. `scale` is the learning rate times the input."""
    update = evaluate_symbolically(rule.compute_expected_update, target, response)
    return DerivedValue(f"the update of `{rule.name}`", scale * update)
