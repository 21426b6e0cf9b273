import numpy as np
import pytest

from fuzzyrepro import TuningProblem, cacs, compare, datasets, memetic
from fuzzyrepro.tuning import memetic as module
from fuzzyrepro.tuning.descent import Descent
from fuzzyrepro.tuning.published import table_1_model


@pytest.fixture(scope="module")
def cost():
    return TuningProblem(*datasets.benchmark_function())


def test_reaches_a_ten_thousandth_on_the_papers_problem(cost):
    assert np.median([memetic(cost, seed=seed).fun for seed in range(5)]) <= 1e-4


def test_result_is_consistent_and_repeatable(cost):
    result, again, other = (memetic(cost, max_evals=2_000, seed=seed) for seed in (1, 1, 2))
    assert result.fun == cost(result.x) == result.history["best"].iloc[-1]
    assert result.history["best"].is_monotonic_decreasing
    assert result.history["evals"].iloc[-1] == result.nfev
    assert np.array_equal(result.x, again.x)
    assert other.fun != result.fun


@pytest.mark.parametrize("budget", [2, 3, 5, 61, 83, 105, 1_000])
def test_every_evaluation_is_counted(cost, budget, monkeypatch):
    calls = []

    def count(owner, name, weight=1):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: calls.append(weight) or real(*a))

    count(Descent, "fit")
    count(Descent, "linearise")
    count(TuningProblem, "__call__")
    count(module, "dispensable_rule", weight=cost.rules)
    assert memetic(cost, max_evals=budget).nfev == sum(calls) <= budget


def test_keeps_to_given_bounds(cost):
    bounds = cost.bounds.copy()
    bounds[:20] = np.linspace(0, 1, 20)[:, None]
    bounds[20:40] = 0.15, 0.3
    x = memetic(cost, bounds, max_evals=1_000).x
    assert np.all((bounds[:, 0] <= x) & (x <= bounds[:, 1]))


@pytest.mark.parametrize(("order", "unit"), [(0, 1.0), (1, 1.0), (1, 1e6), (0, 1e-6)])
def test_fits_several_inputs_in_any_units(order, unit):
    x = np.random.default_rng(0).uniform(2, 4, (200, 3))
    y = np.abs(x[:, 0] - 3) + x[:, 1] * x[:, 2] / 4
    result = memetic(TuningProblem(x * unit, y / unit, rules=6, order=order), max_evals=2_000)
    assert result.fun * unit**2 < 0.02 * 0.5 * len(y) * y.var()


@pytest.mark.parametrize(("x", "y"), [([0.5], [0.3]), ([2, 2, 2], [5, 5, 5]), ([0, 1], [0, 0])])
def test_stops_at_an_exact_fit(x, y):
    result = memetic(TuningProblem(x, y, rules=3))
    assert result.fun < 1e-20
    assert result.nfev < 1_000


def test_in_compare(cost):
    frame = compare({"memetic": memetic}, cost, cost.bounds, runs=2, max_evals=1_000, seed=3)
    last, alone = frame[frame["seed"] == 4].iloc[-1], memetic(cost, max_evals=1_000, seed=4)
    assert (last["evals"], last["best"]) == (alone.nfev, alone.fun)


def test_bad_arguments(cost):
    with pytest.raises(ValueError, match="needs a TuningProblem"):
        memetic(lambda x: x @ x, [(0, 1)])
    with pytest.raises(ValueError, match="bounds must hold 60 pairs"):
        memetic(cost, [(0, 1)] * 2)
    with pytest.raises(ValueError, match="reversed"):
        memetic(cost, [(1, 0.1)] * 60)
    with pytest.raises(ValueError, match="widths must be positive"):
        memetic(cost, [(-1, 1)] * 60)
    with pytest.raises(ValueError, match="max_evals"):
        memetic(cost, max_evals=1)
    with pytest.raises(ValueError, match="limited to 5,000"):
        memetic(TuningProblem([0, 1], [0, 1], rules=2_000))


@pytest.mark.parametrize("bounds", [[(0, 1)] * 9, [(0.5, 0.5)] * 9], ids=["from zero", "pinned"])
def test_takes_the_bounds_that_cacs_takes(bounds):
    x = np.linspace(0, 1, 30)
    cost = TuningProblem(x, x**2, rules=3)
    result = memetic(cost, bounds, max_evals=1000)
    assert result.fun == cost(result.x) <= cacs(cost, bounds, max_evals=1000, seed=0).fun


@pytest.mark.parametrize("max_evals", [3, 4, 200])
def test_starts_from_x0_and_is_never_worse(max_evals):
    cost = TuningProblem(*datasets.benchmark_function())
    x0 = cost.params(table_1_model())
    result = memetic(cost, max_evals=max_evals, x0=x0)
    assert result.fun == cost(result.x) <= cost(x0) and result.nfev <= max_evals
    assert result.history["mean"][0] <= cost(x0) * (1 + 1e-12)
    assert max_evals < 200 or result.fun < 0.99 * cost(x0)
