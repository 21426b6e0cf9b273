"""Give several tuners the same CPU time on the first paper's problem."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from fuzzyrepro import Result, TuningProblem, cacs, datasets, memetic, sga
from fuzzyrepro.parallel.tasks import run_tasks
from fuzzyrepro.tuning.descent import one_thread
from fuzzyrepro_book.first_paper.runs import SGAS, TEXTBOOK, error_between

Trace = tuple[Any, Any, np.ndarray]  # seconds, the best E by then, and the best point
LEAST_SQUARES = "restarted least_squares"


def timed_race(
    rules: int, seconds: float, runs: int, seed: int, client: Any = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each run's `best` E against `seconds`, and a row with its final errors."""
    tasks = [(name, run_seed) for run_seed in range(seed, seed + runs) for name in _TUNERS]
    curves, ends = zip(*run_tasks(_run, tasks, client, (rules, seconds)), strict=True)
    return pd.concat(map(pd.DataFrame, curves)), pd.DataFrame(ends)


def _run(rules: int, seconds: float, task: tuple[str, int]) -> tuple[dict, dict]:
    name, seed = task
    cost = TuningProblem(*datasets.benchmark_function(), rules)
    with one_thread():
        times, best, params = _TUNERS[name](cost, seconds, seed)
    run = {"method": name, "seed": seed}
    end = {"best": cost(params), **error_between(cost.model(params))}
    return run | {"seconds": times, "best": best}, run | end


def _budgeted(
    method: Callable[..., Result], trial: int, cost: TuningProblem, seconds: float, seed: int
) -> Trace:
    """Size the budget by a `trial` run. Then spread the run's time evenly over its evaluations."""

    def timed(max_evals: int) -> tuple[Result, float]:
        start = process_time()
        result = method(cost, cost.bounds, max_evals=max_evals, seed=seed)
        return result, max(process_time() - start, 1e-3) / result.nfev

    timed(500)  # compiling is no part of a run
    _, each = timed(trial)
    result, each = timed(max(round(seconds / each), 1_000))
    evals, best = result.columns["evals"], result.columns["best"]
    rows = np.unique(np.geomspace(1, len(evals), 300).round().astype(int)) - 1
    return evals[rows] * each, best[rows], result.x


def _restarts(cost: TuningProblem, seconds: float, seed: int) -> Trace:
    """SciPy's `least_squares` from one random point after another, until the time is up."""
    rng = np.random.default_rng(seed)
    records: list[tuple[float, float, np.ndarray]] = []

    def residuals(params: np.ndarray) -> np.ndarray:
        misses = cost.model(params).predict(cost.x) - cost.y
        now, error = process_time() - start, 0.5 * misses @ misses
        if records and now > seconds:
            raise TimeoutError
        if not records or error < records[-1][1]:
            records.append((now, error, params.copy()))
        return misses

    cost.model(cost.bounds[:, 1]).predict(cost.x)  # compile
    start = process_time()
    with suppress(TimeoutError):
        while True:
            guess = rng.uniform(*cost.bounds.T)
            least_squares(residuals, guess, bounds=cost.bounds.T, max_nfev=100)
    times, errors, points = zip(*records, strict=True)
    return [*times, seconds], [*errors, errors[-1]], points[-1]


_TUNERS: dict[str, Callable[[TuningProblem, float, int], Trace]] = {
    "memetic": partial(_budgeted, memetic, 5_000),
    "CACS": partial(_budgeted, cacs, 50_000),
    "SGA": partial(_budgeted, partial(sga, **SGAS[TEXTBOOK]), 50_000),
    LEAST_SQUARES: _restarts,
}
