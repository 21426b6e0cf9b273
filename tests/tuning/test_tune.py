from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fuzzyrepro import TakagiSugeno, cacs, load, tune
from fuzzyrepro.models.words import Formula, Input, Rule

SAVED = Path(__file__).parents[1] / "learn" / "models"
X = np.random.default_rng(0).random((200, 2))


def rules(peaks=(0.1, 0.5, 0.9), numbers=(0, 0, 0, 0), x_unit=1, y_unit=1, x_shift=0):
    a, b, c, d = np.multiply(numbers, y_unit)
    peaks = np.multiply(peaks, x_unit) + x_shift
    sets = {"x": dict(zip(("low", "medium", "high"), peaks, strict=True)), "z": {}}
    text = f"""IF x is low THEN y = {a}
               IF x is medium THEN y = {b} {c:+} * z
               IF x is high THEN y = {d}"""
    return TakagiSugeno.from_rules(sets, text)


TRUTH = rules((0.2, 0.35, 0.7), (450, 470, -8, 440))
Y = TRUTH.predict(X)


def test_it_finds_the_rules_that_made_the_data():
    assert str(tune(rules(), X, Y)) == str(TRUTH)


def test_units_do_not_matter():
    start = rules(x_unit=1e-6, x_shift=1e-3)
    x = X * [1e-6, 1] + [1e-3, 0]
    assert np.abs(tune(start, x, Y * 1e9, max_evals=500).predict(x) / 1e9 - Y).max() < 1e-3


@pytest.mark.parametrize("tuner", [None, "sga", partial(cacs, ants=20)])
def test_on_a_cost_every_model_tried_has_its_words_in_order(tuner):
    start, tried = rules(numbers=(455, 460, 0, 450)), []

    def cost(model):
        tried.append(model)
        return model.error(X, Y)

    tuned = tune(start, cost=cost, tuner=tuner, max_evals=600, seed=1)
    assert len(tried) <= 600
    assert tuned.error(X, Y) < 0.25 * start.error(X, Y)
    for model in (*tried[::7], tuned):
        assert all(left[2] < right[1] for left, right in pairwise(model.sets["x"].values()))
        np.testing.assert_allclose(model.activations(X).sum(axis=1), 1)
        assert [rule.premise for rule in model.sentences] == [r.premise for r in start.sentences]
        assert [list(r.formula.slopes) for r in model.description.rules] == [[], ["z"], []]


def test_one_seed_gives_one_model():
    a, b, c = (str(tune(rules(), X, Y, tuner="cacs", max_evals=50, seed=s)) for s in (1, 1, 2))
    assert a == b != c


@pytest.mark.parametrize("tuner", ["memetic", "cacs", "sga"])
def test_it_is_never_worse_than_its_start(tuner):
    assert tune(TRUTH, X, Y, tuner=tuner, max_evals=50).description == TRUTH.description


def test_a_start_that_fails_the_simulation_is_left_behind():
    def cost(model):
        y = model.predict([0, 0])[0]
        return np.nan if y <= 0 else abs(y - 0.5)

    assert cost(tune(rules(), cost=cost, max_evals=200)) < 0.1


def test_rules_of_one_name_keep_one_formula_within_the_limits():
    x = Input("x", {"a": (None, None, 0, 1), "b": (0, 1, 2), "c": (1, 2, None, None)})
    stated = [Rule({"x": w}, Formula(0.5), name=n) for w, n in zip("abc", "pqp", strict=True)]
    start = TakagiSugeno.from_rules([x], stated, limits=(0, 1))
    tuned = tune(start, cost=lambda model: model.predict([-9, 1]) @ [-1, 1], max_evals=200)
    p, _, also_p = (rule.formula.constant for rule in tuned.description.rules)
    assert p == also_p == pytest.approx(1, abs=0.01)
    assert p <= 1


def test_a_regressor_with_categories_and_gaps():
    regressor, rows = load(SAVED / "gaps_order_0.json"), pd.read_csv(SAVED / "gaps_rows.csv")
    y = rows["gaps_order_1"]
    tuned = tune(regressor, rows, y, max_evals=300)
    assert tuned.error(rows, y) < 0.8 * regressor.model_.error(rows, y)
    assert tuned.description.inputs[-1] == regressor.model_.description.inputs[-1]


def test_a_model_that_gives_nan_where_no_rule_fires():
    sets, x = {"x": {"near": (0, 1, 2), "far": (1, 2, 3)}}, np.linspace(0.01, 2.99, 30)
    text = ["IF x is near THEN y = 0", "IF x is far THEN y = 1"]
    start = TakagiSugeno.from_rules(sets, text, otherwise=np.nan)
    assert tune(start, x, x**2, max_evals=300).error(x, x**2) < 0.2 * start.error(x, x**2)
    with pytest.raises(ValueError, match="no rule fires for row 0"):
        tune(start, x - 1, x)


def test_the_papers_form():
    x = np.linspace(0, 1, 50)
    start = TakagiSugeno([0, 0.5, 1], [1, 1, 1], [0, 0, 0])
    assert tune(start, x, np.abs(x - 0.3), max_evals=300).error(x, np.abs(x - 0.3)) < 1e-4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either X and y, or cost"),
        ({"X": X}, "either X and y, or cost"),
        ({"X": X, "y": Y, "cost": len}, "either X and y, or cost"),
        ({"X": X, "y": Y[1:]}, "200 rows"),
        ({"X": X[:0], "y": Y[:0]}, "no rows"),
        ({"X": X, "y": Y, "tuner": "adam"}, "tuner must be"),
        ({"cost": str, "tuner": "memetic"}, "needs X and y"),
        ({"cost": str}, "one number"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        tune(TRUTH, **options)
