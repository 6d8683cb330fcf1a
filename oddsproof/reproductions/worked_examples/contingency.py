"""The published values of Section 3.6: odds, and ΔP against the log odds ratio."""

from itertools import product

import numpy as np

from oddsproof.evidence import Chart, Finding, RunConfig, Series, TableExhibit, Verdict
from oddsproof.perceptron.bayes import compute_delta_p, compute_odds_ratio
from oddsproof.reproductions.comparison import compare_value, evaluate_comparisons
from oddsproof.reproductions.findings import add_exhibits, make_boolean_finding
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import compute_correlation


def compare_marble_probability(run: RunConfig) -> Finding:
    return evaluate_comparisons(
        "Five draws", [compare_value("P(WWWBB)", "0.00879", (1 / 4) ** 3 * (3 / 4) ** 2)]
    )


def compare_betting_odds(run: RunConfig) -> Finding:
    comparisons = [
        compare_value("probability at 50:1", ".0196", 1 / (50 + 1)),
        compare_value("odds ratio of 15:2 to 28:1", "0.268", compute_odds_ratio(15, 2, 28, 1)),
    ]
    return evaluate_comparisons("The hockey odds", comparisons)


def compare_table_grid(run: RunConfig) -> Finding:
    cells = np.array(list(product(range(5, 66, 10), repeat=4)), dtype=float).T
    delta_p, log_odds_ratio = compute_delta_p(*cells), np.log(compute_odds_ratio(*cells))
    comparisons = [
        compare_value("tables", "2,401", len(delta_p)),
        compare_value("largest ΔP", "0.857", delta_p.max()),
        compare_value("smallest ΔP", "-0.857", delta_p.min()),
        compare_value("correlation", "0.992", compute_correlation(delta_p, log_odds_ratio)),
    ]
    finding = evaluate_comparisons("Every table with cells of 5, 15, ... 65", comparisons)
    x, y = np.unique(np.round([delta_p, log_odds_ratio], 3), axis=1).tolist()
    title = "ΔP against the log odds ratio (Figure 3-1)"
    chart = Chart(title, "ΔP", "ln(ad/bc)", [Series("2,401 tables", x, y)])
    return add_exhibits(finding, chart)


def check_minimum_delta_p(run: RunConfig) -> Finding:
    """Check the published minimum against the bound on ΔP, since the tables are not printed."""
    minimum = compute_delta_p(0, 1, 1, 0)
    published = PublishedValue("-6.0").value
    if published >= minimum:
        return Finding(Verdict.UNCHECKABLE, "The 25 tables are not printed.")
    return Finding(
        Verdict.REFUTED,
        f"The range is printed as 0.60 to {published}, but ΔP is never below {minimum:g}.",
        f"ΔP is never below {minimum:g}, so this is probably -0.60, the mirror of the upper end. "
        "Likely cause: a misplaced decimal point.",
    )


def check_undefined_delta_p(run: RunConfig) -> Finding:
    subsets = {
        "row E": (8, 95, 0, 0),
        "row ~E": (0, 0, 2, 895),
        "column H": (8, 0, 2, 0),
        "column ~H": (0, 95, 0, 895),
    }
    with np.errstate(invalid="ignore"):
        values = {name: float(compute_delta_p(*np.array(cells))) for name, cells in subsets.items()}
    defined = [name for name, value in values.items() if np.isfinite(value)]
    rows = [
        (name, *cells, values[name] if name in defined else "undefined")
        for name, cells in subsets.items()
    ]
    flagged_indices = [index for index, name in enumerate(subsets) if name in defined]
    exhibit = TableExhibit("Subsets of Table 3-3", ("subset", *"abcd", "ΔP"), rows, flagged_indices)
    description = " and ".join(f"{values[name]:g} on {name}" for name in defined)
    return make_boolean_finding(
        not defined,
        f"Eq 3-1 gives {description or 'no value on any of them'}.",
        "ΔP is undefined for one row alone. For one column alone it is defined, and only the odds "
        "ratio is not.",
        [exhibit],
    )
