"""Parse the derivation language into statements.

The parser is recursive descent, because declarations decide how later text is read: `a(1 - a)` is
a product and `f(1 - a)` a call, and `x_i` is one name or an element. Each module's docstring gives
its part of the grammar.
"""

import re
from dataclasses import replace

from oddsproof.common.errors import InputError
from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.names import Symbol
from oddsproof.proofs.language.parser import definitions, events, formulas
from oddsproof.proofs.language.parser.diagnostics import explain_token
from oddsproof.proofs.language.parser.tokens import (
    MAX_NESTING_DEPTH,
    RELATIONS,
    SourceLine,
    TokenStream,
    UnexpectedTokenError,
)
from oddsproof.proofs.language.syntax import Location, SourceError, Statement

MAX_LINE_LENGTH = 100_000
MAX_ERROR_COUNT = 50

_BLANK_CHARACTERS = " \t\u00a0\u200b\ufeff\f\x1a"

type _Assertion = type[syntax.Assumption | syntax.Show]


class ParseError(InputError):
    """All the syntax errors of a file, in order."""

    def __init__(self, errors: list[SourceError]) -> None:
        super().__init__(errors)
        self.errors = errors


def parse(text: str) -> tuple[Statement, ...]:
    """Parse the text of a `.proof` file. Raise ParseError if any line has a syntax error."""
    parser = Parser()
    parser.add_lines(text, 1)
    return parser.finish()


class Parser:
    """Accumulates the statements and syntax errors of one scope, line by line."""

    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self.errors: list[SourceError] = []
        self._symbols: dict[str, Symbol] = {}
        self._based_names: set[str] = set()
        # The open chain: its kind, its last side, and whether it still lacks a relation.
        self._chain: tuple[_Assertion, formulas.Side] | None = None
        self._needs_relation = self._follows_error = False

    def add_lines(self, text: str, line_number: int) -> int:
        """Parse lines that are numbered from `line_number`, and return the next line number."""
        for line in re.split(r"\r\n|\r|\n", text):
            self.add_text(line, Location(line_number, 1))
            line_number += 1
        return line_number

    def add_text(self, text: str, start: Location) -> None:
        """Parse one line of a `.proof` file, whose first character is at `start`."""
        code, _, comment = text.partition("#")
        statement_count, comment = len(self.statements), comment.strip()
        if code.strip(_BLANK_CHARACTERS):
            self.add_line(
                SourceLine(code, lambda offset: Location(start.line, start.column + offset))
            )
        if comment and len(self.statements) > statement_count:
            self.statements[-1] = replace(self.statements[-1], comment=comment)
        elif comment:
            self.statements.append(syntax.Comment(location=start, comment=comment))

    def add_line(self, line: SourceLine) -> None:
        if len(self.errors) >= MAX_ERROR_COUNT:
            return
        try:
            self.statements += self._parse_line(line)
            self._follows_error = False
        except SourceError as error:
            self.errors.append(error)
            self._chain, self._needs_relation, self._follows_error = None, False, True

    @property
    def chain_kind(self) -> str | None:
        """`assume` or `show` if a line that starts with a relation would continue one."""
        return self._chain[0].kind if self._chain else None

    def end_chain(self) -> None:
        if self._chain and self._needs_relation:
            cause = "this needs a relation, such as = or <"
            self.errors.append(SourceError.from_node(self._chain[1].expression, cause))
        self._chain, self._needs_relation = None, False

    def finish(self) -> tuple[Statement, ...]:
        self.end_chain()
        if self.errors:
            raise ParseError(self.errors)
        return tuple(self.statements)

    def _parse_line(self, line: SourceLine) -> list[Statement]:
        if len(line.text) > MAX_LINE_LENGTH:
            cause = f"this line is longer than {MAX_LINE_LENGTH:,} characters"
            raise SourceError(line.locate(MAX_LINE_LENGTH - 1), cause)
        stream = TokenStream(line, self._symbols)
        try:
            return self._parse_statement(stream)
        except UnexpectedTokenError as error:
            raise explain_token(stream, error.token) from None
        except RecursionError:
            raise stream.make_error(f"this is nested more than {MAX_NESTING_DEPTH} deep") from None

    def _parse_statement(self, stream: TokenStream) -> list[Statement]:
        first = stream.peek()
        if first.kind in RELATIONS:
            if not self._chain and not self._follows_error:
                raise stream.make_error("there is no chain above for this line to continue")
            links = formulas.parse_links(stream, None)
            stream.expect("end")
            self._chain = self._chain or (syntax.Show, links[0].side)
            return self._extend_chain(stream, links)
        self.end_chain()
        match first.text.lower():
            case "let":
                return definitions.parse_definition(stream, self._based_names)
            case "assume":
                return self._parse_assertion(stream, syntax.Assumption)
            case "show":
                return self._parse_assertion(stream, syntax.Show)
            case keyword if keyword in definitions.DECLARATION_KEYWORDS:
                return [definitions.parse_declaration(stream)]
        raise UnexpectedTokenError(first)

    def _parse_assertion(self, stream: TokenStream, cls: _Assertion) -> list[Statement]:
        """Parse a chain into one statement for each link, or any other formula into one."""
        keyword, location = stream.advance(), stream.locate()
        start = stream.index
        if not (
            formulas.is_quantifier_next(stream)
            or formulas.is_bracketed_formula_next(stream)
            or events.is_independence_next(stream)
        ):
            tokens = list(stream.tokens)
            side = formulas.parse_side(stream)
            links = formulas.parse_links(stream, side)
            if stream.peek().kind == "end":
                self._chain, self._needs_relation = (cls, side), True
                return self._extend_chain(stream, links)
            stream.tokens, stream.index = tokens, start
        formula = formulas.parse_formula(stream)
        stream.expect("end")
        return [cls(formula, location=location, text=stream.line.text[keyword.end :].strip())]

    def _extend_chain(self, stream: TokenStream, links: list[formulas.Link]) -> list[Statement]:
        assert self._chain
        (cls, side), statements = self._chain, list[Statement]()
        for link in links:
            text = f"{side.text} {link.sign.kind} {link.side.text}"
            relation = formulas.make_relation(side, link)
            statements.append(cls(relation, location=stream.locate(link.sign), text=text))
            side, self._needs_relation = link.side, False
        self._chain = cls, side
        return statements
