"""Count the evaluations that an optimiser makes, and hold it to its budget."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fuzzyrepro.result import Result

Cost = Callable[[np.ndarray], Any]


class BudgetSpent(BaseException):
    """Ends a run. It is no `Exception`, which an optimiser might take for a failed evaluation."""


def as_cost(value: Any) -> float:
    """Return what a cost function gave as a float."""
    if isinstance(value, float):
        return value
    try:
        return float(np.asarray(value).item())
    except (TypeError, ValueError):
        raise ValueError(f"the cost must return one number, not {value!r}") from None


class CountedCost:
    """Stands in for a cost, and notes each new best value. Other attributes are the cost's.

    The library's optimisers count for themselves: they `unwrap` the cost, which keeps a run
    compiled, and `report` their result.
    """

    def __init__(self, cost: Cost, max_evals: int) -> None:
        self.cost, self.max_evals = cost, max_evals
        self.nfev, self.best = 0, math.inf
        self.best_point: np.ndarray | None = None  # where `best` was found
        self.stopped = False  # whether it has raised BudgetSpent
        self.improvements: list[tuple[int, float]] = []  # (evaluations, best) of direct calls
        self.histories: list[dict[str, np.ndarray]] = []  # of the reported results

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "cost"), name)

    def __call__(self, x: np.ndarray) -> float:
        if self.nfev >= self.max_evals:
            self.stopped = True
            raise BudgetSpent
        self.nfev += 1
        point = np.array(x)  # the cost or the caller may change x
        value = as_cost(self.cost(x))
        if value < self.best:
            self.best, self.best_point = value, point
            self.improvements.append((self.nfev, value))
        return value

    def add(self, result: Result) -> None:
        """Count a whole run, as far as it lies within the budget."""
        history = {name: np.asarray(column) for name, column in result.columns.items()}
        for name in history.keys() & {"evals", "best_at"}:
            history[name] = history[name] + self.nfev
        rows = np.searchsorted(history["evals"], self.max_evals, side="right")
        if rows:
            self.histories.append({name: column[:rows] for name, column in history.items()})
        wanted = self.nfev + result.nfev
        if rows and (lowest := history["best"][rows - 1]) < self.best:
            # A run that went past the budget may have found its point too late.
            self.best, self.best_point = lowest, result.x.copy() if lowest == result.fun else None
        self.nfev = min(wanted, self.max_evals)
        if wanted > self.max_evals:
            self.stopped = True
            raise BudgetSpent


def unwrap(cost: Any) -> Any:
    """Return the cost itself, if `cost` is a `CountedCost` around it."""
    return cost.cost if isinstance(cost, CountedCost) else cost


def report(cost: Any, result: Result) -> Result:
    """Return `result`, after counting it if `cost` is a `CountedCost`."""
    if isinstance(cost, CountedCost):
        cost.add(result)
    return result
