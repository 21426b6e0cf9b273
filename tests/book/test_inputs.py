"""A notebook runs again when something that it uses has changed, and only then."""

import gc
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fuzzyrepro_book.build import schedule
from fuzzyrepro_book.inputs import Inputs, imported_names
from fuzzyrepro_book.shared_runs import SUFFIX

LOCAL = """
import glob, helper
helper.read("beside"), glob.glob("../data/parts/*")
"""
REMOTE = """
from fuzzyrepro.parallel.cluster import connect
def work(name):
    import fuzzyrepro as fr
    return fr.datasets.path(name).read_text()
connect(cluster_file)[0].apply_sync(work, "remote")
"""
HELPER = """
import uuid
def read(name):
    return open(f"{name}.txt").read() + uuid.uuid4().hex
def never_called():
    import constants
"""
SHARES = """
import helper, pathlib
from fuzzyrepro_book.shared_runs import once
pathlib.Path(out_dir, "NAME").write_text(once(helper.read, table))
"""


@pytest.fixture
def book(book, no_pages):
    book.write("notebooks/helper.py", HELPER)
    return book


def test_each_edit_makes_only_its_users_due(book, monkeypatch):
    users = {
        "notebooks/helper.py": ["local"],
        "notebooks/constants.py": ["local"],
        "notebooks/beside.txt": ["local"],
        "data/parts/new.csv": ["local"],
        "data/remote.csv": ["remote"],
        "data/numbers.csv": ["total"],
        "data/new.csv": [],
        "notebooks/new.py": [],
    }
    for name in "notebooks/constants.py", "notebooks/beside.txt", "data/remote.csv", "data/parts/a":
        book.write(name, "1")
    book.notebook("local", "", LOCAL)
    book.notebook("remote", "cluster_file = None\nengines = 1", REMOTE)
    book.build()
    due = []
    monkeypatch.setattr(
        schedule, "run_jobs", lambda _, jobs, __: due.extend(j.name for j, _ in jobs)
    )
    for name, expected in users.items():
        file = book.source / name
        before = file.read_bytes() if file.exists() else None
        file.write_text("2")
        book.build()
        assert due == expected, name
        due.clear()
        file.unlink() if before is None else file.write_bytes(before)


def test_the_modules_that_code_can_reach_count_and_no_others(tmp_path):
    inputs = Inputs(tmp_path).record([], 0, "def f():\n import fuzzyrepro as fr\n fr.sga")
    assert {"fuzzyrepro/tuning/sga.py", "fuzzyrepro/result.py"} <= inputs.keys()
    assert not [name for name in inputs if "/learn/" in name or "_book/" in name]
    by_name = Inputs(tmp_path).record([], 0, "import fuzzyrepro as fr; getattr(fr, method)")
    assert "fuzzyrepro/tuning/sga.py" in by_name
    spelled = Inputs(tmp_path).record([], 0, "import fuzzyrepro as fr; getattr(fr, 'cacs')")
    assert "fuzzyrepro/tuning/cacs.py" in spelled and "fuzzyrepro/tuning/sga.py" not in spelled


def test_a_file_edited_during_the_run_and_work_by_another_program_count(book):
    edit = "import os; os.system('echo 9 >> ../data/numbers.csv')"
    book.notebook("total", "", edit)
    book.build()
    stored = json.loads(book.read(".fuzzyrepro-cache/paper/total/run.json"))["inputs"]
    assert "source/notebooks/helper.py" in stored
    assert Inputs(book.source).changed(stored) == ["source/data/numbers.csv"]


def test_notebooks_share_a_run_until_it_is_stale_or_asked_for_again(book):
    def results():
        assert len([*book.out.rglob(f"*{SUFFIX}")]) == 1
        return book.read("a"), book.read("b")

    for name in "a", "b":
        book.notebook(name, 'table = "one"\nout_dir = "."', SHARES.replace("NAME", name))
    book.write("notebooks/one.txt", "1")
    book.write("notebooks/two.txt", "2")
    book.build()
    first = book.read("a")
    assert results() == (first, first)
    book.build(only=["a"])
    assert results()[0] != first
    book.write("notebooks/one.txt", "3")
    book.build()
    assert results()[0].startswith("3") and len(set(results())) == 1
    book.build(parameters={"table": "two"})
    assert results()[1].startswith("2")


def test_notebooks_that_end_together_can_list_their_imports_at_once():
    def list_imports(depth):
        code = "import json\n" + "x = [[[1]]]\n" * 2000
        return list_imports(depth - 1) if depth else imported_names(code)

    def let_another_thread_run(*_):
        time.sleep(0.001)

    gc.callbacks.append(let_another_thread_run)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(list_imports, range(8))) == [{"json"}] * 8
    finally:
        gc.callbacks.remove(let_another_thread_run)
