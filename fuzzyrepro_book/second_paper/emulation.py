"""How long a generation would take if every engine had a core of its own.

Engines that share a core get in each other's way, most of all in the model that sends the most
messages. So their wall time says little. Each engine's CPU time is replayed in its place.
"""

import numpy as np

from fuzzyrepro.selection.neighborhood import engine_of_cells, neighbours
from fuzzyrepro.selection.topology import ring
from fuzzyrepro_book.second_paper.settings import GRID, RING, SERIAL, Setting


def replay(setting: Setting, own_work: np.ndarray, evaluations: np.ndarray) -> float:
    """The mean seconds per generation, with a clock for each engine.

    `own_work[i]` is what engine i spends on breeding, selection and messages in a generation, and
    `evaluations[g, i]` on its evaluations in generation g.
    """
    clocks, waits = np.zeros(len(own_work)), waits_for(setting, len(own_work))
    if setting.model == SERIAL.model:  # a slave's part comes on top of the master's
        own_work = own_work[0] + np.append(0, own_work[1:])
    for generation, seconds in enumerate(evaluations):
        if setting.model != RING.model or generation % setting.isolation == 0:
            clocks = (waits * clocks).max(axis=1)
        clocks = clocks + own_work + seconds
    return float(clocks.max() / len(evaluations))


def waits_for(setting: Setting, engines: int) -> np.ndarray:
    """Whether engine i, at an exchange, needs a message from engine j. Each waits for itself."""
    waits = np.eye(engines, dtype=bool) | (setting.model == SERIAL.model)
    if setting.model == RING.model:
        for source, target in ring(engines):
            waits[target, source] = True
    if setting.model == GRID.model:
        homes = engine_of_cells(setting.grid, engines)[neighbours(setting.grid)]
        waits[homes[:, :1], homes] = True
    return waits
