"""A confirmed counterexample as text: its values, the two sides, and why the step fails."""

import re
from contextlib import suppress
from itertools import product
from math import prod
from typing import Any, cast

from flint import ctx

from oddsproof.proofs.checker.client import StepFields
from oddsproof.proofs.checker.goals import Goal
from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.elaboration.scope import Declaration, Scope
from oddsproof.proofs.language.printing import format_node
from oddsproof.proofs.search.case_analysis import make_quotient
from oddsproof.proofs.trusted.indexed.assertions import Assertion, Condition, ConditionalTerm
from oddsproof.proofs.trusted.indexed.formulas import TRUE, Universal
from oddsproof.proofs.trusted.indexed.kernel import IndexedRefutation, check_model
from oddsproof.proofs.trusted.indexed.models import (
    MAX_EXPANDED_TERMS,
    Model,
    UndecidedError,
    make_element_variable,
)
from oddsproof.proofs.trusted.intervals import enclose_terms
from oddsproof.proofs.trusted.kernel import Refutation
from oddsproof.proofs.trusted.points import PRECISION_BITS, Point
from oddsproof.proofs.trusted.printing import format_term
from oddsproof.proofs.trusted.propositions import Proposition
from oddsproof.proofs.trusted.signs import STRICT, Signs
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    ONE_TERM,
    POSITIVE,
    ZERO,
    ExpressionTooLargeError,
    Number,
    Substitution,
    Term,
    Variable,
    collect_variables,
    exp,
    ln,
    make_number,
)

_ORDERS = {
    NEGATIVE: "the left side is less than the right",
    ZERO: "the two sides are equal",
    POSITIVE: "the left side is greater than the right",
}


