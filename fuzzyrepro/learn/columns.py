"""Turn arrays and DataFrames, as they come, into the float matrix that rules work on.

Numbers stay numbers, dates become years with a fraction, and categories become codes. A missing
value is NaN in every kind of column.
"""

import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from fuzzyrepro.learn.tables.cells import (
    FEW,
    MISSING_MARKS,
    Distinct,
    find_column,
    name_key,
    number,
    spelled,
    typed,
)
from fuzzyrepro.models import sentences
from fuzzyrepro.models.samples import distinct_names, unnamed

_BLOCK = 2_048  # rows
MAX_CATEGORIES = 1_000  # the commonest are kept
_MANY_CATEGORIES = 50  # beyond this, as with identifiers, one that occurs once tells nothing
OTHER = -1  # the code of a category that is rare, or was not seen in training
_YEAR = 365.2425 * 86_400  # seconds
_FLAGS = {"false": "0", "true": "1"}

Used = Callable[[], Collection[int]]  # gives the positions of the columns that a model reads


@dataclass(frozen=True)
class Column:
    """One input, as it was in training.

    Attributes
    ----------
    name : str
        The DataFrame's name for it, or x1, x2, ... for an array.
    categories : tuple of str, or None
        The category behind each code, or None for a column of numbers.
    low, high : float
        The range of its numbers or codes.
    has_missing : bool
        Whether a value was missing.
    kind : {"number", "date", "category", None}
        Model files of formats 1 and 2 have None, as they do not tell dates from numbers.
    """

    name: str
    categories: tuple[str, ...] | None
    low: float
    high: float
    has_missing: bool
    kind: str | None = None

    def spell(self, value: float) -> str:
        """Return one of the column's numbers as people write it, and a date as a date."""
        return sentences.date(value) if self.kind == "date" else sentences.number(value)


class Columns(Sequence[Column]):
    """The inputs of a model. If `named`, a DataFrame's columns are matched to them by name."""

    def __init__(self, columns: Sequence[Column], named: bool) -> None:
        self._columns = tuple(columns)
        self.named = named
        self.names = [column.name for column in columns]
        self._all_numbers = not any(c.categories or c.kind == "date" for c in columns)

    def __getitem__(self, position: Any) -> Any:
        return self._columns[position]

    def __iter__(self) -> Iterator[Column]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"Columns({self.names})"

    def encode(self, X: Any, model: str = "the model", used: Used = tuple) -> np.ndarray:
        """Return X as a writable float64 matrix in C order; X itself if it is one already."""
        return self._finite(self._matrix(X, model, used), 0)

    def blocks(self, X: Any, model: str, used: Used = tuple) -> Iterator[np.ndarray]:
        """Yield `encode`'s rows in blocks, so that checking and using one reads memory once."""
        matrix = self._matrix(X, model, used)
        for start in range(0, len(matrix), _BLOCK):
            yield self._finite(matrix[start : start + _BLOCK], start)

    def _finite(self, matrix: np.ndarray, first_row: int) -> np.ndarray:
        # A finite sum of squares is the quickest proof that no cell is infinite.
        if not isfinite(np.vdot(matrix, matrix)) and np.isinf(matrix).any():
            row, j = np.argwhere(np.isinf(matrix))[0]
            raise ValueError(
                f"column {self.names[j]!r} holds infinity at position {first_row + row}; "
                "use NaN for a missing value"
            )
        return matrix

    def _matrix(self, X: Any, model: str, used: Used) -> np.ndarray:
        X = _as_table(X)
        named = _is_named(X) or (self.named and isinstance(X, pd.DataFrame))
        if self.named and named and X.columns.tolist() != self.names:
            given = [str(label) for label in X.columns]
            X = X.iloc[:, [find_column(name, given, "X") for name in self.names]]
        if X.shape[1] != len(self._columns):
            raise ValueError(
                f"X has {X.shape[1]} features, but {model} is expecting {len(self)} features "
                "as input"
            )
        if named != self.named:  # in scikit-learn's words, which users filter by
            has, fitted = ("has", "without") if named else ("does not have valid", "with")
            warning = f"X {has} feature names, but {model} was fitted {fitted} feature names"
            warnings.warn(warning, stacklevel=4)
        values = X.to_numpy() if self._all_numbers and isinstance(X, pd.DataFrame) else X
        if self._all_numbers and values.dtype.kind in "fiub":
            matrix = np.require(values, np.float64, ("C", "W"))
            if isfinite(np.vdot(matrix[0], matrix[0])):
                return matrix
        else:
            matrix = np.empty(X.shape)
            for j, (column, cells) in enumerate(zip(self, _each(X, self.names), strict=True)):
                matrix[:, j] = (
                    _codes(cells, column) if column.categories else as_numbers(cells, column.kind)
                )
        self._warn_of_blanks(matrix, used)
        return matrix

    def _warn_of_blanks(self, matrix: np.ndarray, used: Used) -> None:
        """Name each column that the rules use, but that has nothing which training had."""
        for j, column in enumerate(self):
            values, unseen = matrix[:, j], OTHER if column.categories else np.nan
            if values[0] == values[0] != unseen or not np.all(
                np.isnan(values) | (values == unseen)
            ):
                continue
            empty = np.isnan(values).all()
            if not (empty and column.has_missing and len(values) < FEW) and j in used():
                what = "is empty" if empty else "has only categories that training did not keep"
                warnings.warn(f"The rules use column {column.name!r}, but it {what}.", stacklevel=5)


