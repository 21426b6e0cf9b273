"""Repeat the population models under the protocol, and measure each run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrepro._checks import whole_number
from fuzzyrepro.parallel.tasks import run_tasks
from fuzzyrepro.result import Result
from fuzzyrepro.selection.master_slave import master_slave
from fuzzyrepro.selection.neighborhood import neighborhood
from fuzzyrepro.selection.pollination import pollination
from fuzzyrepro_book.second_paper.timed_fitness import Slowed

Model = Callable[..., Result]

SERIAL = "master-slave"
SYNC, ASYNC = "pollination, p = 4, f = 5", "asynchronous pollination, p = 4, f = 5"
GRID, LOOSE_GRID = "neighbourhood, 36 cells", "neighbourhood, 36 cells, random mates"
PAUSE = 0.001  # seconds after each generation of an asynchronous run


def ring_name(p: int = 4, f: int = 5) -> str:
    return f"pollination, p = {p}, f = {f}"


RINGS: dict[str, Model] = {
    ring_name(p, f): partial(pollination, subpopulations=p, isolation=f)
    for p, f in [(2, 5), (4, 5), (8, 5), (16, 5), (4, 1), (4, 20)]
}
GRIDS: dict[str, Model] = {
    f"neighbourhood, {side**2} cells": partial(neighborhood, grid=(side, side))
    for side in (4, 6, 8)
}
MODELS: dict[str, Model] = {
    SERIAL: master_slave,
    **RINGS,
    ASYNC: partial(pollination, synchronous=False),
    **GRIDS,
    LOOSE_GRID: partial(neighborhood, tournament=1),
}


@dataclass(frozen=True)
class Runs:
    """Results by method and seed. Run i of every method used pool `i % pools`."""

    results: dict[tuple[str, int], Result]
    pools: int

    def table(self) -> pd.DataFrame:
        """One row per run: `method`, `seed`, `pool`, `final` and the mean `diversity`."""
        first = min(seed for _, seed in self.results)
        rows = [
            (method, seed, (seed - first) % self.pools, run.fun, run.columns["diversity"].mean())
            for (method, seed), run in self.results.items()
        ]
        return pd.DataFrame(rows, columns=["method", "seed", "pool", "final", "diversity"])

    def curves(self) -> pd.DataFrame:
        """The histories, one under another, with each run's `method`, `seed` and `pool`."""
        keys = self.table()[["method", "seed", "pool"]]
        histories = [run.columns for run in self.results.values()]
        rows = keys.loc[keys.index.repeat([len(history["evals"]) for history in histories])]
        columns = {name: np.concatenate([h[name] for h in histories]) for name in histories[0]}
        return rows.reset_index(drop=True).assign(**columns)

    def evals_to_cover(self, share: float) -> np.ndarray:
        """Per run, the evaluations until it had covered `share` of master-slave's way.

        That way leads from master-slave's median first fitness to its median final one, on the
        run's pool. A run that never gets there counts as infinite.
        """
        table = self.table()
        table["first"] = [run.columns["best"][0] for run in self.results.values()]
        ends = table[table["method"] == SERIAL].groupby("pool")[["first", "final"]].median()
        goals = ends["final"] + (1 - share) * (ends["first"] - ends["final"])
        return np.array(
            [
                np.where(run.columns["best"] <= goals[pool], run.columns["evals"], np.inf).min()
                for run, pool in zip(self.results.values(), table["pool"], strict=True)
            ]
        )


def repeat(
    models: Mapping[str, Model],
    pools: Sequence[Any],
    runs: int,
    max_evals: int,
    seed: int,
    client: Any,
) -> Runs:
    """Run each model with the seeds from `seed` on, taking the fitnesses in `pools` in turn.

    A synchronous model gives one result wherever it runs, so each of its runs goes to one
    engine. An asynchronous run takes an engine per subpopulation. It pauses after each
    generation, or on few cores one subpopulation could finish before the next had begun.
    """
    runs = whole_number("runs", runs, high=10_000)
    tasks = [(name, run) for name in models for run in range(runs)]
    whole = [task for task in tasks if task[0] != ASYNC]
    done = run_tasks(_run, whole, client, shared=(models, pools, max_evals, seed, None))
    results = dict(zip(whole, done, strict=True))
    paced = [Slowed(fitness, pause=PAUSE) for fitness in pools]
    for task in tasks:
        if task not in results:
            results[task] = _run(models, paced, max_evals, seed, client, task)
    return Runs({(name, seed + run): results[name, run] for name, run in tasks}, len(pools))


def _run(
    models: Mapping[str, Model],
    pools: Sequence[Any],
    max_evals: int,
    seed: int,
    client: Any,
    task: tuple[str, int],
) -> Result:
    name, run = task
    fitness = pools[run % len(pools)]
    return models[name](fitness, max_evals=max_evals, seed=seed + run, client=client, record=True)


def arrivals(runs: Runs) -> tuple[float, int]:
    """Of the asynchronous runs' exchanges: the share that arrived, and the longest delay.

    The share is taken against the same seed's synchronous run. The delay is in generations.
    """
    seeds = [seed for method, seed in runs.results if method == ASYNC]
    came = np.concatenate([runs.results[ASYNC, seed].details["migrations"] for seed in seeds])
    due = sum(len(runs.results[SYNC, seed].details["migrations"]) for seed in seeds)
    return len(came) / max(due, 1), int(np.abs(came[:, 3] - came[:, 0]).max(initial=0))
