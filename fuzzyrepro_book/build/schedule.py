"""Run the notebooks side by side, around one shared cluster."""

import itertools
import sys
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from enum import Enum, auto

from tqdm import tqdm

from fuzzyrepro_book import reads
from fuzzyrepro_book.build.execute import Runner
from fuzzyrepro_book.build.jobs import Job

LANES = 2  # without the cluster, and as many on it; each kernel takes some hundreds of megabytes


class Stage(Enum):
    NO_CLUSTER = auto()
    OWN_CLUSTER = auto()
    SHARED_CLUSTER = auto()
    TIMED_ON_CLUSTER = auto()
    TIMED = auto()


def _stage(job: Job) -> Stage:
    if job.exclusive:
        return Stage.TIMED_ON_CLUSTER if job.uses_cluster else Stage.TIMED
    if job.uses_cluster:
        return Stage.SHARED_CLUSTER if job.shares_cluster else Stage.OWN_CLUSTER
    return Stage.NO_CLUSTER


def run_jobs(runner: Runner, jobs: list[tuple[Job, str]], cluster_file: str | None) -> None:
    """Run each job, which comes with its settings' key. The first failure ends the others.

    Notebooks that need no cluster run while it starts. Those that do take turns on it, unless they
    can share it: then one keeps the engines busy while another draws. Those that measure time come
    last, each alone.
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

    def submit(lane: ThreadPoolExecutor, stage: Stage) -> list[Future[None]]:
        new = [lane.submit(run, job, key) for job, key in jobs if _stage(job) is stage]
        futures.extend(new)
        return new

    def finish(awaited: list[Future[None]]) -> None:
        """Wait for these, and raise the failure of any other at once too."""
        while True:
            done, pending = wait(futures, timeout=0)
            for future in done:
                future.result()
            if pending.isdisjoint(awaited):
                return
            wait(pending, timeout=0.5, return_when=FIRST_COMPLETED)
            progress.set_postfix_str(", ".join(running))

    side_lanes, cluster_lanes, one_lane = map(ThreadPoolExecutor, (LANES, LANES, 1))
    with progress, runner.environment(), side_lanes, cluster_lanes, one_lane, ExitStack() as shared:
        try:
            submit(side_lanes, Stage.NO_CLUSTER)
            sizes = [job.parameters.get("engines", 2) for job, _ in jobs if job.uses_cluster]
            if sizes and cluster_file is None:
                from fuzzyrepro.parallel.cluster import cluster

                progress.write(f"Starting {max(sizes)} engines", file=sys.stderr)
                client = shared.enter_context(cluster(max(sizes)))
                client[:].apply_sync(reads.watch, runner.engines_log)
                cluster_file = client.connection_file
            elif sizes:
                reads.note(runner.engines_log, [reads.ANY_DATA])
            finish(submit(one_lane, Stage.OWN_CLUSTER))
            submit(cluster_lanes, Stage.SHARED_CLUSTER)
            finish(futures)
            finish(submit(one_lane, Stage.TIMED_ON_CLUSTER))
            shared.close()
            finish(submit(one_lane, Stage.TIMED))
        finally:
            started = [future for future in futures if not future.cancel()]
            if users_cluster:  # it outlives the build, so its engines must be told to stop
                runner.interrupt_kernels()
                wait(started, timeout=2)
            while wait(started, timeout=0.1).not_done:
                runner.kill_kernels()
