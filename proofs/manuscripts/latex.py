"""Find the directives, macro definitions and displayed equations of LaTeX text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from oddsproof.proofs.language.syntax import Location, SourceError
from oddsproof.proofs.manuscripts.items import DIRECTIVE_PREFIX, Directive, Equation, Item
from oddsproof.proofs.manuscripts.macros import DEFINITION_COMMANDS, MacroTable
from oddsproof.proofs.manuscripts.tex import Token, TokenReader

MAX_INPUT_BYTES = 1_000_000
MAX_INPUT_COUNT = 100
MAX_GROUP_DEPTH = 255  # as in TeX

DISPLAY_ENVIRONMENTS = (
    "equation", "displaymath", "align", "alignat", "flalign", "gather", "multline", "eqnarray",
    "dmath", "IEEEeqnarray",
)  # fmt: skip
_VERBATIM_ENVIRONMENTS = (
    "verbatim", "Verbatim", "lstlisting", "minted", "comment", "alltt", "filecontents",
)  # fmt: skip
_CLOSING_DELIMITERS = {r"\[": r"\]", "$$": "$$"}
# Commands that begin with \if but have no \fi.
_NOT_CONDITIONALS = re.compile(r"\\if(f|thenelse|toggle|bool|boolexpr|def|undef|str\w+|blank)")


class LatexScanner:
    r"""Keeps the macros of one document. `directory` holds the files that `\input` may read."""

    def __init__(self, directory: Path | None = None) -> None:
        self.macros, self._directory = MacroTable(), directory
        self._input_paths: set[Path] = set()

    def scan(self, reader: TokenReader) -> Iterator[Item]:
        is_inline_math = False
        while True:
            reader.skip_prose()
            if not reader.has_pending_tokens:
                self.macros.reset_equation_budget()
            if not (token := self._read_token(reader)) or token.text == r"\end{document}":
                return
            text, environment = token.text, _get_environment(token)
            if prefix := DIRECTIVE_PREFIX.match(text):
                line, column = token.location
                yield Directive(text[prefix.end() :], Location(line, column + prefix.end()))
            elif text == "$" or (text == "$$" and is_inline_math):  # `$a$$b$` has no display.
                is_inline_math ^= text == "$"
            elif text in _CLOSING_DELIMITERS or environment in DISPLAY_ENVIRONMENTS:
                is_inline_math = False
                tokens = self._read_equation(token, reader)
                yield Equation(tokens, token.location, environment or "equation", self.macros)
            elif environment in _VERBATIM_ENVIRONMENTS:
                reader.skip_past(text.replace("begin", "end", 1))
            else:
                self._apply_command(token, reader)

    def read_display(self, reader: TokenReader, location: Location) -> Equation | None:
        """Read all of `reader` as one equation. Return None if it only defines macros."""
        tokens, environment = [], "equation"
        self.macros.reset_equation_budget()
        while token := self._read_token(reader):
            if token.text in DEFINITION_COMMANDS:
                self.macros.read_definition(token, reader)
            elif (name := _get_environment(token)) in DISPLAY_ENVIRONMENTS:
                tokens += self._read_equation(token, reader)
                environment = name
            else:
                tokens.append(token)
        is_blank = all(token.text[0] in " %" for token in tokens)
        return None if is_blank else Equation(tokens, location, environment, self.macros)

    def _read_token(self, reader: TokenReader) -> Token | None:
        r"""Return the next token. `\begin{name}` is one token; structural macros are expanded."""
        for token in reader:
            if token.text in (r"\begin", r"\end"):
                token = token._replace(text=f"{token.text}{{{reader.read_word(token)}}}")
            is_builtin = token.text in (r"\[", r"\]", *DEFINITION_COMMANDS) or (
                token.text.partition("{")[2].rstrip("*}") in DISPLAY_ENVIRONMENTS
            )
            if is_builtin or not self.macros.is_structural(token.text):
                return token
            self.macros.expand_once(token, reader)
        return None

    def _apply_command(self, token: Token, reader: TokenReader) -> None:
        text = token.text
        if text in DEFINITION_COMMANDS:
            self.macros.read_definition(token, reader)
        elif text in ("{", r"\begingroup") or (_get_environment(token) not in (None, "document")):
            if len(self.macros.macros.maps) > MAX_GROUP_DEPTH:
                raise SourceError(token.location, f"groups are nested over {MAX_GROUP_DEPTH} deep")
            self.macros.begin_group()
        elif text in ("}", r"\endgroup") or text.startswith(r"\end{"):
            self.macros.end_group()
        elif text in (r"\verb", r"\lstinline", r"\url", r"\href"):
            delimiter = reader.read_character()
            delimiter = reader.read_character() if delimiter == "*" else delimiter
            if not reader.has_pending_tokens:
                reader.skip_past({"{": "}", "[": "]"}.get(delimiter, delimiter))
        elif text in (r"\input", r"\include", r"\usepackage"):
            reader.read_optional_argument(token)
            for name in reader.read_word(token).split(","):
                self._read_macro_file(name.strip(), ".sty" if text == r"\usepackage" else ".tex")
        elif text == r"\newif":
            reader.read_nonblank()
        elif text == r"\iffalse":
            self.macros.conditional_depth += _skip_false_branch(reader)
        elif text == r"\fi":
            self.macros.conditional_depth = max(0, self.macros.conditional_depth - 1)
        else:
            self.macros.conditional_depth += _is_conditional(text)

    def _read_equation(self, opening: Token, reader: TokenReader) -> list[Token]:
        closing = _CLOSING_DELIMITERS.get(opening.text) or opening.text.replace("begin", "end", 1)
        tokens: list[Token] = []
        if _get_environment(opening) in ("alignat", "IEEEeqnarray"):
            reader.read_argument(opening)  # the columns
        while token := self._read_token(reader):
            if token.text == closing:
                return tokens
            if DIRECTIVE_PREFIX.match(token.text):
                cause = f"a directive must come before its equation, not inside `{opening.text}`"
                raise SourceError(token.location, cause)
            tokens.append(token)
        raise SourceError(opening.location, f"this `{opening.text}` is never closed by `{closing}`")

    def _read_macro_file(self, name: str, suffix: str) -> None:
        """Take the macros of a file under the manuscript's directory. Skip any other file."""
        if self._directory is None or len(self._input_paths) >= MAX_INPUT_COUNT:
            return
        with suppress(OSError, ValueError):  # Its macros are then reported where they are used.
            path = (self._directory / (name.removesuffix(suffix) + suffix)).resolve()
            if path in self._input_paths or not path.is_relative_to(self._directory.resolve()):
                return
            if path.is_file() and path.stat().st_size <= MAX_INPUT_BYTES:
                self._input_paths.add(path)
                for _ in self.scan(TokenReader(path.read_text("utf-8", errors="replace"))):
                    pass


def _get_environment(token: Token) -> str | None:
    is_opening = token.text.startswith(r"\begin{")
    return token.text.removeprefix(r"\begin{").rstrip("*}") if is_opening else None


def _is_conditional(text: str) -> bool:
    return text.startswith(r"\if") and not _NOT_CONDITIONALS.fullmatch(text)


def _skip_false_branch(reader: TokenReader) -> bool:
    r"""Skip to the matching `\else` or `\fi`, and return whether it was `\else`."""
    depth = 0
    while True:
        reader.skip_prose()
        token = next(reader, None)
        if token is None or (depth == 0 and token.text in (r"\else", r"\fi")):
            return token is not None and token.text == r"\else"
        depth += _is_conditional(token.text) - (token.text == r"\fi")
