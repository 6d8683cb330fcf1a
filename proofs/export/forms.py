"""A constant times a product of powers, and the conversion of polynomials to and from FLINT."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from math import prod
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from oddsproof.proofs.export.expressions import Expr, combine_operands, make_rational
from oddsproof.proofs.export.reflection import Reifier, evaluate_fraction, make_group
from oddsproof.proofs.trusted.polynomials import get_record


class Form(NamedTuple):
    """`constant` times each base of `powers` raised to its nonzero exponent."""

    constant: Fraction
    powers: tuple[tuple[Expr, int], ...] = ()

    @property
    def expr(self) -> Expr:
        factors = [base**exponent for base, exponent in self.powers]
        return combine_operands(
            "*", [make_rational(self.constant)] * (self.constant != 1) + factors
        )

    def multiply(self, *others: Form) -> Form:
        exponents = Counter[Expr]()
        for form in (self, *others):
            exponents.update(dict(form.powers))
        return make_form(self.constant * prod(form.constant for form in others), exponents)

    def raise_to(self, exponent: int) -> Form:
        return make_form(self.constant**exponent, {base: n * exponent for base, n in self.powers})


def make_form(constant: Fraction | int, exponents: Mapping[Expr, int] = {}) -> Form:
    powers = [(base, n) for base, n in exponents.items() if n and constant]
    return Form(Fraction(constant), tuple(sorted(powers, key=lambda power: power[0].serial)))


class Polynomial(NamedTuple):
    """`value` has one generator for each of `atoms`, which are in descending order of creation."""

    value: fmpq_mpoly
    atoms: Sequence[Expr]

    def list_monomials(self) -> list[Form]:
        return [
            make_form(
                Fraction(int(c.p), int(c.q)),
                {a: int(k) for a, k in zip(self.atoms, n, strict=False) if k},
            )
            for n, c in self.value.terms()
        ]

    @property
    def expr(self) -> Expr:
        return combine_operands("+", (monomial.expr for monomial in self.list_monomials()))


def expand_polynomials(exprs: Iterable[Expr]) -> list[Polynomial]:
    """Expand `exprs`, and the groups in them, over their common atoms."""
    exprs, reify = list(exprs), Reifier(opens_groups=True)
    for expr in exprs:
        reify(expr)
    atoms = sorted(reify.atoms, key=lambda atom: -atom.serial)
    reify = Reifier(opens_groups=True)
    reify.atoms = {atom: index for index, atom in enumerate(atoms)}
    context = fmpq_mpoly_ctx.get(("x", len(atoms) or 1), "lex")
    fractions = [evaluate_fraction(reify(expr), len(atoms)) for expr in exprs]
    return [
        Polynomial(context.from_dict(n.to_dict()) / fmpq(d.leading_coefficient()), atoms)
        for n, d, _ in fractions
    ]


@cache
def expand_polynomial(expr: Expr) -> Polynomial:
    return expand_polynomials([expr])[0]


@cache
def factorize_polynomial(expr: Expr) -> Form:
    """Return a polynomial as a product of irreducible factors. Each is an atom or a group."""
    value, atoms = expand_polynomial(expr)
    if value.is_zero():
        return make_form(0)
    constant, factors = get_record(value).factorization
    exponents = {
        make_group(Polynomial(factor.polynomial, atoms).expr): int(n) for factor, n in factors
    }
    return make_form(Fraction(int(constant.p), int(constant.q)), exponents)
