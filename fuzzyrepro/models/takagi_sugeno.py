"""The Takagi-Sugeno rule base of Nobahari and Pourtakdoust, eqs. 1-4."""

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._jit import jit
from fuzzyrepro.models.samples import as_numbers, as_rows, as_samples

MAX_ACTIVATIONS = 500_000_000
MAX_WEIGHT = 1e6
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
        for p in range(rows):
            output[p] = w[i]
        for j in range(slopes.shape[1]):  # no slopes in the paper's zero-order rules
            slope, center = slopes[i, j], a[i, j]
            for p in range(rows if slope else 0):
                output[p] += slope * (columns[j, p] - center)
        weight = weights[i]  # 1 in the paper
        for p in range(rows):
            y[p] += weight * mu[p] * output[p]
            total[p] += weight * mu[p]
    for p in range(rows):
        y[p] = center_of_gravity(y[p], total[p], otherwise)
    return y


class TakagiSugeno:
    """A fuzzy rule base with triangular sets and one numeric output.

    Rule i reads "if each input j is near ``centers[i, j]`` then y is ``outputs[i]``".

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
        self.centers = as_rows("centers", centers).copy()
        if self.centers.size == 0:
            raise ValueError("a rule base needs at least one rule and one input")
        self.widths = self._like_centers("widths", widths, infinite=True)
        if self.widths.min() < SMALLEST_WIDTH:
            raise ValueError(f"widths must be positive, but one is {self.widths.min():g}")
        self.outputs = self._per_rule("outputs", outputs)
        self.slopes = None if slopes is None else self._like_centers("slopes", slopes)
        self.weights = self._per_rule(
            "weights", np.ones(self.rules) if weights is None else weights
        )
        if not np.all((self.weights > 0) & (self.weights <= MAX_WEIGHT)):
            raise ValueError(f"weights must be above 0 and at most {MAX_WEIGHT:g}")

    def _per_rule(self, name: str, values: ArrayLike) -> np.ndarray:
        array = as_numbers(name, values).copy()
        if array.shape != (self.rules,):
            raise ValueError(
                f"{name} must have shape ({self.rules},), one per rule, not {array.shape}"
            )
        return array

    def _like_centers(self, name: str, values: ArrayLike, infinite: bool = False) -> np.ndarray:
        array = as_rows(name, values, infinite=infinite).copy()
        if array.shape != self.centers.shape:
            raise ValueError(
                f"{name} must have the shape of centers, {self.centers.shape}, not {array.shape}"
            )
        return array

    @property
    def rules(self) -> int:
        """The number of rules."""
        return self.centers.shape[0]

    @property
    def inputs(self) -> int:
        """The number of inputs."""
        return self.centers.shape[1]

    def __repr__(self) -> str:
        order = 0 if self.slopes is None else 1
        return f"<TakagiSugeno: rules={self.rules}, inputs={self.inputs}, order={order}>"

    def activations(self, x: ArrayLike) -> np.ndarray:
        """Return how strongly each rule fires (eq. 2), with shape (rows, rules).

        `x` is as in `predict`. The result is limited to 500 million values.
        """
        rows = as_rows("x", x, self.inputs)
        if len(rows) * self.rules > MAX_ACTIVATIONS:
            raise ValueError(f"rows times rules is limited to {MAX_ACTIVATIONS:,}: pass fewer rows")
        columns, mu = rows.T.copy(), np.empty((self.rules, len(rows)))
        for i in range(self.rules):
            activate(columns, self.centers[i], self.widths[i], mu[i])
        return mu.T

    def predict(self, x: ArrayLike, otherwise: float = 0.0) -> np.ndarray:
        """Return the output for each row of `x` (eq. 3), or `otherwise` where no rule fires.

        `x` has shape (rows, inputs). A flat `x` holds one value per row for a model with one
        input, and a single row otherwise.
        """
        rows = as_rows("x", x, self.inputs)
        slopes = np.empty((self.rules, 0)) if self.slopes is None else self.slopes
        rules = self.centers, self.widths, self.outputs, slopes, self.weights
        y = np.empty(len(rows))
        for start in range(0, len(rows), BLOCK):
            block = slice(start, start + BLOCK)
            y[block] = infer(rows[block].T.copy(), *rules, float(otherwise))
        return y

    def error(self, x: ArrayLike, y: ArrayLike) -> float:
        """Return E, half the sum of the squared errors on the samples (eq. 4)."""
        rows, targets = as_samples(x, y, self.inputs)
        return 0.5 * float(np.sum((self.predict(rows) - targets) ** 2))
