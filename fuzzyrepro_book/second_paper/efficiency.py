"""Timing runs: the efficiency of each model by eqs. 1 and 2."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrepro.parallel.engines import find_engines, with_own_core
from fuzzyrepro.result import Result
from fuzzyrepro.selection.master_slave import master_slave
from fuzzyrepro.selection.neighborhood import neighborhood
from fuzzyrepro.selection.pollination import pollination
from fuzzyrepro_book.second_paper.runs import Model
from fuzzyrepro_book.second_paper.timed_fitness import Slowed, Waiting

POPULATION = 64
KINDS = ("master-slave", "pollination", "asynchronous pollination", "neighbourhood")


def efficiency(serial: Result, parallel: Result) -> float:
    """How much of its engines' time a parallel run turned into evaluations."""
    time_serial, time_parallel = serial.details["seconds"], parallel.details["seconds"]
    speed_up = (parallel.nfev * time_serial) / (time_parallel * serial.nfev)  # eq. 2
    return speed_up / parallel.details["engines"]  # eq. 1


def seconds_per_evaluation(fitness: Any) -> float:
    """The time of one evaluation in the serial algorithm's first, half-full population."""
    runs = [master_slave(Slowed(fitness, 3), max_evals=POPULATION, seed=s) for s in range(7)]
    return float(np.median([run.details["seconds"] / run.nfev / 3 for run in runs]))


def sized(kind: str, engines: int) -> tuple[Model, int, int]:
    """The protocol's model for this many engines, with its numbers of parents and offspring."""
    if kind == "neighbourhood":
        side = max(4, 2 * round(engines**0.5))
        return partial(neighborhood, grid=(side, side)), side**2, 2 * side**2
    if kind == "master-slave":
        return master_slave, POPULATION, POPULATION
    model = partial(pollination, subpopulations=engines, synchronous=kind == "pollination")
    return model, POPULATION, POPULATION


@dataclass
class Stopwatch:
    """Times the models on one fitness, slowed to about `seconds` per evaluation.

    Engines that each have a core repeat the real, full evaluation. More engines than cores are
    emulated: the engines and their messages are real, and the evaluations wait.
    """

    fitness: Any
    seconds: float
    client: Any
    _serial: dict[tuple[bool, int], Result] = field(default_factory=dict)

    def __post_init__(self) -> None:
        profiles = find_engines(self.client)[1]
        self.with_core = with_own_core(profiles, hyperthreads=False)
        self.engines = self.with_core + [e for e in profiles if e not in self.with_core]
        once = seconds_per_evaluation(self.fitness)
        self._real = Slowed(self.fitness, max(round(self.seconds / once), 1))
        self._real_seconds = once * self._real.times

    def measure(
        self, kind: str, engines: int, repeats: int, duration: float, emulate: bool = False
    ) -> pd.DataFrame:
        """Time `repeats` runs of about `duration` seconds, and of one generation at least."""
        emulate = emulate or engines > len(self.with_core)
        fitness = Waiting(self.fitness.bits, self.seconds) if emulate else self._real
        each = self.seconds if emulate else self._real_seconds
        model, parents, offspring = sized(kind, engines)
        # Short evaluations leave the engines' own work, which no more engines make shorter.
        generations = min(duration * engines / each / offspring, duration * 1000)
        budget = parents + offspring * max(round(generations), 1)
        crew = self.client[self.engines[:engines]]
        rows = []
        for seed in range(repeats):
            serial = self._serial_run(fitness, each, duration, seed)
            run = model(fitness, max_evals=budget, seed=seed, client=crew)
            rows.append(
                {
                    "model": kind,
                    "engines": engines,
                    "emulated": emulate,
                    "evaluation_ms": 1000 * each,
                    "evals": run.nfev,
                    "seconds": run.details["seconds"],
                    "serial_ms": 1000 * serial.details["seconds"] / serial.nfev,
                    "efficiency": efficiency(serial, run),
                }
            )
        return pd.DataFrame(rows)

    def _serial_run(self, fitness: Any, each: float, duration: float, seed: int) -> Result:
        """The true serial algorithm, in this process. Waiting takes the same time every time."""
        waits = isinstance(fitness, Waiting)
        key = waits, 0 if waits else seed
        if key not in self._serial:
            budget = POPULATION * max(round(duration / each / POPULATION), 2)
            steady = replace(fitness, jitter=0) if waits else fitness
            self._serial[key] = master_slave(steady, max_evals=budget, seed=seed)
        return self._serial[key]
