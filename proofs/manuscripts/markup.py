"""Remove from an equation the markup that does not bear on its meaning, and collect its labels."""

import re
from itertools import islice

from oddsproof.proofs.language.parser.tokens import RELATIONS
from oddsproof.proofs.language.syntax import SourceError
from oddsproof.proofs.manuscripts.tex import (
    Token,
    TokenReader,
    get_kind,
    join_tokens,
    make_tokens,
    wrap_tokens,
)

MAX_MARKUP_DEPTH = 100

PROSE_COMMAND = r"\prose"
r"""A token `\prose{by symmetry}` stands for words that are not one name."""

_IGNORED = (
    r"\nonumber", r"\notag", r"\displaystyle", r"\textstyle", r"\allowbreak", r"\qedhere",
    r"\xspace", r"\limits", r"\nolimits", r"\mathstrut", r"\strut", r"\relax", r"\protect", r"\!",
    r"\IEEEnonumber", r"\IEEEyesnumber", r"\displaybreak",
)  # fmt: skip
_IGNORED_WITH_ARGUMENT = (
    r"\phantom", r"\hphantom", r"\vphantom", r"\vspace", r"\color", r"\intertext",
    r"\shortintertext", r"\footnote", r"\noalign",
)  # fmt: skip
_TRANSPARENT = (
    r"\ensuremath", r"\mathop", r"\mathrel", r"\mathbin", r"\smash", r"\lefteqn", r"\shoveleft",
    r"\shoveright",
)  # fmt: skip
_APPROXIMATION = re.compile(r"\\(to|(long)?rightarrow|gg|ll|sim)(?![a-zA-Z])|approx|asympt")
_TEXT_COMMANDS = (
    r"\text", r"\textrm", r"\textit", r"\textnormal", r"\textup", r"\textbf", r"\mbox", r"\hbox",
)  # fmt: skip
_NAME_COMMANDS = [r"\mathrm", r"\mathit", r"\operatorname"]
_FONT_COMMANDS = [r"\mathbf", r"\mathcal", r"\mathbb", r"\mathsf", r"\boldsymbol"]
_INNER_ENVIRONMENTS = r"\\(begin|end)\{(split|aligned|gathered|multlined|alignedat|array)\}"
_REPLACEMENTS = {
    r"\bm": r"\boldsymbol",
    r"\equiv": "=",
    r"\qquad": r"\quad",
    r"\hfill": r"\quad",
    r"\cr": r"\\",
    r"\newline": r"\\",
    **dict.fromkeys([r"\,", r"\;", r"\:", r"\>", r"\enspace", r"\thinspace", "~"], " "),
}
_KEYWORDS = {"iff": r"\iff", "if and only if": r"\iff", "implies": r"\implies"}
_GRAMMAR_WORDS = (
    "and", "or", "not", "given", "if", "when", "whenever", "for", "all", "where", "otherwise",
    "else", "so", "hence", "thus", "therefore",
)  # fmt: skip


