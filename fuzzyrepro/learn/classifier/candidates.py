"""Every condition that a rule may use, and a fast estimate of what each would gain."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import combinations

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.learn.classifier.clauses import Clause, Match, Ramp, multiply_by_degrees
from fuzzyrepro.learn.classifier.peaks import find_jumps, place_peaks, spread
from fuzzyrepro.learn.columns import Column
from fuzzyrepro.models.partition import Partition

BINS = 32  # the search sees a column in this many steps; weights are fitted on exact values
RIDGE = 0.004  # the penalty on the squared scores of any rule
STEEPNESS_RIDGE = 0.02  # and its rise with each condition's squared steepness

Premise = tuple[int, ...]  # the numbers of a rule's conditions, in order


class Candidates:
    """The conditions on offer for some training rows.

    Condition number ``c`` is entry ``c % width`` on column ``c // width``. A column that
    offers fewer than `width` has gaps, which are never `allowed`. Conditions come in pairs:
    ``c ^ 1`` is the opposite of ``c``.
    """

    def __init__(self, matrix: np.ndarray, labels: np.ndarray, columns: Sequence[Column]) -> None:
        self.values = np.array(matrix.T, order="C")
        self.bins = np.empty(matrix.shape, np.uint8)
        offers, self._typical = [], []
        for j, (column, values) in enumerate(zip(columns, self.values, strict=True)):
            offer, self.bins[:, j], typical = _offer(j, column, values, labels)
            offers.append(offer)
            self._typical.append(typical)
        self.clauses = [list(offer) for offer in offers]
        self.width = max(2, *map(len, offers))
        shape = (len(columns), self.width)
        self.degrees = np.zeros((*shape, max(map(len, self._typical))), np.float32)
        self.squares, self.numbers = self.degrees.copy(), np.zeros((*shape, 4))
        ridges, slopes = np.zeros(shape, np.float32), np.zeros(shape, np.int8)
        for j, offer in enumerate(offers):
            self._tabulate(j)
            for i, (clause, steepness) in enumerate(offer.items()):
                ridges[j, i] = STEEPNESS_RIDGE * steepness**2
                if isinstance(clause, Ramp):
                    slopes[j, i] = 1 if clause.zero < clause.one else -1
        self.ridges, self.slopes, self.offered = ridges.ravel(), slopes, ridges > 0

    def _tabulate(self, j: int) -> None:
        """Work out the membership of each of a column's conditions in each of its bins."""
        for i, clause in enumerate(self.clauses[j]):
            self.numbers[j, i], self.degrees[j, i] = clause.numbers, 1
            multiply_by_degrees(self.degrees[j, i], self._typical[j], self.numbers[j, i])
        self.squares[j] = self.degrees[j] ** 2

    def move_peaks(self, j: int, partition: Partition) -> None:
        """Give a column's ramps other peaks, as many as before."""
        self.clauses[j] = [
            replace(c, partition=partition) if isinstance(c, Ramp) else c for c in self.clauses[j]
        ]
        self._tabulate(j)

    def on_rows(self, rows: np.ndarray) -> "Candidates":
        """Return the same conditions, for some of the rows."""
        subset = copy(self)
        subset.values, subset.bins = self.values.take(rows, axis=1), self.bins[rows]
        return subset

    def stiffened(self, factor: float) -> "Candidates":
        """Return the same conditions, with `factor` times the ridge."""
        stiff = copy(self)
        stiff.ridges = factor * self.ridges
        return stiff

    def clause(self, number: int) -> Clause:
        return self.clauses[number // self.width][number % self.width]

    def firing(self, premise: Premise) -> np.ndarray:
        """Return the product of a premise's memberships in each row."""
        firing = np.ones(len(self.bins), np.float32)
        for number in premise:
            j, i = divmod(number, self.width)
            multiply_by_degrees(firing, self.values[j], self.numbers[j, i])
        return firing

    def ridge(self, premise: Premise) -> float:
        """Return the penalty on a rule's squared scores. Steep ramps fit noise, so pay more."""
        return RIDGE + sum(float(self.ridges[number]) for number in premise)

    def allowed(self, premise: Premise) -> np.ndarray:
        """Mark what may join a premise: on each column, one rising and one falling ramp."""
        allowed = self.offered.copy()
        for number in premise:
            j, i = divmod(number, self.width)
            allowed[j, i] = False
            if self.slopes[j, i]:
                allowed[j] &= self.slopes[j] != self.slopes[j, i]
        return allowed.ravel()

    def parabolas(
        self, premise: Premise, gradient: np.ndarray, curvature: np.ndarray, scale: float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the loss's slope G and curvature H in the score of each longer premise.

        The arguments are outputs x rows, and the results outputs x conditions. The best score
        is -G / H, and gains G² / 2H. The base score is taken to adjust along with it, and
        `scale` multiplies the ridge.
        """
        outputs = len(gradient)
        sums = np.zeros((len(self.values), self.degrees.shape[2], 3 * outputs), np.float32)
        _sum_by_bin(self.bins, self.firing(premise), gradient, curvature, sums)
        linear = (self.degrees @ sums[:, :, : 2 * outputs]).reshape(-1, 2 * outputs).T.copy()
        square = (self.squares @ sums[:, :, 2 * outputs :]).reshape(-1, outputs).T
        slope, cross = linear[:outputs], linear[outputs:]
        mean = cross / (curvature.sum(axis=1, keepdims=True) + 1e-6)
        slope -= mean * gradient.sum(axis=1, keepdims=True)
        ridge = scale * (self.ridge(premise) + self.ridges)
        return slope, np.maximum(square - mean * cross, 0) + ridge


def _offer(
    j: int, column: Column, values: np.ndarray, labels: np.ndarray
) -> tuple[dict[Clause, float], np.ndarray, np.ndarray]:
    """Return a column's conditions with their steepness, each row's bin, and each bin's mean.

    Steepness is 1 for a category, a ramp over the whole partition, or a ramp across a jump.
    """
    missing = np.isnan(values)
    distinct, positions, counts = np.unique(
        values[~missing], return_inverse=True, return_counts=True
    )
    offer: dict[Clause, float] = {}
    if missing.any() and len(distinct):
        offer |= {Match(j, column, None, negated): 1 for negated in (False, True)}
    bin_of = np.arange(len(distinct))
    if column.categories is not None and len(distinct) > 1:
        codes = [int(code) for code in distinct if code >= 0]
        each_others_opposite = len(codes) == len(distinct) == 2 and not missing.any()
        negations = (False,) if each_others_opposite else (False, True)
        offer |= {Match(j, column, code, negated): 1 for code in codes for negated in negations}
    elif len(distinct) > 1:
        scale, jumps = spread(distinct, counts), find_jumps(positions, counts, labels[~missing])
        partition, below_jumps = place_peaks(distinct, scale, jumps, column.name)
        median = distinct[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
        for low, high in combinations(range(len(partition)), 2):
            at_jump = high == low + 1 and low in below_jumps
            steepness = 1 if at_jump else (len(partition) - 1) / (high - low)
            for zero, one in ((low, high), (high, low)):
                offer[Ramp(j, partition, zero, one, float(median))] = steepness
        if len(distinct) > BINS:
            steps = np.round(scale * BINS) + np.searchsorted(sorted(jumps), bin_of)
            bin_of = np.unique(steps, return_inverse=True)[1]
            distinct = distinct.clip(partition.peaks[0], partition.peaks[-1])
    typical = np.bincount(bin_of, distinct * counts) / np.bincount(bin_of, counts)
    bins = np.full(len(values), len(typical))
    bins[~missing] = bin_of[positions]
    return offer, bins, np.append(typical, np.nan)


@jit
def _sum_by_bin(
    bins: np.ndarray,
    firing: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Sum a g, a h and a² h over the rows in each bin of each column, for a firing a."""
    outputs = len(gradient)
    terms = np.empty(3 * outputs, np.float32)
    for i in range(len(firing)):
        a = firing[i]
        if a == 0:
            continue
        for k in range(outputs):
            terms[k] = a * gradient[k, i]
            terms[outputs + k] = a * curvature[k, i]
            terms[2 * outputs + k] = a * a * curvature[k, i]
        if outputs == 1:  # the commonest case, which is much faster with no inner loop
            first, second, third = terms[0], terms[1], terms[2]
            for j in range(len(sums)):
                b = bins[i, j]
                sums[j, b, 0] += first
                sums[j, b, 1] += second
                sums[j, b, 2] += third
        else:
            for j in range(len(sums)):
                b = bins[i, j]
                for t in range(len(terms)):
                    sums[j, b, t] += terms[t]
