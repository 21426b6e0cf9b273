"""A classifier's rules as a model file holds them. Columns, peaks and categories are positions."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType

from fuzzyrepro.learn.classifier.clauses import Clause, Match, Ramp, Rule
from fuzzyrepro.learn.columns import Columns
from fuzzyrepro.models.model_file import Number, Position
from fuzzyrepro.models.partition import Partition

Points = Annotated[float, Meta(ge=-1e9, le=1e9)]  # so that no total overflows


class StoredPartition(Struct):
    column: Position
    peaks: list[Number]
    fill: Number


class StoredClause(Struct):
    """A ramp from the peak `zero` to the peak `one`, or a `category`, where None is missing."""

    column: Position
    zero: Position | UnsetType = UNSET
    one: Position | UnsetType = UNSET
    category: Position | UnsetType | None = UNSET
    negated: bool | UnsetType = UNSET


class StoredRule(Struct):
    conditions: list[StoredClause]


class StoredRules(Struct):
    partitions: list[StoredPartition]
    rules: list[StoredRule]
    scores: list[list[Points]]
    base: list[Points]

    @classmethod
    def of(
        cls, rules: Sequence[Rule], ramps: list[Ramp], scores: np.ndarray, base: np.ndarray
    ) -> "StoredRules":
        def stored(c: Clause) -> StoredClause:
            if isinstance(c, Ramp):
                return StoredClause(c.column, c.zero, c.one)
            return StoredClause(c.column, category=c.code, negated=c.negated)

        partitions = [StoredPartition(r.column, r.partition.peaks.tolist(), r.fill) for r in ramps]
        premises = [StoredRule([stored(c) for c in rule.conditions]) for rule in rules]
        return cls(partitions, premises, scores.tolist(), base.tolist())

    def premises(self, columns: Columns) -> list[tuple[Clause, ...]]:
        sets = {
            p.column: Partition(np.array(p.peaks), columns[p.column].name) for p in self.partitions
        }
        fills = {p.column: p.fill for p in self.partitions}

        def clause(c: StoredClause) -> Clause:
            j, column = c.column, columns[c.column]
            if c.category is not UNSET and c.negated is not UNSET:
                if c.category is None or c.category < len(column.categories or ()):
                    return Match(j, column, c.category, c.negated)
            elif c.zero is not UNSET and c.one is not UNSET and c.zero != c.one:  # noqa: SIM102
                if max(c.zero, c.one) < len(sets.get(j, ())):
                    return Ramp(j, sets[j], c.zero, c.one, fills[j], column.kind == "date")
            raise ValueError(f"a condition on {column.name!r} names no category, nor two peaks")

        return [tuple(map(clause, rule.conditions)) for rule in self.rules]

    def points(self, classes: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores and the base scores."""
        rows = [*self.scores, self.base]
        if len(self.scores) != len(self.rules) or {len(row) for row in rows} != {classes}:
            raise ValueError("'scores' needs a row per rule, and it and 'base' a number per class")
        return np.array(rows)[:-1], np.array(self.base)
