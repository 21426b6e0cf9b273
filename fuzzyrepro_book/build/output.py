"""Put the finished files into the output folder, and harm none that is not the build's own.

A file is the build's own if its path and checksum are in the ledger. One that a user made, or
edited since, is never overwritten or deleted.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fuzzyrepro._files import write_atomically
from fuzzyrepro_book.build import BuildError
from fuzzyrepro_book.build.folders import Files, checksum, emptied, write_folder
from fuzzyrepro_book.build.source import is_taken, some

CACHE = ".fuzzyrepro-cache"
# Two copies, so that either the results or the cache can be thrown away.
LEDGERS = ("results/.fuzzyrepro-files", f"{CACHE}/files")

Ledger = set[tuple[str, str]]


def refuse_foreign(out: Path, names: Iterable[str]) -> None:
    """Stop if writing any of these files would replace one that is not the build's own."""
    ledger = _read_ledger(out)
    foreign = [n for n in names if is_taken(out, n) and (n, _checksum(out / n)) not in ledger]
    if foreign:
        raise BuildError(
            f"The build would overwrite files in {out} that it did not write, or that were "
            f"edited since: {some(foreign)}. Move or delete them, or choose another --out."
        )


def publish(out: Path, files: Files) -> None:
    """Write `files`, and remove what is left of the previous book.

    All are written to the cache first, so a full disk leaves the previous book as it was.
    """
    ledger = _read_ledger(out)
    written = {(name, checksum(content)) for name, content in files.items()}
    changed = {name: files[name] for name, new in sorted(written) if _checksum(out / name) != new}
    refuse_foreign(out, changed)
    drafts = emptied(out / CACHE / "drafts")
    try:
        write_folder(drafts, changed)
        for name in changed:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
        _write_ledger(out, ledger | written)  # first, in case the build is killed half-way
        for name in changed:
            (drafts / name).replace(out / name)
    finally:
        emptied(drafts)
    for name, old in ledger:
        if name not in files and _checksum(out / name) == old:
            (out / name).unlink()
    _write_ledger(out, written)


def _checksum(path: Path) -> str | None:
    return checksum(path.read_bytes()) if path.is_file() else None


def _read_ledger(out: Path) -> Ledger:
    ledger = set()
    for name in LEDGERS:
        with suppress(OSError, UnicodeError):
            lines = (out / name).read_text(encoding="utf-8").splitlines()
            ledger |= {(line[66:], line[:64]) for line in lines}
    return {(name, old) for name, old in ledger if name.isprintable() and _is_inside(name)}


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts


def _write_ledger(out: Path, ledger: Ledger) -> None:
    lines = "".join(f"{content}  {name}\n" for name, content in sorted(ledger))
    for name in LEDGERS:
        (out / name).parent.mkdir(exist_ok=True)
        write_atomically(out / name, lines.encode())
