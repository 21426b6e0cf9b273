"""When things break, the last good book and the user's files survive."""

import errno
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from fuzzyrepro.cli import main
from fuzzyrepro_book.build import BuildError


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", r"(?s)broken failed in cell 4:.*1 / 0.*ZeroDivisionError"),
        ("import os; os._exit(1)", "broken failed: Kernel died"),
    ],
)
def test_a_failing_notebook_is_named_and_ends_the_others(book, code, message):
    before = book.published()
    book.notebook("broken", 'out_dir = "."', "x = 1", code)
    book.notebook("endless", "", "import time; time.sleep(3600)")
    with pytest.raises(BuildError, match=message):
        book.build()
    assert book.published() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [("{{ absent }}", "book/index.md uses {{ absent }}"), ("[a link](absent.md)", "absent")],
)
def test_a_faulty_page_fails_every_build_until_it_is_mended(book, text, message):
    before = book.published()
    book.write("book/index.md", f"# Front\n\n{text}\n")
    for _ in range(2):
        with pytest.raises(BuildError, match=message):
            book.build()
    assert book.published() == before


def test_the_users_files_stay_and_the_builds_old_ones_go(book, no_pages):
    mine = [book.out / name for name in ("notes.txt", "html/mine.html", "results/mine.csv")]
    for path in [*mine, book.out / "results/token.csv"]:
        path.write_text("mine")
    book.notebook("total", "", "print('no files')")
    book.build()
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert book.read("results/token.csv") == "mine"
    assert not (book.out / "results/total.csv").exists()


def test_an_edited_result_is_not_overwritten(book):
    (book.out / "results/total.csv").write_text("edited")
    before = book.published()
    with pytest.raises(BuildError, match=r"results/total\.csv"):
        book.build()
    assert book.published() == before


def test_building_into_the_sources_is_refused(book):
    book.out = book.source
    before = book.published()
    with pytest.raises(BuildError, match=r"notebooks/total\.ipynb"):
        book.build()
    assert book.published() == before


@pytest.mark.parametrize("stage", ["site", "drafts"])
def test_a_full_disk_gets_one_message_and_leaves_the_last_book(book, monkeypatch, capsys, stage):
    before, write_bytes = book.published(), Path.write_bytes

    def write_half(path, content):
        if stage not in path.parts:
            return write_bytes(path, content)
        write_bytes(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    book.write("book/index.md", "# Front\n\nSecond thoughts.\n")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_half)
        assert main(["build", str(book.source), "--out", str(book.out)]) == 1
    assert capsys.readouterr().err.endswith("fuzzyrepro: No space left on device\n")
    assert book.published() == before
    book.build()
    assert "Second thoughts." in book.read("html/index.html")


def test_a_second_build_into_one_folder_is_refused(book):
    with FileLock(book.out / ".fuzzyrepro-cache" / "lock"):
        second = book.start()
        message = second.communicate()[1]
    assert second.returncode == 1
    assert message.startswith("fuzzyrepro: Another build is writing")


WAIT = """
import time
from pathlib import Path
Path("../waiting").touch()
while not Path("../go").exists():
    time.sleep(0.05)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize(
    ("name", "stage"),
    [("SIGINT", "start-up"), ("SIGINT", "run"), ("SIGTERM", "run"), ("SIGKILL", "run")],
)
def test_a_stopped_build_leaves_no_process_and_resumes(book, name, stage):
    before = book.published()
    book.write("data/numbers.csv", "5")
    book.notebook("waits", "cluster_file = None\nengines = 1", WAIT, exclusive=True)
    # A shell starts its background jobs with Ctrl-C ignored, and they pass that on.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    build = book.start(start_new_session=True)
    signal.signal(signal.SIGINT, previous)
    try:
        family = psutil.Process(build.pid).children
        if stage == "run":
            wait_until((book.source / "waiting").exists)
        wait_until(lambda: len(family(recursive=True)) >= 4)
        helpers = family(recursive=True)
        os.killpg(build.pid, getattr(signal, name))
        message = build.communicate(timeout=60)[1]
    finally:
        build.kill()
    wait_until(lambda: not any(map(is_alive, helpers)), seconds=10)
    assert build.returncode != 0 and "Traceback" not in message
    assert book.published() == before

    if name == "SIGKILL":
        (book.source / "go").touch()
        assert "Running 1 of 2 notebooks" in book.start().communicate()[1]
        assert book.read("results/total.csv") == "10"
