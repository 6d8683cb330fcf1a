"""The meaning of `limit`: each approach to the target is a path whose parameter tends to +oo."""

from typing import TYPE_CHECKING, cast

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.elaboration.partial_derivatives import (
    Variation,
    substitute_expression,
)
from oddsproof.proofs.language.printing import format_node
from oddsproof.proofs.language.syntax import SourceError
from oddsproof.proofs.trusted.indexed.assertions import ConditionalTerm
from oddsproof.proofs.trusted.indexed.binders import IntegerVariable, bind, make_fresh_variable
from oddsproof.proofs.trusted.indexed.formulas import equate, make_eventually, tends_to
from oddsproof.proofs.trusted.indexed.operators import LimitValue
from oddsproof.proofs.trusted.terms import Term, Variable

if TYPE_CHECKING:
    from oddsproof.proofs.language.elaboration.expressions import Elaborator


def translate_limit(elaborator: Elaborator, node: syntax.Limit) -> Term:
    x, body = _translate_body(elaborator, node)
    y = make_fresh_variable(type(x))
    paths = _list_paths(elaborator, node, y)
    limits = []
    for side, path in paths.items():
        term, conditions = substitute_expression(body, {x: path})
        for formula, message in conditions:
            if len(paths) == 2 and y in formula.variables:
                approach = f"{node.variable} -> {format_node(node.target)}"
                message += f" for {approach}{side} ({approach} is two-sided)"
            elaborator.require(make_eventually(bind([y], formula)), message)
        limits.append(limit := LimitValue.intern(elaborator.bind_variable(node, y, term)))
        elaborator.require(tends_to(limit.operands[0], limit), "it has no finite limit")
    if len(limits) == 2:
        elaborator.require(equate(*limits), "its limits from the left and the right differ")
    return limits[0]


def _translate_body(elaborator: Elaborator, node: syntax.Limit) -> tuple[Variable, ConditionalTerm]:
    """Return the variable of the limit, and the body in terms of it."""
    # A declared variable also varies inside the definitions that use it, as it does for diff.
    name, binding = node.variable, elaborator.bindings.get(node.variable)
    declared = binding.value.term if binding else None
    is_declared = isinstance(declared, Variable) and declared.name == name
    variables = {name: cast("Variable", declared) if is_declared else make_fresh_variable(Variable)}
    body = elaborator.isolate_with_sorts(node.body, variables)
    x, arguments = variables[name], body.term.variables
    if is_declared and x is not declared and declared in arguments:
        raise SourceError.from_node(node, f"`{name}` is used as an index; declare it as `integer`")
    if any(x in elaborator.array_bounds.get(array, ()) for array in arguments):
        message = f"`{name}` is the length of an indexed variable, so it cannot vary"
        raise SourceError.from_node(node, message)
    if x is declared:
        elaborator.variations.append(Variation(node, arguments, x.variables))
    return x, body


def _list_paths(elaborator: Elaborator, node: syntax.Limit, y: Variable) -> dict[str, Term]:
    """Return the value of the limit's variable in terms of `y`, for each side of the target."""
    if isinstance(node.target, syntax.Infinity):
        return {"": -y if node.target.is_negative else y}
    if isinstance(y, IntegerVariable):
        raise SourceError.from_node(node, f"the integer `{node.variable}` can tend only to oo")
    target = elaborator.translate(node.target)
    paths = {"+": target + 1 / y, "-": target - 1 / y}
    return {node.side: paths[node.side]} if node.side else paths
