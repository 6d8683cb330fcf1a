"""Parse declarations and `let` statements, and record the symbols that they introduce."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.names import Symbol, SymbolKind
from oddsproof.proofs.language.parser import events, expressions, operators
from oddsproof.proofs.language.parser.dependencies import (
    find_capture,
    find_dependencies,
    refuse_capture,
)
from oddsproof.proofs.language.parser.tokens import Token, TokenStream, UnexpectedTokenError
from oddsproof.proofs.language.syntax import Expression, SourceError, Statement

DOMAINS: dict[str, syntax.Domain] = {
    "real": "real",
    "reals": "real",
    "positive": "positive",
    "positives": "positive",
    "nonnegative": "nonnegative",
    "probability": "probability",
    "probabilities": "probability",
    "integer": "integer",
    "integers": "integer",
    "binary": "binary",
}
DECLARATION_KEYWORDS = ("event", "events", "index", "indices", *DOMAINS)

_DECLARATION_ADVICE = "a declaration is one kind and its names, with commas, as in `real x, y`"
_INDEX_ADVICE = "write `let a[i] = ...`, or `let V[0] = ...` and `let V[t + 1] = ...`"
_MAX_INDEX_DIGITS = 9
_INTEGER = SymbolKind.INTEGER


def parse_declaration(stream: TokenStream) -> Statement:
    location, keyword = stream.locate(), stream.advance().text.lower()
    variables = [_parse_variable(stream, keyword)]
    while stream.accept(","):
        variables.append(_parse_variable(stream, keyword))
    statement: Statement
    if keyword in DOMAINS:
        statement = syntax.VariableDeclaration(DOMAINS[keyword], tuple(variables))
    elif keyword.startswith("event"):
        names = tuple(syntax.EventName(item.name, location=item.location) for item in variables)
        statement = syntax.EventDeclaration(names, stream.accept_words("with", "zero", "cells"))
    elif stream.accept_words("in"):
        indices = tuple(syntax.Name(item.name, location=item.location) for item in variables)
        statement = syntax.IndexDeclaration(indices, expressions.parse_range(stream))
        for index in indices:
            stream.symbols[index.name] = Symbol(SymbolKind.INTEGER, (statement.range,))
    else:
        raise stream.make_error("write `index j in 1..n`")
    if stream.peek().kind == "invalid":
        raise UnexpectedTokenError(stream.peek())
    stream.expect("end", _DECLARATION_ADVICE)
    return replace(statement, location=location, text=stream.line.text.strip())


def _parse_new_name(stream: TokenStream) -> Token:
    token = stream.peek()
    if token.text.lower() in syntax.RESERVED_WORDS and token.text.islower():
        raise stream.make_error(f"`{token.text}` is a word of the language; choose another name")
    if token.kind not in ("name", "function"):
        raise UnexpectedTokenError(token)
    return stream.advance()


def _parse_variable(stream: TokenStream, keyword: str) -> syntax.Variable:
    token = _parse_new_name(stream)
    ranges = []
    if keyword in DOMAINS and stream.peek().kind == "[":
        with stream.enter_brackets():
            ranges.append(expressions.parse_range(stream))
            while stream.accept(","):
                ranges.append(expressions.parse_range(stream))
    kind = SymbolKind.ARRAY if ranges else SymbolKind.NUMBER
    if keyword.startswith("event"):
        kind = SymbolKind.EVENT
    elif keyword.startswith("integer") and not ranges:
        kind = SymbolKind.INTEGER
    stream.symbols[token.name] = Symbol(kind, tuple(ranges))
    return syntax.Variable(token.name, tuple(ranges), location=stream.locate(token))


def parse_definition(stream: TokenStream, based_names: set[str]) -> list[Statement]:
    """Parse a `let`. `based_names` holds the recurrences that have a base, and is updated."""
    stream.advance()
    token = _parse_new_name(stream)
    name, following = token.name, stream.peek().kind
    statement: Statement
    if following == "(":
        statement = _parse_function(stream, name)
    elif following == "[" or (following == "{" and name.endswith("_")):
        name = name.removesuffix("_") if following == "{" else name
        statement = _parse_indexed(stream, name, expressions.parse_list(stream))
    else:
        statement = _parse_subscripted(stream, name) or _parse_constant(stream, name)
    stream.expect("end")
    location = stream.locate(token)
    statements = [replace(statement, location=location, text=stream.get_text(token))]
    if isinstance(statement, syntax.RecurrenceStep) and statement.name not in based_names:
        statements[:0] = _adopt_base(stream, statement.name, location)
    if isinstance(statement, syntax.RecurrenceBase):
        based_names.add(statement.name)
    return statements


def _adopt_base(stream: TokenStream, name: str, location: syntax.Location) -> list[Statement]:
    """Make the number `V_0` the base of the recurrence `V`, if it is the only such name."""
    pattern = re.compile(rf"{re.escape(name)}_([0-9]{{1,{_MAX_INDEX_DIGITS}}})")
    match list(filter(None, map(pattern.fullmatch, stream.symbols))):
        case [found]:
            body, text = (
                syntax.Name(found[0], location=location),
                f"{name}[{found[1]}] = {found[0]}",
            )
            _record_dependencies(stream, name, body)
            return [syntax.RecurrenceBase(name, int(found[1]), body, location=location, text=text)]
    return []


def _parse_body(stream: TokenStream, parameters: tuple[str, ...], kind: SymbolKind) -> Expression:
    stream.expect("=", "`let` needs = after the name")
    with stream.bind_names(*parameters, kind=kind):
        return expressions.parse_sum(stream)


def _record_dependencies(
    stream: TokenStream, name: str, body: Expression, parameters: tuple[str, ...] = ()
) -> None:
    refuse_capture(stream, body, *parameters)
    symbol, names = stream.symbols[name], find_dependencies(stream, body, set(parameters))
    dependencies = symbol.dependencies | (names - {name})
    stream.symbols[name] = symbol._replace(dependencies=dependencies, is_definition=True)


def _parse_indexed_body(stream: TokenStream, name: str, *parameters: str) -> Expression:
    body = _parse_body(stream, parameters, _INTEGER)
    _record_dependencies(stream, name, body, parameters)
    return body


def _parse_constant(stream: TokenStream, name: str) -> Statement:
    if events.is_event_next(stream, 1) and stream.accept("="):
        event = events.parse_union(stream)
        stream.symbols[name] = Symbol(SymbolKind.EVENT)
        return syntax.EventDefinition(name, event)
    stream.symbols.setdefault(name, Symbol(SymbolKind.NUMBER))  # Even if the body has an error.
    body = _parse_body(stream, (), SymbolKind.NUMBER)
    _record_dependencies(stream, name, body)
    return syntax.Definition(name, body)


def _parse_function(stream: TokenStream, name: str) -> Statement:
    stream.symbols[name] = Symbol(SymbolKind.FUNCTION)
    with stream.enter_brackets():
        tokens = [_parse_new_name(stream)]
        while stream.accept(",", "‖"):
            tokens.append(_parse_new_name(stream))
    parameters = tuple(token.name for token in tokens)
    _refuse_repeated_names(parameters, stream.locate(tokens[0]))
    kinds = [stream.get_kind(parameter) for parameter in parameters]
    has_array = all(kinds) and SymbolKind.ARRAY in kinds and _is_any_indexed(stream, parameters)
    body = _parse_body(stream, () if has_array else parameters, SymbolKind.NUMBER)
    is_captured = any(find_capture(stream, body, item, set(parameters)) for item in parameters)
    if has_array or (all(kinds) and is_captured):
        # As in `L(w) = (y - a)^2` for a defined `a`, the brackets only say what the number uses.
        stream.symbols[name] = Symbol(SymbolKind.NUMBER, arguments=parameters)
        _record_dependencies(stream, name, body)
        return syntax.Definition(name, body)
    _record_dependencies(stream, name, body, parameters)
    return syntax.FunctionDefinition(name, parameters, body)


def _is_any_indexed(stream: TokenStream, parameters: tuple[str, ...]) -> bool:
    """Return whether the rest of the line has a parameter with an index, as `w[i]` or `w_i`."""
    rest = stream.tokens[stream.index :]
    arrays = [item for item in parameters if stream.get_kind(item) is SymbolKind.ARRAY]
    return any(
        f"{array}_" in token.name or (token.name == array and following.kind == "[")
        for token, following in pairwise(rest)
        for array in arrays
    )


def _refuse_repeated_names(parameters: tuple[str, ...], location: syntax.Location) -> None:
    if len(set(parameters)) < len(parameters):
        raise SourceError(location, f"parameters must differ, got {', '.join(parameters)}")


def _parse_indexed(stream: TokenStream, name: str, indices: tuple[Expression, ...]) -> Statement:
    stream.symbols.setdefault(name, Symbol(SymbolKind.ARRAY))
    match indices:
        case (syntax.Number(digits),) if _is_index(digits):
            return syntax.RecurrenceBase(name, int(digits), _parse_indexed_body(stream, name))
        case (syntax.Negation(syntax.Number(digits)),) if _is_index(digits):
            return syntax.RecurrenceBase(name, -int(digits), _parse_indexed_body(stream, name))
        case (syntax.Sum("++", (syntax.Name(variable), syntax.Number(digits))),) if _is_index(
            digits
        ):
            body = _parse_indexed_body(stream, name, variable)
            return syntax.RecurrenceStep(name, variable, int(digits), body)
    parameters = tuple(index.name for index in indices if isinstance(index, syntax.Name))
    if len(parameters) < len(indices):
        raise SourceError.from_node(indices[0], _INDEX_ADVICE)
    _refuse_repeated_names(parameters, indices[0].location)
    body = _parse_indexed_body(stream, name, *parameters)
    elements = [node for node in syntax.walk_tree(body) if isinstance(node, syntax.Element)]
    if len(parameters) == 1 and any(element.name == name for element in elements):
        return syntax.RecurrenceStep(name, parameters[0], 0, body)
    ranges = tuple(operators.find_ranges(stream, parameter, body) for parameter in parameters)
    if all(len(candidates) == 1 for candidates in ranges):
        stream.symbols[name] = stream.symbols[name]._replace(ranges=tuple(map(set.pop, ranges)))
    return syntax.IndexedDefinition(name, parameters, body)


def _is_index(digits: str) -> bool:
    return digits.isdigit() and len(digits) <= _MAX_INDEX_DIGITS


def _parse_subscripted(stream: TokenStream, name: str) -> Statement | None:
    """Parse `let a_i = w_i x_i` as indexed if its body needs the index; otherwise return None."""
    stem, _, subscript = name.rpartition("_")
    if not stem or stem in stream.symbols or not (subscript.isalpha() and len(subscript) <= 2):
        return None
    if any(stream.get_kind(letter) not in (None, _INTEGER) for letter in subscript):
        return None
    tokens, index, depth = list(stream.tokens), stream.index, stream.depth
    with suppress(SourceError, UnexpectedTokenError):
        statement = _parse_indexed(stream, stem, tuple(map(syntax.Name, subscript)))
        if set(subscript) <= find_dependencies(stream, syntax.list_children(statement)[0]):
            return statement
    del stream.symbols[stem]
    stream.tokens, stream.index, stream.depth = tokens, index, depth
    return None
