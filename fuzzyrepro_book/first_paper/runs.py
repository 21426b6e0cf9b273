"""The first paper's experiments. Each runs once in a build, whichever chapters ask for it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrepro import TakagiSugeno, TuningProblem, cacs, datasets, memetic, sga
from fuzzyrepro._checks import whole_number
from fuzzyrepro.parallel.tasks import run_tasks
from fuzzyrepro.study.measures import measure
from fuzzyrepro.tuning.published import DECIMALS, MAX_EVALS, SGA_SETTINGS, TABLE_2
from fuzzyrepro_book.shared_runs import once

PROTOCOL = {"runs": 100, "max_evals": MAX_EVALS, "rules": 20}
OTHER_RUNS = 30  # for every reading but the main one
EARLY = 500  # evaluations of ants, after the first guess, at which a start is judged
DENSE = 100  # points from one sample to the next
METHODS: dict[str, Callable[..., Any]] = {"cacs": cacs, "sga": sga, "memetic": memetic}

TEXTBOOK = "SGA"
SGAS = {
    " + ".join(filter(None, [TEXTBOOK, *words])): {
        "selection": words[0] or "roulette",
        "elitism": bool(words[1]),
        "coding": words[2].lower() or "binary",
    }
    for words in product(["", "tournament"], ["", "elitism"], ["", "Gray"])
}


@dataclass(frozen=True)
class Runs:
    """Some runs of one or more methods.

    Attributes
    ----------
    curves : DataFrame
        `method`, `seed`, `evals`, `best` and, for CACS, `sigma`, at some 300 moments of each run.
    found : DataFrame
        A row per run: `method`, `seed`, the paper's measures `best`, `evals` (to four decimals)
        and `tenth`; `any_gain`, which is `evals` with every gain counted; `early`, the best E
        after 500 evaluations; `first_mean`, the first iteration's mean E; `widest`, the largest
        width found; and the errors `between` and `jump` of `error_between`.
    """

    curves: pd.DataFrame
    found: pd.DataFrame


def together(parts: Iterable[Runs]) -> Runs:
    """The runs of several methods as one."""
    curves, found = zip(*((part.curves, part.found) for part in parts), strict=True)
    return Runs(pd.concat(curves, ignore_index=True), pd.concat(found, ignore_index=True))


@dataclass(frozen=True)
class Experiments:
    """Runs on eq. 8 with the seeds `seed`, `seed + 1` and so on.

    The main reading has `runs` seeds, and the others the first 30 of them. `widest` is the upper
    bound of the widths b.
    """

    runs: int
    max_evals: int
    rules: int
    seed: int
    client: Any = None

    def ants(self, k: int, widest: int = 1, **settings: Any) -> Runs:
        """CACS with `k` ants. Ten ants get all seeds under either bound, to weigh the bounds."""
        main = not settings and (widest == 1 or k == 10)
        settings = {"ants": k, "max_evals": self.max_evals, **settings}
        return self._repeat(f"{k} ants", "cacs", settings, widest, main)

    def table_2(self, widest: int = 1) -> Runs:
        """CACS with each number of ants in the paper's Table 2."""
        return together(self.ants(k, widest) for k in TABLE_2)

    def genes(self, name: str = TEXTBOOK, widest: int = 1, **settings: Any) -> Runs:
        """One of the `SGAS`, with the paper's settings unless others are given."""
        settings = {**SGA_SETTINGS, **SGAS[name], "max_evals": self.max_evals, **settings}
        return self._repeat(name, "sga", settings, widest, main=name == TEXTBOOK and widest == 1)

    def memetic(self, max_evals: int) -> Runs:
        """The memetic tuner, whose evaluations are dearer and so have a budget of their own."""
        return self._repeat("memetic", "memetic", {"max_evals": max_evals}, 1, main=False)

    def _repeat(
        self, name: str, method: str, settings: Mapping[str, Any], widest: int, main: bool
    ) -> Runs:
        runs = self.runs if main else min(self.runs, OTHER_RUNS)
        terms = method, dict(settings), self.rules, widest, self.seed, runs
        curves, found = once(repeat, *terms, client=self.client)
        return Runs(named(curves, name), named(found, name))


def named(frame: pd.DataFrame, method: str) -> pd.DataFrame:
    """The frame with `method` as the name of all its runs, in the first column."""
    return frame.assign(method=method)[["method", *frame.columns.drop("method", errors="ignore")]]


def repeat(
    method: str,
    settings: dict[str, Any],
    rules: int,
    widest: int,
    seed: int,
    runs: int,
    client: Any = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Run one method with each seed, and return the curves and the rows of `Runs`."""
    seed, runs = whole_number("seed", seed, low=0), whole_number("runs", runs)
    done = run_tasks(_run, range(seed, seed + runs), client, (method, settings, rules, widest))
    curves = pd.concat([pd.DataFrame(curve) for curve, _ in done], ignore_index=True)
    return curves, pd.DataFrame([row for _, row in done])


def misses(model: TakagiSugeno) -> tuple[np.ndarray, np.ndarray]:
    """Points 100 times as dense as the samples, and the model's output minus eq. 8 at each."""
    x, y = datasets.benchmark_function(100 * DENSE)
    return x, model.predict(x) - y


def error_between(model: TakagiSugeno) -> dict[str, float]:
    """E on the dense points, scaled to 100 samples, and the part of it next to the jump.

    That part lies between the samples 0.49 and 0.5, which cannot tell where the curve drops.
    """
    x, miss = misses(model)
    shares = miss**2 / 2 / DENSE
    return {"between": shares.sum(), "jump": shares[(x > 0.49) & (x < 0.5)].sum()}


def _run(
    method: str, settings: dict[str, Any], rules: int, widest: int, seed: int
) -> tuple[dict[str, Any], dict[str, float]]:
    cost = TuningProblem(*datasets.benchmark_function(), rules)
    bounds = cost.bounds.copy()
    bounds[rules : 2 * rules, 1] = widest
    result = METHODS[method](cost, bounds, seed=seed, **settings)
    history, model = result.columns, cost.model(result.x)

    def rows_at(evals: Any) -> Any:
        return (np.searchsorted(history["evals"], evals, side="right") - 1).clip(0)

    moments = np.append(np.linspace(1, 5001, 101), np.linspace(0, result.nfev, 201))
    rows = np.unique(rows_at(moments))
    curve = {name: history[name][rows] for name in ("evals", "best", "sigma") if name in history}
    return {"seed": seed, **curve}, {
        "seed": seed,
        **measure(history, DECIMALS),
        "any_gain": measure(history)["evals"],
        "early": history["best"][rows_at(1 + EARLY)],
        "first_mean": history["mean"][0],
        "widest": model.widths.max(),
        **error_between(model),
    }
