"""Say a regressor's rules in words, with digits enough to work them by hand."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from fuzzyrepro.learn.base import Condition
from fuzzyrepro.learn.columns import Columns
from fuzzyrepro.learn.regressor.growth import DEFAULT_FIRING
from fuzzyrepro.learn.regressor.inputs import MISSING, NUMBER, Inputs
from fuzzyrepro.models.takagi_sugeno import TakagiSugeno

_WIDTH = 88
_TERMS = ("very low", "low", "medium", "high", "very high")


@dataclass(frozen=True)
class Rule:
    """One rule: its conditions, the two halves of its sentence, and its weight."""

    conditions: tuple[Condition, ...]
    premise: str
    conclusion: str
    weight: float

    @property
    def weighted_conclusion(self) -> str:
        return self.conclusion + f" WITH weight {self.weight:g}" * (self.weight != 1)

    def __str__(self) -> str:
        return f"IF {self.premise} THEN {self.weighted_conclusion}"

    __repr__ = __str__


def _rounded(value: float, scale: float) -> str:
    """Write a number to within a ten-thousandth of `scale`."""
    return f"{round(float(value), 4 - int(np.floor(np.log10(scale)))) + 0.0:.15g}"


def _wrapped(line: str) -> str:
    """Break a long line, only before an AND, a WITH or a term of a sum."""
    first, *pieces = re.split(r" (?=AND |WITH |[+-] \d)", line)
    lines = [first]
    for piece in pieces:
        if len(lines[-1]) + len(piece) >= _WIDTH:
            lines.append(" " * 7)
        lines[-1] += f" {piece}"
    return "\n".join(lines)


def _triangle(center: float, half: float, values: np.ndarray) -> np.ndarray:
    return np.maximum(1 - np.abs(values - center) / half, 0)


def _indicator(kind: int, wanted: bool, values: np.ndarray) -> np.ndarray:
    return 1.0 * ((np.isnan(values) if kind == MISSING else values == kind) == wanted)


class Wording:
    """The text of a model. The last rule of `model` is the default rule."""

    def __init__(
        self, model: TakagiSugeno, inputs: Inputs, columns: Columns, target: str, limits: np.ndarray
    ) -> None:
        self.model, self.inputs, self.columns = model, inputs, columns
        self.target, self.limits = target, limits
        self.scale = float(limits[1] - limits[0]) or abs(float(limits[0])) or 1.0
        *self.rules, self.default = map(self._rule, range(model.rules))

    def _category(self, j: int) -> str:
        kind, column = self.inputs.kinds[j], self.columns[self.inputs.sources[j]]
        return "missing" if kind == MISSING else column.categories[kind]

    def _name(self, j: int) -> str:
        name = self.columns[self.inputs.sources[j]].name
        return name if self.inputs.kinds[j] == NUMBER else f"[{name} is {self._category(j)}]"

    def _condition(self, j: int, center: float, half: float) -> Condition:
        source, kind = int(self.inputs.sources[j]), self.inputs.kinds[j]
        if kind != NUMBER:
            term = self._category(j) if center else f"not {self._category(j)}"
            return Condition(source, term, partial(_indicator, kind, bool(center)))
        marks = self.inputs.landmarks[j]
        word = _TERMS[(np.sum(center > marks) + np.sum(center >= marks)) // 2]
        corners = ", ".join(_rounded(center + side * half, half) for side in (-1, 0, 1))
        return Condition(source, f"{word} ({corners})", partial(_triangle, center, half))

    def _rule(self, i: int) -> Rule:
        centers, halves = self.model.centers[i, :-1], self.model.widths[i, :-1] / 2
        used = np.flatnonzero(np.isfinite(halves)).tolist()
        conditions = tuple(self._condition(j, centers[j], halves[j]) for j in used)
        premise = " AND ".join(f"{self.columns[c.column].name} is {c.term}" for c in conditions)
        slopes = 0 * centers if self.model.slopes is None else self.model.slopes[i, :-1]
        formula = _rounded(self.model.outputs[i] - slopes @ centers, self.scale)
        for j in np.flatnonzero(slopes).tolist():
            size = _rounded(abs(slopes[j]), self.scale / np.abs(self.inputs.limits[j]).max())
            if size != "0":
                formula += f" {'-' if slopes[j] < 0 else '+'} {size} * {self._name(j)}"
        conclusion, weight = f"{self.target} = {formula}", self.model.weights.item(i)
        return Rule(conditions, premise or "anything", conclusion, weight)

    def __str__(self) -> str:
        lines = []
        for number, rule in enumerate(self.rules, 1):
            lines += [
                _wrapped(f"{number}. IF {rule.premise}"),
                _wrapped(f"   THEN {rule.weighted_conclusion}"),
            ]
        if self.rules != [self.default]:  # a lone rule is the linear fit itself
            lines += [
                _wrapped(f"Default, always fires at {DEFAULT_FIRING}: {self.default.conclusion}"),
                "",
                "A term (a, b, c) is a triangle: 0 at a, 1 at b, 0 at c. A rule fires at the",
                "product of its terms. In the average of the outputs, each counts by its rule's",
                "firing times its weight, which is 1 where none is given.",
            ]
        low, high = (_rounded(limit, self.scale) for limit in self.limits)
        lines.append(f"The prediction is held between {low} and {high}.")
        numbers = self.inputs.kinds == NUMBER
        if not numbers.all():
            lines.append("A statement about a category, [in brackets] too, is 1 if true, else 0.")
        for j in np.flatnonzero(numbers).tolist():
            scale = np.ptp(self.inputs.limits[j]) / 10
            low, fill, high = (_rounded(limit, scale) for limit in self.inputs.limits[j])
            lines.append(f"{self._name(j)} is held between {low} and {high}; if missing, {fill}.")
        return "\n".join(lines)
