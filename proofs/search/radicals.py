"""Sums of square roots, bounded by the Cauchy-Schwarz or Hölder inequality with guessed weights.

Each is a sum of squares that sign inference accepts, so neither needs a rule of its own.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from random import Random

from oddsproof.proofs.search.case_analysis import (
    list_atoms,
    list_constrained_factors,
    list_other_constraints,
)
from oddsproof.proofs.search.reductions import Reduction, weaken_case
from oddsproof.proofs.search.sampling import Sampler
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.rules import add_conditions
from oddsproof.proofs.trusted.signs import STRICT, is_subset
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    ONE_TERM,
    POSITIVE,
    ZERO,
    Add,
    Constraint,
    Multiply,
    Number,
    Sqrt,
    Term,
    add,
    collect_variables,
    iter_subterms,
    multiply,
)

_MAX_ROLE_COUNT = 3


def _list_summands(term: Term) -> list[Term]:
    """Flatten sums, and constant multiples of sums."""
    if isinstance(term, Add):
        return [summand for arg in term.args for summand in _list_summands(arg)]
    if isinstance(term, Multiply) and isinstance(term.args[0], Number):
        return [term.args[0] * summand for summand in _list_summands(multiply(*term.args[1:]))]
    return [term]


def _has_root(term: Term) -> bool:
    return any(isinstance(node, Sqrt) and node.variables for node in iter_subterms([term]))


def iter_radical_reductions(case: Case) -> Iterator[Reduction]:
    """Replace a comparison of a sum of roots with a bound by one that has only their squares."""
    signs = case.signs
    for term, allowed in case.constraints[::-1]:
        if (allowed & POSITIVE and allowed & NEGATIVE) or allowed == ZERO or not _has_root(term):
            continue
        positive_term = term if is_subset(allowed, NONNEGATIVE) else -term
        summands = _list_summands(positive_term)
        for side in STRICT:
            roots = [s for s in summands if _has_root(s) and signs.infer(s) == side]
            rest = add(*(s for s in summands if s not in roots))
            roots, bound = (roots, -rest) if side == POSITIVE else ([-s for s in roots], rest)
            if len(roots) > 1 and signs.infer(bound) == POSITIVE:
                yield from islice(_iter_bounds(case, term, roots, bound, side == POSITIVE), 3)


def _iter_bounds(
    case: Case, term: Term, roots: Sequence[Term], bound: Term, exceeds_bound: bool
) -> Iterator[Reduction]:
    signs, ring = case.signs, case.signs.ring
    factors = [f for f, _ in ring.factorize(ring.normalize(term).numerator)[1]]
    factor = next((f for f in list_constrained_factors(signs) if f in factors), None)
    if not factor or not list_atoms(factor, "root"):
        return
    others = [c for c in list_other_constraints(signs, factor) if not _has_root(c.term)]
    sampler, random = Sampler(case, others), Random(0)
    rows = sampler.sample_wide_range(random, 300) + sampler.sample_simple_rows(random, 60, 8)
    rows = sampler.filter_rows(rows)
    # The excess has the strictness of `term`, and the rest of the new term is nonnegative.
    excess_signs = POSITIVE | signs.infer(term) & ZERO
    excess = add(*roots) - bound if exceeds_bound else bound - add(*roots)
    for weights in _iter_weights(case, roots):
        scaled = [weight * bound / add(*weights) for weight in weights]
        gaps = [
            (root - k) ** 2 * (1 / k if exceeds_bound else (2 * root + k) / root**2)
            for root, k in zip(roots, scaled, strict=True)
        ]
        total = add(*gaps, 2 * excess)
        if any(value > 0 for value in sampler.evaluate(rows, list(iter_subterms([total])))[total]):
            continue
        positive = [Constraint(part, POSITIVE) for part in (*roots, *weights, bound)]
        facts = add_conditions([*others, *positive, Constraint(excess, excess_signs)])
        reduction = weaken_case(case, facts)
        squares = add_conditions([*others, Constraint(total, excess_signs)])
        yield reduction.compose(weaken_case(reduction.open_cases[-1], squares))


def _iter_weights(case: Case, roots: Sequence[Term]) -> Iterator[list[Term]]:
    """Yield constant weights, then linear ones that treat the roots alike.

    The coefficient of a variable depends only on its role: its degrees in the root's square.
    """
    yield [ONE_TERM] * len(roots)
    ring, variables = case.signs.ring, collect_variables(roots)
    indices = {atom.term: index for index, atom in ring.atoms.items()}
    roles = [
        [tuple(int(p.degrees()[indices[x]]) for p in ring.normalize(root**2)) for x in variables]
        for root in roots
    ]
    distinct = sorted({role for row in roles for role in row})
    if len(distinct) > _MAX_ROLE_COUNT:
        return
    for choice in sorted(product(range(3), repeat=len(distinct)), key=sum):
        coefficients = dict(zip(distinct, choice, strict=True))
        weights = [
            add(
                *(
                    coefficients[r] * x
                    for r, x in zip(row, variables, strict=True)
                    if coefficients[r]
                )
            )
            for row in roles
        ]
        if 1 in choice and all(case.entails(Constraint(w, POSITIVE)) for w in weights):
            yield weights
