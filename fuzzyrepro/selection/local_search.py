"""Local search, which is in neither paper: flip one bit at a time, and keep what is no worse."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fuzzyrepro._checks import Seed, fraction, generator, whole_number
from fuzzyrepro._jit import jit
from fuzzyrepro.result import Result
from fuzzyrepro.selection.evaluation import evaluate, evaluator
from fuzzyrepro.selection.fitness.incremental import Evaluator
from fuzzyrepro.selection.logbook import check_found
from fuzzyrepro.selection.operators import flip, pack, unpack
from fuzzyrepro.selection.plan import MAX_BITS, MAX_EVALS, mask_length
from fuzzyrepro.tuning.budget import report


def local_search(
    fitness: Callable[[np.ndarray], float],
    *,
    max_evals: int = 10_000,
    seed: Seed = None,
    bits: int | None = None,
    density: float = 0.0,
    kick: int = 12,
) -> Result:
    """Minimise a function of a bit mask by flipping one bit at a time, from the empty mask.

    A *sweep* tries every bit once, in random order, so give it a budget of several times `bits`.
    When a whole sweep gains nothing, the search goes on from the best mask so far, with a few
    random bits flipped. This scheme is known as iterated local search.

    Parameters
    ----------
    fitness : callable
        A `RuleSelection`, or any function of a boolean array. NaN counts as the worst value.
    max_evals : int
        The budget. It is used to the last evaluation.
    seed : int or numpy.random.Generator, optional
    bits : int, optional
        The mask's length, for a plain function. At most a million.
    density : float
        The probability that a bit of the first mask is set.
    kick : int
        How many random flips lead away from a mask that no single flip improves.

    Returns
    -------
    Result
        `history` has a row for the first evaluation, for each new best value and for the last
        evaluation. Its `mean` is the fitness of the mask that the search held then.

    Examples
    --------
    >>> result = local_search(lambda mask: abs(mask.sum() - 3), bits=10, max_evals=50, seed=0)
    >>> int(result.x.sum()), result.fun, result.nfev
    (3, 0.0, 50)
    """
    bits, rng = mask_length(fitness, bits), generator(seed)
    progress = Progress(whole_number("max_evals", max_evals, high=MAX_EVALS))
    kick = whole_number("kick", kick, low=0, high=MAX_BITS)
    first = pack(rng.random((1, bits)) < fraction("density", density))
    search(evaluator(fitness, bits), first, bits, kick, rng, progress)
    return report(fitness, progress.result(bits))


def search(
    fitness: Any,
    mask: np.ndarray,
    bits: int,
    kick: int,
    rng: np.random.Generator,
    progress: "Progress",
) -> None:
    """Sweep until a sweep gains nothing, kick the best mask so far, and begin again."""
    run_sweep = sweep if isinstance(fitness, Evaluator) else sweep.py_func  # compiled or not
    while progress.evals_left:
        values = np.empty(1)
        evaluate(fitness, mask, values)
        progress.note(mask, values)
        while progress.evals_left:
            before, order = values[-1], rng.permutation(bits)[: progress.evals_left]
            values = run_sweep(fitness, mask, before, order)
            progress.note(mask, values)
            if values[-1] == before:
                break
        mask = progress.best_mask.copy()
        for bit in rng.integers(bits, size=kick):
            flip(mask[0], bit)


@jit
def sweep(fitness: Any, mask: np.ndarray, value: float, order: np.ndarray) -> np.ndarray:
    """Flip each bit in turn, and back if that is worse. Return the mask's value after each."""
    values, trial = np.empty(len(order)), np.empty(1)
    for i, bit in enumerate(order):
        flip(mask[0], bit)
        evaluate(fitness, mask, trial)
        if trial[0] <= value:
            value = trial[0]
        else:
            flip(mask[0], bit)
        values[i] = value
    return values


class Progress:
    """Counts a search's evaluations, and keeps its best mask and its history."""

    best_mask: np.ndarray

    def __init__(self, max_evals: int) -> None:
        self.max_evals = self.evals_left = max_evals
        self.best = np.inf
        self._rows: list[tuple[int, float, float]] = []

    def note(self, mask: np.ndarray, values: np.ndarray) -> None:
        """Count the steps that led to `mask`, whose values never rise."""
        done = self.max_evals - self.evals_left
        self.evals_left -= len(values)
        if values[-1] <= self.best:
            self.best_mask = mask.copy()
            for evals, value in enumerate(values.tolist(), done + 1):
                if value < self.best or evals == 1:
                    self.best = value
                    self._rows.append((evals, value, value))
        if not self.evals_left and self._rows[-1][0] < self.max_evals:
            self._rows.append((self.max_evals, self.best, values[-1]))

    def result(self, bits: int) -> Result:
        check_found(self.best)
        evals, best, held = map(np.array, zip(*self._rows, strict=True))
        columns = {"evals": evals, "best": best, "mean": held}
        return Result(unpack(self.best_mask[0], bits), self.best, self.max_evals, columns)
