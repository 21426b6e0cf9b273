"""The genetic operators of section 2.2, on masks packed 64 bits to a word.

Every child draws from a random stream of its own, named by the run's key and the child's
number. So a child is the same whichever process makes it.

`_nrt=False` marks a kernel that makes no arrays, so that numba need not count references in it.
What it calls inherits that, unless marked `_nrt=True`.
"""

import numpy as np

from fuzzyrepro._jit import jit

ONE = np.uint64(1)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def word_count(bits: int) -> int:
    """How many words a packed mask takes."""
    return -(-bits // 64)


def pack(masks: np.ndarray) -> np.ndarray:
    """Pack rows of booleans: bit i of a mask becomes bit i % 64 of word i // 64."""
    packed = np.packbits(masks, axis=-1, bitorder="little")
    spare = np.zeros((len(packed), -packed.shape[1] % 8), np.uint8)
    return np.hstack([packed, spare]).view(np.uint64)


def unpack(words: np.ndarray, bits: int) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=bits, bitorder="little").view(bool)


@jit(_nrt=False)
def _mix(z: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@jit(_nrt=False)
def start_stream(stream: np.ndarray, key: int, child: int) -> None:
    """Set `stream`, which is one word, to the start of this child's random numbers."""
    stream[0] = _mix(np.uint64(key) + GOLDEN * np.uint64(child))


@jit(_nrt=False)
def uniform(stream: np.ndarray) -> float:
    """The stream's next number in [0, 1)."""
    stream[0] += GOLDEN
    return (_mix(stream[0]) >> np.uint64(11)) * 2.0**-53


@jit(_nrt=False)
def choose(mates: np.ndarray, values: np.ndarray, tournament: int, stream: np.ndarray) -> int:
    """The best of `tournament` mates drawn at random."""
    winner = mates[int(uniform(stream) * len(mates))]
    for _ in range(tournament - 1):
        rival = mates[int(uniform(stream) * len(mates))]
        if values[rival] < values[winner]:
            winner = rival
    return winner


@jit(_nrt=False)
def copy(mask: np.ndarray, into: np.ndarray) -> None:
    for word in range(len(mask)):
        into[word] = mask[word]


@jit(_nrt=False)
def flip(mask: np.ndarray, bit: int) -> None:
    mask[bit // 64] ^= ONE << np.uint64(bit % 64)


@jit(_nrt=False)
def cross(child: np.ndarray, other: np.ndarray, bits: int, stream: np.ndarray) -> None:
    """4-point crossover: at each cut, the child changes over to its other parent."""
    beyond = 64 * len(child)  # a cut that is not made
    cuts = (beyond, beyond, beyond, beyond)
    for _ in range(min(len(cuts), bits - 1)):
        cut = beyond
        while cut in cuts:
            cut = 1 + int(uniform(stream) * (bits - 1))
        cuts = (cut, cuts[0], cuts[1], cuts[2])
    for word in range(len(child)):
        from_other = np.uint64(0)
        for cut in cuts:
            position = max(cut - 64 * word, 0)
            if position < 64:
                from_other ^= ~np.uint64(0) << np.uint64(position)
        child[word] ^= (child[word] ^ other[word]) & from_other


@jit(_nrt=False)
def mutate(child: np.ndarray, bits: int, log_stay: float, stream: np.ndarray) -> None:
    """Flip each bit with probability 1 - exp(log_stay), by drawing the gaps between flips."""
    position = -1.0
    while log_stay < 0:
        position += 1 + np.floor(np.log(1 - uniform(stream)) / log_stay)
        if position >= bits:
            return
        flip(child, int(position))
