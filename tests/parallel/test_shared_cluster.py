"""Several clients on one cluster, as in a class."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from fuzzyrepro import cacs, compare, pollination
from fuzzyrepro.parallel import linked_run, sockets
from fuzzyrepro.parallel.cluster import connect
from fuzzyrepro.parallel.remote import on_each, pack

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")

ENDLESS_RACE = """
import signal, sys, pathlib, fuzzyrepro
from fuzzyrepro.parallel.cluster import connect
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
marker, file = sys.argv[1:]
def cost(x):
    pathlib.Path(marker).touch()
    return x[0]
race = {"CACS": fuzzyrepro.cacs}
fuzzyrepro.compare(race, cost, [(0, 1)], runs=100, max_evals=10**7, client=connect(file))
"""
LIMITED = """
import resource, fuzzyrepro
resource.setrlimit(resource.RLIMIT_NOFILE, {})
with fuzzyrepro.cluster(2) as client:
    print(fuzzyrepro.master_slave(sum, bits=9, max_evals=99, client=client).nfev)
"""


def in_class(client, students, work):
    """Each student's result, from a client of their own. All start at once."""
    clients = [connect(client.connection_file) for _ in range(students)]
    try:
        with ThreadPoolExecutor(students) as pool:
            return list(pool.map(work, range(students), clients))
    finally:
        for each in clients:
            each.close()


def test_a_class_compares_on_one_engine(client):
    def race(student, own):
        options = {"runs": 4, "max_evals": 50, "seed": student, "client": own and own[:1]}
        return compare({"CACS": cacs}, lambda x: x[0] + student, [(0, 1)], **options)

    for student, curves in enumerate(in_class(client, 8, race)):
        assert curves.equals(race(student, None))


def test_a_class_runs_population_models_on_the_same_engines(client):
    def run(student, own):
        return pollination(sum, bits=30, max_evals=500, seed=student, client=own and own[:2]).fun

    assert in_class(client, 6, run) == [run(student, None) for student in range(6)]


def test_a_population_model_waits_for_an_engine_that_others_keep_busy(client):
    def set_patience(seconds):
        sockets.GREETING_SECONDS = seconds

    def fitness(mask):
        return mask.sum()

    on_each(client, dict.fromkeys([0, 1], pack(set_patience, 1)))
    with closing(connect(client.connection_file)) as other, ThreadPoolExecutor(1) as pool:
        run = pool.submit(pollination, fitness, bits=9, max_evals=99, client=client[:2])
        while not run.done():
            other[1].apply_sync(time.sleep, 1.5)
    on_each(client, dict.fromkeys([0, 1], pack(set_patience, sockets.GREETING_SECONDS)))
    assert run.result().nfev == 99


def test_a_client_that_vanished_while_setting_up_holds_no_engine_for_ever(client):
    def vanish():
        linked_run._listen("another client's", 0, "127.0.0.1")
        linked_run.KEPT["another client's"].reserved_until = time.monotonic() + 1

    on_each(client, {0: pack(vanish)})
    assert pollination(sum, bits=9, max_evals=99, client=client).nfev == 99


@posix_only
def test_ctrl_c_in_compare_frees_the_engines(client, tmp_path):
    command = [sys.executable, "-c", ENDLESS_RACE, tmp_path / "running", client.connection_file]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as user:
        while not (tmp_path / "running").exists():
            assert user.poll() is None
            time.sleep(0.05)
        user.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in user.stderr.read()
    assert client[:].apply_async(abs, -1).get(timeout=30) == [1] * 9


@posix_only
@pytest.mark.parametrize(
    ("limits", "outcome"), [((48, 256), "99"), ((100, 100), "the limit is 100. Use fewer engines")]
)
def test_a_low_limit_on_open_files_is_raised_or_named(limits, outcome):
    command = [sys.executable, "-c", LIMITED.format(limits)]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert outcome in run.stdout.splitlines()[-1]
