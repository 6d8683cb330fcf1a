"""Connect a statement's limits to the kernel's, which are all at +oo: x is -y, or a +- 1/y."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import TYPE_CHECKING

from oddsproof.proofs.export.canonical import apply_equivalence, prove_same
from oddsproof.proofs.export.expressions import (
    AND,
    FALSE,
    ONE,
    TRUE,
    Expr,
    NotExportableError,
    bind_variable,
    combine_operands,
    make_expr,
    make_function,
    make_variable,
)
from oddsproof.proofs.export.facts import (
    Fact,
    abstract_fact,
    abstract_proof,
    apply_lemma,
    chain_equations,
    conjoin_facts,
    derive_equation,
    flip_equation,
    make_hypothesis,
)

if TYPE_CHECKING:
    from oddsproof.proofs.export.context import Context

REALS, INTEGERS = make_expr("to_infinity"), make_expr("integers_to_infinity")
LIMIT_HEADS = ("tends", "converges", "eventually_at")


def _reduce_approach(formula: Expr) -> Fact:
    """Return `at_infinity <-> formula`, for `tends` or `eventually_at` with another approach."""
    approach, function, *rest = formula.args
    paths = [make_function(lambda y: function(-y))]
    if approach.args:
        (a,) = approach.args
        paths = [make_function(lambda y: function(make_expr(op, a, ONE / y))) for op in "+-"]  # noqa: B023
    domain = INTEGERS if approach.head.startswith("integers") else REALS
    reduced = combine_operands(
        AND, (make_expr(formula.head, domain, path, *rest) for path in paths)
    )
    lemma = f"{formula.head.removesuffix('_at')}_{approach.head}"
    return apply_lemma(make_expr("<->", reduced, formula), lemma, *approach.args, function, *rest)


def _state_own_limit(approach: Expr, function: Expr) -> Expr:
    return make_expr(
        "tends", approach, function, make_expr("Finite", make_expr("limit", approach, function))
    )


def list_consequences(fact: Fact) -> list[Fact]:
    """Return the kernel's forms of a fact whose head is in `LIMIT_HEADS`."""
    head, (approach, function, *rest) = fact.statement.head, fact.statement.args
    if head == "converges":
        return [
            apply_lemma(
                _state_own_limit(approach, function), "converges_tends", *fact.lemma_arguments
            )
        ]
    if approach not in (REALS, INTEGERS):
        return [apply_equivalence(_reduce_approach(fact.statement), fact, is_reversed=True)]
    if head == "tends" and rest[0].args:
        arguments = approach, function, rest[0].args[0], fact
        return [apply_lemma(_state_own_limit(approach, function), "tends_limit", *arguments)]
    return []


def generalize_eventually(
    approach: Expr, variable: Expr, sources: Sequence[tuple[Fact, Fact]], fact: Fact
) -> Fact:
    """Return that `fact` eventually holds. `sources` pair hypotheses with their `eventually_at`."""
    used = [pair for pair in sources if pair[0].proof in fact.proof.free]
    for hypothesis, _ in reversed(used):
        fact = abstract_fact(
            make_expr("->", hypothesis.statement, fact.statement), [hypothesis], fact
        )
    formula = fact.statement
    statement = make_expr("eventually_at", approach, bind_variable(variable, formula))
    result = apply_lemma(
        statement, "eventually_always", *statement.args, abstract_proof([variable], fact)
    )
    for _, source in used:
        formula = formula.args[1]
        statement = make_expr("eventually_at", approach, bind_variable(variable, formula))
        arguments = *source.statement.args, statement.args[1]
        result = apply_lemma(statement, "eventually_apply", *arguments, result, source)
    return result


def prove_eventually_integer() -> Fact:
    predicate = make_function(lambda y: make_expr("integer", y))
    return apply_lemma(make_expr("eventually_at", INTEGERS, predicate), "eventually_integer")


