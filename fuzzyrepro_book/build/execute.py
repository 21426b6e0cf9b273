"""Run one notebook through papermill, and put its results in the cache."""

import json
import os
import signal
import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import nbformat
import papermill
from IPython.core.inputtransformer2 import TransformerManager
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec

from fuzzyrepro.parallel.cluster import ONE_THREAD
from fuzzyrepro_book import reads
from fuzzyrepro_book.build import COLOUR, BuildError, provenance, runs
from fuzzyrepro_book.build.folders import emptied
from fuzzyrepro_book.build.jobs import Job
from fuzzyrepro_book.build.parameters import for_show, named_files
from fuzzyrepro_book.inputs import LIBRARY, Inputs


class Runner:
    """Runs notebooks, from any number of threads, until it is told to stop."""

    def __init__(self, source: Path, cache: Path, profile: str, afresh: bool) -> None:
        """With `afresh`, the notebooks take no shared run from an earlier build."""
        self.source, self.cache, self.profile = source, cache, profile
        self.started, self.afresh = time.time(), afresh
        self.logs = emptied(cache / ".reads")
        self.engines_log = self.logs / ".engines"
        (cache / runs.SHARED).mkdir(exist_ok=True)
        self.machine = provenance.machine(source)
        self._managers: list[AsyncKernelManager] = []

    @contextmanager
    def environment(self) -> Iterator[None]:
        """Set the variables that kernels and engines inherit."""
        before = dict(os.environ)
        os.environ.update(
            ONE_THREAD,  # sums then come out the same on any number of cores
            FUZZYREPRO_DATA=str(self.source / "data"),
            FUZZYREPRO_PROFILE=self.profile,
            IPYTHONDIR=str(emptied(self.cache / ".ipython")),  # no user's start-up scripts
        )
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)

    def run(self, job: Job, settings_key: str, cluster_file: str | None) -> float:
        """Run a job into its folder of the cache, and return the seconds it took."""
        draft = emptied(self.cache / f".{job.name}")
        (draft / "out").mkdir()
        places = {"out_dir": str(draft / "out"), "cluster_file": cluster_file}
        given = job.overrides | {name: places[name] for name in places if name in job.defaults}
        start = time.perf_counter()
        executed = self._execute(job, given)
        seconds = time.perf_counter() - start
        outputs = [
            cell.outputs
            for cell in executed.cells
            if cell.cell_type == "code" and "injected-parameters" not in cell.metadata.tags
        ]
        facts = {
            "settings_key": settings_key,
            "parameters": for_show(job.parameters, job.folder),
            "seconds": round(seconds, 1),
            "date": datetime.now(UTC).isoformat(timespec="seconds"),
            **self.machine,
        }
        private = json.dumps(places["out_dir"])[1:-1]  # a notebook may print where it wrote
        outputs = json.loads(json.dumps(outputs).replace(private, "OUT"))
        read = self._read_by(job)
        code = "\n".join(map(TransformerManager().transform_cell, job.code))  # without its magics
        inputs = Inputs(self.source).record(read, self.started, code)
        shared = [path.name for path in map(Path, read) if path.parent == self.cache / runs.SHARED]
        runs.store(job, draft, facts=facts, outputs=outputs, inputs=inputs, shared=shared)
        emptied(self.cache / job.name).rmdir()
        draft.rename(self.cache / job.name)
        return seconds

    def interrupt_kernels(self) -> None:
        """Let the kernels call off what they have running on a cluster."""
        for manager in self._managers:
            with suppress(AttributeError, ValueError):  # no process; or Windows, with no SIGINT
                manager.provisioner.process.send_signal(signal.SIGINT)  # type: ignore[union-attr]

    def kill_kernels(self) -> None:
        for manager in self._managers:
            with suppress(AttributeError):  # it has no process yet, or none any more
                manager.provisioner.process.kill()  # type: ignore[union-attr]

    def _read_by(self, job: Job) -> set[str]:
        """What its kernel read, and every table that the engines may still hold."""
        read = reads.noted(self.logs / job.name)
        if job.uses_cluster:
            read |= {path for path in reads.noted(self.engines_log) if not path.endswith(".py")}
        return read | set(map(str, named_files(job.parameters, job.folder).values()))

    def _execute(self, job: Job, given: dict[str, Any]) -> Any:
        managers = self._managers
        run = {  # for the kernel, and for `once`
            "owner": os.getpid(),
            "source": str(self.source),
            "log": str(self.logs / job.name),
            "engines_log": str(self.engines_log),
            "store": str(self.cache / runs.SHARED),
            "started": self.started,
            "not_before": self.started if self.afresh else 0,
        }

        class Manager(AsyncKernelManager):
            """Starts our kernel, whichever kernels the user has installed."""

            @property
            def kernel_spec(self) -> KernelSpec:
                command = [sys.executable, "-m", "fuzzyrepro_book.build.kernel"]
                return KernelSpec(argv=[*command, "-f", "{connection_file}"], language="python")

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                managers.append(self)
                options["cwd"] = LIBRARY.parent  # so that it imports this very library
                options["env"] = os.environ | {"FUZZYREPRO_RUN": json.dumps(run)}
                await super().start_kernel(**options, stdout=DEVNULL, stderr=DEVNULL)

        try:
            return papermill.execute_notebook(
                nbformat.reads(json.dumps(job.notebook), as_version=4),
                None,
                given,
                kernel_name="python3",
                language="python",
                kernel_manager_class=Manager,
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
            )
        except papermill.PapermillExecutionError as error:
            raise BuildError(_failure(job, error, bool(given))) from error
        except RuntimeError as error:
            raise BuildError(
                f"The notebook {job.name} failed: {error}. Did it run out of memory?"
            ) from error


def _failure(job: Job, error: papermill.PapermillExecutionError, injected: bool) -> str:
    """Name the cell as its author counts it, without the one that papermill adds."""
    tags = [cell["metadata"].get("tags", []) for cell in job.notebook["cells"][: error.cell_index]]
    number = error.cell_index + 1 - (injected and any("parameters" in tag for tag in tags))
    frames = [COLOUR.sub("", frame).strip() for frame in error.traceback]
    code = next((frame for frame in frames if frame.startswith("Cell In")), f"\n{error.source}")
    lines = textwrap.indent(code.partition("\n")[2], "    ")
    return (
        f"The notebook {job.name} failed in cell {number}:\n\n{lines}\n\n"
        f"{error.ename}: {error.evalue}"
    )
