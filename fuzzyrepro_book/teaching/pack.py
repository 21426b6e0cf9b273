"""Write the student pack from the sources of the book's labs and lectures."""

import shutil
from pathlib import Path

import nbformat

from fuzzyrepro_book.teaching.lecture import read_lecture
from fuzzyrepro_book.teaching.slides import write_deck


def write_student_pack(source: Path, target: Path, figures: Path | None = None) -> None:
    """Write each lab without its solutions, and each lecture as a slide deck.

    Parameters
    ----------
    source : Path
        The book's sources: the folder that holds `notebooks` and `book`.
    target : Path
        The folder to write to.
    figures : Path, optional
        The folder of built figures. By default, `figures` beside `target`.
    """
    teaching = source / "book" / "teaching"
    target.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(teaching / "README.txt", target / "README.txt")
    for path in sorted((source / "notebooks").glob("lab-*.ipynb")):
        text = nbformat.writes(student_lab(path))
        (target / path.name).write_text(text + "\n", encoding="utf-8")
    for path in sorted(teaching.glob("lecture-*.md")):
        slides = read_lecture(path)
        write_deck(slides, figures or target.parent / "figures", target / f"{path.stem}.pptx")


def student_lab(path: Path) -> nbformat.NotebookNode:
    """Return a lab with no outputs, and without the cells that are tagged `solution`."""
    lab = nbformat.read(path, as_version=4)
    lab.metadata.pop("fuzzyrepro", None)
    lab.cells = [cell for cell in lab.cells if "solution" not in cell.metadata.get("tags", [])]
    for cell in lab.cells:
        if cell.cell_type == "code":  # a teacher may have saved the lab after running it
            cell.outputs, cell.execution_count = [], None
    return lab
