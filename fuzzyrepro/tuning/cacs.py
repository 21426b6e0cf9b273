"""The Continuous Ant Colony System of Nobahari and Pourtakdoust, section 3.3."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._checks import Seed, generator, one_of
from fuzzyrepro._jit import jit
from fuzzyrepro.result import Result
from fuzzyrepro.tuning.box_search import BEST, EVALS, MAX_VALUES, Search, evaluate, keep_best
from fuzzyrepro.tuning.budget import Cost


def cacs(
    cost: Cost,
    bounds: ArrayLike,
    ants: int = 10,
    max_evals: int = 200_000,
    seed: Seed = None,
    *,
    sigma_as: str = "deviation",
    record: bool = False,
) -> Result:
    """Minimise `cost` with the Continuous Ant Colony System.

    The ants are drawn from a normal bell around the best point so far. The bell's width, one
    sigma per variable, follows the distance of the good ants from that point.

    Parameters
    ----------
    cost : callable
        Takes a vector and returns a number; NaN counts as the worst. On a `TuningProblem` the
        whole run is compiled.
    bounds : sequence of (low, high)
        One finite pair per variable. Equal ends pin a variable.
    ants : int
        Points per iteration. Ants times variables is limited to 50 million.
    max_evals : int
        The budget, which is spent exactly: one evaluation on the first guess, and the last
        iteration is cut short. It must cover 1 to 20 million iterations.
    seed : int or Generator, optional
    sigma_as : {"deviation", "variance"}
        Eqs. 5 and 7 make sigma a standard deviation, while step 3 calls it a variance.
    record : bool
        Keep every iteration in the result's `details`, up to 50 million values: the `ants`
        (iterations, ants, variables), their `costs` (iterations, ants), and the `center` and
        `sigma` (iterations, variables) that they were drawn with. Ants cut off are NaN.

    Returns
    -------
    Result
        Its history also has `best_at`, the evaluation that found the best point so far, and
        `sigma`, the mean over the variables of the sigma that the iteration used.

    Examples
    --------
    >>> result = cacs(lambda x: (x[0] - 1) ** 2, [(-5, 5)], max_evals=1000, seed=0)
    >>> result.x.round(3), result.nfev
    (array([1.]), 1000)
    """
    search = Search(cost, bounds, "ants", ants, max_evals, start=1)
    as_variance = bool(one_of("sigma_as", sigma_as, ("deviation", "variance")))
    rng = generator(seed)
    variables = len(search.low)
    shape = (search.iterations if record else 0, search.size + 2, variables + 1)
    if shape[0] * shape[1] * shape[2] > MAX_VALUES:
        raise ValueError(f"a record is limited to {MAX_VALUES:,} values: lower max_evals")
    trail, sigmas = np.full(shape, np.nan), np.empty(search.iterations)

    search.start_from(rng.uniform(search.low, search.high))  # step 1
    sigma = 3 * (search.high - search.low)  # step 2
    search.run(iterate, rng, sigma, as_variance, sigmas, trail)

    details = {
        "center": trail[:, 0, :-1],
        "sigma": trail[:, 1, :-1],
        "ants": trail[:, 2:, :-1],
        "costs": trail[:, 2:, -1],
    }
    return search.result(details if record else None, sigma=sigmas)


@jit
def iterate(
    cost: Any,
    first: int,
    stop: int,
    state: Any,
    rng: np.random.Generator,
    sigma: np.ndarray,
    as_variance: bool,
    sigmas: np.ndarray,
    trail: np.ndarray,
) -> None:
    """Steps 3 to 5, for the iterations from `first` up to `stop`."""
    points, values, best, log, low, high, max_evals = state
    for t in range(first, stop):
        k = min(len(points), max_evals - int(log[t - 1, EVALS]))  # the budget may cut it short
        ants, costs = points[:k], values[:k]
        spread = _square_root(sigma, low, high) if as_variance else sigma
        move_ants(ants, best, spread, low, high, rng)  # step 3
        evaluate(cost, ants, costs)  # step 4
        _record(ants, costs, best, sigma, sigmas, trail, t - 1)
        keep_best(ants, costs, best, log, t)  # step 4
        update_sigma(sigma, ants, costs, best, log[t, BEST])  # step 5


@jit
def move_ants(
    ants: np.ndarray,
    best: np.ndarray,
    spread: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Step 3: draw each coordinate from the bell of eq. 5, again if it falls outside."""
    flat = ants.reshape(ants.size)
    for m in range(len(flat)):  # all first draws in one go, which is the fastest way
        flat[m] = rng.standard_normal()
    outside = np.zeros(len(best), np.int64)
    for j in range(len(ants)):
        for i in range(len(best)):
            ants[j, i] = x = best[i] + spread[i] * ants[j, i]
            outside[i] += (x < low[i]) | (x > high[i])
    for i in range(len(best)):
        for j in range(len(ants) if outside[i] else 0):
            while (ants[j, i] < low[i]) | (ants[j, i] > high[i]):
                ants[j, i] = best[i] + spread[i] * rng.standard_normal()


@jit
def update_sigma(
    sigma: np.ndarray, ants: np.ndarray, costs: np.ndarray, best: np.ndarray, f_min: float
) -> None:
    """Eq. 7, over the ants that are worse than the best point, as eq. 6 requires."""
    nearest = np.inf
    for j in range(len(ants)):
        if 0.0 < costs[j] - f_min < nearest:
            nearest = costs[j] - f_min
    if nearest == np.inf:
        return  # no ant is left, so sigma stays
    for i in range(len(sigma)):
        sigma[i] = 0.0
    total = 0.0
    for j in range(len(ants)):
        if costs[j] > f_min:
            weight = nearest / (costs[j] - f_min)  # 1 / (f_j - f_min), scaled not to overflow
            total += weight
            for i in range(len(sigma)):
                sigma[i] += weight * (ants[j, i] - best[i]) ** 2
    for i in range(len(sigma)):
        sigma[i] = np.sqrt(sigma[i] / total)


@jit
def _square_root(variance: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    spread = np.empty(len(variance))
    for i in range(len(variance)):  # at most step 2's, or a narrow interval would never be hit
        spread[i] = min(np.sqrt(variance[i]), 3 * (high[i] - low[i]))
    return spread


@jit
def _record(
    ants: np.ndarray,
    costs: np.ndarray,
    best: np.ndarray,
    sigma: np.ndarray,
    sigmas: np.ndarray,
    trail: np.ndarray,
    t: int,
) -> None:
    total = 0.0
    for i in range(len(sigma)):
        total += sigma[i]
    sigmas[t] = total / len(sigma)
    if len(trail):
        for i in range(len(best)):
            trail[t, 0, i], trail[t, 1, i] = best[i], sigma[i]
            for j in range(len(ants)):
                trail[t, 2 + j, i], trail[t, 2 + j, -1] = ants[j, i], costs[j]
