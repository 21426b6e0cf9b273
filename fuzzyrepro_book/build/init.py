"""Copy the book's sources out, for editing and publishing."""

from pathlib import Path

from fuzzyrepro_book.build import BuildError
from fuzzyrepro_book.build.folders import write_folder
from fuzzyrepro_book.build.source import SETTINGS, is_taken, read_sources, some
from fuzzyrepro_book.build.wheel import whole_wheel


def init(target: Path) -> None:
    """Copy the sources, the data and the workflow, unless that would overwrite a file.

    The package is on no index, so the workflow installs it from a wheel that goes with it.
    """
    files = read_sources(*SETTINGS, "book", "data", "notebooks", ".github/workflows/pages.yml")
    wheel = whole_wheel()
    files[f".github/{wheel.name}"] = wheel.archive()
    if not is_taken(target, ".gitignore"):
        files[".gitignore"] = b"_build/\n__pycache__/\n.ipynb_checkpoints/\n"
    taken = [name for name in files if is_taken(target, name)]
    if taken:
        raise BuildError(f"{target} already has {some(taken)}. Nothing was copied.")
    write_folder(target, files)
