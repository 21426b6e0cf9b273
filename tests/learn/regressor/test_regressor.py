import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from fuzzyrepro import TakagiSugenoRegressor, datasets, load
from fuzzyrepro.learn.regressor import estimator as limits
from fuzzyrepro.learn.regressor import training
from fuzzyrepro.learn.regressor.formulas import Gram, Penalty
from fuzzyrepro.learn.regressor.ramps import tune
from fuzzyrepro.learn.regressor.tree import Rows, Tree

OPTIONS = [{"order": o, "tuner": t} for o in (0, 1) for t in ("memetic", "cacs", "sga")]


def mixed_table(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "temp": rng.uniform(0, 30, rows),
            "year": rng.integers(1990, 2020, rows),
            "site": rng.choice(["north", "south", "west"], rows),
            "wet": rng.random(rows) < 0.4,
        }
    )
    y = np.abs(X["temp"] - 12) * np.where(X["site"] == "west", -1, 1) + 4 * X["wet"]
    X.loc[::15, "year"] = np.nan
    return X, (y + 0.2 * X["year"].fillna(2040) + rng.normal(0, 0.3, rows)).rename("load")


@pytest.fixture(scope="module")
def model():
    return TakagiSugenoRegressor().fit(*mixed_table(400, 0))


@parametrize_with_checks([TakagiSugenoRegressor(max_rules=3)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_learns_from_text_booleans_and_gaps(model):
    X, y = mixed_table(400, 1)
    assert rmse(y, model.predict(X)) < 0.5
    assert 2 <= model.n_rules_ == len(model.rules_) <= 16


def test_concrete():
    X, y = datasets.concrete()
    held = np.random.default_rng(0).random(len(y)) < 0.25
    assert rmse(y[held], TakagiSugenoRegressor().fit(X[~held], y[~held]).predict(X[held])) < 6.5


def test_one_row_a_batch_and_a_loaded_model_agree(model, tmp_path):
    X, _ = mixed_table(5_000, 3)
    model.save(tmp_path / "model.json")
    loaded, batch = load(tmp_path / "model.json"), model.predict(X)
    assert np.array_equal(loaded.predict(X), batch)
    assert all(model.predict(X.iloc[[k]])[0] == batch[k] for k in (0, 7, 4_999))
    assert str(loaded) == str(model)


def test_explain_adds_up(model):
    X, _ = mixed_table(30, 4)
    X.loc[0, "temp"] = 1e6
    lines = model.explain(X)
    np.testing.assert_allclose(lines.groupby("row")["adds"].sum(), model.predict(X))
    assert set(lines.loc[lines["rule"] > 0, "text"]) <= {str(rule) for rule in model.rules_}


@pytest.mark.parametrize("options", OPTIONS)
def test_gaps_and_far_values_get_sensible_answers(options):
    x = np.array([[0.0], [1], [2], [8], [9], [10]])
    fitted = TakagiSugenoRegressor(**options).fit(x, 100 + x[:, 0])
    middle, below, far = fitted.predict([[5], [-1], [1e6]])
    assert 95 <= below <= middle <= far <= 115


@pytest.mark.parametrize("options", OPTIONS)
def test_degenerate_columns(options):
    X = np.column_stack([[0, 0, 0, 1, 2, 3], np.full(6, 7.0), np.full(6, np.nan)])
    fitted = TakagiSugenoRegressor(**options).fit(X, [0, 0, 0, 1, 4, 9])
    assert np.isfinite(fitted.predict(X)).all()


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [([[1.0]], [3.0], 3), (np.ones((9, 2)), range(9), 4), (np.eye(20), np.full(20, 0.1), 0.1)],
)
def test_with_nothing_to_learn_it_gives_the_mean(X, y, expected, tmp_path):
    TakagiSugenoRegressor().fit(X, y).save(tmp_path / "model.json")
    fitted = load(tmp_path / "model.json")
    assert fitted.predict(X) == pytest.approx(expected)
    assert fitted.explain(X).groupby("row")["adds"].sum().tolist() == pytest.approx(
        [expected] * len(y)
    )


def bent(rows, seed, inputs=2):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, inputs))
    return X, np.abs(X[:, -1]) + 0.5 * X[:, 0] + rng.normal(0, 0.05, rows)


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.integers(-30, 30), st.integers(-30, 30), st.floats(-300, 300))
def test_units_do_not_matter(x_power, y_power, shift):
    X, y = bent(120, 0)
    expected = TakagiSugenoRegressor(max_rules=3).fit(X, y).predict(1.2 * X)
    units, y_unit = np.array([1.8 * 10.0**x_power, 2.54]), 10.0**y_power
    other = TakagiSugenoRegressor(max_rules=3).fit((X + shift) * units, (y - shift) * y_unit)
    converted = other.predict((1.2 * X + shift) * units) / y_unit + shift
    assert rmse(converted, expected) < 0.1 * 0.05  # they round differently; the noise is 0.05


