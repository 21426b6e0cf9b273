"""The rows to learn from: copies become weights, and wild targets are left out."""

import warnings

import numpy as np
import pandas as pd

from fuzzyrepro.learn.columns import Columns
from fuzzyrepro.learn.copies import Sample, separate_cases


def draw(given: Sample, columns: Columns, most: int, rng: np.random.Generator) -> Sample:
    """Return at most `most` cases in a random order, whatever their given order."""
    sample = separate_cases(given, columns, most)
    sample = sample.take(rng.permutation(len(sample.y))[:most])
    if (wild := wild_rows(sample)).any():
        values = ", ".join(f"{value:g}" for value in np.sort(sample.y[wild])[:5])
        warnings.warn(
            f"the rules leave out targets that lie far from all others: {values}", stacklevel=3
        )
    return sample.take(~wild)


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
