"""A classifier whose whole model is a few short rules in words."""

from functools import partial
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import ClassifierMixin

from fuzzyrepro._checks import Seed, generator, one_of, whole_number
from fuzzyrepro.learn.base import RuleEstimator
from fuzzyrepro.learn.classifier.clauses import Clause, Ramp, add_up, membership, variables
from fuzzyrepro.learn.classifier.exported import as_system
from fuzzyrepro.learn.classifier.stored import StoredRules
from fuzzyrepro.learn.classifier.training import SAMPLE_ROWS, train
from fuzzyrepro.learn.classifier.wording import Rule, spell_scores, whole
from fuzzyrepro.learn.columns import Column
from fuzzyrepro.learn.copies import Sample, separate_cases
from fuzzyrepro.learn.plots import Condition
from fuzzyrepro.learn.targets import encode_weights
from fuzzyrepro.models.formats.system import System
from fuzzyrepro.models.samples import as_numbers
from fuzzyrepro.models.words import Frozen
from fuzzyrepro.tuning.descent import one_thread

MAX_RULES = 500
MAX_CONDITIONS = 20
MAX_CLASSES = 200
MAX_COLUMNS = 25_000


class FuzzyRuleClassifier(ClassifierMixin, RuleEstimator):
    """Classify with a few short fuzzy rules that add points to classes.

    A rule fires to the product of its conditions' memberships, and adds that share of its
    points to one or a few classes. The class with the highest total wins, and the softmax of
    the totals gives the probabilities. Where no rule fires, the base scores decide.
    ``print(model)`` shows all of this, with the very numbers that `predict` uses.

    Each column of numbers has one partition of up to 9 sets, which all rules share, and whose
    peaks training shifts to where the rules need them. A missing number counts as its column's
    median, and a rule may also ask whether it is missing. Text and boolean columns are
    categories, and one that training did not see matches none. A column of more than 12
    categories also gives numbers: each category's share of a class, printed as a table.

    Training takes at most 200 classes and 25,000 columns. From a table of more than 200,000
    rows it draws a sample of about that size, which keeps the rows of rare classes.

    Parameters
    ----------
    max_rules : int
        The most rules, up to 500. Training stops sooner when further rules do not help on
        training rows that it holds out.
    max_conditions : int
        The most conditions in one rule, up to 20.
    random_state : int, Generator, RandomState or None
        Chooses the held-out rows, and the sample of a large table. One seed gives one model on
        one machine; another CPU rounds differently, and may end with other rules.
    class_weight : dict, "balanced" or None
        A factor on the weights of each class's rows. "balanced" gives the classes equal weight.

    Attributes
    ----------
    rules_ : tuple of Rule
        The rules, weightiest first. Each has `conditions` and `scores`, and prints as a sentence.
        Like all that was learned, they cannot be edited.
    n_rules_ : int
        Their number.
    points_ : ndarray, rules x classes
        The points that each rule adds when it fires fully.
    intercept_ : ndarray
        Each class's base score.
    partitions_ : dict
        The `Partition` of each number that the rules use, by name.
    feature_importances_ : ndarray
        Each column's share of the points, where a rule's are split among its conditions.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> X = pd.DataFrame({"temp": [0, 1, 2, 8, 9, 10]})
    >>> model = FuzzyRuleClassifier().fit(X, ["cold"] * 3 + ["hot"] * 3)
    >>> model.n_rules_, model.predict(pd.DataFrame({"temp": [3, 40]})).tolist()
    (1, ['cold', 'hot'])
    """

    _STORED_AS = "FuzzyRuleClassifier"

    def __init__(
        self,
        max_rules: int = 25,
        max_conditions: int = 4,
        random_state: Seed | np.random.RandomState = 0,
        class_weight: dict[Any, float] | str | None = None,
    ) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.random_state = random_state
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the rules from an array or DataFrame `X` and labels `y` of any type.

        A row's `sample_weight` acts as that many copies of it. Copies count for more in the loss,
        but are never held out against each other.
        """
        max_rules = whole_number("max_rules", self.max_rules, high=MAX_RULES)
        max_conditions = whole_number("max_conditions", self.max_conditions, high=MAX_CONDITIONS)
        rng = generator(self.random_state)
        matrix, labels = self._fit_input(X, y)
        columns = self.columns_
        del self.columns_  # so that a failure leaves the model unfitted, not half replaced
        whole_number("The number of classes in y", len(self.classes_), high=MAX_CLASSES)
        whole_number("The number of columns in X", len(columns), high=MAX_COLUMNS)
        weights = encode_weights(sample_weight, len(labels))
        weights /= min(1, weights[weights > 0].mean())  # weights that sum to 1 are still rows
        factors = self._class_factors(np.bincount(labels, weights))
        given = Sample(matrix, labels, weights * (factors > 0)[labels])
        matrix, labels, weights = separate_cases(given, columns, SAMPLE_ROWS)
        present, codes = np.unique(labels, return_inverse=True)
        self.classes_ = self.classes_[present]  # a class with no weight is as if it had no rows
        cases, names = Sample(matrix, codes, weights * factors[labels]), [*map(str, self.classes_)]
        with one_thread():
            self._adopt(*train(cases, columns, names, max_rules, max_conditions, rng))
        self.columns_ = columns
        return self

    @property
    def rules_(self) -> tuple[Rule, ...]:
        rules = []
        for row, premise in zip(self.points_, self._premises, strict=True):
            scored = [k for k in np.argsort(-row, kind="stable") if row[k]]
            scores = zip(self.classes_[scored].tolist(), row[scored].tolist(), strict=True)
            rules.append(Rule(premise, Frozen(scores)))
        return tuple(rules)

    @property
    def n_rules_(self) -> int:
        return len(self.points_)

    @property
    def points_(self) -> np.ndarray:
        return self._read_only_points()[1:]

    @property
    def intercept_(self) -> np.ndarray:
        return self._read_only_points()[0]

    @property
    def partitions_(self) -> Frozen:
        return Frozen({v.name: v.partition for v in variables(self._premises)})

    @property
    def feature_importances_(self) -> np.ndarray:
        sums = np.zeros(self.n_features_in_)
        for row, premise in zip(self.points_, self._premises, strict=True):
            for clause in premise:
                sums[clause.column] += np.ptp(row) / len(premise)
        return sums / (sums.sum() or 1)

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the highest total in each row; in a tie, the first."""
        winners, no_totals = [], np.empty((0, 0))
        for block in self._predict_blocks(X):
            winners.append(np.empty(len(block), np.int64))
            add_up(self._widened(block), *self._compiled, self._points, no_totals, winners[-1])
        return self.classes_.take(np.concatenate(winners))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the softmax of the totals, as rows x classes."""
        return softmax(self._totals(self._predict_input(X), self._points), axis=1)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the totals as rows x classes; for two classes, the second less the first."""
        totals = self._totals(self._predict_input(X), self._points)
        return totals[:, 1] - totals[:, 0] if len(self.classes_) == 2 else totals

    def activations(self, X: Any) -> np.ndarray:
        """Return how far each rule fires, as rows x rules."""
        matrix = self._predict_input(X)
        return self._totals(matrix, np.eye(self.n_rules_ + 1, self.n_rules_, -1))

    def explain(self, X: Any) -> pd.DataFrame:
        """Say which rules fired for each row, and how much each added to each class.

        Returns
        -------
        DataFrame
            The columns `row`, `rule`, `text`, `firing` and "adds to" each class. Rule 0 holds
            the base scores, and a row's lines sum to its totals.
        """
        firing = self.activations(X)
        texts = [str(rule) for rule in self.rules_]
        added = firing[:, :, None] * self.points_
        return self._explanation(X, texts, firing, added, self.intercept_)

    def __str__(self) -> str:
        if not hasattr(self, "columns_"):
            return repr(self)
        return whole(self.target_name_, self._base_scores(), self.rules_, self.columns_)

    def _class_factors(self, totals: np.ndarray) -> np.ndarray:
        """Return `class_weight` for each class, given the total weight of its rows."""
        given = {} if self.class_weight is None else self.class_weight
        if not isinstance(given, dict):
            one_of("class_weight, if not a dict,", given, ("balanced",))
            return totals.mean() / np.where(totals, totals, np.inf)
        keys = [k if k in given else str(k) for k in self.classes_.tolist()]  # text, once saved
        if (strays := given.keys() - keys) and not given.keys() >= set(keys):
            raise ValueError(f"class_weight names {strays.pop()!r}, which is not a class of y")
        factors = as_numbers("class_weight", [given.get(key, 1) for key in keys])
        if factors.min() < 0 or factors @ totals == 0:
            raise ValueError("class_weight must hold no negative number, and leave some weight")
        return factors

    def _totals(self, matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
        totals, winners = np.empty((len(matrix), points.shape[1])), np.empty(len(matrix), np.int64)
        add_up(self._widened(matrix), *self._compiled, points, totals, winners)
        return totals

    def _widened(self, matrix: np.ndarray) -> np.ndarray:
        """Append a column for each table of shares."""
        shares = [variable.read(matrix[:, variable.column]) for variable in self._tables]
        return np.column_stack([matrix, *shares]) if shares else matrix

    def _place(self, clause: Clause) -> int:
        """Return the column of the widened matrix that a clause reads."""
        if isinstance(clause, Ramp) and clause.variable.shares:
            return self.n_features_in_ + self._tables.index(clause.variable)
        return clause.column

    def _adopt(self, premises: list[tuple[Clause, ...]], points: np.ndarray) -> None:
        """Keep the rules, and the same as arrays for `add_up`. Row 0 of `points` is the base."""
        self._premises, self._points = premises, points
        self._tables = [variable for variable in variables(premises) if variable.shares]
        clauses = [clause for premise in premises for clause in premise]
        self._compiled = (
            *np.unique(np.fromiter(map(self._place, clauses), np.int64), return_inverse=True),
            np.array([clause.numbers for clause in clauses], float).reshape(-1, 4),
            np.cumsum([0, *map(len, premises)], dtype=np.int64),
        )

    def _read_only_points(self) -> np.ndarray:
        self._require_fit()
        return np.broadcast_to(self._points, self._points.shape)

    def _base_scores(self) -> str:
        return spell_scores(dict(zip(self.classes_.tolist(), self.intercept_, strict=True)))

    def _plotted_columns(self) -> list[Column]:
        return [*self.columns_, *(Column(v.name, None, 0, 1, False) for v in self._tables)]

    def _conditions(self) -> list[list[Condition]]:
        return [
            [Condition(self._place(c), c.term, partial(membership, c)) for c in premise]
            for premise in self._premises
        ]

    def _used_columns(self) -> set[int]:
        return {clause.column for premise in self._premises for clause in premise}

    def _rule_table(self) -> pd.DataFrame:
        lines = [(rule.premise, spell_scores(rule.scores)) for rule in self.rules_]
        table = pd.DataFrame([("always", self._base_scores()), *lines], columns=["IF", "THEN"])
        return table.rename_axis(columns="rule")

    def _system(self) -> System:
        return as_system(self._premises, self._points, self.columns_, self.classes_.tolist())

    def _stored(self) -> StoredRules:
        return StoredRules.of(self._premises, self._points)

    def _restore(self, stored: dict[str, Any]) -> None:
        rules = msgspec.convert(stored, StoredRules)
        self._adopt(rules.premises(self.columns_), rules.points(len(self.classes_)))