def learn_columns(X: Any) -> tuple[Columns, np.ndarray]:
    """Describe the columns of training data, and return them with the encoded matrix."""
    X = _as_table(X)
    named = _is_named(X)
    names = distinct_names(list(map(str, X.columns))) if named else unnamed(X.shape[1])
    drafts = [_draft(typed(cells)) for cells in _each(X, names)]
    matrix = Columns(drafts, named).encode(X)
    low, high = (np.nan_to_num(f.reduce(matrix)).tolist() for f in (np.fmin, np.fmax))
    missing = np.isnan(matrix).any(axis=0).tolist()
    columns = [
        replace(c, low=low[j], high=high[j], has_missing=missing[j]) for j, c in enumerate(drafts)
    ]
    return Columns(columns, named), matrix


def _is_named(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and X.columns.tolist() != list(range(X.shape[1]))


def _as_table(X: Any) -> Any:
    """Return a DataFrame or a plain 2-D array, with at least one cell."""
    if (type(X) is np.ndarray and X.ndim == 2) or isinstance(X, pd.DataFrame):
        if 0 not in X.shape and (isinstance(X, pd.DataFrame) or X.dtype.kind != "c"):
            return X
        X = np.asarray(X)
    elif isinstance(X, np.ma.MaskedArray):
        return _as_table(pd.DataFrame(X))
    elif hasattr(X, "columns") and not isinstance(X, pd.Series):  # another library's data frame
        return _as_table(pd.DataFrame({name: np.asarray(X[name]) for name in X.columns}))
    elif isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # keeps the numbers and NaN that stand beside text
    return np.asarray(check_array(X, dtype=None, ensure_all_finite=False, input_name="X"))


def _each(X: Any, names: list[str]) -> Iterator[pd.Series]:
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, copy=False)
    for name, (_, cells) in zip(names, frame.items(), strict=True):
        cells.name = name
        yield cells


def _draft(values: pd.Series) -> Column:
    """Return a column's kind and categories, as yet without its range."""
    kind, categories = "date" if values.dtype.kind == "M" else "number", None
    if values.dtype == "category" and values.notna().any():
        counts = values.value_counts(sort=False)
        if len(counts) > _MANY_CATEGORIES:
            counts = counts.nlargest(np.clip((counts > 1).sum(), 1, MAX_CATEGORIES)).sort_index()
        kind, categories = "category", tuple(counts.index)
        if all(category.lower() in _FLAGS for category in categories):  # TRUE in a file
            categories = tuple(sorted({category.title() for category in categories}))
    return Column(values.name, categories, 0.0, 0.0, False, kind)


def _codes(cells: pd.Series, column: Column) -> np.ndarray:
    """Match cells to categories: exactly, in any letter case, or as numbers such as 1 for TRUE."""
    exact = {category: code for code, category in enumerate(column.categories or ())}
    distinct = Distinct(cells)
    codes: list[float] = [exact.get(text, OTHER) for text in distinct.texts]
    numeric = [not isinstance(value, str) for value in distinct.values]
    if OTHER in codes or any(numeric):
        alike: dict[str, list[float]] = {}
        for category, code in exact.items():
            for key in {name_key(category), _as_number(category)}:
                alike.setdefault(key, []).append(code)
        for i, text in enumerate(distinct.texts):
            near = alike.get(name_key(text), [])
            if len(near) > 1 and (numeric[i] or (codes[i] == OTHER and text == _as_number(text))):
                cause = "which stands for several categories; read the column as text"
                distinct.refuse(np.arange(len(codes)) == i, cause)
            if codes[i] == OTHER:  # 1.0 is 1 and TRUE, but the code 250.0 is not the code 250.00
                near = near or [
                    c for c in alike.get(_as_number(text), []) if "." not in list(exact)[int(c)]
                ]
                codes[i] = near[-1] if near else np.nan if text.lower() in MISSING_MARKS else OTHER
    return np.array([*codes, np.nan])[distinct.positions]


def _as_number(text: str) -> str:
    """Spell a code or a flag as another program would after taking it for a number."""
    value = number(text)
    return spelled(value) if abs(value) < 1e15 else _FLAGS.get(text.lower(), name_key(text))


def as_numbers(cells: pd.Series, kind: str | None = "number") -> np.ndarray:
    """Return a column of that kind as floats, or name its first cell of another kind."""
    values = typed(cells, kind or ("date" if typed(cells).dtype.kind == "M" else "number"))
    if values.dtype.kind != "M":
        return values.to_numpy(float, na_value=np.nan)
    since_1970 = pd.to_datetime(values, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    return 1970 + since_1970.dt.total_seconds().to_numpy(float) / _YEAR
