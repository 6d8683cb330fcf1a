"""Find a small change that makes a refuted step true. A hint is given only once it is proved."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations, islice, product
from typing import Any

from oddsproof.proofs.checker.counterexamples import Counterexample
from oddsproof.proofs.checker.decision import ContradictionError, Decider, Undecided
from oddsproof.proofs.checker.goals import Goal, StepContext
from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.elaboration.scope import Scope
from oddsproof.proofs.language.printing import format_node
from oddsproof.proofs.language.syntax import Expression, Node, SourceError
from oddsproof.proofs.trusted.indexed.assertions import (
    Assertion,
    Condition,
    ConditionalTerm,
    drop_inexact_conditions,
    relate,
)
from oddsproof.proofs.trusted.indexed.binders import Array
from oddsproof.proofs.trusted.indexed.formulas import (
    Comparison,
    Disjunction,
    compare,
    equate,
    quantify,
)
from oddsproof.proofs.trusted.indexed.kernel import IndexedTheorem
from oddsproof.proofs.trusted.indexed.operators import make_element, make_sum
from oddsproof.proofs.trusted.kernel import Theorem
from oddsproof.proofs.trusted.printing import format_term
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Term,
)
from oddsproof.proofs.trusted.time_limits import get_cpu_time

_ALTERNATIVE_OPERATORS: dict[str, tuple[syntax.RelationOperator, ...]] = {
    "<": ("<=", ">"),
    ">": (">=", "<"),
    "<=": (">=",),
    ">=": ("<=",),
}
_MAX_EDITS = 60
_MAX_QUOTE_LENGTH = 60
_ONE = syntax.Number("1")


def find_hint(scope: Scope, counterexample: Counterexample, deadline: float) -> str | None:
    goal, decider = counterexample.goal, Decider(is_quick=True)

    def is_provable(context: StepContext, assertion: Assertion) -> bool:
        candidate = Goal(goal.statement, context, assertion, context.lower(assertion))
        with suppress(ContradictionError):
            is_entailed = decider.decide(candidate, None, deadline) == Undecided(is_entailed=True)
            witness = is_entailed and (
                counterexample.model
                if context is goal.context
                else decider.find_witness(context, deadline)
            )
            if witness:
                return isinstance(
                    Decider(is_quick=True).decide(candidate, witness, deadline + 1),
                    Theorem | IndexedTheorem,
                )
        return False

    is_limit = any(isinstance(node, syntax.Limit) for node in syntax.walk_tree(goal.statement))
    for hint, formula in _iter_edits(goal.statement.formula, bool(counterexample.failure)):
        if get_cpu_time() > deadline:
            return None
        with suppress(SourceError):
            assertion = scope.elaborate_step(formula)
            truth = counterexample.is_true(assertion)
            if (truth or (truth is None and is_limit)) and is_provable(goal.context, assertion):
                return hint
    for hint, assertions in _iter_assumptions(scope, counterexample):
        if get_cpu_time() > deadline:
            return None
        if all(map(counterexample.is_true, assertions)):
            continue
        if is_provable(goal.context.assume(goal.statement, assertions), goal.assertion):
            return f"It holds if {hint}."
    return None


def _iter_edits(formula: syntax.Formula, is_undefined: bool) -> Iterator[tuple[str, Any]]:
    yield from islice(_iter_nested(formula, _iter_index_edits), _MAX_EDITS)
    if is_undefined:
        return
    match formula:
        case syntax.Equivalence(left, right):
            for first, second in ((left, right), (right, left)):
                hint = f"It holds in one direction: {_quote(first)} implies {_quote(second)}."
                yield hint, syntax.Implication(first, second)
        case syntax.Implication(premise, conclusion):
            yield "The converse holds.", syntax.Implication(conclusion, premise)
        case syntax.Relation("=", left, right):
            negated, inverted = syntax.Negation(right), _invert(right)
            yield "A sign is flipped: one side is minus the other.", replace(formula, right=negated)
            yield (
                "A ratio is inverted: one side is 1 over the other.",
                replace(formula, right=inverted),
            )
            for side in (right, left):
                for hint, node in islice(_iter_nested(side, _iter_typo_edits), _MAX_EDITS):
                    yield hint, _replace_child(formula, side, node)
        case syntax.Relation(operator):
            for other in _ALTERNATIVE_OPERATORS.get(operator, ()):
                yield (
                    f"It holds with {other} in place of {operator}.",
                    replace(formula, operator=other),
                )


def _iter_nested(
    node: Node, iter_edits: Callable[[Any], Iterator[tuple[str, Node]]]
) -> Iterator[tuple[str, Node]]:
    """Yield `node` with one edit applied at its root or below it, innermost first."""
    children = syntax.list_children(node)
    # The right side is usually the new work, and so the likelier to have the error.
    for child in children[::-1] if isinstance(node, syntax.Relation) else children:
        for hint, edited in _iter_nested(child, iter_edits):
            yield hint, _replace_child(node, child, edited)
    yield from iter_edits(node)


def _replace_child(node: Node, old: Node, new: Node) -> Node:
    return syntax.map_children(node, lambda child: new if child is old else child)


def _quote(node: Any) -> str:
    text = format_node(node)
    return f"`{text if len(text) <= _MAX_QUOTE_LENGTH else text[:_MAX_QUOTE_LENGTH] + '...'}`"


def _invert(node: Expression) -> Expression:
    return syntax.Product("*/", (_ONE, node))


def _shift(node: Expression, operator: str) -> Expression:
    """Return `node` plus or minus 1, simplified."""
    match node:
        case syntax.Number(text) if text.isdigit() and (operator == "+" or int(text)):
            return syntax.Number(str(int(text) + int(f"{operator}1")))
        case syntax.Sum(operators, (operand, syntax.Number("1"))) if operators[1] != operator:
            return operand
    return syntax.Sum(f"+{operator}", (node, _ONE))


def _iter_index_edits(node: Node) -> Iterator[tuple[str, Node]]:
    """Yield `node` with a bound, an index or a variable exponent off by one."""
    parts: Sequence[tuple[str, Expression]] = ()
    match node:
        case syntax.Range(lower, upper):
            parts = ("the upper bound", upper), ("the lower bound", lower)
        case syntax.Element(name, indices):
            parts = [(f"the index of `{name}`", index) for index in indices]
        case syntax.Power(_, exponent) if not isinstance(exponent, syntax.Number):
            parts = [("the exponent", exponent)]
    for (role, part), operator in product(parts, "+-"):
        shifted = _shift(part, operator)
        hint = f"It holds if {role} is {_quote(shifted)}, not {_quote(part)}."
        yield hint, _replace_child(node, part, shifted)


def _iter_typo_edits(node: Node) -> Iterator[tuple[str, Node]]:
    match node:
        case syntax.Product(operators, operands) if "/" in operators:
            yield f"It holds if the ratio {_quote(node)} is inverted.", _invert(node)
            if isinstance(divisor := operands[operators.index("/")], syntax.Name | syntax.Sum):
                for shifted in (_shift(divisor, operator) for operator in "+-"):
                    hint = f"It holds if the divisor is {_quote(shifted)}, not {_quote(divisor)}."
                    yield hint, _replace_child(node, divisor, shifted)
        case syntax.Negation(operand):
            yield f"It holds without the - in {_quote(node)}.", operand
        case syntax.Complement(operand):
            yield f"It holds without the ~ in {_quote(node)}.", operand
        case syntax.Probability(event, condition) if condition:
            yield (
                f"It holds if the events in {_quote(node)} swap sides of the |.",
                syntax.Probability(condition, event),
            )
        case syntax.IndexedSum(variable, bounds, body):
            yield (
                f"It holds if {_quote(node)} is a product.",
                syntax.IndexedProduct(variable, bounds, body),
            )
        case syntax.IndexedProduct(variable, bounds, body):
            yield f"It holds if {_quote(node)} is a sum.", syntax.IndexedSum(variable, bounds, body)
        case syntax.Sum(operands=terms) | syntax.Call("exp" | "logistic", terms):
            for term in terms:
                hint = f"It holds if the sign of the term {_quote(term)} is flipped."
                yield hint, _replace_child(node, term, syntax.Negation(term))


def _assert_sign(term: Term, signs: int, conditions: Sequence[Condition] = ()) -> list[Assertion]:
    return [relate(ConditionalTerm(term, tuple(conditions)), ConditionalTerm(ZERO_TERM), signs)]


def _iter_assumptions(
    scope: Scope, counterexample: Counterexample
) -> Iterator[tuple[str, list[Assertion]]]:
    """Yield assumptions that authors tend to omit, each with its description."""
    context, assertion = counterexample.goal.context, counterexample.goal.assertion
    used = assertion.goal.variables
    for variable, minimum in product(context.integers, range(3)):
        if variable in used:
            yield (
                f"you assume {variable.name} >= {minimum}",
                _assert_sign(variable - minimum, NONNEGATIVE),
            )
    if failure := counterexample.failure:
        formula = drop_inexact_conditions(failure.formula)
        formula = (
            formula.operands[0]
            if isinstance(formula, Disjunction) and formula.operands
            else formula
        )
        if isinstance(formula, Comparison) and len(text := str(formula)) < _MAX_QUOTE_LENGTH:
            earlier = assertion.conditions[: assertion.conditions.index(failure)]
            yield f"you assume {text}", _assert_sign(*formula.constraint, earlier)
            return
    declarations = [
        d
        for d in context.declarations
        if d.variable in used and d.variable not in scope.table.cells
    ]
    for variable, ranges in sorted(declarations, key=lambda d: d.variable.name)[:4]:
        if not ranges:
            yield f"you assume {variable.name} > 0", _assert_sign(variable, POSITIVE)
        elif len(ranges) == 1 and isinstance(variable, Array):
            ((lower, upper),), element = ranges, partial(make_element, variable)
            bounds = f"{format_term(lower)}..{format_term(upper)}"
            positive = quantify(lower, upper, lambda i, x=element: compare(x(i), POSITIVE))  # type: ignore[misc]
            yield f"every {variable.name}[i] is positive", [Assertion((), positive)]
            total = make_sum(lower, upper, element)
            yield (
                f"you assume sum(i = {bounds}, {variable.name}[i]) = 1",
                [Assertion((), equate(total, ONE_TERM))],
            )
    for first, second in combinations(context.integers, 2):
        if {first, second} <= used:
            yield f"you assume {first.name} != {second.name}", _assert_sign(first - second, NONZERO)
    if assertion.formula.tag == ZERO and not used.isdisjoint(scope.table.cells):
        yield from _iter_independence_assumptions(scope)


def _iter_independence_assumptions(scope: Scope) -> Iterator[tuple[str, list[Assertion]]]:
    table = scope.table
    events = {name: table.select_cells(name) for name in table.names}
    # The outcome tends to be declared first, and it is the cues that tend to be independent.
    for x, y in list(combinations(events, 2))[::-1] if len(events) <= 4 else []:
        text, pair = f"{x} is also independent of {y}", [events[x], events[y]]
        yield text, table.assert_independence(pair, table.all_cells)
        for z in (z for z in events if z not in (x, y)):
            given = table.assert_independence(pair, events[z])
            given_not = table.assert_independence(pair, table.all_cells - events[z])
            yield f"{text} given {z}", given
            yield f"{text} given ~{z}", given_not
            yield f"{text} given {z}, and given ~{z}", given + given_not
