"""Each logistic rule descends a loss, and under additive log odds has a unique equilibrium."""

from collections.abc import Iterator

from oddsproof.perceptron.activations import logit
from oddsproof.perceptron.rules import LOGISTIC_RULES, RULES
from oddsproof.perceptron.table import enumerate_patterns
from oddsproof.proofs.symbolic import lazy_sympy as sympy
from oddsproof.proofs.symbolic.tracing import Obligation, evaluate_symbolically, make_equation

# Each rule's (α, β) in the Beta family of proper scoring rules (Buja, Stuetzle and Shen, 2005).
# They are stated here, apart from the rules, so that a changed rule no longer matches.
EXPONENTS = {
    "gradient-descent": (1, 1),
    "delta": (0, 0),
    "increasing-returns": (2, 1),
    "gamblers-fallacy": (1, 2),
}


def derive_step_is_gradient(rule_name: str) -> Iterator[Obligation]:
    """Integrate the Beta family's weight function into a loss, and differentiate the loss."""
    rule, (alpha, beta) = RULES[rule_name], EXPONENTS[rule_name]
    p, a = sympy.symbols("p a", positive=True)
    complement = sympy.Symbol("complement", positive=True)  # 1 - a; keeps logarithms real
    integral = sympy.S.Zero
    for term in sympy.Add.make_args(
        sympy.apart(a ** (alpha - 1) * (1 - a) ** (beta - 1) * (a - p), a)
    ):
        if term.has(1 / (a - 1)):
            integral -= sympy.integrate(term.subs(a, 1 - complement), complement).subs(
                complement, 1 - a
            )
        else:
            integral += sympy.integrate(term, a)
    loss = integral - integral.subs(a, p)

    w, x, theta = sympy.symbols("w x theta", real=True)
    response = evaluate_symbolically(rule.activation, w * x + theta)
    for parameter, input_value in ((w, x), (theta, 1)):
        yield Obligation(
            f"The mean step of {parameter} is minus the derivative of the loss.",
            make_equation(
                rule.compute_expected_update(p, response) * input_value,
                -loss.subs(a, response).diff(parameter),
            ),
            [p < 1],
        )
    yield Obligation(
        "The step for the mean target is the mean of the steps for the two targets.",
        make_equation(
            rule.compute_expected_update(p, a),
            p * rule.compute_expected_update(1, a) + (1 - p) * rule.compute_expected_update(0, a),
        ),
    )
    named_losses = {
        "gradient-descent": ("half the squared error", (p - a) ** 2 / 2),
        "delta": (
            "the cross-entropy, minus its minimum",
            p * sympy.log(p / a) + (1 - p) * sympy.log((1 - p) / (1 - a)),
        ),
    }
    if rule_name in named_losses:
        description, formula = named_losses[rule_name]
        yield Obligation(
            f"The loss is {description}.", make_equation(loss, formula), [p < 1, a < 1]
        )


def derive_exact_fit_attracts() -> Iterator[Obligation]:
    """Show that the flow always has a component towards a perceptron that fits exactly."""
    p, a = sympy.symbols("p a", positive=True)
    distance = evaluate_symbolically(logit, p) - evaluate_symbolically(logit, a)
    for rule in LOGISTIC_RULES:
        yield Obligation(
            f"Under {rule.name}, an exactly fitted pattern has an expected update of 0.",
            make_equation(rule.compute_expected_update(p, p), 0),
        )
        yield Obligation(
            "Any other pattern's update moves its net input towards the exact fit.",
            rule.compute_expected_update(p, a) * distance > 0,
            [p < 1, a < 1, sympy.Ne(a, p)],
        )
    design = sympy.Matrix([[1, *pattern] for pattern in enumerate_patterns(2).tolist()])
    updates = sympy.Matrix(sympy.symbols("update0:4", real=True))
    displacement = sympy.Matrix(sympy.symbols("displacement0:3", real=True))
    yield Obligation(
        "For two cues, the dot product of the flow and the displacement sums those products.",
        make_equation((design.T * updates).dot(displacement), updates.dot(design * displacement)),
    )
