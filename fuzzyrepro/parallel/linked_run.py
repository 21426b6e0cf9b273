"""Run one program on several engines at once, with direct links between neighbours."""

import math
import os
import time
import uuid
from collections.abc import Callable, Iterable
from ipaddress import IPv4Address
from typing import Any, Protocol

import cloudpickle

from fuzzyrepro.parallel.engines import Profile, find_engines
from fuzzyrepro.parallel.links import Links
from fuzzyrepro.parallel.remote import KEPT, abort_signal, forget, keep, on_each, pack
from fuzzyrepro.parallel.sockets import Contact, LinkBroken, Sockets

SET_UP_SECONDS = 60  # a run that has not begun by then has lost its client


class Program(Protocol):
    """What each engine runs. `links.rank` tells it which part is its own."""

    @property
    def parts(self) -> int:
        """How many engines it can use."""

    def pairs(self, size: int) -> Iterable[tuple[int, int]]:
        """Which ranks talk to each other when there are `size` of them."""

    def prepare(self, links: Links) -> Callable[[], Any]:
        """Get ready, and return the work itself."""


def run_crew(program: Program, client: Any) -> list[Any]:
    """Return each rank's result. Short calls set up the links; then each gets one long task."""
    client, profiles = find_engines(client)
    engines = list(profiles)[: program.parts]
    run, ranks = uuid.uuid4().hex, range(len(engines))
    neighbours: list[set[int]] = [set() for _ in ranks]
    for one, other in program.pairs(len(engines)):
        if one != other:
            neighbours[one].add(other)
            neighbours[other].add(one)

    def on_all(step: Callable[..., Any], arguments: Callable[[int], tuple[Any, ...]]) -> list[Any]:
        calls = {engines[rank]: pack(step, run, *arguments(rank)) for rank in ranks}
        return on_each(client, calls)

    shipped = pack(program.prepare)
    crew = [profiles[engine] for engine in engines]
    try:
        contacts = on_all(_listen, lambda rank: (engines[rank], link_address(crew[rank], crew)))
        on_all(_admit, lambda rank: ({other: contacts[other] for other in neighbours[rank]},))
        on_all(_prepare, lambda rank: (rank, len(engines), shipped))
        results = on_all(_work, lambda rank: ())
    finally:
        forget(client, engines, run)
    for result in results:
        if isinstance(result, LinkBroken):
            raise result
    return results


def link_address(engine: Profile, crew: list[Profile]) -> str:
    """Loopback if the crew shares a host, else the address most like another host's."""
    others = {a for peer in crew if peer.host != engine.host for a in peer.addresses}
    if not others:
        return "127.0.0.1"
    # An address that other hosts have too, such as a container bridge's, cannot be a way in.
    own, foreign = engine.addresses - others, others - engine.addresses
    distances = [(int(IPv4Address(a)) ^ int(IPv4Address(b)), a) for a in own for b in foreign]
    if not distances:
        raise ValueError(f"Host {engine.name} has no IPv4 address that other engines could reach.")
    return min(distances)[1]


class _Member:
    """What an engine keeps between the steps of one run."""

    work: Callable[[], Any]

    def __init__(self, sockets: Sockets) -> None:
        self.sockets, self.close = sockets, sockets.close
        self.reserved_until = time.monotonic() + SET_UP_SECONDS


def _listen(run: str, engine: int, address: str) -> Contact:
    # Two runs that each began on some engines would wait for each other for ever.
    if any(isinstance(m, _Member) and m.reserved_until > time.monotonic() for m in KEPT.values()):
        raise ConnectionError(f"Engine {engine} is setting up another client's run. Try again.")
    keep(run, _Member(Sockets(engine, os.environ.get("FUZZYREPRO_LINK_ADDRESS", address))))
    return KEPT[run].sockets.contact


def _admit(run: str, neighbours: dict[int, Contact]) -> None:
    KEPT[run].sockets.admit(neighbours)


def _prepare(run: str, rank: int, size: int, shipped: bytes) -> None:
    member = KEPT[run]
    member.sockets.aborted = abort_signal()
    member.sockets.connect(rank)
    prepare, _ = cloudpickle.loads(shipped)
    member.work = prepare(Links(rank, size, member.sockets))


def _work(run: str) -> Any:
    member = KEPT[run]
    member.sockets.aborted, member.reserved_until = abort_signal(), -math.inf
    try:
        return member.work()
    except BaseException as error:
        member.close()  # so that no neighbour waits for this engine
        if isinstance(error, LinkBroken):
            return error  # the client reports it only if no engine knows a deeper cause
        raise
