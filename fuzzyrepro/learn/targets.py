"""Check what a model is to predict and the weights of the rows, and number its labels."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from fuzzyrepro.learn.columns import as_numbers
from fuzzyrepro.models import samples


def encode_labels(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, in their own type, and each row's position among them."""
    labels = _vector(y, rows)
    codes, classes = pd.factorize(labels, sort=True)
    if labels.dtype.kind == "f" and np.any(classes % 1) and len(classes) > len(labels) / 2:
        raise ValueError(
            "Unknown label type: continuous. Most values of y occur once, so it looks like "
            "a quantity; use TakagiSugenoRegressor"
        )
    return classes.astype(labels.dtype), codes.astype(np.intp)


def encode_quantity(y: Any, rows: int) -> np.ndarray:
    """Return a numeric target as a float64 vector of its own."""
    values = pd.Series(_vector(y, rows), name="y").infer_objects()
    if values.dtype.kind in "mM":
        raise ValueError("y holds dates or durations; convert it to numbers, such as days")
    try:
        numbers = np.array(as_numbers(values))
    except ValueError as error:
        cause = str(error).partition(". Correct")[0]
        raise ValueError(f"{cause}; for labels, use FuzzyRuleClassifier") from None
    return samples.target_column(numbers, rows)


def encode_weights(sample_weight: Any, rows: int) -> np.ndarray:
    """Return one weight for each row, as a vector of its own; all 1 by default."""
    if sample_weight is None:
        return np.ones(rows)
    weights = samples.as_numbers("sample_weight", np.asarray(sample_weight)).copy()
    if weights.shape != (rows,):
        raise ValueError(f"X has {rows:,} rows, but sample_weight has shape {weights.shape}")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must hold no negative number, and not every weight be zero")
    return weights


def _vector(y: Any, rows: int) -> np.ndarray:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    column_or_1d(np.asarray(y), warn=True)
    return samples.target_column(y, rows)
