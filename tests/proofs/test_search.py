"""One true step of each kind that needs a special method, and a false step next to it."""

import pytest
from reference_evaluator import Evaluator

from oddsproof.proofs import check_text

EIGHT_EVENTS = "events A, B, C, D, E, F, G, H"
POSITIVES = "positive a, b, c"

# Each step is true with the first value in place of `?`, and false with the second.
STEPS = {
    "linear program": ("real x, y; assume x > 1; assume y > 2; show x * y + 2 > ? * x + y", 2, 3),
    "sum of squares": ("real x, y; show 5 * x^2 + 2 * y^2 + ? >= 6 * x * y + 2 * x", 2, 1.9),
    "singular gram matrix": ("real x, y, z; show x^4 + y^4 + z^4 + 1 >= ? * x * y * z", 4, 4.01),
    "equation": ("real x, y; assume x^2 + y^2 = 25; show 3 * x + 4 * y <= ?", 25, 24.99),
    "one variable": ("real x; show x^6 - 3 * x^3 + x + ? > 0", 1.2, 1.1),
    "absolute values": ("real x, y; show abs(x + y) + abs(x - y) >= ? * abs(x)", 2, 2.01),
    "ordered variables": (
        f"{POSITIVES}; show (a + b + c)^3 + ? * a * b * c >= 4 * (a + b + c) * (a*b + b*c + c*a)",
        9,
        8.99,
    ),
    "tight bound": (
        "real x; assume 0 <= x; assume x <= 3; show abs(logistic(x) - 0.5 - x / 4 + x^2 / 30) < ?",
        0.0177,
        0.0175,
    ),
    "two bounded variables": (
        "probability x, y; show x * y * exp(-3 * x - 2 * y) < ?",
        0.02256,
        0.02255,
    ),
    "limit at infinity": (
        "positive n; show ln(1 + 2 / n) > 2 / (n + 1) + ? / (3 * (n + 1)^3)",
        2,
        2.1,
    ),
    "contact of high order": (
        "real x; assume 0 <= x; assume x <= 2; show exp(x) <= 1 + x + x^2/2 + x^3/6 + ? * x^4",
        0.066,
        0.0659,
    ),
    "separable": (
        "positive x, y; show (x * ln(1 + y) + y * ln(1 + x)) / (x * y) < ?",
        2,
        1.999,
    ),
    "root by equation": (
        "positive x, y; assume y^2 = x^2 + 6 * x; show ln(1 + 6 / x) < ? / y",
        6,
        5.9,
    ),
    "fractional power": ("positive x; assume x < ?; show x^1.7 != 5", 2.5, 2.6),
    "high powers": (
        "positive x, y, z; assume x < y; show (x + z)^45 < (y + z + ?)^70",
        1,
        0.1,
    ),
    "odd high powers": ("real x, y; assume x < y; show (x + ?)^51 < (y + 1)^51", 1, 1.1),
    "roots from below": (
        f"{POSITIVES}; show a / sqrt(a^2 + 24 * b * c) + b / sqrt(b^2 + 24 * c * a)"
        " + c / sqrt(c^2 + 24 * a * b) >= ?",
        0.6,
        0.61,
    ),
    "roots from above": (
        f"{POSITIVES}; assume a + b + c = 6; show sqrt(a + 7) + sqrt(b + 7) + sqrt(c + 7) <= ?",
        9,
        8.99,
    ),
    "unrelated events": (
        f"{EIGHT_EVENTS}; assume P(B | A) > P(B); assume C independent of D given E;"
        " assume P(F | G & A) = 0.3; assume P(H | B) < 0.2; show P(A | ?) < P(A)",
        "~B",
        "B",
    ),
    "total of many events": (
        "events A, B, C, D, E, F; assume N(A or ~A) = 50; assume P(F) > 0.5; show N(F) > ?",
        25,
        26,
    ),
    "few counts of many events": (
        "events A, B, C, D, E, F; assume P(A & B | C & D) > 0.5; assume P(E & F | A & B & C & D)"
        " > 0.5; show P(A & B & E & F | C & D) > ?",
        0.25,
        0.4,
    ),
}


def make_text(kind, is_true):
    template, true_value, false_value = STEPS[kind]
    return template.replace("?", str(true_value if is_true else false_value)).replace("; ", "\n")


@pytest.mark.parametrize("kind", STEPS)
def test_true_step_is_proved_and_needs_z3_only_where_listed(kind):
    (step,) = check_text(make_text(kind, is_true=True), seconds=120)
    assert step.verdict == "proved"
    # No identity is found for the branch near x = 0, where the argument of `abs` vanishes.
    assert not step.uses_z3 or kind == "tight bound"


@pytest.mark.parametrize("kind", STEPS)
def test_false_step_is_refuted(kind):
    text = make_text(kind, is_true=False)
    (step,) = check_text(text, seconds=30)
    assert step.verdict == "refuted"
    evaluator = Evaluator(text, step.counterexample)
    assert evaluator.meets_premises()
    assert not evaluator.step_holds()


def test_step_reports_z3_if_no_identity_is_found():
    # Equality holds at an irrational point, so no rational sum of squares of low degree exists.
    text = "positive u\nshow 6 * sqrt(3) * u * (u - 1) <= (u + 1)^3"
    (step,) = check_text(text, seconds=30)
    assert (step.verdict, step.uses_z3) == ("proved", True)


def test_growing_assumptions_keep_counterexamples_complete():
    lines = ["real x0", "assume x0 > 1"]
    for i in range(1, 41):
        lines += [f"real x{i}", f"assume x{i} = x{i - 1} + {i}"]
        lines.append(f"show x{i} = x0 + {i * (i + 1) // 2}")
    *true_steps, false_step = check_text("\n".join([*lines, "show x40 > 822"]), seconds=30)
    assert {step.verdict for step in true_steps} == {"proved"}
    assumptions = [line for line in lines if not line.startswith("show")]
    evaluator = Evaluator("\n".join([*assumptions, "show x40 > 822"]), false_step.counterexample)
    assert evaluator.meets_premises()
    assert not evaluator.step_holds()
