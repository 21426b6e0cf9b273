"""Turn a table's columns into the bounded numbers that Takagi-Sugeno rules compute with."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.learn.columns import Columns
from fuzzyrepro.learn.regressor.linear import fit_line

NUMBER, MISSING = -2, -1  # kinds of input; from 0 up, the kind is a category's code
_QUANTILES = [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98]
_TILE = 128  # rows that stay in the cache while their columns are copied
_GRID = 2.0**18


@jit
def _encode(
    matrix: np.ndarray, sources: np.ndarray, kinds: np.ndarray, limits: np.ndarray, x: np.ndarray
) -> None:
    for start in range(0, len(matrix), _TILE):
        tile = matrix[start : start + _TILE]
        for j in range(len(sources)):
            row, source = x[j][start:], np.uint64(sources[j])  # unsigned indices are faster
            for p in range(len(tile)):
                row[p] = tile[p, source]
    for j in range(len(sources)):
        row, kind = x[j], kinds[j]
        low, fill, high = limits[j, 0], limits[j, 1], limits[j, 2]
        if kind == NUMBER:
            for p in range(len(row)):
                row[p] = fill if np.isnan(row[p]) else min(max(row[p], low), high)
        else:
            for p in range(len(row)):
                row[p] = np.isnan(row[p]) if kind == MISSING else row[p] == kind
    for p in range(len(matrix)):
        x[len(sources), p] = 0.0


@dataclass(frozen=True, eq=False)
class Inputs:
    """Each input is a column's number, or a 0 or 1 for one category or for a missing value.

    Attributes
    ----------
    sources, kinds : ndarray of int
        Each input's column, and `NUMBER`, `MISSING` or the code of its category.
    limits : ndarray, shape (inputs, 3)
        A number's lowest value, the value that stands in for a missing one, and its highest.
    landmarks : ndarray, shape (inputs, 4)
        Where very low, low, medium and high end.
    """

    sources: np.ndarray
    kinds: np.ndarray
    limits: np.ndarray
    landmarks: np.ndarray

    def __len__(self) -> int:
        return len(self.sources)

    def encode(self, matrix: np.ndarray) -> np.ndarray:
        """Return the inputs of each row, and then a 0 for the default rule to look at."""
        x = np.empty((len(self.sources) + 1, len(matrix)))
        _encode(matrix, self.sources, self.kinds, self.limits, x)
        return x.T

    def settled_by(self, centers: np.ndarray, asked: np.ndarray) -> np.ndarray:
        """Mark, for each rule, the crisp inputs that cannot vary while it fires.

        They are those that it has `asked` for, and the other categories of a column in which
        it asks for one, which are then 0.
        """
        settled = asked.copy()
        for i, j in np.argwhere(asked & (centers == 1)):
            settled[i] |= (self.sources == self.sources[j]) & (self.kinds != NUMBER)
        return settled


def list_inputs(columns: Columns) -> list[tuple[int, int]]:
    """Return the column and the kind of each input. A constant column gives none."""
    pairs = []
    for j, column in enumerate(columns):
        codes = range(len(column.categories or ()))
        kinds = [NUMBER] if column.categories is None else codes[1:] if len(codes) == 2 else codes
        pairs += [(j, kind) for kind in kinds if column.high > column.low]
        pairs += [(j, MISSING)] * column.has_missing
    return pairs


def learn_inputs(columns: Columns, matrix: np.ndarray, y: np.ndarray) -> Inputs:
    """Choose the inputs and their limits, from a sample of the rows and its standardised target.

    A number may go past its training range by the length of that range. But if a linear fit is
    better off without the far outliers, the limits close in on the bulk of the values.
    """
    sources, kinds = np.array(list_inputs(columns), np.int64).reshape(-1, 2).T.copy()
    wide = np.tile([0.0, 0.0, 1.0], (len(sources), 1))
    close, landmarks = wide.copy(), np.zeros((len(sources), 4))
    for k in np.flatnonzero(kinds == NUMBER):
        low, high, values = columns[sources[k]].low, columns[sources[k]].high, matrix[:, sources[k]]
        quantiles = np.quantile(np.append(values[~np.isnan(values)], [low, high]), _QUANTILES)
        first, median, last = quantiles[[0, 3, 6]]
        landmarks[k] = quantiles[[1, 2, 4, 5]]
        wide[k] = close[k] = low - (high - low), median, high + (high - low)
        margin = 0.51 * (last - first)
        if margin > 0 and first - margin > low:
            close[k, 0] = first - margin
        if margin > 0 and last + margin < high:
            close[k, 2] = last + margin
    inputs = Inputs(sources, kinds, wide, landmarks)
    if np.array_equal(wide, close):
        return inputs

    def error(option: Inputs) -> float:
        x = option.encode(matrix)[:, :-1]
        standardise(x, kinds != NUMBER)
        return fit_line(x, y).error

    return min(inputs, replace(inputs, limits=close), key=error)


def standardise(x: np.ndarray, crisp: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bring columns to mean 0 and deviation 1 in place, and return the old mean and the unit.

    A crisp column's unit is 1/2, so that a rare category is not magnified. The values are
    rounded to a fine grid: the same table in other units then gives the same search, bit for bit.
    """
    low = x.min(axis=0)
    span = x.max(axis=0) - low
    span[span == 0] = 1.0
    x -= low
    x /= span
    mean = x.mean(axis=0)
    x -= mean
    deviation = np.sqrt(np.einsum("pj,pj->j", x, x) / len(x))
    deviation[crisp | (deviation == 0)] = 0.5
    x *= _GRID / deviation
    np.rint(x, out=x)
    x /= _GRID
    return low + mean * span, deviation * span
