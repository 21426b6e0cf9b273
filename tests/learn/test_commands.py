import io
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from fuzzyrepro import datasets, load
from fuzzyrepro.cli import main

FIT = ("fit", "penguins.csv", "--target", "species", "--model")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    shutil.copy(datasets.path("penguins"), folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main([*FIT, "m.json"]) == 0
    return folder


@pytest.fixture
def run(fitted, tmp_path, monkeypatch, capsys):
    """Run a command in a folder that holds penguins.csv and its model, m.json."""
    shutil.copytree(fitted, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return main(arguments), *capsys.readouterr()

    return run


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_fit_reports_its_choices_the_rules_and_a_score(run, tmp_path):
    table = pd.read_csv("penguins.csv").rename_axis("Bird ID").rename(columns={"island": "île"})
    text = "Palmer\n\n" + table.to_csv(sep=";", decimal=",")
    (tmp_path / "penguins.csv").write_bytes(text.encode("cp1252"))
    clean = load("m.json")
    status, out, _ = run(*FIT, "m.json")
    assert status == 0
    assert "Task: classification" in out
    assert "Windows-1252" in out
    assert "Left out column 'Bird ID': its name says that it is an identifier" in out
    assert str(clean).replace("island", "île") in out
    assert f"Baseline: {152 / 344:.1%}" in out


def test_predict_matches_columns_by_name_and_keeps_every_row(run):
    X, y = datasets.penguins()
    X.iloc[:, ::-1].rename(columns=str.upper).assign(note="x").to_excel("new.xlsx", index=False)
    status, out, err = run("predict", "m.json", "new.xlsx")
    assert (status, err) == (0, "")
    assert out.splitlines() == ["prediction", *load("m.json").predict(X)]
    assert (y == out.splitlines()[1:]).mean() > 0.95


def test_a_row_of_units_gets_no_prediction_though_its_word_is_in_an_unused_column(run, tmp_path):
    header, *rows = pd.read_csv("penguins.csv").assign(price=5).to_csv(index=False).splitlines()
    (tmp_path / "new.csv").write_text("\n".join([header, ",,-,-,-,-,,-,$", *rows]))
    expected = run("predict", "m.json", "penguins.csv")[1]
    assert run("predict", "m.json", "new.csv") == (0, expected, "Left out line 2: units.\n")


def test_predict_to_a_file_twice_with_more_columns(run):
    arguments = ("m.json", "penguins.csv", "--out", "p.csv", "--keep", "year", "--probabilities")
    assert [run("predict", *arguments) for _ in range(2)] == [(0, "", "")] * 2
    written = pd.read_csv("p.csv")
    assert written["year"].equals(pd.read_csv("penguins.csv")["year"])
    likeliest = written.iloc[:, 2:].idxmax(axis=1)
    assert list(likeliest) == list("probability of " + written["prediction"])


def test_a_quantity(run):
    pd.DataFrame({"x": range(40), "y": [3 * x - 50.5 for x in range(40)]}).to_csv("t.csv", sep="\t")
    status, out, _ = run("fit", "t.csv", "--target", "y", "--model", "r.json", "--use", "x")
    assert status == 0
    assert "Task: regression" in out
    assert "Held-out RMSE" in out
    predicted = pd.read_csv(io.StringIO(run("predict", "r.json", "t.csv")[1]))["prediction"]
    assert predicted.tolist() == pytest.approx([3 * x - 50.5 for x in range(40)], abs=0.5)
    assert "no --probabilities" in run("predict", "r.json", "t.csv", "--probabilities")[2]


@pytest.mark.parametrize(
    ("labels", "written"),
    [
        (["NA", "None"], ["NA", "None"]),
        (["007", "7"], ["007", "7"]),
        (["7", "-1"], ["7", "-1"]),
        (["=1+1", "@cmd"], ["'=1+1", "'@cmd"]),
        (["red\x1b[31m", "企鹅"], ["red\x1b[31m", "企鹅"]),
    ],
)
def test_labels_come_back_as_text_that_nothing_runs(run, labels, written):
    table = pd.DataFrame({"temp": [0, 1, 2, 8, 9, 10], "y": sorted(labels * 3, key=labels.index)})
    table.to_csv("t.csv", index=False)
    status, out, _ = run("fit", "t.csv", "--target", "y", "--model", "t.json")
    assert status == 0
    assert "\x1b" not in out
    assert run("predict", "t.json", "t.csv")[1].splitlines()[1::3] == written


def test_predict_points_out_what_training_never_saw(run):
    X = datasets.penguins()[0].head(2)
    X.assign(island="Anvers", body_mass_g=X["body_mass_g"] * 1000).to_csv("new.csv")
    status, out, err = run("predict", "m.json", "new.csv")
    assert (status, len(out.splitlines())) == (0, 3)
    assert "'Anvers'" in err
    assert "'body_mass_g' has a value far outside" in err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit penguins.csv --target kind --model m.json", "no column 'kind'"),
        ("fit absent.csv --target species --model m.json", "absent.csv does not exist"),
        ("fit penguins.csv --target species --model ./penguins.csv --force", "is an input"),
        ("fit penguins.csv --target species --model stray.csv", "holds something else"),
        ("fit penguins.csv --target species --model absent/m.json", "folder does not exist"),
        ("fit penguins.csv --target species --model .", "is a folder"),
        ("fit penguins.csv --target species --model m.json --task regression", "'Adelie'"),
        ("fit penguins.csv --target species --model m.json --max-rules 0", "at least 1"),
        ("fit stray.csv --target species --model m.json", "line 2.*'long'"),
        ("predict m.json stray.csv", "line 2.*'long'"),
        ("predict m.json narrow.csv", "no column 'bill_depth_mm'"),
        ("predict m.json penguins.csv --out penguins.csv --force", "is an input"),
        ("predict m.json penguins.csv --out m.json --force", "is an input"),
        ("predict m.json penguins.csv --out stray.csv", "holds something else"),
        ("predict m.json penguins.csv --out p.xlsx", "writes CSV"),
        ("predict m.json penguins.csv --encoding klingon", "klingon"),
        ("predict cut.json penguins.csv --out p.csv", "cut.json is damaged"),
        ("predict penguins.csv m.json", "not a model"),
        ("predict absent.json penguins.csv", "absent.json"),
    ],
)
def test_a_mistake_gets_one_message_and_harms_no_file(run, tmp_path, command, cause):
    before = contents(tmp_path)
    (tmp_path / "stray.csv").write_bytes(before["penguins.csv"].replace(b"39.1", b"long", 1))
    (tmp_path / "narrow.csv").write_bytes(before["penguins.csv"].replace(b"bill_depth", b"d"))
    (tmp_path / "cut.json").write_bytes(before["m.json"][:500])
    before = contents(tmp_path)
    status, out, err = run(*command.split())
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert re.search(cause, err)
    assert contents(tmp_path) == before


