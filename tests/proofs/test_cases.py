"""Steps with known answers. `nox -s tests` runs a sample, and `nox -s slow` the rest."""

import pytest
from known_cases import CASE_DIRECTORY, VERDICTS, read_cases
from reference_evaluator import Evaluator

from oddsproof.common.errors import InputError
from oddsproof.proofs import check_text

SAMPLE_STRIDE = 4
CASES = [
    pytest.param(
        answer,
        text,
        id=f"{name}:{line}",
        marks=[] if answer == "bad" or position % SAMPLE_STRIDE == 0 else [pytest.mark.slow],
    )
    for name in ("cases.txt", "indexed_cases.txt")
    for position, (line, answer, text) in enumerate(read_cases(CASE_DIRECTORY / name))
]


@pytest.mark.parametrize(("answer", "text"), CASES)
def test_verdict_matches_known_answer(answer, text):
    if answer == "bad":
        with pytest.raises(InputError, match=r"^<text>:\d+:\d+: "):
            check_text(text)
        return
    if answer[-1] in "?*":  # benchmarks/checker.py gives these their full time.
        assert check_text(text, seconds=0.3)[0].verdict in (VERDICTS[answer[:-1]], "unknown")
        return
    (step,) = check_text(text, seconds=30)
    assert step.verdict == VERDICTS[answer]
    if answer == "false" and "limit(" not in text:
        evaluator = Evaluator(text, step.counterexample)
        assert evaluator.meets_premises()
        assert not evaluator.step_holds()
