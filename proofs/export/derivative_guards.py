"""Prove or refute the conditions for a derivative to be defined, or derive signs from them."""

from contextlib import suppress
from typing import TYPE_CHECKING

from oddsproof.proofs.export.calculus import Differentiator, Neighborhood
from oddsproof.proofs.export.expressions import (
    FALSE,
    ZERO,
    Expr,
    NotExportableError,
    bind_variable,
    iter_nodes,
    make_expr,
    make_variable,
)
from oddsproof.proofs.export.facts import (
    Fact,
    abstract_proof,
    apply_lemma,
    chain_equations,
    derive_equation,
    exclude_sign,
    make_hypothesis,
    rewrite_subterm,
    state_sign,
)
from oddsproof.proofs.trusted.terms import NONNEGATIVE, NONPOSITIVE, NONZERO
from oddsproof.proofs.trusted.terms import ZERO as ZERO_SIGN

if TYPE_CHECKING:
    from oddsproof.proofs.export.context import Context


def prove_nearby(context: Context, goal: Expr) -> Fact:
    """Prove `locally point predicate`."""
    point, predicate = goal.args
    nearby = Neighborhood(context, point)
    x = nearby.variable
    formula = predicate(x)
    if formula.head != "forall_in" or x in (formula.args[0] + formula.args[1]).free:
        return nearby.discharge_hypotheses(nearby.context.prove_formula(formula))
    lower, upper, body = formula.args
    each = context.generalize_index(
        lower,
        upper,
        lambda c, i: prove_nearby(c, make_expr("locally", point, bind_variable(x, body(i)))),
    )
    bounds = context.list_integer_arguments(lower, upper)
    return apply_lemma(goal, "nearby_forall_in", *bounds, point, bind_variable(x, body), each)


def list_consequences(context: Context, guard: Fact) -> list[Fact]:
    """Return that each radicand or argument of `abs` is nonzero, where a zero violates `guard`."""
    formula, facts = guard.statement, []
    point, function = formula.args if formula.head == "locally" else formula.args[::-1]
    body = function(point)
    terms = [node.args[0] for node in iter_nodes(body) if node.head == "Rabs"]
    for term in [body.args[1]] if body.head == "<=" else terms:
        with suppress(NotExportableError):
            is_zero = make_hypothesis(state_sign(ZERO_SIGN, term))
            negation = refute_derivative_guard(context.assume_facts(is_zero), formula)
            facts.append(exclude_sign(is_zero, apply_lemma(FALSE, negation, guard)))
    return facts


def refute_derivative_guard(context: Context, guard: Expr) -> Fact:
    """Prove `~ guard`, where the domain of a function ends at the point, or it has a corner."""
    x, goal = make_variable(), make_expr("~", guard)
    point, function = guard.args if guard.head == "locally" else guard.args[::-1]
    differentiate = Differentiator(context, point).prove_derivative

    def prove_crossing(inner: Expr) -> tuple[Fact, Fact, Fact]:
        is_zero = context.prove_formula(state_sign(ZERO_SIGN, bind_variable(x, inner)(point)))
        derivative = differentiate(bind_variable(x, inner))
        return (
            derivative,
            is_zero,
            context.prove_formula(state_sign(NONZERO, derivative.statement.args[2])),
        )

    body = function(x)
    if guard.head == "locally" and body.head == "<=" and body.args[0] is ZERO:
        derivative, *signs = prove_crossing(body.args[1])
        return apply_lemma(goal, "domain_ends", *derivative.lemma_arguments, *signs)
    if guard.head == "ex_derive":
        unfolded = context.unfold_term(body)
        for node in iter_nodes(unfolded.right):
            if node.head == "Rabs" and x in node.free:
                with suppress(NotExportableError):
                    derivative, *signs = prove_crossing(*node.args)
                    return _prove_corner(context, goal, x, unfolded, node, derivative, signs)
    raise NotExportableError("the absence of a derivative has no Coq translation")


def _prove_corner(
    context: Context,
    goal: Expr,
    x: Expr,
    unfolded: Fact,
    node: Expr,
    inner: Fact,
    signs: list[Fact],
) -> Fact:
    (u,), point = node.args, inner.right
    arguments: list[Expr | Fact] = []
    slopes, agreements = [], []
    for side, value, lemma in (
        (NONNEGATIVE, u, "abs_nonnegative"),
        (NONPOSITIVE, -u, "abs_nonpositive"),
    ):
        hypothesis = make_hypothesis(state_sign(side, u))
        replaced = rewrite_subterm(
            unfolded.right, derive_equation(node, value, lemma, u, hypothesis)
        )
        equation = chain_equations(unfolded, replaced)
        derivative = Differentiator(context, point).prove_derivative(
            bind_variable(x, equation.right)
        )
        slopes.append(derivative.statement.args[2])
        arguments += [derivative.left, slopes[-1], derivative]
        agreements.append(abstract_proof([x, hypothesis], equation))
    jump = context.prove_formula(state_sign(NONZERO, slopes[0] - slopes[1]))
    return apply_lemma(
        goal,
        "corner",
        bind_variable(x, unfolded.left),
        *inner.lemma_arguments,
        *arguments,
        *signs,
        jump,
        *agreements,
    )