@pytest.mark.parametrize("options", OPTIONS)
def test_every_option_learns_a_bend(options):
    fitted = TakagiSugenoRegressor(max_rules=8, **options).fit(*bent(150, 0))
    X, y = bent(500, 1)
    assert rmse(y, fitted.predict(X)) < 0.1  # a line leaves 0.29
    assert f"order={options['order']}" in repr(fitted.model_)


def test_two_rules_find_two_straight_pieces():
    X = np.linspace(-1, 1, 200)[:, None]
    y = np.abs(X[:, 0])
    assert rmse(y, TakagiSugenoRegressor(max_rules=2).fit(X, y).predict(X)) < 0.005


def test_an_interaction_in_a_small_table():
    X = pd.DataFrame({"a": np.linspace(0, 1, 80), "s": ["a", "b"] * 40})
    y = np.abs(X["a"] - 0.5) * np.where(X["s"] == "a", 1, -1)
    assert TakagiSugenoRegressor().fit(X, y).score(X, y) > 0.97


def test_a_rule_has_no_term_that_its_own_conditions_settle():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.random(300), "s": rng.choice(list("pqrs"), 300)})
    y = X["a"] * np.where(X["s"] == "p", 4, -1) + X["s"].map({"p": 0, "q": 1, "r": 3, "s": 7})
    fitted = TakagiSugenoRegressor().fit(X, y + rng.normal(0, 0.05, 300))
    assert rmse(y, fitted.predict(X)) < 0.03
    on_one_category = [rule for rule in fitted.rules_ if re.search('s is "[pqrs]', rule.premise)]
    assert on_one_category
    assert not any("[s is" in rule.conclusion for rule in on_one_category)


def test_steps_are_fitted_nearly_as_well_as_by_a_tree():
    rng = np.random.default_rng(0)
    X = rng.random((5_000, 4))
    y = 3 * (X[:, 0] > 0.3) + 2 * (X[:, 1] > 0.6) * (X[:, 2] < 0.5) + rng.normal(0, 0.3, len(X))
    ours, tree = (
        rmse(y[2_000:], m.fit(X[:2_000], y[:2_000]).predict(X[2_000:]))
        for m in (TakagiSugenoRegressor(), DecisionTreeRegressor(max_leaf_nodes=25, random_state=0))
    )
    assert ours < 1.1 * tree


def test_many_rows_buy_no_spare_rules():
    assert TakagiSugenoRegressor().fit(*bent(4_000, 0)).n_rules_ <= 3


def test_an_outlier_gets_no_rule_of_its_own():
    X, y = bent(300, 0)
    y[7] += 1.5
    assert TakagiSugenoRegressor().fit(X, y).predict(X[7:8])[0] < y[7] - 1


def test_a_linear_table_gets_a_line_that_reaches_past_the_data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2_200, 6))
    y = X @ np.arange(6) + rng.normal(0, 0.1, len(X))
    ours, line = (m.fit(X[:200], y[:200]) for m in (TakagiSugenoRegressor(), LinearRegression()))
    assert rmse(y[200:], ours.predict(X[200:])) < 1.05 * rmse(y[200:], line.predict(X[200:]))


def test_a_mistyped_training_value_does_little_harm():
    X, y = bent(300, 0)
    X[5, 0] = 1e9
    X_new, y_new = bent(500, 1)
    assert rmse(y_new, TakagiSugenoRegressor().fit(X, y).predict(X_new)) < 0.1


