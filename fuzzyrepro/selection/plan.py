"""The checked settings of one run, which all three population models share."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from fuzzyrepro._checks import Seed, fraction, generator, whole_number
from fuzzyrepro.selection.operators import pack, word_count

MAX_BITS = 1_000_000
MAX_INDIVIDUALS = 100_000
MAX_POPULATION_BITS = 10**9
MAX_EVALS = 10**10
MAX_RECORDED_BITS = 2 * 10**9
CHECKPOINTS = 1000

Evaluate = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Plan:
    fitness: Any
    bits: int
    parents: int
    offspring: int
    crossover: float
    mutation: float
    density: float
    max_evals: int
    record: bool
    key: int  # names the run's random streams

    @property
    def width(self) -> int:
        """Words per packed mask."""
        return word_count(self.bits)

    @property
    def generations(self) -> int:
        """Generations after the first population. The budget may cut the last one short."""
        return -((self.parents - self.max_evals) // self.offspring)

    def checkpoints(self) -> np.ndarray:
        """The generations in the history: all of the first 1,000, then ever wider apart."""
        if self.generations <= CHECKPOINTS:
            return np.arange(self.generations + 1)
        late = np.geomspace(CHECKPOINTS, self.generations, CHECKPOINTS).round()
        return np.union1d(np.arange(CHECKPOINTS), late.astype(int))

    def first_masks(self) -> np.ndarray:
        """The packed random masks of the first population."""
        rng = np.random.default_rng(self.key)
        if self.density == 0.5:  # a coin takes one random bit
            return pack(rng.integers(2, size=(self.parents, self.bits), dtype=bool))
        return pack(np.array([rng.random(self.bits) < self.density for _ in range(self.parents)]))


def shares(total: int, parts: int) -> list[range]:
    """Split `range(total)` into consecutive parts whose sizes differ by one at most."""
    return [range(*ends) for ends in pairwise(total * i // parts for i in range(parts + 1))]


def mask_length(fitness: Any, bits: int | None) -> int:
    """Check a fitness, and return the length of its masks."""
    if not callable(fitness):
        raise ValueError(f"fitness must be a function of a bit mask, not {fitness!r}")
    own_bits = getattr(fitness, "bits", bits)
    if own_bits is None:
        raise ValueError("Give bits=, the length of the mask that the fitness takes.")
    if bits not in (None, own_bits):
        raise ValueError(f"bits is {bits}, but the fitness takes masks of {own_bits} bits")
    return whole_number("bits", own_bits, high=MAX_BITS)


def make_plan(
    fitness: Any,
    bits: int | None,
    parents: int,
    offspring: int,
    crossover: float,
    mutation: float | None,
    density: float,
    max_evals: int,
    record: bool,
    seed: Seed,
) -> Plan:
    """Check the settings that the models share."""
    bits = mask_length(fitness, bits)
    parents = whole_number("parents", parents, high=MAX_INDIVIDUALS)
    offspring = whole_number("offspring", offspring, high=MAX_INDIVIDUALS)
    whole_number("bits times individuals", bits * (parents + offspring), high=MAX_POPULATION_BITS)
    max_evals = whole_number("max_evals", max_evals, high=MAX_EVALS)
    if max_evals < parents:
        raise ValueError(f"max_evals={max_evals} is less than one population of {parents}")
    crossover = fraction("crossover", crossover)
    mutation = fraction("mutation", 1 / bits if mutation is None else mutation)
    density = fraction("density", density)
    key = int(generator(seed).integers(2**63))
    plan = Plan(
        fitness, bits, parents, offspring, crossover, mutation, density, max_evals, record, key
    )
    if record:
        size = len(plan.checkpoints()) * parents * max(bits, 64)
        whole_number("the number of bits that record=True keeps", size, high=MAX_RECORDED_BITS)
    return plan
