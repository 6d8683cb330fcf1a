"""Compare trained weights with the models that are said to explain them.

A claim that two sets of weights are the same is refuted only by a difference above
`margin` in a weight, not the bias, both in trained networks and at the equilibrium.
"""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import (
    Cell,
    Chart,
    Finding,
    RunConfig,
    Series,
    TableExhibit,
    combine_findings,
)
from oddsproof.perceptron.bayes import naive_bayes
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.fit import Fit
from oddsproof.perceptron.rules import DELTA, Rule
from oddsproof.perceptron.table import Table
from oddsproof.reproductions import printed
from oddsproof.reproductions.environments import TITLES, remove_dependence
from oddsproof.reproductions.findings import make_boolean_finding
from oddsproof.reproductions.three_cues.mean_columns import TERMS, WEIGHTS, estimate_weight_fits
from oddsproof.reproductions.three_cues.simulations import (
    RULES,
    SET_NUMBERS,
    Simulation,
    read_training_sets,
    train_networks,
)

EQUILIBRIUM = "the rule's equilibrium"
REGRESSION = "logistic regression"
NAIVE_BAYES = "naive Bayes"
MODELS: Mapping[str, Callable[[Table, Rule], Fit]] = {
    EQUILIBRIUM: equilibrium,
    REGRESSION: lambda table, _: equilibrium(table, DELTA),
    NAIVE_BAYES: lambda table, _: naive_bayes(table),
}

# The equilibrium is the limit as the learning rate tends to 0, and a rate of 0.05 shifts the bias.
# So a model explains the columns if its errors are within this multiple of those of retraining.
MAX_ERROR_RATIO = 2
# The value that Chapter 6 itself takes to show the same structure.
MIN_SIMILAR_R2 = 0.99

_STANDARD_SIMULATIONS = [Simulation(condition) for condition in TITLES]


def check_similar_to_regression(condition: str, run: RunConfig) -> Finding:
    """Check "very similar" by the book's own measure, the R² of parameters with coefficients."""
    simulation = Simulation(condition)
    min_r2 = min(fit.value for fit in estimate_weight_fits(run, simulation))
    differences = abs(_read_parameters(simulation) - _fit_model(REGRESSION, simulation))
    return make_boolean_finding(
        min_r2 > MIN_SIMILAR_R2,
        f"R² of the parameters with the coefficients is at least {min_r2:.3f}. That does not make "
        f"them equal, since R² ignores scale: they differ by up to {differences.max():.2f}.",
    )


def check_naive_bayes_weights(margin: float, run: RunConfig) -> Finding:
    """Check the prediction on exactly independent tables, and on the five published sets."""
    simulation = Simulation("independent")
    tables = [remove_dependence(table) for table in read_training_sets("independent")]
    parameters = [
        [model(table, simulation.learning_rule).parameters for table in tables]
        for model in MODELS.values()
    ]
    exact_difference = np.ptp(parameters, axis=0).max()
    trained = train_networks(run, simulation).parameters.mean(axis=1)
    trained_difference = abs(trained - _fit_model(NAIVE_BAYES, simulation)).max()
    return make_boolean_finding(
        exact_difference < 1e-5 and trained_difference <= margin,
        "With each set's cues made exactly independent, the equilibrium, naive Bayes and logistic "
        f"regression agree to within {exact_difference:.0e}. The five sets themselves are not "
        f"independent; there the trained parameters are within {trained_difference:.2f} of naive "
        f"Bayes's, and the margin is {margin}.",
    )


def check_identical_to_regression(margin: float, run: RunConfig) -> Finding:
    return _check_same_weights(
        margin,
        {
            "printed networks": [
                _read_parameters(simulation) for simulation in _STANDARD_SIMULATIONS
            ],
            EQUILIBRIUM: [
                _fit_model(EQUILIBRIUM, simulation) for simulation in _STANDARD_SIMULATIONS
            ],
        },
        {REGRESSION: [_fit_model(REGRESSION, simulation) for simulation in _STANDARD_SIMULATIONS]},
        "The weights are very similar to the coefficients, but not identical. The rule minimises "
        "squared error, and has its own equilibrium.",
    )


def check_same_odds_ratios(margin: float, run: RunConfig) -> Finding:
    return _check_same_weights(
        margin,
        {
            NAIVE_BAYES: [
                _fit_model(NAIVE_BAYES, simulation) for simulation in _STANDARD_SIMULATIONS
            ]
        },
        {REGRESSION: [_fit_model(REGRESSION, simulation) for simulation in _STANDARD_SIMULATIONS]},
        "On the chapter's own sets, too, the two differ by more than the margin.",
    )


def check_rules_agree(margin: float, run: RunConfig) -> Finding:
    """Check that each operant rule gives the weights of gradient descent without choice."""
    standard = {
        "printed networks of Chapter 5": [
            _read_parameters(simulation) for simulation in _STANDARD_SIMULATIONS
        ],
        "their equilibrium": [
            _fit_model(EQUILIBRIUM, simulation) for simulation in _STANDARD_SIMULATIONS
        ],
    }
    findings = []
    for name, rule in RULES.items():
        if rule.operant:
            simulations = [Simulation(condition, name) for condition in TITLES]
            operant = {
                f"printed {rule.name} networks": [
                    _read_parameters(simulation) for simulation in simulations
                ],
                f"the {rule.name} equilibrium": [
                    _fit_model(EQUILIBRIUM, simulation) for simulation in simulations
                ],
            }
            correction = (
                "The rules fit about equally well, and their weights are highly correlated. But "
                "each rule has its own equilibrium, so the differences are not noise."
            )
            findings.append(_check_same_weights(margin, operant, standard, correction))
    return combine_findings(findings)