def test_wide_and_long_tables(monkeypatch):
    monkeypatch.setattr(training, "REHEARSAL_ROWS", 400)
    monkeypatch.setattr(limits, "MAX_ROWS", 1_000)
    fitted = TakagiSugenoRegressor(max_rules=2).fit(*bent(1_500, 0, inputs=60))
    X, y = bent(500, 1, inputs=60)
    assert rmse(y, fitted.predict(X)) < 0.1


@pytest.mark.parametrize(
    "options",
    [{"max_rules": 0}, {"max_rules": 65}, {"order": 2}, {"max_conditions": 0}, {"tuner": "adam"}],
)
def test_bad_settings(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        TakagiSugenoRegressor(**options).fit(*bent(20, 0))


@pytest.mark.parametrize(
    ("X", "cause"), [([[1e200], [0]], "'x1' reaches"), (np.eye(2).repeat(1_001, 1), "2,000")]
)
def test_tables_past_the_limits(X, cause):
    refused = TakagiSugenoRegressor()
    with pytest.raises(ValueError, match=cause):
        refused.fit(X, [0, 1])
    with pytest.raises(NotFittedError):
        refused.predict(X)


@pytest.mark.parametrize("seed", range(6))
def test_each_word_has_one_meaning(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.gamma(2, 10.0 ** rng.integers(-2, 4, 3), (500, 3)), columns=[*"abc"])
    a, b, c = (X / X.mean()).T.to_numpy()
    y = np.sin(3 * a) + np.minimum(b, 1) * np.cos(2 * c) + rng.normal(0, 0.05, 500)
    most = 1 + seed % 3
    fitted = TakagiSugenoRegressor(max_conditions=most).fit(X, y)
    assert min(most, 2) <= max(len(rule.conditions) for rule in fitted.rules_) <= most
    fired = fitted.model_.activations(3 * X - X.mean()).sum(axis=1)
    np.testing.assert_allclose(fired, max(round(fired[0]), 1))
    for name, sets in fitted.sets_.items():
        order = ["very low", "low", "medium", "high", "very high"]
        assert list(sets) == [word for word in order if word in sets]
        corners = list(sets.values())
        assert all(left[2:] == right[:2] for left, right in pairwise(corners))  # they sum to 1
        points = [point for one in corners[1:] for point in one[:2]]
        assert points == sorted(points)
        assert X[name].min() <= points[0] and points[-1] <= X[name].max()
        assert all(point == float(f"{point:.5g}") for point in points)


@pytest.mark.parametrize("order", [0, 1])
def test_separate_bends_add_up(order):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1_500, 5))
    y = np.abs(X).sum(axis=1) + rng.normal(0, 0.05, 1_500)
    fitted = TakagiSugenoRegressor(order=order).fit(X[:600], y[:600])
    assert rmse(y[600:], fitted.predict(X[600:])) < 0.07


def test_flags_have_their_own_words():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.random(600), "wet": rng.integers(0, 2, 600)})
    X["soil"] = rng.choice(["clay", "loam", "sand", "silt"], 600)
    slope = X["soil"].map({"clay": 5, "loam": -5, "sand": 0, "silt": 1}) * (1 + 2 * X["wet"])
    fitted = TakagiSugenoRegressor().fit(X, slope * X["a"] + rng.normal(0, 0.1, 600))
    assert list(fitted.sets_["wet"]) == ["0", "1"]
    assert set(fitted.sets_) <= set(X)
    assert any("soil is not" in rule.premise for rule in fitted.rules_)
    for rule in fitted.rules_:
        assert not ('soil is "' in rule.premise and "soil is not" in rule.premise)


@pytest.mark.parametrize("tuner", ["memetic", "cacs", "sga"])
def test_each_tuner_finds_a_border_that_was_put_wrong(tuner):
    x = np.linspace(-2, 2, 300)
    rows = Rows(np.vstack([np.ones(300), x]), np.clip(x, 0, 1), np.ones(300))
    tree = Tree.root(rows).with_ramp(1, -0.6, 0.7).split(0, 0, rows).with_terms([], np.arange(0))
    fit = tune(Gram(tree, rows).fit(Penalty(1e-3)), rows, tuner, np.random.default_rng(0))
    np.testing.assert_allclose(fit.tree.ends, [[0, 1]], atol=0.06)
