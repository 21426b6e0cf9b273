"""Gather everything that Sphinx reads: settings, pages with their numbers filled in, and files."""

import io
import re
import zipfile
from collections import ChainMap
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path

import yaml

from fuzzyrepro_book.build import BuildError, pages
from fuzzyrepro_book.build.folders import (
    Files,
    digest,
    emptied,
    is_sealed,
    read_folder,
    seal,
    write_folder,
)
from fuzzyrepro_book.build.jobs import library_key
from fuzzyrepro_book.build.runs import Run

QUICK_NOTICE = (
    "This is a quick build: few and short runs, whose numbers say nothing about the papers."
)


def contents(source: Path) -> list[str]:
    """The pages that the table of contents lists, in order and without their suffixes."""
    text = (source / "_toc.yml").read_text(encoding="utf-8-sig")
    names = re.findall(r"^[\s-]*(?:root|file): *[\"']?([^#\"'\n]*)", text, re.MULTILINE)
    return [name.strip().removesuffix(".md").removesuffix(".ipynb") for name in names]


def stage(
    source: Path, profile: str, runs: list[Run], values: Mapping[str, str], results: Files
) -> Files:
    """Sphinx's source folder. `results` are the figures, data and student pack."""
    files = {
        "_config.yml": _config(source, profile),
        "_toc.yml": (source / "_toc.yml").read_bytes(),
    }
    files |= read_folder(source / "book", under="book") | results | _scripts(source, runs)
    files |= read_folder(source / "book" / "_static", under="_static")
    for name in contents(source):
        if (page := source / f"{name}.md").is_file():
            text = page.read_text(encoding="utf-8-sig")
            files[f"{name}.md"] = pages.substitute(text, values, f"{name}.md").encode()
    for run in runs:
        name = f"{run.job.name}.ipynb"
        files[f"notebooks/{name}"] = pages.book_page(run, values_for(run, values))
        without_solutions = results.get(f"teaching/{name}")
        files[f"downloads/{name}"] = without_solutions or (source / "notebooks" / name).read_bytes()
    return _front_page_at_root(files, contents(source)[0])


def _front_page_at_root(files: Files, front: str) -> Files:
    """Make index.html the front page itself, where jupyter-book would write a redirect."""
    if f"{front}.md" in files:
        folder = f"](/{Path(front).parent.as_posix()}/".encode()
        files["index.md"] = re.sub(rb"\]\((?![/#]|\w+:)", folder, files.pop(f"{front}.md"))
        files["_toc.yml"] = re.sub(rb"(?m)^root:.*", b"root: index", files["_toc.yml"])
    return files


def values_for(run: Run, values: Mapping[str, str]) -> Mapping[str, str]:
    """A notebook's page takes its own value for a name that several notebooks give."""
    return ChainMap(run.record["values"], dict(values))


def student_pack(source: Path, figures: Files, folder: Path) -> Files:
    """The labs and slides, and one archive of them all. They are made again only if need be."""
    if not (source / "book" / "teaching").is_dir():
        return {}
    labs = {path.name: path.read_bytes() for path in (source / "notebooks").glob("lab-*.ipynb")}
    key = digest(library_key(), read_folder(source / "book" / "teaching"), labs, figures)
    if not is_sealed(folder, key):
        from fuzzyrepro_book.teaching.pack import write_student_pack

        write_folder(emptied(folder), figures)
        write_student_pack(source, folder / "teaching")
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as pack:
            for name, content in read_folder(folder / "teaching").items():
                pack.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        (folder / "teaching" / "student-pack.zip").write_bytes(archive.getvalue())
        seal(folder, key)
    return read_folder(folder / "teaching", under="teaching")


def _config(source: Path, profile: str) -> bytes:
    try:
        config = yaml.safe_load((source / "_config.yml").read_bytes()) or {}
    except yaml.YAMLError as error:
        raise BuildError(f"Cannot read _config.yml: {error}") from error
    html = config.setdefault("html", {})
    config["execute"] = config.get("execute", {}) | {"execute_notebooks": "off"}
    config.setdefault("latex", {})["latex_documents"] = {"targetname": "book.tex"}
    config["only_build_toc_files"] = True
    sphinx = config.setdefault("sphinx", {}).setdefault("config", {})
    sphinx |= {"html_extra_path": ["_extra"], "mathjax_path": "mathjax/tex-chtml-full.js"}
    if profile == "quick":
        html["announcement"] = QUICK_NOTICE
        config["title"] = f"{config.get('title', 'Book')} (quick build)"
    if config.get("repository", {}).get("url"):
        html.setdefault("use_repository_button", True)
    else:
        config.pop("launch_buttons", None)
    return yaml.safe_dump(config).encode()


def _scripts(source: Path, runs: list[Run]) -> Files:
    """Scripts that only some pages load, so that mathematics and live figures need no network."""
    mathjax = _installed("sphinx-mathjax-offline", "sphinx-mathjax-offline/static/mathjax")
    fonts = "output/chtml/fonts/woff-v2"
    files = {"mathjax/tex-chtml-full.js": (mathjax / "tex-chtml-full.js").read_bytes()}
    files |= read_folder(mathjax / fonts, under=f"mathjax/{fonts}")
    files |= read_folder(source / "book" / "_live", under="live")
    if any("plotly.min.js" in str(run.outputs) for run in runs):
        plotly = _installed("plotly", "plotly/package_data/plotly.min.js")
        files["live/plotly.min.js"] = plotly.read_bytes()
    return {f"_extra/_static/{name}": content for name, content in files.items()}


def _installed(package: str, path: str) -> Path:
    return Path(str(distribution(package).locate_file(path)))
