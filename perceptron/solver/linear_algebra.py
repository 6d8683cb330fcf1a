"""Bases of the row space of a design matrix."""

from typing import NamedTuple

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray

_ZERO_TOLERANCE = 1e-9  # safe because the entries of a design matrix are 0 and 1


class Basis(NamedTuple):
    axes: FloatArray
    """The directions in which the parameters can change: (1 + cues, rank)."""
    coordinates: FloatArray
    """The change in each net input along each axis: (patterns, rank)."""

    def compute_hessian(self, curvatures: FloatArray) -> FloatArray:
        return np.asarray((self.coordinates.T * curvatures) @ self.coordinates)

    def apply_salience(self, salience: FloatArray) -> Basis:
        """Make an orthonormal basis so in the metric 1 / `salience`, where the flow is a gradient.

        The factor is triangular, so a graded basis keeps its zeros.
        """
        if (salience == 1).all():
            return self
        scaled_axes = salience[:, None] * self.axes
        factor = np.linalg.cholesky(self.axes.T @ scaled_axes)
        return Basis(np.linalg.solve(factor, scaled_axes.T).T, self.coordinates @ factor)


def compute_row_space(design: FloatArray) -> FloatArray:
    """Return an orthonormal basis of the row space: (1 + cues, rank)."""
    eigenvalues, eigenvectors = np.linalg.eigh(design.T @ design)
    return np.asarray(eigenvectors[:, eigenvalues > 1e-13 * eigenvalues[-1]])


def find_identifiable_parameters(design: FloatArray) -> BoolArray:
    """Return, for each parameter, whether the net inputs of these patterns determine it."""
    return np.asarray((compute_row_space(design) ** 2).sum(axis=1) > 1 - _ZERO_TOLERANCE)


def compute_graded_basis(design: FloatArray, priorities: FloatArray) -> Basis:
    """Return a Gram-Schmidt basis pivoted by `priorities`, and `design` in that basis.

    A high-priority pattern is exactly zero on the later axes, so the rounding error of its gradient
    cannot mask the gradients of saturated patterns, which may be 1e30 times smaller.
    """
    residuals = design.copy()
    axes, columns = [], []
    while (unspanned := np.einsum("ij,ij->i", residuals, residuals) > _ZERO_TOLERANCE**2).any():
        pivot_row = residuals[np.argmax(np.where(unspanned, priorities, -1))]
        axes.append(pivot_row / np.linalg.norm(pivot_row))
        projections = residuals @ axes[-1]
        residuals -= np.outer(projections, axes[-1])
        columns.append(np.where(np.abs(projections) > _ZERO_TOLERANCE, projections, 0))
    return Basis(np.column_stack(axes), np.column_stack(columns))
