import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.tree import DecisionTreeRegressor

from fuzzyrepro import TakagiSugenoRegressor
from fuzzyrepro.learn.regressor.teacher import trees_do_better, with_made_up_rows


def stepped(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((rows, 4)), columns=list("abcd"))
    X["site"] = rng.choice(list("pqrst"), rows)
    y = 3 * (X.a > 0.4) * (X.b > 0.5) + 2 * (X.c > 0.7) - 2 * (X.site == "q") * (X.a < 0.6)
    return X, y + rng.normal(0, 0.3, rows)


def test_on_small_tables_with_steps_the_rules_beat_a_tree():
    X_new, y_new = stepped(2_000, 0)
    ratios = []
    for seed in (1, 2, 3):
        X, y = stepped(150, seed)
        rules = TakagiSugenoRegressor().fit(X, y)
        tree = DecisionTreeRegressor(max_leaf_nodes=25, random_state=0).fit(pd.get_dummies(X), y)
        of_tree = rmse(y_new, tree.predict(pd.get_dummies(X_new)))
        ratios.append(rmse(y_new, rules.predict(X_new)) / of_tree)
    assert np.mean(ratios) < 1


@pytest.mark.parametrize(("max_rules", "most"), [(3, 3), (64, 12)])
def test_made_up_rows_do_not_inflate_the_model(max_rules, most):
    assert TakagiSugenoRegressor(max_rules=max_rules).fit(*stepped(150, 1)).n_rules_ <= most


@pytest.mark.parametrize(
    ("rows", "shape", "taught"),
    [(200, np.sign, True), (200, np.zeros_like, False), (1_001, np.sign, False)],
)
def test_trees_teach_only_where_they_beat_a_line_on_a_small_table(rows, shape, taught):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 3))
    y = shape(x[:, 0]) + rng.normal(0, 0.1, rows)
    line = np.polynomial.Polynomial.fit(x[:, 0], y, 1)
    folds = [np.arange(rows) % 3 == k for k in range(3)]
    of_line = np.concatenate([(y - line(x[:, 0]))[held] for held in folds])
    assert trees_do_better(x, y, folds, of_line) == taught


def test_a_lead_on_one_row_is_no_reason_to_teach():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(200, 3)), rng.normal(size=200)
    folds = [np.arange(200) % 3 == k for k in range(3)]
    of_rules = np.concatenate([y[held] for held in folds])
    of_rules[0] = 30
    assert not trees_do_better(x, y, folds, of_rules)


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(0, 2**32), st.integers(2, 6))
def test_a_made_up_row_has_real_values_and_one_category(seed, categories):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.random(60), np.eye(categories)[rng.integers(categories, size=60)]])
    y = x[:, 0] + x[:, 1]
    longer, labels = with_made_up_rows(x, y, np.array([0] + [2] * categories), rng)
    assert np.array_equal(longer[:60], x)
    assert np.array_equal(labels[:60], y)
    assert np.isin(longer[:, 0], x[:, 0]).all()
    assert (longer[:, 1:].sum(axis=1) == 1).all()
    assert len(np.unique(longer, axis=0)) > 60
    assert rmse(labels, longer[:, 0] + longer[:, 1]) < 0.3 * y.std()
