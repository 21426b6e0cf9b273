"""The error of one block of rows, by the arithmetic and the tie-break of `RuleBase.predict`.

A slot's summed votes are row `place[slot]` of `sums`. A loss is a whole number, so a total that is
updated block by block equals one that is added up afresh.
"""

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.selection.fitness.vote_layout import LANES, Tiles, at


@jit(inline="always")
def misclassified(
    tiles: Tiles,
    sums: np.ndarray,
    place: np.ndarray,
    block: int,
    most: np.ndarray,
    best: np.ndarray,
) -> int:
    """Count the block's rows whose own class does not win."""
    default, last = np.int32(tiles.default), tiles.first_slot[block + 1] - 1
    for lane in range(LANES):
        most[lane], best[lane] = 0, default
    for a in range(tiles.first_slot[block], last + 1, 3):  # three slots to a pass save stores
        b, c = min(a + 1, last), min(a + 2, last)
        starts = place[a], place[b], place[c]
        labels = tiles.output[a], tiles.output[b], tiles.output[c]
        for lane in range(LANES):
            top, winner = most[lane], best[lane]
            for k in range(3):
                votes = sums[at(starts[k], lane)]
                top, winner = max(top, votes), labels[k] if votes > top else winner
            most[lane], best[lane] = top, winner
    wrong, rows = np.int32(0), tiles.rows[block]
    for lane in range(LANES):
        differs = best[lane] != tiles.labels[at(block, lane)]
        wrong = np.int32(wrong + (differs & (np.int32(lane) < rows)))
    return int(wrong)


@jit(inline="always")
def squared_error(
    tiles: Tiles,
    sums: np.ndarray,
    place: np.ndarray,
    block: int,
    total: np.ndarray,
    moment: np.ndarray,
) -> int:
    """Add up the block's squared residuals."""
    for lane in range(LANES):
        total[lane], moment[lane] = 0.0, 0.0
    for slot in range(tiles.first_slot[block], tiles.first_slot[block + 1]):
        start, peak = place[slot], tiles.peaks[tiles.output[slot]]
        for lane in range(LANES):
            votes = sums[at(start, lane)]
            total[lane] += votes
            moment[lane] += peak * votes
    loss, rows = 0, tiles.rows[block]
    for lane in range(LANES):
        mean = moment[lane] / total[lane]
        prediction = mean if total[lane] > 0 else tiles.default
        residual = (prediction - tiles.targets[at(block, lane)]) * tiles.scale
        loss += np.int64(residual * residual + 0.5) * (lane < rows)
    return loss
