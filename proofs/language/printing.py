"""Print an expression or a formula in the plain notation of `.proof` files."""

from collections.abc import Iterable

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.syntax import Node

# From the loosest binding to the tightest. Any other node is an atom.
_PRECEDENCE = (
    syntax.ForAll,
    syntax.Equivalence,
    syntax.Implication,
    syntax.Conjunction,
    syntax.Union,
    syntax.Intersection,
    syntax.Complement,
    syntax.Sum,
    syntax.Product,
    syntax.Negation,
    syntax.Power,
)
_INFIX_OPERATORS: dict[type[Node], str] = {
    syntax.Equivalence: " iff ",
    syntax.Implication: " implies ",
    syntax.Conjunction: " and ",
    syntax.Union: " or ",
    syntax.Intersection: " & ",
    syntax.Power: "^",
}


def format_node(node: Node) -> str:
    children = syntax.list_children(node)
    match node:
        case syntax.Number(text) | syntax.Name(text) | syntax.EventName(text):
            return text
        case syntax.Element(name, _):
            return f"{name}[{_join_nodes(children)}]"
        case syntax.Call(name, _) | syntax.Application(name, _):
            return f"{name}({_join_nodes(children)})"
        case syntax.Negation() | syntax.Complement():
            sign = "-" if isinstance(node, syntax.Negation) else "~"
            return sign + _format_operand(children[0], node)
        case syntax.Sum(operators, _) | syntax.Product(operators, _):
            pairs = zip(operators, children, strict=True)
            return "".join(f" {sign} {_format_operand(child, node)}" for sign, child in pairs)[3:]
        case syntax.Conditional():
            return f"if({_join_nodes(children)})"
        case syntax.Derivative():
            return f"diff({_join_nodes(children)})"
        case syntax.Range():
            return _join_nodes(children, "..")
        case syntax.IndexedSum(variable):
            return f"sum({variable} = {_join_nodes(children)})"
        case syntax.IndexedProduct(variable):
            return f"prod({variable} = {_join_nodes(children)})"
        case syntax.Limit(variable, target, body, side):
            return f"limit({format_node(body)}, {variable} -> {format_node(target)}{side})"
        case syntax.Infinity(is_negative):
            return "-oo" if is_negative else "oo"
        case syntax.Probability():
            return f"P({_join_nodes(children, ' | ')})"
        case syntax.Count():
            return f"N({_join_nodes(children)})"
        case syntax.Relation(operator):
            return _join_nodes(children, f" {operator} ")
        case syntax.Independence(events, condition):
            text = (
                f"{_join_nodes(events)} independent"
                if events[2:]
                else _join_nodes(events, " independent of ")
            )
            return f"{text} given {format_node(condition)}" if condition else text
        case syntax.ForAll(variable):
            return f"for {variable} in {_join_nodes(children, ': ')}"
    return _INFIX_OPERATORS[type(node)].join(_format_operand(child, node) for child in children)


def _join_nodes(nodes: Iterable[Node], separator: str = ", ") -> str:
    return separator.join(map(format_node, nodes))


def _format_operand(node: Node, parent: Node) -> str:
    needs_brackets = isinstance(node, _PRECEDENCE[: _PRECEDENCE.index(type(parent)) + 1])
    return f"({format_node(node)})" if needs_brackets else format_node(node)
