"""Equivalence transformations: solve equations, and take ln or exp of both sides."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

from oddsproof.proofs.search.case_analysis import (
    TRICHOTOMY,
    get_log_coefficients,
    get_remaining_seconds,
    is_nonzero,
    is_transcendental,
    list_atoms,
    list_constrained_factors,
    make_quotient,
    match_binomial,
)
from oddsproof.proofs.search.reductions import (
    Reduction,
    apply_monotonicity,
    filter_constraints,
    reduce_by_rule,
    split_case,
    start_reduction,
)
from oddsproof.proofs.search.table_parameterization import is_cell
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import Contradiction, Eliminate, Split
from oddsproof.proofs.trusted.normal_form import Factor
from oddsproof.proofs.trusted.rules import is_fresh, substitute_constraints
from oddsproof.proofs.trusted.signs import STRICT, is_subset
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Constraint,
    Term,
    exp,
    ln,
    make_number,
    sqrt,
)

_MAX_MOVES = 150
# An equation is left unsolved if that might make the other constraints longer than this.
_MAX_GROWTH = 1_000_000

Move = tuple[tuple[int, ...], Callable[[], Reduction]]


def solve_equations(case: Case, deadline: float) -> Reduction:
    """Reduce `case` to cases with as few equations as possible."""
    reduction, finished = start_reduction(case), set[Case]()
    for _ in range(_MAX_MOVES):
        leaf = next(
            (candidate for candidate in reduction.open_cases if candidate not in finished), None
        )
        if leaf is None:
            break
        get_remaining_seconds(deadline)
        if leaf.signs.is_contradictory:
            reduction = reduction.compose(reduce_by_rule(leaf, Contradiction()))
        elif move := min(_iter_moves(leaf), key=lambda move: move[0], default=None):
            reduction = reduction.compose(move[1]())
        else:
            finished.add(leaf)
    return reduction


def _iter_moves(case: Case) -> Iterator[Move]:
    """Yield each applicable move with its cost."""
    signs = case.signs
    for factor in list_constrained_factors(signs):
        known = signs.infer_factor(factor)
        if known == ZERO:
            atoms = list_atoms(factor, "variable", "ln", "exp", "root")
            if len(factor.polynomial) > 40:  # Scoring every atom costs more than solving.
                atoms.sort(key=lambda i: (factor.degrees[i], len(factor.polynomial.derivative(i))))
                atoms = [i for n, i in enumerate(atoms) if n < 4 or not _is_count(factor, i)]
            for index in atoms:
                yield from _iter_isolating_moves(case, factor, index)
        logs = _match_sum_of_logs(factor) if known != ANY else None
        if logs and not is_subset(signs.infer(exp(logs) - 1), signs.infer(logs)):
            yield (2,), partial(apply_monotonicity, case, logs, ZERO_TERM, "exp")
    for item in signs.products:
        if item.signs == ZERO:
            first = min(
                (f for f, _ in item.factors if signs.infer_factor(f) & ZERO),
                key=lambda f: len(f.polynomial),
            )
            yield (5,), partial(split_case, case, first.term, (ZERO, NONZERO))


def _eliminate_variable(case: Case, factor: Factor, x: Term, value: Term) -> Reduction:
    """Substitute the root `value` of `factor` for `x`, and drop the equations that then hold."""
    ring, solved = case.signs.ring, []
    for constraint in case.constraints:
        if constraint.signs == ZERO:
            constant, factors = ring.factorize(ring.normalize(constraint.term).numerator)
            if not constant or factor in dict(factors):
                solved.append(constraint)
    reduction = reduce_by_rule(case, Eliminate(x, value))
    dropped = set(substitute_constraints(solved, {x: value}))
    return reduction.compose(
        filter_constraints(reduction.open_cases[-1], lambda c: c not in dropped)
    )


def _extract_root(case: Case, x: Term, radicand: Term, order: int) -> Reduction:
    """Eliminate `x`, given that x^`order` = `radicand`."""
    side = case.signs.infer(x)
    if side not in STRICT:
        return split_case(case, x, TRICHOTOMY)
    magnitude = x if side == POSITIVE else -x
    radicand = -radicand if side == NEGATIVE and order % 2 else radicand
    root = sqrt(radicand) if order == 2 else exp(ln(radicand) / order)
    # The radicand is positive, since otherwise it differs from magnitude^order.
    reduction = split_case(case, radicand, (NONPOSITIVE, POSITIVE))
    for other in reduction.open_cases[:-1]:
        if other.constraints[-1] == Constraint(radicand, NONPOSITIVE):
            difference = magnitude**order - radicand
            reduction = reduction.compose(reduce_by_rule(other, Split(difference, (POSITIVE,))))
    value = root if side == POSITIVE else -root
    reduction = reduction.compose(reduce_by_rule(reduction.open_cases[-1], Eliminate(x, value)))
    for other in reduction.open_cases[:-1]:
        if other.constraints[-1] == Constraint(x - value, NONZERO):
            reduction = reduction.compose(apply_monotonicity(other, magnitude, root, order))
    return reduction


def _is_count(factor: Factor, index: int) -> bool:
    """Return whether atom `index` is a table cell, or a coordinate that replaces the cells."""
    term = factor.ring.atoms[index].term
    return is_cell(term) or is_fresh(term)


def _match_sum_of_logs(factor: Factor) -> Term | None:
    """Return `factor`, scaled, if it is a constant plus small multiples of logarithms."""
    coefficients = get_log_coefficients(factor, factor.polynomial)
    if not coefficients or list_atoms(factor, "variable", "exp", "root"):
        return None
    if not all(c.is_constant() for c in coefficients.values()):
        return None
    logs = list_atoms(factor, "ln") or list(coefficients)
    multiples = [abs(coefficients[i].leading_coefficient()) for i in logs]
    unit = multiples[0]
    for multiple in multiples:
        unit = unit.gcd(multiple)
    size = sum(len(factor.ring.atoms[i].argument.polynomial) for i in coefficients)
    return factor.term / make_number(unit) if max(multiples) / unit <= 12 and size < 200 else None


def _iter_isolating_moves(case: Case, factor: Factor, index: int) -> Iterator[Move]:
    signs, ring = case.signs, factor.ring
    atom, parts = ring.atoms[index], match_binomial(ring, factor.polynomial, index)
    exclusive_variables = atom.term.variables.difference(
        *(ring.atoms[i].term.variables for i in factor.degrees if i != index)
    )
    is_pure_exponential = len(factor.polynomial) == 2 and not list_atoms(
        factor, "variable", "ln", "root"
    )
    if not parts or not (exclusive_variables or is_pure_exponential or atom.kind == "root"):
        return
    leading, constant, power = parts
    size = len(factor.polynomial)
    if power > 1 and atom.kind in ("variable", "ln"):
        # z3 is better off with the polynomial equation, unless the root is a number.
        has_use = (size, len(factor.degrees)) == (2, 1) or any(
            is_transcendental(f) and f is not factor for f in list_constrained_factors(signs)
        )
        if atom.kind == "variable" and has_use and is_nonzero(signs, leading):
            radicand = make_quotient(ring, constant, leading)
            yield (7, power, size, index), partial(_extract_root, case, atom.term, radicand, power)
        return
    if not is_nonzero(signs, leading):
        undecided = [f for f, _ in ring.factorize(leading)[1] if signs.infer_factor(f) & ZERO]
        if signs.infer_polynomial(leading) != ZERO and exclusive_variables:
            split = partial(split_case, case, undecided[0].term, (NONZERO, ZERO))
            yield (6, len(undecided), len(leading), size), split
        return
    if atom.kind == "variable":
        # Counts are solved for last, so that a counterexample can choose them freely.
        has_signed_value = signs.infer_polynomial(constant) in STRICT
        rank = 3 if is_cell(atom.term) else 0 if signs.infer_atom(index) == ANY else 1
        dependent_factors = (f for f in signs.known if f is not factor and index in f.degrees)
        growth = sum(len(f.polynomial) * size ** f.degrees[index] for f in dependent_factors)
        if growth <= _MAX_GROWTH or size <= 2:
            cost = (rank, not has_signed_value, size, growth, len(leading), index)
            yield (
                cost,
                lambda: _eliminate_variable(
                    case, factor, atom.term, make_quotient(ring, constant, leading)
                ),
            )
        return
    first, second = atom.term**power, make_quotient(ring, constant, leading)
    function: Literal["ln", "exp"] | int
    if atom.kind == "root":
        function = max(atom.order, 2)
        difference, rank = first**function - second**function, 4
    elif atom.kind == "ln":
        function, difference, rank = "exp", exp(first - second) - 1, 2
    else:
        function, difference, rank = "ln", ln(first) - ln(second), 2
    # Skip the move if its conclusion is already known.
    if signs.infer(difference) != ZERO:
        yield (
            (rank, False, size, len(leading), index),
            partial(apply_monotonicity, case, first, second, function),
        )
