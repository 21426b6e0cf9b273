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
    "dashes for units": f"{HEADER}\n,-,-,\n{BODY}",
    "units": f"Title\n\n{HEADER}\n,mm,g/m2,\n{BODY}",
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
    f"Title\n\n{HEADER}\nDream,long,heavy,Gentoo\n{BODY}": r"line 4.*'long'",
    f"{HEADER}\n,,$5,\n{BODY}": r"line 2.*'\$5'",
    CLEAN.replace("39.1", "39,1"): r"line 2: the header has 4 cells, but this line has 5",
    CLEAN[:-9]: r"line 4: the header has 4 cells, but this line has 3",
    CLEAN.replace("Gentoo", '"Gentoo'): r"line 3: a quote",
    CLEAN.replace("mass", "species"): r"2 columns named 'species'",
    CLEAN.replace("species", "kind"): r"no column 'species'. Its columns are 'île', 'bill mm'",
    "mass;species\n3.750;a\n950;b\n": r"line 2.*'3.750'.*3.75 or 3750.*--decimal",
    'mass,species\n950,a\n"3,750",b\n': r"line 3.*'3,750'.*--decimal",
    "1,2,a\n3,4,b\n": "no header",
    CLEAN.replace("5200", "5%"): r"line 3.*'5%'",
    CLEAN.replace("Biscoe", "Biscoe, west").replace(",,950", ",950"): "line 3.*has 5",
    CLEAN.replace("Biscoe", "A heading\nBiscoe"): "line 3.*has 1",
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


@pytest.mark.filterwarnings("ignore:.*1252")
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
    with pytest.raises(ValueError, match=r"row 2.*'3.700'"):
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


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS"])
def test_limits(write, monkeypatch, limit):
    monkeypatch.setattr(f"fuzzyrepro.learn.tables.formats.{limit}", 3)
    with pytest.raises(ValueError, match="limited to 3"):
        read_table(write(CLEAN))


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    path = workbook(tmp_path / "a.xlsx", data=[["x"]] + [[1]] * 500)
    monkeypatch.setattr("fuzzyrepro.learn.tables.formats.MAX_BYTES", path.stat().st_size)
    with pytest.raises(ValueError, match="unpacked"):
        read_table(path)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("gap", [0, 1, 3])
def test_a_header_with_an_unnamed_column(write, tmp_path, suffix, gap):
    names = ["name", "score", "group"]
    rows = [[f"n{i}", i + 0.5, "abab"[i]] for i in range(4)]
    header, rows = [*names[:gap], None, *names[gap:]], [[*r[:gap], "z", *r[gap:]] for r in rows]
    path = workbook(tmp_path / "a.xlsx", data=[header, *rows])
    if suffix == "csv":
        path = write("\n".join(",".join(str(c or "") for c in row) for row in [header, *rows]))
    table = read_table(path)
    assert list(table) == [name or f"column {gap + 1}" for name in header]
    assert table.values.tolist() == rows


def test_years_are_names(write):
    table = read_table(write("country,2019,2020,2021\nPeru,1.5,2,3\nChad,4,5,6\n"))
    assert list(table) == ["country", "2019", "2020", "2021"]
    assert table["2019"].tolist() == [1.5, 4]


@pytest.mark.parametrize("body", [BODY, "red,small,4\nblue,large,\n", "red,small\nblue,large\n"])
def test_a_header_may_be_missing(write, body):
    with pytest.raises(ValueError, match="header is missing"):
        read_table(write(body), ["species"])


@pytest.mark.parametrize("columns", [["b"], None])
@pytest.mark.parametrize("separator", ",\t")
def test_row_names_as_r_writes_them(write, separator, columns):
    table = read_table(write("a,b\nr1,1,2\nr2,3,4\n".replace(",", separator)), columns)
    pd.testing.assert_frame_equal(table, pd.DataFrame({"a": [1, 3], "b": [2, 4]}, ["r1", "r2"]))


KEEL = """@relation birds
@attribute mass integer[1, 9]
@attribute bill real [0.5, 2.5]
@attribute Class{1, 2}
@inputs mass, bill
@outputs Class
@data
1, 0.5, 2
9, <null>, 1
3, 2.125, ?
"""
WEKA = """% Birds
@RELATION 'some birds'

@ATTRIBUTE\t'mass'\tNUMERIC
@ATTRIBUTE bill REAL
@ATTRIBUTE Class {1,2}
@DATA
1,0.5,'2'
% a comment
9,?,1
{0 3, 1 2.125, 2 ?}
"""