class MarkupCleaner:
    """`labels` gains the label of each row that has one, by the row's index."""

    def __init__(self) -> None:
        self.labels: dict[int, str] = {}
        self._row = self._cases_depth = self._depth = 0

    def strip_markup(self, tokens: list[Token]) -> list[Token]:
        """Return `tokens` without markup, and with their row indices."""
        self._depth += 1
        if tokens and self._depth > MAX_MARKUP_DEPTH:
            raise SourceError(tokens[0].location, f"this is nested over {MAX_MARKUP_DEPTH} deep")
        reader, cleaned = TokenReader(tokens=tokens), list[Token]()
        for token in reader:
            if token.text == "~":
                _refuse_tilde_as_complement(token, cleaned, reader)
            is_argument = cleaned and cleaned[-1].text in ("^", "_")
            if token.text == "{" and not is_argument and _unwrap_spacing_group(reader):
                continue
            text = _REPLACEMENTS.get(token.text, token.text)
            cleaned += self._clean_token(Token(text, token.location, self._row), reader)
        self._depth -= 1
        return cleaned

    def _clean_token(self, token: Token, reader: TokenReader) -> list[Token]:
        text = token.text
        if text in (r"\begin", r"\end"):
            text = f"{text}{{{reader.read_word(token)}}}"
        if (
            text[0] == "%"
            or text in _IGNORED
            or (text in (r"\left", r"\right") and reader.accept("."))
        ):
            return []
        if text in (r"\label", r"\tag"):
            reader.accept("*")
            label = reader.read_word(token)
            if text == r"\label" or self._row not in self.labels:
                self.labels[self._row] = label
        elif text in _IGNORED_WITH_ARGUMENT:
            reader.read_argument(token)
        elif text == r"\hspace":
            reader.accept("*")
            reader.read_argument(token)
            return make_tokens([r"\quad"], token)
        elif text in (r"\overset", r"\underset", r"\stackrel"):
            _unwrap_annotation(token, reader)
        elif text in _TRANSPARENT or text == r"\textcolor":
            if text == r"\textcolor":
                reader.read_argument(token)
            reader.push(reader.read_argument(token))
        elif text in (r"\boxed", r"\underbrace", r"\overbrace"):
            return self._clean_decoration(token, reader)
        elif text in (*_TEXT_COMMANDS, *_NAME_COMMANDS, *_FONT_COMMANDS):
            reader.accept("*")
            return self._clean_text(token, reader.read_argument(token))
        elif text == "{" and (reader.accept(r"\rm") or reader.accept(r"\it")):
            return self._clean_text(token._replace(text=r"\mathrm"), reader.read_until("}", token))
        elif text == r"\\":
            reader.accept("*", skips_space=False)
            if reader.accept("[", skips_space=False):
                reader.read_until("]", token)
            self._row += self._cases_depth == 0
            return [token]
        elif re.fullmatch(_INNER_ENVIRONMENTS, text):
            _skip_environment_options(token._replace(text=text), reader)
        elif cases := re.fullmatch(r"\\(begin|end)\{d?cases\*?\}", text):
            self._cases_depth += 1 if cases[1] == "begin" else -1
            return make_tokens([rf"\{cases[1]}{{cases}}"], token)
        elif text.startswith((r"\begin{", r"\end{")):
            raise SourceError(token.location, f"`{text}` is not supported in a checked equation")
        else:
            return [token]
        return []

    def _clean_decoration(self, token: Token, reader: TokenReader) -> list[Token]:
        content = self.strip_markup(reader.read_argument(token))
        if token.text != r"\boxed" and reader.accept("_" if token.text == r"\underbrace" else "^"):
            reader.read_argument(token)  # the annotation
        is_statement = any(get_kind(item) in RELATIONS for item in content)
        return content if is_statement else wrap_tokens("{", content, "}", token)

    def _clean_text(self, command: Token, content: list[Token]) -> list[Token]:
        """Return one token for a name or for words, and the tokens of any `$...$` among words."""
        if command.text not in _TEXT_COMMANDS:
            word = join_tokens(self.strip_markup(content)).replace(" ", "").replace(r"\_", "_")
            return make_tokens([f"{command.text}{{{word}}}"], command)
        pieces: list[list[Token]] = [[]]
        for token in content:
            if token.text in ("$", r"\(", r"\)"):
                pieces.append([])
            else:
                pieces[-1].append(token)
        tokens = []
        for index, piece in enumerate(pieces):
            words = " ".join(join_tokens(piece).replace("~", " ").replace(r"\,", " ").split())
            if index % 2:
                tokens += self.strip_markup(piece)
            elif words:
                tokens += make_tokens(_classify_words(words), command)
        return tokens


def _classify_words(words: str) -> list[str]:
    if words in _KEYWORDS:
        return [_KEYWORDS[words]]
    if words in (",", ".", ";"):
        return [words]
    if words[0] in ",;":
        return [words[0], *_classify_words(words[1:].strip())]
    name = words.replace(r"\_", "_")
    is_name = name.isidentifier() and name not in _GRAMMAR_WORDS
    return [rf"\text{{{name}}}" if is_name else f"{PROSE_COMMAND}{{{words}}}"]


def _unwrap_annotation(command: Token, reader: TokenReader) -> None:
    r"""Read `\underset{a}{b}` as `b_{a}` for an operator `b`, and otherwise as `b`."""
    annotation, base = reader.read_argument(command), reader.read_argument(command)
    if command.text == r"\underset" and join_tokens(base).strip() in (r"\lim", r"\sum", r"\prod"):
        base = [*base, command._replace(text="_"), *wrap_tokens("{", annotation, "}", command)]
    elif _APPROXIMATION.search(join_tokens(annotation)):
        cause = (
            rf"this annotation makes the relation approximate; write \lim, or remove {command.text}"
        )
        raise SourceError(command.location, cause)
    reader.push(base)


def _unwrap_spacing_group(reader: TokenReader) -> bool:
    """After `{`, drop the braces of `{}` and `{=}`, which only adjust spacing."""
    if reader.accept("}"):
        return True
    content = list(islice(reader, 1))
    is_operator = any(get_kind(token) in (*RELATIONS, "+", "-", "*") for token in content)
    is_unwrapped = is_operator and reader.accept("}")
    reader.push(content)
    return is_unwrapped


def _skip_environment_options(token: Token, reader: TokenReader) -> None:
    if not token.text.startswith(r"\begin"):
        return
    if reader.accept("[", skips_space=False):
        option = reader.read_until("]", token)
        if join_tokens(option) not in ("t", "b", "c"):
            reader.push(wrap_tokens("[", option, "]", token))
    if token.text.endswith(("{array}", "{alignedat}")):
        reader.read_argument(token)


def _refuse_tilde_as_complement(token: Token, preceding: list[Token], reader: TokenReader) -> None:
    if following := next(reader, None):
        reader.push([following])
        is_prefix = preceding and preceding[-1].text in (" ", "(", r"\mid", r"\cap", r"\cup")
        if following.text.isupper() and is_prefix:
            cause = r"`~` has two readings, a space and a complement; write `\,` or `\neg`"
            raise SourceError(token.location, cause)
