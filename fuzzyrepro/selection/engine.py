"""What runs a population model: an `Engine` in this process, or one on each engine of a cluster.

The loop over the generations is written once. For a `RuleSelection` it runs compiled. For any
other fitness Python runs the same loop, and only its steps are compiled.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any, Protocol

import numpy as np
from numba.extending import register_jitable

from fuzzyrepro._jit import jit
from fuzzyrepro.parallel.links import Links
from fuzzyrepro.result import Result
from fuzzyrepro.selection.evaluation import evaluate, evaluator
from fuzzyrepro.selection.fitness.incremental import Evaluator
from fuzzyrepro.selection.generation import advance
from fuzzyrepro.selection.logbook import LOGGED_GENERATIONS, Logbook, merge, new_logbook, note
from fuzzyrepro.selection.plan import Evaluate, Plan, make_plan
from fuzzyrepro.selection.population import (
    Group,
    Population,
    first_population,
    founders,
    room_for_children,
)
from fuzzyrepro.tuning.budget import report

Notes = tuple[Logbook, list[int]]  # with four numbers for each migration that arrived


class Model(Protocol):
    @property
    def plan(self) -> Plan: ...

    @property
    def max_engines(self) -> int: ...

    def linked_pairs(self, engines: int) -> Iterable[tuple[int, int]]:
        """Which engines talk to each other, when there are this many."""

    def groups(self, rank: int, engines: int) -> list[Group]:
        """The groups that engine number `rank` holds."""

    def run(self, engine: "Engine") -> None:
        """One engine's part of the algorithm."""


def run(
    model: Model, client: Any, tournament: int = 1, comma: bool = False, in_step: bool = True
) -> Result:
    """Run a model, by default with parents drawn at random and plus selection."""
    prepare = partial(_prepare, model, tournament, comma)
    if client is None:
        notes = [prepare(Links())()]
    else:
        from fuzzyrepro.parallel.linked_run import run_linked  # loads ipyparallel

        notes = run_linked(prepare, model.max_engines, model.linked_pairs, client)
    logbooks, migrations = zip(*filter(None, notes), strict=True)
    arrived = np.concatenate([np.array(numbers, int) for numbers in migrations]).reshape(-1, 4)
    result = merge(model.plan, logbooks, arrived, len(notes), in_step or client is None)
    return report(model.plan.fitness, result)


def _prepare(model: Model, tournament: int, comma: bool, links: Links) -> Callable[[], Any]:
    """Do all that comes before the clock starts, and return the work itself."""
    fitness = evaluator(model.plan.fitness, model.plan.bits)
    engine = Engine(fitness, links)
    if groups := model.groups(links.rank, links.size):
        engine.hold(first_population(model.plan, groups, tournament, comma), model.plan)
    return partial(engine.work, model)


class Engine:
    """One process's part of a run: its `population`, its `fitness` and its `links`."""

    def __init__(self, fitness: Evaluate, links: Links) -> None:
        self.fitness, self.links, self.rank = fitness, links, links.rank
        self._migrations: list[int] = []
        self._log: Logbook | None = None

    def hold(self, population: Population, plan: Plan) -> None:
        self.population, self._log = population, new_logbook(population, plan)
        self._seconds = self._log.seconds
        if isinstance(self.fitness, Evaluator):
            self._generations(self.fitness)  # loads the compiled loop
        if not isinstance(self.fitness, Evaluator) or self.links.size > 1:
            _load_steps()

    def start(self, fitness: Evaluate | None = None) -> None:
        """Evaluate the first population. `fitness` takes the place of the engine's own."""
        self._loop = self._generations(fitness or self.fitness)
        self._started = time.perf_counter()
        self.advance()

    def advance(self) -> None:
        """Take the population through one generation: see `generation.advance`."""
        self.links.check()
        line = next(self._loop)
        self._seconds[line] = time.perf_counter() - self._started

    def note_migration(self, sent: int, source: int, target: int, arrived: int) -> None:
        if sent <= LOGGED_GENERATIONS:
            self._migrations += sent, source, target, arrived

    def work(self, model: Model) -> Notes | None:
        model.run(self)
        return self._log and (self._log, self._migrations)

    def _generations(self, fitness: Any) -> Iterator[int]:
        loop = _generations if isinstance(fitness, Evaluator) else _generations.py_func
        return loop(self.population, fitness, self._log)


@jit(_nrt=False)
def _generations(population: Population, fitness: Any, log: Logbook) -> Iterator[int]:
    """Pause after each generation, from the first population on, and yield its line in the log.

    Compiled, it holds no reference to its arguments, which the `Engine` keeps alive. It is kept
    short since numba 0.61 takes minutes over a generator with more arrays in it.
    """
    generation, line = 0, 0
    while True:
        next_line = _step(population, fitness, log, generation, line)
        yield line
        generation, line = generation + 1, next_line


@register_jitable(_nrt=False)
def _step(population: Population, fitness: Any, log: Logbook, generation: int, line: int) -> int:
    """Run a generation, note it in this line of the log, and return the line for the next."""
    if generation:
        newcomers = room_for_children(population, generation)
        advance(population, fitness, newcomers)
    else:
        newcomers = founders(population)
        evaluate(fitness, newcomers.masks, newcomers.values)
        for i, place in enumerate(population.own):
            population.values[place] = newcomers.values[i]
    note(log, line, population, newcomers, generation)
    return line + (generation == log.checkpoints[line])


@cache
def _load_steps() -> None:
    """Load the compiled steps, which Python's loop would otherwise do against the clock."""
    plan = make_plan(sum, 1, 1, 1, 0, 0, 0.5, 2, False, 0)
    population = first_population(plan, [Group(range(1), range(1), [0])], 1, False)
    children = room_for_children(population, 1)
    advance(population, evaluator(sum, 1), children)
    founders(population)
    note(new_logbook(population, plan), 0, population, children, 0)
