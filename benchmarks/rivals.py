"""CACS against today's optimisers at equal evaluations, for the chapter notebooks/rivals.ipynb."""

import warnings
from functools import partial

import cma
import cocoex
import minionpy
import numpy as np
import pandas as pd
import pymetaheuristic
from fcmaes import bitecpp
from harness import STORE, Report
from scipy.optimize import Bounds

from fuzzyrepro import TuningProblem, cacs, compare, datasets
from fuzzyrepro_book.first_paper.runs import error_between

SEED = 100_000
BUDGET = 200_000
RUNS = {"CACS": 100, "CMA-ES": 5, "L-SHADE": 10, "BiteOpt": 10, "ACO_R": 3}
PER_VARIABLE = [20, 50, 100, 200, 500, 1000]  # evaluations on BBOB; the last is the budget
INSTANCES = range(1, 6)
SOLVED = 1e-8  # COCO's last target


def cma_es(cost, bounds, max_evals, rng):
    """As its manual advises: a first step of a quarter of the range, and restarts that grow."""
    low, high = bounds.T
    options = {"bounds": [low, high], "maxfevals": max_evals, "seed": int(rng.integers(1, 2**31))}
    options |= {"verbose": -9, "verb_log": 0}
    cma.fmin2(cost, lambda: rng.uniform(low, high), np.mean(high - low) / 4, options, restarts=9)


def l_shade(cost, bounds, max_evals, rng):
    def costs(points):
        return [cost(np.array(point)) for point in points]

    seed = int(rng.integers(2**31))
    minionpy.LSHADE(costs, list(map(tuple, bounds)), maxevals=max_evals, seed=seed).optimize()


def biteopt(cost, bounds, max_evals, rng):
    bitecpp.minimize(cost, Bounds(*bounds.T), max_evaluations=max_evals, rg=rng)


def aco_r(cost, bounds, max_evals, rng):
    pymetaheuristic.optimize(
        "acor",
        target_function=lambda point: cost(np.array(point)),
        min_values=bounds[:, 0],
        max_values=bounds[:, 1],
        max_evaluations=max_evals,
        seed=int(rng.integers(2**31)),
    )


def restarted(peer, cost, bounds, max_evals, seed):
    """Start a peer afresh whenever it stops before the budget does."""
    rng = np.random.default_rng(seed)
    while (spent := cost.nfev) < max_evals:
        peer(cost, bounds, max_evals - spent, rng)
        assert cost.nfev > spent, f"{peer.__name__} made no evaluation"


PEERS = {"CMA-ES": cma_es, "L-SHADE": l_shade, "BiteOpt": biteopt, "ACO_R": aco_r}
METHODS = {"CACS": cacs, "CACS, 50 ants": partial(cacs, ants=50)}
METHODS |= {name: partial(restarted, peer) for name, peer in PEERS.items()}


class BestPoint:
    """Stands in for a cost and keeps the best point, which `compare` does not return."""

    def __init__(self, cost):
        self.cost, self.fun, self.x = cost, np.inf, None

    def __call__(self, x):
        if (value := self.cost(x)) < self.fun:
            self.fun, self.x = value, np.array(x)
        return value


def best_after(moments, name, cost, bounds, seed):
    """One run's best cost after each number of evaluations in `moments`."""
    curve = compare({name: METHODS[name]}, cost, bounds, 1, moments[-1], seed)
    assert curve["evals"].iloc[-1] == moments[-1], f"{name} did not spend its budget"
    return curve["best"].to_numpy()[np.searchsorted(curve["evals"], moments, side="right") - 1]


def on_the_papers_problem():
    problem = TuningProblem(*datasets.benchmark_function())
    moments = np.geomspace(200, BUDGET, 31).round().astype(int).tolist()
    for name, runs in RUNS.items():
        for seed in range(SEED, SEED + runs):
            cost = problem if name == "CACS" else BestPoint(problem)  # CACS stays compiled
            best = best_after(moments, name, cost, problem.bounds, seed)
            x = (cacs(problem, problem.bounds, 10, BUDGET, seed) if name == "CACS" else cost).x
            assert problem(x) == best[-1] and np.array_equal(x, x.clip(*problem.bounds.T))
            row = {"method": name, "seed": seed} | error_between(problem.model(x))
            yield row | dict(zip(moments, best, strict=True))


def on_bbob(variables, names):
    bounds, moments = np.tile([-5.0, 5.0], (variables, 1)), np.multiply(PER_VARIABLE, variables)
    for function in range(1, 25):
        for name in names:
            for instance in INSTANCES:
                cost = cocoex.BareProblem("bbob", function, variables, instance)
                best = best_after(moments, name, cost, bounds, SEED + 100 * function + instance)
                gaps = np.maximum(best - cost.best_value(), SOLVED)
                row = {"variables": variables, "function": function, "instance": instance}
                yield row | {"method": name} | dict(zip(PER_VARIABLE, gaps, strict=True))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message=r"\[acor\]")  # that it keeps no history
    report = Report(
        "CACS against today's optimisers",
        f"""Equal evaluations, counted by compare; nothing here is timed. Each peer has its
        library's default settings and starts afresh if it stops early: CMA-ES from cma, which then
        doubles its population, BiteOpt from fcmaes, L-SHADE from minionpy, and ACO_R from
        pymetaheuristic. The first paper's problem has {BUDGET:,} evaluations a run. Each of the 24
        BBOB functions has 5 and 20 variables, {PER_VARIABLE[-1]:,} evaluations per variable, and
        one run on each of {len(INSTANCES)} instances. CMA-ES and ACO_R run in Python, so they have
        fewer runs on the first paper's problem, and ACO_R has none with 20 variables.""",
        packages=("cma", "fcmaes", "minionpy", "pymetaheuristic", "coco-experiment"),
    )
    paper = pd.DataFrame(on_the_papers_problem())
    for name, errors in paper.groupby("method", sort=False)[BUDGET]:
        what = f"{name} on the first paper's problem: median E"
        report.add(what, errors.median(), "", note=f"{len(errors)} runs")
    fast = [name for name in METHODS if name != "ACO_R"]
    bbob = pd.DataFrame([*on_bbob(5, METHODS), *on_bbob(20, fast)])
    for (variables, name), gaps in bbob.groupby(["variables", "method"])[PER_VARIABLE[-1]]:
        what = f"{name} on BBOB with {variables} variables: runs within {SOLVED:g} of the optimum"
        report.add(what, 100 * (gaps <= SOLVED).mean(), "%")
    for name, table in {"paper": paper, "bbob": bbob}.items():
        table.to_csv(STORE / f"rivals_{name}.csv", index=False, float_format="%.4g")
    report.save()