@pytest.mark.parametrize("content", [KEEL, WEKA, KEEL.replace("\n", "\r\n")])
def test_keel_and_arff(write, content):
    labels = pd.Categorical(["2", "1", None])
    expected = pd.DataFrame({"mass": [1, 9, 3], "bill": [0.5, np.nan, 2.125], "Class": labels})
    pd.testing.assert_frame_equal(read_table(write(content)), expected)
    with pytest.raises(ValueError, match=r"damaged ARFF.*line 8"):
        read_table(write(content.replace("1, 0.5", "1").replace("1,0.5", "1")))


@pytest.mark.parametrize("separator", ",;\t")
def test_one_column_does_not_settle_the_mark_of_another_against_it(write, separator):
    rows = ["choices|salary", '"1,2"|"52,000"', '"2,3"|"61,500"']
    path = write("\n".join(rows).replace("|", separator))
    with pytest.raises(ValueError, match=r"'52,000'.*--decimal"):
        read_table(path)
    assert read_table(path, decimal=".").values.tolist() == [["1,2", 52000], ["2,3", 61500]]


@pytest.mark.parametrize("counts", [[0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 0, 3], [1, 2, 3, 6]])
@pytest.mark.parametrize("labels", [("spring", "summer"), ("Total", "Total")])
def test_a_sum_by_chance_is_data(write, counts, labels):
    rows = [f"{labels[0]},{n}" for n in counts[:-1]] + [f"{labels[1]},{counts[-1]}"]
    assert read_table(write("\n".join(["season,n", *rows])))["n"].tolist() == counts


@pytest.mark.parametrize(
    ("above", "below", "notes"),
    [
        ("", "Total,3240,1600,\nSource: survey,,,", ["line 82: totals", "line 83: a note"]),
        ("", "\nMean,40.5,20.0,\nFrom our survey", ["line 83: totals", "line 84: a note"]),
        ("", "Sum,3240,1600,\nAverage,41,20,".replace("41", "40.5"), ["lines 82-83: totals"]),
        ("", ",,1600,", ["line 82: totals"]),
        ("Total,3240,1600,\n", "", ["line 2: totals"]),
        ("", "Yhteensä,3240,1600,", ["line 82: totals"]),
    ],
)
def test_totals_and_notes_are_left_out_and_listed(write, above, below, notes):
    rows = "".join(f"s{i % 7},{i + 1},{i / 2 + 0.25},{'ab'[i % 2]}\n" for i in range(80))
    clean = read_table(write(f"shop,n,y,kind\n{rows}"))
    with pytest.warns(UserWarning, match=".*".join(notes)):
        table = read_table(write(f"shop,n,y,kind\n{above}{rows}{below}"))
    pd.testing.assert_frame_equal(table, clean)
    with pytest.raises(ValueError, match="line 83 holds totals that"):
        read_table(write(f"shop,n,y,kind\nall so far,900,9,\n{rows}Total,3240,1600,"))


def test_a_code_page_is_right_or_named(write):
    path = write("town,n\nŁódź,1\n".encode("cp1250"))
    with pytest.warns(UserWarning, match="Windows-1252.*encoding"):
        read_table(path)
    assert read_table(path, encoding="cp1250")["town"].tolist() == ["Łódź"]
    assert list(read_table(write(CLEAN.encode("utf-8-sig")), encoding="utf-8")) == list(EXPECTED)


