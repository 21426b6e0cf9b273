"""Turn a caller's X and y into checked arrays, or say what is wrong with them."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def as_numbers(name: str, values: ArrayLike, infinite: bool = False) -> np.ndarray:
    """Return `values` as an array of floats, with no NaN and by default no infinity."""
    try:
        array = np.array(values, dtype=float, ndmin=1, copy=None)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    valid = ~np.isnan(array) if infinite else np.isfinite(array)
    if not valid.all():
        where = tuple(np.argwhere(~valid)[0])
        value = "NaN" if np.isnan(array[where]) else "an infinite value"
        raise ValueError(f"{name} has {value} in row {where[0]} (counting from 0)")
    return array


def as_rows(
    name: str, values: ArrayLike, inputs: int | None = None, infinite: bool = False
) -> np.ndarray:
    """Return shape (rows, inputs). A flat array is one column, or a row if `inputs` exceeds 1."""
    array = as_numbers(name, values, infinite)
    shape = array.shape
    if array.ndim == 1:
        array = array[:, None] if inputs in (None, 1) else array[None, :]
    if array.ndim != 2 or inputs not in (None, array.shape[1]):
        raise ValueError(f"{name} must have shape (rows, {inputs or 'inputs'}), not {shape}")
    return array


def as_samples(
    x: ArrayLike, y: ArrayLike, inputs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return `x` with shape (rows, inputs) and `y` with shape (rows,)."""
    rows, targets = as_rows("x", x, inputs), as_numbers("y", y)
    if targets.shape not in ((len(rows),), (len(rows), 1)):
        raise ValueError(f"x has {len(rows):,} rows, but y has shape {targets.shape}")
    return rows, targets.ravel()


def input_columns(X: Any, names: Sequence[str] | None = None) -> tuple[list[str], np.ndarray]:
    """Return the names of the inputs and their values, one row per input.

    If `names` are given, a DataFrame's columns are matched to them and an array's are counted.
    """
    table, header = np.asarray(X), getattr(X, "columns", ())
    if table.ndim == 1 and (names is None or len(names) == 1):
        table = table[:, None]
    elif table.ndim == 1:  # one row, which may come from a DataFrame
        table, header = table[None, :], X.index if hasattr(X, "to_frame") else ()
    if table.ndim != 2 or table.shape[1] == 0:
        raise ValueError(f"X must be a table of rows and columns, but its shape is {table.shape}")
    numbered = all(isinstance(label, Integral) for label in header)
    labels = distinct_names([f"x{label + 1}" if numbered else str(label) for label in header])

    names = list(names or labels or unnamed(table.shape[1]))
    found = {label: i for i, label in enumerate(labels)}
    absent = [name for name in names if name not in found]
    if not absent:
        table = table[:, [found[name] for name in names]]
    elif len(absent) < len(names) or not (numbered or names == unnamed(len(names))):
        raise ValueError(f"X lacks the columns {', '.join(map(repr, absent))}")
    elif len(names) != table.shape[1]:
        raise ValueError(f"The rules have {len(names)} inputs, but X has {table.shape[1]} columns")
    return names, np.array([as_numbers(f"Column {n!r}", table[:, i]) for i, n in enumerate(names)])


def unnamed(count: int) -> list[str]:
    """Return the names of columns that have none: x1, x2 and so on, as in the papers."""
    return [f"x{i + 1}" for i in range(count)]


def distinct_names(names: list[str]) -> list[str]:
    """Return the names of X's columns, unless two are alike."""
    if len(set(names)) < len(names):
        twice = next(name for j, name in enumerate(names) if name in names[:j])
        raise ValueError(f"X has two columns named {twice!r}; rename or drop one")
    return names


def target_column(y: Any, rows: int) -> np.ndarray:
    """Return `y` as one value for each of the `rows`, none of them missing or infinite."""
    values = np.asarray(y)
    if values.dtype.kind == "U" and not all(isinstance(v, str) for v in np.array(y, object).flat):
        values = np.array(y, object)  # NumPy would turn a NaN or a number into text
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"X has {rows:,} rows, but the shape of y is {values.shape}")
    if rows == 0:
        raise ValueError("X and y have no rows")
    values = values.ravel()
    if values.dtype.kind in "OmM":
        import pandas as pd  # knows every kind of missing value

        missing = pd.isna(values)
    else:
        missing = ~np.isfinite(values) if values.dtype.kind == "f" else np.False_
    if missing.any():
        raise ValueError(
            f"y is missing in row {missing.argmax()} (counting from 0), or is NaN or infinity; "
            "drop the rows that have no target"
        )
    return values
