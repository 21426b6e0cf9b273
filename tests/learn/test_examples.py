import numpy as np
import pandas as pd
import pytest

from fuzzyrepro.learn.examples import read_examples

ROWS = np.arange(30)


@pytest.fixture
def examples(tmp_path):
    def read(columns, **options):
        table = {"x": ROWS / 4, "y": ["a", "b"] * 15} | columns
        pd.DataFrame(table).to_csv(tmp_path / "t.csv", index=False)
        return read_examples(tmp_path / "t.csv", "y", **options)

    return read


def test_a_bundled_table_and_its_last_column():
    found = read_examples("penguins")
    assert (found.X.shape, found.y.name, found.task) == ((344, 7), "species", "classification")


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("PassengerId", ROWS // 2, "identifier"),
        ("sample", ROWS[::-1] + 101, "numbers the rows"),
        ("Order no.", ROWS**2, "numbers the rows"),
        ("name", [f"bird {i}" for i in ROWS], "free text"),
        ("when", [f"{i + 1}/01/2024" for i in ROWS], "dates"),
        ("when", [f"2024-01-{i // 9 + 1:02}T10:00" for i in ROWS], "dates"),
        ("Start date", 45000 + ROWS // 3, "dates"),
        ("site", ["north"] * 30, "constant"),
        ("remark", [None] * 30, "empty"),
    ],
)
def test_a_column_that_would_mislead_is_left_out_with_its_reason(examples, name, values, reason):
    found = examples({name: values})
    assert list(found.X) == ["x"]
    assert any(repr(name) in note and reason in note for note in found.notes)
    assert list(examples({name: values}, use=[name]).X) == ["x", name]


@pytest.mark.parametrize(
    ("name", "values"),
    [("acid", ROWS % 4), ("price", ROWS**2), ("Id", ROWS / 8), ("flag", ["x", None] * 15)],
)
def test_an_input_is_not_taken_for_an_identifier(examples, name, values):
    assert list(examples({name: values}).X) == ["x", name]


def test_the_only_input_may_count_up(examples):
    assert examples({"x": ROWS}).X["x"].tolist() == ROWS.tolist()


@pytest.mark.parametrize(
    ("y", "asked", "task"),
    [
        (ROWS % 3, None, "classification"),
        (ROWS % 3, "regression", "regression"),
        (ROWS % 3 / 2, None, "regression"),
        (ROWS * 7, None, "regression"),
        (["007", "010"] * 15, None, "classification"),
    ],
)
def test_the_task(examples, y, asked, task):
    found = examples({"y": y}, task=asked)
    assert found.task == task
    assert task in found.notes[0]
    assert found.y.tolist() == list(y)


def test_rows_without_a_target_are_counted_and_labels_stay_whole(examples):
    found = examples({"y": [7, None, -1] * 10})
    assert list(map(str, found.y[:2])) == ["7", "-1"]
    assert found.X["x"][:2].tolist() == [0, 0.5]
    assert "lines 3, 6, 9, 12, 15, 18, 21, 24, 27, 30: no target" in found.notes[1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": ["a"] * 30}, "two different values"),
        ({"y": [f"bird {i}" for i in ROWS]}, "too many for classes"),
        ({"y": [*ROWS[:-1], "high"]}, "line 31.*'high'"),
        ({"x": [1] * 30}, "no column to learn from.*constant"),
        (
            {"sex": ["male", "female"] * 14 + ["Male", "male"]},
            "line 30.*'Male', and 'male' elsewhere",
        ),
    ],
)
def test_refusals(examples, columns, message):
    with pytest.raises(ValueError, match=message):
        examples(columns)


def test_na_is_a_label_unless_the_file_uses_it_for_missing_numbers(examples):
    y = ["EU", "AS", "NA"] * 10
    assert examples({"y": y}).y.tolist() == y
    from_r = {"y": y, "x": ["NA", *ROWS[1:]]}
    assert examples(from_r).y.tolist() == ["EU", "AS"] * 10
    assert examples(from_r, text=["y"]).y.tolist() == y


def test_options_get_past_a_refusal(examples):
    columns = {"gene": ["AA", "Aa", "aa"] * 10, "messy": [*ROWS[:-1], "?!"]}
    found = examples(columns, text=["gene"], ignore=["messy"])
    assert list(found.X) == ["x", "gene"]
    assert found.X["gene"].nunique() == 3


def test_own_files_need_no_bundled_tables(examples, monkeypatch, tmp_path):
    monkeypatch.setenv("FUZZYREPRO_DATA", str(tmp_path))
    assert list(examples({}).X) == ["x"]
    with pytest.raises(ValueError, match="absent does not exist"):
        read_examples("absent")


def test_a_wild_target_is_pointed_out(examples):
    x = np.linspace(-3, 3, 1200)
    y = 11 * np.sin(x)
    assert len(examples({"x": x, "y": y}).notes) == 1
    y[700] = 200
    assert "has 1 far outside: 200 in line 702" in examples({"x": x, "y": y}).notes[1]


def test_a_value_that_stands_for_none_is_pointed_out_and_can_be_named(examples):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, 60, (2, 500)).round(1)
    x[-5:] = y[:90] = -200
    notes = examples({"x": x, "y": y}).notes
    assert "'y' is -200 in 90 rows" in notes[1] and "--missing=-200" in notes[1]
    assert "'x' is -200 in 5 rows" in notes[2]
    found = examples({"x": x, "y": y}, missing=["-200"])
    assert found.y.tolist() == y[90:].tolist()
    assert found.X["x"].isna().sum() == 5
    assert found.notes[1:] == ["Left out lines 2-91: no target."]
