"""The order of tactics for proving a case unsatisfiable, or finding a point in it."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain

from oddsproof.proofs.search import arithmetic, boxes, calculus, logarithms
from oddsproof.proofs.search.case_analysis import (
    TACTIC_ERRORS,
    TRICHOTOMY,
    SearchTimeoutError,
    get_remaining_seconds,
    is_transcendental,
    list_atoms,
    list_constrained_factors,
)
from oddsproof.proofs.search.certification import prove_algebraically
from oddsproof.proofs.search.change_of_variables import (
    eliminate_exponentials,
    eliminate_root,
    invert_variable,
    substitute_differences,
    substitute_exponent,
)
from oddsproof.proofs.search.radicals import iter_radical_reductions
from oddsproof.proofs.search.reductions import Reduction, reduce_by_rule, split_case, weaken_case
from oddsproof.proofs.search.sampling import Sampler
from oddsproof.proofs.search.separation import separate_variables
from oddsproof.proofs.search.solving import solve_equations
from oddsproof.proofs.trusted.axioms import LOWER_BOUNDS
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import Contradiction
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.rules import add_conditions
from oddsproof.proofs.trusted.signs import STRICT
from oddsproof.proofs.trusted.smt import Model
from oddsproof.proofs.trusted.terms import NONZERO, ZERO, Constraint
from oddsproof.proofs.trusted.time_limits import get_cpu_time

_MAX_LOW_DEGREE = 10


class SatisfiableCaseError(Exception):
    """The case has a point, so it has no certificate."""


class ProofSearch:
    """One round of search. `on_point` receives each point found, and may raise to stop it."""

    def __init__(
        self, effort: int, deadline: float, on_point: Callable[[Case, Point], None]
    ) -> None:
        self.effort, self.deadline, self.on_point = effort, deadline, on_point
        self._case_count = 0
        self._active_cases: set[frozenset[Constraint]] = set()

    def run(self, start: Reduction) -> Reduction | None:
        """Return a closed reduction, if one is found within this round's time budget."""
        is_abstracted = any(key.args for case in start.open_cases for key in case.origin or ())
        seconds = (1 if is_abstracted else 3) * 3**self.effort
        overall_deadline, self.deadline = (
            self.deadline,
            min(self.deadline, get_cpu_time() + seconds),
        )
        with suppress(SearchTimeoutError, SatisfiableCaseError, *TACTIC_ERRORS):
            return self._complete_reduction(start, 0, 30 * 4**self.effort)
        get_remaining_seconds(overall_deadline)
        return None

    def _complete_reduction(
        self, reduction: Reduction, depth: int, case_budget: int
    ) -> Reduction | None:
        """Close `reduction`, visiting at most `case_budget` cases."""
        for case in reduction.open_cases:
            reduction = reduction.compose(solve_equations(case, self.deadline))
        for case in reduction.open_cases:
            self._test_points(
                case, Sampler(case).iter_points(0 if depth else min(self.effort, 3)), depth
            )
            if self.effort and not depth:
                for extreme in calculus.iter_stationary_cases(case, self.deadline):
                    self._test_points(extreme, Sampler(extreme).iter_points(0), depth)
        limit = self._case_count + case_budget
        return reduction.close_with(lambda case: self._prove_unsatisfiable(case, depth, limit))

    def _test_points(self, case: Case, points: Iterable[Point], depth: int) -> None:
        # The kernel may reject a point at a guard that is not necessary, so report several.
        point_count, max_points = 0, 1 if depth or not self.effort else 30
        for point in points:
            get_remaining_seconds(self.deadline)
            if point.exists and all(map(point.satisfies, case.constraints)):
                self.on_point(case, point)
                if (point_count := point_count + 1) == max_points:
                    break
        if point_count:
            raise SatisfiableCaseError

    def _prove_unsatisfiable(self, case: Case, depth: int, limit: int) -> Reduction | None:
        if case.signs.is_contradictory:
            return reduce_by_rule(case, Contradiction())
        self._case_count += 1
        key = frozenset(item.constraint for item in case.signs.list_essential())
        if self._case_count > limit or key in self._active_cases:
            return None
        self._active_cases.add(key)
        with suppress(*TACTIC_ERRORS):
            for reduction, is_forced in self._iter_tactics(case, depth):
                get_remaining_seconds(self.deadline)
                # A guess may use half of the remaining budget, which leaves some for the next.
                case_budget = (limit - self._case_count) // (1 if is_forced else 2)
                with suppress(*TACTIC_ERRORS, *(() if is_forced else (SatisfiableCaseError,))):
                    if proof := self._complete_reduction(reduction, depth + 1, case_budget):
                        self._active_cases.remove(key)
                        return proof
        return None

    def _iter_tactics(self, case: Case, depth: int) -> Iterator[tuple[Reduction, bool]]:
        """Yield reductions, each with whether it is the only one worth trying."""
        if not any(map(is_transcendental, list_constrained_factors(case.signs))):
            yield from ((guess, False) for guess in self._iter_algebraic_tactics(case, depth))
            return
        subdivisions = boxes.iter_subdivisions(case, self.effort)
        yield from ((proof, True) for proof in self._iter_proofs(case, subdivisions, depth))
        if forced := _split_on_sign(case, products=False) or eliminate_root(case):
            yield forced, True
        else:
            yield from ((guess, False) for guess in self._iter_heuristics(case, depth))

    def _iter_algebraic_tactics(self, case: Case, depth: int) -> Iterator[Reduction]:
        has_model = yield from self._iter_arithmetic_proofs(case, depth, 1)
        yield from self._iter_proofs(case, boxes.iter_subdivisions(case, self.effort), depth)
        yield from iter_radical_reductions(case)
        simpler = _split_on_sign(case, products=False) or eliminate_root(case)
        if not simpler and not has_model:
            with suppress(SearchTimeoutError):
                deadline = min(self.deadline, get_cpu_time() + 0.6 * 3**self.effort)
                if (
                    proof := prove_algebraically(case, deadline)
                    if self.effort
                    else substitute_differences(case)
                ):
                    yield proof
        if simpler := simpler or (_split_on_sign(case) if self.effort else None):
            yield simpler

    def _iter_heuristics(self, case: Case, depth: int) -> Iterator[Reduction]:
        # Near its ends alone, a function has a simpler proof. That is worth a longer certificate
        # once the first round has failed, or if a high degree makes the other tactics slow.
        degree = _get_variable_degree(case)
        is_cut_first = (self.effort or degree > _MAX_LOW_DEGREE) and boxes.is_wide_interval(case)
        if is_cut_first and (cut := boxes.cut_interval(case, self.effort)):
            yield cut
        yield from _iter_relaxations(case)
        if not depth and (separated := separate_variables(case)):
            yield separated
        yield from logarithms.iter_log_reductions(case)
        renamed = substitute_exponent(case) or eliminate_exponentials(case)
        # Each derivative lowers the degree in x, where renaming would give powers of a logarithm.
        is_renamed_last = len(case.variables) == 1 and degree > 2
        if renamed and not is_renamed_last:
            yield renamed
        if not renamed:
            yield from logarithms.iter_bound_reductions(case, "tangent")
            yield from logarithms.iter_cancellations(case)
        if not depth and not self.effort:  # The remaining tactics are slow, so sample more first.
            self._test_points(case, Sampler(case).iter_points(1), depth)
        yield from self._iter_arithmetic_proofs(case, depth, 3)
        if inverted := invert_variable(case):
            yield inverted
        if depth < 10 + 3 * self.effort:
            yield from calculus.iter_mean_value_reductions(case, thorough=self.effort > 0)
            if not is_cut_first and (cut := boxes.cut_interval(case, self.effort)):
                yield cut
        if renamed and is_renamed_last:
            yield renamed
        for axiom in () if renamed else list(LOWER_BOUNDS)[1:]:
            yield from logarithms.iter_bound_reductions(case, axiom)
        if self.effort:
            yield from self._iter_arithmetic_proofs(case, depth, 15 * self.effort)

    def _iter_arithmetic_proofs(
        self, case: Case, depth: int, round_count: int
    ) -> Generator[Reduction, None, bool]:
        """Yield z3's proofs, and return whether it answered within its time."""
        for attempt in range(self.effort + 1 if round_count == 1 else 1):
            seconds = min(0.12 * 3**self.effort, get_remaining_seconds(self.deadline))
            results = arithmetic.iter_solver_results(case, round_count, seconds, attempt)
            if (first := next(results, None)) is not None:
                yield from self._iter_proofs(case, chain([first], results), depth)
                return True
        return False

    def _iter_proofs(
        self, case: Case, results: Iterable[Reduction | Model], depth: int
    ) -> Iterator[Reduction]:
        """Yield the proofs among `results`, and look for a point near each model."""
        for result in results:
            get_remaining_seconds(self.deadline)
            if isinstance(result, Reduction):
                yield result
            else:
                self._test_points(case, Sampler(case).iter_points_near(result), depth)


