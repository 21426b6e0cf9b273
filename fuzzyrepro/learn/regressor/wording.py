"""Turn a tree into a model of words and round numbers, in the table's units."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil, floor, inf, log10
from statistics import mode
from typing import Any

import numpy as np

from fuzzyrepro.learn.columns import Column, Columns
from fuzzyrepro.learn.regressor.encoding import Encoding, Flag, Number, Table
from fuzzyrepro.learn.regressor.formulas import EXACT, Fit, Gram
from fuzzyrepro.learn.regressor.tree import Tree
from fuzzyrepro.models.takagi_sugeno import TakagiSugeno
from fuzzyrepro.models.words import Formula, Input, Rule, Words

_WORDS = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "medium", "high", "very high"),
}
_DAYS = 365.2425
_SLACK = 0.03  # the coarsest step of a formula's numbers, in units of its typical error


def rounded(value: float, within: float, how: Callable[[float], int] = round) -> float:
    """Round to a multiple of the largest power of ten that is at most `within`."""
    power = floor(log10(max(within, 1e-300)) + 1e-6)
    return float(f"{how(round(float(value) / 10.0**power, 3))}e{power}")


def _rounded_in(column: Column, value: float, within: float, how: Callable = round) -> float:
    if column.kind == "date":
        return 1970 + rounded((value - 1970) * _DAYS, within * _DAYS, how) / _DAYS
    return rounded(value, within, how)


def _shared_and_own(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """Return the formula that prints once, and what each rule adds to it.

    A group's commonest slopes join the shared ones. The tree adds up its groups, whereas
    Takagi-Sugeno rules are averaged, so each rule's formula is multiplied by their number.
    """
    formulas, paths = tree.formulas(), [tree.path(leaf) for leaf in tree.leaves()]
    own = np.array([formulas[[node for node, _, _ in path]].sum(axis=0) for path in paths])
    groups = np.array([path[0][1] if path else 0 for path in paths])  # by their first ramp
    for group in set(groups):
        common = np.array([0, *map(mode, own[groups == group, 1:].T)])
        own[groups == group] -= common
        formulas[0] += common
    return formulas[0], own * len(set(groups))


class Wording:
    """Rounds the ramps, solves for the formulas again, and rounds those. The result is `model`."""

    def __init__(self, encoding: Encoding, fit: Fit, columns: Columns, target: str) -> None:
        self.encoding, self.columns, rows = encoding, columns, encoding.rows
        self.means, self.units = np.append(0, encoding.means), np.append(1, encoding.units)
        self.points = {j: self._breakpoints(fit.tree, j) for j in set(fit.tree.inputs.tolist())}
        ends = fit.tree.ends.copy()
        for j, points in self.points.items():
            ends[fit.tree.ramps_of(j)] = (points.reshape(-1, 2) - self.means[j]) / self.units[j]
        self.tree = tree = Gram(replace(fit.tree, ends=ends), rows).fit(fit.penalty).tree
        error = np.sqrt(np.mean((rows.y - tree.predict(rows.x)) ** 2) + EXACT / 1e4)
        self.slack = _SLACK * encoding.y_unit * error
        self.inputs = {j: self._input(j) for j in range(1, len(rows.x))}

        shared, own = (encoding.y_unit * part for part in _shared_and_own(tree))
        shared[0] += encoding.y_mean
        if not shared[1:].any():
            own[:, 0], shared[0] = own[:, 0] + shared[0], 0
        each = zip(tree.leaves(), own, strict=True)
        rules = [self._rule(leaf, formula) for leaf, formula in each]
        low, high = encoding.limits
        if within := (high - low) / 20:
            low, high = rounded(low, within, floor), rounded(high, within, ceil)
        self.model = TakagiSugeno.from_rules(
            self._in_column_order(),
            [rule for rule in rules if rule],
            target,
            shared=self._formula(shared, tree.centres[0]),
            limits=(low, high),
            otherwise=rounded(encoding.y_mean, self.slack),
        )

    def _column(self, j: int) -> Column:
        return self.columns[self.encoding.inputs[j - 1].column]

    def _values(self, j: int) -> np.ndarray:
        return self.means[j] + self.units[j] * np.unique(self.encoding.rows.x[j])

    def _breakpoints(self, tree: Tree, j: int) -> np.ndarray:
        """Round the ends of an input's ramps, which stay in order and within its values."""
        ends, column = self.means[j] + self.units[j] * tree.ends[tree.ramps_of(j)], self._column(j)
        values, widths = self._values(j), np.diff(ends).ravel()
        points = []
        for (start, end), width in zip(ends, widths, strict=True):
            within = width / (1000 if len(values) == 2 else 10)
            low = _rounded_in(column, values[0], within, ceil)
            high = _rounded_in(column, values[-1], within, floor)
            points += [min(max(_rounded_in(column, p, within), low), high) for p in (start, end)]
        for k in range(1, len(widths)):  # where two ramps now overlap, the longer gives way
            if points[2 * k - 1] > points[2 * k]:
                points[2 * k - 1] = points[2 * k] = points[2 * k - (widths[k] > widths[k - 1])]
        return np.array(points)

    def _input(self, j: int) -> Input:
        item, column = self.encoding.inputs[j - 1], self._column(j)
        sets: dict[str, Any] = {}
        categories = column.categories or ()
        if isinstance(item, Flag):
            category = None if item.code is None else categories[item.code]
            return Input.flag(column.name, category, categories)
        if j in self.points:
            corners = [-inf, -inf, *self.points[j].tolist(), inf, inf]
            words = _WORDS[len(corners) // 2 - 1]
            if isinstance(item, Number) and len(self._values(j)) == len(words) == 2:
                words = tuple(map(column.spell, corners[2:4]))
            sets = {word: tuple(corners[2 * i : 2 * i + 4]) for i, word in enumerate(words)}
        if isinstance(item, Table):
            table = {c: rounded(item.effects[k], self.slack) for k, c in enumerate(categories)}
            return Input(column.name, sets, table=table, fill=0)
        within = (item.high - item.low) / 20
        low = _rounded_in(column, item.low, within, floor)
        high = _rounded_in(column, item.high, within, ceil)
        lengths = np.diff(self.points.get(j, []))[::2]
        fill = _rounded_in(column, item.fill, lengths.min(initial=self.units[j]) / 30)
        span, dates = (column.low, column.high), column.kind == "date"
        return Input(column.name, sets, span, (low, high), fill, dates=dates)

    def _in_column_order(self) -> list[Input]:
        """List an input for every column, used or not, and then the flags that the rules use."""
        used = {*self.tree.inputs, *self.tree.terms[:, 1]}
        made = {item.name: item for j, item in self.inputs.items() if j in used}
        unused = (Input(c.name, table=dict.fromkeys(c.categories or (), 0)) for c in self.columns)
        return list(({item.name: item for item in unused} | made).values())

    def _formula(self, formula: np.ndarray, centre: np.ndarray) -> Formula:
        """Round the slopes. The constant makes up for that at the centre of the rule."""
        constant, slopes = formula[0] + formula @ centre, {}
        for j in (np.flatnonzero(formula[1:]) + 1).tolist():
            if slope := rounded(formula[j] / self.units[j], self.slack / self.units[j]):
                slopes[self.inputs[j].name] = slope
                constant -= slope * (self.means[j] + self.units[j] * centre[j])
        return Formula(rounded(constant, self.slack), slopes)

    def _rule(self, leaf: int, formula: np.ndarray) -> Rule | None:
        """Each ramp on the way to a leaf rules out the words on one side. None may be left."""
        tree, items = self.tree, self.encoding.inputs
        words: dict[int, list[str]] = {}
        for _, k, above in tree.path(leaf):
            j = int(tree.inputs[k])
            every, cut = list(self.inputs[j].sets), 1 + tree.ramps_of(j).tolist().index(k)
            side = every[cut:] if above else every[:cut]
            words[j] = [word for word in words.get(j, every) if word in side]
        if not all(words.values()):
            return None
        flags = {j: i.column for j, i in enumerate(items, 1) if isinstance(i, Flag)}
        true = {flags[j]: j for j in words if j in flags and not words[j][0].startswith("not ")}
        settled = [j for j, column in flags.items() if j in words or column in true]
        formula[0] += formula[settled] @ tree.centres[leaf, settled]
        formula[settled] = 0
        conditions: dict[str, Words] = {
            self.inputs[j].name: (run[0], run[-1])
            for j, run in words.items()
            if j not in flags or true.get(flags[j], j) == j  # "is clay" implies "is not loam"
        }
        return Rule(conditions, self._formula(formula, tree.centres[leaf]))
