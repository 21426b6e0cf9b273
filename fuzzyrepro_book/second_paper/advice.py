"""Which model reaches a good fitness soonest, for a reader's evaluation time and cores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fuzzyrepro_book.second_paper.claims import SETTLED
from fuzzyrepro_book.second_paper.runs import Experiment
from fuzzyrepro_book.second_paper.settings import GRID, POPULATION, RING, SERIAL

ALONE = "serial"


@dataclass(frozen=True)
class TimingModel:
    """A generation takes `slowdown * (an engine's evaluation time) + overhead_ms`.

    `terms` has those two numbers for each model and number of engines.
    """

    terms: pd.DataFrame

    @classmethod
    def fit(cls, runs: pd.DataFrame) -> "TimingModel":
        """Fit each point's median, by least squares on the relative error."""
        from scipy.optimize import nnls

        points = runs.groupby(["model", "engines", "load", "ms"], as_index=False).median(True)
        terms = {}
        for key, rows in points.groupby(["model", "engines"]):
            columns = np.column_stack([rows["load"] * rows["ms"], np.ones(len(rows))])
            terms[key] = nnls(columns / rows[["generation_ms"]].to_numpy(), np.ones(len(rows)))[0]
        index = pd.MultiIndex.from_tuples(terms, names=["model", "engines"])
        return cls(pd.DataFrame(list(terms.values()), index, ["slowdown", "overhead_ms"]))

    def generation_ms(self, model: str, engines: int, load: float, ms: float) -> float:
        slowdown, overhead = self.terms.loc[model, engines]
        return slowdown * load * ms + overhead

    def errors(self, runs: pd.DataFrame) -> pd.DataFrame:
        """Each point's median time per generation, the model's, and the relative `error`."""
        keys = ["model", "engines", "load", "ms"]
        points = runs.groupby(["data", "emulated", *keys], as_index=False)["generation_ms"].median()
        points["model_ms"] = [self.generation_ms(*row) for row in points[keys].to_numpy()]
        return points.assign(error=points["model_ms"] / points["generation_ms"] - 1)


def evaluations_needed(
    short: Experiment, longer: Experiment, counts: Sequence[int]
) -> pd.DataFrame:
    """The median evaluations in `longer` to come within 1% of master-slave's end in `short`.

    The grid has 32 cells, for 64 children like the others, and the library's default mates.
    """
    goals = (1 + SETTLED) * short.repeat(SERIAL).medians()
    models = SERIAL, RING, GRID.but(grid=(4, 8), tournament=2)
    rows = [
        (model.model, n, np.median(longer.repeat(model.but(subpopulations=n)).evals_to(goals)))
        for model in models
        for n in counts
    ]
    return pd.DataFrame(rows, columns=["model", "engines", "evals"])


def seconds_needed(
    needed: pd.DataFrame, timing: TimingModel, times: Sequence[float]
) -> pd.DataFrame:
    """The seconds of each model on each number of engines, and of the serial algorithm."""
    serial = needed.loc[needed["model"] == SERIAL.model, "evals"].iloc[0]
    rows = [(ms, ALONE, 1, serial * ms / 1000) for ms in times]
    for ms in times:
        for model, n, evals in needed.itertuples(index=False):
            pace = timing.generation_ms(model, n, POPULATION / n, ms)
            rows.append((ms, model, n, evals / POPULATION * pace / 1000))
    return pd.DataFrame(rows, columns=["ms", "model", "engines", "seconds"])


def soonest(seconds: pd.DataFrame) -> pd.DataFrame:
    """For each time and number of cores: the best model on at most so many, and the next."""
    rows = []
    for ms, options in seconds.groupby("ms"):
        for cores in sorted(set(options.loc[options["model"] != ALONE, "engines"])):
            ranked = options[options["engines"] <= cores].sort_values("seconds", kind="stable")
            best, second = (row for _, row in ranked.drop_duplicates("model").head(2).iterrows())
            rival = {"next": second["model"], "next_seconds": second["seconds"]}
            rows.append({"ms": ms, "cores": cores, **best, **rival})
    return pd.DataFrame(rows)
