import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsproof.cli import main
from oddsproof.proofs import check_file, check_text
from oddsproof.proofs.checker.api import DerivationError, load_document, parse_document
from oddsproof.proofs.language.parser import parse
from oddsproof.proofs.language.parser.tokens import AmbiguityError
from oddsproof.proofs.language.printing import format_node

PAPER = Path(__file__).parents[2] / "examples" / "paper.tex"
DECLARATIONS = ["events H, E", "integer n", "real a, b, c, u, v, x[1..n], total_error"]


def read_latex(body, keyword="show", preamble=""):
    directives = "".join(f"% oddsproof: {line}\n" for line in [*DECLARATIONS, keyword])
    return parse_document(preamble + directives + body, "paper.tex", "latex").statements[3:]


def read_plain(lines):
    return list(parse("\n".join([*DECLARATIONS, *lines.split("; ")]))[3:])


def wrap_rows(rows, environment="align"):
    return rf"\begin{{{environment}}} {rows} \end{{{environment}}}"


def summarize_steps(text, file_format):
    steps = parse_document(text, "file", file_format).steps
    return [(step.location.line, step.label, format_node(step.formula)) for step in steps]


def get_errors(text, file_format="latex"):
    with pytest.raises(DerivationError) as caught:
        parse_document(text, "file", file_format)
    return caught.value.errors


@pytest.mark.parametrize(
    ("rows", "plain"),
    [
        (r"a &= b \nonumber \\ &\quad + c \\ &\le u.", "show a = b + c <= u"),
        (r"a &= b \\ &\quad - c \\[2pt] -u &= v, \\", "show a = b - c; show -u = v"),
        (r"a &= b \\ &\qquad \times (c + u)", "show a = b * (c + u)"),
        (r"a &= \left( b \right. \\ &\left. {} + u \right) v", "show a = (b + u) * v"),
        (r"a &= b & c &= u \\ v &= a & b &= u", "show a = b; show c = u; show v = a; show b = u"),
        (r"a &= b &\quad -c &= u", "show a = b; show -c = u"),
        (r"\underset{t \to 0^+}{\lim} t &= b \newline &= c", "show limit(t, t -> 0+) = b = c"),
        (r"a &= b = \\ &= c", "show a = b = c"),
        (r"& a + b \\ ={} & c \\ ={}& u", "show a + b = c = u"),
        (r"a &= b \\ \intertext{so $c = 1$} &= c % = u" "\n", "show a = b = c"),
        (r"a &= b && \text{(Bayes' rule)} \\ &= c & \text{since $a > 0$}", "show a = b = c"),
        (r"a = b \quad \text{and} \quad c < u \qquad (2.1)", "show a = b; show c < u"),
        (r"a = b \quad \text{for } a > 0", "show a > 0 implies a = b"),
        (r"a = b, \quad (a > 0)", "show a > 0 implies a = b"),
        (r"a = b \quad \forall a, b \in \mathbb{R}", "show a = b"),
        (r"x_i = a, \quad i = 1, \dots, n", "show for i in 1..n: x[i] = a"),
        (
            r"a > b &\iff c > 0 \\ &\Rightarrow u > 0",
            "show a > b iff c > 0; show c > 0 implies u > 0",
        ),
        (r"\boxed{a \overset{!}{=} \underbrace{b + c}_{> 0} + u}", "show a = (b + c) + u"),
        (r"\sum^{n}_{i=1} x^2_i = \text{total error}", "show sum(i = 1..n, x[i]^2) = total_error"),
        (r"P(H{=}1~|~E) = a^2b", "show P(H | E) = a^2 * b"),
        (
            r"a = \begin{cases} b, & \text{if $c > 0$}, \\ u & \text{otherwise.} \end{cases}",
            "show a = if(c > 0, b, u)",
        ),
        (r"a = \begin{cases} b & c > 0 \\ u & c \le 0 \end{cases}", "show a = if(c > 0, b, u)"),
        (
            r"a = \begin{cases} b & c > 0 \\ u & c < 0 \end{cases}",
            "show a = if(c > 0, b, if(c < 0, u, 0/0))",
        ),
    ],
)
def test_layout_gives_plain_statements(rows, plain):
    assert read_latex(wrap_rows(rows)) == read_plain(plain)


