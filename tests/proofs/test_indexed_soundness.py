"""Mutated indexed steps, judged by direct evaluation at small n. No verdict may be wrong."""

import re
from fractions import Fraction
from random import Random

import pytest
from known_cases import CASE_DIRECTORY, read_cases
from reference_evaluator import Evaluator

from oddsproof.common.errors import InputError
from oddsproof.proofs import check_text
from oddsproof.proofs.language import syntax

TRUE_STEPS = [
    text
    for _, answer, text in read_cases(CASE_DIRECTORY / "indexed_cases.txt")
    if answer == "true" and "limit(" not in text and "events" not in text
]
MUTATIONS = [
    (r"\.\.n\b", "..n - 1"),
    (r"\.\.n\b", "..n + 1"),
    (r"= 1\.\.", "= 0.."),
    (r"= 1\.\.", "= 2.."),
    (r"\[(i|j|k|n|t)\]", r"[\1 + 1]"),
    (r"\[j\]", "[1]"),
    (r" \+ ", " - "),
    (r" - ", " + "),
    (r" \* ", " / "),
    (r"\^2", "^3"),
    (r"\^n", "^(n - 1)"),
    (r" ([<>])= ", r" \1 "),
    (r" <= ", " >= "),
    (r"\b2\b", "3"),
    (r"\bsum\(", "prod("),
    (r"(?m)^assume .*$", ""),
    (r"n >= 1", "n >= 0"),
    (r"\b(positive|probability|binary|nonnegative)\b", "real"),
    (r"\b(positive|probability)\b", "nonnegative"),
    (r"$", " + if(n = 5, 1e-9, 0)"),
]
SAMPLE_VALUES = {
    "real": ["0", "1", "-1", "2", "-3", "1/2", "-2/3"],
    "positive": ["1", "2", "1/2", "1/10", "5"],
    "nonnegative": ["0", "1", "1/3", "4"],
    "probability": ["1/2", "1/10", "9/10", "1/3"],
    "binary": ["0", "1"],
    "integer": ["-2", "-1", "0", "1", "1", "2", "2", "3", "4", "5"],
}


def mutate_text(text, random):
    matches = [(m, new) for pattern, new in MUTATIONS for m in re.finditer(pattern, text)]
    match, replacement = random.choice(matches)
    return text[: match.start()] + match.expand(replacement) + text[match.end() :]


def sample_point(text, random):
    """Return an evaluator at random values. An array that must add up to 1 is normalized."""
    evaluator = Evaluator(text, {})
    for statement in evaluator.statements:
        values = {}
        if isinstance(statement, syntax.IndexDeclaration):
            indices = evaluator.evaluate_range(statement.range, {}) or [0]
            values = {index.name: random.choice(indices) for index in statement.names}
        elif isinstance(statement, syntax.VariableDeclaration):
            for variable in statement.variables:
                names = evaluator.list_element_names(variable)
                elements = [Fraction(random.choice(SAMPLE_VALUES[statement.domain])) for _ in names]
                is_normalized = f"assume sum(i = 1..n, {variable.name}[i]) = 1" in text
                total = sum(elements) if is_normalized and sum(elements) else 1
                values |= {name: x / total for name, x in zip(names, elements, strict=True)}
        evaluator.values |= Evaluator("", {name: str(x) for name, x in values.items()}).values
    return evaluator


def check_mutant(seed):
    """Return the verdict on one mutant, after checking it with the reference evaluator."""
    random = Random(seed)
    text = mutate_text(random.choice(TRUE_STEPS), random)
    try:
        step = check_text(text, seconds=0.6)[-1]
    except InputError:
        return None
    assert "internal" not in (step.reason or ""), text
    if step.verdict == "refuted":
        evaluator = Evaluator(text, step.counterexample)
        assert evaluator.meets_premises() and not evaluator.step_holds(), text
    elif step.verdict == "proved":
        for evaluator in (sample_point(text, random) for _ in range(40)):
            assert not evaluator.meets_premises() or evaluator.step_holds(), text
    return step.verdict


@pytest.mark.parametrize("seed", range(50))
def test_verdict_on_mutant_agrees_with_direct_evaluation(seed):
    check_mutant(seed)


@pytest.mark.parametrize("text", TRUE_STEPS[::8])
def test_prover_rejects_step_that_fails_only_at_a_large_n(text):
    """The search for counterexamples stops far below this n, so only a proof could decide."""
    if not re.search(r"integer n\b(?!.*\b(iff|implies|and)\b)", text, re.DOTALL):
        text = "integer n\nshow sum(i = 1..n, 1) >= 0"
    defect = " + 0 / (n - 123456789)"
    assert check_text(text + defect, seconds=0.4)[-1].verdict != "proved"
