"""An experiment that several notebooks need runs once, and is never stale."""

import json
import sys
import time

import numpy as np
import pytest

from fuzzyrepro_book import reads
from fuzzyrepro_book.shared_runs import SUFFIX, once

EXPERIMENT = """
calls = []

def trial(size, seed=0, client=None):
    calls.append(client)
    return len(calls)

def never_called():
    import constants
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """What the build tells a kernel."""
    (tmp_path / "notebooks").mkdir()
    (tmp_path / ".store").mkdir()
    (tmp_path / "notebooks/experiment.py").write_text(EXPERIMENT)
    for name in "constants.py", "unused.py", "table.csv":
        (tmp_path / "notebooks" / name).write_text("1")
    run = {"source": str(tmp_path), "started": time.time() + 60, "not_before": 0}
    run |= {name: str(tmp_path / f".{name}") for name in ("log", "engines_log", "store")}
    monkeypatch.setenv("FUZZYREPRO_RUN", json.dumps(run))
    monkeypatch.syspath_prepend(tmp_path / "notebooks")
    yield run
    del sys.modules["experiment"]


@pytest.fixture
def trial(run):
    from experiment import trial

    return trial


def test_equal_calls_share_a_result_whatever_the_client(trial):
    assert once(trial, 5, client="first") == once(trial, size=5, seed=0, client=lambda: 0) == 1
    assert sys.modules["experiment"].calls == ["first"]
    assert once(trial, 5, seed=1) == 2


@pytest.mark.parametrize(
    ("edited", "calls"), [("constants.py", 2), ("table.csv", 2), ("unused.py", 1)]
)
def test_it_runs_again_only_if_an_input_changed(trial, tmp_path, edited, calls):
    reads.note(tmp_path / ".engines_log", [tmp_path / "notebooks/table.csv"])
    once(trial, 5)
    (tmp_path / "notebooks" / edited).write_text("2")
    assert once(trial, 5) == calls
    assert len(list(tmp_path.glob(f".store/*{SUFFIX}"))) == 1


def test_a_damaged_result_is_made_again(trial, tmp_path):
    once(trial, 5)
    (file,) = tmp_path.glob(f".store/*{SUFFIX}")
    file.write_bytes(file.read_bytes()[:-1])
    assert once(trial, 5) == 2


@pytest.mark.parametrize("argument", [lambda: 0, np.random.default_rng(0)])
def test_an_argument_that_cannot_be_a_key_gives_a_plain_call(trial, argument):
    assert [once(trial, argument), once(trial, argument)] == [1, 2]


def test_outside_a_build_it_is_a_plain_call(trial, monkeypatch):
    monkeypatch.delenv("FUZZYREPRO_RUN")
    assert [once(trial, 5), once(trial, 5)] == [1, 2]
