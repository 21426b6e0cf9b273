"""Direct connections between the engines of one host: plain TCP, which never leaves it.

They serve as `Sockets` do. ZeroMQ passes each message through two more threads, and when every
core computes, that takes about as long as the five generations between two migrations.
"""

import hmac
import secrets
import selectors
import socket
import struct
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from fuzzyrepro.parallel.sockets import GREETING_SECONDS, Contact, LinkBroken

ADDRESS = "127.0.0.1"
GREETING = struct.Struct("<32sq")  # the listener's key, and the caller's rank
FRAME = struct.Struct("<2q")  # a message's channel and length
ALERT_SECONDS = 3e-4  # covers most waits in a run with a quick fitness


class Loopback:
    """One engine's connections to its neighbours, for one run. Its key is a password.

    An engine with its `own_core` keeps it busy for a moment before it sleeps on a message.
    """

    def __init__(self, engine: int, own_core: bool = False) -> None:
        self._own_core = own_core
        self.aborted: Callable[[], bool] = lambda: False
        self._listener = socket.create_server((ADDRESS, 0), backlog=socket.SOMAXCONN)
        url = f"tcp://{ADDRESS}:{self._listener.getsockname()[1]}"
        self.contact = Contact(engine, url, secrets.token_bytes(32))
        self._neighbours: dict[int, Contact] = {}
        self._lines: dict[int, _Line] = {}
        self._selector = selectors.DefaultSelector()

    def admit(self, neighbours: dict[int, Contact]) -> None:
        self._neighbours = neighbours

    def connect(self, own_rank: int) -> None:
        """Call each neighbour of a lower rank, and greet it."""
        for rank, contact in self._neighbours.items():
            if rank < own_rank:
                with suppress(OSError):  # it is reported as silent
                    line = socket.create_connection((ADDRESS, int(contact.url.split(":")[-1])))
                    line.sendall(GREETING.pack(contact.key, own_rank))
                    self._add(rank, line)

    def await_greetings(self) -> None:
        """Answer the other neighbours. Every engine must have connected first."""
        deadline = time.monotonic() + GREETING_SECONDS
        self._listener.settimeout(0.2)
        while silent := self._neighbours.keys() - self._lines.keys():
            self.check()
            if time.monotonic() > deadline:
                other = self._neighbours[min(silent)].engine
                raise LinkBroken(f"Engine {self.contact.engine} got no link to engine {other}.")
            with suppress(OSError, struct.error):
                self._answer(self._listener.accept()[0], silent)
        self._listener.close()

    def _answer(self, caller: socket.socket, expected: set[int]) -> None:
        with caller:
            caller.settimeout(2)
            key, rank = GREETING.unpack(caller.recv(GREETING.size))
            if hmac.compare_digest(key, self.contact.key) and rank in expected:
                self._add(rank, caller.dup())

    def _add(self, rank: int, connection: socket.socket) -> None:
        own, other = self.contact.engine, self._neighbours[rank].engine
        self._lines[rank] = _Line(connection, f"Engine {own} lost its link to engine {other}.")
        self._selector.register(connection, selectors.EVENT_READ, self._lines[rank])

    def send(self, rank: int, channel: int, payload: bytes) -> None:
        self._lines[rank].send(FRAME.pack(channel, len(payload)) + payload)

    def collect(self, wait: bool) -> list[tuple[int, bytes]]:
        """The messages that have come in. If `wait`, allow the first a moment to come."""
        self.check()
        ready = self._selector.select(0) if self._lines else []
        if wait:
            drowsy = time.perf_counter() + ALERT_SECONDS * self._own_core
            while not ready and time.perf_counter() < drowsy:
                ready = self._selector.select(0)
            ready = ready or self._selector.select(0.2)
        return [message for key, _ in ready for message in key.data.receive()]

    def check(self) -> None:
        if self.aborted():
            raise LinkBroken("The run was called off.")

    def close(self) -> None:
        self._listener.close()
        self._selector.close()
        for line in self._lines.values():
            line.close()


class _Line:
    """A connection on which a sender never waits: a thread sends what does not fit at once."""

    def __init__(self, connection: socket.socket, lost: str) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setblocking(False)
        self._socket, self._lost, self._unread = connection, lost, bytearray()
        self._thread = ThreadPoolExecutor(1)
        self._backlog: Future[None] | None = None

    def send(self, data: bytes) -> None:
        sent = self._send_some(data) if self._backlog is None or self._backlog.done() else 0
        if sent < len(data):
            self._backlog = self._thread.submit(self._send_all, memoryview(data)[sent:])

    def _send_all(self, rest: memoryview) -> None:
        while rest := rest[self._send_some(rest) :]:
            time.sleep(0.001)

    def _send_some(self, data: bytes | memoryview) -> int:
        try:
            return self._socket.send(data)
        except BlockingIOError:
            return 0
        except OSError:
            raise LinkBroken(self._lost) from None

    def receive(self) -> list[tuple[int, bytes]]:
        """Read what has come, and return the messages that are whole."""
        data, unread, mail = b"", self._unread, []
        with suppress(OSError):
            data = self._socket.recv(2**16)
        if not data:
            raise LinkBroken(self._lost)
        unread += data
        while len(unread) >= FRAME.size:
            channel, length = FRAME.unpack_from(unread)
            if len(unread) < (end := FRAME.size + length):
                break
            mail.append((channel, bytes(unread[FRAME.size : end])))
            del unread[:end]
        return mail

    def close(self) -> None:
        self._socket.close()
        self._thread.shutdown(cancel_futures=True)
