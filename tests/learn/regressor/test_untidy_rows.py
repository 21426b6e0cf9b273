"""Copies, weights, many categories, wide tables and wild targets."""

import numpy as np
import pandas as pd
import pytest

from fuzzyrepro import TakagiSugenoRegressor as Regressor


def smooth(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 3))
    return X, 6 * np.sin(2 * X[:, 0]) + 4 * X[:, 1] ** 2 + rng.normal(0, 0.3, rows)


@pytest.mark.parametrize("columns", [1, 5])
def test_copies_of_noise_earn_no_rules(columns):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, columns)), rng.normal(size=60)
    copied = Regressor().fit(X.repeat(10, axis=0), y.repeat(10))
    assert copied.n_rules_ == 1
    assert str(copied) == str(Regressor().fit(X, y))


@pytest.mark.parametrize("discrete", [False, True])
def test_a_weight_acts_as_that_many_copies(discrete):
    X, y = (part.round() if discrete else part for part in smooth(200, 0))
    weights = np.random.default_rng(1).integers(0, 4, 200)
    copies = np.random.default_rng(2).permutation(np.repeat(np.arange(200), weights))
    weighted = Regressor().fit(X, y, sample_weight=weights)
    assert weighted.n_rules_ > 1
    assert np.array_equal(weighted.predict(X), Regressor().fit(X[copies], y[copies]).predict(X))


def test_weights_move_the_fit_and_their_size_does_not():
    X = np.linspace(0, 1, 200)[:, None].repeat(2, axis=0)
    y, weights = X[:, 0] + np.tile([0, 1], 200), np.tile([3.0, 1.0], 200)
    for scale in (1e-3, 1, 1e6):
        fitted = Regressor().fit(X, y, sample_weight=scale * weights)
        assert fitted.predict([[0.5]]) == pytest.approx(0.75, abs=0.02)


def test_rows_that_repeat_by_chance_are_evidence():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (3_000, 2))
    either = X[:, 0] ^ X[:, 1]
    assert Regressor().fit(X, either).score(X, either) > 0.999
    ratings = rng.binomial(4, 0.4 + 0.2 * either)
    assert Regressor().fit(X, ratings).score(X, 1.6 + 0.8 * either) > 0.95


def test_two_hundred_districts_print_once():
    rng = np.random.default_rng(0)
    district, x = np.tile(np.arange(200), 40), rng.uniform(-1, 1, 8_000)
    y = rng.normal(0, 3, 200)[district] + 2 * np.abs(x) + rng.normal(0, 0.3, 8_000)
    X = pd.DataFrame({"district": [f"d{d:03}" for d in district], "x": x})
    fitted = Regressor().fit(X[:6_000], y[:6_000])
    assert fitted.score(X[6_000:], y[6_000:]) > 0.98
    assert str(fitted).count("d123") == 1


def test_many_categories_that_mean_nothing_are_left_out():
    X, y = smooth(600, 0)
    table = pd.DataFrame(X, columns=[*"abc"]).assign(code=[f"c{i % 200}" for i in range(600)])
    assert "code" not in str(Regressor().fit(table, y))


@pytest.mark.parametrize("wild", [[200], [-1e9], [200, 150, -300]])
def test_wild_targets_are_left_out(wild):
    X, y = smooth(1_200, 0)
    y[: len(wild)] = wild
    with pytest.warns(UserWarning, match="far from all others"):
        fitted = Regressor().fit(X, y)
    assert fitted.score(*smooth(1_000, 1)) > 0.99


def test_high_targets_that_a_column_explains_are_kept():
    X, y = smooth(1_200, 0)
    table = pd.DataFrame(X, columns=[*"abc"]).assign(gold=np.arange(1_200) < 5)
    fitted = Regressor().fit(table, y + 200 * table["gold"])
    np.testing.assert_allclose(fitted.predict(table[:5]), y[:5] + 200, rtol=0.05)


def test_three_columns_among_five_hundred():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_200, 500))
    y = 3 * X[:, 7] - 2 * X[:, 200] + X[:, 499] + rng.normal(0, 0.6, 1_200)
    fitted = Regressor().fit(X[:200], y[:200])
    assert fitted.score(X[200:], y[200:]) > 0.96
    assert len(str(fitted).splitlines()) <= 10


def test_a_pure_interaction_in_a_wide_table():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1_600, 80))
    y = X[:, 40] * X[:, 77] + rng.normal(0, 0.05, 1_600)
    assert Regressor().fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.95


@pytest.mark.parametrize("sign", [1, -1])
def test_an_amount_keeps_its_sign(sign):
    X, y = smooth(300, 0)
    fitted = Regressor(max_rules=1).fit(X, sign * np.maximum(y, 0))
    assert (sign * fitted.predict(2 * X)).min() == 0


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("low", [3, 4])
def test_a_step_on_eight_rows(seed, low):
    X, y = np.arange(8.0)[:, None], np.where(np.arange(8) < low, 0.0, 10.0)
    fitted = Regressor(order=0, random_state=seed).fit(X, y)
    np.testing.assert_allclose(fitted.predict(X), y, atol=0.1)


def test_edits_are_refused():
    X, y = smooth(100, 0)
    fitted = Regressor().fit(X, y)
    text, predicted = str(fitted), fitted.predict(X)
    with pytest.raises(AttributeError):
        fitted.model_.outputs += 0.2
    with pytest.raises(TypeError):
        del fitted.rules_[0]
    with pytest.raises(AttributeError):
        fitted.rules_ = fitted.rules_[1:]
    with pytest.raises(TypeError):
        fitted.sets_["x1"]["low"] = 0, 0, 1, 2
    assert str(fitted) == text
    assert np.array_equal(fitted.predict(X), predicted)