def test_predict_says_that_it_skipped_an_empty_row(run, tmp_path):
    lines = (tmp_path / "penguins.csv").read_bytes().splitlines()
    (tmp_path / "new.csv").write_bytes(b"\n".join([*lines[:2], b",,,,,,,", lines[2], b",,,,,,,"]))
    _, out, err = run("predict", "m.json", "new.csv")
    assert len(out.splitlines()) == 3
    assert "Left out line 3: empty" in err


def test_force_replaces_another_file(run, tmp_path):
    (tmp_path / "p.csv").write_bytes(b"notes")
    assert run("predict", "m.json", "penguins.csv", "--out", "p.csv", "--force")[0] == 0
    assert len(pd.read_csv("p.csv")["prediction"]) == 344


def test_help_needs_no_heavy_library():
    code = "import sys, fuzzyrepro.learn.commands; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_fit_lists_what_it_left_out_and_takes_its_options(run, tmp_path):
    rows = "".join(f"{x / 2},{-200 if x % 10 == 0 else x}\n" for x in range(1, 81))
    (tmp_path / "t.csv").write_text(f"Survey\nx,y\n{rows}Total,1280\nSource: us,", encoding="utf-8")
    fit = ("fit", "t.csv", "--target", "y", "--model", "r.json")
    out = run(*fit)[1]
    for note in ("line 1: above", "line 83: totals", "line 84: a note", "--missing=-200"):
        assert note in out
    out = run(*fit, "--missing", "-200", "--split", "last")[1]
    assert "lines 12, 22, 32, 42, 52, 62, 72, 82: no target" in out
    assert "on 18 rows" in out and "last rows" in out
