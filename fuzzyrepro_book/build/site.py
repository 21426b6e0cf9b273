"""Run jupyter-book on the staged sources, with warnings as errors."""

import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from fuzzyrepro_book.build import COLOUR, BuildError
from fuzzyrepro_book.build.folders import (
    Files,
    digest,
    emptied,
    is_sealed,
    read_folder,
    seal,
    write_folder,
)
from fuzzyrepro_book.build.source import library_key
from fuzzyrepro_book.inputs import LIBRARY

_TOOLS = ("jupyter-book", "sphinx", "sphinx-book-theme", "pydata-sphinx-theme", "myst-nb")
_UNUSED = (".map", ".po", ".mo", ".buildinfo")
# A title or a label, as it stands in Markdown or in a notebook's JSON.
_TARGET = re.compile(rb'(?:^|\\n|")(?:# |\([\w-]+\)=|:name: |:label: )[^\n]{1,80}', re.MULTILINE)


def html(staged: Files, folder: Path) -> Files:
    """The site. Sphinx redoes only the changed pages, unless other pages could show the change."""
    targets = {name: _TARGET.findall(content) for name, content in staged.items() if _is_page(name)}
    whole = {name: content for name, content in staged.items() if name.startswith("_")}
    whole |= {name: staged[name] for name in targets if b"{glossary}" in staged[name]}
    key = digest(sorted(staged), targets, whole, library_key(), [version(t) for t in _TOOLS])
    if not is_sealed(folder, key):
        emptied(folder)
    if read_folder(folder / "source") != staged:
        write_folder(folder / "source", staged)
        run_sphinx(folder, "html")
        seal(folder, key)
    site = read_folder(folder / "html", under="html") | {"html/.nojekyll": b""}
    return {name: content for name, content in site.items() if not name.endswith(_UNUSED)}


def _is_page(name: str) -> bool:
    return name.endswith((".md", ".ipynb"))


def run_sphinx(folder: Path, builder: str) -> None:
    """Build `folder/source` into `folder/BUILDER`."""
    module = "fuzzyrepro_book.build.sphinx_process"
    sphinx = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", module, folder, builder, str(os.getpid())],
        cwd=LIBRARY.parent,  # so that it imports this very library
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if sphinx.returncode:
        report = COLOUR.sub("", sphinx.stderr).replace(f"{folder / 'source'}{os.sep}", "")
        raise BuildError(f"The pages could not be built:\n{report.strip()}")
