"""Load a model without running code or trusting a field."""

import json
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from fuzzyrepro.models.formats import files
from fuzzyrepro.models.model_file import FORMAT, VERSION
from fuzzyrepro.models.takagi_sugeno import TakagiSugeno
from fuzzyrepro.models.words import Description

MAX_BYTES = 64_000_000
_Setting = bool | int | float | str | dict[str, float] | None


class _Record(Struct):
    """What every model file holds. The fields after `model` are an estimator's."""

    version: Annotated[int, Meta(ge=1)]
    estimator: Literal["TakagiSugeno", "TakagiSugenoRegressor", "FuzzyRuleClassifier"]
    model: dict[str, Any]
    parameters: dict[str, _Setting] = {}
    target: str = "y"
    classes: dict[str, Any] | None = None
    named: bool = True
    columns: list[dict[str, Any]] = []


def load(path: str | PathLike[str]) -> Any:
    """Read a model that `save` or `fuzzyrepro fit` wrote, or a Sugeno system in FLL or .fis.

    The file holds only numbers and text, and each field is checked. Loading never runs code.

    Parameters
    ----------
    path : str or Path
        A file of at most 2 MB that ends in `.fll` or `.fis`, or else JSON of at most 64 MB.

    Returns
    -------
    TakagiSugeno, FuzzyRuleClassifier or TakagiSugenoRegressor
        Whichever was saved. FLL and .fis give a `TakagiSugeno`.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged, has a newer format, or uses what a
        `TakagiSugeno` cannot compute.
    """
    file = Path(path)
    if file.suffix.lower() in files.READERS:
        return TakagiSugeno.from_description(files.read(path))
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is not a model: model files are limited to {MAX_BYTES:,} bytes")
    try:
        fields = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged or not a model: it is not JSON ({error})") from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise ValueError(f"{path} is not a fuzzyrepro model")
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise ValueError(
            f"{path} has model format version {version}, but this fuzzyrepro reads up to "
            f"version {VERSION}; upgrade fuzzyrepro"
        )
    try:
        record = msgspec.convert(fields, _Record)
        if record.estimator == "TakagiSugeno":
            return TakagiSugeno.from_description(msgspec.convert(record.model, Description))
        return _estimator(record)
    except LookupError:
        raise ValueError(f"{path} is a damaged model: it refers to a part that it lacks") from None
    except (msgspec.ValidationError, ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{path} is a damaged model: {error}") from None


def load_estimator(path: str | PathLike[str]) -> Any:
    """Load a model, and put a bare rule base in a regressor, which knows how to read tables."""
    from fuzzyrepro.learn.columns import Column, Columns
    from fuzzyrepro.learn.regressor.estimator import TakagiSugenoRegressor

    if not isinstance(rules := load(path), TakagiSugeno):
        return rules
    columns: dict[str, Column] = {}
    for i in rules.description.inputs:
        kind: Any = "category" if i.table else "date" if i.dates else "number"
        columns.setdefault(
            i.column, Column(i.column, tuple(i.table) or None, *i.range, False, kind)
        )
    model = TakagiSugenoRegressor()
    model._set_description(Columns([*columns.values()], True), rules.description.output, None)
    model.model_ = rules
    return model


def _estimator(record: _Record) -> Any:
    # These need pandas and scikit-learn, which take a second to import.
    from fuzzyrepro.learn.classifier.estimator import FuzzyRuleClassifier
    from fuzzyrepro.learn.columns import Column, Columns
    from fuzzyrepro.learn.labels import Labels
    from fuzzyrepro.learn.old_formats import upgraded
    from fuzzyrepro.learn.regressor.estimator import TakagiSugenoRegressor

    classifies = record.estimator == "FuzzyRuleClassifier"
    model = FuzzyRuleClassifier() if classifies else TakagiSugenoRegressor()
    if unknown := record.parameters.keys() - model.get_params().keys():
        raise ValueError(f"{record.estimator} has no parameter {min(unknown)!r}")
    model.set_params(**record.parameters)
    columns = Columns(msgspec.convert(record.columns, list[Column]), record.named)
    if not columns or len(set(columns.names)) < len(columns):
        raise ValueError("'columns' must list at least one column, and each name once")
    for column in columns:
        if not (isfinite(column.low) and isfinite(column.high) and column.low <= column.high):
            raise ValueError(f"the range of {column.name!r} must be finite, and ascend")
        if column.categories is not None and not 0 < len({*column.categories}) == len(
            column.categories
        ):
            raise ValueError(f"{column.name!r} must list at least one category, and each once")
    classes = msgspec.convert(record.classes, Labels).array() if classifies else None
    model._set_description(columns, record.target, classes)
    if not classifies:
        record.model = upgraded(record.model, record.version, columns, record.target)
    model._restore(record.model)
    return model
