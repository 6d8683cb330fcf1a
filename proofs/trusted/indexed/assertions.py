"""What a step or an assumption asserts, and its translation to a scalar `Proposition`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.indexed.binders import (
    Compound,
    IntegerVariable,
    Lambda,
    iter_nested_compounds,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    Comparison,
    Conjunction,
    Disjunction,
    Eventually,
    Formula,
    SufficientCondition,
    Universal,
    compare,
    conjoin,
    imply,
)
from oddsproof.proofs.trusted.indexed.operators import RealPower
from oddsproof.proofs.trusted.propositions import Guard, GuardedTerm, Proposition
from oddsproof.proofs.trusted.terms import (
    NONZERO,
    POSITIVE,
    ZERO_TERM,
    Constraint,
    ExpressionTooLargeError,
    Substitution,
    Term,
    exp,
    iter_subterms,
    ln,
)


class Condition(NamedTuple):
    """A condition for being defined. `message` describes its failure."""

    formula: Formula
    message: str


class ConditionalTerm(NamedTuple):
    """The value of an expression, provided that all `conditions` hold."""

    term: Term
    conditions: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class Assertion:
    """All `conditions` hold, and so does `formula`.

    For a single relation, `relation` has its two sides, and the signs of their difference.
    """

    conditions: tuple[Condition, ...]
    formula: Formula
    relation: tuple[ConditionalTerm, ConditionalTerm, int] | None = None

    def list_formulas(self) -> list[Formula]:
        return [*(condition.formula for condition in self.conditions), self.formula]

    @cached_property
    def goal(self) -> Formula:
        """A formula that implies this assertion."""
        return conjoin(*(drop_inexact_conditions(c.formula) for c in self.conditions), self.formula)

    @cached_property
    def hypothesis(self) -> Formula:
        """A formula that this assertion implies."""
        result = self.formula
        for condition, _ in reversed(self.conditions):
            sufficient = drop_inexact_conditions(condition)
            result = (conjoin if sufficient is condition else imply)(sufficient, result)
        return result


def relate(left: ConditionalTerm, right: ConditionalTerm, signs: int) -> Assertion:
    conditions = tuple(dict.fromkeys(left.conditions + right.conditions))
    return Assertion(conditions, compare(left.term - right.term, signs), (left, right, signs))


def drop_inexact_conditions(term: Term) -> Any:
    """Replace each `SufficientCondition` of a formula by the formula that implies it."""
    if isinstance(term, SufficientCondition):
        return drop_inexact_conditions(term.operands[0])
    is_connective = isinstance(term, Conjunction | Disjunction | Universal | Eventually | Lambda)
    if is_connective and any(
        isinstance(n, SufficientCondition) for n in iter_nested_compounds([term])
    ):
        return cast("Compound", term).map_operands(drop_inexact_conditions)
    return term


class _NotScalarError(Exception):
    pass


def lower_assertion(assertion: Assertion, known: Case) -> Proposition | None:
    """Return the scalar proposition that is equivalent under `known`, or None if there is none."""

    def lower_term(term: Term) -> Term:
        powers: dict[Term, Term] = {}
        for node in iter_subterms([term]):
            if isinstance(node, RealPower):
                base, exponent = map(lower_term, node.operands)
                if not known.entails(Constraint(base, POSITIVE)):
                    raise _NotScalarError
                powers[node] = exp(exponent * ln(base))
            elif isinstance(node, Compound | IntegerVariable):
                raise _NotScalarError
        return Substitution(powers)(term) if powers else term

    def lower_condition(formula: Formula, message: str) -> Guard:
        match formula:
            case Comparison(constraint=(term, signs)):
                return Guard(Constraint(lower_term(term), signs), message)
            case SufficientCondition(operands=(sufficient, function, variable)):
                derivative = lower_term(function), lower_term(variable)
                return lower_condition(sufficient, message)._replace(derivative=derivative)
            case Disjunction(operands=()):
                return Guard(Constraint(ZERO_TERM, NONZERO), message)
            case Disjunction(operands=(Comparison() as first, *_)):
                if known.entails((guard := lower_condition(first, message)).constraint):
                    return guard
        raise _NotScalarError

    if assertion.relation is None:
        return None
    try:
        left, right = (
            GuardedTerm(lower_term(term), tuple(lower_condition(*c) for c in conditions))
            for term, conditions in assertion.relation[:2]
        )
    except _NotScalarError, ExpressionTooLargeError:
        return None
    return Proposition(left, right, assertion.relation[2])
