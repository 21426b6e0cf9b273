"""What each engine notes during a run, and how the notes become one `Result`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.result import Result
from fuzzyrepro.selection.operators import ONE, copy, unpack
from fuzzyrepro.selection.plan import Plan
from fuzzyrepro.selection.population import Individuals, Population

LOGGED_GENERATIONS = 10_000  # migrations are listed up to here


class Logbook(NamedTuple):
    """One engine's state at each checkpoint, and the best individual that it has seen."""

    own: np.ndarray  # the places of its parents
    checkpoints: np.ndarray  # the generation of each line
    seconds: np.ndarray
    evals: np.ndarray
    lowest: np.ndarray
    values: np.ndarray  # of its parents
    masks: np.ndarray  # likewise, if the run is recorded
    best_mask: np.ndarray
    best_number: np.ndarray


def new_logbook(population: Population, plan: Plan) -> Logbook:
    checkpoints = plan.checkpoints()
    lines, parents = len(checkpoints), len(population.own)
    return Logbook(
        own=population.own,
        checkpoints=checkpoints,
        seconds=np.zeros(lines),
        evals=np.zeros(lines, np.int64),
        lowest=np.full(lines, np.inf),
        values=np.zeros((lines, parents)),
        masks=np.zeros((lines, parents, plan.width if plan.record else 0), np.uint64),
        best_mask=np.zeros(plan.width, np.uint64),
        best_number=np.zeros(1, np.int64),
    )


@jit(_nrt=False)
def note(
    log: Logbook, line: int, population: Population, newcomers: Individuals, generation: int
) -> None:
    """Count a generation's newcomers into the line of the next checkpoint."""
    log.evals[line] += len(newcomers.values)
    for i, value in enumerate(newcomers.values):
        if value < log.lowest[line]:
            log.lowest[line], log.best_number[0] = value, newcomers.numbers[i]
            copy(newcomers.masks[i], log.best_mask)
    if generation == log.checkpoints[line]:
        for i, place in enumerate(population.own):
            log.values[line, i] = population.values[place]
            for word in range(log.masks.shape[2]):
                log.masks[line, i, word] = population.masks[place, word]
        if line + 1 < len(log.checkpoints):
            log.evals[line + 1], log.lowest[line + 1] = log.evals[line], log.lowest[line]


def merge(
    plan: Plan,
    logbooks: Sequence[Logbook],
    migrations: np.ndarray,
    engines: int,
    in_step: bool,
) -> Result:
    """Join the logbooks, counting evaluations across all of them.

    Engines that run in step are compared at the same generation, and others at the same time.
    """
    lines = [np.arange(len(logbooks[0].evals))] * len(logbooks)
    if not in_step:
        times = np.sort(np.concatenate([log.seconds[1:] for log in logbooks]))
        times = np.append(-1, times[len(logbooks) - 1 :: len(logbooks)])
        lines = [np.searchsorted(log.seconds[1:], times, side="right") for log in logbooks]
    order = np.argsort(np.concatenate([log.own for log in logbooks]))

    def joined(name: str) -> np.ndarray:
        parts = [getattr(log, name)[at] for log, at in zip(logbooks, lines, strict=True)]
        return np.column_stack(parts)

    finder = min(logbooks, key=lambda log: (log.lowest[-1], log.best_number[0]))
    fun = float(finder.lowest[-1])
    check_found(fun)
    values = joined("values").take(order, axis=1)
    counted = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        mean = np.where(counted, values, 0).sum(axis=1) / counted.sum(axis=1)
    evals = joined("evals").sum(axis=1)
    columns = {"evals": evals, "best": joined("lowest").min(axis=1), "mean": mean}
    details = {"engines": engines, "seconds": max(log.seconds[-1] for log in logbooks)}
    details["migrations"] = migrations[np.lexsort(migrations.T[::-1])]
    if plan.record:
        columns["diversity"] = diversity(joined("masks"))
        details["values"] = values
    return Result(unpack(finder.best_mask, plan.bits), fun, int(evals[-1]), columns, details)


def check_found(best: float) -> None:
    if best == np.inf:
        raise ValueError("The fitness was NaN or infinite for every mask that was tried.")


@jit
def diversity(populations: np.ndarray) -> np.ndarray:
    """For each population of packed masks, the mean Hamming distance between two individuals."""
    count, size, width = populations.shape
    distances, ones = np.empty(count), np.empty(64, np.uint64)
    for line in range(count):
        differences = 0  # a bit differs in each pair of an individual with it and one without
        for word in range(width):
            ones[:] = 0
            for i in range(size):
                bits = populations[line, i, word]
                for bit in range(64):
                    ones[bit] += (bits >> np.uint64(bit)) & ONE
            for bit in range(64):
                differences += np.int64(ones[bit]) * (size - np.int64(ones[bit]))
        distances[line] = differences / max(size * (size - 1) / 2, 1)
    return distances
