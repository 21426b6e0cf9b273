"""Give labs and assignments the cell metadata by which nbgrader marks them."""

import re
from collections.abc import Mapping
from copy import deepcopy
from itertools import pairwise
from typing import Any

import nbformat
from nbformat import NotebookNode

CONFIG = """\
c = get_config()

# A blank is its own stub, so put nothing in the place of a solution.
c.ClearSolutions.code_stub = {"python": ""}
# The first submission waits for the library to compile.
c.Execute.timeout = 180
# Else a warning, such as NumPy's on 0/0, would cost a right answer its mark.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "."
"""

_TASK = re.compile(r"#+ .*\((\d+) marks?\)")


def with_marks(notebook: NotebookNode) -> NotebookNode:
    """Return a copy in which each check earns a mark, and a heading such as "(4 marks)" is a task.

    The student's and the teacher's version both come from this, so that their cells' names agree.
    """
    notebook = deepcopy(notebook)
    for number, cell in enumerate(_tagged(notebook, "blank"), 1):
        _mark(cell, f"answer-{number}", solution=True)
    for number, cell in enumerate(_tagged(notebook, "check"), 1):
        _mark(cell, f"check-{number}", grade=True, locked=True, points=1)
    texts = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    tasks = [(cell, int(found[1])) for cell in texts if (found := _TASK.match(cell.source))]
    for number, (cell, points) in enumerate(tasks, 1):
        _mark(cell, f"task-{number}", task=True, locked=True, points=points)
    return notebook


def teacher_version(student: NotebookNode, source: NotebookNode) -> NotebookNode:
    """Return the student's notebook with each solution of its source at the end of its blank."""
    notebook = deepcopy(student)
    after = {id(cell): following for cell, following in pairwise(source.cells)}
    for blank, original in zip(_tagged(notebook, "blank"), _tagged(source, "blank"), strict=True):
        following = after.get(id(original))
        solution = following.source if following and _has(following, "solution") else ""
        blank.source += f"\n### BEGIN SOLUTION\n{solution}\n### END SOLUTION"
    return notebook


def course_files(notebooks: Mapping[str, NotebookNode]) -> dict[str, bytes]:
    """Return the files of an nbgrader course that has one assignment for each named notebook."""
    files = {
        f"source/{name}/{name}.ipynb": nbformat.writes(notebook).encode()
        for name, notebook in notebooks.items()
    }
    return files | {"nbgrader_config.py": CONFIG.encode()}


def _has(cell: NotebookNode, tag: str) -> bool:
    return cell.cell_type == "code" and tag in cell.metadata.get("tags", [])


def _tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if _has(cell, tag)]


def _mark(cell: NotebookNode, name: str, **settings: Any) -> None:
    flags = dict.fromkeys(["grade", "solution", "locked", "task"], False) | settings
    cell.metadata["nbgrader"] = {"schema_version": 3, "grade_id": name, **flags}
    # nbgrader restores a locked cell, so whatever a student wrote there would be lost.
    cell.metadata.update(deletable=False, editable=not flags["locked"])
