"""The linear fit that the rules start from, and that answers where none of them fires."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import RidgeCV

_CELLS = 4_000_000  # of the rows that it is fitted to, which come in random order


class Line(NamedTuple):
    """A linear function, and its mean squared error when each row in turn is left out."""

    slopes: np.ndarray
    intercept: float
    error: float

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.intercept + x @ self.slopes


def fit_line(x: np.ndarray, y: np.ndarray) -> Line:
    """Fit ridge regression, with the strength that has the lowest leave-one-out error."""
    if len(y) < 2 or x.size == 0:
        return Line(np.zeros(x.shape[1]), y.mean(), y.var())
    rows = slice(max(_CELLS // x.shape[1], 20_000))
    ridge = RidgeCV(np.geomspace(1e-6, 1e4, 21)).fit(x[rows], y[rows])
    return Line(ridge.coef_, ridge.intercept_, -ridge.best_score_)
