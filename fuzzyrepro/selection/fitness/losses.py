"""The error of one block of rows, by the arithmetic and the tie-break of `RuleBase.predict`.

A slot's summed votes are row `place[slot]` of `sums`. A loss is a whole number, so a total that is
updated block by block equals one that is added up afresh.
"""

from typing import Any

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.selection.fitness.vote_layout import LANES, VoteLayout, at

Slots = tuple[tuple[int, float], ...]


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
    """Add up the block's squared residuals. Four slots to a pass save stores."""
    first, end = layout.first_slot[block], layout.first_slot[block + 1]
    earlier = end - first > 4  # whether `total` and `moment` are needed between passes
    if earlier:
        for lane in range(LANES):
            total[lane], moment[lane] = 0, 0.0
    while end - first > 4:
        slots = _four_slots(layout, place, first, end)
        for lane in range(LANES):
            total[lane], moment[lane] = _add(sums, slots, lane, total[lane], moment[lane])
        first += 4
    slots, loss, rows = _four_slots(layout, place, first, end), 0, layout.rows[block]
    for lane in range(LANES):
        votes, weighted = (total[lane], moment[lane]) if earlier else (np.int32(0), 0.0)
        votes, weighted = _add(sums, slots, lane, votes, weighted)
        mean = weighted / votes
        prediction = mean if votes > 0 else layout.default
        residual = (prediction - layout.targets[at(block, lane)]) * layout.scale
        loss += np.int64(residual * residual + 0.5) * (lane < rows)
    return loss


@jit(inline="always")
def _four_slots(layout: VoteLayout, place: np.ndarray, first: int, end: int) -> Slots:
    """Each slot's row of `sums` and its peak. Past the end it is row 0, which holds no votes."""

    def slot(i: int) -> tuple[Any, float]:
        return (place[i], layout.peaks[layout.output[i]]) if i < end else (np.uint32(0), 0.0)

    return slot(first), slot(first + 1), slot(first + 2), slot(first + 3)


@jit(inline="always")
def _add(sums: np.ndarray, slots: Slots, lane: int, total: Any, moment: float) -> tuple[Any, float]:
    for k in range(4):
        votes = sums[at(slots[k][0], lane)]
        total, moment = np.int32(total + votes), moment + slots[k][1] * votes
    return total, moment
