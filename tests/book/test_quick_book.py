"""The real book, built with the quick profile on a real cluster."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from fuzzyrepro_book.build.folders import read_folder

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(path.stem for path in (ROOT / "notebooks").glob("*.ipynb"))

DIAGRAMS = ["cacs-fig1", "parallel-fig1", "parallel-fig2"]
MEASURED = ["cacs-fig3", "cacs-fig4", "cacs-fig5"]
MEASURED += [f"parallel-fig{number}{panel}" for number in "3456" for panel in "ab"]
TABLES = ["cacs-fig2", "cacs-table1", "cacs-table2", "cacs-table3"]
ROWS = ["cacs-k5", "cacs-k10", "cacs-k20", "cacs-k50", "sga"]
CLAIMS = {f"{row}-{measure}" for row in ROWS for measure in ("best", "evals", "tenth")}
CLAIMS |= {f"cacs-k{k}-spread" for k in (5, 10, 20, 50)}
CLAIMS |= set(
    re.findall(
        r"\S+",
        """
        cacs-table1-error cacs-ten-ants-best cacs-ten-ants-fastest cacs-five-ants-fast-start
        cacs-five-ants-stall cacs-more-ants-slower sga-better-minimum sga-same-order
        cacs-faster-than-sga cacs-best-sooner-than-sga heat-rules sat-relevant-rules
        sat-reduced-rules master-slave-equals-serial master-slave-near-linear
        pollination-near-linear heat-pollination-better heat-async-better heat-pollination-slower
        heat-async-slower
        heat-pollination-sooner heat-sync-better heat-isolation-better heat-fewer-faster
        heat-pollination-diverse heat-pollination-efficient sat-pollination-efficient
        sat-pollination-no-better sat-not-settled sat-neighborhood-not-settled
        heat-neighborhood-36-best heat-neighborhood-inefficient sat-neighborhood-inefficient
        sat-neighborhood-slower neighborhood-more-efficient-on-sat
        heat-pollination-over-neighborhood sat-pollination-over-neighborhood
        """,
    )
)


@pytest.fixture(scope="module")
def pages(quick_book):
    files = [path for path in quick_book.glob("html/**/*.html") if "_static" not in path.parts]
    return {path: path.read_text(encoding="utf-8") for path in files}


@pytest.mark.parametrize("name", DIAGRAMS + MEASURED + TABLES)
def test_every_figure_and_table_of_the_papers_is_there(quick_book, pages, name):
    assert sum(page.count(f'id="{name}"') for page in pages.values()) == 1
    if name not in TABLES:
        assert (quick_book / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert b"<svg" in (quick_book / f"figures/{name}.svg").read_bytes()
    if name not in DIAGRAMS:
        assert len((quick_book / f"results/{name}.csv").read_bytes().splitlines()) > 1
        assert any(f'/{name}.csv"' in page for page in pages.values())


def test_one_page_lists_them_and_panels_link_to_each_other(quick_book, pages):
    listed = pages[quick_book / "html/book/figures.html"]
    for name in DIAGRAMS + MEASURED + TABLES:
        assert f'.html#{name}"' in listed
        if other := {"a": "b", "b": "a"}.get(name[-1]):
            figure = re.search(f'(?s)id="{name}".*?</figure>', "".join(pages.values()))[0]
            assert f'#{name[:-1]}{other}"' in figure


def test_every_chapter_leads_to_the_glossary(quick_book, pages):
    for name in NOTEBOOKS:
        assert "glossary.html#term-" in pages[quick_book / f"html/notebooks/{name}.html"], name
    assert "#term-bootstrap" in pages[quick_book / "html/book/protocol.html"]


def test_a_chapter_shows_no_log_line(quick_book):
    for name in NOTEBOOKS:
        for cell in nbformat.read(quick_book / f"notebooks/{name}.ipynb", as_version=4).cells:
            if cell.cell_type == "code" and "print(" not in cell.source and name[:4] != "lab-":
                assert [out.text for out in cell.outputs if out.get("name") == "stdout"] == [], name


def test_the_chapters_give_the_ants_one_error(quick_book):
    def table(name):
        return pd.read_csv(quick_book / f"results/{name}.csv", index_col="method")["best"]

    ants = table("cacs-every-run")["10 ants"]
    assert table("sga-every-run")["CACS"].tolist() == ants.tolist()
    medians = pd.read_csv(quick_book / "results/memetic-errors.csv", index_col="Method")
    assert medians.loc["CACS", "On the samples"] == pytest.approx(ants.median())


def test_every_claim_has_a_row_and_a_quick_build_judges_none(quick_book, pages):
    with (quick_book / "results/claims.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert ",".join(rows[0]) == (
        "id,data,statement,basis,reported,ours,low,high,runs,verdict,readings,holds_in,turns_on"
    )
    assert {row["id"] for row in rows} == CLAIMS
    assert len({(row["id"], row["data"]) for row in rows}) == len(rows)
    assert {row["verdict"] for row in rows} == {"not comparable"}
    assert all(name in pages[quick_book / "html/book/verdicts.html"] for name in CLAIMS)


def test_every_claim_has_its_readings_and_each_paper_a_figure_of_them(quick_book, pages):
    claims = pd.read_csv(quick_book / "results/claims.csv", index_col=["id", "data"])
    readings = pd.read_csv(quick_book / "results/readings.csv")
    assert ",".join(readings) == "id,data,reading,counts,ours,low,high,runs,verdict"
    assert (
        readings.groupby(["id", "data"])["counts"].sum().to_dict() == claims["readings"].to_dict()
    )
    for paper in ("first", "second"):
        assert f'id="readings-{paper}-paper"' in pages[quick_book / "html/book/verdicts.html"]


def test_every_page_says_that_the_build_is_quick(pages):
    assert [path.name for path, page in pages.items() if "This is a quick build" not in page] == []


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_every_notebook_is_run_shown_and_offered(quick_book, pages, name):
    source = nbformat.read(ROOT / f"notebooks/{name}.ipynb", as_version=4)
    executed = nbformat.read(quick_book / f"notebooks/{name}.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in source.cells)
    assert any(cell.get("outputs") for cell in executed.cells)
    assert f'/{name}.ipynb"' in pages[quick_book / f"html/notebooks/{name}.html"]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_parameters_are_documented_and_spare_the_builds_folder(name):
    cells = nbformat.read(ROOT / f"notebooks/{name}.ipynb", as_version=4).cells
    (cell,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
    assert all(
        "#" in line for line in cell.source.splitlines() if re.match(r"\w+ = .*[^\[({]$", line)
    )
    assert 'out_dir = "_build"' not in cell.source


def test_the_provenance_is_whole_and_no_path_of_this_machine_is_published(quick_book, pages):
    text = (quick_book / "results/provenance.json").read_text(encoding="utf-8")
    facts = json.loads(text)
    assert {"commit", "versions", "cpu", "parameters", "seeds"} <= facts.keys()
    assert facts["profile"] == "quick" and sorted(facts["seconds"]) == NOTEBOOKS
    for published in (text, *pages.values()):
        assert str(ROOT) not in published and str(quick_book) not in published


def test_the_site_offers_the_student_pack(quick_book, pages):
    assert len(list(quick_book.glob("teaching/lab-*.ipynb"))) == 4
    assert len(list(quick_book.glob("teaching/lecture-*.pptx"))) == 4
    assert "student-pack.zip" in pages[quick_book / "html/index.html"]


def test_a_notebook_alone_on_one_engine_gives_the_builds_results(quick_book, tmp_path):
    notebook = ROOT / "notebooks/cacs-against-sga.ipynb"
    facts = json.loads((quick_book / "results/provenance.json").read_bytes())
    parameters = json.dumps(facts["parameters"][notebook.stem] | {"engines": 1})
    command = [sys.executable, "-m", "papermill", notebook, "out.ipynb", "-y", parameters]
    environment = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1", "FUZZYREPRO_PROFILE": "quick"}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    alone = read_folder(tmp_path / "_build/alone")
    del alone["cacs-against-sga.chapter.json"]
    assert "results/cacs-table3.csv" in alone
    assert [name for name in alone if alone[name] != (quick_book / name).read_bytes()] == []
