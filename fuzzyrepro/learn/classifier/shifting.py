"""Shift the peaks of the partitions to where the rules need them.

The peaks are first placed by each column alone, which cannot see a threshold that matters only
while other conditions hold. Here the peaks and the scores descend together.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from fuzzyrepro._jit import jit
from fuzzyrepro.learn.classifier.clauses import Ramp, Variable, multiply_by_degrees, ramp_numbers
from fuzzyrepro.learn.classifier.rule_list import RuleList, softmax_loss

STIFFNESS = 10  # a shift as far as the next peak has to save half of this in loss
EVALUATIONS = 60
_STEP = 8  # over the square root of the rows: about the shift that changes the loss by 1


@jit(fastmath=True)
def _by_ends(values: np.ndarray, zero: float, one: float, pull: np.ndarray) -> tuple[float, float]:
    """Return the loss's derivatives by a ramp's ends; `pull` is that by each row's log firing."""
    by_both, by_one, slope = 0.0, 0.0, 1 / (one - zero)
    for i in range(len(values)):
        degree = (values[i] - zero) * slope
        on_ramp = pull[i] * (degree > 0) * (degree < 1)
        by_both -= on_ramp / max(degree, 1e-7)
        by_one -= on_ramp
    return (by_both - by_one) * slope, by_one * slope


class _ScaledInput:
    """An input's values and peaks, on a scale from 0 to 1 that does not depend on its unit."""

    def __init__(self, variable: Variable, values: np.ndarray) -> None:
        self.variable, self.distinct = variable, np.unique(values[~np.isnan(values)])
        self.values = self._scaled(np.where(np.isnan(values), variable.fill, values))
        self.peaks = self._scaled(np.array(variable.peaks))
        # A far value, such as -9999999 for "unknown", leaves the scale too coarse for the rest.
        resolved = np.diff(self.peaks) > 1e-4 * self.peaks[1:] + 1e-8
        self.movable = len(self.distinct) > len(self.peaks) and resolved.all()

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        low, high = self.variable.peaks[0], self.variable.peaks[-1]
        return ((values - low) / (high - low)).clip(-1, 2).astype(np.float32).astype(float)

    def moved_near(self, peaks: np.ndarray) -> Variable:
        """Put each of some ascending peaks on a value of its own."""
        values, steps = self._scaled(self.distinct), np.arange(len(peaks))
        nearest = np.searchsorted((values[1:] + values[:-1]) / 2, peaks)
        apart = np.minimum(np.maximum.accumulate(nearest - steps), len(values) - len(peaks)) + steps
        return replace(self.variable, peaks=tuple(self.distinct[apart].tolist()))


class ShiftCost:
    """A rule list's penalised loss as a function of one vector, which is 0 as it stands.

    The vector holds the changes of the scores and then the shifts of the peaks, scaled so that
    the loss curves about equally in each. Peaks that pass each other swap their sets.
    """

    def __init__(self, rules: RuleList) -> None:
        self.rules, candidates = rules, rules.candidates
        columns: dict[int, _ScaledInput] = {}
        self.ramps: list[tuple[int, int, int, int]] = []  # rule, input, zero, one
        self.fixed = np.ones_like(rules.firing)  # of the conditions that stay as they are
        for r, premise in enumerate(rules.premises):
            for number in premise:
                if isinstance(ramp := candidates.clause(number), Ramp):
                    if (j := number // candidates.width) not in columns:
                        columns[j] = _ScaledInput(ramp.variable, candidates.values[j])
                    if columns[j].movable:
                        self.ramps.append((r, j, ramp.zero, ramp.one))
                        continue
                self.fixed[r] *= candidates.firing((number,))
        self.columns = {j: columns[j] for j in sorted({j for _, j, _, _ in self.ramps})}
        peaks = [column.peaks for column in self.columns.values()]
        self.owners = np.repeat(list(self.columns), [len(some) for some in peaks])
        self.peaks = np.concatenate([[], *peaks])
        self.gaps = np.concatenate([[], *map(np.gradient, peaks)])
        ends = np.array(self.ramps, np.intp).reshape(-1, 4)[:, 1:]
        self.ends = np.searchsorted(self.owners, ends[:, :1]) + ends[:, 1:]
        self.step = _STEP / np.sqrt(rules.firing.shape[1])
        curvatures, directions = np.linalg.eigh(rules.hessian)
        self.whitening = directions / np.sqrt(curvatures.clip(0.01))
        self.size = len(self.whitening) + len(self.peaks)

    def unpack(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return the scores, the shifts, the shifted peaks in order, and which went where."""
        changes, shifts = np.split(vector, [len(self.whitening)])
        points = self.rules.points.copy()
        points.T[self.rules.used.T] += self.whitening @ changes
        peaks = self.peaks + self.gaps * self.step * shifts
        order = np.lexsort((peaks, self.owners))
        apart = peaks[order] + 1e-12 * np.arange(len(order))  # so that no ramp is upright
        return points, self.step * shifts, apart, order

    def __call__(self, vector: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the cost and its gradient."""
        rules, (points, shifts, peaks, order) = self.rules, self.unpack(vector)
        ramps = [
            (r, self.columns[j].values, zero, one)
            for (r, j, *_), (zero, one) in zip(self.ramps, peaks[self.ends].tolist(), strict=True)
        ]
        firing = self.fixed.copy()
        for r, values, zero, one in ramps:
            multiply_by_degrees(firing[r], values, np.array(ramp_numbers(zero, one)))
        single, ridged = points.astype(np.float32), rules.ridges()[:, None] * points
        loss, chances = softmax_loss(single.T @ firing, rules.truth)
        errors = chances * rules.weights - rules.truth
        pull = single @ errors * firing
        by_end = np.array([_by_ends(values, zero, one, pull[r]) for r, values, zero, one in ramps])
        by_shift = self.gaps * np.bincount(order[self.ends].ravel(), by_end.ravel(), len(peaks))
        by_score = (firing @ errors.T + ridged).T[rules.used.T]
        cost = loss + (np.vdot(ridged, points) + STIFFNESS * shifts @ shifts) / 2
        by_shift += STIFFNESS * shifts
        return cost, np.append(by_score @ self.whitening, self.step * by_shift)


def shift_peaks(rules: RuleList) -> None:
    """Move the peaks that the rules' ramps end on, and refit the scores."""
    rules.refit(1)
    cost = ShiftCost(rules)
    if not cost.ramps:
        return
    options = {"maxfun": EVALUATIONS, "ftol": 1e-5}
    best = minimize(cost, np.zeros(cost.size), jac=True, method="L-BFGS-B", options=options)
    rules.points, _, peaks, _ = cost.unpack(best.x)
    for j, column in cost.columns.items():
        rules.candidates.move_peaks(j, column.moved_near(peaks[cost.owners == j]))
    rules.firing = np.array([rules.candidates.firing(premise) for premise in rules.premises])
    rules.choose_scores()