class Counterexample:
    """A refutation of `goal`. `failure` is the condition that fails, if any."""

    def __init__(self, goal: Goal, refutation: Refutation | IndexedRefutation) -> None:
        self.goal = goal
        self.failure: Condition | None = None
        if isinstance(refutation, IndexedRefutation):
            self.model, self.failure = refutation.model, refutation.failed_condition
        else:
            self.model = Model(refutation.point)
            if guard := refutation.failed_guard:
                proposition = cast("Proposition", goal.proposition)
                left, right, _ = cast("Any", goal.assertion.relation)
                guards = (*proposition.left.guards, *proposition.right.guards)
                self.failure = (*left.conditions, *right.conditions)[guards.index(guard)]
        self.point = self.model.point
        self.evaluator = check_model(self.model)

    def is_true(self, assertion: Assertion) -> bool | None:
        """Return whether `assertion` is defined and true here, or None if that is undecided."""
        try:
            return not self.evaluator.find_violation(assertion)
        except UndecidedError, ExpressionTooLargeError:
            return None

    def describe(self, scope: Scope) -> StepFields:
        goal, relation = self.goal, self.goal.assertion.relation
        assertions = (goal.assertion, *goal.context.theory.assumptions)
        formulas = (f for a in assertions for f in a.list_formulas())
        involved = set(collect_variables(formulas))
        if relation:
            involved |= relation[0].term.variables | relation[1].term.variables
        if not involved.isdisjoint(scope.table.cells):
            involved.update(scope.table.cells)
        values, irrelevant = {}, []
        for declaration in goal.context.declarations:
            for x in self._list_elements(declaration):
                # A variable that the point omits is unconstrained, and nothing depends on it.
                values[x.name] = _format_exact(self.point.values.get(x, ONE_TERM), self.point)
                irrelevant += [x.name] * (declaration.variable not in involved)
        fields: StepFields = {
            "method": "interval Newton" if self.point.unknowns else "exact values",
            "counterexample": values,
            "irrelevant": tuple(irrelevant),
        }
        return fields | (
            self._compare_sides(*relation[:2]) if relation else {"reason": self._explain(scope)}
        )

    def _list_elements(self, declaration: Declaration) -> list[Variable]:
        variable, ranges = declaration
        if not ranges:
            return [variable]
        substitute = Substitution(
            {x: self.point.values.get(x, ONE_TERM) for x in self.goal.context.integers}
        )
        bounds = [[self.evaluator.expand(substitute(bound)) for bound in pair] for pair in ranges]
        if not all(isinstance(bound, Number) for pair in bounds for bound in pair):
            return []
        axes = [range(int(lower.value), int(upper.value) + 1) for lower, upper in bounds]
        if prod(map(len, axes)) > MAX_EXPANDED_TERMS:
            return [
                x
                for x in self.point.values
                if isinstance(x, Variable) and x.name.startswith(f"{variable.name}[")
            ]
        return [make_element_variable(variable, indices) for indices in product(*axes)]

    def _evaluate(self, side: ConditionalTerm) -> Term | None:
        if self.is_true(Assertion(side.conditions, TRUE)):
            with suppress(UndecidedError):
                return self.evaluator.resolve(self.evaluator.expand(side.term))
        return None

    def _compare_sides(self, left: ConditionalTerm, right: ConditionalTerm) -> StepFields:
        first, second = self._evaluate(left), self._evaluate(right)
        order = self.point.infer_signs(first - second) if first and second else ANY
        reason = _ORDERS.get(order, "the relation fails")
        if self.failure:
            side = "left" if self.failure in left.conditions else "right"
            reason = f"the {side} side is undefined, as {self.failure.message}"
        for digits in (6, 12, 18, 30, 60):
            sides = self._format_side(first, digits), self._format_side(second, digits)
            if order not in STRICT or sides[0] != sides[1]:
                break
        return {"reason": reason, "sides": sides}

    def _format_side(self, term: Term | None, digits: int) -> str:
        if term is None:
            return "undefined"
        if self.point.infer_signs(term) == ZERO:
            return "0"
        return _format_decimal(self.point.substitute(term), self.point, digits)

    def _explain(self, scope: Scope) -> str:
        """Say which part of a compound statement fails."""
        if self.failure:
            return f"it is undefined, as {self.failure.message}"
        formula = self.goal.statement.formula
        with suppress(syntax.SourceError):
            match formula:
                case syntax.Implication(first, second) | syntax.Equivalence(first, second):
                    if not self.is_true(scope.elaborate_step(first)):
                        first, second = second, first
                    return f"`{format_node(first)}` holds, but `{format_node(second)}` does not"
                case syntax.Conjunction(operands):
                    for part in operands:
                        if self.is_true(scope.elaborate_step(part)) is False:
                            return f"`{format_node(part)}` does not hold"
        universal = self.goal.assertion.formula
        if isinstance(formula, syntax.ForAll) and isinstance(universal, Universal):
            lower, upper = (int(self.evaluator.expand(b).value) for b in universal.operands[:2])
            for index in range(lower, upper + 1):
                if self.is_true(Assertion((), universal.function(make_number(index)))) is False:
                    return f"it does not hold at {formula.variable} = {index}"
        return "it does not hold"


def _simplify_constant(value: Term) -> Term:
    """Return the shortest of `value`, its normal form, and its normal form as one logarithm."""
    if value.variables or not value.args:
        return value
    try:
        ring = Signs([], [value, exp(value)]).ring
        normal, exponential = (make_quotient(ring, *ring.normalize(t)) for t in (value, exp(value)))
    except ExpressionTooLargeError:
        return value
    forms = [normal, ln(exponential), value]
    return min(forms, key=lambda form: (not isinstance(form, Number), len(format_term(form))))


def _format_exact(value: Term, point: Point) -> str:
    if value.variables:
        return _format_decimal(value, point, 30)
    return format_term(_simplify_constant(value), max_length=10**6)


def _format_decimal(value: Term, point: Point, digits: int) -> str:
    for bits in (PRECISION_BITS, 8192):
        with ctx.workprec(bits):
            (ball,) = enclose_terms([value], point.box)
            if ball.rel_accuracy_bits() > 20:
                break
    else:
        return "too extreme to show"
    text: str = ball.mid().str(min(digits, ball.rel_accuracy_bits() * 3 // 10), radius=False)
    return re.sub(r"\.?0*(?=e|$)", "", text, count=1) if "." in text else text
