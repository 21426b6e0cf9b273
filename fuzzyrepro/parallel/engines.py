"""Who a client's engines are: their hosts, their cores and their copy of this library."""

import hashlib
import os
import socket
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import ipyparallel
import psutil

from fuzzyrepro.parallel.remote import Call, EngineDied, finished, pack


@dataclass(frozen=True)
class Profile:
    """What an engine says of itself."""

    source: str
    name: str
    addresses: frozenset[str]
    cpus: frozenset[int]  # the ones that it may run on
    quota: int  # how many of them it may keep busy
    cores: int  # on its host; hyperthreads make more CPUs than that

    @property
    def host(self) -> tuple[str, frozenset[str]]:
        """Engines with an equal `host` share a loopback. Containers may share only a name."""
        return self.name, self.addresses


@cache
def own_profile() -> Profile:
    from joblib import cpu_count  # honours cgroup quotas

    files = sorted(Path(__file__).parent.parent.rglob("*.py"), key=Path.as_posix)
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    interfaces = [entry for entries in psutil.net_if_addrs().values() for entry in entries]
    affinity = getattr(psutil.Process(), "cpu_affinity", lambda: range(os.cpu_count() or 1))
    return Profile(
        source=hashlib.sha256(source.encode()).hexdigest(),
        name=socket.gethostname(),
        addresses=frozenset(i.address for i in interfaces if i.family == socket.AF_INET),
        cpus=frozenset(affinity()),
        quota=cpu_count(),
        cores=psutil.cpu_count(logical=False) or cpu_count(),
    )


_PROFILES: WeakKeyDictionary[ipyparallel.Client, dict[int, Profile]] = WeakKeyDictionary()


def find_engines(client: Any) -> tuple[ipyparallel.Client, dict[int, Profile]]:
    """The client behind a client or a slice of one, and the profiles of its live engines."""
    chosen = None
    if isinstance(client, ipyparallel.DirectView):
        client, chosen = client.client, client.targets
    if not isinstance(client, ipyparallel.Client):
        raise ValueError(f"client must be an ipyparallel Client or a slice of one, not {client!r}")
    chosen = [chosen] if isinstance(chosen, int) else chosen
    ids = [engine for engine in client.ids if chosen in (None, "all") or engine in chosen]
    known = _PROFILES.setdefault(client, {})
    asked = {new: Call(client, new, pack(own_profile)) for new in ids if new not in known}
    for engine, call in asked.items():
        try:
            known[engine] = finished([call])[0].value()
        except EngineDied:
            ids.remove(engine)
    if not ids:
        raise ValueError("The cluster has no engines.")
    for engine in ids:
        if known[engine].source != own_profile().source:
            raise ValueError(
                f"Engine {engine} on {known[engine].name} has another version of fuzzyrepro's "
                "source than this process. Install the same one on both; after an edit, restart "
                "both."
            )
    return client, {engine: known[engine] for engine in ids}


def with_own_core(profiles: dict[int, Profile], hyperthreads: bool = True) -> list[int]:
    """The engines that can all compute at once, each on a core of its allocation.

    A timing must leave out `hyperthreads`, since two of them slow each other down.
    """
    taken: Counter[object] = Counter()
    chosen = []
    for engine, profile in profiles.items():
        cpus = set().union(*(p.cpus for p in profiles.values() if p.host == profile.host))
        room = len(cpus) if hyperthreads else min(len(cpus), profile.cores)
        allocation = profile.host, profile.cpus
        if taken[allocation] < profile.quota and taken[profile.host] < room:
            taken.update([allocation, profile.host])
            chosen.append(engine)
    return chosen
