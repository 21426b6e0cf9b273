"""The operators of the Standard Genetic Algorithm.

A chromosome is a row of genes, one whole number per variable. Its bit string is those numbers
written one after another, highest bit first.
"""

import numpy as np

from fuzzyrepro._jit import jit


@jit
def roulette(costs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pick a parent for each child, with a probability in proportion to 1 / cost."""
    size = len(costs)
    lowest, excess, finite = np.inf, 0.0, 0
    for k in range(size):
        lowest = costs[k] if costs[k] < lowest else lowest
    for k in range(size):
        if costs[k] - lowest < np.inf:
            excess += costs[k] - lowest
            finite += 1
    # Costs that are not positive are shifted, the lowest to a tenth of the mean distance from it.
    base = lowest if lowest > 0.0 else 0.1 * excess / max(finite, 1)
    wheel, total = np.empty(size), 0.0
    for k in range(size):
        total += 1.0 if costs[k] == lowest else base / (costs[k] - lowest + base)
        wheel[k] = total
    chosen = np.empty(size, np.int64)
    for k in range(size):
        ball, slot, span = rng.random() * total, np.uint64(0), np.uint64(size)
        while span > 1:  # bisection, written without a branch to mispredict
            half = span >> np.uint64(1)
            slot += half * np.uint64(wheel[slot + half - np.uint64(1)] <= ball)
            span -= half
        chosen[k] = slot
    return chosen


@jit
def tournament(costs: np.ndarray, rivals: int, rng: np.random.Generator) -> np.ndarray:
    """Pick a parent for each child: the best of `rivals` chromosomes drawn at random."""
    chosen = np.empty(len(costs), np.int64)
    for k in range(len(costs)):
        winner = int(rng.random() * len(costs))
        for _ in range(rivals - 1):
            rival = int(rng.random() * len(costs))
            winner = rival if costs[rival] < costs[winner] else winner
        chosen[k] = winner
    return chosen


@jit
def cross(
    parents: np.ndarray,
    chosen: np.ndarray,
    children: np.ndarray,
    bits: int,
    probability: float,
    rng: np.random.Generator,
) -> None:
    """Pair off the chosen parents, and with some `probability` swap their tails at one cut."""
    size, variables = children.shape
    for k in range(0, size, 2):
        twin = k + 1 if k + 1 < size else k  # an odd one out is its own partner
        gene, head = variables, 0
        if rng.random() < probability:
            cut = 1 + int(rng.random() * (variables * bits - 1))
            gene, head = cut // bits, cut % bits
        tail_of_gene = np.uint32((1 << (bits - head)) - 1)
        mother, father = chosen[k], chosen[twin]
        for i in range(variables):
            tail = np.uint32(0 if i < gene else tail_of_gene if i == gene else 0xFFFFFFFF)
            swapped = (parents[mother, i] ^ parents[father, i]) & tail
            children[k, i] = parents[mother, i] ^ swapped
            children[twin, i] = parents[father, i] ^ swapped


@jit
def mutate(children: np.ndarray, bits: int, flip_rate: float, rng: np.random.Generator) -> None:
    """Flip each bit with the probability 1 - exp(-flip_rate), by leaping from flip to flip."""
    variables = children.shape[1]
    position = -1.0
    while True:
        position += 1.0 + np.floor(rng.standard_exponential() / flip_rate)
        if not position < children.size * bits:
            return
        gene = int(position) // bits
        children[gene // variables, gene % variables] ^= 1 << (int(position) % bits)


@jit
def keep_elite(parents: np.ndarray, costs: np.ndarray, children: np.ndarray) -> None:
    """Put the best parent in the first child's place."""
    elite = 0
    for k in range(len(costs)):
        elite = k if costs[k] < costs[elite] else elite
    for i in range(parents.shape[1]):
        children[0, i] = parents[elite, i]


def encode(
    point: np.ndarray, bits: int, gray: bool, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """Return the chromosome that decodes nearest to a `point` within the bounds."""
    shares = (point - low) / np.where(high > low, high - low, 1.0)
    levels = np.rint(shares * (2**bits - 1)).astype(np.uint32)
    return levels ^ (levels >> 1) if gray else levels


@jit
def decode(
    genes: np.ndarray, bits: int, gray: bool, low: np.ndarray, high: np.ndarray, points: np.ndarray
) -> None:
    """Turn each gene into one of 2**bits evenly spaced values from `low` to `high`."""
    steps = np.empty(len(low))
    for i in range(len(low)):
        steps[i] = (high[i] - low[i]) / ((1 << bits) - 1)
    for k in range(len(genes)):
        for i in range(len(low)):
            level = np.int64(genes[k, i])
            if gray:  # each binary digit is the XOR of the Gray digits down to it
                level ^= level >> 1
                level ^= level >> 2
                level ^= level >> 4
                level ^= level >> 8
                level ^= level >> 16
            value = low[i] + level * steps[i]
            points[k, i] = value if value < high[i] else high[i]
