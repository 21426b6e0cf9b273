"""Notebooks share one cluster, and timings run alone."""

import json
import os

import pytest

from fuzzyrepro.parallel import cluster
from fuzzyrepro_book.build import BuildError

RECORD = """
import json, os, time
from pathlib import Path
start, engines = time.time(), None
if globals().get("cluster_file"):
    from fuzzyrepro.parallel.cluster import connect
    engines = sorted(connect(cluster_file)[:].apply_sync(os.getpid))
time.sleep(0.5)
Path(out_dir, NAME).write_text(json.dumps({"span": [start, time.time()], "engines": engines}))
"""


def add(book, name, parameters="", **metadata):
    book.notebook(name, f'out_dir = "."\n{parameters}', f"NAME = {name!r}", RECORD, **metadata)


def overlap(first, second):
    return first["span"][0] < second["span"][1] and second["span"][0] < first["span"][1]


def test_one_cluster_of_the_largest_size_serves_the_notebooks_in_turn(book, no_pages):
    add(book, "small", "cluster_file = None\nengines = 1")
    add(book, "large", "cluster_file = None\nengines = 2")
    add(book, "timing", exclusive=True)
    add(book, "plain")
    book.build()
    small, large, timing, plain = (
        json.loads(book.read(name)) for name in ("small", "large", "timing", "plain")
    )
    assert len(small["engines"]) == 2 and small["engines"] == large["engines"]
    assert not overlap(small, large)
    assert not any(overlap(timing, other) for other in (small, large, plain))


def test_notebooks_that_share_the_cluster_run_together_and_beside_no_other(book, no_pages):
    meet = """
import pathlib, time
pathlib.Path(NAME).touch()
deadline = time.time() + 60
while not pathlib.Path(OTHER).exists() and time.time() < deadline:
    time.sleep(0.05)"""
    parameters = "cluster_file = None\nengines = 1"
    for name, other in ("one", "two"), ("two", "one"):
        cells = f'out_dir = "."\n{parameters}', f"NAME, OTHER = {name!r}, {other!r}", meet, RECORD
        book.notebook(name, *cells, shares_cluster=True)
    add(book, "private", parameters)
    book.build()
    one, two, private = (json.loads(book.read(name)) for name in ("one", "two", "private"))
    assert overlap(one, two)
    assert not overlap(private, one) and not overlap(private, two)


def test_a_users_cluster_does_the_work_and_stays_up(book, no_pages, client, monkeypatch):
    monkeypatch.delattr(cluster, "cluster")
    add(book, "mine", "cluster_file = None\nengines = 1")
    book.build(cluster_file=client.connection_file)
    assert json.loads(book.read("mine"))["engines"] == sorted(client[:].apply_sync(os.getpid))


@pytest.mark.skipif(os.name != "posix", reason="interrupts a kernel with a POSIX signal")
def test_a_stopped_build_frees_the_engines_of_a_users_cluster(book, no_pages, client):
    endless = """
import pathlib, fuzzyrepro
from fuzzyrepro.parallel.cluster import connect
marker = pathlib.Path("running").resolve()
fitness = lambda mask: marker.touch() or 0
fuzzyrepro.pollination(fitness, bits=9, max_evals=10**9, client=connect(cluster_file))"""
    fails = "import os, time\nwhile not os.path.exists('running'): time.sleep(0.1)\n1 / 0"
    book.notebook("endless", "cluster_file = None", endless)
    book.notebook("fails", "", fails)
    with pytest.raises(BuildError, match="ZeroDivisionError"):
        book.build(cluster_file=client.connection_file)
    assert client[:].apply_async(abs, -1).get(timeout=30) == [1] * 9