def _get_variable_degree(case: Case) -> int:
    """Return the highest power of a variable, outside any function, in the constraints."""
    factors = list_constrained_factors(case.signs)
    return max((f.degrees[i] for f in factors for i in list_atoms(f, "variable")), default=0)


def _iter_relaxations(case: Case) -> Iterator[Reduction]:
    """Keep one transcendental constraint of several. Sampling detects if that is too few."""
    items = case.signs.list_essential()
    nonalgebraic = [item for item in items if any(is_transcendental(f) for f, _ in item.factors)]
    nonalgebraic = [
        item for item in nonalgebraic if any(len(f.degrees) > 1 for f, _ in item.factors)
    ]
    algebraic = [item.constraint for item in items if item not in nonalgebraic]
    nonalgebraic.sort(key=lambda item: -sum(len(f.polynomial) for f, _ in item.factors))
    for item in nonalgebraic[:3] if len(nonalgebraic) > 1 else ():
        yield weaken_case(case, add_conditions([*algebraic, item.constraint]))


def _split_on_sign(case: Case, products: bool = True) -> Reduction | None:
    """Split on the sign of an argument of abs, or of a factor in a product.

    If `products` is false, purely polynomial products are left to z3.
    """
    signs = case.signs
    for factor in list_constrained_factors(signs):
        for index in list_atoms(factor, "root", "ln", nested=True):
            inner = signs.ring.atoms[index].argument
            if signs.infer_factor(inner) & NONZERO == NONZERO:
                return split_case(case, inner.term, TRICHOTOMY)
    for item in signs.products:
        open_factors = [f for f, _ in item.factors if signs.infer_factor(f) not in (*STRICT, ZERO)]
        if open_factors and (products or any(is_transcendental(f) for f, _ in item.factors)):
            simplest = min(open_factors, key=lambda f: (is_transcendental(f), len(f.polynomial)))
            return split_case(case, simplest.term, TRICHOTOMY)
    nonalgebraic = list(filter(is_transcendental, list_constrained_factors(signs)))
    if nonalgebraic and all(signs.infer_factor(factor) == NONZERO for factor in nonalgebraic):
        return split_case(case, nonalgebraic[0].term, STRICT)
    return None
