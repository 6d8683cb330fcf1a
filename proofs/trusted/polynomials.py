"""Factors and monomials of polynomials. They do not depend on the atoms, so rings share them."""

from contextlib import suppress
from functools import cached_property, reduce

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from flint.utils.flint_exceptions import DomainError

Polynomial = fmpq_mpoly
Monomial = tuple[tuple[int, int], ...]
"""Pairs of an atom's index and its exponent."""

_MAX_FACTORIZED_DEGREE = 64
_MIN_MANY_ATOMS = 10
_MAX_CACHED_RECORDS = 4096
_MAX_CACHED_CHARACTERS = 5000
_MAX_UNPROJECTED_EXPONENTS = 64


class PolynomialRecord:
    """`key` is the text of `polynomial`, which is not hashable."""

    def __init__(self, polynomial: Polynomial, key: str) -> None:
        self.polynomial, self.key = polynomial, key

    @cached_property
    def degrees(self) -> dict[int, int]:
        """Return the degree in each atom that occurs, by the atom's index."""
        return {i: d for i, d in enumerate(map(int, self.polynomial.degrees())) if d > 0}

    @cached_property
    def monomials(self) -> list[tuple[Monomial, fmpq]]:
        indices = list(self.degrees)
        if self.polynomial.context().nvars() * len(self.polynomial) <= _MAX_UNPROJECTED_EXPONENTS:
            return [
                (tuple([(i, int(exponents[i])) for i in indices if exponents[i]]), coefficient)
                for exponents, coefficient in self.polynomial.terms()
            ]
        return [
            (tuple([(indices[i], int(n)) for i, n in enumerate(exponents) if n]), coefficient)
            for exponents, coefficient in self._project_to_own_atoms().terms()
        ]

    @cached_property
    def factorization(self) -> tuple[fmpq, list[tuple[PolynomialRecord, int]]]:
        """Return a constant, and powers of primitive factors with positive leading coefficients."""
        polynomial = self.polynomial
        if self._is_trivially_irreducible():
            content = _compute_content(polynomial)
            return content, [(self if content == 1 else get_record(polynomial / content), 1)]
        constant, parts = _factorize_polynomial(self._project_to_own_atoms())
        indices: dict[str | int, str | int] = dict(enumerate(self.degrees))
        context = polynomial.context()
        return constant, [(get_record(p.project_to_context(context, indices)), n) for p, n in parts]

    def _is_trivially_irreducible(self) -> bool:
        """Return whether the polynomial is linear, or is a short A x + B with A and B coprime."""
        polynomial = self.polynomial
        index = next((i for i, degree in self.degrees.items() if degree == 1), None)
        if index is None or polynomial.total_degree() == 1:
            return index is not None
        return (
            len(self.degrees) < _MIN_MANY_ATOMS
            and polynomial.derivative(index).gcd(polynomial).is_constant()
        )

    def _project_to_own_atoms(self) -> Polynomial:
        """Return the polynomial in a ring of only its own atoms, where FLINT is much faster."""
        context = fmpq_mpoly_ctx.get(("y", len(self.degrees) or 1), "lex")
        indices: dict[str | int, str | int] = {index: i for i, index in enumerate(self.degrees)}
        return self.polynomial.project_to_context(context, indices)


_RECORDS: dict[tuple[int, str], PolynomialRecord] = {}


def get_record(polynomial: Polynomial) -> PolynomialRecord:
    key = polynomial.context().nvars(), polynomial.str()
    if (record := _RECORDS.get(key)) is None:
        record = PolynomialRecord(polynomial, key[1])
        if len(_RECORDS) == _MAX_CACHED_RECORDS:
            _RECORDS.clear()
        if len(record.key) <= _MAX_CACHED_CHARACTERS:
            _RECORDS[key] = record
    return record


def _compute_content(polynomial: Polynomial) -> fmpq:
    content = reduce(fmpq.gcd, polynomial.coeffs(), fmpq(0))
    return content if polynomial.leading_coefficient() > 0 else -content


def _factorize_polynomial(polynomial: Polynomial) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
    """Factorize. FLINT is slow with many atoms, so use that a primitive A x + B is irreducible."""
    degrees = polynomial.degrees()
    if (
        len(degrees) > 1
        and polynomial.total_degree() > _MAX_FACTORIZED_DEGREE
        and sorted(degrees)[-2] > 8
    ):
        # Splitting it further would take seconds. Only completeness needs irreducible factors.
        monomial = polynomial.term_content()
        constant, parts = (polynomial / monomial).factor_squarefree()
        return constant, [*monomial.factor()[1], *parts]
    if sum(degree > 0 for degree in degrees) < _MIN_MANY_ATOMS or 1 not in degrees:
        return polynomial.factor()
    parts = []
    for factor, _ in _factorize_polynomial(polynomial.derivative(degrees.index(1)))[1]:
        count = 0
        with suppress(DomainError):
            while True:
                polynomial, count = polynomial / factor, count + 1
        parts += [(factor, count)] if count else []
    content = _compute_content(polynomial)
    return content, [*parts, (polynomial / content, 1)]
