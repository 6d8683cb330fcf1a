import json
import re
from collections import Counter

import pytest

from oddsproof.cli import main
from oddsproof.common.errors import InputError
from oddsproof.common.serialization import encode_json
from oddsproof.evidence import Claim, Finding, TableExhibit, Verdict, combine_findings
from oddsproof.ledger.entry import Entry
from oddsproof.ledger.selection import load_claims, select_claims


def run_verify(capsys, *argv):
    status = main(["verify", *argv])
    return status, capsys.readouterr()


def test_ids_are_unique_and_well_formed_and_nothing_undecided_is_on_record():
    claims = load_claims()
    item = r"(eq|table|figure)-\d+(-\d+)?|section-[\w.-]+"
    assert [id for id, count in Counter(claim.id for claim in claims).items() if count > 1] == []
    for claim in claims:
        assert re.fullmatch(rf"((book|paper)/({item})|theory)(/[a-z0-9.-]+)*", claim.id)
        assert claim.on_record not in (Verdict.UNKNOWN, Verdict.ERROR)


def test_select_claims_prefix_does_not_end_inside_number():
    assert [claim.id for claim in select_claims(["book/eq-3-1"])] == ["book/eq-3-1"]
    expected = [f"book/eq-3-{number}" for number in range(1, 16)]
    assert [claim.id for claim in select_claims(["book/eq-3"])] == expected


def test_select_claims_complete_id_excludes_longer_ids():
    id = "book/section-3.2/delta-p"
    assert [claim.id for claim in select_claims([id])] == [id]
    assert f"{id}-in-words" in [claim.id for claim in select_claims([id[:-1]])]


def test_verify_unknown_id_suggests_similar_id(capsys):
    status, output = run_verify(capsys, "book/eq-314")
    assert (status, output.out) == (2, "")
    assert "book/eq-3-14" in output.err


def test_verify_with_id_prints_evidence(capsys):
    status, output = run_verify(capsys, "book/eq-3-13")
    assert status == 0
    assert re.search(r"proved +.*ln\(c / d\)", output.out)


def test_verify_derivation_part_prints_its_premises(capsys):
    _, output = run_verify(capsys, "book/eq-3-7")
    premises = re.findall(r"^ +(let|assume) +(.*)", output.out, re.MULTILINE)
    assert premises == [
        ("let", "from_code = b/a"),
        ("let", "from_book = b / a"),
        ("let", "a = N(E & H)"),
        ("let", "b = N(E & ~H)"),
        ("assume", "logistic(w1 + theta) = P(H | E)"),
    ]


def test_verify_refutation_on_record_exits_zero(capsys):
    status, output = run_verify(capsys, "book/section-3.3", "--verdict", "refuted", "--json")
    claims = json.loads(output.out)["claims"]
    assert status == 0
    assert [claim["verdict"] for claim in claims] == ["refuted"] * 2
    assert "0.0022" in claims[1]["evidence"]["correction"]


def test_verify_finding_depends_only_on_seed(capsys):
    def get_evidence(*argv):
        output = run_verify(capsys, "--json", "theory/additive-log-odds/tables", *argv)[1]
        return json.loads(output.out)["claims"][-1]["evidence"]

    assert (
        get_evidence() == get_evidence("book/eq-3-4", "--jobs", "1") != get_evidence("--seed", "1")
    )


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [(["proved"], 0), (["unknown"], 3), (["held"], 1), (["error"], 1), (["unknown", "refuted"], 1)],
)
def test_verify_exit_code_follows_changed_verdicts(capsys, monkeypatch, verdicts, status):
    entries = [
        Entry(Claim("theory/x", "[bold]x", None, Verdict.PROVED), Finding(Verdict(verdict), "So."))
        for verdict in verdicts
    ]
    monkeypatch.setattr("oddsproof.cli.verify.verify_claims", lambda *_: entries)
    code, output = run_verify(capsys)
    assert code == status
    assert "[bold]x" in output.out


def test_entry_json_encodes_infinity_as_null():
    finding = Finding(Verdict.REFUTED, "", exhibits=[TableExhibit("", ["x"], [[float("inf")]])])
    document = json.loads(
        encode_json(Entry(Claim("theory/x", "", None, Verdict.REFUTED), finding).to_json())
    )
    assert document["evidence"]["exhibits"][0]["rows"] == [[None]]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["proved", "refuted", "unknown"], "refuted"),
        (["proved", "unknown"], "unknown"),
        (["proved", "held"], "held"),
        (["uncheckable", "reproduced"], "reproduced"),
    ],
)
def test_combine_findings_takes_weakest_verdict(parts, expected):
    assert combine_findings([Finding(Verdict(part), "") for part in parts]).verdict == expected


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        (["Eq 3-14"], "book/eq-3-14"),
        (["Equation", "3–14"], "book/eq-3-14"),
        (["eq. (3.1)"], "book/eq-3-1"),
        (["TABLE 5-1"], "book/table-5-1"),
        (["Table 2"], "paper/table-2"),
    ],
)
def test_select_claims_by_citation(selectors, expected):
    assert [claim.id for claim in select_claims(selectors)] == [expected]


def test_select_claims_by_section_includes_its_equations_and_subsections():
    def select_ids(*selectors):
        return {claim.id for claim in select_claims(selectors)}

    assert {"book/table-4-11", "book/section-4.3.4/naive-bayes"} < select_ids("4.3.4")
    assert select_ids("4.3.4") == select_ids("section", "4.3.4") < select_ids("§4.3")
    assert select_ids("chapter-3") == select_ids("Chapter 3") > select_ids("book/eq-3")
    with pytest.raises(InputError):
        select_ids("7.1")  # it has no claims, and is not a prefix of 7.10
    assert select_ids("7.10")


def test_claims_are_in_reading_order():
    ids = [claim.id for claim in load_claims()]
    expected = ["book/eq-3-1", "book/table-3-3", "book/eq-3-4", "book/section-3.6/2401-tables"]
    assert [claim_id for claim_id in ids if claim_id in expected] == expected


def test_verify_kind_checks_only_refutations_of_that_kind(capsys):
    status, output = run_verify(capsys, "chapter-3", "--kind", "typo", "--json")
    claims = json.loads(output.out)["claims"]
    assert status == 0
    assert {(claim["verdict"], claim["kind"]) for claim in claims} == {("refuted", "typo")}


@pytest.mark.parametrize(("differences", "status"), [(["a"], 0), (["a", "new cell"], 1)])
def test_verify_fails_on_difference_not_on_record(capsys, monkeypatch, differences, status):
    claim = Claim("theory/x", "", None, Verdict.REFUTED, differences_on_record=["a", "b"])
    entry = Entry(claim, Finding(Verdict.REFUTED, "", differences=differences))
    monkeypatch.setattr("oddsproof.cli.verify.verify_claims", lambda *_: [entry])
    actual_status, output = run_verify(capsys, "--summary")
    assert actual_status == status
    assert ("new cell" in output.out) == bool(status)
