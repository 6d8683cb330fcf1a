"""Properties of the reader that hold for any file."""

import csv
import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsproof import InputError, Table
from oddsproof.readers import delimited, read_source

FRAGMENTS = [
    *"01,;\t\n\r \"'|.-\\\0",
    *["reward", "count", "presented", "rewarded", "x", "yes", "NA", "é", "²", "\ufeff", "1e999"],
]
CELLS = ["0", "1", "0", "1", "yes", '"no"', " 1"]
SAMPLES = [
    "id,x,y,reward\n1,0,1,0\n2,1,1,1\n3,0,0,1\n",
    "x;presented;rewarded\n0;10;3\n1;10;7\n",
    "x\treward\tcount\nno\t0\t4\nyes\t1\t5\n",
]


@st.composite
def generate_corrupted_files(draw):
    text = draw(st.sampled_from(SAMPLES))
    for _ in range(draw(st.integers(1, 5))):
        start = draw(st.integers(0, len(text)))
        fragment = "".join(draw(st.lists(st.sampled_from(FRAGMENTS), max_size=3)))
        text = text[:start] + fragment + text[start + draw(st.integers(0, 4)) :]
    return text.encode(draw(st.sampled_from(["utf-8", "utf-16", "cp1252"])), "replace")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "data.csv"


@settings(max_examples=400)
@given(generate_corrupted_files() | st.binary(max_size=60))
def test_corrupted_file_gives_table_or_input_error(path, content):
    path.write_bytes(content)
    with suppress(InputError):
        assert read_source(path).table.presented.min() > 0


def read_or_get_error(path):
    try:
        return read_source(path)
    except InputError as error:
        return str(error)


@settings(max_examples=300)
@given(
    rows=st.lists(st.lists(st.sampled_from(CELLS), min_size=3, max_size=3), max_size=10),
    remark=st.sampled_from(["", "ok", '"a, b"', '"two\nlines"', '5" tall', ' "a, b"', '"a""b"']),
    fragment=st.sampled_from(["", "", "", ",", "\n", "\n\n", "\r", '"', " ", *"é1\0\ufeff"]),
    index=st.integers(40, 120),
    delimiter=st.sampled_from(",;\t| "),
    block_size=st.integers(1, 40),
    has_final_newline=st.booleans(),
    is_ragged=st.booleans(),
)
def test_result_is_independent_of_block_size_and_parser(
    path, rows, remark, fragment, index, delimiter, block_size, has_final_newline, is_ragged
):
    lines = [",".join([*row, remark if row[0] == "1" else "a"]) for row in rows]
    if is_ragged and fragment != '"':  # which error an unclosed quote gives depends on the widths
        lines = [line.removesuffix(",a") for line in lines]
    text = "\n".join(["x,y,reward,notes", "0,0,0,a", "1,1,1,a", "0,1,0,a", *lines])
    text = text[:index] + fragment + text[index:] + "\n" * has_final_newline
    path.write_bytes(text.replace(",", delimiter).encode())
    expected = read_or_get_error(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "FIRST_BLOCK_CHARACTERS", 34)
        patch.setattr(delimited, "BLOCK_CHARACTERS", block_size)
        assert read_or_get_error(path) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_large_file_keeps_row_numbers_and_all_weights(path, encoding):
    lines = [f"s{n},{['no', 'yes'][n % 2]},{n % 3 % 2},{n}" for n in range(100_000)]
    lines[90_000:90_000] = ["", "pausé,,,"]
    path.write_text("\n".join(["id,x,reward,w", *lines]), encoding)
    result = read_source(path, count="w")
    assert result.table.presented.tolist() == [sum(range(n, 100_000, 2)) for n in (0, 1)]
    assert [skipped.rows for skipped in result.skipped_rows] == [(90_003,)]
    path.write_text("\n".join(["id,x,reward,w", *lines, "s,sí,1,1"]), encoding)
    with pytest.raises(InputError, match="row 100004, column 'x': 'sí'"):
        read_source(path, count="w")


METADATA = {
    "id": lambda index: f"s{index}",
    "rt": lambda index: f"0.{400 + 7 * index}",
    "lab": lambda index: "Edmonton",
    "site": lambda index: "abcde"[index % 5],
    "n": lambda index: str(3 + index % 4),
    "": lambda index: str(index),
}
OTHER_ROWS = ["", "Source: our lab", "Was it on?,Loud?,Was it fed?", ",,,break", "1,,", "1,0"]


@settings(max_examples=400)
@given(
    rows=st.lists(
        st.tuples(*[st.sampled_from("01")] * 3) | st.sampled_from(OTHER_ROWS), max_size=12
    ),
    metadata=st.lists(st.sampled_from(list(METADATA)), unique=True, max_size=3),
    title=st.sampled_from([[], ["Study 2"], ["Study 2", ""], ["x,reward", "0,1", ""]]),
)
def test_every_nonempty_row_and_column_is_used_or_reported(path, rows, metadata, title):
    names = ["x", "y", "reward", *metadata]
    lines = [*title, ",".join(names)]
    trials = {}
    for index, row in enumerate(rows):
        if isinstance(row, tuple):
            lines.append(",".join([*row, *(METADATA[name](index) for name in metadata)]))
            trials[len(lines)] = [*map(int, row)]
        else:
            lines.append(row)
    path.write_text("\n".join(lines))
    try:
        result = read_source(path, keep_order=True)
    except InputError:
        return
    inputs, targets = result.rows.expand_trials()
    assert np.column_stack([inputs, targets]).tolist() == list(trials.values())
    assert result.table == Table.from_trials(inputs, targets, ["x", "y"])
    skipped = [row for group in result.skipped_rows for row in group.rows]
    nonempty = [number for number, line in enumerate(lines, start=1) if line]
    assert sorted([*skipped, len(title) + 1, *trials]) == nonempty
    assert [column.name for column in result.columns] == names
    unused = [column for column in result.columns if column.role == "unused"]
    assert all(column.reason for column in unused)
    assert len(result.notes) == len(unused) + len(result.skipped_rows)


@settings(max_examples=200)
@given(
    trials=st.lists(st.tuples(*[st.booleans()] * 3), min_size=1, max_size=12),
    remarks=st.lists(st.text("ab ,;'\"|", max_size=12), min_size=12, max_size=12),
    words=st.sampled_from([("0", "1"), ("no", "YES"), ("False", "True"), ("0.0", "1.0")]),
    delimiter=st.sampled_from(",;\t"),
    title=st.sampled_from(["", "Study 2\n", "Rats, mice; and reward\n\n"]),
)
def test_csv_writer_output_round_trips(path, trials, remarks, words, delimiter, title):
    text = io.StringIO(title)
    text.seek(0, io.SEEK_END)
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(["left light", "tone", "reward", "remarks"])
    for trial, remark in zip(trials, remarks, strict=False):
        writer.writerow([*(words[bit] for bit in trial), remark])
    path.write_text(text.getvalue(), newline="")
    bits = np.array(trials)
    assert repr(read_source(path).table) == repr(Table.from_trials(bits[:, :2], bits[:, 2]))
