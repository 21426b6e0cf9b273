"""Add rules one at a time, for as long as they help on rows that were held out."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil

import numpy as np

from fuzzyrepro.learn.classifier.candidates import Candidates
from fuzzyrepro.learn.classifier.clauses import Clause
from fuzzyrepro.learn.classifier.next_rule import best_new_rule, improve_rule
from fuzzyrepro.learn.classifier.rule_list import Draft, softmax_loss
from fuzzyrepro.learn.classifier.shifting import shift_peaks
from fuzzyrepro.learn.columns import Column
from fuzzyrepro.learn.folds import assign_folds

SAMPLE_ROWS = 200_000  # a larger table is sampled
RARE_ROWS = 1_000  # the sample keeps this many rows of each class, or all that it has
FOLDS = 3
FEW_ROWS = 12  # too few to hold any out, so the prices alone stop the growth
HELD_OUT_ROWS = 1_500  # once so many rows have been held out, the other folds are skipped
GROWTH = 1.2  # all rows support a few more rules than a fold does: this factor, and one besides
STIFFER = 20  # the factor on the ridge that is tried for a table that invites overfitting
PATIENCE = 5  # rules that may fail to help before the count is settled


def train(
    matrix: np.ndarray,
    labels: np.ndarray,
    columns: Sequence[Column],
    max_rules: int,
    max_conditions: int,
    rng: np.random.Generator,
) -> tuple[list[tuple[Clause, ...]], np.ndarray]:
    """Return the premises, weightiest first, and the scores, whose row 0 is the base."""
    counts = np.bincount(labels)
    if len(counts) == 1:
        return [], np.zeros((1, 1))
    kept = np.minimum(counts, np.maximum(counts * SAMPLE_ROWS // len(labels), RARE_ROWS))
    rows = np.flatnonzero(_shuffled_ranks(labels, rng) < kept[labels])
    labels = labels[rows]
    candidates = Candidates(matrix[rows], labels, columns)

    size = max_rules
    if len(labels) > FEW_ROWS:
        folds = assign_folds(matrix[rows], labels, FOLDS, rng, classes=True)
        # A class that lies in one fold is never held out, since it could not then be learned.
        spread = np.bincount(np.unique(labels * FOLDS + folds) // FOLDS)
        folds[spread[labels] == 1] = -1
        size, cost = rehearse(candidates, labels, folds, max_rules, max_conditions)
        if size < max_rules:  # it began to overfit
            stiff = candidates.stiffened(STIFFER)
            stiff_size, stiff_cost = rehearse(stiff, labels, folds, max_rules, max_conditions)
            if stiff_cost < 0.98 * cost:  # it needs more rules, so it has to be clearly better
                candidates, size = stiff, stiff_size

    start = Draft(candidates, labels, len(counts))
    draft = next(islice(grow(start, max_conditions, reviews=True), size, None))
    for _ in range(2):
        review(draft, max_conditions)
        review(draft, max_conditions)
        shift_peaks(draft)

    draft.weights[0] += np.log(counts / kept)  # undoes the sample's favour to rare classes
    weight = draft.firing.std(axis=1) * np.ptp(draft.weights, axis=1)
    order = 1 + np.argsort(-weight[1:], kind="stable")
    premises = [tuple(map(candidates.clause, draft.premises[r])) for r in order]
    return premises, draft.weights[[0, *order]]


def grow(draft: Draft, max_conditions: int, reviews: bool) -> Iterator[Draft]:
    """Yield the draft, and then again after each attempt to add a rule.

    With `reviews`, all rules are reviewed at every fifth one. Two failures end the growth.
    """
    failures = 0
    while True:
        yield draft
        if failures == 2:
            continue
        longer = None
        if rule := best_new_rule(draft, max_conditions):
            longer = draft.with_rule(*rule)
            improve_rule(longer, len(longer), max_conditions)
            longer.refit(1)
            if reviews and len(longer) % 5 == 4:
                review(longer, max_conditions)
        if longer is not None and longer.cost() < draft.cost():
            draft = longer
        else:
            failures += 1
            review(draft, max_conditions)


def review(draft: Draft, max_conditions: int) -> None:
    """Improve each rule in the light of the others, then choose which scores to keep."""
    for rule in range(1, len(draft) + 1):
        improve_rule(draft, rule, max_conditions)
    draft.choose_scores()


def rehearse(
    candidates: Candidates,
    labels: np.ndarray,
    folds: np.ndarray,
    max_rules: int,
    max_conditions: int,
) -> tuple[int, float]:
    """Grow a model for each fold. Return how many rules help on held-out rows, and their cost."""
    classes = labels.max() + 1
    paths = []
    for fold in range(min(FOLDS, ceil(FOLDS * HELD_OUT_ROWS / len(labels)))):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        draft = Draft(candidates.on_rows(seen), labels[seen], classes)
        held_out = candidates.on_rows(unseen)
        drafts = grow(draft, max_conditions, reviews=False)  # they barely change the count
        paths.append(_held_out_losses(drafts, held_out, labels[unseen]))
    costs: list[float] = []
    for size, losses in enumerate(zip(*paths, strict=True)):
        costs.append(sum(losses) + size / 2)  # a small charge for each rule
        best = int(np.argmin(costs))
        if size - best == PATIENCE or GROWTH * best >= max_rules or size == max_rules:
            break
    return min(max_rules, round(GROWTH * best) + (best > 0)), costs[best]


def _held_out_losses(
    drafts: Iterator[Draft], held_out: Candidates, labels: np.ndarray
) -> Iterator[float]:
    """Yield twice the Brier score. Unlike the log loss, a few confident errors cannot rule it."""
    for draft in drafts:
        totals = draft.weights.T @ np.array([held_out.firing(p) for p in draft.premises])
        truth = labels == np.arange(len(totals))[:, None]
        yield 2 * float(np.sum((softmax_loss(totals, truth)[1] - truth) ** 2))


def _shuffled_ranks(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Number the rows of each class from 0, in random order."""
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    ranks = np.empty(len(labels), np.intp)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks
