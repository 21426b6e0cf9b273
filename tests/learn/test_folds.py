import numpy as np
import pandas as pd
import pytest

from fuzzyrepro import FuzzyRuleClassifier
from fuzzyrepro.learn.folds import assign_folds
from fuzzyrepro.learn.scoring import held_out


def folds_of(X, y, classes=True):
    return assign_folds(X, y, 4, np.random.default_rng(0), classes)


@pytest.mark.parametrize("classes", [True, False])
def test_copies_share_a_fold_in_any_units(classes):
    rng = np.random.default_rng(1)
    X, y = rng.random((60, 3)).repeat(10, axis=0), (np.arange(60) % 3 == 0).repeat(10)
    X[:10, 0] = np.nan
    folds = folds_of(X, y, classes)
    assert np.ptp(folds.reshape(60, 10), axis=1).max() == 0
    assert np.bincount(folds).tolist() == [150] * 4
    assert np.array_equal(folds, folds_of(X * 1e-6 + 3, y, classes))
    if classes:
        assert np.bincount(folds[y]).tolist() == [50] * 4


@pytest.mark.parametrize(("levels", "columns"), [(2, 1), (2, 12), (50, 1)])
def test_rows_that_have_to_repeat_are_no_copies(levels, columns):
    level = np.arange(1000) % levels
    folds = folds_of(np.tile(level[:, None], columns), level % 2)
    assert pd.Series(folds).groupby(level).nunique().min() > 1


def test_one_measurement_marks_copies_but_one_category_does_not():
    X, y = pd.DataFrame({"x": np.arange(60).repeat(10) / 7}), np.arange(60).repeat(10) % 2
    assert np.ptp(folds_of(X, y).reshape(60, 10), axis=1).max() == 0
    assert np.ptp(folds_of(X.astype("category"), y).reshape(60, 10), axis=1).min() > 0


def test_fewer_rows_than_folds_or_classes_of_one_row():
    assert sorted(folds_of([[1], [2], [3]], ["a", "b", "c"])) == [0, 1, 2]


def test_copies_of_coin_flips_earn_no_score_and_no_rules():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(60, 5)).repeat(10, axis=0)), rng.integers(2, size=60)
    model = FuzzyRuleClassifier().fit(X, y.repeat(10))
    assert model.n_rules_ <= 3
    assert held_out(model, X, pd.Series(y.repeat(10))).error == pytest.approx(0.5, abs=0.15)
