"""Run one program on several engines at once, with direct links between neighbours."""

import math
import os
import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from ipaddress import IPv4Address
from random import SystemRandom
from typing import Any

import cloudpickle

from fuzzyrepro.parallel.engines import Profile, find_engines, with_own_core
from fuzzyrepro.parallel.links import Links
from fuzzyrepro.parallel.loopback import ADDRESS, Loopback
from fuzzyrepro.parallel.remote import KEPT, abort_signal, drop, forget, keep, on_each, pack
from fuzzyrepro.parallel.sockets import Contact, LinkBroken, Sockets

SET_UP_SECONDS = 60  # a run whose next step takes longer must give way to another


def run_linked(
    prepare: Callable[[Links], Callable[[], Any]],
    max_engines: int,
    linked_pairs: Callable[[int], Iterable[tuple[int, int]]],
    client: Any,
) -> list[Any]:
    """Return each rank's result. Short calls set up the links; then each gets one long task.

    On each engine, `prepare(links)` gets ready and returns the work itself. `linked_pairs(n)`
    says which ranks talk to each other when there are n of them.
    """
    client, profiles = find_engines(client)
    engines = list(profiles)[:max_engines]
    neighbours: list[set[int]] = [set() for _ in engines]
    for one, other in linked_pairs(len(engines)):
        if one != other:
            neighbours[one].add(other)
            neighbours[other].add(one)
    peers, shipped = {engine: profiles[engine] for engine in engines}, pack(prepare)
    while True:
        with suppress(_Taken):
            return _attempt(client, peers, neighbours, shipped)
        time.sleep(SystemRandom().uniform(0.1, 2))  # so that two clients do not collide again


def _attempt(
    client: Any, peers: dict[int, Profile], neighbours: list[set[int]], shipped: bytes
) -> list[Any]:
    """No engine begins a step before all have ended the last, so a busy one only delays the run."""
    run, engines, profiles = uuid.uuid4().hex, list(peers), list(peers.values())

    def on_all(step: Callable[..., Any], arguments: Callable[[int], tuple[Any, ...]]) -> list[Any]:
        calls = {engine: pack(step, run, *arguments(rank)) for rank, engine in enumerate(engines)}
        return on_each(client, calls)

    try:
        addresses = [link_address(profile, profiles) for profile in profiles]
        own_cores = with_own_core(peers) == engines
        contacts = on_all(_listen, lambda rank: (engines[rank], addresses[rank], own_cores))
        on_all(_admit, lambda rank: ({other: contacts[other] for other in neighbours[rank]},))
        on_all(_connect, lambda rank: (rank,))
        on_all(_prepare, lambda rank: (rank, len(engines), shipped))
        results = on_all(_work, lambda rank: ())
    finally:
        forget(client, engines, run)
    for result in results:
        if isinstance(result, LinkBroken):
            raise result
    return results


def link_address(engine: Profile, peers: list[Profile]) -> str:
    """Loopback if all engines share a host, else the address most like another host's."""
    others = {a for peer in peers if peer.host != engine.host for a in peer.addresses}
    if not others:
        return ADDRESS
    # An address that other hosts have too, such as a container bridge's, cannot be a way in.
    own, foreign = engine.addresses - others, others - engine.addresses
    distances = [(int(IPv4Address(a)) ^ int(IPv4Address(b)), a) for a in own for b in foreign]
    if not distances:
        raise ValueError(f"Host {engine.name} has no IPv4 address that other engines could reach.")
    return min(distances)[1]


class _Taken(Exception):
    """Another client's run has the engine."""


class _Part:
    """What an engine keeps between the steps of one run."""

    work: Callable[[], Any]

    def __init__(self, sockets: Sockets | Loopback) -> None:
        self.sockets, self.close = sockets, sockets.close
        self.reserved_until = time.monotonic() + SET_UP_SECONDS


def _listen(run: str, engine: int, address: str, own_core: bool = False) -> Contact:
    # Two runs that each began on some engines would wait for each other for ever.
    for other, part in list(KEPT.items()):
        if isinstance(part, _Part):
            if time.monotonic() < part.reserved_until:
                raise _Taken
            drop(other)
    chosen = os.environ.get("FUZZYREPRO_LINK_ADDRESS", address)
    sockets = Loopback(engine, own_core) if address == ADDRESS else Sockets(engine, chosen)
    keep(run, _Part(sockets))
    return sockets.contact


def _own_part(run: str) -> _Part:
    if run not in KEPT:
        raise _Taken
    part = KEPT[run]
    part.sockets.aborted = abort_signal()
    part.reserved_until = time.monotonic() + SET_UP_SECONDS
    return part


def _admit(run: str, neighbours: dict[int, Contact]) -> None:
    _own_part(run).sockets.admit(neighbours)


def _connect(run: str, rank: int) -> None:
    _own_part(run).sockets.connect(rank)


def _prepare(run: str, rank: int, size: int, shipped: bytes) -> None:
    part = _own_part(run)
    part.sockets.await_greetings()
    prepare, _ = cloudpickle.loads(shipped)
    part.work = prepare(Links(rank, size, part.sockets))


def _work(run: str) -> Any:
    part = _own_part(run)
    part.reserved_until = -math.inf  # whatever reaches this engine next finds the run over
    try:
        return part.work()
    except BaseException as error:
        part.close()  # so that no neighbour waits for this engine
        if isinstance(error, LinkBroken):
            return error  # the client reports it only if no engine knows a deeper cause
        raise
