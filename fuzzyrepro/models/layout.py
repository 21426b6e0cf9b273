"""Lay a named model, and the rows that it is asked about, out as the arrays of eqs. 1-3.

The paper knows only symmetric triangles, and that is enough. Measure how far x lies from the top
of a trapezoid, in lengths of the side that it is on. Its membership is then that of the distance
in the triangle of centre 0 and width 2. So each set in use becomes one more column.
"""

import warnings
from collections import Counter
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.models.words import Description, Formula, Input, Rule

MAX_CELLS = 20_000_000  # rules times columns


class Rules(NamedTuple):
    """The arguments of `infer`."""

    centers: np.ndarray
    widths: np.ndarray
    outputs: np.ndarray
    slopes: np.ndarray
    weights: np.ndarray


class Reading(NamedTuple):
    """How to make `infer`'s columns: first one per input in use, then one per set in use."""

    sources: np.ndarray  # each input's column
    holds: np.ndarray  # its lower and upper limit, its fill, and its number for other categories
    starts: np.ndarray  # where its categories start in `table`
    table: np.ndarray
    owners: np.ndarray  # each set's input
    sides: np.ndarray  # the ends of its top, and 1 over the lengths of its sides


def as_it_is(inputs: int) -> Reading:
    """Return the reading of the paper's models, which take each column as it is."""
    holds, none = np.tile([-inf, inf, nan, 0.0], (inputs, 1)), np.empty(0, np.int64)
    starts = np.zeros(inputs + 1, np.int64)
    return Reading(np.arange(inputs), holds, starts, np.empty(0), none, np.empty((0, 4)))


def lay_out(model: Description) -> tuple[Reading, Rules, np.ndarray]:
    """Return the reading, the rules, and the shared slopes followed by the shared constant."""
    used, columns = model.used(), {name: j for j, name in enumerate(model.categories())}
    inputs = [item for item in model.inputs if item.name in used]
    place = {item.name: j for j, item in enumerate(inputs)}
    asked = dict.fromkeys(pair for rule in model.rules for pair in rule.conditions.items())
    sets = {pair: len(inputs) + k for k, pair in enumerate(asked)}
    if len(model.rules) * (len(inputs) + len(sets)) > MAX_CELLS:
        raise ValueError(f"rules times inputs and sets is limited to {MAX_CELLS:,}")

    def numbers(formula: Formula) -> list[float]:
        return [*(formula.slopes.get(item.name, 0.0) for item in inputs), formula.constant]

    widths = np.full((len(model.rules), len(inputs) + len(sets)), inf)
    for i, rule in enumerate(model.rules):
        widths[i, [sets[pair] for pair in rule.conditions.items()]] = 2.0
    formulas = np.array([numbers(rule.formula) for rule in model.rules])
    weights = np.array([rule.weight for rule in model.rules])
    rules = np.zeros_like(widths), widths, formulas[:, -1].copy(), formulas[:, :-1].copy(), weights
    corners = [inputs[place[name]].corners(words) for name, words in sets]
    sides = [(b, c, _steepness(b - a), _steepness(d - c)) for a, b, c, d in corners]
    holds = [(*item.limits, nan if item.fill is None else item.fill, item.other) for item in inputs]
    reading = Reading(
        np.array([columns[item.column] for item in inputs], np.int64),
        np.array(holds).reshape(-1, 4),
        np.cumsum([0, *(len(item.table) for item in inputs)], dtype=np.int64),
        np.array([value for item in inputs for value in item.table.values()], float),
        np.array([place[name] for name, _ in sets], np.int64),
        np.array(sides).reshape(-1, 4),
    )
    return reading, Rules(*rules), np.array(numbers(model.shared))


