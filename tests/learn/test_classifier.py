import math
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from fuzzyrepro import FuzzyRuleClassifier, datasets, load

TEMP = pd.DataFrame({"temp": [0, 1, 2, 8, 9, 10]})
FEELS = ["cold"] * 3 + ["hot"] * 3


def totals_by_hand(text, row):
    """Work a printed model for one row, from the text alone."""

    def points(words):
        return {label: float(n) for label, n in (p.rsplit(" ", 1) for p in words.split(", "))}

    def degree(condition):
        name, term = condition.split(" is ")
        value = row[name]
        if "0 at" not in term:
            wanted = term.removeprefix("not ")
            equal = pd.isna(value) if wanted == "missing" else f'"{value}"' == wanted
            return float(equal != term.startswith("not "))
        zero = float(re.search(r"0 at ([-\d.]+)", term)[1])
        one = float(re.search(r"1 (?:from|up to) ([-\d.]+)", term)[1])
        if pd.isna(value):
            value = float(re.search(rf"\b{name} = ([-\d.]+)", text)[1])
        return min(1, max(0, (value - zero) / (one - zero)))

    totals = points(re.search(r"Base scores for \w+: (.*)", text)[1])
    for premise, scores in re.findall(r"IF (.*?)\s+THEN ([^\n]*)", text, re.DOTALL):
        firing = math.prod(map(degree, re.split(r"\s+AND ", premise)))
        for label, score in points(scores).items():
            totals[label] += firing * score
    return totals


def assert_text_is_the_model(model, X):
    text = str(model)
    totals = pd.DataFrame([totals_by_hand(text, row) for row in X.to_dict("records")])
    odds = np.exp(totals).to_numpy()
    assert totals.idxmax(axis=1).tolist() == model.predict(X).tolist()
    assert model.predict_proba(X) == pytest.approx(odds / odds.sum(axis=1)[:, None], abs=1e-12)


