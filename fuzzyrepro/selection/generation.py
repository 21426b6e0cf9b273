"""One generation of the genetic algorithm, which is the same in all three population models.

The models differ in their *groups*: who may mate with whom, and who competes for survival.
A mask is packed 64 bits to a word. The decorators only tell numba how to compile each step.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from fuzzyrepro._jit import jit
from fuzzyrepro.selection.evaluation import evaluate
from fuzzyrepro.selection.operators import choose, copy, cross, mutate, start_stream, uniform
from fuzzyrepro.selection.population import Individuals, Population, mates_in, with_parents


@register_jitable(_nrt=False)
def advance(population: Population, fitness: Any, children: Individuals) -> None:
    """One generation. `children` is the room in which they are born."""
    breed(population, children)
    evaluate(fitness, children.masks, children.values)
    select_survivors(population, children)


@jit(_nrt=False)
def breed(population: Population, children: Individuals) -> None:
    """Section 2.2: a child copies a parent, may be crossed with a second, and is mutated."""
    masks, values, settings = population.masks, population.values, population.settings
    chance = population.random_stream
    log_stay = np.log1p(-settings.mutation)  # the log of the chance that a bit does not flip
    for i in range(len(children.masks)):
        child, mates = children.masks[i], mates_in(population, children.groups[i])
        start_stream(chance, settings.key, children.numbers[i])  # the same on any engine
        copy(masks[choose(mates, values, settings.tournament, chance)], child)
        if uniform(chance) < settings.crossover:
            second = masks[choose(mates, values, settings.tournament, chance)]
            cross(child, second, settings.bits, chance)
        mutate(child, settings.bits, log_stay, chance)


@jit(_nrt=True)
def select_survivors(population: Population, children: Individuals) -> None:
    """Give each group's places to the best of its rivals. A tie goes to the child.

    Under plus selection the rivals are the children and the parents, under comma selection only
    the children.
    """
    rivals = children if population.settings.comma else with_parents(children, population)
    free, end = population.first_place.copy(), population.end_place
    for rival in np.argsort(rivals.values, kind="mergesort"):
        group = rivals.groups[rival]
        if free[group] < end[group]:
            copy(rivals.masks[rival], population.masks[free[group]])
            population.values[free[group]] = rivals.values[rival]
            free[group] += 1