def in_words(rules: Rules, names: list[str]) -> Description:
    """Name the paper's triangles. An input's are A1, A2, ... from the lowest peak up."""
    inputs, conditions = [], [dict[str, Any]() for _ in rules.outputs]
    for j, name in enumerate(names):
        shapes = list(zip(rules.centers[:, j].tolist(), rules.widths[:, j].tolist(), strict=True))
        distinct = sorted({(a, b) for a, b in shapes if b < inf})
        words = {shape: f"A{k}" for k, shape in enumerate(distinct, 1)}
        inputs.append(Input(name, {w: (a - b / 2, a, a, a + b / 2) for (a, b), w in words.items()}))
        for asked, shape in zip(conditions, shapes, strict=True):
            asked |= {name: words[shape]} if shape in words else {}
    stated = []
    for asked, a, _, w, slopes, weight in zip(conditions, *rules, strict=True):
        linear = {name: slope for name, slope in zip(names, slopes, strict=False) if slope}
        stated.append(Rule(asked, Formula(w - slopes @ a[: len(slopes)], linear), weight))
    return Description(tuple(inputs), tuple(stated))


def _steepness(length: float) -> float:
    """Return 1 / length, rounded up so that the membership is exactly 0 at the foot."""
    if not length > 1e-308:  # an upright side, or an open one
        return 1e308
    return 1 / length if length * (1 / length) >= 1 else float(np.nextafter(1 / length, inf))


@jit
def read(rows: np.ndarray, reading: Any, columns: np.ndarray) -> bool:
    """Fill in `columns`. Return whether each value was finite, or missing and has a fill."""
    sources, holds, starts, table, owners, sides = reading
    faulty = False
    for j in range(len(sources)):
        x, source = columns[j], np.uint64(sources[j])  # unsigned indices are faster
        low, high, fill, other = holds[j, 0], holds[j, 1], holds[j, 2], holds[j, 3]
        categories = starts[j + 1] - starts[j]
        for p in range(len(rows)):
            x[p] = rows[p, source]
        for p in range(len(rows) if categories else 0):
            if np.isfinite(x[p]):
                known = 0 <= x[p] < categories and x[p] == int(x[p])
                x[p] = table[starts[j] + int(x[p])] if known else other
        for p in range(len(rows)):
            value = x[p]
            held = low if value < low else high if value > high else value
            x[p] = held = fill if value != value else held
            faulty |= (abs(value) == inf) | (held != held)
    for k in range(len(owners)):
        x, distance = columns[owners[k]], columns[len(sources) + k]
        b, c, left, right = sides[k, 0], sides[k, 1], sides[k, 2], sides[k, 3]
        for p in range(len(rows)):
            below, above = (b - x[p]) * left, (x[p] - c) * right
            farther = below if below > above else above
            distance[p] = farther if farther > 0.0 else 0.0
    return not faulty


def from_frame(frame: Any, categories: dict[str, tuple[str, ...]]) -> np.ndarray:
    """Return a DataFrame's columns in the model's order, with each category as its position."""
    import pandas as pd

    found = Counter(map(str, frame.columns))
    if absent := [name for name in categories if found[name] != 1]:
        raise ValueError(f"x needs one column for each of {', '.join(map(repr, absent))}")
    labels = {str(label): label for label in frame.columns}
    matrix = np.empty((len(frame), len(categories)))
    for j, (name, listed) in enumerate(categories.items()):
        values = pd.Series(frame[labels[name]])
        if listed:
            codes = {category: code for code, category in enumerate(listed)}
            cells, distinct = values.factorize()
            texts = [str(v).removesuffix(".0" * isinstance(v, float)).strip() for v in distinct]
            matrix[:, j] = np.array([*(codes.get(t, -1) if t else nan for t in texts), nan])[cells]
            if len(distinct) > 1 and not codes.keys() & texts:
                warnings.warn(f"column {name!r} has none of the model's categories", stacklevel=4)
        elif values.dtype.kind == "M":  # years, as the estimators count them
            seconds = values.to_numpy("datetime64[us]") - np.datetime64("1970")
            matrix[:, j] = 1970 + seconds / np.timedelta64(1, "D") / 365.2425
        elif values.dtype.kind == "m":
            matrix[:, j] = values.dt.total_seconds()
        else:
            try:
                matrix[:, j] = values.to_numpy(float, na_value=nan)
            except (TypeError, ValueError) as error:
                raise ValueError(f"column {name!r} must hold numbers: {error}") from None
    return matrix
