"""Find the book's sources."""

from pathlib import Path

from fuzzyrepro_book.build import BuildError
from fuzzyrepro_book.build.folders import Files, digest, read_folder
from fuzzyrepro_book.inputs import LIBRARY, versions

SOURCES = "fuzzyrepro_book/_sources"  # only a wheel has it
PACKAGED = LIBRARY.parent / SOURCES
SETTINGS = ("_config.yml", "_toc.yml")


def is_book(folder: Path) -> bool:
    return all((folder / name).exists() for name in (*SETTINGS, "notebooks"))


def packaged_source() -> Path:
    """The copy inside a wheel, or the repository around an editable install."""
    return PACKAGED if is_book(PACKAGED) else LIBRARY.parent


def library_key() -> str:
    """Stands for the code of both packages, which the slides and the reference pages come from."""
    files = sorted([*LIBRARY.rglob("*.py"), *PACKAGED.parent.rglob("*.py")])
    return digest([file.read_bytes() for file in files], versions())


def find_source(given: str | Path | None) -> Path:
    """The given folder, else the current one if it holds the book, else the packaged copy."""
    if given is None:
        return Path.cwd() if is_book(Path.cwd()) else packaged_source()
    folder = Path(given).expanduser().resolve()
    if not is_book(folder):
        raise BuildError(
            f"{given} does not hold a book: it needs _config.yml, _toc.yml and notebooks/. "
            "`fuzzyrepro init DIR` makes such a folder."
        )
    return folder


def read_sources(*names: str) -> Files:
    """These files and folders of the packaged copy."""
    files: Files = {}
    for name in names:
        path = packaged_source() / name
        files |= read_folder(path, under=name) if path.is_dir() else {name: path.read_bytes()}
    return files


def is_taken(folder: Path, name: str) -> bool:
    """Whether something stands where this file, or a folder above it, would go."""
    path = folder / name
    blocked = any((folder / parent).is_file() for parent in Path(name).parents)
    return blocked or path.exists() or path.is_symlink()


def some(names: list[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
