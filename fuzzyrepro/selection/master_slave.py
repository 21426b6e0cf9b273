"""The master-slave model (section 3.1): one population, evaluated in parallel."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fuzzyrepro._checks import Seed
from fuzzyrepro.parallel.links import Links
from fuzzyrepro.result import Result
from fuzzyrepro.selection.evolution import evolve, run, shares
from fuzzyrepro.selection.logbook import Logbook
from fuzzyrepro.selection.plan import Evaluate, Plan, make_plan
from fuzzyrepro.selection.population import Group, Population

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
        fitness, bits, parents, offspring, crossover, mutation, max_evals, record, seed
    )
    return run(MasterSlave(plan), client)


@dataclass(frozen=True)
class MasterSlave:
    plan: Plan

    @property
    def parts(self) -> int:
        return self.plan.offspring

    def pairs(self, size: int) -> list[tuple[int, int]]:
        return [(MASTER, slave) for slave in range(size)]

    def prepare(self, links: Links) -> Callable[[], Logbook | None]:
        evaluate = self.plan.evaluator()
        if links.rank != MASTER:
            return partial(self._serve, evaluate, links)
        everyone = range(self.plan.parents)
        group = Group(everyone, range(self.plan.offspring), mates=everyone)
        population = Population(self.plan, [group], tournament=1, comma=False)
        return partial(self._lead, population, evaluate, links)

    def _lead(self, population: Population, evaluate: Evaluate, links: Links) -> Logbook:
        def share_out(words: np.ndarray) -> np.ndarray:
            own, *others = shares(len(words), min(links.size, len(words)))
            slaves = range(1, len(others) + 1)
            for slave, share in zip(slaves, others, strict=True):
                links.send(slave, MASTER, words[share.start : share.stop].tobytes())
            values = evaluate(words[: own.stop])  # the master works too
            return np.concatenate([values, *(np.frombuffer(links.receive(s)) for s in slaves)])

        log = evolve(population, share_out if links.size > 1 else evaluate, links)
        for slave in range(1, links.size):
            links.send(slave, MASTER, b"")
        return log

    def _serve(self, evaluate: Evaluate, links: Links) -> None:
        while message := links.receive(MASTER):
            words = np.frombuffer(bytearray(message), np.uint64).reshape(-1, self.plan.width)
            links.send(MASTER, links.rank, evaluate(words).tobytes())
