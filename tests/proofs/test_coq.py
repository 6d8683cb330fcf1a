"""The Coq export: its interface without Coq, and its theorems where Coq is installed."""

import json
import os
import re
import shutil
import subprocess

import pytest

from oddsproof import InputError
from oddsproof.cli import main
from oddsproof.proofs import check_file, check_step, check_text
from oddsproof.proofs.checker import coq
from oddsproof.proofs.export.replay import find_axiom_violation, replay_theorems
from oddsproof.proofs.export.sources import LIBRARY_FILES, CoqFile, read_library_file

needs_coq = pytest.mark.skipif(not shutil.which("coqc"), reason="Coq is not installed")

# One case for each rule and each kind of statement. None needs the slow tactic `interval`.
PROVED = [
    "events H, E; show P(H | E) = P(E | H) * P(H) / P(E)",
    "events A, B, C; assume A independent of B given C; show P(A | B & C) = P(A | C)",
    "events H, E with zero cells; show P(H & E) <= P(H)",
    "probability p; real w; assume logistic(w) = p; show w = logit(p)",
    "probability p, q; show p * ln(p / q) + (1 - p) * ln((1 - p) / (1 - q)) >= 2 * (p - q)^2",
    "positive x; assume x != 1; show ln(x) < x - 1",
    "positive a, b; show sqrt(a * b) <= (a + b) / 2",
    "real x, y; show abs(x + y) <= abs(x) + abs(y)",
    "real x, y, z; show x^2 + y^2 + z^2 >= x * y + y * z + z * x",
    "real x; show ln(x + sqrt(x^2 + 1)) = -ln(sqrt(x^2 + 1) - x)",
    "real x; show ln(1 + exp(x)) = max(x, 0) + ln(1 + exp(-abs(x)))",
    "real x; show tanh(x) = 2 * logistic(2 * x) - 1",
    "positive x; real a, b; show x^a * x^b = x^(a + b)",
    "positive x; show diff(diff(x * ln(x), x), x) = 1 / x",
    "real w, x; let z = w * x; assume x != 0; show diff(z^2, z) = 2 * z",
    "positive x, y; show x / y > 0; show ln(x / y) <= x / y - 1; show ln(x) - ln(y) < x / y",
    "probability p; show p > 1/2 iff logit(p) > 0",
    "binary x; probability p; show p^x * (1 - p)^(1 - x) = x * p + (1 - x) * (1 - p)",
    "integer n; positive p[1..n]; show ln(prod(i = 1..n, p[i])) = sum(i = 1..n, ln(p[i]))",
    "integer n; index j in 1..n; real x[1..n]; "
    "show sum(i = 1..n, x[i])^2 <= n * sum(i = 1..n, x[i]^2)",
    "integer n; real w[1..n]; index j in 1..n; show diff(sum(i = 1..n, w[i]^2), w[j]) = 2 * w[j]",
    "integer n; assume n >= 0; probability r; let V[0] = 0; let V[t + 1] = V[t] + r * (1 - V[t]); "
    "show V[n] = 1 - (1 - r)^n; show limit(V[t], t -> oo) = 1",
    "real x; show diff(x * abs(x), x) = 2 * abs(x)",
    "integer n; assume n >= 0; real c; let V[0] = 0; let V[t + 1] = V[t] + c; "
    "show diff(V[n], c) = n",
    "show limit((exp(x) - 1) / x, x -> 0) = 1",
    "positive w; show limit(logistic(w * x), x -> -oo) = 0",
    "integer n; assume n >= 1; real x; show diff(x^n, x) = n * x^(n - 1)",
]
REFUTED = [
    "show limit(1 / x, x -> oo) = 1",
    "events H, E; show P(H | E) = P(E | H)",
    "positive x, y; show ln(x + y) = ln(x) + ln(y)",
    "integer n; assume n >= 1; real x[1..n]; show sum(i = 1..n, x[i])^2 <= sum(i = 1..n, x[i]^2)",
    "integer n; assume n >= 0; let V[0] = 0; let V[t + 1] = V[t] + 1; show V[n] < 3",
]
# Each would be true of Coq's total functions.
UNDEFINED = [
    "real x; show 0 / x = 0",
    "real x; show 0 * x^(-1) = 0",
    "real x; show 0 * ln(x) = 0",
    "real x; show sqrt(x) >= 0",
    "real x; show 0 * logit(x) = 0",
    "real x; show 0 * x^(1/2) = 0",
    "show 0 * limit(1 / x, x -> 0) = 0",
    "events A; show 0 * P(A | A & ~A) = 0",
    "nonnegative x; show diff(0 * sqrt(x), x) = 0",
    "real x; show 0 * diff(abs(x), x) = 0",
    "integer n; real x[1..n]; show 0 * x[0] = 0",
    "integer n; let V[0] = 0; let V[t + 1] = V[t]; show 0 * V[n] = 0",
]


