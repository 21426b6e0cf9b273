"""Levenberg-Marquardt descent on the error of a Takagi-Sugeno rule base.

The rule base is held as `genes`, one row per rule: its centres a, the sharpness s = 2/b of its
triangles, its slopes, and last its output w. Eq. 1 then reads g = 1 - s|x - a|, which is linear
in s.
"""

from contextlib import AbstractContextManager
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv
from threadpoolctl import ThreadpoolController

from fuzzyrepro._jit import jit
from fuzzyrepro.models.takagi_sugeno import activate, center_of_gravity, conclude, membership

_BLOCK = 512  # samples whose derivatives are held at once
_thread_pools = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager:
    """Keep BLAS on one thread, which is faster on small matrices and rounds alike every time."""
    return _thread_pools().limit(limits=1, user_api="blas")


class Fit(NamedTuple):
    """A rule base, and what it does on each sample."""

    genes: np.ndarray
    shares: np.ndarray  # (rules, samples): each rule's part of the total activation
    gaps: np.ndarray  # (rules, samples): each rule's output minus the rule base's
    residuals: np.ndarray  # the target minus the rule base's output
    error: float  # E, eq. 4


@jit
def _fire(x: np.ndarray, genes: np.ndarray, shares: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Return the output y, and keep what its derivatives need. `x` has a row per input."""
    m, n = x.shape
    y, total, widths = np.zeros(n), np.zeros(n), np.empty(m)
    for i in range(len(genes)):
        mu, output = shares[i], gaps[i]
        for j in range(m):
            widths[j] = 2.0 / genes[i, m + j]
        activate(x, genes[i, :m], widths, mu)
        conclude(x, genes[i, :m], genes[i, -1], genes[i, 2 * m : -1], output)
        for p in range(n):
            y[p] += mu[p] * output[p]
            total[p] += mu[p]
    for p in range(n):
        y[p] = center_of_gravity(y[p], total[p], 0.0)
        total[p] = center_of_gravity(1.0, total[p], 0.0)  # what a unit of activation is worth
    for i in range(len(genes)):
        mu, output = shares[i], gaps[i]
        for p in range(n):
            mu[p] *= total[p]
            output[p] -= y[p]
    return y


@jit
def _differentiate(
    x: np.ndarray,
    genes: np.ndarray,
    moving: np.ndarray,
    shares: np.ndarray,
    gaps: np.ndarray,
    start: int,
    jacobian: np.ndarray,
) -> None:
    """Fill in the derivative of eq. 3 by each moving gene, for the samples from `start` on."""
    m, n = len(x), jacobian.shape[1]
    for k in range(len(moving)):
        i, gene = divmod(moving[k], 3 * m + 1)
        j = gene % m
        a, s, slope = genes[i, j], genes[i, m + j], genes[i, 2 * m + j]
        row, column, share, gap = jacobian[k], x[j][start:], shares[i][start:], gaps[i][start:]
        if gene == 3 * m:  # w
            for p in range(n):
                row[p] = share[p]
        elif gene >= 2 * m:  # a slope
            for p in range(n):
                row[p] = share[p] * (column[p] - a)
        elif gene >= m:  # s. A set acts through its membership g: dy/dg = share * gap / g
            for p in range(n):
                g = membership(column[p], a, 2.0 / s)
                row[p] = -share[p] * gap[p] * abs(column[p] - a) / g if g > 0.0 else 0.0
        else:  # a
            for p in range(n):
                g = membership(column[p], a, 2.0 / s)
                rise = s if column[p] > a else -s
                row[p] = share[p] * (gap[p] * rise / g - slope) if g > 0.0 else 0.0


@jit
def _damp(
    curvature: np.ndarray, downhill: np.ndarray, held: np.ndarray, damping: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return Marquardt's linear system for one step, in which the `held` genes stay put."""
    size = len(downhill)
    matrix, right = np.empty((size, size)), np.empty(size)
    for k in range(size):
        for q in range(size):
            matrix[k, q] = 0.0 if held[k] | held[q] else curvature[k, q]
        matrix[k, k] += damping * (curvature[k, k] + 1e-3)
        right[k] = 0.0 if held[k] else downhill[k]
    return matrix, right


class Descent:
    """Evaluates and improves rule bases on fixed samples, and counts what that takes.

    `x` has shape (samples, inputs). Inputs and targets should be of order 1.
    """

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.columns, self.y = np.array(x.T, float, order="C"), np.array(y, float)
        self.evaluations = 0  # of E or of all its derivatives
        self.jacobians = 0

    def fit(self, genes: np.ndarray) -> Fit:
        """Evaluate a rule base."""
        self.evaluations += 1
        shape = len(genes), len(self.y)
        shares, gaps = np.empty(shape), np.empty(shape)
        residuals = self.y - _fire(self.columns, genes, shares, gaps)
        return Fit(genes, shares, gaps, residuals, 0.5 * float(residuals @ residuals))

    def linearise(self, fit: Fit, moving: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return J'J and J'r for the Jacobian J in the genes at the flat positions `moving`."""
        self.evaluations += 1
        self.jacobians += 1
        curvature, downhill = np.zeros((len(moving), len(moving))), np.zeros(len(moving))
        for start in range(0, len(self.y), _BLOCK):
            residuals = fit.residuals[start : start + _BLOCK]
            jacobian = np.empty((len(moving), len(residuals)))
            _differentiate(self.columns, fit.genes, moving, fit.shares, fit.gaps, start, jacobian)
            curvature += jacobian @ jacobian.T
            downhill += jacobian @ residuals
        return curvature, downhill

    def improve(
        self, genes: np.ndarray, low: np.ndarray, high: np.ndarray, max_evals: int, tolerance: float
    ) -> Fit:
        """Walk downhill within the bounds, and return the rule base reached.

        The walk ends when three steps in a row each gain less than `tolerance` of E.
        """
        last_eval = self.evaluations + max_evals
        fit = self.fit(genes.clip(low, high))
        moving = np.flatnonzero(low < high)
        low, high = low.take(moving), high.take(moving)
        damping, slow_steps = 0.01, 0
        while len(moving) and slow_steps < 3 and self.evaluations + 2 <= last_eval:
            curvature, downhill = self.linearise(fit, moving)
            now = fit.genes.take(moving)
            held = now == np.where(downhill > 0, high, low)  # pressing against a bound
            while True:
                matrix, right = _damp(curvature, downhill, held, damping)
                _, step, failed = dposv(matrix.T, right, lower=True, overwrite_a=True)
                if not failed:
                    genes = fit.genes.copy()
                    genes.put(moving, np.minimum(np.maximum(now + step, low), high))
                    if (trial := self.fit(genes)).error < fit.error:
                        break
                damping *= 5  # a shorter step, closer to the gradient's direction
                if damping > 1e4 or self.evaluations >= last_eval:
                    return fit
            slow_steps = slow_steps + 1 if trial.error > (1 - tolerance) * fit.error else 0
            fit, damping = trial, max(damping / 3, 1e-9)
        return fit
