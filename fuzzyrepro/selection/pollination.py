"""The pollination model (section 3.2): subpopulations that trade individuals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fuzzyrepro._checks import Seed, one_of, whole_number
from fuzzyrepro.parallel.links import Message
from fuzzyrepro.result import Result
from fuzzyrepro.selection.engine import Engine, run
from fuzzyrepro.selection.plan import Plan, make_plan, shares
from fuzzyrepro.selection.population import Group
from fuzzyrepro.selection.topology import Route, Topology, read_topology


def pollination(
    fitness: Callable[[np.ndarray], float],
    *,
    subpopulations: int = 4,
    isolation: int = 5,
    volume: int = 1,
    topology: Topology = "ring",
    synchronous: bool = True,
    emigrants: str = "best",
    replace: str = "worst",
    parents: int = 64,
    offspring: int = 64,
    max_evals: int = 10_000,
    seed: Seed = None,
    client: Any = None,
    bits: int | None = None,
    crossover: float = 0.6,
    mutation: float | None = None,
    density: float = 0.5,
    record: bool = False,
) -> Result:
    """Minimise a function of a bit mask with (mu + lambda) subpopulations that trade.

    The parameters that are not listed here are those of `master_slave`. `parents`,
    `offspring` and `max_evals` are totals, which the subpopulations share.

    Parameters
    ----------
    subpopulations : int
        Up to this many engines are used. With fewer, some subpopulations share an engine.
    isolation : int
        Generations between exchanges.
    volume : int
        How many individuals each subpopulation copies to each of its targets at an exchange.
    topology : {"ring", "complete"} or list of (source, target)
        Who sends to whom: each to the next, each to all others, or along these routes, at most
        100,000. Subpopulations are numbered from 0. One with several sources takes in their
        migrants in turn, in the order of the routes, and makes room afresh each time.
    synchronous : bool
        If True, a subpopulation waits for its migrants, and a seed gives one result on any
        number of engines. If False, it takes in whatever has arrived after each generation
        and never waits. On a cluster the result then depends on timing. Without a client it is
        emulated: the subpopulations run at one speed but take turns, in an order drawn from the
        seed, so a migrant arrives at once or one generation late.
    emigrants : {"best", "random"}
        Who leaves.
    replace : {"worst", "random"}
        Who makes room.

    Returns
    -------
    Result
        `details["migrations"]` has a row for each exchange that arrived, up to generation
        10,000: generation sent, source, target, generation taken in.
    """
    plan = make_plan(
        fitness, bits, parents, offspring, crossover, mutation, density, max_evals, record, seed
    )
    count = whole_number("subpopulations", subpopulations)
    if count > min(plan.parents, plan.offspring):
        raise ValueError(
            f"{count} subpopulations need a parent and a child each, but there are "
            f"{plan.parents} parents and {plan.offspring} offspring"
        )
    volume = whole_number("volume", volume, low=0)
    if volume > plan.parents // count:
        raise ValueError(
            f"volume={volume} is more migrants than the {plan.parents // count} individuals "
            "of a subpopulation"
        )
    one_of("emigrants", emigrants, ("best", "random"))
    one_of("replace", replace, ("worst", "random"))
    isolation = whole_number("isolation", isolation)
    routes = read_topology(topology, count)
    model = Pollination(
        plan, count, routes if volume else [], isolation, volume, emigrants, replace, synchronous
    )
    return run(model, client, in_step=synchronous)


@dataclass(frozen=True)
class Pollination:
    """A group under plus selection for each subpopulation, and migrants between them."""

    plan: Plan
    subpopulations: int
    routes: list[Route]
    isolation: int
    volume: int
    emigrants: str
    replace: str
    synchronous: bool

    def groups(self, rank: int, engines: int) -> list[Group]:
        parents = shares(self.plan.parents, self.subpopulations)
        children = shares(self.plan.offspring, self.subpopulations)
        own = shares(self.subpopulations, engines)[rank]
        return [Group(parents[i], children[i], mates=parents[i]) for i in own]

    def run(self, engine: Engine) -> None:
        islands = self.islands(engine)
        engine.start()  # evaluate the first population
        for generation in range(self.plan.generations):
            due = generation > 0 and generation % self.isolation == 0
            if not self.synchronous:
                for island in islands:
                    if due:
                        island.emigrate(generation)
                    island.immigrate(generation, wait=False)
            elif due:
                for island in islands:
                    island.emigrate(generation)
                for island in islands:
                    island.immigrate(generation, wait=True)
            engine.advance()  # in each subpopulation: breed, evaluate, select the survivors

    def islands(self, engine: Engine) -> list["Island"]:
        """This engine's subpopulations, in the order in which they take their turns."""
        home, own = self.homes(engine.links.size), {}
        for i, members in enumerate(shares(self.plan.parents, self.subpopulations)):
            if home[i] == engine.rank:
                own[i] = Island(self, engine, i, slice(members.start, members.stop))
        for route, (source, target) in enumerate(self.routes):
            if source in own:
                own[source].outward[route] = home[target]
            if target in own:
                own[target].inward.append(route)
        order = np.random.default_rng([self.plan.key, 0, 1]).permutation(list(own))
        return [own[i] for i in order]

    def homes(self, engines: int) -> list[int]:
        """The engine that holds each subpopulation."""
        return [rank for rank, own in enumerate(shares(self.subpopulations, engines)) for _ in own]

    @property
    def max_engines(self) -> int:
        return self.subpopulations

    def linked_pairs(self, engines: int) -> list[tuple[int, int]]:
        home = self.homes(engines)
        return [(home[source], home[target]) for source, target in self.routes]


class Island:
    """Subpopulation number `i`, on the engine that holds it."""

    def __init__(self, model: Pollination, engine: Engine, i: int, members: slice) -> None:
        self.model, self.engine, self.i = model, engine, i
        self.masks = engine.population.masks[members]
        self.values = engine.population.values[members]
        self.outward: dict[int, int] = {}  # the routes that leave it, and their targets' engines
        self.inward: list[int] = []  # the routes that end here

    def emigrate(self, generation: int) -> None:
        """Send copies of the emigrants along each route that leaves this subpopulation."""
        leaving = self.pick(self.model.emigrants)
        emigrants = Message(self.masks.take(leaving, axis=0), self.values[leaving], generation)
        for route, engine in self.outward.items():
            self.engine.links.send(engine, route, emigrants)

    def immigrate(self, generation: int, wait: bool) -> None:
        """Let the migrants on each route that ends here replace some of our individuals."""
        links = self.engine.links
        for route in self.inward:
            for migrants in [links.receive(route)] if wait else links.arrived(route):
                places = self.pick(self.model.replace)
                self.masks[places], self.values[places] = migrants.masks, migrants.values
                self.engine.note_migration(migrants.sent, *self.model.routes[route], generation)

    def pick(self, which: str) -> np.ndarray:
        """The places of as many of the "best", "worst" or "random" as the exchange volume."""
        volume = self.model.volume
        if which == "random":
            return self.chance.choice(len(self.values), volume, replace=False)
        ranked = self.values.argsort(kind="stable")
        return ranked[:volume] if which == "best" else ranked[-volume:]

    @cached_property
    def chance(self) -> np.random.Generator:
        return np.random.default_rng([self.model.plan.key, self.i + 1])
