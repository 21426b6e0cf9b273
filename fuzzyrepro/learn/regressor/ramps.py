"""Tune the ends of the ramps. Wherever they stand, least squares gives the formulas."""

from dataclasses import replace
from functools import partial

import numpy as np

from fuzzyrepro.learn.regressor.formulas import Fit, Gram, solve
from fuzzyrepro.learn.regressor.tree import Rows, Tree
from fuzzyrepro.tuning.cacs import cacs
from fuzzyrepro.tuning.sga import sga

_NARROWEST = 1e-4
_STEPS = 6
_EVALUATIONS = 600
_SETTLED = 3.0
_JUMP_PRICE = 6.0


def moved(tree: Tree, ends: np.ndarray, x: np.ndarray) -> Tree:
    """Move the ramps to `ends`, as far as they stay in order and within the data."""
    ends = ends.copy()
    for j in set(tree.inputs.tolist()):
        ramps = tree.ramps_of(j)
        points = ends[ramps].ravel()
        points = (np.maximum.accumulate(points) + np.minimum.accumulate(points[::-1])[::-1]) / 2
        points = points.clip(x[j].min(), x[j].max()).reshape(-1, 2)
        ends[ramps] = points if np.diff(points).min() > _NARROWEST else tree.ends[ramps]
    return replace(tree, ends=ends)


def descend(fit: Fit, rows: Rows) -> Fit:
    """Take Levenberg-Marquardt steps that allow for the formulas' response to them."""
    gram, damping, penalty = Gram(fit.tree, rows), 0.01, fit.penalty
    fit = gram.fit(penalty)
    for _ in range(_STEPS):
        tree, widths = fit.tree, np.diff(fit.tree.ends)
        jacobian = tree.derivatives(rows.x, gram.firing)
        cross = gram.design @ jacobian.T
        system = jacobian @ jacobian.T - cross.T @ solve(gram.ridged(penalty), cross)
        scale = system.diagonal() + 100 * penalty.noise / widths.repeat(2) ** 2
        downhill = jacobian @ (gram.y - tree.coefficients @ gram.design)
        step = solve(system + np.diag(damping * scale), downhill).reshape(-1, 2)
        step /= np.maximum(1, -np.diff(step) / (0.7 * widths))  # no ramp collapses at once
        trial = Gram(moved(tree, tree.ends + step, rows.x), rows)
        gain = fit.cost - (new := trial.fit(penalty)).cost
        if gain > 0:
            gram, fit = trial, new
        if abs(gain) < _SETTLED:
            break
        damping *= 0.3 if gain > 0 else 10
    return gram.settle(penalty)


def tune(fit: Fit, rows: Rows, tuner: str, rng: np.random.Generator) -> Fit:
    """Search for better ends, each within a ramp's length of where it is."""
    tree = fit.tree
    inside = tree.ramps(rows.x) % 1 > 0
    reach = (np.diff(tree.ends) * inside.any(axis=1, keepdims=True)).repeat(2)  # 0 for a flag
    if not reach.any():
        return fit

    def fit_at(ends: np.ndarray) -> Fit:
        return Gram(moved(tree, ends.reshape(-1, 2), rows.x), rows).fit(fit.penalty)

    start = tree.ends.ravel()
    if tuner == "memetic":  # one ramp jumps, and all descend
        for k in np.flatnonzero(reach[::2]):
            ends = fit.tree.ends.copy()
            ends[k] += reach[2 * k] * rng.uniform(-1, 1, 2)
            trial = descend(fit_at(np.sort(ends)), rows)
            fit = trial if trial.cost < fit.cost - _JUMP_PRICE else fit
        return fit
    bounds = np.column_stack([start - reach, start + reach])
    search = cacs if tuner == "cacs" else partial(sga, population=30)
    best = search(lambda x: fit_at(x).cost, bounds, max_evals=_EVALUATIONS, seed=rng, x0=start)
    return fit_at(best.x)
