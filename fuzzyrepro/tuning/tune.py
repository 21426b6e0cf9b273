"""Improve a named Takagi-Sugeno model from where it stands."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._checks import Seed, generator, one_of, whole_number
from fuzzyrepro.models.takagi_sugeno import TakagiSugeno
from fuzzyrepro.result import Result
from fuzzyrepro.tuning.budget import BudgetSpent, as_cost
from fuzzyrepro.tuning.cacs import cacs
from fuzzyrepro.tuning.descent import one_thread
from fuzzyrepro.tuning.knobs import Knobs
from fuzzyrepro.tuning.sga import sga

MAX_JACOBIAN = 50_000_000  # rows times numbers tuned
_SEARCHES = {"cacs": cacs, "sga": partial(sga, population=40, bits=12, elitism=True)}
_DIGITS = (2, 3, 4, 6)
_ROUNDING_COST = 1e-3  # the share by which rounding may raise the cost


def tune(
    model: Any,
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    cost: Callable[[TakagiSugeno], float] | None = None,
    tuner: str | Callable[..., Result] | None = None,
    max_evals: int | None = None,
    seed: Seed = 0,
) -> TakagiSugeno:
    """Return a model with the same words and rules, and better numbers.

    It moves the sets' breakpoints, and the constants and slopes that the formulas have. Each
    input's breakpoints keep their order, so its words do too, and sets that summed to 1 still do.
    Weights, tables, fills, limits and the sets of categories stay. The result is never worse
    than `model`, and is rounded as far as costs no more than a thousandth of its cost.

    Parameters
    ----------
    model : TakagiSugeno or TakagiSugenoRegressor
        Where to start. It is not changed.
    X, y : array_like, optional
        Samples on which to minimise E (eq. 4). Nothing is held out, so score on other rows.
    cost : callable, optional
        Instead of samples: takes a model, and returns the number to minimise.
    tuner : {"memetic", "cacs", "sga"} or callable, optional
        By default "memetic" on samples, and "cacs" on a `cost`. "memetic" descends by least
        squares, from `model` and then from random changes to the best so far; rows times numbers
        tuned is limited to 50 million. A callable is called as `cacs` is, with `x0`.
    max_evals : int, optional
        The most models to score, from 50 up. By default 2,000, or 60 for each number tuned
        if that is more.
    seed : int or Generator

    Examples
    --------
    >>> rules = ["IF x is low THEN y = 0", "IF x is high THEN y = 1"]
    >>> guess = TakagiSugeno.from_rules({"x": {"low": 0, "high": 10}}, rules)
    >>> x = np.arange(11.0)
    >>> tuned = tune(guess, x, np.clip(x, 2, 6))
    >>> tuned.sets["x"]["high"], tuned.sentences[1]
    ((2.0, 6.0, inf, inf), IF x is high THEN y = 6)
    """
    if hasattr(model, "_predict_input") and not hasattr(model, "classes_"):  # the regressor
        model, X = model.model_, None if X is None else model._predict_input(X)
    if not isinstance(model, TakagiSugeno):
        raise ValueError(f"tune takes Takagi-Sugeno rules, not a {type(model).__name__}")
    if not (X is None) == (y is None) == (cost is not None):
        raise ValueError("tune needs either X and y, or cost=")
    if cost is None:
        rows, targets, knobs = _samples(model, X, y)
    else:
        knobs = Knobs(model.description, {}, ())
    tuner = tuner or ("cacs" if cost else "memetic")
    if not callable(tuner) and one_of("tuner", tuner, ("memetic", "cacs", "sga")) == 0 and cost:
        raise ValueError("the tuner 'memetic' needs X and y; 'cacs' and 'sga' take any cost")
    budget = max(2_000, 60 * len(knobs.start)) if max_evals is None else max_evals
    budget = whole_number("max_evals", budget, low=50) - len(_DIGITS) - 1

    def turned(vector: np.ndarray, digits: int | None = None) -> TakagiSugeno:
        return TakagiSugeno.from_description(knobs.turned(vector, digits))

    def score(candidate: TakagiSugeno) -> float:
        return as_cost(cost(candidate)) if cost else candidate.error(rows, targets)

    at_first = score(model)
    if tuner == "memetic":
        size = len(rows) * len(knobs.start)
        whole_number("rows times numbers tuned", size, high=MAX_JACOBIAN)
        with one_thread():
            x, lowest = _descents(lambda v: turned(v).residuals(rows, targets), knobs, budget, seed)
    else:
        search: Any = tuner if callable(tuner) else _SEARCHES[tuner]
        options = {"x0": knobs.start, "max_evals": budget, "seed": seed}
        result = search(lambda vector: score(turned(vector)), knobs.bounds, **options)
        x, lowest = result.x, result.fun
    if not lowest < (at_first := np.inf if np.isnan(at_first) else at_first):
        return model
    allowed = min(at_first, lowest + _ROUNDING_COST * abs(lowest))
    roundings = (turned(x, digits) for digits in _DIGITS)
    return next((rounded for rounded in roundings if score(rounded) <= allowed), turned(x))


def _samples(model: TakagiSugeno, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray, Knobs]:
    rows = model.matrix(X)
    silent = np.isnan(model.residuals(rows, y))  # which checks both
    if not len(rows):
        raise ValueError("X and y have no rows")
    if silent.any():
        raise ValueError(f"no rule fires for row {silent.argmax()}, so the model gives NaN there")
    targets, description = np.ravel(np.asarray(y, float)), model.description
    columns = dict(zip(description.categories(), rows.T, strict=True))
    seen = {}
    for item in description.inputs:
        values = columns[item.column]
        if not (item.table or item.is_flag) and len(values := values[np.isfinite(values)]):
            seen[item.name] = tuple(np.clip([values.min(), values.max()], *item.limits).tolist())
    return rows, targets, Knobs(description, seen, (targets.min(), targets.max()))


def _descents(
    residuals: Callable[[np.ndarray], np.ndarray], knobs: Knobs, budget: int, seed: Seed
) -> tuple[np.ndarray, float]:
    """Return the best vector and its E. Each descent but the first starts from a mutation."""
    from scipy.optimize import least_squares

    rng, (low, high) = generator(seed), knobs.bounds.T.copy()
    low[knobs.breakpoints :], high[knobs.breakpoints :] = -np.inf, np.inf
    best, lowest, evaluations = knobs.start, np.inf, 0

    def scaled(vector: np.ndarray) -> np.ndarray:
        nonlocal best, lowest, evaluations
        if (evaluations := evaluations + 1) > budget:
            raise BudgetSpent  # SciPy would not count its finite differences
        errors = residuals(vector)
        if (error := 0.5 * float(errors @ errors)) < lowest:
            best, lowest = vector.copy(), error
        return np.nan_to_num(errors / knobs.height, nan=1.0)  # where no rule fires any more

    with suppress(BudgetSpent):
        least_squares(scaled, best, bounds=(low, high), ftol=1e-5, gtol=1e-14)
        while knobs.breakpoints and lowest > 1e-20 * knobs.height**2:
            child, k = best.copy(), rng.integers(knobs.breakpoints)
            child[k] = rng.uniform(low[k], high[k])
            least_squares(scaled, child, bounds=(low, high), ftol=1e-4, gtol=1e-14)
    return best, lowest
