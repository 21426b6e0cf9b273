"""Spread independent runs over a cluster, through ipyparallel's load balancer."""

import uuid
from collections.abc import Callable, Iterable
from typing import Any

# Tasks sent ahead, per engine. So few let clients take turns, and a killed one leaves little work.
IN_FLIGHT = 2


def run_tasks(
    function: Callable[..., Any], tasks: Iterable[Any], client: Any, shared: tuple[Any, ...] = ()
) -> list[Any]:
    """Return `[function(*shared, task) for task in tasks]`, computed on the engines if any.

    `function` and `shared` travel to an engine once. As many engines work as have a core of
    their own. If one dies, its task gets one more try on another.
    """
    if client is None:
        return [function(*shared, task) for task in tasks]
    from fuzzyrepro.parallel.engines import find_engines, with_own_core
    from fuzzyrepro.parallel.remote import Call, abort, finished, forget, on_each, pack

    client, profiles = find_engines(client)
    workers, run = with_own_core(profiles), uuid.uuid4().hex
    running: dict[Call, int] = {}
    results: dict[int, Any] = {}

    def collect(until: int) -> None:
        while len(running) > until:
            for call in finished(running):
                results[running.pop(call)] = call.value()

    try:
        on_each(client, dict.fromkeys(workers, pack(_supply, run, function, shared)))
        for index, task in enumerate(tasks):
            running[Call(client, workers, pack(_do, run, task))] = index
            collect(until=IN_FLIGHT * len(workers) - 1)
        collect(until=0)
    finally:
        abort(running)
        forget(client, workers, run)
    return [results[index] for index in range(len(results))]


def _supply(run: str, function: Callable[..., Any], shared: tuple[Any, ...]) -> None:
    from fuzzyrepro.parallel.remote import keep

    keep(run, (function, shared))


def _do(run: str, task: Any) -> Any:
    from fuzzyrepro.parallel.remote import interruptible, kept

    function, shared = kept(run)
    with interruptible():
        return function(*shared, task)
