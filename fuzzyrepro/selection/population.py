"""The arrays in which an engine holds its individuals. Masks are packed, 64 bits to a word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuzzyrepro._jit import jit
from fuzzyrepro.selection.operators import copy
from fuzzyrepro.selection.plan import Plan


class Group(NamedTuple):
    """Individuals that compete for survival, by their places in the whole population."""

    parents: range
    children: range
    mates: Sequence[int]  # the individuals that may become parents of these children


class Individuals(NamedTuple):
    masks: np.ndarray
    values: np.ndarray  # their fitness
    groups: np.ndarray
    numbers: np.ndarray  # the order of their birth in the whole run, on all engines


class Settings(NamedTuple):
    """What compiled code needs to know of a `Plan`, and how a model selects."""

    key: int
    bits: int
    offspring: int
    max_evals: int
    crossover: float
    mutation: float
    tournament: int
    comma: bool


class Population(NamedTuple):
    """A place for every individual. An engine keeps those of its own groups up to date."""

    masks: np.ndarray
    values: np.ndarray
    settings: Settings
    own: np.ndarray  # the places of this engine's parents
    parent_groups: np.ndarray
    births: np.ndarray  # which children of a generation are this engine's
    child_groups: np.ndarray
    first_place: np.ndarray  # of each group
    end_place: np.ndarray
    mates: np.ndarray  # of all groups, one after another
    first_mate: np.ndarray  # of each group, and then the end
    random_stream: np.ndarray  # of the child that is being bred


def first_population(plan: Plan, groups: list[Group], tournament: int, comma: bool) -> Population:
    """Random masks, not yet evaluated."""
    parents, children, mates = zip(*groups, strict=True)

    def joined(parts: Sequence[Sequence[int]]) -> np.ndarray:
        return np.array([i for part in parts for i in part], np.int64)

    def labels(parts: Sequence[range]) -> np.ndarray:
        return np.arange(len(parts)).repeat([len(part) for part in parts])

    sizes, rates = (plan.bits, plan.offspring, plan.max_evals), (plan.crossover, plan.mutation)
    return Population(
        masks=plan.first_masks(),
        values=np.full(plan.parents, np.inf),
        settings=Settings(plan.key, *sizes, *rates, tournament, comma),
        own=joined(parents),
        parent_groups=labels(parents),
        births=joined(children),
        child_groups=labels(children),
        first_place=np.array([places.start for places in parents]),
        end_place=np.array([places.stop for places in parents]),
        mates=joined(mates),
        first_mate=np.cumsum([0, *map(len, mates)]),
        random_stream=np.zeros(1, np.uint64),
    )


@jit(inline="always")
def mates_in(population: Population, group: int) -> np.ndarray:
    return population.mates[population.first_mate[group] : population.first_mate[group + 1]]


@jit
def _room(count: int, width: int) -> Individuals:
    masks, values = np.empty((count, width), np.uint64), np.empty(count)
    return Individuals(masks, values, np.empty(count, np.int64), np.empty(count, np.int64))


@jit
def room_for_children(population: Population, generation: int) -> Individuals:
    """This engine's children of a generation, yet to be bred, as far as the budget reaches."""
    births, settings = population.births, population.settings
    born, count = len(population.masks) + (generation - 1) * settings.offspring, len(births)
    while count and born + births[count - 1] >= settings.max_evals:
        count -= 1
    children = _room(count, population.masks.shape[1])
    for i in range(count):
        children.groups[i], children.numbers[i] = population.child_groups[i], born + births[i]
    return children


@jit
def with_parents(children: Individuals, population: Population) -> Individuals:
    """A copy of the children, followed by this engine's parents, numbered by their places."""
    count = len(children.masks)
    masks, values, groups, numbers = _room(count + len(population.own), children.masks.shape[1])
    for i in range(count):
        copy(children.masks[i], masks[i])
        values[i], groups[i] = children.values[i], children.groups[i]
        numbers[i] = children.numbers[i]
    for i, place in enumerate(population.own, count):
        copy(population.masks[place], masks[i])
        values[i], groups[i] = population.values[place], population.parent_groups[i - count]
        numbers[i] = place
    return Individuals(masks, values, groups, numbers)
