"""Let boosted trees teach the rules, on a small table that trees predict better.

Few rows leave holes, and rules with steps or many categories go astray in them. So rows are made
up to fill the holes, and boosted trees label them, as in Bucilă, Caruana and Niculescu-Mizil,
"Model compression" (2006). Only the rules are kept.
"""

from typing import Any

import numpy as np

_MADE_UP_ROWS = 800
_MIN_ROWS, _MAX_ROWS = 50, 1_000
_MAX_INPUTS = 100
_TREE_LAG = 2  # one tree's squared error over the rules', past which no teacher is tried
_LEAD = 0.9  # the teacher's squared error over the rules', below which it may teach
_STANDARD_ERRORS = 1.25  # by which its mean absolute error must be lower too


def _teacher() -> Any:
    from sklearn.ensemble import GradientBoostingRegressor  # slow, and prediction does without

    return GradientBoostingRegressor(
        n_estimators=50, learning_rate=0.2, max_depth=4, subsample=0.6, random_state=0
    )


def _residuals(model: Any, x: np.ndarray, y: np.ndarray, folds: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([y[k] - model.fit(x[~k], y[~k]).predict(x[k]) for k in folds])


def trees_do_better(
    x: np.ndarray, y: np.ndarray, folds: list[np.ndarray], of_rules: np.ndarray
) -> bool:
    """Is the table small, and do boosted trees clearly beat the rules' residuals on the folds?"""
    if not _MIN_ROWS <= len(x) <= _MAX_ROWS or x.shape[1] > _MAX_INPUTS:
        return False
    from sklearn.tree import DecisionTreeRegressor

    of_tree = _residuals(DecisionTreeRegressor(max_leaf_nodes=25, random_state=0), x, y, folds)
    if of_tree @ of_tree >= _TREE_LAG * (of_rules @ of_rules):
        return False
    of_teacher = _residuals(_teacher(), x, y, folds)
    gains = np.abs(of_rules) - np.abs(of_teacher)  # unlike squares, not ruled by a few lucky rows
    steady = gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(len(y))
    return bool(steady and of_teacher @ of_teacher < _LEAD * (of_rules @ of_rules))


def with_made_up_rows(
    x: np.ndarray, y: np.ndarray, sources: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Add uniform crossovers of two rows each. Inputs from one `source` column stay together."""
    first = x[np.arange(_MADE_UP_ROWS) % len(x)]
    second = x[rng.integers(len(x), size=_MADE_UP_ROWS)]
    swapped = rng.random((_MADE_UP_ROWS, sources.max() + 1)) < 0.5
    made_up = np.where(swapped[:, sources], second, first)
    return np.vstack([x, made_up]), np.append(y, _teacher().fit(x, y).predict(made_up))
