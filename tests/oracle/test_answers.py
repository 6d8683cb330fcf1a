"""The parsing of a subject's answers."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsproof.oracle.errors import InvalidAnswerError, UnsupportedOperationError
from oddsproof.oracle.protocol import parse_line, read_parameters, validate_answer


def read_line(line, cue_count=1):
    return read_parameters(validate_answer(parse_line(line)), cue_count).tolist()


@pytest.mark.parametrize(
    "line",
    [
        b'{"weights": [2], "bias": 1}',
        b'{"weights": 2.0, "bias": [1e0]}\r\n',
        b'\xef\xbb\xbf{"bias": 1, "weights": [2], "took": "3 ms"}',
        b'{"weights": [2], "bias": 1, "error": null, "unsupported": false}',
    ],
)
def test_equivalent_forms_give_same_parameters(line):
    assert read_line(line) == [1, 2]


@pytest.mark.parametrize("line", [b'{"unsupported": true}', b'{"unsupported": [true]}'])
def test_unsupported_answer_raises(line):
    with pytest.raises(UnsupportedOperationError):
        read_line(line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"weights": [null], "bias": 0}', "null, which is not a number"),
        (b'{"weights": ["NaN"], "bias": 0}', "for NaN"),
        (b'{"weights": [-nan], "bias": 0}', "NaN or an infinity"),
        (b'{"weights": [1e999], "bias": 0}', "overflowed"),
        (b'{"weights": [' + b"9" * 5000 + b'], "bias": 0}', "overflowed"),
        (b'{"weights": [true], "bias": 0}', "not a number"),
        (b'{"weights": [[1]], "bias": 0}', "not a number"),
        (b'{"weights": [1, 2], "bias": 0}', "holds 2 numbers, and should hold 1"),
        (b'{"weights": [1]}', 'no "bias"'),
        (b'{"error": ["singular"]}', "the error 'singular'"),
        (b"[1, 2]", "not a JSON object"),
        (b'{"a":' * 100_000, "not a JSON object"),
        (b"\xff\xfe\x1b[2J", "not a JSON object"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_invalid_answer_raises_short_printable_error(line, cause):
    with pytest.raises(InvalidAnswerError, match=cause) as error_info:
        read_line(line)
    assert len(str(error_info.value)) < 300
    assert str(error_info.value).isprintable()


keys = st.sampled_from(["weights", "bias", "error", "unsupported", "other"])
values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)
documents = st.dictionaries(keys, values).map(lambda answer: json.dumps(answer).encode())


@st.composite
def splice_valid_line(draw):
    line = b'{"weights": [0.25, -1e-3], "bias": 12.5}'
    start, length = draw(st.integers(0, len(line))), draw(st.integers(0, 4))
    return line[:start] + draw(st.binary(max_size=4)) + line[start + length :]


@settings(max_examples=150, derandomize=True)
@given(documents | splice_valid_line() | st.binary())
def test_arbitrary_line_gives_finite_parameters_or_typed_error(line):
    with suppress(InvalidAnswerError, UnsupportedOperationError):
        parameters = read_line(line, cue_count=2)
        assert len(parameters) == 3
        assert np.isfinite(parameters).all()
