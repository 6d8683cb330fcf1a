"""A batch of one table, solved and checked by the functions that `predict` uses."""

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.perceptron import metrics
from oddsproof.perceptron.batch import solve_by_reference
from oddsproof.perceptron.bayes import naive_bayes
from oddsproof.perceptron.rules import Rule
from oddsproof.properties.table_batch import NAIVE_BAYES, PreciseTableBatch

NO_EQUILIBRIUM = "the rule has no finite equilibrium"

_FORMULA_TOLERANCE = 1e-9  # relative; rounding stays below 1e-12


class ReferenceTableBatch(PreciseTableBatch):
    """One table, whose equilibria come from the ODE solver. They are NaN if not finite."""

    def _solve_from_multiple_starts(self, rule: Rule) -> list[FloatArray]:
        """Follow the flow from each limit that the batch solver finds."""
        starts = {tuple(limit[0].round(3)) for limit in super()._solve_from_multiple_starts(rule)}
        limits = [solve_by_reference(self.get_table(0), rule, start) for start in sorted(starts)]
        return list(np.concatenate(limits)[:, None])

    def _solve_both_sides(self, rule: Rule) -> FloatArray:
        return solve_by_reference(self.get_table(0), rule)[:, None]

    def _skip_unsolved(self, parameters: FloatArray) -> FloatArray:
        self.skipped[NO_EQUILIBRIUM] |= np.isnan(parameters).any(axis=1)
        return parameters

    def check_formulas(self) -> bool:
        """Return whether G and the fits' measures equal those of the functions for one table."""
        if not self.cells.all() or self.skipped[NO_EQUILIBRIUM][0]:
            return True
        table = self.get_table(0)
        sums = [(self.g[0], metrics.compute_independence_test(table).g)]
        for fit in self.fits.values():
            responses, log_odds = fit.responses[0], table.design @ fit.parameters[0]
            sums.append((fit.squared_error[0], metrics.compute_squared_error(table, responses)))
            if fit.activation.is_logistic:
                sums.append((fit.deviance[0], metrics.compute_deviance(table, responses, log_odds)))
        pairs = [(np.array(sums).T, table.presented.sum())]
        if NAIVE_BAYES in self.fits:
            parameters = self.fits[NAIVE_BAYES].parameters[0], naive_bayes(table).parameters
            pairs.append((np.array(parameters), 1))
        return all(
            np.allclose(
                values[0], values[1], _FORMULA_TOLERANCE, _FORMULA_TOLERANCE * scale, equal_nan=True
            )
            for values, scale in pairs
        )
