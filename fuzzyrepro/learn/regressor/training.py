"""From standardised samples to rules: how many there are to be, and on which inputs."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fuzzyrepro.learn.regressor.growth import DEFAULT_FIRING, RuleSearch
from fuzzyrepro.learn.regressor.linear import Line, fit_line
from fuzzyrepro.learn.regressor.teacher import trees_do_better, with_made_up_rows
from fuzzyrepro.tuning.descent import Descent, blank_genes, parts

SEARCH_ROWS = 10_000  # on which rules are sought; all the rows then adjust them
ACTIVE_INPUTS = 24  # in which rules may differ; the others keep the linear fit's slopes
_FOLDS = 3
_ROWS_PER_GENE = 50
_SPARE = 4  # rules that may be tuned besides, and are dropped again unless they earn their place
_TAUGHT = 8  # rules that the made-up rows support
_NEARLY_ALL = 0.95  # from this trust up, rules that were only grown say nothing against tuned ones
_PATIENCE = 3  # further rules that are tried after the best count so far


def _active_inputs(x: np.ndarray, y: np.ndarray, line: Line) -> np.ndarray:
    """Return the inputs that matter most to the linear fit, or to trees on its residuals."""
    if x.shape[1] <= ACTIVE_INPUTS:
        return np.arange(x.shape[1])
    from sklearn.ensemble import ExtraTreesRegressor  # slow to import, and seldom needed

    trees = ExtraTreesRegressor(12, max_leaf_nodes=24, min_samples_leaf=5, random_state=0)
    effects = np.abs(line.slopes) * x.std(axis=0)
    importance = trees.fit(x, y - line(x)).feature_importances_ + effects / (effects.sum() or 1)
    return np.sort(np.argsort(-importance, kind="stable")[:ACTIVE_INPUTS])


class _Attempt:
    """A linear fit to some samples, and a search for rules that improve on it.

    The rules fit the share `trust` of what the line leaves over.
    """

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        crisp: np.ndarray,
        order: int,
        rng: np.random.Generator,
        trust: float = 1.0,
    ) -> None:
        self.line = fit_line(x, y) if order else Line(np.zeros(x.shape[1]), y.mean(), y.var())
        x, y = x[:SEARCH_ROWS], y[:SEARCH_ROWS]
        self.active, self.trust = _active_inputs(x, y, self.line), trust
        self.search = RuleSearch(*self.leftover(x, y), crisp[self.active], order, rng)

    def leftover(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return samples as the rules see them."""
        active = x if len(self.active) == x.shape[1] else x[:, self.active]
        return active, self.trust * (y - self.line(x))

    def residuals(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return Descent(*self.leftover(x, y), DEFAULT_FIRING).fit(self.search.fit.genes).residuals


class _Plan(NamedTuple):
    """How many rules to grow, how far to trust them, and whether trees are to teach them."""

    rules: int = 1
    trust: float = 1.0
    taught: bool = False


def _trust(of_line: np.ndarray, of_rules: np.ndarray) -> float:
    """Return the share of the rules' correction to the line that is best on held-out rows.

    Rules that fit some noise correct too much; see Copas, "Regression, prediction and
    shrinkage" (1983).
    """
    correction = of_line - of_rules
    share = float(of_line @ correction / (correction @ correction))
    return share if share < _NEARLY_ALL else 1.0


def _rehearse(
    x: np.ndarray, y: np.ndarray, attempt_on: Callable[..., _Attempt], most: int
) -> _Plan:
    """Find the number of rules that cross-validates best, at a small charge for each."""
    if len(y) < 2 * _FOLDS or most == 1:
        return _Plan()
    folds = [np.arange(len(y)) % _FOLDS == k for k in range(_FOLDS)]
    attempts = [attempt_on(x[~held], y[~held]) for held in folds]

    def residuals() -> np.ndarray:
        pairs = zip(attempts, folds, strict=True)
        return np.concatenate([one.residuals(x[held], y[held]) for one, held in pairs])

    of_line = of_best = residuals()
    best, lowest = 1, np.mean(of_line**2)
    for count in range(2, most + 1):
        if count > best + _PATIENCE or lowest < 1e-9:
            break
        for attempt in attempts:
            attempt.search.grow()
        gains = of_line**2 - (now := residuals()) ** 2
        charged = np.mean(now**2) * (1 + 2 / len(y)) ** (count - 1)
        if charged < lowest and gains.mean() > 0.5 * gains.std() / np.sqrt(len(y)):
            best, lowest, of_best = count, charged, now
    if trees_do_better(x, y, folds, of_best):
        return _Plan(max(best, min(_TAUGHT, most)), taught=True)
    if best == 1:
        return _Plan()
    # Growth is noisy, and tuning makes use of spare rules that have rows enough not to overfit.
    supported = len(y) // (_ROWS_PER_GENE * attempts[0].search.fit.genes.shape[1])
    return _Plan(max(best, min(best + _SPARE, supported, most)), _trust(of_line, of_best))


def learn_rules(
    x: np.ndarray,
    y: np.ndarray,
    crisp: np.ndarray,
    sources: np.ndarray,
    max_rules: int,
    order: int,
    tuner: str,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return the genes of the rules and then of the default rule.

    The rows are in random order, and `sources` gives the table's column for each input.
    """
    m = x.shape[1]
    if m == 0:
        return np.tile([0.0, y.mean()], (2, 1))
    attempt_on = partial(_Attempt, crisp=crisp, order=order, rng=rng)
    count, trust, taught = _rehearse(x[:SEARCH_ROWS], y[:SEARCH_ROWS], attempt_on, max_rules)
    if taught:
        x, y = with_made_up_rows(x, y, sources, rng)
    attempt = attempt_on(x, y, trust=trust)
    search, line, active = attempt.search, attempt.line, attempt.active
    learned = search.fit.genes
    if count > 1:
        for _ in range(count - 1):
            search.grow()
        if tuner == "memetic":
            search.tune_memetic(briefly=taught)
        else:
            search.tune_without_derivatives(tuner)
        search.prune()
        search.widen()
        if len(y) > SEARCH_ROWS:
            search.refit(*attempt.leftover(x, y))
        learned = search.simplified(absent_slopes=-line.slopes[active])
        fires = search.descent.fit(learned).shares.max(axis=1) > 0
        learned = learned[fires] if fires.any() else attempt_on(x, y).search.fit.genes

    genes = blank_genes(len(learned) + 1, m)
    for part, learned_part in zip(parts(genes[:-1]), parts(learned), strict=True):
        part[(..., active) if part.ndim == 2 else ...] = learned_part
    centers, _, _, slopes, outputs = parts(genes)
    slopes += line.slopes
    outputs += line(centers)
    return genes
