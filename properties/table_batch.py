"""Many complete tables with the same cues, and the models fitted to them."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, cast

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray, IntArray
from oddsproof.common.errors import InputError
from oddsproof.perceptron import batch
from oddsproof.perceptron.activations import Activation, logistic
from oddsproof.perceptron.bayes import compute_delta_p, compute_odds_ratio
from oddsproof.perceptron.rules import RULES, Rule, resolve_rule
from oddsproof.perceptron.table import Table, enumerate_patterns, pack_patterns

NAIVE_BAYES = "naive-bayes"
NOT_CONVERGED = "the batch solver did not converge"

_SEARCH_TOLERANCE = 0.25  # reaches the wrong basin on about 2 tables in 10,000


@dataclass(frozen=True, eq=False)
class FitBatch:
    """A model of each of T tables."""

    cells: FloatArray = field(repr=False)
    parameters: FloatArray
    """The bias and then the weights: T × (1 + k)."""
    activation: Activation = logistic

    @property
    def bias(self) -> FloatArray:
        return self.parameters[:, 0].copy()

    @property
    def weights(self) -> FloatArray:
        return self.parameters[:, 1:].copy("K")

    @property
    def responses(self) -> FloatArray:
        return self._responses.copy("K")

    @property
    def squared_error(self) -> FloatArray:
        """Σ n (observed - response)²."""
        presented = self.cells[0] + self.cells[1]
        residuals = self.cells[1] / presented - self._responses.T
        return cast(FloatArray, (presented * residuals**2).sum(axis=0))

    @property
    def deviance(self) -> FloatArray:
        """2 Σ n KL(observed, response). NaN if a response is outside [0, 1]."""
        is_logistic = self.activation.is_logistic
        complements = logistic(-self._net_inputs) if is_logistic else 1 - self._responses
        probabilities = np.stack([complements.T, self._responses.T])
        return _compute_divergence(self.cells, (self.cells[0] + self.cells[1]) * probabilities)

    @cached_property
    def _net_inputs(self) -> FloatArray:
        return batch.compute_net_inputs(self.parameters)

    @cached_property
    def _responses(self) -> FloatArray:
        return cast(FloatArray, self.activation(self._net_inputs))


class TableBatch:
    """T tables with k cues and P = 2^k patterns in ascending order: the argument of a law.

    Counts are floats, so that their products do not overflow. Each access returns a new array,
    which the caller may modify.
    """

    def __init__(self, cells: FloatArray, seed: int = 0) -> None:
        """`cells` are the unrewarded and the rewarded counts, 2 × P × T. `seed` is for training."""
        self.cells, self.seed = cells, seed
        self.fits: dict[Rule | str, FitBatch] = {}
        build_mask = np.zeros(len(self), dtype=bool).copy
        self.skipped: dict[str, BoolArray] = defaultdict(build_mask)
        """The tables on which a law cannot be evaluated, by reason."""
        self.remarks: dict[str, BoolArray] = defaultdict(build_mask)
        """The tables that are evaluated and also counted, by description."""
        self._alternatives: dict[Rule, list[FitBatch]] = {}

    @classmethod
    def from_table(cls, table: Table, seed: int = 0) -> Self:
        cells = np.zeros((2, 2 ** len(table.cues), 1))
        cells[:, pack_patterns(table.patterns), 0] = table.unrewarded, table.rewarded
        return cls(cells, seed)

    def __len__(self) -> int:
        return int(self.cells.shape[2])

    def get_table(self, index: int) -> Table:
        unrewarded, rewarded = np.asarray(self.cells[..., index]).round()
        return Table.of(unrewarded + rewarded, rewarded)

    def select(self, indices: IntArray) -> Self:
        """Return the tables at `indices`, with the equilibria that are already solved."""
        selection = type(self)(self.cells.take(indices, axis=2), self.seed)
        for model, fit in self.fits.items():
            if isinstance(model, Rule):
                parameters = fit.parameters[indices]
                selection.fits[model] = FitBatch(selection.cells, parameters, fit.activation)
        return selection

    @property
    def cue_count(self) -> int:
        return int(self.cells.shape[1]).bit_length() - 1

    @property
    def patterns(self) -> IntArray:
        """P × k"""
        return enumerate_patterns(self.cue_count).astype(np.int64)

    @property
    def presented(self) -> FloatArray:
        """T × P"""
        return cast(FloatArray, self.cells[0] + self.cells[1]).T

    @property
    def rewarded(self) -> FloatArray:
        """T × P"""
        return cast(FloatArray, self.cells[1].copy()).T

    @property
    def unrewarded(self) -> FloatArray:
        """T × P"""
        return cast(FloatArray, self.cells[0].copy()).T

    @property
    def observed(self) -> FloatArray:
        """The reward rates: T × P."""
        return self.rewarded / self.presented

    @property
    def delta_p(self) -> FloatArray:
        """Each cue's ΔP, with the other cues summed out: T × k."""
        (d, c), (b, a) = self._margins
        return cast(FloatArray, compute_delta_p(a, b, c, d)).T

    @property
    def g(self) -> FloatArray:
        """The G statistic for the independence of the cues given the outcome: T."""
        return self._g.copy()

    def fit(self, model: Rule | str) -> FitBatch:
        """Return naive Bayes for "naive-bayes", and otherwise the equilibrium of a rule."""
        key = _resolve_model(model)
        if key not in self.fits:
            self.fits[key] = (
                FitBatch(self.cells, self.solve(key), key.activation)
                if isinstance(key, Rule)
                else FitBatch(self.cells, self._compute_naive_bayes())
            )
        return self.fits[key]

    def solve(self, rule: Rule) -> FloatArray:
        """Return the parameters at the equilibrium, T × (1 + k), by the fastest method."""
        origin = np.zeros((1, self.cue_count + 1))
        return self._skip_unsolved(
            batch.solve_from_starts(self.cells, rule, origin, _SEARCH_TOLERANCE)
        )

    def find_alternatives(self, rule: Rule) -> list[FitBatch]:
        """Return stable limits from distant starts. A start that finds none gives `fit(rule)`."""
        if rule not in self._alternatives:
            limits = [] if rule.convex else self._solve_from_multiple_starts(rule)
            self._alternatives[rule] = [
                FitBatch(self.cells, row, rule.activation) for row in limits
            ]
        return self._alternatives[rule]

    def _solve_from_multiple_starts(self, rule: Rule) -> list[FloatArray]:
        limits = batch.solve_from_exact_fits(self.cells, rule)
        return [np.where(np.isnan(limit), self.fit(rule).parameters, limit) for limit in limits]

    def _skip_unsolved(self, parameters: FloatArray) -> FloatArray:
        self.skipped[NOT_CONVERGED] |= np.isnan(parameters[:, 0])
        return parameters

    @cached_property
    def _margins(self) -> FloatArray:
        """The counts by the cue's value, the outcome, the cue and the table: 2 × 2 × k × T."""
        present = self.patterns.T.astype(float) @ self.cells
        return np.stack([self.cells.sum(axis=1, keepdims=True) - present, present])

    @cached_property
    def _g(self) -> FloatArray:
        totals = self.cells.sum(axis=1, keepdims=True)
        expected = totals
        for cue in reversed(range(self.cue_count)):
            absent, present = self._margins[:, :, cue, None] / totals
            expected = np.concatenate([expected * absent, expected * present], axis=1)
        return _compute_divergence(self.cells, expected)

    def _compute_naive_bayes(self) -> FloatArray:
        (d, c), (b, a) = self._margins
        prior_odds = (a[0] + c[0]) / (b[0] + d[0])
        bias = np.log(prior_odds) + np.log(c / d / prior_odds).sum(axis=0)
        return np.vstack([bias, np.log(compute_odds_ratio(a, b, c, d))]).T


