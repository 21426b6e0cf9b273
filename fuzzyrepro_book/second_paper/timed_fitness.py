"""A fitness that computes for a chosen time, and notes when each generation is done."""

import time
from dataclasses import dataclass

import numpy as np

from fuzzyrepro.selection.plan import Evaluate
from fuzzyrepro_book.second_paper.workload import Workload

CALL_SECONDS = 0.0001  # more than a call of compiled code takes
_CLOCKS: list[tuple[float, float]] = []


def clocks() -> np.ndarray:
    """This process's wall clock and CPU time after each generation of its latest timed run."""
    return np.array(_CLOCKS)


@dataclass(frozen=True)
class Timed:
    """Counts a mask's ones, and meanwhile evaluates some `work` for about `seconds` per mask.

    So every model gets the same work, wherever its own search leads. The first `warm_up`
    generations get none. If `paced`, the clock says when it is done and not the amount of work, so
    it takes no longer on a core that other programs slow down.
    """

    bits: int
    work: Workload | None = None
    seconds: float = 0.0
    warm_up: int = 0
    paced: bool = False

    def __call__(self, mask: np.ndarray) -> float:
        return float(np.sum(mask))

    def evaluator(self) -> Evaluate:
        if work := self.work:
            real = work.fitness.evaluator()
            real(work.masks[:1])  # loads the compiled code
            times = self.seconds / work.seconds
            per_four = max(round(4 * times), 1)  # so that serial and parallel runs round alike
        _CLOCKS.clear()

        def evaluate(words: np.ndarray) -> np.ndarray:
            if work and len(_CLOCKS) >= self.warm_up:
                start = time.perf_counter()
                drawn = words.sum(axis=1) % np.uint64(len(work.masks) - 1)
                if self.paced:
                    _work_until(start + times * work.costs[drawn].sum(), real, work)
                else:
                    real(work.masks[np.resize(drawn, round(per_four * len(words) / 4))])
            _CLOCKS.append((time.perf_counter(), time.process_time()))
            return np.bitwise_count(words).sum(axis=1, dtype=float)

        return evaluate


def _work_until(due: float, real: Evaluate, work: Workload) -> None:
    """Evaluate while there is ample time for one more, and keep the core busy for the rest."""
    ample = 4 * work.seconds + CALL_SECONDS
    while (now := time.perf_counter()) < due:
        if now + ample < due:
            real(work.masks[:1])
