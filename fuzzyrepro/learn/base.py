"""What the two estimators share: input, explanations, display and saving."""

from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import NotFittedError

from fuzzyrepro.learn.columns import Column, Columns, learn_columns
from fuzzyrepro.learn.labels import Labels
from fuzzyrepro.learn.plots import Condition, plot_rules, plot_sets
from fuzzyrepro.learn.targets import encode_labels, encode_quantity
from fuzzyrepro.models import model_file
from fuzzyrepro.models.formats.files import export
from fuzzyrepro.models.formats.system import System


class RuleEstimator(BaseEstimator):
    """A scikit-learn estimator whose model is a short list of fuzzy rules."""

    _STORED_AS: str  # a subclass of the user's is saved as the estimator that it extends

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `fuzzyrepro.load`. A failed write changes nothing."""
        self._require_fit()
        settings = {  # a random generator has no place in the file
            name: None if isinstance(value, np.random.Generator | np.random.RandomState) else value
            for name, value in self.get_params().items()
        }
        if isinstance(weights := settings.get("class_weight"), dict):  # JSON's keys are text
            settings["class_weight"] = {str(label): weight for label, weight in weights.items()}
        model_file.write(
            path,
            self._STORED_AS,
            self._stored(),
            parameters=settings,
            target=self.target_name_,
            classes=Labels.of(self.classes_) if is_classifier(self) else None,
            named=self.columns_.named,
            columns=list(self.columns_),
        )

    def export(self, path: str | PathLike[str]) -> None:
        """Write the rules as `.fll`, `.fis` or `.c`, and warn of what the format cannot hold."""
        self._require_fit()
        export(self._system(), path)

    def plot_sets(self) -> Any:
        """Draw the fuzzy sets that the rules use, in one panel per column."""
        self._require_fit()
        return plot_sets(self._plotted_columns(), self._conditions())

    def plot_rules(self) -> Any:
        """Draw each rule's conditions under its conclusion."""
        self._require_fit()
        premises, conclusions = self._conditions(), self._rule_table()["THEN"].tolist()
        conclusions = conclusions[len(conclusions) - len(premises) :]
        return plot_rules(self._plotted_columns(), premises, conclusions)

    def _plotted_columns(self) -> Sequence[Column]:
        """Return the columns that `_conditions` refers to."""
        return self.columns_

    def _conditions(self) -> list[list[Condition]]:
        """Return the premise of each rule."""
        raise NotImplementedError

    def _used_columns(self) -> set[int]:
        """Return the positions of the columns that predictions depend on."""
        raise NotImplementedError

    def _rule_table(self) -> pd.DataFrame:
        """Return a table with the columns IF and THEN, whose last rows are the rules."""
        raise NotImplementedError

    def _system(self) -> System:
        """Return the rules as the exports take them."""
        raise NotImplementedError

    def _stored(self) -> object:
        """Return what was learned, as structs or JSON values."""
        raise NotImplementedError

    def _restore(self, stored: dict[str, Any]) -> None:
        """Take back what `_stored` returned, and raise ValueError if it is inconsistent."""
        raise NotImplementedError

    def _fit_input(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Learn the columns and classes. Return the matrix, and the class codes or numbers."""
        columns, matrix = learn_columns(X)
        if is_classifier(self):
            classes, target = encode_labels(y, len(matrix))
        else:
            classes, target = None, encode_quantity(y, len(matrix))
        name = getattr(y, "name", None)
        self._set_description(columns, name if isinstance(name, str) and name else "y", classes)
        return matrix, target

    def _set_description(self, columns: Columns, target: str, classes: np.ndarray | None) -> None:
        self.columns_ = columns
        self.target_name_ = target
        self.n_features_in_ = len(columns)
        if classes is not None:
            self.classes_ = classes
        if columns.named:
            self.feature_names_in_ = np.array(columns.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _predict_input(self, X: Any) -> np.ndarray:
        self._require_fit()
        return self.columns_.encode(X, type(self).__name__, self._used_columns)

    def _predict_blocks(self, X: Any) -> Iterator[np.ndarray]:
        self._require_fit()
        return self.columns_.blocks(X, type(self).__name__, self._used_columns)

    def _require_fit(self) -> None:
        if not hasattr(self, "columns_"):  # check_is_fitted takes longer than a prediction
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")

    def _explanation(
        self, X: Any, texts: Sequence[str], firing: np.ndarray, added: np.ndarray, base: Any
    ) -> pd.DataFrame:
        """List, for each row, rule 0 (the base value) and then the rules that fired.

        `firing` is rows x rules, `added` is rows x rules x outputs, and `base` broadcasts to
        rows x outputs.
        """
        rows, rules = np.nonzero(np.column_stack([np.ones(len(firing), bool), firing > 0]))
        fired = rules > 0
        strength = np.ones(len(rows))
        strength[fired] = firing[rows[fired], rules[fired] - 1]
        amounts = np.broadcast_to(base, (len(firing), added.shape[2])).astype(float)[rows]
        amounts[fired] = added[rows[fired], rules[fired] - 1]
        words = np.array(["base value", *texts], dtype=object)[rules]
        words[np.bincount(rows)[rows] == 1] = "no rule fired"
        labels = X.index.to_flat_index()[rows] if isinstance(X, pd.DataFrame) else rows
        lines = pd.DataFrame({"row": labels, "rule": rules, "text": words, "firing": strength})
        outputs = [f"adds to {c}" for c in self.classes_] if is_classifier(self) else ["adds"]
        return pd.concat([lines, pd.DataFrame(amounts, columns=outputs)], axis=1)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        if not hasattr(self, "columns_"):
            return super()._repr_mimebundle_(**kwargs)
        return {"text/plain": str(self), "text/html": self._html_repr_of_rules()}

    @property
    def _repr_html_(self) -> Callable[[], str]:
        return self._html_repr_of_rules if hasattr(self, "columns_") else super()._repr_html_

    def _html_repr_of_rules(self) -> str:
        # The classes keep MathJax away from dollar signs in the user's names.
        classes = "tex2jax_ignore mathjax_ignore"
        return self._rule_table().to_html(classes=classes, na_rep="", justify="left", border=0)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
