"""The one reader of users' tables: CSV, TSV and xlsx, as people really save them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from math import isclose
from os import PathLike

import numpy as np
import pandas as pd

from fuzzyrepro._checks import one_of
from fuzzyrepro.learn.tables.cells import find_column, meant_as_numbers, parse_numbers
from fuzzyrepro.learn.tables.sheet import Sheet, read_sheet

_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {  # by decimal mark; digits may be grouped in threes, or in India's twos
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}})"
        rf"([{mark}]\d*)?(?<=[\d{mark}])([eE][-+]?\d+)?"
    )
    for mark, other in _OTHER_MARK.items()
}
_TOTAL = re.compile(r"\b(total|sum|gesamt)", re.IGNORECASE)


def read_table(
    path: str | PathLike[str],
    columns: Sequence[str] | None = None,
    *,
    text: Sequence[str] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx file.

    The separator, the decimal mark and the worksheet are found from the content. Titles above
    the header, empty rows and repeats of the header are skipped. A file is limited to 500 MB,
    50 million cells and 10,000 columns.

    Parameters
    ----------
    path : str or Path
    columns : list of str, optional
        Names that the header must hold. Letter case, spaces and underscores may differ in the
        file; the result spells these names as they are given here.
    text : list of str, optional
        Columns to read as categories, whatever they hold.
    decimal : {".", ","}, optional
        The decimal mark. Needed only if nothing in the file shows what 1,234 means.
    encoding : str, optional
        Needed only for a text file that is not UTF-8, UTF-16 or Windows-1252.
    sheet : str, optional
        The worksheet. Needed only if several hold such a table.

    Returns
    -------
    DataFrame
        All columns of the table, each as numbers or as categories. An empty cell is NaN, and so
        is a mark such as "NA" or "?" among numbers. Codes such as "007" stay text.

    Raises
    ------
    ValueError
        If a column is absent, a column of numbers holds a stray word, or the file is ambiguous.
        The message names the line, the value and the fix.
    """
    columns = [columns] if isinstance(columns, str) else list(() if columns is None else columns)
    text = [text] if isinstance(text, str) else text
    table = Table(read_sheet(path, columns, encoding, sheet), decimal)
    spelling = {table.name(name): name for name in columns}
    as_text = {table.name(name) for name in text}
    table.refuse_totals()
    return pd.DataFrame(
        {
            spelling.get(name, name): table.text(name) if name in as_text else table.values(name)
            for name in table.sheet.names
        }
    )


class Table:
    """Gives the columns of a sheet their types, one at a time."""

    def __init__(self, sheet: Sheet, decimal: str | None = None) -> None:
        if decimal is not None:
            one_of("decimal", decimal, (".", ","))
        self.sheet = sheet
        self.decimal = decimal

    def name(self, name: str) -> str:
        """Return the file's own spelling of a column's name."""
        return self.sheet.names[find_column(name, self.sheet.names, self.sheet.path)]

    def notes(self) -> list[str]:
        """Return what the user should know about how the file was read."""
        notes, gaps = [], self.sheet.gaps
        if self.sheet.encoding == "Windows-1252":
            notes.append("Read as Windows-1252. If letters look wrong, name the file's --encoding.")
        if gaps:
            first = f"{'line' if self.sheet.separator else 'row'} {gaps[0]}"
            notes.append(f"Skipped empty rows within the table: {len(gaps):,}, first at {first}.")
        return notes

    def text(self, name: str) -> pd.Series:
        """Return a column as categories."""
        positions, distinct = _distinct(self.sheet.column(name))
        composed = [
            " ".join(unicodedata.normalize("NFC", cell).split()) or None for cell in distinct
        ]
        return pd.Series(pd.Categorical(composed)[positions], name=name)

    def values(self, name: str, numeric: bool = False) -> pd.Series:
        """Return a column as numbers if it is meant as such or must be `numeric`, else as text."""
        cells = self.sheet.column(name)
        numbers = _floats(cells)
        if numbers is not None:
            codes = not numeric and _are_codes(cells, numbers)
            return self.text(name) if codes else _series(numbers, name)
        positions, distinct = _distinct(cells)
        readings = [_readings(cell) for cell in distinct]
        # Until the decimal mark is settled, any reading will do to tell numbers from words.
        plain = [next(iter(r.values()), cell) for r, cell in zip(readings, distinct, strict=True)]
        numbers, words = (each[positions] for each in parse_numbers(pd.Series(plain, dtype=object)))
        words |= np.isinf(numbers)
        if not numeric and (
            _are_codes(cells, numbers)
            or not meant_as_numbers(pd.Series(distinct[positions]), numbers, words)
        ):
            return self.text(name)
        if words.any():
            row = int(words.argmax())
            option = "" if numeric else ", or pass this column's name as --text (Python: text=)"
            raise ValueError(
                f"{self.sheet.place(row)}: column {name!r} should hold numbers, but has "
                f"{cells[row][:40]!r}. Make that cell a plain number or empty{option}"
            )
        unclear = [i for i, each in enumerate(readings) if len(set(each.values())) > 1]
        if unclear:
            mark = self._mark(readings, name, int((positions == unclear[0]).argmax()))
            settled = np.full(len(distinct), np.nan)
            settled[unclear] = [float(readings[i][mark]) for i in unclear]
            numbers = np.where(np.isnan(settled[positions]), numbers, settled[positions])
        return _series(numbers, name)

    def refuse_totals(self) -> None:
        """Raise ValueError if the last row adds up the others, for it would pass for an example."""
        cells = self.sheet.cells
        columns = zip(self.sheet.names, cells.T, strict=True)
        sums = [name for name, c in columns if any(_ends_in_its_sum(c, mark) for mark in _NUMBER)]
        # One sum in a short table may be chance, as in 1, 2, 3, 6.
        if sums and (len(sums) * len(cells) > 10 or any(map(_TOTAL.search, cells[-1]))):
            raise ValueError(
                f"{self.sheet.place(-1)} holds totals, such as that of {sums[0]!r}, and is no row "
                "of data; delete it"
            )

    def _mark(self, readings: list[dict[str, str]], name: str, row: int) -> str:
        """Settle what 1.234 or 1,234 means: by the option, the column, the file or custom."""
        if self.decimal:
            return self.decimal
        marks = _marks_shown(readings) or self._marks_in_file
        cell = self.sheet.column(name)[row]
        if len(marks) == 1:
            return next(iter(marks))
        if "." in cell and not marks and self.sheet.separator == ",":
            return "."
        raise ValueError(
            f"{self.sheet.place(row)}: {cell!r} in column {name!r} may mean "
            f"{' or '.join(_readings(cell).values())}. Name the decimal mark with --decimal . or "
            "--decimal , (Python: decimal=)"
        )

    @cached_property
    def _marks_in_file(self) -> set[str]:
        marks: set[str] = set()
        if self.sheet.separator is None:  # a workbook's own numbers say nothing about its text
            return marks
        for cells in self.sheet.cells[:1000].T:
            readings = [_readings(cell) for cell in cells if any(map(str.isdigit, cell))]
            if all(readings):
                marks |= _marks_shown(readings)
        return marks