def test_quantified_assumption_takes_range_from_declarations():
    statements = read_latex(wrap_rows(r"x_i > 0 \quad \forall i"), "assume")
    assert statements == read_plain("assume for i in 1..n: x[i] > 0")


@pytest.mark.parametrize(
    ("environment", "rows", "plain"),
    [
        ("gather*", r"a = b \\ -c = u", "show a = b; show -c = u"),
        ("multline", r"a = b \\ -c = u", "show a = b - c = u"),
        ("eqnarray", r"a & = & b \\ & & - c \\ & = & -u", "show a = b - c = -u"),
        ("alignat", r"{2} a &= b &&+ c", "show a = b + c"),
        ("equation", r"\begin{split} a &= b \\ &= c \end{split}", "show a = b = c"),
    ],
)
def test_environment_decides_whether_row_continues(environment, rows, plain):
    assert read_latex(wrap_rows(rows, environment)) == read_plain(plain)


@pytest.mark.parametrize(
    "rows",
    [
        r"a &= b \\ &\quad (c + u) \\ &= v",
        r"& a = b \\ & -c = u",
        r"a &= b \\ -c & \\ &= u",
        r"a &= b - \\ &- c",
        r"a &= b & c &= u \\ &= v & &= a",
        r"a \le b, \quad a > 0",
        r"0 < a, b < 1",
        r"{a + b}^2 = c",
        r"u {a + b} = c",
        r"\ln{a + b} = c",
        r"\ln(a)^2 = c",
        r"a^10 = c",
        r"a^{(n)} = c",
        r"n != c",
        r"\mathbf{a} = a",
    ],
)
def test_ambiguous_layout_is_refused(rows):
    with pytest.raises(DerivationError) as caught:
        read_latex(wrap_rows(rows))
    assert isinstance(caught.value.errors[0], AmbiguityError)


@pytest.mark.parametrize(
    "rows",
    [
        r"a = b \quad \text{in the limit}",
        r"a = b \quad \text{(for positive $a$)}",
        r"a = b \quad \text{where } b = c",
        r"a = b + \dots + c",
        r"a \overset{b \to 0}{=} c",
        r"a = 0,5",
        r"a &= b \\ &= (c",
        r"a &= b, \quad c = u)",
        "a" + r" \\ = a" * 501,
        r"P(E \mid ~H) = a",
        r"a = \begin{pmatrix} b \end{pmatrix}",
        "",
    ],
)
def test_unreadable_equation_is_refused(rows):
    with pytest.raises(DerivationError):
        read_latex(wrap_rows(rows))


def test_bare_let_and_assume_apply_to_next_equation():
    rows = r"f(s) &\equiv s^2, & r_i &= a x_i, \quad i = 1, \ldots, n"
    assert read_latex(wrap_rows(rows), "let") == read_plain("let f(s) = s^2; let r[i] = a * x[i]")
    assert read_latex(r"$$ a > 0, b > 0 $$", "assume") == read_plain("assume a > 0; assume b > 0")


@pytest.mark.parametrize(
    ("preamble", "body", "plain"),
    [
        (r"\newcommand*\half{\tfrac12}", r"\[ \half a = b \]", "show (1/2) * a = b"),
        (r"\newcommand{\r}[2][a]{\frac{#1}{#2}}", r"\[ \r b = \r[c]{u} \]", "show a/b = c/u"),
        (r"\def\sq#1{#1^2}", r"\[ \sq{a + b} = c \]", "show a + b^2 = c"),
        (r"\def\k{a}\providecommand{\k}{b}{\def\k{c}}", r"\[ \k = u \]", "show a = u"),
        (r"\def\k{a}\iffalse\def\k{b}\fi", r"\[ \k = u \]", "show a = u"),
        (r"\let\old\ln \renewcommand{\ln}{\old}", r"\[ \ln a = u \]", "show ln(a) = u"),
        (r"\DeclareMathOperator*{\lg}{logit}", r"\[ \lg a = u \]", "show logit(a) = u"),
        (r"\DeclarePairedDelimiter\m{\lvert}{\rvert}", r"\[ \m*{a} = u \]", "show abs(a) = u"),
        (r"\def\be{\begin{equation}}\def\ee{\end{equation}}", r"\be a = u \ee", "show a = u"),
        (r"\newenvironment{q}{\[}{\]}", r"\begin{q} a = u \end{q}", "show a = u"),
    ],
)
def test_macros_are_expanded_as_tex_does(preamble, body, plain):
    assert read_latex(body, preamble=preamble) == read_plain(plain)


