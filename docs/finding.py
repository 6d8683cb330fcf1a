"""Redraw finding.svg, the chart in the README, from the ledger: `python docs/finding.py`."""

from pathlib import Path

from oddsproof.evidence import Chart, RunConfig
from oddsproof.ledger.selection import load_claims
from oddsproof.report import charts

claim = next(claim for claim in load_claims() if claim.id == "theory/printed-weights")
exhibits = claim.evidence(RunConfig()).exhibits
figure = charts.draw_figure(next(exhibit for exhibit in exhibits if isinstance(exhibit, Chart)))
figure.set_figwidth(7.5)
charts.save_figure(figure, Path(__file__).with_suffix(".svg"))
