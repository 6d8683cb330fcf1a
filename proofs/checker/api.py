"""Read and check files. Text is parsed in this process, and decided in a worker process.

The parser is imported inside functions, so that it loads while the worker starts.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from oddsproof.common.errors import InputError, convert_os_error
from oddsproof.common.formatting import escape_unprintable, format_count
from oddsproof.proofs.checker.client import check_statements, prestart_worker
from oddsproof.proofs.checker.results import Line, OutputPath, Step

if TYPE_CHECKING:
    from oddsproof.proofs.language.document import Document
    from oddsproof.proofs.language.syntax import SourceError

DEFAULT_TIMEOUT_SECONDS = 10.0
MAX_TIMEOUT_SECONDS = 1e6
MAX_FILE_BYTES = {
    "proof": 2_000_000,
    "latex": 10_000_000,
    "markdown": 10_000_000,
    "notebook": 200_000_000,  # Most of a notebook is images.
}
FORMAT_BY_SUFFIX = {
    ".proof": "proof",
    **dict.fromkeys([".tex", ".ltx", ".latex"], "latex"),
    **dict.fromkeys([".md", ".markdown", ".qmd", ".rmd"], "markdown"),
    ".ipynb": "notebook",
}


class CheckedSteps(tuple[Step, ...]):
    """The steps of one file, as a tuple. A notebook displays it typeset."""

    document: Document

    @property
    def unchecked_lines(self) -> tuple[int, ...]:
        """The first line of each displayed equation of a manuscript that has no directive."""
        return self.document.unchecked_lines

    def _repr_html_(self) -> str:
        from oddsproof.proofs.checker.transcript import render_steps

        return render_steps(self)


def check_file(
    path: str | os.PathLike[str],
    *,
    seconds: float = DEFAULT_TIMEOUT_SECONDS,
    coq: OutputPath = None,
    replay: bool = False,
) -> CheckedSteps:
    """Check each step of a `.proof` file or a manuscript, within `seconds` of CPU time each.

    `coq` is the path of a Coq file to write, with a theorem for each verdict. `replay` runs Coq.
    """
    (steps,) = check_files([path], seconds=seconds, coq=coq, replay=replay)
    return steps


def check_files(
    paths: Sequence[str | os.PathLike[str]], *, seconds: float, coq: OutputPath, replay: bool
) -> Iterator[CheckedSteps]:
    """Yield the steps of each file. All files share one Coq file."""
    prestart_worker()
    return check_documents(map(load_document, paths), seconds, coq, replay, paths)


def check_text(
    text: str,
    *,
    file: str = "<text>",
    seconds: float = DEFAULT_TIMEOUT_SECONDS,
    format: str = "proof",
    coq: OutputPath = None,
    replay: bool = False,
) -> CheckedSteps:
    """Check each step of `text`. `format` is "proof", "latex", "markdown" or "notebook"."""
    prestart_worker()
    (steps,) = check_documents([parse_document(text, file, format)], seconds, coq, replay)
    return steps


def check_documents(
    documents: Iterable[Document],
    seconds: float,
    coq: OutputPath,
    replay: bool,
    inputs: Iterable[str | os.PathLike[str]] = (),
) -> Iterator[CheckedSteps]:
    """`inputs` are the paths that `coq` must not replace."""
    if coq is None and not replay:
        yield from (check_document(document, seconds=seconds) for document in documents)
        return
    from oddsproof.proofs.checker.coq import export_steps, validate_options

    validate_options(coq, replay, inputs)
    files = [check_document(document, seconds=seconds, is_exported=True) for document in documents]
    exported = iter(export_steps([step for steps in files for step in steps], coq, replay))
    for steps in files:
        result = CheckedSteps(islice(exported, len(steps)))
        result.document = steps.document
        yield result


def check_document(
    document: Document, *, seconds: float, is_exported: bool = False
) -> CheckedSteps:
    """If `is_exported`, each step has its `coq_export`."""
    from oddsproof.proofs.language.latex import typeset_statement

    if not 0 < seconds <= MAX_TIMEOUT_SECONDS:
        raise InputError(f"seconds must be in (0, {MAX_TIMEOUT_SECONDS:,.0f}], got {seconds}")
    with add_file_name(document.file):
        results = [
            fields
            for scope in document.scopes
            if scope
            for fields in check_statements(scope, seconds, document.file if is_exported else None)
        ]
    if not results:
        message = f"{document.file}: there is no `show` step to check"
        if count := len(document.unchecked_lines):
            equations = format_count(count, "displayed equation")
            message += f"; put the comment `oddsproof: show` above any of its {equations}"
        raise InputError(message)
    steps = CheckedSteps(
        Step(
            file=document.file,
            line=step.location.line,
            text=step.text,
            latex=typeset_statement(step),
            label=step.label,
            cell=step.cell,
            **fields,
        )
        for step, fields in zip(document.steps, results, strict=True)
    )
    steps.document = document
    return steps


def read_file(path: str | os.PathLike[str]) -> tuple[Line, ...]:
    """Return the statements and comments of a file, unchecked. Its `show` lines are its steps."""
    return list_lines(load_document(path))


def read_text(text: str, *, file: str = "<text>", format: str = "proof") -> tuple[Line, ...]:
    return list_lines(parse_document(text, file, format))


def list_lines(document: Document) -> tuple[Line, ...]:
    from oddsproof.proofs.language.latex import typeset_statement

    return tuple(
        Line(item.location.line, item.kind, item.text, typeset_statement(item), item.comment)
        for item in document.statements
    )


def load_document(path: str | os.PathLike[str]) -> Document:
    """Read and parse a file in the format that its suffix names; any other is a `.proof` file."""
    file, file_format = os.fspath(path), FORMAT_BY_SUFFIX.get(Path(path).suffix.lower(), "proof")
    max_bytes = MAX_FILE_BYTES[file_format]
    with convert_os_error(file), Path(path).open("rb") as stream:
        data = stream.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise InputError(f"{file}: a {file_format} file may have at most {max_bytes:,} bytes")
    # UTF-8, unless the file begins as UTF-16 does. An invalid byte matters only in a statement.
    text = data.decode(json.detect_encoding(data), errors="replace")
    return parse_document(text, file, file_format, Path(path).parent)


def parse_document(
    text: str, file: str, file_format: str, directory: Path | None = None
) -> Document:
    r"""Parse `text`. `directory` holds the files of a manuscript's `\input`; None ignores them."""
    from oddsproof.proofs.language.document import Document
    from oddsproof.proofs.language.parser import parse

    if file_format not in MAX_FILE_BYTES:
        raise InputError(f"format must be one of {', '.join(MAX_FILE_BYTES)}, got {file_format!r}")
    file = escape_unprintable(file)
    with add_file_name(file):
        if file_format == "proof":
            return Document(file, (parse(text),))
        from oddsproof.proofs.manuscripts import parse_manuscript

        return parse_manuscript(text, file, file_format, directory)


class DerivationError(InputError):
    """Bad input in a derivation. The message has one line for each of `errors`."""

    def __init__(self, file: str, errors: list[SourceError]) -> None:
        super().__init__(file, errors)
        self.file, self.errors = file, errors

    def __str__(self) -> str:
        return "\n".join(
            f"{self.file}:{error.location.line}:{error.location.column}: {error.cause}"
            for error in self.errors
        )


@contextmanager
def add_file_name(file: str) -> Iterator[None]:
    """Raise the located errors of the block as one `DerivationError`."""
    from oddsproof.proofs.language.parser import ParseError
    from oddsproof.proofs.language.syntax import SourceError

    try:
        yield
    except ParseError as error:
        raise DerivationError(file, error.errors) from None
    except SourceError as error:
        raise DerivationError(file, [error]) from None
