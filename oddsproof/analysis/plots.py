"""The charts of a prediction and of a training."""

from collections.abc import Mapping, Sequence

import numpy as np

from oddsproof.analysis.formatting import find_most_frequent_patterns, get_parameter_names
from oddsproof.analysis.procedure import Procedure
from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.evidence import Chart, Series
from oddsproof.perceptron.fit import Fit
from oddsproof.perceptron.solver.flow import NoLimitError, compute_trajectory
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import Ensemble
from oddsproof.perceptron.training.phases import PhaseResult
from oddsproof.report.charts import Plot

_MAX_LABELED_PATTERNS = 24  # patterns along an axis
_MAX_LABELED_PHASES = 24
_MAX_POINTS = 1000
_MAX_CURVES = 8  # one for each colour
_MAX_NETWORKS = 20
_SERIES_OFFSET = 0.16  # between the models' points, which would hide each other where they agree


def build_model_charts(table: Table, fits: Mapping[str, Fit]) -> list[Chart]:
    weights = {title: np.array(fit.determined, dtype=float) for title, fit in fits.items()}
    charts = [
        _build_pattern_chart(table, fits)
        if len(table.patterns) <= _MAX_LABELED_PATTERNS
        else _build_scatter_chart(table, fits)
    ]
    if (finite := np.isfinite(list(weights.values()))).any():
        title = "Weights" if finite.all() else "Weights that have a unique finite value"
        charts.append(
            Plot(title, "", "weight", _offset_series(weights), names=get_parameter_names(table))
        )
    return charts


def build_learning_charts(
    ensemble: Ensemble, epochs: Sequence[int], procedure: Procedure, flow_table: Table
) -> list[Chart]:
    """Plot the networks as points, over the flow as a line."""
    table, activation = ensemble.table, ensemble.rule.activation
    history = ensemble.history[:, :_MAX_NETWORKS]
    flow_epochs = np.geomspace(1, epochs[-1], 120)
    try:
        times = flow_epochs * procedure.learning_rate
        flow = compute_trajectory(flow_table, procedure.rule, times, variant=procedure.variant)
    except NoLimitError:
        flow = np.full((len(flow_epochs), history.shape[-1]), np.nan)
    point_epochs = np.repeat(epochs, history.shape[1]).tolist()

    def build_curves(
        title: str, y_label: str, names: Sequence[str], points: FloatArray, lines: FloatArray
    ) -> Plot:
        series = []
        for index, name in enumerate(names):
            series.append(Series(name, point_epochs, points[..., index].ravel().tolist()))
            series.append(Series(name, flow_epochs.tolist(), lines[:, index].tolist(), joined=True))
        title = f"{title}: networks (points) and the flow (lines)"
        return Plot(title, "epochs", y_label, series, logarithmic_x=True)

    patterns = find_most_frequent_patterns(table, _MAX_CURVES)
    design = table.design[patterns].T
    parameter_indices = _find_largest(np.abs(history[-1]).mean(axis=0))
    return [
        build_curves(
            "Responses" if len(patterns) == len(table.patterns) else "Most frequent patterns",
            "response",
            [f"pattern {table.format_pattern(index)}" for index in patterns],
            activation(history @ design),
            activation(flow @ design),
        ),
        build_curves(
            "Weights" if len(parameter_indices) > len(table.cues) else "Largest weights",
            "weight",
            [get_parameter_names(table)[index] for index in parameter_indices],
            history[..., parameter_indices],
            flow[:, parameter_indices],
        ),
    ]


def build_phase_chart(results: Sequence[PhaseResult], *, has_bias: bool) -> Chart:
    """Plot the networks' mean weights across phases as points, over the flow as a line."""
    starts = np.cumsum([0, *(result.trial_counts[-1] for result in results)])
    trials = np.concatenate([starts[i] + result.trial_counts for i, result in enumerate(results)])
    means = [result.ensemble.history.mean(axis=1) for result in results]
    flow = np.concatenate(
        [
            np.nan * mean if result.flow is None else result.flow
            for result, mean in zip(results, means, strict=True)
        ]
    )
    parameters, names = np.concatenate(means), get_parameter_names(results[0].phase.table)
    first = 0 if has_bias else 1
    series = [
        Series(names[index], trials.tolist(), values[:, index].tolist(), joined=values is flow)
        for index in first + _find_largest(np.abs(parameters[:, first:]).max(axis=0))
        for values in (parameters, flow)
    ]
    title = "Mean weights: networks (points) and the flow (lines)"
    regions = [(result.phase.name, float(starts[i])) for i, result in enumerate(results)]
    return Plot(title, "trials, by phase", "weight", series, regions=regions[:_MAX_LABELED_PHASES])


def _find_largest(magnitudes: FloatArray) -> IntArray:
    """Return the indices of as many of the largest `magnitudes` as can be drawn, in order."""
    return np.sort(np.argsort(-magnitudes, kind="stable")[:_MAX_CURVES])


def _offset_series(columns: Mapping[str, FloatArray]) -> list[Series]:
    shifts = _SERIES_OFFSET * (np.arange(len(columns)) - (len(columns) - 1) / 2)
    return [
        Series(title, (np.arange(len(values)) + shift).tolist(), values.tolist())
        for (title, values), shift in zip(columns.items(), shifts, strict=True)
    ]


def _build_pattern_chart(table: Table, fits: Mapping[str, Fit]) -> Chart:
    # One line that NaN breaks into a level for each pattern.
    x = np.add.outer(np.arange(len(table.patterns)), [-0.4, 0.4, np.nan]).ravel()
    observed = Series("observed", x.tolist(), np.repeat(table.observed, 3).tolist(), joined=True)
    models = _offset_series({title: fit.responses for title, fit in fits.items()})
    x_label = f"pattern of {', '.join(table.cues[:8])}" + ", ..." * (len(table.cues) > 8)
    title = "The models against the data"
    return Plot(title, x_label, "probability of reward", [observed, *models], names=table.labels)


def _build_scatter_chart(table: Table, fits: Mapping[str, Fit]) -> Chart:
    indices = find_most_frequent_patterns(table, _MAX_POINTS)
    observed = table.observed[indices].tolist()
    models = [
        Series(title, observed, fit.responses[indices].tolist()) for title, fit in fits.items()
    ]
    scope = f", for the {len(indices):,} most frequent patterns" * (
        len(indices) < len(table.patterns)
    )
    perfect = Series("a perfect fit", [0, 1], [0, 1], joined=True)
    return Chart(
        f"The models against the data{scope}", "observed rate", "response", [perfect, *models]
    )
