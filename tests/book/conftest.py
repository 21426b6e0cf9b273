"""The real book, built once; a browser to open it in; and a tiny mock for tests that break it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import sync_playwright

from fuzzyrepro_book.build.book import build

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "fuzzyrepro"]
BROWSERS = ["chromium", "chromium-browser", "google-chrome", "chrome"]


@pytest.fixture(scope="session")
def quick_book(tmp_path_factory):
    """The output folder of a quick build, or the built one that FUZZYREPRO_TEST_BOOK names."""
    if os.environ.get("FUZZYREPRO_TEST_BOOK"):
        return Path(os.environ["FUZZYREPRO_TEST_BOOK"]).resolve()
    out = tmp_path_factory.mktemp("quick-book")
    subprocess.run([*COMMAND, "build", ROOT, "--profile", "quick", "--out", out], check=True)
    return out


@pytest.fixture(scope="module")
def browser():
    named = os.environ.get("FUZZYREPRO_TEST_BROWSER")
    executable = named or next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        pytest.skip("no Chromium on the PATH, and FUZZYREPRO_TEST_BROWSER names none")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture(scope="module")
def site(browser, quick_book):  # the browser first: without one, nothing is built
    return quick_book / "html"


@pytest.fixture(scope="module")
def tab(browser):
    """Gives a blank, offline tab. Whatever then goes wrong in it is added to its list `faults`.

    Tests with the same settings share a tab, which saves compiling the pages' scripts again.
    """
    tabs = {}

    def new_tab(settings):
        page = browser.new_page(offline=True, reduced_motion="reduce", **settings)
        page.faults = []

        def note(kind, what, when=True):
            page.faults.extend([f"{kind}: {what}"] if when else [])

        page.on("console", lambda line: note("console error", line.text, line.type == "error"))
        page.on("pageerror", lambda error: note("console error", error.message))
        page.on("request", lambda sent: note("network", sent.url, sent.url.startswith("http")))
        return page

    def blank_tab(screen=None, **options):
        settings = (screen or {"viewport": {"width": 1280, "height": 900}}) | options
        page = tabs[str(settings)] = tabs.get(str(settings)) or new_tab(settings)
        page.goto("about:blank")
        page.faults.clear()
        return page

    return blank_tab


class MockBook:
    """A book's sources and its output folder, under a path with spaces and accents."""

    def __init__(self, folder):
        self.folder = folder / "mon livre été {1} $HOME"
        self.source, self.out = self.folder / "source", self.folder / "sortie à moi"

    def write(self, name, text):
        (self.source / name).parent.mkdir(parents=True, exist_ok=True)
        (self.source / name).write_text(text, encoding="utf-8")

    def notebook(self, name, parameters, *code, prose="", **metadata):
        cells = [
            nbformat.v4.new_markdown_cell(f"# {name}\n\nThe opening. {prose}\n\nThe rest."),
            nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]}),
            *map(nbformat.v4.new_code_cell, code),
        ]
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"fuzzyrepro": metadata})
        self.write(f"notebooks/{name}.ipynb", nbformat.writes(notebook))

    def build(self, **options):
        build(self.source, self.out, **options)

    def start(self, *arguments, **options):
        command = [*COMMAND, "build", self.source, "--out", self.out, *arguments]
        return subprocess.Popen(command, stderr=subprocess.PIPE, errors="replace", **options)

    def read(self, name):
        return (self.out / name).read_text(encoding="utf-8")

    def published(self):
        files = (path for path in self.out.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if ".fuzzyrepro-cache" not in path.parts}


# It writes the sum of a table, and a token that is new in every run.
TOTAL = """
import os, uuid
from pathlib import Path
table = Path(os.environ["FUZZYREPRO_DATA"], data)
results = Path(out_dir, "results")
results.mkdir()
(results / "total.csv").write_text(str(runs * sum(map(int, table.read_text().split()))))
(results / "token.csv").write_text(uuid.uuid4().hex)
print("Written to", out_dir)
"""


@pytest.fixture(scope="session")
def mock_template(tmp_path_factory):
    book = MockBook(tmp_path_factory.mktemp("mock"))
    config = "title: Mock\nparse: {myst_enable_extensions: [attrs_inline]}\n"
    book.write("_config.yml", config)
    book.write("_toc.yml", "format: jb-book\nroot: book/index\nchapters:\n- file: notebooks/total")
    book.write("book/index.md", "# Front\n\nFirst words.\n")
    book.write("data/numbers.csv", "1 2 3")
    parameters = 'runs = 2\ndata = "numbers.csv"\nseed = 7\nout_dir = "."'
    book.notebook("total", parameters, TOTAL, quick={"runs": 1})
    book.build()
    return book


@pytest.fixture
def no_pages(monkeypatch):
    """Skip Sphinx, for a test that looks only at results."""
    monkeypatch.setattr("fuzzyrepro_book.build.site.html", lambda *_: {})


@pytest.fixture
def book(mock_template, tmp_path):
    """A mock book that has been built once."""
    book = MockBook(tmp_path)
    shutil.copytree(mock_template.folder, book.folder)
    return book
