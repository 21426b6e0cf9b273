"""The first paper's three measures of a run (section 4.1)."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

NAMES = {"best": "E_best", "evals": "Eval(E_best)", "tenth": "Eval(E_ave/10)"}


def measure(history: Any, decimals: int | None = None) -> dict[str, float]:
    """Return the three measures of one run.

    Parameters
    ----------
    history : DataFrame or dict of arrays
        A `Result`'s history.
    decimals : int, optional
        Count only the gains that show when the cost is rounded so. By default all count.

    Returns
    -------
    dict
        `best` is E_best, the lowest cost found. `evals` is Eval(E_best), the evaluation that
        made the last gain. `tenth` is Eval(E_ave/10), the evaluations until an iteration's mean
        cost first fell below a tenth of the first iteration's: infinite if that never happened,
        and NaN for a method that tells no means.

    Examples
    --------
    >>> history = {"evals": [10, 20, 30], "best": [2, 0.52, 0.51], "mean": [9, 1, 0.8]}
    >>> measure(history, decimals=1)
    {'best': 0.51, 'evals': 20.0, 'tenth': 30.0}
    """
    evals, best = np.asarray(history["evals"]), np.asarray(history["best"])
    found_at = np.asarray(history.get("best_at", evals))
    last_gain = np.argmin(best if decimals is None else best.round(decimals))
    means = np.asarray(history.get("mean", [np.nan]), dtype=float)
    tenth = np.nan
    if not np.isnan(means).all():
        row = first_tenth(means)
        tenth = np.inf if row is None else evals[row]
    return {"best": float(best.min()), "evals": float(found_at[last_gain]), "tenth": float(tenth)}


def measures(runs: "pd.DataFrame") -> "pd.DataFrame":
    """Return the `method`, `seed` and `measure` of each run in a frame from `compare`."""
    import pandas as pd

    by_run = runs.groupby(["method", "seed"], sort=False, observed=True)
    return pd.DataFrame([{"method": m, "seed": s, **measure(run)} for (m, s), run in by_run])


def first_tenth(means: np.ndarray) -> int | None:
    """Return the first row whose mean is below a tenth of the first known mean, if any is."""
    below = means < means[np.argmax(~np.isnan(means))] / 10
    return int(below.argmax()) if below.any() else None
