"""A rule list in training, and Newton's method for its scores."""

from copy import copy
from itertools import pairwise

import numpy as np

from fuzzyrepro.learn.classifier.candidates import Candidates, Premise

_BLOCK = 8192  # rows at a time in the Hessian
_BASE_RIDGE = 0.001
_DAMPING = 0.01  # keeps the Hessian positive in single precision


def softmax_loss(totals: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the weighted sum of -log p(true class), and p. Arrays are classes x rows.

    `truth` holds each row's weight at its true class, and 0 at the others.
    """
    shifted = totals - totals.max(axis=0)
    chances = np.exp(np.maximum(shifted, -20))  # smaller numbers would only slow the arithmetic
    norm = chances.sum(axis=0)
    chances /= norm
    return float(((np.log(norm) - shifted) * truth).sum(axis=0).sum(dtype=float)), chances


class RuleList:
    """Rules with their scores, and what they predict for the training rows.

    Rule 0 has no conditions and holds the base scores. Only the scores marked in `used` differ
    from 0. With two classes, only the second is ever scored.
    """

    def __init__(self, candidates: Candidates, truth: np.ndarray) -> None:
        classes, rows = truth.shape
        self.candidates, self.truth, self.weights = candidates, truth, truth.sum(axis=0)
        self.scored = slice(1 if classes == 2 else 0, None)
        # What one more score, or condition, must save in loss.
        self.score_price = max(min(0.5, rows / 10), rows**0.5 / 60)
        self.condition_price = 0.6 * self.score_price
        self.premises: list[Premise] = [()]
        self.firing = candidates.firing(())[None]
        self.used = np.zeros((1, classes), bool)
        self.used[0, self.scored] = True
        counts = self.truth.sum(axis=1, dtype=float) + 0.5
        self.points = np.log(counts / counts[0])[None]
        self.refit(2)

    def __len__(self) -> int:
        return len(self.premises) - 1

    def has(self, premise: Premise) -> bool:
        """Is this premise in use, or its opposite, which other scores make the same rule?"""
        opposite = (premise[0] ^ 1,) if len(premise) == 1 else premise
        return premise in self.premises or opposite in self.premises

    def ridges(self) -> np.ndarray:
        return np.array([_BASE_RIDGE, *map(self.candidates.ridge, self.premises[1:])])

    def errors(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the loss's slope and curvature in each class's total in each row."""
        expected = self.chances * self.weights
        return expected - self.truth, expected * (1 - self.chances)

    def inputs(self, without: int | None = None) -> set[int]:
        """Return the inputs that the rules use, or that all but one of them use."""
        others = (premise for r, premise in enumerate(self.premises) if r != without)
        return {number // self.candidates.width for premise in others for number in premise}

    def price(self, premise: Premise, in_use: set[int]) -> float:
        """Return the price of a premise's conditions, and of its inputs that are not `in_use`."""
        new = {number // self.candidates.width for number in premise} - in_use
        return self.condition_price * len(premise) + self.candidates.input_price * len(new)

    def cost(self) -> float:
        """Return what training minimises: the loss, the ridge penalty and the prices."""
        ridge = self.ridges() @ (self.points**2).sum(axis=1) / 2
        prices = self.price(sum(self.premises, ()), set())
        return float(self.loss + ridge + prices + self.score_price * self.used[1:].sum())

    def with_rule(self, premise: Premise, used: np.ndarray) -> "RuleList":
        """Return a copy with one more rule, which scores the classes in `used`."""
        longer = copy(self)
        longer.premises = [*self.premises, premise]
        longer.firing = np.vstack([self.firing, self.candidates.firing(premise)])
        longer.points = np.vstack([self.points, np.zeros(len(used))])
        longer.used = np.vstack([self.used, used])
        longer.refit(3)
        return longer

    def refit(self, steps: int) -> None:
        """Take Newton steps on all scores together."""
        ridges = self.ridges()
        classes, rules = np.nonzero(self.used.T)
        self._adopt_if_below(np.inf, self.points, ridges)
        for _ in range(steps):
            gradient = self.firing @ self.errors()[0].T + ridges[:, None] * self.points
            self.hessian = self._hessian(rules, classes) + np.diag(ridges[rules] + _DAMPING)
            step = np.zeros_like(self.points)
            step[rules, classes] = np.linalg.solve(self.hessian, gradient[rules, classes])
            now = self.loss + ridges @ (self.points**2).sum(axis=1) / 2
            for length in (1, 0.5, 0.25, 0.1, 0.03, 0.01, 0.001):
                if self._adopt_if_below(now, self.points - length * step, ridges):
                    break
            if np.vdot(step, gradient) < self.score_price:
                break

    def choose_scores(self) -> None:
        """Offer each rule one more class, then drop every score that is not worth its price."""
        if len(self.truth) > 2:
            gradient, curvature = self.errors()
            slope, cross = self.firing @ gradient.T, self.firing @ curvature.T
            spread = self.firing**2 @ curvature.T - cross**2 / (curvature.sum(axis=1) + 1e-6)
            gain = np.where(self.used, -1, slope**2 / (spread.clip(0) + self.ridges()[:, None]))
            self.used[np.arange(len(gain)), gain.argmax(axis=1)] = True
        self.refit(2)
        self._prune()
        self.refit(3)

    def _prune(self) -> None:
        # With V the inverse Hessian, setting score j to 0 and refitting the rest costs about
        # w_j² / 2V_jj. A rule's last score takes the rule's conditions with it.
        classes, rules = np.nonzero(self.used.T)
        inverse, scores = np.linalg.inv(self.hessian), self.points[rules, classes]
        prices = np.array([self.price(p, self.inputs(r)) for r, p in enumerate(self.premises)])
        while (live := self.used[rules, classes] & (rules > 0)).any():
            last = self.used.sum(axis=1)[rules] == 1
            worth = scores**2 / (2 * np.maximum(inverse.diagonal(), 1e-12))
            surplus = np.where(live, worth - self.score_price - last * prices[rules], np.inf)
            j = surplus.argmin()
            if surplus[j] > 0:
                break
            shift = inverse[:, j] / inverse[j, j]
            scores, inverse = scores - shift * scores[j], inverse - np.outer(shift, inverse[j])
            self.used[rules[j], classes[j]] = False
        self.points[rules, classes] = scores * self.used[rules, classes]
        kept = np.flatnonzero(self.used.any(axis=1))
        self.premises = [self.premises[r] for r in kept]
        self.firing, self.points = self.firing[kept], self.points[kept]
        self.used = self.used[kept]

    def _adopt_if_below(self, limit: float, points: np.ndarray, ridges: np.ndarray) -> bool:
        totals = points.T.astype(np.float32) @ self.firing
        loss, chances = softmax_loss(totals, self.truth)
        better = loss + ridges @ (points**2).sum(axis=1) / 2 < limit
        if better:
            self.points, self.totals, self.loss, self.chances = points, totals, loss, chances
        return better

    def _hessian(self, rules: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Sum a_r a_s p_k (δ_kl - p_l) over the weighted rows, for the scores (r, k) and (s, l)."""
        hessian = np.zeros((len(rules), len(rules)))
        ends = np.searchsorted(classes, np.arange(len(self.truth) + 1)).tolist()
        roots = np.sqrt(self.weights)
        for rows in (slice(start, start + _BLOCK) for start in range(0, len(roots), _BLOCK)):
            firing = self.firing[rules, rows] * roots[rows]
            shared = firing * self.chances[classes, rows]
            block = -(shared @ shared.T)
            for a, b in pairwise(ends):
                block[a:b, a:b] = shared[a:b] @ (firing[a:b] - shared[a:b]).T
            hessian += block
        return hessian
