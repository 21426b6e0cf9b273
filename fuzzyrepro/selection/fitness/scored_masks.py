"""An evaluator's memory: some masks that were scored before are *stored* with their summed votes.

The memory changes how long a value takes, and never the value.
"""

from typing import NamedTuple

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.selection.fitness.vote_layout import LANES, VoteLayout, aligned_zeros, at

EMPTY, CURRENT = 0, 1  # always stored: the mask with no rules, and the one being scored
STORED_MASKS = 64
STORED_BYTES = 2**27
MEMO_WORDS, MEMO_ENTRIES = 2**16, 2**14
STALE = 400  # a stored mask that this many others have passed over is replaced first
# A mask is stored once this many bits have been flipped from its base, sooner if it is good.
FLIPS_IF_GOOD, FLIPS_IF_POOR = 20, 1000


class Cache(NamedTuple):
    """The arrays of one evaluator."""

    masks: np.ndarray  # (words, stored)
    sums: np.ndarray  # LANES for each slot of each stored mask
    losses: np.ndarray  # (stored, blocks); -1 where not known
    distances: np.ndarray  # the bits in which each stored mask differs from the current one
    used: np.ndarray  # when each stored mask was last of use; for EMPTY, the time now
    flips: np.ndarray  # the bits flipped from each stored mask
    good: np.ndarray  # one number: the fitness of the better recent masks
    memo_masks: np.ndarray  # a hash table of recent masks
    memo_values: np.ndarray  # their fitness; -1 where there is none
    block_memo: np.ndarray  # for each block, a hash table of (its active rules, its loss or -1)
    start: np.ndarray  # the mask whose votes the current one starts from
    place: np.ndarray  # where in `sums` each slot's votes are
    touched: np.ndarray  # the blocks in which it differs from its base
    output_distances: np.ndarray  # as `distances`, on the rules of one output
    scratch: tuple[np.ndarray, ...]  # for the loss of a block


def new_cache(layout: VoteLayout, words: int, incremental: bool) -> Cache:
    """Return an empty cache, or one with no room if not `incremental`."""
    slots = max(len(layout.block), 1)
    stored, entries = 2, 0
    if incremental:
        stored = min(STORED_MASKS, 3 + STORED_BYTES // (4 * LANES * slots))
        entries = _power_of_two(min(MEMO_WORDS // words, MEMO_ENTRIES))
    per_block = _power_of_two(2 * entries // len(layout.voters)) if len(layout.voters) else 0
    return Cache(
        masks=np.zeros((words, stored), np.uint64),
        sums=aligned_zeros(stored * slots, np.int32),
        losses=np.full((stored, len(layout.rows)), -1, np.int64),
        distances=np.zeros(stored, np.int64),
        used=np.array([STALE] + [0] * (stored - 1), np.int64),
        flips=np.zeros(stored, np.int64),
        good=np.ones(1),
        memo_masks=np.zeros((entries, words), np.uint64),
        memo_values=np.full(entries, -1.0),
        block_memo=np.full((len(layout.voters), per_block, 2), -1, np.int64),
        start=np.zeros(words, np.uint64),
        place=np.zeros(len(layout.block), np.uint32),
        touched=np.zeros(len(layout.rows), bool),
        output_distances=np.zeros(stored, np.int64),
        scratch=tuple(aligned_zeros(1, dtype) for dtype in (np.int32, np.int32, np.int32, float)),
    )


def _power_of_two(at_most: int) -> int:
    return 1 << at_most.bit_length() >> 1


@jit(_nrt=False)
def count_ones(word: np.uint64) -> np.int64:
    """The compiler turns this classic into one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@jit(_nrt=False)
def _closest(distances: np.ndarray) -> int:
    """Return the first stored mask at the least distance, other than the current one."""
    least = distances[CURRENT] = 2**40
    for stored in range(len(distances)):
        least = min(least, distances[stored] * STORED_MASKS + stored)
    return least % STORED_MASKS


@jit(_nrt=False)
def nearest(mask: np.ndarray, masks: np.ndarray, distances: np.ndarray, used: np.ndarray) -> int:
    """Make the mask the current one, and return its *base*: the nearest stored mask."""
    for word in range(len(mask)):
        old, new = masks[word, CURRENT], mask[word]
        if old != new:
            for stored in range(len(distances)):
                bits = masks[word, stored]
                distances[stored] += count_ones(bits ^ new) - count_ones(bits ^ old)
            masks[word, CURRENT] = new
    base = _closest(distances)
    used[EMPTY] += 1
    used[base] = used[EMPTY]
    return base


@jit(_nrt=False)
def borrow(
    layout: VoteLayout,
    cache: Cache,
    base: int,
    start: np.ndarray,
    place: np.ndarray,
    touched: np.ndarray,
) -> None:
    """Take an output's votes from another stored mask, where that one is closer on its rules.

    A child of crossover is far from both parents, but equals one of them on most outputs.
    """
    masks, distances = cache.masks, cache.output_distances
    for output in range(len(layout.members)):
        for donor in range(len(distances)):
            distances[donor] = 0
        for word in range(len(start)):
            members, wanted = layout.members[output, word], masks[word, CURRENT]
            if members:
                for donor in range(len(distances)):
                    distances[donor] += count_ones((masks[word, donor] ^ wanted) & members)
        donor = _closest(distances)
        if distances[donor] < distances[base]:
            cache.used[donor] = cache.used[EMPTY]
            for word in range(len(start)):
                start[word] ^= (start[word] ^ masks[word, donor]) & layout.members[output, word]
            for slot in range(len(place)):
                if layout.output[slot] == output:
                    place[slot] = donor * len(place) + slot
                    touched[layout.block[slot]] = True


@jit(_nrt=False)
def worth_keeping(flips: np.ndarray, good: np.ndarray, base: int, value: float) -> bool:
    """Decide whether to store the current mask. Good masks survive, and so have children."""
    is_good = value < good[0]
    good[0] += (value - good[0]) * (0.3 if is_good else 0.03)
    if flips[base] < (FLIPS_IF_GOOD if is_good else FLIPS_IF_POOR):
        return False
    flips[base] = 0
    return True


@jit(_nrt=False)
def keep(cache: Cache, place: np.ndarray) -> None:
    """Store the current mask, in place of a stale one or else of the least recently used."""
    sums, used, new = cache.sums, cache.used, CURRENT + 1
    for stored in range(CURRENT + 1, len(used)):
        if used[stored] < used[new] and used[EMPTY] - used[new] < STALE:
            new = stored
    for slot in range(len(place)):
        source, target = place[slot], new * len(place) + slot
        for lane in range(LANES):
            sums[at(target, lane)] = sums[at(source, lane)]
    for block in range(cache.losses.shape[1]):
        cache.losses[new, block] = cache.losses[CURRENT, block]
    for word in range(len(cache.masks)):
        cache.masks[word, new] = cache.masks[word, CURRENT]
    used[new], cache.flips[new], cache.distances[new] = used[EMPTY], 0, 0
