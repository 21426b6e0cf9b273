"""The book as a PDF, through XeLaTeX."""

import re
import shutil
import subprocess
from pathlib import Path

from fuzzyrepro_book.build import BuildError
from fuzzyrepro_book.build.folders import Files, digest, emptied, is_sealed, seal, write_folder
from fuzzyrepro_book.build.site import run_sphinx

NAME = "fuzzyrepro.pdf"
PACKAGES = (
    "latexmk texlive-xetex texlive-latex-extra texlive-fonts-recommended "
    "fonts-dejavu-core fonts-freefont-otf"
)
_DOWNLOADS = re.compile(rb"\{download\}`(Data|SVG|PNG|Download this notebook) <[^>]*>`")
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
    """The PDF, if it is `wanted` or if an earlier one is still up to date."""
    key = digest(staged)
    if not is_sealed(folder, key):
        if not wanted:
            return {}
        write_folder(emptied(folder) / "source", _for_print(staged))
        run_sphinx(folder, "latex")
        command = ["latexmk", "-pdfxe", "-interaction=nonstopmode", "-halt-on-error", "book.tex"]
        tex = subprocess.run(
            command,
            cwd=folder / "latex",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if tex.returncode:
            log = (tex.stdout + tex.stderr).decode(errors="replace")
            errors = re.findall(r"^!.*(?:\n.*){0,5}", log, re.MULTILINE) or [log[-1000:]]
            raise BuildError(f"TeX failed:\n{errors[0]}\nIf a file or font is missing: {_ADVICE}")
        seal(folder, key)
    return {NAME: (folder / "latex" / "book.pdf").read_bytes()}


def _for_print(staged: Files) -> Files:
    """The pages without what is of use only on a screen: folded code and links to files."""
    printed = {
        name: _DOWNLOADS.sub(b"", content).replace(b'"hide-input"', b'"remove-input"')
        for name, content in staged.items()
        if name.endswith((".md", ".ipynb"))
    }
    if "index.md" in printed:  # TeX would make a chapter of each of the front page's sections
        printed["index.md"] = re.sub(rb"(?m)^##+ (.*\S)", rb"**\1**", printed["index.md"])
    return staged | printed