def test_merged_cells_errors_and_unsaved_formulas(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    for row in [["site", "y"], ["north", "a"], [None, "#N/A"], [None, "b"], [None, "a"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A4")
    book.save(path)
    expected = {"site": ["north"] * 3 + [None], "y": ["a", None, "b", "a"]}
    pd.testing.assert_frame_equal(read_table(path), pd.DataFrame(expected, dtype="category"))
    for value, message in [("=1+1", "B4: the formula has no saved value"), ("#REF!", "row 4.*REF")]:
        book.active["B4"] = value
        book.save(path)
        with pytest.raises(ValueError, match=message):
            read_table(path)


def test_a_row_of_marks_is_not_empty(write):
    assert len(read_table(write("x,y\n1,2\nNA,NA\n,\n3,4\n"))) == 3
    assert len(read_table(write("x\n1\nNA\n\n3\n"))) == 3


def test_percentages(write):
    assert read_table(write("p;q\n5%;a\n12,5 %;b\n0;c\n"))["p"].tolist() == [0.05, 0.125, 0]


@pytest.mark.parametrize(
    "codes",
    [
        ["250.0", "250.00", "008.45"],
        ["12345"] * 300 + ["01731"],
        [f"{i}.0" for i in range(300)] + ["250.00", "008.45"],
    ],
)
def test_codes_stay_text(write, codes):
    table = read_table(write("x,code\n" + "".join(f"1,{code}\n" for code in codes)))
    assert table["code"].tolist() == codes


@pytest.mark.filterwarnings("error")
def test_a_word_or_a_code_at_the_end_of_a_large_file(write):
    top = "x,y\n" + "1,2\n" * 600_000
    assert read_table(write(top + "1,02"))["y"].iloc[[0, -1]].tolist() == ["2", "02"]
    with pytest.raises(ValueError, match=r"line 600002.*'big'"):
        read_table(write(top + "big,2"))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("title", "end", "last"),
    [
        ("", "2.5,b", [2.5, "b"]),
        ("A title\n", "02,b", ["02", "b"]),
        ('"A title\nof two lines"\n', '2,"b\nc"', [2, "b c"]),
        ('a 5" title\n', "2,b\0c\n,\n", [2, "bc"]),
    ],
)
def test_a_file_so_large_that_pandas_reads_it_in_parts(write, newline, title, end, last):
    rows = f"1,{'a' * 600}\n" * 10_000
    table = read_table(write(f"{title}x,y\n{rows}{end}".replace("\n", newline).encode()), ["x"])
    assert table.shape == (10_001, 2)
    assert table.iloc[-1].tolist() == last


def test_what_comes_far_down_a_file_counts_too(write):
    top = "x\ty\n" + "950\t1\n" * 300
    with pytest.raises(ValueError, match=r"line 302.*'3.000'.*--decimal"):
        read_table(write(top + "3.000\t1"))
    with pytest.raises(ValueError, match=r"line 304.*'big'"):
        read_table(write(top + '"\n"\t1\nbig\t1'))


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", None])
def test_dates(write, tmp_path, form):
    days = pd.to_datetime(["2024-02-01", None, "2024-03-13"])
    frame, path = pd.DataFrame({"x": 1, "day": days}), tmp_path / "a.xlsx"
    if form:
        path = write(frame.to_csv(index=False, date_format=form))
    else:
        frame.to_excel(path, index=False)
    assert read_table(path)["day"].tolist() == days.tolist()


def test_a_spreadsheets_day_numbers_are_pointed_out(write):
    with pytest.warns(UserWarning, match="'Start date' seems to hold dates"):
        assert read_table(write("x,Start date\n1,45322\n")).iloc[0, 1] == 45322


def test_dates_that_may_mean_two_things_stay_text(write):
    assert read_table(write("x,day\n1,01/02/2024\n"))["day"].tolist() == ["01/02/2024"]


@pytest.mark.filterwarnings("ignore:.*(1252|totals)")
@pytest.mark.parametrize("seed", range(40))
def test_a_table_in_any_supported_form_reads_back_the_same(write, tmp_path, seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([12, 40, 260]))
    table = pd.DataFrame(
        {
            "size m": (rng.normal(size=n) * 10.0 ** rng.integers(1, 7)).round(2),
            "count": rng.integers(-50, 5000, n),
            "town": pd.Categorical(rng.choice(["Zürich", "a, b; c", 'the "Bay"', "NA"], n)),
            "code": pd.Categorical(rng.choice(["01731", "00210"], n)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(999, size=n), "D"),
        }
    ).iloc[:, rng.permutation(5)]
    table.loc[rng.integers(n), "size m"] = np.nan
    above = int(rng.integers(2)) * [["Our survey"], []]
    if seed % 5 == 0:
        rows = table.astype(object).where(table.notna(), None).values.tolist()
        path = workbook(tmp_path / "a.xlsx", data=[*above, list(table), *rows])
    else:
        text = "Our survey\n\n" * bool(above) + table.to_csv(
            index=False,
            sep=str(rng.choice(list(",;\t|"))),
            decimal=str(rng.choice(list(".,"))),
            na_rep=str(rng.choice(["", "NA", "?"])),
            quoting=int(rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])),
            lineterminator=str(rng.choice(["\n", "\r\n"])),
        )
        path = write(text.encode(str(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))))
    read = read_table(path)
    pd.testing.assert_frame_equal(read.astype({"day": table["day"].dtype}), table, rtol=1e-15)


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


def test_with_an_old_chardet_the_encoding_must_be_named(write, monkeypatch):
    monkeypatch.setattr("chardet.__version__", "5.2.0")
    with pytest.raises(ValueError, match="Name the encoding"):
        read_table(write(CLEAN))
    assert list(read_table(write(CLEAN), encoding="utf-8")) == list(EXPECTED)
