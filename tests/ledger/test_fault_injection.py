"""The ledger can fail: each fault, injected alone, changes the verdict of a claim.

A fault wraps a named function or edits a data file by its structure, so it needs no source text.
As a script, this file injects each fault in a forked process, whose caches are then still empty.
"""

import json
import multiprocessing
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cached_property, partial, wraps
from pathlib import Path

import numpy as np
import pytest

import oddsproof
from oddsproof.claims import proof_evidence
from oddsproof.evidence import RunConfig
from oddsproof.ledger.runner import check_claim
from oddsproof.ledger.selection import load_claims
from oddsproof.perceptron import activations, bayes, metrics, rules, training
from oddsproof.perceptron.table import MAX_CUES, Table
from oddsproof.reproductions import printed
from oddsproof.reproductions.cards import matrices
from oddsproof.reproductions.worked_examples import information

PRINTED_FORMULA_PATTERN = re.compile(r"= ([^=\n]+?) +(?=# As printed)")


def wrap_function(function, wrapper):
    """Make every module call `wrapper(function, ...)` in place of `function`."""
    wrapped = wraps(function)(lambda *args, **options: wrapper(function, *args, **options))
    for name, module in list(sys.modules.items()):
        if name.startswith("oddsproof"):
            vars(module).update({k: wrapped for k, v in vars(module).items() if v is function})


def wrap_result(function, transform):
    wrap_function(function, lambda original, *args: transform(original(*args)))


def set_field(instance, name, value):
    """Modify a frozen rule or activation in place, so that every reference to it is affected."""
    object.__setattr__(instance, name, value)
    for attribute, member in vars(type(instance)).items():
        if isinstance(member, cached_property):
            vars(instance).pop(attribute, None)


def edit_proofs(edit):
    directory = Path(tempfile.mkdtemp()) / "proofs"
    shutil.copytree(proof_evidence.PROOF_DIRECTORY / "book", directory / "book")
    shutil.copytree(proof_evidence.PROOF_DIRECTORY / "theory", directory / "theory")
    for path in directory.glob("book/*.proof"):
        path.write_text(edit(path.read_text("utf-8")), "utf-8")
    proof_evidence.PROOF_DIRECTORY = directory


def shift_published_value(dataset, column, **filters):
    cells = printed.read_rows(dataset, **filters)[0].cells
    cells[column] = f"{float(cells[column]) + 0.05:.2f}"


def shift_bias(min_cue_count, original, cells, *args):
    bias, *weights = original(cells, *args)
    return np.array([bias + int(len(weights) >= min_cue_count), *weights])


def double_bias_input():
    Table.design = property(lambda table: np.insert(table.patterns, 0, 2, axis=1))


def list_equations(chapter, numbers):
    return [f"book/eq-{chapter}-{number}" for number in numbers]


