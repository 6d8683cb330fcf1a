"""Prove or disprove the formulas about limits that a statement contains."""

from oddsproof.proofs.search.indexed.context import LINEAR, Context
from oddsproof.proofs.search.indexed.deduction import assume, derive_anything
from oddsproof.proofs.search.indexed.limits import derive_limit, get_finder, get_limit
from oddsproof.proofs.search.indexed.problems import Problem
from oddsproof.proofs.trusted.indexed.binders import Compound, IntegerVariable
from oddsproof.proofs.trusted.indexed.derivations import (
    Axiom,
    Conflict,
    Derivation,
    GeneralizeEventually,
    infer,
)
from oddsproof.proofs.trusted.indexed.formulas import Eventually, Infinity, Tends, tends_to
from oddsproof.proofs.trusted.indexed.operators import LimitValue


def prove_limit_formula(context: Context, goal: Tends | Eventually) -> Derivation | None:
    function = goal.operands[0]
    if isinstance(goal, Eventually):
        finder = get_finder(context, function)
        return finder.prove_eventually(function(finder.variable)) if finder else None
    derivation = derive_limit(context, function)
    if not derivation or derivation.conclusion is goal:
        return derivation
    if goal.limit is not LimitValue.intern(function) or isinstance(get_limit(derivation), Infinity):
        return None
    return infer(Axiom("name_limit", (function, get_limit(derivation))), derivation)


def derive_limit_fact(context: Context, node: Compound) -> Derivation | None:
    """Decide a closed `Eventually`, or find the limit of a `LimitValue` or that it has none."""
    function = node.operands[0]
    if not (finder := get_finder(context, function)):
        return None
    x = finder.variable
    if isinstance(node, Eventually):
        if derivation := context.prove(node):
            return derivation
        if not (negation := finder.prove_in_tail(function(x).negate())):
            return None
        conflict = infer(Conflict(), assume(function(x)), negation)
        eventualities = finder.generalize(negation).premises[1:]
        return derive_anything(
            node.negate(), infer(GeneralizeEventually(x), conflict, *eventualities, assume(node))
        )
    if (derivation := derive_limit(context, function)) or not isinstance(x, IntegerVariable):
        return derivation
    # If the sequence converged, its even and its odd terms would have that same limit.
    converges, equations = tends_to(function, node), []
    for path in (2 * x, 2 * x + 1):
        own, unbounded = finder.find_limit(function(path)), finder.find_limit(path)
        if not own or not unbounded:
            return None
        same = infer(
            Axiom("compose_limit", (x, function, path, node)), assume(converges), unbounded
        )
        equations.append(
            infer(
                Axiom("equate_limits", (own.conclusion.operands[0], node, get_limit(own))),
                same,
                own,
            )
        )
    contradiction = Problem(context, [], LINEAR, equations).refute(None, True)
    return contradiction and derive_anything(converges.negate(), contradiction)
