"""Linear arithmetic over the integers and the reals, by Fourier-Motzkin elimination."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple, cast

from flint import fmpq

from oddsproof.proofs.search.case_analysis import find_connected_variables
from oddsproof.proofs.search.indexed.deduction import assume, derive_anything
from oddsproof.proofs.trusted.indexed.binders import LinearForm, get_linear_form, is_integer
from oddsproof.proofs.trusted.indexed.derivations import (
    Axiom,
    ByCases,
    Conflict,
    Derivation,
    Linear,
    infer,
    orient_comparison,
)
from oddsproof.proofs.trusted.indexed.formulas import Comparison, compare
from oddsproof.proofs.trusted.signs import STRICT, is_subset
from oddsproof.proofs.trusted.terms import NONNEGATIVE, NONPOSITIVE, NONZERO, ONE_TERM, ZERO, Term

_MAX_ROWS = 200
_MAX_DISEQUALITIES = 3


class _Row(NamedTuple):
    """`form` is nonnegative, or positive if `is_strict`. It is this combination of the facts."""

    form: LinearForm
    is_strict: bool
    multipliers: dict[tuple[int, int], fmpq]


@lru_cache(4096)
def _orient(formula: Comparison) -> list[tuple[int, LinearForm, bool]]:
    return [
        (direction, *orient_comparison(formula, fmpq(direction)))
        for direction, signs in ((1, NONNEGATIVE), (-1, NONPOSITIVE))
        if is_subset(formula.tag, signs)
    ]


@lru_cache(4096)
def get_linear_atoms(formula: Comparison) -> frozenset[Term]:
    return frozenset(get_linear_form(formula.constraint.term)) - {ONE_TERM}


def _add_scaled[K](first: Mapping[K, fmpq], second: Mapping[K, fmpq], scale: fmpq) -> dict[K, fmpq]:
    total = dict(first)
    for key, value in second.items():
        total[key] = total.get(key, 0) + scale * value
    return {key: value for key, value in total.items() if value}


def _eliminate(facts: Sequence[Derivation]) -> Derivation | None:
    rows = [
        _Row(form, is_strict, {(i, direction): fmpq(direction)})
        for i, fact in enumerate(facts)
        for direction, form, is_strict in _orient(fact.conclusion)
    ]
    while len(rows) <= _MAX_ROWS:
        counts: dict[Term, list[int]] = {}
        for form, is_strict, multipliers in rows:
            atoms = [atom for atom in form if atom is not ONE_TERM]
            constant = form.get(ONE_TERM, 0)
            if not atoms and (constant < 0 or (constant == 0 and is_strict)):
                return infer(
                    Linear(tuple(multipliers.values())), *(facts[i] for i, _ in multipliers)
                )
            for atom in atoms:
                counts.setdefault(atom, [0, 0])[form[atom] > 0] += 1
        if not counts:
            break
        pivot = min(counts, key=lambda atom: counts[atom][0] * counts[atom][1])
        upper = [row for row in rows if row.form.get(pivot, 0) < 0]
        lower = [row for row in rows if row.form.get(pivot, 0) > 0]
        rows = [row for row in rows if pivot not in row.form]
        for a, b in product(upper, lower):
            scale = -a.form[pivot] / b.form[pivot]
            form = _add_scaled(a.form, b.form, scale)
            multipliers = _add_scaled(a.multipliers, b.multipliers, scale)
            rows.append(_Row(form, a.is_strict or b.is_strict, multipliers))
    return None


def _refute(facts: list[Derivation], disequalities: Sequence[Derivation]) -> Derivation | None:
    if (contradiction := _eliminate(facts)) or not disequalities:
        return contradiction
    disequality, *others = disequalities
    term = cast("Comparison", disequality.conclusion).constraint.term
    branches = []
    for sign in STRICT:
        if not (branch := _refute([*facts, assume(compare(term, sign))], others)):
            return None
        branches.append(branch)
    trichotomy = infer(Axiom("split_sign", (term, *STRICT, ZERO)))
    at_zero = infer(Conflict(), assume(compare(term, ZERO)), disequality)
    return infer(ByCases(), trichotomy, *branches, at_zero)


def refute_linear(facts: Iterable[Derivation]) -> Derivation | None:
    """Derive FALSE from comparisons, of which only the first may be a disequality."""
    first, *others = facts
    others = [fact for fact in others if fact.conclusion.tag != NONZERO]
    return (
        _refute(others, [first])
        if first.conclusion.tag == NONZERO
        else _refute([first, *others], [])
    )


def prove_linear(goal: Comparison, facts: Iterable[Derivation]) -> Derivation | None:
    """Prove `goal` from the comparisons `facts`, with non-linear subterms as unknowns."""
    atoms = {fact: get_linear_atoms(fact.conclusion) for fact in facts}
    reached = find_connected_variables(list(atoms.values()), get_linear_atoms(goal))
    related = [assume(goal.negate()), *(fact for fact in atoms if atoms[fact] <= reached)]
    disequalities = [
        fact
        for fact in related
        if fact.conclusion.tag == NONZERO
        and (fact is related[0] or is_integer(fact.conclusion.operands[0]))
    ]
    inequalities = [fact for fact in related if fact.conclusion.tag != NONZERO]
    contradiction = _refute(inequalities, disequalities[:_MAX_DISEQUALITIES])
    return contradiction and derive_anything(goal, contradiction)
