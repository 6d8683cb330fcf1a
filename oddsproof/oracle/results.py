"""The results of a run, as data and as text."""

import json
import shlex
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from oddsproof.common.formatting import escape_unprintable
from oddsproof.oracle.requests import Json
from oddsproof.oracle.specification import Specification

MAX_PRINTED_CHARACTERS = 600
MAX_STDERR_LINES = 8
SAVED_REQUEST_CHECK = "replay/request"  # made by --request, so --only cannot select it


class CheckStatus(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNDECIDED = "undecided"
    UNTESTED = "untested"
    KNOWN_FAILURE = "known-failure"


@dataclass(frozen=True)
class CheckResult:
    name: str
    verdict: CheckStatus
    reason: str = ""
    counterexample: Json = field(default_factory=dict)

    def to_json(self) -> Json:
        details = {"reason": self.reason, "counterexample": self.counterexample}
        nonempty_details = {key: value for key, value in details.items() if value}
        return {"name": self.name, "verdict": self.verdict} | nonempty_details

    def format_counterexample(self) -> str:
        lines = []
        for key in ("request", "actual", "expected"):
            if key in self.counterexample:
                text = json.dumps(self.counterexample[key])
                if len(text) > MAX_PRINTED_CHARACTERS:
                    text = f"{text[:MAX_PRINTED_CHARACTERS]}... (--json has all of it)"
                lines.append(f"{key + ':':10}{text}")
        for line in self.counterexample.get("stderr", "").splitlines()[-MAX_STDERR_LINES:]:
            lines.append(f"stderr:   {escape_unprintable(line[-200:])}")
        return "\n".join(lines)


@dataclass(frozen=True)
class Report:
    specification: Specification
    seed: int
    results: list[CheckResult]
    diagnosis: str
    mistakes: list[str]
    """The stable ids of the faults in the diagnosis."""
    passes_with: list[str] | None
    """Command-line arguments to add, with which the subject was run again and passed."""
    notes: list[str]
    request_count: int
    step_count: int
    false_alarm_bound: float

    @property
    def rule(self) -> str | None:
        return None if self.specification.statistic else self.specification.name

    @property
    def verdict(self) -> CheckStatus:
        return aggregate_status(self.results)

    @property
    def passed(self) -> bool:
        return self.verdict is CheckStatus.PASS

    def filter_results(self, *verdicts: CheckStatus) -> list[CheckResult]:
        return [result for result in self.results if result.verdict in verdicts]

    def to_json(self) -> Json:
        return {
            "verdict": self.verdict,
            "diagnosis": self.diagnosis,
            "mistakes": self.mistakes,
            "passes_with": self.passes_with,
            "rule": self.rule,
            "arguments": self.specification.to_arguments(),
            "seed": self.seed,
            "untested": [result.name for result in self.filter_results(CheckStatus.UNTESTED)],
            "notes": self.notes,
            "requests": self.request_count,
            "steps": self.step_count,
            "false_alarm_bound": self.false_alarm_bound,
            "checks": [result.to_json() for result in self.results],
        }

    def __str__(self) -> str:
        tested = [result for result in self.results if result.verdict is not CheckStatus.UNTESTED]
        width = max((len(result.verdict) for result in tested), default=0)
        arguments = escape_unprintable(shlex.join(self.specification.to_arguments()))
        lines, printed_groups = [], set()
        for result in tested:
            reason = result.reason and f": {result.reason}"
            lines.append(f"{result.verdict:{width}}  {result.name}{reason}")
            # One fault usually fails many checks, so one counterexample for each group is enough.
            group = result.name.partition("/")[0]
            is_failure = result.verdict in (CheckStatus.FAIL, CheckStatus.UNDECIDED)
            if is_failure and group not in printed_groups:
                printed_groups.add(group)
                details = result.format_counterexample()
                if result.name != SAVED_REQUEST_CHECK:
                    details += f"\nrerun:    {arguments} --seed {self.seed} --only {result.name}"
                lines.append(textwrap.indent(details.strip(), " " * 6))
        counts = ", ".join(
            f"{len(results)} {status}"
            for status in CheckStatus
            if (results := self.filter_results(status))
        )
        summary = f"{self.verdict.upper()} under {arguments.partition(' ')[2]}: {counts}"
        return "\n".join([*lines, "", summary, *self.notes, self.diagnosis]).strip()


def aggregate_status(results: Sequence[CheckResult]) -> CheckStatus:
    """A run in which nothing could be tested fails."""
    verdicts = {result.verdict for result in results}
    if CheckStatus.FAIL in verdicts or verdicts == {CheckStatus.UNTESTED}:
        return CheckStatus.FAIL
    return CheckStatus.UNDECIDED if CheckStatus.UNDECIDED in verdicts else CheckStatus.PASS
