"""The rule pools of section 4, cut to the sizes that the paper reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrepro import datasets
from fuzzyrepro.models.rule_base import RuleBase
from fuzzyrepro.rosa.conflicts import reduce_conflicts
from fuzzyrepro.rosa.rule_generation import generate_rules
from fuzzyrepro.selection.fitness.rule_selection import RuleSelection

HEAT_ROWS, HEAT_SETS, HEAT_OUTPUT_SETS, HEAT_RULES = 1126, (4, 6, 9), 9, 55
SAT_RULES = 2403


@dataclass(frozen=True)
class Pool:
    """Rules to select from, their training rows, and how many were relevant before the cut."""

    rules: RuleBase
    X: pd.DataFrame
    y: pd.Series
    relevant: int

    def fitness(self, weight: float = 0.1, incremental: bool = True) -> RuleSelection:
        return RuleSelection(self.rules, self.X, self.y, weight, incremental)


def _pool(X: pd.DataFrame, y: pd.Series, size: int, seed: int, **options: Any) -> Pool:
    relevant = generate_rules(X, y, seed=seed, **options)
    return Pool(reduce_conflicts(relevant, X, y, max_rules=size), X, y, len(relevant))


def sat(seed: int) -> Pool:
    """SAT: the training rows of the Landsat table."""
    return _pool(*datasets.landsat("train"), SAT_RULES, seed)


def heat(seed: int) -> Pool:
    """HEAT: one simulation of the heat exchanger."""
    X, y = datasets.heat_exchanger(HEAT_ROWS, seed)
    return _pool(X, y, HEAT_RULES, seed, sets=HEAT_SETS, output_sets=HEAT_OUTPUT_SETS)


def heat_sized(X: pd.DataFrame, y: pd.Series, seed: int, sets: int | Sequence[int] = 9) -> Pool:
    """A problem of HEAT's size, from a random sample of a table with a numeric target."""
    rows = np.random.default_rng(seed).permutation(len(y))[:HEAT_ROWS]
    options = {"sets": sets, "output_sets": HEAT_OUTPUT_SETS}
    return _pool(X.iloc[rows], y.iloc[rows], HEAT_RULES, seed, **options)
