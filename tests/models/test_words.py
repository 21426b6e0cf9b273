import copy
import io
import json
import pickle
import re
from math import inf

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal

from fuzzyrepro import TakagiSugeno, load
from fuzzyrepro.models.words import Formula, Input, Rule

SETS = {"room": {"cool": 18, "mild": 22, "hot": 28}, "air": {"dry": 30, "damp": 70}}
RULES = """
    IF room is cool to mild THEN fan = 0
    if room is hot and air is dry then fan = 40
    IF room is hot AND air is damp THEN fan = 2 * room - 10 + air WITH weight 3
"""
FAN = TakagiSugeno.from_rules(SETS, RULES)


def test_by_hand():
    # At 25 the room is half mild and half hot; at 40 the air is 3/4 dry.
    assert FAN.activations([25, 40]).tolist() == [[0.5, 0.375, 0.125]]
    assert FAN.rule_outputs([25, 40]).tolist() == [[0, 40, 80]]
    assert FAN.predict([25, 40]) == pytest.approx((0.375 * 40 + 0.375 * 80) / 1.25)
    assert FAN.predict(pd.DataFrame({"air": [0, 0], "x": "?", "room": [-50, 50]})).tolist() == [
        0,
        40,
    ]


def test_it_prints_as_it_was_written():
    assert str(FAN).splitlines()[:5] == [
        "1. IF room is cool to mild THEN fan = 0",
        "2. IF room is hot AND air is dry THEN fan = 40",
        "3. IF room is hot AND air is damp THEN fan = -10 + 2 * room + 1 * air WITH weight 3",
        "room: cool up to 18, mild at 22, hot from 28",
        "air: dry up to 30, damp from 70",
    ]
    assert TakagiSugeno.from_rules(SETS, map(str, FAN.sentences)).description == FAN.description


@pytest.mark.parametrize(
    ("corners", "x", "degrees"),
    [
        ((0, 49, 50, 99), [0, 24.5, 49, 50, 99, 100], [0, 0.5, 1, 1, 0, 0]),  # 49 * (1 / 49) < 1
        ((1, 1, 2, 2), [np.nextafter(1, 0), 1, 2, np.nextafter(2, 3)], [0, 1, 1, 0]),
        ((None, None, 0, 4), [-1e300, 1, 4, 1e300], [1, 0.75, 0, 0]),
        ((0, 4, inf), [-1e300, 1, 1e300], [0, 0.25, 1]),
    ],
)
def test_sets(corners, x, degrees):
    model = TakagiSugeno.from_rules({"x": {"so": corners}}, "IF x is so THEN y = 7", otherwise=-1)
    assert model.activations(x)[:, 0].tolist() == pytest.approx(degrees, abs=0, rel=1e-15)
    assert model.predict(x).tolist() == [7 if degree else -1 for degree in degrees]
    assert "-1 if no rule fires" in str(model)


def from_json(model, row):
    """Follow the reference page, knowing nothing but the file."""

    def held(value, limits):
        low, high = limits
        return min(max(value, -inf if low is None else low), inf if high is None else high)

    def value(name):
        item = inputs[name]
        if pd.isna(cell := row[item["column"]]):
            return item["fill"]
        return (
            item["table"].get(cell, item["other"]) if item["table"] else held(cell, item["limits"])
        )

    def degree(name, words):
        first, last = [words, words] if isinstance(words, str) else words
        (a, b, _, _), (_, _, c, d) = inputs[name]["sets"][first], inputs[name]["sets"][last]
        x = value(name)
        if b is not None and x < b:
            return 0 if x <= a else (x - a) / (b - a)
        if c is not None and x > c:
            return 0 if x >= d else (d - x) / (d - c)
        return 1

    def total(formula):
        return formula["constant"] + sum(s * value(n) for n, s in formula["slopes"].items())

    inputs, rules = {item["name"]: item for item in model["inputs"]}, model["rules"]
    firing = [r["weight"] * np.prod([degree(*c) for c in r["conditions"].items()]) for r in rules]
    if not any(firing):
        return held(model["otherwise"], model["limits"])
    average = np.average([total(rule["formula"]) for rule in rules], weights=firing)
    return held(total(model["shared"]) + average, model["limits"])