def _iter_limits(context: Context, approach: Expr, function: Expr) -> Iterator[Fact]:
    """Yield each known fact `tends approach function limit`."""
    if approach not in (REALS, INTEGERS):
        reduced = _reduce_approach(make_expr("tends", approach, function, TRUE)).left
        for fact in _iter_limits(
            context, *(reduced.args[0] if reduced.head == AND else reduced).args[:2]
        ):
            with suppress(NotExportableError):
                yield prove_limit(
                    context, make_expr("tends", approach, function, fact.statement.args[2])
                )
        return
    y = make_variable()
    for fact in context.list_facts("tends"):
        known_approach, known, limit = fact.statement.args
        if known_approach is approach and known is function:
            yield fact
        elif known_approach is approach:
            with suppress(NotExportableError):
                first, second = (context.unfold_term(f(y)) for f in (function, known))
                equation = chain_equations(
                    first, prove_same(first.right, second.right), flip_equation(second)
                )
                equal = generalize_eventually(approach, y, [], equation)
                yield apply_lemma(
                    make_expr("tends", approach, function, limit),
                    "tends_eventually",
                    *fact.lemma_arguments,
                    function,
                    equal,
                )


def prove_limit(context: Context, goal: Expr) -> Fact:
    """Prove a formula whose head is in `LIMIT_HEADS`."""
    approach, function, *rest = goal.args
    if goal.head != "converges" and approach not in (REALS, INTEGERS):
        equivalence = _reduce_approach(goal)
        parts = equivalence.left.args if equivalence.left.head == AND else [equivalence.left]
        return apply_equivalence(
            equivalence, conjoin_facts([prove_limit(context, e) for e in parts])
        )
    if goal.head == "eventually_at":
        y, known = make_variable(), [*context.list_facts(goal.head), prove_eventually_integer()]
        sources = [
            (make_hypothesis(fact.right(y)), fact) for fact in known if fact.left is approach
        ]
        fact = context.assume_facts(*(hypothesis for hypothesis, _ in sources)).prove_formula(
            function(y)
        )
        return generalize_eventually(approach, y, sources, fact)
    for fact in _iter_limits(context, approach, function):
        if fact.statement is goal:
            return fact
        limit = fact.statement.args[2]
        if limit.args and goal.head == "converges":
            return apply_lemma(goal, "tends_converges", approach, function, *limit.args, fact)
        with suppress(NotExportableError):
            if limit.args and rest[0].args:
                equation = context.prove_formula(
                    make_expr("=", *limit.args, *rest[0].args), is_quick=context.is_evaluating
                )
                return apply_lemma(
                    goal,
                    "tends_rewrite",
                    approach,
                    function,
                    *limit.args,
                    fact,
                    *rest[0].args,
                    equation,
                )
    raise NotExportableError("a limit of its statement was not derived from the certificate")


def unfold_limit(context: Context, term: Expr) -> Fact | None:
    """Return an equation from `limit approach function` to its value, or to a limit at +oo."""
    if term.args[0] in (REALS, INTEGERS) and not context.is_evaluating:
        return None
    for fact in _iter_limits(context, *term.args):
        for value in fact.statement.args[2].args:
            is_unevaluated = value.head == "limit" and (
                context.is_evaluating or value.args[0] not in (REALS, INTEGERS)
            )
            if not is_unevaluated:
                return derive_equation(term, value, "limit_value", *term.args, value, fact)
    return None


def compare_limits(first: Fact, second: Fact) -> Fact:
    """Return what the uniqueness of a limit gives, for two facts about one function."""
    a, b = first.statement.args[2], second.statement.args[2]
    statement = make_expr("=", *a.args, *b.args) if a.args and b.args else TRUE if a is b else FALSE
    return apply_lemma(statement, "tends_same", *first.lemma_arguments, b, second)


def refute_limit(context: Context, formula: Expr) -> Fact:
    """Prove `~ formula`, since it contradicts a known limit."""
    hypothesis = make_hypothesis(formula)
    inner = context.assume_facts(hypothesis)
    for fact in inner.list_facts("tends"):
        same = (
            _iter_limits(inner, *fact.statement.args[:2]) if fact.left in (REALS, INTEGERS) else ()
        )
        inner = inner.assume_facts(*(compare_limits(*pair) for pair in combinations(same, 2)))
    for approach in (REALS, INTEGERS) if formula.head == "eventually_at" else ():
        with suppress(NotExportableError):
            never = prove_limit(
                inner, make_expr(formula.head, approach, make_function(lambda _: FALSE))
            )
            inner = inner.assume_facts(apply_lemma(FALSE, "eventually_false", approach, never))
    return abstract_fact(make_expr("~", formula), [hypothesis], inner.prove_false())
