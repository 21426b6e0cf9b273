import os
from importlib import import_module
from threading import Lock

import numpy as np
import pytest

from fuzzyrepro.parallel.engines import Profile, with_own_core
from fuzzyrepro.parallel.linked_run import link_address
from fuzzyrepro.parallel.tasks import run_tasks


def test_results_keep_their_order(client):
    assert run_tasks(pow, range(20), client, shared=(2,)) == [2**i for i in range(20)]
    assert run_tasks(pow, range(3), None, shared=(2,)) == [1, 2, 4]
    assert run_tasks(pow, [], client) == []


def test_shared_data_is_sent_once_and_is_writable(client):
    def count(counter, task):
        counter += 1
        return int(counter[0])

    assert run_tasks(count, range(5), client[:1], shared=(np.zeros(1),)) == [1, 2, 3, 4, 5]


def test_an_error_comes_back_as_itself(client):
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda x: 1 / x, range(-3, 3), client)


def test_work_that_cannot_travel_is_refused(client):
    with pytest.raises(ValueError, match="cannot be sent to the engines"):
        run_tasks(os.getpid, [1], client, shared=(Lock(),))


def engine(host="a", addresses=(), cpus=range(4), quota=None):
    cpus = frozenset(cpus)
    addresses = frozenset(["127.0.0.1", *addresses])
    return Profile("", host, addresses, cpus, quota or len(cpus), cores=2)


@pytest.mark.parametrize(
    ("engines", "cores"),
    [
        ([engine()] * 16, 4),
        ([engine()] * 3, 3),
        ([engine(cpus=range(64), quota=2)] * 16, 2),
        ([engine(cpus=[cpu]) for cpu in (0, 1, 2, 2)], 3),
        ([engine("a")] * 8 + [engine("b", cpus=[0, 1])] * 8, 6),
    ],
    ids=["laptop", "few engines", "container", "pinned by a scheduler", "two hosts"],
)
def test_cores_are_counted_as_the_allocation_allows(engines, cores):
    assert len(with_own_core(dict(enumerate(engines)))) == cores


def test_a_timing_does_not_count_hyperthreads():
    assert with_own_core(dict(enumerate([engine()] * 16)), hyperthreads=False) == [0, 1]


def test_a_module_beside_the_notebook_travels_with_its_function(client, tmp_path, monkeypatch):
    (tmp_path / "beside.py").write_text("FACTOR = 3\ndef triple(x):\n    return FACTOR * x\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    assert run_tasks(import_module("beside").triple, [1, 2], client) == [3, 6]


def test_links_leave_loopback_only_between_hosts():
    one = engine("a", ["172.17.0.1", "192.0.2.7", "198.51.100.7"])
    other = engine("b", ["172.17.0.1", "198.51.100.8"])
    assert link_address(one, [one, one]) == "127.0.0.1"
    assert link_address(one, [one, other]) == "198.51.100.7"
    assert link_address(other, [one, other]) == "198.51.100.8"
