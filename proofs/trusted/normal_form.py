"""A normal form: each term as a ratio of polynomials in variables and atoms.

The atoms are ln|f| and |f|^(1/q) for an irreducible f or a prime, and exp(m) for a monomial m,
perhaps over a denominator. Wherever a term is defined, so are the atoms of its normal form, the
denominator is not zero, and the two have the same value.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, reduce
from math import lcm
from typing import Any, NamedTuple, assert_never

from flint import fmpq, fmpq_mpoly_ctx, fmpz

from oddsproof.proofs.trusted import terms
from oddsproof.proofs.trusted.polynomials import Monomial, Polynomial, PolynomialRecord, get_record
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    NONPOSITIVE,
    Abs,
    Add,
    Exp,
    ExpressionTooLargeError,
    Log,
    Multiply,
    Number,
    Opaque,
    Power,
    Sqrt,
    Term,
    Variable,
)

# Past this degree, a power of an exponential or of a root becomes an atom of its own.
MAX_DEGREE = 64
MAX_PRODUCT_TERMS = 20_000_000


class UndefinedTermError(Exception):
    """The term is defined nowhere."""


class AtomLimitError(ExpressionTooLargeError):
    """The ring has no unused generator for another atom."""


class RationalFunction(NamedTuple):
    numerator: Polynomial
    denominator: Polynomial


class Atom(NamedTuple):
    """A variable, the `ln` or the `root` of a factor's magnitude, or the `exp` of a ratio."""

    kind: str
    term: Term
    argument: Any = None
    order: int = 1


class Factor:
    """An irreducible polynomial or a prime. A ring has one object for each."""

    def __init__(self, ring: Ring, record: PolynomialRecord) -> None:
        self.ring, self.record = ring, record
        self.polynomial, self.degrees = record.polynomial, record.degrees
        self.index = next(iter(self.degrees), None) if len(self.polynomial) == 1 else None
        """The atom's index if this factor is a single atom, else None."""

    @cached_property
    def term(self) -> Term:
        return self.ring.sum_monomials(self.record.monomials)


