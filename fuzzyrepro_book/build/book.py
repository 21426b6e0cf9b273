"""The build from start to end."""

import json
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fuzzyrepro._checks import one_of
from fuzzyrepro_book.build import (
    BuildError,
    benchmarks,
    gaps,
    output,
    pages,
    provenance,
    readings,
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
from fuzzyrepro_book.build.toc import Toc, contents, read_toc
from fuzzyrepro_book.build.unrun import Unrun
from fuzzyrepro_book.inputs import Inputs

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
    toc = read_toc(source, [job.name for job in jobs])
    order = contents(toc, source)
    jobs.sort(key=lambda job: order.index(f"notebooks/{job.name}"))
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
        found = {job.name: _current_run(job, cache / profile / job.name, source) for job in jobs}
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
            for job in due:
                found[job.name] = runs.load(job, cache / profile / job.name) or "has not run"
            runs.prune(cache / profile, jobs)
        else:
            _say("Every notebook is up to date")
        done = [run for run in found.values() if isinstance(run, Run)]
        missing = [(job, why) for job in jobs if isinstance(why := found[job.name], str)]
        elsewhere = (source, out) != (find_source(None), Path("_build").resolve())
        unrun = Unrun(missing, profile, elsewhere)
        _write_book(done, unrun, source, toc, out, pdf, dict(values or {}))
    if missing:
        _say(f"Not run, or out of date: {some(unrun.names)}. `{unrun.command([])}` runs them.")
    page = f"html/notebooks/{only[0]}.html" if only else "html/index.html"
    _say(f"The book is at {out / (printing.NAME if pdf else page)}")


def _current_run(job: Job, folder: Path, source: Path) -> Run | str:
    """The stored run if it still holds, or else the reason why there is none."""
    run = runs.load(job, folder)
    if run is None:
        return "is out of date: its code or a package changed" if folder.exists() else "has not run"
    if changed := Inputs(source).changed(run.inputs):
        return f"is out of date: {some([Path(name).name for name in changed])} changed"
    return run


def _is_due(job: Job, run: Run | str, settings_key: str, only: Sequence[str]) -> bool:
    if only:
        return job.name in only
    return isinstance(run, str) or run.facts["settings_key"] != settings_key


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


class _Unfilled(dict[str, str]):
    """Values, which leave a name that they lack in place, for `gaps` to mark."""

    def __missing__(self, name: str) -> str:
        return f"{{{{ {name} }}}}"


def _write_book(
    done: list[Run],
    unrun: Unrun,
    source: Path,
    toc: Toc,
    out: Path,
    pdf: bool,
    values: dict[str, str],
) -> None:
    """Publish pages and results together, all from the same runs."""
    _say("Building the pages")
    facts = provenance.record(done, source, unrun.profile, unrun.names)
    results = _collect(done, facts) | readings.files(done, toc)
    cache = out / output.CACHE
    values |= {name: value for run in done for name, value in run.record["values"].items()}
    values |= verdicts.substitutions(done, source) | benchmarks.substitutions(source)
    values |= provenance.substitutions(facts, done) | readings.substitutions(done, toc)
    figures = {name: content for name, content in results.items() if name.startswith("figures/")}
    results |= staging.student_pack(source, figures, unrun, cache / "pack")
    if unrun.chapters:
        values = _Unfilled(values)
        if not any(run.record["claims"] for run in done):
            values["claims_changed"] = "This build has judged no claim yet."
        for name in "claims_all", "build_notebooks", "build_protocol":
            values[name] = f"{unrun.summary()}\n\n{values[name]}"
    staged = staging.stage(source, toc, done, unrun, values, results)
    if unrun.chapters:
        staged, unknown = gaps.mark_gaps(staged, unrun)
        for page, names in unknown.items():
            _say(f"{page} quotes {some(names)}: mistyped, or from a chapter that has not run")
        values = defaultdict(lambda: gaps.NOT_RUN, values)
    book = site.html(staged, cache / "site") | printing.pdf(staged, cache / "pdf", pdf)
    for run in done:
        executed = pages.executed_notebook(run, staging.values_for(run, values))
        book[f"notebooks/{run.job.name}.ipynb"] = executed
    output.publish(out, results | book)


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
