"""Find the book's sources, and copy them out for editing."""

from pathlib import Path

from fuzzyrepro_book.build import BuildError
from fuzzyrepro_book.build.folders import digest, read_folder, write_folder
from fuzzyrepro_book.inputs import LIBRARY, versions

PACKAGED = Path(__file__).resolve().parents[1] / "_sources"  # only a wheel has it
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


def init(target: Path) -> None:
    """Copy the book's sources and data into `target`, unless that would overwrite a file."""
    source = packaged_source()
    files = {name: (source / name).read_bytes() for name in SETTINGS}
    for folder in ("book", "data", "notebooks"):
        files |= read_folder(source / folder, under=folder)
    taken = [name for name in files if is_taken(target, name)]
    if taken:
        raise BuildError(f"{target} already has {some(taken)}. Nothing was copied.")
    write_folder(target, files)


def is_taken(folder: Path, name: str) -> bool:
    """Whether something stands where this file, or a folder above it, would go."""
    path = folder / name
    blocked = any((folder / parent).is_file() for parent in Path(name).parents)
    return blocked or path.exists() or path.is_symlink()


def some(names: list[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
