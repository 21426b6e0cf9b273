"""How the parts of one run exchange individuals, whether they share a process or not."""

import struct
from collections import defaultdict, deque
from typing import NamedTuple, Protocol

import numpy as np

HEADER = struct.Struct("<4q")  # generation, masks, words per mask, values


class Message(NamedTuple):
    """Packed masks, fitness values or both."""

    masks: np.ndarray = np.empty((0, 0), np.uint64)
    values: np.ndarray = np.empty(0)
    sent: int = 0  # the generation in which it left


def encode(message: Message) -> bytes:
    masks, values, sent = message
    return HEADER.pack(sent, *masks.shape, len(values)) + values.tobytes() + masks.tobytes()


def decode(payload: bytes) -> Message:
    sent, rows, width, count = HEADER.unpack_from(payload)
    body = bytearray(payload)  # so that the arrays are writable, as compiled code expects
    masks = np.ndarray((rows, width), np.uint64, body, HEADER.size + 8 * count)
    return Message(masks, np.ndarray(count, np.float64, body, HEADER.size), sent)


class Transport(Protocol):
    """Carries messages to and from other processes."""

    def send(self, rank: int, channel: int, payload: bytes) -> None: ...

    def collect(self, wait: bool) -> list[tuple[int, bytes]]: ...

    def check(self) -> None: ...


class Links:
    """The mailboxes of process `rank` out of `size`.

    A message goes to a numbered channel of some process, which may be this one. Messages
    from one sender on one channel keep their order.
    """

    def __init__(self, rank: int = 0, size: int = 1, transport: Transport | None = None) -> None:
        self.rank, self.size, self._transport = rank, size, transport
        self._boxes: defaultdict[int, deque[Message]] = defaultdict(deque)

    def send(self, rank: int, channel: int, message: Message) -> None:
        """Post a message, and never wait."""
        if rank == self.rank or self._transport is None:
            self._boxes[channel].append(message)
        else:
            self._transport.send(rank, channel, encode(message))

    def receive(self, channel: int) -> Message:
        """Wait for the next message on a channel."""
        while self._transport is not None and not self._boxes[channel]:
            self._sort_mail(self._transport.collect(wait=True))
        return self._boxes[channel].popleft()

    def arrived(self, channel: int) -> list[Message]:
        """Take whatever has arrived on a channel, and never wait."""
        if self._transport is not None:
            self._sort_mail(self._transport.collect(wait=False))
        return list(self._boxes.pop(channel, ()))

    def check(self) -> None:
        """Raise if the run has been called off."""
        if self._transport is not None:
            self._transport.check()

    def _sort_mail(self, mail: list[tuple[int, bytes]]) -> None:
        for channel, payload in mail:
            self._boxes[channel].append(decode(payload))
