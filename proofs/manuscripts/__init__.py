"""Parse LaTeX, Markdown and notebooks: apply each directive to the equation that follows it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from oddsproof.proofs.language.document import Document
from oddsproof.proofs.language.parser import MAX_ERROR_COUNT, ParseError, Parser
from oddsproof.proofs.language.parser.tokens import RELATIONS
from oddsproof.proofs.language.syntax import SourceError, Statement
from oddsproof.proofs.manuscripts.items import Directive, Equation, Item
from oddsproof.proofs.manuscripts.latex import LatexScanner
from oddsproof.proofs.manuscripts.layout import split_statements
from oddsproof.proofs.manuscripts.markup import MarkupCleaner
from oddsproof.proofs.manuscripts.notation import (
    build_source_line,
    rewrite_cases,
    validate_brackets,
)
from oddsproof.proofs.manuscripts.tex import Token, TokenReader, get_kind, make_locator

MAX_EQUATION_TOKENS = 20_000

_SINGLY_NUMBERED_ENVIRONMENTS = ("equation", "displaymath", "multline", "dmath")


def parse_manuscript(text: str, file: str, file_format: str, directory: Path | None) -> Document:
    """Parse a manuscript. Raise ParseError with every error that it has."""
    builder = _DocumentBuilder()
    try:
        for item in _scan_items(re.sub(r"\r\n?", "\n", text), file_format, directory):
            builder.add_item(item)
            if len(builder.errors) + len(builder.parser.errors) >= MAX_ERROR_COUNT:
                break
        builder.refuse_pending_directive()
    except SourceError as error:  # The document's structure is broken, so the scan cannot go on.
        builder.errors.append(error)
    builder.end_scope()
    if builder.errors:
        raise ParseError(sorted(builder.errors, key=lambda error: error.location))
    return Document(file, tuple(builder.scopes), tuple(builder.unchecked_lines))


def _scan_items(text: str, file_format: str, directory: Path | None) -> Iterator[Item]:
    scanner, locate = LatexScanner(directory), make_locator(text)
    if file_format == "latex":
        return scanner.scan(TokenReader(text, locate))
    from oddsproof.proofs.manuscripts.markdown import scan_markdown
    from oddsproof.proofs.manuscripts.notebook import scan_notebook

    return (scan_markdown if file_format == "markdown" else scan_notebook)(text, locate, scanner)


class _DocumentBuilder:
    def __init__(self) -> None:
        self.scopes: list[tuple[Statement, ...]] = []
        self.errors: list[SourceError] = []
        self.unchecked_lines: list[int] = []
        self.parser = Parser()
        self._pending: Directive | None = None

    def add_item(self, item: Item) -> None:
        parser, start = self.parser, len(self.parser.statements)
        if isinstance(item, Directive):
            self._add_directive(item)
        elif self._pending:
            keyword, self._pending = self._pending.text, None
            try:
                self._add_equation(item, keyword)
            except SourceError as error:
                self.errors.append(error)
        else:
            self.unchecked_lines.append(item.location.line)
            parser.end_chain()
        if item.cell:
            parser.statements[start:] = [
                replace(statement, cell=item.cell) for statement in parser.statements[start:]
            ]

    def _add_directive(self, directive: Directive) -> None:
        word = directive.text.partition("#")[0].strip().lower()
        if word not in ("show", "assume", "let", "reset"):
            self.parser.add_text(directive.text, directive.location)
            return
        self.refuse_pending_directive()
        if word == "reset":
            self.end_scope()
        else:
            self._pending = directive._replace(text=word)

    def refuse_pending_directive(self) -> None:
        if directive := self._pending:
            cause = f"no displayed equation follows this `{directive.text}`"
            self.errors.append(SourceError(directive.location, cause))
        self._pending = None

    def end_scope(self) -> None:
        self.parser.end_chain()
        self.scopes.append(tuple(self.parser.statements))
        self.errors += self.parser.errors
        self.parser = Parser()

    def _add_equation(self, equation: Equation, keyword: str) -> None:
        if equation.unclosed:
            raise SourceError(equation.location, f"this `{equation.unclosed}` is never closed")
        tokens = equation.macros.expand_all(equation.tokens)
        if len(tokens) > MAX_EQUATION_TOKENS:
            cause = f"a checked equation may have at most {MAX_EQUATION_TOKENS:,} tokens"
            raise SourceError(equation.location, cause)
        cleaner = MarkupCleaner()
        tokens = cleaner.strip_markup(tokens)
        validate_brackets(tokens)
        lines = split_statements(rewrite_cases(tokens), equation.environment, keyword)
        if not lines or not all(lines):
            raise SourceError(equation.location, f"this equation has nothing to {keyword}")
        shared_label = equation.label
        if equation.environment in _SINGLY_NUMBERED_ENVIRONMENTS and len(cleaner.labels) == 1:
            (shared_label,) = cleaner.labels.values()
        for line in lines:
            is_continuation = get_kind(line[0]) in RELATIONS
            if self.parser.chain_kind != keyword:
                self.parser.end_chain()
            start = len(self.parser.statements)
            self.parser.add_line(build_source_line("" if is_continuation else keyword, line))
            statements = self.parser.statements[start:]
            self.parser.statements[start:] = _add_labels(
                statements, line, cleaner.labels, shared_label
            )


def _add_labels(
    statements: list[Statement], tokens: list[Token], labels: dict[int, str], default: str | None
) -> Iterator[Statement]:
    """Give each statement the first label of the rows from its sign to the next statement's."""
    rows = {token.location: token.row for token in tokens}
    if connective := next((token for token in tokens if get_kind(token) in ("⇒", "⇔")), None):
        statements = [replace(statement, location=connective.location) for statement in statements]
    starts = [rows.get(statement.location, tokens[0].row) for statement in statements]
    ends = [*starts[1:], max(rows.values()) + 1]
    for statement, start, end in zip(statements, starts, ends, strict=False):
        candidates = range(start, max(end, start + 1))
        yield replace(statement, label=next(filter(None, map(labels.get, candidates)), default))
