"""A scalar problem: comparisons in normal form, with their compound nodes as unknowns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from typing import cast

from oddsproof.proofs.search.case_analysis import TACTIC_ERRORS
from oddsproof.proofs.search.indexed.context import FULL, Context, SearchState
from oddsproof.proofs.search.indexed.deduction import Equation, rewrite_fact
from oddsproof.proofs.search.indexed.facts import list_free_indices, select_facts
from oddsproof.proofs.search.indexed.linear import prove_linear, refute_linear
from oddsproof.proofs.search.indexed.node_facts import list_node_facts
from oddsproof.proofs.search.reductions import Reduction, reduce_by_rule
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import Contradiction
from oddsproof.proofs.trusted.indexed.binders import Compound, is_integer, iter_compounds
from oddsproof.proofs.trusted.indexed.derivations import (
    Derivation,
    Scalar,
    infer,
    list_open_conditions,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    FALSE,
    TRUE,
    Comparison,
    Disjunction,
    Formula,
    compare,
)
from oddsproof.proofs.trusted.kernel import Premises, Refutation
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.propositions import GuardedTerm, Proposition
from oddsproof.proofs.trusted.signs import STRICT, Signs
from oddsproof.proofs.trusted.terms import (
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Constraint,
    Substitution,
    Term,
    collect_variables,
)
from oddsproof.proofs.trusted.time_limits import get_cpu_time

_MAX_PASSES = 200

type Rewriter = Callable[[Problem], Mapping[Term, Equation]]


class Problem:
    """Some `terms`, and the `facts` about them. Rewriting changes both in step."""

    def __init__(
        self, context: Context, terms: Sequence[Term], effort: int, facts: Iterable[Derivation] = ()
    ) -> None:
        self.context, self.effort, self.terms = context, effort, list(terms)
        self.facts: dict[Formula, Derivation] = {}
        self.disjunctions: dict[Formula, Derivation] = {}
        self._seen: set[Term] = set()
        self._passes: list[Mapping[Term, Equation]] = []
        self.add_facts(facts)
        self._select_facts([*terms, *self.facts])

    @property
    def nodes(self) -> list[Compound]:
        """The outermost compound nodes, with those of `terms` first."""
        terms = [*self.terms, *(f.operands[0] for f in self.facts if isinstance(f, Comparison))]
        return list(iter_compounds(terms))

    def add_facts(self, facts: Iterable[Derivation]) -> None:
        for fact in facts:
            if fact.conclusion in self._seen:
                continue
            self._seen.add(fact.conclusion)
            if isinstance(fact.conclusion, Disjunction) and fact.conclusion is not FALSE:
                self.disjunctions[fact.conclusion] = fact
            else:
                fact = reduce(rewrite_fact, self._passes, fact)
                self.facts.setdefault(fact.conclusion, fact)
        self.facts.pop(TRUE, None)

    def _select_facts(self, terms: Sequence[Term]) -> None:
        self.add_facts(select_facts(self.context, terms, self.effort))

    def add_node_facts(self) -> None:
        indices = list_free_indices(self.terms) if self.effort >= FULL else []
        for node in self.nodes:
            self.add_facts(list_node_facts(self.context, node, indices))

    def normalize(self, rewriter: Rewriter) -> bool:
        """Apply `rewriter` until nothing changes. Return whether anything did."""
        initial_count = selected_count = len(self._passes)
        while len(self._passes) < _MAX_PASSES and FALSE not in self.facts:
            if equations := rewriter(self):
                if len(self._passes) == initial_count:
                    # The conditions of the source terms are easier to prove than their rewrites.
                    self.add_facts(self._list_known_conditions())
                self._passes.append(equations)
                substitute = Substitution({key: value for key, (value, _) in equations.items()})
                self.terms = list(map(substitute, self.terms))
                rewritten = (rewrite_fact(fact, equations) for fact in self.facts.values())
                self.facts = {f.conclusion: f for f in rewritten if f.conclusion is not TRUE}
            elif selected_count < len(self._passes):
                selected_count = len(self._passes)
                self._select_facts([*self.terms, *self.nodes])
            else:
                break
        return len(self._passes) > initial_count

    def _list_known_conditions(self) -> list[Derivation]:
        terms = [*self.terms, *(f.operands[0] for f in self.facts if isinstance(f, Comparison))]
        conditions = dict.fromkeys(c for term in terms for c in _list_conditions(term))
        return [fact for c in conditions if (fact := self._prove_condition(c))]

    def _prove_condition(self, condition: Constraint) -> Derivation | None:
        formula = compare(*condition)
        return self.facts.get(formula) or self.context.prove(formula)

    def build_constraints(self) -> dict[Constraint, Derivation]:
        """Return the scalar form of each provably defined fact, and of its conditions."""
        abstract = self.context.state.abstract_term
        constraints: dict[Constraint, Derivation] = {}
        for formula, fact in list(self.facts.items()):
            if not isinstance(formula, Comparison):
                continue
            term, signs = formula.constraint
            if signs in STRICT and is_integer(term):
                tightened = compare(term - (1 if signs == POSITIVE else -1), signs | ZERO)
                if derivation := prove_linear(cast("Comparison", tightened), [fact]):
                    fact, (term, signs) = derivation, cast("Comparison", tightened).constraint
            required = {}
            for condition in _list_conditions(term):
                if not (derivation := self._prove_condition(condition)):
                    break
                required[Constraint(abstract(condition.term), condition.signs)] = derivation
            else:
                constraints |= required | {Constraint(abstract(term), signs): fact}
        return constraints

    def build_ring(self) -> tuple[Signs, list[Term]]:
        """Return sign inference for the facts, and the scalar form of `terms`."""
        state = self.context.state
        terms = list(map(state.abstract_term, self.terms))
        self.add_facts(self._list_known_conditions())
        return Signs(list(self.build_constraints()), terms), terms

    def refute(self, goal: Term | None, is_thorough: bool) -> Derivation | None:
        """Derive FALSE from `facts`. `goal` is the term of the fact that negates the goal.

        Unless `is_thorough`, only sign inference is tried.
        """
        if FALSE in self.facts:
            return self.facts[FALSE]
        if self.facts and (contradiction := refute_linear(self.facts.values())):
            return contradiction
        state, constraints = self.context.state, self.build_constraints()
        case = Case(constraints, {})
        with suppress(*TACTIC_ERRORS):
            if case.signs.is_contradictory:
                reduction: Reduction | None = reduce_by_rule(case, Contradiction())
            else:
                goal = goal and state.abstract_term(goal)
                reduction = _search_scalar(state, case, goal) if is_thorough else None
            if reduction:
                return build_scalar_derivation(state, constraints, reduction)
        return None


@lru_cache(4096)
def _list_conditions(term: Term) -> list[Constraint]:
    return list_open_conditions(term)


def _search_scalar(state: SearchState, case: Case, goal: Term | None) -> Reduction | None:
    deadline = min(state.deadline, get_cpu_time() + state.scalar_seconds)
    negation = next((c for c in case.constraints if c.term is goal), None)
    premises = Premises([c for c in case.constraints if c is not negation], [])
    outcome: object
    if negation:
        sides = GuardedTerm(negation.term), GuardedTerm(ZERO_TERM)
        proposition = Proposition(*sides, negation.negate().signs)
        outcome = state.scalar_prover.decide(premises, proposition, None, deadline)
    else:
        outcome = state.scalar_prover.find_witness(premises, Point({}), deadline)
    match outcome:
        case Reduction():
            return outcome
        case [Reduction() as reduction]:
            return reduction
        case Refutation(point=point) | (Point() as point):
            state.on_point(point)
    return None


def build_scalar_derivation(
    state: SearchState, constraints: Mapping[Constraint, Derivation], reduction: Reduction
) -> Derivation:
    certificate = reduction.build_certificate()
    used = dict.fromkeys(
        c for root in certificate.constraints for c in (*_list_conditions(root.term), root)
    )
    variables = collect_variables(term for term, _ in used)
    values = tuple((x, state.originals[x]) for x in variables if x in state.originals)
    state.reductions.append(reduction)
    return infer(Scalar(tuple(used), values, certificate), *(constraints[c] for c in used))