FAULTS = {
    "negated delta rule": (
        partial(set_field, rules.DELTA, "error", lambda target, response: response - target),
        ["book/eq-1-3", "theory/loss/delta"],
    ),
    "gradient descent without a(1 - a)": (
        partial(set_field, rules.GRADIENT_DESCENT, "error", rules.compute_residual),
        ["book/eq-1-6", "book/eq-1-7", "theory/loss/gradient-descent"],
    ),
    "exchanged operant rules": (
        partial(
            set_field, rules.INCREASING_RETURNS, "update_probability", rules.select_by_complement
        ),
        ["theory/loss/increasing-returns"],
    ),
    "Rescorla-Wagner rule divided by 7": (
        partial(set_field, rules.RESCORLA_WAGNER, "error", lambda t, response: (t - response) / 7),
        list_equations(2, (1, 2, 4)),
    ),
    "doubled linear activation": (
        partial(set_field, activations.linear, "function", lambda net_input: 2 * net_input),
        ["book/eq-2-3", "theory/rescorla-wagner-delta-p"],
    ),
    "mirrored logistic": (
        partial(set_field, activations.logistic, "function", lambda x: 1 / (1 + np.exp(x))),
        ["book/eq-1-4/corrected", "book/eq-1-5", *list_equations(3, (7, 8, 12, 13, 14))],
    ),
    "inclusive threshold": (
        partial(set_field, activations.heaviside, "function", lambda x: np.heaviside(x, 1)),
        ["book/eq-1-2"],
    ),
    "exchanged cells in the odds ratio": (
        partial(wrap_function, bayes.compute_odds_ratio, lambda f, a, b, c, d: f(a, b, d, c)),
        ["book/eq-3-14", "book/eq-4-18"],
    ),
    "delta P by columns": (
        partial(wrap_function, bayes.compute_delta_p, lambda f, a, b, c, d: f(a, c, b, d)),
        ["book/eq-3-1", "theory/rescorla-wagner-delta-p"],
    ),
    "posterior without the prior": (
        partial(wrap_function, bayes.compute_posterior, lambda f, prior, *rest: f(0.5, *rest)),
        list_equations(3, range(2, 14)),
    ),
    "wrong naive Bayes bias": (
        partial(wrap_function, bayes.compute_naive_bayes_parameters, partial(shift_bias, 1)),
        ["book/eq-4-19", "book/section-4.4/any-number-of-cues"],
    ),
    "wrong naive Bayes bias for the maximum cue count": (
        partial(wrap_function, bayes.compute_naive_bayes_parameters, partial(shift_bias, MAX_CUES)),
        ["book/section-4.4/any-number-of-cues"],
    ),
    "exchanged margins": (
        partial(wrap_result, bayes.compute_marginal_cells, lambda x: x._replace(c=x.d, d=x.c)),
        ["book/table-4-8"],
    ),
    "halved G": (
        partial(wrap_result, metrics.compute_g_statistic, lambda g: g / 2),
        ["book/section-4.3.1/g-values"],
    ),
    "extra degree of freedom of G": (
        partial(
            wrap_result,
            metrics.compute_independence_test,
            lambda test: test._replace(degrees_of_freedom=test.degrees_of_freedom + 1),
        ),
        ["theory/g-degrees-of-freedom"],
    ),
    "deviance of the complement": (
        partial(wrap_function, metrics.compute_deviance, lambda f, table, p, *_: f(table, 1 - p)),
        ["theory/error-bound/more-cues"],
    ),
    "doubled surprisal": (
        partial(wrap_result, information.compute_surprisal, lambda bits: 2 * bits),
        list_equations(2, (5, 6, 7, 8, 10)),
    ),
    "transposed Bradley-Terry matrix": (
        partial(wrap_result, matrices.compute_bradley_terry, np.transpose),
        ["book/eq-7-7"],
    ),
    "doubled bias input": (double_bias_input, list_equations(7, (1, 2))),
    "training by the delta rule": (
        partial(wrap_function, training.train, lambda f, x, **options: f(x, "delta", **options)),
        ["book/table-2-2"],
    ),
    "training at half the learning rate": (
        partial(
            wrap_function,
            training.train,
            lambda f, *args, learning_rate, **options: f(
                *args, learning_rate=learning_rate / 2, **options
            ),
        ),
        ["book/section-3.4/mammogram-network"],
    ),
    "altered printed formulas": (
        partial(edit_proofs, partial(PRINTED_FORMULA_PATTERN.sub, r"= (\1) / 7  ")),
        [
            *list_equations(1, (1, 2, 3, 5, 6, 7)),
            *list_equations(2, (1, 2, 3, 4, 5, 6, 7, 8, 10)),
            *list_equations(3, range(1, 16)),
            *list_equations(7, (1, 2, 4, 5, 6, 7)),
        ],
    ),
    "removed premises": (
        partial(edit_proofs, partial(re.sub, r"(?m)^assume .*$", "")),
        ["book/eq-3-13", "book/eq-4-3", "book/eq-7-3"],
    ),
    "altered published value": (
        partial(shift_published_value, "boolean_responses", "perceptron", table="4-2"),
        ["book/table-4-2"],
    ),
}


def check_claims_with_fault(fault_name):
    inject_fault, claim_ids = FAULTS[fault_name]
    claims = [claim for claim in load_claims() if claim.id in claim_ids]
    inject_fault()
    return {
        claim.id: [claim.on_record, check_claim(claim, RunConfig()).verdict] for claim in claims
    }


@pytest.fixture(scope="module")
def verdicts_by_fault(tmp_path_factory):
    command = [sys.executable, "-P", __file__, tmp_path_factory.mktemp("faults")]
    return json.loads(subprocess.check_output(command))


@pytest.mark.parametrize("fault_name", FAULTS)
def test_fault_changes_verdicts(verdicts_by_fault, fault_name):
    verdicts = verdicts_by_fault[fault_name]
    actual = {claim_id: verdict for claim_id, (_, verdict) in verdicts.items()}
    # Only the reference solver has this fault, so it disagrees with the batch solver.
    expected = "unknown" if fault_name == "deviance of the complement" else "refuted"
    assert actual == dict.fromkeys(FAULTS[fault_name][1], expected)
    assert expected not in [on_record for on_record, _ in verdicts.values()]


@pytest.mark.parametrize("statement", ["1 / 0", "import os; os._exit(1)"])
def test_crash_fails_run_and_stops_no_other_claim(tmp_path, statement):
    package = shutil.copytree(Path(oddsproof.__file__).parent, tmp_path / "oddsproof")
    with (package / "reproductions/worked_examples/contingency.py").open("a") as module:
        module.write(f"\ndef compare_marble_probability(run):\n    {statement}\n")
    claim_ids = ["book/section-3.3/marbles", "book/section-3.3/posterior"]
    command = [sys.executable, "-m", "oddsproof", "verify", "--jobs", "1", "--json", *claim_ids]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    verdicts = [claim["verdict"] for claim in json.loads(process.stdout)["claims"]]
    assert (process.returncode, verdicts) == (1, ["error", "reproduced"])


if __name__ == "__main__":
    import sympy  # noqa: F401 (imported once, before the forks)

    tempfile.tempdir = sys.argv[1]
    load_claims()
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        results = pool.map(check_claims_with_fault, FAULTS, chunksize=1)
    print(json.dumps(dict(zip(FAULTS, results, strict=True))))
