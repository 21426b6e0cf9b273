"""The Standard Genetic Algorithm that the first paper compares with, section 4.2."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._checks import Seed, fraction, generator, one_of, whole_number
from fuzzyrepro._jit import jit
from fuzzyrepro.result import Result
from fuzzyrepro.tuning.box_search import EVALS, PopulationRun, evaluate, keep_best
from fuzzyrepro.tuning.budget import Cost
from fuzzyrepro.tuning.operators import (
    cross,
    decode,
    encode,
    keep_elite,
    mutate,
    roulette,
    tournament,
)


def sga(
    cost: Cost,
    bounds: ArrayLike,
    population: int = 500,
    bits: int = 8,
    mutation: float = 0.005,
    crossover: float = 0.6,
    max_evals: int = 200_000,
    seed: Seed = None,
    *,
    x0: ArrayLike | None = None,
    selection: str = "tournament",
    tournament_size: int = 4,
    elitism: bool = False,
    coding: str = "binary",
) -> Result:
    """Minimise `cost` with a generational genetic algorithm on bit strings.

    The numbers default to the paper's, which leaves the operators open. Crossover is at one
    point. For the textbook's algorithm, which the book takes the paper to mean, pass
    ``selection="roulette"``.

    Parameters
    ----------
    cost, bounds, seed
        As for `cacs`.
    population : int
        Chromosomes per generation. Population times variables is limited to 50 million.
    bits : int
        Bits per variable, up to 32. They code evenly spaced values from low to high.
    mutation : float
        The probability that a bit flips.
    crossover : float
        The probability that two parents swap the tails of their bit strings.
    max_evals : int
        The budget, which is spent exactly. It must cover 1 to 20 million generations.
    x0 : array_like, optional
        A first guess within the bounds. It takes one evaluation, and the nearest chromosome joins
        the first generation. No result is worse, so the result may be `x0` itself, off the grid.
    selection : {"tournament", "roulette"}
        A tournament looks only at the order of the costs. Roulette picks a parent in proportion
        to 1 / cost, so it hardly selects among costs such as 1,001 and 1,002. If a generation has
        a cost of 0 or less, roulette first shifts its costs to lie above 0.
    tournament_size : int
        How many chromosomes compete to be a parent, up to 1,000.
    elitism : bool
        Copy each generation's best chromosome into the next.
    coding : {"binary", "gray"}
        In Gray code, neighbouring values differ by one bit.

    Returns
    -------
    Result
        Its history also has `best_at`, the evaluation that found the best point so far.

    Examples
    --------
    >>> sga(lambda x: abs(x[0] - 200), [(0, 255)], max_evals=2000, seed=0, coding="gray").x
    array([200.])
    """
    whole_number("population", population, low=2)
    run = PopulationRun(
        cost, bounds, "population", population, max_evals, start=int(x0 is not None)
    )
    bits = whole_number("bits", bits, high=32)
    mutation, crossover = fraction("mutation", mutation), fraction("crossover", crossover)
    rivals = whole_number("tournament_size", tournament_size, high=1000)
    if one_of("selection", selection, ("roulette", "tournament")) == 0:
        rivals = 0
    gray = bool(one_of("coding", coding, ("binary", "gray")))
    rng = generator(seed)
    flip_rate = -math.log1p(-mutation) if mutation < 1 else math.inf

    genes = np.empty((2, *run.points.shape), np.uint32)  # odd and even generations
    genes[1] = rng.integers(2**bits, size=run.points.shape, dtype=np.uint32)
    if x0 is not None:
        run.start_from(x0)
        genes[1, 0] = encode(run.best, bits, gray, run.low, run.high)
    run.repeat(iterate, rng, genes, (bits, flip_rate, crossover, rivals, bool(elitism), gray))
    return run.result()


@jit
def iterate(
    cost: Any,
    first: int,
    stop: int,
    state: Any,
    rng: np.random.Generator,
    genes: np.ndarray,
    settings: Any,
) -> None:
    """Breed and evaluate the generations from `first` up to `stop`."""
    points, costs, best, log, low, high, max_evals = state
    bits, flip_rate, crossover, rivals, elitism, gray = settings
    for t in range(first, stop):
        parents, children = genes[1 - t % 2], genes[t % 2]
        if t > 1:
            chosen = tournament(costs, rivals, rng) if rivals else roulette(costs, rng)
            cross(parents, chosen, children, bits, crossover, rng)
            mutate(children, bits, flip_rate, rng)
            if elitism:
                keep_elite(parents, costs, children)
        k = min(len(points), max_evals - int(log[t - 1, EVALS]))
        decode(children, bits, gray, low, high, points)
        evaluate(cost, points[:k], costs[:k])
        keep_best(points[:k], costs, best, log, t)
