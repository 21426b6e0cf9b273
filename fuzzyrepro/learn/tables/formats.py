"""Have libraries turn a CSV, TSV, xlsx, ARFF or KEEL file into cells, numbered by their lines."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pandas as pd

from fuzzyrepro.learn.tables.cells import MISSING_MARKS, any_number, marks_shown
from fuzzyrepro.learn.tables.layout import EMPTY, NOTE, Header, Row, extent

MAX_BYTES = 500_000_000  # of a text file, or of a workbook once unpacked
MAX_CELLS = 50_000_000
MAX_COLUMNS = 10_000
# A few accented letters cannot tell one Windows code page from another, so only one is offered.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]
_GAPS = {case(mark) for mark in MISSING_MARKS for case in (str.lower, str.upper)} | {"NaN"}
_AS_WRITTEN = {"keep_default_na": False, "skip_blank_lines": False, "skipinitialspace": True}
_BLOCK = 2**18  # bytes, which stay in the cache
_ZEROS = np.uint16(0x3030)  # "00" as one number, with "01" to "09" just above it
_MERGED = re.compile(rb'mergeCell ref="([A-Z\d:]+)"')
_UNSAVED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>([^<]*</f>)?(<v ?/>|<v></v>|</c>)'
)


def check_size(path: object, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(f"{path} holds {size:,} {unit}, but tables are limited to {limit:,}")


def open_table(file: Path, encoding: str | None) -> tuple[list | pd.DataFrame, list[str]]:
    """Return the ways to read a file, or its cells if it declares its layout; and any note."""
    if not file.is_file():
        raise ValueError(f"{file} {'is not a plain file' if file.exists() else 'does not exist'}")
    if file.stat().st_size == 0:
        raise ValueError(f"{file} is empty")
    check_size(file, file.stat().st_size, MAX_BYTES, "bytes")
    if file.suffix.lower() in (".xls", ".ods", ".numbers", ".xlsb", ".zip", ".gz"):
        raise ValueError(f"{file} is a {file.suffix} file; save it as xlsx or CSV")
    if file.suffix.lower() in (".xlsx", ".xlsm"):
        return _worksheets(file), []
    content, found = _decode(file, encoding)
    as_saved = found in ("ascii", "utf-8") and b"\0" not in content
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    content, notes = content.replace(b"\0", b""), []
    if encoding is None and found == "Windows-1252":
        notes.append("Read as Windows-1252. If letters look wrong, name the file's --encoding.")
    if re.match(rb"(?i)(\s|%.*\n)*@relation\s", content):
        return _arff(file, content.decode()), notes
    separators = [",", *(mark for mark in ";\t" if mark.encode() in content), "|"]
    return [Delimited(file, content, separator, as_saved) for separator in separators], notes


def _decode(file: Path, encoding: str | None) -> tuple[bytes, str]:
    """Return a text file as UTF-8, and the encoding that it had."""
    content = file.read_bytes()
    if encoding is None and int(chardet.__version__.split(".")[0]) < 7:  # as on Colab
        raise ValueError(f"Name the encoding of {file}, such as utf-8, or upgrade chardet")
    found = encoding or chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS
    ).get("encoding")
    if found is None:
        raise ValueError(f"{file} is not a text file; save it as CSV, TSV or xlsx")
    try:
        if encoding or found not in ("ascii", "utf-8") or content[-1] > 127:  # or cut short
            content = content.decode(found).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"{file} is not {found} text ({error}); save it as UTF-8") from None
    return content, found


class Delimited:
    """A text file under one separator. If it will do `as_saved`, pandas reads it on all cores."""

    title = None

    def __init__(self, file: Path, content: bytes, separator: str, as_saved: bool) -> None:
        self.file, self.content, self.separator, self.as_saved = file, content, separator, as_saved

    def rows(self, after: int = 0) -> Iterator[Row]:
        """Yield the rows below line `after`. From the top, forgive what a wrong separator does."""
        lines = islice(io.TextIOWrapper(io.BytesIO(self.content), "utf-8"), after, None)
        rows = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=after > 0)
        last = after
        try:
            for cells in rows:
                yield Row(cells, last + 1, last := after + rows.line_num)
        except csv.Error as error:
            if after:
                cause = f"a quote is out of place ({error})"
                raise ValueError(f"{self.file}, line {last + 1}: {cause}") from None

    def body(self, header: Header, mark: str, spelt: set[int]) -> tuple[pd.DataFrame, dict]:
        """Return the cells, as text or, if that loses nothing, as numbers; and the stray lines."""
        content, separator, top = self.content, self.separator, header.columns
        start, width = len(b"".join(islice(io.BytesIO(content), header.end))), len(top)
        length = _count(content, "\n", start) + (not content.endswith(b"\n"))
        check_size(self.file, length * width, MAX_CELLS, "cells")
        plain = re.compile(rf"-?(0|[1-9]\d*)([{mark}]\d+)?([eE][-+]?\d+)?").fullmatch
        numeric = {j for j in range(width) if all(map(plain, set(top[j]) - _GAPS))} - spelt

        def read(numbers: set[int], text: Any = object, **options: Any) -> pd.DataFrame:
            (stream := io.BytesIO(content)).seek(start)
            types = dict.fromkeys(set(range(width)) - numbers, text)
            gaps = dict.fromkeys(types, ("",)) | dict.fromkeys(numbers, _GAPS)
            options |= _AS_WRITTEN | {"sep": separator, "decimal": mark, "names": range(width)}
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                source = self.file.absolute() if "skiprows" in options else stream
                return pd.read_csv(source, dtype=types, na_values=gaps, compression=None, **options)

        # pandas fills a short line up without a word. Counting shows whether there may be one.
        blank, tidy = re.compile(rf'\n[{separator}" ]*(\n|(?<!\n)\Z)'.encode()), False
        with suppress(pd.errors.ParserError):
            cells = read(numeric, skiprows=header.end) if self.as_saved else read(numeric)
            worded = [cells[j] for j in range(width) if j not in numeric and b'"' in content]
            quoted = sum("".join(c.dropna().to_numpy()).count(separator) for c in worded)
            tidy = _count(content, separator, start) - quoted == length * (width - 1)
            gaps = all(cells[j].dtype.kind == "O" or cells[j].hasnans for j in numeric)
            tidy = tidy and len(cells) == length and not (gaps and blank.search(content, start - 1))
        read = partial(read, index_col=False)
        lines, strays = (header.end + 1 + np.arange(length), {}) if tidy else self._lines(header)
        cells = cells if tidy else read(numeric, usecols=range(width))
        padded = numeric and _may_be_padded(content, separator)
        starts = read(set(), "S2", usecols=sorted(numeric)) if padded else {}

        def is_safe(j: int, numbers: np.ndarray) -> bool:  # from 007, words and 1.234 for 1234
            if padded and np.any(np.asarray(starts[j], "S2").view(">u2") - _ZEROS < 10):
                return False
            clear = (
                numbers.dtype.kind == "i"
                or separator == ","
                or any(marks_shown([c]) for c in top[j])
            )
            return clear and numbers.dtype.kind in "if" and not np.any(np.abs(numbers) >= 1e15)

        if unsafe := [j for j in sorted(numeric) if not is_safe(j, cells[j].to_numpy())]:
            cells[unsafe] = read(set(), usecols=unsafe)
        return cells.set_axis(lines), strays

    def _lines(self, header: Header) -> tuple[list[int], dict[int, str]]:
        """Return each row's line, and the empty ones and closing notes. Refuse another misfit."""
        width, lines, strays, note = len(header.columns), [], {}, None
        for row in self.rows(header.end):
            lines.append(row.line)
            if not extent(row.cells):
                strays[row.line] = EMPTY
            elif len(row.cells) == 1 < width and np.isnan(any_number(row.cells[0])):
                strays[row.line], note = NOTE, note or row
            elif note or not extent(row.cells) <= width <= len(row.cells):
                cells, line, _ = note or row
                raise ValueError(
                    f"{self.file}, line {line}: the header has {width} cells, but this line has "
                    f"{len(cells)}, beginning with {cells[0][:40]!r}. Delete a line that is no row "
                    "of the table, and put a cell that holds the separator in quotes"
                )
        return lines, strays


