"""The error of one block of rows, by the arithmetic and the tie-break of `RuleBase.predict`.

A slot's summed votes are row `place[slot]` of `sums`. A loss is a whole number, so a total that is
updated block by block equals one that is added up afresh.
"""

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.selection.fitness.vote_layout import LANES, VoteLayout, at


@jit(inline="always")
def misclassified(
    layout: VoteLayout,
    sums: np.ndarray,
    place: np.ndarray,
    block: int,
    most: np.ndarray,
    best: np.ndarray,
) -> int:
    """Count the block's rows whose own class does not win."""
    default, last = np.int32(layout.default), layout.first_slot[block + 1] - 1
    for lane in range(LANES):
        most[lane], best[lane] = 0, default
    for a in range(layout.first_slot[block], last + 1, 3):  # three slots to a pass save stores
        b, c = min(a + 1, last), min(a + 2, last)
        starts = place[a], place[b], place[c]
        labels = layout.output[a], layout.output[b], layout.output[c]
        for lane in range(LANES):
            top, winner = most[lane], best[lane]
            for k in range(3):
                votes = sums[at(starts[k], lane)]
                top, winner = max(top, votes), labels[k] if votes > top else winner
            most[lane], best[lane] = top, winner
    wrong, rows = np.int32(0), layout.rows[block]
    for lane in range(LANES):
        differs = best[lane] != layout.labels[at(block, lane)]
        wrong = np.int32(wrong + (differs & (np.int32(lane) < rows)))
    return int(wrong)


@jit(inline="always")
def squared_error(
    layout: VoteLayout,
    sums: np.ndarray,
    place: np.ndarray,
    block: int,
    total: np.ndarray,
    moment: np.ndarray,
) -> int:
    """Add up the block's squared residuals. Short loops keep the processor busier than one long."""
    for lane in range(LANES):
        total[lane], moment[lane] = 0, 0.0
    for slot in range(layout.first_slot[block], layout.first_slot[block + 1]):
        row, peak = place[slot], layout.peaks[layout.output[slot]]
        for lane in range(LANES):
            votes = sums[at(row, lane)]
            total[lane] += votes
            moment[lane] += peak * votes
    squares, loss = moment, 0
    for lane in range(LANES):
        mean = moment[lane] / total[lane]
        prediction = mean if total[lane] > 0 else layout.default
        residual = (prediction - layout.targets[at(block, lane)]) * layout.scale
        squares[lane] = residual * residual + 0.5
    for lane in range(np.uint64(layout.rows[block])):
        loss += int(squares[lane])
    return loss
