"""Branch and bound: show by ball arithmetic that no point of a box satisfies some constraints."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from flint import arb, ctx, fmpq

from oddsproof.proofs.trusted.intervals import enclose_columns, get_ball_signs
from oddsproof.proofs.trusted.signs import is_subset
from oddsproof.proofs.trusted.terms import (
    Constraint,
    Term,
    differentiate,
    iter_conditions,
    iter_subterms,
)

MAX_BOX_COUNT = 200_000
_MAX_BISECTIONS_PER_VARIABLE = 32
_PRECISION_BITS = 128

type Box = tuple[tuple[Term, fmpq, fmpq], ...]
"""Each variable with the ends of its closed interval."""


@lru_cache(16)  # The kernel repeats the call of the search.
def find_undecided_boxes(
    box: Box, constraints: tuple[Constraint, ...], max_box_count: int
) -> Sequence[Box]:
    """Return parts of `box` that may have a solution, or none if it has no solution.

    Bisection stops after `max_box_count` boxes, or at one whose center is a solution. `box` must
    have all the variables of `constraints`.
    """
    variables, pending = [variable for variable, _, _ in box], [box]
    forms = [_MeanValueForm(constraint, variables) for constraint in constraints]
    with ctx.workprec(_PRECISION_BITS):
        for depth in range(_MAX_BISECTIONS_PER_VARIABLE * len(box)):
            max_box_count -= len(pending)
            for form in forms:
                pending = form.filter_boxes(pending)
            if solutions := [part for part in pending if all(part in f.satisfied for f in forms)]:
                return solutions
            if not pending or 2 * len(pending) > max_box_count:
                break
            pending = [half for part in pending for half in _bisect_box(part, depth % len(box))]
    return pending


def _bisect_box(box: Box, index: int) -> list[Box]:
    variable, low, high = box[index]
    halves = ((variable, low, (low + high) / 2), (variable, (low + high) / 2, high))
    return [(*box[:index], half, *box[index + 1 :]) for half in halves]


class _MeanValueForm:
    """The enclosure f(center) + f'(box) * (box - center), whose error is quadratic in the width."""

    def __init__(self, constraint: Constraint, variables: Sequence[Term]) -> None:
        self.constraint, self.variables = constraint, variables
        term = constraint.term
        self.slopes = {x: differentiate(term, x) for x in variables}
        self.smoothness = {c: None for x in variables for c in iter_conditions(term, x)}
        self.value_terms = list(iter_subterms([term]))
        self.all_terms = list(iter_subterms([term, *self.slopes.values()]))
        self.satisfied: set[Box] = set()
        """The boxes of the last call of `filter_boxes` whose center satisfies the constraint."""

    def filter_boxes(self, boxes: Sequence[Box]) -> list[Box]:
        """Return the `boxes` in which the constraint may hold."""
        balls = {
            x: [arb(box[i][1]).union(arb(box[i][2])) for box in boxes]
            for i, x in enumerate(self.variables)
        }
        centers = {
            x: [arb((box[i][1] + box[i][2]) / 2) for box in boxes]
            for i, x in enumerate(self.variables)
        }
        term, allowed = self.constraint
        ranges = enclose_columns(self.all_terms, balls, len(boxes))
        at_centers = enclose_columns(self.value_terms, centers, len(boxes))[term]
        kept, self.satisfied = [], set()
        for k, (box, value) in enumerate(zip(boxes, at_centers, strict=True)):
            signs = get_ball_signs(ranges[term][k])
            if signs & allowed and self._is_smooth(ranges, k):
                changes = (
                    ranges[slope][k] * (balls[x][k] - centers[x][k])
                    for x, slope in self.slopes.items()
                )
                signs &= get_ball_signs(sum(changes, value))
            if signs & allowed:
                kept.append(box)
                if is_subset(get_ball_signs(value), allowed):
                    self.satisfied.add(box)
        return kept

    def _is_smooth(self, ranges: Mapping[Term, Sequence[arb]], index: int) -> bool:
        return all(is_subset(get_ball_signs(ranges[t][index]), s) for t, s in self.smoothness)
