"""A scikit-learn regressor whose model is a few Takagi-Sugeno rules."""

from typing import Any

import numpy as np

from fuzzyrepro._checks import generator, one_of, whole_number
from fuzzyrepro.learn.old_formats import OldInputs, OldRules
from fuzzyrepro.learn.regressor.fitted import FittedRules
from fuzzyrepro.learn.regressor.inputs import (
    NUMBER,
    learn_inputs,
    list_inputs,
    standardise,
)
from fuzzyrepro.learn.regressor.training import SEARCH_ROWS, learn_rules
from fuzzyrepro.models.takagi_sugeno import TakagiSugeno
from fuzzyrepro.tuning.descent import one_thread, parts

MAX_RULES = 64
MAX_INPUTS = 2_000
MAX_CELLS = 25_000_000  # rows times inputs or rules; a larger table is sampled
MAX_VALUE = 1e150


class TakagiSugenoRegressor(FittedRules):
    """Predict a number with a few fuzzy rules, each of which has a formula of its own.

    Starting from a linear fit, it splits one rule after another for as long as cross-validation
    on the training rows improves, and then tunes the rules. If they overshoot on the held-out
    rows, they are drawn back towards the linear fit. A rule has at most four conditions, and a
    weight that says how far it prevails where others fire too. ``print(model)`` gives the whole
    model.

    The linear fit stays as a default rule that always fires at 0.001, so it answers where no
    other rule does. Predictions stay within the target's training range, widened by half its
    length on each side. A missing number counts as the column's median. Each category, and a
    missing value in a column that had some, is an input that is 0 or 1.

    Parameters
    ----------
    max_rules : int
        The most rules, up to 64, besides the default rule.
    order : {1, 0}
        1 for linear outputs; 0 for constant ones, with the mean as the default.
    tuner : {"memetic", "cacs", "sga"}
        What tunes the grown rules. "memetic" replaces whole rules and descends, as `memetic`
        does. The others only adjust sets and weights, and leave the outputs to least squares.
    random_state : int, Generator, RandomState or None
        The same int gives the same model on the same machine.

    Attributes
    ----------
    rules_ : list of Rule
        The rules, which print as sentences.
    n_rules_ : int
    model_ : TakagiSugeno
        The rules and then the default rule.

    Notes
    -----
    Tables are limited to 2,000 inputs, and values to a magnitude of 1e150. Rules are sought on
    10,000 random rows and differ in at most 24 inputs. They are then adjusted on all the rows,
    or on a random 25 million cells of a larger table.

    On a table of 50 to 1,000 rows and up to 100 inputs, boosted trees may clearly beat the rules
    in that cross-validation. The trees then label 800 made-up rows, each a mix of two training
    rows, and the rules learn from those too. The trees are no part of the model.

    Examples
    --------
    >>> X = np.linspace(-1, 1, 200)[:, None]
    >>> model = TakagiSugenoRegressor(max_rules=2).fit(X, np.abs(X[:, 0]))
    >>> model.predict([[-0.5], [0.8]]).round(1)
    array([0.5, 0.8])
    """

    def __init__(
        self, max_rules: int = 8, order: int = 1, tuner: str = "memetic", random_state: Any = 0
    ) -> None:
        self.max_rules = max_rules
        self.order = order
        self.tuner = tuner
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> "TakagiSugenoRegressor":
        """Learn rules from a table `X` and a numeric target `y`."""
        max_rules = whole_number("max_rules", self.max_rules, high=MAX_RULES)
        order = whole_number("order", self.order, low=0, high=1)
        one_of("tuner", self.tuner, ("memetic", "cacs", "sga"))
        rng = generator(self.random_state)
        matrix, y = self._fit_input(X, y)
        try:
            count = self._check_sizes(y)
        except ValueError:
            del self.columns_  # or the estimator would pass for a fitted one
            raise

        limits = np.array([y.min(), y.max()]) + np.ptp(y) * np.array([-0.5, 0.5])
        rows = rng.permutation(len(y))[: MAX_CELLS // max(count, max_rules)]
        matrix, y = matrix[rows], y[rows]
        (y_mean,), (y_unit,) = standardise(y[:, None], crisp=np.array([False]))
        with one_thread():
            inputs = learn_inputs(self.columns_, matrix[:SEARCH_ROWS], y[:SEARCH_ROWS])
            x, crisp = inputs.encode(matrix)[:, :-1], inputs.kinds != NUMBER
            del matrix
            mean, unit = standardise(x, crisp)
            genes = learn_rules(x, y, crisp, inputs.sources, max_rules, order, self.tuner, rng)

        centers, sharpness, log_weights, slopes, outputs = parts(genes)  # to the table's units
        centers, sharpness = mean + centers * unit, sharpness / unit
        exact = crisp & (sharpness > 0)
        centers[exact], sharpness[exact] = centers[exact].round(), 1.0
        slopes, outputs = slopes * (y_unit / unit), y_mean + outputs * y_unit
        settled = inputs.settled_by(centers, exact)  # these inputs' terms join the constant
        outputs -= np.sum(slopes * centers, axis=1, where=settled & ~exact)
        slopes[settled] = 0
        weights = np.array([float(f"{weight:.4g}") for weight in np.exp(log_weights)])  # as printed
        described = OldInputs(*(part.tolist() for part in vars(inputs).values()))
        arrays = centers, sharpness, slopes, outputs, limits, weights
        rules = OldRules(described, *(part.tolist() for part in arrays))
        self.model_ = TakagiSugeno.from_description(
            rules.in_words(self.columns_, self.target_name_)
        )
        return self

    def _check_sizes(self, y: np.ndarray) -> int:
        """Refuse a table past the limits. Return its number of inputs."""
        sizes = {f"column {c.name!r}": max(-c.low, c.high) for c in self.columns_}
        for name, size in {**sizes, "y": np.abs(y).max()}.items():
            if size > MAX_VALUE:
                raise ValueError(f"{name} reaches {size:g}, but the limit is {MAX_VALUE:g}")
        count = len(list_inputs(self.columns_))
        return whole_number("the number of inputs (numbers and categories)", count, 0, MAX_INPUTS)
