"""The Takagi-Sugeno rule base of Nobahari and Pourtakdoust, eqs. 1-4."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._jit import jit
from fuzzyrepro.models import model_file, plots, sentences
from fuzzyrepro.models.formats.files import export
from fuzzyrepro.models.formats.system import System
from fuzzyrepro.models.layout import Rules, as_it_is, from_frame, in_words, lay_out, read
from fuzzyrepro.models.samples import as_numbers, as_rows, unnamed
from fuzzyrepro.models.words import (
    MAX_WEIGHT,
    Corners,
    Description,
    Formula,
    Frozen,
    Input,
    Rule,
    partition,
)

MAX_ACTIVATIONS = 500_000_000
SMALLEST_WIDTH = 1e-300  # counts as positive: its reciprocal is still a float
BLOCK = 1024  # rows handled together, so that their sums stay in the processor's cache


@jit
def membership(x: float, center: float, width: float) -> float:
    """Eq. 1: a triangle of height 1 whose base is `width` long."""
    half = 0.5 * width
    height = half - abs(x - center)
    return (height if height > 0.0 else 0.0) * (1.0 / half)


@jit
def activate(columns: np.ndarray, centers: np.ndarray, widths: np.ndarray, mu: np.ndarray) -> None:
    """Eq. 2: fill `mu` with one rule's activation, the product of its memberships."""
    for p in range(len(mu)):
        mu[p] = 1.0
    for j in range(len(centers)):
        a, b = centers[j], widths[j]
        if b < np.inf:  # an infinite width leaves this input out
            for p in range(len(mu)):
                mu[p] *= membership(columns[j, p], a, b)


@jit(forceinline=True)
def conclude(
    columns: np.ndarray, centers: np.ndarray, w: float, slopes: np.ndarray, output: np.ndarray
) -> None:
    """Fill `output` with what one rule gives: its w, for in the paper it has no slopes."""
    for p in range(len(output)):
        output[p] = w
    for j in range(len(slopes)):
        slope, center = slopes[j], centers[j]
        for p in range(len(output) if slope else 0):
            output[p] += slope * (columns[j, p] - center)


@jit
def center_of_gravity(weighted: float, fired: float, otherwise: float) -> float:
    """Eq. 3's quotient of the summed mu * w and the summed mu, or `otherwise` if no rule fires."""
    return weighted / fired if fired > 0.0 else otherwise


@jit
def infer(
    columns: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    w: np.ndarray,
    slopes: np.ndarray,
    weights: np.ndarray,
    otherwise: float,
) -> np.ndarray:
    """Eq. 3: the rules' outputs, averaged with their activations as weights."""
    rows = columns.shape[1]
    mu, output = np.empty(rows), np.empty(rows)
    y, total = np.zeros(rows), np.zeros(rows)
    for i in range(len(w)):
        activate(columns, a[i], b[i], mu)
        conclude(columns, a[i], w[i], slopes[i], output)
        weight = weights[i]  # 1 in the paper
        for p in range(rows):
            y[p] += weight * mu[p] * output[p]
            total[p] += weight * mu[p]
    for p in range(rows):
        y[p] = center_of_gravity(y[p], total[p], otherwise)
    return y


@jit
def _predict(
    rows: np.ndarray, reading: Any, rules: Any, shared: np.ndarray, ends: Any, y: np.ndarray
) -> bool:
    """Fill in `y`, one block of rows after another. Return False if a row cannot be read."""
    (a, b, w, slopes, weights), (otherwise, low, high) = rules, ends
    size = 264  # not a power of two, whose strides would collide in the cache
    columns = np.empty((a.shape[1], size))
    for start in range(0, len(rows), size):
        block, out = rows[start : start + size], y[start : start + size]
        if len(block) < size:
            columns = np.empty((a.shape[1], len(block)))
        if not read(block, reading, columns):
            return False
        average = infer(columns, a, b, w, slopes, weights, np.nan)
        for j in range(len(shared) - 1):
            slope = shared[j]
            for p in range(len(out) if slope else 0):
                average[p] += slope * columns[j, p]
        constant = shared[-1]
        for p in range(len(out)):
            value = otherwise if np.isnan(average[p]) else average[p] + constant
            out[p] = low if value < low else high if value > high else value
    return True