def mixed_table(seed, rows=300):
    """Numbers, text, booleans and gaps, each of which bears on the class."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.lognormal(size=rows),
            "age": np.where(rng.random(rows) < 0.25, np.nan, rng.normal(size=rows)),
            "colour": rng.choice(["red", "green", "missing", "blue", None], rows),
            "tame": rng.random(rows) < 0.5,
        }
    )
    odd = (X["colour"] != "missing") & X["tame"] & (X["size"] > 0.7)
    return X, np.select([X["age"].isna(), odd, X["age"] > 0], ["a", "b", "c"], "d")


@pytest.fixture(scope="module")
def vehicle():
    X, y = datasets.vehicle()
    return X, y, FuzzyRuleClassifier().fit(X, y)


@parametrize_with_checks([FuzzyRuleClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_pipelines_and_grid_searches():
    X, y = datasets.vehicle()
    pipeline = make_pipeline(StandardScaler(), FuzzyRuleClassifier())
    search = GridSearchCV(pipeline, {"fuzzyruleclassifier__max_rules": [1, 8]}, cv=2).fit(X, y)
    assert search.best_params_ == {"fuzzyruleclassifier__max_rules": 8}


def test_the_printed_rules_are_the_whole_model(vehicle):
    X, _, model = vehicle
    assert_text_is_the_model(model, X.iloc[:60].mask(np.eye(60, 18, dtype=bool)))


def test_the_smallest_example_reads_as_words():
    model = FuzzyRuleClassifier().fit(TEMP, FEELS)
    assert re.search(r"IF temp is [a-z ]*(high|low) \(.*\)\s+THEN (hot|cold) \+\d", str(model))
    assert_text_is_the_model(model, pd.DataFrame({"temp": [-1, 0, 2.5, 4, 6, 9, 1e6, np.nan]}))
    assert model.predict(TEMP).tolist() == FEELS


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 999))
def test_text_columns_and_gaps_are_learned_printed_and_saved(tmp_path_factory, seed):
    model = FuzzyRuleClassifier(random_state=seed).fit(*mixed_table(seed))
    X, y = mixed_table(seed + 1, rows=100)
    assert model.score(X, y) > 0.85
    X.loc[:5, "colour"], X.loc[3:8, "size"] = "purple", np.nan
    assert_text_is_the_model(model, X)
    model.save(path := tmp_path_factory.mktemp("model") / "m.json")
    assert str(load(path)) == str(model)
    assert np.array_equal(load(path).predict_proba(X), model.predict_proba(X))


def test_where_no_rule_fires_the_base_scores_answer():
    model = FuzzyRuleClassifier().fit(TEMP, FEELS)
    X = pd.DataFrame({"temp": [5, -1, 1e6]})
    assert model.predict(X).tolist()[1:] == ["cold", "hot"]
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert model.predict_proba(X)[0] == pytest.approx(0.5, abs=0.05)
    assert "no rule fired" in model.explain(X)["text"].tolist()


def test_a_row_alone_in_a_batch_and_after_loading(vehicle, tmp_path):
    X, _, model = vehicle
    model.save(tmp_path / "m.json")
    batch = model.predict_proba(X)
    assert np.array_equal(load(tmp_path / "m.json").predict_proba(X), batch)
    for i in (0, 263, 264, 845):
        assert np.array_equal(model.predict_proba(X.iloc[[i]])[0], batch[i])


def test_explain_adds_up_to_the_totals(vehicle):
    X, _, model = vehicle
    lines = model.explain(X.iloc[:20])
    sums = lines.groupby("row")[[f"adds to {label}" for label in model.classes_]].sum()
    assert sums.to_numpy() == pytest.approx(model.decision_function(X.iloc[:20]))
    fired = lines[lines["rule"] > 0]
    assert fired["text"].tolist() == [str(model.rules_[rule - 1]) for rule in fired["rule"]]


@pytest.mark.parametrize(("max_rules", "max_conditions"), [(1, 1), (25, 4), (500, 20)])
def test_degenerate_columns(max_rules, max_conditions):
    X = pd.DataFrame({"x1": [0, 0, 0, 1, 2, 3], "x2": 5.0, "x3": np.nan, "x4": "same"})
    model = FuzzyRuleClassifier(max_rules, max_conditions).fit(X, FEELS)
    assert model.predict(X).tolist() == FEELS
    assert list(model.partitions_) == ["x1"]
    assert np.diff(model.partitions_["x1"].peaks).min() > 0


def test_with_nothing_to_learn_the_commonest_class_wins():
    model = FuzzyRuleClassifier().fit(np.ones((40, 2)), [0] * 10 + [1] * 30)
    assert model.n_rules_ == 0
    assert model.predict_proba([[7, 7]])[0] == pytest.approx([0.25, 0.75], abs=0.01)
    assert model.explain([[7, 7]])["text"].tolist() == ["no rule fired"]
    assert FuzzyRuleClassifier().fit([[1], [1]], ["b", "a"]).predict([[1]])[0] == "a"  # a tie
    assert FuzzyRuleClassifier().fit(TEMP, ["only"] * 6).predict(TEMP)[0] == "only"


@pytest.mark.parametrize("table", [datasets.penguins, datasets.vehicle])
@pytest.mark.parametrize(("factor", "shift"), [(1 / 25.4, 0), (1.8, 32), (1e-30, 0), (1e12, 0)])
def test_units_do_not_matter(table, factor, shift):
    X, y = table()
    other = X.assign(**(X.select_dtypes("number") * factor + shift))
    first, second = (FuzzyRuleClassifier(max_rules=10).fit(data, y) for data in (X, other))
    assert np.array_equal(first.coef_, second.coef_)
    assert np.array_equal(first.predict(X), second.predict(other))
    assert second.predict_proba(other) == pytest.approx(first.predict_proba(X), abs=1e-4)


@pytest.mark.parametrize("pair", [("no", "yes"), (7, -1), (True, False), (0.5, 2.0)])
def test_labels_come_back_as_they_were_given(pair):
    y = [pair[0]] * 3 + [pair[1]] * 3
    predicted = FuzzyRuleClassifier().fit(TEMP, y).predict(TEMP).tolist()
    assert predicted == y
    assert type(predicted[0]) is type(pair[0])


def test_rules_are_few_short_sparse_and_share_their_partitions(vehicle):
    _, _, model = vehicle
    assert 10 < model.n_rules_ == len(model.rules_) <= 25
    assert all(1 <= len(rule.conditions) <= 4 for rule in model.rules_)
    assert 1 <= np.mean([len(rule.scores) for rule in model.rules_]) < 2.5
    for condition in (c for rule in model.rules_ for c in rule.conditions):
        shared = model.partitions_[condition.partition.name]
        assert np.array_equal(condition.partition.peaks, shared.peaks)


def test_tighter_limits_hold():
    model = FuzzyRuleClassifier(max_rules=5, max_conditions=1).fit(*datasets.vehicle())
    assert [len(rule.conditions) for rule in model.rules_] == [1] * 5


def test_it_makes_fewer_errors_than_a_tree_of_its_size():
    X, y = datasets.vehicle()
    tree = DecisionTreeClassifier(max_leaf_nodes=25, random_state=0)
    ours, trees = (1 - cross_val_score(m, X, y, cv=3).mean() for m in (FuzzyRuleClassifier(), tree))
    assert ours < 0.85 * trees


@pytest.mark.parametrize("rows", [60, 400, 5000])
def test_noise_gets_next_to_no_rules(rows):
    rng = np.random.default_rng(rows)
    tables = [
        (rng.normal(size=(rows, 8)), rng.integers(3, size=rows)) for _ in range(4 + 2000 // rows)
    ]
    assert np.mean([FuzzyRuleClassifier().fit(X, y).n_rules_ for X, y in tables]) <= 0.5


def test_a_sharp_threshold_takes_one_rule():
    X = np.random.default_rng(0).normal(size=(2000, 5))
    model = FuzzyRuleClassifier().fit(X, X[:, 2] > 0.37)
    assert model.n_rules_ == 1
    assert model.predict([[0, 0, 0.36, 0, 0], [0, 0, 0.38, 0, 0]]).tolist() == [False, True]


def test_exclusive_or_is_learned_though_no_single_condition_gains():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]] * 20, [0, 1, 1, 0] * 20
    assert FuzzyRuleClassifier().fit(X, y).score(X, y) == 1


def test_two_rows_are_told_apart():
    assert FuzzyRuleClassifier().fit([[0], [1]], ["a", "b"]).predict([[0], [1]]).tolist() == [
        "a",
        "b",
    ]


def test_a_seed_gives_one_model_and_leaves_global_state_alone(vehicle):
    X, y, model = vehicle
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert str(FuzzyRuleClassifier().fit(X, y)) == str(model)
    FuzzyRuleClassifier(random_state=None).fit(TEMP, FEELS)
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_rules": 0}, "max_rules must be at least 1"),
        ({"max_rules": 10**9}, "max_rules is limited to 500"),
        ({"max_conditions": 2.5}, "max_conditions must be a whole number"),
        ({"random_state": "x"}, "seed must be a whole number"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        FuzzyRuleClassifier(**settings).fit(TEMP, FEELS)


def test_a_refused_table_leaves_no_half_replaced_model():
    model = FuzzyRuleClassifier().fit(TEMP, FEELS)
    with pytest.raises(ValueError, match="classes in y is limited to 200"):
        model.fit(np.zeros((300, 2)), np.arange(300))
    with pytest.raises(NotFittedError):
        model.predict(np.zeros((1, 2)))


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [("column", 1, "it lacks"), ("one", 6, "two peaks"), ("(?:zero|one)", 2, "two peaks")],
)
def test_a_damaged_rule_is_refused(tmp_path, field, value, message):
    FuzzyRuleClassifier().fit(TEMP, FEELS).save(path := tmp_path / "m.json")
    text = re.sub(rf'("{field}"): \d+', rf"\1: {value}", path.read_text(encoding="utf-8"))
    path.write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        load(path)
