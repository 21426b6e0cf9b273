"""Shortlist the splits that are worth a full fit: which rule, and by which ramp."""

from itertools import repeat

import numpy as np

from fuzzyrepro.learn.regressor.formulas import Fit
from fuzzyrepro.learn.regressor.tree import Rows, Tree, ramp

MAX_RAMPS = 4  # on one input, which then has five words
ACTIVE_INPUTS = 24  # in which rules may differ; the others enter only the shared formula
_ROWS = 10_000
_SHORTLIST = 4
_QUANTILES = np.array([0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1])
_SPANS = [(a, a + step) for step in (1, 2) for a in range(9 - step)]
_SPANS += [(0, 4), (2, 6), (4, 8), (1, 7)]


def active_inputs(rows: Rows, line: Fit) -> np.ndarray:
    """Return the inputs that matter most: in the line, or times another input in its residuals."""
    x, y, weights = rows
    if len(x) - 1 <= ACTIVE_INPUTS:
        return np.arange(1, len(x))
    pulls = x * (weights * (y - line.tree.predict(x)))
    in_products = (pulls @ x.T) ** 2 / (pulls**2 @ x.T**2 + 1e-12)
    in_line = line.tree.formulas()[0] ** 2 * len(y) / line.penalty.noise
    return 1 + np.sort(np.argsort(-(in_products.max(axis=1) + in_line)[1:])[:ACTIVE_INPUTS])


def gains(
    ramps: np.ndarray, own: np.ndarray, x: np.ndarray, residuals: np.ndarray, share: np.ndarray
) -> np.ndarray:
    """Estimate by how much each ramp r would lower the mean squared residual e under one rule.

    For each input x in turn, e is regressed on r and on r * x, beyond a line in x. That takes
    only means, each named for its factors. The gain counts r, the slope in the ramp's `own`
    input, and half of the best other slope. Here `ramps` and `x` have a line per row.
    """
    x, e = x - share @ x, (residuals - share @ residuals)[:, None]
    x /= np.sqrt(share @ x**2 + 1e-9)
    powers = np.hstack([x * x, x, np.ones_like(e)]) * share[:, None]
    m, tiny = x.shape[1], 1 / len(x)
    once, twice = ramps.T @ np.hstack([powers, powers[:, m:] * e]), (ramps * ramps).T @ powers
    rxx, rx, r, rxe, re = np.hsplit(once, [m, 2 * m, 2 * m + 1, 3 * m + 1])
    rrxx, rrx, rr, xe = twice[:, :m], twice[:, m:-1], twice[:, -1:], e.T @ powers[:, m:-1]
    step, step_fit = rr - r * r - rx * rx + tiny, re - rx * xe
    overlap = (rrx - r * rx - rx * rxx) / step
    slope = rrxx - rx * rx - rxx * rxx - overlap**2 * step + tiny
    by_slope = (rxe - rxx * xe - overlap * step_fit) ** 2 / slope
    its_own = np.arange(len(own)), own
    gain = (step_fit**2 / step + by_slope)[its_own]
    by_slope[its_own] = 0
    return gain + by_slope.max(axis=1) / 2


def room_for(tree: Tree, inputs: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark the ramps that can be used, and those for which one of the tree's would have to shrink.

    The tree's own ramps come first. Each must keep a quarter of its length.
    """
    (low, high), start, end = tree.ends.T, ends[:, :1], ends[:, 1:]
    rivals = (inputs[:, None] == tree.inputs) & (np.arange(len(inputs)) >= len(low))[:, None]
    overlaps = rivals & (start < high) & (end > low)
    crushes = overlaps & (np.maximum(start - low, high - end) < (high - low) / 4)
    return (rivals.sum(axis=1) < MAX_RAMPS) & ~crushes.any(axis=1), overlaps.any(axis=1)


class Splits:
    """The ramps to try: the tree's own, and narrow and wide ones between each input's quantiles."""

    def __init__(self, rows: Rows, line: Fit, order: int, max_conditions: int) -> None:
        self.rows = Rows(*(part[..., :_ROWS] for part in rows))
        self.active, self.max_conditions = active_inputs(self.rows, line), max_conditions
        x = self.rows.x[self.active]
        self.x = order * x.T.copy()
        knots = np.sort(x)[:, np.round(_QUANTILES * (x.shape[1] - 1)).astype(int)]
        each = zip(self.active.tolist(), knots.tolist(), strict=True)
        trials = {(j, at[a], at[b]) for j, at in each for a, b in _SPANS if at[a] < at[b]}
        table = np.array(sorted(trials)).reshape(-1, 3)
        self.inputs, self.ends = table[:, 0].astype(int), table[:, 1:]
        self.ramps = ramp(self.rows.x[self.inputs].T, *self.ends.T)

    def shortlist(self, tree: Tree, nodes: list[int]) -> list[Tree]:
        """Return the tree split at `nodes` in the best-looking ways, each of another kind."""
        (x, y, weights), old = self.rows, len(tree.inputs)
        firing, residuals = tree.firing(x), y - tree.predict(x)
        inputs, ends = np.append(tree.inputs, self.inputs), np.vstack([tree.ends, self.ends])
        ramps, own = np.hstack([tree.ramps(x).T, self.ramps]), self.active.searchsorted(inputs)
        possible, intrudes = room_for(tree, inputs, ends)
        found: list[tuple[float, int, int]] = []
        for node in nodes:
            under = np.flatnonzero(firing[node] > 0.02)
            fires, trials = firing[node, under], ramps[under]
            covered, mass = fires * weights[under], fires**2 * weights[under]
            above = covered @ trials
            allowed = possible & (np.minimum(above, covered.sum() - above) >= self.rows.fewest)
            used = [k for _, k, _ in tree.path(node)]
            allowed[used + [k for parent, k in tree.splits if parent == node]] = False
            if len(set(inputs[used])) >= self.max_conditions:
                allowed &= np.isin(inputs, inputs[used])
            if allowed.any():
                share = mass / mass.sum()
                gain = mass.sum() * gains(
                    trials, own, self.x[under], residuals[under] / fires, share
                )
                loss = (-gain[allowed]).astype(np.float32).tolist()  # so that equals tie
                found += zip(loss, repeat(node), np.flatnonzero(allowed).tolist())
        best: dict[tuple, Tree] = {}
        for _, node, k in sorted(found):
            if (kind := (node, inputs[k], intrudes[k])) not in best:
                ramped = tree if k < old else tree.with_ramp(inputs[k], *ends[k])
                best[kind] = ramped.split(node, min(k, old), self.rows)
                if len(best) == _SHORTLIST:
                    break
        return list(best.values())
