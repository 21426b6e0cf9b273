"""The neighbourhood model (section 3.3): one individual per cell of a torus."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fuzzyrepro._checks import Seed, whole_number
from fuzzyrepro.parallel.links import Links
from fuzzyrepro.result import Result
from fuzzyrepro.selection.evolution import evolve, run, shares
from fuzzyrepro.selection.logbook import Logbook
from fuzzyrepro.selection.plan import MAX_INDIVIDUALS, Plan, make_plan
from fuzzyrepro.selection.population import Group, Population


def neighborhood(
    fitness: Callable[[np.ndarray], float],
    *,
    grid: tuple[int, int] = (6, 6),
    children: int = 2,
    tournament: int = 2,
    max_evals: int = 10_000,
    seed: Seed = None,
    client: Any = None,
    bits: int | None = None,
    crossover: float = 0.6,
    mutation: float | None = None,
    record: bool = False,
) -> Result:
    """Minimise a function of a bit mask with individuals that mate only with their neighbours.

    Each engine holds a tile of the grid, and sends its border to the adjacent tiles once per
    generation. A seed gives one result on any number of engines. The parameters that are not
    listed here are those of `master_slave`.

    Parameters
    ----------
    grid : (int, int)
        Rows and columns of the torus.
    children : int
        Children per cell and generation. The best replaces the cell's individual even if it
        is worse (comma selection), so `Result.x` is the best mask ever seen.
    tournament : int
        Each parent is the best of this many draws from the cell and its four neighbours.
    """
    if np.shape(grid) != (2,):
        raise ValueError(f"grid must be a pair (rows, columns), not {grid!r}")
    rows, columns = (whole_number("each side of the grid", side) for side in grid)
    cells = whole_number("the number of cells in the grid", rows * columns, high=MAX_INDIVIDUALS)
    offspring = cells * whole_number("children", children, high=MAX_INDIVIDUALS // cells)
    tournament = whole_number("tournament", tournament, high=100)
    plan = make_plan(fitness, bits, cells, offspring, crossover, mutation, max_evals, record, seed)
    return run(Neighborhood(plan, (rows, columns), tournament), client)


def neighbours(grid: tuple[int, int]) -> np.ndarray:
    """Each cell, followed by the four beside it (Figure 2). Cells are numbered row by row."""
    cells = np.arange(grid[0] * grid[1]).reshape(grid)
    shifted = [np.roll(cells, step, axis) for axis in (0, 1) for step in (1, -1)]
    return np.stack([cells, *shifted], axis=-1).reshape(-1, 5)


def tiles(grid: tuple[int, int], size: int) -> np.ndarray:
    """The rank that holds each cell: `size` equal tiles, about as high as they are wide."""
    rows, columns = grid
    bands = min(max(round((size * rows / columns) ** 0.5), 1), rows, size)
    cells = np.arange(rows * columns).reshape(grid)
    path = np.concatenate([cells[band].T.ravel() for band in shares(rows, bands)])
    home = np.empty(cells.size, int)
    for rank, share in enumerate(shares(cells.size, size)):
        home[path[share]] = rank
    return home


@dataclass(frozen=True)
class Neighborhood:
    plan: Plan
    grid: tuple[int, int]
    tournament: int

    @property
    def parts(self) -> int:
        return self.plan.parents

    def pairs(self, size: int) -> set[tuple[int, int]]:
        homes = tiles(self.grid, size)[neighbours(self.grid)].tolist()
        return {(own, other) for own, *others in homes for other in others}

    def prepare(self, links: Links) -> Callable[[], Logbook]:
        home, around = tiles(self.grid, links.size), neighbours(self.grid)
        children = shares(self.plan.offspring, self.parts)
        own = np.flatnonzero(home == links.rank)
        groups = [Group(range(cell, cell + 1), children[cell], around[cell]) for cell in own]
        population = Population(self.plan, groups, self.tournament, comma=True)

        def border(rank: int, facing: int) -> np.ndarray:
            return population.row[(home == rank) & (home[around] == facing).any(axis=1)]

        adjacent = sorted(set(home[around[own]].ravel().tolist()) - {links.rank})
        outward = {rank: border(links.rank, facing=rank) for rank in adjacent}
        inward = {rank: border(rank, facing=links.rank) for rank in adjacent}

        def swap_borders(generation: int, log: Logbook) -> None:
            for rank, rows in outward.items():
                links.send(rank, links.rank, population.export(rows))
            for rank, rows in inward.items():
                population.overwrite(rows, links.receive(rank))

        return partial(evolve, population, self.plan.evaluator(), links, swap_borders)
