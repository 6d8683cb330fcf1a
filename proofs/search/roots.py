"""Points on equations that have no solution in closed form, by Newton's method."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from random import Random

from flint import arb, arb_mat, ctx, fmpq

from oddsproof.proofs.search.case_analysis import is_simple_exponential, list_atoms
from oddsproof.proofs.trusted.intervals import enclose_columns
from oddsproof.proofs.trusted.points import PRECISION_BITS, Point
from oddsproof.proofs.trusted.signs import Signs
from oddsproof.proofs.trusted.terms import (
    Substitution,
    Term,
    Variable,
    differentiate,
    iter_subterms,
    ln,
    make_number,
    make_variable,
    sort_variables,
    sqrt,
)

_TOLERANCE = fmpq(1, 2**200)


def iter_solutions(
    equations: list[Term], start: Mapping[Term, fmpq], random: Random
) -> Iterator[Point]:
    """Yield solutions that change one variable of `start` for each equation."""
    if len(equations) > 1 and random.random() < 0.4:  # One equation may be redundant.
        equations = random.sample(equations, len(equations) - 1)
    chosen: list[Variable] = []
    for equation in sorted(equations, key=lambda candidate: len(candidate.variables)):
        if free := sort_variables(equation.variables.difference(chosen)):
            chosen.append(random.choice(free))
    fixed: dict[Term, Term] = {
        variable: make_number(value) for variable, value in start.items() if variable not in chosen
    }
    # With more equations than variables, the others must be implied.
    system = list(map(Substitution(fixed), sorted(equations, key=lambda e: len(e.variables))))[
        : len(chosen)
    ]
    root = (
        _run_newton(system, {variable: start[variable] for variable in chosen}) if chosen else None
    )
    if root is None:
        return
    for variable, value in list(root.items()):
        simple = Fraction(int(value.p), int(value.q)).limit_denominator(10**12)
        if abs(value - (exact := fmpq(*simple.as_integer_ratio()))) < _TOLERANCE * 2**20:
            fixed[variable] = make_number(exact)
    if all(variable in fixed for variable in root):
        yield Point(fixed)
        return
    if len(chosen) == 1:
        yield from (
            Point(fixed | {chosen[0]: x}) for x in _iter_quadratic_roots(system[0], chosen[0])
        )
    unknowns: dict[Term, Term] = {
        variable: make_variable(f"{variable.name}?") for variable in chosen
    }
    system = list(map(Substitution(unknowns), system))
    yield Point(
        fixed | unknowns, {unknowns[variable]: root[variable] for variable in chosen}, system
    )


def _iter_quadratic_roots(equation: Term, x: Term) -> Iterator[Term]:
    """Yield the roots of a quadratic in `x` or in exp(`x`)."""
    ring = Signs([], [equation]).ring
    for factor, _ in ring.factorize(ring.normalize(equation).numerator)[1]:
        index, *rest = list_atoms(factor, "variable", "exp", "ln", "root") or [-1]
        if rest or factor.degrees.get(index) != 2:
            continue
        atom, (c, b, a) = ring.atoms[index], ring.list_coefficients(factor.polynomial, index)
        discriminant_root = sqrt(ring.to_term(b * b - 4 * a * c))
        for root in (
            (ring.to_term(-b) + side) / ring.to_term(2 * a)
            for side in (discriminant_root, -discriminant_root)
        ):
            if atom.term is x:
                yield root
            elif atom.kind == "exp" and is_simple_exponential(ring, index):
                yield ln(root) / make_number(atom.argument.numerator.leading_coefficient())


def _run_newton(system: list[Term], start: Mapping[Term, fmpq]) -> dict[Term, fmpq] | None:
    variables, size = list(start), len(start)
    derivatives = [
        differentiate(equation, variable) for equation in system for variable in variables
    ]
    subterms = list(iter_subterms([*system, *derivatives]))

    def evaluate_system(point: list[arb]) -> tuple[arb_mat, arb_mat]:
        values = enclose_columns(
            subterms, {n: [x] for n, x in zip(variables, point, strict=True)}, 1
        )
        column, square = (
            [values[term][0].mid() for term in terms] for terms in (system, derivatives)
        )
        return arb_mat(size, 1, column), arb_mat(size, size, square)

    def compute_norm(column: arb_mat) -> arb:
        return sum((abs(entry) for entry in column.entries()), arb(0)).mid()

    with ctx.workprec(PRECISION_BITS):
        point = [arb(value).mid() for value in start.values()]
        residual, jacobian = evaluate_system(point)
        for _ in range(50):
            inverse = jacobian.inv(nonstop=True).mid()
            step = inverse * residual
            if not compute_norm(step).is_finite() or not all(abs(x) < 1e300 for x in point):
                return None
            if compute_norm(step) < _TOLERANCE:
                return {
                    variable: x.fmpq() if abs(x) > _TOLERANCE else fmpq(0)
                    for variable, x in zip(variables, point, strict=True)
                }
            for halvings in range(8):
                trial = [(x - step[i, 0] / 2**halvings).mid() for i, x in enumerate(point)]
                residual, jacobian = evaluate_system(trial)
                if compute_norm(inverse * residual) < compute_norm(step):
                    point = trial
                    break
            else:
                return None
    return None
