"""The pollination model (section 3.2): subpopulations on a ring that trade individuals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fuzzyrepro._checks import Seed, one_of, whole_number
from fuzzyrepro.parallel.links import Links
from fuzzyrepro.result import Result
from fuzzyrepro.selection.evolution import evolve, run, shares
from fuzzyrepro.selection.logbook import Logbook
from fuzzyrepro.selection.plan import Plan, make_plan
from fuzzyrepro.selection.population import Group, Population

STAMP = 8  # bytes at the head of a message, for the generation in which it left


def pollination(
    fitness: Callable[[np.ndarray], float],
    *,
    subpopulations: int = 4,
    isolation: int = 5,
    volume: int = 1,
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
    record: bool = False,
) -> Result:
    """Minimise a function of a bit mask with (mu + lambda) subpopulations on a ring.

    The parameters that are not listed here are those of `master_slave`. `parents`,
    `offspring` and `max_evals` are totals, which the subpopulations share.

    Parameters
    ----------
    subpopulations : int
        Up to this many engines are used. With fewer, some subpopulations share an engine.
    isolation : int
        Generations between exchanges.
    volume : int
        How many individuals each subpopulation copies to the next at an exchange.
    synchronous : bool
        If True, a subpopulation waits for its migrants, and a seed gives one result on any
        number of engines. If False, it takes in whatever has arrived after each generation
        and never waits. That needs a client, and the result depends on timing.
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
        fitness, bits, parents, offspring, crossover, mutation, max_evals, record, seed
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
    if not synchronous and client is None:
        raise ValueError("An asynchronous run needs a cluster: give client=, from cluster().")
    isolation = whole_number("isolation", isolation)
    model = Pollination(plan, count, isolation, volume, synchronous, emigrants, replace)
    return run(model, client, in_step=synchronous)


def ring(subpopulations: int) -> list[tuple[int, int]]:
    """Who sends to whom (Figure 1)."""
    return [(i, (i + 1) % subpopulations) for i in range(subpopulations) if subpopulations > 1]


@dataclass(frozen=True)
class Pollination:
    plan: Plan
    parts: int
    isolation: int
    volume: int
    synchronous: bool
    emigrants: str
    replace: str

    def homes(self, size: int) -> list[int]:
        """The rank that holds each subpopulation."""
        return [rank for rank, share in enumerate(shares(self.parts, size)) for _ in share]

    def pairs(self, size: int) -> list[tuple[int, int]]:
        home = self.homes(size)
        return [(home[source], home[target]) for source, target in ring(self.parts)]

    def prepare(self, links: Links) -> Callable[[], Logbook]:
        home, own = self.homes(links.size), shares(self.parts, links.size)[links.rank]
        parents = shares(self.plan.parents, self.parts)
        children = shares(self.plan.offspring, self.parts)
        groups = [Group(parents[i], children[i], mates=parents[i]) for i in own]
        population = Population(self.plan, groups, tournament=1, comma=False)
        rows = {i: population.row[parents[i]] for i in own}
        chance = {i: np.random.default_rng([self.plan.key, i + 1]) for i in own}
        routes = ring(self.parts) if self.volume else []
        outward = [(source, target) for source, target in routes if source in own]
        inward = [(source, target) for source, target in routes if target in own]

        def pick(i: int, how: str) -> np.ndarray:
            if how == "random":
                return chance[i].choice(rows[i], self.volume, replace=False)
            ranked = rows[i][population.values[rows[i]].argsort(kind="stable")]
            return ranked[: self.volume] if how == "best" else ranked[-self.volume :]

        def migrate(generation: int, log: Logbook) -> None:
            due = generation > 0 and generation % self.isolation == 0
            for source, target in outward if due else []:
                migrants = population.export(pick(source, self.emigrants))
                links.send(home[target], target, generation.to_bytes(STAMP) + migrants)
            for source, target in inward if due or not self.synchronous else []:
                for message in (
                    [links.receive(target)] if self.synchronous else links.arrived(target)
                ):
                    population.overwrite(pick(target, self.replace), message[STAMP:])
                    log.migration(int.from_bytes(message[:STAMP]), source, target, generation)

        return partial(evolve, population, self.plan.evaluator(), links, migrate)
