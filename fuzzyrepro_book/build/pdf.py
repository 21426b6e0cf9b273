"""The book, and its article alone, as PDFs, through XeLaTeX."""

import re
import shutil
import subprocess
from pathlib import Path

import yaml

from fuzzyrepro_book.build import BuildError
from fuzzyrepro_book.build.folders import Files, digest, emptied, is_sealed, seal, write_folder
from fuzzyrepro_book.build.site import run_sphinx

NAME, ARTICLE = "fuzzyrepro.pdf", "book/article.md"
PACKAGES = (
    "latexmk texlive-xetex texlive-latex-extra texlive-fonts-recommended "
    "fonts-dejavu-core fonts-freefont-otf"
)
_DOWNLOADS = re.compile(rb"\{download\}`(Data|SVG|PNG|Download this notebook) <[^>]*>`")
_LINK = re.compile(r"\[([^][]*)\]\([^)]*\)")
_PAGES = (".md", ".ipynb")
_ADVICE = (
    f"On Debian or Ubuntu: apt-get install {PACKAGES}\n"
    "Elsewhere, install the whole of TeX Live or MacTeX."
)


def require_tex() -> None:
    """Refuse before any notebook runs if TeX is missing."""
    missing = [name for name in ("latexmk", "xelatex", "kpsewhich") if not shutil.which(name)]
    if not missing:
        files = ["fontspec.sty", "tabulary.sty", "pzdr.tfm"]  # one from each TeX Live package
        found = subprocess.run(["kpsewhich", *files], capture_output=True, check=False).stdout
        missing = [name for name in files if name.encode() not in found]
    if missing:
        raise BuildError(
            f"A PDF needs TeX, and this machine lacks {', '.join(missing)}.\n{_ADVICE}"
        )


def pdf(staged: Files, folder: Path, wanted: bool) -> Files:
    """The PDFs, if they are `wanted` or if earlier ones are still up to date."""
    documents = {NAME: _for_print(staged)}
    if ARTICLE in staged:
        documents["article.pdf"] = _article_alone(documents[NAME])
    key = digest(staged)
    if not is_sealed(folder, key):
        if not wanted:
            return {}
        emptied(folder)
        for name, sources in documents.items():
            _typeset(sources, folder / name)
        seal(folder, key)
    return {name: (folder / name / "latex" / "book.pdf").read_bytes() for name in documents}


def _typeset(sources: Files, folder: Path) -> None:
    write_folder(folder / "source", sources)
    run_sphinx(folder, "latex")
    command = ["latexmk", "-pdfxe", "-interaction=nonstopmode", "-halt-on-error", "book.tex"]
    tex = subprocess.run(
        command, cwd=folder / "latex", stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if tex.returncode:
        log = (tex.stdout + tex.stderr).decode(errors="replace")
        errors = re.findall(r"^!.*(?:\n.*){0,5}", log, re.MULTILINE) or [log[-1000:]]
        raise BuildError(f"TeX failed:\n{errors[0]}\nIf a file or font is missing: {_ADVICE}")


def _article_alone(printed: Files) -> Files:
    """A book of that one page, without its links to the others, and with the works it cites."""
    page = _LINK.sub(r"\1", printed[ARTICLE].decode())
    config = yaml.safe_load(printed["_config.yml"])
    config["title"] = page.partition("\n")[0].removeprefix("# ")
    config["latex"]["latex_documents"] |= {"theme": "howto"}
    sphinx = config["sphinx"]["config"]
    sphinx["latex_toplevel_sectioning"] = "section"
    sphinx.setdefault("latex_elements", {})["tableofcontents"] = ""
    return {name: content for name, content in printed.items() if not name.endswith(_PAGES)} | {
        "_config.yml": yaml.safe_dump(config).encode(),
        "_toc.yml": b"format: jb-article\nroot: index\n",
        "index.md": f"{page}\n```{{bibliography}}\n```\n".encode(),
    }


def _for_print(staged: Files) -> Files:
    """The pages without what is of use only on a screen: folded code and links to files."""
    printed = {
        name: _DOWNLOADS.sub(b"", content).replace(b'"hide-input"', b'"remove-input"')
        for name, content in staged.items()
        if name.endswith(_PAGES)
    }
    if "index.md" in printed:  # TeX would make a chapter of each of the front page's sections
        printed["index.md"] = re.sub(rb"(?m)^##+ (.*\S)", rb"**\1**", printed["index.md"])
    return staged | printed
