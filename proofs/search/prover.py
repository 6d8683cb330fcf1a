"""Decide scalar propositions: search for a certificate or a counterexample for the kernel."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from flint import fmpq

from oddsproof.proofs.search.case_analysis import (
    TACTIC_ERRORS,
    SearchTimeoutError,
    find_connected_variables,
)
from oddsproof.proofs.search.certification import replace_solver_steps
from oddsproof.proofs.search.contexts import ProofContext
from oddsproof.proofs.search.marginal_tables import MarginalTable
from oddsproof.proofs.search.reductions import Reduction
from oddsproof.proofs.search.relevance import (
    PremiseGraph,
    Symbols,
    collect_symbols,
    get_symbols,
    is_overlapping,
)
from oddsproof.proofs.search.sampling import Sampler
from oddsproof.proofs.search.strategy import ProofSearch
from oddsproof.proofs.search.table_parameterization import (
    is_cell,
    scale_to_integers,
)
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import Proof
from oddsproof.proofs.trusted.kernel import (
    Kernel,
    Premises,
    Refutation,
    Theorem,
    check_counterexample,
)
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.propositions import Proposition
from oddsproof.proofs.trusted.rules import substitute_constraints
from oddsproof.proofs.trusted.terms import (
    ONE_TERM,
    Constraint,
    Term,
    collect_variables,
)

_MAX_LEMMAS = 16
_MAX_EXTENDED_POINTS = 2


class _PointFound(Exception):
    def __init__(self, result: Refutation | Point) -> None:
        self.result = result


class _Problem(NamedTuple):
    """The premises on `symbols`, restated in the cells of `table` if there is one."""

    symbols: Symbols
    context: ProofContext
    table: MarginalTable | None

    def project(self, constraints: Sequence[Constraint]) -> Sequence[Constraint]:
        return self.table.project(constraints) if self.table else constraints

    def lift_point(self, point: Point, fallback: Point) -> Point:
        return self.table.lift_point(point, fallback) if self.table else point


class Prover:
    """Caches solved premises and proved steps across the steps of a file."""

    def __init__(self, max_effort: int = 6) -> None:
        self.max_effort = max_effort
        self.kernel = Kernel()
        self._problems: dict[tuple[Symbols, tuple[Constraint, ...]], _Problem] = {}
        self._contexts: dict[tuple[Constraint, ...], ProofContext] = {}

    def submit_proof(
        self,
        premises: Premises,
        proposition: Proposition,
        reductions: Sequence[Reduction],
        witness: Point,
    ) -> Theorem:
        """Have the kernel check closed `reductions`, and store the theorem as a lemma."""
        certificates = tuple(reduction.build_certificate() for reduction in reductions)
        assumed = {c for certificate in certificates for c in certificate.constraints}
        assumed.difference_update(premises.case.constraints)
        lemma_indices = tuple(
            index
            for index, lemma in enumerate(self.kernel.theorems)
            if not assumed.isdisjoint(lemma.proposition.constraints)
        )
        return self.kernel.check_proof(
            premises, proposition, Proof(certificates, witness, lemma_indices)
        )

    def _get_problem(self, graph: PremiseGraph, symbols: Symbols) -> _Problem:
        key = symbols, graph.select_constraints(symbols)
        if key not in self._problems:
            constraints = key[1]
            if table := graph.make_table(symbols):
                others = [c for c in constraints if c in graph.edges]
                constraints = (*table.ranges, *table.project(others))
            context = self._contexts.setdefault(constraints, ProofContext(constraints))
            self._problems[key] = _Problem(symbols, context, table)
        return self._problems[key]

    def find_witness(
        self, premises: Premises, earlier: Point, deadline: float
    ) -> Point | Reduction | None:
        """Return a point that satisfies `premises`, a proof that none does, or None."""
        variables = collect_variables(term for term, _ in premises.required)
        point = _complete_point(earlier, Point({}), variables)
        if earlier.values:
            point = self._extend_point(point, earlier.values.keys(), premises.required, deadline)
        solved_parts: list[Symbols] = []
        for _ in range(2 * len(premises.required) + 1):
            violated = next((c for c in premises.required if not point.satisfies(c)), None)
            if violated is None:
                return point if point.exists else None
            required = PremiseGraph(premises.required)
            symbols = get_symbols(violated.term)
            component = required.find_component(symbols)
            # Other events are left independent of a part, which satisfies many of their premises.
            part = symbols.union(
                *(solved for solved in solved_parts if is_overlapping(solved, symbols))
            )
            attempts = [(component, self.max_effort)]
            if part not in solved_parts and required.make_table(part) and part != component:
                attempts.insert(0, (part, 1))
            for symbols, max_effort in attempts:
                problem = self._get_problem(PremiseGraph(premises.case.constraints), symbols)
                related = required.select_constraints(symbols)
                if found := self._solve_problem(problem, related, point, max_effort, deadline):
                    break
            if not isinstance(found, Point):
                return found and replace_solver_steps(found, deadline)
            solved_parts.append(symbols)
            point = found
        return None

    def _solve_problem(
        self,
        problem: _Problem,
        required: Sequence[Constraint],
        fallback: Point,
        max_effort: int,
        deadline: float,
    ) -> Point | Reduction | None:
        """Return `fallback` changed to satisfy `required`, a proof that nothing does, or None."""

        def on_point(found: Point) -> None:
            completed = _complete_point(found, fallback, fallback.values)
            if completed.exists and all(map(completed.satisfies, required)):
                raise _PointFound(completed)

        try:
            for effort in range(max_effort):
                starts = problem.context.iter_initial_reductions((), effort, deadline)
                if proof := self._search(problem, (), starts, fallback, on_point, effort, deadline):
                    return proof
        except _PointFound as found:
            assert isinstance(found.result, Point)
            return found.result
        except SearchTimeoutError:
            pass
        return None

    def _extend_point(
        self, point: Point, fixed: Iterable[Term], required: Sequence[Constraint], deadline: float
    ) -> Point:
        """Solve for the other variables in their order in `required`, as far as that works.

        Most assumptions introduce a variable, so this costs less than solving them all again.
        """
        fixed, start = set(fixed), 0
        for end, constraint in enumerate(required):
            if point.satisfies(constraint):
                continue
            fixed.update(*(t.variables for t, _ in required[start:end] if len(t.variables) > 1))
            free, start = constraint.term.variables - fixed, end
            if not free or point.unknowns or any(map(is_cell, free)):
                break
            related = [c for c in required[: end + 1] if not free.isdisjoint(c.term.variables)]
            values: dict[Term, Term] = {
                x: point.values[x] for t, _ in related for x in t.variables - free
            }
            with suppress(*TACTIC_ERRORS):
                context = ProofContext(substitute_constraints(related, values))
                found = self._solve_problem(
                    _Problem(free, context, None), related, point, 1, deadline
                )
                if isinstance(found, Point):
                    point = found
                    continue
            break
        return point

    def decide(
        self, premises: Premises, proposition: Proposition, witness: Point | None, deadline: float
    ) -> Refutation | list[Reduction] | None:
        """Return a refutation, a closed reduction for each failure case, or None."""
        variables = collect_variables(
            term for term, _ in (*premises.required, *proposition.constraints)
        )
        fallback, candidates = witness or Point({}), list[Point]()

        def on_point(found: Point) -> None:
            point = _complete_point(found, fallback, variables)
            if refutation := check_counterexample(premises, proposition, point):
                scaled = check_counterexample(premises, proposition, scale_to_integers(point))
                raise _PointFound(scaled or refutation)
            candidates.append(found)

        graph = PremiseGraph(premises.case.constraints)
        goal = collect_symbols(proposition.constraints)
        relations = [a.relation for a in premises.assumptions if a.relation in graph.edges]
        component = graph.find_component(goal)
        parts = graph.list_parts(goal, component)

        def prove_failure(failure: Sequence[Constraint], effort: int) -> Reduction | None:
            candidates.clear()
            for symbols in (*parts, component):
                # A counterexample to a part often extends to the other premises.
                for found in candidates[:_MAX_EXTENDED_POINTS] if symbols is component else ():
                    point = _complete_point(found, fallback, variables)
                    on_point(self._extend_point(point, found.values, premises.required, deadline))
                problem = self._get_problem(graph, symbols)
                starts = problem.context.iter_goal_reductions(
                    problem.project(failure),
                    [problem.project(lemma) for lemma in self._select_lemmas(symbols)],
                    problem.project([c for c in relations if graph.edges[c] <= symbols]),
                    symbols is not component,
                    effort,
                    deadline,
                )
                if proof := self._search(
                    problem, failure, starts, fallback, on_point, effort, deadline
                ):
                    return proof
            return None

        failures = premises.list_failure_cases(proposition)
        proofs: list[Reduction | None] = [None] * len(failures)
        try:
            for effort in range(self.max_effort):
                proofs = [
                    p or prove_failure(f, effort) for p, f in zip(proofs, failures, strict=True)
                ]
                if all(proofs):
                    return [replace_solver_steps(proof, deadline) for proof in proofs if proof]
        except _PointFound as found:
            assert isinstance(found.result, Refutation)
            return found.result
        except SearchTimeoutError:
            pass
        return None

    def _select_lemmas(self, symbols: Symbols) -> list[tuple[Constraint, ...]]:
        """Return the constraints of the latest theorems on only `symbols`, in their order."""
        latest = (lemma.proposition.constraints for lemma in reversed(self.kernel.theorems))
        usable = (c for c in latest if all(get_symbols(term) <= symbols for term, _ in c))
        return [*islice(usable, _MAX_LEMMAS)][::-1]

    def _search(
        self,
        problem: _Problem,
        failure: Sequence[Constraint],
        starts: Iterable[Reduction],
        fallback: Point,
        on_point: Callable[[Point], None],
        effort: int,
        deadline: float,
    ) -> Reduction | None:
        """Try each of `starts`. The proof, and the points for `on_point`, are of the full table."""

        def on_case_point(case: Case, point: Point) -> None:
            if case.origin is None:
                return

            def lift_point(found: Point, origin: Mapping[Term, Term] = case.origin) -> Point:
                replaced = {variable: found.substitute(value) for variable, value in origin.items()}
                lifted = Point({**found.values, **replaced}, found.unknowns, found.equations)
                return problem.lift_point(lifted, fallback)

            try:
                on_point(lift_point(point))
            except _PointFound as found:
                if isinstance(found.result, Refutation) and self.max_effort > 1:
                    on_point(lift_point(Sampler(case).shrink_point(point)))
                raise

        if point := problem.context.find_direct_point(problem.project(failure), effort):
            on_point(problem.lift_point(point, fallback))
            return None
        for start in starts:
            if proof := ProofSearch(effort, deadline, on_case_point).run(start):
                return problem.table.lift_proof(proof) if problem.table else proof
        return None


def _complete_point(point: Point, fallback: Point, variables: Iterable[Term]) -> Point:
    """Assign each variable missing from `point` its value in `fallback`, or else 1 or 1/2."""
    values = {
        variable: point.values.get(variable)
        or fallback.values.get(variable)
        or (ONE_TERM if is_cell(variable) else ONE_TERM / 2)
        for variable in variables
    }
    fallback_variables = {
        x
        for variable, value in values.items()
        if variable not in point.values
        for x in value.variables
    }
    reached = find_connected_variables(
        [e.variables for e in fallback.equations], fallback_variables
    )
    equations = [e for e in fallback.equations if e.variables <= reached]
    unknowns: dict[Term, fmpq] = {x: fallback.unknowns[x] for x in collect_variables(equations)}
    return Point(values, {**unknowns, **point.unknowns}, [*equations, *point.equations])
