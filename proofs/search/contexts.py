"""The initial reductions of a goal under one set of premises."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain

from oddsproof.proofs.search.abstraction import abstract_shared_subterms
from oddsproof.proofs.search.case_analysis import (
    TACTIC_ERRORS,
    list_constrained_factors,
)
from oddsproof.proofs.search.change_of_variables import eliminate_exponentials
from oddsproof.proofs.search.marginal_tables import merge_cells
from oddsproof.proofs.search.powers import iter_power_reductions
from oddsproof.proofs.search.reductions import Reduction, start_reduction
from oddsproof.proofs.search.sampling import Sampler
from oddsproof.proofs.search.solving import solve_equations
from oddsproof.proofs.search.table_parameterization import (
    is_cell,
    parameterize_by_conditionals,
    rank_events,
)
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.polynomials import Polynomial
from oddsproof.proofs.trusted.terms import (
    ANY,
    NONZERO,
    ZERO,
    Constraint,
    Log,
    Sqrt,
    iter_subterms,
)

_MIN_DIRECT_CELLS = 32
_MIN_ABSTRACTION_SIZE = 20  # Distinct subterms.


class ProofContext:
    """Connected premises, with their equations solved once for each parameterization."""

    def __init__(self, constraints: Sequence[Constraint]) -> None:
        self.case = Case(constraints, {})
        self._solved: dict[tuple[int, ...], Reduction | None] = {}

    def iter_initial_reductions(
        self, failure: Sequence[Constraint], effort: int, deadline: float
    ) -> Iterator[Reduction]:
        order = rank_events(self.case.add_constraints(*failure))
        orders = [(), tuple(order)] if order else [()]
        is_nonlinear = (
            any(_has_logs(c) for c in failure[-1:])
            and len(order) > 2
            and self._has_nonlinear_equation
        )
        if order and (self._has_coupled_equations or is_nonlinear):
            orders.reverse()
        if effort > 1 and len(order) > 1:
            orders += [(order[0], *order[:0:-1]), (*order[1:], order[0])]
        for item in dict.fromkeys(orders):
            if item not in self._solved:
                try:
                    start = (
                        parameterize_by_conditionals(self.case, list(item))
                        if item
                        else start_reduction(self.case)
                    )
                    for case in start.open_cases:
                        start = start.compose(solve_equations(case, deadline))
                    self._solved[item] = start
                except TACTIC_ERRORS:
                    self._solved[item] = None
            if reduction := self._solved[item]:
                yield reduction.add_deferred(*failure)
                if self._has_coupled_equations and not effort:
                    return

    def find_direct_point(self, failure: Sequence[Constraint], effort: int) -> Point | None:
        """Sample a large table without normalizing it, which costs more than many samples."""
        case = self.case.add_constraints(*failure)
        if sum(map(is_cell, case.variables)) < _MIN_DIRECT_CELLS or _has_equation(case):
            return None
        ranges = [c for c in case.constraints if len(c.term.variables) == 1]
        ranges += [Constraint(x, ANY) for x in case.variables]
        sampler = Sampler(Case(ranges, {}), case.constraints)
        points = sampler.iter_points(1) if effort else sampler.iter_simple_points(200)
        return next((p for p in points if all(map(p.satisfies, case.constraints))), None)

    def iter_goal_reductions(
        self,
        failure: Sequence[Constraint],
        lemmas: Sequence[Sequence[Constraint]],
        assumed: Sequence[Constraint],
        is_partial: bool,
        effort: int,
        deadline: float,
    ) -> Iterator[Reduction]:
        """Yield the reductions to try. The relation is the last of `failure` and of each lemma.

        `assumed` are the relations of the assumptions. An equation among `lemmas` adds nothing to
        the premises, unless those here are only some of them (`is_partial`).
        """
        goal, with_lemmas = failure[-1], (*chain.from_iterable(lemmas), *failure)
        choices = dict.fromkeys(
            [
                (with_lemmas, (goal, *(lemma[-1] for lemma in lemmas), *assumed)),
                (tuple(failure), (goal,)),
            ]
        )

        def iter_abstractions() -> Iterator[Reduction]:
            for extra, relations in choices:
                with suppress(*TACTIC_ERRORS):
                    if reduction := abstract_shared_subterms(self.case, extra, relations):
                        yield reduction

        with suppress(*TACTIC_ERRORS):
            yield from iter_power_reductions(self.case, failure, deadline)
        case = self.case.add_constraints(*failure)
        has_equation = _has_equation(case)
        with suppress(*TACTIC_ERRORS):
            if goal.signs != NONZERO and not has_equation and (merged := merge_cells(case)):
                yield merged
        # A long inequality in logarithms is far cheaper to prove after abstraction.
        abstract = iter_abstractions()
        if _has_logs(goal) and len(list(iter_subterms([goal.term]))) > _MIN_ABSTRACTION_SIZE:
            yield from abstract
        yield from self.iter_initial_reductions(failure, effort, deadline)
        yield from abstract
        if effort:  # Before an equation is solved, a root of one variable can become a variable.
            with suppress(*TACTIC_ERRORS):
                if (
                    has_equation
                    and _has_node(goal, Sqrt)
                    and (renamed := eliminate_exponentials(case))
                ):
                    yield renamed
        if any(is_partial or lemma[-1].signs != ZERO for lemma in lemmas):
            yield from self.iter_initial_reductions(with_lemmas, effort, deadline)

    @cached_property
    def _cell_equations(self) -> list[Polynomial]:
        signs = self.case.signs
        equations = [f for f in list_constrained_factors(signs) if signs.infer_factor(f) == ZERO]
        return [f.polynomial for f in equations if all(map(is_cell, f.term.variables))]

    @property
    def _has_nonlinear_equation(self) -> bool:
        """Whether solving an equation for a cell would give a long fraction."""
        return any(len(item) > 2 and item.total_degree() > 1 for item in self._cell_equations)

    @property
    def _has_coupled_equations(self) -> bool:
        """Whether solving one equation for a cell is likely to enlarge another."""
        return self._has_nonlinear_equation and len(self._cell_equations) > 1


def _has_logs(goal: Constraint) -> bool:
    """Return whether `goal` is an inequality that contains a logarithm."""
    return goal.signs != NONZERO and _has_node(goal, Log)


def _has_equation(case: Case) -> bool:
    return any(signs == ZERO for _, signs in case.constraints)


def _has_node(constraint: Constraint, node_class: type) -> bool:
    return any(isinstance(node, node_class) for node in iter_subterms([constraint.term]))
