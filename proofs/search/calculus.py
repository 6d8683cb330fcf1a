"""Prove inequalities by the sign of a derivative, which eliminates a logarithm."""

import math
from collections.abc import Iterator
from contextlib import suppress
from random import Random
from typing import NamedTuple

from oddsproof.proofs.search.case_analysis import (
    TACTIC_ERRORS,
    TRICHOTOMY,
    find_source_term,
    find_undecided_factor,
    is_transcendental,
    iter_target_factors,
    list_atoms,
    list_constrained_factors,
    list_other_constraints,
    make_quotient,
    match_binomial,
)
from oddsproof.proofs.search.reductions import Reduction, reduce_by_rule, split_case
from oddsproof.proofs.search.sampling import Row, Sampler, round_to_rational
from oddsproof.proofs.search.solving import solve_equations
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import MeanValue
from oddsproof.proofs.trusted.normal_form import Factor, UndefinedTermError
from oddsproof.proofs.trusted.polynomials import Polynomial
from oddsproof.proofs.trusted.rules import add_conditions, is_linear
from oddsproof.proofs.trusted.signs import STRICT, Signs, get_sign
from oddsproof.proofs.trusted.terms import (
    NONPOSITIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Constraint,
    Exp,
    ExpressionTooLargeError,
    Log,
    Number,
    Substitution,
    Term,
    collect_variables,
    differentiate,
    exp,
    iter_subterms,
    ln,
    make_number,
    sort_variables,
)


class DerivativePlan(NamedTuple):
    """Apply the mean value theorem in `x` from `start`, on the `sides` that samples support.

    With a `cut`, the samples support it only up to that value of x, and the case is split there.
    """

    cost: tuple[int, ...]
    function: Term
    x: Term
    start: Term
    sides: set[int]
    strict_start: bool
    cut: Term | None = None


def iter_mean_value_reductions(case: Case, thorough: bool) -> Iterator[Reduction]:
    signs = case.signs
    for factor, polynomial in list(iter_target_factors(signs))[:2]:
        if len(polynomial) > 300:
            continue
        plans = sorted(_iter_plans(case, factor, polynomial), key=lambda plan: plan.cost)
        for plan in [plan for plan in plans if not plan.cut][:4]:
            yield _apply_plan(case, factor, plan)
        for divisor in _list_divisors(factor, polynomial):
            if (undecided := find_undecided_factor(signs, divisor)) and not is_transcendental(
                undecided
            ):
                yield split_case(case, undecided.term, TRICHOTOMY)
                break
        for offset in [plan.x - plan.cut for plan in plans if plan.cut][:thorough]:
            yield split_case(case, offset, (NONPOSITIVE, POSITIVE))


def iter_stationary_cases(case: Case, deadline: float) -> Iterator[Case]:
    """Yield subcases where the longest constraint is stationary, to find thin regions."""
    factor = max(
        list_constrained_factors(case.signs), key=lambda f: len(f.polynomial), default=None
    )
    term = factor and find_source_term(case, factor)
    if term and len(term.variables) <= 4:
        slopes = [differentiate(term, x) for x in sort_variables(term.variables)]
        for chosen in dict.fromkeys([tuple(slopes), *((slope,) for slope in slopes)]):
            with suppress(*TACTIC_ERRORS):
                equations = add_conditions(Constraint(slope, ZERO) for slope in chosen)
                yield from solve_equations(case.add_constraints(*equations), deadline).open_cases


def _apply_plan(case: Case, factor: Factor, plan: DerivativePlan) -> Reduction:
    x, start = plan.x, plan.start
    reduction = split_case(case, x - start, TRICHOTOMY)
    for side in reduction.open_cases:
        if not side.signs.is_contradictory and side.signs.infer(x - start) in plan.sides:
            invariants = [
                c
                for c in list_other_constraints(case.signs, factor)
                if _is_likely_invariant(side, c, x, start)
            ]
            mean_value = reduce_by_rule(
                side,
                MeanValue(
                    plan.function,
                    side.signs.infer(plan.function),
                    x,
                    start,
                    side.signs.infer(x - start),
                    tuple(invariants),
                    plan.strict_start,
                ),
            )
            reduction = reduction.compose(mean_value)
    return reduction


