"""A classifier's rules as a model file holds them. Columns, peaks and categories are positions."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType

from fuzzyrepro.learn.classifier.clauses import Clause, Match, Ramp, Variable
from fuzzyrepro.learn.columns import Columns
from fuzzyrepro.models.model_file import Number, Position

Points = Annotated[float, Meta(ge=-1e9, le=1e9)]  # so that no total overflows


class StoredPartition(Struct, omit_defaults=True):
    """A `Variable`. Only one that has `shares` needs a `name`."""

    column: Position
    peaks: tuple[Number, ...]
    fill: Number
    name: str = ""
    shares: tuple[Number, ...] = ()

    def variable(self, columns: Columns) -> Variable:
        source = columns[self.column]
        if len(self.shares) != len(source.categories or ()):
            raise ValueError(f"'shares' must have one number for each category of {source.name!r}")
        name, dates = self.name or source.name, source.kind == "date"
        return Variable(self.column, name, self.peaks, self.fill, dates, self.shares)


class StoredClause(Struct, omit_defaults=True):
    """A ramp from the peak `zero` to the peak `one`, or a `category`, where None is missing."""

    column: Position
    zero: Position | UnsetType = UNSET
    one: Position | UnsetType = UNSET
    category: Position | UnsetType | None = UNSET
    negated: bool | UnsetType = UNSET
    name: str = ""  # of the partition


class StoredRule(Struct):
    conditions: list[StoredClause]


class StoredRules(Struct):
    partitions: list[StoredPartition]
    rules: list[StoredRule]
    scores: list[list[Points]]
    base: list[Points]

    @classmethod
    def of(cls, premises: Sequence[tuple[Clause, ...]], points: np.ndarray) -> "StoredRules":
        partitions: dict[Variable, StoredPartition] = {}

        def stored(c: Clause) -> StoredClause:
            if isinstance(c, Match):
                return StoredClause(c.column, category=c.code, negated=c.negated)
            v, name = c.variable, c.variable.name if c.variable.shares else ""
            partitions[v] = StoredPartition(v.column, v.peaks, v.fill, name, v.shares)
            return StoredClause(c.column, c.zero, c.one, name=name)

        rules = [StoredRule(list(map(stored, premise))) for premise in premises]
        return cls(list(partitions.values()), rules, points[1:].tolist(), points[0].tolist())

    def premises(self, columns: Columns) -> list[tuple[Clause, ...]]:
        variables = {(p.column, p.name): p.variable(columns) for p in self.partitions}

        def clause(c: StoredClause) -> Clause:
            j, column = c.column, columns[c.column]
            if c.category is not UNSET and c.negated is not UNSET:
                if c.category is None or c.category < len(column.categories or ()):
                    return Match(j, column, c.category, c.negated)
            elif c.zero is not UNSET and c.one is not UNSET and c.zero != c.one:  # noqa: SIM102
                if (v := variables.get((j, c.name))) and max(c.zero, c.one) < len(v.partition):
                    return Ramp(v, c.zero, c.one)
            raise ValueError(f"a condition on {column.name!r} names no category, nor two peaks")

        return [tuple(map(clause, rule.conditions)) for rule in self.rules]

    def points(self, classes: int) -> np.ndarray:
        """Return the base scores, and under them each rule's."""
        rows = [self.base, *self.scores]
        if len(self.scores) != len(self.rules) or {len(row) for row in rows} != {classes}:
            raise ValueError("'scores' needs a row per rule, and it and 'base' a number per class")
        return np.array(rows)
