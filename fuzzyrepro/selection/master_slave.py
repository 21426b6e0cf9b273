"""The master-slave model (section 3.1): one population, evaluated in parallel."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fuzzyrepro._checks import Seed
from fuzzyrepro.parallel.links import Message
from fuzzyrepro.result import Result
from fuzzyrepro.selection.engine import Engine, run
from fuzzyrepro.selection.plan import Plan, make_plan, shares
from fuzzyrepro.selection.population import Group

MASTER = 0


def master_slave(
    fitness: Callable[[np.ndarray], float],
    *,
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
    """Minimise a function of a bit mask with a (mu + lambda) genetic algorithm.

    Without a client this is the serial algorithm. With one, the engines share the
    evaluations of each generation, and the result is the same.

    Parameters
    ----------
    fitness : callable
        A `RuleSelection`, or any function of a boolean array. NaN counts as the worst value.
    parents, offspring : int
        mu and lambda, each at most 100,000. Parents are drawn uniformly.
    max_evals : int
        The budget, the first population included. It is used to the last evaluation.
    seed : int or numpy.random.Generator, optional
    client : ipyparallel.Client, or a slice such as `client[:4]`, optional
    bits : int, optional
        The mask's length, for a plain function. At most a million, and at most 10**9 over
        all parents and offspring.
    crossover : float
        The probability of a 4-point crossover.
    mutation : float, optional
        The probability that a bit flips. The default is 1 / bits.
    density : float
        The probability that a bit of the first population is set.
    record : bool
        Also keep the population's mean Hamming distance, as `history["diversity"]`, and each
        individual's fitness, as `details["values"]`.

    Returns
    -------
    Result
        `history` has a row for each of the first 1,000 generations, and at most 1,000 more.
        `details` has the `engines` used, and the `seconds` that they ran once set up.
    """
    plan = make_plan(
        fitness, bits, parents, offspring, crossover, mutation, density, max_evals, record, seed
    )
    return run(MasterSlave(plan), client)


@dataclass(frozen=True)
class MasterSlave:
    """One group under plus selection. The master holds it, and the slaves only evaluate."""

    plan: Plan

    def groups(self, rank: int, engines: int) -> list[Group]:
        everyone, children = range(self.plan.parents), range(self.plan.offspring)
        return [Group(everyone, children, mates=everyone)] if rank == MASTER else []

    def run(self, engine: Engine) -> None:
        if engine.rank == MASTER:
            self.lead(engine)
        else:
            self.serve(engine)

    def lead(self, engine: Engine) -> None:
        """Run the serial algorithm, and at its end send the slaves nothing more to do."""
        slaves = range(1, engine.links.size)
        # Evaluate the first population. From here on, the slaves share each evaluation step.
        engine.start(partial(self.deal_out, engine) if slaves else None)
        for _ in range(self.plan.generations):
            engine.advance()  # breed, evaluate, select the survivors
        for slave in slaves:
            engine.links.send(slave, MASTER, Message())

    def deal_out(self, engine: Engine, masks: np.ndarray) -> np.ndarray:
        """Evaluate the masks: send each slave a share, work on one's own, collect the answers."""
        own, *others = shares(len(masks), min(engine.links.size, len(masks)))
        slaves = range(1, 1 + len(others))
        for slave, share in zip(slaves, others, strict=True):
            engine.links.send(slave, MASTER, Message(masks[share]))
        values = engine.fitness(masks[own])
        return np.concatenate([values, *(engine.links.receive(slave).values for slave in slaves)])

    def serve(self, engine: Engine) -> None:
        """Evaluate whatever the master sends."""
        while len(masks := engine.links.receive(MASTER).masks):
            engine.links.send(MASTER, engine.rank, Message(values=engine.fitness(masks)))

    @property
    def max_engines(self) -> int:
        return self.plan.offspring

    def linked_pairs(self, engines: int) -> list[tuple[int, int]]:
        return [(MASTER, slave) for slave in range(engines)]
