"""A classifier whose whole model is a few short rules in words."""

from functools import partial
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from fuzzyrepro._checks import Seed, generator, whole_number
from fuzzyrepro.learn.base import RuleEstimator
from fuzzyrepro.learn.classifier.clauses import (
    Clause,
    Ramp,
    Rule,
    add_up,
    as_printed,
    membership,
    spell_scores,
)
from fuzzyrepro.learn.classifier.exported import as_system
from fuzzyrepro.learn.classifier.stored import StoredRules
from fuzzyrepro.learn.classifier.training import train
from fuzzyrepro.learn.plots import Condition
from fuzzyrepro.models.formats.system import System
from fuzzyrepro.models.sentences import date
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
    categories, and one that training did not see matches none.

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

    Attributes
    ----------
    rules_ : list of Rule
        The rules, weightiest first. Each has `conditions` and `scores`, and prints as a sentence.
    n_rules_ : int
        Their number.
    coef_ : ndarray, rules x classes
        The points that each rule adds when it fires fully.
    intercept_ : ndarray
        Each class's base score.
    partitions_ : dict
        The `Partition` of each column of numbers that the rules use, by name.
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
    ) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the rules from an array or DataFrame `X` and labels `y` of any type."""
        max_rules = whole_number("max_rules", self.max_rules, high=MAX_RULES)
        max_conditions = whole_number("max_conditions", self.max_conditions, high=MAX_CONDITIONS)
        rng = generator(self.random_state)
        matrix, labels = self._fit_input(X, y)
        columns = self.columns_
        del self.columns_  # so that a failure leaves the model unfitted, not half replaced
        whole_number("The number of classes in y", len(self.classes_), high=MAX_CLASSES)
        whole_number("The number of columns in X", len(columns), high=MAX_COLUMNS)
        with one_thread():
            premises, scores = train(matrix, labels, columns, max_rules, max_conditions, rng)
        # Only differences between classes matter. So the base and any rule that scores every
        # class can lose their lowest score, and of two classes the better one gets the points.
        shifted = (np.arange(len(scores)) == 0) | scores.all(axis=1) | (len(self.classes_) == 2)
        scores[shifted] -= scores[shifted].min(axis=1, keepdims=True)
        scores = scores.round(2) + 0.0  # as printed, and with no -0.0
        kept = np.flatnonzero(scores[1:].any(axis=1))
        printed = [tuple(as_printed(clause, columns) for clause in premises[r]) for r in kept]
        self._adopt(printed, scores[1:][kept], scores[0])
        self.columns_ = columns
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the highest total in each row; in a tie, the first."""
        winners, no_totals = [], np.empty((0, 0))
        for block in self._predict_blocks(X):
            winners.append(np.empty(len(block), np.int64))
            add_up(block, *self._compiled, self.coef_, self.intercept_, no_totals, winners[-1])
        return self.classes_.take(np.concatenate(winners))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the softmax of the totals, as rows x classes."""
        totals = self._totals(self._predict_input(X), self.coef_, self.intercept_)
        odds = np.exp(totals - totals.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the totals as rows x classes; for two classes, the second less the first."""
        totals = self._totals(self._predict_input(X), self.coef_, self.intercept_)
        return totals[:, 1] - totals[:, 0] if len(self.classes_) == 2 else totals

    def activations(self, X: Any) -> np.ndarray:
        """Return how far each rule fires, as rows x rules."""
        matrix = self._predict_input(X)
        return self._totals(matrix, np.eye(self.n_rules_), np.zeros(self.n_rules_))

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
        return self._explanation(X, texts, firing, firing[:, :, None] * self.coef_, self.intercept_)

    def __str__(self) -> str:
        if not hasattr(self, "columns_"):
            return repr(self)
        lines = [f"Base scores for {self.target_name_}: {self._base_scores()}"]
        for number, rule in enumerate(self.rules_, 1):
            conditions = "\n     AND ".join(map(str, rule.conditions))
            lines.append(f"{number:>3}.  IF {conditions}\n    THEN {spell_scores(rule.scores)}")
        lines += [
            "A rule adds its points times the product of its memberships, which are linear between",
            "their breakpoints. The class with the highest total wins; in a tie, the first.",
        ]
        fills = [
            f"{ramp.partition.name} = "
            + (date(ramp.fill) if ramp.dates else np.format_float_positional(ramp.fill, trim="-"))
            for ramp in self._ramps()
        ]
        lines += ["A missing number counts as its column's median:"] * bool(fills)
        lines += ["    " + "; ".join(fills[i : i + 4]) for i in range(0, len(fills), 4)]
        return "\n".join(lines)

    def _totals(self, matrix: np.ndarray, weights: np.ndarray, base: np.ndarray) -> np.ndarray:
        totals = np.empty((len(matrix), len(base)))
        add_up(matrix, *self._compiled, weights, base, totals, np.empty(len(matrix), np.int64))
        return totals

    def _adopt(
        self, premises: list[tuple[Clause, ...]], weights: np.ndarray, base: np.ndarray
    ) -> None:
        self.coef_, self.intercept_ = weights, base
        self.rules_ = []
        for premise, row in zip(premises, weights, strict=True):
            scored = [k for k in np.argsort(-row, kind="stable") if row[k]]
            scores = zip(self.classes_[scored].tolist(), row[scored].tolist(), strict=True)
            self.rules_.append(Rule(premise, dict(scores)))
        self.n_rules_ = len(self.rules_)
        self.partitions_ = {ramp.partition.name: ramp.partition for ramp in self._ramps()}
        clauses = [clause for premise in premises for clause in premise]
        self._compiled = (
            *np.unique(np.array([c.column for c in clauses], np.int64), return_inverse=True),
            np.array([clause.numbers for clause in clauses], float).reshape(-1, 4),
            np.cumsum([0, *map(len, premises)], dtype=np.int64),
        )

    def _ramps(self) -> list[Ramp]:
        """Return one ramp on each column that has any, for its partition and its fill."""
        ramps = {
            c.column: c for rule in self.rules_ for c in rule.conditions if isinstance(c, Ramp)
        }
        return [ramps[column] for column in sorted(ramps)]

    def _base_scores(self) -> str:
        return spell_scores(dict(zip(self.classes_.tolist(), self.intercept_, strict=True)))

    def _conditions(self) -> list[list[Condition]]:
        return [
            [Condition(c.column, c.term, partial(membership, c)) for c in rule.conditions]
            for rule in self.rules_
        ]

    def _rule_table(self) -> pd.DataFrame:
        lines = [(rule.premise, spell_scores(rule.scores)) for rule in self.rules_]
        table = pd.DataFrame([("always", self._base_scores()), *lines], columns=["IF", "THEN"])
        return table.rename_axis(columns="rule")

    def _system(self) -> System:
        points = np.vstack([self.intercept_, self.coef_])
        return as_system(self.rules_, points, self.columns_, self.classes_.tolist())

    def _stored(self) -> StoredRules:
        return StoredRules.of(self.rules_, self._ramps(), self.coef_, self.intercept_)

    def _restore(self, stored: dict[str, Any]) -> None:
        rules = msgspec.convert(stored, StoredRules)
        self._adopt(rules.premises(self.columns_), *rules.points(len(self.classes_)))
