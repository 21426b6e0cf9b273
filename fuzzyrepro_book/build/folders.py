"""Folders as dictionaries of bytes, and the seal that lets the build trust a cached one."""

import hashlib
import io
import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

Files = dict[str, bytes]  # contents by relative path, with forward slashes

_SEAL = "seal"
_LITTER = {"__pycache__", ".ipynb_checkpoints", ".DS_Store"}


def read_folder(folder: Path, under: str = "") -> Files:
    """Every file below `folder`, with `under` put before its path. A missing folder is empty."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        Path(under, path).as_posix(): (folder / path).read_bytes()
        for path in paths
        if _LITTER.isdisjoint(path.parts)
    }


def write_folder(folder: Path, files: Files) -> None:
    """Write the files that differ. The others keep their dates, which Sphinx goes by."""
    for name, content in files.items():
        path = folder / name
        if not (path.is_file() and path.read_bytes() == content):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def zipped(files: Files) -> bytes:
    """An archive without dates, so that the same files give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, file in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16  # a plain file that everyone may read
            archive.writestr(entry, file, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def emptied(folder: Path) -> Path:
    """Clear one of the cache's folders, whatever stands in its place."""
    if folder.is_dir():
        shutil.rmtree(folder)
    folder.unlink(missing_ok=True)
    folder.mkdir(parents=True)
    return folder


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(*inputs: object) -> str:
    """A key for any JSON values, `Files` among them."""
    return checksum(json.dumps(inputs, sort_keys=True, default=checksum).encode())


def seal(folder: Path, key: str) -> None:
    """Mark a folder as the finished work for `key`."""
    (folder / _SEAL).write_bytes(_seal(folder, key))


def is_sealed(folder: Path, key: str) -> bool:
    """Whether a folder was finished for `key`, and no byte of it has changed since."""
    with suppress(OSError):
        return (folder / _SEAL).read_bytes() == _seal(folder, key)
    return False


def _seal(folder: Path, key: str) -> bytes:
    files = read_folder(folder)
    files.pop(_SEAL, None)
    return digest(key, files).encode()
