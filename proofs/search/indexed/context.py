"""The facts that are known at one point of a proof, and the state shared by one search."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, cast

from oddsproof.proofs.search.case_analysis import get_remaining_seconds
from oddsproof.proofs.search.indexed.deduction import TRIVIAL, apply_axiom, assume, derive_anything
from oddsproof.proofs.search.indexed.linear import get_linear_atoms, prove_linear
from oddsproof.proofs.search.prover import Prover
from oddsproof.proofs.search.reductions import Reduction
from oddsproof.proofs.trusted.indexed.axioms import AxiomInstance
from oddsproof.proofs.trusted.indexed.binders import (
    IntegerVariable,
    Lambda,
    is_integer,
    iter_compounds,
)
from oddsproof.proofs.trusted.indexed.derivations import Derivation, Regroup, infer
from oddsproof.proofs.trusted.indexed.formulas import (
    FALSE,
    TRUE,
    Comparison,
    Formula,
    compare,
    is_between,
    list_conjuncts,
)
from oddsproof.proofs.trusted.indexed.operators import Recurrence
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Substitution,
    Term,
    Variable,
    intern_node,
    make_variable,
)

LINEAR, LOCAL, FULL = range(3)
"""Efforts: linear arithmetic; rewriting and the facts about the goal's own terms; all tactics."""

INDEX_PREFIX = "~"
"""The prefix of each variable that the search introduces. It sorts after ASCII letters."""

type Tactic = Callable[[Formula, Context, int], Derivation | None]


class SearchState:
    """`tactic` proves a goal in a context with an effort. `on_point` sees each scalar model."""

    def __init__(self, tactic: Tactic, deadline: float) -> None:
        self.tactic, self.deadline = tactic, deadline
        self.scalar_prover = Prover(max_effort=1)
        self.scalar_seconds = 0.3
        self.uses_invariants = False
        self.on_point: Callable[[Point], None] = lambda _: None
        self.proved: dict[Formula, list[Derivation]] = defaultdict(list)
        self.undecided: dict[Formula, None] = {}
        """Formulas on which a rewrite depends, as candidates for a case split."""
        self.limits: dict[Lambda, list[Derivation]] = {}
        self.invariants: dict[Recurrence, list[Derivation]] = {}
        self.reductions: list[Reduction] = []
        """Keeps the normal forms of the scalar proofs alive, for the kernel to reuse."""
        self.placeholders: dict[Term, Variable] = {}
        self.originals: dict[Term, Term] = {}

    def abstract_term(self, term: Term) -> Term:
        """Replace each compound node by its placeholder variable."""
        nodes = list(iter_compounds([term]))
        for node in nodes:
            if node not in self.placeholders:
                self.placeholders[node] = make_variable(f"[{len(self.placeholders)}]")
                self.originals[self.placeholders[node]] = node
        return (
            Substitution({node: self.placeholders[node] for node in nodes})(term) if nodes else term
        )

    def restore_term(self, term: Term) -> Term:
        return Substitution({x: self.originals[x] for x in term.variables if x in self.originals})(
            term
        )


