"""Eq. 4 straight from vectors of parameters, compiled for the optimisers' inner loop.

Both kernels fill `errors` with the E of each row of `points`, or with NaN for a row that
describes no rule base.
"""

from typing import NamedTuple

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
    blocks: tuple[np.ndarray, np.ndarray], rules: int, points: np.ndarray, errors: np.ndarray
) -> None:
    """E for any number of inputs and either order."""
    x, y = blocks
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


class Curve(NamedTuple):
    """Samples of one input in rising order, with an index of evenly spaced cells over them."""

    x: np.ndarray
    y: np.ndarray
    cells_per_unit: float
    starts: np.ndarray  # cell c holds no sample before starts[c],
    stops: np.ndarray  # and none from stops[c] on


def as_curve(x: np.ndarray, y: np.ndarray) -> Curve:
    """Sort and index the samples. They are padded as in `in_blocks`, and looked up by eights."""
    order = np.argsort(x, kind="stable")
    x, y, cells = x[order], y[order], np.arange(len(x) + 1)
    cells_per_unit = len(x) / (float(x[-1]) - float(x[0]) or 1.0)
    with np.errstate(all="ignore"):  # as `_cell`, also on a range that floats cannot span
        homes = np.fmin(np.fmax((x - x[0]) * cells_per_unit, 0), len(x)).astype(int)
    starts = np.searchsorted(homes, cells, "left") // 8 * 8
    stops = -(-np.searchsorted(homes, cells, "right") // 8) * 8
    padding = (0, -len(x) % 8)
    padded = np.pad(x, padding, constant_values=np.inf), np.pad(y, padding)
    return Curve(*padded, cells_per_unit, starts.astype(np.uint64), stops.astype(np.uint64))


@jit(forceinline=True)
def _cell(offset: float, cells_per_unit: float, last: int) -> np.uint64:
    cell = offset * cells_per_unit
    cell = cell if cell > 0.0 else 0.0
    return np.uint64(int(cell if cell < last else last))


@jit
def curve_errors(curve: Curve, rules: int, points: np.ndarray, errors: np.ndarray) -> None:
    """E for the paper's case, one input and constant outputs. A rule visits only its samples."""
    x, y, cells_per_unit, starts, stops = curve
    weighted, fired = np.empty(len(x)), np.empty(len(x))
    first, stop = np.empty(rules, np.uint64), np.empty(rules, np.uint64)
    for k in range(len(points)):
        for i in range(rules):  # in a loop of its own, so that the next never waits for a look-up
            a, b = points[k, i], points[k, rules + i]
            first[i] = starts[_cell(a - 0.5 * b - x[0], cells_per_unit, len(starts) - 1)]
            stop[i] = stops[_cell(a + 0.5 * b - x[0], cells_per_unit, len(starts) - 1)]
        for p in range(len(x)):
            weighted[p] = fired[p] = 0.0
        for i in range(rules):
            a, b, w = points[k, i], points[k, rules + i], points[k, 2 * rules + i]
            for p in range(first[i], stop[i]):
                mu = membership(x[p], a, b)
                weighted[p] += mu * w
                fired[p] += mu
        for p in range(len(x)):
            weighted[p] = center_of_gravity(weighted[p], fired[p], 0.0) - y[p]
        errors[k] = 0.5 * _sum_of_squares(weighted) if _is_valid(points, k, rules) else np.nan
