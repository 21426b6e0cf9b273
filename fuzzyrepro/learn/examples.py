"""Make training examples of a user's file: choose the task, and the columns worth learning from."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzyrepro import datasets
from fuzzyrepro._checks import one_of
from fuzzyrepro.learn.tables.cells import (
    DATE,
    FEW,
    MISSING_MARKS,
    Distinct,
    any_number,
    are_day_numbers,
    name_key,
    spelled,
)
from fuzzyrepro.learn.tables.reader import Table, listed, whole_if_possible

TASKS = ("classification", "regression")
_IDENTIFIER = re.compile(r"(.* )?(id|uuid)|id .*|unnamed: \d+")
_COUNTER = re.compile(r"(.* )?(index|idx|no\.?|nr\.?|number|key|row|#)|column \d+")


@dataclass(frozen=True)
class Examples:
    """Inputs `X` and target `y`, with the `task` and the choices that were made, in `notes`."""

    X: pd.DataFrame
    y: pd.Series
    task: str
    notes: list[str]


def read_examples(
    data: str | PathLike[str],
    target: str | None = None,
    task: str | None = None,
    *,
    ignore: Sequence[str] = (),
    use: Sequence[str] = (),
    text: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Examples:
    """Read a table for learning, without rows that lack a target or columns that would mislead.

    Parameters
    ----------
    data : str or Path
        A file that `read_table` takes, or the name of a bundled table such as "penguins".
    target : str, optional
        The column to predict; the last one by default.
    task : {"classification", "regression"}, optional
        By default, text and a few whole numbers are classes, and other numbers a quantity.
    ignore, use : list of str, optional
        Columns to leave out; and to keep although they look like identifiers, dates or free text.
    text, missing, decimal, encoding, sheet
        As for `read_table`.
    """
    if task is not None:
        one_of("task", task, TASKS)
    target = None if target is None else str(target)  # papermill turns 2020 into a number
    path = Path(data)
    if not path.exists() and path.name == path.stem == str(data):
        with suppress(ValueError):
            path = datasets.path(path.name)
    table = Table(path, listed(target), listed(text), missing, decimal, encoding, sheet)
    target = table.names[-1] if target is None else table.name(target)
    ignore, use = ([table.name(name) for name in listed(names)] for names in (ignore, use))

    y = table.values(target, "number" if task == "regression" else None)
    if y.dtype.kind in "mM":
        raise ValueError(f"the target {target!r} holds dates; convert it to numbers, such as days")
    marks = [] if target in table.text else _marks_of_missing(table, y)
    known = y.notna() & ~y.isin(marks)
    y = whole_if_possible(y[known])
    task, why = _task(y.astype(object) if y.dtype == "category" else y, task)
    _refuse_spellings(table, y)
    notes = [*table.notes, f"Task: {task} of {target!r}, {why}."]
    if not known.all():
        notes.append(table.left_out(known.index[~known], "no target"))
    notes += [
        f"{mark!r} means no value, as among this file's numbers; --text makes it a label."
        for mark in marks
    ]
    notes += _oddities(y, table.place, single=True) if task == "regression" else []

    inputs = {}
    others = [name for name in table.names if name != target]
    for name in others:
        reason = "as asked" if name in ignore else None
        if not reason and name not in use:
            reason = _unfit_by_form(name, table.cells[table.name(name)])
        if not reason:
            values = table.values(name)[known]
            reason = None if name in use else _unfit(name, values, len(others) == 1)
        if reason:
            notes.append(f"Left out column {name!r}: {reason}.")
            continue
        _refuse_spellings(table, values)
        notes += _oddities(values, table.place, single=False) if values.dtype.kind in "fi" else []
        inputs[name] = values
    if not inputs:
        advice = "Name a column with --use (Python: use=) to keep it." if others else ""
        raise ValueError(" ".join([f"{path} has no column to learn from.", *notes[1:], advice]))
    X = pd.DataFrame(inputs).reset_index(drop=True)
    if worded := [repr(name) for name in X if X[name].dtype == "category"]:
        notes.append(f"Read as categories: {', '.join(worded)}.")
    y = y.astype(object) if y.dtype == "category" else y
    return Examples(X, y.reset_index(drop=True), task, notes)


def _sample(cells: pd.Series) -> list[str]:
    """Return those of a column's first cells that have a digit."""
    return [text for text in map(spelled, cells[:1000].dropna()) if any(map(str.isdigit, text))]


