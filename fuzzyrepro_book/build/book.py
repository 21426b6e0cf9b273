"""The build from start to end."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fuzzyrepro._checks import one_of
from fuzzyrepro_book.build import (
    BuildError,
    benchmarks,
    output,
    pages,
    provenance,
    runs,
    site,
    staging,
    verdicts,
)
from fuzzyrepro_book.build import pdf as printing
from fuzzyrepro_book.build.folders import Files, digest
from fuzzyrepro_book.build.jobs import Job, plan
from fuzzyrepro_book.build.runs import Run
from fuzzyrepro_book.build.source import find_source, some

CLAIMS, PROVENANCE = "results/claims.csv", "results/provenance.json"


def build(
    source: str | Path | None = None,
    out: str | Path = "_build",
    *,
    profile: str = "paper",
    only: Sequence[str] = (),
    parameters: Mapping[str, str] | None = None,
    cluster_file: str | None = None,
    pdf: bool = False,
    values: Mapping[str, str] | None = None,
) -> None:
    """Run the notebooks that changed, then write the book and its results into `out`.

    The arguments are those of `fuzzyrepro build`, and further `values` for the pages' `{{ name }}`.
    Nothing in `out` changes, apart from the cache, until every notebook and page has
    succeeded.
    """
    one_of("profile", profile, ("paper", "quick"))
    source, out = find_source(source), Path(out).expanduser().resolve()
    only = [Path(name).name.removesuffix(".ipynb") for name in only]
    jobs = plan(source, profile, only, parameters or {})
    order = {page: position for position, page in enumerate(staging.contents(source))}
    jobs.sort(key=lambda job: order.get(f"notebooks/{job.name}", len(order)))
    if pdf:
        printing.require_tex()
    if cluster_file is not None:
        cluster_file = str(Path(cluster_file).expanduser().resolve())
    engines = _count_engines(cluster_file) if cluster_file else None

    cache = out / output.CACHE
    cache.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(cache / "lock").acquire(timeout=0)
    except Timeout:
        raise BuildError(
            f"Another build is writing to {out}. Wait, or use another --out."
        ) from None
    with lock:
        found = {job.name: runs.load(job, cache / profile / job.name) for job in jobs}
        keys = {job.name: _settings_key(job, engines) for job in jobs}
        due = [job for job in jobs if _is_due(job, found[job.name], keys[job.name], only)]
        if due:
            from fuzzyrepro_book.build.execute import Runner
            from fuzzyrepro_book.build.schedule import run_jobs

            output.refuse_foreign(
                out, ["html/index.html", *(f"notebooks/{j.name}.ipynb" for j in due)]
            )
            _say(f"Running {len(due)} of {len(jobs)} notebooks of {source} ({profile} profile)")
            runner = Runner(source, cache / profile, profile, afresh=bool(only))
            run_jobs(runner, [(job, keys[job.name]) for job in due], cluster_file)
            found |= {job.name: runs.load(job, cache / profile / job.name) for job in due}
        else:
            _say("Every notebook is up to date")
        done = [run for run in found.values() if run]
        if missing := [name for name, run in found.items() if run is None]:
            _write_results(done, source, out, profile)
            _say(f"Results are in {out}. The pages were not built: they also need {some(missing)}.")
        else:
            _write_book(done, source, out, profile, pdf, dict(values or {}))


def _is_due(job: Job, run: Run | None, settings_key: str, only: Sequence[str]) -> bool:
    if only:
        return job.name in only
    return run is None or run.facts["settings_key"] != settings_key


def _settings_key(job: Job, engines: int | None) -> str:
    """Timings depend on the size of a user's own cluster, and other results do not."""
    return digest(job.settings_key, engines if job.exclusive and job.uses_cluster else None)


def _count_engines(cluster_file: str) -> int:
    from fuzzyrepro.parallel.cluster import connect

    if not Path(cluster_file).is_file():
        raise BuildError(f"--cluster: there is no file {cluster_file}")
    with closing(connect(cluster_file)) as client:
        if not client.ids:
            raise BuildError(f"The cluster in {cluster_file} has no engines")
        return len(client.ids)


def _write_results(done: list[Run], source: Path, out: Path, profile: str) -> None:
    """Publish some notebooks' results, beside what an earlier build left of the others'."""
    output.refuse_foreign(out, [CLAIMS, PROVENANCE])
    facts = provenance.record(done, source, profile, earlier=out / PROVENANCE)
    files = _collect(done, facts)
    files |= {f"notebooks/{run.job.name}.ipynb": pages.executed_notebook(run, None) for run in done}
    output.publish(out, files, complete=False)


def _write_book(
    done: list[Run], source: Path, out: Path, profile: str, pdf: bool, values: dict[str, str]
) -> None:
    _say("Building the pages")
    facts = provenance.record(done, source, profile)
    results = _collect(done, facts)
    cache = out / output.CACHE
    values |= {name: value for run in done for name, value in run.record["values"].items()}
    values |= verdicts.substitutions(done, source) | benchmarks.substitutions(source)
    values |= provenance.substitutions(facts, done)
    figures = {name: content for name, content in results.items() if name.startswith("figures/")}
    results |= staging.student_pack(source, figures, cache / "pack")
    staged = staging.stage(source, profile, done, values, results)
    book = site.html(staged, cache / "site") | printing.pdf(staged, cache / "pdf", pdf)
    for run in done:
        executed = pages.executed_notebook(run, staging.values_for(run, values))
        book[f"notebooks/{run.job.name}.ipynb"] = executed
    output.publish(out, results | book, complete=True)
    _say(f"The book is at {out / (printing.NAME if pdf else 'html/index.html')}")


def _collect(done: list[Run], facts: dict[str, Any]) -> Files:
    """The claims, the provenance, and what the notebooks wrote, no two of them under one name."""
    files: Files = {}
    for run in done:
        for name in run.files.keys() & files.keys():
            raise BuildError(f"{run.job.name} writes {name}, which another notebook writes too")
        files |= run.files
    return files | {
        CLAIMS: verdicts.claims_csv(done),
        PROVENANCE: json.dumps(facts, indent=1).encode(),
    }


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
