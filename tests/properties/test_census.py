import json
import tracemalloc
from itertools import product

import numpy as np
import pytest

from oddsproof.cli import main
from oddsproof.common.errors import InputError
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT, INCREASING_RETURNS
from oddsproof.properties import census as census_module
from oddsproof.properties.census import census, count_census_tables
from oddsproof.properties.census.metrics import (
    build_metrics,
    has_additive_log_odds,
    has_independent_cues,
)
from oddsproof.properties.reference_batch import ReferenceTableBatch
from oddsproof.properties.table_batch import PreciseTableBatch, TableBatch


def enumerate_tables(cue_count, max_cell):
    cells = np.array(list(product(range(1, max_cell + 1), repeat=2 ** (cue_count + 1))), float)
    return PreciseTableBatch(cells.T.reshape(2, 2**cue_count, -1))


@pytest.mark.parametrize(("rule", "cue_count"), [(INCREASING_RETURNS, 2), (GRADIENT_DESCENT, 3)])
def test_batch_metrics_match_reference_solver(rule, cue_count):
    cells = np.random.default_rng(0).integers(1, 11, (2, 2**cue_count, 6)).astype(float)
    tables = PreciseTableBatch(cells)
    references = [ReferenceTableBatch(cells[..., [index]]) for index in range(len(tables))]
    for metric in build_metrics(rule):
        expected = np.concatenate([metric.compute_values(table) for table in references])
        np.testing.assert_allclose(metric.compute_values(tables), expected, atol=1e-7)
    assert all(table.check_formulas() for table in references)


@pytest.mark.parametrize(("cue_count", "max_cell"), [(1, 4), (2, 4), (3, 2)])
def test_premises_select_tables_with_zero_deviance_and_zero_g(cue_count, max_cell):
    tables = enumerate_tables(cue_count, max_cell)
    np.testing.assert_array_equal(has_additive_log_odds(tables), tables.fit(DELTA).deviance < 1e-10)
    np.testing.assert_array_equal(has_independent_cues(tables), tables.g < 1e-10)


def test_census_in_uneven_chunks_matches_one_batch(monkeypatch):
    monkeypatch.setattr(census_module, "BATCH_SIZE", 300)
    monkeypatch.setattr(census_module, "CHUNK_SIZE", 1000)
    result, tables = census(2, 3, INCREASING_RETURNS, jobs=3), enumerate_tables(2, 3)
    assert result.tables == 3**8
    for summary in *result.laws.values(), *result.differences.values():
        metric = summary.metric
        included = metric.premise(tables) if metric.premise else slice(None)
        values, trials = metric.compute_values(tables)[included], tables.presented.sum(1)[included]
        assert summary.tables == len(values)
        assert summary.above == tuple((values > level).sum() for level in metric.levels)
        assert summary.mean == pytest.approx(values.mean())
        assert summary.extreme.value == pytest.approx(values.max(), abs=1e-7)
        assert not summary.disputed
        if summary.cases:
            assert summary.smallest.table.presented.sum() == trials[values > metric.levels[0]].min()


def test_counterexample_from_wrong_batch_formula_is_disputed(monkeypatch):
    get_g = TableBatch.g.fget
    monkeypatch.setattr(TableBatch, "g", property(lambda tables: get_g(tables) / 2))
    law = census(2, 2).laws["deviance"]
    assert law.cases
    assert (law.verdict, law.smallest) == ("unknown", None)
    assert main(["census", "--cells", "2"]) == 3


def test_nan_value_raises(monkeypatch):
    monkeypatch.setattr(TableBatch, "g", property(lambda tables: np.full(len(tables), np.nan)))
    with pytest.raises(FloatingPointError):
        census(2, 2)


def test_memory_does_not_grow_with_table_count():
    def measure_peak_bytes(max_cell):
        tracemalloc.start()
        census(2, max_cell, "delta", jobs=1)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak_bytes

    census(2, 2, "delta")
    assert measure_peak_bytes(5) < 1.5 * measure_peak_bytes(4)  # 6 times the tables


@pytest.mark.parametrize(("cue_count", "max_cell"), [(1, 1000), (2, 31), (3, 5)])
def test_census_refuses_cell_above_limit(cue_count, max_cell):
    assert count_census_tables(cue_count, max_cell) == max_cell**2 ** (cue_count + 1)
    with pytest.raises(InputError):
        census(cue_count, max_cell + 1)


def run_census(capsys, *argv):
    return main(["census", "--json", *argv]), json.loads(capsys.readouterr().out)


def test_command_reports_that_laws_hold(capsys):
    exit_code, document = run_census(capsys, "--cells", "3")
    assert exit_code == 0
    assert [result["tables"] for result in document["censuses"]] == [3**4, 3**8]
    assert {law["verdict"] for result in document["censuses"] for law in result["laws"]} == {"held"}
    assert not any(difference["cases"] for difference in document["censuses"][0]["differences"])


def test_command_gives_smallest_counterexample_for_rule_in_file(tmp_path, capsys):
    path = tmp_path / "rules.py"
    path.write_text(
        "from oddsproof import Rule\n"
        "operant = Rule('operant', lambda t, a: (t - a) * a * (1 - a), lambda a: a)\n"
    )
    for rule in "increasing-returns", f"{path}:operant":
        exit_code, document = run_census(capsys, "--cells", "2", "--rule", rule)
        smallest = document["censuses"][1]["laws"][0]["smallest"]
        assert exit_code == 1
        assert (smallest["presented"], smallest["rewarded"]) == ([2, 2, 3, 3], [1, 1, 1, 2])


@pytest.mark.parametrize(
    "argv", [["--cues", "4"], ["--cells", "100"], ["--rule", "rescorla-wagner"], ["--jobs", "5000"]]
)
def test_command_refuses_invalid_option(argv, capsys):
    assert main(["census", *argv]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
