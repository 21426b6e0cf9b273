"""Score an estimator on rows that it has not seen, beside a baseline that uses no input."""

import warnings
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import root_mean_squared_error

import fuzzyrepro
from fuzzyrepro._checks import Seed, generator, one_of, whole_number
from fuzzyrepro.learn.base import RuleEstimator
from fuzzyrepro.learn.folds import assign_folds

SPLITS = ("random", "last")
_FOLDS = 4
_SMALL = 1000  # rows; up to here, each quarter is held out in turn


@dataclass(frozen=True)
class HeldOut:
    """Errors on held-out rows: the share misclassified, or the RMSE.

    Attributes
    ----------
    error : float
        That of the rules.
    baseline : float
        That of always answering the commonest class, or the mean, of the training rows.
    rows : DataFrame
        The `actual`, `predicted` and `baseline` value of each held-out row.
    classification : bool
    split : {"random", "last"}
    """

    error: float
    baseline: float
    rows: pd.DataFrame
    classification: bool
    split: str

    def __str__(self) -> str:
        if self.classification:
            score = f"accuracy {1 - self.error:.1%}"
            baseline = f"{1 - self.baseline:.1%}, from always answering the commonest class"
        else:
            score = f"RMSE {self.error:.4g}"
            baseline = f"{self.baseline:.4g}, from always answering the mean"
        split = "These are the table's last rows."
        if self.split == "random":
            split = (
                "The split is random. For rows in time order, pass --split last (Python: split=)."
            )
        text = (
            f"Held-out {score}, on {len(self.rows):,} rows, each predicted by rules that were "
            f"learned without it.\n{split}\nBaseline: {baseline}."
        )
        return text + "\nThe rules do no better than the baseline." * (self.error >= self.baseline)


def estimator_for(task: str, max_rules: int | None = None, seed: int = 0) -> RuleEstimator:
    """Return the unfitted estimator for "classification" or "regression"."""
    name = "FuzzyRuleClassifier" if task == "classification" else "TakagiSugenoRegressor"
    model = getattr(fuzzyrepro, name)(random_state=whole_number("seed", seed, low=0))
    if max_rules is not None:
        model.set_params(max_rules=whole_number("max_rules", max_rules))
    return model


def held_out(
    model: RuleEstimator, X: pd.DataFrame, y: pd.Series, seed: Seed = 0, split: str = "random"
) -> HeldOut:
    """Refit copies of `model` on three quarters of the rows, and score the rest.

    Parameters
    ----------
    model : estimator
    X : DataFrame
    y : Series
    seed : int or Generator
    split : {"random", "last"}
        Random quarters have the same mix of classes, and keep copies of a row together. Up to
        1,000 rows, each is held out in turn. For rows in time order, hold out the last quarter.
    """
    one_of("split", split, SPLITS)
    X, y, classes = pd.DataFrame(X), pd.Series(y), is_classifier(model)
    if split == "last":
        tests = [np.arange(len(y)) >= len(y) - ceil(len(y) / _FOLDS)]
    else:
        folds = assign_folds(X, y, _FOLDS, generator(seed), classes)
        tests = [folds == fold for fold in (np.unique(folds) if len(y) <= _SMALL else [0])]
    constant = DummyClassifier() if classes else DummyRegressor()

    def predictions(estimator: BaseEstimator, test: np.ndarray) -> np.ndarray:
        return clone(estimator).fit(X[~test], y[~test]).predict(X[test])

    def error(guess: pd.Series) -> float:
        actual = rows["actual"]
        return float(
            np.mean(guess != actual) if classes else root_mean_squared_error(actual, guess)
        )

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of unseen categories
        rows = pd.concat(
            y[test]
            .to_frame("actual")
            .assign(predicted=predictions(model, test), baseline=predictions(constant, test))
            for test in tests
        ).sort_index()
    return HeldOut(error(rows["predicted"]), error(rows["baseline"]), rows, classes, split)
