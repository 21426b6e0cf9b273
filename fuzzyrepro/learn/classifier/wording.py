"""The classifier's rules as sentences, with all else that a prediction needs."""

from dataclasses import dataclass

import numpy as np

from fuzzyrepro.learn.classifier.clauses import Clause, variables
from fuzzyrepro.learn.columns import Columns
from fuzzyrepro.models.sentences import date
from fuzzyrepro.models.words import Frozen

_LEGEND = """A rule adds its points times the product of its memberships, which are linear between
their breakpoints. The class with the highest total wins; in a tie, the first."""


@dataclass(frozen=True, eq=False)
class Rule:
    """IF all `conditions` hold THEN add `scores`, a dict from class to points."""

    conditions: tuple[Clause, ...]
    scores: Frozen

    @property
    def premise(self) -> str:
        return " AND ".join(map(str, self.conditions))

    def __repr__(self) -> str:
        return f"IF {self.premise} THEN {spell_scores(self.scores)}"


def spell_scores(scores: dict[object, float]) -> str:
    return ", ".join(f"{label} {points:+.2f}" for label, points in scores.items())


def whole(target: str, base: str, rules: tuple[Rule, ...], columns: Columns) -> str:
    lines, fills = [f"Base scores for {target}: {base}"], []
    for number, rule in enumerate(rules, 1):
        conditions = "\n     AND ".join(map(str, rule.conditions))
        lines.append(f"{number:>3}.  IF {conditions}\n    THEN {spell_scores(rule.scores)}")
    lines.append(_LEGEND)
    for v in variables(rule.conditions for rule in rules):
        fill = date(v.fill) if v.dates else np.format_float_positional(v.fill, trim="-")
        if v.shares:
            table = sorted(zip(v.shares, columns[v.column].categories, strict=True))
            pairs = [f"{category} = {share:g}" for share, category in table]
            lines += _listed(v.name, [*pairs, f"any other = {fill}"])
        else:
            fills.append(f"{v.name} = {fill}")
    return "\n".join(lines + _listed("A missing number counts as its column's median", fills))


def _listed(heading: str, items: list[str]) -> list[str]:
    lines = ["    " + "; ".join(items[i : i + 4]) for i in range(0, len(items), 4)]
    return [f"{heading}:", *lines] if lines else []
