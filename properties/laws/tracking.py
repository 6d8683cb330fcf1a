"""How closely G and the deviance follow the error of networks trained as in the book."""

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Cell, Chart, Finding, RunConfig, Series, TableExhibit, Verdict
from oddsproof.perceptron.rules import DELTA
from oddsproof.perceptron.training import train_many
from oddsproof.properties.table_batch import FitBatch, TableBatch

TABLE_COUNT = 200  # of each family
MIN_CORRELATION = 0.99  # the book reports 0.998 for its 16 operators
_NETWORK_COUNT, _EPOCHS, _LEARNING_RATE = 8, 2500, 0.05


def check_correlation(run: RunConfig) -> Finding:
    """Correlate G and D with the squared error, on three families of random two-cue tables."""
    generator = np.random.default_rng(run.derive_seed("error bound"))
    shape = 4, TABLE_COUNT * run.thoroughness
    moderate, extreme = generator.integers(3, 8, shape), generator.integers(1, 10, shape)
    families = {
        "10 trials a pattern, rates 0.3 to 0.7": np.array([10 - moderate, moderate]),
        "10 trials a pattern, rates 0.1 to 0.9": np.array([10 - extreme, extreme]),
        "any cells from 1 to 20": generator.integers(1, 21, (2, *shape)),
    }
    samples = [_measure_tables(cells.astype(float), run.seed) for cells in families.values()]
    correlations = [np.asarray(np.corrcoef(sample))[0, 1:].tolist() for sample in samples]
    rows: list[list[Cell]] = [
        [name, *row] for name, row in zip(families, correlations, strict=True)
    ]
    errors, g, deviance = samples[-1].tolist()
    series = [Series("G", g, errors), Series("deviance D", deviance, errors)]
    title = "On tables with any cells from 1 to 20, the error follows D more closely than G"
    summary = "; ".join(f"{row[1]:.3f} and {row[2]:.3f} with {row[0]}" for row in rows)
    is_high = min(row[0] for row in correlations) >= MIN_CORRELATION
    return Finding(
        Verdict.HELD if is_high else Verdict.REFUTED,
        f"On {shape[1]:,} random tables of each family, the squared error of trained networks "
        f"correlates with G and with the deviance D at {summary}.",
        ""
        if is_high
        else "G tracks the error on balanced tables with moderate rates, like the book's. In "
        "general it also measures an association of the cues that costs no error, and D does not.",
        [
            TableExhibit("Correlation with the squared error", ["tables", "G", "D"], rows),
            Chart(title, "G or D", "squared error", series),
        ],
        dict(zip(["r_with_g", "r_with_deviance"], correlations[-1], strict=True)),
    )


def _measure_tables(cells: FloatArray, seed: int) -> FloatArray:
    """Return the squared error of the mean network, G and D: 3 × T."""
    tables = TableBatch(cells)
    ensembles = train_many(
        [tables.get_table(index) for index in range(len(tables))],
        networks=_NETWORK_COUNT,
        epochs=_EPOCHS,
        learning_rate=_LEARNING_RATE,
        seed=seed,
        jobs=1,
    )
    fit = FitBatch(cells, np.array([ensemble.parameters.mean(axis=0) for ensemble in ensembles]))
    return np.array([fit.squared_error, tables.g, tables.fit(DELTA).deviance])