def _is_likely_invariant(case: Case, constraint: Constraint, x: Term, start: Term) -> bool:
    """Return whether `constraint` appears to hold on the segment from `start` to `x`."""
    term, allowed = constraint
    if x not in term.variables:
        return True
    if allowed == NONZERO or not is_linear(term, x):
        return False
    at_start = Constraint(Substitution({x: start})(term), allowed | ZERO)
    if case.entails(at_start):
        return True
    region = [
        p
        for p in case.signs.list_essential()
        if not any(is_transcendental(f) for f, _ in p.factors)
    ]
    return not any(
        Sampler(case, [*(p.constraint for p in region), at_start.negate()]).iter_points(0)
    )


def _list_divisors(factor: Factor, polynomial: Polynomial) -> list[Polynomial]:
    """Return coefficients of atoms. After division by one, the derivative lacks that atom."""
    ring, candidates = factor.ring, []
    for index in list_atoms(factor, "ln"):
        candidates.append(ring.list_coefficients(polynomial, index)[-1])
    for index in list_atoms(factor, "exp"):
        lowest, *_, highest = ring.list_coefficients(polynomial, index)
        candidates += [lowest, highest * ring.context.gen(index) ** factor.degrees[index]]
    if candidates:
        common = candidates[0]
        for candidate in candidates:
            common = common.gcd(candidate)
        candidates.append(common)
    monic = [candidate / candidate.leading_coefficient() for candidate in (*candidates, ring.one)]
    return list({str(candidate): candidate for candidate in monic}.values())


def _iter_plans(case: Case, factor: Factor, polynomial: Polynomial) -> Iterator[DerivativePlan]:
    signs, ring = case.signs, case.signs.ring
    region = [i.constraint for i in signs.list_essential() if i.factors != ((factor, 1),)]
    sampler, random = Sampler(case, region), Random(0)
    rows = sampler.filter_rows(
        sampler.sample_wide_range(random, 50) + sampler.sample_simple_rows(random, 14, 13)
    )
    if len(rows) < 30:
        rows += sampler.filter_rows(sampler.sample_wide_range(random, 400))[:40]
    inner = collect_variables(ring.atoms[i].term for i in list_atoms(factor, "ln", "exp", "root"))
    functions = [
        ring.to_term(polynomial) / ring.to_term(divisor if side == POSITIVE else -divisor)
        for divisor in _list_divisors(factor, polynomial)[-7:]
        if (side := signs.infer_polynomial(divisor)) in STRICT
    ]
    if stated := find_source_term(case, factor):
        functions.insert(0, stated)
    for function in functions if rows else ():
        for x in sort_variables(factor.term.variables)[:10]:
            with suppress(UndefinedTermError, ExpressionTooLargeError):
                numerator = ring.normalize(differentiate(function, x)).numerator
                parts = [
                    f
                    for f, _ in ring.factorize(numerator)[1]
                    if signs.infer_factor(f) not in STRICT
                ]
                transcendental_count = len({i for f in parts for i in list_atoms(f, "ln", "exp")})
                if x in inner or not transcendental_count:
                    cost = transcendental_count, sum(len(f.polynomial) for f in parts)
                    yield from _iter_sampled_plans(
                        sampler,
                        rows,
                        function,
                        x,
                        _list_start_values(signs, factor, parts, x),
                        cost,
                    )