def _marks_of_missing(table: Table, y: pd.Series) -> list[str]:
    """Return labels such as "NA" that the file also puts in place of a missing number."""
    labels = y.cat.categories if y.dtype == "category" else []
    marks = [label for label in labels if label.lower() in MISSING_MARKS]
    if not marks:
        return []
    others = [name for name in table.names if name != y.name]
    spelt = Table(table.file, [y.name], others, **table.options)  # the reader emptied such cells
    numeric = [
        n
        for n in others
        if np.isfinite([any_number(c) for c in _sample(spelt.cells[n])] or np.nan).all()
    ]
    return [mark for mark in marks if spelt.cells[numeric].isin([mark]).any(axis=None)]


def _oddities(values: pd.Series, place: str, single: bool) -> list[str]:
    """Point out a value that stands far apart and recurs, as -200 may; or any `single` wild one."""
    counts = values.value_counts()
    if len(counts) < 2 * FEW:
        return []
    low, high = np.quantile(counts.index, [0.1, 0.9])
    apart = np.maximum(low - counts.index, counts.index - high) / (high - low)
    ends = counts.index.isin([values.min(), values.max()])
    marks = counts[ends & (apart > 1) & (counts >= max(3, len(values) / 200))]
    notes = [
        f"{values.name!r} is {value:g} in {count:,} rows, far from its other values. If that "
        f"means no value, pass --missing={value:g} to fit and predict."
        for value, count in marks.items()
    ]
    wild = values[values.isin(counts.index[apart > 3].difference(marks.index))]
    if single and len(wild):
        worst = wild.sort_values(key=lambda v: -abs(v - low))[:5]
        cases = ", ".join(f"{value:g} in {place} {line}" for line, value in worst.items())
        notes.append(
            f"{values.name!r} is mostly {low:g} to {high:g}, but has {len(wild):,} far outside: "
            f"{cases}. Check for a slip."
        )
    return notes


def _task(y: pd.Series, task: str | None) -> tuple[str, str]:
    """Return the task and the reason for it."""
    distinct = y.nunique()
    if distinct < 2:
        raise ValueError(f"the target {y.name!r} needs two different values, but has {distinct}")
    few = distinct == 2 or (y.dtype.kind == "i" and distinct <= min(FEW, len(y) / 3))
    if task == "regression" or (task is None and y.dtype != object and not few):
        return "regression", "as asked" if task else f"which holds {distinct:,} different numbers"
    if distinct > max(FEW, len(y) / 2):
        raise ValueError(
            f"the target {y.name!r} has {distinct:,} different values in {len(y):,} rows, such as "
            f"{y.tolist()[0]!r}: too many for classes. Choose another target, or for a quantity "
            "make its cells plain numbers and pass --task regression"
        )
    if task or y.dtype == object:
        return "classification", "as asked" if task else f"which holds {distinct:,} labels"
    return "classification", (
        f"which holds only {distinct} different numbers (--task regression makes it a quantity)"
    )


def _unfit_by_form(name: str, cells: pd.Series) -> str | None:
    """Return why a column is no input, if its name or the look of its cells says so."""
    sample = _sample(cells)
    words = name_key(re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", name))  # PassengerId is two words
    if _IDENTIFIER.fullmatch(words) and not any(
        re.fullmatch(r"\d*[.,]\d*[1-9]", c) for c in sample
    ):
        return "its name says that it is an identifier"
    dates = sum(bool(DATE.fullmatch(cell)) for cell in sample)
    if dates > len(sample) / 2 or are_day_numbers(cells.infer_objects()):
        return "it holds dates or times, and new rows would have new ones"
    return None


def _unfit(name: str, values: pd.Series, only: bool) -> str | None:
    """Return why a column is no input, if its values say so. It may be the `only` candidate."""
    present, distinct = values.dropna(), values.nunique()
    if distinct == 0:
        return "it is empty"
    if distinct == 1 and len(present) == len(values):
        return "it is constant"
    if values.dtype == "category":
        if distinct == len(values) or distinct > max(FEW, len(present) / 2):
            return f"it is an identifier or free text, with {distinct:,} different values"
    elif distinct == len(values) and not only and not np.any(present % 1):
        counts_up = distinct >= 2 * FEW and np.ptp(present) == distinct - 1
        if counts_up or _COUNTER.fullmatch(name_key(name)):
            return "it numbers the rows"
    return None


def _refuse_spellings(table: Table, values: pd.Series) -> None:
    """Refuse "male" beside "Male.": a slip or, as with the genotypes AA and Aa, two categories."""
    if values.dtype != "category" or values.name in table.text:
        return
    seen: dict[str, str] = {}
    for value in values.value_counts().loc[lambda counts: counts > 0].index:
        if (usual := seen.setdefault(name_key(value).rstrip("."), value)) != value:
            Distinct(values[values == value]).refuse(
                [True],
                f"and {usual!r} elsewhere. Spell them alike or, if they differ, pass this "
                "column's name as --text (Python: text=)",
            )
