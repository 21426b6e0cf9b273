import re
import shutil
import sys
from itertools import combinations
from pathlib import Path
from unittest.mock import Mock
from zipfile import ZipFile

import nbformat
import pytest
from PIL import Image
from pptx import Presentation

from fuzzyrepro_book.teaching.lecture import read_lecture
from fuzzyrepro_book.teaching.pack import write_student_pack
from fuzzyrepro_book.teaching.slides import write_deck

ROOT = Path(__file__).parents[3]
LECTURES = sorted((ROOT / "book" / "teaching").glob("lecture-*.md"))


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    out = tmp_path_factory.mktemp("out é")
    (out / "figures").mkdir()
    for lecture in LECTURES:
        for name in re.findall(r"/figures/([\w-]+)", lecture.read_text(encoding="utf-8")):
            Image.new("RGB", (720, 300)).save(out / "figures" / f"{name}.png")
    write_student_pack(ROOT, out / "teaching")
    return out / "teaching"


def deck_from(text, folder):
    (folder / "lecture.md").write_text(text, encoding="utf-8")
    write_deck(read_lecture(folder / "lecture.md"), folder, folder / "deck.pptx")
    return Presentation(folder / "deck.pptx")


@pytest.fixture(scope="module")
def unpacked(pack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("student é")
    shutil.unpack_archive(pack / "student-pack.zip", folder)
    return folder


def test_the_pack_holds_all_that_a_student_needs_and_no_solution(unpacked):
    (wheel,) = unpacked.glob("*.whl")
    notebooks = [*ROOT.glob("notebooks/lab-*.ipynb"), *ROOT.glob("book/teaching/assignment-*")]
    expected = {path.name for path in notebooks} | {f"{path.stem}.pptx" for path in LECTURES}
    expected |= {"README.txt", "requirements.txt", wheel.name}
    assert {path.name for path in unpacked.iterdir()} == expected
    assert (unpacked / "requirements.txt").read_text().splitlines()[-1] == f"./{wheel.name}"
    for path in unpacked.glob("*.ipynb"):
        tags = [cell.metadata.get("tags", []) for cell in nbformat.read(path, 4).cells]
        assert not any("solution" in cell for cell in tags)
    assert not [path for path in unpacked.glob("*.ipynb") if b"BEGIN SOLUTION" in path.read_bytes()]
    assert not [name for name in ZipFile(wheel).namelist() if name.endswith(".ipynb")]


def test_on_colab_the_first_cell_installs_the_wheel_or_asks_for_it(unpacked, tmp_path, monkeypatch):
    lab = nbformat.read(next(unpacked.glob("lab-1-*")), 4)
    first = next(cell.source for cell in lab.cells if cell.cell_type == "code")
    shell = Mock()
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    monkeypatch.chdir(tmp_path)
    exec(first, {"get_ipython": shell})
    monkeypatch.setitem(sys.modules, "google.colab", Mock())
    with pytest.raises(AssertionError, match="Drag"):
        exec(first, {"get_ipython": shell})
    shell.assert_not_called()
    monkeypatch.chdir(unpacked)
    exec(first, {"get_ipython": shell})
    (wheel,) = unpacked.glob("*.whl")
    shell().run_line_magic.assert_called_once_with("pip", f"install --quiet {wheel.name}")


@pytest.mark.parametrize("lecture", LECTURES, ids=lambda path: path.stem)
def test_every_slide_has_notes_fits_and_needs_no_network(pack, lecture):
    deck = Presentation(pack / f"{lecture.stem}.pptx")
    assert 12 <= len(deck.slides) <= 18
    for slide in deck.slides:
        title = slide.shapes.title.text
        assert slide.notes_slide.notes_text_frame.text, title
        assert not any(link.is_external for link in slide.part.rels.values()), title
        for shape in slide.shapes:
            assert shape.left + shape.width <= deck.slide_width, title
            assert shape.top + shape.height <= deck.slide_height, title
        for upper, lower in combinations(sorted(slide.shapes, key=lambda shape: shape.top), 2):
            beside = {
                upper.left + upper.width <= lower.left,
                lower.left + lower.width <= upper.left,
            }
            assert upper.top + upper.height <= lower.top or any(beside), title


@pytest.mark.parametrize("lecture", LECTURES, ids=lambda path: path.stem)
def test_the_notes_fill_an_hour_and_no_line_of_code_wraps(lecture):
    slides = read_lecture(lecture)
    assert sum(int(re.match(r"\((\d+) min\)", slide.notes[0])[1]) for slide in slides) == 60
    assert min(len(" ".join(slide.notes).split()) for slide in slides) >= 60
    code = [block.content for slide in slides for block in slide.blocks if block.type == "fence"]
    # A letter of Courier takes 12 of the box's 850 points.
    assert all(len(line) <= 70 for text in code for line in text.splitlines())


def test_markdown_becomes_editable_text_tables_and_notes(tmp_path):
    text = (
        "# T\n\n## A <b> & c\n\n- **bold** costs $5\n\n$$\nx^2\n$$\n\n|h|\n|-|\n|=1|\n\nSay\nthis."
    )
    slide = deck_from(text, tmp_path).slides[1]
    title, body, equation, table, _number = slide.shapes
    assert (title.text, body.text) == ("A <b> & c", "bold costs $5")
    assert [run.text for run in body.text_frame.paragraphs[0].runs if run.font.bold] == ["bold"]
    assert equation.element.xpath(".//p:cNvPr/@descr") == ["x^2"]
    assert [cell.text for cell in table.table.iter_cells()] == ["h", "=1"]
    assert slide.notes_slide.notes_text_frame.text == "Say this."


def test_a_tall_picture_stands_beside_the_text(tmp_path):
    Image.new("RGB", (300, 300)).save(tmp_path / "square.png")
    slide = deck_from("# T\n## A\n- text\n\n![alt](/figures/square.*)", tmp_path).slides[1]
    _, body, picture, _ = slide.shapes
    assert body.left + body.width <= picture.left
    assert picture.width == picture.height


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("words", "must start with a heading"),
        ("", "must start with a heading"),
        ("# T\n## A\n> quoted", "blockquote cannot go on slide 'A'"),
        ("# T\n## A\n- a\n  - b", "nested list cannot go on slide 'A'"),
        ("# T\n## A\n![a](a.png) ![b](b.png)", "more than one picture"),
        ("# T\n## A\n![a](/figures/absent.*)", "absent.png, which is not built"),
        ("# T\n## A\n$$\n\\nonsense\n$$", "equation on slide 'A'"),
    ],
)
def test_what_cannot_become_a_slide_is_named(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        deck_from(text, tmp_path)


def test_the_code_on_the_slides_runs():
    text = "".join(lecture.read_text(encoding="utf-8") for lecture in LECTURES)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    assert names["fan"].predict([15, 24, 35, 45]) == pytest.approx([20, 64, 100, 0])
    assert names["named"].predict([24, 45]) == pytest.approx([64, 100])
    assert set(names["runs"]["method"]) == {"CACS", "SGA"}
    assert len(names["pool"][names["best"].x]) < len(names["pool"])