class PreciseTableBatch(TableBatch):
    """A batch whose flows are integrated again, in fine steps, where they pass a saddle."""

    def __init__(self, cells: FloatArray, seed: int = 0) -> None:
        super().__init__(cells, seed)
        self._side = 0
        self._limits: dict[Rule, FloatArray] = {}

    @property
    def start_decides(self) -> bool:
        """Whether a flow that has been solved so far has a limit on each side of a saddle."""
        return any((np.abs(first - second) > 0).any() for first, second in self._limits.values())

    @cached_property
    def other_side(self) -> Self:
        """The same tables, with the limits on the other side of each saddle."""
        tables = type(self)(self.cells, self.seed)
        tables._side, tables._limits = 1 - self._side, self._limits
        return tables

    def solve(self, rule: Rule) -> FloatArray:
        if rule not in self._limits:
            self._limits[rule] = self._solve_both_sides(rule)
        return self._skip_unsolved(self._limits[rule][self._side])

    def _solve_both_sides(self, rule: Rule) -> FloatArray:
        """Return the parameters on each side of a saddle, or the same twice: 2 × T × (1 + k)."""
        result = batch.solve_equilibria(self.cells, rule)
        return np.array([result.parameters.T, result.others.T]).mT


def _resolve_model(model: Rule | str) -> Rule | str:
    if isinstance(model, str) and model.lower() == NAIVE_BAYES:
        return NAIVE_BAYES
    if isinstance(model, Rule) or str(model).lower() in RULES or ":" in str(model):
        return resolve_rule(model)
    raise InputError(
        f"model must be a Rule or one of {', '.join([*RULES, NAIVE_BAYES])}, got {model!r}"
    )


def _compute_divergence(observed: FloatArray, expected: FloatArray) -> FloatArray:
    """Return 2 Σ O ln(O / E) for counts with equal totals, 2 × P × T.

    The terms O - E sum to 0. Subtracting them removes the first-order rounding error.
    """
    differences = observed - expected
    terms = observed * np.log1p(differences / expected) - differences
    return cast(FloatArray, 2 * np.abs(terms).sum(axis=(0, 1)))
