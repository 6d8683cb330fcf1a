"""Replace the steps that trust z3 by steps that the kernel checks itself."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from oddsproof.proofs.search.boxes import cut_interval, iter_subdivisions
from oddsproof.proofs.search.case_analysis import (
    TACTIC_ERRORS,
    SearchTimeoutError,
    get_remaining_seconds,
    list_atoms,
    list_constrained_factors,
)
from oddsproof.proofs.search.change_of_variables import eliminate_root, substitute_differences
from oddsproof.proofs.search.identities import IdentitySearch, enclose_coarsely
from oddsproof.proofs.search.radicals import iter_radical_reductions
from oddsproof.proofs.search.reductions import (
    Reduction,
    close_by_signs,
    reduce_by_rule,
    split_case,
    start_reduction,
    weaken_case,
)
from oddsproof.proofs.search.solving import solve_equations
from oddsproof.proofs.search.univariate import separate_roots
from oddsproof.proofs.trusted import smt
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import (
    BoundLogarithms,
    RealArithmetic,
    Split,
    Weaken,
)
from oddsproof.proofs.trusted.rules import add_conditions
from oddsproof.proofs.trusted.signs import STRICT
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO,
    Constraint,
    Term,
    ln,
    make_number,
)
from oddsproof.proofs.trusted.time_limits import get_cpu_time

_MIN_CERTIFICATION_SECONDS = 1.5
_CERTIFICATION_TIME_FRACTION = 0.15  # so that a longer timeout also lengthens this search
_MAX_DEPTH = 24
_MAX_IDENTITY_DEGREE = 16


def replace_solver_steps(proof: Reduction, deadline: float) -> Reduction:
    """Return `proof` with each `RealArithmetic` step replaced, as far as time allows."""
    now = get_cpu_time()
    seconds = max(_MIN_CERTIFICATION_SECONDS, _CERTIFICATION_TIME_FRACTION * (deadline - now))
    # Half of the remaining time is kept, so that this search cannot cost the verdict.
    deadline = now + min(seconds, (deadline - now) / 2)
    with suppress(SearchTimeoutError, *TACTIC_ERRORS):
        for case, rule, _ in proof.steps:
            if isinstance(rule, RealArithmetic):
                if not (replacement := _certify_step(case, rule, deadline)):
                    break
                proof = proof.replace_leaf(replacement)
    return proof


def _certify_step(case: Case, rule: RealArithmetic, deadline: float) -> Reduction | None:
    if rule.tangents and (cut := cut_interval(case, 0)):
        # Far from the tangent points, the ends need few of the tangents.
        return cut.close_with(
            lambda end: _prove_with_tangents(end, _minimize_tangents(end, rule, deadline), deadline)
        )
    return _prove_with_tangents(case, _minimize_tangents(case, rule, deadline), deadline)


def _minimize_tangents(case: Case, rule: RealArithmetic, deadline: float) -> list[smt.Tangent]:
    tangents = list(rule.tangents)
    for tangent in rule.tangents:
        rest = [other for other in tangents if other is not tangent]
        if _is_unsatisfiable(case, rest, deadline):
            tangents = rest
    return tangents


def _is_unsatisfiable(case: Case, tangents: Sequence[smt.Tangent], deadline: float) -> bool:
    return smt.solve_case(case, tangents, min(0.1, get_remaining_seconds(deadline))) == "unsat"


def _prove_with_tangents(
    case: Case, tangents: Sequence[smt.Tangent], deadline: float
) -> Reduction | None:
    """Prove the bounds that z3 was given for `tangents`, and continue with them as constraints."""
    if not tangents or case.signs.is_contradictory:
        return prove_algebraically(case, deadline, is_minimal=False)
    (u, c), *rest = tangents
    if c == 1 and case.signs.infer(u - 1) not in (ZERO, NONZERO, *STRICT):
        reduction, rest = split_case(case, u - 1, (ZERO, NONZERO)), list(tangents)
    else:
        reduction, ratio = start_reduction(case), u / make_number(c)
        low, high = map(make_number, enclose_coarsely(ln(make_number(c))))
        is_strict = c == 1 and not case.signs.infer(u - 1) & ZERO
        for gap, argument in (
            (high + ratio - 1 - ln(u), 1 / ratio),
            (ln(u) - low - 1 + 1 / ratio, ratio),
        ):
            cut = _add_tangent_bound(reduction.open_cases[-1], gap, argument, is_strict)
            reduction = reduction.compose(cut)
    return reduction.close_with(lambda subgoal: _prove_with_tangents(subgoal, rest, deadline))


def _add_tangent_bound(case: Case, gap: Term, argument: Term, is_strict: bool) -> Reduction:
    """Add `gap` >= 0, where `gap` is ln(`argument`) - 1 + 1 / `argument` plus a constant."""
    fact = Constraint(gap, POSITIVE if is_strict else NONNEGATIVE)
    reduction = reduce_by_rule(case, Split(gap, (fact.signs,)))
    for side in reduction.open_cases[:-1]:
        if side.constraints[-1] == fact.negate():
            rule = BoundLogarithms(gap, fact.negate().signs, "tangent", ((ONE_TERM, argument),))
            reduction = reduction.compose(reduce_by_rule(side, rule))
    return reduction


def prove_algebraically(
    case: Case, deadline: float, is_minimal: bool = True, ancestors: tuple[object, ...] = ()
) -> Reduction | None:
    """Prove `case` without trusting z3. Unless it `is_minimal`, z3 selects its constraints."""
    if proof := close_by_signs(case):
        return proof
    key = frozenset(item.constraint for item in case.signs.list_essential())
    if len(ancestors) == _MAX_DEPTH or key in ancestors:
        return None
    for reduction, is_forced in _iter_tactics(case, deadline, is_minimal):
        is_reduced = is_minimal or isinstance(reduction.steps[0].rule, Weaken)
        prove = partial(
            prove_algebraically,
            deadline=deadline,
            is_minimal=is_reduced,
            ancestors=(*ancestors, key),
        )
        if (proof := reduction.close_with(prove)) or is_forced:
            return proof
    return None


def _iter_tactics(
    case: Case, deadline: float, is_minimal: bool
) -> Iterator[tuple[Reduction, bool]]:
    """Yield reductions, cheapest first, each with whether it is the last one worth trying."""
    if (solved := solve_equations(case, deadline)).steps:
        yield solved, True
    signs, factors = case.signs, list_constrained_factors(case.signs)
    roots = [i for factor in factors for i in list_atoms(factor, "root", nested=True)]
    for inner in (signs.ring.atoms[index].argument for index in roots):
        if signs.infer_factor(inner) & NONZERO == NONZERO:
            yield split_case(case, inner.term, (NEGATIVE, NONNEGATIVE)), True
    if split := separate_roots(case):
        yield split, True
    if proof := substitute_differences(case):
        yield proof, True
    if roots and len(case.variables) <= 2 and (simpler := eliminate_root(case)):
        yield simpler, False
    search = IdentitySearch(signs)
    if search.degree > _MAX_IDENTITY_DEGREE:
        return
    if rule := search.find_linear_identity(0, 0, deadline):
        yield reduce_by_rule(case, rule), False
    yield from ((r, False) for r in iter_subdivisions(case, 0) if isinstance(r, Reduction))
    if not is_minimal and (core := _drop_unused_constraints(case, deadline)):
        yield core, True
    if rule := search.find_linear_identity(1, 1, deadline):
        yield reduce_by_rule(case, rule), False
    undecided = [f for item in signs.products for f, _ in item.factors]
    undecided += [f for f in factors if signs.infer_factor(f) == NONZERO]
    for factor in sorted(undecided, key=lambda f: len(f.polynomial)):
        if signs.infer_factor(factor) not in (ZERO, *STRICT):
            yield split_case(case, factor.term, (ZERO, *STRICT)), True
    yield from ((reduction, False) for reduction in iter_radical_reductions(case))
    if roots and len(case.variables) > 2 and (simpler := eliminate_root(case)):
        yield simpler, False
    for find_identity, extra_degree, limit in (
        (search.find_sum_of_squares, 0, 3),
        (search.find_sum_of_squares, 1, 2),
        (search.find_linear_identity, 2, 2),
        (search.find_sum_of_squares, 2, 2),
        (search.find_linear_identity, 4, 1),
        (search.find_sum_of_squares, 3, 3),
        (search.find_sum_of_squares, 4, 2),
    ):
        if rule := find_identity(extra_degree, limit, deadline):
            yield reduce_by_rule(case, rule), False


def _drop_unused_constraints(case: Case, deadline: float) -> Reduction | None:
    """Weaken `case` to fewer constraints, which z3 still reports as unsatisfiable."""
    essential = case.signs.list_essential()
    kept = [item.constraint for item in essential]
    for item in essential:
        if any(f.polynomial.total_degree() > 1 or len(f.degrees) > 1 for f, _ in item.factors):
            rest = [constraint for constraint in kept if constraint != item.constraint]
            if _is_unsatisfiable(case.replace_constraints(add_conditions(rest)), (), deadline):
                kept = rest
    reduction = weaken_case(case, add_conditions(kept))
    is_smaller = len(reduction.open_cases[-1].signs.list_essential()) < len(essential)
    return reduction if is_smaller else None
