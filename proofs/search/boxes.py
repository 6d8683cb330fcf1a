"""Tactics that use branch and bound on the box of a case, or on the interior of its interval."""

from collections.abc import Iterator
from itertools import product

from flint import arb, fmpq

from oddsproof.proofs.search.reductions import Reduction, reduce_by_rule, split_case
from oddsproof.proofs.search.sampling import VariableRange
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import Subdivision
from oddsproof.proofs.trusted.intervals import enclose_terms, get_ball_signs
from oddsproof.proofs.trusted.signs import Product
from oddsproof.proofs.trusted.smt import Model
from oddsproof.proofs.trusted.subdivision import Box, find_undecided_boxes
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    Constraint,
    Term,
    collect_variables,
    iter_subterms,
    make_number,
)

_MAX_DIMENSION = 6
_END_WIDTH = fmpq(1, 8)
_REACH = 32  # An unbounded interval is cut at this multiple of its end.
_MAX_NODE_EVALUATIONS = 40_000  # At effort 0: the number of boxes times the size of the terms.


def _list_candidates(case: Case) -> list[tuple[Constraint, ...]]:
    """Return the sets of constraints to try: as stated, which cancels less, then in normal form."""
    signs = case.signs
    essential = [item for item in signs.list_essential() if not _is_variable_bound(item)]
    factors = {f for item in essential for f, _ in item.factors}
    stated = tuple(
        c
        for c in case.constraints
        if c.term.variables
        and any(f in factors for f, _ in signs.ring.factorize(signs.ring.normalize(c.term)[0])[1])
    )
    return [c for c in dict.fromkeys([stated, tuple(item.constraint for item in essential)]) if c]


def _is_variable_bound(item: Product) -> bool:
    (factor, _), *others = item.factors
    is_linear = not others and list(factor.degrees.values()) == [1]
    return is_linear and factor.ring.atoms[min(factor.degrees)].kind == "variable"


def _is_excluded(constraints: tuple[Constraint, ...], point: dict[Term, fmpq]) -> bool:
    """Return whether one of `constraints` fails at `point` by a margin."""
    balls = {x: arb(value) + arb(0, 1e-13) for x, value in point.items()}
    values = enclose_terms([term for term, _ in constraints], balls)
    return any(not get_ball_signs(v) & c.signs for v, c in zip(values, constraints, strict=True))


def _get_max_box_count(constraints: tuple[Constraint, ...], effort: int) -> int:
    size = len(list(iter_subterms(term for term, _ in constraints)))
    return _MAX_NODE_EVALUATIONS * int(5 ** min(effort, 2)) // (size + 10)


def iter_subdivisions(case: Case, effort: int) -> Iterator[Reduction | Model]:
    """Yield a proof if the variables are bounded, or else a point that may be near a solution."""
    for constraints in _list_candidates(case):
        variables = collect_variables(term for term, _ in constraints)
        if not 0 < len(variables) <= _MAX_DIMENSION:
            continue
        ranges = {x: VariableRange(case, x) for x in variables}
        box: Box = tuple(
            (x, r.low, r.high)
            for x, r in ranges.items()
            if r.low is not None and r.high is not None
        )
        corners = product(*(((x, low), (x, high)) for x, low, high in box))
        if len(box) < len(variables) or not all(
            _is_excluded(constraints, dict(c)) for c in corners
        ):
            continue
        max_box_count = _get_max_box_count(constraints, effort)
        if undecided := find_undecided_boxes(box, constraints, max_box_count):
            yield {x: (low + high) / 2 for x, low, high in undecided[len(undecided) // 2]}
            return
        # One constraint is simpler to replay than several.
        singles = [(c,) for c in constraints[::-1][:3] if len(c.term.variables) == len(box)]
        needed = next((s for s in singles if not find_undecided_boxes(box, s, max_box_count)), None)
        yield reduce_by_rule(case, Subdivision(box, needed or constraints, max_box_count))


def is_wide_interval(case: Case) -> bool:
    """Return whether `case` has one bounded variable, which `cut_interval` has not narrowed."""
    variables = collect_variables(item.constraint.term for item in case.signs.list_essential())
    if len(variables) != 1:
        return False
    interval = VariableRange(case, variables[0])
    low, high = interval.low, interval.high
    return low is not None and high is not None and high - low > _END_WIDTH


def cut_interval(case: Case, effort: int) -> Reduction | None:
    """Close the interior of a one-variable case, and leave each end that has no margin."""
    for constraints in _list_candidates(case):
        if len(variables := collect_variables(term for term, _ in constraints)) != 1:
            continue
        (x,) = variables
        interval = VariableRange(case, x)
        low, high = interval.low, interval.high
        reach = _REACH * max([fmpq(1), *(abs(end) for end in (low, high) if end is not None)])
        margin = _END_WIDTH * (1 if low is None or high is None else min(high - low, fmpq(1)))
        cuts, ends = [], []
        for end, side in ((low, -1), (high, 1)):
            if end is None or not _is_excluded(constraints, {x: end}):
                end = side * reach if end is None else end - side * margin
                branches = (NEGATIVE, NONNEGATIVE) if side < 0 else (POSITIVE, NONPOSITIVE)
                cuts.append((x - make_number(end), branches))
            ends.append(end)
        box, max_box_count = ((x, *ends),), _get_max_box_count(constraints, effort)
        if cuts and not find_undecided_boxes(box, constraints, max_box_count):
            reduction = split_case(case, *cuts[0])
            for cut in cuts[1:]:
                reduction = reduction.compose(split_case(reduction.open_cases[-1], *cut))
            interior = reduction.open_cases[-1]
            closed = next(iter_subdivisions(interior, effort), None)
            return reduction.compose(closed) if isinstance(closed, Reduction) else None
    return None
