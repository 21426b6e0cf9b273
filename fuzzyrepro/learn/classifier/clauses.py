"""The conditions of the classifier's rules: what each says in words, and how far it holds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.learn.columns import OTHER, Column
from fuzzyrepro.models.partition import Partition
from fuzzyrepro.models.sentences import date

# A kernel sees a clause as four numbers: its kind and three arguments.
_RAMP, _IS, _IS_NOT = 0.0, 1.0, 2.0
_BLOCK = 264  # rows; not a power of two, whose strides would collide in the cache


def ramp_numbers(zero: float, one: float, fill: float = 0.0) -> tuple[float, float, float, float]:
    return _RAMP, zero, one, fill


@dataclass(frozen=True, eq=False)
class Variable:
    """A number that is read from one column, with the fuzzy sets that all rules share.

    A column of many categories gives a number through `shares`: for each category, the share
    of one class among its training rows. `fill` stands in for a missing or unknown value.
    """

    column: int
    name: str
    peaks: tuple[float, ...] = ()
    fill: float = 0.0
    dates: bool = False
    shares: tuple[float, ...] = ()

    @cached_property
    def breakpoints(self) -> tuple[str, ...]:
        """The peaks as text."""
        return tuple(map(date, self.peaks)) if self.dates else self.partition.breakpoints

    @property
    def partition(self) -> Partition:
        partition = Partition(np.array(self.peaks), self.name)
        partition.peaks.flags.writeable = False
        return partition

    def read(self, cells: np.ndarray) -> np.ndarray:
        if not self.shares:
            return cells
        return np.array([*self.shares, self.fill])[np.nan_to_num(cells, nan=OTHER).astype(int)]

    def as_printed(self) -> "Variable":
        """Round the peaks to the digits that the text shows."""
        peaks = np.array(self.partition.breakpoints, float)
        if self.dates and np.diff(days := np.round((peaks - 1970) * 365.2425)).min() > 1:
            peaks = 1970 + days / 365.2425
        return replace(self, peaks=tuple(peaks.tolist()))


@dataclass(frozen=True, eq=False)
class Ramp:
    """A membership that runs in a straight line from 0 at the peak `zero` to 1 at the peak `one`.

    Between neighbouring peaks that is "at least" or "at most" one set. A ramp that passes over
    other peaks names both its ends: it holds more than half where a value is nearer to `one`.
    """

    variable: Variable
    zero: int
    one: int

    @property
    def column(self) -> int:
        return self.variable.column

    @property
    def partition(self) -> Partition:
        return self.variable.partition

    @property
    def numbers(self) -> tuple[float, float, float, float]:
        peaks = self.variable.peaks
        return ramp_numbers(peaks[self.zero], peaks[self.one], self.variable.fill)

    @property
    def term(self) -> str:
        """The fuzzy set in words, with its breakpoints."""
        zero, one = self.variable.breakpoints[self.zero], self.variable.breakpoints[self.one]
        sets, rises = self.partition, self.zero < self.one
        if len(sets) == 2:  # a flag, of which neither value is low or high
            return f"{one} rather than {zero}"
        words = sets.term(self.one, len(sets) - 1) if rises else sets.term(0, self.one)
        if abs(self.one - self.zero) > 1:
            words = f"nearer {sets.term(self.one)} than {sets.term(self.zero)}"
        ends = f"0 at {zero}, 1 from {one}" if rises else f"1 up to {one}, 0 at {zero}"
        return f"{words} ({ends})"

    def __str__(self) -> str:
        return f"{self.variable.name} is {self.term}"


@dataclass(frozen=True, eq=False)
class Match:
    """A cell is, or is not, one category; or, with no `code`, is or is not missing."""

    column: int
    source: Column
    code: int | None
    negated: bool

    @property
    def numbers(self) -> tuple[float, float, float, float]:
        return _IS_NOT if self.negated else _IS, np.nan if self.code is None else self.code, 0, 0

    @property
    def term(self) -> str:
        # The quotes tell a category called "missing" or "not sure" from those words.
        categories = self.source.categories or ()
        what = "missing" if self.code is None else f'"{categories[self.code]}"'
        return f"not {what}" if self.negated else what

    def __str__(self) -> str:
        return f"{self.source.name} is {self.term}"


Clause = Ramp | Match


def variables(premises: Iterable[tuple[Clause, ...]]) -> list[Variable]:
    """Return those that the premises' ramps use, in the order of their columns."""
    found = dict.fromkeys(c.variable for p in premises for c in p if isinstance(c, Ramp))
    return sorted(found, key=lambda variable: variable.column)