@pytest.mark.parametrize(
    "preamble",
    [
        r"\def\k{\k\k}",
        r"\def\k{\k}",
        r"\def\k#1;{a}",
        r"\ifdraft\def\k{a}\else\def\k{b}\fi",
    ],
)
def test_macro_that_cannot_be_expanded_matters_only_where_checked(preamble):
    assert read_latex(r"\[ a = b \] \k \[ \k \]", preamble=preamble) == read_plain("show a = b")
    with pytest.raises(DerivationError):
        read_latex(r"\[ \k = b \]", preamble=preamble)


def test_macros_are_read_only_from_files_under_the_manuscript(tmp_path):
    directory = tmp_path / "paper"
    directory.mkdir()
    (directory / "macros.tex").write_text(r"\newcommand{\k}{2}\input{macros}")
    (tmp_path / "outside.tex").write_text(r"\renewcommand{\k}{3}")
    path = directory / "main.tex"
    path.write_text("\\input{macros}\\input{../outside}\\input{none}\n% oddsproof: show\n$$\\k=2$$")
    assert format_node(load_document(path).steps[0].formula) == "2 = 2"


def test_latex_steps_have_lines_and_labels():
    text = r"""% oddsproof: real a, b
50\% oddsproof: show $a$$b$ \verb|\[| \url{x%y} \\[2pt]
\begin{verbatim}
% oddsproof: show
\[ a = 1 \]
\end{verbatim}
%% Oddsproof : show
% \[ a = 2 \]
\begin{align}
  a &= 3 \nonumber \\
    &\quad + b \label{eq:first} \\
    &= 4 \nonumber \\
    &= 5 \tag{A}
\end{align}
% oddsproof: show
\begin{equation}\label{eq:all} = 6
  = 7 \end{equation}
\[ a \approx 8 \]
\end{document}
% oddsproof: show
"""
    assert summarize_steps(text, "latex") == [
        (10, "eq:first", "a = 3 + b"),
        (12, None, "3 + b = 4"),
        (13, "A", "4 = 5"),
        (16, "eq:all", "5 = 6"),
        (17, "eq:all", "6 = 7"),
    ]
    assert parse_document(text, "file", "latex").unchecked_lines == (18,)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("% oddsproof: show\n% oddsproof: show\n\\[ 1 = 1 \\]\n% oddsproof: let", [1, 4]),
        (
            "% oddsproof: show\n\\[ 1 = \\]\n% oddsproof: rael x\n% oddsproof: show\n$$1 +$$",
            [2, 3, 5],
        ),
        ("\\[ 1 = 1\n% oddsproof: show\n\\]", [2]),
        ("% oddsproof: show 1 = 1\n\\[ 2 \\]\n% oddsproof: show\n\\[ = 1 \\]", [4]),
        ("% oddsproof: show\n\\begin{align} 1 = 1", [2]),
    ],
)
def test_all_errors_are_reported_at_their_lines(text, lines):
    assert [error.location.line for error in get_errors(text)] == lines


MARKDOWN = r"""# Notes
<!-- oddsproof: real a, b -->
It costs $5, or `$$ a = 0 $$`, see \[1\]. $\newcommand{\k}{7}$

```text
<!-- oddsproof: show -->
$$ a = 0 $$
```

The sum <!-- oddsproof: show --> is
$$
a
- b
=
1
$$ {#eq-sum}

> <!-- oddsproof: show -->
> $$
> a
> > 2
> $$ (quoted)

1. A list:

   ```proof
   show a = 3  # a comment
   ```

<!-- oddsproof: show -->
```math
a = 4 \tag{four}
```
<!-- $$ a = 0 $$ -->
<!-- oddsproof: show -->
\begin{align}
a &= 5 \\
  &= \k
\end{align}

\[ a = 0 \]
"""
MARKDOWN_STEPS = [
    (14, "eq-sum", "a - b = 1"),
    (21, "quoted", "a > 2"),
    (27, None, "a = 3"),
    (32, "four", "a = 4"),
    (37, None, "a = 5"),
    (38, None, "5 = 7"),
]


