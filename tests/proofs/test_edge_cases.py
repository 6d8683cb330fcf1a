"""Every step of edge_cases.txt gets its labelled verdict, or is refused if it is labelled bad."""

import pytest
from known_cases import CASE_DIRECTORY, VERDICTS, read_cases

from oddsproof.common.errors import InputError
from oddsproof.proofs import check_text

CASES = list(read_cases(CASE_DIRECTORY / "edge_cases.txt"))


@pytest.mark.parametrize(("answer", "text"), [case[1:] for case in CASES if case[1] != "bad"])
def test_verdict_matches_label(answer, text):
    assert [step.verdict for step in check_text(text, seconds=30)] == [VERDICTS[answer]]


@pytest.mark.parametrize("text", [text for _, answer, text in CASES if answer == "bad"])
def test_ambiguous_step_is_refused(text):
    with pytest.raises(InputError, match=r"^<text>:\d+:\d+: "):
        check_text(text)
