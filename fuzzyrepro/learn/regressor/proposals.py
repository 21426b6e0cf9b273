"""Propose changes to a rule base: split a rule, insert one, shake the sets, or add a condition.

Each proposal is scored by a cheap estimate of the error it removes. A descent then judges it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fuzzyrepro.learn.regressor.prior import Prior
from fuzzyrepro.models.takagi_sugeno import activate
from fuzzyrepro.tuning.descent import Fit, blank_genes, parts
from fuzzyrepro.tuning.memetic import misfit_samples

MAX_CONDITIONS = 4
_ROWS = 2_000  # that a split is scored on; the samples come in random order
_CUTS = np.array([0.12, 0.3, 0.5, 0.7, 0.88])  # the quantiles at which soft splits are tried
_CANDIDATES = 150  # for an inserted rule


class Split(NamedTuple):
    """Cut a rule in two along an input. Each half reaches `overlap` past the `cut`."""

    gain: float
    rule: int
    input: int
    cut: float
    overlap: float


def _set_condition(rule: np.ndarray, j: int, center: float, sharpness: float) -> None:
    """Change a rule's set on input j, and keep the function that the rule gives."""
    centers, sharpnesses, _, slopes, _ = parts(rule)
    rule[-1] += slopes[j] * (center - centers[j])
    centers[j], sharpnesses[j] = center, sharpness


