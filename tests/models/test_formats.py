"""The exports against the real programs, and the readers against files of other hands."""

import ctypes
import random
import re
import shutil
import subprocess
from math import inf
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fuzzyrepro import FuzzyRuleClassifier, TakagiSugeno, load
from fuzzyrepro.cli import main
from fuzzyrepro.models.formats.system import System
from fuzzyrepro.models.words import Formula, Input, Rule, partition

pytestmark = pytest.mark.filterwarnings("ignore:.*The format has")
SAVED = Path(__file__).parents[1] / "learn" / "models"

FLL = """Engine: tipper
description: written by hand
InputVariable: service
  enabled: true
  range: 0 10
  lock-range: true
  term: poor Ramp 5 0
  term: good Triangle 0 5 10  # the usual
  term: great Trapezoid 5 9 inf inf
InputVariable: food
  range: 0 10
  term: bad Rectangle 0 4
  term: fine Ramp 2 8
OutputVariable: tip
  range: 0 30
  aggregation: none
  defuzzifier: WeightedAverage Automatic
  default: 12
  lock-previous: false
  term: cheap Constant 5
  term: fair Linear 1 0.5 4
RuleBlock: all
  conjunction: AlgebraicProduct
  disjunction: Maximum
  implication: none
  activation: General
  rule: if service is poor then tip is cheap
  rule: if service is good and food is bad then tip is cheap with 0.5
  rule: if (service is great) and food is fine then tip is fair
"""
FIS = """[System]
Name='tipper'
Type='sugeno'
Version=2.0
NumInputs=2
NumOutputs=1
NumRules=3
AndMethod='prod'
OrMethod='probor'
ImpMethod='prod'
AggMethod='sum'
DefuzzMethod='wtaver'

[Input1]
Name='service'
Range=[0 10]
NumMFs=2
MF1='poor':'trimf',[-8 0 8]
MF2='good':'trapmf',[2 7 10 14]

[Input2]
Name='food'
Range=[0 10]
NumMFs=1
MF1='fine':'trimf',[1 9 12]

[Output1]
Name='tip'
Range=[0 30]
NumMFs=2
MF1='cheap':'constant',[5]
MF2='fair':'linear',[1 0.5 4]

[Rules]
1 0, 1 (1) : 1
2 0, 1 (0.25) : 1
2 1, 2 (1) : 1
"""


