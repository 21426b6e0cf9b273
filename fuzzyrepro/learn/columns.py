"""Turn arrays and DataFrames, as they come, into the float matrix that rules work on.

Numbers stay numbers, dates become years with a fraction, and durations become seconds. Text,
booleans and pandas categories become codes. A missing value is NaN in every kind of column.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from fuzzyrepro.learn.tables.cells import (
    MISSING_MARKS,
    find_column,
    meant_as_numbers,
    name_key,
    parse_numbers,
)

_BLOCK = 2_048  # rows
MAX_CATEGORIES = 1_000  # the commonest are kept
OTHER = -1  # the code of a category that is rare, or was not seen in training
_YEAR = pd.Timedelta(days=365.2425)
_BOOLEAN = ("False", "True")


@dataclass(frozen=True)
class Column:
    """One input, as it was in training.

    Attributes
    ----------
    name : str
        The DataFrame's name for it, or x0, x1, ... for an array.
    categories : tuple of str, or None
        The category behind each code, or None for a column of numbers.
    low, high : float
        The range of its numbers or codes.
    has_missing : bool
        Whether a value was missing.
    """

    name: str
    categories: tuple[str, ...] | None
    low: float
    high: float
    has_missing: bool
    kind: str | None = None

    def spell(self, value: float) -> str:
        """Return one of the column's numbers as people write it, and a date as a date."""
        if self.kind != "date":
            return f"{value:.10g}"
        moment = np.datetime64(round((value - 1970) * _YEAR.total_seconds()), "s")
        return str(moment).replace("T", " ").removesuffix(" 00:00:00")


class Columns(Sequence[Column]):
    """The inputs of a model. If `named`, a DataFrame's columns are matched to them by name."""

    def __init__(self, columns: Sequence[Column], named: bool) -> None:
        self._columns = tuple(columns)
        self.named = named
        self.names = [column.name for column in columns]
        self._all_numbers = all(column.categories is None for column in columns)

    def __getitem__(self, position: Any) -> Any:
        return self._columns[position]

    def __iter__(self) -> Iterator[Column]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"Columns({self.names})"

    def encode(self, X: Any, model: str = "the model", used: Any = None) -> np.ndarray:
        """Return X as a writable float64 matrix in C order; X itself if it is one already."""
        return self._finite(self._matrix(X, model), 0)

    def blocks(self, X: Any, model: str, used: Any = None) -> Iterator[np.ndarray]:
        """Yield `encode`'s rows in blocks, so that checking and using one reads memory once."""
        matrix = self._matrix(X, model)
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

    def _matrix(self, X: Any, model: str) -> np.ndarray:
        X = _as_table(X)
        if self.named and isinstance(X, pd.DataFrame) and X.columns.tolist() != self.names:
            X = X.iloc[:, self._positions(X.columns)]
        if X.shape[1] != len(self._columns):
            raise ValueError(
                f"X has {X.shape[1]} features, but {model} is expecting {len(self)} features "
                "as input"
            )
        if self._all_numbers:
            values = X if isinstance(X, np.ndarray) else X.to_numpy()
            if values.dtype.kind in "fiub":
                return _finished(values)
        matrix = np.empty(X.shape)
        for j, (column, values) in enumerate(zip(self, _each_column(X), strict=True)):
            matrix[:, j] = _encode(values, column.name, column.categories)
        return matrix

    def _positions(self, labels: pd.Index) -> list[int]:
        given = [str(label) for label in labels]
        return [find_column(name, given, "X") for name in self.names]


def learn_columns(X: Any) -> tuple[Columns, np.ndarray]:
    """Describe the columns of training data, and return them with the encoded matrix."""
    X = _as_table(X)
    names = [f"x{j}" for j in range(X.shape[1])]
    named = isinstance(X, pd.DataFrame) and X.columns.tolist() != list(range(X.shape[1]))
    if named:
        names = [str(label) for label in X.columns]
        if repeated := [name for j, name in enumerate(names) if name in names[:j]]:
            raise ValueError(f"X has two columns named {repeated[0]!r}; rename or drop one")
    categories = [_categories(values) for values in _each_column(X)]
    kinds = list(zip(names, categories, strict=True))
    matrix = Columns([Column(*kind, 0.0, 0.0, False) for kind in kinds], named).encode(X)
    low, high = (np.nan_to_num(f.reduce(matrix)).tolist() for f in (np.fmin, np.fmax))
    missing = np.isnan(matrix).any(axis=0).tolist()
    columns = [Column(*kind, low[j], high[j], missing[j]) for j, kind in enumerate(kinds)]
    return Columns(columns, named), matrix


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


