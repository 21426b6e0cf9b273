"""The numbers of a named model that tuning may turn, as one vector."""

from math import floor, isfinite, log10

import numpy as np
from msgspec.structs import replace

from fuzzyrepro.models.formats.system import System, span
from fuzzyrepro.models.words import Description, Formula, Input

CLOSEST = 1e-3  # the least distance between two breakpoints, as a share of their range


class Knobs:
    """Converts between a model and a vector: its breakpoints, then its formulas.

    Sets that share a breakpoint keep sharing it, and an input's breakpoints are sorted as they
    are put back. So any vector gives words in the same order, with the same overlaps. A formula
    is its value in the middle of the inputs' ranges and its slopes, which hardly interact.
    The vector is scaled so that `start` is all ones, and a step of 1 crosses a whole range.

    `seen` gives the range of each input in the data, and `targets` that of the output.
    """

    def __init__(
        self, model: Description, seen: dict[str, tuple[float, float]], targets: tuple[float, ...]
    ) -> None:
        self.model, system = model, System.of(model)
        ranges = {item.name: span(item, with_limits=False) for item in model.inputs}
        ranges |= {name: ends for name, ends in seen.items() if ends[0] < ends[1]}
        self.middles = {name: (low + high) / 2 for name, (low, high) in ranges.items()}
        self.lengths = {name: high - low for name, (low, high) in ranges.items()}
        reach = (*system.reach(system.outputs[0]), *targets)
        self.height = max(reach) - min(reach)
        knobs = []  # each one's value, lowest, highest and scale

        asked = {name for rule in model.rules for name in rule.conditions}
        self.points: dict[str, list[float]] = {}
        for item in model.inputs:
            points = sorted({c for corners in item.sets.values() for c in corners if isfinite(c)})
            if points and item.name in asked and not (item.table or item.is_flag):
                self.points[item.name] = points
                low, high = _room(item, points, ranges[item.name], item.name in seen)
                least = self._spacing(item.name)
                knobs += [(p, low, high - least[-1], high - low) for p in points - least]

        self.formulas = {rule.name or i: rule.formula for i, rule in enumerate(model.rules)}
        for formula in self.formulas.values():
            value = self._in_the_middle(formula)
            low, high = value - self.height, value + self.height
            if not formula.slopes and model.shared == Formula():
                low, high = max(low, model.limits[0]), min(high, model.limits[1])
            knobs.append((value, low, high, self.height))
        self.first_slope = len(knobs)
        for formula in (model.shared, *self.formulas.values()):
            for name, slope in formula.slopes.items():
                steep = self.height / self.lengths[name]
                knobs.append((slope, slope - 2 * steep, slope + 2 * steep, steep))

        table = np.array(knobs)
        self.values, self.scales, self.start = table[:, 0], table[:, 3], np.ones(len(table))
        room = (table[:, 1:3] - table[:, :1]) / table[:, 3:]
        self.bounds = 1 + room.clip([-np.inf, 0], [0, np.inf])  # around the start, to the last bit
        self.breakpoints = sum(map(len, self.points.values()))

    def _in_the_middle(self, formula: Formula) -> float:
        return formula.constant + sum(s * self.middles[n] for n, s in formula.slopes.items())

    def _spacing(self, name: str) -> np.ndarray:
        """Return the least distance of each breakpoint from the first."""
        gaps = np.diff(self.points[name], prepend=self.points[name][0])
        return np.cumsum(gaps.clip(max=CLOSEST * self.lengths[name]))

    def turned(self, vector: np.ndarray, digits: int | None = None) -> Description:
        """Return the model of a vector, with each number rounded to `digits` of its range."""

        def rounded(value: float, scale: float) -> float:
            return value if digits is None else round(value, digits - floor(log10(scale)))

        values = (self.values + (vector - 1) * self.scales).tolist()
        numbers, slopes = iter(values), iter(values[self.first_slope :])
        inputs = self.model.by_name()
        for name, old in self.points.items():
            exact = (np.sort([next(numbers) for _ in old]) + self._spacing(name)).tolist()
            new = [rounded(point, self.lengths[name]) for point in exact]
            moved = dict(zip(old, new if len(set(new)) == len(new) else exact, strict=True))
            sets = {w: [moved.get(c, c) for c in cs] for w, cs in inputs[name].sets.items()}
            ends = [*inputs[name].range, *moved.values()]
            inputs[name] = replace(inputs[name], sets=sets, range=(min(ends), max(ends)))

        def formula(old: Formula, in_the_middle: float) -> Formula:
            new = {n: rounded(next(slopes), self.height / self.lengths[n]) for n in old.slopes}
            constant = in_the_middle - self._in_the_middle(Formula(0, new))
            return Formula(rounded(constant, self.height), new)

        shared = formula(self.model.shared, self._in_the_middle(self.model.shared))
        formulas = {key: formula(old, next(numbers)) for key, old in self.formulas.items()}
        rules = [replace(r, formula=formulas[r.name or i]) for i, r in enumerate(self.model.rules)]
        return replace(self.model, inputs=inputs.values(), rules=rules, shared=shared)


def _room(
    item: Input, points: list[float], ends: tuple[float, float], from_data: bool
) -> tuple[float, float]:
    """Return how far an input's breakpoints may go: over its range, and always where they are.

    Without data, a range that ends at a breakpoint is taken to reach half as far again.
    """
    low, high = ends
    more = 0 if from_data else (high - low) / 2
    low, high = low - more * (points[0] <= low), high + more * (points[-1] >= high)
    low, high = min(max(low, item.limits[0]), points[0]), max(min(high, item.limits[1]), points[-1])
    return (low, high) if low < high else (low - 1, high + 1)
