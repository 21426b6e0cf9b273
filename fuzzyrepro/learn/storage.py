"""Save a model as versioned JSON, and load it without running code or trusting a field."""

import json
import re
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import fuzzyrepro
from fuzzyrepro._files import write_atomically
from fuzzyrepro.learn.columns import Column, Columns

if TYPE_CHECKING:
    from fuzzyrepro.learn.base import RuleEstimator

FORMAT = "fuzzyrepro model"
VERSION = 2
MAX_BYTES = 64_000_000
_ESTIMATORS = ("FuzzyRuleClassifier", "TakagiSugenoRegressor")
_SCALARS = (bool, int, float, str)
_LABEL_TYPE = re.compile(
    r"str|object|bool|u?int(8|16|32|64)|float(16|32|64)|datetime64\[([mun]?s|D)\]"
)

Shape = tuple[int | None, ...]


class Fields:
    """One JSON object of a model file. Each method returns a field, or says what is wrong."""

    def __init__(self, values: object, name: str = "the file") -> None:
        if not isinstance(values, dict):
            raise ValueError(f"{name} must be a JSON object")
        self.values = values

    def get(self, name: str, *types: type) -> Any:
        """Return a field that has one of these JSON types."""
        if name not in self.values:
            raise ValueError(f"{name!r} is missing")
        if type(self.values[name]) not in types:
            raise ValueError(f"{name!r} must be of type {types[0].__name__}")
        return self.values[name]

    def text(self, name: str) -> str:
        return self.get(name, str)

    def texts(self, name: str) -> list[str]:
        if not all(isinstance(item, str) for item in self.get(name, list)):
            raise ValueError(f"{name!r} must be a list of text")
        return self.values[name]

    def part(self, name: str) -> "Fields":
        return Fields(self.get(name, dict))

    def parts(self, name: str) -> list["Fields"]:
        return [Fields(item, f"each of {name!r}") for item in self.get(name, list)]

    def number(self, name: str, low: float = -np.inf, high: float = np.inf) -> float:
        return float(self.array(name, (), low, high))

    def array(
        self, name: str, shape: Shape, low: float = -np.inf, high: float = np.inf
    ) -> np.ndarray:
        """Return finite floats within the limits. None in `shape` allows any length."""
        cells = np.array(self.get(name, list, int, float), dtype=object)
        if cells.shape == (0,) and shape:  # an empty list has lost its other lengths
            cells = cells.reshape(0, *(length or 0 for length in shape[1:]))
        lengths = zip(shape, cells.shape, strict=False)
        if cells.ndim != len(shape) or any(want not in (None, got) for want, got in lengths):
            raise ValueError(f"{name!r} has the shape {cells.shape}, where {shape} is needed")
        if not all(type(cell) in (int, float) for cell in cells.flat):
            raise ValueError(f"{name!r} must hold only numbers")
        numbers = cells.astype(float)
        if not np.all(np.isfinite(numbers) & (numbers >= low) & (numbers <= high)):
            raise ValueError(f"{name!r} must hold finite numbers from {low} to {high}")
        return numbers

    def integers(
        self, name: str, shape: Shape, low: float = -(2**31), high: float = 2**31
    ) -> np.ndarray:
        """Return whole numbers within the limits, as int64."""
        numbers = self.array(name, shape, low, high)
        if np.any(numbers % 1):
            raise ValueError(f"{name!r} must hold whole numbers")
        return numbers.astype(np.int64)


def save(model: "RuleEstimator", path: str | PathLike[str]) -> None:
    """Write a fitted estimator."""
    record = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": next(c.__name__ for c in type(model).__mro__ if c.__name__ in _ESTIMATORS),
        "parameters": {name: _setting(value) for name, value in model.get_params().items()},
        "target": model.target_name_,
        "classes": _stored_classes(model.classes_) if hasattr(model, "classes_") else None,
        "named": model.columns_.named,
        "columns": [asdict(column) for column in model.columns_],
        "model": model._stored(),
    }
    text = json.dumps(record, indent=1, ensure_ascii=False, allow_nan=False, default=_plain)
    write_atomically(path, f"{text}\n".encode())


