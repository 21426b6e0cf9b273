"""The rule pools of section 4, cut to the sizes that the paper reports."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrepro import datasets
from fuzzyrepro.learn.examples import read_examples
from fuzzyrepro.models.rule_base import RuleBase
from fuzzyrepro.rosa.conflicts import reduce_conflicts
from fuzzyrepro.rosa.rule_generation import generate_rules
from fuzzyrepro.selection.fitness.rule_selection import RuleSelection
from fuzzyrepro_book.shared_runs import once

HEAT, SAT = "simulated heat exchanger", "Landsat"
HEAT_ROWS, HEAT_SETS, HEAT_OUTPUT_SETS, HEAT_RULES = 1126, (4, 6, 9), 9, 55
SAT_RULES = 2403


@dataclass(frozen=True)
class Pool:
    """Rules to select from, their training and held-out rows, and how many were relevant."""

    rules: RuleBase
    X: pd.DataFrame
    y: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series
    relevant: int

    def fitness(self, weight: float = 0.1, incremental: bool = True) -> RuleSelection:
        return RuleSelection(self.rules, self.X, self.y, weight, incremental)

    @cached_property
    def error(self) -> RuleSelection:
        """A mask's error on the training rows: its fitness with no price on rules."""
        return self.fitness(weight=0)

    @cached_property
    def held_out(self) -> RuleSelection:
        """A mask's error on rows that neither the rule search nor the selection has seen."""
        return RuleSelection(self.rules, self.X_test, self.y_test, weight=0)


def sat(seed: int) -> Pool:
    """SAT: the Landsat table with its original split."""
    X, y = datasets.landsat("train")
    relevant = once(generate_rules, X, y, seed=seed)
    rules = once(reduce_conflicts, relevant, X, y, max_rules=SAT_RULES)
    return Pool(rules, X, y, *datasets.landsat("test"), len(relevant))


def heat(seed: int) -> Pool:
    """HEAT: one simulation of the heat exchanger, and as many rows again to hold out."""
    rng = np.random.default_rng(seed)
    train, test = (datasets.heat_exchanger(HEAT_ROWS, rng) for _ in range(2))
    return _heat_pool(train, test, HEAT_SETS, seed)


def heat_sized(X: pd.DataFrame, y: pd.Series, seed: int, sets: int | Sequence[int] = 9) -> Pool:
    """A problem of HEAT's size, from a sample of a table. A fifth or more of it is held out."""
    rows = np.random.default_rng(seed).permutation(len(y))
    train, test = np.split(rows, [min(HEAT_ROWS, 4 * len(y) // 5)])
    test = test[: 10 * HEAT_ROWS]
    return _heat_pool((X.iloc[train], y.iloc[train]), (X.iloc[test], y.iloc[test]), sets, seed)


def _heat_pool(
    train: datasets.Table, test: datasets.Table, sets: int | Sequence[int], seed: int
) -> Pool:
    relevant = generate_rules(*train, sets, HEAT_OUTPUT_SETS, seed=seed)
    rules = reduce_conflicts(relevant, *train, max_rules=HEAT_RULES)
    return Pool(rules, *train, *test, len(relevant))


@dataclass(frozen=True)
class Problem:
    """Names `count` pools, from the seeds from `seed` on.

    `data` is `HEAT`, `SAT`, or a table for a problem of HEAT's size, with its `target` and `sets`.
    """

    data: str
    seed: int
    count: int
    weight: float = 0.1
    target: str | None = None
    sets: int | Sequence[int] = 9

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # not the pools

    @property
    def name(self) -> str:
        return "power plant" if self.data == "power_plant" else Path(self.data).name

    @cached_property
    def table(self) -> datasets.Table:
        """The numeric columns of the table `data`, in the rows where they have no gaps."""
        examples = read_examples(self.data, self.target, task="regression")
        X = examples.X.select_dtypes("number")
        complete = X.notna().all(axis=1)
        return X[complete], examples.y[complete]

    @cached_property
    def pools(self) -> list[Pool]:
        seeds = range(self.seed, self.seed + self.count)
        if build := {HEAT: heat, SAT: sat}.get(self.data):
            return [build(seed) for seed in seeds]
        return [heat_sized(*self.table, seed, self.sets) for seed in seeds]

    @cached_property
    def fitnesses(self) -> list[RuleSelection]:
        return [pool.fitness(self.weight) for pool in self.pools]
