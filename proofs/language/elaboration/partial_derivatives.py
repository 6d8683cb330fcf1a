"""The meaning of `diff`, and the checks that what it holds fixed is unambiguous."""

from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, NamedTuple

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.syntax import SourceError
from oddsproof.proofs.trusted.indexed.assertions import Condition, ConditionalTerm
from oddsproof.proofs.trusted.indexed.binders import (
    IntegerVariable,
    iter_compounds,
    make_fresh_variable,
)
from oddsproof.proofs.trusted.indexed.derivatives import Differentiator
from oddsproof.proofs.trusted.indexed.formulas import SufficientCondition, compare, list_conjuncts
from oddsproof.proofs.trusted.indexed.operators import Element
from oddsproof.proofs.trusted.signs import Signs
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Abs,
    Sqrt,
    Substitution,
    Term,
    Variable,
    add,
    collect_variables,
    differentiate,
    iter_subterms,
    sort_variables,
)

_NO_DERIVATIVE = "it has no derivative there"


class Variation(NamedTuple):
    """`node` varies a function of `varied` in a function of `arguments`, with the rest fixed."""

    node: syntax.Derivative | syntax.Limit
    arguments: frozenset[Variable]
    varied: frozenset[Variable]

    @property
    def operator(self) -> str:
        return "limit" if isinstance(self.node, syntax.Limit) else "diff"

    @property
    def name(self) -> str:
        variable = self.node.variable
        return variable if isinstance(variable, str) else variable.name


def differentiate_expression(
    function: ConditionalTerm, variable: Variable | Element
) -> ConditionalTerm:
    """Return the derivative. It requires `function` to be defined on both sides of the point."""
    differentiator = Differentiator(variable)
    derivative, is_smooth = differentiator(function.term)
    own = [condition.formula for condition in function.conditions]
    nearby = [differentiator.require_nearby(f) for f in own if differentiator.is_varying(f)]
    parts = dict.fromkeys(part for f in (*nearby, is_smooth) for part in list_conjuncts(f))
    conditions = list(function.conditions)
    for part in parts:
        if part is compare(variable, POSITIVE) and compare(variable, NONNEGATIVE) in own:
            conditions.append(Condition(part, _NO_DERIVATIVE))  # The domain ends at 0.
        elif part not in own:
            inexact = SufficientCondition.intern(part, function.term, variable)
            conditions.append(Condition(inexact, _NO_DERIVATIVE))
    return ConditionalTerm(derivative, tuple(conditions))


def differentiate_by_formula(
    node: syntax.Derivative, function: ConditionalTerm, formula: Term, fixed: set[Variable]
) -> ConditionalTerm:
    """Differentiate with respect to a name that `let` defines as `formula`.

    `fixed` has the variables that the file's earlier derivatives by `formula` hold fixed. It is
    updated, so that all of them are derivatives in one coordinate system.
    """
    coordinate, name = make_fresh_variable(Variable), node.variable.name
    general = substitute_expression(function, {formula: coordinate})
    if general.term is function.term or _get_freedom(formula, general.term.variables) is None:
        message = f"diff needs a variable here, and `{name}` is a formula"
        raise SourceError.from_node(node.variable, message)
    earlier = ", ".join(f"`{x.name}`" for x in sort_variables(fixed & formula.variables))
    fixed |= general.term.variables
    if (freedom := _get_freedom(formula, fixed)) is None:
        raise SourceError.from_node(
            node.variable,
            f"an earlier diff by `{name}` holds {earlier} fixed, and this one holds the rest of "
            f"its formula fixed; declare `{name}` as a variable, and define one of the others "
            "with `let`",
        )
    term, conditions = substitute_expression(
        differentiate_expression(general, coordinate), {coordinate: formula}
    )
    can_vary = SufficientCondition.intern(compare(freedom, POSITIVE), function.term, formula)
    return ConditionalTerm(term, (*conditions, Condition(can_vary, _NO_DERIVATIVE)))


def _get_freedom(formula: Term, fixed: Set[Variable]) -> Term | None:
    """Return a term that is positive where `formula` can vary while `fixed` do not, or None."""
    if any(isinstance(node, Abs | Sqrt) for node in iter_subterms([formula])):
        return None
    hidden = collect_variables(iter_compounds([formula]))
    free = [x for x in sort_variables(formula.variables - fixed) if type(x) is Variable]
    freedom = add(*(differentiate(formula, x) ** 2 for x in free if x not in hidden))
    return None if Signs([], [freedom]).infer(freedom) == ZERO else freedom


def substitute_expression[Key: Term](
    expression: ConditionalTerm, replacements: Mapping[Key, Term]
) -> ConditionalTerm:
    substitute: Callable[[Term], Any] = Substitution(replacements)
    conditions = (Condition(substitute(formula), text) for formula, text in expression.conditions)
    return ConditionalTerm(substitute(expression.term), tuple(conditions))


def check_independent_variables(
    use: Variation, equations: Sequence[tuple[syntax.Statement, Term, Term]]
) -> None:
    """Raise SourceError if the assumed `equations` tie a variable held fixed to the varied one.

    An equation that gives the value of the varied variable, as `p = a / (a + b)` does, only selects
    the point at which to differentiate. Cells are data, as is an integer that no limit varies.
    """
    is_limit, links = isinstance(use.node, syntax.Limit), []
    for statement, *sides in equations:
        variables = {
            x
            for x in collect_variables(sides)
            if (is_limit and x in use.varied)
            or not (isinstance(x, IntegerVariable) or x.name.startswith("N("))
        }
        heads = {side.operands[0] if isinstance(side, Element) else side for side in sides}
        if is_limit or not heads & use.varied & use.arguments:
            links.append((statement, variables))
    reached, pending = set(use.varied), links
    while link := next((link for link in pending if link[1] & reached), None):
        pending.remove(link)
        reached |= link[1]
        if tied := sort_variables(reached & use.arguments - use.varied):
            raise SourceError.from_node(
                use.node,
                f"{use.operator} holds `{tied[0].name}` fixed, but line {link[0].location.line} "
                f"assumes an equation that ties it to `{use.name}`. To vary both, write the "
                f"equation with `let`; to evaluate where it holds, write "
                f"`show {link[0].text} implies ...`",
            )
