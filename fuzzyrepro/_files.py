"""Write files safely: whole or not at all, and with text that stays text."""

import csv
import io
import os
import re
import shutil
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from uuid import uuid4

_FORMULA = re.compile(r"\s*[-+=@].", re.DOTALL)
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


def csv_bytes(header: Iterable[object], rows: Iterable[Iterable[object]]) -> bytes:
    """A table as CSV in UTF-8, in which None and NaN are empty cells and no text is a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        map(_cell, row) for row in chain([header], rows)
    )
    return text.getvalue().encode()


def _cell(value: object) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if value is None or value != value:
        return ""
    cell = str(value)
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside `path`, then rename. An existing file keeps its permissions."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid4().hex}.tmp")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise PermissionError(f"cannot write {path}: it is read-only, or not a plain file")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()