def _may_be_padded(content: bytes, separator: str) -> bool:
    """Whether any cell may begin with a zero and a further digit."""
    before = f'{separator}\n"'.encode() + b" " * (f"{separator} ".encode() in content[:_BLOCK])
    for start in range(0, len(content), _BLOCK):
        text = np.frombuffer(content, np.uint8)[start : start + _BLOCK + 2]
        zeros = (text[1:-1] == ord("0")) & (text[2:] - ord("0") < 10)
        if any(np.any(zeros & (text[:-2] == byte)) for byte in before):
            return True
    return False


def _count(content: bytes, character: str, start: int) -> int:
    return int(np.count_nonzero(np.frombuffer(content, np.uint8)[start:] == ord(character)))


class Worksheet:
    """One sheet of a workbook."""

    separator = None

    def __init__(self, file: Path, sheet: Any) -> None:
        self.file, self.sheet, self.title = file, sheet, sheet.title
        sheet.reset_dimensions()  # some programs write a wrong size

    def rows(self, after: int = 0) -> Iterator[Row]:
        rows = self.sheet.iter_rows(min_row=after + 1, values_only=True)
        with _damage_reported(self.file):
            for line, row in enumerate(rows, after + 1):
                yield Row(["" if c is None or not str(c).strip() else c for c in row], line, line)

    def body(self, header: Header, mark: str, spelt: set[int]) -> tuple[pd.DataFrame, dict]:
        """Return the cells and the empty rows. A merged cell holds for each row of its block."""
        from openpyxl.utils import range_boundaries

        after, width = header.end, len(header.columns)
        rows = islice(self.rows(after), MAX_CELLS // width + 1)
        padded = [(row.cells + [""] * width)[:width] for row in rows]
        check_size(self.file, len(padded) * width, MAX_CELLS, "cells")
        cells = pd.DataFrame(padded, after + 1 + np.arange(len(padded)), dtype=object)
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
        empty = cells.index[(cells == "").all(axis=1)]
        return cells.mask(cells.isin(["", "#N/A"])), dict.fromkeys(empty, EMPTY)


@contextmanager
def _damage_reported(file: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise ValueError(
            f"{file} is damaged, protected by a password, or not an xlsx workbook ({error})"
        ) from None


def _worksheets(file: Path) -> list[Worksheet]:
    """Return the visible sheets of a workbook."""
    import openpyxl

    stream = io.BytesIO(file.read_bytes())
    with _damage_reported(file):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
    check_size(f"{file}, unpacked,", unpacked, MAX_BYTES, "bytes")
    with _damage_reported(file):
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    return [Worksheet(file, sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _arff(file: Path, text: str) -> pd.DataFrame:
    """Return the cells of a Weka or KEEL file, whose header declares the categories."""
    from sklearn.externals import _arff as arff  # liac-arff, which has no wheel of its own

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