def _weighted_grams(weights: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Return terms.T @ diag(w) @ terms for each row w of `weights`."""
    size = terms.shape[1]
    products = (terms[:, :, None] * terms[:, None, :]).reshape(len(terms), -1)
    return (weights @ products).reshape(-1, size, size)


def _solve(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]


class Moves:
    """The proposals for rule bases on the samples `x`.

    A `crisp` input has two values, and a condition on it holds for just one of them.
    """

    def __init__(self, x: np.ndarray, crisp: np.ndarray, order: int) -> None:
        self.x, self.columns, self.crisp = x, x.T.copy(), crisp
        self.low, self.high = x.min(axis=0), x.max(axis=0)
        self.span = np.maximum(self.high - self.low, 1e-3)
        self.anchors = np.array([self.low, np.median(x, axis=0), self.high])
        self.terms = slice(0 if order else -1, None)  # of a rule's slopes and output

    def _terms(self, x: np.ndarray, prior: Prior) -> tuple[np.ndarray, np.ndarray]:
        """Return what a rule's output is linear in, and the penalty on those coefficients."""
        terms = np.column_stack([x, np.ones(len(x))])
        return terms[:, self.terms], prior.ridge()[self.terms, self.terms]

    def splits(self, fit: Fit, prior: Prior) -> list[Split]:
        """Return soft splits, the most promising first. A promising step comes second."""
        soft, steps = [], []
        for i, shares in enumerate(fit.shares):
            owned = np.flatnonzero(shares > 0.1)
            rows = owned[:_ROWS]
            if len(rows) < 4:
                continue
            x, weights = self.x[rows], shares[rows]
            centered = x - weights @ x / weights.sum()
            terms, ridge = self._terms(centered, prior)
            gram = terms.T @ (terms * weights[:, None]) + ridge
            residuals = fit.residuals[rows] * np.sqrt(len(owned) / len(rows))
            residuals -= terms @ np.linalg.solve(gram, terms.T @ (weights * residuals))
            order = np.argsort(x, axis=0, kind="stable")
            ascending = np.take_along_axis(x, order, axis=0)
            used = parts(fit.genes[i]).sharpness > 0
            allowed = (used | (used.sum() < MAX_CONDITIONS)) & (ascending[-1] > ascending[0])

            # Soft: each half fits the residuals with an output function of its own.
            overlaps = 0.5 * np.sqrt(weights @ centered**2 / weights.sum()) + 1e-9
            cuts = ascending[(_CUTS * len(rows)).astype(int)]
            cuts[:, self.crisp] = (self.low + self.span / 2)[self.crisp]
            upper = np.clip(0.5 + (x[:, None] - cuts) / (2 * overlaps), 0, 1)
            upper = upper.reshape(len(rows), -1).T * weights
            grams = _weighted_grams(upper, terms)
            pulls = upper @ (terms * residuals[:, None])
            both = _solve(grams + ridge, pulls) + _solve(gram - grams, pulls)
            gains = np.sum(pulls * both, axis=1).reshape(cuts.shape)
            for j in np.flatnonzero(allowed):
                k = gains[:, j].argmax()
                soft.append(Split(gains.item(k, j), i, int(j), cuts.item(k, j), overlaps.item(j)))

            # A step between two neighbouring values, beyond what the slopes could do.
            below = np.cumsum((terms * weights[:, None])[order], axis=0)[:-1]
            new = below[..., -1] - np.sum(below @ np.linalg.inv(gram) * below, axis=2)
            gains = np.cumsum((weights * residuals)[order], axis=0)[:-1] ** 2 / (new + 1)
            jumps = np.diff(ascending, axis=0)
            gains *= (jumps > 0) & allowed
            k, j = np.unravel_index(gains.argmax(), gains.shape)
            cut = ascending[k, j] + jumps[k, j] / 2
            steps.append(Split(gains[k, j], i, int(j), cut, 0.6 * jumps.item(k, j)))
        soft.sort(reverse=True)
        if soft and max(steps).gain > 0.7 * max(soft[0].gain, 0):
            soft.insert(1, max(steps))
        return soft

    def split(self, genes: np.ndarray, split: Split) -> np.ndarray:
        """Return the genes with one rule cut in two."""
        _, i, j, cut, overlap = split
        center, sharpness = (part[i, j] for part in parts(genes)[:2])
        genes = np.vstack([genes, genes[i]])
        for rule, side, edge in ((genes[i], -1, self.low[j]), (genes[-1], 1, self.high[j])):
            inner_foot, peak = cut - side * overlap, edge
            if self.crisp[j]:
                inner_foot = edge - side * self.span[j]
            elif sharpness * abs(edge - center) > 1:  # the old set ends inside the data
                peak = (inner_foot + center + side / sharpness) / 2
            _set_condition(rule, j, peak, 1 / max(abs(peak - inner_foot), 1e-3))
        return genes

    def _random_premises(self, fit: Fit, rng: np.random.Generator) -> np.ndarray:
        """Return rules around badly fitted samples, most of them weightier than the others."""
        shape = _CANDIDATES, self.x.shape[1]
        used = np.argsort(rng.random(shape)) < rng.integers(1, MAX_CONDITIONS + 1, (shape[0], 1))
        genes = blank_genes(*shape)
        centers, sharpness, log_weights, _, _ = parts(genes)
        centers += used * self.x[misfit_samples(fit.residuals, _CANDIDATES, rng)]
        sharpness += used * np.where(self.crisp, 1 / self.span, 0.3 * 200 ** rng.random(shape))
        log_weights += parts(fit.genes).log_weights.mean() + rng.normal(1, 1.5, _CANDIDATES)
        return genes

    def insert(self, fit: Fit, y: np.ndarray, prior: Prior, rng: np.random.Generator) -> np.ndarray:
        """Return the genes with the best of some random rules."""
        candidates = self._random_premises(fit, rng)
        centers, sharpness, log_weights, slopes, outputs = parts(candidates)
        with np.errstate(divide="ignore"):
            widths = 2 / sharpness
        mu = np.empty((_CANDIDATES, len(y)))
        for k in range(_CANDIDATES):
            activate(self.columns, centers[k], widths[k], mu[k])
        mu *= np.outer(np.exp(log_weights), fit.scales)
        shares = mu / (1 + mu)
        wanted = fit.residuals + shares * (y - fit.residuals)  # of share times the new output
        terms, ridge = self._terms(self.x, prior)
        pulls = (shares * wanted) @ terms
        fitted = _solve(_weighted_grams(shares**2, terms) + ridge, pulls)
        candidates[:, -terms.shape[1] :] = fitted
        outputs += np.sum(slopes * centers, axis=1)
        errors = np.vecdot(wanted, wanted) - np.vecdot(fitted, pulls)
        best = np.argmin(0.5 * errors + prior.cost_of_premises(candidates))
        return np.vstack([fit.genes, candidates[best]])

    def shake(self, genes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Shift and widen every fuzzy set a little, to free a descent from the corners of E."""
        genes = genes.copy()
        centers, sharpness, *_ = parts(genes)
        fuzzy = (sharpness > 0) & ~self.crisp
        centers += fuzzy * rng.normal(0, 0.2, fuzzy.shape) / np.maximum(2 * sharpness, 1)
        sharpness[fuzzy] *= 0.9
        return genes

    def widenings(self, genes: np.ndarray, i: int, j: int) -> Iterator[np.ndarray]:
        """Yield the genes without rule i's set on input j, then with it open to the nearer edge."""
        center, sharpness = (part[i, j] for part in parts(genes)[:2])
        wider = genes.copy()
        parts(wider).sharpness[i, j] = 0
        parts(wider).log_weights[i] -= 0.5  # it fires about as much as before
        yield wider
        side = 1 if self.high[j] - center < center - self.low[j] else -1
        edge = self.high[j] if side > 0 else self.low[j]
        if 0.3 < sharpness * abs(edge - center) < 3:
            wider, half = genes.copy(), abs(edge - center) + 1 / sharpness
            _set_condition(wider[i], j, edge, 1 / half)
            parts(wider).log_weights[i] += np.log(half * sharpness)  # the inner side is as steep
            yield wider

    def add_conditions(self, fit: Fit, prior: Prior) -> np.ndarray:
        """Give up to two rules a nearly flat set, where making it sharper would lower E."""
        genes = fit.genes.copy()
        distances = np.abs(self.x[:, None] - self.anchors).reshape(len(self.x), -1)
        effect = fit.shares * fit.gaps
        pull = np.maximum(-(effect * fit.residuals) @ distances, 0)
        weights = effect**2
        absorbed = (weights @ distances) ** 2 / (weights.sum(axis=1, keepdims=True) + 1e-300)
        curvature = weights @ distances**2 - 0.9 * absorbed + 20 * prior.noise
        used = parts(genes).sharpness > 0
        allowed = ~used & ~self.crisp & (used.sum(axis=1, keepdims=True) < MAX_CONDITIONS)
        gains = (pull**2 / curvature).reshape(len(genes), *self.anchors.shape) * allowed[:, None]
        for i in np.argsort(-gains.max(axis=(1, 2)))[:2]:
            k, j = np.unravel_index(gains[i].argmax(), self.anchors.shape)
            if gains[i, k, j] > 2 * prior.noise:
                _set_condition(genes[i], int(j), self.anchors.item(k, j), 0.05 / self.span[j])
        return genes
