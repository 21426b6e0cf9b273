"""Direct connections between hosts: plain bytes over ZeroMQ, encrypted with CurveZMQ."""

import struct
import time
from collections.abc import Callable
from dataclasses import dataclass

import zmq
from zmq.auth.thread import ThreadAuthenticator

CHANNEL = struct.Struct("<i")
GREETING = -1  # the channel on which a new link is tried
GREETING_SECONDS = 10
SILENCE_SECONDS = 10  # a link whose pings go unanswered for this long is broken


class LinkBroken(ConnectionError):
    """A neighbour cannot be reached, or the run has been called off."""


@dataclass(frozen=True)
class Contact:
    """How to reach an engine, and how to know it. Its secret key never leaves it."""

    engine: int
    url: str
    key: bytes


class Sockets:
    """One engine's inbox, and its connections to its neighbours, for one run."""

    def __init__(self, engine: int, address: str) -> None:
        self.aborted: Callable[[], bool] = lambda: False
        self._context = zmq.Context()
        self._neighbours: dict[int, Contact] = {}
        self._outboxes: dict[int, zmq.Socket[bytes]] = {}
        self._alarms: dict[zmq.Socket[bytes], Contact] = {}
        self._poller = zmq.Poller()
        self._guard = ThreadAuthenticator(self._context)
        self._guard.start()
        self._guard.configure_curve_callback(credentials_provider=self)
        public, self._secret = zmq.curve_keypair()
        self._inbox = self._context.socket(zmq.PULL)
        self._inbox.curve_secretkey, self._inbox.curve_server = self._secret, True
        self._inbox.rcvhwm = 0
        self._poller.register(self._inbox, zmq.POLLIN)
        try:
            port = self._inbox.bind_to_random_port(f"tcp://{address}")
        except zmq.ZMQError as error:
            self.close()
            raise LinkBroken(f"Engine {engine} cannot listen on {address}: {error}") from None
        self.contact = Contact(engine, f"tcp://{address}:{port}", public)

    def callback(self, domain: str, key: bytes) -> bool:
        """Tell the guard whether a caller's public key is that of a neighbour in this run."""
        return any(contact.key == key for contact in self._neighbours.values())

    def admit(self, neighbours: dict[int, Contact]) -> None:
        """Name the neighbours by rank. Every engine must do so before any connects."""
        self._neighbours = neighbours

    def connect(self, own_rank: int) -> None:
        """Connect to each neighbour, and greet it."""
        for rank, contact in self._neighbours.items():
            outbox = self._outboxes[rank] = self._context.socket(zmq.PUSH)
            outbox.curve_secretkey, outbox.curve_publickey = self._secret, self.contact.key
            outbox.curve_serverkey = contact.key
            outbox.sndhwm = 0  # a sender never waits
            outbox.heartbeat_ivl, outbox.heartbeat_timeout = 1000, SILENCE_SECONDS * 1000
            alarm = outbox.get_monitor_socket(zmq.EVENT_DISCONNECTED)
            self._alarms[alarm] = contact
            self._poller.register(alarm, zmq.POLLIN)
            outbox.connect(contact.url)
            self.send(rank, GREETING, CHANNEL.pack(own_rank))

    def await_greetings(self) -> None:
        """Check that each neighbour has got through. Every engine must have connected first."""
        silent = dict(self._neighbours)
        deadline = time.monotonic() + GREETING_SECONDS
        while silent and time.monotonic() < deadline:
            for _, greeting in self.collect(wait=True):
                del silent[CHANNEL.unpack(greeting)[0]]
        if silent:
            raise LinkBroken(
                f"Engine {next(iter(silent.values())).engine} cannot reach engine "
                f"{self.contact.engine} at {self.contact.url}. A firewall may block the link: "
                "engines must be able to open TCP connections to each other."
            )

    def send(self, rank: int, channel: int, payload: bytes) -> None:
        self._outboxes[rank].send(CHANNEL.pack(channel) + payload)

    def collect(self, wait: bool) -> list[tuple[int, bytes]]:
        """The messages that have come in. If `wait`, allow the first a moment to come."""
        self.check()
        mail = []
        timeout = 200 if wait else 0
        while ready := self._poller.poll(timeout):
            for socket, _ in ready:
                if socket is not self._inbox:
                    lost = self._alarms[socket].engine
                    raise LinkBroken(
                        f"Engine {self.contact.engine} lost its link to engine {lost}."
                    )
                message = socket.recv()
                mail.append((CHANNEL.unpack_from(message)[0], message[CHANNEL.size :]))
            if wait:
                break
        return mail

    def check(self) -> None:
        if self.aborted():
            raise LinkBroken("The run was called off.")

    def close(self) -> None:
        if not self._context.closed:
            self._guard.stop()
            self._context.destroy(linger=0)
