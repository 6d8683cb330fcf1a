"""Generated steps, judged by the reference evaluator. They may be unknown, but never wrong."""

from fractions import Fraction
from itertools import product

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from reference_evaluator import Evaluator

from oddsproof.common.errors import InputError
from oddsproof.proofs import check_text

HEADER = "real x, y\npositive a\nprobability p\n"
REALS = ["0", "1", "-1", "2", "-2", "1/2", "-1/3", "7"]
GRID = [
    dict(zip("xyap", values, strict=True))
    for values in product(["0", "1", "-1", "5/2"], ["0", "1", "-2"], ["1", "1/3"], ["1/2", "1/5"])
]
LEAVES = st.sampled_from(["x", "y", "a", "p", "x", "1", "2", "0", "0.5", "(1 - p)", "(x - 1)"])
TOTAL = ["({} + {})", "({} - {})", "({} * {})", "({})^2", "abs({})", "logistic({})", "exp({} / 4)"]
PARTIAL = [
    "({} / {})",
    "ln({})",
    "sqrt({})",
    "logit({})",
    "({})^(1/3)",
    "({})^-1",
    "a^({})",
    "({})^p",
]
RELATIONS = st.sampled_from(["=", "!=", "<", "<=", ">", ">="])

# Pairs that are equal for all real u and v.
REWRITES = [
    ("(u + v)^2", "u^2 + 2 * u * v + v^2"),
    ("exp(u + v)", "exp(u) * exp(v)"),
    ("exp(u / 2)^2", "exp(u)"),
    ("ln(exp(u) * (1 + v^2))", "u + ln(1 + v^2)"),
    ("logit(logistic(u))", "u"),
    ("logistic(-u)", "1 - logistic(u)"),
    ("sqrt(u^2)", "abs(u)"),
    ("abs(u * v)", "abs(u) * abs(v)"),
    ("sqrt(u^2 + 1)^2", "u^2 + 1"),
    ("(1 + u^2)^v", "exp(v * ln(1 + u^2))"),
    ("(2 + abs(u))^(2/3)", "((2 + abs(u))^2)^(1/3)"),
    ("ln((u - v)^2 + 1) / 2", "ln(sqrt((v - u)^2 + 1))"),
]


def expressions(forms, leaves=5):
    def apply_form(parts):
        return st.builds(str.format, st.sampled_from(forms), parts, parts)

    return st.recursive(LEAVES, apply_form, max_leaves=leaves)


@st.composite
def identities(draw):
    parts = {"u": draw(expressions(TOTAL, 3)), "v": draw(expressions(TOTAL, 3))}
    outer_form = draw(st.sampled_from(TOTAL))
    other = draw(LEAVES)
    sides = (
        "".join(f"({parts[c]})" if c in parts else c for c in side)
        for side in draw(st.sampled_from(REWRITES))
    )
    return [outer_form.format(f"({side})", other) for side in sides]


def get_confirmed_verdict(text):
    """Return the verdict, after confirming any counterexample with the reference evaluator."""
    try:
        (step,) = check_text(text, seconds=0.4)
    except InputError as error:
        assert "contradict" in str(error) or "no values" in str(error)
        return "contradictory"
    assert "internal" not in (step.reason or "")
    if step.verdict == "refuted":
        evaluator = Evaluator(text, step.counterexample)
        assert evaluator.meets_premises(), step
        assert not evaluator.step_holds(), step
    return step.verdict


@given(identities())
def test_checker_does_not_refute_identity(sides):
    assert get_confirmed_verdict(f"{HEADER}show {sides[0]} = {sides[1]}") in ("proved", "unknown")


@settings(max_examples=60)
@given(identities(), st.sampled_from(REALS), st.data())
def test_checker_does_not_prove_nearly_true_step(sides, singular_value, data):
    perturbation = data.draw(
        st.sampled_from(
            [
                "{} + 1e-12",
                "{} + 1e-12 * exp(-x^2)",
                f"{{}} * (x - ({singular_value})) / (x - ({singular_value}))",
                f"{{}} + 0 * ln(abs(y - ({singular_value})))",
                "{} + (abs(x) - x) * 1e-12",
                "{} + abs(x + 1e9) - (x + 1e9)",
            ]
        )
    )
    assert get_confirmed_verdict(f"{HEADER}show {sides[0]} = {perturbation.format(sides[1])}") in (
        "refuted",
        "unknown",
    )


@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(expressions(TOTAL + PARTIAL, 4), RELATIONS, expressions(TOTAL + PARTIAL, 3)),
        min_size=1,
        max_size=3,
    )
)
def test_verdict_agrees_with_evaluation_on_a_grid(relations):
    *assumed, conclusion = (" ".join(relation) for relation in relations)
    text = (
        HEADER + "".join(f"assume {assumption}\n" for assumption in assumed) + f"show {conclusion}"
    )
    verdict = get_confirmed_verdict(text)
    if verdict in ("proved", "contradictory"):
        for point in GRID:
            evaluator = Evaluator(text, point)
            if evaluator.meets_premises():
                assert verdict == "proved" and evaluator.step_holds(), point


@settings(max_examples=40)
@given(expressions(TOTAL + PARTIAL, 6), st.sampled_from(GRID), st.sampled_from(["<", ">", "!="]))
def test_checker_does_not_prove_attained_bound_strict(expression, point, relation):
    """The right side is the left side at one point, which is the only sure counterexample."""
    substituted = expression
    for function, placeholder in {"exp": "E", "abs": "B"}.items():
        substituted = substituted.replace(function, placeholder)
    substituted = "".join(f"({point[c]})" if c in point else c for c in substituted)
    substituted = substituted.replace("E", "exp").replace("B", "abs")
    assume(Evaluator(f"show {substituted} = {substituted}", {}).step_holds())
    assert get_confirmed_verdict(f"{HEADER}show {expression} {relation} {substituted}") in (
        "refuted",
        "unknown",
    )


@settings(max_examples=30)
@given(st.lists(st.integers(1, 9), min_size=8, max_size=8), st.data())
def test_checker_does_not_prove_step_that_a_table_violates(counts, data):
    cells = [" & ".join(row) for row in product(["A", "~A"], ["B", "~B"], ["C", "~C"])]
    table = {f"N({cell})": str(Fraction(count)) for cell, count in zip(cells, counts, strict=True)}
    events = st.sampled_from(["A", "B", "C", "~A", "~C", "A & B", "B & ~C", "(A or C)"])
    probabilities = st.builds("P({} | {})".format, events, events) | st.builds(
        "P({})".format, events
    )
    relations = st.builds(
        "{} {} {} * {}".format,
        probabilities,
        RELATIONS,
        probabilities,
        probabilities | st.just("1"),
    )
    lines = data.draw(st.lists(relations, min_size=3, max_size=6))
    holds = {line: Evaluator(f"events A, B, C\nshow {line}", table).step_holds() for line in lines}
    assume(not all(holds.values()))
    assumed = "".join(f"assume {line}\n" for line in lines if holds[line])
    text = f"events A, B, C\n{assumed}show {min(holds, key=holds.get)}"
    assert get_confirmed_verdict(text) in ("refuted", "unknown")
