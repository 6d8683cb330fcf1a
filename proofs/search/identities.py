"""Search for a Positivstellensatz identity among the products of a case's polynomial facts."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations, islice
from math import prod
from operator import le

from flint import fmpq, fmpq_mpoly_ctx

from oddsproof.proofs.search.case_analysis import get_remaining_seconds
from oddsproof.proofs.search.linear_programming import Column, Combination, solve_linear_program
from oddsproof.proofs.trusted.certificate import Positivstellensatz, Summand
from oddsproof.proofs.trusted.intervals import enclose_terms
from oddsproof.proofs.trusted.polynomials import Polynomial
from oddsproof.proofs.trusted.signs import PRODUCT_SIGNS, Product, Signs, is_subset
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Constraint,
    ExpressionTooLargeError,
    Term,
    make_number,
)

_CONSTANT_BITS = 20
_MAX_COLUMNS = 2500
_MAX_LINEAR_PROGRAM_SECONDS = 0.3
_MIN_SEMIDEFINITE_SECONDS = 0.3  # Importing SciPy takes about as long, and cannot be interrupted.


def enclose_coarsely(constant: Term) -> tuple[fmpq, fmpq]:
    """Return short rational bounds on `constant`. Long ones slow down exact arithmetic."""
    (ball,) = enclose_terms([constant], {})
    if not (ball.is_zero() or fmpq(1, 2**4096) < abs(ball) < 2**4096):
        raise ExpressionTooLargeError
    mantissa, exponent = ball.mid().man_exp()
    unit = fmpq(2) ** int(exponent + mantissa.bit_length() - _CONSTANT_BITS)
    return (ball.lower().fmpq() / unit).floor() * unit, (ball.upper().fmpq() / unit).ceil() * unit


def _is_redundant(signs: Signs, item: Product) -> bool:
    """Return whether `item` bounds one atom less tightly than another constraint does."""
    (factor, _), *others = item.factors
    if others or list(factor.degrees.values()) != [1] or item.signs == NONZERO:
        return False
    slope, constant, *_ = *factor.polynomial.coeffs(), fmpq(0)
    bounds = signs.get_bounds(*factor.degrees)
    return all(bound is None or bound.value != -constant / slope for bound in bounds)


def _iter_facts(signs: Signs) -> Iterator[tuple[Constraint, Polynomial]]:
    """Yield the essential constraints, and what is known of their atoms."""
    ring, indices = signs.ring, list[int]()
    for item in signs.list_essential():
        if _is_redundant(signs, item):
            continue
        indices += [i for f, _ in item.factors for i in f.degrees if i not in indices]
        yield item.constraint, prod((f.polynomial**n for f, n in item.factors), start=ring.one)
    visited = set()
    for index in indices:  # The list grows by the atoms inside roots.
        if index in visited:
            continue
        visited.add(index)
        atom, generator = ring.atoms[index], ring.context.gen(index)
        yield Constraint(atom.term, signs.infer_atom(index)), generator
        if atom.kind == "root":
            indices += atom.argument.degrees
            inner = ring.get_magnitude(atom.argument) if atom.order > 1 else None
            power = atom.argument.polynomial**2 if inner is None else inner
            indices += [i for i, degree in enumerate(power.degrees()) if degree > 0]
            relation = generator ** max(atom.order, 2) - power
            yield Constraint(ring.to_term(relation), ZERO), relation
        elif not atom.term.variables:
            for end, side in zip(enclose_coarsely(atom.term), (POSITIVE, NEGATIVE), strict=True):
                yield Constraint(atom.term - make_number(end), side), generator - end


class IdentitySearch:
    """The facts of one case, oriented to be nonnegative, in a ring of only their atoms."""

    def __init__(self, signs: Signs) -> None:
        self.ring = signs.ring
        facts: dict[str, tuple[Constraint, Polynomial]] = {}
        for (term, allowed), polynomial in _iter_facts(signs):
            if allowed == NONZERO:
                term, polynomial, allowed = term**2, polynomial**2, POSITIVE
            elif allowed == ANY:
                continue
            elif not is_subset(allowed, NONNEGATIVE):
                term, polynomial, allowed = -term, -polynomial, PRODUCT_SIGNS[allowed][NEGATIVE]
            facts.setdefault(str(polynomial), (Constraint(term, allowed), polynomial))
        self.facts = [fact for fact, _ in facts.values()]
        self.atom_indices = sorted(
            {i for _, p in facts.values() for i, degree in enumerate(p.degrees()) if degree > 0}
        )
        context = fmpq_mpoly_ctx.get(("y", len(self.atom_indices) or 1), "lex")
        renaming: dict[str | int, str | int] = {j: i for i, j in enumerate(self.atom_indices)}
        polynomials = [p.project_to_context(context, renaming) for _, p in facts.values()]
        self.one = context.constant(1)
        self.scales = [max(map(abs, p.coeffs())) for p in polynomials]
        self.columns = [
            Column(p / scale, fact.signs, self.one, (i,))
            for i, (fact, p, scale) in enumerate(
                zip(self.facts, polynomials, self.scales, strict=True)
            )
        ]
        self.atoms = [Column(x, NONNEGATIVE, x, ()) for x in context.gens()]
        self.degree = max((int(p.total_degree()) for p in polynomials), default=0)
        self.degrees = [max(d) for d in zip(*(p.degrees() for p in polynomials), strict=True)]
        self.is_homogeneous = all(len(set(map(sum, p.monoms()))) == 1 for p in polynomials)

    def find_linear_identity(
        self, extra_degree: int, extra_atom_degree: int, deadline: float
    ) -> Positivstellensatz | None:
        """Combine products of facts and squares of atoms, of a degree above that of the facts."""
        degree = self.degree + extra_degree
        limits = [d + extra_atom_degree for d in self.degrees]
        inequalities = [c for c in self.columns if c.signs != ZERO]
        signed = [c.polynomial for c in inequalities if len(c.polynomial) == 1]
        squares = [
            x._replace(polynomial=x.polynomial**2)
            for x in self.atoms
            if x.polynomial not in signed and -x.polynomial not in signed
        ]
        unit = Column(self.one, POSITIVE, self.one, ())
        products = _iter_products(unit, inequalities + squares, degree, limits)
        columns = self._select_columns(products, degree, limits)
        seconds = min(_MAX_LINEAR_PROGRAM_SECONDS, get_remaining_seconds(deadline))
        return self._make_rule(solve_linear_program(columns, seconds))

    def find_sum_of_squares(
        self, extra_degree: int, max_fact_count: int, deadline: float
    ) -> Positivstellensatz | None:
        """Combine sums of squares, each times a product of at most `max_fact_count` facts."""
        if get_remaining_seconds(deadline) < _MIN_SEMIDEFINITE_SECONDS:
            return None
        from oddsproof.proofs.search.sums_of_squares import Block, solve_semidefinite_program

        degree = self.degree + extra_degree
        limits = [degree] * len(self.degrees)
        unit = Column(self.one, POSITIVE, self.one, ())
        inequalities = [c for c in self.columns if c.signs != ZERO]
        subsets = (s for n in range(max_fact_count + 1) for s in combinations(inequalities, n))
        products = [
            reduce(_multiply_columns, subset, unit)
            for subset in islice(subsets, _MAX_COLUMNS)
            if sum(c.polynomial.total_degree() for c in subset) <= degree
        ]
        scalars = self._select_columns(
            _iter_products(unit, inequalities, degree, limits), degree, limits
        )
        if not 0 < len(scalars) < _MAX_COLUMNS / 8:
            scalars = self._select_columns(iter(products), degree, limits)
        blocks = [Block(column, [self.one]) for column in scalars]
        for column in products:
            remaining_degree = degree - int(column.polynomial.total_degree())
            monomials = _iter_products(unit, self.atoms, remaining_degree // 2, limits)
            basis = [
                m.polynomial
                for m in islice(monomials, _MAX_COLUMNS)
                if not self.is_homogeneous or 2 * m.polynomial.total_degree() == remaining_degree
            ]
            if basis and remaining_degree > 1:
                blocks.append(Block(column._replace(signs=NONNEGATIVE), basis))
        if sum(len(block.basis) ** 2 for block in blocks) > 8 * _MAX_COLUMNS:
            return None
        return self._make_rule(solve_semidefinite_program(blocks, deadline))

    def _select_columns(
        self, products: Iterator[Column], degree: int, limits: Sequence[int]
    ) -> list[Column]:
        """Return `products` and the multiples of the equations, or none if there are too many."""
        columns = list(islice(products, (3 if self.is_homogeneous else 1) * _MAX_COLUMNS))
        for equation in (c for c in self.columns if c.signs == ZERO):
            columns += islice(_iter_products(equation, self.atoms, degree, limits), _MAX_COLUMNS)
        if self.is_homogeneous:
            columns = [c for c in columns if c.polynomial.total_degree() == degree]
        return columns if len(columns) < _MAX_COLUMNS else []

    def _make_rule(self, combination: Combination | None) -> Positivstellensatz | None:
        if not combination:
            return None
        used = sorted({i for _, column in combination for i in column.fact_indices})
        renaming: dict[str | int, str | int] = dict(enumerate(self.atom_indices))
        summands = []
        for weight, (_, _, multiplier, indices) in combination:
            multiplier = multiplier.project_to_context(self.ring.context, renaming)
            summands.append(
                Summand(
                    abs(weight) / prod(self.scales[i] for i in indices),
                    self.ring.to_term(multiplier if weight > 0 else -multiplier),
                    tuple(map(used.index, indices)),
                )
            )
        return Positivstellensatz(tuple(self.facts[i] for i in used), tuple(summands))


def _multiply_columns(first: Column, second: Column) -> Column:
    return Column(
        first.polynomial * second.polynomial,
        PRODUCT_SIGNS[first.signs][second.signs],
        first.multiplier * second.multiplier,
        first.fact_indices + second.fact_indices,
    )


def _iter_products(
    start: Column, factors: Sequence[Column], degree: int, limits: Sequence[int]
) -> Iterator[Column]:
    """Yield `start` times each multiset of `factors`, within the total `degree` and `limits`."""
    yield start
    remaining_degree = degree - start.polynomial.total_degree()
    for i, factor in enumerate(factors):
        if 0 < factor.polynomial.total_degree() <= remaining_degree:
            product = _multiply_columns(start, factor)
            if all(map(le, product.polynomial.degrees(), limits, strict=True)):
                yield from _iter_products(product, factors[i:], degree, limits)
