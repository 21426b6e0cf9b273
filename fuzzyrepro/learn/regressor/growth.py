"""Grow a rule base on standardised samples, tune it, and drop what it does not need."""

from collections.abc import Iterable
from functools import partial
from itertools import islice
from operator import itemgetter

import numpy as np

from fuzzyrepro.learn.regressor.prior import Prior
from fuzzyrepro.learn.regressor.proposals import Moves
from fuzzyrepro.tuning.cacs import cacs
from fuzzyrepro.tuning.descent import Descent, Fit, blank_genes, parts
from fuzzyrepro.tuning.memetic import dispensable_rule, evolve
from fuzzyrepro.tuning.sga import sga

DEFAULT_FIRING = 0.001  # of the default rule, which gives the linear fit
_BLACK_BOX_EVALS = 2_000
_MAX_LOG_WEIGHT = 8
_ROUND = 140  # generations of the budget that pay for one more round of the race
_RULE_PRICE = 2.5  # what a rule must save, in noise variances times the logarithm of the rows
_OUTLIER = 3  # standard deviations of the noise
_EFFORT = 50_000  # the most generations times genes, which bounds the time on wide tables


class RuleSearch:
    """Rules that fit `y`, which is what a linear fit left over. It starts with one rule."""

    def __init__(
        self, x: np.ndarray, y: np.ndarray, crisp: np.ndarray, order: int, rng: np.random.Generator
    ) -> None:
        self.order, self.rng = order, rng
        self.descent = Descent(x, y, DEFAULT_FIRING)
        self.moves = Moves(x, crisp, order)
        self.prior = Prior.initial(y, x.shape[1])
        self.fit = self.descent.fit(blank_genes(1, x.shape[1]))

    def _bounds(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Let the outputs and weights move, and the fuzzy sets that the rules have."""
        centers, sharpness, *_ = parts(genes)
        low, high = genes.copy(), genes.copy()
        m, fuzzy = centers.shape[1], (sharpness > 0) & ~self.moves.crisp
        for bound, edge, sharpest in ((low, self.moves.low, 0), (high, self.moves.high, 1e3)):
            bound[:, :m] = np.where(fuzzy, edge, centers)
            bound[:, m : 2 * m][fuzzy] = sharpest
        low[:, 2 * m], high[:, 2 * m] = -_MAX_LOG_WEIGHT, _MAX_LOG_WEIGHT
        outputs = slice(-1 - m * self.order, None)
        low[:, outputs], high[:, outputs] = -np.inf, np.inf
        return low, high

    def _moving(self, genes: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.less(*self._bounds(genes)))

    def _descend(self, genes: np.ndarray, max_evals: int) -> tuple[Fit, float]:
        low, high = self._bounds(genes)
        penalty = self.prior.matrix(genes, np.flatnonzero(low < high))
        tolerance = 0.5 / len(self.descent.y)  # a gain far below the noise
        fit, _ = self.descent.improve(genes, low, high, max_evals, tolerance, penalty)
        return fit, self.prior.cost(fit)

    def _settle(self, fit: Fit) -> None:
        """Adopt a rule base, and adapt the prior and the rules to each other."""
        for _ in range(2):
            moving = self._moving(fit.genes)
            self.prior = self.prior.updated(fit, moving, self.descent.linearise(fit, moving)[0])
            fit, _ = self._descend(self.moves.add_conditions(fit, self.prior), 15)
        self.fit = fit

    def _best_of(self, proposals: Iterable[np.ndarray], max_evals: int) -> Fit:
        return min((self._descend(genes, max_evals) for genes in proposals), key=itemgetter(1))[0]

    def _with_new_rule(self, fit: Fit) -> np.ndarray:
        return self.moves.insert(fit, self.descent.y, self.prior, self.rng)

    def grow(self) -> None:
        """Add a rule, by the best of three promising splits and an insertion."""
        self.prior = self.prior.reopened(self.prior.noise)
        splits = self.moves.splits(self.fit, self.prior)[:3]
        proposals = [self.moves.split(self.fit.genes, split) for split in splits]
        self._settle(self._best_of([*proposals, self._with_new_rule(self.fit)], 8))

    def _mutate(self, fit: Fit) -> np.ndarray:
        """Shake the sets, or replace a rule."""
        rng = self.rng
        if rng.random() < 0.2:
            return self.moves.shake(fit.genes, rng)
        drawn = sorted({dispensable_rule(self.descent, fit, rng) for _ in range(2)})
        fit = self._best_of((np.delete(fit.genes, i, axis=0) for i in drawn), 3)
        if rng.random() < 0.3 and (splits := self.moves.splits(fit, self.prior)):
            return self.moves.split(fit.genes, splits[(rng.geometric(0.3) - 1) % len(splits)])
        return self._with_new_rule(fit)

    def _best_descendant(self, parent: tuple[Fit, float], generations: int) -> tuple[Fit, float]:
        lowest = parent[1]

        def descend(genes: np.ndarray) -> tuple[Fit, float]:
            nonlocal lowest
            fit, cost = self._descend(genes, 14)
            for lead in (100, 40, 10):  # go on only while the best is this many variances ahead
                if cost < lowest + lead * self.prior.noise:
                    fit, cost = self._descend(self.moves.add_conditions(fit, self.prior), 18)
            lowest = min(lowest, cost)
            return fit, cost

        slack = 1 + min(30 / len(self.descent.y), 0.03)
        family = evolve(parent, self._mutate, descend, slack)
        return min(islice(family, generations), key=itemgetter(1))

    def _rival(self) -> tuple[Fit, float]:
        """Start afresh, and insert as many rules as there are now."""
        fit = self.descent.fit(0 * self.fit.genes[:1])
        while len(fit.genes) < len(self.fit.genes):
            fit, _ = self._descend(self._with_new_rule(fit), 8)
        return self._descend(fit.genes, 30)

    def tune_memetic(self, briefly: bool) -> None:
        """Mutate and descend, again and again.

        A lineage soon settles on one layout of the rules. So where the budget allows, several
        race each other, and the worse half drops out after each round.
        """
        y, residuals = self.descent.y, self.fit.residuals
        limit = _OUTLIER * np.sqrt(self.prior.noise)  # outliers are cut back, or they get rules
        self.descent.y = y - residuals + residuals.clip(-limit, limit)
        self._settle(self.descent.fit(self.fit.genes))
        if self.prior.variances[:-2].max() < 0.01 * self.prior.noise:  # give slopes another chance
            self.prior = self.prior.reopened(self.prior.noise + y.var())

        affordable = 0 if briefly else _EFFORT // self.fit.genes.size
        budget = max(min(60 + len(y) // 20, affordable), 16)
        rounds = 1 + min(budget // _ROUND, 2)
        lineages = [(self.fit, self.prior.cost(self.fit))]
        lineages += [self._rival() for _ in range(2 ** (rounds - 1) - 1)]
        for _ in range(rounds):
            generations = budget // (rounds * len(lineages))
            lineages = [self._best_descendant(parent, generations) for parent in lineages]
            lineages = sorted(lineages, key=itemgetter(1))[: (len(lineages) + 1) // 2]
        self.descent.y = y
        self._settle(self.descent.fit(lineages[0][0].genes))

    def tune_without_derivatives(self, tuner: str) -> None:
        """Let CACS or SGA adjust the sets and weights a little; outputs follow by least squares."""
        start, moving = self.fit.genes, self._moving(self.fit.genes)
        m = start.shape[1] // 3
        in_premise = moving % start.shape[1] <= 2 * m
        premises, outputs = moving[in_premise], moving[~in_premise]
        penalty = self.prior.matrix(start, outputs)

        def completed(values: np.ndarray) -> Fit:
            genes = start.copy()
            genes.put(premises, values)
            genes.put(outputs, 0)
            curvature, downhill = self.descent.linearise(self.descent.fit(genes), outputs)
            genes.put(outputs, np.linalg.solve(curvature + penalty, downhill))
            return self.descent.fit(genes)

        def cost(values: np.ndarray) -> float:
            return self.prior.cost(completed(values))

        reach = np.full(start.shape, 0.3)
        parts(reach).sharpness[:] *= parts(start).sharpness
        bounds = start.take(premises)[:, None] + np.outer(reach.take(premises), [-1, 1])
        if tuner == "cacs":
            result = cacs(cost, bounds, max_evals=_BLACK_BOX_EVALS, seed=self.rng)
        else:
            refined = partial(sga, population=40, selection="tournament", elitism=True)
            result = refined(cost, bounds, max_evals=_BLACK_BOX_EVALS, seed=self.rng)
        self.fit = completed(result.x)

    def _capped_cost(self, fit: Fit) -> float:
        """Return the cost, in which no sample counts for more than an outlier would."""
        excess = np.maximum(fit.residuals**2 - _OUTLIER**2 * self.prior.noise, 0)
        return self.prior.cost(fit) - 0.5 * float(excess.sum())

    def prune(self) -> None:
        """Drop each rule that the others nearly make up for, or that only serves an outlier."""
        price = _RULE_PRICE * np.log(len(self.descent.y)) * self.prior.noise
        while (count := len(self.fit.genes)) > 2:
            options = (self._descend(np.delete(self.fit.genes, i, 0), 8)[0] for i in range(count))
            shorter, _ = self._descend(min(options, key=self._capped_cost).genes, 40)
            if self._capped_cost(shorter) > self._capped_cost(self.fit) + price:
                break
            self.fit = shorter

    def widen(self) -> None:
        """Widen the sets where that costs little, so that new samples fall into no gap."""
        for i, j in np.argwhere(parts(self.fit.genes).sharpness * ~self.moves.crisp):
            for genes in self.moves.widenings(self.fit.genes, i, j):
                fit, cost = self._descend(genes, 10)
                if cost < self.prior.cost(self.fit) + self.prior.noise:
                    self.fit = fit
                    break

    def refit(self, x: np.ndarray, y: np.ndarray) -> None:
        """Move to a larger set of samples, and descend once more."""
        self.descent = Descent(x, y, DEFAULT_FIRING)
        self.fit, _ = self._descend(self.fit.genes, 20)

    def simplified(self, absent_slopes: np.ndarray) -> np.ndarray:
        """Return the genes without the conditions and slopes that are lost in the noise.

        A slope that goes takes its input's value in `absent_slopes`. The genes go one by one,
        while the other outputs make up for each, as in Hassibi and Stork's optimal brain surgeon.
        """
        genes = self.fit.genes.copy()
        centers, sharpness, _, slopes, _ = parts(genes)
        farthest = np.maximum(centers - self.moves.low, self.moves.high - centers)
        sharpness[sharpness * farthest < 0.1] = 0  # a set that is nearly flat
        fit = self.fit if np.array_equal(genes, self.fit.genes) else self._descend(genes, 10)[0]
        if self.prior.cost(fit) > self.prior.cost(self.fit) + 2 * self.prior.noise:
            fit = self.fit
        genes, moving = fit.genes.copy(), self._moving(fit.genes)
        moving = moving[moving % genes.shape[1] > 2 * slopes.shape[1]]
        covariance = self.prior.covariance(genes, moving, self.descent.linearise(fit, moving)[0])
        absent = np.full(genes.shape, np.inf)
        parts(absent).slopes[:] = absent_slopes
        values, absent = genes.take(moving), absent.take(moving)
        kept = np.ones(len(moving), bool)
        while True:
            variances = np.diag(covariance).clip(1e-300)
            evidence = np.where(kept, np.abs(values - absent) / np.sqrt(variances), np.inf)
            k = evidence.argmin()
            if evidence[k] > 1:  # more than one standard error from absent
                break
            response = covariance[k] / variances[k]
            values += response * (absent[k] - values[k])
            covariance -= np.outer(response, covariance[k])
            kept[k] = False
        genes.put(moving, np.where(kept, values, absent))
        return genes
