"""Which subpopulation sends its emigrants to which, in the pollination model."""

from collections.abc import Iterable, Sequence
from itertools import islice, permutations

from fuzzyrepro._checks import whole_number

MAX_ROUTES = 100_000

Route = tuple[int, int]  # source, target
Topology = str | Iterable[Sequence[int]]


def ring(subpopulations: int) -> list[Route]:
    """Each sends to the next (Figure 1)."""
    return [(i, (i + 1) % subpopulations) for i in range(subpopulations) if subpopulations > 1]


def complete(subpopulations: int) -> Iterable[Route]:
    """Each sends to all others."""
    return permutations(range(subpopulations), 2)


def read_topology(topology: Topology, subpopulations: int) -> list[Route]:
    """The routes of a topology that is given by its name or as a list."""
    if isinstance(topology, str) and topology in ("ring", "complete"):
        topology = ring(subpopulations) if topology == "ring" else complete(subpopulations)
    try:
        pairs = [(source, target) for source, target in islice(topology, MAX_ROUTES + 1)]
    except (TypeError, ValueError):
        pairs = None
    if pairs is None or isinstance(topology, str):
        raise ValueError(
            f"topology must be 'ring', 'complete' or a list of (source, target), not {topology!r}"
        )
    if len(pairs) > MAX_ROUTES:
        raise ValueError(f"A topology is limited to {MAX_ROUTES:,} routes")
    routes: dict[Route, None] = {}
    for pair in pairs:
        source, target = (whole_number("a subpopulation in topology", i, low=0) for i in pair)
        if max(source, target) >= subpopulations:
            raise ValueError(
                f"topology has the route {source, target}, but the {subpopulations} "
                f"subpopulations are numbered 0 to {subpopulations - 1}"
            )
        if source == target:
            raise ValueError(f"topology leads from subpopulation {source} to itself")
        if (source, target) in routes:
            raise ValueError(f"topology has the route {source, target} twice")
        routes[source, target] = None
    return list(routes)
