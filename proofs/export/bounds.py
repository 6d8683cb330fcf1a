"""Rational bounds on atoms, and the sign of a polynomial on a box by its Bernstein coefficients."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from math import prod
from random import Random
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly_ctx

from oddsproof.proofs.export.expressions import Expr, make_rational
from oddsproof.proofs.export.facts import Fact, rewrite_sign
from oddsproof.proofs.export.forms import Polynomial, expand_polynomial
from oddsproof.proofs.export.reflection import evaluate_sign, make_group, prove_identity
from oddsproof.proofs.trusted.signs import PRODUCT_SIGNS, STRICT, get_sign, is_subset
from oddsproof.proofs.trusted.terms import ANY, NONZERO, POSITIVE, ZERO

_MAX_BERNSTEIN_TERMS = 50_000
_SAMPLE_COUNT = 6


def scale_sign(fact: Fact, scale: Fraction, product: Expr, *, opens_groups: bool = False) -> Fact:
    """Return the signs of `product`, which is `scale` times the term of `fact`."""
    if product is fact.term:
        return fact
    scaled = evaluate_sign(make_rational(scale) * fact.term, [fact] * (fact.term.value is None))
    return rewrite_sign(scaled, prove_identity(scaled.term, product, opens_groups=opens_groups))


class Bound(NamedTuple):
    """`fact` is about `slope` * (atom - `value`)."""

    value: Fraction
    slope: Fraction
    fact: Fact

    def select_tighter(self, other: Bound | None, side: int) -> Bound:
        """`side` is POSITIVE for lower bounds, and NEGATIVE for upper bounds."""
        unit = 1 if side == POSITIVE else -1
        return max(other or self, self, key=lambda b: (b.value * unit, not b.fact.signs & ZERO))

    def prove_distance(self, atom: Expr, side: int) -> Fact:
        """Return the signs of the nonnegative distance from `atom` to this bound, as a group."""
        value, unit = make_rational(self.value), 1 if side == POSITIVE else -1
        distance = make_group(atom - value if side == POSITIVE else value - atom)
        return scale_sign(self.fact, unit / self.slope, distance, opens_groups=True)

    def prove_atom_sign(self, atom: Expr, side: int) -> Fact:
        distance, value = self.prove_distance(atom, side), make_rational(self.value)
        total = value + distance.term if side == POSITIVE else value - distance.term
        identity = prove_identity(total, atom, opens_groups=True)
        return rewrite_sign(evaluate_sign(total, [distance]), identity)


def get_linear_bounds(fact: Fact) -> dict[tuple[Expr, int], Bound]:
    """Return the bounds that `fact` puts on an atom, by that atom and the side."""
    polynomial = expand_polynomial(fact.term)
    if len(polynomial.atoms) != 1 or polynomial.value.total_degree() != 1:
        return {}
    slope, constant, *_ = *(monomial.constant for monomial in polynomial.list_monomials()), 0
    signs = PRODUCT_SIGNS[fact.signs][get_sign(slope)]
    bound = Bound(-constant / slope, slope, fact)
    return {(polynomial.atoms[0], side): bound for side in STRICT if is_subset(signs, side | ZERO)}


def infer_from_bounds(
    factor: Expr, ranges: Mapping[Expr, tuple[Fact, Bound | None, Bound | None]]
) -> Fact | None:
    """Write `factor` in the distances to the bounds, and inspect the coefficients.

    `ranges` has the signs, the lower bound and the upper bound of each atom.
    """
    return _infer_from_bounds(factor, tuple(ranges[a] for a in expand_polynomial(factor).atoms))


@cache
def _infer_from_bounds(
    factor: Expr, ranges: tuple[tuple[Fact, Bound | None, Bound | None], ...]
) -> Fact | None:
    polynomial = expand_polynomial(factor).value
    is_shifted = [bool((a and b) or (a and a.value) or (b and b.value)) for _, a, b in ranges]
    degrees = [int(degree) for degree in polynomial.degrees()]
    size = prod(n + 1 for n, shifted in zip(degrees, is_shifted, strict=True) if shifted)
    if not any(is_shifted) or size * len(polynomial) > _MAX_BERNSTEIN_TERMS:
        return None
    if any(a and b and a.value >= b.value for _, a, b in ranges) or _changes_sign(factor, ranges):
        return None
    context = fmpq_mpoly_ctx.get(("x", 2 * len(ranges)), "lex")
    facts, powers = [], []
    for index, (atom, low, high) in enumerate(ranges):
        u, v = context.gen(2 * index), context.gen(2 * index + 1)
        distances = [
            b and b.prove_distance(atom.term, s)
            for b, s in zip((low, high), STRICT[::-1], strict=True)
        ]
        a, b = (_to_flint(bound.value if bound else 0) for bound in (low, high))
        numerator, denominator = u, u**0
        if not is_shifted[index]:
            distances = [None, None]
        elif low and high:
            numerator, denominator = (b * u + a * v) / (b - a), (u + v) / (b - a)
        else:
            numerator = a + u if low else b - v
        facts += [distance or atom for distance in distances]
        degree = degrees[index]
        powers.append([numerator**n * denominator ** (degree - n) for n in range(degree + 1)])
    total = context.constant(0)
    for exponents, coefficient in polynomial.terms():
        total += prod((row[n] for row, n in zip(powers, exponents, strict=True)), start=coefficient)
    if (
        all(is_subset(f.signs, POSITIVE | ZERO) for f in facts)
        and len({c > 0 for c in total.coeffs()}) > 1
    ):
        return None
    fact = evaluate_sign(Polynomial(total, [fact.term for fact in facts]).expr, facts)
    if fact.signs == ANY:
        return None
    return rewrite_sign(fact, prove_identity(fact.term, factor, opens_groups=True))


def _to_flint(value: Fraction | int) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def _changes_sign(
    factor: Expr, ranges: tuple[tuple[Fact, Bound | None, Bound | None], ...]
) -> bool:
    """Sample near the corners of a box, to avoid expanding a factor of indefinite sign."""
    ends = [(low.value, high.value) for _, low, high in ranges if low and high]
    random, seen = Random(0), 0
    for _ in range(_SAMPLE_COUNT * (len(ends) == len(ranges))):
        point = (_to_flint(a + (b - a) * random.choice((1, 2, 8, 9)) / 10) for a, b in ends)
        seen |= get_sign(expand_polynomial(factor).value(*point))
    return is_subset(NONZERO, seen)
