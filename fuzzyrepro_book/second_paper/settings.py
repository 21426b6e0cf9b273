"""The population models with the protocol's settings, and the readings that vary them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fuzzyrepro.result import Result
from fuzzyrepro.selection.master_slave import master_slave
from fuzzyrepro.selection.neighborhood import neighborhood
from fuzzyrepro.selection.pollination import pollination

POPULATION = 64
COUNTS, ISOLATIONS, SIDES = (2, 4, 8, 16), (1, 5, 20), (4, 6, 8)

_RING_OPTIONS = "density", "subpopulations", "isolation", "volume", "emigrants", "replace"
_MODELS: dict[str, tuple[Callable[..., Result], tuple[str, ...]]] = {
    "master-slave": (master_slave, ("density",)),
    "pollination": (pollination, _RING_OPTIONS),
    "asynchronous pollination": (partial(pollination, synchronous=False), _RING_OPTIONS),
    "neighbourhood": (neighborhood, ("density", "grid", "tournament")),
}


@dataclass(frozen=True)
class Setting:
    """A model and its options. The defaults are the main reading."""

    model: str
    density: float = 0.5
    subpopulations: int = 16
    isolation: int = 5
    volume: int = 1
    emigrants: str = "best"
    replace: str = "worst"
    grid: tuple[int, int] = (6, 6)
    tournament: int = 1

    def but(self, **choices: Any) -> "Setting":
        """The same model with other choices, of those that bear on it."""
        chosen = replace(self, **choices)
        return replace(self, **chosen._options())

    def __call__(self, fitness: Any, **run: Any) -> Result:
        return _MODELS[self.model][0](fitness, **self._options(), **run)

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _MODELS[self.model][1]}


SERIAL, RING, ASYNC, GRID = map(Setting, _MODELS)

# What the paper leaves open, and the ways to fill each gap. The first is the main reading.
SUBPOPULATIONS, MATES, DENSITY = "subpopulations", "mates in the grid", "first population"
GAPS: dict[str, dict[str, dict[str, Any]]] = {
    SUBPOPULATIONS: {f"{p} subpopulations": {"subpopulations": p} for p in reversed(COUNTS)},
    MATES: {"random mates": {}, "the better of two mates": {"tournament": 2}},
    DENSITY: {"half the bits set": {}, "a tenth of the bits set": {"density": 0.1}},
}


def readings(*gaps: str) -> list[tuple[str, str, dict[str, Any]]]:
    """Name, gap and choices of the main reading, and of each that differs from it in one gap."""
    return [
        (name, gap, choices)
        for gap in gaps
        for name, choices in list(GAPS[gap].items())[gap != gaps[0] :]
    ]
