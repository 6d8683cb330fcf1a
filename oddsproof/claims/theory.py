"""Our own results: what the sources leave out, and what is true where they are wrong."""

from oddsproof.claims import census, printed_weights
from oddsproof.claims.law_evidence import make_example_evidence, make_search_evidence
from oddsproof.claims.proof_evidence import make_file_evidence, make_symbolic_evidence
from oddsproof.evidence import Claim, RefutationKind, Verdict, combine_evidence
from oddsproof.perceptron.rules import INCREASING_RETURNS
from oddsproof.proofs.symbolic import losses, naive_bayes, one_cue
from oddsproof.properties.laws import book_claims, equivalence, error_bounds, tracking

_LOSSES = {
    "gradient-descent": "half the squared error",
    "delta": "the cross-entropy",
    "increasing-returns": "the Beta(2, 1) scoring rule",
    "gamblers-fallacy": "the Beta(1, 2) scoring rule",
}
_EQUILIBRIA, _NETWORKS = "equilibria", "sets of trained networks"

CLAIMS = (
    *(
        Claim(
            f"theory/loss/{rule}",
            f"On average, {rule} is gradient descent on {loss}.",
            make_symbolic_evidence(losses.derive_step_is_gradient, rule),
            Verdict.PROVED,
        )
        for rule, loss in _LOSSES.items()
    ),
    Claim(
        "theory/one-cue",
        "With one cue, every logistic rule rests only at Bayes's posterior, and so gives ΔP.",
        combine_evidence(
            make_symbolic_evidence(one_cue.derive_weight_and_bias),
            make_symbolic_evidence(one_cue.derive_responses_differ_by_delta_p),
        ),
        Verdict.PROVED,
    ),
    Claim(
        "theory/learning-curve",
        "On each trial, a Rescorla-Wagner cue closes the same fraction of its distance to λ, "
        "which is its limit.",
        make_file_evidence("theory/learning_curve.proof"),
        Verdict.PROVED,
    ),
    Claim(
        "theory/additive-log-odds",
        "A perceptron that fits a table exactly is the only equilibrium of every logistic rule.",
        combine_evidence(
            make_symbolic_evidence(losses.derive_exact_fit_attracts),
            make_file_evidence("theory/exact_fit.proof"),
        ),
        Verdict.PROVED,
    ),
    Claim(
        "theory/additive-log-odds/tables",
        "On tables with additive log odds, every logistic rule finds the exact fit.",
        make_search_evidence(equivalence.additive_log_odds_are_learned_exactly, _EQUILIBRIA),
        Verdict.HELD,
    ),
    Claim(
        "theory/conditional-independence",
        "If the cues are conditionally independent, every logistic rule learns naive Bayes.",
        combine_evidence(
            make_file_evidence("theory/conditional_independence.proof", label="additive"),
            make_symbolic_evidence(naive_bayes.derive_by_induction),
            make_file_evidence("theory/naive_bayes_any_cues.proof"),
            make_file_evidence("theory/exact_fit.proof"),
        ),
        Verdict.PROVED,
    ),
    Claim(
        "theory/conditional-independence/tables",
        "On tables with independent cues G is 0, and equilibria and networks are naive Bayes.",
        combine_evidence(
            make_search_evidence(equivalence.independent_cues_have_no_g, "tables"),
            make_search_evidence(
                equivalence.independent_cues_make_equilibria_bayesian, _EQUILIBRIA
            ),
            make_search_evidence(equivalence.independent_cues_make_networks_bayesian, _NETWORKS),
        ),
        Verdict.HELD,
    ),
    Claim(
        "theory/conditional-independence/not-needed",
        "A perceptron can fit exactly although its cues are dependent. It is then not naive Bayes.",
        make_file_evidence("theory/additive_yet_dependent.proof"),
        Verdict.PROVED,
    ),
    Claim(
        "theory/training-converges",
        "At a small learning rate, the networks that end in the basin of a rule's equilibrium "
        "average to that equilibrium, within the bias and noise that the rate explains.",
        make_search_evidence(
            equivalence.training_reaches_the_equilibrium, f"{_NETWORKS}, under five rules"
        ),
        Verdict.HELD,
    ),
    Claim(
        "theory/training-converges/book-rates",
        "So they do at the book's learning rates, 0.05 and 0.1, which explain more bias and noise.",
        make_search_evidence(
            equivalence.training_at_book_rates_reaches_the_equilibrium,
            f"{_NETWORKS}, under five rules",
        ),
        Verdict.HELD,
    ),
    Claim(
        "theory/training-converges/every-network",
        "Where the flow from zero has one limit, every network that gradient-descent trains at a "
        "learning rate of 0.1 ends there.",
        make_example_evidence(
            equivalence.all_networks_share_an_equilibrium,
            (11, 2, 2, 12),
            (1, 1, 1, 1),
            correction="A table can have several stable equilibria. The random initial weights and "
            "the order of the trials can then decide between them.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.CONJECTURE,
    ),
    Claim(
        "theory/delta-is-regression",
        "Under the delta rule, a perceptron is logistic regression as statsmodels fits it.",
        combine_evidence(
            make_search_evidence(equivalence.delta_equilibria_are_regression, _EQUILIBRIA),
            make_search_evidence(equivalence.delta_networks_are_regression, _NETWORKS),
        ),
        Verdict.HELD,
    ),
    Claim(
        "theory/simpsons-paradox",
        "A trained weight at least has the sign of its cue's marginal log odds ratio.",
        make_example_evidence(
            equivalence.signs_agree_with_naive_bayes,
            (80, 270, 263, 87),
            (55, 234, 192, 81),
            correction="A trained weight allows for the other cues, and a marginal one does not. "
            "Under Simpson's paradox they have opposite signs.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.CONJECTURE,
    ),
    Claim(
        "theory/best-fit",
        "Training from small weights finds the perceptron with the least squared error.",
        make_example_evidence(
            equivalence.equilibrium_is_the_best_fit,
            (5, 13, 4, 18),
            (3, 12, 2, 1),
            correction="It finds a local minimum. Only delta and rescorla-wagner are convex.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.CONJECTURE,
    ),
    Claim(
        "theory/error-bound",
        "For logistic regression on two cues, squared error ≤ D/4 ≤ G/4, with D its deviance.",
        make_file_evidence("theory/error_bound.proof"),
        Verdict.PROVED,
    ),
    Claim(
        "theory/error-bound/pinsker",
        "A pattern's divergence KL(p, a) is at least 2 (p − a)².",
        make_file_evidence("theory/pinsker.proof"),
        Verdict.PROVED,
    ),
    Claim(
        "theory/error-bound/g-nonnegative",
        "With two cues, G is never negative.",
        make_file_evidence("theory/g_nonnegative.proof"),
        Verdict.PROVED,
    ),
    Claim(
        "theory/error-bound/any-patterns",
        "For any number of patterns, G ≥ 0, and logistic regression has squared error ≤ D/4 ≤ G/4, "
        "given that the expected counts have additive log odds and the observed total.",
        combine_evidence(
            make_file_evidence("theory/g_any_cells.proof"),
            make_file_evidence("theory/error_bound_any_patterns.proof"),
        ),
        Verdict.PROVED,
    ),
    Claim(
        "theory/error-bound/more-cues",
        "With up to six cues, squared error ≤ D/4 ≤ G/4 under delta, and squared error ≤ G/4 for "
        "naive Bayes.",
        combine_evidence(
            make_search_evidence(error_bounds.deviance_bounds_delta_error, _EQUILIBRIA),
            make_search_evidence(error_bounds.g_bounds_deviance, "tables"),
            make_search_evidence(error_bounds.deviance_bounds_delta_network_error, _NETWORKS),
            make_search_evidence(error_bounds.g_bounds_naive_bayes_error, "naive Bayes models"),
        ),
        Verdict.HELD,
    ),
    Claim(
        "theory/error-bound/tables",
        "G/4 also bounds the squared error where the book's rule, gradient-descent, converges.",
        make_search_evidence(
            error_bounds.build_g_bound(1 / 4),
            _EQUILIBRIA,
            correction="Training can stop in a local minimum. The bound holds wherever it reaches "
            "the global one, and no exception is known on balanced tables "
            "(theory/error-bound/balanced).",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.CONJECTURE,
    ),
    Claim(
        "theory/error-bound/constant",
        "Under gradient-descent, the squared error is at most 100 G.",
        make_example_evidence(
            error_bounds.build_g_bound(100),
            (125, 2, 3774408833, 3444),
            (68, 1, 32231, 3295),
            correction="The largest ratio of the error to G that a search finds grows about as the "
            "square root of the largest cell, so no constant appears to be a bound. An error that "
            "is weighted by a (1 − a) has one (theory/error-bound/weighted).",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.CONJECTURE,
    ),
    Claim(
        "theory/error-bound/balanced",
        "With two or three cues and every pattern presented equally often, as in the book, "
        "gradient-descent has squared error ≤ D/4, and so ≤ G/4.",
        combine_evidence(
            make_search_evidence(error_bounds.deviance_bounds_balanced_error, _EQUILIBRIA),
            make_search_evidence(
                error_bounds.deviance_bounds_balanced_network_error,
                f"{_NETWORKS} at the book's learning rates",
            ),
        ),
        Verdict.HELD,
    ),
    Claim(
        "theory/error-bound/weighted",
        "With up to six cues and v = a (1 − a), the equilibrium of gradient-descent has "
        "Σ 4v n (p − a)² ≤ D/4 ≤ Σ n (p − a)² / 2v. So D tracks the error unless the responses "
        "saturate.",
        make_search_evidence(error_bounds.weighted_errors_bound_deviance, _EQUILIBRIA),
        Verdict.HELD,
    ),
    Claim(
        "theory/error-bound/weighted/pattern",
        "For one pattern and any two responses a and b: KL(p, a) ≤ (p − a)² / v, "
        "4v KL(p, b) ≤ KL(p, b), and KL(p, b) ≥ 2 (p − a)² + (p − a) (logit a − logit b).",
        make_file_evidence("theory/weighted_error_bound.proof"),
        Verdict.PROVED,
    ),
    Claim(
        "theory/error-bound/correlation",
        "Beyond the book's 16 operators too, G correlates with the squared error of trained "
        "networks at 0.99 or more.",
        tracking.check_correlation,
        Verdict.REFUTED,
        kind=RefutationKind.CONJECTURE,
    ),
    Claim(
        "theory/error-bound/operant",
        "D/4 bounds the squared error under the operant rules as well.",
        make_example_evidence(
            error_bounds.build_deviance_bound(INCREASING_RETURNS),
            10,
            (3, 3, 3, 7),
            correction="They descend other losses, and the bound already fails on the book's AND.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.CONJECTURE,
    ),
    Claim(
        "book/section-5.1.1/g-monotone",
        "The greater the conditional dependence of two cues, the poorer are the perceptron's "
        "estimates.",
        make_example_evidence(
            book_claims.more_g_means_more_error,
            50,
            (2, 25, 25, 48),
            correction="That is so on the book's 16 operators (book/section-4.3.4/g-monotone), but "
            "not in general, even on balanced tables. If the log odds are additive, a perceptron "
            "fits exactly, however dependent the cues are.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.SUBSTANTIVE,
    ),
    *printed_weights.CLAIMS,
    *census.CLAIMS,
)
