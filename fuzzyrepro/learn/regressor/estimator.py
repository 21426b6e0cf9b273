"""A scikit-learn regressor whose model is a few Takagi-Sugeno rules."""

from typing import Any

import numpy as np

from fuzzyrepro._checks import generator, one_of, whole_number
from fuzzyrepro.learn.copies import Sample
from fuzzyrepro.learn.regressor.encoding import count_inputs
from fuzzyrepro.learn.regressor.fitted import FittedRules
from fuzzyrepro.learn.regressor.sample import draw
from fuzzyrepro.learn.regressor.training import Settings, learn
from fuzzyrepro.learn.regressor.wording import Wording
from fuzzyrepro.learn.targets import encode_weights
from fuzzyrepro.tuning.descent import one_thread

MAX_RULES = 64
MAX_INPUTS = 2_000
MAX_ROWS = 100_000
MAX_CELLS = 10_000_000  # rows times inputs
MAX_VALUE = 1e150


class TakagiSugenoRegressor(FittedRules):
    """Predict a number with a few fuzzy rules, each of which has a short formula.

    Each word, such as "age is low", means one trapezoid in all rules. A column has up to five
    words, which sum to 1. Starting from a linear fit, each step splits a rule in two at the
    border between two words, or adds a new pair of rules. Cross-validation on the training rows
    says when to stop: a rule has to save about 2% of the squared error. The rules' firings have
    the same sum on every row. ``print(model)`` gives the whole model.

    Parameters
    ----------
    max_rules : int
        The most rules, up to 64.
    order : {1, 0}
        1 for linear formulas; 0 for constants.
    tuner : {"memetic", "cacs", "sga"}
        What adjusts the words of the grown rules, while least squares gives the formulas.
        "memetic" lets each border jump, descends, and keeps what is clearly better.
    random_state : int, Generator, RandomState or None
        The same int gives the same model on the same machine.
    max_conditions : int
        The most conditions in one rule.

    Attributes
    ----------
    model_ : TakagiSugeno
        What is printed, saved, exported and predicted with. It cannot be changed in place.
    rules_ : tuple
        The rules, which print as sentences.
    n_rules_ : int
    sets_ : dict
        The trapezoid (a, b, c, d) of each word, by column. The outer two end at infinity.

    Notes
    -----
    A missing number counts as the column's median, and gets an input of its own that is 0 or 1.
    So does each of up to 12 categories. A column with more becomes one number, by a table.

    A number is held within its training range, widened by half on each side, or less if it has
    far outliers. So is the prediction, which never takes a sign that the target did not have.
    Up to one target in 200 is left out, with a warning, if it lies three times as far from the
    median as all the others and no column accounts for that.

    Breakpoints and coefficients are rounded in the table's units. So other units change a
    prediction a little, typically by 1% of its error.

    Tables are limited to 2,000 inputs, and values to a magnitude of 1e150. The rules differ in at
    most 24 inputs. They are learned from at most 100,000 random rows or 10 million cells.

    Examples
    --------
    >>> X = np.linspace(-1, 1, 200)[:, None]
    >>> model = TakagiSugenoRegressor(max_rules=2).fit(X, np.abs(X[:, 0]))
    >>> model.predict([[-0.5], [0.8]]).round(1)
    array([0.5, 0.8])
    """

    def __init__(
        self,
        max_rules: int = 16,
        order: int = 1,
        tuner: str = "memetic",
        random_state: Any = 0,
        max_conditions: int = 4,
    ) -> None:
        self.max_rules = max_rules
        self.order = order
        self.tuner = tuner
        self.random_state = random_state
        self.max_conditions = max_conditions

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "TakagiSugenoRegressor":
        """Learn rules from a table `X` and a numeric target `y`.

        A row's `sample_weight` acts as that many copies of it.
        """
        one_of("tuner", self.tuner, ("memetic", "cacs", "sga"))
        settings = Settings(
            whole_number("max_rules", self.max_rules, high=MAX_RULES),
            whole_number("max_conditions", self.max_conditions),
            whole_number("order", self.order, low=0, high=1),
            self.tuner,
        )
        rng = generator(self.random_state)
        matrix, y = self._fit_input(X, y)
        try:
            given = Sample(matrix, y, encode_weights(sample_weight, len(y)))
            most = min(MAX_ROWS, MAX_CELLS // self._check_sizes(y))
            sample = draw(given, self.columns_, most, rng)
            with one_thread():
                encoding, fit = learn(sample, self.columns_, settings, rng)
                self.model_ = Wording(encoding, fit, self.columns_, self.target_name_).model
        except BaseException:
            del self.columns_  # or the estimator would pass for a fitted one
            raise
        return self

    def _check_sizes(self, y: np.ndarray) -> int:
        """Refuse a table past the limits. Return its number of inputs."""
        sizes = {f"column {c.name!r}": max(-c.low, c.high) for c in self.columns_}
        for name, size in {**sizes, "y": np.abs(y).max()}.items():
            if size > MAX_VALUE:
                raise ValueError(f"{name} reaches {size:g}, but the limit is {MAX_VALUE:g}")
        count = count_inputs(self.columns_)
        return whole_number("the number of inputs (numbers and categories)", count, 0, MAX_INPUTS)
