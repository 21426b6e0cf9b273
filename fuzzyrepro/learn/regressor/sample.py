"""The rows to learn from: copies become weights, and wild targets are left out."""

import warnings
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


def draw(given: Sample, columns: Columns, most: int, rng: np.random.Generator) -> Sample:
    """Return at most `most` rows in a random order, whatever their given order.

    Copies of a row make it count for more, but are no new evidence, so they become one row.
    """
    sample = merged(given.take(given.weights > 0))
    if repeats_by_chance(sample, columns):
        counts = np.ceil(sample.weights * min(1, most / sample.weights.sum())).astype(int)
        sample = sample._replace(weights=sample.weights / counts)
        sample = sample.take(np.repeat(np.arange(len(counts)), counts))
    sample = sample.take(rng.permutation(len(sample.y))[:most])
    if (wild := wild_rows(sample)).any():
        values = ", ".join(f"{value:g}" for value in np.sort(sample.y[wild])[:5])
        warnings.warn(
            f"the rules leave out targets that lie far from all others: {values}", stacklevel=3
        )
    return sample.take(~wild)


def merged(sample: Sample) -> Sample:
    """Sort the rows, and add up the weights of equal ones."""
    order = np.argsort(sample.y)
    if np.all(np.diff(sample.y[order]) > 0):
        return sample.take(order)
    matrix, y, weights = sample = sample.take(np.lexsort((*sample.matrix.T, sample.y)))
    equal = (matrix[1:] == matrix[:-1]) | (np.isnan(matrix[1:]) & np.isnan(matrix[:-1]))
    first = np.flatnonzero(np.append(True, ~equal.all(axis=1) | (y[1:] != y[:-1])))
    return sample.take(first)._replace(weights=np.add.reduceat(weights, first))


def repeats_by_chance(distinct: Sample, columns: Columns) -> bool:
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


def wild_rows(sample: Sample) -> np.ndarray:
    """Mark the few targets that are three times as far from the median as all the others.

    They are not wild if there are several, and some column sets their rows apart too.
    """
    distance = np.abs(sample.y - np.median(sample.y))
    top = -np.sort(-distance)[: 2 + len(distance) // 200]
    gaps = np.flatnonzero((top[:-1] > 3 * top[1:]) & (top[1:] > 0))
    if len(distance) < 20 or not len(gaps):
        return np.zeros(len(distance), bool)
    wild, table = distance >= top[gaps[-1]], pd.DataFrame(sample.matrix)
    extreme = (table[wild].mean() - table.mean()).abs() * np.sqrt(wild.sum()) > 4 * table.std()
    alike = table == table[wild].iloc[0]
    in_one_group = alike[wild].all() & (alike.mean() < 0.02)
    return wild & (wild.sum() == 1 or not (extreme | in_one_group).any())
