"""Which points the efficiency chapter times, and the paper's claims on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from fuzzyrepro._checks import whole_number
from fuzzyrepro.study import claims
from fuzzyrepro.study.claims import Judgement, Reading
from fuzzyrepro_book.second_paper.claims import lower_on_pool
from fuzzyrepro_book.second_paper.efficiency import LOAD, Point, Stopwatch
from fuzzyrepro_book.second_paper.problems import HEAT, SAT
from fuzzyrepro_book.second_paper.runs import Experiment
from fuzzyrepro_book.second_paper.settings import (
    ASYNC,
    COUNTS,
    DENSITY,
    GRID,
    POPULATION,
    RING,
    SERIAL,
    readings,
)

THREE = SERIAL.model, RING.model, GRID.model
TIE, NEAR_LINEAR = 0.02, 0.8
TILINGS = (8, 4), (16, 4), (36, 4), (64, 4), (36, 9), (64, 16)  # cells and engines
FEW = 3  # repeats of a point that no verdict rests on


@dataclass
class Timings:
    """The timing runs on up to `most` engines. `sat_ms` has the main evaluation time first."""

    watch: Stopwatch
    sat_ms: Sequence[float]
    most: int
    repeats: int
    other_repeats: int
    seed: int

    def __post_init__(self) -> None:
        self.repeats = whole_number("repeats", self.repeats, high=1000)
        self.other_repeats = whole_number("other_repeats", self.other_repeats, high=1000)
        if not min(self.sat_ms) > 0:
            raise ValueError(f"Evaluation times must be above 0, not {self.sat_ms}")
        self.counts = [count for count in (1, *COUNTS) if count <= self.most]
        self.most = self.counts[-1]
        self.real = max(count for count in self.counts if count <= self.watch.cores)
        self.judged = [count for count in reversed(self.counts) if count > 1] or [1]

    def point(
        self, data: str, model: str, engines: int, sat_ms: float = 0, load: int = LOAD
    ) -> Point:
        """HEAT's evaluation time is to SAT's as their real costs are."""
        share = self.watch.work[data].seconds / self.watch.work[SAT].seconds
        ms = (sat_ms or self.sat_ms[0]) * share
        return Point(data, ms, engines, model, load, emulated=engines > self.watch.cores)

    def whole(self, data: str, model: str, engines: int, sat_ms: float = 0) -> Point:
        """The point with the 64 children per generation that the runs on quality have."""
        return self.point(data, model, engines, sat_ms, load=POPULATION // engines)

    @cached_property
    def unfitted(self) -> list[Point]:
        """Points for testing a timing model: another problem or time, and other loads."""
        between = min(self.sat_ms) * 3
        cases = product([(HEAT, 0), (SAT, between)], THREE, self.judged)
        return [self.whole(data, model, n, ms) for (data, ms), model, n in cases]

    @cached_property
    def tilings(self) -> list[Point]:
        fitting = [(cells, n) for cells, n in TILINGS if n <= self.most]
        return [self.point(HEAT, GRID.model, n, load=2 * cells // n) for cells, n in fitting]

    @cached_property
    def checks(self) -> dict[Point, Point]:
        """Each point on the most real cores, and its emulation."""
        cases = [(HEAT, 0), *((SAT, ms) for ms in self.sat_ms)]
        real = [self.point(data, m, self.real, ms) for (data, ms), m in product(cases, THREE)]
        return {point: replace(point, emulated=True) for point in real}

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per timing run.

        The full `repeats` go where the models are close: SAT on the most engines, and HEAT on real
        cores, whose short runs are also the noisiest.
        """
        shown = [*self.unfitted, *self.tilings, *self.checks, *self.checks.values()]
        shown += [replace(point, paced=False) for point in self.checks]
        for data, model, n in product((HEAT, SAT), (*THREE, ASYNC.model), self.judged):
            shown.append(self.point(data, model, n))
        for model, n, ms in product(THREE, self.judged, self.sat_ms):
            shown.append(self.point(SAT, model, n, ms))
        repeats = dict.fromkeys(shown, min(FEW, self.repeats))
        for (_, _, n, ms), model in product(self._readings(), THREE[:2]):
            repeats[self.whole(HEAT, model, n, ms)] = min(2 * FEW + 1, self.repeats)
        for (_, _, n, ms), data, model in product(self._readings(), (HEAT, SAT), THREE):
            point = self.point(data, model, n, ms)
            full = n == self.most if data == SAT else not point.emulated
            repeats[point] = self.repeats if full else self.other_repeats
        return self.watch.measure(repeats, self.seed)

    def runs(self, *points: Point) -> pd.DataFrame:
        fields = list(vars(points[0]))
        return pd.DataFrame(map(vars, points)).merge(self.table, on=fields)

    def efficiency(self, point: Point) -> np.ndarray:
        return self.runs(point)["efficiency"].to_numpy()

    @cached_property
    def margin(self) -> float:
        """How far emulation is from real computing, at worst, on SAT at the main time."""
        real = [self.point(SAT, model, self.real) for model in THREE]
        gaps = [
            np.median(self.efficiency(self.checks[p])) - np.median(self.efficiency(p)) for p in real
        ]
        return float(np.abs(gaps).max())

    def _readings(self) -> list[tuple[str, str, int, float]]:
        """Name, gap, engines and SAT's evaluation time."""
        main, *others = self.sat_ms
        return [(f"{n} engines", "engines", n, main) for n in self.judged] + [
            (f"{ms:g} ms per evaluation of SAT", "evaluation time", self.most, ms) for ms in others
        ]

    def _each(self, judge: Callable[[int, float], Judgement], times: bool = True) -> list[Reading]:
        chosen = self._readings() if times else self._readings()[: len(self.judged)]
        return [Reading(name, judge(n, ms), gap) for name, gap, n, ms in chosen]

    def near_linear(self, model: str) -> list[Reading]:
        def judge(n: int, ms: float) -> Judgement:
            point = self.point(SAT, model, n, ms)
            margin = self.margin if point.emulated else 0
            sample, measure = self.efficiency(point), "Mean efficiency"
            return claims.threshold(sample, at_least=NEAR_LINEAR, measure=measure, margin=margin)

        return self._each(judge, times=False)

    def less_efficient(self, low: tuple[str, str], *high: tuple[str, str]) -> list[Reading]:
        """The claim that one model on one problem is less efficient than each of some others."""

        def judge(n: int, ms: float) -> Judgement:
            least, *others = (self.efficiency(self.point(*case, n, ms)) for case in (low, *high))
            labels = [f"against {model}" for _, model in high] if len(high) > 1 else []
            return claims.ordering(*((least, other) for other in others), labels=labels, tie=TIE)

        return self._each(judge)

    def sooner(self, heat: Experiment) -> list[Reading]:
        """The claim that pollination needs fewer seconds to master-slave's median final fitness."""

        def judge(n: int, ms: float, **choices: float) -> Judgement:
            seconds = []
            for model in RING, SERIAL:
                pace = self.runs(self.whole(HEAT, model.model, n, ms))["generation_ms"].median()
                evals = heat.speed(model.but(subpopulations=n, **choices), share=1)
                seconds.append(evals / POPULATION * pace / 1000)
            return lower_on_pool(heat, *seconds)

        return self._each(judge) + [
            Reading(name, judge(self.most, self.sat_ms[0], **choices), gap)
            for name, gap, choices in readings(DENSITY)[1:]
        ]
