"""Score a mask by adding and subtracting the rules in which it differs from an anchor."""

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.selection.fitness.losses import misclassified, squared_error
from fuzzyrepro.selection.fitness.scored_masks import (
    DRAFT,
    Cache,
    borrow,
    count_ones,
    keep,
    nearest,
    worth_keeping,
)
from fuzzyrepro.selection.fitness.vote_layout import LANES, Tiles, at
from fuzzyrepro.selection.operators import GOLDEN

FAR = 40  # from this many bits on, the search for anchors to borrow from pays


@jit
def evaluate(
    tiles: Tiles, cache: Cache, words: np.ndarray, rows: int, unit: float, weight: float
) -> np.ndarray:
    """Return each packed mask's fitness. `unit` is a numeric target's scaled deviation."""
    bits, entries = len(tiles.first_tile) - 1, len(cache.memo_values)
    start = np.empty(words.shape[1], np.uint64)  # the mask whose votes we start from
    place = np.empty(len(tiles.block), np.uint32)  # where in `cache.sums` each slot's votes are
    touched = np.empty(len(tiles.rows), np.bool_)  # the blocks that differ from the anchor's
    values = np.empty(len(words))
    for i in range(len(words)):
        mask = words[i]
        if bits % 64 and mask[-1] >> np.uint64(bits % 64):
            raise ValueError("The spare bits of a packed mask must be 0")
        entry = _hash(mask) & (entries - 1)
        if entries and cache.memo_values[entry] >= 0 and not _differ(mask, cache.memo_masks[entry]):
            values[i] = cache.memo_values[entry]
            continue

        anchor, active = nearest(mask, cache.masks, cache.distances, cache.used), 0
        for word in range(len(mask)):
            start[word] = cache.masks[word, anchor]
            active += count_ones(mask[word])
        for slot in range(len(place)):
            place[slot] = anchor * len(place) + slot
        for block in range(len(touched)):
            touched[block] = False
        if entries and cache.distances[anchor] >= FAR:
            borrow(tiles, cache, anchor, start, place, touched)
        cache.paid[anchor] += _flip(tiles, cache.sums, start, mask, place, touched)
        loss = _recount(tiles, cache.sums, cache.losses, cache.scratch, anchor, place, touched)
        error = np.sqrt(loss / rows) / unit if unit else loss / rows
        values[i] = (1 - weight) * error + weight * active / bits

        if entries:
            cache.memo_values[entry] = values[i]
            for word in range(len(mask)):
                cache.memo_masks[entry, word] = mask[word]
            if worth_keeping(cache.paid, cache.good, anchor, values[i]):
                keep(cache, place)
    return values


@jit
def _hash(mask: np.ndarray) -> np.int64:
    mixed = np.uint64(0)
    for word in range(len(mask)):
        mixed += (mask[word] ^ (mask[word] >> np.uint64(32))) * np.uint64(2 * word + 1)
    return np.int64((mixed * GOLDEN) >> np.uint64(44))


@jit
def _differ(mask: np.ndarray, other: np.ndarray) -> bool:
    differences = np.uint64(0)
    for word in range(len(mask)):
        differences |= mask[word] ^ other[word]
    return bool(differences)


@jit
def _flip(
    tiles: Tiles,
    sums: np.ndarray,
    start: np.ndarray,
    mask: np.ndarray,
    place: np.ndarray,
    touched: np.ndarray,
) -> int:
    """Add or subtract the tiles of each rule that differs, and return the number of such rules."""
    votes, flips = tiles.votes, 0
    for word in range(len(mask)):
        rest = mask[word] ^ start[word]
        while rest:
            lowest = rest & (~rest + np.uint64(1))
            rest ^= lowest
            flips += 1
            rule = 64 * word + count_ones(lowest - np.uint64(1))
            sign = np.int32(1 if mask[word] & lowest else -1)
            for tile in range(tiles.first_tile[rule], tiles.first_tile[rule + 1]):
                slot = tiles.slot[np.uint64(tile)]
                source, draft = place[slot], np.uint32(DRAFT * len(place) + slot)
                if source == draft:
                    for lane in range(LANES):
                        sums[at(draft, lane)] += sign * votes[at(tile, lane)]
                else:  # a slot is copied into the draft only when it first changes
                    for lane in range(LANES):
                        change = sign * votes[at(tile, lane)]
                        sums[at(draft, lane)] = sums[at(source, lane)] + change
                    place[slot] = draft
                    touched[tiles.block[slot]] = True
    return flips


@jit
def _recount(
    tiles: Tiles,
    sums: np.ndarray,
    losses: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    anchor: int,
    place: np.ndarray,
    touched: np.ndarray,
) -> int:
    """Return the draft's loss, taking the anchor's for each block that did not change."""
    most, best, total, moment = scratch
    loss = 0
    for block in range(len(touched)):
        part = losses[anchor, block]
        if touched[block] or part < 0:
            if tiles.scale:
                part = squared_error(tiles, sums, place, block, total, moment)
            else:
                part = misclassified(tiles, sums, place, block, most, best)
        losses[DRAFT, block] = part
        loss += part
    return loss
