"""The counterexamples, hints and notes of steps with sums, recurrences and tables."""

import pytest

from oddsproof.common.errors import InputError
from oddsproof.proofs import check_text

HEADER = "integer n\nassume n >= 1\nreal x[1..n]\n"


@pytest.mark.parametrize(
    ("step", "smallest_n"),
    [
        ("sum(i = 1..n, x[i])^2 <= 3 * sum(i = 1..n, x[i]^2)", "4"),
        ("sum(k = 1..n, 1 / k) < 3", "11"),
        ("sum(k = 1..n, 1 / k) < 5", "83"),
        ("x[n + 1] = x[n + 1]", "1"),
    ],
)
def test_counterexample_has_the_smallest_n(step, smallest_n):
    (result,) = check_text(f"{HEADER}show {step}")
    assert result.counterexample["n"] == smallest_n
    assert len(result.counterexample) == 1 + int(smallest_n)


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        (HEADER + "show sum(k = 1..n - 1, k) = n * (n + 1) / 2", "`n`"),
        (HEADER + "show sum(i = 1..n, x[i + 1] - x[i]) = x[n] - x[1]", "`n - 1`"),
        ("integer n\nreal c\nshow sum(i = 1..n, c) = n * c", "n >= 0"),
        ("real x\nshow x^2 > 1 iff x > 1", "`x > 1` implies"),
    ],
)
def test_hint_quotes_the_correction(text, quoted):
    assert quoted in check_text(text)[-1].hint


@pytest.mark.parametrize(
    ("step", "has_note"),
    [
        ("show P(A | B) < 1", True),
        ("show P(A) > 0 and P(B) > 0", True),
        ("assume P(A) = 0.3\nshow P(A | B) > 0", True),
        ("show P(A | B) <= 1", False),
        ("show P(A | B) * P(B) = P(A & B)", False),
        ("show P(A | B) < 2", False),
    ],
)
def test_note_marks_a_step_that_needs_positive_cells(step, has_note):
    (result,) = check_text(f"events A, B\n{step}")
    assert (result.verdict, bool(result.note)) == ("proved", has_note)


def test_contradiction_suggests_zero_cells():
    with pytest.raises(InputError, match="with zero cells"):
        check_text("events A, B\nassume P(A | B) = 1\nshow P(A) > 0")


def test_diff_may_be_evaluated_where_its_variable_has_a_value():
    text = "positive a, b\nprobability p\nassume p = a / (a + b)\n"
    assert check_text(text + "show diff(a * ln(p) + b * ln(1 - p), p) = 0")[0].verdict == "proved"


def test_deep_nesting_is_refused():
    body = "1"
    for depth in range(7):
        body = f"sum(i{depth} = 1..n, {body})"
    with pytest.raises(InputError, match=":4:"):
        check_text(f"{HEADER}show {body} >= 0")


def test_function_that_doubles_in_size_is_refused():
    lines = [f"let f{i + 1}(x) = f{i}(f{i}(x))" for i in range(30)]
    with pytest.raises(InputError, match=":15:"):
        check_text("\n".join(["let f0(x) = x + 1", *lines, "show f30(0) > 0"]))
