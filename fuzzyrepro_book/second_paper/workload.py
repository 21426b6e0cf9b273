"""What the real fitness costs: on an undisturbed core, and while other engines compute too."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fuzzyrepro._checks import whole_number
from fuzzyrepro.parallel.remote import on_each, pack
from fuzzyrepro.selection.master_slave import master_slave
from fuzzyrepro.selection.plan import Evaluate

BATCH_SECONDS = 0.0005  # beside this, the call itself is as nothing
FEWEST_SLICES = 5
SLICE_SECONDS = 0.02  # short enough that a machine's speed seldom changes from one to the next


@dataclass(frozen=True)
class Workload:
    """A real fitness, one generation's masks, and the measured seconds that each of them takes."""

    fitness: Any
    masks: np.ndarray
    costs: np.ndarray

    @property
    def seconds(self) -> float:
        return float(self.costs.mean())

    @property
    def jitter(self) -> float:
        """The standard deviation of one evaluation's time, as a share of the mean."""
        return float(self.costs.std() / self.costs.mean())


def workloads(fitnesses: Mapping[str, Any], seed: int, rounds: int) -> dict[str, Workload]:
    """Time the children that the serial algorithm makes halfway through 10,000 evaluations.

    Other programs only ever add time, so a mask costs what it took in its best round. The
    problems take turns, and so meet the same quiet moments.
    """
    rounds = whole_number("cost_rounds", rounds)
    masks = {name: _children(fitness, seed) for name, fitness in fitnesses.items()}
    evaluators = {name: fitness.evaluator() for name, fitness in fitnesses.items()}
    times = defaultdict(list)
    for _ in range(rounds):
        for name, evaluate in evaluators.items():
            mean = _seconds(evaluate, masks[name][:8])  # which also fills the processor's caches
            times[name].append([_seconds(evaluate, _batch(mask, mean)) for mask in masks[name]])
    return {
        name: Workload(fitness, masks[name], np.min(times[name], axis=0))
        for name, fitness in fitnesses.items()
    }


def _batch(mask: np.ndarray, seconds_each: float) -> np.ndarray:
    return np.tile(mask, (max(round(BATCH_SECONDS / seconds_each), 1), 1))


def _seconds(evaluate: Evaluate, masks: np.ndarray) -> float:
    start = time.perf_counter()
    evaluate(masks)
    return (time.perf_counter() - start) / len(masks)


def _children(fitness: Any, seed: int) -> np.ndarray:
    spy = _Spy(fitness)
    master_slave(spy, max_evals=64 * 78, seed=seed)
    return spy.latest


class _Spy:
    """A fitness that keeps the latest masks that it was given."""

    latest: np.ndarray

    def __init__(self, fitness: Any) -> None:
        self.fitness, self.bits = fitness, fitness.bits

    def __call__(self, mask: np.ndarray) -> float:
        return self.fitness(mask)

    def evaluator(self) -> Evaluate:
        evaluate = self.fitness.evaluator()

        def note(words: np.ndarray) -> np.ndarray:
            self.latest = words.copy()
            return evaluate(words)

        return note


class Crowding(NamedTuple):
    slowdown: float  # an evaluation's time while all engines compute, over its time alone
    unsteadiness: float  # the standard deviation of its time alone, over the mean

    @classmethod
    def measure(cls, work: Workload, client: Any, engines: list[int], seconds: float) -> "Crowding":
        """The first engine computes all the time, and the others in every second slice of it."""
        calls = {each: pack(_slices, work, seconds, each != engines[0]) for each in engines}
        found = on_each(client, calls)
        if len(_crowded(found)) < FEWEST_SLICES:  # too short, or an engine began late
            return cls.measure(work, client, engines, 2 * seconds)
        return cls.of(found)

    @classmethod
    def of(cls, slices: list[dict[int, float]]) -> "Crowding":
        """Compare each crowded slice of the first engine with the lone one that follows it."""
        crowded, alone = np.array([[slices[0][i], slices[0][i + 1]] for i in _crowded(slices)]).T
        return cls(float(np.median(crowded / alone)), float(alone.std() / alone.mean()))


def _crowded(slices: list[dict[int, float]]) -> list[int]:
    return [i for i in slices[0] if i % 2 and i + 1 in slices[0] and all(i in s for s in slices)]


def _slices(work: Workload, seconds: float, pauses: bool) -> dict[int, float]:
    """The median seconds per evaluation in each slice of the wall clock, by its number."""
    evaluate, times = work.fitness.evaluator(), defaultdict(list)
    batch = _batch(work.masks[0], work.seconds)
    evaluate(batch)  # loads the compiled code
    end = time.time() + seconds
    while (now := time.time()) < end:
        number, into = divmod(now, SLICE_SECONDS)
        if pauses and number % 2 == 0:
            time.sleep(SLICE_SECONDS - into)
        else:
            times[int(number)].append(_seconds(evaluate, batch))
    return {number: float(np.median(each)) for number, each in times.items()}