def test_markdown_steps_have_lines_and_labels():
    assert summarize_steps(MARKDOWN, "markdown") == MARKDOWN_STEPS
    assert parse_document(MARKDOWN, "file", "markdown").unchecked_lines == (41,)


@pytest.mark.parametrize("opening", ["$$", r"\begin{align}"])
def test_unclosed_markdown_equation_does_not_pass_its_directive_on(opening):
    text = f"<!-- oddsproof: show -->\n{opening} 1 = 2\n<!-- a comment -->\n$$ 1 = 1 $$"
    assert [error.location.line for error in get_errors(text, "markdown")] == [2]


@pytest.mark.parametrize("is_one_string", [False, True])
def test_notebook_steps_have_cells_and_lines_in_the_file(is_one_string):
    source = MARKDOWN if is_one_string else MARKDOWN.splitlines(keepends=True)
    cells = [
        {"cell_type": "code", "source": ["<!-- oddsproof: show 1 = 2 -->"], "outputs": []},
        {"cell_type": "markdown", "source": source},
    ]
    text = json.dumps({"cells": cells, "nbformat": 4}, indent=1)
    steps = parse_document(text, "file", "notebook").steps
    assert [format_node(step.formula) for step in steps] == [row[2] for row in MARKDOWN_STEPS]
    assert {step.cell for step in steps} == {2}
    assert "show a = 3" in text.splitlines()[steps[2].location.line - 1]


@pytest.mark.parametrize(
    "text", ["", "{", "[]", '{"nbformat": 3}', '{"nbformat": 4, "cells": [1]}', "[" * 100_000]
)
def test_invalid_notebook_is_refused(text):
    assert len(get_errors(text, "notebook")) == 1


def test_reset_forgets_declarations_and_assumptions():
    lines = ["positive a", "assume a > 1", "show a > 1", "reset", "real a", "show a > 1"]
    text = "".join(f"% oddsproof: {line}\n" for line in lines)
    assert [step.verdict for step in check_text(text, format="latex")] == ["proved", "refuted"]


def test_example_paper_has_one_refuted_equation(tmp_path, capsys):
    page = tmp_path / "page.html"
    assert main(["check", str(PAPER), "--json", "--html", str(page)]) == 1
    report = json.loads(capsys.readouterr().out)
    failed = [step for step in report["steps"] if step["verdict"] != "proved"]
    assert [(step["line"], step["label"]) for step in failed] == [(44, "eq:gradient")]
    assert (len(report["steps"]), report["unchecked"]) == (5, 1)
    assert "line 44 (eq:gradient)" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_encoding_and_line_ends_change_nothing(tmp_path, encoding, newline):
    path = tmp_path / "PAPER.TEX"
    text = PAPER.read_text(encoding="utf-8").replace("Learning", "Naïve learning")
    path.write_text(text, encoding=encoding, newline=newline)
    actual, expected = load_document(path).steps, load_document(PAPER).steps
    assert actual == expected
    assert [step.location for step in actual] == [step.location for step in expected]


def test_label_and_name_stay_text_in_a_notebook_display(tmp_path):
    path = tmp_path / "notes.md"
    path.write_text("<!-- oddsproof: real x -->\n<!-- oddsproof: show -->\n$$x<x^2 \\label{<b>}$$")
    steps = check_file(path)
    assert steps[0].label == "<b>"
    for html in (steps._repr_html_(), steps[0]._repr_html_()):
        assert "<math" in html and "refuted" in html and "<b>" not in html


TOKENS = (
    r"a x 1 - + = < & & \\ \\ , . ( ) { } ^ _ $ ~ # | \quad \text{ \text{for} \text{and} \label{ "
    r"\frac \left \right. \iff \begin{cases} \end{cases} \begin{split} \boxed \forall \def \sum"
)


@settings(max_examples=400, derandomize=True)
@given(
    st.sampled_from(["show", "let", "assume"]),
    st.sampled_from(["", "a = b "]),
    st.lists(st.sampled_from(TOKENS.split()), max_size=8),
)
def test_any_equation_is_parsed_or_has_located_error(keyword, start, tokens):
    try:
        assert read_latex(wrap_rows(start + " ".join(tokens)), keyword)
    except DerivationError as failure:
        assert all(error.location.line == 5 for error in failure.errors)
