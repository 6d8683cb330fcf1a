"""Claims, findings and the exhibits that support them."""

import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal


class Verdict(StrEnum):
    PROVED = "proved"
    PARTLY_PROVED = "partly-proved"
    HELD = "held"
    REPRODUCED = "reproduced"
    REFUTED = "refuted"
    UNCHECKABLE = "uncheckable"
    UNKNOWN = "unknown"
    ERROR = "error"


class RefutationKind(StrEnum):
    SUBSTANTIVE = "substantive"
    TYPO = "typo"
    CONVERSION = "conversion"
    DUPLICATE = "duplicate"
    CONJECTURE = "conjecture"


type Cell = str | int | float | None


@dataclass(frozen=True)
class TableExhibit:
    """A table of values: a counterexample, or printed values beside recomputed ones."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    flagged: Sequence[int] = ()
    """The indices of the rows that contradict the claim."""
    kind: Literal["grid"] = "grid"


@dataclass(frozen=True)
class DerivationLine:
    """A line of a derivation. A step has a verdict; a definition or an assumption has a keyword."""

    text: str
    latex: str = ""
    verdict: str = ""
    remark: str = ""
    keyword: str = ""
    coq_export: Any = field(default=None, compare=False, repr=False)
    """A step's `CoqExport`, in a run with `replay`."""


@dataclass(frozen=True)
class Derivation:
    title: str
    lines: Sequence[DerivationLine]
    kind: Literal["derivation"] = "derivation"


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    joined: bool = False
    """Drawn as a line, not as points."""


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    logarithmic: bool = False
    kind: Literal["chart"] = "chart"


type Exhibit = TableExhibit | Derivation | Chart


@dataclass(frozen=True)
class Finding:
    """A computed verdict, with its evidence."""

    verdict: Verdict
    summary: str
    """The method and the result, in one or two self-contained sentences."""
    correction: str = ""
    """For a refuted claim: what is true instead, and the likely cause of the error."""
    exhibits: Sequence[Exhibit] = ()
    figures: Mapping[str, Cell] = field(default_factory=dict)
    """The key numbers by name, for programs that read the ledger."""
    differences: Collection[str] = ()
    """The names of the published values, such as a table's cells, that were not reproduced."""


@dataclass(frozen=True)
class RunConfig:
    """The user's options for a run. It is hashable, so that it can be a cache key."""

    seed: int = 0
    thoroughness: int = 1
    """Multiplies the number of generated tables."""
    replay: bool = False
    """Whether proofs are exported, so that Coq can replay them."""

    def derive_seed(self, label: str) -> int:
        """Return a seed below 2^31 that depends only on `seed` and `label`."""
        return zlib.crc32(f"{self.seed}/{label}".encode()) >> 1


type EvidenceFunction = Callable[[RunConfig], Finding]


@dataclass(frozen=True)
class Claim:
    id: str
    statement: str
    evidence: EvidenceFunction
    on_record: Verdict
    """The expected verdict. It has no part in computing the actual one."""
    credit: str = ""
    """The original author, if the source cites the result."""
    kind: RefutationKind | None = None
    """Set if and only if `on_record` is refuted."""
    duplicate_of: str = ""
    """For the kind `duplicate`: the id of the claim that this one repeats."""
    differences_on_record: Collection[str] = ()
    """A finding with any other difference fails the run, although its verdict is unchanged."""


# A combined finding takes the first verdict that occurs. An uncheckable part overrides none.
_VERDICT_PRECEDENCE = (
    Verdict.ERROR,
    Verdict.REFUTED,
    Verdict.UNKNOWN,
    Verdict.REPRODUCED,
    Verdict.HELD,
    Verdict.PARTLY_PROVED,
    Verdict.PROVED,
    Verdict.UNCHECKABLE,
)


def combine_findings(findings: Sequence[Finding]) -> Finding:
    """Merge the findings of a claim's parts, in order of precedence."""
    parts = sorted(findings, key=lambda part: _VERDICT_PRECEDENCE.index(part.verdict))
    return Finding(
        parts[0].verdict,
        " ".join(dict.fromkeys(part.summary for part in parts)),
        " ".join(dict.fromkeys(part.correction for part in parts if part.correction)),
        [exhibit for part in parts for exhibit in part.exhibits],
        {name: value for part in parts for name, value in part.figures.items()},
        [name for part in parts for name in part.differences],
    )


def combine_evidence(*functions: EvidenceFunction) -> EvidenceFunction:
    return lambda config: combine_findings([function(config) for function in functions])