def run(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if "package fuzzy-logic-toolkit is not installed" in done.stderr:
        pytest.skip("Octave's fuzzy logic toolkit is not installed")
    assert done.returncode == 0, done.stderr
    return done.stdout


def fuzzylite(file, x):
    data, out = file.with_suffix(".in"), file.with_suffix(".fld")
    np.savetxt(data, x)
    options = "-of", "fld", "-decimals", "14", "-dheader", "false", "-dinputs", "false"
    said = run("fuzzylite", "-i", file, "-if", file.suffix[1:], "-o", out, "-d", data, *options)
    assert not said
    return np.loadtxt(out)


def octave(file, x):
    data, out = file.with_suffix(".in"), file.with_suffix(".out")
    np.savetxt(data, x)
    script = f"y = evalfis(load('{data}'), readfis('{file}')); save -ascii -double '{out}' y"
    run("octave-cli", "--norc", "--eval", f"pkg load fuzzy-logic-toolkit; {script}")
    return np.loadtxt(out)


def compiled(file, x):
    strict = "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2"
    run("cc", *strict, "-shared", "-fPIC", file, "-o", file.with_suffix(".so"))
    predict = ctypes.CDLL(str(file.with_suffix(".so"))).predict
    predict.argtypes, predict.restype = [np.ctypeslib.ndpointer(float)], ctypes.c_double
    return np.array([predict(row.copy()) for row in np.asarray(x, float)])


PROGRAMS = pytest.mark.parametrize(
    ("suffix", "program"),
    [("fll", fuzzylite), ("fis", octave), ("fis", fuzzylite), ("c", compiled)],
)


def as_told(inputs, rows, suffix):
    """Do what an export's warning leaves to its user."""
    columns = []
    for item in inputs:
        cells = rows[item.column]
        values = cells.map(item.table).fillna(item.other) if item.table else cells
        values = values.clip(*item.limits) if suffix == "fis" or item.is_flag else values
        columns.append(values.mask(cells.isna(), item.fill).fillna(item.range[0]))
    return np.column_stack(columns)


@PROGRAMS
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_other_programs_predict_the_same(suffix, program, seed, random_model, tmp_path):
    (model, rows), file = random_model(seed), tmp_path / f"m.{suffix}"
    model.export(file)
    if suffix == "fis":  # Octave refuses rows beyond the range, or for which no rule fires
        rows = rows[model.activations(rows).any(axis=1) & ~(rows["age"].abs() > 6)]
    x = model.matrix(rows) if suffix == "c" else as_told(model.description.inputs, rows, suffix)
    y = program(file, x)
    assert len(rows) > 20
    assert_allclose(y.clip(-6, 7) if suffix == "fis" else y, model.predict(rows), atol=1e-9, rtol=0)


@PROGRAMS
def test_they_agree_on_the_papers_form_and_on_upright_sides(suffix, program, tmp_path):
    rng = np.random.default_rng(0)
    a, slopes = rng.random((2, 5, 2))
    paper = TakagiSugeno(a, 2 + rng.random((5, 2)), rng.random(5), slopes)
    sets = {"x": {"a": (0, 0, 0.5, 0.5), "b": (0.25, 0.25, inf, inf)}, "z": {"c": (0, 1, 2)}}
    steps = TakagiSugeno.from_rules(sets, ["IF x is a THEN y = 1", "IF x is b THEN y = 2 + z"])
    for name, model, x in ("a", paper, rng.random((40, 2))), ("b", steps, rng.random((40, 2)) / 2):
        model.export(file := tmp_path / f"{name}.{suffix}")
        assert_allclose(program(file, x), model.predict(x), atol=1e-9, rtol=0)


def classifier_of_districts():
    """Rules on a table of shares and on a flag, and rows with an unseen and a missing district."""
    rng = np.random.default_rng(0)
    district, flag = rng.integers(40, size=800), rng.integers(2, size=800)
    X = pd.DataFrame({"district": [f"d{i}" for i in district], "flag": flag})
    model = FuzzyRuleClassifier().fit(X, district / 40 + flag / 3 + rng.random(800) / 2 > 0.9)
    assert "district's share of True" in model.partitions_
    X.loc[:1, "district"] = "elsewhere", None
    return model, X[:30]


@PROGRAMS
@pytest.mark.parametrize("name", ["gaps_classifier", "gaps_order_1", "districts"])
def test_they_agree_with_both_estimators(suffix, program, name, tmp_path):
    if name == "districts":
        model, rows = classifier_of_districts()
    else:
        model = load(SAVED / f"{name}.json")
        rows = pd.read_csv(SAVED / "gaps_rows.csv").drop([1, 2, 6])  # not the far values
    file = tmp_path / f"m.{suffix}"
    model.export(file)
    if suffix == "c":
        y, predicted = program(file, model.columns_.encode(rows)), model.predict(rows)
        if hasattr(model, "classes_"):
            predicted = np.searchsorted(model.classes_, predicted)
    else:
        inputs = model._system().inputs
        by_name = {item.name: item for item in inputs}
        copies = re.findall(r'"name": "([^"]+) \d"', file.read_text(encoding="utf-8"))
        y = program(file, as_told([*inputs, *map(by_name.get, copies)], rows, suffix))
        predicted = getattr(model, "decision_function", model.predict)(rows)
        y = y[:, 1] - y[:, 0] if name == "districts" else y  # of two classes
    assert_allclose(y, predicted, atol=1e-9, rtol=0)


@pytest.mark.parametrize("suffix", ["fll", "fis"])
@pytest.mark.parametrize("seed", range(6))
def test_an_export_loads_as_the_model_that_it_was(suffix, seed, random_model, tmp_path):
    model, rows = random_model(seed)
    model.export(tmp_path / f"m.{suffix}")
    again = load(tmp_path / f"m.{suffix}")
    assert_allclose(again.predict(rows), model.predict(rows), atol=1e-12)
    assert again.description.inputs[0] == model.description.inputs[0]
    first = again.description.rules[0]
    assert (first.conditions, first.name) == ({"depth": ("low", "medium")}, "so so")
    assert again.description.inputs[-1] == model.description.inputs[-1]


def test_a_warning_names_what_a_format_cannot_hold(random_model, tmp_path, recwarn):
    model = random_model(2)[0]
    with pytest.warns(match='fill for "depth".*table for "soil".*else 0, for "\\[age is missing'):
        model.export(tmp_path / "m.fll")
    with pytest.warns(match='no limits: hold "depth", "crop"'):
        model.export(tmp_path / "m.fis")
    model.export(tmp_path / "m.c")
    for suffix in ("fll", "fis"):
        TakagiSugeno([0], [1], [1]).export(tmp_path / f"m.{suffix}")
    assert not recwarn
    with pytest.raises(ValueError, match=r"must end in \.fll, \.fis, \.c"):
        model.export(tmp_path / "m.json")


ODD_NAMES = [
    "*/ x\n#error\\",
    "is",
    "min",
    "a b",
    "a_b",
    "a'b",
    "温度",
    "湿度",
    "2 # %",
    "??/",
    "x1",
]


@PROGRAMS
def test_names_stay_text(suffix, program, tmp_path):
    sets = partition({word: k / 10 for k, word in enumerate(ODD_NAMES)})
    inputs = [Input(name, sets) for name in ODD_NAMES]
    rules = [Rule({n: n}, Formula(k, {n: 1}), name=n) for k, n in enumerate(ODD_NAMES)]
    model = TakagiSugeno.from_rules(inputs, [*rules, Rule({}, Formula())], output="a b")
    model.export(file := tmp_path / f"m.{suffix}")
    x = np.random.default_rng(0).random((10, len(inputs)))
    assert_allclose(program(file, x), model.predict(x), atol=1e-9, rtol=0)
    assert suffix == "c" or str(load(file)) == str(model)


def written(tmp_path, text, old="", new=""):
    assert old in text
    file = tmp_path / ("m.fll" if text is FLL else "m.fis")
    file.write_bytes(text.replace(old, new, 1).encode())
    return file


@pytest.mark.parametrize(("text", "program"), [(FLL, fuzzylite), (FIS, octave)], ids=["fll", "fis"])
def test_a_file_of_another_hand_means_what_its_program_says(text, program, tmp_path):
    file, x = written(tmp_path, text), np.random.default_rng(0).uniform(0, 10, (60, 2))
    x = x * 1.4 - 2 if text is FLL else x
    model = load(file)
    assert str(model.sentences[0]) == "IF service is poor THEN tip = 5 (cheap)"
    file.with_stem("windows").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load(file.with_stem("windows")).description == model.description
    assert_allclose(model.predict(x), program(file, x), atol=1e-9, rtol=0)


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (FLL, "WeightedAverage Automatic", "Centroid 100", "17: a Mamdani system"),
        (FLL, "Constant 5", "Triangle 0 5 9", "20: a Mamdani output"),
        (FLL, "WeightedAverage Automatic", "WeightedSum", "17: 'defuzzifier: WeightedSum' is not"),
        (FLL, "Ramp 5 0", "Gaussian 0 1", "7: the term 'Gaussian' is not"),
        (FLL, "Ramp 5 0", "Ramp 5 0 0.5", "7: a Ramp of height 0.5"),
        (FLL, "Constant 5", "Function service^2", "20: the term 'Function'"),
        (FLL, "AlgebraicProduct", "Minimum", "28: 'conjunction: Minimum' is not"),
        (FLL, "General", "Highest 1", "26: 'activation: Highest 1'"),
        (FLL, "enabled: true", "enabled: false", "4: 'enabled: false'"),
        (FLL, "previous: false", "previous: true", "19: 'lock-previous: true'"),
        (FLL, "aggregation: none", "aggregation: Maximum", "16: 'aggregation: Maximum'"),
        (FLL, "good and", "good or", "28: 'or' is not"),
        (FLL, "is poor", "is very poor", "27: the hedge 'very'"),
        (FLL, "is poor", "is not poor", "27: the hedge 'not'"),
        (FLL, "food is bad", "service is poor", "28: a rule that asks about one input twice"),
        (FLL, "RuleBlock", "OutputVariable: z\nRuleBlock", "22: a second output, 'z',"),
        (FLL, "is poor", "is pour", "27: there is no term 'pour', only poor, good, great"),
        (FLL, "0 5 10", "0 15 10", "8: the set 'good' of 'service' must ascend"),
        (FLL, "0 5 10", "0 5,5 10", "8: '5,5' is not a number"),
        (FLL, "1 0.5 4", "1 4", "21: 'fair' needs a slope for each input"),
        (FLL, "lock-range", "lockrange", "6: 'lockrange: true' is not a setting"),
        (FLL, "description:", "# fuzzyrepro: food {", "2: JSON is malformed"),
        (FLL, "Engine", "\n" * 2_000_001, "2000002: a file of rules is limited"),
        (FLL, "Engine", "\n" * 60_000, "50001: a file is limited"),
        (FIS, "sugeno", "mamdani", "3: a Mamdani system"),
        (FIS, "wtaver", "wtsum", "12: the DefuzzMethod 'wtsum'"),
        (FIS, "'prod'", "'min'", "37: the AndMethod 'min'"),
        (FIS, "trimf", "gaussmf", "18: a set of type 'gaussmf'"),
        (FIS, "2 1, 2 (1) : 1", "2 1, 2 (1) : 2", "37: a rule with OR"),
        (FIS, "2 1, 2", "-2 1, 2", "37: NOT or a hedge"),
        (FIS, "2 1, 2", "3 1, 2", "37: 'service' has no term 3"),
        (FIS, "2 1, 2 (1) : 1", "", "7: NumRules is 3, but the file has 2"),
        (FIS, "NumMFs=2", "NumMFs=99999999999", "17: NumMFs is 99999999999"),
        (FIS, "Range=[0 10]", "", r"14: \[Input1\] lacks Range"),
    ],
    ids=lambda value: re.sub(r"\W", "", value[:12]),
)
def test_anything_else_is_refused_by_name_and_line(text, old, new, message, tmp_path):
    with pytest.raises(ValueError, match=f"m.f.., line {message}"):
        load(written(tmp_path, text, old, new))


