"""Make pytest collect each step of `.proof` files and manuscripts as a test.

A project enables it with `pytest -p oddsproof.plugin.derivations`, or in `pytest_plugins`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from oddsproof.common.errors import InputError
from oddsproof.proofs.checker import api
from oddsproof.proofs.checker.formatting import format_step
from oddsproof.proofs.checker.results import Verdict

# A manuscript with neither a directive nor a `proof` block is not parsed.
_DIRECTIVE_MARK = re.compile(rb"oddsproof\s*:|[`~]{3} *\{?\.?proof", re.IGNORECASE)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("proof_seconds", "the CPU time that one step of a derivation may take")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    file_format = api.FORMAT_BY_SUFFIX.get(file_path.suffix.lower())
    if file_format == "proof" or (file_format and _may_have_directive(file_path)):
        return ProofFile.from_parent(parent, path=file_path)
    return None


def _may_have_directive(path: Path) -> bool:
    return _DIRECTIVE_MARK.search(path.read_bytes().replace(b"\0", b"")) is not None  # UTF-16 too


class ProofFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            self.document = api.load_document(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        if not self.document.steps and (self.document.statements or self.path.suffix == ".proof"):
            raise self.CollectError(f"{self.path}: there is no `show` step to check")
        step_counts = Counter[int]()
        for index, step in enumerate(self.document.steps):
            line = step.location.line
            step_counts[line] += 1
            name = f"line-{line}" + f"-{step_counts[line]}" * (step_counts[line] > 1)
            yield ProofStep.from_parent(self, name=name, index=index, line=line)

    @cached_property
    def outcome(self) -> api.CheckedSteps | InputError:
        seconds = float(self.config.getini("proof_seconds") or api.DEFAULT_TIMEOUT_SECONDS)
        try:
            return api.check_document(self.document, seconds=seconds)
        except InputError as error:
            return error


class ProofStep(pytest.Item):
    def __init__(self, *, index: int, line: int, **options: Any) -> None:
        super().__init__(**options)
        self.index, self.line = index, line

    def runtest(self) -> None:
        assert isinstance(self.parent, ProofFile)
        if isinstance(outcome := self.parent.outcome, InputError):
            pytest.fail(str(outcome), pytrace=False)
        if outcome[self.index].verdict is not Verdict.PROVED:
            pytest.fail(format_step(outcome[self.index]), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.line - 1, f"{self.path.name}:{self.line}"
