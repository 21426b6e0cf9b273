"""The files that a result depends on, and whether any of them has changed since.

They are the files that its processes were seen to read, and every module that its code could
import. The second covers the engines, which keep their modules from one notebook to the next.
"""

import ast
import hashlib
import os
import platform
import re
import sysconfig
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from threading import Lock

import fuzzyrepro
from fuzzyrepro_book.reads import ANY_DATA, ANYTHING

LIBRARY = Path(fuzzyrepro.__file__).resolve().parent
PACKAGES = ("numpy", "numba", "scipy", "pandas", "scikit-learn", "matplotlib", "ipyparallel")

Checksums = dict[str, str]  # by a file's name, which begins with its root's: "source/data/a.csv"

_OURS = {"fuzzyrepro": LIBRARY, "fuzzyrepro_book": Path(__file__).resolve().parent}
_NOT_INPUTS = {"site-packages", "dist-packages", "__pycache__", ".fuzzyrepro-cache"}
_PARSER = Lock()  # in Python 3.11, two threads that parse at once can raise SystemError
_PYTHON = Path(sysconfig.get_path("stdlib")).resolve()
_SCRATCH = re.compile(r"\.(nbi|nbc|pyc|lock)$|^fontlist-|^ipcontroller-|^entry_points")


@cache
def versions() -> dict[str, str]:
    """The versions that can change a result."""
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


class Inputs:
    """Names and checks the files of the book in `source`, wherever that folder is moved."""

    def __init__(self, source: Path) -> None:
        self.roots = {"source": source, **_OURS}

    def record(self, read: Iterable[str], since: float, code: str = "") -> Checksums:
        """The inputs of `code`, which began at the time `since` and has `read` these paths."""
        read = set(read)
        paths = {Path(path).resolve() for path in read - {ANY_DATA, ANYTHING}}
        if read & {ANY_DATA, ANYTHING}:
            paths |= self._all_files(with_code=ANYTHING in read)
        paths |= {path for path in self._named_in(code) if not _is_newer(path, since)}
        files = self._with_imports({path for path in paths if self._counts(path, since)}, code)
        return {
            self._name(path): "edited meanwhile" if _is_newer(path, since) else _checksum(path)
            for path in sorted(files)
        }

    def changed(self, checksums: Checksums) -> list[str]:
        return [name for name, old in checksums.items() if _checksum(self.path(name)) != old]

    def path(self, name: str) -> Path:
        root, _, rest = name.partition("/")
        return self.roots[root] / rest if root in self.roots else Path(name)

    def _name(self, path: Path) -> str:
        for parent in (path, *path.parents):
            for name, root in self.roots.items():
                if parent == root:
                    return Path(name, path.relative_to(root)).as_posix()
        return path.as_posix()

    def _counts(self, path: Path, since: float) -> bool:
        """Whether a path is an input, and not part of Python, of a cache or of the system."""
        name = Path(self._name(path))
        if _NOT_INPUTS & set(name.parts) or _SCRATCH.search(name.name):
            return False
        if not name.is_absolute():
            return not any(part.startswith(".") for part in name.parts[:-1])
        lasting = path.is_file() and not _is_newer(path, since) and path.stat().st_size > 0
        return lasting and bool(path.suffix) and not path.is_relative_to(_PYTHON)

    def _named_in(self, code: str) -> set[Path]:
        """The files that the code names, since a library in C can open one unseen."""
        names = re.findall(r"""["']([\w ./-]{1,200}\.\w{1,10})["']""", code)
        folders = (self.roots["source"] / folder for folder in ("notebooks", "data"))
        return {
            (folder / n).resolve() for folder in folders for n in names if (folder / n).is_file()
        }

    def _all_files(self, with_code: bool) -> set[Path]:
        source = self.roots["source"]
        files = {file for root in _OURS.values() for file in root.rglob("*.py")}
        files |= {*(source / "data").rglob("*"), *(source / "notebooks").rglob("*")}
        left_out = (".ipynb", ".md") if with_code else (".ipynb", ".md", ".py")
        return {file for file in files if file.is_file() and file.suffix not in left_out}

    def _with_imports(self, paths: set[Path], code: str) -> set[Path]:
        """Add the modules of ours, or beside the notebooks, that these import, however late."""
        waiting, found = [*paths, *self._imported(code, "")], set()
        while waiting:
            if (path := waiting.pop()) not in found:
                found.add(path)
                if path.suffix == ".py" and path.is_file():
                    package = Path(self._name(path)).parent.as_posix().replace("/", ".")
                    package = package.removeprefix("source.notebooks.")
                    waiting += self._imported(path.read_bytes(), package)
        return found

    def _imported(self, code: str | bytes, package: str) -> Iterator[Path]:
        for module in imported_names(code, package):
            top, *parts = module.split(".")
            path = _OURS.get(top, self.roots["source"] / "notebooks" / top)
            for part in ("", *parts):
                path /= part
                yield from filter(Path.is_file, [path / "__init__.py", Path(f"{path}.py")])


def imported_names(code: str | bytes, package: str = "") -> set[str]:
    """The dotted names that `code` imports anywhere, with `fr.cacs` traced to its module."""
    try:
        with _PARSER:
            nodes = list(ast.walk(ast.parse(code)))
    except SyntaxError:  # it cannot run either
        return set()
    names, aliases = set(), {"fuzzyrepro"}
    for node in nodes:
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
            aliases |= {a.asname for a in node.names if a.name == "fuzzyrepro" and a.asname}
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            module = ".".join(filter(None, [above, node.module]))
            names |= {f"{module}.{alias.name}" for alias in node.names}
    for node in nodes:
        match node:
            case ast.Attribute(ast.Name(name), attribute) if name in aliases:
                names.add(f"fuzzyrepro.{attribute}")
            case ast.Call(ast.Name("getattr"), [ast.Name(name), *_]) if name in aliases:
                texts = {part.value for part in nodes if isinstance(part, ast.Constant)}
                spelled = texts.intersection(fuzzyrepro.__all__)
                names |= {f"fuzzyrepro.{public!s}" for public in spelled or "*"}
    homes = {f"fuzzyrepro.{name}": home for name, home in fuzzyrepro._MODULES.items()}
    if "fuzzyrepro.*" in names:
        names |= {f"fuzzyrepro.{name}" for name in fuzzyrepro.__all__}
    return {f"fuzzyrepro.{homes[name]}" if name in homes else name for name in names}


def _is_newer(path: Path, since: float) -> bool:
    return path.is_file() and since < path.stat().st_mtime <= time.time()


def _checksum(path: Path) -> str:
    """Of a file's content, or of the names in a folder."""
    with suppress(OSError):
        if path.is_dir():
            names = sorted(entry.name for entry in path.iterdir() if entry.name != "__pycache__")
            return hashlib.sha256(os.fsencode("/".join(names))).hexdigest()
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return "absent"
