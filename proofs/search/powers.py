"""High powers, which are compared by monotonicity because they are too large to expand."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from random import Random

from oddsproof.proofs.search.case_analysis import (
    SearchTimeoutError,
    generate_fresh_variables,
    get_remaining_seconds,
)
from oddsproof.proofs.search.certification import prove_algebraically
from oddsproof.proofs.search.reductions import (
    Reduction,
    change_variables,
    reduce_by_rule,
    split_case,
    start_reduction,
)
from oddsproof.proofs.search.sampling import Sampler
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import Contradiction, Monotonicity, Split
from oddsproof.proofs.trusted.intervals import get_ball_signs
from oddsproof.proofs.trusted.rules import is_fresh, is_linear, substitute_constraints
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO_TERM,
    Constraint,
    Exp,
    Log,
    Number,
    Power,
    Substitution,
    Term,
    Variable,
    differentiate,
    iter_conditions,
    iter_subterms,
    sort_variables,
)
from oddsproof.proofs.trusted.time_limits import get_cpu_time

_MIN_HIGH_EXPONENT = 10
_MAX_POWER_COUNT = 5
_MAX_SIGN_SECONDS = 0.2


def _list_high_powers(constraints: Iterable[Constraint]) -> list[Power]:
    return [
        node
        for node in iter_subterms(term for term, _ in constraints)
        if isinstance(node, Power) and node.exponent >= _MIN_HIGH_EXPONENT and node.variables
    ]


def iter_power_reductions(
    case: Case, failure: Sequence[Constraint], deadline: float
) -> Iterator[Reduction]:
    """Yield reductions of `case` with `failure`, which is normalized only after them."""
    powers = _list_high_powers(failure)
    goal = failure[-1].term
    # In one variable, intervals and derivatives compare a power with ln or exp.
    is_mixed = any(isinstance(node, Log | Exp) and node.variables for node in iter_subterms([goal]))
    if not 0 < len(powers) <= _MAX_POWER_COUNT or (is_mixed and len(goal.variables) == 1):
        return
    renamed = _rename_bases(case, powers)
    subgoal = renamed.open_cases[-1]
    powers = _list_high_powers(substitute_constraints(failure, subgoal.origin or {}))
    bases = list(dict.fromkeys(power.args[0] for power in powers))
    differences = [*bases, *(first - second for first, second in combinations(bases, 2))]
    for difference in (*differences, *(base - 1 for base in bases)):
        renamed = renamed.compose(_prove_sampled_sign(renamed.open_cases[-1], difference, deadline))
    if abstracted := renamed.close_with(lambda subgoal: _abstract_powers(subgoal, powers)):
        yield abstracted.add_deferred(*failure)
    yield renamed.add_deferred(*failure)


def _rename_bases(case: Case, powers: Sequence[Power]) -> Reduction:
    """Make a variable of each linear base of `powers`, so that none is expanded."""
    values: dict[Variable, Term] = {}
    replacements: dict[Term, Term] = {}
    fresh_variables = generate_fresh_variables(case, "base")
    for base in dict.fromkeys(power.args[0] for power in powers):
        current = Substitution(replacements)(base)
        for x in sort_variables(current.variables)[::-1] if base.args else ():
            slope = differentiate(current, x)
            if (
                isinstance(slope, Number)
                and slope.value
                and is_linear(current, x)
                and not is_fresh(x)
            ):
                values[b := next(fresh_variables)] = base
                solution = (b - Substitution({x: ZERO_TERM})(current)) / slope
                solve = Substitution({x: solution})
                replacements = {old: solve(new) for old, new in replacements.items()}
                replacements |= {x: solution, base: b}
                break
    rename = Substitution(replacements)
    replacements |= {power: rename(power) for power in powers}
    return change_variables(case, values, replacements) if values else start_reduction(case)


def _prove_sampled_sign(case: Case, term: Term, deadline: float) -> Reduction:
    """Add the sign that `term` has at sampled points as a constraint, if that can be proved."""
    sampler, random = Sampler(case), Random(0)
    rows = sampler.sample_wide_range(random, 400) + sampler.sample_simple_rows(random, 100, 8)
    is_covered = term.variables <= set(sampler.variables) and not any(iter_conditions(term))
    if is_covered and case.signs.infer(term) == ANY:
        values = sampler.evaluate(sampler.filter_rows(rows), list(iter_subterms([term])))[term]
        for signs in (POSITIVE, NEGATIVE, NONNEGATIVE, NONPOSITIVE):
            if all(get_ball_signs(value) & signs for value in values):
                cut = split_case(case, term, [signs])
                with suppress(SearchTimeoutError):
                    seconds = min(_MAX_SIGN_SECONDS, get_remaining_seconds(deadline))
                    if proof := prove_algebraically(cut.open_cases[0], get_cpu_time() + seconds):
                        return cut.compose(proof)
    return start_reduction(case)


def _abstract_powers(case: Case, powers: Sequence[Power]) -> Reduction | None:
    """Replace `powers` by variables, and keep only how they and their bases are ordered."""
    signs, magnitudes = case.signs, {}
    if signs.is_contradictory:
        return reduce_by_rule(case, Contradiction())
    for power in sorted(powers, key=lambda power: power.exponent):
        base = power.args[0]
        if signs.infer(base) & NONZERO == NONZERO:
            split = split_case(case, base, (NEGATIVE, NONNEGATIVE))
            return split.close_with(lambda subgoal: _abstract_powers(subgoal, powers))
        magnitudes[power] = -base if signs.infer(base) & NEGATIVE else base
    reduction = start_reduction(case)
    differences = [base**power.exponent - base for power, base in magnitudes.items()]
    abstracted = {base**power.exponent: None for power, base in magnitudes.items()}
    for (low, first), (high, second) in combinations(magnitudes.items(), 2):
        abstracted[second**low.exponent] = None
        differences.append(second**low.exponent - second**high.exponent)
        rule = Monotonicity(first, second, low.exponent, signs.infer(first - second))
        if rule.signs != ANY:
            reduction = reduction.compose(reduce_by_rule(reduction.open_cases[-1], rule))
    for difference in differences:
        subgoal = reduction.open_cases[-1]
        reduction = reduction.compose(
            reduce_by_rule(subgoal, Split(difference, (signs.infer(difference),)))
        )
    variables = dict(zip(abstracted, generate_fresh_variables(case, "power"), strict=False))
    replacements: dict[Term, Term] = dict(variables)
    for power, base in magnitudes.items():
        is_negated = base is not power.args[0] and power.exponent % 2
        replacements[power] = variables[base**power.exponent] * (-1 if is_negated else 1)
    values = {variable: power for power, variable in variables.items()}
    return reduction.compose(change_variables(reduction.open_cases[-1], values, replacements))
