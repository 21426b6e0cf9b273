"""Timing runs: the efficiency of each model by eqs. 1 and 2."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzyrepro.parallel import loopback
from fuzzyrepro.parallel.engines import find_engines, with_own_core
from fuzzyrepro.parallel.remote import on_each, pack
from fuzzyrepro_book.second_paper.emulation import replay
from fuzzyrepro_book.second_paper.settings import GRID, SERIAL, Setting
from fuzzyrepro_book.second_paper.timed_fitness import Timed, clocks
from fuzzyrepro_book.second_paper.workload import Crowding, Workload

LOAD = 4  # evaluations per engine and generation: the protocol's 64 on the paper's 16 processors
STRETCH = 5  # generations, so that each stretch holds one exchange between subpopulations
IDLE_STRETCHES, REPLAYED = 5, 100  # an emulation measures so many, and replays so many generations
LEAST_SECONDS = 0.0001  # about a generation with no evaluations, to choose a run's length
CROWDING_RUNS = 40  # measuring how engines slow each other takes as long as so many runs


class Pace(NamedTuple):
    evals: int
    seconds: float
    engines: int = 1


def efficiency(serial: Pace, parallel: Pace) -> float:
    """How much of its engines' time a parallel run turned into evaluations."""
    speed_up = (parallel.evals * serial.seconds) / (parallel.seconds * serial.evals)  # eq. 2
    return speed_up / parallel.engines  # eq. 1


@dataclass(frozen=True)
class Point:
    """What to time. Each engine makes `load` evaluations of `ms` milliseconds per generation."""

    data: str
    ms: float
    engines: int
    model: str
    load: int = LOAD
    emulated: bool = False
    paced: bool = True  # on real cores: see `Timed`

    @property
    def children(self) -> int:
        return self.engines * self.load

    @property
    def setting(self) -> Setting:
        """A subpopulation per engine, or the squarest grid with a cell for every two children."""
        cells = self.children // 2
        rows = max(rows for rows in range(1, int(cells**0.5) + 1) if cells % rows == 0)
        return Setting(self.model).but(subpopulations=self.engines, grid=(rows, cells // rows))


class Stopwatch:
    """Times the models on each problem's `work`, in runs of about `seconds` or three stretches."""

    def __init__(self, work: Mapping[str, Workload], client: Any, seconds: float) -> None:
        self.work, self.seconds = work, seconds
        self.client, profiles = find_engines(client)
        with_core = with_own_core(profiles, hyperthreads=False)
        self.cores = len(with_core)
        self.engines = with_core + [engine for engine in profiles if engine not in with_core]
        self.crowding = cache(self._crowding)

    def _crowding(self, data: str, engines: int) -> Crowding:
        seconds = max(CROWDING_RUNS * self.seconds, 0.25)
        return Crowding.measure(self.work[data], self.client, self.engines[:engines], seconds)

    def measure(self, repeats: Mapping[Point, int], seed: int) -> pd.DataFrame:
        """Time each point so many times, spread over rounds, so that all meet the same noise."""
        rows, turns = [], max(repeats.values())
        for turn in range(turns):
            due = [point for point, count in repeats.items() if turn * count % turns < count]
            rows += self._round(due, seed + turn)
        return pd.DataFrame(rows)

    def _round(self, points: Iterable[Point], seed: int) -> list[dict[str, Any]]:
        """The models share a serial run, and the evaluation times an emulation's own work."""
        timed, own_work = cache(self._timed), cache(self._own_work)
        rows = []
        for point in points:
            if point.engines > self.cores and not point.emulated:
                raise ValueError(f"{point.engines} engines on {self.cores} cores must be emulated")
            alone = replace(point, engines=1, load=point.children, model=SERIAL.model)
            if point.emulated:
                serial, parallel = (
                    self._emulated(each, own_work(replace(each, ms=0), seed, each is alone), seed)
                    for each in (alone, point)
                )
            else:
                serial, parallel = timed(alone, seed, True), timed(point, seed, False)
            found = efficiency(
                Pace(point.children, serial), Pace(point.children, parallel, point.engines)
            )
            times = {"serial_ms": 1000 * serial / point.children, "generation_ms": 1000 * parallel}
            rows.append(asdict(point) | {"seed": seed, **times, "efficiency": found})
        return rows

    def _timed(self, point: Point, seed: int, serial: bool) -> float:
        """The seconds per generation, in the median stretch of a run that computes."""
        work, step = self.work[point.data], 1 if serial else STRETCH
        seconds = point.ms / 1000
        if point.paced and point.engines > 1:  # or pacing would hide that they slow each other
            seconds *= self.crowding(point.data, point.engines).slowdown
        fitness = Timed(work.fitness.bits, work, seconds, 1 + STRETCH, point.paced)
        count = max(round(self.seconds / step / (point.load * fitness.seconds + LEAST_SECONDS)), 3)
        ends = self._run(point, fitness, step * count, seed, serial)[:, ::step, 0].max(axis=0)
        return float(np.median(np.diff(ends))) / step

    def _own_work(self, point: Point, seed: int, serial: bool) -> np.ndarray:
        """Each engine's CPU seconds per generation, in a run whose evaluations take no time."""
        generations = STRETCH * IDLE_STRETCHES
        fitness = Timed(self.work[point.data].fitness.bits)
        with self._never_alert([] if serial or point.engines > self.cores else self._crew(point)):
            cpu = self._run(point, fitness, generations, seed, serial)[..., 1]
        return np.ptp(cpu, axis=1) / generations

    @contextmanager
    def _never_alert(self, engines: list[int]) -> Iterator[None]:
        """An engine with its own core keeps it busy while it waits, which would count as work."""
        on_each(self.client, dict.fromkeys(engines, pack(_stay_alert, 0)))
        try:
            yield
        finally:
            on_each(self.client, dict.fromkeys(engines, pack(_stay_alert, loopback.ALERT_SECONDS)))

    def _crew(self, point: Point) -> list[int]:
        return self.engines[: point.engines]

    def _emulated(self, point: Point, own_work: np.ndarray, seed: int) -> float:
        work, shape = self.work[point.data], (REPLAYED, point.engines, point.load)
        drawn = np.random.default_rng(seed).choice(work.costs / work.seconds, shape)
        return replay(point.setting, own_work, drawn.sum(axis=2) * point.ms / 1000)

    def _run(
        self, point: Point, fitness: Timed, generations: int, seed: int, serial: bool
    ) -> np.ndarray:
        """Each engine's clocks, from the end of a stretch that lets the engines fall into step."""
        parents, sizes = point.children, dict.fromkeys(["parents", "offspring"], point.children)
        if point.model == GRID.model:
            parents, sizes = point.children // 2, {}
        budget, crew = parents + point.children * (STRETCH + generations), self._crew(point)
        client = None if serial else self.client[crew]
        point.setting(fitness, **sizes, max_evals=budget, seed=seed, client=client)
        noted = [clocks()] if serial else on_each(self.client, dict.fromkeys(crew, pack(clocks)))
        timed = np.array(noted)[:, STRETCH:]
        return timed - timed[:, :1]  # each host's clock has its own zero


def _stay_alert(seconds: float) -> None:
    loopback.ALERT_SECONDS = seconds
