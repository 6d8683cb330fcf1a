"""The roots, primes and logarithms of monomials, for `normal_form`."""

from functools import cache

from flint import fmpz

from oddsproof.proofs.export.expressions import (
    GROUP,
    Expr,
    make_expr,
    make_integer,
)
from oddsproof.proofs.export.facts import (
    Fact,
    check_by_computation,
    derive_equation,
)
from oddsproof.proofs.export.forms import (
    Form,
    expand_polynomial,
)
from oddsproof.proofs.export.reflection import (
    ARITHMETIC_HEADS,
    Reifier,
    make_group,
)


def is_monomial(expr: Expr) -> bool:
    if expr.head == "/":
        return all(arg.value for arg in expr.args)
    if expr.head in ("*", "opp", "^"):
        return all(map(is_monomial, expr.args))
    return expr.head not in ARITHMETIC_HEADS


def get_root_degree(root: Expr) -> int:
    """Return the lowest power of `root` that is a polynomial in older atoms."""
    return max(root.args[0].value or 0, 2)


@cache
def _has_root(expr: Expr) -> bool:
    is_polynomial = expr.head in ARITHMETIC_HEADS or expr.head == GROUP
    return expr.head == "root" or (is_polynomial and any(map(_has_root, expr.args)))


def list_roots(polynomial: Expr) -> list[tuple[Expr, int]]:
    """Return the roots among the atoms of `polynomial` with their degrees, newest first."""
    if not _has_root(polynomial):
        return []
    value, atoms = expand_polynomial(polynomial)
    return [(a, int(n)) for a, n in zip(atoms, value.degrees(), strict=False) if a.head == "root"]


def list_magnitude_powers(form: Form) -> list[tuple[Expr, int]]:
    """Return the powers of `form`, and those of the primes in its nonzero constant."""
    primes = [
        (make_group(make_integer(int(prime))), sign * int(count))
        for sign, part in zip((1, -1), abs(form.constant).as_integer_ratio(), strict=True)
        for prime, count in (fmpz(part).factor() if part < 2**64 else fmpz(part).factor_smooth(16))
    ]
    return [*form.powers, *primes]


def expand_logarithm(monomial: Expr, nonzero: list[Fact]) -> Fact:
    """Write `ln_abs monomial` as a sum. `nonzero` has a fact about each atom."""

    def take_logarithm(expr: Expr) -> Expr:
        match expr.head:
            case "*":
                return make_expr("+", *map(take_logarithm, expr.args))
            case "opp":
                return take_logarithm(expr.args[0])
            case "inv":
                return -take_logarithm(expr.args[0])
            case "^":
                return make_integer(expr.args[1].value or 0) * take_logarithm(expr.args[0])
        return make_expr("ln_abs", expr) if expr.value is None else make_integer(0)

    reify = Reifier(nonzero, is_total=True)
    reified, check = reify(monomial), check_by_computation(monomial, is_large=False)
    sides = make_expr("ln_abs", monomial), take_logarithm(monomial)
    return derive_equation(
        *sides, "ln_abs_monomial", *reify.environment, reified, check, *reify.facts
    )
