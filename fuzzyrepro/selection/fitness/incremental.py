"""Score a mask by adding and subtracting the rules in which it differs from a stored one."""

from typing import NamedTuple

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.selection.fitness.losses import misclassified, squared_error
from fuzzyrepro.selection.fitness.scored_masks import (
    CURRENT,
    Cache,
    borrow,
    count_ones,
    keep,
    nearest,
    worth_keeping,
)
from fuzzyrepro.selection.fitness.vote_layout import LANES, VoteLayout, at
from fuzzyrepro.selection.operators import GOLDEN

FAR = 40  # from this many bits on, the search for stored masks to borrow from pays


class Evaluator(NamedTuple):
    """A function from rows of packed masks to their fitness, which compiled code can use too."""

    layout: VoteLayout
    cache: Cache
    rows: int
    unit: float  # a numeric target's scaled deviation; 0 for classes
    weight: float

    def __call__(self, words: np.ndarray) -> np.ndarray:
        width = len(self.cache.masks)
        if words.shape[1:] != (width,) or words.dtype != np.uint64:
            raise ValueError(f"Packed masks are rows of {width} words of type uint64")
        values = np.empty(len(words))
        score(self, words, values)
        return values


@jit(_nrt=False)
def score(evaluator: Evaluator, words: np.ndarray, values: np.ndarray) -> None:
    """Fill `values` with each packed mask's fitness."""
    layout, cache, rows, unit, weight = evaluator
    bits, entries = len(layout.first_chunk) - 1, len(cache.memo_values)
    start, place, touched = cache.start, cache.place, cache.touched
    for i in range(len(words)):
        mask = words[i]
        if bits % 64 and mask[-1] >> np.uint64(bits % 64):
            raise ValueError("The spare bits of a packed mask must be 0")
        entry = _hash(mask) & (entries - 1)
        if entries and cache.memo_values[entry] >= 0 and not _differ(mask, cache.memo_masks[entry]):
            values[i] = cache.memo_values[entry]
            continue

        base, active = nearest(mask, cache.masks, cache.distances, cache.used), 0
        for word in range(len(mask)):
            start[word] = cache.masks[word, base]
            active += count_ones(mask[word])
        for slot in range(len(place)):
            place[slot] = base * len(place) + slot
        for block in range(len(touched)):
            touched[block] = False
        if entries and cache.distances[base] >= FAR:
            borrow(layout, cache, base, start, place, touched)
        cache.flips[base] += _flip(layout, cache.sums, start, mask, place, touched)
        loss = _recount(layout, cache, base, mask)
        error = np.sqrt(loss / rows) / unit if unit else loss / rows
        values[i] = (1 - weight) * error + weight * active / bits

        if entries:
            cache.memo_values[entry] = values[i]
            for word in range(len(mask)):
                cache.memo_masks[entry, word] = mask[word]
            if worth_keeping(cache.flips, cache.good, base, values[i]):
                keep(cache, place)


@jit(_nrt=False)
def _hash(mask: np.ndarray) -> np.int64:
    mixed = np.uint64(0)
    for word in range(len(mask)):
        mixed += (mask[word] ^ (mask[word] >> np.uint64(32))) * np.uint64(2 * word + 1)
    return _scatter(mixed)


@jit(_nrt=False)
def _scatter(word: np.uint64) -> np.int64:
    return np.int64(((word ^ (word >> np.uint64(29))) * GOLDEN) >> np.uint64(44))


@jit(_nrt=False)
def _differ(mask: np.ndarray, other: np.ndarray) -> bool:
    differences = np.uint64(0)
    for word in range(len(mask)):
        differences |= mask[word] ^ other[word]
    return bool(differences)


@jit(_nrt=False)
def _flip(
    layout: VoteLayout,
    sums: np.ndarray,
    start: np.ndarray,
    mask: np.ndarray,
    place: np.ndarray,
    touched: np.ndarray,
) -> int:
    """Add or subtract the votes of each rule that differs, and return the number of such rules."""
    votes, flips = layout.votes, 0
    for word in range(len(mask)):
        rest = mask[word] ^ start[word]
        while rest:
            lowest = rest & (~rest + np.uint64(1))
            rest ^= lowest
            flips += 1
            rule = 64 * word + count_ones(lowest - np.uint64(1))
            sign = np.int32(1 if mask[word] & lowest else -1)
            for chunk in range(layout.first_chunk[rule], layout.first_chunk[rule + 1]):
                slot = layout.slot[np.uint64(chunk)]
                source, current = place[slot], np.uint32(CURRENT * len(place) + slot)
                if source == current:
                    for lane in range(LANES):
                        sums[at(current, lane)] += sign * votes[at(chunk, lane)]
                else:  # a slot is copied only when it first changes
                    for lane in range(LANES):
                        change = sign * votes[at(chunk, lane)]
                        sums[at(current, lane)] = sums[at(source, lane)] + change
                    place[slot] = current
                    touched[layout.block[slot]] = True
    return flips


@jit(_nrt=False, forceinline=True)
def _recount(layout: VoteLayout, cache: Cache, base: int, mask: np.ndarray) -> int:
    """Return the current mask's loss, taking the base's for each block that did not change."""
    loss, entries = 0, cache.block_memo.shape[1]
    for block in range(len(cache.touched)):
        part = cache.losses[base, block]
        if cache.touched[block] or part < 0:
            if entries:  # few rules of a small pool fire in a block, so the same ones often recur
                active = mask[0] & layout.voters[block]
                known = cache.block_memo[block, _scatter(active) & (entries - 1)]
                if known[0] != np.int64(active) or known[1] < 0:
                    known[0], known[1] = np.int64(active), _block_loss(layout, cache, block)
                part = known[1]
            else:
                part = _block_loss(layout, cache, block)
        cache.losses[CURRENT, block] = part
        loss += part
    return loss


@jit(_nrt=False, forceinline=True)
def _block_loss(layout: VoteLayout, cache: Cache, block: int) -> int:
    most, best, total, moment = cache.scratch
    if layout.scale:
        return squared_error(layout, cache.sums, cache.place, block, total, moment)
    return misclassified(layout, cache.sums, cache.place, block, most, best)
