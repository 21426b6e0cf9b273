"""Write the student pack from the sources of the book's labs and lectures."""

from pathlib import Path

import nbformat

from fuzzyrepro_book.build.folders import write_folder, zipped
from fuzzyrepro_book.build.wheel import Wheel, library_wheel
from fuzzyrepro_book.teaching.lecture import read_lecture
from fuzzyrepro_book.teaching.marking import course_files, teacher_version, with_marks
from fuzzyrepro_book.teaching.slides import write_deck

SETUP = """\
# On Colab, first drag the pack's .whl file into the Files pane: this cell installs it.
# Anywhere else it does nothing.
import sys
from importlib.util import find_spec
from pathlib import Path

if "google.colab" in sys.modules and not find_spec("fuzzyrepro"):
    wheels = sorted(Path().glob("fuzzyrepro-*-any.whl"))
    assert wheels, "Drag the pack's .whl file into the Files pane, then run this cell again."
    get_ipython().run_line_magic("pip", f"install --quiet {wheels[-1]}")"""


def write_student_pack(source: Path, target: Path, figures: Path | None = None) -> None:
    """Write what a student needs, as single files and as `student-pack.zip`.

    Beside them goes the teacher's `nbgrader-course.zip`, which holds the solutions.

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
    wheel = library_wheel()
    files = {
        "README.txt": (teaching / "README.txt").read_bytes(),
        "requirements.txt": requirements(wheel).encode(),
        wheel.name: wheel.archive(),
    }
    labs, starters = (source / "notebooks").glob("lab-*.ipynb"), teaching.glob("assignment-*.ipynb")
    course = {}
    for path in sorted([*labs, *starters]):
        notebook = student_lab(path)
        files[path.name] = f"{nbformat.writes(notebook)}\n".encode()
        course[path.stem] = teacher_version(notebook, nbformat.read(path, as_version=4))
    write_folder(target, files)
    for path in sorted(teaching.glob("lecture-*.md")):
        deck = target / f"{path.stem}.pptx"
        write_deck(read_lecture(path), figures or target.parent / "figures", deck)
        files[deck.name] = deck.read_bytes()
    (target / "student-pack.zip").write_bytes(zipped(files))
    (target / "nbgrader-course.zip").write_bytes(zipped(course_files(course)))


def requirements(wheel: Wheel) -> str:
    """Ready-built packages only: a student's machine may have no compiler."""
    lines = ["# What the labs need, apart from Jupyter.", "--only-binary :all:"]
    return "\n".join([*lines, *wheel.requirements, f"./{wheel.name}", ""])


def with_setup(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Put the cell that installs the library on Colab before a notebook's first code."""
    setup = nbformat.v4.new_code_cell(SETUP, id="set-up")
    if notebook.nbformat_minor < 5:
        del setup["id"]
    code = (place for place, cell in enumerate(notebook.cells) if cell.cell_type == "code")
    notebook.cells.insert(next(code, len(notebook.cells)), setup)
    return notebook


def student_lab(path: Path) -> nbformat.NotebookNode:
    """Return a lab that nbgrader can mark, with no outputs and no cells tagged `solution`."""
    lab = nbformat.read(path, as_version=4)
    lab.metadata.pop("fuzzyrepro", None)
    lab.cells = [cell for cell in lab.cells if "solution" not in cell.metadata.get("tags", [])]
    for cell in lab.cells:
        if cell.cell_type == "code":  # a teacher may have saved the lab after running it
            cell.outputs, cell.execution_count = [], None
    return with_setup(with_marks(lab))
