import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsproof.common.errors import InputError
from oddsproof.proofs import check_file, check_text, read_text
from oddsproof.proofs.checker.api import DerivationError

HEADER = "events H, E\nreal theta, w_x, x\npositive a, d\n"


def get_verdicts(text):
    return [step.verdict for step in check_text(text)]


@pytest.mark.parametrize(
    ("printed", "plain"),
    [
        ("θ · a − d × x", "theta * a - d * x"),
        (r"\theta \cdot w_{x}", "theta * w_x"),
        (r"\ln\left(\frac{a \cdot d}{1 + a}\right)", "ln(a * d / (1 + a))"),
        (r"$\ln \frac{a}{d} + \sqrt{a}$", "ln(a / d) + sqrt(a)"),
        (r"\frac{1}{2}^{2} + x^{2}", "1/4 + x * x"),
        ("x**2 + a² + a⁻¹ + √a", "2 * x^2 / 2 + a * a + 1 / a + sqrt(a)"),
        ("wₓ ÷ a", "w_x / a"),
        ("P(H ∩ ¬E) + P(H ∪ E ∣ E)", "P(H & ~E) + 1"),
        (r"P(H \cap \neg E \mid H)", "P(~E | H)"),
        ("P(not H and E or H)", "1 - P(~H & ~E)"),
        ("-x^2 + 2^-1 + 2^3^2", "512.5 - x * x"),
        ("a / d * x - a - d", "((a / d) * x) - (a + d)"),
        ("1e-12 + .5 + 0.1", "1 / 10^12 + 3/5"),
        ("[a + d] * {x}", "a * x + d * x"),
        (r"\log_2 a + \log_{10}(100)", "ln(a) / ln(2) + 2"),
        (r"\mathrm{P}\left(\text{H} \middle| \simE\right) \cdot \mathbf{w}_x", "P(H | ~E) * w_x"),
        ("(ln a) / d + ln(a) * d + d * ln a", "ln(a) * (1 / d + 2 * d)"),
    ],
)
def test_printed_spelling_equals_plain_spelling(printed, plain):
    assert get_verdicts(f"{HEADER}show {printed} = {plain}") == ["proved"]


@pytest.mark.parametrize(
    ("line", "column", "suggestion"),
    [
        ("show thetta = 0", 6, "theta"),
        ("show sigmoid(x) > 0", 6, "logistic"),
        ("show H > 0", 6, "P(H)"),
        ("real a", 6, "line 3"),
        ("show log2(a) > 0", 6, "ln(2)"),
        ("show P(H') > 0", 8, "~H"),
        ("show x =< 1", 8, "<="),
        ("show x ≈ 1", 8, "abs("),
    ],
)
def test_error_has_location_and_suggestion(line, column, suggestion):
    with pytest.raises(InputError, match=f"^f.proof:4:{column}: ") as caught:
        check_text(HEADER + line, file="f.proof")
    (error,) = caught.value.errors
    assert suggestion in error.cause


@pytest.mark.parametrize("printed", ["X ⊥ Y | H", "X ⊥⊥ Y given H", r"X \perp\!\!\!\perp Y \mid H"])
def test_independence_symbol_spellings_are_read(printed):
    text = f"events H, X, Y\nassume {printed}\nshow P(X | Y & H) = P(X | H)\nshow P(X | Y) = P(X)"
    assert get_verdicts(text) == ["proved", "refuted"]


def test_independence_symbol_also_assumes_the_complement_of_its_condition():
    text = "events H, X, Y\nassume {}\nshow X independent of Y given ~H"
    assert get_verdicts(text.format("X ⊥ Y | H")) == ["proved"]
    assert get_verdicts(text.format("X independent of Y given H")) == ["refuted"]


def test_displayed_equation_is_read_with_its_markup():
    text = r"""real Δθ, Δw_1
    show $$\begin{aligned} \Delta\theta &= \Delta w_{1} \\ \tag{3-1}
    & = Δw₁ \end{aligned} \quad (3-2)$$"""
    assert get_verdicts(text) == ["refuted", "proved"]


