import numpy as np
import pytest

from oddsproof.perceptron.bayes import compute_cue_cells, compute_delta_p, naive_bayes
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.metrics import (
    compute_deviance,
    compute_independence_test,
    compute_squared_error,
)
from oddsproof.perceptron.rules import RULES
from oddsproof.properties.domain import Family
from oddsproof.properties.search.encoding import Encoding
from oddsproof.properties.table_batch import TableBatch


def sample_tables(family, cue_count, max_cell, table_count):
    encoding = Encoding(family, cue_count, max_cell)
    genes = encoding.sample_genes(np.random.default_rng(0), table_count)
    return TableBatch(encoding.decode_genes(genes))


@pytest.mark.parametrize("cue_count", [1, 2, 6])
def test_members_match_functions_for_one_table(cue_count):
    tables = sample_tables(Family.POSITIVE, cue_count, 50, 3)
    for index in range(len(tables)):
        table = tables.get_table(index)
        np.testing.assert_array_equal(tables.patterns, table.patterns)
        np.testing.assert_array_equal(tables.observed[index], table.observed)
        assert tables.g[index] == pytest.approx(compute_independence_test(table).g, abs=1e-9)
        assert tables.delta_p[index] == pytest.approx(compute_delta_p(*compute_cue_cells(table)))
        fits = {name: equilibrium(table, rule) for name, rule in RULES.items()}
        for name, expected in {**fits, "naive-bayes": naive_bayes(table)}.items():
            if name == "rescorla-wagner" and cue_count != 2:  # would compile another kernel
                continue
            actual, responses = tables.fit(name), expected.responses
            parameters = actual.bias[index], *actual.weights[index]
            assert parameters == pytest.approx(expected.parameters, abs=1e-7)
            assert actual.responses[index] == pytest.approx(responses, abs=1e-7)
            error = compute_squared_error(table, responses)
            assert actual.squared_error[index] == pytest.approx(error, abs=1e-7)
            if expected.log_odds is not None:
                deviance = compute_deviance(table, responses)
                assert actual.deviance[index] == pytest.approx(deviance, abs=1e-7)


def test_modifying_member_leaves_batch_unchanged():
    tables = sample_tables(Family.POSITIVE, 2, 50, 3)
    members = [(tables, name) for name in ("presented", "rewarded", "observed", "g", "delta_p")]
    members += [(tables.fit("delta"), name) for name in ("bias", "weights", "responses")]
    for owner, name in members:
        expected = getattr(owner, name).copy()
        getattr(owner, name)[:] = -1
        np.testing.assert_array_equal(getattr(owner, name), expected)


@pytest.mark.parametrize("family", list(Family))
@pytest.mark.parametrize("max_cell", [1, 2, 9, 10**6, 10**12])
def test_encoding_stays_in_domain(family, max_cell):
    tables = sample_tables(family, 3, max_cell, 500)
    assert tables.cells.min() == (family is not Family.EMPTY_CELLS)
    assert max_cell / 10 <= tables.cells.max() <= max_cell
    np.testing.assert_array_equal(tables.cells, tables.cells.round())
    if family is Family.BALANCED:
        assert not np.ptp(tables.presented, axis=1).any()
    if family is Family.INDEPENDENT:
        assert tables.g.max() < 1e-12
    if family is Family.ADDITIVE:
        log_odds = np.log(tables.rewarded / tables.unrewarded).reshape(-1, 2, 4)
        assert np.ptp(log_odds[:, 1] - log_odds[:, 0], axis=1).max() < 1e-12
