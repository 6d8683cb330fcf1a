import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from oddsproof import InputError, Table, read_table
from oddsproof.readers import read_source

CLEAN = "light,tone,reward\n0,0,0\n0,1,1\n1,0,0\n1,1,1\n1,1,0\n0,0,0\n"
EXPECTED = "Table.of([2, 1, 1, 2], [0, 1, 0, 1])"


def test_frames_dicts_and_arrays_equal_file():
    frame = pd.read_csv(io.StringIO(CLEAN))
    grouped = frame.groupby(["light", "tone"]).reward.agg(presented="size", rewarded="sum")
    for data in (
        frame,
        frame.astype(bool),
        frame.astype(float),
        frame.astype("Int64"),
        frame.astype("category"),
        grouped,
        pa.Table.from_pandas(frame),
        frame.to_records(index=False),
        {**frame, "reward": frame.reward.sort_index(ascending=False)},
        frame.to_dict("list"),
        (frame[["light", "tone"]], frame.reward),
    ):
        table = read_table(data)
        assert (table.cues, repr(table)) == (("light", "tone"), EXPECTED)
    arrays = frame.to_numpy()[:, :2], frame.to_numpy()[:, 2]
    assert read_table(arrays, cues=["a", "b"]).cues == ("a", "b")


def test_integer_column_names_are_accepted():
    frame = pd.read_csv(io.StringIO(CLEAN), skiprows=1, header=None)
    assert repr(read_table(frame, reward=2, cues=None)) == EXPECTED
    assert read_table(frame, reward=0, ignore=1).cues == ("2",)
    assert read_table((frame[[0, 1]].to_numpy(), frame[2]), cues=frame.columns[1:]).cues == (
        "1",
        "2",
    )


def test_arrays_may_have_one_cue_or_a_column_of_targets():
    assert read_table(([0, 0, 1], [[1], [0], [1]])) == Table.of([2, 1], [1, 1])


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ((pd.Series([0, 1]), pd.Series([0, 1], index=[1, 0])), "different indexes"),
        (([[0], [1]], [1]), "do not fit 1 targets"),
        (([[0], [1, 1]], [1, 0]), "inputs"),
    ],
)
def test_inputs_and_targets_must_match(pair, message):
    with pytest.raises(InputError, match=message):
        read_table(pair)


@pytest.mark.parametrize("dtype", [float, "Int64", "boolean", "string", object])
def test_missing_frame_value_error_has_index_label(dtype):
    cue = pd.Series([1, None, 0], index=[10, 20, 30], dtype=dtype)
    with pytest.raises(InputError, match="row 20, column 'x': the value is missing"):
        read_table(pd.DataFrame({"x": cue, "reward": 1}))


@pytest.mark.parametrize(
    "data", [7, np.zeros((3, 2)), {}, {"x": [0, 1], "reward": [1]}, {"x": [], "reward": []}]
)
def test_non_tabular_data_is_refused(data):
    with pytest.raises(InputError):
        read_table(data)


def test_read_table_warns_of_unused_column():
    with pytest.warns(UserWarning, match="Left out column 'id'"):
        table = read_table({"id": [7, 8, 9], "x": [0, 1, 1], "reward": [1, 0, 1]})
    assert isinstance(table, Table)


@pytest.mark.parametrize(
    "data",
    [
        ([0, 0, 1, 1], np.ma.array([0, 1, 1, 0], mask=[0, 0, 0, 1])),
        {"x": np.ma.array([0, 1], mask=[0, 1]), "reward": np.ma.array([0, 1], mask=[0, 1])},
        {"x": pd.Series([0, 1]), "reward": pd.Series([0, 1], index=[1, 2])},
        {"x": pd.Series([0, 1]), "y": [0, 1], "reward": pd.Series([0, 1], index=[1, 0])},
        pa.table({"x": pa.array(["yes", None, "no"]).dictionary_encode(), "reward": [0, 1, 1]}),
    ],
)
def test_masked_null_or_unaligned_values_are_refused(data):
    with pytest.raises(InputError):
        read_table(data)


@pytest.mark.parametrize("unit", ["ns", "s"])
@pytest.mark.parametrize("timezone", [None, "UTC"])
def test_date_column_of_frame_is_unused(unit, timezone):
    frame = pd.read_csv(io.StringIO(CLEAN))
    frame["when"] = pd.DatetimeIndex(["2024-01-05"] * 3 + ["2024-01-06"] * 3, tz=timezone)
    frame["when"] = frame.when.dt.as_unit(unit)
    result = read_source(frame)
    assert (repr(result.table), result.columns[-1].role) == (EXPECTED, "unused")


def test_cues_select_named_inputs_by_name():
    frame = pd.read_csv(io.StringIO(CLEAN))
    for inputs in (frame[["light", "tone"]], pa.Table.from_pandas(frame[["light", "tone"]])):
        for cues in (None, ["tone", "light"], ["tone"]):
            expected = read_source(frame, cues=cues).table
            assert read_table((inputs, frame.reward), cues=cues) == expected


def test_index_level_is_used_once_or_reported():
    frame = pd.read_csv(io.StringIO(CLEAN))
    assert repr(read_table(frame.set_index("light", drop=False))) == EXPECTED
    unnamed = frame.set_index(["light", "tone"]).rename_axis(["light", None])
    with pytest.raises(InputError, match="column 3"):
        read_table(unnamed)
    assert repr(read_table(unnamed, cues=["light", "column 3"])) == EXPECTED


def test_nested_column_can_be_ignored():
    data = pd.read_csv(io.StringIO(CLEAN)).to_dict("list") | {"position": np.ones((6, 2))}
    assert repr(read_table(data, ignore="position")) == EXPECTED


def test_large_frame_keeps_all_weights_and_reports_identifiers():
    index = np.arange(30_000)
    data = {"id": index * 7, "x": index % 2, "reward": index // 2 % 2, "w": index}
    result = read_source(data, count="w")
    assert result.table.presented.tolist() == [index[::2].sum(), index[1::2].sum()]
    assert [column.role for column in result.columns] == ["unused", "cue", "reward", "count"]