class Ring:
    """Normal forms over one set of atoms. `signs` returns the known signs of a factor.

    exp(x) is the square of exp(x/2) only if the latter is normalized first. So `units` records the
    finest unit required for each exponent and root, and a second ring can start from it.
    """

    def __init__(
        self, generator_count: int, units: dict[Any, Any], signs: Callable[[Factor], int]
    ) -> None:
        self.context = fmpq_mpoly_ctx.get(("x", generator_count), "lex")
        self.one = self.context.constant(1)
        self.atoms: dict[int, Atom] = {}
        self.units = units
        self._signs = signs
        self._indices: dict[object, int] = {}
        self._relations: list[Polynomial] = []
        self._forms: dict[Term, RationalFunction] = {}
        self._factors: dict[str, Factor] = {}
        self._atom_factors: dict[int, Factor] = {}
        self._records: dict[str, PolynomialRecord] = {}

    def normalize(self, term: Term) -> RationalFunction:
        forms = self._forms
        if term in forms:
            return forms[term]
        for node in terms.iter_subterms([term], forms):
            forms[node] = self._normalize_node(node, [forms[arg] for arg in node.args])
        return forms[term]

    def _normalize_node(self, node: Term, args: list[RationalFunction]) -> RationalFunction:
        match node:
            case Number():
                return RationalFunction(self.one * node.value, self.one)
            case Variable() | Opaque():
                return RationalFunction(
                    self._intern_atom(node, lambda: Atom("variable", node)), self.one
                )
            case Add():
                return self._add(args)
            case Multiply():
                return self._multiply(args)
            case Power():
                return self._raise_to_power(args[0], node.exponent)
            case Exp():
                return self._normalize_exp(args[0])
            case Log():
                return self._normalize_ln(args[0])
            case Abs() | Sqrt():
                pass
            case _:
                assert_never(node)
        if args[0].numerator.is_zero():
            return args[0]
        exponent = fmpq(1, 2 if isinstance(node, Sqrt) else 1)
        return self._multiply(
            [self._raise_factor(f, exponent * n) for f, n in self._factorize_magnitude(args[0])]
        )

    def make_fraction(self, numerator: Polynomial, denominator: Polynomial) -> RationalFunction:
        # Newer atoms come first in the ordering, so a remainder lowers the powers of a root.
        for relation in reversed(self._relations):
            numerator, denominator = numerator % relation, denominator % relation
        if denominator.is_zero():
            raise UndefinedTermError
        if denominator.is_one():
            return RationalFunction(numerator, denominator)
        common = numerator.gcd(denominator) * denominator.leading_coefficient()
        return RationalFunction(numerator / common, denominator / common)

    def _add(self, parts: list[RationalFunction]) -> RationalFunction:
        if parts and all(denominator.is_one() for _, denominator in parts):
            return self.make_fraction(reduce(operator.add, [p for p, _ in parts]), self.one)
        by_denominator: dict[str, RationalFunction] = {}
        for numerator, denominator in parts:
            key = str(denominator)
            by_denominator[key] = RationalFunction(
                by_denominator[key].numerator + numerator if key in by_denominator else numerator,
                denominator,
            )
        numerator, denominator = self.one * 0, self.one
        for part in by_denominator.values():
            # Cancelling within each group first keeps the common denominator small.
            part = self.make_fraction(*part) if 1 < len(by_denominator) < len(parts) else part
            common = denominator.gcd(part.denominator)
            cofactor = part.denominator / common
            numerator = _multiply_checked(numerator, cofactor) + _multiply_checked(
                part.numerator, denominator / common
            )
            denominator = _multiply_checked(denominator, cofactor)
        return self.make_fraction(numerator, denominator)

    def _multiply(self, parts: list[RationalFunction]) -> RationalFunction:
        numerator = denominator = self.one
        for upper, lower in parts:
            if lower.is_one() and len(denominator) <= 20:
                numerator = _multiply_checked(numerator, upper)
                continue
            if len(denominator) * len(lower) > 20:  # A gcd costs far less before multiplying.
                (numerator, lower), (upper, denominator) = (
                    self.make_fraction(numerator, lower),
                    self.make_fraction(upper, denominator),
                )
            numerator, denominator = (
                _multiply_checked(numerator, upper),
                _multiply_checked(denominator, lower),
            )
        return self.make_fraction(numerator, denominator)

    def _raise_to_power(self, base: RationalFunction, exponent: int) -> RationalFunction:
        numerator, denominator = base if exponent >= 0 else base[::-1]
        for part in base:
            if fmpz.bin_uiui(len(part) + abs(exponent), abs(exponent)) > MAX_PRODUCT_TERMS * 10:
                raise ExpressionTooLargeError
        return self.make_fraction(numerator ** abs(exponent), denominator ** abs(exponent))

    def _factorize_magnitude(self, ratio: RationalFunction) -> list[tuple[Factor, int]]:
        """Return the magnitude of `ratio` as a product of powers of magnitudes of factors."""
        if ratio.numerator.is_zero():
            raise UndefinedTermError
        (upper, numerator), (lower, denominator) = (
            self.factorize(ratio.numerator),
            self.factorize(ratio.denominator),
        )
        constant = abs(upper / lower)
        primes = [
            (self._intern_factor(self.one * prime), sign * int(count))
            for sign, integral in ((1, constant.p), (-1, constant.q))
            for prime, count in (
                integral.factor() if integral < 2**64 else integral.factor_smooth(16)
            )
        ]
        return [*numerator, *((factor, -count) for factor, count in denominator), *primes]

    def _normalize_ln(self, argument: RationalFunction) -> RationalFunction:
        logs = [
            (self._get_factor_ln(factor), count)
            for factor, count in self._factorize_magnitude(argument)
        ]
        return self._add(
            [RationalFunction(log.numerator * count, log.denominator) for log, count in logs]
        )

    def _get_factor_ln(self, factor: Factor) -> RationalFunction:
        atom = None if factor.index is None else self.atoms[factor.index]
        if atom and atom.kind == "exp":
            return RationalFunction(*atom.argument)
        if atom and atom.kind == "root":
            inner = self._get_factor_ln(atom.argument)
            return RationalFunction(inner.numerator / atom.order, inner.denominator)
        log = self._intern_atom(
            ("ln", factor), lambda: Atom("ln", terms.ln(self._get_magnitude_term(factor)), factor)
        )
        return RationalFunction(log, self.one)

    def _normalize_exp(self, argument: RationalFunction) -> RationalFunction:
        integral, rest = divmod(argument.numerator, argument.denominator)
        parts = []
        for numerator, denominator in ((integral, self.one), (rest, argument.denominator)):
            for monomial, coefficient in self.iter_monomials(numerator):
                direction = self.make_fraction(self.make_monomial(monomial), denominator)
                atom = self.atoms[monomial[0][0]] if monomial else None
                is_single_atom = (
                    denominator.is_one() and sum(exponent for _, exponent in monomial) == 1
                )
                if (
                    atom
                    and is_single_atom
                    and atom.kind == "ln"
                    and _is_small_exponent(coefficient)
                ):
                    parts.append(self._raise_factor(atom.argument, coefficient))
                else:
                    parts.append(self._get_exp_power(direction, coefficient))
        return self._multiply(parts)

    def _get_exp_power(self, direction: RationalFunction, multiple: fmpq) -> RationalFunction:
        direction_term = self.to_term(direction.numerator) / self.to_term(direction.denominator)
        unit, largest = self.units.get(direction_term, (abs(multiple), abs(multiple)))
        finer, larger = unit.gcd(multiple), max(largest, abs(multiple))
        if larger / finer <= MAX_DEGREE:
            self.units[direction_term] = finer, larger
            unit = finer
        else:
            unit = abs(multiple)
        term = terms.exp(terms.make_number(unit) * direction_term)
        argument = RationalFunction(direction.numerator * unit, direction.denominator)
        atom = self._intern_atom(term, lambda: Atom("exp", term, argument))
        return self._raise_to_power(RationalFunction(atom, self.one), int((multiple / unit).p))

    def _raise_factor(self, factor: Factor, exponent: fmpq) -> RationalFunction:
        """Return |factor| raised to a rational `exponent`."""
        atom = None if factor.index is None else self.atoms[factor.index]
        if exponent.q == 1:
            base = factor.polynomial if exponent.p % 2 == 0 else self.get_magnitude(factor)
            return self._raise_to_power(RationalFunction(base, self.one), int(exponent.p))
        if atom and atom.kind == "exp":
            return self._normalize_exp(
                RationalFunction(atom.argument.numerator * exponent, atom.argument.denominator)
            )
        if atom and atom.kind == "root":
            return self._raise_factor(atom.argument, exponent / atom.order)
        key = ("root", factor.term)
        order = lcm(self.units.get(key, 1), int(exponent.q))
        if order <= MAX_DEGREE:
            self.units[key] = order
        else:
            order = int(exponent.q)
        root = self._get_root_atom(factor, order)
        return self._raise_to_power(RationalFunction(root, self.one), int((exponent * order).p))

    def get_magnitude(self, factor: Factor) -> Polynomial:
        sign = self._get_unit_sign(factor)
        return factor.polynomial * sign if sign else self._get_root_atom(factor, 1)

    def _get_unit_sign(self, factor: Factor) -> int:
        signs = self._signs(factor)
        return (
            1
            if signs | NONNEGATIVE == NONNEGATIVE
            else -1
            if signs | NONPOSITIVE == NONPOSITIVE
            else 0
        )

    def _get_magnitude_term(self, factor: Factor) -> Term:
        sign = self._get_unit_sign(factor)
        return self.to_term(factor.polynomial * sign) if sign else terms.absolute(factor.term)

    def _get_root_atom(self, factor: Factor, order: int) -> Polynomial:
        if (factor, order) in self._indices:
            return self.context.gen(self._indices[factor, order])
        power = factor.polynomial**2 if order == 1 else self.get_magnitude(factor)
        term, odd_order = self._get_magnitude_term(factor), order
        while odd_order % 2 == 0:
            term, odd_order = terms.sqrt(term), odd_order // 2
        if odd_order > 1:  # Only a power gives an odd root, and its base is not zero.
            term = terms.exp(terms.ln(term) / odd_order)
        root = self._intern_atom((factor, order), lambda: Atom("root", term, factor, order))
        self._relations.append(root ** max(order, 2) - power)
        return root

    def _intern_atom(self, key: object, make_atom: Callable[[], Atom]) -> Polynomial:
        if key not in self._indices:
            atom, index = make_atom(), self.context.nvars() - 1 - len(self.atoms)
            if index < 0:
                raise AtomLimitError
            self._indices[key], self.atoms[index] = index, atom
        return self.context.gen(self._indices[key])

    def factorize(self, polynomial: Polynomial) -> tuple[fmpq, list[tuple[Factor, int]]]:
        """Return a constant and powers of irreducible factors whose product is `polynomial`."""
        if polynomial.is_constant():
            return fmpq(0) if polynomial.is_zero() else polynomial.leading_coefficient(), []
        constant, parts = self._get_record(polynomial).factorization
        return constant, [(self._get_factor(record), n) for record, n in parts]

    def get_atom_factor(self, index: int) -> Factor:
        if index not in self._atom_factors:
            self._atom_factors[index] = self._intern_factor(self.context.gen(index))
        return self._atom_factors[index]

    def _intern_factor(self, polynomial: Polynomial) -> Factor:
        return self._get_factor(self._get_record(polynomial))

    def _get_factor(self, record: PolynomialRecord) -> Factor:
        if record.key not in self._factors:
            self._factors[record.key] = Factor(self, record)
        return self._factors[record.key]

    def _get_record(self, polynomial: Polynomial) -> PolynomialRecord:
        record = get_record(polynomial)
        return self._records.setdefault(record.key, record)

    def iter_monomials(self, polynomial: Polynomial) -> Iterator[tuple[Monomial, fmpq]]:
        return iter(get_record(polynomial).monomials)

    def make_monomial(self, monomial: Monomial) -> Polynomial:
        result = self.one
        for index, exponent in monomial:
            result = result * self.context.gen(index) ** exponent
        return result

    def list_coefficients(self, polynomial: Polynomial, index: int) -> list[Polynomial]:
        """Return the coefficients of the powers of atom `index`, in ascending degree."""
        coefficients = []
        while not polynomial.is_zero():
            polynomial, lowest = divmod(polynomial, self.context.gen(index))
            coefficients.append(lowest)
        return coefficients

    def to_term(self, polynomial: Polynomial) -> Term:
        return self.sum_monomials(self.iter_monomials(polynomial))

    def sum_monomials(self, monomials: Iterable[tuple[Monomial, fmpq]]) -> Term:
        return terms.add(
            *(
                terms.multiply(
                    terms.make_number(c), *(self.atoms[i].term ** n for i, n in monomial[::-1])
                )
                for monomial, c in monomials
            )
        )


def _is_small_exponent(exponent: fmpq) -> bool:
    return bool(exponent.q <= MAX_DEGREE and abs(exponent) <= 16 * MAX_DEGREE)


def _multiply_checked(first: Polynomial, second: Polynomial) -> Polynomial:
    if len(first) * len(second) > MAX_PRODUCT_TERMS:
        raise ExpressionTooLargeError
    return first * second
