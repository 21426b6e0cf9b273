import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyrepro import TakagiSugeno, TuningProblem, cacs, datasets, memetic, sga
from fuzzyrepro.tuning.published import table_1_model

PAPER = TuningProblem(*datasets.benchmark_function())


def test_table_1_gives_the_reference_error_also_after_pickling():
    params = PAPER.params(table_1_model())
    assert PAPER(params) == pytest.approx(0.0036777, abs=5e-8)
    assert pickle.loads(pickle.dumps(PAPER))(params) == PAPER(params)


def test_the_protocols_bounds():
    assert PAPER.bounds.tolist() == [[0, 1]] * 20 + [[0.001, 1]] * 20 + [[0, 1]] * 20


def test_other_bounds_cover_the_data():
    x = pd.DataFrame({"speed": [10, 30], "constant": [5, 5]})
    cost = TuningProblem(x, pd.Series([-2, 3]), rules=1, order=1)
    a, b, w, slopes = [[10, 30], [5, 5]], [[0.02, 40], [0.001, 2]], [[-2, 3]], [[-1, 1], [-20, 20]]
    assert cost.bounds.tolist() == a + b + w + slopes


def test_layout():
    model = TuningProblem(np.eye(2), [0, 1], rules=2, order=1).model(np.arange(14))
    assert model.centers.tolist() == [[0, 1], [2, 3]]
    assert model.widths.tolist() == [[4, 5], [6, 7]]
    assert model.outputs.tolist() == [8, 9]
    assert model.slopes.tolist() == [[10, 11], [12, 13]]
    assert TuningProblem.params(model).tolist() == list(range(14))


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.integers(1, 9), st.integers(1, 3), st.integers(0, 1), st.integers(1, 3000))
def test_cost_is_the_models_error(rules, inputs, order, rows):
    rng = np.random.default_rng(rows)
    x, y = rng.normal(size=(rows, inputs)), rng.normal(size=rows)
    cost = TuningProblem(x, y, rules, order)
    params = rng.uniform(*cost.bounds.T)
    assert cost(params) == pytest.approx(cost.model(params).error(x, y), rel=1e-10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TuningProblem([0, np.nan], [0, 1]), "x has NaN in row 1"),
        (lambda: TuningProblem([0, 1], [np.inf, 1]), "y has an infinite value in row 0"),
        (lambda: TuningProblem([0, 1], [0, 1, 2]), "x has 2 rows"),
        (lambda: TuningProblem([], []), "at least one row"),
        (lambda: TuningProblem([0], [0], rules=0), "rules must be at least 1"),
        (lambda: TuningProblem([0], [0], rules=10**9), "rules is limited"),
        (lambda: TuningProblem([0], [0], order=2), "order is limited"),
        (lambda: PAPER(np.ones(59)), r"shape \(60,\)"),
        (lambda: PAPER(np.zeros(60)), "widths must be positive"),
        (lambda: PAPER([np.nan] + [1] * 59), "params has NaN"),
        (lambda: TuningProblem(np.eye(2), [0, 1], rules=1)([0, 0, 1, -1, 0]), "widths must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("x", [[3.0] * 9, [0, 5e-324], [-1e308, 0, 1e308], [1e9, *range(40)]])
def test_a_rule_finds_its_samples_however_they_are_spread(x):
    y = np.arange(len(x))
    with np.errstate(over="ignore"):  # of the default bounds, which are not used
        cost = TuningProblem(x, y, rules=2)
    for center in x:
        for width in (1e-9, 2, 2.000001, 1e300):
            params = [center, 7, width, 16, 5, -1]
            assert cost(params) == pytest.approx(cost.model(params).error(x, y), rel=1e-12)


@pytest.mark.parametrize("method", [cacs, sga, memetic])
@pytest.mark.parametrize("inputs", [1, 2])
def test_units_change_nothing(method, inputs):
    x = np.column_stack([np.linspace(0, 1, 41), np.arange(41) % 5 / 4])[:, :inputs]
    y = 0.5 + 0.4 * np.sin(6 * x[:, 0])
    errors = []
    for x_unit, y_unit in [(1, 1), (2.0**-20, 1), (2.0**20, 1), (1, 2.0**-20)]:  # exact in floats
        cost = TuningProblem(x * x_unit, y * y_unit, rules=4)
        errors.append(method(cost, cost.bounds, max_evals=1500, seed=0).fun / y_unit**2)
    assert errors == pytest.approx([errors[0]] * 4, rel=1e-9)


def test_weights_and_words_are_never_dropped():
    x, rules = [0.2, 0.5], ([0, 1], [2, 2], [0, 10])
    alike = TakagiSugeno(*rules, weights=[3, 3])
    cost = TuningProblem(x, alike.predict(x), rules=2)
    assert cost(cost.params(alike)) == pytest.approx(0)
    with pytest.raises(ValueError, match="unequal weights"):
        cost.params(TakagiSugeno(*rules, weights=[1, 9]))
    with pytest.raises(ValueError, match="named sets"):
        cost.params(TakagiSugeno.from_rules({"x": {"low": 0, "high": 1}}, "IF x is low THEN y = 1"))
