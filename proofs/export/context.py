"""A small first-order prover. It connects a statement to the kernel's form of it.

The two differ only by guards that one side omits, by the grouping of connectives, and by the
functions that `unfolding` removes.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from enum import Enum, auto

from oddsproof.proofs.export import calculus, derivative_guards, limits, unfolding
from oddsproof.proofs.export.canonical import apply_equivalence, normalize_formula
from oddsproof.proofs.export.expressions import (
    AND,
    CALL,
    FALSE,
    GROUP,
    OR,
    TRUE,
    Expr,
    NotExportableError,
    bind_variable,
    make_expr,
    make_integer,
    make_variable,
)
from oddsproof.proofs.export.facts import (
    MASKS,
    Fact,
    abstract_fact,
    abstract_proof,
    apply_lemma,
    conjoin_facts,
    flip_equation,
    make_hypothesis,
    prove_by_cases,
    prove_convertible,
    rewrite_sign,
    select_disjunct,
    split_conjunction,
    state_sign,
)
from oddsproof.proofs.export.signs import Signs
from oddsproof.proofs.trusted.terms import NONNEGATIVE, POSITIVE, ZERO

_MAX_SPLIT_DEPTH = 3


class Mode(Enum):
    """Which form `Context.unfold_term` aims at."""

    SCALAR = auto()
    """A real power is an exponential."""
    INDEXED = auto()
    EVALUATION = auto()
    """The variables have values, so ranges are unrolled and branches are selected."""


class Context:
    """An immutable set of facts in negation normal form. `signs` has the comparisons."""

    def __init__(self, signs: Signs | None = None, mode: Mode = Mode.SCALAR) -> None:
        self.signs, self.mode = signs or Signs([]), mode
        self._facts: dict[Expr, Fact] = {}
        self._pending: tuple[Fact, ...] = ()
        """The disjunctions and existentials that have not been split."""
        self._sign_source: Callable[[Expr, int], Fact] | None = None
        self._unfolded: dict[Expr, Fact] = {}

    @property
    def is_scalar(self) -> bool:
        return self.mode is not Mode.INDEXED

    @property
    def is_evaluating(self) -> bool:
        return self.mode is Mode.EVALUATION

    def with_sign_source(self, source: Callable[[Expr, int], Fact]) -> Context:
        """Return a context that asks `source` for each sign that it cannot find quickly."""
        context = self.assume_facts()
        context._sign_source = source
        return context

    def assume_facts(self, *facts: Fact) -> Context:
        context = copy(self)
        context._facts, context._unfolded = dict(self._facts), {}
        comparisons: list[Fact] = []
        stack = [apply_equivalence(normalize_formula(f.statement), f) for f in reversed(facts)]
        while stack:
            if (fact := stack.pop()).statement in context._facts:
                continue
            context._facts[fact.statement] = fact
            if fact.statement.head == AND:
                stack += reversed(split_conjunction(fact))
            elif fact.statement.head in (OR, "exists_in"):
                context._pending += (fact,)
            elif fact.statement.head in limits.LIMIT_HEADS:
                stack += limits.list_consequences(fact)
            elif fact.statement.head in ("locally", "ex_derive"):
                context.signs, comparisons = context.signs.add_facts(comparisons), []
                stack += derivative_guards.list_consequences(context, fact)
            elif fact.statement.head == "has_sign":
                if self.needs_unfolding(fact.term):
                    context.signs, comparisons = context.signs.add_facts(comparisons), []
                    with suppress(NotExportableError):
                        fact = rewrite_sign(fact, context.unfold_term(fact.term))
                comparisons.append(fact)
        context.signs = context.signs.add_facts(comparisons) if comparisons else context.signs
        return context

    def list_facts(self, head: str) -> list[Fact]:
        return [fact for statement, fact in self._facts.items() if statement.head == head]

    def needs_unfolding(self, term: Expr) -> bool:
        return unfolding.needs_unfolding(term, self.is_evaluating)

    def unfold_term(self, term: Expr) -> Fact:
        """Return an equation from `term` to the form that the kernel gives it."""
        if term not in self._unfolded:
            if term.head == "limit":  # Breaks a cycle: a fact may give its value as itself.
                self._unfolded[term] = prove_convertible(term)
            self._unfolded[term] = unfolding.unfold_term(self, term)
        return self._unfolded[term]

    def prove_formula(self, formula: Expr, *, is_quick: bool = False) -> Fact:
        """Prove `formula`, or raise NotExportableError. If `is_quick`, normalize no fact."""
        equivalence = normalize_formula(formula)
        return apply_equivalence(
            equivalence, self._prove_normal(equivalence.right, is_quick), is_reversed=True
        )

    def _prove_normal(self, goal: Expr, is_quick: bool) -> Fact:
        if fact := self._facts.get(goal):
            return fact
        if goal is TRUE or goal.head == AND:
            return conjoin_facts([self._prove_normal(part, is_quick) for part in goal.args])
        if goal.head == "forall_in" and not self.is_evaluating:
            lower, upper, body = goal.args
            return self.generalize_index(
                lower, upper, lambda context, i: context._prove_normal(body(i), is_quick)
            )
        failure = NotExportableError()
        for is_quick_pass in (True, False)[: 1 if is_quick else 2]:
            try:
                return self._prove_directly(goal, is_quick_pass)
            except NotExportableError as error:
                failure = error
            if not self.is_evaluating and (self._pending or goal.head != "has_sign"):
                with suppress(NotExportableError):
                    negation = make_hypothesis(make_expr("~", goal))
                    contradiction = self.assume_facts(negation).prove_false(is_quick=is_quick_pass)
                    return apply_lemma(
                        goal, "NNPP", goal, abstract_proof([negation], contradiction)
                    )
        raise failure

    def _prove_directly(self, goal: Expr, is_quick: bool) -> Fact:
        head, args = goal.head, goal.args
        if fact := self._facts.get(goal):
            return fact
        if head == "has_sign":
            return self._prove_sign(args[1], MASKS.index(args[0]), is_quick)
        if head == AND or goal is TRUE:
            return conjoin_facts([self._prove_directly(part, is_quick) for part in args])
        if head == OR:
            for index, part in enumerate(args):
                with suppress(NotExportableError):
                    return select_disjunct(goal, index, self._prove_directly(part, is_quick))
        elif head == "integer":
            return self.prove_integer(*args)
        elif head == "everywhere":
            x = make_variable()
            return abstract_fact(goal, [x], self._prove_normal(args[0](x), is_quick))
        elif head in ("forall_in", "exists_in") and self.is_evaluating:
            return self._prove_by_enumeration(goal)
        elif head == "forall_in":
            return self._prove_normal(goal, is_quick)
        elif head in limits.LIMIT_HEADS:
            return limits.prove_limit(self, goal)
        elif head == "~" and args[0].head in limits.LIMIT_HEADS and self.is_evaluating:
            return limits.refute_limit(self, *args)
        elif head == "has_derivative":
            derivative = calculus.Differentiator(self, args[1]).prove_derivative(args[0])
            equation = self.prove_formula(make_expr("=", derivative.statement.args[2], args[2]))
            return apply_lemma(
                goal,
                "derivative_rewrite",
                *derivative.statement.args,
                args[2],
                derivative,
                equation,
            )
        elif head == "locally":
            return derivative_guards.prove_nearby(self, goal)
        elif head == "ex_derive":
            derivative = calculus.Differentiator(self, args[1]).prove_derivative(args[0])
            return apply_lemma(goal, "derivative_exists", *derivative.lemma_arguments)
        elif head == "~" and args[0].head == "integer":
            (x,) = args[0].args
            return apply_lemma(
                goal,
                "not_integer",
                x,
                self._prove_sign(x - make_expr("floor", x), POSITIVE, is_quick),
            )
        elif head == "~" and args[0].head in ("locally", "ex_derive") and self.is_evaluating:
            return derivative_guards.refute_derivative_guard(self, *args)
        raise NotExportableError("a formula of its statement was not derived from the certificate")

    def _prove_sign(self, term: Expr, signs: int, is_quick: bool) -> Fact:
        equation = self.unfold_term(term)
        try:
            fact = self.signs.prove_sign(
                equation.right, signs, is_quick=is_quick or bool(self._sign_source)
            )
        except NotExportableError:
            if self._sign_source and signs != ZERO:
                fact = self._sign_source(equation.right, signs)
            elif is_quick:
                raise
            else:
                fact = unfolding.prove_by_matching(self, equation.right, signs)
        return rewrite_sign(fact, flip_equation(equation))

    def prove_false(self, *, is_quick: bool = False, depth: int = _MAX_SPLIT_DEPTH) -> Fact:
        """Prove False. A disjunction with one open disjunct does not count towards `depth`."""
        if contradiction := self._find_conflict():
            return contradiction
        best: tuple[int, Fact] | None = None
        for fact in reversed(self._pending):
            parts = fact.statement.args if fact.statement.head == OR else ()
            if not any(part in self._facts for part in parts):
                open_count = sum(not self._is_excluded(part) for part in parts) if parts else 1
                best = min(best or (open_count, fact), (open_count, fact), key=lambda pair: pair[0])
                if not open_count:
                    break
        if best and (best[0] <= 1 or depth):
            rest, depth = copy(self), depth - (best[0] > 1)
            rest._pending = tuple(fact for fact in self._pending if fact is not best[1])
            if best[1].statement.head == OR:
                return prove_by_cases(
                    best[1],
                    lambda h: rest.assume_facts(h).prove_false(is_quick=is_quick, depth=depth),
                )
            lower, upper, body = best[1].statement.args
            context, index, hypotheses = rest._introduce_index(lower, upper)
            holds = make_hypothesis(body(index))
            contradiction = context.assume_facts(holds).prove_false(is_quick=is_quick, depth=depth)
            return apply_lemma(
                FALSE,
                "exists_in_elim",
                *best[1].lemma_arguments,
                abstract_proof([index, *hypotheses, holds], contradiction),
            )
        return self.signs.prove_false(is_quick=is_quick)

    def _is_excluded(self, formula: Expr) -> bool:
        with suppress(NotExportableError):
            return bool(
                self._prove_directly(normalize_formula(make_expr("~", formula)).right, True)
            )
        return False

    def _find_conflict(self) -> Fact | None:
        for negation in self.list_facts("~"):
            with suppress(NotExportableError):
                rest = copy(self)
                rest._facts = {e: fact for e, fact in self._facts.items() if e.head != "~"}
                return apply_lemma(FALSE, negation, rest._prove_directly(negation.left, True))
        with suppress(NotExportableError):
            return self._facts.get(FALSE) or self.signs.prove_false(is_quick=True)
        return None

    def _introduce_index(self, lower: Expr, upper: Expr) -> tuple[Context, Expr, list[Fact]]:
        """Return a context with a new index in the range, and the instances at that index."""
        index = make_variable()
        hypotheses = [make_hypothesis(formula) for formula in state_range(lower, index, upper)]
        context = self.assume_facts(*hypotheses)
        return context.assume_facts(*context._iter_instances(index)), index, hypotheses

    def _iter_instances(self, index: Expr) -> Iterator[Fact]:
        for universal in self.list_facts("forall_in"):
            lower, upper, body = universal.statement.args
            with suppress(NotExportableError):
                in_range = [self._prove_directly(f, True) for f in state_range(lower, index, upper)]
                yield apply_lemma(
                    body(index), "forall_in_elim", *universal.lemma_arguments, index, *in_range
                )

    def generalize_index(
        self, lower: Expr, upper: Expr, prove_body: Callable[[Context, Expr], Fact]
    ) -> Fact:
        """Return that the result of `prove_body` holds for each index in the range."""
        context, index, hypotheses = self._introduce_index(lower, upper)
        fact = prove_body(context, index)
        statement = make_expr("forall_in", lower, upper, bind_variable(index, fact.statement))
        return apply_lemma(
            statement,
            "forall_in_intro",
            *statement.args,
            abstract_proof([index, *hypotheses], fact),
        )

    def _prove_by_enumeration(self, goal: Expr) -> Fact:
        lower, upper, body = goal.args
        (first, _), (last, equation) = (unfolding.evaluate_integer(self, e) for e in (lower, upper))
        if goal.head == "exists_in":
            for index in map(make_integer, range(first, last + 1)):
                with suppress(NotExportableError):
                    facts = (
                        self.prove_formula(body(index)),
                        *map(self.prove_formula, state_range(lower, index, upper)),
                    )
                    return apply_lemma(
                        goal, "exists_in_intro", *goal.args, index, *facts[1:], facts[0]
                    )
            raise NotExportableError("no index of its counterexample was found")
        bound = upper if last < first else make_integer(first - 1)
        is_empty = self.prove_formula(state_sign(POSITIVE, lower - bound))
        fact = apply_lemma(
            make_expr(goal.head, lower, bound, body),
            "forall_in_empty",
            lower,
            bound,
            body,
            is_empty,
        )
        for i in range(first, last + 1):
            bound, same = (
                (upper, equation)
                if i == last
                else (make_integer(i), prove_convertible(make_integer(i)))
            )
            arguments = (
                lower,
                bound,
                body,
                make_expr(f"({i - 1})%Z"),
                same,
                fact,
                self.prove_formula(body(make_integer(i))),
            )
            fact = apply_lemma(
                make_expr(goal.head, lower, bound, body), "forall_in_last", *arguments
            )
        return fact

    def prove_integer(self, term: Expr) -> Fact:
        goal, head, args = make_expr("integer", term), term.head, term.args
        if fact := self._facts.get(goal):
            return fact
        if term.value is not None:
            return apply_lemma(goal, "integer_literal", make_expr(f"{term.head}%Z"))
        with suppress(NotExportableError):
            if head == GROUP:
                return self.prove_integer(*args).restate_as(goal)
            if head in calculus.BINARY_NAMES:
                operands = self.list_integer_arguments(*calculus.split_binary(term))
                return apply_lemma(goal, f"integer_{calculus.BINARY_NAMES[head]}", *operands)
            if head in ("opp", "Rabs", "^"):
                lemma = f"integer_{'pow' if head == '^' else head}"
                return apply_lemma(goal, lemma, *self.list_integer_arguments(args[0]), *args[1:])
            if head == "if_then_else":
                return apply_lemma(
                    goal, "integer_if", args[0], *self.list_integer_arguments(*args[1:])
                )
        if head == "floor":
            return apply_lemma(goal, "integer_floor", *args)
        for fact in self.list_facts("everywhere") if head == CALL else ():
            for index in args[1:]:
                if fact.statement.head == "everywhere":
                    fact = apply_lemma(fact.left(index), fact, index)
            if fact.statement is goal:
                return fact
        if (equation := self.unfold_term(term)).right is not term:
            return apply_lemma(
                goal,
                "integer_rewrite",
                *equation.lemma_arguments,
                self.prove_integer(equation.right),
            )
        difference = self._prove_sign(term - make_expr("floor", term), ZERO, not self.is_evaluating)
        return apply_lemma(goal, "integer_from_floor", term, difference)

    def list_integer_arguments(self, *terms: Expr) -> list[Expr | Fact]:
        """Return each term, followed by the fact that it is an integer."""
        return [part for term in terms for part in (term, self.prove_integer(term))]


def state_range(lower: Expr, index: Expr, upper: Expr) -> list[Expr]:
    bounds = (state_sign(NONNEGATIVE, margin) for margin in (index - lower, upper - index))
    return [make_expr("integer", index), *bounds]
