"""Turn a table's columns into the bounded, standardised numbers on which rules are sought."""

from dataclasses import dataclass, field

import numpy as np

from fuzzyrepro.learn.columns import Column, Columns
from fuzzyrepro.learn.copies import Sample
from fuzzyrepro.learn.regressor.formulas import EXACT, solve
from fuzzyrepro.learn.regressor.tree import Rows

MAX_FLAGS = 12  # a column with more categories becomes one number, by a table
_FENCE = 2
_GRID = 2.0**22  # values are rounded to it, so that other units lead to the same search


@dataclass(frozen=True)
class Number:
    """A column's number, held within limits."""

    column: int
    low: float
    fill: float
    high: float

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), self.fill, values.clip(self.low, self.high))


@dataclass(frozen=True)
class Flag:
    """1 where a column holds the category with this code or, for None, is missing. Else 0."""

    column: int
    code: int | None

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.isnan(values) if self.code is None else values == self.code


@dataclass(frozen=True)
class Table:
    """Each category's effect on the target, and then a 0 for any other category."""

    column: int
    effects: np.ndarray = field(compare=False)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.effects[_codes(values)]


def _codes(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values, nan=-1).astype(int)


def _has_table(column: Column) -> bool:
    return len(column.categories or ()) > MAX_FLAGS


def count_inputs(columns: Columns) -> int:
    """Return the most inputs that the columns can give."""
    return sum((_has_table(c) or len(c.categories or "1")) + c.has_missing for c in columns)


def _number(j: int, known: np.ndarray) -> Number:
    """A number may pass its range by half, but its bulk only by the length of that bulk."""
    margin, tail = (known[-1] - known[0]) / 2, max(len(known) // 50, int(len(known) >= 10))
    low, high, first, last = known[0] - margin, known[-1] + margin, known[tail], known[-1 - tail]
    if first < last:
        low, high = (
            max(low, first - _FENCE * (last - first)),
            min(high, last + _FENCE * (last - first)),
        )
    return Number(j, low, known[len(known) // 2], high)


def _numbers_and_flags(j: int, column: Column, values: np.ndarray) -> list[Number | Flag]:
    known = np.sort(values[~np.isnan(values)])
    missing: list[Number | Flag] = [Flag(j, None)] * (0 < len(known) < len(values))
    if not len(known) or known[0] == known[-1] or _has_table(column):
        return missing
    if column.categories is None:
        return [_number(j, known), *missing]
    codes = np.unique(known[known >= 0]).astype(int).tolist()
    return [*(Flag(j, code) for code in codes[len(codes) == 2 :]), *missing]


def _effects(
    codes: np.ndarray, count: int, residuals: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each category's mean residual, shrunk by the share of it that is noise.

    Also return, for each row, what its category's effect would be without that row. Training on
    these keeps the rules from trusting the table more than it deserves on new rows.
    """
    known = weights * (codes >= 0)
    sizes, sums = (
        np.bincount(codes % (count + 1), w, count + 1) for w in (known, known * residuals)
    )
    seen, between = np.count_nonzero(sizes), np.sum(sums**2 / np.maximum(sizes, 1e-300))
    noise = max((weights @ residuals**2 - between) / max(len(codes) - seen, 1), EXACT)
    if between < noise * (seen + np.sqrt(2 * seen)):  # chance explains the differences
        return np.zeros(count + 1), np.zeros(len(codes))
    ridge = noise * len(codes) / max(between - seen * noise, EXACT)
    without = (sums[codes] - known * residuals) / (sizes[codes] - known + ridge)
    return sums / (sizes + ridge), without


class Encoding:
    """The `inputs` that a sample gives, their means and units, and the sample's `rows` in them."""

    def __init__(self, sample: Sample, columns: Columns) -> None:
        matrix, y, weights = sample
        self.inputs: list[Number | Flag | Table] = []
        for j, column in enumerate(columns):
            self.inputs += _numbers_and_flags(j, column, matrix[:, j])
        weights = weights / weights.mean()
        (self.y_mean,), (self.y_unit,) = _mean_and_unit(y[None], weights)
        self.limits = _limits(y)
        y, x = _on_grid((y - self.y_mean) / self.y_unit), self._values(matrix)
        self._choose_units(x, weights)
        if tabled := {j: len(c.categories or ()) for j, c in enumerate(columns) if _has_table(c)}:
            x = np.vstack([x, self._add_tables(tabled, matrix, Rows(self._scaled(x), y, weights))])
            self._choose_units(x, weights)
        self.rows = Rows(self._scaled(x), y, weights)

    def encode(self, matrix: np.ndarray) -> np.ndarray:
        """Return other rows in the form of `rows.x`."""
        return self._scaled(self._values(matrix))

    def to_target(self, standardised: np.ndarray) -> np.ndarray:
        return (self.y_mean + self.y_unit * standardised).clip(*self.limits)

    def _values(self, matrix: np.ndarray) -> np.ndarray:
        lines = [item(matrix[:, item.column]) for item in self.inputs]
        return np.array(lines, float).reshape(-1, len(matrix))

    def _choose_units(self, x: np.ndarray, weights: np.ndarray) -> None:
        self.means, self.units = _mean_and_unit(x, weights)
        self.units[[isinstance(item, Flag) for item in self.inputs]] = 0.5  # even if it is rare

    def _scaled(self, x: np.ndarray) -> np.ndarray:
        scaled = _on_grid((x - self.means[:, None]) / self.units[:, None])
        return np.vstack([np.ones(x.shape[1]), scaled])

    def _add_tables(self, counts: dict[int, int], matrix: np.ndarray, rows: Rows) -> np.ndarray:
        """Fit a line and each table in turn to what the others leave. Return the tables' inputs."""
        x, residuals, weights = rows.x, rows.y.copy(), rows.weights
        gram = (x * weights) @ x.T + np.eye(len(x))
        codes = {j: _codes(matrix[:, j]) for j in counts}
        effects, without = {j: np.zeros(count + 1) for j, count in counts.items()}, {}
        for _ in range(6):
            residuals -= solve(gram, x @ (weights * residuals)) @ x
            for j, count in counts.items():
                residuals += effects[j][codes[j]]
                effects[j], without[j] = _effects(codes[j], count, residuals, weights)
                residuals -= effects[j][codes[j]]
        self.inputs += [Table(j, self.y_unit * effects[j]) for j in counts]
        return self.y_unit * np.array(list(without.values()))


def _mean_and_unit(x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    span = np.ptp(x, axis=1)
    shrunk = (x - x[:, :1]) / np.where(span > 0, span, 1)[:, None]  # so that squares stay finite
    mean = shrunk @ weights / len(weights)
    unit = span * np.sqrt((shrunk - mean[:, None]) ** 2 @ weights / len(weights))
    return x[:, 0] + span * mean, np.where(unit > 0, unit, 1.0)


def _on_grid(x: np.ndarray) -> np.ndarray:
    return np.rint(x * _GRID) / _GRID


def _limits(y: np.ndarray) -> tuple[float, float]:
    """A prediction may pass the target's range by half, but not take a sign that it never has."""
    low, high = y.min() - np.ptp(y) / 2, y.max() + np.ptp(y) / 2
    return max(low, 0.0) if y.min() >= 0 else low, min(high, 0.0) if y.max() <= 0 else high
