"""Sign inference: the signs that follow from the factored normal forms of some constraints."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from itertools import islice, product
from math import prod
from random import Random
from typing import Any, NamedTuple, assert_never

from flint import fmpq

from oddsproof.proofs.trusted.intervals import evaluate_signs
from oddsproof.proofs.trusted.normal_form import (
    AtomLimitError,
    Factor,
    Ring,
    UndefinedTermError,
)
from oddsproof.proofs.trusted.polynomials import Monomial, Polynomial
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Abs,
    Add,
    Constraint,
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
    iter_subterms,
    multiply,
)

STRICT = (NEGATIVE, POSITIVE)
_UNITS = {NEGATIVE: -1, ZERO: 0, POSITIVE: 1}


def get_sign(value: Any) -> int:
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else ZERO


def _build_sign_table(outcomes: Any) -> list[list[int]]:
    def compute_entry(first: int, second: int) -> int:
        pairs = product(*([u for s, u in _UNITS.items() if s & signs] for signs in (first, second)))
        return sum({get_sign(value) for pair in pairs for value in outcomes(*pair)})

    return [[compute_entry(first, second) for second in range(8)] for first in range(8)]


PRODUCT_SIGNS = _build_sign_table(lambda x, y: [x * y])
SUM_SIGNS = _build_sign_table(lambda x, y: [x + y, 2 * x + y, x + 2 * y])


def is_subset(signs: int, allowed: int) -> bool:
    return signs & ~allowed == 0


def _get_magnitude_signs(signs: int) -> int:
    return signs & ZERO | (POSITIVE if signs & NONZERO else 0)


def get_power_signs(signs: int, exponent: int) -> int:
    return POSITIVE if exponent == 0 else signs if exponent % 2 else _get_magnitude_signs(signs)


class Product(NamedTuple):
    """A constraint on a product of powers of factors."""

    factors: tuple[tuple[Factor, int], ...]
    signs: int

    @property
    def constraint(self) -> Constraint:
        return Constraint(multiply(*(f.term**n for f, n in self.factors)), self.signs)


class Bound(NamedTuple):
    value: fmpq
    strict: bool


class Signs:
    """Constraints in normal form: the signs of factors are `known`, and the rest are `products`."""

    def __init__(self, constraints: Sequence[Constraint], expected: Sequence[Term] = ()) -> None:
        """`expected` terms are defined under `constraints`, and will be queried later."""
        constraints = [*constraints, *(Constraint(term, ANY) for term in expected)]
        nodes = list(iter_subterms(constraint.term for constraint in constraints))
        atom_count = sum([_ATOMS_PER_NODE.get(type(n), isinstance(n, Opaque)) for n in nodes])
        generator_count = (atom_count + 12 + 15) // 16 * 16  # Rings of one size share records.
        units: dict[Any, Any] = {}
        self.known: dict[Factor, int] = {}
        learned: list[Constraint] = []
        pass_count = 0
        while pass_count < 4:
            before = dict(units)
            try:
                self._build(
                    Ring(generator_count, units, self.infer_factor), [*learned, *constraints]
                )
            except AtomLimitError:
                generator_count *= 2
                continue
            pass_count += 1
            # Rebuild if an atom was created before its finest unit, or its sign, was known.
            late_signs = [
                Constraint(atom.argument.term, self.infer_factor(atom.argument))
                for atom in list(self.ring.atoms.values())
                if (atom.kind, atom.order) == ("root", 1)
                and not is_subset(NONZERO, self.infer_factor(atom.argument))
            ]
            learned += late_signs
            if self.is_contradictory or not (
                late_signs or (units != before and self._has_dependent_atoms())
            ):
                break

    def _has_dependent_atoms(self) -> bool:
        atom_count = sum(a.kind == "exp" or a.order > 1 for a in self.ring.atoms.values())
        return atom_count > len(self.ring.units)

    def _build(self, ring: Ring, constraints: list[Constraint]) -> None:
        self.ring = ring
        self.known = {}
        self.products: list[Product] = []
        self.is_contradictory = False
        self._term_signs: dict[Term, int] = {}
        self._normalized_terms: set[Term] = set()
        self._derived: dict[Factor, int] = {}
        self._bounds: dict[tuple[int, int], Bound] = {}
        narrowed = []
        # The ranges of variables go first, so that the atoms made later need no absolute values.
        constraints.sort(key=lambda constraint: _is_long(constraint.term))
        for term, signs in constraints:
            signs &= self.infer_syntactic(term)
            self._term_signs[term] = signs
            narrowed.append(Constraint(term, signs))
            self.is_contradictory |= not signs
        try:
            for constraint in narrowed:
                if not self.is_contradictory:
                    self._propagate(self._factorize_constraint(constraint))
        except UndefinedTermError:
            self.is_contradictory = True
        previous_known = None
        while not self.is_contradictory and previous_known != self.known:
            previous_known, pending, self.products = dict(self.known), self.products, []
            for product_constraint in pending:
                self._propagate(product_constraint)
        self.is_contradictory = self.is_contradictory or not all(
            map(self.infer_factor, list(self.known))
        )

    def _factorize_constraint(self, constraint: Constraint) -> Product:
        numerator, denominator = map(self.ring.factorize, self.ring.normalize(constraint.term))
        for factor, _ in denominator[1]:
            self._narrow(factor, NONZERO)
        if numerator[0] == 0:
            return Product((), POSITIVE if constraint.signs & ZERO else 0)
        return Product(
            (*numerator[1], *denominator[1]),
            PRODUCT_SIGNS[constraint.signs][get_sign(numerator[0] * denominator[0])],
        )

    def _propagate(self, product_constraint: Product) -> None:
        signs, undetermined, possible = product_constraint.signs, [], POSITIVE
        for factor, multiplicity in product_constraint.factors:
            if not signs & ZERO:
                self._narrow(factor, NONZERO)
            own_signs = get_power_signs(self.infer_factor(factor), multiplicity)
            if own_signs in STRICT:
                signs = PRODUCT_SIGNS[signs][own_signs]
                self._narrow(factor, ANY)
            else:
                undetermined.append((factor, 2 - multiplicity % 2))
                possible = PRODUCT_SIGNS[possible][own_signs]
        if not signs & possible:
            self.is_contradictory = True
        elif len(undetermined) == 1:
            ((factor, multiplicity),) = undetermined
            self._narrow(factor, sum(s for s in _UNITS if get_power_signs(s, multiplicity) & signs))
        elif not is_subset(possible, signs):
            self.products.append(Product(tuple(undetermined), signs & possible))

    def _narrow(self, factor: Factor, signs: int) -> None:
        old = self.known.get(factor, ANY)
        signs = self.known[factor] = old & signs & self.infer_factor(factor)
        self.is_contradictory |= not signs
        if signs == old:
            return
        self._derived = {f: s for f, s in self._derived.items() if s in STRICT}
        if list(factor.degrees.values()) == [1]:
            (index,) = factor.degrees
            slope, constant, *_ = *factor.polynomial.coeffs(), fmpq(0)
            for side in STRICT:
                if is_subset(PRODUCT_SIGNS[signs][get_sign(slope)], side | ZERO):
                    self._bounds[index, side] = _select_tighter_bound(
                        self._bounds.get((index, side)),
                        Bound(-constant / slope, not signs & ZERO),
                        side,
                    )

    def infer(self, term: Term) -> int:
        """Return the possible signs of `term` where it is defined and the constraints hold."""
        signs = self.infer_syntactic(term)
        if signs not in (*STRICT, ZERO) and term not in self._normalized_terms:
            self._normalized_terms.add(term)
            with suppress(UndefinedTermError, ExpressionTooLargeError):
                numerator, denominator = self.ring.normalize(term)
                signs &= PRODUCT_SIGNS[self.infer_polynomial(numerator)][
                    self.infer_polynomial(denominator) & NONZERO
                ]
                self._term_signs[term] = signs
        return signs

    def infer_syntactic(self, term: Term) -> int:
        """Return the signs that follow from the structure of `term`, such as a sum of squares."""
        term_signs = self._term_signs
        if term in term_signs:
            return term_signs[term]
        for node in iter_subterms([term], term_signs):
            parts = [term_signs[arg] for arg in node.args]
            match node:
                case Number():
                    signs = get_sign(node.value)
                case Add() | Multiply():
                    table = SUM_SIGNS if isinstance(node, Add) else PRODUCT_SIGNS
                    signs = reduce(lambda x, y: table[x][y], parts)
                case Power():
                    base_signs = parts[0] & (NONZERO if node.exponent < 0 else ANY)
                    signs = get_power_signs(base_signs, node.exponent)
                case Abs() | Sqrt():
                    signs = _get_magnitude_signs(parts[0])
                case Exp():
                    signs = POSITIVE
                case Variable() | Log() | Opaque():
                    signs = ANY
                case _:
                    assert_never(node)
            term_signs[node] = signs
        return term_signs[term]

    def infer_polynomial(self, polynomial: Polynomial) -> int:
        constant, factors = self.ring.factorize(polynomial)
        signs = get_sign(constant)
        for factor, multiplicity in factors:
            signs = PRODUCT_SIGNS[signs][get_power_signs(self.infer_factor(factor), multiplicity)]
        open_factors = {
            (f, 2 - n % 2)
            for f, n in factors
            if get_power_signs(self.infer_factor(f), n) not in STRICT
        }
        for product_constraint in self.products:
            if set(product_constraint.factors) == open_factors:
                scale = get_sign(constant)
                for factor, multiplicity in factors:
                    if (factor, 2 - multiplicity % 2) not in open_factors:
                        scale = PRODUCT_SIGNS[scale][
                            get_power_signs(self.infer_factor(factor), multiplicity)
                        ]
                signs &= PRODUCT_SIGNS[scale][product_constraint.signs]
        return signs

    def infer_factor(self, factor: Factor) -> int:
        derived = self._derived.get(factor)
        return self.known.get(factor, ANY) & (
            self.derive_factor(factor) if derived is None else derived
        )

    def derive_factor(self, factor: Factor) -> int:
        """Return the signs of `factor` that follow from the signs and bounds of its atoms."""
        if factor not in self._derived:
            self._derived[factor] = ANY  # Breaks a cycle: ln f depends on f - 1, which may too.
            self._derived[factor] = self._derive(factor)
        return self._derived[factor]

    def _derive(self, factor: Factor) -> int:
        atoms = self.ring.atoms
        if not any(atoms[index].term.variables for index in factor.degrees):
            return evaluate_signs(factor.term, {})
        if factor.index is None:
            own_signs = {index: self.infer_atom(index) for index in factor.degrees}
            signs = _infer_from_coefficients(factor.record.monomials, own_signs)
            return signs if signs in STRICT else signs & self._infer_from_bounds(factor, own_signs)
        atom = atoms[factor.index]
        if atom.kind == "root":
            return _get_magnitude_signs(self.infer_factor(atom.argument))
        if atom.kind == "ln" and (side := self.infer_factor(atom.argument) & NONZERO) in STRICT:
            return self.infer_polynomial(atom.argument.polynomial * _UNITS[side] - 1)
        for side in STRICT:
            bound = self._bounds.get((factor.index, side))
            if bound and get_sign(bound.value) == side:
                return side
        return POSITIVE if atom.kind == "exp" else ANY

    def infer_atom(self, index: int) -> int:
        return self.infer_factor(self.ring.get_atom_factor(index))

    def get_bounds(self, index: int) -> tuple[Bound | None, Bound | None]:
        """Return the lower and upper bounds of atom `index`. None is unbounded."""
        bounds = {side: self._bounds.get((index, side)) for side in STRICT}
        atom, own_signs = self.ring.atoms[index], self.infer_atom(index)
        pivots = [(0, own_signs)]
        if atom.kind == "exp":
            numerator, denominator = map(self.infer_polynomial, atom.argument)
            pivots.append((1, PRODUCT_SIGNS[numerator][denominator & NONZERO]))
        for (pivot, signs), side in product(pivots, STRICT):
            if is_subset(signs, side | ZERO):
                bounds[side] = _select_tighter_bound(
                    bounds[side], Bound(fmpq(pivot), not signs & ZERO), side
                )
        return bounds[POSITIVE], bounds[NEGATIVE]

    def _infer_from_bounds(self, factor: Factor, own_signs: dict[int, int]) -> int:
        """Map each bounded atom to the positive half-line, then inspect the coefficients."""
        ring, polynomial, closed = self.ring, factor.polynomial, 0
        ranges = {
            index: (low, high)
            for index in factor.degrees
            for low, high in [self.get_bounds(index)]
            if (low and high) or (low and low.value) or (high and high.value)
        }
        is_too_large = prod(factor.degrees[i] + 1 for i in ranges) * len(polynomial) > 50_000
        if not ranges or is_too_large or _changes_sign(factor, ranges):
            return ANY
        own_signs = dict(own_signs)
        for index, (low, high) in ranges.items():
            atom, endpoint = ring.context.gen(index), low or high
            assert endpoint
            own_signs[index] = POSITIVE if endpoint.strict else NONNEGATIVE
            if low and high:
                numerator, denominator = atom * high.value + low.value, atom + 1
                closed |= 0 if high.strict else ZERO  # The upper end is reached only in the limit.
                if low.value >= high.value:
                    return ANY
            else:
                numerator, denominator = (atom if low else -atom) + endpoint.value, ring.one
            parts = ring.list_coefficients(polynomial, index)
            polynomial = sum(
                (
                    part * numerator**n * denominator ** (len(parts) - 1 - n)
                    for n, part in enumerate(parts)
                ),
                ring.one * 0,
            )
        return _infer_from_coefficients(ring.iter_monomials(polynomial), own_signs) | closed

    def list_essential(self) -> list[Product]:
        """Return the constraints that do not follow from the signs of the atoms alone."""
        single = [
            Product(((factor, 1),), signs)
            for factor, signs in list(self.known.items())
            if signs != ANY and not is_subset(self._infer_from_atoms(factor), signs)
        ]
        return single + self.products

    def _infer_from_atoms(self, factor: Factor) -> int:
        if factor.index is not None or list(factor.degrees.values()) == [1]:
            return ANY if factor.term.variables else self.derive_factor(factor)
        return self.derive_factor(factor)


_ATOMS_PER_NODE = {Variable: 1, Log: 3, Exp: 2, Abs: 2, Sqrt: 2}


@lru_cache(1024)
def _is_long(term: Term) -> bool:
    return any(islice(iter_subterms([term]), 5, None))


def _changes_sign(factor: Factor, ranges: dict[int, tuple[Bound | None, Bound | None]]) -> bool:
    """Sample near the corners of a box, to avoid expanding a factor of indefinite sign."""
    ends = [ranges.get(index, (None, None)) for index in factor.degrees]
    if len(ends) < 4 or not all(low and high for low, high in ends):
        return False
    point, random, seen = [fmpq(0)] * factor.ring.context.nvars(), Random(0), 0
    for _ in range(6):
        for index, (low, high) in ranges.items():
            assert low and high
            point[index] = low.value + (high.value - low.value) * random.choice((1, 2, 8, 9)) / 10
        seen |= get_sign(factor.polynomial(*point))
        if is_subset(NONZERO, seen):
            return True
    return False


def _select_tighter_bound(old: Bound | None, new: Bound, side: int) -> Bound:
    return max(old or new, new, key=lambda bound: (bound.value * _UNITS[side], bound.strict))


def _infer_from_coefficients(
    monomials: Iterable[tuple[Monomial, fmpq]], atoms: dict[int, int]
) -> int:
    total = ZERO
    for monomial, coefficient in monomials:
        signs = get_sign(coefficient)
        for index, exponent in monomial:
            signs = PRODUCT_SIGNS[signs][get_power_signs(atoms[index], exponent)]
        if (total := SUM_SIGNS[total][signs]) == ANY:
            break
    return total
