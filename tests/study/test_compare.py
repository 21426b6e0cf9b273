from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import differential_evolution

from fuzzyrepro import TuningProblem, cacs, compare, datasets, sga
from fuzzyrepro.study.measures import measures

PAPER = TuningProblem(*datasets.benchmark_function())
BOX = [(-1, 1)] * 3


class Sphere:
    def __init__(self):
        self.values = []

    def __call__(self, x):
        self.values.append(x @ x)
        return self.values[-1]


def evolution(cost, bounds, max_evals, seed):
    return differential_evolution(cost, bounds, tol=0, rng=seed)


def stubborn(cost, bounds, max_evals, seed):
    rng = np.random.default_rng(seed)
    while True:
        with suppress(Exception):
            cost(rng.random(len(bounds)))


def restarts(cost, bounds, max_evals, seed):
    cost(np.ones(len(bounds)))
    for attempt in range(3):
        cacs(cost, bounds, max_evals=150, seed=seed + attempt)
    stubborn(cost, bounds, max_evals, seed)


def rewraps(*problem, **budget):
    try:
        stubborn(*problem, **budget)
    except BaseException as error:
        raise RuntimeError("as a C++ optimiser would") from error


def test_a_methods_own_error_is_raised():
    with pytest.raises(ZeroDivisionError):
        compare({"mine": lambda cost, *_, **__: cost(0) / 0}, lambda x: 1.0, BOX, max_evals=1)


@pytest.mark.parametrize("method", [evolution, stubborn, rewraps, restarts, cacs, sga])
def test_counts_evaluations_and_stops_at_the_budget(method):
    cost = Sphere()
    frame = compare({"mine": method}, cost, BOX, runs=1, max_evals=1234, seed=5)
    assert list(frame.columns[:4]) == ["method", "seed", "evals", "best"]
    assert len(cost.values) == frame["evals"].iloc[-1] == 1234
    assert (np.diff(frame["evals"]) > 0).all()
    assert frame["best"].tolist() == [min(cost.values[:evals]) for evals in frame["evals"]]
    (run,) = measures(frame).itertuples()
    assert (run.seed, run.best, run.evals) == (5, min(cost.values), np.argmin(cost.values) + 1)
    assert np.isnan(run.tenth) == (method in (evolution, stubborn, rewraps))


def test_one_of_ours_that_ignores_the_budget_gains_nothing():
    def greedy(cost, bounds, max_evals, seed):
        return cacs(cost, bounds, max_evals=5000, seed=seed)

    frame = compare({"greedy": greedy, "fair": cacs}, PAPER, PAPER.bounds, runs=1, max_evals=505)
    assert frame["evals"].max() == 505
    assert measures(frame)["best"].is_monotonic_decreasing


def test_ours_stay_compiled_and_thinning_keeps_the_measures(monkeypatch):
    monkeypatch.setattr(TuningProblem, "__call__", lambda *_: pytest.fail("left the compiled path"))
    methods = {
        "CACS": cacs,
        "5 ants": partial(cacs, ants=5),
        "SGA": lambda cost, bounds, **budget: sga(cost, bounds, **budget),
    }
    frame = compare(methods, PAPER, PAPER.bounds, runs=3, max_evals=20_000, seed=7)
    assert frame.groupby(["method", "seed"]).size().max() <= 304
    found = measures(frame)
    assert found["method"].tolist() == [name for name in methods for _ in range(3)]
    assert found["seed"].tolist() == [7, 8, 9] * 3
    for run in found.itertuples():
        full = methods[run.method](PAPER, PAPER.bounds, max_evals=20_000, seed=run.seed).history
        tenth = min(full["evals"][full["mean"] < full["mean"][0] / 10], default=np.inf)
        assert (run.best, run.evals, run.tenth) == (
            full["best"].min(),
            full["best_at"].max(),
            tenth,
        )


def test_a_method_sees_the_problems_attributes():
    def middle(cost, bounds, max_evals, seed):
        cost(cost.bounds.mean(axis=1))

    frame = compare({"middle": middle}, PAPER, PAPER.bounds, runs=1)
    assert frame[["evals", "best"]].to_numpy().tolist() == [[1, PAPER(PAPER.bounds.mean(axis=1))]]


def flip(fitness, max_evals, seed):
    mask = np.zeros(fitness.bits, bool)
    for bit in np.random.default_rng(seed).permutation(fitness.bits):
        mask[bit] = True
        fitness(mask)


def test_a_mask_optimiser_needs_no_bounds():
    frame = compare({"flip": flip}, lambda mask: np.sum(~mask), runs=1, max_evals=4, bits=9)
    assert frame[["evals", "best"]].to_numpy().tolist() == [[1, 8], [2, 7], [3, 6], [4, 5]]


def test_a_cluster_gives_the_same_frame(client):
    methods = {"CACS": cacs, "local": lambda *problem, **budget: evolution(*problem, **budget)}
    run = partial(compare, methods, PAPER, PAPER.bounds, runs=3, max_evals=1000)
    pd.testing.assert_frame_equal(run(client=client), run(), check_exact=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"methods": [cacs]}, "dict of functions"),
        ({"methods": {}}, "dict of functions"),
        ({"methods": {"DE": differential_evolution}}, "'DE' cannot be called as"),
        ({"methods": {"text": "cacs"}}, "'text' cannot be called as"),
        ({"methods": {"idle": lambda *_, **__: 0}}, "'idle' got no finite cost in 0"),
        ({"methods": {"mine": stubborn}, "cost": lambda x: np.nan}, "no finite cost in 50"),
        ({"bounds": [(1, 0)]}, "reversed"),
        ({"bounds": None}, "'CACS' cannot be called as .* 'bounds'"),
        ({"bits": 0}, "bits must be at least 1"),
        ({"runs": 0}, "runs must be at least 1"),
        ({"runs": 10**9}, "runs is limited"),
        ({"seed": "a"}, "seed must be"),
    ],
)
def test_bad_input(changes, message):
    good = {"methods": {"CACS": cacs}, "cost": pytest.fail, "bounds": BOX, "max_evals": 50}
    with pytest.raises(ValueError, match=message):
        compare(**good | changes)


def test_measures_describe_each_runs_best_point():
    def in_place(cost, bounds, max_evals, seed):
        x = np.zeros(1)
        for x[0] in 3, 0.5, 2:
            cost(x)

    def run(method, **measures):
        return compare({"it": method}, np.sum, [(0, 5)], runs=2, max_evals=99, measures=measures)

    for method in cacs, in_place:
        curves = run(method, twice=lambda x: 2 * x[0])
        last = curves.groupby("seed").tail(1)
        assert curves["twice"].dropna().equals((2 * last["best"]).rename("twice"))
    with pytest.raises(ValueError, match="ran past the budget"):
        run(lambda cost, bounds, max_evals, seed: cacs(cost, bounds, 10, 999, seed), total=np.sum)
    with pytest.raises(ValueError, match="cannot be named 'best'"):
        run(cacs, best=np.sum)
    with pytest.raises(ValueError, match="dict of functions"):
        run(cacs, total=3)
