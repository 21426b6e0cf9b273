"""An evaluator's memory: *anchors* are masks that were scored before, with their summed votes.

The memory changes how long a value takes, and never the value.
"""

from typing import NamedTuple

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.selection.fitness.vote_layout import LANES, Tiles, aligned_zeros, at

EMPTY, DRAFT = 0, 1  # two special anchors: the mask with no rules, and the one being scored
ANCHORS = 64
ANCHOR_BYTES = 2**27
MEMO_WORDS = 2**16
STALE = 400  # the room of an anchor that this many masks have passed over is used first
RENT, HIGH_RENT = 20, 1000  # bits flipped from an anchor before a good mask, or any, joins it


class Cache(NamedTuple):
    """The arrays of one evaluator."""

    masks: np.ndarray  # (words, anchors)
    sums: np.ndarray  # LANES for each slot of each anchor
    losses: np.ndarray  # (anchors, blocks); -1 where not known
    distances: np.ndarray  # the bits in which each anchor differs from the draft
    used: np.ndarray  # when each anchor was last of use; for EMPTY, the time now
    paid: np.ndarray  # the bits flipped from each anchor
    good: np.ndarray  # one number: the fitness of the better recent masks
    memo_masks: np.ndarray  # a hash table of recent masks
    memo_values: np.ndarray  # their fitness; -1 where there is none
    scratch: tuple[np.ndarray, ...]  # for the loss of a block


def new_cache(tiles: Tiles, words: int, incremental: bool) -> Cache:
    """Return an empty cache, or one with no room if not `incremental`."""
    slots = max(len(tiles.block), 1)
    anchors, entries = 2, 0
    if incremental:
        anchors = min(ANCHORS, 3 + ANCHOR_BYTES // (4 * LANES * slots))
        entries = 2 ** ((MEMO_WORDS // words).bit_length() - 1)
    return Cache(
        masks=np.zeros((words, anchors), np.uint64),
        sums=aligned_zeros(anchors * slots, np.int32),
        losses=np.full((anchors, len(tiles.rows)), -1, np.int64),
        distances=np.zeros(anchors, np.int64),
        used=np.array([STALE] + [0] * (anchors - 1), np.int64),
        paid=np.zeros(anchors, np.int64),
        good=np.ones(1),
        memo_masks=np.zeros((entries, words), np.uint64),
        memo_values=np.full(entries, -1.0),
        scratch=tuple(aligned_zeros(1, dtype) for dtype in (np.int32, np.int32, float, float)),
    )


@jit
def count_ones(word: np.uint64) -> np.int64:
    """The compiler turns this classic into one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@jit
def _closest(distances: np.ndarray) -> int:
    """Return the first anchor at the least distance, other than the draft itself."""
    least = distances[DRAFT] = 2**40
    for anchor in range(len(distances)):
        least = min(least, distances[anchor] * ANCHORS + anchor)
    return least % ANCHORS


@jit
def nearest(mask: np.ndarray, masks: np.ndarray, distances: np.ndarray, used: np.ndarray) -> int:
    """Make the mask the draft, and return the anchor that differs from it in the fewest bits."""
    for word in range(len(mask)):
        old, new = masks[word, DRAFT], mask[word]
        if old != new:
            for anchor in range(len(distances)):
                bits = masks[word, anchor]
                distances[anchor] += count_ones(bits ^ new) - count_ones(bits ^ old)
            masks[word, DRAFT] = new
    anchor = _closest(distances)
    used[EMPTY] += 1
    used[anchor] = used[EMPTY]
    return anchor


@jit
def borrow(
    tiles: Tiles,
    cache: Cache,
    anchor: int,
    start: np.ndarray,
    place: np.ndarray,
    touched: np.ndarray,
) -> None:
    """Take an output's votes from another anchor, where that one is closer on its rules.

    A child of crossover is far from both parents, but equals one of them on most outputs.
    """
    masks, distances = cache.masks, np.empty(len(cache.used), np.int64)
    for output in range(len(tiles.members)):
        for donor in range(len(distances)):
            distances[donor] = 0
        for word in range(len(start)):
            members, wanted = tiles.members[output, word], masks[word, DRAFT]
            if members:
                for donor in range(len(distances)):
                    distances[donor] += count_ones((masks[word, donor] ^ wanted) & members)
        donor = _closest(distances)
        if distances[donor] < distances[anchor]:
            cache.used[donor] = cache.used[EMPTY]
            for word in range(len(start)):
                start[word] ^= (start[word] ^ masks[word, donor]) & tiles.members[output, word]
            for slot in range(len(place)):
                if tiles.output[slot] == output:
                    place[slot] = donor * len(place) + slot
                    touched[tiles.block[slot]] = True


@jit
def worth_keeping(paid: np.ndarray, good: np.ndarray, anchor: int, value: float) -> bool:
    """Decide whether the draft becomes an anchor. Good masks survive, and so have children."""
    is_good = value < good[0]
    good[0] += (value - good[0]) * (0.3 if is_good else 0.03)
    if paid[anchor] < (RENT if is_good else HIGH_RENT):
        return False
    paid[anchor] = 0
    return True


@jit
def keep(cache: Cache, place: np.ndarray) -> None:
    """Make the draft an anchor, in place of a stale one or else of the least recently used."""
    sums, used, new = cache.sums, cache.used, DRAFT + 1
    for anchor in range(DRAFT + 1, len(used)):
        if used[anchor] < used[new] and used[EMPTY] - used[new] < STALE:
            new = anchor
    for slot in range(len(place)):
        source, target = place[slot], new * len(place) + slot
        for lane in range(LANES):
            sums[at(target, lane)] = sums[at(source, lane)]
    for block in range(cache.losses.shape[1]):
        cache.losses[new, block] = cache.losses[DRAFT, block]
    for word in range(len(cache.masks)):
        cache.masks[word, new] = cache.masks[word, DRAFT]
    used[new], cache.paid[new], cache.distances[new] = used[EMPTY], 0, 0
