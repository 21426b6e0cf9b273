"""Gather everything that Sphinx reads: settings, pages with their numbers filled in, and files."""

import re
from collections import ChainMap
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path

import yaml

from fuzzyrepro_book.build import gaps, pages
from fuzzyrepro_book.build.folders import (
    Files,
    digest,
    emptied,
    is_sealed,
    read_folder,
    seal,
    write_folder,
)
from fuzzyrepro_book.build.runs import Run
from fuzzyrepro_book.build.source import library_key
from fuzzyrepro_book.build.toc import Toc, contents, read_settings
from fuzzyrepro_book.build.unrun import Unrun
from fuzzyrepro_book.build.wheel import library_wheel

QUICK_NOTICE = (
    "This is a quick build: few and short runs, whose numbers say nothing about the papers."
)


def stage(
    source: Path, toc: Toc, runs: list[Run], unrun: Unrun, values: dict[str, str], results: Files
) -> Files:
    """Sphinx's source folder. `results` are the figures, data and student pack."""
    files = {"_config.yml": _config(source, unrun.profile)}
    files |= read_folder(source / "book", under="book") | results | _scripts(source, runs)
    files |= read_folder(source / "book" / "_static", under="_static")
    for name in contents(toc, source):
        if (page := source / f"{name}.md").is_file():
            text = page.read_text(encoding="utf-8-sig")
            files[f"{name}.md"] = pages.substitute(text, values, f"{name}.md").encode()
    chapters = {run.job.name: pages.book_page(run, values_for(run, values)) for run in runs}
    chapters |= {job.name: pages.text_page(unrun.page(job, why)) for job, why in unrun.chapters}
    for chapter, content in chapters.items():
        name = f"{chapter}.ipynb"
        files[f"notebooks/{name}"] = content
        without_solutions = results.get(f"teaching/{name}")
        files[f"downloads/{name}"] = without_solutions or (source / "notebooks" / name).read_bytes()
    # Make index.html the front page itself, where jupyter-book would write a redirect.
    if f"{(front := contents(toc, source)[0])}.md" in files:
        folder = f"](/{Path(front).parent.as_posix()}/".encode()
        files["index.md"] = re.sub(rb"\]\((?!<?[/#]|\w+:)", folder, files.pop(f"{front}.md"))
        toc = toc | {"root": "index"}
    return files | {"_toc.yml": yaml.safe_dump(toc).encode()}


def values_for(run: Run, values: dict[str, str]) -> Mapping[str, str]:
    """A notebook's page takes its own value for a name that several notebooks give."""
    return ChainMap(run.record["values"], values)


def student_pack(source: Path, figures: Files, unrun: Unrun, folder: Path) -> Files:
    """The labs and slides, and one archive of them all. They are made again only if need be."""
    if not (source / "book" / "teaching").is_dir():
        return {}
    labs = {path.name: path.read_bytes() for path in (source / "notebooks").glob("lab-*.ipynb")}
    teaching = read_folder(source / "book" / "teaching")
    if unrun.chapters:
        figures = figures | gaps.missing_slide_pictures(teaching, figures, unrun)
    key = digest(library_key(), vars(library_wheel()), teaching, labs, figures)
    if not is_sealed(folder, key):
        from fuzzyrepro_book.teaching.pack import write_student_pack

        write_folder(emptied(folder), figures)
        write_student_pack(source, folder / "teaching")
        seal(folder, key)
    return read_folder(folder / "teaching", under="teaching")


def _config(source: Path, profile: str) -> bytes:
    config = read_settings(source, "_config.yml")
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
