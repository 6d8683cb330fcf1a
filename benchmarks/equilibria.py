"""Equilibria of many two-cue tables, against one statsmodels GLM fit for each.

statsmodels solves only `delta`, the cheapest rule. It is the baseline for all four.
"""

import warnings
from functools import partial

import numpy as np
import statsmodels.api as sm
from _timing import measure_min_seconds

from oddsproof.perceptron.batch import equilibria
from oddsproof.perceptron.rules import DELTA, LOGISTIC_RULES
from oddsproof.perceptron.table import enumerate_patterns

TABLE_COUNT, PEER_TABLE_COUNT = 100_000, 200
DESIGN = sm.add_constant(enumerate_patterns(2).astype(float))


def fit_glms(cells):
    return [sm.GLM(table, DESIGN, sm.families.Binomial()).fit().params for table in cells]


def main():
    warnings.simplefilter("ignore")  # statsmodels reports an exact fit as separation
    generator, shape = np.random.default_rng(0), (TABLE_COUNT, 4, 2)
    distributions = {
        "1 to 10": generator.integers(1, 11, shape),
        "1 to 1,000": generator.integers(1, 1001, shape),
        "skewed": np.round(1000 ** generator.random(shape)),
    }
    print(f"{'cells':11} {'rule':19} {'µs a table':>10} {'statsmodels':>12} {'ratio':>6}")
    for label, cells in distributions.items():
        solve = partial(equilibria, cells.sum(axis=2), cells[..., 0])
        run_peer = partial(fit_glms, cells[:PEER_TABLE_COUNT])
        np.testing.assert_allclose(
            solve(DELTA).parameters[:PEER_TABLE_COUNT], run_peer(), atol=1e-5
        )
        tasks = (partial(solve, rule) for rule in LOGISTIC_RULES)
        peer_microseconds, *times = measure_min_seconds(run_peer, *tasks, repeat_count=4)
        peer_microseconds *= 1e6 / PEER_TABLE_COUNT
        for rule, seconds in zip(LOGISTIC_RULES, times, strict=True):
            microseconds = seconds * 1e6 / TABLE_COUNT
            ratio = peer_microseconds / microseconds
            print(
                f"{label:11} {rule.name:19} {microseconds:10.2f}",
                f"{peer_microseconds:12.0f} {ratio:6.0f}",
            )


if __name__ == "__main__":
    main()