def _iter_sampled_plans(
    sampler: Sampler,
    rows: list[Row],
    function: Term,
    x: Term,
    starts: list[Term],
    cost: tuple[int, int],
) -> Iterator[DerivativePlan]:
    """Yield a plan for each start where the sampled `function` is nonnegative and increasing."""
    slope = differentiate(function, x)
    initial_terms = [Substitution({x: start})(function) for start in starts]
    values = sampler.evaluate(
        rows, list(iter_subterms([slope, *initial_terms, *(x - start for start in starts)]))
    )
    for start, initial_term in zip(starts, initial_terms, strict=True):
        valid_offsets, invalid_offsets = list[float](), list[float]()
        for initial_value, derivative_value, offset in zip(
            values[initial_term], values[slope], values[x - start], strict=True
        ):
            if offset > 0 or offset < 0:
                is_valid = (
                    initial_value.is_finite()
                    and not initial_value < 0
                    and not derivative_value * offset < 0
                )
                (valid_offsets if is_valid else invalid_offsets).append(float(offset))
        starts_at_zero = not all(initial_value > 0 for initial_value in values[initial_term])
        is_start_transcendental = any(
            isinstance(node, Log | Exp) for node in iter_subterms([start])
        )
        rank = (
            bool(invalid_offsets),
            cost[0] + is_start_transcendental + (not starts_at_zero),
            cost[1],
        )
        sides = set(STRICT).difference(map(get_sign, invalid_offsets))
        if sides.intersection(map(get_sign, valid_offsets)) and (
            starts_at_zero or not invalid_offsets
        ):
            yield DerivativePlan(rank, function, x, start, sides, not starts_at_zero)
        elif starts_at_zero and invalid_offsets and isinstance(start, Number):
            nearest = min(invalid_offsets, key=abs)
            if sum(0 < offset / (nearest or math.inf) < 1 for offset in valid_offsets) > 2:
                cut = start + make_number(round_to_rational(nearest * 0.7, 1))
                yield DerivativePlan(rank, function, x, start, sides, False, cut)


def _list_start_values(signs: Signs, factor: Factor, slope: list[Factor], x: Term) -> list[Term]:
    """Return stationary points, boundaries of the region, and simple values of `x`."""
    ring = signs.ring
    boundaries = [
        f for f in list_constrained_factors(signs) if f is not factor and not is_transcendental(f)
    ]
    logs = [ring.atoms[i].argument.polynomial for i in list_atoms(factor, "ln")]
    ones = [f for log in logs for f, _ in ring.factorize(log - 1)[1]]
    differences = [
        f for i, a in enumerate(logs[:6]) for b in logs[:i] for f, _ in ring.factorize(a - b)[1]
    ]
    candidates = [
        _solve_for_variable(signs, f, x) for f in (*slope, *boundaries, *ones, *differences)
    ]
    other_variables = sort_variables(factor.term.variables - {x})[:3]
    guesses = [
        ZERO_TERM,
        ONE_TERM,
        ONE_TERM / 2,
        *other_variables,
        *(-y for y in other_variables),
        *(1 / y for y in other_variables),
    ]
    return list(dict.fromkeys(candidate for candidate in (*candidates, *guesses) if candidate))


def _solve_for_variable(signs: Signs, factor: Factor, x: Term, depth: int = 3) -> Term | None:
    """Return a value of `x` at which `factor` is zero, by inverting one function at a time."""
    ring = signs.ring
    containing_atoms = [i for i in factor.degrees if x in ring.atoms[i].term.variables]
    if (
        not containing_atoms
        or not depth
        or not (parts := match_binomial(ring, factor.polynomial, containing_atoms[0]))
    ):
        return None
    atom, (leading, constant, power) = ring.atoms[containing_atoms[0]], parts
    value = make_quotient(ring, constant, leading)
    if atom.kind == "variable":
        if x in value.variables:
            return None
        return value if power == 1 else exp(ln(value) / power)
    if atom.kind == "exp":
        inverted = ln(atom.term**power) - ln(value)
    elif atom.kind == "ln":
        inverted = exp(atom.term - value) - 1
    else:
        inverted = atom.term ** (power * 2) - value**2
    with suppress(UndefinedTermError):
        for part, _ in ring.factorize(ring.normalize(inverted).numerator)[1]:
            if part is not factor and (root := _solve_for_variable(signs, part, x, depth - 1)):
                return root
    return None
