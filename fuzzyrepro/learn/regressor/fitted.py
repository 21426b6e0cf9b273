"""What a fitted regressor does. All of it comes from `model_`, which cannot be changed."""

from functools import partial
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from fuzzyrepro.learn.base import RuleEstimator
from fuzzyrepro.learn.plots import Condition
from fuzzyrepro.models.formats.system import System
from fuzzyrepro.models.sentences import Sentence, phrase, terms
from fuzzyrepro.models.takagi_sugeno import TakagiSugeno
from fuzzyrepro.models.words import Corners, Description, Formula, Frozen, Input, Rule, Words


class FittedRules(RegressorMixin, RuleEstimator):
    _STORED_AS = "TakagiSugenoRegressor"

    @property
    def model_(self) -> TakagiSugeno:
        self._require_fit()
        return self._model

    @model_.setter
    def model_(self, model: TakagiSugeno) -> None:
        columns = [(column.name, column.categories or ()) for column in self.columns_]
        if list(model.description.categories().items()) != columns:
            raise ValueError("the rules must read the estimator's columns and categories, in order")
        self._model = model

    @property
    def rules_(self) -> tuple[Sentence, ...]:
        return self.model_.sentences

    @property
    def n_rules_(self) -> int:
        return self.model_.rules

    @property
    def sets_(self) -> dict[str, dict[str, Corners]]:
        sets = self.model_.sets  # less the crisp flags, such as [site is "west"]
        return Frozen({name: sets[name] for name in self.columns_.names if name in sets})

    def predict(self, X: Any) -> np.ndarray:
        """Return the prediction for each row of `X`."""
        return np.concatenate([self._model.predict(block) for block in self._predict_blocks(X)])

    def explain(self, X: Any) -> pd.DataFrame:
        """Say which rules fired for each row, and how much each added to its prediction.

        Returns
        -------
        DataFrame
            Columns `row`, `rule`, `text`, `firing` and `adds`; a row's `adds` sum to its
            prediction. Rule 0 is the formula that all rules share, together with any cut back
            to the output's limits.
        """
        x, model = self._predict_input(X), self.model_
        firing = model.activations(x)
        total = np.maximum(firing @ model.weights, np.finfo(float).tiny)[:, None]
        added = firing * model.weights / total * model.rule_outputs(x)
        base = model.predict(x) - added.sum(axis=1)
        texts = [str(rule) for rule in self.rules_]
        return self._explanation(X, texts, firing, added[..., None], base[:, None])

    def plot_sets(self) -> Any:
        """Draw each column's sets in a panel of its own."""
        return self.model_.plot_sets()

    def plot_surface(self, *columns: str, at: dict[str, Any] | None = None) -> Any:
        """Draw the prediction over one or two columns, as `TakagiSugeno.plot_surface` does."""
        return self.model_.plot_surface(*columns, at=at)

    def __str__(self) -> str:
        return str(self.model_) if hasattr(self, "model_") else repr(self)

    def _conditions(self) -> list[list[Condition]]:
        inputs, names = self.model_.description.by_name(), self.columns_.names

        def condition(item: Input, words: Words) -> Condition:
            return Condition(names.index(item.column), phrase(words), partial(_holds, item, words))

        rules = self.model_.description.rules
        return [[condition(inputs[n], w) for n, w in rule.conditions.items()] for rule in rules]

    def _used_columns(self) -> set[int]:
        model = self.model_.description
        inputs = model.by_name()
        return {self.columns_.names.index(inputs[name].column) for name in model.used()}

    def _rule_table(self) -> pd.DataFrame:
        model = self.model_.description
        rows = [("always", " ".join([f"{model.output} =", *terms(model.shared)]))]
        rows += [(rule.premise, rule.conclusion) for rule in self.rules_]
        table = pd.DataFrame(rows, columns=["IF", "THEN"]).rename_axis(columns="rule")
        return table.iloc[int(model.shared == Formula()) :]

    def _system(self) -> System:
        return System.of(self.model_.description)

    def _stored(self) -> Description:
        return self.model_.description

    def _restore(self, stored: dict[str, Any]) -> None:
        self.model_ = TakagiSugeno.from_description(msgspec.convert(stored, Description))


def _holds(item: Input, words: Words, values: np.ndarray) -> np.ndarray:
    alone = TakagiSugeno.from_rules([item], [Rule({item.name: words}, Formula())])
    return alone.activations(values)[:, 0]