def test_contradiction_lists_only_conflicting_assumptions():
    text = "real x, y\nassume x > 1\nassume y > 0\nassume exp(x) < 2\nshow y > 0"
    with pytest.raises(InputError) as error:
        check_text(text)
    assert re.findall(r"line (\d)", str(error.value)) == ["2", "4"]


def test_each_link_is_checked_under_preceding_assumptions():
    text = "real x\nshow x = x + 0 = x + 1\n\n  # a remark\n  < x + 2\n"
    text += "show x > 0\nassume 0 < x < 1\nshow x > 0"
    assert [(step.line, step.verdict) for step in check_text(text)] == [
        (2, "proved"),
        (2, "refuted"),
        (5, "proved"),
        (6, "refuted"),
        (8, "proved"),
    ]


def test_refuted_step_is_not_used_as_lemma():
    assert get_verdicts("real x\nshow ln(1 + x^2) > 1\nshow ln(1 + x^2) > 1/2") == ["refuted"] * 2


def test_events_can_be_declared_separately_and_defined():
    text = "events H\nshow P(H) < 1\nevents X\nlet both = H & X\nshow P(both) < P(H)"
    assert get_verdicts(text) == ["proved"] * 2


def test_derivative_may_be_taken_by_a_defined_name():
    text = "real w, x, t\nlet a = logistic(w + x)\nshow diff((t - a)^2, a) = -2 * (t - a)"
    assert get_verdicts(text) == ["proved"]
    degenerate = "real w, x\nlet net = w * x\nassume x = 0\nshow diff(net + x, net) = 1"
    assert check_text(degenerate, seconds=0.3)[0].verdict == "unknown"
    with pytest.raises(DerivationError):
        check_text("real x\nlet a = 2 * x\nshow diff(a + x, a) = 1")


def test_file_with_no_step_is_bad_input():
    with pytest.raises(InputError):
        check_text("real x\n# show x = x\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_crlf_and_byte_order_mark_are_read(tmp_path, encoding):
    path = tmp_path / "windows.proof"
    path.write_bytes("# ΔP\r\nreal θ\r\nShow θ² ≥ 0\r\n".encode(encoding))
    assert [(s.line, s.text, s.verdict) for s in check_file(path)] == [(3, "θ² >= 0", "proved")]


def test_another_encoding_matters_only_outside_comments(tmp_path):
    path = tmp_path / "latin.proof"
    path.write_bytes("real x  # naïve\nshow x * x >= 0".encode("cp1252"))
    assert check_file(path)[0].verdict == "proved"
    path.write_bytes("real x\nshow x × x >= 0".encode("cp1252"))
    with pytest.raises(DerivationError) as caught:
        check_file(path)
    assert [error.location for error in caught.value.errors] == [(2, 8)]


def test_typesetting_preserves_precedence():
    lines = read_text("positive θ1  # why\nshow -(a - b)^2 / (c * d) - (a - b) <= P(~(A or B) | C)")
    assert [(line.kind, line.comment) for line in lines] == [("declare", "why"), ("show", "")]
    assert lines[0].latex == r"\theta_{1} > 0"
    assert lines[1].latex == (
        r"\frac{-{\left(a - b\right)}^{2}}{c \cdot d} - \left(a - b\right)"
        r" \le P(\neg \left(A \cup B\right) \mid C)"
    )


TOKENS = (
    r"x a H E e 0 1 2.5 1e9 ( ) ( ) + - * / ^ = < != | & ~ , \frac ln sqrt logit diff( P( N( or ²"
)


@settings(max_examples=200, derandomize=True)
@given(
    st.sampled_from(["show ", "assume ", "let y = ", "show x = "]),
    st.lists(st.sampled_from(TOKENS.split()), max_size=8),
)
def test_any_line_gets_verdicts_or_located_error(start, tokens):
    try:
        steps = check_text(f"{HEADER}{start}{' '.join(tokens)}\nshow x = x", seconds=0.2)
        assert not any("internal" in (step.reason or "") for step in steps)
    except DerivationError as failure:
        assert {error.location.line for error in failure.errors} == {4}
