import json
from pathlib import Path

import pytest
import sympy

from oddsproof.cli import main
from oddsproof.common.errors import InputError
from oddsproof.proofs import check_step, check_text

pytest_plugins = ["pytester"]

ROOT = Path(__file__).parents[2]
VALID_FILE, REFUTED_FILE = (
    str(ROOT / "examples" / name) for name in ("weight.proof", "slip.proof")
)
UNDECIDED = "real x, y\nassume diff(y * abs(x), x) = 0\nshow x != 0"


def test_check_prints_one_json_document(capsys):
    assert main(["check", VALID_FILE, REFUTED_FILE, "--json"]) == 1
    steps = json.loads(capsys.readouterr().out)["steps"]
    assert [step["verdict"] for step in steps] == ["proved"] * 6 + ["refuted"]
    assert (steps[-1]["file"], steps[-1]["line"]) == (REFUTED_FILE, 7)
    assert all(count.isdigit() for count in steps[-1]["counterexample"].values())
    assert any("mean value" in line for line in steps[3]["proof"])


def test_exit_code_follows_verdicts(tmp_path, capsys):
    undecided = tmp_path / "undecided.proof"
    undecided.write_text(UNDECIDED)
    assert main(["check", VALID_FILE]) == 0
    assert main(["check", str(undecided), "--seconds", "0.5"]) == 3
    assert main(["check", REFUTED_FILE, str(undecided), "--seconds", "1"]) == 1
    capsys.readouterr()
    assert main(["check", REFUTED_FILE, str(tmp_path / "missing.proof"), "--json"]) == 2
    captured = capsys.readouterr()
    assert not captured.out and "missing.proof" in captured.err


def test_page_escapes_comments(tmp_path):
    source, page = tmp_path / "one.proof", tmp_path / "one.html"
    source.write_text("real x  # <script>alert(1)</script>\nshow x^2 > 0")
    assert main(["check", str(source), "--html", str(page)]) == 1
    html = page.read_text(encoding="utf-8")
    assert "<math" in html and "x = 0" in html and "<script>alert" not in html


def test_counterexample_output_omits_irrelevant_names(tmp_path, capsys):
    source = tmp_path / "one.proof"
    source.write_text("real x, unused\nshow exp(x) != 3")
    main(["check", str(source)])
    output = capsys.readouterr().out
    assert "x = ln(3)" in output and "unused" not in output


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("real x\nshow logit(logistic(-x)) = x", "sign is flipped"),
        ("positive a, b\nshow exp(ln(a) - ln(b)) = b / a", "ratio is inverted"),
        ("positive a, b\nshow logistic(ln(b / a)) = a / (a + b)", "ratio `b / a`"),
        ("real x, y\nshow (x - y)^2 = x^2 + 2 * x * y + y^2", "term `2 * x * y`"),
        ("events H, E\nshow P(H | E) * P(H) = P(H & E)", "swap sides"),
        ("real x\nshow exp(x) > 1 + x", "with >= in place of >"),
        ("real x\nshow x / x = 1", "assume x != 0"),
        ("real x\nshow sqrt(x^2) = x", "assume x > 0"),
        (Path(REFUTED_FILE).read_text(), "X is also independent of Y given ~H."),
    ],
)
def test_hint_names_cause(text, hint):
    assert hint in check_text(text)[-1].hint


def test_no_hint_is_given_that_holds_only_at_the_counterexample():
    assert check_text("real x\nshow x^4 + x = -x^2 - x + 4 * x^3 - 8")[0].hint is None


def test_check_step_accepts_text():
    assert check_step("x^2 > x", "x > 1", declare="real x").verdict == "proved"
    assert check_step("x^2 > x", declare="real x").verdict == "refuted"


def test_float_keeps_all_its_digits():
    assert check_step(sympy.Gt(sympy.Float(1 + 2**-52), 1, evaluate=False)).verdict == "proved"
    tenths = sympy.Eq(sympy.Float(0.1 + 0.2), sympy.Rational(3, 10), evaluate=False)
    assert check_step(tenths).verdict == "refuted"


def test_check_step_accepts_sympy_relations():
    x, e = sympy.Symbol("x", real=True), sympy.Symbol("e", positive=True)
    response = 1 / (1 + sympy.exp(-x))
    step = check_step(sympy.Eq(sympy.Derivative(response, x), response * (1 - response)))
    assert (step.verdict, step.text.partition(" = ")[0]) == ("proved", "diff(1 / (1 + exp(-x)), x)")
    assert check_step(sympy.log(e) <= e / sympy.E).verdict == "proved"
    assert check_step(e**x > 1, [x > 0, e > 1]).verdict == "proved"
    assert check_step(abs(x) > sympy.Rational(-1, 2) * x).counterexample == {"x": "0"}


@pytest.mark.parametrize("text", ["x*2/y**-1", "x*2/(1/y)"])
def test_unevaluated_sympy_reciprocal_keeps_its_meaning(text):
    x, y = sympy.symbols("x y", positive=True)
    left = sympy.parse_expr(text, {"x": x, "y": y}, evaluate=False)
    assert check_step(sympy.Eq(left, 2 * x * y, evaluate=False)).verdict == "proved"
    assert check_step(sympy.Eq(left, 2 * x / y, evaluate=False)).verdict == "refuted"


def test_distinct_sympy_symbols_get_distinct_names():
    for first, second in [("θ", "theta"), ("x+1", "x-1"), ("ln", "ln_"), ("w_{1}", "w_1")]:
        relation = sympy.Eq(sympy.Symbol(first), sympy.Symbol(second))
        assert check_step(relation).verdict == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        sympy.true,
        sympy.Symbol("r", irrational=True) > 0,
        sympy.Symbol("x"),
        sympy.sin(sympy.Symbol("x")) < 2,
        sympy.Symbol("n", even=True) > 0,
    ],
)
def test_unsupported_sympy_input_is_refused(claim):
    with pytest.raises(InputError):
        check_step(claim)


def test_plugin_collects_only_when_enabled(pytester):
    pytester.makefile(".proof", steps="real x\nshow x = x = x + 1", undecided=UNDECIDED)
    pytester.makefile(
        ".md",
        notes="<!-- oddsproof: show -->\n$$ 1 < 2 $$",
        readme="Write `<!-- oddsproof: show -->` above $$ 1 = 2 $$",
    )
    pytester.makeini("[pytest]\nproof_seconds = 0.5")
    pytester.runpytest_inprocess("-W", "ignore").assert_outcomes()
    result = pytester.runpytest_inprocess("-p", "oddsproof.plugin.derivations")
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["*steps.proof:2: refuted: x = x + 1"])


def test_counterexample_has_every_name_declared_above_the_step():
    (step,) = check_text("real x, y, unused\nshow diff(x, x) + y > 0\nreal later")
    assert step.counterexample.keys() == {"x", "y", "unused"}
    assert step.irrelevant == ("x", "unused")
