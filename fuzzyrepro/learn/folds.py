"""Share rows out among the folds of a cross-validation, so that no row meets its own copy."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

_MEASURED = 30  # a column of more different numbers is a measurement, which chance seldom repeats


def assign_folds(
    X: Any, y: Any, count: int, rng: np.random.Generator, classes: bool = False
) -> np.ndarray:
    """Return each row's fold, from 0. If `y` holds `classes`, each fold has the same mix."""
    from sklearn.model_selection import KFold, StratifiedKFold  # predicting needs neither

    targets = pd.factorize(np.asarray(y))[0]
    originals = _originals(X, 0 if classes else targets)
    first, group = np.unique(originals, return_inverse=True)
    count = min(count, len(first))
    stratified = classes and np.bincount(targets[first]).max() >= count
    splitter = (StratifiedKFold if stratified else KFold)(
        count, shuffle=True, random_state=int(rng.integers(2**31))
    )
    folds = np.empty(len(first), np.intp)
    with warnings.catch_warnings(action="ignore"):  # that a rare class misses some folds
        for fold, (_, held) in enumerate(splitter.split(first, targets[first])):
            folds[held] = fold
    return folds[group]


def _originals(X: Any, quantity: np.ndarray | int) -> np.ndarray:
    """Return the position of the row that each row is a copy of, or its own.

    Equal rows are copies only if chance does not explain them. A table of a few flags has to
    repeat its rows, and holding out all rows of one kind would leave nothing to learn it from.
    """
    typed, X = isinstance(X, pd.DataFrame), pd.DataFrame(X, copy=False)  # a matrix may hold codes
    rows = np.arange(len(X))
    keys = pd.util.hash_pandas_object(X, index=False).to_numpy() + np.uint64(quantity)
    _, first, group, sizes = np.unique(keys, True, True, True)
    if len(first) == len(X):
        return rows
    expected = np.full(len(X), float(len(X)))  # such rows, if the columns were independent
    for _, column in X.items():
        values = pd.factorize(column, use_na_sentinel=False)[0]
        measured = typed and column.dtype.kind in "fi" and values.max() >= _MEASURED
        expected *= 0 if measured else np.bincount(values)[values] / len(X)
    return np.where((expected < 1) & (sizes[group] <= len(X) / 10), first[group], rows)
