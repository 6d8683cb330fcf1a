"""The parser: printed notation has the tree of its plain spelling, or is refused as ambiguous."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.latex import typeset_statement
from oddsproof.proofs.language.parser import ParseError, parse
from oddsproof.proofs.language.parser.tokens import AmbiguityError
from oddsproof.proofs.language.printing import format_node
from oddsproof.report.mathml import convert_to_mathml

HEADER = r"""events H, E, X, Y
integer n
real a, b, c, z, theta, w_0, net, \hat{y}, p
real x[1..n], w[1..n], m[1..n, 1..n]
index j in 1..n
let f(s) = s^2
let L = (z - a)^2
"""
LINE_NUMBER = HEADER.count("\n") + 1


def parse_last(line):
    return parse(HEADER + line)[-1]


def get_error(line):
    with pytest.raises(ParseError) as caught:
        parse(HEADER + line)
    (error,) = caught.value.errors
    return error


@pytest.mark.parametrize(
    ("printed", "plain"),
    [
        ("2a(1 - a)", "2 * a * (1 - a)"),
        (r"\frac{ab}{cz}", "(a * b) / (c * z)"),
        (r"\frac14 + \frac{a + 1}2", "1 / 4 + (a + 1) / 2"),
        (r"\theta a + θw_0", "theta * a + theta * w_0"),
        ("a^2b + p^n(1 - p)^n", "a^2 * b + p^n * (1 - p)^n"),
        ("a[1 - a] + f(a + 1)b", "a * (1 - a) + f(a + 1) * b"),
        (r"e^{-z} + ae^z + \sigma(net)", "exp(-z) + a * exp(z) + logistic(net)"),
        (r"\sigma'(z) + f''(a)", "diff(logistic(z), z) + diff(diff(f(a), a), a)"),
        (r"\hat y + \widehat{y}", "y_hat + y_hat"),
        (r"\ln^2 p + \ln p^2 + \ln p \ln a", "ln(p)^2 + ln(p^2) + ln(p) * ln(a)"),
        (r"\tanh z + \max\{a, b\}", "tanh(z) + max(a, b)"),
        (r"||a| - |b|| + 2\left|a\right||b|", "abs(abs(a) - abs(b)) + 2 * abs(a) * abs(b)"),
        (r"\Pr(H=1 \mid E=0, X)", "P(H | ~E & X)"),
        (r"P(\bar{H}, E^c) + P(\overline{H \cup E})", "P(~H & ~E) + P(~(H or E))"),
        ("P(HE)P(X)", "P(H & E) * P(X)"),
        ("w_jx_j + x_{j+1} + m_{1j}", "w[j] * x[j] + x[j + 1] + m[1, j]"),
        (r"\sum_{i=1}^n w_i x_i + b", "sum(i = 1..n, w[i] * x[i]) + b"),
        (r"\sum_i \sum_k m_{ik}", "sum(i = 1..n, sum(k = 1..n, m[i, k]))"),
        (r"\sum_i x_i / \sum_i w_i", "sum(i = 1..n, x[i]) / sum(i = 1..n, w[i])"),
        (r"\prod_{i=1}^n a \prod_{i=1}^n x_i", "prod(i = 1..n, a) * prod(i = 1..n, x[i])"),
        (
            r"\prod_i \prod_k m_{ik} \prod_k x_k",
            "prod(i = 1..n, prod(k = 1..n, m[i, k])) * prod(k = 1..n, x[k])",
        ),
        (r"\sum_{i,k} x_i w_k a", "sum(i = 1..n, sum(k = 1..n, x[i] * w[k])) * a"),
        (r"\sum_{1 \le i, k \le j} m_{ik}", "sum(i = 1..j, sum(k = 1..j, m[i, k]))"),
        (r"\prod_{i \ne j} x_i", "prod(i = 1..n, if(i != j, x[i], 1))"),
        (
            r"\sum_k \sum_{i \ne k} m_{ik}",
            "sum(k = 1..n, sum(i = 1..n, if(i != k, m[i, k], 0)))",
        ),
        (r"\sum_i \delta_{ij} x_i", "sum(i = 1..n, if(i = j, 1, 0) * x[i])"),
        (r"\lim_{t \to a^{+}} t", "limit(t, t -> a+)"),
        (r"\sum_{k=0}^\infty p^k", "limit(sum(k = 0..m', p^k), m' -> oo)"),
        (r"\lim_{t \to -\infty} e^t", "limit(exp(t), t -> -oo)"),
        (r"\frac{\partial L}{\partial a} + \frac{dL}{dz}", "diff(L, a) + diff(L, z)"),
        (r"\frac{\partial^2 L}{\partial a \partial z} + ∂L/∂a", "diff(diff(L, z), a) + diff(L, a)"),
        (r"\frac{\mathrm{d}}{\mathrm{d}a} a \ln a", "diff(a * ln(a), a)"),
    ],
)
def test_printed_expression_has_tree_of_plain_spelling(printed, plain):
    assert parse_last(f"show {printed} = 0") == parse_last(f"show {plain} = 0")


@pytest.mark.parametrize(
    ("printed", "plain"),
    [
        ("X ⊥ Y | H", "X independent of Y given H and X independent of Y given ~H"),
        ("X ⊥ Y | H = 1", "X independent of Y given H"),
        ("X ⊥ Y | ~H", "X independent of Y given ~H"),
        ("X ⊥ Y | H, E = 0", "X, Y independent given H & ~E and X, Y independent given ~H & ~E"),
        ("P(H OR E AND NOT X GIVEN Y) > 0", "P(H or E & ~X | Y) > 0"),
        ("X and H independent of Y and E", "X & H independent of Y & E"),
        ("0 < a < 1 ⇒ a^2 < a", "(0 < a and a < 1) implies a^2 < a"),
        ("a > 0 and b > 0 implies c > 0 iff z > 0", "((a > 0 and b > 0) implies c > 0) iff z > 0"),
    ],
)
def test_formula_has_tree_of_plain_spelling(printed, plain):
    assert parse_last(f"show {printed}") == parse_last(f"show {plain}")


@pytest.mark.parametrize(
    ("printed", "plain"),
    [
        ("let r_i = w_i x_i", "let r[i] = w[i] * x[i]"),
        ("let V_{t+1} = V_t + a", "let V[t + 1] = V[t] + a"),
        ("let V_t = 2V_{t-1}", "let V[t] = 2 * V[t - 1]"),
    ],
)
def test_subscripted_definition_is_indexed(printed, plain):
    assert parse_last(printed) == parse_last(plain)


def test_subscripted_number_becomes_base_of_recurrence():
    *_, base, step = parse("real V_0\nlet V_{t+1} = V_t / 2")
    assert base == syntax.RecurrenceBase("V", 0, syntax.Name("V_0"))
    assert (step.variable, step.offset) == ("t", 1)


@pytest.mark.parametrize(
    "formula",
    [
        "a/2b = 1",
        "1/a(b + c) = 1",
        "ln a / b = 1",
        r"\ln ab = 1",
        r"\ln(1 - p)(1 - a) = 1",
        r"\ln{a}^2 = 1",
        r"\ln^{-1} a = 1",
        "f^2(a) = 1",
        "6 ÷ 1⁄2 = 3",
        "2^1⁄2 = 1",
        "3!=7",
        "(n + 1)!=n",
        r"2\frac12 = 1",
        "e^2a = 1",
        "e^-az = 1",
        "|2|a| - 1| = 1",
        "L(a) = 1",
        "L(a + 1) = 1",
        "a[j + 1] = 1",
        r"\prod_i x_i a = 1",
        r"\sum_{i \ne j} x_i x_j = 1",
        r"\sum_i \sum_{i \ne j} x_i = 1",
        r"\prod_i \sum_k m_{ik} \cdot a = 1",
        r"1 / \sum_i x_i \cdot a = 1",
        r"\sum_{j=1}^n x_j + w_j = 1",
        r"\frac{d}{da}(a + 1) b = 1",
        "a > 0 implies b > 0 implies c > 0",
    ],
)
def test_ambiguous_notation_is_refused_with_both_readings(formula):
    error = get_error(f"show {formula}")
    assert isinstance(error, AmbiguityError)
    assert error.location.line == LINE_NUMBER
    assert len(set(error.readings)) == 2
    assert all(reading in error.cause for reading in error.readings)


def test_readings_of_a_quotient_are_valid_and_differ():
    assert get_error("show a/2b = 1").readings == ("a / (2 * b)", "(a / 2) * b")


@pytest.mark.parametrize(
    "text",
    [
        "real a, b, d\nshow \\frac{da}{db} = 1",
        "integer n\nreal x_i\nshow \\sum_{i=1}^n x_i = 1",
    ],
)
def test_declaration_can_make_notation_ambiguous(text):
    with pytest.raises(ParseError) as caught:
        parse(text)
    assert isinstance(caught.value.errors[0], AmbiguityError)


@pytest.mark.parametrize(
    ("line", "column"),
    [
        ("show a =< 1", 8),
        ("show a == a", 8),
        ("show ln(a * (1 + b) = 0", 8),
        ("show a) = 0", 7),
        ("show a = 0,5", 11),
        ("show a = 1 000", 12),
        (r"show a = b \quad c", 18),
        ("show a +", 9),
        ("show a + 1", 6),
        ("shwo a = a", 1),
        ("   = a", 4),
        ("show N(H | E) > 0", 10),
        ("show ln(a, b) > 0", 12),
        ("real u, positive v", 18),
        ("assume not H independent of E", 8),
        ("assume H is not independent of E", 10),
        ("assume a > 0, b > 1", 13),
        ("show a ≈ 1", 8),
        (r"show a = \pm 1", 10),
        (r"show \frac{dz}{da} = 0", 13),
        (r"show \sum_i a = 0", 6),
        ("show X ⊥ (Y, H)", 12),
        ("let ln = 1", 5),
        ("let g(s, s) = s", 7),
        ("let V[2 * t] = 1", 7),
        ("show __import__('os') = 0", 17),
    ],
)
def test_syntax_error_has_location(line, column):
    assert get_error(line).location == (LINE_NUMBER, column)


def test_all_syntax_errors_are_reported_together():
    with pytest.raises(ParseError) as caught:
        parse("real a, b\nshow a +\n  = b\nshow a = b\nshow a/2b = 1\nshow a\nlet = 3")
    assert [error.location.line for error in caught.value.errors] == [2, 5, 6, 7]


UNRESERVED_WORDS = (
    "sum prod limit if min max tanh iff implies for in with index integer binary nonnegative "
    "oo zero cells show sigma e P N diff OR AND Given"
)


@pytest.mark.parametrize("word", UNRESERVED_WORDS.split())
def test_word_of_new_syntax_is_usable_as_name(word):
    statements = parse(f"real {word}, u\nshow {word} * ln {word} + u^{word} = ({word})")
    name = syntax.Name(word)
    product = syntax.Product("**", (name, syntax.Call("ln", (name,))))
    left = syntax.Sum("++", (product, syntax.Power(syntax.Name("u"), name)))
    assert statements[-1].formula == syntax.Relation("=", left, name)


def test_declared_name_is_never_split():
    formula = parse("real a, b, ab, d, i, f\nshow ab = diff(a, b)")[-1].formula
    assert formula.left == syntax.Name("ab")
    assert isinstance(formula.right, syntax.Derivative)


@pytest.mark.parametrize(
    "line",
    [
        "events A, B with zero cells",
        "binary u[1..n, 0..n - 1], v",
        "index h, k in 1..n",
        "let both = H & ~E",
        "let g(s, t) = if(s > t, s, t)",
        "let V[0] = 0",
        "let V[t + 1] = V[t] / 2",
        "let r[i, k] = m[k, i]",
        "assume for i in 1..n: x[i] > 0 and w[i] > 0",
        "assume H, E, X independent given Y",
        "show limit(sum(k = 1..t, p^k), t -> oo) = N() iff diff(prod(i = 1..n, x[i]), x[j]) > 0",
    ],
)
def test_each_statement_is_typeset_and_printed(line):
    statement = parse_last(line)
    assert "<math" in convert_to_mathml(typeset_statement(statement))
    if hasattr(statement, "formula"):
        assert f"{statement.kind} {format_node(statement.formula)}" == line


TOKENS = (
    r"a x H E e d f n i 0 1 2.5 1e9 ( ) ( ) [ ] { } + - * / ^ ** = < != | & ~ , ' _ \ \frac \left| "
    r"\right| ln \sqrt \ln diff( P( N( sum( if( limit( \sum_ \prod_i \lim_ \partial .. -> oo : ⊥ "
    r"or and given independent of for in iff implies \bar \hat{ ² θ $ # ½ ٣"
)


@settings(max_examples=500, derandomize=True)
@given(
    st.sampled_from(["show ", "assume ", "let y", "let y_i = ", "show a = ", "real ", ""]),
    st.lists(st.sampled_from(TOKENS.split()) | st.characters(), max_size=8),
    st.sampled_from(["", " "]),
)
def test_any_line_is_parsed_or_has_located_error(start, tokens, separator):
    try:
        statements = parse(HEADER + start + separator.join(tokens))
    except ParseError as failure:
        assert all(error.location.line >= LINE_NUMBER for error in failure.errors)
    else:
        assert all(isinstance(typeset_statement(item), str) for item in statements)