class Context:
    """An immutable set of facts, with caches of what has been tried under them."""

    def __init__(self, state: SearchState, parent: Context | None = None) -> None:
        self.state = state
        self.facts: dict[Formula, Derivation] = dict(parent.facts) if parent else {}
        self.hypotheses: frozenset[Formula] = parent.hypotheses if parent else frozenset()
        self.index_variables: tuple[Variable, ...] = parent.index_variables if parent else ()
        self.outer: Context = parent.outer if parent and parent.index_variables else self
        """The innermost enclosing context without index variables."""
        self.split_count: int = parent.split_count if parent else 0
        self.induction_count: int = parent.induction_count if parent else 0
        self.opened_existentials: frozenset[Formula] = (
            parent.opened_existentials if parent else frozenset()
        )
        self.uses_closed_forms: bool = parent.uses_closed_forms if parent else False
        """Whether rewriting replaces a recurrence by its closed form."""
        self._cache: dict[object, Any] = {}

    def memoize[T](self, key: object, compute: Callable[[], T]) -> T | None:
        """Return the cached result of `compute`. A recursive request for `key` gets None."""
        if key not in self._cache:
            self._cache[key] = None
            try:
                self._cache[key] = compute()
            except BaseException:
                del self._cache[key]
                raise
        return self._cache[key]  # type: ignore[no-any-return]

    def add_facts(self, *derivations: Derivation) -> Context:
        child = Context(self.state, self)
        for derivation in derivations:
            child.hypotheses |= derivation.hypotheses
            for part in list_conjuncts(derivation.conclusion):
                is_whole = part is derivation.conclusion
                child.facts.setdefault(
                    part, derivation if is_whole else infer(Regroup(part), derivation)
                )
        for formula in [f for f in child.facts if f not in self.facts]:
            child._add_implied_equation(formula)
        return child

    def _add_implied_equation(self, formula: Formula) -> None:
        """If an inequality on integers is tight, add the equation, which rewriting can use."""
        if not isinstance(formula, Comparison) or formula.tag in (ZERO, NONZERO):
            return
        term, signs = formula.constraint
        if is_integer(term) and all(
            isinstance(x, IntegerVariable) for x in get_linear_atoms(formula)
        ):
            equation = compare(term - {POSITIVE: 1, NEGATIVE: -1}.get(signs, 0), ZERO)
            if derivation := prove_linear(cast("Comparison", equation), self.list_comparisons()):
                self.facts.setdefault(equation, derivation)

    def assume(self, *formulas: Formula) -> Context:
        return cast(
            "Context", self.memoize(formulas, lambda: self.add_facts(*map(assume, formulas)))
        )

    def introduce_variable(
        self, sort: type[Variable] = IntegerVariable
    ) -> tuple[Variable, Context]:
        variable = intern_node(sort, (), f"{INDEX_PREFIX}{len(self.index_variables)}")

        def build_context() -> Context:
            child = Context(self.state, self)
            child.index_variables, child.outer = (*self.index_variables, variable), self.outer
            child.split_count = 0
            return child

        return variable, cast("Context", self.memoize(variable, build_context))

    def enter_range(self, lower: Term, upper: Term) -> tuple[Variable, Context]:
        """Return an arbitrary index from `lower` to `upper`, and the context that says so."""
        variable, child = self.introduce_variable()
        return variable, child.assume(is_between(lower, variable, upper))

    def list_comparisons(self) -> list[Derivation]:
        return [fact for formula, fact in self.facts.items() if isinstance(formula, Comparison)]

    def prove(self, goal: Formula, effort: int = LOCAL) -> Derivation | None:
        if goal is TRUE:
            return TRIVIAL
        if goal in self.facts:
            return self.facts[goal]
        if FALSE in self.facts:
            return derive_anything(goal, self.facts[FALSE])
        for derivation in self.state.proved.get(goal, ()):
            if derivation.hypotheses <= self.hypotheses:
                return derivation
        get_remaining_seconds(self.state.deadline)
        key = goal, effort, self.state.uses_invariants, effort >= FULL and self.state.scalar_seconds
        result = self.memoize(key, lambda: self.state.tactic(goal, self, effort))
        if result:
            self.state.proved[goal].append(result)
        return result

    def apply_axiom(
        self, schema: Callable[..., AxiomInstance], *arguments: object, effort: int = LOCAL
    ) -> Derivation | None:
        return apply_axiom(partial(self.prove, effort=effort), schema, *arguments)

    def decide(self, formula: Formula, effort: int = LOCAL) -> bool | None:
        """Return the truth value of `formula` if it is provable, else record it as undecided."""
        if self.prove(formula, effort):
            return True
        if self.prove(formula.negate(), effort):
            return False
        self.state.undecided[formula] = None
        return None

    def decide_sign(self, term: Term) -> int | None:
        """Return the sign of `term` if it is provable, else record it as undecided."""
        for effort, sign in product((LINEAR, LOCAL), (POSITIVE, NEGATIVE, ZERO)):
            if self.prove(compare(term, sign), effort):
                return sign
        self.state.undecided |= dict.fromkeys(compare(term, sign) for sign in (POSITIVE, NEGATIVE))
        return None
