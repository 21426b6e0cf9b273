"""The pages' examples give what the pages show, and what their buttons copy runs."""

import ast
import code
import doctest
import re
import shlex
from pathlib import Path

import nbformat
import pytest

import fuzzyrepro
from fuzzyrepro import cli
from fuzzyrepro_book.build.prompts import end_blocks

BOOK = Path(__file__).parents[2] / "book"
PAGES = sorted(f"book/{path.relative_to(BOOK).as_posix()[:-3]}" for path in BOOK.rglob("*.md"))
PAGES = ["index" if page == "book/index" else page for page in PAGES]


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


def test_what_a_chapter_calls_is_documented(quick_book):
    """A chapter's unfolded code may call only what has an entry, or what the book shows in full."""
    pages = [path.read_text(encoding="utf-8") for path in quick_book.glob("html/**/*.html")]
    explained = set(re.findall(r'id="fuzzyrepro[\w.]*\.(\w+)"', "".join(pages)))
    explained |= set(re.findall(r'class="n[fc]">(\w+)<', "".join(pages)))
    missing = set()
    for path in (BOOK.parent / "notebooks").glob("*.ipynb"):
        cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        imported = {
            name.name
            for node in ast.walk(ast.parse("\n".join(cell.source for cell in cells)))
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "fuzzyrepro"
            for name in node.names
        }
        shown = "\n".join(cell.source for cell in cells if not cell.metadata.get("tags"))
        called = set(re.findall(r"(?<![\w.])(\w+)\(", shown))
        missing |= {f"{path.stem}: {name}" for name in (imported & called) - explained}
    assert not missing
    assert {"read_examples", "estimator_for", "held_out", "measures"} <= explained


# The copy buttons

PRESS_ALL = """() => [...document.querySelectorAll("button.copybtn")].map((button) => {
    let text = "";
    addEventListener("copy", () => (text = document.activeElement.value), { once: true });
    button.click();
    const kind = button.closest(".cell_input") ?? button.closest("[class*=highlight-]");
    return [kind.className.match(/cell_input|(?<=highlight-)\\w+/)[0], text];
})"""


@pytest.fixture(scope="module")
def copied(tab, site):
    """For each page, the language and the clipboard's text of each of its copy buttons."""
    page, found = tab(), {}
    for path in [site / "index.html", *site.glob("[!_]*/**/*.html")]:
        page.goto(path.as_uri())
        found[path.relative_to(site).with_suffix("").as_posix()] = page.evaluate(PRESS_ALL)
    return found


class Prompt(code.InteractiveConsole):
    def showtraceback(self, *_, **__):
        raise  # the error that the prompt was about to print

    showsyntaxerror = showtraceback

    def paste(self, text):
        for line in [*text.split("\n"), ""]:
            unfinished = self.push(line)
        assert not unfinished


def run_command(line, needs_more):
    """Run one of ours, or only check its options if it needs more than an empty folder."""
    program, *arguments = shlex.split(line, comments=True)
    whole_book = arguments[:1] == ["build"] and "--only" not in arguments
    if not needs_more and not whole_book:
        assert program == "fuzzyrepro" and cli.main(arguments) == 0
    elif program == "fuzzyrepro":
        cli._parsers()[0].parse_args(arguments)


@pytest.mark.parametrize("name", PAGES)
def test_what_a_page_copies_runs_in_order_in_an_empty_folder(copied, name, tmp_path, monkeypatch):
    """A `bash` block is a recipe that needs the reader's own sources, table or cluster."""
    monkeypatch.chdir(tmp_path)
    prompt = Prompt({"__name__": "__main__"})
    for language, text in copied[name]:
        print(text)
        assert text.strip()
        if language in ("console", "bash"):
            for line in text.splitlines():
                run_command(line, needs_more=language == "bash")
        elif name == "book/reference/clusters":  # tests/parallel runs these on their clusters
            ast.parse(text)
        else:
            prompt.paste(text)


def test_a_chapters_buttons_copy_the_code_that_the_build_ran(copied, quick_book):
    assert len(copied["book/reference/api"]) > 20
    for path in quick_book.glob("notebooks/*.ipynb"):
        ran = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        texts = [text for kind, text in copied[f"notebooks/{path.stem}"] if kind == "cell_input"]
        pasted, expected = (ast.unparse(ast.parse("\n".join(cells))) for cells in (texts, ran))
        assert expected in (pasted, f"{pasted}\nchapter.close()"), path.name


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        (">>> def f():\n...     pass\n>>> f()", ">>> def f():\n...     pass\n...\n>>> f()"),
        (">>> for i in 1,:\n...     i\n1", ">>> for i in 1,:\n...     i\n...\n1"),
        (">>> if 1:\n...     pass\n...\n>>> 1", None),
        (">>> format(\n...     1\n... )\n'1'", None),
    ],
)
def test_only_a_block_gets_an_empty_line(example, expected):
    assert end_blocks(example) == (expected or example)