def load(path: str | PathLike[str]) -> Any:
    """Read a model that `save` or `fuzzyrepro fit` wrote.

    The file holds only numbers and text, and each field is checked. Loading never runs code.

    Parameters
    ----------
    path : str or Path
        A JSON file of at most 64 MB.

    Returns
    -------
    FuzzyRuleClassifier or TakagiSugenoRegressor
        The fitted estimator.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged, or has a newer format.
    """
    file = Path(path)
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is not a model: model files are limited to {MAX_BYTES:,} bytes")
    try:
        record = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged or not a model: it is not JSON ({error})") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise ValueError(f"{path} is not a fuzzyrepro model")
    version = record.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} has model format version {version}, but this fuzzyrepro reads up to "
            f"version {VERSION}; upgrade fuzzyrepro"
        )
    try:
        return _estimator(Fields(record))
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{path} is a damaged model: {error}") from None


def _estimator(record: Fields) -> "RuleEstimator":
    version = record.integers("version", (), 1, VERSION)
    name = record.text("estimator")
    if name not in _ESTIMATORS:
        raise ValueError(f"'estimator' must be {' or '.join(_ESTIMATORS)}")
    model = getattr(fuzzyrepro, name)()
    parameters = record.part("parameters").values
    if unknown := parameters.keys() - model.get_params().keys():
        raise ValueError(f"{name} has no parameter {min(unknown)!r}")
    if not all(value is None or isinstance(value, _SCALARS) for value in parameters.values()):
        raise ValueError("'parameters' must be text, numbers or null")
    model.set_params(**parameters)
    columns = Columns(
        [_column(part) for part in record.parts("columns")], record.get("named", bool)
    )
    if not columns or len(set(columns.names)) < len(columns):
        raise ValueError("'columns' must list at least one column, and each name once")
    classes = _classes(record.part("classes")) if name == "FuzzyRuleClassifier" else None
    model._set_description(columns, record.text("target"), classes)
    learned = record.part("model")
    if version == 1 and name == "TakagiSugenoRegressor":  # its rules have no weights
        learned.values["weights"] = [1] * len(learned.get("outputs", list))
    model._restore(learned)
    return model


def _column(stored: Fields) -> Column:
    categories = None
    if stored.get("categories", list, type(None)) is not None:
        categories = tuple(stored.texts("categories"))
        if not categories or len(set(categories)) < len(categories):
            raise ValueError("'categories' must list at least one category, and each once")
    low = stored.number("low")
    high = stored.number("high", low)
    return Column(stored.text("name"), categories, low, high, stored.get("has_missing", bool))


def _stored_classes(classes: np.ndarray) -> dict[str, Any]:
    kind = "str" if classes.dtype.kind == "U" else classes.dtype.name
    if not _LABEL_TYPE.fullmatch(kind):
        raise ValueError(f"labels of type {kind} cannot be saved; convert them to text")
    return {"type": kind, "labels": classes.astype(str) if classes.dtype.kind == "M" else classes}


def _classes(stored: Fields) -> np.ndarray:
    labels, kind = stored.get("labels", list), stored.text("type")
    if not labels or not all(isinstance(label, _SCALARS) and label == label for label in labels):
        raise ValueError("'labels' must be a list of text, numbers or booleans")
    if not _LABEL_TYPE.fullmatch(kind):
        raise ValueError(f"labels cannot have the type {kind!r}")
    classes = np.array(labels, dtype=kind)
    if len(set(labels)) < len(labels) or _stored_classes(classes)["labels"].tolist() != labels:
        raise ValueError(f"'labels' must be distinct and of type {kind}")
    return classes


def _setting(value: object) -> object:
    """Return a parameter as it is stored. A random generator has no place in the file."""
    return None if isinstance(value, np.random.Generator | np.random.RandomState) else value


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise ValueError(f"{value!r} cannot be saved: labels and settings must be text or numbers")
