"""Indexed terms and formulas as text, for messages and for the lines of a proof."""

from oddsproof.proofs.trusted.indexed.binders import Compound, Lambda
from oddsproof.proofs.trusted.indexed.formulas import (
    Comparison,
    Conjunction,
    Disjunction,
    Existential,
    Infinity,
    Negation,
    Ranged,
    Tends,
    Universal,
)
from oddsproof.proofs.trusted.indexed.operators import (
    Conditional,
    Element,
    FiniteProduct,
    FiniteSum,
    LimitValue,
    RealPower,
    Recurrence,
)
from oddsproof.proofs.trusted.printing import format_term
from oddsproof.proofs.trusted.terms import RELATIONS, intern_node

_OPERATORS = {signs: operator for operator, signs in RELATIONS.items()}
_KEYWORDS = {FiniteSum: "sum", FiniteProduct: "prod", Universal: "all", Existential: "some"}


def format_compound(node: Compound) -> str:
    if isinstance(node, Lambda | Ranged):
        function = node if isinstance(node, Lambda) else node.function
        variables = [
            intern_node(type(parameter), (), f"i{function.height}" + "'" * primes)
            for primes, parameter in enumerate(function.parameters)
        ]
        names, body = ", ".join(x.name for x in variables), format_term(function(*variables))
        if isinstance(node, Lambda):
            return f"({names} -> {body})"
        bounds = f"{format_term(node.lower)}..{format_term(node.upper)}"
        return f"{_KEYWORDS[type(node)]}({names} = {bounds}, {body})"
    parts = [format_term(operand) for operand in node.operands]
    match node:
        case Element():
            return f"{parts[0]}[{', '.join(parts[1:])}]"
        case Comparison():
            return f"{parts[0]} {_OPERATORS[node.tag]} 0"
        case Conjunction():
            return f"({' and '.join(parts) or 'true'})"
        case Disjunction():
            return f"({' or '.join(parts) or 'false'})"
        case RealPower():
            return f"({parts[0]})^({parts[1]})"
        case Recurrence():
            return f"iterate({', '.join(parts[2:])}; from {parts[1]})[{parts[0]}]"
        case Tends(limit=Infinity() as limit):
            parts.append("oo" if limit is Infinity.PLUS else "-oo")
    name = {Conditional: "if", LimitValue: "limit", Negation: "not"}.get(type(node))
    return f"{name or type(node).__name__.lower()}({', '.join(parts)})"
