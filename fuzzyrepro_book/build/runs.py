"""The cache: one sealed folder per notebook, holding its last finished run."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fuzzyrepro_book.build.folders import Files, is_sealed, read_folder, seal
from fuzzyrepro_book.build.jobs import Job

SHARED = ".shared"  # the folder of the results that `once` keeps


@dataclass(frozen=True)
class Run:
    """What a notebook left behind."""

    job: Job
    facts: dict[str, Any]  # its parameters, seconds and machine
    outputs: list[list[dict[str, Any]]]  # of each code cell
    files: Files  # what it wrote under its out_dir
    record: dict[str, Any]  # its Chapter's values and claims, if it has one


def store(job: Job, folder: Path, facts: dict[str, Any], outputs: list[Any]) -> None:
    content = json.dumps({"facts": facts, "outputs": outputs})
    (folder / "run.json").write_text(content, encoding="utf-8")
    seal(folder, job.key)


def load(job: Job, folder: Path) -> Run | None:
    """The run in `folder`, unless it is damaged or came from other code or data."""
    if not is_sealed(folder, job.key):
        return None
    stored = json.loads((folder / "run.json").read_bytes())
    files = read_folder(folder / "out")
    record: dict[str, Any] = {"protocol": {}, "departures": [], "values": {}, "claims": []}
    for name in [name for name in files if name.endswith(".chapter.json")]:
        record = json.loads(files.pop(name))
    return Run(job, stored["facts"], stored["outputs"], files, record)
