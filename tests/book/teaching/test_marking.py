"""The teacher's course goes through the real nbgrader, with the student pack's notebooks."""

import ast
import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import nbformat
import pytest
from nbgrader.preprocessors import CheckCellMetadata, ClearSolutions
from traitlets.config import PyFileConfigLoader

from fuzzyrepro_book.build.folders import write_folder
from fuzzyrepro_book.teaching.marking import course_files, teacher_version
from fuzzyrepro_book.teaching.pack import student_lab

ROOT = Path(__file__).parents[3]
LABS = sorted(ROOT.glob("notebooks/lab-*.ipynb"))
STARTERS = sorted(ROOT.glob("book/teaching/assignment-*.ipynb"))


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def for_teacher(path):
    return teacher_version(student_lab(path), nbformat.read(path, 4))


@pytest.fixture
def course(tmp_path):
    write_folder(tmp_path, course_files({path.stem: for_teacher(path) for path in LABS + STARTERS}))
    return tmp_path


def test_nbgrader_gives_full_partial_and_no_marks(course, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # for alembic
    path, name = LABS[0], LABS[0].stem
    solutions = [cell.source for cell in tagged(nbformat.read(path, 4), "solution")]
    work = {student: student_lab(path) for student in ("right", "half", "blank")}
    for student, answered in ("right", 9), ("half", 5):
        for cell, solution in zip(
            tagged(work[student], "blank"), solutions[:answered], strict=False
        ):
            cell.source = solution
    # A right answer that warns of 0/0.
    infer = tagged(work["right"], "blank")[4]
    infer.source = re.sub(r"return .*", "return np.nan_to_num(mu @ w / total)", infer.source)
    # A wrong answer, whose check the student has emptied.
    tagged(work["half"], "blank")[0].source = "degrees = [0, 0.8, 0.625]"
    tagged(work["half"], "check")[0].source = "pass"
    handed_in = {
        f"submitted/{student}/{name}/{path.name}": nbformat.writes(notebook).encode()
        for student, notebook in work.items()
    }
    write_folder(course, handed_in)

    for command in ["generate_assignment", name], ["autograde", name], ["export"]:
        subprocess.run([sys.executable, "-m", "nbgrader", *command], cwd=course, check=True)

    rows = csv.DictReader((course / "grades.csv").read_text(encoding="utf-8").splitlines())
    marks = {row["student_id"]: (float(row["score"]), float(row["max_score"])) for row in rows}
    assert marks == {"right": (9, 9), "half": (4, 9), "blank": (0, 9)}


@pytest.mark.parametrize("path", LABS + STARTERS, ids=lambda path: path.stem)
def test_nbgrader_clears_the_teachers_version_to_the_students(path, course):
    def content(notebook):
        return [(cell.source.strip(), cell.metadata) for cell in notebook.cells]

    teachers = nbformat.read(course / "source" / path.stem / path.name, 4)
    for solution in tagged(nbformat.read(path, 4), "solution"):
        assert any(solution.source in cell.source for cell in teachers.cells)
    config = PyFileConfigLoader("nbgrader_config.py", str(course)).load_config()
    CheckCellMetadata().preprocess(teachers, {})
    released, _ = ClearSolutions(config=config).preprocess(teachers, {})
    assert content(released) == content(student_lab(path))


@pytest.mark.parametrize("path", LABS, ids=lambda path: path.stem)
def test_no_check_ends_in_a_value_that_nbgrader_would_take_for_its_mark(path):
    for cell in tagged(student_lab(path), "check"):
        last = ast.parse(cell.source).body[-1]
        if isinstance(last, ast.Expr):
            assert re.match(r"(check|print|plt\.show|\w+\.to_csv)\(", ast.unparse(last))


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("path", LABS, ids=lambda path: path.stem)
def test_a_starter_runs_and_has_a_task_for_each_row_of_the_marking_guide(path):
    name, guide = path.name.replace("lab", "assignment"), nbformat.read(path, 4).cells[-1].source
    starter = student_lab(ROOT / "book" / "teaching" / name)
    tasks = {
        re.search(r"For full marks:\*\* (.*)\.", cell.source)[1]: cell.metadata.nbgrader.points
        for cell in starter.cells
        if "nbgrader" in cell.metadata
    }
    *rows, _total = re.findall(r"(?m)^\| (.*) \| (\d+) \|$", guide)
    assert name in guide and tasks == {text: int(marks) for text, marks in rows}
    matplotlib.use("agg")
    exec("\n".join(cell.source for cell in starter.cells if cell.cell_type == "code"), {})
