"""Terms as linear combinations of monomials in the atoms that depend on one variable."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, reduce
from math import prod
from typing import cast

from oddsproof.proofs.search.indexed.problems import Problem
from oddsproof.proofs.trusted.normal_form import Factor
from oddsproof.proofs.trusted.polynomials import Monomial, Polynomial
from oddsproof.proofs.trusted.terms import Term, make_number, multiply


class Separator:
    """Splits the normal forms of a problem's terms by their dependence on `variable`."""

    def __init__(self, problem: Problem, variable: Term) -> None:
        self.signs, terms = problem.build_ring()
        self.ring, self.variable = self.signs.ring, variable
        self.restore = problem.context.state.restore_term
        self.fractions = [self.ring.normalize(term) for term in terms]

    def to_term(self, polynomial: Polynomial) -> Term:
        return self.restore(self.ring.to_term(polynomial))

    def to_factored_term(self, numerator: Polynomial, denominator: Polynomial) -> Term:
        """Return the quotient as a product of irreducible factors, whose signs are provable."""
        fraction = self.ring.make_fraction(numerator, denominator)
        (upper, above), (lower, below) = map(self.ring.factorize, fraction)
        powers = [*above, *((factor, -n) for factor, n in below)]
        return multiply(make_number(upper / lower), *(self.restore(f.term) ** n for f, n in powers))

    def is_varying(self, atom_index: int) -> bool:
        return self.variable in self.restore(self.ring.atoms[atom_index].term).variables

    def collect_coefficients(
        self, polynomial: Polynomial, is_selected: Callable[[int], bool] | None = None
    ) -> dict[Monomial, Polynomial]:
        """Return the coefficient of each monomial in the selected, by default varying, atoms."""
        is_selected = cache(is_selected or self.is_varying)
        coefficients: dict[Monomial, Polynomial] = {}
        for monomial, constant in self.ring.iter_monomials(polynomial):
            key = tuple(power for power in monomial if is_selected(power[0]))
            rest = self.ring.make_monomial(tuple(power for power in monomial if power not in key))
            coefficients[key] = coefficients.get(key, 0) + rest * constant
        return coefficients

    def split_factors(self, polynomial: Polynomial) -> tuple[Polynomial, list[tuple[Factor, int]]]:
        """Return the product of the constant factors, and the powers of the varying ones."""
        constant, factors = self.ring.factorize(polynomial)
        varying = [(f, n) for f, n in factors if any(map(self.is_varying, f.degrees))]
        fixed = (f.polynomial**n for f, n in factors if (f, n) not in varying)
        return prod(fixed, start=self.ring.one * constant), varying

    def iter_relations(self) -> Iterator[tuple[int, dict[int, Term]]]:
        """Yield each term that is a linear combination of earlier ones, with the coefficients.

        The coefficients do not depend on the variable.
        """
        ring, common = self.ring, self.ring.one
        for _, denominator in self.fractions:
            common *= denominator / common.gcd(denominator)
        pivots: list[tuple[object, dict[object, Polynomial]]] = []
        for position, (numerator, denominator) in enumerate(self.fractions):
            scaled = ring.make_fraction(numerator * (common / denominator), ring.one).numerator
            # Integer keys record the combination of terms, and the others its monomials.
            row: dict[object, Polynomial] = {position: ring.one}
            row.update(self.collect_coefficients(scaled).items())
            for key, pivot in pivots:
                if key in row:
                    row = _eliminate_entry(row, pivot, key)
            if monomials := [key for key in row if not isinstance(key, int)]:
                pivots.append((monomials[0], row))
            else:
                own = row.pop(position)
                yield (
                    position,
                    {cast("int", i): self.to_factored_term(-c, own) for i, c in row.items()},
                )


def _eliminate_entry(
    row: Mapping[object, Polynomial], pivot: Mapping[object, Polynomial], key: object
) -> dict[object, Polynomial]:
    combined = {
        k: pivot[key] * row.get(k, 0) - row[key] * pivot.get(k, 0) for k in {**row, **pivot}
    }
    content = reduce(Polynomial.gcd, combined.values())
    return {k: entry / content for k, entry in combined.items() if not entry.is_zero()}
