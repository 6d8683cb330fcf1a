"""Reduce an inequality g(x) + g(y) >= 0 to one in a single variable."""

from oddsproof.proofs.search.case_analysis import (
    find_source_term,
    iter_target_factors,
    list_other_constraints,
)
from oddsproof.proofs.search.reductions import (
    Reduction,
    filter_constraints,
    split_case,
    weaken_case,
)
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.rules import add_conditions
from oddsproof.proofs.trusted.signs import STRICT
from oddsproof.proofs.trusted.terms import (
    ANY,
    POSITIVE,
    Constraint,
    Substitution,
    Term,
    multiply,
    sort_variables,
)


def separate_variables(case: Case) -> Reduction | None:
    """Split on the signs of g(x) and g(y), if dividing by one-variable factors gives their sum."""
    signs, ring = case.signs, case.signs.ring
    for factor, polynomial in iter_target_factors(signs):
        if len(factor.term.variables) != 2 or not (source := find_source_term(case, factor)):
            continue
        x, y = sort_variables(factor.term.variables)
        _, divisors = ring.factorize(ring.normalize(source).denominator)
        divisor = multiply(
            *(
                f.term if signs.infer_factor(f) == POSITIVE else -f.term
                for f, _ in divisors
                if len(f.term.variables) == 1 and signs.infer_factor(f) in STRICT
            )
        )
        function = ring.to_term(polynomial) / divisor
        halves = [Substitution({y: x})(function), Substitution({x: y})(function)]
        if not ring.normalize(halves[0] + halves[1] - 2 * function).numerator.is_zero():
            continue
        # If neither half has the signs of `function`, their sum contradicts it.
        allowed = signs.infer(function)
        others = list_other_constraints(signs, factor)
        reduction = weaken_case(case, add_conditions([*others, Constraint(function, allowed)]))
        for half in halves:
            split = split_case(reduction.open_cases[-1], half, (allowed, ANY & ~allowed))
            for side in split.open_cases:
                if side.constraints[-1] == Constraint(half, allowed):
                    split = split.compose(_restrict_to_variables(side, half))
            reduction = reduction.compose(split)
        total = Constraint(halves[0] + halves[1], ANY & ~allowed)
        return reduction.compose(split_case(reduction.open_cases[-1], total.term, [total.signs]))
    return None


def _restrict_to_variables(case: Case, term: Term) -> Reduction:
    return filter_constraints(case, lambda constraint: constraint.term.variables <= term.variables)
