"""The cache: one sealed folder per notebook, holding its last finished run."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fuzzyrepro_book.build.folders import Files, is_sealed, read_folder, seal
from fuzzyrepro_book.build.jobs import Job
from fuzzyrepro_book.inputs import Checksums

SHARED = ".shared"  # the folder of the results that `once` keeps


@dataclass(frozen=True)
class Run:
    """What a notebook left behind."""

    job: Job
    facts: dict[str, Any]  # its parameters, seconds and machine
    outputs: list[list[dict[str, Any]]]  # of each code cell
    inputs: Checksums  # of the files that it depends on
    files: Files  # what it wrote under its out_dir
    record: dict[str, Any]  # its Chapter's values and claims, if it has one


def store(job: Job, folder: Path, **content: Any) -> None:
    """Keep a run's `facts`, `outputs` and `inputs`, and the names of the `shared` runs it used."""
    (folder / "run.json").write_text(json.dumps(content), encoding="utf-8")
    seal(folder, job.key)


def load(job: Job, folder: Path) -> Run | None:
    """The run in `folder`, unless it is damaged or came from other cells or package versions."""
    if not is_sealed(folder, job.key):
        return None
    stored = json.loads((folder / "run.json").read_bytes())
    files = read_folder(folder / "out")
    record: dict[str, Any] = {"protocol": {}, "departures": [], "values": {}, "claims": []}
    for name in [name for name in files if name.endswith(".chapter.json")]:
        record = json.loads(files.pop(name))
    return Run(job, stored["facts"], stored["outputs"], stored["inputs"], files, record)


def prune(cache: Path, jobs: list[Job]) -> None:
    """Remove the runs of notebooks that are gone, and the shared runs that no other run used."""
    used = set()
    for folder in filter(Path.is_dir, cache.glob("[!.]*")):
        if folder.name not in {job.name for job in jobs}:
            shutil.rmtree(folder)
        with suppress(OSError, ValueError, KeyError):
            used |= set(json.loads((folder / "run.json").read_bytes())["shared"])
    for file in (cache / SHARED).glob("*"):
        if file.name not in used:
            file.unlink()
