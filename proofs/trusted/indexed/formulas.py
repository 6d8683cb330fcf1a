"""First-order formulas in negation normal form. They are nodes, so substitution applies to them.

Every term has a value in this logic, as in Coq: 1 / 0, ln(0) and sqrt(-1) are 0. A statement's
conditions for being defined are separate formulas.
"""

from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any

from oddsproof.proofs.trusted.cases import require
from oddsproof.proofs.trusted.indexed.binders import (
    Compound,
    IntegerVariable,
    Lambda,
    canonicalize_integer,
    is_integer,
    make_function,
)
from oddsproof.proofs.trusted.signs import get_sign
from oddsproof.proofs.trusted.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Constraint,
    Number,
    Term,
    Variable,
)


class Formula(Compound):
    def negate(self) -> Formula:
        return Negation.intern(self)


class Comparison(Formula):
    """The sign of `term` is in the mask `signs`."""

    @property
    def constraint(self) -> Constraint:
        return Constraint(self.operands[0], self.tag)

    def rebuild(self, *operands: Any) -> Formula:
        return compare(operands[0], self.tag)

    def negate(self) -> Formula:
        return compare(*self.constraint.negate())


class Conjunction(Formula):
    def rebuild(self, *operands: Any) -> Formula:
        return conjoin(*operands)

    def negate(self) -> Formula:
        return disjoin(*(operand.negate() for operand in self.operands))


class Disjunction(Formula):
    def rebuild(self, *operands: Any) -> Formula:
        return disjoin(*operands)

    def negate(self) -> Formula:
        return conjoin(*(operand.negate() for operand in self.operands))


TRUE, FALSE = Conjunction.intern(), Disjunction.intern()


class Ranged(Compound):
    """A node that applies `function` to each integer from `lower` to `upper`, inclusive."""

    @property
    def lower(self) -> Term:
        return self.operands[0]  # type: ignore[no-any-return]

    @property
    def upper(self) -> Term:
        return self.operands[1]  # type: ignore[no-any-return]

    @property
    def function(self) -> Lambda:
        return self.operands[2]  # type: ignore[no-any-return]

    @classmethod
    def build(cls, lower: Term, upper: Term, function: Lambda) -> Any:
        sorts = [type(parameter) for parameter in function.parameters]
        require(sorts == [IntegerVariable], "function must have one integer parameter")
        if function.operands[0] is {Universal: TRUE, Existential: FALSE}.get(cls):
            return function.operands[0]
        return cls.intern(canonicalize_integer(lower), canonicalize_integer(upper), function)

    def rebuild(self, *operands: Any) -> Any:
        return self.build(*operands)

    def contains(self, index: Term) -> Formula:
        return is_between(self.lower, index, self.upper)


class Universal(Ranged, Formula):
    def negate(self) -> Any:
        return Existential.build(self.lower, self.upper, _negate_body(self.function))


class Existential(Ranged, Formula):
    def negate(self) -> Any:
        return Universal.build(self.lower, self.upper, _negate_body(self.function))


def _negate_body(predicate: Lambda) -> Lambda:
    return Lambda.intern(predicate.operands[0].negate(), tag=predicate.parameters)


class Infinity(IntEnum):
    """An infinite limit, whose value is its sign. It is not a term."""

    MINUS = NEGATIVE
    PLUS = POSITIVE


type ExtendedTerm = Term | Infinity


class Tends(Formula):
    """The function `operands[0]` tends to `limit` as its parameter tends to +oo.

    The parameter's sort says whether it runs over the integers or the reals.
    """

    @property
    def limit(self) -> ExtendedTerm:
        return self.tag or self.operands[1]  # type: ignore[no-any-return]


def tends_to(function: Lambda, limit: ExtendedTerm) -> Tends:
    sorts = [type(parameter) for parameter in function.parameters]
    require(sorts in ([Variable], [IntegerVariable]), "function must have one scalar parameter")
    if isinstance(limit, Infinity):
        return Tends.intern(function, tag=limit)
    return Tends.intern(function, limit)


class Eventually(Formula):
    """The predicate `operands[0]` holds for all sufficiently large values of its parameter."""

    def rebuild(self, *operands: Any) -> Formula:
        return make_eventually(*operands)


class SufficientCondition(Formula):
    """A condition for being defined, which the formula `operands[0]` implies.

    A derivation proves that formula instead. If there are three operands, the condition is that
    `operands[1]` is differentiable with respect to `operands[2]`.
    """

    def rebuild(self, *operands: Any) -> Formula:
        return TRUE if operands[0] is TRUE else self.intern(*operands)


class Negation(Formula):
    """The negation of a formula that has no dual."""

    def rebuild(self, *operands: Any) -> Any:
        return operands[0].negate()

    def negate(self) -> Any:
        return self.operands[0]


def compare(term: Term, signs: int) -> Formula:
    if is_integer(term):
        term = canonicalize_integer(term)
    if isinstance(term, Number):
        return TRUE if get_sign(term.value) & signs else FALSE
    return {0: FALSE, ANY: TRUE}.get(signs) or Comparison.intern(term, tag=signs)


def equate(left: Term, right: Term) -> Formula:
    return compare(left - right, ZERO)


def is_between(lower: Term, index: Term, upper: Term) -> Formula:
    return conjoin(compare(index - lower, NONNEGATIVE), compare(upper - index, NONNEGATIVE))


def _connect(connective: type[Formula], formulas: Iterable[Formula], absorbing: Formula) -> Any:
    parts = dict.fromkeys(
        part for f in formulas for part in (f.operands if isinstance(f, connective) else [f])
    )
    if absorbing in parts:
        return absorbing
    return next(iter(parts)) if len(parts) == 1 else connective.intern(*parts)


def conjoin(*formulas: Formula) -> Formula:
    return _connect(Conjunction, formulas, FALSE)  # type: ignore[no-any-return]


def disjoin(*formulas: Formula) -> Formula:
    return _connect(Disjunction, formulas, TRUE)  # type: ignore[no-any-return]


def imply(antecedent: Formula, consequent: Formula) -> Formula:
    return disjoin(antecedent.negate(), consequent)


def list_conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.operands if isinstance(formula, Conjunction) else (formula,)


def quantify(lower: Term, upper: Term, get_body: Callable[[Term], Formula]) -> Formula:
    """Return the formula that `get_body(i)` holds for each i from `lower` to `upper`."""
    return Universal.build(lower, upper, make_function(get_body))  # type: ignore[no-any-return]


def make_eventually(predicate: Lambda) -> Formula:
    body: Formula = predicate.operands[0]
    return body if body in (TRUE, FALSE) else Eventually.intern(predicate)
