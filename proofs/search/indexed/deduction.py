"""Derived rules of inference, composed of the kernel's rules."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from oddsproof.proofs.trusted.indexed.axioms import AxiomInstance
from oddsproof.proofs.trusted.indexed.binders import (
    canonicalize_integer,
    is_integer,
    iter_nested_compounds,
)
from oddsproof.proofs.trusted.indexed.derivations import (
    Assume,
    Axiom,
    ByContradiction,
    Conflict,
    Derivation,
    Regroup,
    Rewrite,
    infer,
)
from oddsproof.proofs.trusted.indexed.formulas import FALSE, TRUE, Comparison, Formula
from oddsproof.proofs.trusted.terms import ZERO_TERM, Number, Substitution, Term, multiply

TRIVIAL = infer(Regroup(TRUE))


def assume(formula: Formula) -> Derivation:
    return infer(Assume(formula))


def apply_axiom(
    prove: Callable[[Formula], Derivation | None],
    schema: Callable[..., AxiomInstance],
    *arguments: object,
) -> Derivation | None:
    """Return an instance of `schema`, or None if `prove` fails on one of its hypotheses."""
    premises = []
    for hypothesis in schema(*arguments)[0]:
        if (premise := prove(hypothesis)) is None:
            return None
        premises.append(premise)
    return infer(Axiom(schema.__name__, arguments), *premises)


def derive_anything(formula: Formula, contradiction: Derivation) -> Derivation:
    """Return a derivation of `formula` from one of FALSE, which may assume its negation."""
    return contradiction if formula is FALSE else infer(ByContradiction(formula), contradiction)


def contradict(derivation: Derivation, goal: Formula) -> Derivation:
    """Return FALSE from a derivation of `goal` or a disjunct of it, assuming `goal` is false."""
    if derivation.conclusion is FALSE:
        return derivation
    negation = infer(Regroup(derivation.conclusion.negate()), assume(goal.negate()))
    return infer(Conflict(), derivation, negation)


def introduce_disjunction(goal: Formula, derivation: Derivation) -> Derivation:
    """Return `goal` from a derivation of one disjunct, which may assume the others are false."""
    proved = derivation.conclusion
    contradiction = contradict(derivation, goal)
    for other in goal.operands:
        if other is not proved and other.negate() in contradiction.hypotheses:
            contradiction = contradict(derive_anything(other, contradiction), goal)
    return derive_anything(goal, contradiction)


def combine_cases(goal: Formula, formula: Formula, *branches: Derivation) -> Derivation:
    """Return `goal` from derivations of it that assume `formula`, and its negation."""
    negation = assume(goal.negate())
    if_true, if_false = (d if goal is FALSE else infer(Conflict(), d, negation) for d in branches)
    proved = derive_anything(formula, if_false), derive_anything(formula.negate(), if_true)
    return derive_anything(goal, infer(Conflict(), *proved))


def rewrite_formula(formula: Formula, equations: Mapping[Term, Equation]) -> tuple[Any, list[Term]]:
    """Return `formula` after `equations`, and the left sides that occur in it."""
    present = {*formula.variables, *iter_nested_compounds([formula])}
    keys = [key for key in equations if key in present]
    return Substitution({key: equations[key].value for key in keys})(formula), keys


def rewrite_fact(fact: Derivation, equations: Mapping[Term, Equation]) -> Derivation:
    formula, keys = rewrite_formula(fact.conclusion, equations)
    if formula is fact.conclusion:
        return fact
    rule = Rewrite(formula, tuple((key, equations[key].value) for key in keys))
    return infer(rule, fact, *(equations[key].derivation for key in keys))


class Equation(NamedTuple):
    """`derivation` proves that a node equals `value`."""

    value: Term
    derivation: Derivation


def read_equation(node: Term, derivation: Derivation | None) -> Equation | None:
    """Return the equation of `node` that an axiom concludes with `equate`."""
    if derivation is None or not isinstance(derivation.conclusion, Comparison):
        return None
    term = derivation.conclusion.constraint.term
    if is_integer(term):  # Its summands have been sorted.
        value = canonicalize_integer(node - term)
    elif term is node:
        value = ZERO_TERM
    else:
        negated = term.args[1]
        value = -negated if isinstance(negated, Number) else multiply(*negated.args[1:])
    return Equation(value, derivation)
