"""Run the notebooks side by side, around one shared cluster."""

import itertools
import sys
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack

from tqdm import tqdm

from fuzzyrepro_book import reads
from fuzzyrepro_book.build.execute import Runner
from fuzzyrepro_book.build.jobs import Job

LANES = 2  # for notebooks that need no cluster; each kernel takes some hundreds of megabytes


def run_jobs(runner: Runner, jobs: list[tuple[Job, str]], cluster_file: str | None) -> None:
    """Run each job, which comes with its settings' key. The first failure ends the others.

    Notebooks that need no cluster run while it starts. Those that do take turns on it, since an
    engine does one task at a time. Those that measure time come last, each alone.
    """
    futures: list[Future[None]] = []
    running: list[str] = []
    users_cluster = cluster_file is not None
    count = itertools.count(1)
    progress = tqdm(total=len(jobs), unit="notebook", file=sys.stderr, disable=None, leave=False)

    def run(job: Job, settings_key: str) -> None:
        running.append(job.name)
        seconds = runner.run(job, settings_key, cluster_file)
        running.remove(job.name)
        progress.update()
        progress.write(f"[{next(count)}/{len(jobs)}] {job.name}: {seconds:.0f} s", file=sys.stderr)

    def submit(lane: ThreadPoolExecutor, *, exclusive: bool, uses_cluster: bool) -> None:
        for job, settings_key in jobs:
            if (job.exclusive, job.uses_cluster) == (exclusive, uses_cluster):
                futures.append(lane.submit(run, job, settings_key))

    def finish() -> None:
        while True:
            done, pending = wait(futures, timeout=0.5, return_when=FIRST_EXCEPTION)
            progress.set_postfix_str(", ".join(running))
            for future in done:
                future.result()
            if not pending:
                return

    side_lanes, main_lane = ThreadPoolExecutor(LANES), ThreadPoolExecutor(1)
    with progress, runner.environment(), side_lanes, main_lane, ExitStack() as shared:
        try:
            submit(side_lanes, exclusive=False, uses_cluster=False)
            sizes = [job.parameters.get("engines", 2) for job, _ in jobs if job.uses_cluster]
            if sizes and cluster_file is None:
                from fuzzyrepro.parallel.cluster import cluster

                progress.write(f"Starting {max(sizes)} engines", file=sys.stderr)
                client = shared.enter_context(cluster(max(sizes)))
                client[:].apply_sync(reads.watch, runner.engines_log)
                cluster_file = client.connection_file
            elif sizes:
                reads.note(runner.engines_log, [reads.ANY_DATA])
            submit(main_lane, exclusive=False, uses_cluster=True)
            finish()
            submit(main_lane, exclusive=True, uses_cluster=True)
            finish()
            shared.close()
            submit(main_lane, exclusive=True, uses_cluster=False)
            finish()
        finally:
            started = [future for future in futures if not future.cancel()]
            if users_cluster:  # it outlives the build, so its engines must be told to stop
                runner.interrupt_kernels()
                wait(started, timeout=2)
            while wait(started, timeout=0.1).not_done:
                runner.kill_kernels()
