import socket
from contextlib import closing
from functools import partial

import numpy as np
import pytest
import zmq

from fuzzyrepro.parallel.links import Links, Message, encode
from fuzzyrepro.parallel.loopback import GREETING, Loopback
from fuzzyrepro.parallel.sockets import CHANNEL, LinkBroken, Sockets

KINDS = {"between hosts": partial(Sockets, address="127.0.0.1"), "on one host": Loopback}


def link(one, other):
    one.admit({1: other.contact})
    other.admit({0: one.contact})
    one.connect(0)
    other.connect(1)
    one.await_greetings()
    other.await_greetings()


@pytest.fixture(params=KINDS)
def pair(request):
    with closing(KINDS[request.param](10)) as one, closing(KINDS[request.param](11)) as other:
        link(one, other)
        yield one, other


def test_a_sender_never_waits_however_much_it_sends(pair):
    masks = np.arange(2**21, dtype=np.uint64).reshape(-1, 2)
    both = [Links(rank, 2, pair[rank]) for rank in (0, 1)]
    for links in both:
        for message in Message(masks), Message(sent=1):
            links.send(1 - links.rank, 0, message)
    for links in both:
        assert np.array_equal(links.receive(0).masks, masks)
        assert links.receive(0).sent == 1


def test_on_one_host_a_caller_needs_the_password():
    with closing(Loopback(10)) as one, closing(Loopback(11)) as other:
        port = int(one.contact.url.split(":")[-1])
        with socket.create_connection(("127.0.0.1", port), timeout=30) as outsider:
            outsider.sendall(GREETING.pack(bytes(32), 1))
            link(one, other)
            assert outsider.recv(1) == b""
        Links(1, 2, other).send(0, 3, Message(sent=2))
        assert Links(0, 2, one).receive(3).sent == 2


def test_channels_keep_their_own_order_for_local_and_remote_senders(pair):
    sender, receiver = Links(0, 2, pair[0]), Links(1, 2, pair[1])
    for sent, channel in enumerate([5, 6, 5]):
        sender.send(1, channel, Message(sent=sent))
    receiver.send(1, 7, Message(sent=3))
    assert [receiver.receive(channel).sent for channel in (6, 7, 5, 5)] == [1, 3, 0, 2]
    assert receiver.arrived(5) == []


def test_individuals_arrive_as_they_left(pair):
    masks, values = np.arange(6, dtype=np.uint64).reshape(2, 3) << 61, np.array([-0.1, np.inf])
    Links(0, 2, pair[0]).send(1, 0, Message(masks, values, 10**10))
    came = Links(1, 2, pair[1]).receive(0)
    assert np.array_equal(came.masks, masks) and np.array_equal(came.values, values)
    assert came.sent == 10**10


@pytest.mark.parametrize("pair", ["between hosts"], indirect=True)
@pytest.mark.parametrize("knows_the_key", [False, True])
def test_only_this_runs_neighbours_are_heard(pair, knows_the_key):
    one, other = pair
    with zmq.Context() as context, context.socket(zmq.PUSH) as outsider:
        outsider.linger = 0
        if knows_the_key:
            outsider.curve_publickey, outsider.curve_secretkey = zmq.curve_keypair()
            outsider.curve_serverkey = other.contact.key
        with outsider.get_monitor_socket(zmq.EVENT_DISCONNECTED) as turned_away:
            outsider.connect(other.contact.url)
            outsider.send(CHANNEL.pack(3) + encode(Message(sent=1)))
            assert turned_away.poll(30_000)
    one.send(1, 3, encode(Message(sent=2)))
    assert Links(1, 2, other).receive(3).sent == 2


def test_waiting_for_a_lost_neighbour_names_it(pair):
    pair[0].close()
    with pytest.raises(LinkBroken, match="Engine 11 lost its link to engine 10"):
        Links(1, 2, pair[1]).receive(0)
