"""The likely cause of an unexpected token."""

import re

from oddsproof.proofs.language.parser.tokens import CLOSING_BRACKETS, RELATIONS, Token, TokenStream
from oddsproof.proofs.language.syntax import SourceError

DEPENDENCE_ADVICE = "for dependence, write P(X & Y) != P(X) * P(Y)"
_MISSPELLINGS = {"=<": "<=", "=>": ">=", "==": "=", "<>": "!=", "/=": "!=", "&&": "&", "||": "or"}
_ADVICE = {
    "|": "`|` belongs once inside P(...), or on both sides of an absolute value",
    "!": "there is no factorial; write `~A` for the complement of an event, and `!=` for unequal",
    **dict.fromkeys(["≈", r"\approx"], "relations are exact; write, say, abs(a - b) < 0.01"),
    **dict.fromkeys(",;", "a line holds one statement; give each a line of its own"),
}


def explain_token(stream: TokenStream, token: Token) -> SourceError:
    text = stream.line.text
    if "\ufffd" in text:
        cause = "this character is not UTF-8; save the file as UTF-8"
        return SourceError(stream.line.locate(text.index("\ufffd")), cause)
    for start in (token.start - 1, token.start):
        if (pair := text[start : start + 2]) in _MISSPELLINGS:
            cause = f"write `{_MISSPELLINGS[pair]}` for `{pair}`"
            return SourceError(stream.line.locate(start), cause)
    return stream.make_error(_describe_cause(text, token), token)


def _describe_cause(text: str, token: Token) -> str:
    before, after = text[: token.start], text[token.start :]
    quoted = f"`{token.text}`" if token.text.isprintable() else repr(token.text)
    is_in_brackets = sum(map(before.count, "([{")) > sum(map(before.count, ")]}"))
    follows_operand = re.search(r"[\w)\]}']\s*$", before) is not None
    if not before.strip():
        return (
            "a line starts with events, real, positive, nonnegative, probability, integer, binary, "
            f"index, let, assume, show or a relation, not {quoted}"
        )
    if token.kind == "end":
        return "the line ends too soon; a statement must fit on one line"
    if token.kind in CLOSING_BRACKETS and not is_in_brackets:
        return f"this {quoted} closes nothing"
    if token.kind == "," and before[-1].isdigit() and after[1:2].isdigit():
        return "write a number with a decimal point and no commas, as in 1000.5"
    if re.search(r"\bindependent\b", text, re.IGNORECASE):
        advice = "write `X independent of Y given Z`, or `X, Y, Z independent given H`"
        return f"{advice}; {DEPENDENCE_ADVICE}" if re.search(r"\bnot\b", after) else advice
    if token.kind in RELATIONS and is_in_brackets and follows_operand:
        return "a relation cannot be used as a number or an event"
    if token.text in _ADVICE and not (token.kind == "," and is_in_brackets):
        return _ADVICE[token.text]
    if token.kind in ("~", "&", "∪"):
        return f"{quoted} applies to events; put them inside P(...) or N(...)"
    if (token.kind == "number" and follows_operand) or token.follows_separator:
        return f"an operator is missing before {quoted}; write `*` to multiply"
    return f"{quoted} was not expected here"
