"""Add rules one at a time, for as long as they help on rows that were held out."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil, log

import numpy as np

from fuzzyrepro.learn.classifier.candidates import Candidates
from fuzzyrepro.learn.classifier.clauses import Clause, Ramp
from fuzzyrepro.learn.classifier.next_rule import best_new_rule, improve_rule
from fuzzyrepro.learn.classifier.rule_list import RuleList, softmax_loss
from fuzzyrepro.learn.classifier.shares import class_shares
from fuzzyrepro.learn.classifier.shifting import shift_peaks
from fuzzyrepro.learn.columns import Columns
from fuzzyrepro.learn.copies import Sample
from fuzzyrepro.learn.folds import assign_folds

SAMPLE_ROWS = 200_000  # a larger table is sampled
RARE_ROWS = 1_000  # the sample keeps this many rows of each class, or all that it has
FOLDS = 3
FEW_ROWS = 12  # too few to hold any out, so the prices alone stop the growth
HELD_OUT_ROWS = 1_500  # once so many rows have been held out, the other folds are skipped
GROWTH = 1.2  # all rows support a few more rules than a fold does: this factor, and one besides
STIFFER = 20  # the factor on the ridge that is tried for a table that invites overfitting
WIDE = 20  # with fewer rows than this for each input, a price on inputs is tried too
PATIENCE = 5  # rules that may fail to help before the count is settled


def train(
    cases: Sample,
    columns: Columns,
    classes: Sequence[str],
    max_rules: int,
    max_conditions: int,
    rng: np.random.Generator,
) -> tuple[list[tuple[Clause, ...]], np.ndarray]:
    """Return the premises, weightiest first, and the points, whose row 0 is the base."""
    counts = np.bincount(cases.y)
    if len(counts) == 1:
        return [], np.zeros((1, 1))
    kept = np.minimum(counts, np.maximum(counts * SAMPLE_ROWS // len(cases.y), RARE_ROWS))
    rows = [rng.permutation(np.flatnonzero(cases.y == k))[:count] for k, count in enumerate(kept)]
    matrix, labels, weights = cases.take(np.concatenate(rows))
    weights /= max(np.median(weights), weights.mean() / 100)  # prices are in typical rows
    shares = class_shares(Sample(matrix, labels, weights), columns, classes)
    candidates = Candidates(matrix, labels, columns, shares)
    truth = ((labels == np.arange(len(counts))[:, None]) * weights).astype(np.float32)

    size = max_rules
    if len(labels) > FEW_ROWS:
        folds = assign_folds(matrix, labels, FOLDS, rng, classes=True)
        # A class that lies in one fold is never held out, since it could not then be learned.
        spread = np.bincount(np.unique(labels * FOLDS + folds) // FOLDS)
        folds[spread[labels] == 1] = -1
        size, cost = choose_size(candidates, truth, folds, max_rules, max_conditions)
        inputs = len(candidates.values)
        # The best of n useless inputs saves about ln n in loss.
        stricter = [(STIFFER, 0.0)] + [(1, log(inputs))] * (WIDE * inputs > len(labels))
        for strict in [candidates.stricter(*s) for s in stricter if size < max_rules]:
            its_size, its_cost = choose_size(strict, truth, folds, max_rules, max_conditions)
            if its_cost < 0.98 * cost:  # it has to be clearly better
                candidates, size, cost = strict, its_size, its_cost

    stages = grow(RuleList(candidates, truth), max_conditions, reviews=True)
    rules = next(islice(stages, size, None))
    for _ in range(2):
        review(rules, max_conditions)
        review(rules, max_conditions)
        shift_peaks(rules)

    rules.points[0] += np.log(counts / kept)  # undoes the sample's favour to rare classes
    return _as_printed(rules)


def _as_printed(rules: RuleList) -> tuple[list[tuple[Clause, ...]], np.ndarray]:
    """Sort the rules, and round their peaks and points."""
    candidates, points = rules.candidates, rules.points
    for j in rules.inputs():
        if isinstance(last := candidates.clauses[j][-1], Ramp):
            candidates.move_peaks(j, last.variable.as_printed())
    # Only differences between classes matter. So the base and any rule that scores every
    # class can lose their lowest score, and of two classes the better one gets the points.
    shifted = (np.arange(len(points)) == 0) | points.all(axis=1) | (points.shape[1] == 2)
    points[shifted] -= points[shifted].min(axis=1, keepdims=True)
    points = points.round(2) + 0.0  # with no -0.0
    effect = rules.firing.std(axis=1) * np.ptp(points, axis=1)
    order = [r for r in np.argsort(-effect, kind="stable") if r and points[r].any()]
    premises = [tuple(map(candidates.clause, rules.premises[r])) for r in order]
    return premises, points[[0, *order]]


def grow(rules: RuleList, max_conditions: int, reviews: bool) -> Iterator[RuleList]:
    """Yield the rules, and again after each attempt to add a rule.

    With `reviews`, all rules are reviewed at every fifth one. Two failures end the growth.
    """
    failures = 0
    while True:
        yield rules
        if failures == 2:
            continue
        longer = None
        if rule := best_new_rule(rules, max_conditions):
            longer = rules.with_rule(*rule)
            improve_rule(longer, len(longer), max_conditions)
            longer.refit(1)
            if reviews and len(longer) % 5 == 4:
                review(longer, max_conditions)
        if longer is not None and longer.cost() < rules.cost():
            rules = longer
        else:
            failures += 1
            review(rules, max_conditions)


def review(rules: RuleList, max_conditions: int) -> None:
    """Improve each rule in the light of the others, then choose which scores to keep."""
    for rule in range(1, len(rules) + 1):
        improve_rule(rules, rule, max_conditions)
    rules.choose_scores()


def choose_size(
    candidates: Candidates,
    truth: np.ndarray,
    folds: np.ndarray,
    max_rules: int,
    max_conditions: int,
) -> tuple[int, float]:
    """Grow a model for each fold. Return how many rules help on held-out rows, and their cost."""
    paths = []
    for fold in range(min(FOLDS, ceil(FOLDS * HELD_OUT_ROWS / len(folds)))):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        rules = RuleList(candidates.on_rows(seen), truth.take(seen, axis=1))
        held_out = candidates.on_rows(unseen)
        stages = grow(rules, max_conditions, reviews=False)  # they barely change the count
        paths.append(_held_out_losses(stages, held_out, truth.take(unseen, axis=1)))
    costs: list[float] = []
    for size, losses in enumerate(zip(*paths, strict=True)):
        costs.append(sum(losses) + size / 2)  # a small charge for each rule
        best = int(np.argmin(costs))
        if size - best == PATIENCE or GROWTH * best >= max_rules or size == max_rules:
            break
    return min(max_rules, round(GROWTH * best) + (best > 0)), costs[best]


def _held_out_losses(
    stages: Iterator[RuleList], held_out: Candidates, truth: np.ndarray
) -> Iterator[float]:
    """Yield twice the Brier score. Unlike the log loss, a few confident errors cannot rule it."""
    for rules in stages:
        totals = rules.points.T @ np.array([held_out.firing(p) for p in rules.premises])
        misses = softmax_loss(totals, truth)[1] - (truth > 0)
        yield 2 * float(np.sum(misses**2 * truth.sum(axis=0)))