def _each_column(X: Any) -> Iterator[pd.Series]:
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, copy=False)
    for _, values in frame.items():
        yield values.infer_objects() if values.dtype == object else values


def _finished(values: np.ndarray) -> np.ndarray:
    matrix = np.ascontiguousarray(values, dtype=np.float64)
    return matrix if matrix.flags.writeable else matrix.copy()


def _text(value: object) -> str:
    """Spell a cell, so that 1, 1.0 and " 1" are one category."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return str(value).strip()


def _distinct(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each cell's position among the distinct texts, or -1 if it is missing."""
    try:
        positions, distinct = pd.factorize(values.array)
    except TypeError as error:
        raise TypeError(
            f"column {values.name!r}: each cell of the argument must be a string or a number "
            f"({error})"
        ) from None
    return positions, [_text(value) for value in distinct]


def _parsed(values: pd.Series) -> tuple[pd.Series, np.ndarray, np.ndarray]:
    """Return each cell's text, its number or NaN, and whether it is a word."""
    positions, distinct = _distinct(values)
    texts = pd.Series([*distinct, ""], dtype=object)
    numbers, words = parse_numbers(texts)
    return texts.take(positions), numbers[positions], words[positions]


def _holds_dates(values: pd.Series) -> bool:
    return values.dtype.kind == "M" or (
        values.dtype == object and pd.api.types.infer_dtype(values) in ("date", "datetime")
    )


def _categories(values: pd.Series) -> tuple[str, ...] | None:
    if values.dtype.kind in "fiumc" or _holds_dates(values):
        return None
    texts, numbers, words = _parsed(values)
    declared = isinstance(values.dtype, pd.CategoricalDtype)
    if not declared and meant_as_numbers(texts, numbers, words):
        return None
    counts = texts[texts != ""].value_counts().sort_index()
    if len(counts) > 50:  # as with identifiers, one that occurs once tells nothing
        repeated = int((counts > 1).sum())
        counts = counts.nlargest(min(max(repeated, 1), MAX_CATEGORIES)).sort_index()
    return tuple(counts.index) or None


def _encode(values: pd.Series, name: str, categories: tuple[str, ...] | None) -> np.ndarray:
    if categories is None:
        return as_numbers(values, f"column {name!r}")
    codes: dict[str, float] = dict.fromkeys(MISSING_MARKS, np.nan)  # unless it is a category
    codes |= {name_key(category): code for code, category in enumerate(categories)}
    codes |= {category: code for code, category in enumerate(categories)}
    if categories == _BOOLEAN:
        codes |= {"0": 0, "1": 1}
    positions, texts = _distinct(values)
    known = [codes.get(t, codes.get(name_key(t), OTHER)) if t else np.nan for t in texts]
    return np.array([*known, np.nan])[positions]


def as_numbers(values: pd.Series, what: str) -> np.ndarray:
    """Return a column as floats, with NaN for a missing value, or name its first stray word."""
    if values.dtype.kind in "fiub":
        return values.to_numpy(float, na_value=np.nan)
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in {what}")
    if values.dtype.kind == "m":
        return values.dt.total_seconds().to_numpy(float)
    if _holds_dates(values):
        since_1970 = pd.to_datetime(values, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
        return 1970 + since_1970.dt.total_seconds().to_numpy(float) / _YEAR.total_seconds()
    texts, numbers, words = _parsed(values)
    if words.any():
        first = int(words.argmax())
        raise ValueError(
            f"{what} holds numbers, but row {values.index[first]} has {texts.iloc[first]!r}. "
            "Correct it or make it NaN; if these are categories, fit with astype('category')"
        )
    return numbers
