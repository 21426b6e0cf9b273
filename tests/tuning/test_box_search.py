"""What holds for both CACS and SGA."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import Bounds

from fuzzyrepro import TuningProblem, cacs, datasets, sga
from fuzzyrepro.tuning import box_search
from fuzzyrepro.tuning.published import table_1_model

PAPER = TuningProblem(*datasets.benchmark_function())
TABLE = TuningProblem(np.random.default_rng(0).normal(size=(30, 2)), np.arange(30), 3, order=1)


@pytest.fixture(params=[partial(cacs, ants=20), partial(sga, population=20)], ids=["cacs", "sga"])
def method(request):
    return request.param


def sphere(x):
    return x @ x


@pytest.mark.parametrize("cost", [PAPER, TABLE])
def test_compiled_and_python_runs_are_identical(method, cost, monkeypatch):
    plain = method(lambda x: cost(x), cost.bounds, max_evals=1005, seed=1)
    monkeypatch.setattr(box_search, "_WORK_PER_CALL", 100_000)  # several stretches
    compiled = method(cost, cost.bounds, max_evals=1005, seed=1)
    pd.testing.assert_frame_equal(compiled.history, plain.history, check_exact=True)
    np.testing.assert_array_equal(compiled.x, plain.x)
    assert compiled.fun == cost(compiled.x)


def test_a_subclass_is_called(method):
    class Penalised(TuningProblem):
        def __call__(self, params):
            return super().__call__(params) + 100

    cost = Penalised([0, 1], [0, 1], rules=1)
    assert method(cost, cost.bounds, max_evals=100, seed=0).fun >= 100


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from([cacs, sga]), st.integers(2, 21), st.integers(22, 150), st.integers(1, 4))
def test_the_history_is_that_of_the_calls(method, size, budget, variables):
    points = []
    bounds = [(-1, 2)] * variables
    result = method(lambda x: points.append(x) or sphere(x), bounds, size, max_evals=budget, seed=0)
    costs, history = np.array([sphere(x) for x in points]), result.history
    assert len(points) == result.nfev == history["evals"].iloc[-1] == budget
    assert np.min(points) >= -1 and np.max(points) <= 2
    assert result.fun == costs.min() == sphere(result.x)
    starts = [method is cacs, *history["evals"]]
    for start, row in zip(starts, history.itertuples(), strict=False):
        assert row.best == costs[: row.evals].min()
        assert row.best_at == costs[: row.evals].argmin() + 1
        assert row.mean == pytest.approx(costs[start : row.evals].mean())


def test_a_cost_may_overwrite_its_argument(method):
    def vandal(x):
        value = sphere(x)
        x[:] = 99
        return value

    run = partial(method, bounds=[(-1, 1)] * 3, max_evals=300, seed=0)
    np.testing.assert_array_equal(run(vandal).x, run(sphere).x)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nan_never_wins(method, bad):
    result = method(lambda x: (x - 1) ** 2 if x >= 0 else bad, [(-5, 5)], max_evals=4000, seed=0)
    assert result.x == pytest.approx(1, abs=0.05)
    with pytest.raises(ValueError, match="NaN or infinite at all 100 points"):
        method(lambda x: bad, [(-5, 5)], max_evals=100, seed=0)


@pytest.mark.parametrize("shift", [0, -1000])
def test_costs_of_zero_and_below(method, shift):
    result = method(lambda x: sphere(x) + shift, [(0, 5)] * 2, max_evals=6000, seed=0)
    assert result.fun - shift < 0.01


@pytest.mark.parametrize("value", [0, 1, -np.inf])
def test_a_constant_cost(method, value):
    result = method(lambda x: value, [(0, 1)], max_evals=100, seed=0)
    assert (result.fun, result.history["best_at"].iloc[-1]) == (value, 1)


def test_pinned_variables_and_scipys_bounds(method):
    assert method(sphere, Bounds([0.3, -1], [0.3, 1]), max_evals=200, seed=0).x[0] == 0.3


def test_a_width_of_zero_never_wins():
    result = sga(PAPER, [(0, 1)] * 60, bits=4, max_evals=5000, seed=0)
    assert result.fun == PAPER(result.x)


def test_seeds(method):
    run = partial(method, PAPER, PAPER.bounds, max_evals=200)
    assert run(seed=1).fun == run(seed=1).fun != run(seed=2).fun
    rng = np.random.default_rng(1)
    assert run(seed=np.random.default_rng(1)).fun == run(seed=rng).fun != run(seed=rng).fun


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"max_evals": 5}, "max_evals must be at least 2[01]"),
        ({"max_evals": 10**12}, "max_evals is limited"),
        ({"bounds": [(0, 1), (2, 1)]}, r"bounds\[1\] is reversed"),
        ({"bounds": [(0, np.inf)]}, "bounds has an infinite value"),
        ({"bounds": [(0, 1e200)]}, "pairs within"),
        ({"bounds": [(0, 1, 2)]}, r"shape \(rows, 2\)"),
        ({"bounds": []}, "bounds must"),
        ({"cost": PAPER}, "bounds must hold 60 pairs"),
        ({"cost": PAPER, "bounds": [(-1, 1)] * 60}, "widths must be positive"),
        ({"cost": 3}, "cost must be a function"),
        ({"cost": lambda x: x}, "must return one number"),
        ({"cost": lambda x: None}, "must return one number"),
        ({"x0": [0.5]}, r"x0 must have shape \(2,\)"),
        ({"x0": [0.5, 1.5]}, r"x0\[1\] is 1.5, outside its bounds"),
        ({"x0": [0.5, np.nan]}, "x0 has NaN"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_input(method, changes, message):
    with pytest.raises(ValueError, match=message):
        method(**{"cost": pytest.fail, "bounds": [(0, 1)] * 2, **changes})


@pytest.mark.parametrize("cost", [PAPER, lambda x: PAPER(x)], ids=["compiled", "python"])
def test_no_result_is_worse_than_x0(method, cost):
    x0 = PAPER.params(table_1_model())
    result = method(cost, PAPER.bounds, max_evals=300, seed=0, x0=x0)
    assert result.history["best"].max() <= PAPER(x0) and result.fun == PAPER(result.x)
    assert result.nfev == 300 and not np.shares_memory(result.x, x0)


def test_x0_is_evaluated_first_and_counted(method):
    points = []
    result = method(lambda x: points.append(x) or sphere(x), [(-1, 2)], max_evals=50, x0=0)
    assert (points[0], len(points), result.nfev, result.fun) == (0, 50, 50, 0)
