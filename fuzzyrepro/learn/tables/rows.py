"""Turn a CSV, TSV or xlsx file into numbered rows of text, in each way that it can be read."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import chardet

MAX_BYTES = 500_000_000  # of a text file, or of a workbook once unpacked
# A few accented letters cannot tell one Windows code page from another, so only one is offered.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]
_THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")

Row = tuple[int, list[str]]  # a line number and its cells
Rows = Generator[Row, None, None]


class Reading(NamedTuple):
    """A text file under one separator, or one worksheet. `rows` may be given a first line."""

    rows: Callable[..., Rows]
    separator: str | None = None
    encoding: str | None = None
    worksheet: str | None = None


def _check_size(path: object, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{path} holds {size:,} bytes, but tables are limited to {MAX_BYTES:,}")


@contextmanager
def readings(file: Path, encoding: str | None) -> Iterator[list[Reading]]:
    """Offer each way to read the file as rows: one per worksheet, or one per separator."""
    if not file.is_file():
        raise ValueError(f"{file} {'is not a plain file' if file.exists() else 'does not exist'}")
    if file.stat().st_size == 0:
        raise ValueError(f"{file} is empty")
    _check_size(file, file.stat().st_size)
    if file.suffix.lower() in (".xls", ".ods", ".numbers", ".xlsb", ".zip", ".gz"):
        raise ValueError(f"{file} is a {file.suffix} file; save it as xlsx or CSV")
    if file.suffix.lower() in (".xlsx", ".xlsm"):
        with _workbook(file) as sheets:
            yield [Reading(partial(_worksheet_rows, file, s), worksheet=s.title) for s in sheets]
        return
    content = file.read_bytes()
    encoding = encoding or chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS
    ).get("encoding")
    if encoding is None:
        raise ValueError(f"{file} is not a text file; save it as CSV, TSV or xlsx")
    rows = partial(_text_rows, file, content, encoding)
    yield [Reading(partial(rows, mark), mark, encoding) for mark in ",;\t|"]


def _text_rows(file: Path, content: bytes, encoding: str, mark: str, start: int = 0) -> Rows:
    """Yield the rows from line `start` on. With no `start`, forgive what a wrong mark causes."""
    line = first = max(start, 1)
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding=encoding, newline="")
        lines = islice(text, first - 1, None)
        reader = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=start > 0)
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"{file} is not {encoding} text ({error}); save it as UTF-8") from None
    except csv.Error as error:
        if start:
            raise ValueError(f"{file}, line {line}: a quote is out of place ({error})") from None


@contextmanager
def _damage_reported(file: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise ValueError(
            f"{file} is damaged, protected by a password, or not an xlsx workbook ({error})"
        ) from None


@contextmanager
def _workbook(file: Path) -> Iterator[list]:
    import openpyxl

    with file.open("rb") as stream:
        with _damage_reported(file):
            unpacked = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        _check_size(f"{file}, unpacked,", unpacked)
        with _damage_reported(file):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        yield [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _worksheet_rows(file: Path, sheet: Any, start: int = 1) -> Rows:
    sheet.reset_dimensions()  # some programs write a wrong size
    with _damage_reported(file):
        for line, values in enumerate(sheet.iter_rows(min_row=start, values_only=True), start):
            yield line, [_spelled(value) for value in values]


def _spelled(value: object) -> str:
    if isinstance(value, float) and _THREE_DECIMALS.fullmatch(str(value)):
        return f"{value}0"  # 1.2340 cannot be mistaken for 1234
    return "" if value is None else str(value)
