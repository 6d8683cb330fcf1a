"""Semidefinite programming for sums of squares, made exact by facial reduction and rounding."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import clarabel
import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray
from scipy import linalg, sparse

from oddsproof.proofs.search.case_analysis import get_remaining_seconds
from oddsproof.proofs.search.linear_programming import Column, Combination
from oddsproof.proofs.trusted.polynomials import Polynomial
from oddsproof.proofs.trusted.terms import POSITIVE, ZERO
from oddsproof.proofs.trusted.time_limits import run_with_timeout

_MAX_BASIS_SIZE = 45
_MAX_UNKNOWNS = 2500
_MAX_REDUCTIONS = 5
_ZERO_EIGENVALUE = 1e-6  # Relative to the largest. The solver's residuals are about 1e-9.

type _Array = NDArray[np.float64]


class Block(NamedTuple):
    """`column` times a positive semidefinite form in `basis`, or any constant if it is ZERO."""

    column: Column
    basis: list[Polynomial]

    @property
    def entries(self) -> list[tuple[int, int]]:
        """Return the upper triangle by columns, as the solver orders it."""
        return [(i, j) for j in range(len(self.basis)) for i in range(j + 1)]


def solve_semidefinite_program(blocks: Sequence[Block], deadline: float) -> Combination | None:
    """Return a combination of the `blocks`, whose bases must be monomials."""
    blocks = _prune_bases(blocks)
    for _ in range(_MAX_REDUCTIONS):
        if (
            not any(block.column.signs == POSITIVE for block in blocks)
            or max(len(block.basis) for block in blocks) > _MAX_BASIS_SIZE
            or sum(len(block.entries) for block in blocks) > _MAX_UNKNOWNS
        ):
            return None
        rows = _build_equations(blocks)
        seconds = get_remaining_seconds(deadline)
        solution = run_with_timeout(partial(_run_solver, blocks, rows), seconds)
        if solution is None:
            return None
        reduced = list(_iter_faces(blocks, solution))
        if [len(b.basis) for b in reduced] == [len(b.basis) for b in blocks]:
            return _round_solution(blocks, rows, solution)
        blocks = reduced
    return None


def _prune_bases(blocks: Sequence[Block]) -> list[Block]:
    """Drop each monomial whose square contributes to a row that nothing can cancel."""
    blocks = list(blocks)
    while True:
        unknowns = [(k, i, j) for k, block in enumerate(blocks) for i, j in block.entries]
        dropped = set[tuple[int, int]]()
        for row in _build_equations(blocks):
            entries = [unknowns[n] for n in row]
            if len({c > 0 for c in row.values()}) == 1 and all(
                i == j and (len(row) == 1 or blocks[k].column.signs != ZERO) for k, i, j in entries
            ):
                dropped.update((k, i) for k, i, _ in entries)
        if not dropped:
            return blocks
        blocks = [
            Block(column, kept)
            for k, (column, basis) in enumerate(blocks)
            if (kept := [b for i, b in enumerate(basis) if (k, i) not in dropped])
        ]


def _build_equations(blocks: Sequence[Block]) -> list[dict[int, fmpq]]:
    """Return, for each monomial, its coefficient in each entry of the Gram matrices."""
    rows: dict[object, dict[int, fmpq]] = defaultdict(dict)
    polynomials = (
        block.column.polynomial * block.basis[i] * block.basis[j] * (1 if i == j else 2)
        for block in blocks
        for i, j in block.entries
    )
    for n, polynomial in enumerate(polynomials):
        for monomial, coefficient in polynomial.terms():
            rows[monomial][n] = coefficient
    return list(rows.values())


def _run_solver(blocks: Sequence[Block], rows: Sequence[dict[int, fmpq]]) -> _Array | None:
    """Return the entries of a solution of maximal rank, whose POSITIVE weights sum to 1."""
    unknowns = [(block.column.signs, i == j) for block in blocks for i, j in block.entries]
    equations = np.zeros((len(rows) + 1, len(unknowns)))
    for equation, row in zip(equations, rows, strict=False):
        scale = max(map(abs, row.values()))
        equation[list(row)] = [float(c / scale) for c in row.values()]
    equations[-1] = [signs == POSITIVE for signs, _ in unknowns]
    scales = [1.0 if is_diagonal else 2**0.5 for _, is_diagonal in unknowns]
    in_cone = [n for n, (signs, _) in enumerate(unknowns) if signs != ZERO]
    matrix = sparse.vstack([sparse.csr_matrix(equations), -sparse.diags(scales).tocsr()[in_cone]])
    constants = np.zeros(matrix.shape[0])
    constants[len(rows)] = 1
    cones = [clarabel.ZeroConeT(len(equations))] + [
        clarabel.PSDTriangleConeT(len(basis)) if len(basis) > 1 else clarabel.NonnegativeConeT(1)
        for column, basis in blocks
        if column.signs != ZERO
    ]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, 50
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-11
    size = len(unknowns)
    result = clarabel.DefaultSolver(
        sparse.csc_matrix((size, size)), np.zeros(size), matrix.tocsc(), constants, cones, settings
    ).solve()
    solution = np.array(result.x)
    residual = np.abs(equations @ solution - constants[: len(equations)]).max()
    return solution if residual < 1e-5 else None


def _iter_faces(blocks: Sequence[Block], solution: _Array) -> Iterator[Block]:
    """Restrict each basis to the range of its Gram matrix, rounded to small fractions."""
    values, spectra = iter(solution), []
    for block in blocks:
        gram = np.zeros((len(block.basis),) * 2)
        for i, j in block.entries:
            gram[i, j] = gram[j, i] = next(values)
        spectra.append(np.linalg.eigh(gram))
    threshold = _ZERO_EIGENVALUE * max(eigenvalues[-1] for eigenvalues, _ in spectra)
    for block, (eigenvalues, vectors) in zip(blocks, spectra, strict=True):
        span = vectors[:, eigenvalues > threshold].T
        if block.column.signs == ZERO or len(span) == len(block.basis):
            yield block
        elif len(span):
            pivots = linalg.qr(span, pivoting=True, mode="r")[1][: len(span)]
            echelon = np.linalg.solve(span[:, pivots], span)
            basis = [_combine([_round_entry(c) for c in row], block.basis) for row in echelon]
            yield Block(block.column, basis)


def _round_entry(value: float) -> fmpq:
    for limit in (1, 4, 12, 36, 100, 1000):
        fraction = Fraction(value).limit_denominator(limit)
        if abs(fraction - value) < 0.02 / limit:
            break
    return fmpq(*fraction.as_integer_ratio())


def _combine(weights: Sequence[fmpq], basis: Sequence[Polynomial]) -> Polynomial:
    return sum((b * weight for weight, b in zip(weights, basis, strict=True)), basis[0] * 0)


def _round_solution(
    blocks: Sequence[Block], rows: Sequence[dict[int, fmpq]], solution: _Array
) -> Combination | None:
    """Round the free unknowns, as coarsely as possible, and solve exactly for the others."""
    matrix = fmpq_mat(len(rows), len(solution))
    for i, row in enumerate(rows):
        for j, coefficient in row.items():
            matrix[i, j] = coefficient
    echelon, rank = matrix.rref()
    pivots = [0]
    for i in range(rank):
        pivots.append(next(j for j in range(pivots[-1], len(solution)) if echelon[i, j]))
    for bits in (4, 8, 12, 20, 30, 45):
        scaled = solution * 2**bits / np.abs(solution).max()
        values = [fmpq(round(value)) for value in scaled]
        residuals = echelon * fmpq_mat(len(values), 1, values)
        for i, pivot in enumerate(pivots[1:]):
            values[pivot] -= residuals[i, 0]
        if combination := _decompose_blocks(blocks, iter(values)):
            return combination
    return None


def _decompose_blocks(blocks: Sequence[Block], values: Iterator[fmpq]) -> Combination | None:
    """Write each Gram matrix as L D L^T. Return None unless that gives a valid combination."""
    combination: Combination = []
    for block in blocks:
        (column, basis), gram = block, fmpq_mat(len(block.basis), len(block.basis))
        for i, j in block.entries:
            gram[i, j] = gram[j, i] = next(values)
        for i in range(len(basis)):
            weight, row = gram[i, i], [gram[i, j] for j in range(len(basis))]
            if not any(row):
                continue
            if weight <= 0 and column.signs != ZERO:
                return None
            vector = fmpq_mat(len(row), 1, row)
            gram -= vector * vector.transpose() / weight
            root = _combine(row, basis) / weight
            combination.append((weight, column._replace(multiplier=column.multiplier * root)))
    return combination if any(column.signs == POSITIVE for _, column in combination) else None
