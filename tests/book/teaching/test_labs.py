"""Each lab is run as a student works it: blank, failing check, solution, passing check."""

import json
import re
from itertools import pairwise
from pathlib import Path

import matplotlib
import nbformat
import pytest

from fuzzyrepro_book.teaching.pack import student_lab

LABS = sorted((Path(__file__).parents[3] / "notebooks").glob("lab-*.ipynb"))
each_lab = pytest.mark.parametrize("path", LABS, ids=lambda path: path.stem)
pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")

# Slips that students make, as edits to the solutions. The exercise's check must catch each.
SLIPS = {
    "lab-1-inference": [
        ("1 - 2 * np.abs", "1 - np.abs"),
        ("np.where(total > 0, total, 1)", "1"),
        ("0.5 * np.sum", "0.5 * np.mean"),
        ("keepdims=True), f)[0]", "keepdims=True), f)[0] + 0.01"),
        ("a - b / 2, a + b / 2", "a - b, a + b"),
        ("feet[(feet > 0) & (feet < 1)]", "feet"),
        ('"hot": 32', '"hot": 30'),
    ],
    "lab-2-tuning": [
        ("rng.normal(centre, sigma, points.shape)", "rng.normal(centre, sigma**2, points.shape)"),
        ("outside, rng.normal(centre, sigma, points.shape)", "outside, centre"),
        ("np.sqrt(np.average", "(np.average"),
        ("min(ants, max_evals - used)", "ants"),
        ("sigma = next_sigma(", "next_sigma("),
        ("2 ** len(bits) - 1", "2 ** len(bits)"),
    ],
    "lab-3-rules": [
        ("weights[rule] * ", ""),
        ("w * mask.mean()", "w * mask.sum()"),
        ("weight=w)", "weight=0.1)"),
        ("mask.copy()", "mask"),
        ("size=max_evals - 1", "size=max_evals"),
    ],
    "lab-4-parallel": [
        ("np.ceil(64 / p)", "64 / p"),
        ("islands.copy()", "islands"),
        (" + np.mean(gaps == 0) / 2", ""),
        ("(20_000, 10)", "(20_000, 100)"),
        ("0.025, 0.975", "0.05, 0.95"),
        (" and not other.low <= main.ours <= other.high", ""),
        ("if just_one and", "if main.verdict != other.verdict and"),
    ],
}


def role(cell):
    return next(iter({"blank", "solution", "check"} & {*cell.metadata.get("tags", [])}), "given")


def code_cells(lab):
    return [cell for cell in lab.cells if cell.cell_type == "code"]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)


def test_there_are_four_labs_with_at_least_twenty_exercises():
    roles = [role(cell) for path in LABS for cell in nbformat.read(path, 4).cells]
    assert len(LABS) == 4
    assert roles.count("blank") == roles.count("solution") == roles.count("check") >= 20


@each_lab
def test_each_check_fails_on_the_blank_and_on_slips_and_passes_on_the_solution(path, capsys):
    cells, names, slips = iter(code_cells(nbformat.read(path, 4))), {}, set(SLIPS[path.stem])
    for cell in cells:
        exec(cell.source, names)
        if role(cell) == "given":
            continue
        solution, check = next(cells), next(cells)
        assert [role(cell), role(solution), role(check)] == ["blank", "solution", "check"]
        with pytest.raises(AssertionError, match="not answered yet"):
            exec(check.source, names)
        for right, wrong in [slip for slip in slips if slip[0] in solution.source]:
            slips.remove((right, wrong))
            exec(solution.source.replace(right, wrong), names)
            with pytest.raises(AssertionError):
                exec(check.source, names)
        exec(solution.source, names)
        capsys.readouterr()
        exec(check.source, names)
        assert ": correct" in capsys.readouterr().out
    assert not slips


@each_lab
def test_an_untouched_student_lab_fails_only_at_its_checks(path):
    names = {}
    for cell in code_cells(student_lab(path)):
        if role(cell) == "check":
            with pytest.raises(AssertionError):
                exec(cell.source, names)
        else:
            exec(cell.source, names)


@each_lab
def test_no_line_of_a_solution_reaches_the_student(path):
    cells = code_cells(nbformat.read(path, 4))
    student = nbformat.writes(student_lab(path))
    for blank, solution in pairwise(cells):
        if role(solution) == "solution":
            added = {*solution.source.splitlines()} - {*blank.source.splitlines()}
            telling = [line.strip() for line in added if len(line.strip()) > 14]
            assert telling
            assert not [line for line in telling if json.dumps(line)[1:-1] in student]


def test_outputs_saved_by_a_teacher_are_removed(tmp_path):
    cell = nbformat.v4.new_code_cell("check()", execution_count=3)
    cell.outputs = [nbformat.v4.new_output("stream", text="the answer")]
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "lab-5.ipynb")
    assert "the answer" not in nbformat.writes(student_lab(tmp_path / "lab-5.ipynb"))


@each_lab
def test_a_student_lab_is_plain_markdown_and_ends_with_an_open_assignment(path):
    lab = student_lab(path)
    nbformat.validate(lab)
    text = "\n".join(cell.source for cell in lab.cells)
    assert not re.search(r"\{\{|```\{|:::|\{\w+(:\w+)?\}`|\]\(|Chapter", text)
    assert "## Assignment" in lab.cells[-1].source
    *marks, total = map(int, re.findall(r"\| (\d+) \|", lab.cells[-1].source))
    assert sum(marks) == total
