"""Find the next rule, and improve the conditions of the rules found so far."""

import numpy as np

from fuzzyrepro.learn.classifier.candidates import Premise
from fuzzyrepro.learn.classifier.rule_list import RuleList, softmax_loss

BEAM = 3  # premises kept at each length
TRIALS = 4  # replacements for a condition whose true loss is computed


def best_new_rule(rules: RuleList, max_conditions: int) -> tuple[Premise, np.ndarray] | None:
    """Grow premises one condition at a time, by beam search on the Newton gain.

    Return the best one and the classes that it should score, or None if there is none left.
    """
    candidates, in_use = rules.candidates, rules.inputs()
    gradient, curvature = (part[rules.scored] for part in rules.errors())
    found: dict[Premise, tuple[float, np.ndarray]] = {}
    beam: list[Premise] = [()]
    for length in range(1, max_conditions + 1):
        for parent in beam:
            slope, bend = candidates.parabolas(parent, gradient, curvature)
            gains = slope**2 / (2 * bend)
            # A gain below the price still counts a little: the next condition may raise it.
            worth = np.maximum(gains - rules.score_price, gains / 1000).sum(axis=0)
            worth = np.where(candidates.allowed(parent), worth, -np.inf)
            worth -= _entry_prices(rules, parent, in_use)
            by_input = worth.reshape(-1, candidates.width).argmax(axis=1)
            by_input += candidates.width * np.arange(len(by_input))
            for number in by_input[_best(worth[by_input], BEAM, above=-np.inf)].tolist():
                net = worth[number] - rules.price(parent, in_use) - rules.condition_price
                found.setdefault(candidates.joined(parent, number), (net, gains[:, number].copy()))
        longest = [premise for premise in found if len(premise) == length]
        beam = sorted(longest, key=lambda premise: -found[premise][0])[:BEAM]
    fresh = [premise for premise in found if not rules.has(premise)]
    if not fresh:
        return None
    best = max(fresh, key=lambda premise: found[premise][0])
    gains, used = found[best][1], np.zeros(len(rules.truth), bool)
    used[rules.scored] = gains >= min(max(rules.score_price, 0.15 * gains.max()), gains.max())
    if used.all():  # adding the same to every class changes nothing
        used[gains.argmin()] = False
    return best, used


def improve_rule(rules: RuleList, rule: int, max_conditions: int) -> None:
    """Try to replace or drop each of a rule's conditions, and then to add one."""
    for number in rules.premises[rule]:
        if number in rules.premises[rule]:  # a replacement may have made it needless
            _revise(rules, rule, number)
    if len(rules.premises[rule]) < max_conditions:
        _revise(rules, rule, None)


def _revise(rules: RuleList, rule: int, old: int | None) -> None:
    # The rule's scores w keep their proportions, so each row's loss is a curve in one number,
    # its firing. A parabola through that curve ranks all replacements; the true loss decides.
    candidates, premise, firing = rules.candidates, rules.premises[rule], rules.firing[rule]
    w = rules.points[rule].astype(np.float32)
    size = float(w @ w)
    if size < 1e-6:
        return
    expected = w @ rules.chances
    curvature = np.maximum((w * w) @ rules.chances - expected**2, 0) * rules.weights
    gradient = expected * rules.weights - w @ rules.truth - curvature * firing  # at a firing of 0
    rest = tuple(number for number in premise if number != old)
    slope, bend = (a[0] for a in candidates.parabolas(rest, gradient[None], curvature[None], size))
    gains = np.where(candidates.allowed(rest) & (slope < 0), slope**2 / (2 * bend), 0)
    in_use = rules.inputs(without=rule)
    gains -= _entry_prices(rules, rest, in_use)
    best = _best(gains, TRIALS, above=0 if old is None else max(0, gains[old]))
    trials = [rest, *(candidates.joined(rest, number) for number in best)]

    total_curvature, total_gradient = curvature.sum() + 1e-6, gradient.sum()
    lowest = rules.loss + size * candidates.ridge(premise) / 2 - 0.01
    lowest += rules.price(premise, in_use)
    chosen = None
    for trial in trials:
        if rules.has(trial):
            continue
        new, ridge = candidates.firing(trial), size * candidates.ridge(trial)
        mean = curvature @ new / total_curvature
        centred = new - mean
        factor = -(gradient @ centred) / (curvature @ centred**2 + ridge)
        offset = -factor * mean - total_gradient / total_curvature
        totals = rules.totals + w[:, None] * (factor * new + offset - firing)
        loss, chances = softmax_loss(totals, rules.truth)
        cost = loss + ridge * factor**2 / 2 + rules.price(trial, in_use)
        if cost < lowest:
            lowest, chosen = cost, (trial, new, factor, offset, totals, loss, chances)
    if chosen:
        rules.premises[rule], rules.firing[rule], factor, offset = chosen[:4]
        rules.totals, rules.loss, rules.chances = chosen[4:]
        rules.points[0] += offset * rules.points[rule]
        rules.points[rule] *= factor


def _best(values: np.ndarray, count: int, above: float) -> list[int]:
    """Return the positions of the largest values; of equal ones, the first."""
    positions = np.flatnonzero(values > above)
    return positions[np.argsort(-values[positions], kind="stable")[:count]].tolist()


def _entry_prices(rules: RuleList, premise: Premise, in_use: set[int]) -> np.ndarray:
    """Return, for each condition that could join a premise, the price of its input."""
    prices = np.full(rules.candidates.offered.shape, rules.candidates.input_price, np.float32)
    prices[[*in_use, *(number // rules.candidates.width for number in premise)]] = 0
    return prices.ravel()
