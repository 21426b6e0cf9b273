"""The one reader of users' tables: CSV, TSV, xlsx, ARFF and KEEL, as people really save them."""

import re
import warnings
from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrepro._checks import one_of
from fuzzyrepro.learn.tables import formats
from fuzzyrepro.learn.tables.cells import (
    Distinct,
    any_number,
    are_day_numbers,
    find_column,
    marks_shown,
    name_key,
    spelled,
    typed,
)
from fuzzyrepro.learn.tables.layout import EMPTY, NOTE, TOTALS, Header, read_header, strays

_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")


def read_table(
    path: str | PathLike[str],
    columns: Sequence[str] | None = None,
    *,
    text: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx, ARFF or KEEL file.

    The separator, the decimal mark and the worksheet are found from the content. Titles, totals,
    notes, empty rows and repeats of the header are left out, and ``attrs["notes"]`` lists them.
    A file is limited to 500 MB, 50 million cells and 10,000 columns.

    Parameters
    ----------
    path : str or Path
    columns : list of str, optional
        Names that the header must hold. Letter case, spaces and underscores may differ in the
        file; the result spells these names as they are given here.
    text : list of str, optional
        Columns to read as categories, whatever they hold.
    missing : list, optional
        Further values that mean "no value" in any column, such as -200.
    decimal : {".", ","}, optional
        The decimal mark. Needed only if nothing in the file shows what 1,234 means.
    encoding : str, optional
        Needed only for a text file that is not UTF-8, UTF-16 or Windows-1252.
    sheet : str, optional
        The worksheet. Needed only if several hold such a table.

    Returns
    -------
    DataFrame
        All columns of the table, each as numbers, dates or categories. An empty cell is NaN, and
        so is a mark such as "NA" or "?" among numbers. Codes such as "007" stay text.

    Raises
    ------
    ValueError
        If a column is absent, a column of numbers holds a stray word, or the file is ambiguous.
        The message names the line, the value and the fix.

    Warns
    -----
    UserWarning
        If totals or notes were left out, dates seem to be numbers, or Windows-1252 was assumed.
    """
    columns, text = listed(columns), listed(text)
    table = Table(path, columns, text, missing, decimal, encoding, sheet)
    spelling = {table.name(name): name for name in columns}
    frame = pd.DataFrame({spelling.get(n, n): table.values(n) for n in table.names}, copy=False)
    frame.index = pd.RangeIndex(len(frame)) if table.row_names is None else table.row_names
    frame.attrs["notes"] = table.notes
    doubts = [note for note in table.notes if re.search(f"{TOTALS}|{NOTE}|1252", note)]
    serials = [name for name in frame if are_day_numbers(frame[name])]
    doubts += [f"Column {name!r} seems to hold dates, but as numbers." for name in serials]
    if doubts:
        warnings.warn(f"{path}: {' '.join(doubts)}", stacklevel=2)
    return frame


def listed(values: Any) -> list:
    """Return an argument that may be None, one value or several as a list."""
    return [] if values is None else [values] if np.isscalar(values) else list(values)


class Table:
    """A file's `cells` by line and column name, with `notes` on how they were read.

    The header is the row that names the `wanted` columns. Those in `text` keep their spelling.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        wanted: Sequence[str] = (),
        text: Sequence[str] = (),
        missing: Sequence[str | float] = (),
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> None:
        if decimal is not None:
            one_of("decimal", decimal, (".", ","))
        self.file, self.decimal, self.missing = Path(path), decimal, listed(missing)
        self.options: dict[str, Any] = {"decimal": decimal, "encoding": encoding, "sheet": sheet}
        self.row_names, self.separator, self.place = None, None, "line"
        self._top: list[tuple] = []
        ways, self.notes = formats.open_table(self.file, encoding)
        if isinstance(ways, pd.DataFrame):
            self.cells = ways.rename_axis(f"{self.file}, line")
        else:
            self.cells = self._read(self._header(ways, wanted, sheet), set(map(name_key, text)))
        if len(self.cells) == 0:
            raise ValueError(f"{self.file} has no rows below its header")
        self.names = list(self.cells)
        self.text = {self.name(name) for name in text}
        self._marks = cache(self._marks_in_file)

    def _header(self, ways: list, wanted: Sequence[str], sheet: str | None) -> Header:
        """Return the header under the separator, or in the worksheet, that is likeliest."""
        titles, keys = [way.title for way in ways if way.title], set(map(name_key, wanted))
        if sheet is not None and sheet not in titles:
            raise ValueError(f"{self.file} has no worksheet {sheet!r}, but has {titles}")
        found = [h for way in ways if sheet in (None, way.title) and (h := read_header(way, keys))]
        if not found:
            raise ValueError(f"{self.file} is empty")
        header = max(found, key=lambda header: (header.likely, header.fit))
        rivals = [other.way.title for other in found if other.likely == header.likely]
        if titles and len(rivals) > 1 and header.likely[0] == len(keys):
            raise ValueError(
                f"{self.file} has a table in each of the worksheets {rivals}; "
                "choose one with --sheet (Python: sheet=)"
            )
        if not header.columns:
            raise ValueError(f"{self.file} has no rows below its header")
        if not any(header.likely[:2]):
            raise ValueError(
                f"{self.file} has no header, or its names look like data. If the header is "
                f"missing, add a row of column names above line {header.end}"
            )
        formats.check_size(self.file, len(header.names), formats.MAX_COLUMNS, "columns")
        return header

    def _read(self, header: Header, text: set[str]) -> pd.DataFrame:
        names, way, self._top = header.names, header.way, header.columns
        self.place, self.separator = "row" if way.title else "line", way.separator
        marks = marks_shown([cell for column in self._top for cell in column[:9]])
        commas = way.separator != "," and marks == {","}
        spelt = {
            j for j, name in enumerate(names) if name_key(name) in text or j < header.row_names
        }
        cells, found = way.body(header, self.decimal or ".,"[commas], spelt)
        cells = cells.set_axis(names, axis=1).rename_axis(f"{self.file}, {self.place}")
        found = dict(sorted((header.skipped | strays(cells, found)).items()))
        cells = cells.drop(list(found), errors="ignore") if found else cells
        end = cells.index.max()
        for what in dict.fromkeys(found.values()):
            if lines := [n for n in found if found[n] == what and (what != EMPTY or n < end)]:
                self.notes.append(self.left_out(lines, what))
        if header.row_names:
            self.row_names = pd.Index(cells.iloc[:, 0].tolist())
        kept = [j for j, name in enumerate(names) if name or cells.iloc[:, j].notna().any()]
        kept = kept[header.row_names :]
        return cells.iloc[:, kept].set_axis([names[j] or f"column {j + 1}" for j in kept], axis=1)

    def name(self, name: str) -> str:
        """Return the file's own spelling of a column's name."""
        hint = ". If those are data, the header is missing"
        return self.names[find_column(name, self.names, str(self.file), hint)]

    def values(self, name: str, kind: str | None = None) -> pd.Series:
        """Return a column by line: as the given kind, or as what it holds."""
        cells, numbers = self.cells[self.name(name)], list(map(any_number, self.missing))
        cells = (
            cells.mask(cells.isin([*map(spelled, self.missing), *numbers]))
            if self.missing
            else cells
        )
        kind = kind or ("category" if cells.name in self.text else None)
        values = typed(cells, kind, self.decimal, self.separator, self._marks)
        values = values.mask(values.isin(numbers)) if numbers and values.dtype == float else values
        if values.dtype == "category" and not self.separator and values.isin(_ERRORS).any():
            distinct = Distinct(values)
            distinct.refuse(
                np.isin(distinct.texts, _ERRORS), "a formula's error. Correct or empty it"
            )
        return whole_if_possible(values)

    def left_out(self, lines: Any, reason: str) -> str:
        """Return a note that lists these lines, as in 1-3, 7."""
        runs = np.split(np.asarray(lines), np.flatnonzero(np.diff(lines) > 1) + 1)
        spans = ", ".join(f"{r[0]}-{r[-1]}" if len(r) > 1 else str(r[0]) for r in runs[:1000])
        spans += f" and {sum(map(len, runs[1000:])):,} more" * (len(runs) > 1000)
        return f"Left out {self.place}{'s' * (len(lines) > 1)} {spans}: {reason}."

    def _marks_in_file(self) -> set[str]:
        """Return the decimal marks that the columns of numbers show in their first rows."""
        columns = [set(filter(re.compile(r"\d").search, c)) for c in self._top if self.separator]
        numeric = (c for c in columns if not any(np.isnan(any_number(cell)) for cell in c))
        return marks_shown([cell for column in numeric for cell in column])


def whole_if_possible(values: pd.Series) -> pd.Series:
    """Return floats as integers, if they all are."""
    x = values.to_numpy() if values.dtype == float else np.array([np.nan])
    whole = all(np.all((np.abs(part) < 2**53) & (np.round(part) == part)) for part in (x[:9], x))
    return values.astype(np.int64) if whole else values
