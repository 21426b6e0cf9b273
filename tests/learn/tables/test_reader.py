import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyrepro import datasets, read_table

CLEAN = "île,bill mm,mass,species\nDream,39.1,3750,Adélie\nBiscoe,46.5,5200,Gentoo\n,,950,Adélie\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = pd.DataFrame(
    {
        "île": pd.Categorical(["Dream", "Biscoe", None]),
        "bill mm": [39.1, 46.5, np.nan],
        "mass": [3750, 5200, 950],
        "species": pd.Categorical(["Adélie", "Gentoo", "Adélie"]),
    }
)
SAME = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "separate accent": CLEAN.replace("é", "e\u0301", 1),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "title": f"Penguins, 2009\n\n{CLEAN}",
    "title that is a column's name": f"species;;;\n;;;\n{GERMAN}",
    "title with quotes": f'"Palmer" penguins\n{CLEAN}',
    "group names": f"where,size,,\n{CLEAN}",
    "separator line": f"sep=;\n{GERMAN}",
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "repeated header": CLEAN.replace("Biscoe", f"{HEADER}\nBiscoe"),
    "thousands commas": CLEAN.replace("3750", '"3,750"').replace("5200", '"5,200"'),
    "thousands points": GERMAN.replace("3750", "3.750").replace("5200", "5.200"),
    "thousands spaces": GERMAN.replace("3750", "3\u00a0750,0"),
    "quoted decimal commas": CLEAN.replace("39.1", '"39,1"').replace("46.5", '"46,5"'),
    "exponent": GERMAN.replace("39,1", "3,91E+01"),
    "missing mark": CLEAN.replace(",,950", ",n/a,950"),
}
REFUSED = {
    CLEAN.replace("5200", "heavy"): r"line 3: column 'mass'.*'heavy'.*--text",
    CLEAN.replace("5200", "#DIV/0!"): r"line 3.*#DIV/0!",
    CLEAN.replace("5200", "inf"): r"line 3.*'inf'",
    CLEAN.replace("5200", "52_00"): r"line 3.*'52_00'",
    CLEAN.replace("0,", "0 g,"): r"line 2.*'3750 g'",
    f"Title\n\n{HEADER}\n,mm,g,\n{BODY}": r"line 4.*'mm'",
    f"{CLEAN}Total,85.6,9900,\n": r"line 5 holds totals",
    "species;x\n" + "".join(f"a;{x},5\n" for x in range(10)) + "Yhteensä;50\n": "line 12 holds",
    CLEAN.replace("39.1", "39,1"): r"line 2: the header has 4 cells, but this line has 5",
    CLEAN[:-9]: r"line 4: the header has 4 cells, but this line has 3",
    CLEAN.replace("Gentoo", '"Gentoo'): r"line 3: a quote",
    CLEAN.replace("mass", "species"): r"2 columns named 'species'",
    CLEAN.replace("species", "kind"): r"no column 'species'. Its columns are 'île', 'bill mm'",
    "mass;species\n3.750;a\n950;b\n": r"line 2: '3.750'.*3.750 or 3750.*--decimal",
    'mass,species\n950,a\n"3,750",b\n': r"line 3: '3,750'.*--decimal",
    "1,2,a\n3,4,b\n": "no header",
    HEADER: "no rows below its header",
    "": "is empty",
    "\n ,\n": "is empty|no rows",
    b"\x89PNG\r\n\x1a\n" + bytes(range(256)): "not a text file",
}


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("columns", [["species"], None])
@pytest.mark.parametrize("form", SAME)
def test_each_form_of_a_file_gives_the_same_table(write, form, columns):
    pd.testing.assert_frame_equal(read_table(write(SAME[form]), columns), EXPECTED)


@pytest.mark.parametrize(("content", "message"), REFUSED.items(), ids=range(len(REFUSED)))
def test_a_faulty_or_ambiguous_file_gets_its_cause(write, content, message):
    with pytest.raises(ValueError, match=message):
        read_table(write(content), ["species"])


@pytest.mark.parametrize("name", ["penguins", "concrete"])
def test_a_clean_file_reads_as_in_pandas(name):
    expected = pd.read_csv(datasets.path(name))
    table = read_table(datasets.path(name))
    pd.testing.assert_frame_equal(table.astype(expected.dtypes), expected, rtol=1e-15)


def test_columns_take_the_spelling_that_was_asked_for(write):
    table = read_table(write(CLEAN), ["Bill_MM", "SPECIES"])
    assert list(table) == ["île", "Bill_MM", "mass", "SPECIES"]
    assert read_table(write("v,V\n1,2\n"), ["V"])["V"].tolist() == [2]


