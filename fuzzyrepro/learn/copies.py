"""Weighted rows in one form, whatever their order, and whether given as copies or as weights."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzyrepro.learn.columns import Columns

_FEW = 12  # values that a number may take, to count as a setting rather than a measurement


class Sample(NamedTuple):
    """Rows as `Columns.encode` gives them, with their targets and weights."""

    matrix: np.ndarray
    y: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Sample":
        return Sample(*(part[rows] for part in self))


def separate_cases(given: Sample, columns: Columns, most: int) -> Sample:
    """Return a row for each case, sorted. Splitting weights into cases stops near `most` rows.

    Copies of a row make it count for more, but are no new evidence, so they become one row.
    """
    sample = _merged(given)
    if not _repeats_by_chance(sample, columns):
        return sample
    counts = np.ceil(sample.weights * min(1, most / sample.weights.sum())).astype(int)
    sample = sample._replace(weights=sample.weights / counts)
    return sample.take(np.repeat(np.arange(len(counts)), counts))


def _merged(given: Sample) -> Sample:
    """Sort the rows that have any weight, and add up the weights of equal ones."""
    order = np.argsort(given.y)
    if not np.diff(given.y[order]).all():
        order = np.lexsort((*given.matrix.T, given.y))
    matrix, y, weights = sample = given.take(order[given.weights[order] > 0])
    equal = (matrix[1:] == matrix[:-1]) | (np.isnan(matrix[1:]) & np.isnan(matrix[:-1]))
    first = np.flatnonzero(np.append(True, ~equal.all(axis=1) | (y[1:] != y[:-1])))
    if len(first) == len(y):
        return sample
    return sample.take(first)._replace(weights=np.add.reduceat(weights, first))


def _repeats_by_chance(distinct: Sample, columns: Columns) -> bool:
    """Whether the table has so few possible rows that separate cases are bound to be equal.

    Such are ratings by a few groups, and a function that is listed for every setting.
    """
    rows = len(distinct.y)
    if distinct.weights.max() <= 1:
        return False
    counts = [pd.Series(c).value_counts(dropna=False) for c in (*distinct.matrix.T, distinct.y)]
    twins = rows * np.prod([c @ (c - 1) / max(rows * (rows - 1), 1) for c in counts])
    discrete = all(c.categories or len(n) <= _FEW for c, n in zip(columns, counts, strict=False))
    settings = np.prod([len(c) for c in counts[:-1]], dtype=float) if discrete else np.inf
    return bool(twins > 0.25 or rows <= settings <= 2 * rows)
