"""The distributions from which the training sets of Chapters 5 and 6 and the paper were drawn."""

from dataclasses import dataclass

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Finding, TableExhibit
from oddsproof.perceptron.metrics import compute_independence_test
from oddsproof.perceptron.table import Table, enumerate_patterns
from oddsproof.reproductions.findings import make_boolean_finding

AND, XOR = np.logical_and, np.logical_xor

# The four conditions of the 2 × 2 design, named by size of reward and type of relation.
INTERACTING = ("high_and", "high_xor", "low_and", "low_xor")
TITLES = {
    "independent": "independent cues",
    "high_and": "high-reward AND",
    "high_xor": "high-reward XOR",
    "low_and": "low-reward AND",
    "low_xor": "low-reward XOR",
}

# The design of each condition, in both sources.
SET_COUNT, NETWORKS_PER_SET = 5, 20
NETWORKS_PER_CONDITION = SET_COUNT * NETWORKS_PER_SET


@dataclass(frozen=True)
class Environment:
    """A noisy OR: each signal that is present causes a reward independently of the others."""

    cue_probabilities: tuple[float, ...]
    """The probability that each cue causes a reward."""
    relation: np.ufunc = AND
    relation_probability: float = 0.0
    """The probability that `relation` of the last two cues causes a reward."""
    background_probability: float = 0.0
    """The probability of a reward when no cue is present."""

    @property
    def reward_probabilities(self) -> FloatArray:
        """The probability of a reward for each pattern, in ascending order of pattern."""
        patterns = enumerate_patterns(len(self.cue_probabilities))
        relation_holds = self.relation(patterns[:, -2], patterns[:, -1])
        failure_probabilities = (1 - patterns * np.array(self.cue_probabilities)).prod(axis=1)
        probabilities: FloatArray = 1 - failure_probabilities * (
            1 - relation_holds * self.relation_probability
        )
        probabilities[0] = self.background_probability
        return probabilities

    def sample_table(self, generator: np.random.Generator, trials_per_pattern: int) -> Table:
        rewarded_counts = generator.binomial(trials_per_pattern, self.reward_probabilities)
        return Table.of(trials_per_pattern, rewarded_counts)

    def compute_chi_square_p_value(self, table: Table, *, both_outcomes: bool = True) -> float:
        """Test the fit of `table` by Pearson's χ², on both outcomes or on the rewards alone."""
        from scipy.special import chdtrc

        probabilities = self.reward_probabilities
        is_possible = probabilities > 0
        if table.rewarded[~is_possible].any():
            return 0.0
        expected = (table.presented * probabilities)[is_possible]
        variances = expected * (1 - probabilities[is_possible] * both_outcomes)
        chi_square = ((table.rewarded[is_possible] - expected) ** 2 / variances).sum()
        return float(chdtrc(is_possible.sum(), chi_square))


def remove_dependence(table: Table) -> Table:
    """Return the table with the same margins whose cues are independent given the outcome."""
    independent_counts = []
    for counts in (table.rewarded, table.unrewarded):
        cue_rates = counts @ table.patterns / counts.sum()
        likelihoods = np.where(table.patterns, cue_rates, 1 - cue_rates).prod(axis=1)
        independent_counts.append(np.round(1e6 * counts.sum() * likelihoods))
    rewarded, unrewarded = independent_counts
    return Table.of(rewarded + unrewarded, rewarded)


def check_conditional_independence(environment: Environment, trials_per_pattern: int) -> Finding:
    """Check that the cues are independent given the outcome, without sampling noise."""
    scale = 10**8  # two-decimal probabilities give integer counts for up to four cues
    table = Table.of(scale, np.round(scale * environment.reward_probabilities))
    g = compute_independence_test(table).g * trials_per_pattern / scale
    last_two_cues = table.patterns[:, -2:]
    rows = []
    for outcome, counts in (("reward", table.rewarded), ("no reward", table.unrewarded)):
        fractions = counts / counts.sum()
        joint_probability = fractions @ last_two_cues.all(axis=1)
        rows.append((outcome, joint_probability, float(np.prod(fractions @ last_two_cues))))
    dependent_indices = [index for index, row in enumerate(rows) if not np.isclose(row[1], row[2])]
    exhibit = TableExhibit(
        "The last two cues", ("Given", "P(both)", "Product of each"), rows, dependent_indices
    )
    summary = (
        f"In a set of {trials_per_pattern} trials for each pattern and no sampling noise, G for "
        f"mutual independence given the outcome is {g:.2f}."
    )
    outcome, joint_probability, marginal_product = rows[min(dependent_indices, default=0)]
    correction = (
        "The cues cause rewards independently, as the text says (a noisy OR). But that does not "
        f"make them independent given the outcome. Given {outcome}, the last two occur together "
        f"with probability {joint_probability:.3f}, where independence would give "
        f"{marginal_product:.3f}."
    )
    return make_boolean_finding(not dependent_indices, summary, correction, [exhibit], {"g": g})
