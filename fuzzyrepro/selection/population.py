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
    room: Individuals  # for a generation's children, and then a copy of their parents
    random_stream: np.ndarray  # of the child that is being bred


def first_population(plan: Plan, groups: list[Group], tournament: int, comma: bool) -> Population:
    """Random masks, not yet evaluated."""
    parents, children, mates = zip(*groups, strict=True)

    def joined(parts: Sequence[Sequence[int]]) -> np.ndarray:
        return np.array([i for part in parts for i in part], np.int64)

    def labels(parts: Sequence[range]) -> np.ndarray:
        return np.arange(len(parts)).repeat([len(part) for part in parts])

    rivals = sum(map(len, parents + children))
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
        room=Individuals(
            np.zeros((rivals, plan.width), np.uint64),
            np.zeros(rivals),
            *np.zeros((2, rivals), np.int64),
        ),
        random_stream=np.zeros(1, np.uint64),
    )


@jit(inline="always")
def mates_in(population: Population, group: int) -> np.ndarray:
    return population.mates[population.first_mate[group] : population.first_mate[group + 1]]


@jit(inline="always")
def _first(count: int, room: Individuals) -> Individuals:
    masks, values, groups, numbers = room
    return Individuals(masks[:count], values[:count], groups[:count], numbers[:count])


@jit(inline="always")
def founders(population: Population) -> Individuals:
    """A copy of this engine's part of the first population, numbered by their places."""
    masks, values, groups, _ = with_parents(_first(0, population.room), population)
    return Individuals(masks, values, groups, population.own)


@jit(inline="always")
def room_for_children(population: Population, generation: int) -> Individuals:
    """This engine's children of a generation, yet to be bred, as far as the budget reaches."""
    births, room, settings = population.births, population.room, population.settings
    born, count = len(population.masks) + (generation - 1) * settings.offspring, 0
    while count < len(births) and born + births[count] < settings.max_evals:
        room.groups[count] = population.child_groups[count]
        room.numbers[count] = born + births[count]
        count += 1
    return _first(count, room)


@jit(inline="always")
def with_parents(children: Individuals, population: Population) -> Individuals:
    """The children, followed by a copy of this engine's parents."""
    room, count = population.room, len(children.masks)
    for i in range(len(population.own)):
        place = population.own[i]
        copy(population.masks[place], room.masks[count])
        room.values[count] = population.values[place]
        room.groups[count] = population.parent_groups[i]
        count += 1
    return _first(count, room)
