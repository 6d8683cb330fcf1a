"""The mammogram example of Chapter 3, and the network that learns it."""

import numpy as np

from oddsproof.evidence import Chart, Finding, RunConfig, Series
from oddsproof.perceptron import bayes
from oddsproof.perceptron.rules import GRADIENT_DESCENT
from oddsproof.perceptron.solver.flow import compute_trajectory
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import (
    compare_value,
    estimate_from_simulation,
    evaluate_comparisons,
    require_rejection,
)
from oddsproof.reproductions.findings import add_exhibits, append_summary

LEARNING_RATE, EPOCH_COUNT = 0.1, 5000


def _read_cells() -> bayes.Cells:
    return bayes.Cells(*(int(count.value) for count in printed.read_values("mammogram", "count")))


def _read_table() -> Table:
    a, b, c, d = _read_cells()
    return Table.of([c + d, a + b], [c, a])


def compare_counts(run: RunConfig) -> Finding:
    quoted_counts = {"a": "8", "b": "95", "c": "2", "d": "895"}
    cells = _read_cells()
    comparisons = [
        compare_value(name, text, getattr(cells, name)) for name, text in quoted_counts.items()
    ]
    comparisons.append(compare_value("patients", "1,000", sum(cells)))
    return evaluate_comparisons("The text against Table 3-3", comparisons, "the table")


def compare_posterior(run: RunConfig) -> Finding:
    a, b, c, d = _read_cells()
    prior = (a + c) / (a + b + c + d)
    comparisons = [
        compare_value("P(E | H)", "0.8", a / (a + c)),
        compare_value("P(H)", "0.01", prior),
        compare_value("P(~H)", "0.99", 1 - prior),
        compare_value(
            "P(H | E)", "0.0777", bayes.compute_posterior(prior, a / (a + c), b / (b + d))
        ),
    ]
    return evaluate_comparisons("Eq 3-2 on Table 3-3", comparisons)


def compare_false_positive_rate(run: RunConfig) -> Finding:
    _, b, _, d = _read_cells()
    # The printed digits are truncated, not rounded.
    published = printed.PublishedValue("0.9595959595", max_rounding_error=1e-10)
    return evaluate_comparisons("Table 3-3", [compare_value("P(E | ~H)", published, b / (b + d))])


def compare_negative_posterior(run: RunConfig) -> Finding:
    a, b, c, d = _read_cells()
    value = bayes.compute_posterior((a + c) / (a + b + c + d), c / (a + c), d / (b + d))
    unconverged_bias = compute_trajectory(
        _read_table(), GRADIENT_DESCENT, [LEARNING_RATE * EPOCH_COUNT]
    )[0, 0]
    cause = "this is the response of the network in Section 3.4, which has not yet converged"
    candidate_causes = {cause: GRADIENT_DESCENT.activation(unconverged_bias)}
    return evaluate_comparisons(
        "Eq 3-3 on Table 3-3", [compare_value("P(H | ~E)", "0.0026", value, candidate_causes)]
    )


def compare_ideal_parameters(run: RunConfig) -> Finding:
    bias, weight = bayes.naive_bayes(_read_table()).parameters
    comparisons = [compare_value("weight", "3.629", weight), compare_value("bias", "-6.104", bias)]
    return evaluate_comparisons("Eq 3-13 and 3-14 on Table 3-3", comparisons)


def compare_trained_network(run: RunConfig) -> Finding:
    table = _read_table()
    epochs = np.unique(np.geomspace(1, EPOCH_COUNT, 40).round().astype(int))
    ensemble = train(
        table,
        GRADIENT_DESCENT,
        networks=32,
        epochs=EPOCH_COUNT,
        learning_rate=LEARNING_RATE,
        seed=run.derive_seed("mammogram"),
        snapshots=epochs.tolist(),
    )
    responses = ensemble.responses
    squared_errors = (1 - responses) ** 2 @ table.rewarded + responses**2 @ table.unrewarded
    samples = {
        ("bias", "-5.948"): ensemble.parameters[:, 0],
        ("weight", "3.466"): ensemble.parameters[:, 1],
        ("response with the cue", "0.0771"): responses[:, 1],
        ("response without it", "0.0026"): responses[:, 0],
        ("squared error", "9.374"): squared_errors,
    }
    comparisons = [
        compare_value(*label_and_value, estimate_from_simulation(values))
        for label_and_value, values in samples.items()
    ]

    flow = compute_trajectory(table, GRADIENT_DESCENT, LEARNING_RATE * epochs)
    bayes_parameters = bayes.naive_bayes(table).parameters
    series = []
    for index, name in enumerate(("bias", "weight")):
        series += [
            Series(f"{name}: a network", epochs.tolist(), ensemble.history[:, 0, index].tolist()),
            Series(f"{name}: the flow", epochs.tolist(), flow[:, index].tolist(), joined=True),
            Series(
                f"{name}: Bayes",
                [1, EPOCH_COUNT],
                [float(bayes_parameters[index])] * 2,
                joined=True,
            ),
        ]
    chart = Chart("The mammogram network is still learning", "epoch", "value", series)
    finding = evaluate_comparisons("The network of Section 3.4", comparisons, "retrained networks")
    controls = zip(
        bayes_parameters, map(estimate_from_simulation, ensemble.parameters.T), strict=True
    )
    finding = append_summary(
        require_rejection(finding, controls, "Bayes's theorem"),
        f"The network has not converged: the flow is at ({flow[-1, 0]:.3f}, {flow[-1, 1]:.3f}) "
        f"by then, and its limit is ({bayes_parameters[0]:.3f}, {bayes_parameters[1]:.3f}).",
    )
    return add_exhibits(finding, chart)
