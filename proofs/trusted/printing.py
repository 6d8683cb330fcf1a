"""Terms as text in the derivation language."""

from typing import assert_never

from oddsproof.proofs.trusted.terms import (
    Abs,
    Add,
    Exp,
    Log,
    Multiply,
    Number,
    Opaque,
    Power,
    Sqrt,
    Term,
    Variable,
    iter_subterms,
)

MAX_TEXT_LENGTH = 2000
_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_FUNCTION_NAMES = {Log: "ln", Exp: "exp", Abs: "abs", Sqrt: "sqrt"}


def format_term(term: Term, max_length: int = MAX_TEXT_LENGTH) -> str:
    """Return `term` as text. A subterm longer than `max_length` characters is truncated."""
    formatted: dict[Term, tuple[str, int]] = {}

    def format_operand(operand: Term, min_precedence: int) -> str:
        text, precedence = formatted[operand]
        return text if precedence >= min_precedence else f"({text})"

    for node in iter_subterms([term]):
        precedence = _ATOM
        match node:
            case Number():
                text = str(node.value)
                precedence = _ATOM if node.value >= 0 and node.value.q == 1 else _PRODUCT
            case Variable():
                text = node.name
            case Add():
                text = " + ".join(format_operand(arg, _SUM) for arg in node.args)
                text, precedence = text.replace("+ -", "- "), _SUM
            case Multiply():
                text = " * ".join(format_operand(arg, _PRODUCT) for arg in node.args)
                text, precedence = text.replace(" * 1 / ", " / "), _PRODUCT
                text = "-" + text[5:] if text.startswith("-1 * ") else text
            case Power(exponent=-1):
                text, precedence = f"1 / {format_operand(node.args[0], _POWER)}", _PRODUCT
            case Power():
                text, precedence = f"{format_operand(node.args[0], _ATOM)}^{node.exponent}", _POWER
            case Log() | Exp() | Abs() | Sqrt():
                text = f"{_FUNCTION_NAMES[type(node)]}({format_operand(node.args[0], _SUM)})"
            case Opaque():
                text = str(node)
            case _:
                assert_never(node)
        formatted[node] = text if len(text) <= max_length else text[:max_length] + "...", precedence
    return formatted[term][0]
