"""The examples in the reference pages give what the pages show."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

import fuzzyrepro
from fuzzyrepro.cli import main

BOOK = Path(__file__).parents[2] / "book"


@pytest.mark.parametrize(
    "page",
    ["../README", "errata", "protocol", "reference/api", "reference/chapters", "reference/models"],
)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (BOOK / f"{page}.md").read_text(encoding="utf-8")
    examples = "\n".join(re.findall(r"(?s)```pycon\n(.*?)```", text))
    test = doctest.DocTestParser().get_doctest(examples, {"__name__": "__main__"}, page, page, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert attempted and not failed


def test_docstring_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, finder = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS), doctest.DocTestFinder()
    for name in fuzzyrepro.__all__:
        for test in finder.find(getattr(fuzzyrepro, name), name):
            runner.run(test)
    assert runner.tries and not runner.failures


def test_the_library_page_covers_every_public_name():
    text = (BOOK / "reference/api.md").read_text(encoding="utf-8")
    assert set(fuzzyrepro.__all__) <= set(re.findall(r":: fuzzyrepro\.(\w+)", text))


def test_command_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (BOOK / "reference/commands.md").read_text(encoding="utf-8")
    for command in re.findall(r"(?m)^\$ fuzzyrepro (.*)", text):
        assert main(shlex.split(command)) == 0
    assert (tmp_path / "predictions.csv").is_file()
    assert (tmp_path / "results/figures/cacs-fig1.svg").is_file()
