"""The classifier as a Sugeno system: one output per class, which sums the rules' points."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from fuzzyrepro.learn.classifier.clauses import Clause, Ramp
from fuzzyrepro.learn.columns import OTHER, Columns
from fuzzyrepro.models.formats.reading import ramp
from fuzzyrepro.models.formats.system import Asked, Output, System
from fuzzyrepro.models.words import FLAG_SETS, Formula, Input

_MISSING = -2  # beside the positions of the categories


def as_system(
    rules: Sequence[Sequence[Clause]], points: np.ndarray, columns: Columns, labels: list[object]
) -> System:
    """`points` holds the base scores, and then each rule's."""
    inputs = {
        c.name: Input(
            c.name,
            range=(c.low, c.high),
            fill=_MISSING if c.categories else None,
            table={category: code for code, category in enumerate(c.categories or ())},
            other=OTHER,
            dates=c.kind == "date",
        )
        for c in columns
    }

    def asked(c: Clause) -> Asked:
        item, word = inputs[columns[c.column].name], c.term.partition(" (")[0]
        if isinstance(c, Ramp):
            v, corners = c.variable, ramp(*c.numbers[1:3])
            if v.shares:
                table = dict(zip(item.table, v.shares, strict=True))
                item = Input(v.name, range=(0, 1), table=table, other=v.fill, column=item.name)
            item = replace(inputs.get(v.name, item), fill=v.fill)
        elif item.table:
            code = _MISSING if c.code is None else c.code
            corners, word = (code - 1, code, code, code + 1), c.term.removeprefix("not ")
        else:
            item, corners, word = Input.flag(item.name), FLAG_SETS[1], "missing"
        inputs[item.name] = replace(item, sets=item.sets | {word: corners})
        return Asked(list(inputs).index(item.name), word, not isinstance(c, Ramp) and c.negated)

    premises = [[], *(list(map(asked, rule)) for rule in rules)]
    outputs = []
    for label, scores in zip(labels, points.T, strict=True):
        names = ["base", *(f"rule_{i}" if s else None for i, s in enumerate(scores[1:], 1))]
        formulas = {name: Formula(s) for name, s in zip(names, scores, strict=True) if name}
        outputs.append(Output(str(label), formulas, names))
    return System(list(inputs.values()), premises, [1.0] * len(premises), outputs, summed=True)
