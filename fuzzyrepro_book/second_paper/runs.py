"""Repeat a population model under the protocol, and measure each run."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrepro._checks import whole_number
from fuzzyrepro.parallel.tasks import run_tasks
from fuzzyrepro_book.second_paper.problems import HEAT, SAT, Problem
from fuzzyrepro_book.second_paper.settings import ASYNC, SERIAL, Setting
from fuzzyrepro_book.shared_runs import once

BATCHES = 12  # tasks per setting, since a run can be shorter than its way to an engine
ASYNC_RUNS = 100


@dataclass(frozen=True)
class Runs:
    """The runs of one setting, a row each. Run i has the seed `seed + i` and the pool `pool[i]`."""

    problem: Problem
    evals: np.ndarray  # at each record of the histories
    best: np.ndarray
    diversity: np.ndarray  # NaN unless recorded
    masks: np.ndarray

    @property
    def pool(self) -> np.ndarray:
        return np.arange(len(self.best)) % self.problem.count

    @property
    def final(self) -> np.ndarray:
        return self.best[:, -1]

    def errors(self, held_out: bool = True) -> np.ndarray:
        """The error of each run's best mask, on the held-out rows or on the training rows."""
        scores = [pool.held_out if held_out else pool.error for pool in self.problem.pools]
        return np.array([scores[i](mask) for i, mask in zip(self.pool, self.masks, strict=True)])

    def evals_to(self, goals: np.ndarray) -> np.ndarray:
        """The evaluations until each run reached its pool's goal: infinite if it never did."""
        return np.where(self.best <= goals[self.pool, None], self.evals, np.inf).min(axis=1)

    def settled_at(self, share: float) -> np.ndarray:
        """The evaluations after which each run had less than this share left to fall."""
        return self.evals[(self.best * (1 - share) <= self.final[:, None]).argmax(axis=1)]

    def medians(self, record: int = -1) -> np.ndarray:
        """Each pool's median best fitness, at the last record or another."""
        return pd.Series(self.best[:, record]).groupby(self.pool).median().to_numpy()

    def curves(self, method: str) -> pd.DataFrame:
        """The histories, one under another, in the form that `style.bands` takes."""
        run, record = np.indices(self.best.shape).reshape(2, -1)
        keys = {"method": method, "seed": self.problem.seed + run, "pool": self.pool[run]}
        values = {"best": self.best.ravel(), "diversity": self.diversity.ravel()}
        return pd.DataFrame(keys | {"evals": self.evals[record]} | values)


@dataclass
class Experiment:
    """One problem, number of seeds and budget. A setting runs when it is first asked for."""

    problem: Problem
    runs: int
    max_evals: int = 10_000
    client: Any = None
    record: bool = False
    done: dict[Setting, Runs] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        self.runs = whole_number("runs", self.runs, high=10_000)
        if (pools := whole_number("pools", self.problem.count)) > self.runs:
            self.problem = replace(self.problem, count=min(pools, self.runs))

    @classmethod
    def heat(
        cls,
        seed: int,
        client: Any = None,
        runs: int = 300,
        pools: int = 10,
        max_evals: int = 10_000,
        data: str = HEAT,
        **problem: Any,
    ) -> "Experiment":
        return cls(Problem(data, seed, pools, **problem), runs, max_evals, client, record=True)

    @classmethod
    def sat(
        cls,
        seed: int,
        client: Any = None,
        runs: int = 30,
        pools: int = 3,
        max_evals: int = 10_000,
        weight: float = 0.1,
    ) -> "Experiment":
        return cls(Problem(SAT, seed, pools, weight), runs, max_evals, client)

    def long(self, runs: int = 10, max_evals: int = 2_000_000, record: bool = True) -> "Experiment":
        """The first runs, carried on to a larger budget."""
        return replace(self, runs=min(runs, self.runs), max_evals=max_evals, record=record)

    def repeat(self, setting: Setting) -> Runs:
        if setting not in self.done:
            runs = min(self.runs, ASYNC_RUNS) if setting.model == ASYNC.model else self.runs
            plan = self.problem, setting, runs, self.max_evals, self.record
            self.done[setting] = Runs(self.problem, *once(_repeat, *plan, client=self.client))
        return self.done[setting]

    def final(self, setting: Setting) -> np.ndarray:
        return self.repeat(setting).final

    def diversity(self, setting: Setting) -> np.ndarray:
        """Each run's mean Hamming distance, averaged over its generations."""
        return self.repeat(setting).diversity.mean(axis=1)

    def speed(self, setting: Setting, share: float = 0.9) -> np.ndarray:
        """Each run's evaluations to cover `share` of the way that master-slave goes on its pool.

        That way leads from master-slave's median first fitness to its median final one.
        """
        serial = self.repeat(SERIAL.but(density=setting.density))
        first, final = serial.medians(0), serial.medians()
        return self.repeat(setting).evals_to(final + (1 - share) * (first - final))

    def gain(self, setting: Setting) -> np.ndarray:
        """The share by which each run ends below master-slave's run from the same seed."""
        final = self.final(setting)
        return 1 - final / self.final(SERIAL.but(density=setting.density))[: len(final)]

    def best_known(self) -> np.ndarray:
        """Each pool's lowest fitness in any setting that has run so far."""
        ends = [pd.Series(runs.final, runs.pool) for runs in self.done.values()]
        return pd.concat(ends).groupby(level=0).min().to_numpy()


def _repeat(
    problem: Problem, setting: Setting, runs: int, max_evals: int, record: bool, client: Any = None
) -> tuple[np.ndarray, ...]:
    """Each run is whole on one engine, which gives the result that any number of engines would."""
    batches = np.array_split(np.arange(runs), min(runs, BATCHES))
    shared = setting, problem.fitnesses, problem.seed, max_evals, record
    rows = [row for batch in run_tasks(_run_batch, batches, client, shared) for row in batch]
    evals, *columns = map(np.array, zip(*rows, strict=True))
    return evals[0], *columns


def _run_batch(
    setting: Setting, fitnesses: list[Any], seed: int, max_evals: int, record: bool, runs: Any
) -> list[tuple[np.ndarray, ...]]:
    rows: list[tuple[np.ndarray, ...]] = []
    for run in runs.tolist():
        fitness = fitnesses[run % len(fitnesses)]
        result = setting(fitness, max_evals=max_evals, seed=seed + run, record=record)
        evals, best = result.columns["evals"], result.columns["best"]
        rows.append((evals, best, result.columns.get("diversity", best * np.nan), result.x))
    return rows
