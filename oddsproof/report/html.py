"""Template rendering. Everything is escaped except the SVG and MathML that we generate."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from oddsproof.evidence import Chart
from oddsproof.report.text import format_cell


def render_template(template: str, **values: object) -> str:
    return _get_environment().get_template(f"{template}.jinja").render(values)


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("oddsproof.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": format_cell, "svg": _render_svg, "mathml": _render_mathml}
    environment.tests["prose"] = _is_prose
    return environment


def _render_svg(chart: Chart, key: str) -> Markup:
    from oddsproof.report.charts import render_inline_svg

    return Markup(render_inline_svg(chart, key))


def _render_mathml(latex: str) -> Markup:
    from oddsproof.report.mathml import convert_to_mathml

    return Markup(convert_to_mathml(latex))


def _is_prose(cell: object) -> bool:
    """Return whether a cell is text, which is left-aligned and may wrap, and not a number."""
    return isinstance(cell, str) and sum(map(str.isalpha, cell)) > max(9, len(cell) / 2)
