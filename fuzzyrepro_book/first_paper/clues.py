"""What can be worked out from the first paper's own tables."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fuzzyrepro import TakagiSugeno, datasets

NEAR = 5e-5  # Table 1's five digits place a foot to within about 1e-5


def feet(model: TakagiSugeno) -> np.ndarray:
    """The ends a - b/2 and a + b/2 of the triangles, as far as they lie inside (0, 1)."""
    a, b = model.centers[:, 0], model.widths[:, 0]
    ends = np.concatenate([a - b / 2, a + b / 2])
    return np.sort(ends[(ends > 0) & (ends < 1)])


def on_grid(points: np.ndarray, n: int) -> np.ndarray:
    """Those of the points that lie within 5e-5 of a multiple of 1/n."""
    return points[np.abs(points - np.round(points * n) / n) <= NEAR]


def output_slopes(model: TakagiSugeno, x: ArrayLike) -> pd.Series:
    """The derivative of E on the samples `x` by each rule's output w, by rule number."""
    firing = model.activations(x)
    shares = firing / firing.sum(axis=1, keepdims=True)  # the derivative of eq. 3 by each w
    misses = model.predict(x) - datasets.benchmark_curve(x)
    return pd.Series(misses @ shares, index=pd.RangeIndex(1, model.rules + 1, name="rule"))
