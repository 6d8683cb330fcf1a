"""A prediction as text blocks and as a JSON document."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsproof.analysis import remarks
from oddsproof.analysis.formatting import (
    describe_source,
    format_number,
    serialize_parameters,
    tabulate_responses,
    tabulate_weights,
)
from oddsproof.evidence import TableExhibit
from oddsproof.perceptron import metrics
from oddsproof.perceptron.fit import Fit
from oddsproof.perceptron.table import Table
from oddsproof.report.text import Block

if TYPE_CHECKING:
    from oddsproof.analysis.prediction import Prediction


def build_blocks(prediction: Prediction) -> list[Block]:
    table, fits = prediction.table, prediction.fits_by_title
    measures = {"odds ratio": prediction.odds_ratios, "ΔP": prediction.delta_p}
    weights = {title: [*map(format_number, fit.determined)] for title, fit in fits.items()}
    if prediction.limit_from_zero is not None:
        weights["limit from zero"] = [*map(format_number, prediction.limit_from_zero)]
    weights |= {title: ["", *map(format_number, values)] for title, values in measures.items()}
    errors = {title: _measure_errors(table, fit) for title, fit in fits.items()}
    return [
        describe_source(prediction.source),
        f"The perceptron's rule is {prediction.procedure.format_rule()}.",
        prediction.equivalence.explanation,
        *prediction.remarks,
        tabulate_responses(table, {title: fit.responses for title, fit in fits.items()}),
        tabulate_weights(table, weights),
        TableExhibit(
            "Distance from the observed rates",
            ["model", "squared error", "deviance", "largest gap"],
            [[title, *map(format_number, row.values())] for title, row in errors.items()],
        ),
        remarks.describe_g_test(table, prediction.independence),
        remarks.describe_error_bounds(
            errors["perceptron"]["squared_error"],
            prediction.deviance,
            prediction.independence.g,
            is_regression=prediction.is_regression,
        ),
    ]


def build_document(prediction: Prediction) -> dict[str, Any]:
    table, test = prediction.table, prediction.independence
    better_fit, convergence = prediction.better_equilibrium, prediction.settling
    return {
        "g": test.g,
        "degrees_of_freedom": test.degrees_of_freedom,
        "p_value": test.p_value,
        "deviance": prediction.deviance,
        "error_bound": {
            "deviance_over_4": prediction.deviance / 4,
            "g_over_4": test.g / 4,
            "for_perceptron": "theorem" if prediction.is_regression else "does not apply",
        },
        "odds_ratios": prediction.odds_ratios,
        "delta_p": prediction.delta_p,
        "models": {name: _serialize_fit(table, fit) for name, fit in prediction.models.items()},
        "limit_from_zero": serialize_parameters(prediction.limit_from_zero),
        "equivalence": {"holds": prediction.equivalence.holds, **asdict(prediction.equivalence)},
        "better_equilibrium": better_fit and _serialize_fit(table, better_fit),
        "settling": convergence
        and {
            "settled": convergence.settled,
            "epochs": convergence.epochs,
            "learning_rate": convergence.learning_rate,
            "epochs_needed": convergence.epochs_needed,
            "weights": convergence.parameters[1:],
            "bias": convergence.parameters[0],
        },
        "remarks": prediction.remarks,
    }


def _measure_errors(table: Table, fit: Fit) -> dict[str, float]:
    are_probabilities = ((fit.responses >= 0) & (fit.responses <= 1)).all()  # a linear unit's vary
    return {
        "squared_error": metrics.compute_squared_error(table, fit.responses),
        "deviance": metrics.compute_deviance(table, fit.responses, fit.log_odds)
        if are_probabilities
        else math.nan,
        "largest_gap": float(np.abs(fit.responses - table.observed).max()),
    }


def _serialize_fit(table: Table, fit: Fit) -> dict[str, Any]:
    bias, *weights = fit.determined
    document: dict[str, Any] = {
        "weights": weights if fit.finite else None,
        "bias": bias if fit.finite else None,
        "responses": fit.responses,
        "outcome": fit.outcome,
        **_measure_errors(table, fit),
    }
    if not fit.finite:
        document |= {"note": fit.note, "determined": {"weights": weights, "bias": bias}}
    if fit.ends:
        document["ends"] = [_serialize_fit(table, end) for end in fit.ends]
    return document
