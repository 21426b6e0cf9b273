"""Write and read a file in the format of its suffix."""

import warnings
import zlib
from os import PathLike
from pathlib import Path

from fuzzyrepro._files import write_atomically
from fuzzyrepro.models.formats import c, fis, fll
from fuzzyrepro.models.formats.system import System
from fuzzyrepro.models.words import Description

MAX_BYTES = 2_000_000
WRITERS = {".fll": fll.write, ".fis": fis.write, ".c": c.write}
COMMENTS = {".fll": "#", ".fis": "%", ".c": "//"}
READERS = {".fll": fll.read, ".fis": fis.read}


def export(system: System, path: str | PathLike[str]) -> None:
    """Write the file, and warn of whatever its format cannot hold."""
    suffix = Path(path).suffix.lower()
    if suffix not in WRITERS:
        raise ValueError(f"cannot export to {path}: its name must end in {', '.join(WRITERS)}")
    lines, gaps = WRITERS[suffix](system)
    content = "\n".join([*(f"{COMMENTS[suffix]} {gap}" for gap in gaps), *lines, ""]).encode()
    if suffix in READERS and len(content) > MAX_BYTES:
        gaps.append(f"It is larger than the {MAX_BYTES:,} bytes that fuzzyrepro.load reads.")
    write_atomically(path, _heading(suffix, content) + content)
    if gaps:
        warnings.warn(f"{path}: {' '.join(gaps)}", stacklevel=3)


def _heading(suffix: str, content: bytes) -> bytes:
    comment = COMMENTS.get(suffix, "")
    return f"{comment} Written by fuzzyrepro (CRC {zlib.crc32(content):08x}).\n".encode()


def start_if_unedited(path: str) -> bytes:
    """Return the first line of the file at `path`, if it is an export that nobody has changed."""
    file = Path(path)
    rest = file.read_bytes().partition(b"\n")[2] if file.is_file() else b""
    return _heading(file.suffix.lower(), rest)


def read(path: str | PathLike[str]) -> Description:
    with Path(path).open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        if len(content) > MAX_BYTES:
            line = content.count(b"\n") + 1
            raise ValueError(f"line {line}: a file of rules is limited to {MAX_BYTES:,} bytes")
        return READERS[Path(path).suffix.lower()](content)
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
