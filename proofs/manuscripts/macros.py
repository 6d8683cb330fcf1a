r"""A document's own macros: `\newcommand` and its relatives. Expansion only substitutes tokens."""

from collections import ChainMap
from typing import NamedTuple

from oddsproof.proofs.language.syntax import SourceError
from oddsproof.proofs.manuscripts.tex import (
    Token,
    TokenReader,
    join_tokens,
    make_tokens,
    wrap_tokens,
)

MAX_EQUATION_EXPANSION_TOKENS = 50_000
MAX_DOCUMENT_EXPANSION_TOKENS = 2_000_000

_NEW_COMMANDS = (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand")
_NEW_ENVIRONMENTS = (r"\newenvironment", r"\renewenvironment")
_PRIMITIVE_DEFINITIONS = (r"\def", r"\gdef", r"\edef", r"\xdef")
_UNSUPPORTED_DEFINITIONS = (r"\NewDocumentCommand", r"\RenewDocumentCommand")
DEFINITION_COMMANDS = {
    *(*_NEW_COMMANDS, *_NEW_ENVIRONMENTS, *_PRIMITIVE_DEFINITIONS, *_UNSUPPORTED_DEFINITIONS),
    *(r"\let", r"\DeclareMathOperator", r"\DeclarePairedDelimiter"),
}
_STRUCTURE_COMMANDS = {r"\begin", r"\end", r"\[", r"\]", "$$", *DEFINITION_COMMANDS}


class Macro(NamedTuple):
    body: list[Token]
    parameter_count: int = 0
    default: list[Token] | None = None
    """The default of the first parameter, if that is optional."""
    is_starrable: bool = False
    is_primitive_alias: bool = False
    r"""Whether `\let` bound it to a built-in command, which a later redefinition must not alter."""
    problem: str = ""
    """Why it cannot be expanded, if it cannot."""


class MacroTable:
    def __init__(self) -> None:
        self.macros = ChainMap[str, Macro]()
        self.conditional_depth = 0
        self._document_token_count = self._equation_token_count = 0

    def begin_group(self) -> None:
        self.macros.maps.insert(0, {})

    def end_group(self) -> None:
        if len(self.macros.maps) > 1:
            del self.macros.maps[0]

    def reset_equation_budget(self) -> None:
        self._equation_token_count = 0

    def read_definition(self, command: Token, reader: TokenReader) -> None:
        """Consume the definition that `command` starts, and record it."""
        reader.accept("*")
        name = reader.read_word(command)
        if command.text in _NEW_COMMANDS:
            macro = _read_signature_and_body(command, reader)
        elif command.text in _NEW_ENVIRONMENTS:
            macro = _read_signature_and_body(command, reader)
            self.macros[rf"\end{{{name}}}"] = Macro(reader.read_argument(command))
            name = rf"\begin{{{name}}}"
        elif command.text in _PRIMITIVE_DEFINITIONS:
            macro = self._read_primitive_definition(command, reader)
        elif command.text == r"\let":
            reader.accept("=")
            target = reader.read_nonblank() or command
            macro = self.macros.get(target.text, Macro([target], is_primitive_alias=True))
        elif command.text == r"\DeclareMathOperator":
            operand = wrap_tokens("{", reader.read_argument(command), "}", command)
            macro = Macro([*make_tokens([r"\operatorname"], command), *operand])
        elif command.text == r"\DeclarePairedDelimiter":
            left, right = reader.read_argument(command), reader.read_argument(command)
            body = [*left, *make_tokens("#2", command), *right]  # #1 is the optional size.
            macro = Macro(body, 2, default=[], is_starrable=True)
        else:
            reader.read_argument(command)
            macro = Macro(reader.read_argument(command), problem=f"{command.text} defines it")
        self._record(command, name, macro)

    def _read_primitive_definition(self, command: Token, reader: TokenReader) -> Macro:
        parameters = join_tokens(reader.read_until("{", command)).strip()
        body, count = reader.read_until("}", command), parameters.count("#")
        if parameters != "".join(f"#{index + 1}" for index in range(count)):
            return Macro(body, problem="its parameters are delimited")
        if command.text in (r"\edef", r"\xdef"):
            return Macro(body, problem=f"{command.text} defines it")
        return Macro(body, count)

    def _record(self, command: Token, name: str, macro: Macro) -> None:
        if previous := self.macros.get(name):
            if command.text == r"\providecommand":
                return
            if self.conditional_depth and join_tokens(previous.body) != join_tokens(macro.body):
                macro = macro._replace(problem="its definition depends on a TeX conditional")
        if command.text in (r"\gdef", r"\xdef"):
            for scope in self.macros.maps:
                scope[name] = macro
        self.macros[name] = macro

    def is_structural(self, name: str) -> bool:
        r"""Return whether the macro `name` may open or close an equation, as `\be` and `\ee` do."""
        pending, visited = [name], set()
        while pending:
            macro = self.macros.get(current := pending.pop())
            if macro and not macro.problem and current not in visited:
                visited.add(current)
                texts = [token.text for token in macro.body]
                if any(text.startswith(r"\if") and text != r"\iff" for text in texts):
                    return False
                if not _STRUCTURE_COMMANDS.isdisjoint(texts):
                    return True
                pending += texts
        return False

    def expand_once(self, command: Token, reader: TokenReader) -> None:
        """Replace `command` and its arguments in `reader` by the macro's body."""
        macro = self.macros[command.text]
        if macro.problem:
            cause = f"the macro `{command.text}` cannot be expanded, because {macro.problem}"
            raise SourceError(command.location, cause)
        arguments = []
        if macro.is_starrable:
            reader.accept("*")
        if macro.default is not None:
            optional = reader.read_optional_argument(command)
            default = make_tokens((token.text for token in macro.default), command)
            arguments.append(default if optional is None else optional)
        while len(arguments) < macro.parameter_count:
            arguments.append(reader.read_argument(command))
        tokens: list[Token] = []
        body = (token.text for token in macro.body)
        for text in body:
            number = next(body, "") if text == "#" else text
            if text == "#" and number in map(str, range(1, len(arguments) + 1)):
                piece = arguments[int(number) - 1]
            else:
                piece = make_tokens([number or text], command)
            self._count_expanded_tokens(len(piece), command)
            tokens += piece
        reader.push(tokens)

    def _count_expanded_tokens(self, token_count: int, command: Token) -> None:
        self._equation_token_count += token_count or 1
        self._document_token_count += token_count or 1
        for count, limit in (
            (self._equation_token_count, MAX_EQUATION_EXPANSION_TOKENS),
            (self._document_token_count, MAX_DOCUMENT_EXPANSION_TOKENS),
        ):
            if count > limit:
                cause = f"expanding `{command.text}` passes the limit of {limit:,} tokens"
                raise SourceError(command.location, cause)

    def expand_all(self, tokens: list[Token]) -> list[Token]:
        self.reset_equation_budget()
        reader, expanded = TokenReader(tokens=tokens), []
        for token in reader:
            if not (macro := self.macros.get(token.text)):
                expanded.append(token)
            elif macro.is_primitive_alias and not macro.problem:
                expanded.append(token._replace(text=macro.body[0].text))
            else:
                self.expand_once(token, reader)
        return expanded


def _read_signature_and_body(command: Token, reader: TokenReader) -> Macro:
    count = join_tokens(reader.read_optional_argument(command) or []).strip() or "0"
    default, body = reader.read_optional_argument(command), reader.read_argument(command)
    if count not in map(str, range(10)):
        return Macro(body, problem=f"its parameter count is {count!r}")
    return Macro(body, int(count), default)