def check_printed_weights(run: RunConfig) -> Finding:
    """Find which of the three models explains the published columns of network parameters."""
    simulations = [Simulation(condition, rule) for rule in RULES for condition in TITLES]
    published = np.vstack([_read_parameters(simulation) for simulation in simulations])
    retrained = np.vstack(
        [train_networks(run, simulation).parameters.mean(axis=1) for simulation in simulations]
    )
    predictions = {
        model: np.vstack([_fit_model(model, simulation) for simulation in simulations])
        for model in MODELS
    }
    errors = {model: abs(published - values).max(axis=1) for model, values in predictions.items()}
    noise = abs(published - retrained).max(axis=1)
    adequate_models = [
        model
        for model, error in errors.items()
        if all(
            summary(error) <= MAX_ERROR_RATIO * summary(noise) for summary in (np.median, np.max)
        )
    ]
    nearest_counts = np.bincount(np.argmin(list(errors.values()), axis=0), minlength=len(MODELS))

    metrics: dict[str, Cell] = {"columns": len(published)}
    rows: list[tuple[Cell, ...]] = []
    clauses = []
    for (model, error), nearest_count in zip(errors.items(), nearest_counts, strict=True):
        key = model.removeprefix("the rule's ").lower().replace(" ", "_")
        median, maximum = float(np.median(error)), error.max()
        metrics |= {f"{key}_median_gap": median, f"{key}_worst_gap": maximum}
        rows.append((model, median, maximum, int(nearest_count)))
        clauses.append(f"{median:.3f} (maximum {maximum:.3f}) for {model}")
    rows.append(("retrained networks", float(np.median(noise)), noise.max(), None))
    summary = (
        f"Over the {len(published)} printed columns, a column's largest error has median "
        f"{', '.join(clauses)}. Retraining the networks gives {np.median(noise):.3f} "
        f"(maximum {noise.max():.3f})."
    )
    series = [
        Series(model, published.ravel().tolist(), (values - published).ravel().tolist())
        for model, values in predictions.items()
    ]
    labels = [
        (simulation.read_rows("weights")[0].cells["table"], set_number)
        for simulation in simulations
        for set_number in SET_NUMBERS
    ]
    column_rows = [(*label, *row) for label, *row in zip(labels, *errors.values(), strict=True)]
    exhibits = (
        Chart(
            "Printed network weights against three explanations",
            "Printed bias or weight",
            "Predicted minus printed",
            series,
        ),
        TableExhibit(
            "A column's largest error", ("Explanation", "Median", "Maximum", "Nearest in"), rows
        ),
        TableExhibit("The largest error in each column", ("Table", "Set", *MODELS), column_rows),
    )
    correction = f"The columns are explained by {' and '.join(adequate_models) or 'no model'}."
    holds = adequate_models == [EQUILIBRIUM]
    return make_boolean_finding(holds, summary, correction, exhibits, metrics)


def _check_same_weights(
    margin: float,
    first: Mapping[str, list[FloatArray]],
    second: Mapping[str, list[FloatArray]],
    correction: str,
) -> Finding:
    """Compare two groups of sources, each with the parameters (set, term) of every condition.

    The difference in a weight is the smallest between a source in `first` and one in `second`.
    """
    sources = {name: np.array(values)[..., 1:] for name, values in {**first, **second}.items()}
    differences = np.min([abs(sources[a] - sources[b]) for a in first for b in second], axis=0)
    rows, max_differences = [], differences.max(axis=(1, 2))
    for index, title in enumerate(TITLES.values()):
        set_index, cue_index = np.unravel_index(differences[index].argmax(), differences[0].shape)
        label = f"{TERMS[cue_index + 1]} on {title}, set {set_index + 1}"
        rows.append((label, *(values[index, set_index, cue_index] for values in sources.values())))
    flagged = np.flatnonzero(max_differences > margin).tolist()
    label, *weights = rows[max_differences.argmax()]
    listed = ", ".join(
        f"{weight:.2f} for {name}" for weight, name in zip(weights, sources, strict=True)
    )
    return make_boolean_finding(
        not flagged,
        f"A weight differs by more than {margin} in {len(flagged)} of {len(rows)} "
        f"conditions. The {label} is {listed}.",
        correction,
        [
            TableExhibit(
                "The largest difference in each condition", ("Weight", *sources), rows, flagged
            )
        ],
    )


def _read_parameters(simulation: Simulation) -> FloatArray:
    return np.array([printed.get_values(column) for column in WEIGHTS.read_columns(simulation)])


@cache
def _fit_model(model: str, simulation: Simulation) -> FloatArray:
    tables = read_training_sets(simulation.condition)
    return np.array([MODELS[model](table, simulation.learning_rule).parameters for table in tables])
