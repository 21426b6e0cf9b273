"""The loop that all three population models run, in one process or on many engines."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from fuzzyrepro.parallel.links import Links
from fuzzyrepro.result import Result
from fuzzyrepro.selection.logbook import Logbook, merge
from fuzzyrepro.selection.plan import Evaluate
from fuzzyrepro.selection.population import Population

Exchange = Callable[[int, Logbook], None]


def shares(total: int, parts: int) -> list[range]:
    """Split `range(total)` into consecutive parts whose sizes differ by one at most."""
    return [range(*ends) for ends in pairwise(total * i // parts for i in range(parts + 1))]


def evolve(
    population: Population, evaluate: Evaluate, links: Links, exchange: Exchange | None = None
) -> Logbook:
    """Run all generations. After each but the last, `exchange` may trade individuals."""
    log, last = Logbook(population), population.plan.generations
    population.start(evaluate)
    log.note(population, 0)
    for generation in range(last):
        links.check()
        if exchange is not None:
            exchange(generation, log)
        population.advance(evaluate, generation + 1)
        log.note(population, generation + 1)
    return log


def run(model: Any, client: Any, in_step: bool = True) -> Result:
    """Run a model, which is a `parallel.crew.Program` with a `plan`."""
    if client is None:
        logbooks = [model.prepare(Links())()]
    else:
        from fuzzyrepro.parallel.linked_run import run_crew  # loads ipyparallel

        logbooks = run_crew(model, client)
    return merge(model.plan, [log for log in logbooks if log], len(logbooks), in_step)
