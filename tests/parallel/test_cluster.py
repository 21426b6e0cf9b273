"""Starting, breaking and stopping real clusters."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import ipyparallel
import psutil
import pytest

import fuzzyrepro
from fuzzyrepro import cluster, master_slave, neighborhood, pollination
from fuzzyrepro.parallel.cluster import connect
from fuzzyrepro.parallel.tasks import run_tasks

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

ENDLESS_RUN = """
import signal, sys, pathlib, fuzzyrepro
from fuzzyrepro.parallel.cluster import connect
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
marker, *file = sys.argv[1:]
def fitness(mask):
    pathlib.Path(marker).touch()
    return mask.sum()
with connect(*file) if file else fuzzyrepro.cluster(2) as client:
    fuzzyrepro.pollination(fitness, bits=20, max_evals=10**9, client=client)
"""


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def all_gone(processes):
    try:
        return all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in processes)
    except psutil.NoSuchProcess:
        return False


@contextmanager
def endless_run(marker, *file):
    command = [sys.executable, "-c", ENDLESS_RUN, marker, *file]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        try:
            yield run
        finally:
            run.kill()


def test_cluster_listens_on_loopback_and_stops_after_an_error():
    before = set(psutil.Process().children(recursive=True))
    with pytest.raises(KeyError, match="mine"), cluster(engines=2) as client:
        family = set(psutil.Process().children(recursive=True)) - before
        sockets = [socket for process in family for socket in process.net_connections()]
        with closing(connect(client.connection_file)) as second:
            assert second.ids == [0, 1]
        raise KeyError("mine")
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
    wait_for(lambda: all_gone(family))
    assert not Path(client.connection_file).parent.parent.exists()


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
@pytest.mark.parametrize("stage", ["start-up", "mid-run"])
def test_no_process_outlives_its_owner(tmp_path, name, stage):
    with endless_run(tmp_path / "running") as run:
        owner = psutil.Process(run.pid)
        if stage == "start-up":
            wait_for(lambda: len(owner.children(recursive=True)) >= 4)
        else:
            wait_for((tmp_path / "running").exists)
        family = owner.children(recursive=True)
        os.killpg(owner.pid, getattr(signal, name))
        wait_for(lambda: all_gone([owner, *family]), seconds=15)
        assert ("KeyboardInterrupt" in run.stderr.read()) == (name == "SIGINT")


@posix_only
def test_ctrl_c_frees_the_engines_of_a_cluster_that_stays_up(client, tmp_path):
    with endless_run(tmp_path / "running", client.connection_file) as user:
        wait_for((tmp_path / "running").exists)
        user.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in user.stderr.read()
    assert client[:].apply_async(abs, -1).get(timeout=30) == [1] * 9


def dies_on(client, engine, function):
    victim = client[engine].apply_sync(os.getpid)
    return lambda argument: os._exit(1) if os.getpid() == victim else function(argument)


def test_engines_die_one_after_another():
    with cluster(engines=5) as client:
        assert run_tasks(dies_on(client, 0, abs), range(-9, 0), client) == list(range(9, 0, -1))
        for engine, model in [(2, pollination), (1, master_slave)]:
            with pytest.raises(ConnectionError, match=f"Engine {engine} died"):
                model(dies_on(client, engine, sum), bits=20, max_evals=10**9, client=client)
        assert neighborhood(sum, bits=20, seed=0, max_evals=2000, client=client).fun == 0
        with pytest.raises(ConnectionError, match="died"):
            run_tasks(os._exit, [1], client)


def test_a_dead_controller_ends_the_wait(monkeypatch):
    monkeypatch.setattr("fuzzyrepro.parallel.remote.CONTROLLER_SECONDS", 2)
    with cluster(engines=1) as client:
        assert run_tasks(time.sleep, [4.5], client) == [None]
        mark = f"--profile-dir={Path(client.connection_file).parent.parent}"
        family = psutil.Process().children(recursive=True)
        controller = next(p for p in family if {"ipyparallel.controller", mark} <= {*p.cmdline()})
        for process in [*controller.children(recursive=True), controller]:
            process.kill()
        with pytest.raises(ConnectionError, match="controller no longer answers"):
            run_tasks(abs, [1], client)


def test_a_users_own_cluster_does_the_work_and_stays_up(tmp_path):
    with ipyparallel.Cluster(n=2, profile_dir=str(tmp_path), log_level=40) as client:
        engines = client[:].apply_sync(os.getpid)
        family = set(psutil.Process().children(recursive=True))
        result = pollination(lambda mask: os.getpid(), bits=9, max_evals=99, client=client)
        assert result.fun == min(engines)
        assert set(run_tasks(lambda task: os.getpid(), range(8), client)) <= set(engines)
        assert set(psutil.Process().children(recursive=True)) == family
        assert client[:].apply_sync(os.getpid) == engines


def test_engines_import_what_their_owner_would(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "users_module.py").write_text("where = 'the current folder'")
    (tmp_path / "users_module.py").write_text("where = 'beside the script'")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *filter(None, sys.path)])
    monkeypatch.chdir(tmp_path / "here")
    with cluster(engines=1) as client:
        found = run_tasks(lambda name: __import__(name).where, ["users_module"], client)
    assert found == ["beside the script"]


def test_engines_with_other_library_source_are_refused(tmp_path, monkeypatch):
    library = Path(fuzzyrepro.__file__).parent
    shutil.copytree(library, tmp_path / "fuzzyrepro", ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "fuzzyrepro" / "selection" / "operators.py").open("a") as source:
        source.write("GOLDEN = ONE\n")
    monkeypatch.syspath_prepend(tmp_path)
    with cluster(engines=1) as client:
        with pytest.raises(ValueError, match=r"Engine 0 .* another version"):
            master_slave(sum, bits=20, client=client)
        with pytest.raises(ValueError, match=r"Engine 0 .* another version"):
            run_tasks(abs, [1], client)


def test_a_wrong_connection_file_is_named(tmp_path):
    (tmp_path / "other.json").write_text('{"name": 1}', encoding="utf-8")
    with pytest.raises(ValueError, match=r"other\.json is not a cluster's connection file"):
        connect(tmp_path / "other.json")


@pytest.mark.parametrize("engines", [0, 2.5, 10_000])
def test_bad_engine_counts_are_refused(engines):
    with pytest.raises(ValueError, match="engines"), cluster(engines):
        pass
