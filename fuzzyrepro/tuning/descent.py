"""Levenberg-Marquardt descent on the error of a Takagi-Sugeno rule base.

The rule base is held as `genes`, one row per rule: its centres a, the sharpness s = 2/b of its
triangles, the logarithm of its weight, its slopes, and last its output w. Eq. 1 then reads
g = 1 - s|x - a|, and s = 0 is a rule that does not look at that input.
"""

from contextlib import AbstractContextManager
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv
from threadpoolctl import ThreadpoolController

from fuzzyrepro._jit import jit

_BLOCK = 512  # samples whose derivatives are held at once
_thread_pools = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager:
    """Keep BLAS on one thread, which is faster on small matrices and rounds alike every time."""
    return _thread_pools().limit(limits=1, user_api="blas")


class Parts(NamedTuple):
    """Views of the genes of one rule or of several."""

    centers: np.ndarray
    sharpness: np.ndarray
    log_weights: np.ndarray
    slopes: np.ndarray
    outputs: np.ndarray


def parts(genes: np.ndarray) -> Parts:
    """Name the genes along the last axis."""
    m = genes.shape[-1] // 3
    premise = genes[..., :m], genes[..., m : 2 * m], genes[..., 2 * m]
    return Parts(*premise, genes[..., 2 * m + 1 : -1], genes[..., -1])


def blank_genes(rules: int, inputs: int) -> np.ndarray:
    """Return rules of weight 1 that always fire and give 0."""
    return np.zeros((rules, 3 * inputs + 2))


class Fit(NamedTuple):
    """A rule base, and what it does on each sample."""

    genes: np.ndarray
    shares: np.ndarray  # (rules, samples): each rule's part of the total activation
    gaps: np.ndarray  # (rules, samples): each rule's output minus the rule base's
    scales: np.ndarray  # 1 over the total activation, or 0 where no rule fires
    residuals: np.ndarray  # the target minus the rule base's output
    error: float  # E, eq. 4


@jit
def _fire(
    x: np.ndarray,
    y: np.ndarray,
    genes: np.ndarray,
    floor: float,
    shares: np.ndarray,
    gaps: np.ndarray,
    total: np.ndarray,
    residuals: np.ndarray,
) -> None:
    """Eqs. 1-3, keeping the terms that the derivatives need. `x` has one row per input."""
    m, n = x.shape
    mean = np.empty(n)
    for p in range(n):
        total[p], mean[p] = floor, 0.0
    for i in range(len(genes)):
        mu, output, weight, w = shares[i], gaps[i], np.exp(genes[i, 2 * m]), genes[i, -1]
        for p in range(n):
            mu[p], output[p] = weight, w
        for j in range(m):
            column, a, s, slope = x[j], genes[i, j], genes[i, m + j], genes[i, 2 * m + 1 + j]
            if s != 0.0:
                for p in range(n):
                    g = 1.0 - s * abs(column[p] - a)
                    mu[p] *= g if g > 0.0 else 0.0
            if slope != 0.0:
                for p in range(n):
                    output[p] += slope * (column[p] - a)
        for p in range(n):
            total[p] += mu[p]
            mean[p] += mu[p] * output[p]
    for p in range(n):
        total[p] = 1.0 / total[p] if total[p] > 0.0 else 0.0
        mean[p] *= total[p]
        residuals[p] = y[p] - mean[p]
    for i in range(len(genes)):
        mu, output = shares[i], gaps[i]
        for p in range(n):
            mu[p] *= total[p]
            output[p] -= mean[p]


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
        i, gene = divmod(moving[k], 3 * m + 2)
        j = (gene - (gene > 2 * m)) % m
        a, s, slope = genes[i, j], genes[i, m + j], genes[i, 2 * m + 1 + j]
        row, column, share, gap = jacobian[k], x[j][start:], shares[i][start:], gaps[i][start:]
        if gene == 3 * m + 1:
            for p in range(n):
                row[p] = share[p]
        elif gene > 2 * m:
            for p in range(n):
                row[p] = share[p] * (column[p] - a)
        elif gene == 2 * m:
            for p in range(n):
                row[p] = share[p] * gap[p]
        elif gene >= m:  # a set acts through its membership g: dy/dg = share * gap / g
            for p in range(n):
                distance = abs(column[p] - a)
                g = 1.0 - s * distance
                row[p] = -share[p] * gap[p] * distance / g if g > 0.0 else 0.0
        else:
            for p in range(n):
                g = 1.0 - s * abs(column[p] - a)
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

    `x` has shape (samples, inputs). Inputs and targets should be of order 1. A positive `floor`
    adds a rule that always fires this much and gives 0, which makes E continuous.
    """

    def __init__(self, x: np.ndarray, y: np.ndarray, floor: float = 0.0) -> None:
        self.floor = floor
        self.columns, self.y = np.array(x.T, float, order="C"), np.array(y, float)
        self.evaluations = 0  # of E or of all its derivatives
        self.jacobians = 0

    def fit(self, genes: np.ndarray) -> Fit:
        """Evaluate a rule base."""
        self.evaluations += 1
        shape = len(genes), len(self.y)
        shares, gaps = np.empty(shape), np.empty(shape)
        scales, residuals = np.empty(len(self.y)), np.empty(len(self.y))
        _fire(self.columns, self.y, genes, self.floor, shares, gaps, scales, residuals)
        return Fit(genes, shares, gaps, scales, residuals, 0.5 * float(residuals @ residuals))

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
        self,
        genes: np.ndarray,
        low: np.ndarray,
        high: np.ndarray,
        max_evals: int,
        tolerance: float,
        penalty: np.ndarray | None = None,
    ) -> tuple[Fit, float]:
        """Walk downhill within the bounds; return the rule base reached and its cost.

        The cost is E, plus ``v @ penalty @ v / 2`` in the genes v that the bounds leave free.
        The walk ends when three steps in a row each gain less than `tolerance` of the cost.
        """
        last_eval = self.evaluations + max_evals
        fit = self.fit(genes.clip(low, high))
        moving = np.flatnonzero(low < high)
        low, high = low.take(moving), high.take(moving)

        def cost_of(fit: Fit) -> float:
            if penalty is None:
                return fit.error
            free = fit.genes.take(moving)
            return fit.error + 0.5 * float(free @ penalty @ free)

        cost, damping, slow_steps = cost_of(fit), 0.01, 0
        while len(moving) and slow_steps < 3 and self.evaluations + 2 <= last_eval:
            curvature, downhill = self.linearise(fit, moving)
            now = fit.genes.take(moving)
            if penalty is not None:
                curvature += penalty
                downhill -= penalty @ now
            held = now == np.where(downhill > 0, high, low)  # pressing against a bound
            while True:
                matrix, right = _damp(curvature, downhill, held, damping)
                _, step, failed = dposv(matrix.T, right, lower=True, overwrite_a=True)
                if not failed:
                    genes = fit.genes.copy()
                    genes.put(moving, np.minimum(np.maximum(now + step, low), high))
                    trial = self.fit(genes)
                    if (trial_cost := cost_of(trial)) < cost:
                        break
                damping *= 5  # a shorter step, closer to the gradient's direction
                if damping > 1e4 or self.evaluations >= last_eval:
                    return fit, cost
            slow_steps = slow_steps + 1 if trial_cost > (1 - tolerance) * cost else 0
            fit, cost, damping = trial, trial_cost, max(damping / 3, 1e-9)
        return fit, cost
