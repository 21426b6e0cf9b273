"""Make training examples of a user's file: choose the task, and the columns worth learning from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzyrepro import datasets
from fuzzyrepro._checks import one_of
from fuzzyrepro.learn.tables.cells import DIGITS, MISSING_MARKS, name_key
from fuzzyrepro.learn.tables.reader import Table
from fuzzyrepro.learn.tables.sheet import read_sheet

TASKS = ("classification", "regression")
_FEW = 10  # distinct values
_IDENTIFIER = re.compile(r"(.* )?(id|uuid)|id .*|unnamed: \d+")
_COUNTER = re.compile(r"(.* )?(index|idx|no\.?|nr\.?|number|key|row|#)|column \d+")
_DATE_NAME = re.compile(r"(.* )?(date|datum|datetime|timestamp)( .*)?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d\d(\d\d)?|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})([ T].*)?|\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?",
    re.IGNORECASE,
)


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
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Examples:
    """Read a table for learning, without rows that lack a target or columns that would mislead.

    Parameters
    ----------
    data : str or Path
        A CSV, TSV or xlsx file, or the name of a bundled table such as "penguins".
    target : str, optional
        The column to predict; the last one by default.
    task : {"classification", "regression"}, optional
        By default, text and a few whole numbers are classes, and other numbers a quantity.
    ignore, use : list of str, optional
        Columns to leave out; and to keep although they look like identifiers, dates or free text.
    text, decimal, encoding, sheet
        As for `read_table`.
    """
    if task is not None:
        one_of("task", task, TASKS)
    target = None if target is None else str(target)  # papermill turns 2020 into a number
    bundled = {file.stem: file for file in datasets.path("penguins").parent.glob("*.csv")}
    path = data if Path(data).exists() else bundled.get(str(data), data)
    table = Table(read_sheet(path, [] if target is None else [target], encoding, sheet), decimal)
    target = table.sheet.names[-1] if target is None else table.name(target)
    ignore, use, text = ([table.name(name) for name in names] for names in (ignore, use, text))
    table.refuse_totals()

    y = table.text(target) if target in text else table.values(target, task == "regression")
    marks = [] if target in text else _marks_of_missing(table, y)
    y = y.mask(y.isin(marks)) if marks else y
    known = y.notna().to_numpy()
    y = y[known].astype(object) if y.dtype == "category" else y[known]
    if y.dtype == float and np.all((y % 1 == 0) & (y.abs() < 2**53)):
        y = y.astype(np.int64)
    task, why = _task(y, task)
    if target not in text:
        _refuse_spellings(table, table.text(target) if y.dtype == object else y)
    notes = [*table.notes(), f"Task: {task} of {target!r}, {why}."]
    if not known.all():
        first = table.sheet.place(int(known.argmin())).rpartition(", ")[2]
        notes.append(f"Left out rows with no target: {np.sum(~known):,}, the first in {first}.")
    notes += [
        f"{mark!r} means no value, as among this file's numbers; --text makes it a label."
        for mark in marks
    ]

    inputs = {}
    others = [name for name in table.sheet.names if name != target]
    for name in others:
        reason = "as asked" if name in ignore else None
        if not reason and name not in use:
            reason = _unfit_by_form(name, table.sheet.column(name))
        if not reason:
            values = table.text(name) if name in text else table.values(name)
            reason = None if name in use else _unfit(name, values[known], len(others) == 1)
        if reason:
            notes.append(f"Left out column {name!r}: {reason}.")
            continue
        if name not in text:
            _refuse_spellings(table, values)
        inputs[name] = values[known]
    if not inputs:
        advice = "Name a column with --use (Python: use=) to keep it." if others else ""
        raise ValueError(" ".join([f"{path} has no column to learn from.", *notes[1:], advice]))
    X = pd.DataFrame(inputs).reset_index(drop=True)
    if worded := [repr(name) for name in X if X[name].dtype == "category"]:
        notes.append(f"Read as categories: {', '.join(worded)}.")
    return Examples(X, y.reset_index(drop=True), task, notes)


def _marks_of_missing(table: Table, y: pd.Series) -> list[str]:
    """Return labels such as "NA" that the file also puts in place of a missing number."""
    labels = y.cat.categories if y.dtype == "category" else []

    def stands_among_numbers(mark: str, cells: np.ndarray) -> bool:
        others = cells[cells != mark]
        return 0 < len(others) < len(cells) and all(map(DIGITS.fullmatch, others[:100]))

    return [
        label
        for label in labels
        if label.lower() in MISSING_MARKS
        and any(
            stands_among_numbers(label, table.sheet.cells[:, j])
            for j, name in enumerate(table.sheet.names)
            if name != y.name
        )
    ]


def _task(y: pd.Series, task: str | None) -> tuple[str, str]:
    """Return the task and the reason for it."""
    distinct = y.nunique()
    if distinct < 2:
        raise ValueError(f"the target {y.name!r} needs two different values, but has {distinct}")
    few = distinct == 2 or (y.dtype.kind == "i" and distinct <= min(_FEW, len(y) / 3))
    if task == "regression" or (task is None and y.dtype != object and not few):
        return "regression", "as asked" if task else f"which holds {distinct:,} different numbers"
    if distinct > max(_FEW, len(y) / 2):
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


def _unfit_by_form(name: str, cells: np.ndarray) -> str | None:
    """Return why a column is no input, if its name or the look of its cells says so."""
    words = name_key(re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", name))  # PassengerId is two words
    sample = [cell for cell in cells[:1000] if any(map(str.isdigit, cell))]
    if _IDENTIFIER.fullmatch(words) and not any(
        re.fullmatch(r"\d*[.,]\d*[1-9]", c) for c in sample
    ):
        return "its name says that it is an identifier"
    dates = sum(bool(_DATE.fullmatch(cell)) for cell in sample)
    serials = _DATE_NAME.fullmatch(words) and all(re.match(r"\d{5}", cell) for cell in sample)
    if sample and (dates > len(sample) / 2 or serials):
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
        if distinct == len(values) or distinct > max(_FEW, len(present) / 2):
            return f"it is an identifier or free text, with {distinct:,} different values"
    elif distinct == len(values) and not only and not np.any(present % 1):
        counts_up = distinct >= 2 * _FEW and np.ptp(present) == distinct - 1
        if counts_up or _COUNTER.fullmatch(name_key(name)):
            return "it numbers the rows"
    return None


def _refuse_spellings(table: Table, values: pd.Series) -> None:
    """Refuse "male" beside "Male.": a slip or, as with the genotypes AA and Aa, two categories."""
    if values.dtype != "category":
        return
    seen: dict[str, str] = {}
    for value in values.value_counts().index:
        usual = seen.setdefault(name_key(value).rstrip("."), value)
        if usual != value:
            raise ValueError(
                f"{table.sheet.place(int((values == value).argmax()))}: column {values.name!r} "
                f"has {value!r} here and {usual!r} elsewhere. Spell them alike or, if they differ, "
                "pass this column's name as --text (Python: text=)"
            )
