"""Where to put the peaks of a column's fuzzy sets."""

import numpy as np
from scipy.special import chdtri

SETS = 7
MAX_JUMPS = 2  # each may add one set
ABRUPT = 12  # how many times the change at a jump exceeds the change one window away
JUMP_LEVEL = 0.001  # about the chance of finding a jump in a column that has none


def spread(distinct: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Place a column's sorted values from 0 to 1, half by their rank and half by their size.

    Even steps on this scale serve both a skewed column's crowd and its tail. The outer 1% of
    the rows on each side lie at 0 and 1, so that an outlier stretches nothing.
    """
    rows_below = counts.cumsum()
    first, last = np.searchsorted(rows_below, np.array([0.01, 0.99]) * rows_below[-1])
    if first == last:
        first, last = 0, len(distinct) - 1
    scales = (distinct, rows_below - counts / 2)
    rank_and_size = sum(np.interp(scale, scale[[first, last]], [0, 0.5]) for scale in scales)
    return np.round(rank_and_size, 9)  # so that the column's unit cannot decide a tie


def find_jumps(positions: np.ndarray, counts: np.ndarray, labels: np.ndarray) -> list[int]:
    """Return each i at which the classes change abruptly from distinct value i to i + 1.

    `positions` gives each row's distinct value. A chi-squared test compares the √n rows on
    either side of each gap, a window so short that a gradual change passes unnoticed.
    """
    window = max(10, round(len(labels) ** 0.5))
    rows_below = np.append(0, counts.cumsum())
    gap = np.arange(1, len(counts))
    start = np.maximum(np.searchsorted(rows_below, rows_below[gap] - window, "right") - 1, 0)
    stop = np.minimum(np.searchsorted(rows_below, rows_below[gap] + window), len(counts))
    left, right = rows_below[gap] - rows_below[start], rows_below[stop] - rows_below[gap]
    statistic = np.zeros(len(gap))
    classes = np.flatnonzero(np.bincount(labels))
    for k in classes:
        below = np.append(0, np.bincount(positions[labels == k], minlength=len(counts)).cumsum())
        a, b = below[gap] - below[start], below[stop] - below[gap]
        statistic += (a / left - b / right) ** 2 * left * right / np.maximum(a + b, 1)
    beside = np.pad(statistic, 1)
    statistic[statistic < ABRUPT * np.maximum(beside[start], beside[stop])] = 0
    jumps: list[int] = []
    threshold = chdtri(max(1, len(classes) - 1), JUMP_LEVEL / len(gap))
    while len(jumps) < MAX_JUMPS and statistic.max() > threshold:
        jumps.append(i := int(statistic.argmax()))
        statistic[(start < gap[i]) & (gap[i] < stop)] = 0
    return jumps


def place_peaks(scale: np.ndarray, jumps: list[int]) -> np.ndarray:
    """Return the positions of values at even steps of the `scale`, and beside each jump."""
    chosen = np.arange(len(scale))
    if len(scale) > SETS:
        first = np.searchsorted(scale, 0, "right") - 1
        steps = np.linspace(0, 1, SETS)
        for i in jumps:  # a jump's two peaks replace the nearest one
            steps = np.delete(steps, np.abs(steps - scale[i]).argmin())
        even = [first + np.abs(scale[first:] - step).argmin() for step in steps]
        chosen = np.unique([*even, *jumps, *(i + 1 for i in jumps)])
    return chosen
