"""Fitness functions that take a chosen time, for runs in which time matters."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzyrepro.selection.operators import word_count
from fuzzyrepro.selection.plan import Evaluate


@dataclass(frozen=True)
class Slowed:
    """A real fitness that does its work `times` over, and pauses after each generation."""

    fitness: Any
    times: int = 1
    pause: float = 0.0

    @property
    def bits(self) -> int:
        return self.fitness.bits

    def __call__(self, mask: np.ndarray) -> float:
        return self.fitness(mask)

    def evaluator(self) -> Evaluate:
        once = self.fitness.evaluator()
        once(np.zeros((0, word_count(self.bits)), np.uint64))  # loads the compiled code

        def evaluate(words: np.ndarray) -> np.ndarray:
            for _ in range(self.times):
                values = once(words)
            if self.pause:
                time.sleep(self.pause)
            return values

        return evaluate


@dataclass(frozen=True)
class Waiting:
    """An emulated fitness: it counts the ones, and waits where the real one would compute.

    One evaluation takes `seconds` on average, with a relative standard deviation of `jitter`.
    """

    bits: int
    seconds: float
    jitter: float = 0.1

    def __call__(self, mask: np.ndarray) -> float:
        return float(np.sum(mask))

    def evaluator(self) -> Evaluate:
        chance = np.random.default_rng()

        def evaluate(words: np.ndarray) -> np.ndarray:
            waits = self.seconds * chance.normal(1, self.jitter, len(words)).clip(0)
            time.sleep(waits.sum())
            return np.bitwise_count(words).sum(axis=1, dtype=float)

        return evaluate