def membership(clause: Clause, values: np.ndarray) -> np.ndarray:
    """Return how far a clause holds for each value of its variable, or code of its column."""
    degrees = np.ones(len(values), np.float32)
    multiply_by_degrees(degrees, np.array(values, float), np.array(clause.numbers, float))
    return degrees


@jit(inline="always")
def _degree(x: float, kind: float, a: float, b: float, fill: float) -> float:
    if kind == _RAMP:
        return min(max(((fill if np.isnan(x) else x) - a) * (1 / (b - a)), 0.0), 1.0)
    equal = np.isnan(x) if np.isnan(a) else x == a
    return 1.0 if equal == (kind == _IS) else 0.0


@jit
def multiply_by_degrees(firing: np.ndarray, values: np.ndarray, clause: np.ndarray) -> None:
    """Multiply float32 firings by a clause's memberships."""
    kind, a, b, fill = clause[0], clause[1], clause[2], clause[3]
    for i in range(len(values)):
        # Rounding to steps of 2^-23 wipes out the last bits, which depend on the column's unit.
        firing[i] *= np.float32(1 + _degree(values[i], kind, a, b, fill)) - np.float32(1)


@jit
def add_up(
    matrix: np.ndarray,
    columns: np.ndarray,
    sources: np.ndarray,
    clauses: np.ndarray,
    ends: np.ndarray,
    points: np.ndarray,
    totals: np.ndarray,
    winners: np.ndarray,
) -> None:
    """Fill in each row's totals, points[0] + firing @ points[1:], and the place of the highest.

    Rule r has the clauses from ends[r] to ends[r + 1], and clause c reads the matrix's column
    columns[sources[c]]. `totals` may have no rows, if only the winners are wanted. Rows go in
    blocks that stay in cache.
    """
    base, points = points[0], points[1:]
    firing, by_column = np.empty(_BLOCK), np.empty((len(columns), _BLOCK))
    sums, highest = np.empty((len(base), _BLOCK)), np.empty(_BLOCK)
    for start in range(0, len(matrix), _BLOCK):
        block = matrix[start : start + _BLOCK]
        for i in range(len(block)):
            for j in range(len(columns)):
                by_column[j, i] = block[i, np.uint64(columns[j])]  # unsigned indices are faster
        for k in range(len(base)):
            for i in range(len(block)):
                sums[k, i] = base[k]
        for r in range(len(points)):
            for i in range(len(block)):
                firing[i] = 1.0
            for c in range(ends[r], ends[r + 1]):
                values = by_column[sources[c]]
                kind, a, b, fill = clauses[c, 0], clauses[c, 1], clauses[c, 2], clauses[c, 3]
                for i in range(len(block)):
                    firing[i] *= _degree(values[i], kind, a, b, fill)
            for k in range(len(base)):
                score = points[r, k]
                if score != 0:
                    for i in range(len(block)):
                        sums[k, i] += firing[i] * score
        best = winners[start:]
        for k in range(len(base)):
            for i in range(len(block)):
                ahead = (k == 0) | (sums[k, i] > highest[i])
                highest[i], best[i] = (sums[k, i], k) if ahead else (highest[i], best[i])
            for i in range(len(block) if len(totals) else 0):
                totals[start + i, k] = sums[k, i]
