"""The neighbourhood model (section 3.3): one individual per cell of a torus."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzyrepro._checks import Seed, whole_number
from fuzzyrepro.parallel.links import Message
from fuzzyrepro.result import Result
from fuzzyrepro.selection.engine import Engine, run
from fuzzyrepro.selection.plan import MAX_INDIVIDUALS, Plan, make_plan, shares
from fuzzyrepro.selection.population import Group

Borders = dict[int, np.ndarray]  # some cells for each adjacent engine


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
    density: float = 0.5,
    record: bool = False,
) -> Result:
    """Minimise a function of a bit mask with individuals that mate only with their neighbours.

    Each engine holds a patch of the grid, and sends its border to the adjacent patches once per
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
    plan = make_plan(
        fitness, bits, cells, offspring, crossover, mutation, density, max_evals, record, seed
    )
    return run(Neighborhood(plan, (rows, columns)), client, tournament=tournament, comma=True)


def neighbours(grid: tuple[int, int]) -> np.ndarray:
    """Each cell, followed by the four beside it (Figure 2). Cells are numbered row by row."""
    cells = np.arange(grid[0] * grid[1]).reshape(grid)
    shifted = [np.roll(cells, step, axis) for axis in (0, 1) for step in (1, -1)]
    return np.stack([cells, *shifted], axis=-1).reshape(-1, 5)


def engine_of_cells(grid: tuple[int, int], engines: int) -> np.ndarray:
    """The engine that holds each cell. All get equal patches, about as high as they are wide."""
    rows, columns = grid
    bands = min(max(round((engines * rows / columns) ** 0.5), 1), rows, engines)
    cells = np.arange(rows * columns).reshape(grid)
    path = np.concatenate([cells[band].T.ravel() for band in shares(rows, bands)])
    home = np.empty(cells.size, int)
    for rank, share in enumerate(shares(cells.size, engines)):
        home[path[share]] = rank
    return home


@dataclass(frozen=True)
class Neighborhood:
    """A group for each cell, which mates with its neighbours and is replaced by its best child."""

    plan: Plan
    grid: tuple[int, int]

    def groups(self, rank: int, engines: int) -> list[Group]:
        around, children = neighbours(self.grid), shares(self.plan.offspring, self.plan.parents)
        cells = np.flatnonzero(engine_of_cells(self.grid, engines) == rank).tolist()
        return [Group(range(cell, cell + 1), children[cell], mates=around[cell]) for cell in cells]

    def run(self, engine: Engine) -> None:
        outward, inward = self.borders(engine.rank, engine.links.size)
        engine.start()  # evaluate the first population
        for _ in range(self.plan.generations):
            self.emigrate(engine, outward)
            self.immigrate(engine, inward)
            engine.advance()  # breed, evaluate, select the survivors

    def emigrate(self, engine: Engine, borders: Borders) -> None:
        """Send each adjacent engine a copy of our cells that are neighbours of its own."""
        masks, values = engine.population.masks, engine.population.values
        for other, cells in borders.items():
            engine.links.send(other, engine.rank, Message(masks[cells], values[cells]))

    def immigrate(self, engine: Engine, borders: Borders) -> None:
        """Wait for the cells beyond our borders, which serve as mates in this generation."""
        masks, values = engine.population.masks, engine.population.values
        for other, cells in borders.items():
            masks[cells], values[cells], _ = engine.links.receive(other)

    def borders(self, rank: int, engines: int) -> tuple[Borders, Borders]:
        """For each adjacent engine: our cells that touch its cells, and the other way round."""
        home = engine_of_cells(self.grid, engines)
        beside = home[neighbours(self.grid)]

        def border(owner: int, facing: int) -> np.ndarray:
            return np.flatnonzero((home == owner) & (beside == facing).any(axis=1))

        adjacent = sorted(set(beside[home == rank].ravel().tolist()) - {rank})
        outward = {other: border(rank, facing=other) for other in adjacent}
        inward = {other: border(other, facing=rank) for other in adjacent}
        return outward, inward

    @property
    def max_engines(self) -> int:
        return self.plan.parents

    def linked_pairs(self, engines: int) -> set[tuple[int, int]]:
        homes = engine_of_cells(self.grid, engines)[neighbours(self.grid)].tolist()
        return {(own, other) for own, *others in homes for other in others}
