"""Every condition that a rule may use, and a fast estimate of what each would gain."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from itertools import combinations

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.learn.classifier.clauses import Clause, Match, Ramp, Variable, multiply_by_degrees
from fuzzyrepro.learn.classifier.peaks import find_jumps, place_peaks, spread
from fuzzyrepro.learn.classifier.shares import MANY
from fuzzyrepro.learn.columns import OTHER, Column

BINS = 32  # the search sees a column in this many steps; weights are fitted on exact values
COMMON = 0.02  # the part of the rows that earns one of many categories conditions of its own
RIDGE = 0.004  # the penalty on the squared scores of any rule
STEEPNESS_RIDGE = 0.02  # and its rise with each condition's squared steepness

Premise = tuple[int, ...]  # the numbers of a rule's conditions, in order


class Candidates:
    """The conditions on offer for some training rows.

    Condition number ``c`` is entry ``c % width`` on input ``c // width``: a column, or one of
    the `shares`. An input that offers fewer than `width` has gaps, which are never `allowed`.
    Conditions come in pairs: ``c ^ 1`` is the opposite of ``c``.
    """

    input_price = 0.0  # what the first use of an input must save in loss

    def __init__(
        self,
        matrix: np.ndarray,
        labels: np.ndarray,
        columns: Sequence[Column],
        shares: Iterable[tuple[Variable, np.ndarray]] = (),
    ) -> None:
        plain = [Variable(j, c.name, dates=c.kind == "date") for j, c in enumerate(columns)]
        variables, values = zip(*zip(plain, matrix.T, strict=True), *shares, strict=True)
        self.values = np.array(values)
        self.sources = np.array([variable.column for variable in variables])
        self.bins = np.empty(self.values.T.shape, np.uint8)
        offers, self._typical = [], []
        for j, variable in enumerate(variables):
            column = columns[variable.column]
            offer, self.bins[:, j], typical = _offer(variable, column, self.values[j], labels)
            offers.append(offer)
            self._typical.append(typical)
        self.clauses = [list(offer) for offer in offers]
        self.width = max(2, *map(len, offers))
        shape = (len(offers), self.width)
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

    def move_peaks(self, j: int, moved: Variable) -> None:
        """Give an input's ramps other peaks, as many as before."""
        self.clauses[j] = [
            replace(c, variable=moved) if isinstance(c, Ramp) else c for c in self.clauses[j]
        ]
        self._tabulate(j)

    def on_rows(self, rows: np.ndarray) -> "Candidates":
        """Return the same conditions, for some of the rows."""
        subset = copy(self)
        subset.values, subset.bins = self.values.take(rows, axis=1), self.bins[rows]
        return subset

    def stricter(self, ridge_factor: float, input_price: float) -> "Candidates":
        """Return the same conditions, with higher penalties."""
        strict = copy(self)
        strict.ridges, strict.input_price = ridge_factor * self.ridges, input_price
        return strict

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
        """Mark what may join a premise: on each column, one rising and one falling ramp.

        Nothing may follow a condition that settles its column, such as ``soil is "clay"``.
        """
        allowed = self.offered.copy()
        for number in premise:
            j, i = divmod(number, self.width)
            allowed[j, i] = False
            if self.slopes[j, i]:
                allowed[j] &= self.slopes[j] != self.slopes[j, i]
            if self._settles(number):
                allowed[self.sources == self.sources[j]] = False
        return allowed.ravel()

    def joined(self, premise: Premise, number: int) -> Premise:
        """Add a condition, and drop those that it makes needless."""
        if self._settles(number):
            premise = tuple(
                n for n in premise if self.clause(n).column != self.clause(number).column
            )
        return tuple(sorted((*premise, number)))

    def _settles(self, number: int) -> bool:
        return isinstance(clause := self.clause(number), Match) and not clause.negated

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
    variable: Variable, column: Column, values: np.ndarray, labels: np.ndarray
) -> tuple[dict[Clause, float], np.ndarray, np.ndarray]:
    """Return a column's conditions with their steepness, each row's bin, and each bin's mean.

    Steepness is 1 for a category, a ramp over the whole partition, or a ramp across a jump.
    """
    j, missing = variable.column, np.isnan(values)
    categorical = column.categories is not None and not variable.shares
    if categorical and len(column.categories or ()) > MANY:  # the shares speak for the rare ones
        codes, counts = np.unique(values[~missing], return_counts=True)
        values = np.where(np.isin(values, codes[counts < COMMON * len(values)]), OTHER, values)
    distinct, positions, counts = np.unique(
        values[~missing], return_inverse=True, return_counts=True
    )
    offer: dict[Clause, float] = {}
    if missing.any() and len(distinct):
        offer |= {Match(j, column, None, negated): 1 for negated in (False, True)}
    bin_of = np.arange(len(distinct))
    if categorical and len(distinct) > 1:
        known = [int(code) for code in distinct if code != OTHER]
        each_others_opposite = len(known) == len(distinct) == 2 and not missing.any()
        negations = (False,) if each_others_opposite else (False, True)
        offer |= {Match(j, column, code, negated): 1 for code in known for negated in negations}
    elif len(distinct) > 1:
        scale, jumps = spread(distinct, counts), find_jumps(positions, counts, labels[~missing])
        peaks = place_peaks(scale, jumps)
        median = distinct[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
        fill = variable.fill if variable.shares else float(median)
        variable = replace(variable, peaks=tuple(distinct[peaks].tolist()), fill=fill)
        for low, high in combinations(range(len(peaks)), 2):
            at_jump = high == low + 1 and peaks[low] in jumps
            steepness = 1 if at_jump else (len(peaks) - 1) / (high - low)
            offer |= {Ramp(variable, *ends): steepness for ends in ((low, high), (high, low))}
        if len(distinct) > BINS:
            steps = np.round(scale * BINS) + np.searchsorted(sorted(jumps), bin_of)
            bin_of = np.unique(steps, return_inverse=True)[1]
            distinct = distinct.clip(variable.peaks[0], variable.peaks[-1])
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
