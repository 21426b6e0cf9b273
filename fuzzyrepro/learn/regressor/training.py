"""Grow rules one split at a time, and let cross-validation say when to stop."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fuzzyrepro.learn.columns import Columns
from fuzzyrepro.learn.copies import Sample
from fuzzyrepro.learn.folds import assign_folds
from fuzzyrepro.learn.regressor.encoding import Encoding
from fuzzyrepro.learn.regressor.formulas import Fit, Gram, Penalty, fit_line
from fuzzyrepro.learn.regressor.ramps import descend, tune
from fuzzyrepro.learn.regressor.splits import Splits
from fuzzyrepro.learn.regressor.tree import Rows, Tree

REHEARSAL_ROWS = 10_000
_FOLDS = 3
# Prices are in units of the noise's variance, as in `Penalty`.
_RULE_PRICES = np.array([1e12, 128, 64, 32, 16, 8, 4, 2])  # the first buys no second rule
_STRENGTHS = 0.3, 1.0, 3.0, 10.0  # of the ridge
_RAMP_PRICE = 6.0
_CHARGE = 0.02  # the share of the squared error that a further rule must save
_PATIENCE = 3  # splits in a row that may fail to pay


class Settings(NamedTuple):
    max_rules: int
    max_conditions: int
    order: int
    tuner: str


def grow(rows: Rows, settings: Settings, price: float) -> Iterator[Fit]:
    """Yield the lone rule, and then the fit after each split, while rules pay their `price`."""
    stages = [fit := fit_line(rows, np.arange(1, len(rows.x) * settings.order))]
    yield fit
    splits = Splits(rows, fit, settings.order, settings.max_conditions)
    sloped = splits.active[: len(rows.x) * settings.order]

    def with_formulas(tree: Tree, penalty: Penalty) -> Fit:
        """Offer slopes to the shared formula and the two new rules, and keep those that pay."""
        last = len(tree.centres) - 1
        gram = Gram(tree.with_terms([0, last - 1, last], sloped), rows)
        return gram.fit(penalty, gram.select(penalty, start=len(tree.terms) + 2))

    while len(stages) <= cheapest(stages, price) + _PATIENCE:
        leaves = fit.tree.leaves()
        room = settings.max_rules - len(leaves)
        nodes = leaves * (room > 0) + [0] * (room > 1 and len(leaves) > 1)  # 0 starts a group
        fits = [with_formulas(tree, fit.penalty) for tree in splits.shortlist(fit.tree, nodes)]
        if all(one.cost == np.inf for one in fits):
            return
        best = min(fits, key=lambda one: round(one.cost + _RAMP_PRICE * len(one.tree.inputs), 4))
        stages.append(fit := descend(best, rows))
        yield fit


def cheapest(stages: list[Fit], price: float) -> int:
    """Return the position of the stage that costs least, at a price for each rule."""
    return int(np.argmin([fit.cost + price * len(fit.tree.leaves()) for fit in stages]))


def rehearse(
    sample: Sample, columns: Columns, settings: Settings, rng: np.random.Generator
) -> tuple[float, float]:
    """Return the price of a rule and the strength of the ridge that cross-validate best.

    Each fold grows once. The prices only choose among its stages, and the strengths share each
    stage's Gram matrix.
    """
    if len(sample.y) < 2 * _FOLDS:
        return _RULE_PRICES[0], 1.0
    folds = assign_folds(sample.matrix, sample.y, _FOLDS, rng)
    errors = np.zeros((len(_RULE_PRICES), len(_STRENGTHS)))
    for fold in np.unique(folds):
        encoding, held = Encoding(sample.take(folds != fold), columns), sample.take(folds == fold)
        x, stages, scores = encoding.encode(held.matrix), [], []
        for fit in grow(encoding.rows, settings, _RULE_PRICES[-1]):
            gram = Gram(fit.tree, encoding.rows)
            solved = [gram.fit(fit.penalty.times(s)).tree.coefficients for s in _STRENGTHS]
            misses = encoding.to_target(solved @ fit.tree.design(x, fit.tree.firing(x))) - held.y
            stages.append(fit)
            scores.append(misses**2 @ held.weights * (1 + _CHARGE * (len(fit.tree.leaves()) - 1)))
        errors += [scores[cheapest(stages, price)] for price in _RULE_PRICES]
    best = np.argwhere(errors <= errors.min() * (1 + 1e-9))
    # Of prices that tie, the middle one is safest; but a lone rule wins any tie.
    price, strength = best[(len(best) - 1) // 2] if best[0, 0] else best[0]
    return _RULE_PRICES[price], _STRENGTHS[strength]


def learn(
    sample: Sample, columns: Columns, settings: Settings, rng: np.random.Generator
) -> tuple[Encoding, Fit]:
    """Return the inputs, and the rules on them. The sample's rows are in random order."""
    price, strength = rehearse(sample.take(slice(REHEARSAL_ROWS)), columns, settings, rng)
    encoding = Encoding(sample, columns)
    if price == _RULE_PRICES[0]:
        settings = settings._replace(max_rules=1)
    stages = list(grow(encoding.rows, settings, price))
    fit = stages[cheapest(stages, price)]
    fit = tune(fit, encoding.rows, settings.tuner, rng)
    return encoding, fit._replace(penalty=fit.penalty.times(strength))