@pytest.mark.parametrize("seed", range(12))
def test_the_file_alone_gives_the_prediction(seed, random_model, tmp_path):
    model, rows = random_model(seed)
    model.save(tmp_path / "m.json")
    stored = json.loads((tmp_path / "m.json").read_bytes(), parse_constant=pytest.fail)["model"]
    expected = [from_json(stored, row) for _, row in rows.iterrows()]
    assert_allclose(model.predict(rows), expected, atol=1e-12)
    assert load(tmp_path / "m.json").description == model.description
    many = np.tile(model.matrix(rows), (20, 1))  # more than a block
    assert_array_equal(model.predict(many), np.tile(model.predict(rows), 20))


def from_text(text, row):
    """Work a printed model on one row, knowing nothing but the text."""
    text = text.replace("\n   ", " ")

    def about(name, pattern, default=()):
        line = re.search(rf"^{name}: .*", text, re.M)
        found = re.search(pattern, line[0])
        return [float(number) for number in found.groups()] if found else default

    def held(name, number):
        return np.clip(number, *about(name, r"held in (\S+) to ([^;]+)", (-inf, inf)))

    def value(name):
        if pd.isna(row[name]):
            return about(name, r"if missing (\S+)")[0]
        if isinstance(row[name], str):
            return about(name, rf"{row[name]} = ([^,;]+)", about(name, r"other = ([^,;]+)"))[0]
        return held(name, row[name])

    def degree(statement):
        name, words = statement.split(" is ")
        if (word := words.removeprefix("not ")) == "missing" or '"' in word:
            holds = pd.isna(row[name]) if word == "missing" else f'"{row[name]}"' == word
            return float(holds == (word == words))
        line = re.search(rf"^{name}: .*", text, re.M)[0]
        if shape := re.search(rf"{words} \((.*?)\)", line):
            corners = np.array(shape[1].split(","), float).clip(-1e9, 1e9)
            heights = [0, *[1] * (len(corners) - 2), 0] if corners[0] > -1e9 else [1] * 4
            return np.interp(value(name), corners, heights)
        tops = re.findall(r"(\w+) (?:up to|at|from) ([^,;]+)", line)
        heights = [word in words.split(" to ") for word, _ in tops]
        return np.interp(value(name), [float(top) for _, top in tops], heights)

    def total(formula):
        formula = re.sub(r"\[(.*?)\]", lambda flag: str(degree(flag[1])), formula)
        return eval(re.sub(r"depth|age|soil", lambda name: str(value(name[0])), formula))

    firing, outputs = [], []
    rule = r"\d\. (?:IF (.*) THEN|ALWAYS) (?:add|crop =) (.*?)(?: \(.*\))?(?: WITH weight (.*))?$"
    for premise, formula, weight in re.findall(rule, text, re.M):
        firing.append(
            np.prod([degree(c) for c in premise.split(" AND ") if c]) * float(weight or 1)
        )
        outputs.append(total(formula))
    if not any(firing):
        return about("crop", r"(\S+) if no rule fires")[0]
    shared = re.match(r"crop = (.*) \+ the rules' average", text)
    return held("crop", total(shared[1] if shared else "0") + np.average(outputs, weights=firing))


@pytest.mark.parametrize("seed", range(12))
def test_the_print_alone_gives_the_prediction(seed, random_model):
    model, rows = random_model(seed)
    expected = [from_text(str(model), row) for _, row in rows.iterrows()]
    assert_allclose(model.predict(rows), expected, atol=1e-9)


def test_the_papers_form_has_words_too(tmp_path):
    rng = np.random.default_rng(0)
    widths = np.where(rng.random((6, 2)) < 0.2, inf, 1.0)
    a, slopes = rng.random((2, 6, 2))
    model, x = (
        TakagiSugeno(a, widths, rng.random(6), slopes, 1 + rng.random(6)),
        rng.random((50, 2)),
    )
    model.save(tmp_path / "m.json")
    again = load(tmp_path / "m.json")
    assert_allclose(again.predict(x), model.predict(x), atol=1e-13)
    assert_allclose(again.rule_outputs(x), model.rule_outputs(x), atol=1e-13)
    assert str(again) == str(model)
    assert_array_equal(again.predict(pd.DataFrame(x, columns=["b", "a"])), again.predict(x))


def test_a_column_of_unknown_categories_is_pointed_out(random_model):
    model, rows = random_model(1)
    with pytest.warns(match="'soil' has none of the model's categories"):
        model.predict(rows.assign(soil=rows["soil"].str.upper()))


