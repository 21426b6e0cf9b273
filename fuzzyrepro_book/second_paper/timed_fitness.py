"""A fitness that computes for a chosen time, and notes when each generation is done."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzyrepro.selection.master_slave import master_slave
from fuzzyrepro.selection.plan import Evaluate

_CLOCKS: list[tuple[float, float]] = []


def clocks() -> np.ndarray:
    """This process's wall clock and CPU time after each generation of its latest timed run."""
    return np.array(_CLOCKS)


@dataclass(frozen=True)
class Workload:
    """A real fitness, one generation's masks, and the measured seconds that each of them takes."""

    fitness: Any
    masks: np.ndarray
    costs: np.ndarray

    @classmethod
    def of(cls, fitness: Any, seed: int) -> "Workload":
        """Time the children that the serial algorithm makes halfway through 10,000 evaluations."""
        spy = _Spy(fitness)
        master_slave(spy, max_evals=64 * 78, seed=seed)
        evaluate = fitness.evaluator()

        def seconds(masks: np.ndarray) -> float:
            start = time.perf_counter()
            evaluate(masks)
            return (time.perf_counter() - start) / len(masks)

        copies = max(
            round(0.0005 / seconds(spy.latest)), 1
        )  # so that the call itself is as nothing
        rounds = [[seconds(np.tile(mask, (copies, 1))) for mask in spy.latest] for _ in range(7)]
        return cls(fitness, spy.latest, np.min(rounds, axis=0))

    @property
    def seconds(self) -> float:
        return float(self.costs.mean())

    @property
    def jitter(self) -> float:
        """The standard deviation of one evaluation's time, as a share of the mean."""
        return float(self.costs.std() / self.costs.mean())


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


@dataclass(frozen=True)
class Timed:
    """Counts a mask's ones, and meanwhile evaluates some `work` for about `seconds` per mask.

    So every model gets the same work, wherever its own search leads. The first `warm_up`
    generations get none.
    """

    bits: int
    work: Workload | None = None
    seconds: float = 0.0
    warm_up: int = 0

    def __call__(self, mask: np.ndarray) -> float:
        return float(np.sum(mask))

    def evaluator(self) -> Evaluate:
        if work := self.work:
            real = work.fitness.evaluator()
            real(work.masks[:1])  # loads the compiled code
            times = round(4 * self.seconds / work.seconds) / 4  # whole for 4, 8, 12, ... masks
        _CLOCKS.clear()

        def evaluate(words: np.ndarray) -> np.ndarray:
            if work and len(_CLOCKS) >= self.warm_up:
                drawn = words[:, 0] % np.uint64(len(work.masks) - 1)
                real(work.masks[np.resize(drawn, round(times * len(words)))])
            _CLOCKS.append((time.perf_counter(), time.process_time()))
            return np.bitwise_count(words).sum(axis=1, dtype=float)

        return evaluate
