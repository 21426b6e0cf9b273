import subprocess
import sys

import pytest

from fuzzyrepro.cli import main
from fuzzyrepro_book.build.source import find_source, packaged_source


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "fuzzyrepro", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in ("build", "init", "fit", "predict"))
    assert not any(name in done.stderr for name in ("numpy", "pandas", "sphinx", "IPython"))


def test_init_copies_a_book_that_build_then_finds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_source(None) == packaged_source()
    assert main(["init", "."]) == 0
    assert find_source(None) == tmp_path
    for name in ("_toc.yml", "book/index.md", "data/penguins.csv", "notebooks/cacs.ipynb"):
        assert (tmp_path / name).read_bytes() == (packaged_source() / name).read_bytes()


@pytest.mark.parametrize("name", ["_toc.yml", "data"])
def test_init_overwrites_nothing(tmp_path, capsys, name):
    (tmp_path / name).write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert name in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_folder_without_a_book_gets_one_message(tmp_path, capsys):
    assert main(["build", str(tmp_path)]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert "does not hold a book" in message