@pytest.mark.parametrize(
    "labels",
    [
        ["NA", "EU", "None"],
        ["None", "None", "NA"],
        ["007", "7", "010"],
        ["+", "-", "?"],
        ["Partial", "Annular", "Total"],
        ["12345678901234567890", "12345678901234567891"],
        ["1", "2", "3", "more"] * 10,
    ],
)
def test_labels_survive(write, labels):
    path = write("x,label\n" + "".join(f"1,{label}\n" for label in labels))
    assert read_table(path)["label"].tolist() == labels


def test_a_column_that_doubles_is_not_taken_for_totals(write):
    path = write("size,label\n" + "".join(f"{2**power},a\n" for power in range(20)))
    assert read_table(path)["size"].iloc[-1] == 2**19


def test_options_settle_what_is_ambiguous(write):
    path = write("x;y\n1,234;1\n2;b\n")
    assert read_table(path, decimal=",", text=["y"]).values.tolist() == [[1.234, "1"], [2, "b"]]
    assert read_table(path, decimal=".", text=["y"])["x"].tolist() == [1234, 2]
    assert list(read_table(write("x,вид\n1,a\n".encode("cp1251")), encoding="cp1251")) == [
        "x",
        "вид",
    ]


@pytest.mark.parametrize("columns", [["x"], None])
def test_one_column_with_decimal_commas(write, columns):
    assert read_table(write("x\n1,5\n2\n−3,25\n"), columns)["x"].tolist() == [1.5, 2, -3.25]


def test_a_workbook_with_notes_a_title_and_an_offset(tmp_path):
    rows = [
        ["Penguins"],
        [],
        [None, *HEADER.split(",")],
        [None, "Dream", 39.1, "3750", "Adélie", None, "checked"],
        [None] * 6 + ["twice"],
        [None, "Biscoe", "46,5", 5200, "Gentoo"],
        [None, None, None, 950, "Adélie"],
    ]
    path = workbook(tmp_path / "a.XLSX", notes=[["species"], ["are named in Latin"]], data=rows)
    pd.testing.assert_frame_equal(read_table(path, ["species"]), EXPECTED)


def test_a_workbooks_numbers_are_clear_but_its_text_may_not_be(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["x", "y"], [1.234, "2,5"]])
    assert read_table(path).values.tolist() == [[1.234, 2.5]]
    with pytest.raises(ValueError, match=r"row 2: '3.700'"):
        read_table(workbook(path, data=[["x", "y"], [1.5, "3.700"]]))


def test_two_worksheets_that_fit_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", old=[["x", "y"], [1, 2]], new=[["x", "z"], [3, 4]])
    assert read_table(path, ["z"])["x"].tolist() == [3]
    assert read_table(path, ["x"], sheet="new")["x"].tolist() == [3]
    with pytest.raises(ValueError, match=r"'old', 'new'.*--sheet"):
        read_table(path, ["x"])


def test_files_that_cannot_be_read(tmp_path):
    for name in ("a.xlsx", "a.xls"):
        (tmp_path / name).write_text(CLEAN, encoding="utf-8")
    causes = {"a.xlsx": "damaged", "a.xls": "save it as xlsx", "b.csv": "not exist", "": "not a"}
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=cause):
            read_table(tmp_path / name)


@pytest.mark.parametrize("limit", ["rows.MAX_BYTES", "sheet.MAX_CELLS", "sheet.MAX_COLUMNS"])
def test_limits(write, monkeypatch, limit):
    monkeypatch.setattr(f"fuzzyrepro.learn.tables.{limit}", 3)
    with pytest.raises(ValueError, match="limited to 3"):
        read_table(write(CLEAN))


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    path = workbook(tmp_path / "a.xlsx", data=[["x"]] + [[1]] * 500)
    monkeypatch.setattr("fuzzyrepro.learn.tables.rows.MAX_BYTES", path.stat().st_size)
    with pytest.raises(ValueError, match="unpacked"):
        read_table(path)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    rows=st.lists(
        st.tuples(st.floats(-1e9, 1e9), st.text('ab,;"é|', max_size=5).map("k{}".format)),
        min_size=1,
        max_size=8,
    ),
    form=st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ","), (",", ",")]),
)
def test_what_was_written_is_read_back(tmp_path_factory, rows, form):
    separator, mark = form
    rows = [(0.5, "first"), *rows]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        spelled = [(repr(x).replace(".", mark), word) for x, word in rows]
        csv.writer(file, delimiter=separator).writerows([("x", "word"), *spelled])
    assert list(read_table(path).itertuples(index=False, name=None)) == rows
