"""Decide indexed steps: alternate between small instances and proofs of increasing effort."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from math import inf
from random import Random
from typing import NamedTuple, cast

from oddsproof.proofs.search.case_analysis import (
    TACTIC_ERRORS,
    SearchTimeoutError,
    find_connected_variables,
    get_remaining_seconds,
)
from oddsproof.proofs.search.indexed.context import FULL, LINEAR, Context, SearchState
from oddsproof.proofs.search.indexed.models import Assignment, Instance, has_limit, iter_assignments
from oddsproof.proofs.search.indexed.tactics import prove_formula
from oddsproof.proofs.trusted.indexed.assertions import Assertion
from oddsproof.proofs.trusted.indexed.binders import iter_nested_compounds
from oddsproof.proofs.trusted.indexed.derivations import Derivation, check_derivation
from oddsproof.proofs.trusted.indexed.formulas import FALSE, Formula, list_conjuncts
from oddsproof.proofs.trusted.indexed.kernel import Theory
from oddsproof.proofs.trusted.indexed.models import Model
from oddsproof.proofs.trusted.indexed.operators import Recurrence
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.terms import ExpressionTooLargeError, Number, Term, Variable
from oddsproof.proofs.trusted.time_limits import get_cpu_time

_SMALL_LEVELS = range(4)
_LARGE_LEVELS = (*range(4, 17), 20, 24, 32, 48, 64, 100, 150, 256, 400, 1000, 4000)
_MAX_LEMMAS = 12
_MAX_DIVIDED_SECONDS = 10  # Any further time goes to the last and strongest attempt.
_MAX_INSTANCE_LEVEL = 6


class PartialProof(NamedTuple):
    """The step is undecided. It was proved for each of `instances`, the smallest integer values."""

    instances: tuple[Assignment, ...]


class _ModelFound(Exception):
    def __init__(self, model: Model) -> None:
        self.model = model


def _build_context(hypotheses: Iterable[Formula], deadline: float) -> Context:
    return Context(SearchState(prove_formula, deadline)).assume(*hypotheses)


def _attempt_proof(
    context: Context, goal: Formula, effort: int, deadline: float
) -> Derivation | None:
    state = context.state
    state.deadline, state.scalar_seconds = deadline, 0.5 * 4 ** max(0, effort - FULL)
    state.scalar_prover.max_effort = 1 + 2 * max(0, effort - FULL)
    with suppress(SearchTimeoutError, RecursionError, OverflowError, ExpressionTooLargeError):
        return context.prove(goal, effort)
    return None


class IndexedProver:
    """Searches in one `theory`. `integers` are its integer variables, in order of declaration."""

    def __init__(self, theory: Theory, integers: Sequence[Variable]) -> None:
        self.theory, self.integers = theory, integers

    def _iter_instances(
        self, step: Assertion | None, levels: Iterable[int], deadline: float
    ) -> Iterator[Instance]:
        random = Random(0)
        groups = [
            part.variables for formula in self.theory.hypotheses for part in list_conjuncts(formula)
        ]
        relevant = (
            find_connected_variables(groups, step.goal.variables) if step else set(self.integers)
        )
        seen = set()
        for level in levels:
            for integers in iter_assignments(self.theory, self.integers, level):
                get_remaining_seconds(deadline)
                if (
                    key := tuple(value for x, value in integers.items() if x in relevant)
                ) not in seen:
                    seen.add(key)
                    with suppress(ExpressionTooLargeError):
                        yield (instance := Instance(self.theory, step, integers, random))
                        for _ in range(5 if instance.has_integer_elements else 0):
                            yield Instance(self.theory, step, integers, random)

    def sample_models(
        self, step: Assertion | None, levels: Iterable[int], row_count: int, deadline: float
    ) -> Model | None:
        """Return the first sampled model of the theory that violates `step`, if there is one."""
        with suppress(SearchTimeoutError):
            for instance in self._iter_instances(step, levels, deadline):
                quota = row_count // (3 if instance.has_integer_elements else 1)
                with suppress(*TACTIC_ERRORS, RecursionError):
                    for point in instance.iter_points(quota, Random(row_count), deadline):
                        get_remaining_seconds(deadline)
                        if model := instance.build_model(point, deadline):
                            return model
        return None

    def _solve_instances(
        self, step: Assertion | None, levels: Iterable[int], deadline: float
    ) -> Model | PartialProof:
        """Apply the prover to each instance, which finds the models that sampling misses."""
        proved: list[Assignment] = []
        is_unbroken = True
        with suppress(SearchTimeoutError):
            for instance in self._iter_instances(step, levels, deadline):
                limit = get_cpu_time() + max(0.3, get_remaining_seconds(deadline) / 2)
                try:
                    derivation = _solve_instance(instance, min(deadline, limit))
                except _ModelFound as found:
                    return found.model
                is_unbroken = is_unbroken and bool(derivation) and not instance.has_integer_elements
                if derivation and is_unbroken:
                    check_derivation(derivation)
                    proved.append(instance.integers)
        return PartialProof(tuple(proved))

    def find_witness(self, deadline: float) -> Model | Derivation | None:
        """Return a model of the theory, a derivation of FALSE from it, or None."""
        get_deadline = _divide_time(deadline)
        if model := self.sample_models(None, _SMALL_LEVELS, 8, get_deadline(0.2)):
            return model
        context = _build_context(self.theory.hypotheses, deadline)
        if contradiction := _attempt_proof(context, FALSE, FULL, get_deadline(0.25)):
            return contradiction
        outcome = self._solve_instances(None, range(_MAX_INSTANCE_LEVEL), get_deadline(0.6))
        return (
            outcome
            if isinstance(outcome, Model)
            else self.sample_models(None, _LARGE_LEVELS, 16, deadline)
        )

    def decide(
        self, step: Assertion, lemmas: Sequence[Formula], deadline: float, is_quick: bool
    ) -> Model | Derivation | PartialProof:
        """Return a model that violates `step`, a derivation of it, or the instances that hold."""
        get_deadline = _divide_time(deadline)
        context = _build_context(self.theory.hypotheses, deadline)
        related = [lemma for lemma in lemmas if not lemma.variables.isdisjoint(step.goal.variables)]
        informed = context.assume(*related[-_MAX_LEMMAS:]) if related else context
        if related and (consequence := _attempt_proof(informed, step.formula, LINEAR, deadline)):
            context = context.add_facts(consequence)
        has_recurrence = any(isinstance(n, Recurrence) for n in iter_nested_compounds([step.goal]))
        is_limit = has_limit([step])

        def try_proof(
            context: Context, effort: int, fraction: float, uses_invariants: bool
        ) -> Derivation | None:
            context.state.uses_invariants = uses_invariants and has_recurrence
            return _attempt_proof(context, step.goal, effort, get_deadline(fraction))

        def sample(levels: Sequence[int], row_count: int, fraction: float) -> Model | None:
            model = self.sample_models(
                step, levels, row_count // (4 if is_limit else 1), get_deadline(fraction)
            )
            return model and self._minimize_model(step, model, get_deadline(0.15))

        if is_quick:
            is_false = not is_limit and self.sample_models(
                step, _SMALL_LEVELS, 8, get_deadline(0.2)
            )
            return (not is_false and try_proof(context, FULL, 0.7, True)) or PartialProof(())
        result = (
            (not is_limit and sample(_SMALL_LEVELS, 12, 0.015))
            or try_proof(context, FULL, 0.08 if related else 0.2, False)
            or (not is_limit and not related and sample(_SMALL_LEVELS, 12, 0.05))
            or (has_recurrence and try_proof(context, FULL, 0.2, True))
            or (related and try_proof(informed, FULL, 0.25, True))
            or (related and try_proof(context, FULL, 0.15, True))
            or sample(_SMALL_LEVELS, 100, 0.25 if is_limit else 0.08)
            or sample(_LARGE_LEVELS, 12, 0.15)
            or sample(range(17, 200), 4, 0.03)
            or try_proof(context, FULL + 1, 0.2, True)
        )
        if result:
            return result
        outcome = self._solve_instances(step, range(_MAX_INSTANCE_LEVEL), get_deadline(0.2))
        if isinstance(outcome, Model):
            return outcome
        return try_proof(informed, FULL + 2, inf, True) or outcome

    def _minimize_model(self, step: Assertion, model: Model, deadline: float) -> Model:
        """Look harder for a counterexample with smaller integers than those of `model`."""

        def get_size(values: Mapping[Term, Term]) -> int:
            return max(
                (abs(int(cast("Number", values[x]).value)) for x in self.integers), default=0
            )

        size = get_size(model.point.values)
        first = (
            next(iter_assignments(self.theory, self.integers, level), None) for level in range(size)
        )
        levels = [level for level, values in enumerate(first) if values and get_size(values) < size]
        if len(levels) > _MAX_INSTANCE_LEVEL:  # Bisect, as a failure tends to persist as n grows.
            low, high = 0, len(levels)
            while low < high:
                middle = (low + high) // 2
                smaller = self.sample_models(step, [levels[middle]], 12, deadline)
                low, high, model = (low, middle, smaller) if smaller else (middle + 1, high, model)
            return model
        outcome = self._solve_instances(step, levels, deadline) if levels else None
        return (
            outcome
            if isinstance(outcome, Model) and get_size(outcome.point.values) < size
            else model
        )


def _divide_time(deadline: float) -> Callable[[float], float]:
    """Return a function that gives the deadline for a fraction of the time now left."""
    seconds = min(deadline - get_cpu_time(), _MAX_DIVIDED_SECONDS)
    return lambda fraction: min(deadline, get_cpu_time() + fraction * seconds)


def _solve_instance(instance: Instance, deadline: float) -> Derivation | None:
    """Prove the instance's step, or FALSE. Raise _ModelFound at a model."""
    context = _build_context(instance.theory.hypotheses, deadline)

    @cache
    def get_default() -> Point:
        with suppress(*TACTIC_ERRORS):
            return next(instance.iter_points(4, Random(0), deadline), Point({}))
        return Point({})

    def on_point(point: Point) -> None:
        default = {x: value for x, value in get_default().values.items() if not value.variables}
        completed = Point({**default, **point.values}, point.unknowns, point.equations)
        if model := instance.build_model(completed, deadline):
            raise _ModelFound(model)

    context.state.on_point = on_point
    goal = instance.step.goal if instance.step else FALSE
    return _attempt_proof(context, goal, FULL + 1, deadline)
