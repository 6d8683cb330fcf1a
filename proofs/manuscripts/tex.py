"""TeX tokens with their locations, and a reader that expansion can push tokens back into."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream
from pylatexenc.macrospec import LatexContextDb

from oddsproof.proofs.language.parser.tokens import tokenize
from oddsproof.proofs.language.syntax import Location, SourceError

_SPECIAL_CHARACTER = re.compile(r"[\\%${}]")

type Locator = Callable[[int], Location]


class Token(NamedTuple):
    """A character, a command, a comment, `$$`, or one space for any run of white space."""

    text: str
    location: Location
    row: int = 0
    """The index of the token's row in its displayed equation."""


def make_locator(text: str) -> Locator:
    line_starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def locate(offset: int) -> Location:
        line = bisect_right(line_starts, offset)
        return Location(line, offset - line_starts[line - 1] + 1)

    return locate


def get_kind(token: Token) -> str:
    r"""Return the kind that the derivation language gives `token`: `<=` for `\le`, say."""
    return _get_text_kind(token.text)


@lru_cache(maxsize=1024)
def _get_text_kind(text: str) -> str:
    tokens = tokenize(text)
    return tokens[0].kind if len(tokens) == 1 else ""


def join_tokens(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


def make_tokens(texts: Iterable[str], origin: Token) -> list[Token]:
    return [origin._replace(text=text) for text in texts]


def wrap_tokens(opening: str, tokens: list[Token], closing: str, origin: Token) -> list[Token]:
    return [origin._replace(text=opening), *tokens, origin._replace(text=closing)]


class TokenReader:
    """Reads `tokens`, and then `text`. `locate` maps an offset in `text` to its location."""

    def __init__(
        self, text: str = "", locate: Locator | None = None, tokens: Iterable[Token] = ()
    ) -> None:
        self.text, self.offset = text, 0
        self.locate = locate or make_locator(text)
        self._pending = list(tokens)[::-1]
        self._walker = LatexWalker(text, latex_context=LatexContextDb(), tolerant_parsing=True)
        self._state = self._walker.make_parsing_state()

    def __iter__(self) -> TokenReader:
        return self

    def __next__(self) -> Token:
        if self._pending:
            return self._pending.pop()
        start = self.offset
        if start >= len(self.text):
            raise StopIteration
        if self.text[start].isspace():
            while self.text[self.offset : self.offset + 1].isspace():
                self.offset += 1
            return Token(" ", self.locate(start))
        try:
            token = self._walker.get_token(start, environments=False, parsing_state=self._state)
        except LatexWalkerEndOfStream:
            self.offset = len(self.text)
            raise StopIteration from None
        self.offset = token.pos + token.len
        text = self.text[start : self.offset].rstrip()
        if token.tok == "macro":
            self.offset = start + max(len(text), 2)  # The space after a command stays a token.
        return Token(r"\," if text == "\\" else text, self.locate(start))

    @property
    def has_pending_tokens(self) -> bool:
        return bool(self._pending)

    def read_character(self) -> str:
        """Consume one character, even `%`, as a verbatim command does."""
        if self._pending:
            return self._pending.pop().text
        self.offset += 1
        return self.text[self.offset - 1 : self.offset]

    def push(self, tokens: list[Token]) -> None:
        self._pending += reversed(tokens)

    def skip_prose(self) -> None:
        """Skip to the next character that can start a token of interest outside mathematics."""
        if not self._pending:
            match = _SPECIAL_CHARACTER.search(self.text, self.offset)
            self.offset = match.start() if match else len(self.text)

    def skip_past(self, terminator: str) -> None:
        """Skip verbatim text, up to and including `terminator`."""
        index = self.text.find(terminator, self.offset)
        self.offset = index + len(terminator) if index >= 0 else len(self.text)

    def read_nonblank(self) -> Token | None:
        return next((token for token in self if token.text[0] not in " %"), None)

    def accept(self, text: str, *, skips_space: bool = True) -> bool:
        """Consume the next token if it is `text`."""
        skipped = []
        for token in self:
            if token.text == text:
                return True
            skipped.append(token)
            if not (skips_space and token.text == " "):
                break
        self.push(skipped)
        return False

    def read_until(self, terminator: str, origin: Token) -> list[Token]:
        """Consume the tokens before `terminator`, outside braces, and `terminator` too."""
        tokens, depth = list[Token](), 0
        for token in self:
            if token.text == terminator and depth == 0:
                return tokens
            depth += (token.text == "{") - (token.text == "}")
            tokens.append(token)
        raise SourceError(origin.location, f"`{terminator}` is missing after this `{origin.text}`")

    def read_argument(self, command: Token) -> list[Token]:
        """Return the content of the next group, or else the next token."""
        token = self.read_nonblank()
        if token is None or token.text == "}":
            raise SourceError(command.location, f"`{command.text}` lacks an argument")
        return self.read_until("}", command) if token.text == "{" else [token]

    def read_word(self, command: Token) -> str:
        return join_tokens(self.read_argument(command)).strip()

    def read_optional_argument(self, command: Token) -> list[Token] | None:
        return self.read_until("]", command) if self.accept("[") else None