def _distinct(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return pd.factorize(cells.astype(object))


def _floats(cells: np.ndarray) -> np.ndarray | None:
    """Return a column that has only plain numbers and gaps; the fast path."""
    points = np.strings.find(cells, ".")
    if np.all(points < 0):
        points = np.strings.find(cells, ",")
        cells = np.strings.replace(cells, ",", ".") if np.any(points >= 0) else cells
    decimals = (np.strings.str_len(cells) - points - 1)[points >= 0]
    if len(decimals) and np.all(decimals == 3):  # the marks may stand between thousands
        return None
    gaps = cells == ""
    try:
        numbers = (np.where(gaps, "nan", cells) if gaps.any() else cells).astype(float)
    except ValueError:
        return None
    odd = np.any(np.strings.find(cells, "_") >= 0) or np.isinf(numbers).any()  # Python reads 1_0
    return None if odd else numbers


def _ends_in_its_sum(cells: np.ndarray, mark: str) -> bool:
    def numbers(cells: np.ndarray) -> list[float]:
        return [float(each[mark]) for each in map(_readings, cells) if mark in each]

    last = numbers(cells[-1:])
    if not last or last[0] <= 1.01 * max(numbers(cells[-50:-1]), default=np.inf):
        return False
    above = numbers(cells[:-1])
    rounding = 1e-4 if any(number % 1 for number in above) else 0  # 16,384 is not 1 + 2 + 4 + ...
    is_sum = isclose(last[0], sum(above), rel_tol=rounding)
    return is_sum and len(set(above)) > 2 and last[0] > max(above)


def _are_codes(cells: np.ndarray, numbers: np.ndarray) -> bool:
    """Whether reading these as numbers would lose leading zeros, or the end of a long code."""
    present = np.isfinite(numbers)
    if not present.any() or np.any(numbers[present] % 1):
        return False
    digits = cells[present & np.strings.isdigit(cells)]
    lengths = np.strings.str_len(digits)
    if np.any(np.strings.startswith(digits, "0") & (lengths > 1)):
        return np.ptp(lengths) == 0 or len(np.unique(numbers[present])) <= 10
    return bool(np.any(lengths > 15))


def _readings(cell: str) -> dict[str, str]:
    """Return the cell as a plain number under each decimal mark that makes it one."""
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return {
        mark: re.sub(f"[{_OTHER_MARK[mark]} '’]", "", cell).replace(mark, ".")
        for mark, number in _NUMBER.items()
        if number.fullmatch(cell) and any(map(str.isdigit, cell))
    }


def _marks_shown(readings: list[dict[str, str]]) -> set[str]:
    return {mark for each in readings if len(each) == 1 for mark in each}


def _series(numbers: np.ndarray, name: str) -> pd.Series:
    whole = np.all(np.abs(numbers) < 2**53) and not np.any(numbers % 1)
    return pd.Series(numbers.astype(np.int64) if whole else numbers, name=name)
