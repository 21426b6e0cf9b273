"""A linguistic rule base: IF temp is high AND flow is low THEN a class, or an output set."""

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro.models._premises import FULL_VOTE, add_votes, list_activations
from fuzzyrepro.models.partition import Partition
from fuzzyrepro.models.samples import as_numbers, input_columns, target_column

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csc_array

MAX_ACTIVATIONS = 250_000_000


class RuleBase:
    """Weighted fuzzy rules that vote for classes, or for the fuzzy sets of a numeric output.

    A rule's activation is the product of its conditions' memberships, and its vote is weight
    times activation, rounded to 1/32,768. The class with the most votes wins, and the earlier
    class wins a tie. A number is the mean of the output sets' peaks, weighted by their votes.

    Parameters
    ----------
    inputs : sequence of Partition
        The sets of each input. A DataFrame's columns are matched to their names.
    output : Partition or array_like
        The sets of a numeric output, or the class labels.
    premises : sequence
        For each rule, its conditions as ``(input, first set, last set)``, counted from 0.
    conclusions : array_like of int
        For each rule, the position of its class or output set.
    weights : array_like, optional
        For each rule, a number from 0 to 1. Fuzzy-ROSA uses the rule's rating. Default: 1.
    default : label or float, optional
        The answer where no rule fires. `generate_rules` uses the commonest class or the mean
        of the training rows. Default: the first class, or the mean of the output's peaks.
    target : str
        The name of the class column. A numeric output has its partition's name.

    Examples
    --------
    >>> temp = Partition([0, 10], "temp")
    >>> rules = RuleBase([temp], ["cold", "hot"], [[(0, 0, 0)], [(0, 1, 1)]], [0, 1])
    >>> rules.predict([2, 9]).tolist()
    ['cold', 'hot']
    >>> rules.sentence(1)
    'IF temp is high (0 at 0, 1 from 10) THEN y is hot [weight 1]'
    """

    def __init__(
        self,
        inputs: Sequence[Partition],
        output: Partition | ArrayLike,
        premises: Any,
        conclusions: ArrayLike,
        weights: ArrayLike | None = None,
        default: Any = None,
        target: str = "y",
    ) -> None:
        self.inputs = tuple(inputs)
        self.output = output if isinstance(output, Partition) else np.array(output)
        self.premises = _padded(premises)
        self.conclusions = np.array(conclusions, dtype=np.int64)
        self.weights = np.ones(len(self)) if weights is None else np.array(weights, dtype=float)
        self._check()
        if isinstance(self.output, Partition):
            self.target = self.output.name
            self.default = float(self.output.peaks.mean() if default is None else default)
        else:
            self.target = target
            self.default = self.output[0] if default is None else default
            if self.default not in self.output.tolist():
                raise ValueError(f"The default {default!r} is not one of the classes")

    def _check(self) -> None:
        if not self.conclusions.shape == self.weights.shape == (len(self),):
            raise ValueError(f"{len(self)} premises need as many conclusions and weights")
        if not ((self.weights >= 0) & (self.weights <= 1)).all():
            raise ValueError("Every weight must be a number from 0 to 1")
        if not ((self.conclusions >= 0) & (self.conclusions < len(self.output))).all():
            raise ValueError(f"Every conclusion must be from 0 to {len(self.output) - 1}")
        column, first, last = self.premises[(self.premises != -1).any(axis=2)].T
        if not ((column >= 0) & (column < len(self.inputs))).all():
            raise ValueError(f"Every condition's input must be from 0 to {len(self.inputs) - 1}")
        sets = np.array([len(partition) for partition in self.inputs])
        if not ((first >= 0) & (first <= last) & (last < sets[column])).all():
            raise ValueError(
                "Every condition needs 0 <= first <= last < its input's number of sets"
            )

    def __len__(self) -> int:
        return len(self.premises)

    def __getitem__(self, which: Any) -> "RuleBase":
        """Keep some rules: by positions, by a slice, or by a mask with a boolean for each rule.

        A 0 or 1 for each rule is a mask too, unless it lists each position once, as [1, 0] does.
        """
        if not isinstance(which, slice):
            which = np.asarray(which)
            zeros_and_ones = which.shape == (len(self),) and np.isin(which, (0, 1)).all()
            if which.size == 0 or (zeros_and_ones and set(which) != set(range(len(self)))):
                which = which.astype(bool)
            elif which.dtype == bool and which.shape != (len(self),):
                raise ValueError(f"A mask needs {len(self):,} bits, but its shape is {which.shape}")
        return self.take(np.arange(len(self))[which].ravel())

    def take(self, kept: np.ndarray) -> "RuleBase":
        """Keep the rules at these positions, in this order."""
        subset = copy(self)
        subset.premises = self.premises[kept]
        subset.conclusions = self.conclusions[kept]
        subset.weights = self.weights[kept]
        return subset

    def positions(self, X: Any) -> np.ndarray:
        """Return `X` on the scale of `Partition.position`, with one row per input."""
        _, columns = input_columns(X, [partition.name for partition in self.inputs])
        for partition, column in zip(self.inputs, columns, strict=True):
            column[:] = partition.position(column)
        return columns

    def targets(self, y: Any, rows: int) -> np.ndarray:
        """Return a numeric `y` as floats, or each label's position among the classes."""
        values = target_column(y, rows)
        if isinstance(self.output, Partition):
            return as_numbers("y", values)
        codes = {label: code for code, label in enumerate(self.output.tolist())}
        try:
            return np.array([codes[label] for label in values.tolist()], dtype=np.int64)
        except KeyError as label:
            raise ValueError(f"y holds {label}, but the classes are {list(codes)}") from None

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the premises, conclusions and weights, writable as the kernels expect them."""
        return self.premises.copy(), self.conclusions.copy(), self.weights.copy()

    def activations(self, X: Any) -> "csc_array":
        """Return a sparse table of rows by rules; at most 250 million may be above zero."""
        from scipy.sparse import csc_array

        positions, premises = self.positions(X), self.premises.copy()
        ends = np.zeros(len(self) + 1, np.int64)
        list_activations(positions, premises, ends, np.empty(0, np.int32), np.empty(0))
        if ends[-1] > MAX_ACTIVATIONS:
            raise ValueError(f"{ends[-1]:,} activations exceed the limit of {MAX_ACTIVATIONS:,}")
        rows, values = np.empty(ends[-1], np.int32), np.empty(ends[-1])
        list_activations(positions, premises, ends, rows, values)
        shape = (positions.shape[1], len(self))
        return csc_array((values, rows, ends.astype(np.int32)), shape=shape)

    def votes(self, X: Any) -> np.ndarray:
        """Return the summed votes, with a row per row of `X` and a column per class or set."""
        positions = self.positions(X)
        totals = np.zeros((len(self.output), positions.shape[1]), np.int64)
        add_votes(positions, *self.arrays(), totals)
        return totals.T / FULL_VOTE

    def predict(self, X: Any) -> np.ndarray:
        """Return a label or a number for each row, and `default` where no rule fires."""
        votes = self.votes(X)
        total = votes.sum(axis=1)
        if isinstance(self.output, Partition):
            moment = sum(peak * votes[:, k] for k, peak in enumerate(self.output.peaks))
            return np.divide(moment, total, out=np.full(len(votes), self.default), where=total > 0)
        default = self.output.tolist().index(self.default)
        return self.output[np.where(total > 0, votes.argmax(axis=1), default)]

    def _words(self, rule: int) -> tuple[str, str]:
        conditions = [self.inputs[i].describe(a, b) for i, a, b in self.premises[rule] if i >= 0]
        k = self.conclusions[rule]
        if isinstance(self.output, Partition):
            outcome = f"{self.output.terms[k]} ({self.output.breakpoints[k]})"
        else:
            outcome = self.output[k]
        return " AND ".join(conditions) or "always", f"{self.target} is {outcome}"

    def sentence(self, rule: int) -> str:
        """Return one rule in words."""
        premise, conclusion = self._words(rule)
        return f"IF {premise} THEN {conclusion} [weight {self.weights[rule]:g}]"

    def to_frame(self) -> "pd.DataFrame":
        """Return the rules in words, as a table with the columns IF, THEN and weight."""
        import pandas as pd

        words = pd.DataFrame(map(self._words, range(len(self))), columns=["IF", "THEN"])
        return words.assign(weight=self.weights)

    def __str__(self) -> str:
        default: Any = self.default
        if isinstance(self.output, Partition):
            default = f"{default:.8g}"
            answer = "The answer is the mean of the rules' values, weighted by their votes."
        else:
            classes = ", ".join(map(str, self.output))
            answer = f"The class with the most votes wins; in a tie, the first of: {classes}."
        return "\n".join(
            [
                *map(self.sentence, range(len(self))),
                f"IF no rule fires THEN {self.target} is {default}",
                "Memberships are linear between breakpoints.",
                f"A rule's vote is its weight times its memberships, rounded to 1/{FULL_VOTE}.",
                answer,
            ]
        )

    def __repr__(self) -> str:
        return f"<RuleBase: {len(self):,} rules for {self.target!r} on {len(self.inputs)} inputs>"

    def _repr_html_(self) -> str:
        table = self[:20].to_frame().to_html(classes="tex2jax_ignore mathjax_ignore", border=0)
        return f"{table}<p>{min(len(self), 20)} of {len(self):,} rules</p>"


def _padded(premises: Any) -> np.ndarray:
    """Stack premises of any length into one array, padded with -1."""
    padded = np.full((len(premises), max(map(len, premises), default=0), 3), -1, np.int64)
    for rule, conditions in enumerate(premises):
        if len(conditions):
            if np.shape(conditions)[1:] != (3,):
                raise ValueError(f"A condition is (input, first, last); rule {rule}: {conditions}")
            padded[rule, : len(conditions)] = conditions
    return padded
