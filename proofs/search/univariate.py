"""Polynomials in one atom: split between their roots, until the coefficients show each sign.

By Descartes' rule of signs, they do on an interval that is far enough from all complex roots.
"""

from itertools import pairwise
from typing import Any

from flint import fmpq, fmpq_poly

from oddsproof.proofs.search.case_analysis import TRICHOTOMY, list_constrained_factors
from oddsproof.proofs.search.reductions import Reduction, split_case
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.terms import make_number


def separate_roots(case: Case) -> Reduction | None:
    """Split `case` at one short fraction. Return None unless it has one atom and an inner root."""
    ring, factors = case.signs.ring, list_constrained_factors(case.signs)
    indices = {index for factor in factors for index in factor.degrees}
    if len(indices) != 1 or ring.atoms[index := indices.pop()].kind == "root":
        return None
    low, high = (bound.value if bound else None for bound in case.signs.get_bounds(index))
    roots: list[tuple[fmpq, fmpq]] = []  # The distance from the real line, and the real part.
    for factor in (f for f in factors if f.degrees.get(index, 0) > 1):
        parts = ring.list_coefficients(factor.polynomial, index)
        polynomial: Any = fmpq_poly([part.leading_coefficient() for part in parts])
        roots += [
            (abs(root.imag.mid().fmpq()), root.real.mid().fmpq())
            for root, _ in polynomial.complex_roots()
            if (low is None or root.real > low) and (high is None or root.real < high)
        ]
    if not roots:
        return None
    if real_roots := sorted(position for distance, position in roots if not distance):
        first = real_roots[0] - 2 if low is None else low
        last = real_roots[-1] + 2 if high is None else high
        gaps = list(pairwise([first, *real_roots, last]))
        start, end = gaps[len(gaps) // 2] if len(gaps) > 2 else max(gaps, key=lambda g: g[1] - g[0])
        center, radius = (start + end) / 2, end - start
    else:
        distance, center = min(roots)
        radius = min([distance, *(abs(center - end) for end in (low, high) if end is not None)])
    scale = 2 ** (4 / radius).ceil().bit_length()
    cut = make_number(fmpq((center * scale).floor(), scale))
    return split_case(case, ring.atoms[index].term - cut, TRICHOTOMY)
