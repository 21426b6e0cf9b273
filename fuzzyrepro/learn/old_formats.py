"""Bring a regressor of model formats 1 and 2 to today's format. A classifier's has not changed.

In those formats each rule has triangles of its own, on inputs that are a column's number or a
flag. The last rule has no conditions, and fires at a constant that the file does not hold.
"""

from collections import Counter
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, convert, to_builtins

from fuzzyrepro.learn.columns import Columns
from fuzzyrepro.models.model_file import Number, Position
from fuzzyrepro.models.words import Description, Formula, Input, Rule, Words

DEFAULT_FIRING = 0.001
NUMBER, MISSING = -2, -1  # kinds of input; from 0 up, the kind is a category's position
_WORDS = ("very low", "low", "medium", "high", "very high")


def upgraded(model: dict[str, Any], version: int, columns: Columns, target: str) -> dict[str, Any]:
    """Return a regressor's `model` field as today's format has it."""
    if version < 3:
        model = to_builtins(convert(model, OldRules).in_words(columns, target))
    return model


class OldInputs(Struct):
    sources: list[Position]
    kinds: list[Annotated[int, Meta(ge=NUMBER)]]
    limits: list[tuple[Number, Number, Number]]  # lowest, fill, highest
    landmarks: list[tuple[Number, Number, Number, Number]]  # where each word ends


class OldRules(Struct):
    inputs: OldInputs
    centers: list[list[Number]]
    sharpness: list[list[Annotated[float, Meta(ge=0)]]]  # 2 over the width
    slopes: list[list[Number]]
    outputs: list[Number]  # at the centres
    limits: tuple[Number, Number]
    weights: list[Number] | None = None  # format 1 has none

    def in_words(self, columns: Columns, target: str) -> Description:
        old, weights = self.inputs, self.weights or [1.0] * len(self.outputs)
        arrays = np.array([self.centers, self.sharpness, self.slopes])
        if arrays.shape != (3, len(weights), len(old.sources)) or arrays[1, -1].any():
            raise ValueError("the rules must fit the inputs, and end with one of no conditions")
        inputs = {  # every column, in order, whether or not a rule uses it
            c.name: Input(c.name, table={name: k for k, name in enumerate(c.categories or ())})
            for c in columns
        }
        names, conditions = [], [dict[str, Words]() for _ in weights]
        each_input = old.sources, old.kinds, old.limits, old.landmarks, *arrays[:2].swapaxes(1, 2)
        for source, kind, (low, fill, high), marks, peaks, sharpness in zip(
            *each_input, strict=True
        ):
            column = columns[source]
            shapes = {i: (peaks[i], 1 / float(sharpness[i])) for i in np.flatnonzero(sharpness)}
            if kind == NUMBER:
                words = _words(sorted(set(shapes.values())), np.array(marks))
                sets = {word: (a - half, a, a, a + half) for (a, half), word in words.items()}
                item = Input(column.name, sets, (column.low, column.high), (low, high), fill)
            else:
                among = column.categories or ()
                item = Input.flag(column.name, None if kind == MISSING else among[kind], among)
                words = dict(zip([(0.0, 1.0), (1.0, 1.0)], item.sets, strict=True))
            names.append(item.name)
            inputs[item.name] = item
            for i, shape in shapes.items():
                conditions[i][item.name] = words[shape]
        rules, weights = [], [*weights[:-1], weights[-1] * DEFAULT_FIRING]
        for asked, a, slopes, w, weight in zip(
            conditions, *arrays[::2], self.outputs, weights, strict=True
        ):
            linear = {name: slope for name, slope in zip(names, slopes, strict=True) if slope}
            rules.append(Rule(asked, Formula(w - slopes @ a, linear), weight))
        return Description(tuple(inputs.values()), tuple(rules), target, limits=self.limits)


def _words(shapes: list[tuple[float, float]], marks: np.ndarray) -> dict[tuple[float, float], str]:
    """Name each triangle by where its peak lies. A number tells apart those of one word."""
    seen, words = Counter[str](), {}
    for peak, half in shapes:
        word = _WORDS[(np.sum(peak > marks) + np.sum(peak >= marks)) // 2]
        seen[word] += 1
        words[peak, half] = word + f" {seen[word]}" * (seen[word] > 1)
    return words
