"""Test the mutation operators, and that the measure tells a weak check from a strict one."""

import pytest

from oddsproof.common.errors import InputError
from oddsproof.evidence import Claim, RunConfig, Verdict
from oddsproof.ledger import mutation
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import Estimate, compare_value, evaluate_comparisons

RUN = RunConfig()


def make_claim(comparisons, on_record=Verdict.REPRODUCED, claim_id="book/section-1.1/x", **fields):
    def check(run):
        return evaluate_comparisons("", [compare_value(*arguments) for arguments in comparisons])

    return Claim(claim_id, "", check, on_record, **fields)


@pytest.mark.parametrize(
    ("operator", "text", "expected"),
    [
        ("sign", "−1.50", ["1.50"]),
        ("sign", "< 2e-16", ["> 2e-16"]),
        ("sign", "0.00", []),
        ("tenfold", "0.314", ["3.14", "0.0314"]),
        ("tenfold", "> 0.99", []),
        ("first digit", "0.314", ["0.114", "0.514"]),
        ("first digit", "0.0214", ["0.0414"]),
        ("first digit", "-9,100", ["-7100"]),
        ("second digit", "0.962", ["0.942", "0.982"]),
        ("second digit", "0.4", []),
    ],
)
def test_operator_gives_expected_replacements(operator, text, expected):
    assert list(mutation.OPERATORS[operator]([text])) == [[(text, new)] for new in expected]


def test_exchange_skips_nearly_equal_values():
    assert list(mutation.exchange_columns(["0.925", "0.924"])) == []
    assert list(mutation.exchange_columns(["1", "2"])) == [[("1", "2"), ("2", "1")]]


def test_exchange_pairs_sets_and_adjacent_columns():
    cells = [row["network"] for row in printed.read_rows("weights", table="5-3")]
    mutants = list(mutation.exchange_columns(cells))
    assert sorted(map(len, mutants)) == [8] * 10 + [40]


@pytest.mark.parametrize(("tolerance", "is_detected"), [(0, True), (100, False)])
def test_detection_depends_on_tolerance(tolerance, is_detected):
    claim = make_claim(
        [("x", "3.47", Estimate(3.47, tolerance)), ("y", "9.7", Estimate(9.7, tolerance))]
    )
    results = mutation.run_mutants(claim, RUN)
    assert {result.operator for result in results} == set(mutation.OPERATORS)
    assert {result.is_detected for result in results} == {is_detected}
    assert mutation.report_mutants([claim], RUN, max_count=10) is is_detected


def test_one_insensitive_claim_misses_goal():
    strict = make_claim([("x", "3.47", 3.47)])
    weak = make_claim([("x", "3.47", Estimate(3.47, 100))])
    assert not mutation.report_mutants([strict] * 40 + [weak], RUN, max_count=10)


def test_refuted_claim_is_mutated_only_in_its_correct_values():
    claim = make_claim(
        [("x", "5", 6), ("y", "3", 3)], Verdict.REFUTED, differences_on_record=["x = 5"]
    )
    results = mutation.run_mutants(claim, RUN)
    assert {text for result in results for text, _ in result.mutant} == {"3"}
    assert all(result.is_detected for result in results)


def test_equal_cells_are_mutated_separately_and_only_under_their_table():
    cells = printed.read_values("responses", "p_reward", table="5-2", pattern="000")
    comparisons = [(str(index), cell, 0) for index, cell in enumerate(cells)]
    claim = make_claim(comparisons, claim_id="book/table-5-2")
    texts = mutation.list_stated_values(claim, RUN)
    assert texts == ["0"] * 5
    assert mutation.check_mutant(claim, RUN, [(texts[1], "2")]).differences == ["1 = 0"]
    assert mutation.list_stated_values(make_claim(comparisons), RUN) == []


def test_changed_baseline_raises_input_error():
    with pytest.raises(InputError):
        mutation.run_mutants(make_claim([("x", "5", 6)]), RUN)


@pytest.mark.parametrize("argv", [["no-such-claim"], ["--mutants", "0"]])
def test_invalid_argument_exits_with_status_2(argv):
    with pytest.raises(SystemExit) as error:
        mutation.main(argv)
    assert error.value.code == 2
