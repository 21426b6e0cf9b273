"""The cost that the first paper minimises: E as a function of a rule base's parameters."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._checks import whole_number
from fuzzyrepro.models.samples import as_numbers, as_samples
from fuzzyrepro.models.takagi_sugeno import TakagiSugeno
from fuzzyrepro.tuning.error import as_curve, curve_errors, in_blocks, table_errors

MAX_PARAMETERS = 1_000_000
NARROWEST = 0.001  # of an input's range


class TuningProblem:
    """The error E (eq. 4) of a Takagi-Sugeno rule base, as a function of its parameters.

    The parameters form one flat vector: all centres a, all widths b, all outputs w, and for
    ``order=1`` all slopes. Centres, widths and slopes are each a (rules, inputs) array, laid
    out rule after rule. `model` and `params` convert between the vector and the rule base.

    Parameters
    ----------
    x : array_like, shape (rows, inputs) or (rows,)
    y : array_like, shape (rows,)
        The training samples, which are copied.
    rules : int
        The number of rules. The vector is limited to a million parameters.
    order : {0, 1}
        0 for constant outputs as in the paper, 1 for linear ones.

    Attributes
    ----------
    x : ndarray, shape (rows, inputs)
        The samples' inputs.
    y : ndarray, shape (rows,)
        Their targets.
    bounds : ndarray, shape (parameters, 2)
        A (low, high) pair per parameter. Centres and outputs span their column's range, and
        widths go from 0.001 of it to the range times the number of inputs. A column that lies
        in [0, 1] and spans nine tenths of it, as the paper's do, is given that whole range.
        A slope can cross the whole range of `y` within a quarter of its input's.

    Examples
    --------
    >>> cost = TuningProblem(x=[0, 1], y=[0, 1], rules=1)
    >>> cost([1.0, 0.5, 0.5])  # a, b, w
    0.125
    """

    def __init__(self, x: ArrayLike, y: ArrayLike, rules: int = 20, order: int = 0) -> None:
        rows, targets = as_samples(x, y)
        if rows.size == 0:
            raise ValueError("x needs at least one row and one column")
        self.inputs = rows.shape[1]
        self.order = whole_number("order", order, low=0, high=1)
        per_rule = (2 + self.order) * self.inputs + 1
        self.rules = whole_number("rules", rules, high=MAX_PARAMETERS // per_rule)
        self.x, self.y = rows.copy(), targets.copy()
        self.x.flags.writeable = self.y.flags.writeable = False
        self.bounds = self._default_bounds()
        self._shape = (len(self.bounds),)
        self._is_curve = self.inputs == 1 and self.order == 0
        samples = as_curve(self.x[:, 0], self.y) if self._is_curve else in_blocks(self.x, self.y)
        self.kernel_arguments = samples, self.rules

    def _default_bounds(self) -> np.ndarray:
        low = np.append(self.x.min(axis=0), self.y.min())
        high = np.append(self.x.max(axis=0), self.y.max())
        fills_unit = (low >= 0) & (high <= 1) & (high - low >= 0.9)  # as the paper's x and y do
        low[fills_unit], high[fills_unit] = 0.0, 1.0
        widest = self.inputs  # a product of many narrow triangles never fires
        ranges = np.column_stack([low, high])
        span = np.where(high > low, high - low, 1.0)  # a constant column still needs a width
        per_rule = [ranges[:-1], np.outer(span[:-1], [NARROWEST, widest]), ranges[-1:]]
        if self.order:
            per_rule.append(np.outer(span[-1] / span[:-1], [-4, 4]))
        return np.concatenate([np.tile(part, (self.rules, 1)) for part in per_rule])

    def __repr__(self) -> str:
        sizes = f"rows={len(self.y)}, inputs={self.inputs}, rules={self.rules}"
        return f"<TuningProblem: {sizes}, order={self.order}>"

    def __call__(self, params: ArrayLike) -> float:
        """Return E for one vector of parameters."""
        error = self.error_or_nan(params)
        if math.isnan(error):
            self.model(params)  # raises the error that names the fault
        return error

    def error_or_nan(self, params: ArrayLike) -> float:
        """Return E, or NaN if the parameters describe no rule base."""
        vector = np.array(params, dtype=float)
        if vector.shape != self._shape:
            return math.nan
        errors = np.empty(1)
        self.kernel(*self.kernel_arguments, vector[None], errors)
        return errors.item()

    @property
    def kernel(self) -> Callable[..., None]:
        """The compiled E of many vectors at once: ``kernel(*kernel_arguments, points, errors)``."""
        return curve_errors if self._is_curve else table_errors

    def check_lower_bounds(self, low: np.ndarray) -> None:
        """Refuse bounds of the wrong length, and bounds that allow negative widths."""
        if low.shape != self._shape:
            raise ValueError(f"bounds must hold {self._shape[0]} pairs for {self}, not {len(low)}")
        sets = self.rules * self.inputs
        if low[sets : 2 * sets].min() < 0:
            raise ValueError(f"widths must be positive, but bounds[{sets}:{2 * sets}] go below 0")

    def model(self, params: ArrayLike) -> TakagiSugeno:
        """Return the rule base that a vector of parameters describes."""
        vector = as_numbers("params", params)
        if vector.shape != self._shape:
            raise ValueError(f"params must have shape {self._shape}, not {vector.shape}")
        sets, shape = self.rules * self.inputs, (self.rules, self.inputs)
        a, b, w, slopes = np.split(vector, [sets, 2 * sets, 2 * sets + self.rules])
        return TakagiSugeno(
            a.reshape(shape), b.reshape(shape), w, slopes.reshape(shape) if self.order else None
        )

    @staticmethod
    def params(model: TakagiSugeno) -> np.ndarray:
        """Return a rule base's parameters as one vector: the inverse of `model`."""
        if not hasattr(model, "centers") or np.ptp(model.weights) > 0:
            raise ValueError(
                "a TuningProblem's vector holds neither named sets nor unequal weights; "
                "tune(model, x, y) keeps both"
            )
        parts = [model.centers, model.widths, model.outputs, model.slopes]
        return np.concatenate([part.ravel() for part in parts if part is not None])
