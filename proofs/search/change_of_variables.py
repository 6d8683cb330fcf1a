"""Changes of variables that replace exponentials and roots by logarithms and polynomials."""

from itertools import accumulate, pairwise
from math import comb

from oddsproof.proofs.search.case_analysis import (
    TRICHOTOMY,
    find_undecided_factor,
    generate_fresh_variables,
    is_nonzero,
    is_simple_exponential,
    is_transcendental,
    list_atoms,
    list_constrained_factors,
    list_other_constraints,
    make_quotient,
    match_binomial,
)
from oddsproof.proofs.search.reductions import (
    Reduction,
    apply_monotonicity,
    change_variables,
    close_by_signs,
    split_case,
    weaken_case,
)
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.rules import add_conditions
from oddsproof.proofs.trusted.signs import STRICT
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    Constraint,
    Exp,
    Log,
    Term,
    Variable,
    collect_variables,
    iter_subterms,
    ln,
    make_number,
    sort_variables,
)

_MAX_ORDERED_VARIABLES = 4
_MAX_EXPANDED_TERMS = 2000


def eliminate_exponentials(case: Case) -> Reduction | None:
    """Substitute ln(u) for x where exp(x) occurs, and u^q where its q-th root does."""
    ring, fresh_variables = case.signs.ring, generate_fresh_variables(case, "u")
    values: dict[Variable, Term] = {}
    replacements: dict[Term, Term] = {}
    for factor in list_constrained_factors(case.signs):
        for index in list_atoms(factor, "exp", "root", nested=True):
            atom = ring.atoms[index]
            x, *rest = atom.term.variables
            if rest or x in replacements:
                continue
            if atom.kind == "exp" and is_simple_exponential(ring, index):
                values[u := next(fresh_variables)] = atom.term
                replacements[x] = ln(u) / make_number(atom.argument.numerator.leading_coefficient())
            elif (
                atom.order > 1
                and atom.argument.term is x
                and case.entails(Constraint(x, NONNEGATIVE))
            ):
                values[u := next(fresh_variables)] = atom.term
                replacements[x] = u**atom.order
    return change_variables(case, values, replacements) if values else None


def invert_variable(case: Case) -> Reduction | None:
    """Substitute 1/t for x where that cancels a logarithm, so that t = 0 stands for infinity."""

    def count_logs(case: Case) -> int:
        return len({i for f in list_constrained_factors(case.signs) for i in list_atoms(f, "ln")})

    log_count = count_logs(case)
    for x in case.variables if log_count > 1 and len(case.variables) < 3 else ():
        if case.signs.infer(x) in STRICT:
            t = next(generate_fresh_variables(case, "t"))
            reduction = change_variables(case, {t: 1 / x}, {x: 1 / t})
            if count_logs(reduction.open_cases[-1]) < log_count:
                return reduction
    return None


def substitute_differences(case: Case) -> Reduction | None:
    """Split on the order of a few positive variables, and make a variable of each gap.

    A polynomial that is zero where they are equal then often has coefficients of one sign.
    """
    factors = [f for f in list_constrained_factors(case.signs) if len(f.degrees) > 1]
    variables = collect_variables(factor.term for factor in factors)
    is_nonnegative = all(case.entails(Constraint(x, NONNEGATIVE)) for x in variables)
    degree = max((int(f.polynomial.total_degree()) for f in factors), default=0)
    is_small = comb(degree + len(variables), degree) <= _MAX_EXPANDED_TERMS
    if not (1 < len(variables) <= _MAX_ORDERED_VARIABLES and is_nonnegative and is_small):
        return None

    def insert_variable(case: Case, ordered: list[Term], index: int) -> Reduction | None:
        """Compare the next variable with `ordered[index]` and those above it."""
        if len(ordered) == len(variables):
            gaps = [high - low for low, high in pairwise(ordered)]
            values = dict(zip(generate_fresh_variables(case, "gap"), gaps, strict=False))
            sums = accumulate(values, initial=ordered[0])
            reduction = change_variables(case, values, dict([*zip(ordered, sums, strict=True)][1:]))
            return reduction.close_with(close_by_signs)
        x = variables[len(ordered)]
        if index == len(ordered):
            return insert_variable(case, [*ordered, x], 0)
        return split_case(case, x - ordered[index], (NEGATIVE, NONNEGATIVE)).close_with(
            lambda side: (
                insert_variable(side, [*ordered[:index], x, *ordered[index:]], 0)
                if side.constraints[-1].signs == NEGATIVE
                else insert_variable(side, ordered, index + 1)
            )
        )

    return insert_variable(case, [], 0)


def _list_multivariate_exponentials(case: Case) -> list[int]:
    """Return the indices of the constrained exp atoms that have several variables."""
    atoms = case.signs.ring.atoms
    indices = (
        i for f in list_constrained_factors(case.signs) for i in list_atoms(f, "exp", nested=True)
    )
    return [i for i in dict.fromkeys(indices) if len(atoms[i].term.variables) > 1]


def substitute_exponent(case: Case) -> Reduction | None:
    """Replace one variable of a compound exponent, such as w * x + theta, by that exponent."""
    signs, ring = case.signs, case.signs.ring
    exponents = [
        n.args[0] for n in iter_subterms(term for term, _ in case.constraints) if isinstance(n, Exp)
    ]
    before = _list_multivariate_exponentials(case)
    compound = {x for index in before for x in ring.atoms[index].term.variables}
    for exponent in exponents:
        if not exponent.variables & compound or any(
            isinstance(n, Log) for n in iter_subterms([exponent])
        ):
            continue
        numerator, denominator = ring.normalize(exponent)
        for x in sort_variables(exponent.variables):
            index = next((i for i, atom in ring.atoms.items() if atom.term is x), None)
            if index is None or numerator.degrees()[index] != 1:
                continue
            rest, slope = ring.list_coefficients(numerator, index)
            parts = [ring.to_term(part) for part in (rest, slope, denominator)]
            if is_nonzero(signs, slope) and not any(x in part.variables for part in parts):
                z = next(generate_fresh_variables(case, "z"))
                value = z * make_quotient(ring, denominator, slope) - make_quotient(
                    ring, rest, slope
                )
                reduction = change_variables(case, {z: exponent}, {x: value})
                if len(_list_multivariate_exponentials(reduction.open_cases[-1])) < len(before):
                    return reduction
    return None


def eliminate_root(case: Case) -> Reduction | None:
    """Isolate a root in a constraint, and raise both sides to its order."""
    signs, ring = case.signs, case.signs.ring
    is_algebraic = not any(map(is_transcendental, list_constrained_factors(signs)))
    for factor in list_constrained_factors(signs):
        for index in list_atoms(factor, "root") if signs.infer_factor(factor) != ANY else ():
            atom, parts = ring.atoms[index], match_binomial(ring, factor.polynomial, index)
            if (
                not parts
                or parts[1].is_zero()
                or not (is_algebraic or is_transcendental(atom.argument))
            ):
                continue
            leading, constant, power = parts
            if undecided := find_undecided_factor(signs, leading * constant):
                return split_case(case, undecided.term, TRICHOTOMY)
            first, second = atom.term**power, make_quotient(ring, constant, leading)
            if atom.order > 1 and case.entails(Constraint(second, NONNEGATIVE)):
                reduction = apply_monotonicity(case, first, second, atom.order)
                rest = reduction.open_cases[-1]
                constraints = add_conditions(
                    [*list_other_constraints(signs, factor), rest.constraints[-1]]
                )
                return reduction.compose(weaken_case(rest, constraints))
    return None
