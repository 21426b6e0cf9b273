"""Eq. 4 straight from vectors of parameters, compiled for the optimisers' inner loop.

Both kernels fill `errors` with the E of each row of `points`, or with NaN for a row that
describes no rule base.
"""

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.models.takagi_sugeno import (
    BLOCK,
    SMALLEST_WIDTH,
    center_of_gravity,
    infer,
    membership,
)


def in_blocks(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the samples with shapes (blocks, inputs, size) and (blocks, size).

    The size is a multiple of 8, which suits vector instructions. The padding lies at infinity,
    where no rule fires, and has the target 0, so it adds no error.
    """
    blocks = -(-len(y) // BLOCK)
    size = 8 * -(-len(y) // (8 * blocks))
    padding = (0, blocks * size - len(y))
    rows = np.pad(x, (padding, (0, 0)), constant_values=np.inf).reshape(blocks, size, -1)
    return rows.transpose(0, 2, 1).copy(), np.pad(y, padding).reshape(blocks, size)


@jit(forceinline=True)
def _is_valid(points: np.ndarray, k: int, sets: int) -> bool:
    faults = 0
    for i in range(points.shape[1]):
        faults += not abs(points[k, i]) < np.inf
    for i in range(sets):
        faults += points[k, np.uint64(sets + i)] < SMALLEST_WIDTH
    return faults == 0


@jit(forceinline=True)
def _sum_of_squares(residuals: np.ndarray) -> float:
    s0 = s1 = s2 = s3 = 0.0  # four sums, as each addition must wait for the one before it
    for p in range(len(residuals) // 4):
        s0 += residuals[4 * p] ** 2
        s1 += residuals[4 * p + 1] ** 2
        s2 += residuals[4 * p + 2] ** 2
        s3 += residuals[4 * p + 3] ** 2
    return s0 + s1 + s2 + s3


@jit
def table_errors(
    x: np.ndarray, y: np.ndarray, rules: int, points: np.ndarray, errors: np.ndarray
) -> None:
    """E for any number of inputs and either order."""
    sets, shape = rules * x.shape[1], (rules, x.shape[1])
    for k in range(len(points)):
        params = points[k]
        a, b = params[:sets].reshape(shape), params[sets : 2 * sets].reshape(shape)
        w, rest = params[2 * sets : 2 * sets + rules], params[2 * sets + rules :]
        slopes = rest.reshape(rules, len(rest) // rules)
        total = 0.0
        for block in range(len(x)):
            residuals = infer(x[block], a, b, w, slopes, np.ones(len(w)), 0.0)
            for p in range(len(residuals)):
                residuals[p] -= y[block, p]
            total += _sum_of_squares(residuals)
        errors[k] = 0.5 * total if _is_valid(points, k, sets) else np.nan


@jit(forceinline=True)
def _rule(points: np.ndarray, k: int, rules: int, i: int) -> tuple[float, float, float]:
    """Rule i's a, b and w, or past the last rule one that never fires."""
    shift, i = (0.0, i) if i < rules else (np.inf, 0)
    return points[k, i] + shift, points[k, rules + i], points[k, 2 * rules + i]


@jit
def curve_errors(
    x: np.ndarray, y: np.ndarray, rules: int, points: np.ndarray, errors: np.ndarray
) -> None:
    """E for the paper's case: one input, so `x` has shape (blocks, size), and constant outputs.

    It takes four rules at a time, which spares most reading and writing of the sums.
    """
    size = x.shape[1]
    weighted, fired = np.empty(size), np.empty(size)
    for k in range(len(points)):
        total = 0.0
        for block in range(len(x)):
            for p in range(size):
                weighted[p] = fired[p] = 0.0
            for i in range(0, rules, 4):
                a0, b0, w0 = _rule(points, k, rules, i)
                a1, b1, w1 = _rule(points, k, rules, i + 1)
                a2, b2, w2 = _rule(points, k, rules, i + 2)
                a3, b3, w3 = _rule(points, k, rules, i + 3)
                for p in range(size):
                    mu0, mu1 = membership(x[block, p], a0, b0), membership(x[block, p], a1, b1)
                    mu2, mu3 = membership(x[block, p], a2, b2), membership(x[block, p], a3, b3)
                    weighted[p] += mu0 * w0 + mu1 * w1 + mu2 * w2 + mu3 * w3
                    fired[p] += mu0 + mu1 + mu2 + mu3
            for p in range(size):
                weighted[p] = center_of_gravity(weighted[p], fired[p], 0.0) - y[block, p]
            total += _sum_of_squares(weighted)
        errors[k] = 0.5 * total if _is_valid(points, k, rules) else np.nan
