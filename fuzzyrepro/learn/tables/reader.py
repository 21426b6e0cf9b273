"""The one reader of users' tables: CSV, TSV, xlsx, ARFF and KEEL, as people really save them."""

import re
import warnings
from collections.abc import Sequence
from functools import cache
from itertools import islice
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
    find_column,
    marks_shown,
    name_key,
    number,
    spelled,
    typed,
)
from fuzzyrepro.learn.tables.layout import extent, find_header, is_data, strays

_TOP = 200  # the header is looked for among this many rows
_ARFF = re.compile(rb"(\s|%.*\n)*@relation\s", re.IGNORECASE)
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
        If totals or notes were left out, or the file was taken for Windows-1252.
    """
    columns, text = listed(columns), listed(text)
    table = Table(path, columns, text, missing, decimal, encoding, sheet)
    spelling = {table.name(name): name for name in columns}
    frame = pd.DataFrame({spelling.get(n, n): table.values(n) for n in table.names}, copy=False)
    frame.index = pd.RangeIndex(len(frame)) if table.row_names is None else table.row_names
    frame.attrs["notes"] = table.notes
    if doubts := [note for note in table.notes if re.search("totals|a note|1252", note)]:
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
        self.file = file = Path(path)
        self.decimal, self.missing = decimal, list(map(spelled, listed(missing)))
        self.notes: list[str] = []
        self._top: list[tuple] = []
        self.options: dict[str, Any] = {"decimal": decimal, "encoding": encoding, "sheet": sheet}
        self.row_names, self.separator, self.place = None, None, "line"
        if not file.is_file():
            raise ValueError(
                f"{file} {'is not a plain file' if file.exists() else 'does not exist'}"
            )
        if file.stat().st_size == 0:
            raise ValueError(f"{file} is empty")
        formats.check_size(file, file.stat().st_size, formats.MAX_BYTES, "bytes")
        if file.suffix.lower() in (".xls", ".ods", ".numbers", ".xlsb", ".zip", ".gz"):
            raise ValueError(f"{file} is a {file.suffix} file; save it as xlsx or CSV")
        if file.suffix.lower() in (".xlsx", ".xlsm"):
            self._read(formats.worksheets(file), wanted, text, sheet)
        else:
            content, found = formats.decode(file, encoding)
            if encoding is None and found == "Windows-1252":
                self.notes.append(
                    "Read as Windows-1252. If letters look wrong, name the --encoding."
                )
            if _ARFF.match(content):
                self.cells = formats.read_arff(file, content.decode()).rename_axis(f"{file}, line")
            else:
                self._read(
                    [formats.Delimited(file, content, s) for s in ",;\t|"], wanted, text, sheet
                )
        if len(self.cells) == 0:
            raise ValueError(f"{file} has no rows below its header")
        self.names = list(self.cells)
        self.text = {self.name(name) for name in text}
        self._marks = cache(self._marks_in_file)

    def _read(self, ways: list, wanted: Sequence[str], text: Sequence[str], sheet: Any) -> None:
        way, above, (line, last, header), top, named = self._locate(ways, wanted, sheet)
        if not named and is_data(header, top):
            raise ValueError(
                f"{self.file} has no header, or its names look like data. If the header is "
                f"missing, add a row of column names above line {line}"
            )
        if not top:
            raise ValueError(f"{self.file} has no rows below its header")
        width = max(extent(header), *(extent(row[: len(header)]) for row in top))
        if way.title:  # remarks beside the table are no part of it, but an unnamed column is
            width = extent(header)
            while sum(row[width : width + 1] not in ([], [""]) for row in top) > len(top) / 2:
                width += 1
        # R writes no name above its row names.
        from_r = not way.title and width > 1 and all(len(row) == width + 1 for row in top)
        from_r = from_r and any(row[-1] for row in top) and len({r[0] for r in top}) == len(top)
        formats.check_size(self.file, width := width + from_r, formats.MAX_COLUMNS, "columns")
        names = list(map(spelled, [""] * from_r + header + [""] * width))[:width]
        keys = set(map(name_key, text))
        spelt = {j for j, name in enumerate(names) if name_key(name) in keys or j < from_r}
        self._top = list(zip(*((row + [""] * width)[:width] for row in top), strict=True))
        commas = way.separator != "," and marks_shown([c for row in top[:9] for c in row]) == {","}
        cells = way.cells(last, self._top, self.decimal or ".,"[commas], spelt)
        self.place, self.separator = "row" if way.title else "line", way.separator
        cells = cells.set_axis(names, axis=1).rename_axis(f"{self.file}, {self.place}")
        found = dict.fromkeys(above, "above the header") | strays(cells)
        cells = cells.drop(list(found), errors="ignore") if found else cells
        for what in dict.fromkeys(found.values()):
            lines = [n for n, it in sorted(found.items()) if it == what]
            if lines := [n for n in lines if what != "empty" or n < cells.index.max()]:
                self.notes.append(self.left_out(lines, what))
        if from_r:
            self.row_names = pd.Index(cells.iloc[:, 0].tolist())
        kept = [j for j in range(from_r, width) if names[j] or cells.iloc[:, j].notna().any()]
        cells = cells.iloc[:, kept] if len(kept) < width else cells
        self.cells = cells.set_axis([names[j] or f"column {j + 1}" for j in kept], axis=1)

    def _locate(self, ways: list, wanted: Sequence[str], sheet: str | None) -> tuple:
        """Return the separator or worksheet that gives the likeliest table, and its first rows."""
        if sheet is not None:
            titles = [way.title for way in ways if way.title]
            if sheet not in titles:
                raise ValueError(f"{self.file} has no worksheet {sheet!r}, but has {titles}")
            ways = [ways[titles.index(sheet)]]
        keys, found = set(map(name_key, wanted)), []
        for way in ways:
            if top := list(islice((row for row in way.rows() if extent(row[2])), _TOP)):
                rows = [row for _, _, row in top]
                first, named = find_header(rows, keys)
                header, below, width = rows[first], rows[first + 1 :], extent(rows[first])
                unsplit = width == 1 and re.search("[,;\t|]", str(header[0]))
                likely = (named, not (unsplit or is_data(header, below)), width > 1)
                fitting = sum(extent(row) <= len(header) <= len(row) for row in below)
                # Commas are the commonest mark within cells, so they lose a draw.
                tie_break = (fitting, width > 1 and way.separator in (";", "\t"), width)
                above = [line for line, _, _ in top[:first]]
                found.append((likely, tie_break, (way, above, top[first], below, named)))
        if not found:
            raise ValueError(f"{self.file} is empty")
        best, _, table = max(found, key=lambda candidate: candidate[:2])
        rivals = [other[0].title for likely, _, other in found if likely == best]
        if table[0].title and len(rivals) > 1 and best[0] == len(keys):
            raise ValueError(
                f"{self.file} has a table in each of the worksheets {rivals}; "
                "choose one with --sheet (Python: sheet=)"
            )
        return table

    def name(self, name: str) -> str:
        """Return the file's own spelling of a column's name."""
        hint = ". If those are data, the header is missing"
        return self.names[find_column(name, self.names, str(self.file), hint)]

    def values(self, name: str, kind: str | None = None) -> pd.Series:
        """Return a column by line: as the given kind, or as what it holds."""
        cells, numbers = self.cells[self.name(name)], list(map(number, self.missing))
        cells = cells.mask(cells.isin(self.missing + numbers)) if self.missing else cells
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
        spans = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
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
