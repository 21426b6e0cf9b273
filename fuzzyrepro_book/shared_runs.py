"""Run an experiment that several notebooks need only once per build cache."""

import inspect
import io
import json
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import joblib
import numpy as np
from filelock import FileLock

from fuzzyrepro._files import write_atomically
from fuzzyrepro_book import reads
from fuzzyrepro_book.inputs import Inputs, versions

T = TypeVar("T")
SUFFIX = ".shared-run"


def once(function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """Return `function(*args, **kwargs)`, from the build's cache if a notebook has run it.

    A stored result serves only the same arguments, source, data and package versions. A `client`
    is passed on and does not count as an argument. Outside a build this is a plain call, and so
    it is with a random generator, or with a function that is not at the top level of a module.
    """
    if "FUZZYREPRO_RUN" not in os.environ:
        return function(*args, **kwargs)
    run = json.loads(os.environ["FUZZYREPRO_RUN"])
    settings = {name: value for name, value in kwargs.items() if name != "client"}
    call = inspect.signature(function).bind_partial(*args, **settings)
    call.apply_defaults()
    key = function, {name: value for name, value in call.arguments.items() if name != "client"}
    try:
        modules = _modules_named_in(key)
    except (pickle.PicklingError, AttributeError, TypeError):
        return function(*args, **kwargs)

    log, inputs = Path(run["log"]), Inputs(Path(run["source"]))
    file = Path(run["store"], f"{joblib.hash((key, versions()))}{SUFFIX}")
    with FileLock(file.with_suffix(".lock")):
        stored = _load(file, run["not_before"])
        if stored is None or inputs.changed(stored["inputs"]):
            before = reads.noted(log)
            result = function(*args, **kwargs)
            modules |= reads.noted(log) - before
            # It may hold a table from an earlier call, so all that was read so far counts.
            read = reads.noted(log) | reads.noted(Path(run["engines_log"]))
            read = {path for path in read if not path.endswith(".py")}
            used = inputs.record(read | modules, run["started"])
            stored = {"inputs": used, "result": cloudpickle.dumps(result)}
            content = pickle.dumps(stored)
            write_atomically(file, joblib.hash(content).encode() + content)
    reads.note(log, [file, *map(inputs.path, stored["inputs"])])
    return pickle.loads(stored["result"])


def _load(file: Path, not_before: float) -> dict[str, Any] | None:
    """What the file holds, unless it is missing, damaged or too old."""
    with suppress(OSError):
        content = file.read_bytes()
        checksum, content = content[:32], content[32:]
        if file.stat().st_mtime >= not_before and checksum == joblib.hash(content).encode():
            return pickle.loads(content)
    return None


def _modules_named_in(value: Any) -> set[str]:
    """The files that define the functions and classes in `value`."""
    files: set[str] = set()

    class Pickler(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            module = getattr(part, "__module__", None) or ""
            if module == "__main__" or isinstance(part, np.random.Generator):
                raise pickle.PicklingError("its name does not tell what it does")
            files.add(getattr(sys.modules.get(module), "__file__", None) or "")
            return NotImplemented

    Pickler(io.BytesIO()).dump(value)
    return files - {""}