def export_case(case):
    return check_text(case.replace("; ", "\n"), coq=os.devnull)


def get_theorem(case):
    return export_case(case)[-1].coq_export.theorem


@pytest.fixture(scope="module")
def replayed_cases():
    """The steps of each case, and the failures of one run of Coq on all of them."""
    steps = {case: export_case(case) for case in (*PROVED, *REFUTED, *UNDEFINED)}
    exports = [step.coq_export for results in steps.values() for step in results]
    return steps, replay_theorems([t for e in exports for t in (e.witness, e.theorem) if t])


@needs_coq
@pytest.mark.parametrize("case", [*PROVED, *REFUTED, *UNDEFINED])
def test_coq_accepts_theorem(replayed_cases, case):
    steps, failures = replayed_cases
    for step in steps[case]:
        assert step.verdict == ("proved" if case in PROVED else "refuted")
        assert step.coq_export.describe_failure(failures) is None
        assert bool(step.coq_witness) == (case in PROVED)


@needs_coq
def test_proof_of_true_step_does_not_prove_false_step():
    pairs = [
        ("positive x; show ln(x) <= x - 1", "positive x; show ln(x) < x - 1"),
        ("positive x; show x / x = 1", "real x; show x / x = 1"),
        ("events A, B; show P(A & B) < P(A)", "events A, B; show P(A or B) < P(A)"),
    ]
    forgeries = []
    for true_case, false_case in pairs:
        negation = get_theorem(false_case).statement
        statement = negation.removeprefix("~ (").removesuffix(")")
        forgeries.append(get_theorem(true_case)._replace(statement=statement))
    valid = get_theorem("real x; show x^2 >= 0")
    dependent = valid._replace(name="dependent", dependencies=(forgeries[0],))
    assert set(replay_theorems([*forgeries, valid, dependent])) == {*forgeries, dependent}


@needs_coq
def test_whole_library_compiles(tmp_path):
    source = "\n\n".join(map(read_library_file, ("header", *LIBRARY_FILES, "footer")))
    (tmp_path / "Library.v").write_text(source + "\n", encoding="utf-8")
    assert subprocess.run(["coqc", "Library.v"], cwd=tmp_path).returncode == 0


@needs_coq
def test_admitted_lemma_is_not_replayed():
    theorem = get_theorem("real x; show x = x")._replace(
        statement="False", proof="§_bound", lemmas="Lemma §_bound : False. Admitted.\n"
    )
    assert "line_2_bound" in replay_theorems([theorem])[theorem]


@needs_coq
def test_file_compiles_with_interval_and_unusual_text(tmp_path):
    source = tmp_path / 'a "*) Admitted. (* §.proof'
    source.write_text(
        "real fun, α, x\nassume exp(x) = x + 2\nshow x < 1\nshow exp(1) > 2.718\n"
        "assume fun >= 0\nassume fun <= 1\nshow exp(fun) <= 1 + fun + 0.72 * fun^2 + 0.001 + α^2\n",
        encoding="utf-8",
    )
    steps = check_file(source, coq=tmp_path / "Out.v")
    assert [bool(step.coq_theorem) for step in steps[:2]] == [True, True]
    assert subprocess.run(["coqc", "Out.v"], cwd=tmp_path).returncode == 0


@needs_coq
def test_verify_replays_symbolic_and_file_evidence(capsys):
    assert main(["verify", "book/eq-1-1", "--replay", "--json", "--jobs", "1"]) == 0
    claims = json.loads(capsys.readouterr().out)["claims"]
    assert {claim["replayed"] for claim in claims if "replayed" in claim} == {True}