@pytest.mark.parametrize("suffix", ["fll", "fis"])
def test_a_damaged_file_is_refused_with_its_line_or_gives_a_working_model(
    suffix, random_model, tmp_path
):
    rng, file, opened = random.Random(0), tmp_path / f"m.{suffix}", 0
    random_model(1)[0].export(file)
    sources = [file.read_bytes(), (FLL if suffix == "fll" else FIS).encode()]
    junk = [b"", b"nan", b"-inf", b"1e308", b"0", b"-1", b"\n", b"\xff", b"\0", b"[" * 999, b"is"]
    for _ in range(600):
        source = rng.choice(sources)
        parts = re.split(rng.choice([rb"(\n)", rb"(\W)", rb"([ \[\]])"]), source)
        for _ in range(rng.randint(1, 2)):
            parts[rng.randrange(len(parts))] = rng.choice(rng.choice([junk, parts]))
        file.write_bytes(b"".join(parts)[: rng.choice([None, None, rng.randrange(len(source))])])
        try:
            model = load(file)
        except ValueError as error:
            assert re.match(rf"{re.escape(str(file))}, line \d+: ", str(error))
            continue
        opened += 1
        assert np.isfinite(model.predict(np.ones(model.inputs), otherwise=0)).all()
        assert str(model) and System.of(model.description)
    assert 40 < opened < 400


def test_the_command_exports_and_spares_an_edited_file(tmp_path, capsys):
    saved, file = str(SAVED / "weighted_regressor.json"), tmp_path / "m.fll"
    assert main(["export", saved, str(file)]) == main(["export", saved, str(file)]) == 0
    assert 'pass the fill for "bill_length_mm"' in capsys.readouterr().err
    assert main(["predict", str(file), str(SAVED / "rows.csv")]) == 0
    predicted = np.array(capsys.readouterr().out.split()[1:], float)
    assert_allclose(predicted, pd.read_csv(SAVED / "rows.csv")["weighted_regressor"])
    file.write_bytes(edited := file.read_bytes().replace(b"with 1.669", b"with 2"))
    assert main(["export", saved, str(file)]) == 1
    assert "--force" in capsys.readouterr().err
    assert file.read_bytes() == edited
    assert main(["export", saved, str(file), "--force"]) == 0
