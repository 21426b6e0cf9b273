"""Have libraries turn a CSV, TSV, xlsx, ARFF or KEEL file into cells, numbered by their lines."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import arff
import chardet
import numpy as np
import pandas as pd

from fuzzyrepro.learn.tables.cells import MISSING_MARKS, marks_shown
from fuzzyrepro.learn.tables.layout import Row, extent

MAX_BYTES = 500_000_000  # of a text file, or of a workbook once unpacked
MAX_CELLS = 50_000_000
MAX_COLUMNS = 10_000
# A few accented letters cannot tell one Windows code page from another, so only one is offered.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]
_GAPS = {case(mark) for mark in MISSING_MARKS for case in (str.lower, str.upper)} | {"NaN"}
_MERGED = re.compile(rb'mergeCell ref="([A-Z\d:]+)"')
_UNSAVED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>([^<]*</f>)?(<v ?/>|<v></v>|</c>)'
)


def check_size(path: object, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(f"{path} holds {size:,} {unit}, but tables are limited to {limit:,}")


def decode(file: Path, encoding: str | None) -> tuple[bytes, str]:
    """Return a text file as UTF-8 with plain line ends, and the encoding that it had."""
    content = file.read_bytes()
    encoding = encoding or chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS
    ).get("encoding")
    if encoding is None:
        raise ValueError(f"{file} is not a text file; save it as CSV, TSV or xlsx")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"{file} is not {encoding} text ({error}); save it as UTF-8") from None
    return text.removeprefix("\ufeff").replace("\0", "").rstrip("\n").encode(), encoding


class Delimited:
    """A text file under one separator."""

    title = None

    def __init__(self, file: Path, content: bytes, separator: str) -> None:
        self.file, self.content, self.separator = file, content, separator

    def rows(self, after: int = 0) -> Iterator[tuple[int, int, Row]]:
        """Yield each row with its first and last line. From the top, forgive stray quotes."""
        lines = islice(io.TextIOWrapper(io.BytesIO(self.content), "utf-8"), after, None)
        reader = csv.reader(
            lines, delimiter=self.separator, skipinitialspace=True, strict=after > 0
        )
        last = after
        try:
            for row in reader:
                yield last + 1, (last := after + reader.line_num), row
        except csv.Error as error:
            if after:
                cause = f"a quote is out of place ({error})"
                raise ValueError(f"{self.file}, line {last + 1}: {cause}") from None

    def cells(self, after: int, top: list[tuple], mark: str, spelt: set[int]) -> pd.DataFrame:
        """Return the cells below line `after`: as text, or as numbers if that loses nothing."""
        body, width = self.content.split(b"\n", after)[-1], len(top)
        length = body.count(b"\n") + 1
        check_size(self.file, length * width, MAX_CELLS, "cells")
        plain = re.compile(rf"-?(0|[1-9]\d*)([{mark}]\d+)?([eE][-+]?\d+)?").fullmatch
        numeric = [
            j for j in range(width) if all(map(plain, set(top[j]) - _GAPS)) and j not in spelt
        ]

        def read(numbers: list[int], text: Any = object, **options: Any) -> pd.DataFrame:
            options |= {"keep_default_na": False, "skip_blank_lines": False, "low_memory": False}
            options |= {"sep": self.separator, "decimal": mark, "skipinitialspace": True}
            types = dict.fromkeys(set(range(width)).difference(numbers), text)
            gaps = dict.fromkeys(types, ("",)) | dict.fromkeys(numbers, _GAPS)
            return pd.read_csv(
                io.BytesIO(body), names=range(width), dtype=types, na_values=gaps, **options
            )

        try:
            cells = read(numeric)
            texts = "".join(
                "".join(c.dropna().to_numpy()) for _, c in cells.items() if c.dtype == object
            )
            between = body.count(self.separator.encode()) - texts.count(self.separator)
            # pandas fills a short line up without a word, and does not number the lines.
            tidy = len(cells) == length and between == length * (width - 1)
        except pd.errors.ParserError:
            tidy = False
        lines = after + 1 + np.arange(length) if tidy else self._lines(after, width)
        cells = cells if tidy else read(numeric, usecols=range(width), index_col=False)
        starts = read([], "S2", usecols=numeric, index_col=False)

        def is_safe(j: int, numbers: np.ndarray) -> bool:  # from words, codes and 1.234 for 1234
            shown = self.separator == "," or any(marks_shown([cell]) for cell in top[j])
            padded = np.asarray(starts[j], "S2").view(">u2") - np.uint16(0x3030) < 10  # 00 to 09
            numeric = numbers.dtype.kind == "i" or (numbers.dtype.kind == "f" and shown)
            return numeric and not (padded.any() or np.any(np.abs(numbers) >= 1e15))

        if unsafe := [j for j in numeric if not is_safe(j, cells[j].to_numpy())]:
            cells[unsafe] = read([], usecols=unsafe, index_col=False)
        return cells.set_axis(lines)

    def _lines(self, after: int, width: int) -> list[int]:
        """Return the line of each row, and refuse one that does not fit. A note may end a file."""
        lines, lone = [], None
        for line, _, row in self.rows(after):
            lines.append(line)
            if len(row) == 1 < width and " " in row[0].strip():
                lone = lone or (line, row)
            elif (lone or len(row) != width) and extent(row):
                line, row = lone or (line, row)
                if not extent(row) <= width <= len(row):
                    raise ValueError(
                        f"{self.file}, line {line}: the header has {width} cells, but this line "
                        f"has {len(row)}, beginning with {row[0][:40]!r}. Delete a line that is "
                        "no row of the table, and put a cell that holds the separator in quotes"
                    )
        return lines


class Worksheet:
    """One sheet of a workbook."""

    separator = None

    def __init__(self, file: Path, sheet: Any) -> None:
        self.file, self.sheet, self.title = file, sheet, sheet.title
        sheet.reset_dimensions()  # some programs write a wrong size

    def rows(self, after: int = 0) -> Iterator[tuple[int, int, Row]]:
        rows = self.sheet.iter_rows(min_row=after + 1, values_only=True)
        with _damage_reported(self.file):
            for line, row in enumerate(rows, after + 1):
                yield line, line, ["" if c is None or not str(c).strip() else c for c in row]

    def cells(self, after: int, top: list[tuple], mark: str, spelt: set[int]) -> pd.DataFrame:
        """Return the cells below row `after`. A merged cell holds for each row of its block."""
        from openpyxl.utils import range_boundaries

        width = len(top)
        rows = [row[:width] for _, _, row in islice(self.rows(after), MAX_CELLS // width + 1)]
        check_size(self.file, len(rows) * width, MAX_CELLS, "cells")
        cells = pd.DataFrame(rows, range(after + 1, after + 1 + len(rows)), dtype=object)
        cells = cells.reindex(columns=range(width)).astype(object)
        with self.sheet._get_source() as source:  # openpyxl streams neither of these two facts
            xml = source.read()
        for match in _UNSAVED.finditer(xml):
            column, row, _, _ = range_boundaries(match[1].decode())
            if row > after and column <= width:
                raise ValueError(
                    f"{self.file}, cell {match[1].decode()}: the formula has no saved value. Open "
                    "the workbook in a spreadsheet program, and save it"
                )
        for column, first, _, last in (range_boundaries(m.decode()) for m in _MERGED.findall(xml)):
            if first in cells.index and column <= width:
                cells.loc[first:last, column - 1] = cells.loc[first, column - 1]
        return cells.mask(cells.isna() | cells.isin(["", "#N/A"]))


@contextmanager
def _damage_reported(file: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise ValueError(
            f"{file} is damaged, protected by a password, or not an xlsx workbook ({error})"
        ) from None


def worksheets(file: Path) -> list[Worksheet]:
    """Return the visible sheets of a workbook."""
    import openpyxl

    stream = io.BytesIO(file.read_bytes())
    with _damage_reported(file):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
    check_size(f"{file}, unpacked,", unpacked, MAX_BYTES, "bytes")
    with _damage_reported(file):
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    return [Worksheet(file, sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]


def read_arff(file: Path, text: str) -> pd.DataFrame:
    """Return the cells of a Weka or KEEL file, whose header declares the categories."""
    # KEEL adds ranges, @inputs and @outputs, and <null>. The library reads dates only as text.
    text = re.sub(r"(?im)^@(in|out)puts?\b.*", "", text.replace("\t", " ").replace("<null>", "?"))
    text = re.sub(r"(?im)^(@attribute.*\s)(real|integer|numeric) *(\[.*\])? *$", r"\1real", text)
    text = re.sub(r"(?im)^(@attribute +(\S+|'.*?') +)date\b.*", r"\1string", text)
    lines = re.sub(r"(?im)^(@attribute [^{\n]*)\{", r"\1 {", text).split("\n")
    try:
        table = arff.load(lines)
    except (arff.ArffException, ValueError) as error:
        raise ValueError(f"{file} is a damaged ARFF or KEEL file: {error}") from None
    filled = [i for i, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "%", "@")]
    cells = pd.DataFrame(table["data"], filled, [name for name, _ in table["attributes"]], object)
    kinds = {name: "category" for name, kind in table["attributes"] if isinstance(kind, list)}
    return cells.astype(kinds)
