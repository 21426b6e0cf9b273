"""The classifier as a Sugeno system: one output per class, which sums the rules' points."""

from collections.abc import Sequence

import numpy as np

from fuzzyrepro.learn.classifier.clauses import Ramp, Rule
from fuzzyrepro.learn.columns import OTHER, Columns
from fuzzyrepro.models.formats.reading import ramp
from fuzzyrepro.models.formats.system import Asked, Output, System
from fuzzyrepro.models.words import Corners, Formula, Input

_MISSING = -2  # beside the positions of the categories


def as_system(
    rules: Sequence[Rule], points: np.ndarray, columns: Columns, labels: Sequence[object]
) -> System:
    """`points` holds the base scores, and then each rule's."""
    words: list[dict[Corners, str]] = [{} for _ in columns]
    fills: dict[int, float] = {}
    flags: list[Input] = []
    premises: list[list[Asked]] = [[]]
    for rule in rules:
        premises.append([])
        for c in rule.conditions:
            j, column = c.column, columns[c.column]
            if isinstance(c, Ramp):
                corners, word = ramp(*c.numbers[1:3]), c.term.partition(" (")[0]
                fills[j], negated = c.fill, False
            elif column.categories:
                code, negated = _MISSING if c.code is None else c.code, c.negated
                corners, word = (code - 1, code, code, code + 1), c.term.removeprefix("not ")
            else:
                flag = Input.flag(column.name)
                flags += [flag] * (flag not in flags)
                premises[-1].append(Asked(len(columns) + flags.index(flag), "missing", c.negated))
                continue
            word += f" {len(words[j]) + 1}" * (word in words[j].values())
            premises[-1].append(Asked(j, words[j].setdefault(corners, word), negated))
    inputs = [
        Input(
            column.name,
            {word: corners for corners, word in words[j].items()},
            (column.low, column.high),
            fill=_MISSING if column.categories else fills.get(j),
            table={category: code for code, category in enumerate(column.categories or ())},
            other=OTHER,
            dates=column.kind == "date",
        )
        for j, column in enumerate(columns)
    ]
    outputs = []
    for label, scores in zip(labels, points.T, strict=True):
        names = ["base", *(f"rule_{i}" if s else None for i, s in enumerate(scores[1:], 1))]
        formulas = {name: Formula(s) for name, s in zip(names, scores, strict=True) if name}
        outputs.append(Output(str(label), formulas, names))
    return System([*inputs, *flags], premises, [1.0] * len(premises), outputs, summed=True)