def test_statement_lists_ranges_guards_and_formula():
    theorem = get_theorem("probability p; let odds = p / (1 - p); show ln(odds) = logit(p)")
    assert " ".join(theorem.statement.split()) == (
        "forall (v_p : R), let v_odds := v_p / (1 - v_p) in 0 < v_p -> v_p < 1 -> "
        r"1 - v_p <> 0 /\ 0 < v_odds /\ 0 < v_p /\ 1 > v_p /\ ln v_odds = logit v_p"
    )


def test_refuted_statement_is_negation_of_same_text():
    true, false = (get_theorem(f"real x; show x^2 {sign} 0").statement for sign in (">=", ">"))
    assert false == f"~ ({true.replace('>=', '>')})"


def test_lemma_library_has_no_axiom_and_shadows_no_name_of_a_statement():
    text = "\n".join(map(read_library_file, LIBRARY_FILES[1:]))
    assert not re.search(r"\b(Axiom|Parameter|Admitted|admit|Notation|Unset|Module)\b", text)
    declared = set(re.findall(r"(?:Definition|Fixpoint|Inductive|Lemma) (\w+)", text))
    names = "R ln exp sqrt Rabs Rmin Rmax tanh Derive ex_derive locally filterlim iota True False"
    assert declared.isdisjoint(names.split())


@pytest.mark.parametrize(
    ("output", "uses_interval", "is_allowed"),
    [
        ("Closed under the global context\n", False, True),
        (
            "Axioms:\nclassic : T\nClassicalDedekindReals.sig_not_dec\n  : T",
            False,
            True,
        ),
        ("Axioms:\nPrimInt63.add : int -> int -> int", True, True),
        ("Axioms:\nPrimInt63.add : int -> int -> int", False, False),
        ("Axioms:\nline_2 : False", True, False),
        ("Axioms:\nOther.classic : False", True, False),
        ("", True, False),
    ],
)
def test_axiom_allow_list(output, uses_interval, is_allowed):
    assert (find_axiom_violation(output, uses_interval=uses_interval) is None) == is_allowed


def test_export_needs_no_coq_and_replay_does(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    paths = [tmp_path / name for name in ("a.proof", "b.proof")]
    for path in paths:
        path.write_text("real x\nshow x + x = 2 * x = x * 2\nshow x > 0\n", encoding="utf-8")
    output = tmp_path / "Out.v"
    assert main(["check", *map(str, paths), "--coq", str(output), "--json"]) == 1
    steps = json.loads(capsys.readouterr().out)["steps"]
    names = [step["coq_theorem"] for step in steps]
    assert len(set(names)) == 6
    assert set(names) <= set(re.findall(r"^Theorem (\w+)", output.read_text("utf-8"), re.M))
    assert not any("replayed" in step for step in steps)
    with pytest.raises(InputError):
        check_file(paths[0], replay=True)
    assert main(["verify", "book/eq-1-1", "--replay"]) == 2


def test_step_without_theorem_has_null_and_reason():
    text = "integer n\nassume n >= 0\n" + "".join(f"let V[{i}] = 0\n" for i in range(3))
    text += "let V[t + 3] = V[t]\nshow V[0] = 0\nshow n + 1 > n"
    unsupported, supported = (step.to_json() for step in check_text(text, coq=os.devnull))
    assert unsupported["coq_theorem"] is None
    assert unsupported["coq_reason"]
    assert supported["coq_theorem"]
    assert "coq_theorem" not in check_step("1 + 1 = 2").to_json()


def test_rejected_theorem_fails_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(coq, "find_compiler", list)
    monkeypatch.setattr(
        coq, "replay_theorems", lambda theorems: dict.fromkeys(theorems, "rejected")
    )
    (path := tmp_path / "a.proof").write_text("show 1 + 1 = 2", encoding="utf-8")
    assert main(["check", str(path), "--replay", "--json"]) == 1
    (step,) = json.loads(capsys.readouterr().out)["steps"]
    assert (step["verdict"], step["replayed"]) == ("proved", False)
    assert step["coq_reason"]


def test_output_never_replaces_input(tmp_path):
    (path := tmp_path / "a.proof").write_text("show 1 = 1", encoding="utf-8")
    with pytest.raises(InputError):
        check_file(path, coq=path)
    assert path.read_text("utf-8") == "show 1 = 1"


def test_file_has_only_the_lemmas_that_it_uses():
    source = CoqFile([get_theorem("real x; show x^2 >= 0")]).format_source()
    assert "infer_sign" in source
    assert "mean_value" not in source
    assert "Interval" not in source
