"""A column means the same in a file, a DataFrame and an array, at fit and at predict."""

import warnings

import numpy as np
import pandas as pd
import pytest

from fuzzyrepro import FuzzyRuleClassifier, TakagiSugenoRegressor, load, read_table
from fuzzyrepro.cli import main
from fuzzyrepro.learn.columns import OTHER, learn_columns
from fuzzyrepro.learn.examples import read_examples

ESTIMATORS = [FuzzyRuleClassifier, TakagiSugenoRegressor]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fitted_on_file(**columns):
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    assert main(["fit", "t.csv", "--target", "y", "--model", "m.json"]) == 0
    return load("m.json")


def test_a_flag_matches_in_every_spelling():
    flag = np.arange(60) % 3 == 0
    y = np.where(flag, "yes", "no")
    model = fitted_on_file(flag=[*np.where(flag, "TRUE", "FALSE"), None], y=[*y, "no"])
    for cells in (flag, flag * 1.0, flag * 1, (flag * 1.0).astype(str), flag.astype(object)):
        assert model.score(pd.DataFrame({"flag": cells}), y) == 1
    of_numbers = FuzzyRuleClassifier().fit(pd.DataFrame({"flag": flag * 1}), y)
    assert of_numbers.score(read_table("t.csv")[:60], y) == 1


def test_postal_codes_match_as_integers_or_say_why_not():
    codes, y = ["01731", "10115", "04109"] * 20, ["a", "b", "b"] * 20
    model = fitted_on_file(code=codes, y=y)
    assert pd.read_csv("t.csv")["code"].dtype == np.int64
    assert model.score(pd.read_csv("t.csv"), y) == 1
    columns, _ = learn_columns([["007"], ["7"], ["250.0"]])
    assert columns.encode([["7"], ["250.00"]]).tolist() == [[2], [OTHER]]
    with pytest.raises(ValueError, match="'7', which stands for several categories"):
        columns.encode([[7]])


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_dates_are_dates_everywhere(estimator, capsys):
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=200, freq="3D")})
    model = estimator().fit(X, (X["day"] > "2020-09-15") * 1)
    assert "2020-09-" in str(model)
    model.save("m.json")
    assert str(load("m.json")) == str(model)
    X.to_excel("t.xlsx", index=False)
    X.to_csv("t.csv", index=False, date_format="%d/%m/%Y")
    for file in ("t.xlsx", "t.csv"):
        assert np.array_equal(model.predict(read_table(file)), model.predict(X))
        assert main(["predict", "m.json", file]) == 0
        written = np.array(capsys.readouterr().out.split()[1:], float)
        assert written == pytest.approx(model.predict(X))
    for cell in (43831, "01/02/2020"):
        with pytest.raises(ValueError, match="no clear date"):
            model.predict(pd.DataFrame({"day": [cell]}))


def test_dates_are_refused_in_place_of_numbers():
    with pytest.raises(ValueError, match="should hold numbers"):
        learn_columns([[1.5], [2.5]])[0].encode(np.array([["2020-01-01"]], "datetime64[s]"))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_used_column_that_is_empty_or_unseen_is_named(estimator, capsys):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"t": rng.random(200), "town": rng.choice(["a", "b"], 200), "idle": 1.0})
    model = estimator().fit(X, (X["t"] > 0.5) + 2 * (X["town"] == "a"))
    model.save("m.json")
    for name, value in [("t", np.nan), ("town", np.nan), ("town", "Rome")]:
        with pytest.warns(UserWarning, match=f"rules use column '{name}'"):
            model.predict(X.assign(**{name: value}))
        X.assign(**{name: value}).to_csv("t.csv", index=False)
        assert main(["predict", "m.json", "t.csv"]) == 0
        assert f"rules use column '{name}'" in capsys.readouterr().err
    with warnings.catch_warnings(action="error"):
        model.predict(X.assign(idle=np.nan, t=X["t"].shift()))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_names_on_one_side_only_get_the_warning_of_scikit_learn(estimator):
    X, y = pd.DataFrame({"t": [0, 1, 2, 8, 9, 10]}), [0, 0, 0, 1, 1, 1]
    with pytest.warns(UserWarning, match="X does not have valid feature names, but"):
        estimator().fit(X, y).predict(X.to_numpy())
    with pytest.warns(UserWarning, match="X has feature names, but .* without feature names"):
        estimator().fit(X.to_numpy(), y).predict(X)


def mixed_table(seed):
    rng, n = np.random.default_rng(seed), 120
    X = pd.DataFrame(
        {
            "t": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n).round(4)),
            "n": rng.integers(40, size=n),
            "wet": rng.random(n) < 0.5,
            "code": rng.choice(["007", "010", "123"], n),
        }
    )
    y = X["t"].fillna(0) + X["n"] / 20 + X["wet"] + (X["code"] == "007") + rng.normal(0, 0.1, n)
    return X, y.round().clip(1, 4).astype(int)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("seed", range(3))
def test_file_dataframe_and_array_give_the_same_predictions(estimator, seed):
    X, y = mixed_table(seed)
    X.assign(y=y).to_csv("t.csv", index=False, sep=";", decimal=",")
    X.assign(y=y).to_excel("t.xlsx", index=False)
    expected = estimator().fit(X, y).predict(X)
    assert len(set(expected)) > 2
    for same in (read_examples("t.csv").X, read_examples("t.xlsx").X, X.to_numpy()):
        assert np.array_equal(estimator().fit(same, y).predict(same), expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_change_of_units_changes_nothing(seed):
    X, y = mixed_table(seed)
    other = X.assign(t=X["t"] * 1e-6, n=X["n"] * 1000)
    first, second = (FuzzyRuleClassifier().fit(x, y).predict_proba(x) for x in (X, other))
    np.testing.assert_allclose(first, second, atol=1e-4)
    first, second = (TakagiSugenoRegressor().fit(x, y).predict(x) for x in (X, other))
    np.testing.assert_allclose(first, second, atol=1e-4)
