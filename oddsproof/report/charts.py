"""Chart rendering for files, notebooks and pages. No other module imports matplotlib."""

import io
import itertools
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import FuncFormatter, NullFormatter

from oddsproof.common.files import validate_plot_path, write_file
from oddsproof.evidence import Chart

# Okabe and Ito's colours, which stay distinguishable under colour blindness. Markers differ too.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933")
_MARKERS = "osD^vPX"
_GUIDE_COLOR = "#555555"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a cue named $x$ is a name
    "text.usetex": False,
    "svg.fonttype": "none",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "savefig.dpi": 150,
}
_PANEL_INCHES = (6.0, 4.4)
_REPRODUCIBLE_METADATA = {"svg": {"Date": None, "Creator": None, "Format": None, "Type": None}}


@dataclass(frozen=True)
class Plot(Chart):
    """A chart with a categorical, logarithmic or divided x axis."""

    names: Sequence[str] = ()
    """The category labels at x = 0, 1, 2, ..."""
    logarithmic_x: bool = False
    regions: Sequence[tuple[str, float]] = ()
    """The label and the starting x of each consecutive region, such as a phase."""


class NotebookFigure(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_svg_(self) -> str:
        return _render_figure(self, "svg").decode()


def draw_figure(*charts: Chart, column_count: int | None = None) -> Figure:
    """Draw the charts side by side, in rows of at most `column_count`. None is one row."""
    column_count = min(column_count or len(charts), len(charts))
    row_count = -(-len(charts) // column_count)
    with _apply_style():
        figure = NotebookFigure(
            (_PANEL_INCHES[0] * column_count, _PANEL_INCHES[1] * row_count), layout="constrained"
        )
        panels = figure.subfigures(row_count, column_count, squeeze=False).flat
        for panel, chart in zip(panels, charts, strict=False):
            _draw_chart(panel, chart)
    return figure


def save_figure(figure: Figure, path: Path) -> None:
    """Write `figure` in the format that the suffix of `path` names."""
    validate_plot_path(path)
    write_file(path, _render_figure(figure, path.suffix[1:].lower()))


def render_inline_svg(chart: Chart, key: str) -> str:
    """Return an <svg> element. `key` salts its ids, and must be unique within the page."""
    document = _render_figure(draw_figure(chart), "svg", salt=key).decode()
    return re.sub(r'<g id="[^"]*"', "<g", document[document.index("<svg") :])


@contextmanager
def _apply_style(salt: str = "") -> Iterator[None]:
    with matplotlib.rc_context({**_STYLE, "svg.hashsalt": salt}), warnings.catch_warnings():
        # An SVG leaves such glyphs to the viewer's fonts; the other formats show a box.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def _render_figure(figure: Figure, image_format: str, salt: str = "") -> bytes:
    buffer = io.BytesIO()
    with _apply_style(salt):
        figure.savefig(
            buffer, format=image_format, metadata=_REPRODUCIBLE_METADATA.get(image_format)
        )
    return buffer.getvalue()


def _draw_chart(panel: SubFigure, chart: Chart) -> None:
    """Draw series with equal labels in one colour, and lines without scatter points in grey."""
    axes = panel.subplots()
    scatter_labels = list(
        dict.fromkeys(series.label for series in chart.series if not series.joined)
    )
    labels = scatter_labels or list(dict.fromkeys(series.label for series in chart.series))
    dashes = itertools.cycle(["--", ":", "-.", (0, (9, 3))])
    point_count = sum(len(series.x) for series in chart.series if not series.joined)
    legend: dict[str, Any] = {}
    for series in chart.series:
        style: dict[str, Any] = {"color": _GUIDE_COLOR, "linewidth": 1}
        if series.label not in labels:
            style["linestyle"] = next(dashes)
        else:
            index = labels.index(series.label)
            style = {"color": _COLORS[index % len(_COLORS)], "linewidth": 1.5}
            style["zorder"] = 3 - index / 100  # the first on top
            if not series.joined:
                style |= {"linestyle": "", "marker": _MARKERS[index % len(_MARKERS)]}
                style |= {"markersize": np.clip(60 / (point_count + 1) ** 0.4, 2.5, 6.5)}
                style |= {"markeredgewidth": 0, "alpha": 0.9 if point_count < 120 else 0.6}
        (line,) = axes.plot(series.x, series.y, **style)
        legend.setdefault(series.label, line)
    axes.set_title(textwrap.fill(chart.title, 62))
    axes.set(xlabel=textwrap.fill(chart.x_label, 70), ylabel=textwrap.fill(chart.y_label, 44))
    _configure_axes(axes, chart)
    legend.pop("", None)
    if len(legend) > 1:
        _add_legend(panel, legend)


def _configure_axes(axes: Axes, chart: Chart) -> None:
    plot = chart if isinstance(chart, Plot) else Plot("", "", "", ())
    if plot.names:
        names = [_truncate_label(name, 20) for name in plot.names]
        is_vertical = len(names) * max(map(len, names)) > 56
        axes.set_xticks(range(len(names)), names, rotation=90 * is_vertical, parse_math=False)
        axes.set_xlim(-0.6, len(names) - 0.4)
    if plot.regions:
        labels, starts = zip(*plot.regions, strict=True)
        top_axis = axes.secondary_xaxis("top")
        top_axis.set_xticks(starts, [_truncate_label(label, 16) for label in labels], ha="left")
        for start in starts[1:]:
            axes.axvline(start, color=_GUIDE_COLOR, linewidth=0.8, linestyle="--")
    if chart.logarithmic or plot.logarithmic_x:
        axes.set_xscale("log", nonpositive="mask")
    if chart.logarithmic:
        axes.set_yscale("log", nonpositive="mask")
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":  # the default labels need mathtext, which is disabled
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
            axis.set_minor_formatter(NullFormatter())


def _add_legend(panel: SubFigure, lines: dict[str, Any]) -> None:
    """Add the legend below the axes, where it covers no point."""
    labels = [_truncate_label(label, 60) for label in lines]
    column_count = max(1, min(len(labels), 84 // (max(map(len, labels)) + 6)))
    legend = panel.legend(
        lines.values(), ["-"] * len(labels), loc="outside lower center", ncols=column_count
    )
    for handle in legend.get_lines():
        handle.set(markersize=6.5, alpha=1)
    # Set afterwards, since matplotlib hides a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _truncate_label(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"
