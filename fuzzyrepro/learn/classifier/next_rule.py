"""Find the next rule, and improve the conditions of the rules found so far."""

import numpy as np

from fuzzyrepro.learn.classifier.candidates import Premise
from fuzzyrepro.learn.classifier.rule_list import Draft, softmax_loss

BEAM = 3  # premises kept at each length
TRIALS = 4  # replacements for a condition whose true loss is computed


def best_new_rule(draft: Draft, max_conditions: int) -> tuple[Premise, np.ndarray] | None:
    """Grow premises one condition at a time, by beam search on the Newton gain.

    Return the best one and the classes that it should score, or None if there is none left.
    """
    candidates, odds = draft.candidates, draft.odds[draft.scored]
    gradient, curvature = odds - draft.truth[draft.scored], odds * (1 - odds)
    found: dict[Premise, tuple[float, np.ndarray]] = {}
    beam: list[Premise] = [()]
    for length in range(1, max_conditions + 1):
        for parent in beam:
            slope, bend = candidates.parabolas(parent, gradient, curvature)
            gains = slope**2 / (2 * bend)
            # A gain below the price still counts a little: the next condition may raise it.
            worth = np.maximum(gains - draft.score_price, gains / 1000).sum(axis=0)
            worth = np.where(candidates.allowed(parent), worth, -np.inf)
            by_column = worth.reshape(-1, candidates.width).argmax(axis=1)
            by_column += candidates.width * np.arange(len(by_column))
            for c in _best(worth[by_column], BEAM, above=-np.inf):
                number = int(by_column[c])
                net = worth[number] - length * draft.condition_price
                found[_joined(parent, number)] = net, gains[:, number].copy()
        longest = [premise for premise in found if len(premise) == length]
        beam = sorted(longest, key=lambda premise: -found[premise][0])[:BEAM]
    fresh = [premise for premise in found if not draft.has(premise)]
    if not fresh:
        return None
    best = max(fresh, key=lambda premise: found[premise][0])
    gains, used = found[best][1], np.zeros(len(draft.truth), bool)
    used[draft.scored] = gains >= min(max(draft.score_price, 0.15 * gains.max()), gains.max())
    if used.all():  # adding the same to every class changes nothing
        used[gains.argmin()] = False
    return best, used


def improve_rule(draft: Draft, rule: int, max_conditions: int) -> None:
    """Try to replace or drop each of a rule's conditions, and then to add one."""
    for number in draft.premises[rule]:
        _revise(draft, rule, number)
    if len(draft.premises[rule]) < max_conditions:
        _revise(draft, rule, None)


def _revise(draft: Draft, rule: int, old: int | None) -> None:
    # The rule's scores w keep their proportions, so each row's loss is a curve in one number,
    # its firing. A parabola through that curve ranks all replacements; the true loss decides.
    candidates, premise, firing = draft.candidates, draft.premises[rule], draft.firing[rule]
    w = draft.weights[rule].astype(np.float32)
    size = float(w @ w)
    if size < 1e-6:
        return
    expected = w @ draft.odds
    curvature = np.maximum((w * w) @ draft.odds - expected**2, 0)
    gradient = expected - w @ draft.truth - curvature * firing  # at a firing of 0
    rest = tuple(number for number in premise if number != old)
    slope, bend = (a[0] for a in candidates.parabolas(rest, gradient[None], curvature[None], size))
    gains = np.where(candidates.allowed(rest) & (slope < 0), slope**2 / (2 * bend), 0)
    best = _best(gains, TRIALS, above=0 if old is None else gains[old])
    trials = [rest, *(_joined(rest, number) for number in best)]

    total_curvature, total_gradient = curvature.sum() + 1e-6, gradient.sum()
    lowest = draft.loss + size * candidates.ridge(premise) / 2 - 0.01
    lowest += draft.condition_price * len(premise)
    chosen = None
    for trial in trials:
        if draft.has(trial):
            continue
        new, ridge = candidates.firing(trial), size * candidates.ridge(trial)
        mean = curvature @ new / total_curvature
        centred = new - mean
        factor = -(gradient @ centred) / (curvature @ centred**2 + ridge)
        offset = -factor * mean - total_gradient / total_curvature
        totals = draft.totals + w[:, None] * (factor * new + offset - firing)
        loss, odds = softmax_loss(totals, draft.truth)
        cost = loss + ridge * factor**2 / 2 + draft.condition_price * len(trial)
        if cost < lowest:
            lowest, chosen = cost, (trial, new, factor, offset, totals, loss, odds)
    if chosen:
        draft.premises[rule], draft.firing[rule], factor, offset = chosen[:4]
        draft.totals, draft.loss, draft.odds = chosen[4:]
        draft.weights[0] += offset * draft.weights[rule]
        draft.weights[rule] *= factor


def _best(values: np.ndarray, count: int, above: float) -> list[int]:
    """Return the positions of the largest values; of equal ones, the first."""
    positions = np.flatnonzero(values > above)
    return positions[np.argsort(-values[positions], kind="stable")[:count]].tolist()


def _joined(premise: Premise, number: int) -> Premise:
    return tuple(sorted((*premise, number)))
