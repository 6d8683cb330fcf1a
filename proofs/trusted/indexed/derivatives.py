"""Derivatives of indexed terms, with sufficient conditions for them to exist."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, cast

from oddsproof.proofs.trusted.indexed.assertions import drop_inexact_conditions
from oddsproof.proofs.trusted.indexed.binders import (
    Compound,
    bind,
    iter_compounds,
    make_fresh_variable,
    make_function,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    FALSE,
    TRUE,
    Comparison,
    Conjunction,
    Disjunction,
    Existential,
    Formula,
    Ranged,
    SufficientCondition,
    Universal,
    compare,
    conjoin,
    disjoin,
    equate,
)
from oddsproof.proofs.trusted.indexed.operators import (
    Conditional,
    Element,
    FiniteProduct,
    FiniteSum,
    RealPower,
    Recurrence,
    make_conditional,
    make_real_power,
    make_recurrence,
    require_integer,
)
from oddsproof.proofs.trusted.normal_form import UndefinedTermError
from oddsproof.proofs.trusted.signs import Signs
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    NONZERO,
    ONE_TERM,
    POSITIVE,
    ZERO_TERM,
    Abs,
    ExpressionTooLargeError,
    Log,
    Power,
    Sqrt,
    Substitution,
    Term,
    Variable,
    add,
    apply_chain_rule,
    differentiate,
    iter_subterms,
    ln,
)


class Differentiated(NamedTuple):
    """`derivative` is the derivative wherever `condition` holds."""

    derivative: Term
    condition: Formula


class Differentiator:
    """Differentiates with respect to a real variable, or one element of an array.

    If `is_defined_nearby`, the caller separately requires each term to be defined in a neighborhood
    of the point. `leaves` gives the derivatives of further variables.
    """

    def __init__(
        self,
        variable: Variable | Element,
        is_defined_nearby: bool = True,
        leaves: Mapping[Term, Term] | None = None,
    ) -> None:
        self.variable, self.is_defined_nearby = variable, is_defined_nearby
        self.head = variable.operands[0] if isinstance(variable, Element) else variable
        self.leaves = {self.head: ONE_TERM, **(leaves or {})}
        self._cache: dict[Term, Differentiated] = {}

    def __call__(self, term: Term) -> Differentiated:
        if not self.is_varying(term):
            return Differentiated(ZERO_TERM, TRUE)
        if term not in self._cache:
            self._cache[term] = self._differentiate_scalar(self._rewrite_differentiable_abs(term))
        return self._cache[term]

    def is_varying(self, term: Term) -> bool:
        return not term.variables.isdisjoint(self.leaves)

    def get_dependence(self, term: Term) -> Formula:
        """Return a formula without which `term` is constant in the variable."""
        parts = []
        for node in iter_subterms([term]):
            if not node.args and self.is_varying(node):
                if not isinstance(node, Element) or any(map(self.is_varying, node.operands[1:])):
                    return TRUE
                assert isinstance(self.variable, Element)
                pairs = zip(node.operands[1:], self.variable.operands[1:], strict=True)
                parts.append(conjoin(*(equate(*pair) for pair in pairs)))
        return disjoin(*parts)

    def require_nearby(self, formula: Formula) -> Formula:
        """Return a sufficient condition for `formula` to hold in a neighborhood of the point."""
        if isinstance(formula, SufficientCondition):
            return self.require_nearby(formula.operands[0])
        if not self.is_varying(formula):
            return cast("Formula", drop_inexact_conditions(formula))
        if isinstance(formula, Comparison):
            term, signs = formula.constraint
            # A scalar operation is continuous where it is defined, and a compound if it is smooth.
            continuity = (self(node).condition for node in iter_compounds([term]))
            is_strict = conjoin(compare(term, signs & NONZERO), *continuity)
            return disjoin(is_strict, conjoin(self.get_dependence(term).negate(), formula))
        if isinstance(formula, Conjunction | Disjunction):
            return formula.rebuild(*map(self.require_nearby, formula.operands))
        if isinstance(formula, Universal | Existential) and self._has_fixed_range(formula):
            function = make_function(lambda i: self.require_nearby(formula.function(i)))
            return formula.rebuild(formula.lower, formula.upper, function)  # type: ignore[no-any-return]
        return FALSE

    def _has_fixed_range(self, node: Ranged) -> bool:
        return not self.is_varying(node.lower + node.upper)

    def _rewrite_differentiable_abs(self, term: Term) -> Term:
        """Rewrite abs(u) as a conditional if its kink seems to cancel, as in u * abs(u)."""
        for node in iter_subterms([term]):
            if isinstance(node, Abs) and self.is_varying(inner := node.args[0]):
                branches = [Substitution({node: value})(term) for value in (inner, -inner)]
                with suppress(UndefinedTermError, ExpressionTooLargeError):
                    ring = Signs([], [*branches, inner]).ring
                    jump = ring.normalize(branches[0] - branches[1]).numerator
                    root = ring.normalize(inner).numerator
                    if not root.is_constant() and (jump % root**2).is_zero():
                        return make_conditional(compare(inner, POSITIVE), *branches)
        return term

    def _differentiate_scalar(self, term: Term) -> Differentiated:
        leaves, conditions, selected = dict(self.leaves), [], []
        for node in filter(self.is_varying, iter_subterms([term])):
            if isinstance(node, Element) and not any(map(self.is_varying, node.operands[1:])):
                partial_derivative = differentiate(term, node)
                selected.append(
                    make_conditional(self.get_dependence(node), partial_derivative, ZERO_TERM)
                )
            elif isinstance(node, Compound):
                leaves[node], condition = self._differentiate_compound(node)
                conditions.append(condition)
            elif signs := self._get_smooth_signs(node):
                is_smooth = compare(node.args[0], signs)
                conditions.append(disjoin(is_smooth, self.get_dependence(node).negate()))
        return Differentiated(add(apply_chain_rule(term, leaves), *selected), conjoin(*conditions))

    def _get_smooth_signs(self, node: Term) -> int | None:
        """Return the signs of its argument at which `node` is smooth, or None for no condition."""
        if isinstance(node, Abs | Sqrt):
            return NONZERO if isinstance(node, Abs) else POSITIVE
        if self.is_defined_nearby:
            return None
        if isinstance(node, Power) and node.exponent < 0:
            return NONZERO
        return POSITIVE if isinstance(node, Log) else None

    def _differentiate_compound(self, node: Compound) -> Differentiated:
        match node:
            case FiniteSum() | FiniteProduct() if self._has_fixed_range(node):
                return self._differentiate_ranged(node)
            case Conditional():
                return self._differentiate_conditional(*node.operands)
            case RealPower():
                return self._differentiate_power(node)
            case Recurrence() if not self.is_varying(node.index + node.start):
                return self._differentiate_recurrence(node)
        return Differentiated(ZERO_TERM, FALSE)

    def _differentiate_ranged(self, node: Ranged) -> Differentiated:
        (index,), body = node.function.open()
        summand, condition = self(body)
        if isinstance(node, FiniteProduct):
            summand *= node.rebuild(node.lower, index - 1, node.function)
            summand *= node.rebuild(index + 1, node.upper, node.function)
        return Differentiated(
            FiniteSum.build(node.lower, node.upper, bind([index], summand)),
            Universal.build(node.lower, node.upper, bind([index], condition)),
        )

    def _differentiate_conditional(self, test: Formula, *branches: Term) -> Differentiated:
        first, second = map(self, branches)
        cases = [
            conjoin(self.require_nearby(test), first.condition),
            conjoin(self.require_nearby(test.negate()), second.condition),
        ]
        if self.is_varying(test):
            # On the boundary, it suffices that both branches are smooth and agree to first order.
            first, second = map(Differentiator(self.variable, False, self.leaves), branches)
            agreement = equate(*branches), equate(first.derivative, second.derivative)
            cases.append(conjoin(first.condition, second.condition, *agreement))
        derivative = make_conditional(test, first.derivative, second.derivative)
        return Differentiated(derivative, disjoin(*cases))

    def _differentiate_power(self, node: RealPower) -> Differentiated:
        base, exponent = node.operands
        by_base, by_exponent = self(base), self(exponent)
        summands, is_smooth = [], compare(base, POSITIVE)
        if self.is_varying(base):
            summands.append(exponent * make_real_power(base, exponent - 1) * by_base.derivative)
        if self.is_varying(exponent):
            summands.append(ln(base) * node * by_exponent.derivative)
        else:
            has_no_pole = disjoin(compare(base, NONZERO), compare(exponent, NONNEGATIVE))
            is_smooth = disjoin(is_smooth, conjoin(require_integer(exponent), has_no_pole))
        condition = conjoin(by_base.condition, by_exponent.condition, is_smooth)
        return Differentiated(add(*summands), condition)

    def _differentiate_recurrence(self, node: Recurrence) -> Differentiated:
        """The derivatives of a recurrence's terms satisfy a recurrence of the same order."""
        (index, *previous), body = node.step.open()
        derivatives = [make_fresh_variable(Variable) for _ in previous]
        leaves = dict(self.leaves)
        leaves.update(zip(previous, derivatives, strict=True))
        step = Differentiator(self.variable, self.is_defined_nearby, leaves)(body)
        at_terms = Substitution(
            dict(zip(previous, node.list_step_arguments(index)[1:], strict=True))
        )
        initial = [self(value) for value in node.initial_values]
        function = bind([index, *derivatives], at_terms(step.derivative))
        result = make_recurrence(node.index, node.start, function, *(d for d, _ in initial))
        own_terms = dict(zip(derivatives, result.list_step_arguments(index)[1:], strict=True))
        predicate = bind([index], Substitution(own_terms)(at_terms(step.condition)))
        steps = Universal.build(node.start, node.index - len(previous), predicate)
        return Differentiated(result, conjoin(*(condition for _, condition in initial), steps))