class TakagiSugeno:
    """A fuzzy rule base with one numeric output. It cannot be changed once it is made.

    `from_rules` makes one from words and sentences. This constructor takes the paper's numbers:
    rule i reads "if each input j is near ``centers[i, j]`` then y is ``outputs[i]``".
    Either way, ``print(model)`` gives all that a prediction needs.

    Parameters
    ----------
    centers, widths : array_like, shape (rules, inputs) or (rules,)
        The peak a and the length b of the base of each triangle. Widths are positive, and
        an infinite one leaves that input out of the rule.
    outputs : array_like, shape (rules,)
        Each rule's output w.
    slopes : array_like, shaped like `centers`, optional
        Makes the rules first-order: rule i gives ``outputs[i] + slopes[i] @ (x - centers[i])``.
    weights : array_like, shape (rules,), optional
        Positive factors, up to a million, on the activations in the average. The paper's are 1.

    Examples
    --------
    >>> model = TakagiSugeno(centers=[0, 1], widths=[2, 2], outputs=[10, 30])
    >>> model.predict([0.25, 5])
    array([15.,  0.])
    """

    def __init__(
        self,
        centers: ArrayLike,
        widths: ArrayLike,
        outputs: ArrayLike,
        slopes: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> None:
        a = as_rows("centers", centers).copy()
        if a.size == 0:
            raise ValueError("a rule base needs at least one rule and one input")
        b = _like_centers("widths", widths, a, infinite=True)
        if b.min() < SMALLEST_WIDTH:
            raise ValueError(f"widths must be positive, but one is {b.min():g}")
        w = _per_rule("outputs", outputs, len(a))
        slopes = np.empty((len(a), 0)) if slopes is None else _like_centers("slopes", slopes, a)
        weights = _per_rule("weights", np.ones(len(a)) if weights is None else weights, len(a))
        if not np.all((weights > 0) & (weights <= MAX_WEIGHT)):
            raise ValueError(f"weights must be above 0 and at most {MAX_WEIGHT:g}")
        self._reading, self._rules = as_it_is(a.shape[1]), Rules(a, b, w, slopes, weights)
        self._shared, self._ends = np.zeros(1), (0.0, -np.inf, np.inf)
        self._named: Description | None = None
        self._columns: dict[str, tuple[str, ...]] = dict.fromkeys(unnamed(a.shape[1]), ())

    @classmethod
    def from_rules(
        cls,
        inputs: Mapping[str, Mapping[str, Any]] | Iterable[Input],
        rules: str | Iterable[str | Rule],
        output: str | None = None,
        *,
        shared: Formula | None = None,
        limits: tuple[float, float] = (-np.inf, np.inf),
        otherwise: float = 0.0,
    ) -> "TakagiSugeno":
        """Make a model from named sets and rules in words.

        Parameters
        ----------
        inputs : dict, or sequence of Input
            For each input, its words. Give each word its peak, for triangles that sum to 1
            and stay at 1 beyond the outer peaks; or give each its corners, as `Input` does.
        rules : str, or sequence of str or Rule
            One sentence a line, such as "IF a is low AND b is high THEN y = 2 - 0.5 * a", which
            may end "WITH weight 0.5". "a is low to medium" spans both words.
        output : str, optional
            The output's name, if the sentences do not give it.
        shared : Formula, optional
            Added to the rules' average.
        limits : (low, high)
            The output is held within them.
        otherwise : float
            The output where no rule fires.

        Examples
        --------
        >>> fan = TakagiSugeno.from_rules(
        ...     {"room": {"cool": 18, "hot": 28}},
        ...     ["IF room is cool THEN fan = 0", "IF room is hot THEN fan = 100"],
        ... )
        >>> fan.predict([20, 35])
        array([ 20., 100.])
        """
        if isinstance(inputs, Mapping):
            inputs = [Input(name, _as_sets(words)) for name, words in inputs.items()]
        inputs, stated = tuple(inputs), []
        if isinstance(rules, str):
            rules = [line for line in rules.splitlines() if line.strip()]
        for number, rule in enumerate(rules, 1):
            try:
                said, rule = (
                    sentences.read_rule(rule, inputs) if isinstance(rule, str) else (None, rule)
                )
                if said and said != (output := output or said):
                    raise ValueError(f"it sets {said!r}, but the output is {output!r}")
            except ValueError as error:
                raise ValueError(f"rule {number}: {error}") from None
            stated.append(rule)
        whole = inputs, tuple(stated), output or "y", shared or Formula(), limits, otherwise
        return cls.from_description(Description(*whole))

    @classmethod
    def from_description(cls, description: Description) -> "TakagiSugeno":
        """Make the model that has this `description`."""
        model = cls.__new__(cls)
        model._reading, model._rules, model._shared = lay_out(description)
        model._ends = (description.otherwise, *description.limits)
        model._named, model._columns = description, description.categories()
        return model

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"a model cannot be changed in place, so {name!r} cannot be set")
        super().__setattr__(name, value)

    @cached_property
    def description(self) -> Description:
        """The whole model by name: its `inputs`, `rules`, `output`, `shared` and `limits`."""
        return self._named or in_words(self._rules, list(self._columns))

    @property
    def sets(self) -> dict[str, dict[str, Corners]]:
        """The trapezoid (a, b, c, d) of each word, by input."""
        return Frozen({item.name: item.sets for item in self.description.inputs if item.sets})

    @property
    def sentences(self) -> tuple[sentences.Sentence, ...]:
        """The rules, each of which prints as a sentence."""
        return sentences.each_rule(self.description)

    @property
    def rules(self) -> int:
        """The number of rules."""
        return len(self._rules.outputs)

    @property
    def inputs(self) -> int:
        """The number of columns that `predict` takes."""
        return len(self._columns)

    def _as_given(self, name: str) -> Any:
        if self._named and name != "weights":
            raise AttributeError(f"a model made of words has no {name}; see its description")
        view = getattr(self._rules, name).view()
        view.flags.writeable = False
        return view if view.size else None

    centers = property(lambda self: self._as_given("centers"))
    widths = property(lambda self: self._as_given("widths"))
    outputs = property(lambda self: self._as_given("outputs"))
    slopes = property(lambda self: self._as_given("slopes"))
    weights = property(lambda self: self._as_given("weights"))

    def __repr__(self) -> str:
        order = int(self._rules.slopes.any() or self._shared[:-1].any())
        return f"<TakagiSugeno: rules={self.rules}, inputs={self.inputs}, order={order}>"

    def __str__(self) -> str:
        return sentences.whole(self.description)

    def predict(self, x: ArrayLike, otherwise: float | None = None) -> np.ndarray:
        """Return the output for each row of `x` (eq. 3).

        `x` has shape (rows, inputs). A flat `x` holds one value per row for a model with one
        input, and a single row otherwise. A model made of words finds a DataFrame's columns by
        name; in an array, it takes a category as its position in the input's table.
        Where no rule fires the output is `otherwise`, by default the model's own: 0 in the paper.
        """
        rows = self.matrix(x)
        ends = self._ends if otherwise is None else (float(otherwise), *self._ends[1:])
        y = np.empty(len(rows))
        if not _predict(rows, tuple(self._reading), tuple(self._rules), self._shared, ends, y):
            self._read(rows)  # raises the error that names the fault
        return y

    def error(self, x: ArrayLike, y: ArrayLike) -> float:
        """Return E, half the sum of the squared errors on the samples (eq. 4)."""
        return 0.5 * float(np.sum(self.residuals(x, y) ** 2))

    def residuals(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Return each sample's prediction less its target."""
        predicted, targets = self.predict(x), as_numbers("y", y)
        if targets.shape not in (predicted.shape, (len(predicted), 1)):
            raise ValueError(f"x has {len(predicted):,} rows, but y has shape {targets.shape}")
        return predicted - targets.ravel()

    def activations(self, x: ArrayLike) -> np.ndarray:
        """Return how strongly each rule fires (eq. 2), with shape (rows, rules).

        `x` is as in `predict`. The result is limited to 500 million values.
        """
        columns = self._read(self.matrix(x), self.rules)
        mu = np.empty((self.rules, columns.shape[1]))
        for i in range(self.rules):
            activate(columns, self._rules.centers[i], self._rules.widths[i], mu[i])
        return mu.T

    def rule_outputs(self, x: ArrayLike) -> np.ndarray:
        """Return what each rule's own formula gives, with shape (rows, rules)."""
        columns, (a, _, w, slopes, _) = self._read(self.matrix(x), self.rules), self._rules
        linear = slice(slopes.shape[1])
        return columns[linear].T @ slopes.T + (w - np.sum(slopes * a[:, linear], axis=1))

    def matrix(self, x: Any) -> np.ndarray:
        """Return `x` as the array of shape (rows, inputs) that the model computes with."""
        if self._named and hasattr(x, "columns"):
            labels, names = (
                [label for label in x.columns if isinstance(label, str)],
                [*self._columns],
            )
            if labels and (names != unnamed(self.inputs) or set(names) <= set(labels)):
                return from_frame(x, self._columns)
        rows = np.asarray(x)
        if rows.dtype.kind != "f":  # floats are checked as they are read, since some may be missing
            rows = as_numbers("x", x)
        if rows.ndim < 2:
            rows = rows.reshape((-1, 1) if self.inputs == 1 else (1, -1))
        if rows.shape[1:] != (self.inputs,):
            raise ValueError(f"x must have shape (rows, {self.inputs}), not {np.shape(x)}")
        return np.array(rows, float, order="C", copy=None if rows.flags.writeable else True)

    def _read(self, rows: np.ndarray, rules: int = 0) -> np.ndarray:
        if len(rows) * rules > MAX_ACTIVATIONS:
            raise ValueError(f"rows times rules is limited to {MAX_ACTIVATIONS:,}: pass fewer rows")
        columns = np.empty((self._rules.centers.shape[1], len(rows)))
        if not read(rows, tuple(self._reading), columns):
            for j, fill in zip(self._reading.sources, self._reading.holds[:, 2], strict=True):
                values = np.where(np.isnan(rows[:, j]), fill, rows[:, j])
                as_numbers(f"the input {list(self._columns)[j]!r}", values)
        return columns

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `fuzzyrepro.load`. A failed write changes nothing."""
        model_file.write(path, "TakagiSugeno", self.description)

    def export(self, path: str | PathLike[str]) -> None:
        """Write the model as `.fll`, `.fis` or `.c`, and warn of what the format cannot hold."""
        export(System.of(self.description), path)

    def plot_sets(self) -> Any:
        """Draw each input's sets in a panel of its own. Return the matplotlib figure."""
        return plots.plot_sets(self.description)

    def plot_surface(self, *inputs: str, at: Mapping[str, Any] | None = None) -> Any:
        """Draw the output over one or two `inputs`. Return the matplotlib figure.

        By default these are the two that the rules ask about most. Any other stays at its value
        in `at`, or else at its fill or the middle of its range.
        """
        return plots.plot_surface(self.description, self.predict, inputs, at or {})


def _as_sets(words: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(words, Mapping):
        raise ValueError(f"an input's words are a dict like {{'low': 0, 'high': 1}}, not {words!r}")
    peaks = all(isinstance(value, Real) for value in words.values())
    return partition(dict(words)) if peaks else dict(words)


def _per_rule(name: str, values: ArrayLike, rules: int) -> np.ndarray:
    array = as_numbers(name, values).copy()
    if array.shape != (rules,):
        raise ValueError(f"{name} must have shape ({rules},), one per rule, not {array.shape}")
    return array


def _like_centers(
    name: str, values: ArrayLike, centers: np.ndarray, infinite: bool = False
) -> np.ndarray:
    array = as_rows(name, values, infinite=infinite).copy()
    if array.shape != centers.shape:
        raise ValueError(
            f"{name} must have the shape of centers, {centers.shape}, not {array.shape}"
        )
    return array
