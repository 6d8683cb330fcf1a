"""Compare the published columns of means over 20 networks, and recompute their statistics."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.evidence import RunConfig
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import (
    Comparison,
    Estimate,
    assign_cause,
    compare_value,
    estimate_from_resamples,
    estimate_from_rounded,
    estimate_from_standard_error,
)
from oddsproof.reproductions.environments import NETWORKS_PER_SET, SET_COUNT
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import compute_correlation, compute_squared_correlation
from oddsproof.reproductions.three_cues.simulations import (
    SET_NUMBERS,
    Simulation,
    TrainedNetworks,
    fit_coefficients,
    read_reward_rates,
    resample_networks,
    train_networks,
)

PATTERNS = [f"{pattern:03b}" for pattern in range(8)]
TERMS = ("bias", "weight of A", "weight of B", "weight of C")

_COLUMN_TITLES = {
    "p_reward": "P(R) column",
    "mean_response": "responses",
    "logit": "regression coefficients",
    "network": "network weights",
    "times_chosen": "choice counts",
}


def compare_column(
    label_prefix: str,
    row_labels: Sequence[str],
    published_values: Sequence[PublishedValue],
    estimates: Sequence[Estimate | float],
) -> list[Comparison]:
    return [
        compare_value(f"{label_prefix} {label}", published, estimate)
        for label, published, estimate in zip(row_labels, published_values, estimates, strict=True)
    ]


def estimate_means(values: FloatArray) -> list[list[Estimate]]:
    """Estimate the author's mean for each set and row, from `values` (set, network, row).

    The sets have similar variances, so pool them. A set whose own variance is larger keeps it.
    """
    variances = values.var(axis=1, ddof=1)
    standard_errors = np.sqrt(2 * np.maximum(variances, variances.mean(axis=0)) / NETWORKS_PER_SET)
    return [
        [
            estimate_from_standard_error(mean, error, SET_COUNT * (NETWORKS_PER_SET - 1))
            for mean, error in zip(*column, strict=True)
        ]
        for column in zip(values.mean(axis=1), standard_errors, strict=True)
    ]


@dataclass(frozen=True)
class MeanColumns:
    """One kind of column, which a table prints once for each training set."""

    dataset: str
    column: str
    label_prefix: str
    row_labels: Sequence[str]
    select_values: Callable[[TrainedNetworks], FloatArray]

    def read_columns(self, simulation: Simulation) -> list[list[PublishedValue]]:
        return simulation.read_columns(self.dataset, self.column)

    def compare_columns(self, run: RunConfig, simulation: Simulation) -> list[list[Comparison]]:
        estimates = estimate_means(self.select_values(train_networks(run, simulation)))
        columns = []
        for set_number, published_values, means in zip(
            SET_NUMBERS, self.read_columns(simulation), estimates, strict=True
        ):
            label_prefix = f"Set {set_number}, {self.label_prefix}"
            cells = compare_column(label_prefix, self.row_labels, published_values, means)
            if any(cell.differs for cell in cells):
                cells = assign_cause(cells, self._diagnose_copy(simulation, set_number))
            columns.append(cells)
        return columns

    def estimate_statistics(
        self,
        run: RunConfig,
        simulation: Simulation,
        statistic: Callable[..., Numeric],
        references: FloatArray,
    ) -> list[Estimate]:
        """Estimate `statistic(references[index], column)` for the column of each set.

        Use the published column, which is exact but for rounding, unless it is refuted.
        """
        estimates = []
        for index, cells in enumerate(self.compare_columns(run, simulation)):
            compute = partial(statistic, references[index])
            if any(cell.differs for cell in cells):
                values = self.select_values(train_networks(run, simulation))
                means = resample_networks(run, simulation, values)[:, index].mean(axis=1)
                estimates.append(estimate_from_resamples(compute(means), 1, NETWORKS_PER_SET - 1))
            else:
                estimates.append(estimate_from_rounded(compute, [cell.printed for cell in cells]))
        return estimates

    def _diagnose_copy(self, simulation: Simulation, set_number: int) -> str:
        """Return a cause if another published column has the same values, else an empty string."""
        columns = defaultdict(list)
        for row in printed.read_rows(self.dataset):
            for column in (name for name in _COLUMN_TITLES if name in row.cells):
                columns[row["table"], int(row["set"]), column].append(float(row[column]))
        own_table_id = simulation.read_rows(self.dataset)[0]["table"]
        own_values = columns.pop((own_table_id, set_number, self.column))
        for (table_id, source_number, column), values in columns.items():
            if values == own_values:
                set_label = "" if source_number == set_number else f" of set {source_number}"
                return f"a copy of the {_COLUMN_TITLES[column]}{set_label} in Table {table_id}"
        return ""


RESPONSES = MeanColumns(
    "responses", "mean_response", "response to", PATTERNS, attrgetter("responses")
)
WEIGHTS = MeanColumns("weights", "network", "network", TERMS, attrgetter("parameters"))
CHOICES = MeanColumns(
    "choice_counts", "times_chosen", "choices of", PATTERNS, attrgetter("choices")
)


def estimate_response_fits(run: RunConfig, simulation: Simulation) -> list[Estimate]:
    """Estimate each set's R² of the mean responses with the reward rates."""
    rates = read_reward_rates(simulation.condition)
    return RESPONSES.estimate_statistics(run, simulation, compute_squared_correlation, rates)


def estimate_weight_fits(run: RunConfig, simulation: Simulation) -> list[Estimate]:
    """Estimate each set's R² of the mean parameters with the regression coefficients."""
    coefficients = fit_coefficients(simulation.condition)
    return WEIGHTS.estimate_statistics(run, simulation, compute_squared_correlation, coefficients)


def estimate_choice_correlations(run: RunConfig, simulation: Simulation) -> list[Estimate]:
    rates = read_reward_rates(simulation.condition)
    return CHOICES.estimate_statistics(run, simulation, compute_correlation, rates)


def estimate_choice_totals(run: RunConfig, simulation: Simulation) -> list[Estimate]:
    ones = np.ones((SET_COUNT, len(PATTERNS)))
    return CHOICES.estimate_statistics(run, simulation, np.vecdot, ones)