def test_dates_print_and_read_as_dates():
    day = Input("day", {"early": (None, None, 2000, 1970 + 18445 / 365.2425)}, dates=True)
    model = TakagiSugeno.from_rules([day], "IF day is early THEN y = 1 * day")
    assert "2020-07-02)" in str(model)
    when = pd.DataFrame({"day": pd.to_datetime(["2010-07-02"])})
    assert model.predict(when) == pytest.approx(2010.5, abs=0.002)


@pytest.mark.parametrize(
    "edit",
    [
        "paper.outputs += 0.2",
        "paper.centers[0] = 1",
        "paper.widths = [1]",
        "fan.weights[0] = 2",
        "fan.description = None",
        "fan.sets['room']['hot'] = (0, 1, 2, 3)",
        "fan.sets.pop('room')",
        "del fan.sentences[0]",
        "fan.description.rules[0].weight = 2",
        "fan.description.rules[2].formula.slopes.clear()",
    ],
)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_an_edit_in_place_is_refused(edit, clone):
    paper, fan = clone(TakagiSugeno([0], [1], [3])), clone(FAN)
    with pytest.raises((TypeError, ValueError, AttributeError)):
        exec(edit)
    assert (paper.predict(0), str(fan)) == (3, str(FAN))


@pytest.mark.parametrize(
    ("inputs", "rules", "message"),
    [
        (SETS, "IF room is warm THEN y = 1", "rule 1: 'room' has no set 'warm'.*cool, mild, hot"),
        (SETS, "IF door is open THEN y = 1", "'door is open' must be one of room, air"),
        (SETS, "IF room is hot AND door is open THEN y = 1", "no set 'hot AND door is open'"),
        (SETS, "IF room is hot AND room is mild THEN y = 1", "twice"),
        (SETS, "IF room is hot to cool THEN y = 1", "'hot' comes after 'cool'"),
        (SETS, "IF room is hot THEN y = room * air", "must be a sum"),
        (SETS, "IF room is hot THEN y = 1e999", "finite"),
        (SETS, "IF room is hot THEN y is high", "a rule reads like"),
        (SETS, "ALWAYS y = 1\nALWAYS z = 1", "rule 2: it sets 'z'"),
        (SETS, "ALWAYS y = 1 WITH weight 0", "weights must be above 0"),
        (SETS, [Rule({}, Formula(0, {"door": 1}))], "no input 'door'"),
        (SETS, [Rule({}, Formula(k), name="on") for k in (0, 1)], "two different formulas"),
        (SETS, "", "at least one rule"),
        ({"x": {"low": 2, "high": 1}}, "", "must ascend"),
        ({"x": {"low": (0, 1)}}, "", "the 3 corners"),
        ({"x": {"low": (0, np.nan, 1)}}, "", "finite"),
        ({"x": ["low", "high"]}, "", "dict"),
        ([Input("x"), Input("x")], "ALWAYS y = 1", "more than one input"),
    ],
)
def test_bad_models(inputs, rules, message):
    with pytest.raises(ValueError, match=message):
        TakagiSugeno.from_rules(inputs, rules)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([[20, 40], [20, np.nan]], "'air' has NaN in row 1"),
        ([[inf, 40]], "'room' has an infinite value"),
        ([[1, 2, 3]], r"shape \(rows, 2\)"),
        (pd.DataFrame({"room": [1]}), "one column for each of 'air'"),
        (pd.DataFrame({"room": [1], "air": ["dry"]}), "'air' must hold numbers"),
    ],
)
def test_bad_rows(x, message):
    with pytest.raises(ValueError, match=message):
        FAN.predict(x)


def test_the_plots_draw_the_model_and_keep_names_as_text(random_model):
    pyplot.switch_backend("agg")
    name = r"$\price{ $"
    odd = TakagiSugeno.from_rules({name: {name: 0, "b": 1}}, f"IF {name} is b THEN {name} = 1")
    for figure in (
        odd.plot_sets(),
        odd.plot_surface(),
        random_model(1)[0].plot_surface("soil", "age"),
    ):
        figure.savefig(io.BytesIO(), dpi=20)  # would fail on that name as mathematics
    room, fan = FAN.plot_surface("room", at={"air": 40}).axes[0].lines[0].get_data()
    assert_allclose(np.ravel(fan), FAN.predict(pd.DataFrame({"room": np.ravel(room), "air": 40})))
    assert [text.get_text() for text in FAN.plot_sets().axes[0].texts] == list(SETS["room"])
    pyplot.close("all")
