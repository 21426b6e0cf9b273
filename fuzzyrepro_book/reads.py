"""Keep a log of the files that a process of the build reads, through Python's audit events."""

import json
import os
import re
import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

# A log's marks for work done where nobody watched.
ANY_DATA = "any data"  # by workers, which run the notebook's own functions
ANYTHING = "anything"  # by another program
_LIBRARY = str(Path(__file__).resolve().parent.with_name("fuzzyrepro")) + os.sep
# Libraries ask about the machine through these programs.
_PROBES = re.compile(
    r"\b(fc-list|ldconfig|lscpu|sysctl|system_profiler|uname|ver|wmic|Win32_\w+)\b"
)


def note(log: Path, paths: Iterable[Path | str]) -> None:
    with log.open("ab") as file:
        file.write("".join(json.dumps(str(path)) + "\n" for path in paths).encode())


def noted(log: Path) -> set[str]:
    return set(map(json.loads, log.read_bytes().splitlines())) if log.exists() else set()


def watch(log: Path) -> None:
    """From now on, note each module imported, each file read and each folder listed."""
    seen = {str(log), os.devnull}

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = _absolute(arguments[0])
            if arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
                seen.add(path)  # its content is this process's own work
            if path.endswith(".pyc"):  # every import tries this file first
                with suppress(ValueError):
                    path = source_from_cache(path)
                if Path(path).name.startswith("popen_"):  # multiprocessing or joblib starts workers
                    path = ANY_DATA
            elif path.startswith(_LIBRARY) and path.endswith(".py"):
                return  # the library takes checksums of its own source
        elif event in ("os.listdir", "os.scandir") and not isinstance(arguments[0], int):
            path = _absolute(arguments[0] or ".")
            if path in seen or _is_search_for_modules():
                return
        elif event in ("subprocess.Popen", "os.system", "os.fork", "os.forkpty"):
            command = str(arguments[:2])
            if _PROBES.search(command):
                return
            path = ANY_DATA if "fuzzyrepro.parallel" in command else ANYTHING
        else:
            return
        if path not in seen:
            seen.add(path)
            with suppress(FileNotFoundError):  # the run is over, and its log has gone
                note(log, [path])

    sys.addaudithook(hook)


def _absolute(path: Any) -> str:
    return str(Path(os.fsdecode(path)).absolute())


def _is_search_for_modules() -> bool:
    """Whether Python or the library is listing a folder, and not the code that they run."""
    for frame, _ in traceback.walk_stack(sys._getframe(2)):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package.startswith("importlib") or package not in sys.stdlib_module_names:
            return package.startswith("importlib") or package == "fuzzyrepro"
    return False
