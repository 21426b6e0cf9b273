"""The Continuous Ant Colony System of Nobahari and Pourtakdoust, section 3.3."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._checks import Seed, generator, one_of
from fuzzyrepro._jit import jit
from fuzzyrepro.result import Result
from fuzzyrepro.tuning.box_search import BEST, EVALS, MAX_VALUES, PopulationRun, evaluate, keep_best
from fuzzyrepro.tuning.budget import Cost
from fuzzyrepro.tuning.normal import fill_normal

SigmaRule = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float], ArrayLike]


def cacs(
    cost: Cost,
    bounds: ArrayLike,
    ants: int = 10,
    max_evals: int = 200_000,
    seed: Seed = None,
    *,
    x0: ArrayLike | None = None,
    sigma_as: str = "deviation",
    sigma_rule: SigmaRule | None = None,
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
    x0 : array_like, optional
        Step 1's guess, within the bounds, in place of a random one. No result is worse.
    sigma_as : {"deviation", "variance"}
        Eqs. 5 and 7 make sigma a standard deviation, while step 3 calls it a variance.
    sigma_rule : callable, optional
        Your own step 5, in place of eq. 7: ``sigma_rule(sigma, ants, costs, best, f_min)``
        returns the next sigma, as one number or one per variable. It gets the sigma just used,
        the ants (one per row) with their costs, and the best point so far with its cost. A sigma
        above step 2's is cut to that. `fuzzyrepro.tuning.cacs.update_sigma` is the paper's rule.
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

    A bell that shrinks by a tenth in every iteration, whatever the ants find:

    >>> def shrink(sigma, ants, costs, best, f_min):
    ...     return 0.9 * sigma
    >>> result = cacs(lambda x: x @ x, [(-5, 5)], max_evals=31, seed=0, sigma_rule=shrink)
    >>> result.history["sigma"].tolist()
    [30.0, 27.0, 24.3]
    """
    run = PopulationRun(cost, bounds, "ants", ants, max_evals, start=1)
    as_variance = bool(one_of("sigma_as", sigma_as, ("deviation", "variance")))
    if sigma_rule is not None and not callable(sigma_rule):
        raise ValueError(f"sigma_rule must be a function, not {sigma_rule!r}")
    rng = generator(seed)
    variables = len(run.low)
    shape = (run.iterations if record else 0, run.size + 2, variables + 1)
    if shape[0] * shape[1] * shape[2] > MAX_VALUES:
        raise ValueError(f"a record is limited to {MAX_VALUES:,} values: lower max_evals")
    trail, sigmas = np.full(shape, np.nan), np.empty(run.iterations)

    guess = rng.uniform(run.low, run.high) if x0 is None else x0  # step 1
    run.start_from(guess)  # step 1
    sigma = 3 * (run.high - run.low)  # step 2
    own_rule = None if sigma_rule is None else partial(_apply, sigma_rule, sigma.copy())
    run.repeat(iterate, rng, sigma, own_rule, as_variance, sigmas, trail)

    details = {
        "center": trail[:, 0, :-1],
        "sigma": trail[:, 1, :-1],
        "ants": trail[:, 2:, :-1],
        "costs": trail[:, 2:, -1],
    }
    return run.result(details if record else None, sigma=sigmas)


@jit
def iterate(
    cost: Any,
    first: int,
    stop: int,
    state: Any,
    rng: np.random.Generator,
    sigma: np.ndarray,
    own_rule: Any,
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
        if own_rule is None:
            update_sigma(sigma, ants, costs, best, log[t, BEST])  # step 5
        else:
            own_rule(sigma, ants, costs, best, log[t, BEST])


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
    fill_normal(ants.reshape(ants.size), rng)  # all first draws in one go, which is fastest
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
) -> np.ndarray:
    """Eq. 7, over the ants that are worse than the best point, as eq. 6 requires."""
    nearest = np.inf
    for j in range(len(ants)):
        if 0.0 < costs[j] - f_min < nearest:
            nearest = costs[j] - f_min
    if nearest == np.inf:
        return sigma  # no ant is left, so sigma stays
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
    return sigma


def _apply(
    rule: SigmaRule,
    widest: np.ndarray,
    sigma: np.ndarray,
    ants: np.ndarray,
    costs: np.ndarray,
    best: np.ndarray,
    f_min: float,
) -> None:
    """Set `sigma` by the user's rule, which gets copies that it may change or keep."""
    given = rule(sigma.copy(), ants.copy(), costs.copy(), best.copy(), float(f_min))
    new = np.asarray(given)
    if new.dtype.kind not in "iuf" or new.shape not in ((), sigma.shape) or not new.min() >= 0:
        raise ValueError(
            f"sigma_rule must return a number of 0 or more, or {len(sigma)} of them, not {given!r}"
        )
    sigma[:] = np.minimum(new, widest)  # from a wider bell, step 3 might redraw for ever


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
