"""Evaluate indexed terms and formulas at exact values, to confirm witnesses and counterexamples."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from flint import ctx, fmpq

from oddsproof.proofs.trusted.indexed.assertions import Assertion, Condition
from oddsproof.proofs.trusted.indexed.binders import (
    Compound,
    IntegerArray,
    IntegerVariable,
    is_integer,
)
from oddsproof.proofs.trusted.indexed.derivations import Derivation
from oddsproof.proofs.trusted.indexed.formulas import (
    FALSE,
    TRUE,
    Comparison,
    Conjunction,
    Disjunction,
    Eventually,
    Existential,
    Formula,
    Infinity,
    Ranged,
    SufficientCondition,
    Tends,
    Universal,
    conjoin,
    disjoin,
    tends_to,
)
from oddsproof.proofs.trusted.indexed.operators import (
    Conditional,
    Element,
    FiniteProduct,
    FiniteSum,
    Floor,
    LimitValue,
    RealPower,
    Recurrence,
    make_real_power,
)
from oddsproof.proofs.trusted.intervals import enclose_terms
from oddsproof.proofs.trusted.points import PRECISION_BITS, Point
from oddsproof.proofs.trusted.signs import PRODUCT_SIGNS, STRICT, is_subset
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Abs,
    ExpressionTooLargeError,
    Number,
    Power,
    Sqrt,
    Term,
    Variable,
    absolute,
    add,
    differentiate,
    exp,
    intern_node,
    iter_conditions,
    iter_subterms,
    ln,
    make_number,
    multiply,
    replace_args,
)

MAX_EXPANDED_TERMS = 20_000


class Model(NamedTuple):
    """A value for each variable and array element.

    `limits` has closed derivations about the limits that evaluation meets. Each is paired with its
    `LimitValue` or `Eventually` node, with the values substituted.
    """

    point: Point
    limits: tuple[tuple[Compound, Derivation], ...] = ()


def make_element_variable(array: Variable, indices: Iterable[object]) -> Variable:
    sort = IntegerVariable if isinstance(array, IntegerArray) else Variable
    return intern_node(sort, (), f"{array.name}[{', '.join(map(str, indices))}]")


class Expansion:
    """Substitutes `values`, and expands the nodes whose bounds or indices are constant."""

    def __init__(self, values: Mapping[Term, Term]) -> None:
        self._values = values
        self._cache = dict(values)
        self._sequences: dict[tuple[Term, ...], list[Term]] = {}
        self._term_count = 0

    def __call__(self, term: Term) -> Any:
        cache = self._cache
        for node in iter_subterms([term], cache):
            if isinstance(node, Compound):
                cache[node] = self._expand_compound(node)
            else:
                cache[node] = replace_args(node, tuple([cache[arg] for arg in node.args]))
        return cache[term]

    def _list_indices(self, lower: Number, upper: Number) -> list[Term]:
        self._term_count += max(0, int(upper.value - lower.value) + 1)
        if self._term_count > MAX_EXPANDED_TERMS:
            raise ExpressionTooLargeError
        return [make_number(i) for i in range(int(lower.value), int(upper.value) + 1)]

    def _expand_compound(self, node: Compound) -> Term:
        if isinstance(node, Element):
            array, indices = node.operands[0], [self(index) for index in node.operands[1:]]
            if all(isinstance(index, Number) for index in indices):
                variable = make_element_variable(array, (index.value for index in indices))
                return self._values.get(variable, variable)
        elif isinstance(node, Ranged | Recurrence):
            first, second = map(self, node.operands[:2])
            if isinstance(first, Number) and isinstance(second, Number):
                if isinstance(node, Recurrence):
                    return self._unroll_recurrence(node, first, second)
                parts = [self(node.function(i)) for i in self._list_indices(first, second)]
                return _COMBINERS[type(node)](*parts)
        return node.map_operands(self)

    def _unroll_recurrence(self, node: Recurrence, index: Number, start: Number) -> Term:
        if index.value < start.value:
            return ZERO_TERM
        order, offset = len(node.initial_values), int(index.value - start.value)
        terms = self._sequences.setdefault(node.operands[1:], [*map(self, node.initial_values)])
        first = make_number(start.value + len(terms) - order)
        for t in self._list_indices(first, make_number(index.value - order)):
            terms.append(self(node.step(t, *terms[-order:])))
        return terms[offset]


_COMBINERS: dict[type, Callable[..., Term]] = {
    FiniteSum: add,
    FiniteProduct: multiply,
    Universal: conjoin,
    Existential: disjoin,
}


class UndecidedError(Exception):
    """Evaluation cannot determine a value."""


class Evaluator:
    """Three-valued evaluation at `point`.

    `get_limit_fact` returns a formula that has been proved about a closed `LimitValue` or
    `Eventually` node, or None.
    """

    def __init__(
        self, point: Point, get_limit_fact: Callable[[Compound], Formula | None] = lambda _: None
    ) -> None:
        self.point, self._get_limit_fact = point, get_limit_fact
        integers = {x: v for x, v in point.values.items() if isinstance(x, IntegerVariable)}
        self.is_valid = point.exists and all(
            isinstance(value, Number) and is_integer(value) for value in integers.values()
        )
        self.expand = Expansion(dict(integers.items()))
        self._resolved: dict[Term, Term] = {}

    def find_violation(self, assertion: Assertion) -> Condition | Formula | None:
        """Return the first false condition, else the formula if it is false, else None.

        Raise UndecidedError if evaluation does not determine which.
        """
        parts: list[Condition | Formula] = [*assertion.conditions, assertion.formula]
        for part in parts:
            truth = self.decide(self.expand(part.formula if isinstance(part, Condition) else part))
            if truth is None:
                raise UndecidedError
            if not truth:
                return part
        return None

    def decide(self, formula: Formula) -> bool | None:
        """Return the truth value of an expanded `formula`, or None if it is not determined."""
        if isinstance(formula, Conjunction | Disjunction):
            absorbing, is_determined = isinstance(formula, Disjunction), True
            for truth in map(self.decide, formula.operands):
                if truth is absorbing:
                    return truth
                is_determined &= truth is not None
            return not absorbing if is_determined else None
        with suppress(UndecidedError):
            match formula:
                case Comparison(constraint=(term, allowed)):
                    signs = self.get_signs(self.resolve(term))
                    return True if is_subset(signs, allowed) else None if signs & allowed else False
                case SufficientCondition(operands=(sufficient, *derivative)):
                    if self.decide(sufficient):
                        return True
                    return False if derivative and self._is_nondifferentiable(*derivative) else None
                case Eventually():
                    closed = self._substitute_point(formula)
                    fact = closed if closed in (TRUE, FALSE) else self._get_limit_fact(closed)
                    if closed is not FALSE and fact is closed:
                        return True
                    return False if closed is FALSE or fact is closed.negate() else None
                case Tends(operands=(function, LimitValue(operands=(same,)))) if same is function:
                    closed = self._substitute_point(function)
                    fact = self._get_limit_fact(limit := LimitValue.intern(closed))
                    if isinstance(fact, Tends) and fact.operands[0] is closed:
                        return not isinstance(fact.limit, Infinity)
                    return False if fact is tends_to(closed, limit).negate() else None
        return None

    def get_signs(self, term: Term) -> int:
        """Return the possible signs of a scalar `term`."""
        if not all(map(self.point.satisfies, iter_conditions(term))):
            raise UndecidedError
        return self.point.infer_signs(term)

    def resolve(self, term: Term) -> Term:
        """Return a scalar term that has the value of the expanded `term`."""
        resolved = self._resolved
        for node in iter_subterms([term], resolved):
            resolved[node] = self._resolve_node(
                replace_args(node, tuple([resolved[arg] for arg in node.args]))
            )
        return resolved[term]

    def _resolve_node(self, node: Term) -> Term:
        match node:
            case Conditional(operands=(test, if_true, if_false)):
                if (truth := self.decide(test)) is not None:
                    return self.resolve(if_true if truth else if_false)
            case RealPower():
                return self._resolve_power(*map(self.resolve, node.operands))
            case Floor():
                return self._resolve_floor(self.resolve(node.operands[0]))
            case LimitValue():
                closed = self._substitute_point(node)
                fact = self._get_limit_fact(closed)
                if isinstance(fact, Tends) and fact.operands[0] is closed.operands[0]:
                    limit = fact.limit
                    if not isinstance(limit, Infinity) and limit is not closed:
                        return self.resolve(self.expand(limit))
            case _ if not isinstance(node, Compound):
                return node
        raise UndecidedError

    def _resolve_floor(self, term: Term) -> Term:
        if self.get_signs(term) != ANY:
            with ctx.workprec(PRECISION_BITS):
                (ball,) = enclose_terms([self.point.substitute(term)], self.point.box)
                estimate = (ball.mid().fmpq() + fmpq(1, 2)).floor() if abs(ball) < 2**64 else 0
            for floor in (make_number(int(estimate)), make_number(int(estimate) - 1)):
                is_below = is_subset(self.get_signs(term - floor), NONNEGATIVE)
                if is_below and self.get_signs(floor + 1 - term) == POSITIVE:
                    return floor
        raise UndecidedError

    def _resolve_power(self, base: Term, exponent: Term) -> Term:
        base_signs = self.get_signs(base)
        if base_signs == POSITIVE:
            return exp(exponent * ln(base))
        if base_signs == ZERO and self.get_signs(exponent) == POSITIVE:
            return ZERO_TERM
        floor = self._resolve_floor(exponent)
        power = make_real_power(base, floor)
        if self.get_signs(exponent - floor) != ZERO or isinstance(power, RealPower):
            raise UndecidedError
        return power

    def _substitute_point(self, node: Compound) -> Any:
        closed = Expansion(self.point.values)(node)
        if closed.variables:
            raise UndecidedError
        return closed

    def _is_nondifferentiable(self, function: Term, variable: Term) -> bool:
        """Return whether `function` is undefined on a side, or its one-sided expansions differ."""
        if type(variable) is not Variable:
            return False
        try:
            sides = [_OneSidedEvaluator(self, variable, s).resolve(function) for s in STRICT]
        except _UndefinedNearbyError:
            return True
        if not all(self.point.satisfies(c) for f in sides for c in iter_conditions(f, variable)):
            return False
        jumps = [side - self.resolve(function) for side in sides]
        jumps.append(differentiate(sides[0] - sides[1], variable))
        return any(self.get_signs(jump) in STRICT for jump in jumps)


class _UndefinedNearbyError(Exception):
    pass


class _OneSidedEvaluator(Evaluator):
    """Resolves terms just beside the point, on the `side` of its value of `variable`."""

    def __init__(self, center: Evaluator, variable: Variable, side: int) -> None:
        super().__init__(center.point)
        self._variable, self._side = variable, side

    def get_signs(self, term: Term) -> int:
        signs = super().get_signs(term)
        if self._variable not in term.variables:
            return signs
        if not all(map(self.point.satisfies, iter_conditions(term, self._variable))):
            raise UndecidedError
        if signs == ZERO:
            slope_signs = super().get_signs(differentiate(term, self._variable))
            signs = PRODUCT_SIGNS[slope_signs][self._side]
        if signs not in STRICT:
            raise UndecidedError
        return signs

    def _resolve_node(self, node: Term) -> Term:
        if self._variable not in node.variables:
            return super()._resolve_node(node)
        if (
            isinstance(node, Sqrt)
            and isinstance(square := node.args[0], Power)
            and square.exponent == 2
        ):
            node = absolute(square.args[0])
        if isinstance(node, Abs) and (signs := self.get_signs(node.args[0])) in STRICT:
            return node.args[0] if signs == POSITIVE else -node.args[0]
        is_root = isinstance(node, RealPower) and isinstance(exponent := node.operands[1], Number)
        if isinstance(node, Sqrt) or (is_root and not is_integer(exponent)):
            radicand = node.operands[0] if isinstance(node, RealPower) else node.args[0]
            if self.get_signs(self.resolve(radicand)) == NEGATIVE:
                raise _UndefinedNearbyError
        return super()._resolve_node(node)
