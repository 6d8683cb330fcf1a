"""The output methods that a prediction and a training share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oddsproof.analysis.formatting import get_parameter_names
from oddsproof.analysis.procedure import Procedure
from oddsproof.common.serialization import encode_json
from oddsproof.evidence import Chart
from oddsproof.perceptron.rules import Rule
from oddsproof.perceptron.table import Table
from oddsproof.readers import ReadResult
from oddsproof.report.text import Block, format_blocks

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class AnalysisResult(ABC):
    source: ReadResult
    procedure: Procedure

    @property
    def table(self) -> Table:
        return self.source.table

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence on each row, column and sheet that the reader did not use."""
        return self.source.notes

    @property
    def rule(self) -> Rule:
        return self.procedure.rule

    @abstractmethod
    def _build_blocks(self) -> Sequence[Block]: ...

    @abstractmethod
    def _build_charts(self) -> Sequence[Chart]: ...

    @abstractmethod
    def _build_document(self) -> dict[str, Any]: ...

    def to_json(self) -> str:
        """Return what the command prints with `--json`."""
        table = self.table
        shared = {
            "cues": table.cues,
            "variables": table.variables,
            "patterns": table.patterns,
            "presented": table.presented,
            "rewarded": table.rewarded,
            "observed": table.observed,
            "notes": self.notes,
            "columns": self.source.columns,
            "skipped_rows": self.source.skipped_rows,
            "rule": self.rule.name,
            "variant": self.procedure.variant.to_json(),
        }
        return encode_json(shared | self._build_document()).decode()

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Return a matplotlib figure, and save it if `path` (.png, .svg, .pdf or .jpg) is given."""
        from oddsproof.report import charts

        figure = charts.draw_figure(*self._build_charts())
        if path is not None:
            charts.save_figure(figure, Path(path))
        return figure

    def _build_pattern_frame(self, columns: dict[str, Any]) -> pd.DataFrame:
        import pandas as pd

        table = self.table
        counts = {"presented": table.presented, "observed": table.observed}
        return pd.DataFrame(
            counts | columns, pd.MultiIndex.from_arrays(table.patterns.T, names=table.cues)
        )

    def _build_parameter_frame(self, columns: dict[str, Any]) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(columns, get_parameter_names(self.table), dtype=float)

    def __repr__(self) -> str:
        return format_blocks(self._build_blocks())

    def _repr_html_(self) -> str:
        from oddsproof.report.html import render_template

        return render_template("notebook", blocks=self._build_blocks())
