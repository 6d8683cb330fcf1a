"""The observed rates, naive Bayes, logistic regression and a rule's equilibrium, side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from oddsproof.analysis import prediction_output, remarks
from oddsproof.analysis.convergence import (
    Convergence,
    compute_convergence,
    describe_convergence_rate,
)
from oddsproof.analysis.equivalence import Equivalence, assess_equivalence
from oddsproof.analysis.procedure import parse_options
from oddsproof.analysis.result import AnalysisResult
from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Chart
from oddsproof.perceptron import bayes, metrics
from oddsproof.perceptron.equilibrium import Equilibrium, equilibrium, find_alternative_equilibria
from oddsproof.perceptron.fit import Fit, Outcome
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT, Rule
from oddsproof.perceptron.solver.flow import compute_loss
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training.config import BOOK_EPOCHS, BOOK_LEARNING_RATE
from oddsproof.perceptron.variant import VariantOptions
from oddsproof.readers import Data, ReadOptions, read_source
from oddsproof.report.text import Block

if TYPE_CHECKING:
    import pandas as pd

MAX_SEARCHED_PATTERNS = 256  # the search for a better equilibrium solves the table many times


class PredictOptions(ReadOptions, VariantOptions, total=False):
    """The keywords that select the columns and the variant of the rule."""


def predict(
    data: Data,
    rule: Rule | str = GRADIENT_DESCENT,
    *,
    epochs: int = BOOK_EPOCHS,
    learning_rate: float = BOOK_LEARNING_RATE,
    **options: Unpack[PredictOptions],
) -> Prediction:
    """Return what a perceptron should learn from a table, and the two Bayesian models.

    `data` is a path, a data frame, a dict of columns, a pair `(inputs, targets)` or a `Table`.
    `epochs` and `learning_rate` serve only to tell whether such training would have settled.
    """
    procedure, read_options = parse_options(rule, epochs, learning_rate, options)
    return Prediction(read_source(data, **read_options), procedure)


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(AnalysisResult):
    """Each part is computed on first access."""

    weighted_table: Table | None = None
    """The table whose flow training follows, if a fixed order of batches changes the weighting."""

    def __post_init__(self) -> None:
        self.procedure.variant.get_salience(self.table.cues)  # rejects an unknown cue

    @cached_property
    def naive_bayes(self) -> Fit:
        return bayes.naive_bayes(self.table)

    @cached_property
    def logistic_regression(self) -> Equilibrium:
        return equilibrium(self.table, DELTA)

    @property
    def is_regression(self) -> bool:
        """Whether the perceptron is logistic regression on every table."""
        return self.procedure.is_regression and self._flow_table == self.table

    @cached_property
    def perceptron(self) -> Equilibrium:
        """The rule's equilibrium."""
        if self.is_regression:
            return self.logistic_regression
        return equilibrium(self._flow_table, self.rule, variant=self.procedure.variant)

    @property
    def limit_from_zero(self) -> FloatArray | None:
        """The parameters that training reaches from zero, if the table does not determine them."""
        return self.perceptron.limit if self.perceptron.outcome is Outcome.NOT_DETERMINED else None

    @cached_property
    def independence(self) -> metrics.GTest:
        """G, with its degrees of freedom and p-value."""
        return metrics.compute_independence_test(self.table)

    @cached_property
    def deviance(self) -> float:
        """The deviance of logistic regression, over patterns."""
        fit = self.logistic_regression
        return metrics.compute_deviance(self.table, fit.responses, fit.log_odds)

    @property
    def odds_ratios(self) -> FloatArray:
        """Each cue's marginal odds ratio. An empty cell gives 0 or inf, and two may give NaN."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(bayes.compute_odds_ratio(*bayes.compute_cue_cells(self.table)))

    @property
    def delta_p(self) -> FloatArray:
        """Each cue's marginal ΔP. It is NaN for a constant cue."""
        with np.errstate(invalid="ignore"):
            return np.asarray(bayes.compute_delta_p(*bayes.compute_cue_cells(self.table)))

    @cached_property
    def equivalence(self) -> Equivalence:
        """Whether this perceptron is naive Bayes and is logistic regression, and why."""
        fits = self.naive_bayes, self.logistic_regression, self.perceptron
        return assess_equivalence(self.table, self.procedure, *fits, self.independence)

    @cached_property
    def better_equilibrium(self) -> Fit | None:
        """An equilibrium with a lower loss than `perceptron`, if a search finds one."""
        is_too_large = len(self.table.patterns) > MAX_SEARCHED_PATTERNS
        if is_too_large or self.procedure.variant.changes_equilibrium:
            return None
        max_loss = self._compute_loss(self.perceptron) * (1 - 1e-6) - 1e-12  # less rounding error
        if not max_loss >= 0:  # an exact fit, or a user's rule without a known loss
            return None
        # On a sparse table most starts diverge too, and each then takes half a second.
        is_divergent = self.perceptron.outcome is Outcome.NO_FINITE_WEIGHTS
        start_count = 3 if is_divergent and len(self.table.patterns) > 16 else 24
        fits = find_alternative_equilibria(self.table, self.rule, self.perceptron, start_count)
        return fits[0] if fits and self._compute_loss(fits[0]) < max_loss else None

    @cached_property
    def settling(self) -> Convergence | None:
        """The state of the flow after `epochs`. See `compute_convergence` for None."""
        return compute_convergence(self._flow_table, self.procedure, self.perceptron)

    @property
    def convergence_warning(self) -> str:
        """Empty if `epochs` are enough."""
        if self.settling:
            return self.settling.warning
        return describe_convergence_rate(self._flow_table, self.procedure, self.perceptron)

    @property
    def remarks(self) -> list[str]:
        """Exclusive cues, missing weights, sign changes, a better equilibrium, slow training."""
        sentences = [
            *remarks.describe_exclusive_cues(self.table),
            *remarks.describe_missing_weights(self.fits_by_title),
            remarks.describe_ends(self.table, self.perceptron),
            *remarks.describe_sign_changes(self.table, self.fits_by_title),
        ]
        if better_fit := self.better_equilibrium:
            losses = map(self._compute_loss, (better_fit, self.perceptron))
            sentences.append(remarks.describe_better_equilibrium(self.table, better_fit, *losses))
        return [sentence for sentence in (*sentences, self.convergence_warning) if sentence]

    @property
    def models(self) -> dict[str, Fit]:
        return {
            "naive_bayes": self.naive_bayes,
            "logistic_regression": self.logistic_regression,
            "perceptron": self.perceptron,
        }

    def responses(self) -> pd.DataFrame:
        """Return a row for each pattern, and a column for each model."""
        return self._build_pattern_frame({name: fit.responses for name, fit in self.models.items()})

    def weights(self) -> pd.DataFrame:
        """Return a row for the bias and each cue, with NaN for no unique finite value."""
        limit = {} if self.limit_from_zero is None else {"limit_from_zero": self.limit_from_zero}
        measures = {"odds_ratio": self.odds_ratios, "delta_p": self.delta_p}
        return self._build_parameter_frame(
            {name: fit.determined for name, fit in self.models.items()}
            | limit
            | {name: [math.nan, *values] for name, values in measures.items()}
        )

    @property
    def fits_by_title(self) -> dict[str, Fit]:
        titles = "naive Bayes", "logistic regression", "perceptron"
        return dict(zip(titles, self.models.values(), strict=True))

    @property
    def _flow_table(self) -> Table:
        return self.weighted_table or self.table

    def _compute_loss(self, fit: Fit) -> float:
        return compute_loss(self.table, self.rule, fit.responses)

    def _build_blocks(self) -> Sequence[Block]:
        return prediction_output.build_blocks(self)

    def _build_charts(self) -> Sequence[Chart]:
        from oddsproof.analysis.plots import build_model_charts

        return build_model_charts(self.table, self.fits_by_title)

    def _build_document(self) -> dict[str, Any]:
        return prediction_output.build_document(self)
