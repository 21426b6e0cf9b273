"""Compile a kernel with numba, into a cache that cannot go stale.

numba checks only the file that defines a kernel, so it would keep old machine code after an
edit to a callee in another file. Here the cache folder is named after the source of the
kernel's module and of every library module that it imports.
"""

import hashlib
import os
import pickle
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import platformdirs

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from (fuzzyrepro[\w.]*) import", re.MULTILINE)

if numba.version_info.short < (0, 62):  # as on Colab
    from numba.core.codegen import ll as llvm

    # With this step, its LLVM needs minutes, not seconds, for the genetic algorithms' loop.
    llvm.set_option("fuzzyrepro", "--combiner-store-merging=false")


@cache
def _source_digest(module: str) -> str:
    path = _ROOT.joinpath(*module.split("."))
    if path.is_dir():  # `from package import module` may mean any file in the package
        parts = [file.read_bytes() for file in sorted(path.rglob("*.py"))]
    else:
        source = path.with_suffix(".py").read_bytes()
        parts = [source] + [_source_digest(n.decode()).encode() for n in _IMPORT.findall(source)]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


@cache
def _is_usable(folder: Path) -> bool:
    """Whether numba can write here. Files that a crash cut short go, to be compiled again."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in folder.glob("*/*.nb[ic]"):
            content = file.read_bytes()
            if not (content.startswith(pickle.PROTO) and content.endswith(pickle.STOP)):
                file.unlink(missing_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def jit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate a library function as `numba.njit` does, with or without options."""
    if function is None:
        return partial(jit, **options)
    config: Any = numba.config
    users_folder = config.CACHE_DIR
    folder = Path(users_folder or platformdirs.user_cache_dir("fuzzyrepro", appauthor=False))
    folder /= _source_digest(function.__module__)
    defaults: dict[str, Any] = {"cache": _is_usable(folder), "error_model": "numpy"}
    config.CACHE_DIR = str(folder)
    try:
        return numba.njit(function, **defaults | options)
    finally:
        config.CACHE_DIR = users_folder
