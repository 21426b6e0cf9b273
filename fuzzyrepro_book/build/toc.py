"""The table of contents."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from fuzzyrepro_book.build import BuildError

Toc = dict[str, Any]


def read_settings(source: Path, name: str) -> dict[str, Any]:
    try:
        settings = yaml.safe_load((source / name).read_bytes()) or {}
    except yaml.YAMLError as error:
        raise BuildError(f"Cannot read {name}: {error}") from error
    if not isinstance(settings, dict):
        raise BuildError(f"Cannot read {name}: it must consist of lines like `name: value`")
    return settings


def read_toc(source: Path, notebooks: list[str]) -> Toc:
    """_toc.yml, with any notebook that it leaves out added at the end."""
    toc = read_settings(source, "_toc.yml")
    if "root" not in toc:
        raise BuildError("_toc.yml names no front page: it needs a line like `root: book/index`")
    listed = contents(toc, source)
    pages = [f"notebooks/{name}" for name in notebooks]
    if unlisted := [{"file": page} for page in pages if page not in listed]:
        if "parts" in toc:
            toc["parts"].append({"caption": "More notebooks", "chapters": unlisted})
        else:
            toc["chapters"] = (toc.get("chapters") or []) + unlisted
    return toc


def contents(toc: Toc, source: Path) -> list[str]:
    """The pages that it lists, the front page first, without their suffixes."""
    names = [str(toc["root"]), *_files(toc, source)]
    return [name.removesuffix(".md").removesuffix(".ipynb") for name in names]


def _files(entry: Any, source: Path) -> Iterator[str]:
    if isinstance(entry, dict):
        if "file" in entry:
            yield str(entry["file"])
        if "glob" in entry:
            matches = sorted(source.glob(f"{entry['glob'].rstrip('*')}*"))
            yield from (path.relative_to(source).as_posix() for path in matches)
        entry = list(entry.values())
    for child in entry if isinstance(entry, list) else []:
        yield from _files(child, source)
