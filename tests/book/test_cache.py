"""What runs again, and what does not."""

import json
import os
import shutil

import pytest

from fuzzyrepro_book.build import BuildError, schedule
from fuzzyrepro_book.inputs import LIBRARY


@pytest.fixture
def nothing_may_run(monkeypatch):
    monkeypatch.setattr(schedule, "run_jobs", lambda *_: pytest.fail("a notebook ran"))


def test_an_unchanged_book_runs_nothing_and_stays_the_same(book, nothing_may_run):
    before = book.published()
    book.build()
    assert book.read("results/total.csv") == "12"
    assert book.published() == before


def test_new_prose_reaches_the_pages_without_a_run(book, nothing_may_run):
    book.write("book/index.md", "# Front\n\nSecond thoughts.\n")
    notebook = (book.source / "notebooks/total.ipynb").read_text(encoding="utf-8")
    book.write("notebooks/total.ipynb", notebook.replace("The rest.", "An afterword."))
    report = {"title": "T", "method": "M", "command": "c", "machine": "m", "date": "d"}
    book.write("data/benchmarks/a.json", json.dumps(report | {"versions": {}, "rows": []}))
    book.build()
    assert "Second thoughts." in book.read("html/index.html")
    assert "An afterword." in book.read("html/notebooks/total.html")


def test_changed_data_parameters_and_code_give_new_numbers(book, no_pages):
    book.write("data/numbers.csv", "10 20")
    book.build()
    assert book.read("results/total.csv") == "60"
    book.build(parameters={"runs": "3"})
    assert book.read("results/total.csv") == "90"
    notebook = (book.source / "notebooks/total.ipynb").read_text(encoding="utf-8")
    book.write("notebooks/total.ipynb", notebook.replace("runs * sum", "runs * max"))
    book.build(parameters={"runs": "3"})
    assert book.read("results/total.csv") == "60"


def test_an_edit_to_a_read_only_library_gives_new_numbers(book, tmp_path):
    library = tmp_path / "site" / "fuzzyrepro"
    shutil.copytree(LIBRARY, library)
    shutil.copytree(LIBRARY.with_name("fuzzyrepro_book"), library.with_name("fuzzyrepro_book"))
    code = "from fuzzyrepro.answer import ANSWER; print('The answer is', ANSWER)"
    book.notebook("total", "", code)
    for answer in ("1", "42"):
        library.chmod(0o755)
        (library / "answer.py").write_text(f"ANSWER = {answer}")
        library.chmod(0o555)
        before = {path for path in library.rglob("*") if "__pycache__" not in path.parts}
        process = book.start(cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(library.parent)})
        assert "The book is at" in process.communicate()[1]
        assert f"The answer is {answer}" in book.read("html/notebooks/total.html")
        assert {path for path in library.rglob("*") if "__pycache__" not in path.parts} == before


def test_a_relative_data_file_is_found_and_its_content_counts(book, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for content, total in (("100", "200"), ("101", "202")):
        (tmp_path / "mes données.csv").write_text(content)
        book.build(parameters={"data": "mes données.csv"})
        assert book.read("results/total.csv") == total
    facts = json.loads(book.read("results/provenance.json"))
    assert facts["parameters"] == {"total": {"runs": 2, "data": "mes données.csv", "seed": 7}}
    assert facts["seeds"] == {"total": 7}
    for path, content in book.published().items():
        assert tmp_path.name.encode() not in content, path


def test_a_file_that_a_notebook_names_itself_counts_too(book, no_pages):
    code = "from pathlib import Path; Path(out_dir, 'copy.csv').write_text(Path(data).read_text())"
    book.notebook("total", 'data = "mine.csv"\nout_dir = "."', code)
    for content in "12":
        book.write("notebooks/mine.csv", content)
        book.build()
        assert book.read("copy.csv") == content


def test_each_profile_has_its_own_parameters_and_cache(book):
    token = book.read("results/token.csv")
    book.build(profile="quick")
    assert book.read("results/total.csv") == "6"
    assert "quick build" in book.read("html/notebooks/total.html")
    book.build()
    assert book.read("results/token.csv") == token
    assert "quick build" not in book.read("html/notebooks/total.html")


def test_only_reruns_its_notebooks_and_the_others_keep_their_settings(book, no_pages):
    book.notebook("other", "", "1 + 1")
    token = book.read("results/token.csv")
    book.build(only=["total"])
    assert book.read("results/token.csv") != token
    book.build(only=["total"], parameters={"runs": "5"})
    book.build(only=["other"])
    assert book.read("results/total.csv") == "30"


@pytest.mark.parametrize("damage", ["one result", "every file", "deleted"])
def test_a_damaged_cache_is_made_again(book, damage):
    cache = book.out / ".fuzzyrepro-cache"
    if damage == "deleted":
        shutil.rmtree(cache)
    for path in cache.rglob("total.csv" if damage == "one result" else "*"):
        if path.is_file():
            path.write_bytes(b"\xff99")
    book.build()
    assert book.read("results/total.csv") == "12"
    assert "First words." in book.read("html/index.html")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parameters": {"rns": "5"}}, "'rns'. The valid names: data, runs, seed"),
        ({"parameters": {"runs": "five"}}, "runs needs a number"),
        ({"parameters": {"data": "absent.csv"}}, "no file absent.csv"),
        ({"parameters": {"out_dir": "x"}}, "Use --out"),
        ({"only": ["totl"]}, "no notebook 'totl'. The notebooks: total"),
        ({"cluster_file": "absent.json"}, "no file .*absent.json"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(book, nothing_may_run, options, message):
    book.write("data/numbers.csv", "4")
    with pytest.raises(BuildError, match=message):
        book.build(**options)


def test_a_missing_tex_is_named_before_anything_runs(book, nothing_may_run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(BuildError, match="texlive-xetex"):
        book.build(pdf=True)
