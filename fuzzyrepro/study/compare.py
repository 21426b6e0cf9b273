"""Repeat several optimisers on one problem, with the same seeds and budget."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._checks import Seed, generator, whole_number
from fuzzyrepro.parallel.tasks import run_tasks
from fuzzyrepro.study.measures import first_tenth
from fuzzyrepro.tuning.box_search import check_cost, read_bounds
from fuzzyrepro.tuning.budget import BudgetSpent, Cost, CountedCost, as_cost

if TYPE_CHECKING:
    import pandas as pd

MAX_RUNS = 100_000
Columns = dict[str, np.ndarray]


def compare(
    methods: Mapping[str, Callable[..., Any]],
    cost: Cost,
    bounds: ArrayLike | None = None,
    runs: int = 30,
    max_evals: int = 200_000,
    seed: Seed = 0,
    client: Any = None,
    *,
    bits: int | None = None,
    measures: Mapping[str, Cost] | None = None,
) -> "pd.DataFrame":
    """Run each method `runs` times, and return its best cost against evaluations.

    Parameters
    ----------
    methods : dict
        A function by name, called as ``f(cost, bounds, max_evals=..., seed=...)``, or without
        `bounds` if there are none. Its calls of `cost` are counted, and it is stopped at the
        budget; what it returns is not used. So it must call `cost` in its own process, one point
        at a time. The library's optimisers stay compiled, also inside a `functools.partial` or a
        function of your own.
    cost : callable
        A function of a vector, or a fitness of a mask such as a `RuleSelection`.
    bounds : sequence of (low, high), optional
        Left out for optimisers of masks, which read the length from ``cost.bits``.
    runs : int
        Runs per method, up to 100,000 for all methods together.
    max_evals : int
        The budget of each run.
    seed : int or Generator
        Every method uses the seeds `seed`, `seed + 1` and so on.
    client : ipyparallel.Client, optional
        Spreads the runs over a cluster. The result is the same without one.
    bits : int, optional
        The length of a mask, for a fitness that has no `bits` of its own.
    measures : dict, optional
        Functions of a run's best point by name, such as its error on other rows. Each gives a
        column that is filled in the run's last row, for ``summarize(curves, y=name)``.

    Returns
    -------
    DataFrame
        Columns `method`, `seed`, `evals`, `best` and `mean`, an iteration's mean cost where the
        method tells it, and further columns of a method's history, such as `sigma`. A run is
        thinned to at most about 300 rows, among them all that `study.measures` needs.

    Examples
    --------
    >>> from fuzzyrepro import cacs
    >>> frame = compare({"CACS": cacs}, lambda x: x @ x, [(-1, 1)] * 2, runs=3, max_evals=500)
    >>> frame.groupby("seed")["evals"].max().tolist()
    [500, 500, 500]
    """
    import pandas as pd

    _check_methods(methods, ["cost"] if bounds is None else ["cost", "bounds"])
    check_cost(cost)
    if bounds is not None:
        read_bounds(bounds)
    if bits is not None and whole_number("bits", bits) != (own := getattr(cost, "bits", bits)):
        raise ValueError(f"bits is {bits}, but the fitness has {own}")
    measures = _checked_measures({} if measures is None else measures)
    runs = whole_number("runs", runs, high=MAX_RUNS // len(methods))
    max_evals = whole_number("max_evals", max_evals)
    if seed is None or isinstance(seed, np.random.Generator):
        seed = int(generator(seed).integers(2**31))
    first = whole_number("seed", seed, low=0)

    # Seed by seed, so that a method that cannot run fails at once.
    tasks = [(name, seed) for seed in range(first, first + runs) for name in methods]
    shared = dict(methods), cost, bounds, bits, measures, max_evals
    done = run_tasks(_run, tasks, client, shared=shared)
    curves = [curve for i in range(len(methods)) for curve in done[i :: len(methods)]]
    return pd.DataFrame(_stack(curves))


def _check_methods(methods: Any, arguments: list[str]) -> None:
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError('methods must be a dict of functions by name, such as {"CACS": cacs}')
    for name, method in methods.items():
        try:
            with suppress(ValueError):  # a compiled function may have no signature
                inspect.signature(method).bind(*arguments, max_evals=1, seed=0)
        except TypeError as error:
            form = f"f({', '.join(arguments)}, max_evals=..., seed=...)"
            raise ValueError(f"method {name!r} cannot be called as {form}: {error}") from None


def _checked_measures(measures: Any) -> dict[str, Cost]:
    if not isinstance(measures, Mapping) or not all(map(callable, measures.values())):
        raise ValueError('measures must be a dict of functions by name, such as {"rules": sum}')
    if taken := measures.keys() & {"method", "seed", "evals", "best", "mean"}:
        raise ValueError(f"a measure cannot be named {min(taken)!r}, as another column is")
    return dict(measures)


def _run(
    methods: dict[str, Any],
    cost: Cost,
    bounds: Any,
    bits: int | None,
    measures: dict[str, Cost],
    max_evals: int,
    task: tuple[str, int],
) -> Columns:
    name, seed = task
    counted = CountedCost(cost, max_evals)
    if bits is not None:
        vars(counted)["bits"] = int(bits)
    box = () if bounds is None else (deepcopy(bounds),)
    try:
        methods[name](counted, *box, max_evals=max_evals, seed=seed)
    except (BudgetSpent, Exception):  # a compiled optimiser may pass the stop on as its own error
        if not counted.stopped:
            raise
    if not counted.improvements and not counted.histories:
        raise ValueError(
            f"method {name!r} got no finite cost in {counted.nfev:,} counted evaluations. It must "
            "call the cost that it is given, in its own process and within the budget"
        )
    curve = _thin(_curve(counted), max_evals)
    rows = len(curve["evals"])
    for column, measure in measures.items():
        if counted.best_point is None:
            raise ValueError(f"method {name!r} ran past the budget, so its best point is unknown")
        curve[column] = np.append(np.full(rows - 1, np.nan), as_cost(measure(counted.best_point)))
    return {"method": np.full(rows, name, dtype=object), "seed": np.full(rows, seed), **curve}


def _curve(counted: CountedCost) -> Columns:
    """All that was counted, in order. The evaluation that found the best point gets a row."""
    parts = []
    for history in counted.histories:
        parts.append({name: column for name, column in history.items() if name != "best_at"})
        if "best_at" in history:
            found = history["best_at"][-1]
            row = np.searchsorted(history["evals"], found)
            if history["evals"][row] != found:
                exact = {name: column[[row]] for name, column in parts[-1].items()}
                parts.append(exact | {"evals": np.array([found]), "mean": np.array([np.nan])})
    direct = list(counted.improvements)
    if counted.nfev > max([*(part["evals"][-1] for part in parts), direct[-1][0] if direct else 0]):
        direct.append((counted.nfev, np.inf))  # the end of the run
    if direct:
        evals, best = map(np.array, zip(*direct, strict=True))
        parts.append({"evals": evals, "best": best, "mean": np.full(len(best), np.nan)})
    curve = _stack(parts)
    order = np.argsort(curve["evals"], kind="stable")
    curve = {name: column[order] for name, column in curve.items()}
    return curve | {"best": np.fmin.accumulate(curve["best"])}


def _thin(curve: Columns, max_evals: int) -> Columns:
    """Keep the rows in force on a logarithmic and on an even grid, and those behind a measure."""
    grid = np.append(np.geomspace(1, max_evals, 200), np.linspace(1, max_evals, 100))
    on_grid = (np.searchsorted(curve["evals"], grid, side="right") - 1).clip(0)
    first_mean = np.argmax(~np.isnan(curve["mean"]))
    needed = [0, np.argmin(curve["best"]), first_mean, first_tenth(curve["mean"]) or 0]
    rows = np.union1d(on_grid, np.array(needed))
    return {name: column[rows] for name, column in curve.items()}


def _stack(parts: list[Columns]) -> Columns:
    """One table under another, with NaN where a table lacks a column."""
    gaps = [np.full(len(part["evals"]), np.nan) for part in parts]
    return {
        name: np.concatenate([part.get(name, gap) for part, gap in zip(parts, gaps, strict=True)])
        for name in dict.fromkeys(name for part in parts for name in part)
    }
