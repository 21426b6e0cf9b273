"""What CACS and SGA share: the box to search, the evaluation of points, and the history.

Each algorithm is one jitted loop. For a `TuningProblem` that loop runs compiled. For any other
cost, or with a step that the user wrote, Python runs the same loop over the compiled steps.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import extending, types
from numpy.typing import ArrayLike

from fuzzyrepro._checks import whole_number
from fuzzyrepro._jit import jit
from fuzzyrepro.models.samples import as_numbers, as_rows
from fuzzyrepro.result import Result
from fuzzyrepro.tuning.budget import Cost, as_cost, report, unwrap
from fuzzyrepro.tuning.error import curve_errors, table_errors
from fuzzyrepro.tuning.problem import TuningProblem

MAX_VALUES = 50_000_000  # in a population, or in a record of a run
MAX_ITERATIONS = 20_000_000
MAX_BOUND = 1e150  # so that a squared distance is still a float
_WORK_PER_CALL = 100_000_000  # memberships; compiled code hears Ctrl-C only when it returns

# Columns of the history while it is being written. Row 0 is the state before the first iteration.
EVALS, BEST, MEAN, BEST_AT = range(4)


def evaluate(cost: Any, points: np.ndarray, costs: np.ndarray) -> None:
    """Fill `costs`. The cost gets copies of the points, which it may change or keep."""
    if type(cost) is TuningProblem:
        cost.kernel(*cost.kernel_arguments, points, costs)
    else:
        costs[:] = [as_cost(cost(point)) for point in points.copy()]


@extending.overload(evaluate)
def _evaluate_compiled(cost: Any, points: Any, costs: Any) -> Callable[..., None]:
    """In compiled code, `cost` is a `TuningProblem`'s samples and its number of rules."""
    errors = curve_errors if isinstance(cost[0], types.BaseNamedTuple) else table_errors

    def evaluate_points(cost: Any, points: Any, costs: Any) -> None:
        errors(*cost, points, costs)

    return evaluate_points


@jit
def keep_best(
    points: np.ndarray, costs: np.ndarray, best: np.ndarray, log: np.ndarray, row: int
) -> None:
    """Update the `best` point and write a `row` of the history. A NaN cost becomes infinite."""
    evals, lowest, found = log[row - 1, EVALS], log[row - 1, BEST], log[row - 1, BEST_AT]
    winner, total, finite = -1, 0.0, 0.0
    for k in range(len(points)):
        if np.isnan(costs[k]):
            costs[k] = np.inf
        if costs[k] < np.inf:
            total += costs[k]
            finite += 1.0
        if costs[k] < lowest:
            winner, lowest, found = k, costs[k], evals + k + 1
    if winner >= 0:
        for i in range(len(best)):
            best[i] = points[winner, i]
    log[row, EVALS], log[row, BEST] = evals + len(points), lowest
    log[row, MEAN], log[row, BEST_AT] = total / finite, found


def check_cost(cost: object) -> None:
    """Refuse a cost that cannot be called."""
    if not callable(cost):
        raise ValueError(f"cost must be a function of one vector, not {type(cost).__name__}")


def read_bounds(bounds: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and upper bounds, from (low, high) pairs or SciPy's `Bounds`."""
    if hasattr(bounds, "lb") and hasattr(bounds, "ub"):
        bounds = np.column_stack([bounds.lb, bounds.ub])
    pairs = as_rows("bounds", bounds, inputs=2)
    if pairs.size == 0 or np.abs(pairs).max() > MAX_BOUND:
        raise ValueError(f"bounds must hold one or more (low, high) pairs within ±{MAX_BOUND:g}")
    low, high = pairs.T.copy()
    if (low > high).any():
        i = np.argmax(low > high)
        raise ValueError(f"bounds[{i}] is reversed: low {low[i]:g} is above high {high[i]:g}")
    return low, high


def read_start(x0: ArrayLike, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return the user's first guess as a vector of its own, within the bounds."""
    point = as_numbers("x0", np.atleast_1d(x0)).copy()
    if point.shape != low.shape:
        raise ValueError(f"x0 must have shape {low.shape}, a value per bound, not {point.shape}")
    outside = (point < low) | (point > high)
    if outside.any():
        i = np.argmax(outside)
        raise ValueError(f"x0[{i}] is {point[i]}, outside its bounds ({low[i]}, {high[i]})")
    return point


class PopulationRun:
    """One run of a population method: checks its arguments, drives its loop, makes its result.

    `size` is the number of points per iteration and `size_name` the caller's word for it.
    `start` is the number of evaluations made before the first iteration.
    """

    def __init__(
        self,
        cost: Cost,
        bounds: ArrayLike,
        size_name: str,
        size: int,
        max_evals: int,
        start: int = 0,
    ) -> None:
        check_cost(cost)
        self._given, self.cost = cost, unwrap(cost)
        self.low, self.high = read_bounds(bounds)
        self.compiled = type(self.cost) is TuningProblem  # a subclass may compute something else
        if self.compiled:
            self.cost.check_lower_bounds(self.low)
        self.size = whole_number(size_name, size, high=MAX_VALUES // len(self.low))
        self.max_evals = whole_number(
            "max_evals", max_evals, low=start + self.size, high=MAX_ITERATIONS * self.size
        )
        self.iterations = -(-(self.max_evals - start) // self.size)
        self.points = np.empty((self.size, len(self.low)))
        self.costs = np.empty(self.size)
        self.best = self.low.copy()
        self.log = np.empty((self.iterations + 1, 4))
        self.log[0] = 0, np.inf, np.nan, 0

    def start_from(self, point: ArrayLike) -> None:
        """Spend one evaluation on a first guess at the best point."""
        self.best[:] = read_start(point, self.low, self.high)
        evaluate(self.cost, self.best[None], self.costs[:1])
        self.log[0] = 1, np.fmin(self.costs[0], np.inf), np.nan, 1

    def repeat(self, loop: Any, *arguments: Any) -> None:
        """Call the algorithm's `loop` for each stretch of iterations, and on its `arguments`.

        It runs compiled unless the cost or one of the arguments is a Python function.
        """
        if self.compiled and not any(map(callable, arguments)):
            cost = self.cost.kernel_arguments
            stretch = max(1, _WORK_PER_CALL // (self.size * self.cost.x.size * self.cost.rules))
        else:
            cost, loop, stretch = self.cost, loop.py_func, self.iterations
        state = self.points, self.costs, self.best, self.log, self.low, self.high, self.max_evals
        for first in range(1, len(self.log), stretch):
            loop(cost, first, min(first + stretch, len(self.log)), state, *arguments)

    def result(self, details: dict[str, Any] | None = None, **extra: np.ndarray) -> Result:
        """Return the finished run, with any `extra` columns in its history."""
        evals, best, mean, best_at = self.log[1:].T
        if best[-1] == np.inf:
            raise ValueError(f"the cost was NaN or infinite at all {self.max_evals:,} points tried")
        columns = {"evals": evals.astype(np.int64), "best": best, "mean": mean}
        columns |= {"best_at": best_at.astype(np.int64), **extra}
        result = Result(self.best, float(best[-1]), int(evals[-1]), columns, details or {})
        return report(self._given, result)
