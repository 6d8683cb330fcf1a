"""Search for a point of a case: simple values, then a wide range, then local optimization."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import batched, product
from random import Random

from flint import arb, ctx, fmpq

from oddsproof.proofs.search.roots import iter_solutions
from oddsproof.proofs.search.table_parameterization import is_cell
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.intervals import enclose_columns, get_ball_signs
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.signs import is_subset
from oddsproof.proofs.trusted.terms import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    ZERO,
    Add,
    Constraint,
    Number,
    Term,
    iter_subterms,
    make_number,
)

_SAMPLING_BITS = 192
_MAX_SHRUNK_VARIABLES = 24
Row = list[fmpq]


def _parse_fractions(values: str) -> list[fmpq]:
    return [fmpq(text) for text in values.split()]


_FRACTIONS = _parse_fractions("1/2 1/4 3/4 1/3 2/3 1/5 2/5 3/5 4/5 1/10 3/10 7/10 9/10")
_MAGNITUDES = _parse_fractions("1 2 3 4 1/2 5 6 1/4 10 1/10 3/2 8 20")
_REALS = _parse_fractions("1 0 -1 2 -2 1/2 -1/2 3 -3 5 -5 1/10 -1/10")
_COUNTS = _parse_fractions("1 2 3 4 5 6 8 9 10 12 15 20 30")


def round_to_rational(value: float, digits: int) -> fmpq:
    mantissa, exponent = f"{value:.{digits - 1}e}".replace(".", "").split("e")
    return int(mantissa) * fmpq(10) ** (int(exponent) - digits + 1)


class VariableRange:
    """The range of a variable, parameterized by a position on the real line."""

    def __init__(self, case: Case, variable: Term) -> None:
        ring = case.signs.ring
        index = next((i for i, atom in ring.atoms.items() if atom.term is variable), None)
        low, high = (None, None) if index is None else case.signs.get_bounds(index)
        self.low, self.high = (bound.value if bound else None for bound in (low, high))
        if low and high:
            self.simple = [
                low.value + (high.value - low.value) * fraction for fraction in _FRACTIONS
            ]
        elif low:
            self.simple = [
                low.value + size for size in (_COUNTS if is_cell(variable) else _MAGNITUDES)
            ]
        else:
            self.simple = [high.value - size for size in _MAGNITUDES] if high else _REALS
        ends = [bound.value for bound in (low, high) if bound and not bound.strict]
        self.simple = [*self.simple[:1], *ends, *self.simple[1:]]

    def get_value(self, position: float, digits: int) -> fmpq:
        position = max(-600, min(600, position))
        if self.low is not None and self.high is not None:
            offset = (self.high - self.low) * round_to_rational(
                1 / (1 + math.exp(abs(position))), digits
            )
            return self.low + offset if position < 0 else self.high - offset
        if self.low is None and self.high is None:
            return round_to_rational(math.sinh(position), digits)
        size = round_to_rational(math.exp(position), digits)
        return self.low + size if self.low is not None else (self.high or 0) - size

    def iter_round_values(self) -> Iterator[fmpq]:
        """Yield round values over many orders of magnitude, simplest first."""
        yield from self.simple
        for exponent, mantissa, sign in product(range(1, 16), (2, 5, 10), (1, -1)):
            yield self.get_value(sign * math.log(mantissa * 10**exponent), 1)


class Sampler:
    def __init__(self, case: Case, constraints: Sequence[Constraint] | None = None) -> None:
        if constraints is None:
            constraints = [item.constraint for item in case.signs.list_essential()]
        self.case, self.variables = case, case.variables
        self.ranges = [VariableRange(case, variable) for variable in self.variables]
        self.equations = [term for term, signs in constraints if signs == ZERO]
        self.constraints = [item for item in constraints if item.signs != ZERO]
        self._subterms = list(iter_subterms(term for term, _ in constraints))

    def iter_points(self, effort: int) -> Iterator[Point]:
        """Yield candidate points of the case. `effort` sets the seed and the number of samples."""
        random = Random(effort)
        spans = (2, 4, 13) if effort == 0 else (3, 6, 13)
        for span in spans:
            yield from self._iter_matching_points(
                self.sample_simple_rows(random, 12 * 4**effort, span), random, 2 * 3**effort
            )
        rows = self.sample_wide_range(random, 24 * 5**effort)
        if not effort and not self.equations:  # An undecided sign here is seldom an exact zero.
            rows = self.filter_rows(rows, include_uncertain=False)
        yield from self._iter_matching_points(rows, random, 2 * 3**effort)
        if effort and self.variables and not self.equations:
            for _ in range(3**effort):
                yield from self._maximize_margin(random)

    def iter_simple_points(self, row_count: int) -> Iterator[Point]:
        random = Random(0)
        return self._iter_matching_points(self.sample_simple_rows(random, row_count, 13), random, 0)

    def iter_points_near(self, values: Mapping[Term, fmpq]) -> Iterator[Point]:
        """Yield candidate points at or near `values`, simplest first."""
        row = [
            values.get(variable, item.simple[0])
            for variable, item in zip(self.variables, self.ranges, strict=True)
        ]
        rows = [[_limit_denominator(value, limit) for value in row] for limit in (10, 1000, 10**9)]
        # A model knows constants such as ln(2) only roughly, and tends to lie on a boundary.
        random = Random(0)
        perturbed = [
            [
                _limit_denominator(
                    x + (abs(x) or 1) * fmpq(random.randint(-9, 9), 10**n), 10 ** (n + 6)
                )
                for x in row
            ]
            for n in (1, 2, 4, 8, 12)
            for _ in range(3)
        ]
        return self._iter_matching_points([*rows, row, *perturbed], random, 4, repeats=3)

    def shrink_point(self, point: Point) -> Point:
        """Replace each value of `point` by the roundest one that satisfies the constraints."""
        row = [
            v.value
            for variable in self.variables
            if isinstance(v := point.values[variable], Number)
        ]
        if self.equations or len(row) != len(self.variables) or len(row) > _MAX_SHRUNK_VARIABLES:
            return point
        for i, item in [*enumerate(self.ranges)] * 2:
            # The simple values nearly always suffice, so the others are listed only on demand.
            batches = batched(item.iter_round_values(), len(item.simple), strict=False)
            for options in batches if row[i] not in item.simple else ():
                rows = [[*row[:i], x, *row[i + 1 :]] for x in options]
                if accepted := self.filter_rows(rows, include_uncertain=False):
                    row = accepted[0]
                    break
        return Point(
            {
                variable: make_number(value)
                for variable, value in zip(self.variables, row, strict=True)
            }
        )

    def sample_simple_rows(self, random: Random, row_count: int, span: int) -> list[Row]:
        row_count = min(row_count, 3 * span ** min(len(self.variables), 9))
        columns = [random.choices(item.simple[:span], k=row_count) for item in self.ranges]
        rows = [[column[i] for column in columns] for i in range(row_count)]
        if span == 2 and len(self.variables) > 4:  # Random rows are seldom constant.
            rows.append([item.simple[0] for item in self.ranges])
        distinct = {str(row): row for row in rows}.values() if len(columns) < 4 else rows
        return sorted(distinct, key=lambda row: sum([abs(value.p) + value.q for value in row]))

    def sample_wide_range(self, random: Random, row_count: int) -> list[Row]:
        return [
            [
                r.get_value(p, 2)
                for r, p in zip(self.ranges, self._sample_position(random), strict=True)
            ]
            for _ in range(row_count)
        ]

    def _sample_position(self, random: Random) -> list[float]:
        spread = random.choice((0.3, 1, 1, 2, 2, 4, 8, 20))
        if random.random() < 0.25:  # Towards a corner: a table with some cells nearly empty.
            return [random.choice((-spread, spread)) + random.gauss(0, 0.1) for _ in self.ranges]
        return [random.gauss(0, spread) for _ in self.ranges]

    def evaluate(
        self, rows: list[Row], subterms: Sequence[Term] | None = None
    ) -> dict[Term, list[arb]]:
        with ctx.workprec(_SAMPLING_BITS):
            columns: dict[Term, list[arb]] = {
                variable: [arb(row[i]) for row in rows] for i, variable in enumerate(self.variables)
            }
            return enclose_columns(subterms or self._subterms, columns, len(rows))

    def filter_rows(self, rows: list[Row], include_uncertain: bool = True) -> list[Row]:
        """Return the rows that satisfy all inequalities, then a few that are undecided."""
        values = self.evaluate(rows)
        uncertainties = dict.fromkeys(range(len(rows)), 0)
        for term, allowed in reversed(self.constraints):  # The goal is last, and excludes most.
            for i in list(uncertainties):
                signs = get_ball_signs(values[term][i])
                if signs == ANY and values[term][i].is_finite():
                    uncertainties[i] = max(uncertainties[i], 1 if allowed & ZERO else 2)
                elif not is_subset(signs, allowed):
                    del uncertainties[i]
        accepted = [rows[i] for i, level in uncertainties.items() if not level]
        uncertain = [(level, rows[i]) for i, level in uncertainties.items() if level]
        if not include_uncertain:
            return accepted
        uncertain.sort(key=lambda pair: pair[0])
        return accepted + [
            row
            for i, (uncertainty, row) in enumerate(uncertain)
            if i < (4 if uncertainty == 1 else 1)
        ]

    def _iter_matching_points(
        self, rows: list[Row], random: Random, attempt_count: int, repeats: int = 1
    ) -> Iterator[Point]:
        if self.equations:
            values = self.evaluate(rows)
            solution_rows = [
                r
                for i, r in enumerate(rows)
                if all(values[e][i].is_finite() and 0 in values[e][i] for e in self.equations)
            ]
        for row in self.filter_rows(solution_rows if self.equations else rows)[:6]:
            yield Point(
                {
                    variable: make_number(value)
                    for variable, value in zip(self.variables, row, strict=True)
                }
            )
        if self.equations:
            for row in (self.filter_rows(rows) + rows)[:attempt_count] * repeats:
                yield from iter_solutions(
                    self.equations, dict(zip(self.variables, row, strict=True)), random
                )

    def _maximize_margin(self, random: Random) -> Iterator[Point]:
        """Maximize the smallest margin of the constraints by an evolution strategy."""
        positions = [self._sample_position(random) for _ in range(20)]
        best, best_margin, step = positions[0], -math.inf, 1.0
        for _ in range(40):
            rows = [
                [r.get_value(p, 15) for r, p in zip(self.ranges, position, strict=True)]
                for position in positions
            ]
            margin, i = max(zip(self._compute_margins(rows), range(len(rows)), strict=True))
            if margin > 0:
                rounded_rows = [
                    [r.get_value(p, n) for r, p in zip(self.ranges, positions[i], strict=True)]
                    for n in (1, 2, 3, 6, 15)
                ]
                yield from self._iter_matching_points(rounded_rows, random, 0)
                return
            step *= 1.3 if margin > best_margin else 0.5
            if margin > best_margin:
                best, best_margin = positions[i], margin
            positions = [
                [p + random.gauss(0, step) * (random.random() < fraction) for p in best]
                for fraction in (1, 1, 1, 0.5, 0.3) * 2
            ]

    def _compute_margins(self, rows: list[Row]) -> list[float]:
        values, worst = self.evaluate(rows), [1.0] * len(rows)
        for term, allowed in self.constraints:
            if allowed == NONZERO:
                continue
            # Relative to the magnitude of its summands, a margin does not depend on scale.
            parts = [values[part] for part in (term.args if isinstance(term, Add) else [term])]
            for i, value in enumerate(values[term]):
                margin = float(value / sum(abs(part[i]) for part in parts))
                margin = margin if is_subset(allowed, NONNEGATIVE) else -margin
                if not margin > 0:
                    worst[i] = min(worst[i], 0) + (margin if margin <= 0 else -9)
        return worst


def _limit_denominator(value: fmpq, limit: int) -> fmpq:
    return fmpq(*Fraction(int(value.p), int(value.q)).limit_denominator(limit).as_integer_ratio())
