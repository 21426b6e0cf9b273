"""A rule pool's votes on the training rows, laid out so that one rule is cheap to add or remove.

Similar rows are grouped into *blocks* of LANES, so a rule fires in few blocks. Its votes on one
block are a *chunk*. A *slot* sums the chunks of one block for one class or output set.
"""

from typing import NamedTuple

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.models._premises import fire, vote
from fuzzyrepro.models.partition import Partition
from fuzzyrepro.models.rule_base import RuleBase
from fuzzyrepro.selection.operators import ONE, pack

LANES = 128
MAX_CHUNKS = 2**31 // (2 * LANES)  # 2 GB


class VoteLayout(NamedTuple):
    """What the kernels need to know of a rule pool and its training rows."""

    votes: np.ndarray  # LANES for each chunk
    first_chunk: np.ndarray  # of each rule, and then the end
    slot: np.ndarray  # of each chunk
    first_slot: np.ndarray  # of each block, and then the end
    block: np.ndarray  # of each slot
    output: np.ndarray  # of each slot: its class or output set
    members: np.ndarray  # of each output: the packed mask of its rules, if they are adjacent
    voters: np.ndarray  # of each block: the mask of the rules that fire in it, if that is one word
    peaks: np.ndarray  # of each output set
    rows: np.ndarray  # of each block: the number of lanes in use
    targets: np.ndarray  # LANES for each block
    labels: np.ndarray  # likewise, for classes, in a type that is quick to read
    default: float  # the answer where no rule fires
    scale: float  # turns a numeric target's residual into units of loss; 0 for classes


def lay_out(
    rules: RuleBase, positions: np.ndarray, targets: np.ndarray, scale: float
) -> VoteLayout:
    """Work out every rule's vote on every row."""
    if isinstance(rules.output, Partition):
        peaks, default = rules.output.peaks.copy(), rules.default
    else:
        peaks, default = np.empty(0), rules.output.tolist().index(rules.default)
    blocks = _split(np.ascontiguousarray(positions.T, np.float32), np.arange(len(targets)))
    order = np.concatenate([np.resize(block, LANES) for block in blocks])  # spare lanes repeat
    positions = positions.take(order, axis=1)

    premises, conclusions, weights = rules.arrays()
    ends = np.zeros(len(rules) + 1, np.int64)
    _cut(positions, premises, weights, ends, np.empty(0, np.int64), np.empty(0, np.uint16))
    if ends[-1] > MAX_CHUNKS:
        raise ValueError(
            f"The votes of {len(rules):,} rules on {len(targets):,} rows exceed the limit of 2 GB"
        )
    pair, votes = np.empty(ends[-1], np.int64), aligned_zeros(ends[-1], np.uint16)
    _cut(positions, premises, weights, ends, pair, votes)

    voters = np.zeros(len(blocks) if len(rules) <= 64 else 0, np.uint64)
    if len(voters):
        np.bitwise_or.at(
            voters, pair, ONE << np.arange(len(rules), dtype=np.uint64).repeat(np.diff(ends))
        )
    pair = pair * len(rules.output) + np.repeat(conclusions, np.diff(ends))  # (block, conclusion)
    in_use = np.bincount(pair) > 0
    block, conclusion = np.divmod(np.flatnonzero(in_use), len(rules.output))
    members = pack(conclusions == np.arange(len(rules.output))[:, None])
    return VoteLayout(
        votes=votes,
        first_chunk=ends,
        slot=(in_use.cumsum() - 1).astype(np.uint32)[pair],
        first_slot=np.searchsorted(block, np.arange(len(blocks) + 1)),
        block=block.astype(np.uint32),
        output=conclusion.astype(np.int32),
        members=members if (np.diff(conclusions) >= 0).all() else members[:0],
        voters=voters,
        peaks=peaks,
        rows=np.array([len(block) for block in blocks], np.int32),
        targets=targets[order].astype(float),
        labels=(targets[order] * (scale == 0)).astype(np.int32),
        default=float(default),
        scale=scale,
    )


@jit(inline="always")
def at(row: int, lane: int) -> np.uint64:
    """Index a flat array of rows of LANES. Unsigned, so that loops over lanes vectorise."""
    return np.uint64(row) * np.uint64(LANES) + np.uint64(lane)


def aligned_zeros(count: int, dtype: type) -> np.ndarray:
    """Return `count` rows of LANES zeros that start on a cache line, where they load fastest."""
    spare = np.zeros((count + 1) * LANES, dtype)  # type: ignore[var-annotated]
    skip = -spare.ctypes.data % 64 // spare.itemsize
    return spare[skip : skip + count * LANES]


def _split(points: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Halve the rows across their longest direction until they fit into blocks."""
    if len(rows) <= LANES:
        return [rows]
    centred = points[rows]
    centred -= centred.mean(axis=0)
    along = centred[:, np.einsum("ij,ij->j", centred, centred).argmax()]
    for _ in range(3):  # power iteration towards the first principal component
        along = centred @ (along @ centred)
        along /= np.abs(along).max() or 1
    rows = rows[np.argsort(along)]
    half = -(-len(rows) // LANES) // 2 * LANES
    return _split(points, rows[:half]) + _split(points, rows[half:])


@jit
def _cut(
    positions: np.ndarray,
    premises: np.ndarray,
    weights: np.ndarray,
    ends: np.ndarray,
    blocks: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Store each chunk that is not all zero. With no room in `votes`, only count into `ends`."""
    activation = np.empty(positions.shape[1])
    fired = np.empty(positions.shape[1], np.uint16)
    found = 0
    for rule in range(len(premises)):
        fire(positions, premises[rule], np.int64(0), activation)
        weight = weights[rule]
        for row in range(len(fired)):
            fired[row] = vote(weight, activation[row])
        for block in range(len(fired) // LANES):
            top = np.uint16(0)
            for lane in range(LANES):
                top = max(top, fired[at(block, lane)])
            if top > 0:
                if found < len(blocks):
                    blocks[found] = block
                    for lane in range(LANES):
                        votes[at(found, lane)] = fired[at(block, lane)]
                found += 1
        ends[rule + 1] = found
