"""Chapter 1: the card pilot, the perceptron's rule, and the weather task."""

from oddsproof.claims.diagrams import make_diagram_claim, make_plot_claim
from oddsproof.claims.proof_evidence import make_equation_evidence, make_file_evidence
from oddsproof.claims.separability import check_separable_operators
from oddsproof.evidence import Claim, EvidenceFunction, RefutationKind, Verdict
from oddsproof.proofs.symbolic import learning_rule
from oddsproof.reproductions.cards import pilot
from oddsproof.reproductions.findings import make_missing_data_finding
from oddsproof.reproductions.worked_examples import threshold_units, weather

_RULE_FILE = "book/learning_rule.proof"


def _make_equation_evidence(number: str, *, is_definition: bool = False) -> EvidenceFunction:
    return make_equation_evidence(
        _RULE_FILE, f"Eq {number}", learning_rule.derive_chapter_1, is_definition=is_definition
    )


CLAIMS = (
    Claim(
        "book/section-1.3.1/pattern-model",
        "Estes's pattern model gives a response's next probability as (1 − θ) P + θ.",
        make_file_evidence("book/pattern_model.proof"),
        Verdict.PROVED,
        credit="Estes (1957)",
    ),
    Claim(
        "book/table-1-1",
        "The pilot follows the additive rule: .48 for the diamond, .48 for club AND heart.",
        pilot.compare_reward_probabilities,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-1.4.2/improvement",
        "The pilot's means rise by about 13 rewards, and t(16) = −8.6483 has p = 1.989e-07.",
        pilot.compare_improvement,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-1.4.3/ideal-participant",
        "A matching participant with 16 choices picks each card 16 times its reward rate.",
        pilot.check_ideal_participant,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-1.4.3/trend",
        "For the trend of choices towards the ideal, F(1, 18) = 29.17 goes with R² = 0.618.",
        pilot.compare_trend,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-1.4.4/matching",
        "In the pilot, the cards' choices and rewards correlate at 0.999.",
        make_missing_data_finding("the counts, which are only drawn in Figure 1-5"),
        Verdict.UNCHECKABLE,
    ),
    Claim(
        "book/section-1.5.1/fourteen-operators",
        "A threshold unit can compute 14 of the 16 Boolean operators.",
        check_separable_operators,
        Verdict.PROVED,
        credit="McCulloch and Pitts (1943)",
    ),
    Claim(
        "book/section-1.5.1/convergence",
        "The delta rule finds a solution whenever a threshold unit has one (tried on two inputs).",
        threshold_units.check_threshold_learning,
        Verdict.REPRODUCED,
        credit="Rosenblatt (1962)",
    ),
    Claim(
        "book/eq-1-1",
        "The net input is the sum of each input times its weight.",
        _make_equation_evidence("1-1", is_definition=True),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-1-2",
        "A threshold unit gives 1 if the net input exceeds θ, and otherwise 0.",
        _make_equation_evidence("1-2", is_definition=True),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-1-3",
        "The delta rule changes a weight by η × input × error.",
        _make_equation_evidence("1-3", is_definition=True),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-1-4",
        "The unit that Eq 1-6 and 1-7 train responds with 1 / (1 + exp(−net + θ)).",
        make_file_evidence(
            _RULE_FILE,
            label="Eq 1-4",
            correction="It should read 1 / (1 + exp(−(net + θ))), as in Eq 3-6, Eq 4-6, the "
            "paper's Eq 1 and every printed network. With the printed sign, Eq 1-7 would increase "
            "the error. Likely cause: θ kept its sign as the threshold of Eq 1-2, as in the "
            "sentence before, where the response is 0.5 when the net input equals the bias.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/eq-1-4/corrected",
        "With the bias added to the net input, Eq 1-4 is the unit that every network here uses.",
        _make_equation_evidence("1-4 as corrected", is_definition=True),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-1-5",
        "The slope of the logistic is a (1 − a).",
        _make_equation_evidence("1-5"),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-1-6",
        "The step η a_i a (1 − a) (T − a) is gradient descent on a weight.",
        _make_equation_evidence("1-6"),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-1-7",
        "The step η a (1 − a) (T − a) is gradient descent on a bias added to the net input.",
        _make_equation_evidence("1-7"),
        Verdict.PROVED,
    ),
    Claim(
        "book/table-1-2",
        "The weather task: how often each pattern of four cues is shown and rewarded.",
        weather.compare_task_probabilities,
        Verdict.REPRODUCED,
        credit="Knowlton, Squire and Gluck (1994)",
    ),
    Claim(
        "book/table-1-3",
        "The counts of a training set made from Table 1-2.",
        weather.compare_counts,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-1.6.3/training-set",
        "The weather training set rewards 501 of its 1,001 stimuli.",
        weather.compare_totals,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-1.6.3/weather-network",
        "A perceptron's responses predict the weather task's probabilities with R² = 0.988.",
        weather.compare_trained_network,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-1.6.3/degrees-of-freedom",
        "The regression over the 14 weather stimuli has an F with 1 and 13 degrees of freedom.",
        weather.compare_degrees_of_freedom,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    make_diagram_claim("1-1", "Brunswik's lens model"),
    make_diagram_claim("1-2", "the eight cards of the card-choice task"),
    make_diagram_claim("1-3", "the arena of a reorientation task"),
    Claim(
        "book/figure-1-4",
        "The pilot's choices approach the ideal, with slope −0.09442 and intercept 200.0325.",
        make_missing_data_finding("the choices"),
        Verdict.UNCHECKABLE,
    ),
    Claim(
        "book/figure-1-5",
        "The pilot's histograms of choices and of rewards have a similar shape.",
        make_missing_data_finding("the counts"),
        Verdict.UNCHECKABLE,
    ),
    make_diagram_claim("1-6", "the components of a perceptron"),
    make_diagram_claim("1-7", "a perceptron within the lens model"),
    Claim(
        "book/figure-1-8",
        "The logistic approximates the Heaviside function, and is 0.5 at a net input and bias of "
        "0.",
        make_equation_evidence(_RULE_FILE, "Figure 1-8", learning_rule.derive_chapter_1),
        Verdict.PROVED,
    ),
    make_plot_claim(
        "1-9",
        "A perceptron's responses are nearly the weather task's reward probabilities.",
        weather.compare_trained_network,
    ),
)
