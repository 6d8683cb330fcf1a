"""The inequalities about ln that proofs may use. Those about exp follow, with u = exp(x).

Each maps u > 0 to a bound B(u) such that ln(u) >= B(u), with equality only at u = 1. In each case
ln(u) - B(u) is zero at 1, and its derivative has the sign of u - 1. Applied to 1/u, each gives an
upper bound.
"""

from collections.abc import Callable

from oddsproof.proofs.trusted.terms import Term, sqrt

LOWER_BOUNDS: dict[str, Callable[[Term], Term]] = {
    "tangent": lambda u: 1 - 1 / u,
    "Padé": lambda u: (u - 1) * (5 * u + 1) / (2 * u * (u + 2)),
    "square root": lambda u: 2 - 2 / sqrt(u),
}
