"""Find the directives, `proof` blocks and displayed equations of Markdown text.

markdown-it-py finds the code blocks. Mathematics is found in the source before other Markdown rules
apply, as Jupyter and pandoc do, so a line of an equation may start with `-` or `=`.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from oddsproof.proofs.language.syntax import Location, SourceError
from oddsproof.proofs.manuscripts.items import DIRECTIVE_PREFIX, Directive, Equation, Item
from oddsproof.proofs.manuscripts.latex import DISPLAY_ENVIRONMENTS, LatexScanner
from oddsproof.proofs.manuscripts.tex import Locator, TokenReader

_CONTENT = r"(?:(?!<!--|```|\$\$).)*?"
_ENVIRONMENT = rf"(?:{'|'.join(DISPLAY_ENVIRONMENTS)})\*?"
_INNER_CONTENT = rf"(?:(?!<!--|```|\$\$|^[ \t>]*\\\[|\\begin\{{{_ENVIRONMENT}\}}).)*?"
_LABEL = r"(?:[ \t]*(?:\((?P<myst>[^\s()]+)\)[ \t]*$|\s*\{#(?P<quarto>[^\s}]+)\}))?"
_CONSTRUCT = re.compile(
    r"(?P<comment><!--.*?(?:-->|\Z))"
    r"|(?P<ticks>`+)(?!`)(?:(?!\n\s*\n|```).)*?(?<!`)(?P=ticks)(?!`)|`+"
    rf"|\$\$(?P<dollars>{_CONTENT})\$\${_LABEL}"
    rf"|^[ \t>]*\\\[(?P<brackets>{_INNER_CONTENT})\\\][ \t.,]*$"
    rf"|(?P<environment>\\begin\{{(?P<name>{_ENVIRONMENT})\}}"
    rf"{_INNER_CONTENT}\\end\{{(?P=name)\}})"
    rf"|(?P<unclosed>\$\$|\\begin\{{{_ENVIRONMENT}\}})"
    r"|(?P<definition>\\(?:(?:re)?newcommand|def|DeclareMathOperator)\b[^\n$]*)"
    r"|\\.",
    re.DOTALL | re.MULTILINE,
)


def scan_markdown(text: str, locate: Locator, scanner: LatexScanner) -> Iterator[Item]:
    line_starts = [0, *(match.end() for match in re.finditer("\n|\\Z", text))]
    blocks = [
        (token, line_starts[token.map[0] : token.map[1] + 1])
        for token in MarkdownIt().disable(["inline", "lheading"]).parse(text)
        if token.type in ("fence", "code_block") and token.map
    ]
    offset, match = 0, _CONSTRUCT.search(text)
    for block, starts in [*blocks, (None, [len(text)])]:
        while match and match.start() < starts[0]:
            yield from _scan_construct(match, locate, scanner)
            offset = match.end()
            match = _CONSTRUCT.search(text, offset)
        if not block or starts[0] < offset:
            continue
        if block.type == "code_block" and DIRECTIVE_PREFIX.match(block.content):
            cause = "this directive is indented as code; indent it less, or fence it as an example"
            raise SourceError(locate(starts[0]), cause)
        yield from _scan_block(block, starts, locate, scanner)
        if match and match.start() < (offset := starts[-1]):
            match = _CONSTRUCT.search(text, offset)


def _scan_construct(match: re.Match[str], locate: Locator, scanner: LatexScanner) -> Iterator[Item]:
    if match["unclosed"]:
        location = locate(match.start())
        yield Equation([], location, "equation", scanner.macros, unclosed=match["unclosed"])
    elif prefix := DIRECTIVE_PREFIX.match(match["comment"] or ""):
        start = match.start() + prefix.end()
        for line in re.sub(r"-+->\Z", "", match[0][prefix.end() :]).split("\n"):
            yield Directive(line, locate(start))
            start += len(line) + 1
    for group in ("dollars", "brackets", "environment", "definition"):
        if match[group]:
            start, source = match.start(group), match.string
            quote_depth = _count_quote_marks(source[source.rfind("\n", 0, start) + 1 : start])
            content = _blank_quote_marks(match[group], quote_depth)
            label = match["myst"] or match["quarto"]
            is_display = group != "definition"
            yield from _scan_math(content, start, locate, scanner, label, is_display=is_display)


def _count_quote_marks(line: str) -> int:
    return line[: len(line) - len(line.lstrip("> \t"))].count(">")


def _blank_quote_marks(text: str, depth: int) -> str:
    """Replace the marks of a block quotation by spaces, so that none is read as a relation."""
    return re.sub(rf"\n(?:[ \t]*>){{0,{depth}}}", lambda match: match[0].replace(">", " "), text)


def _scan_block(
    block: Token, line_starts: list[int], locate: Locator, scanner: LatexScanner
) -> Iterator[Item]:
    language, lines = block.info.strip().strip("{.}").lower(), block.content.split("\n")[:-1]
    if language not in ("proof", "math") or not lines:
        return
    # Each line of the content is the end of a source line, after its indentation and quote marks.
    widths = [end - start - 1 for start, end in pairwise(line_starts[1:])]
    lines = [line.rjust(width) for line, width in zip(lines, widths, strict=False)]
    if language == "math":
        yield from _scan_math("\n".join(lines), line_starts[1], locate, scanner, None)
    else:
        yield from map(Directive, lines, map(locate, line_starts[1 : len(lines) + 1]), strict=True)


def _scan_math(
    text: str,
    start: int,
    locate: Locator,
    scanner: LatexScanner,
    label: str | None,
    *,
    is_display: bool = True,
) -> Iterator[Item]:
    """Scan the mathematics at the offset `start`, and record the macros that it defines."""

    def locate_inside(offset: int) -> Location:
        return locate(start + offset)

    if not is_display:
        with suppress(SourceError):  # Prose may mention a command without using it.
            yield from scanner.scan(TokenReader(text, locate_inside))
    elif equation := scanner.read_display(TokenReader(text, locate_inside), locate(start)):
        yield equation._replace(label=label)
