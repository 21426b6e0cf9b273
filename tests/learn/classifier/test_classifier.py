import copy
import math
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE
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
        if "'s share of " in name:
            table = dict(
                re.findall(r"(\w+) = ([\d.]+)", text.split(f"{name}:")[1].split(":")[0])[::-1]
            )
            value = float(table.get(row[name.split("'")[0]], table["other"]))
        else:
            value = row[name]
        if flag := re.fullmatch(r"(\S+) rather than (\S+)", term):
            term = f"0 at {flag[2]}, 1 from {flag[1]}"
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
    assert np.array_equal(first.points_, second.points_)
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
        ({"class_weight": "even"}, "class_weight, if not a dict, must be 'balanced'"),
        ({"class_weight": {"hoot": 2}}, "'hoot', which is not a class"),
        ({"class_weight": {"hot": -1}}, "no negative number"),
        ({"class_weight": {"hot": 0, "cold": 0}}, "leave some weight"),
        ({"class_weight": {"hot": np.nan}}, "class_weight has NaN"),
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


def districts(seed, rows, classes=2):
    """200 districts, each with a level of its own, to which one number adds."""
    rng, level = np.random.default_rng(seed), np.random.default_rng(0).normal(size=200)
    district, x = rng.permutation(rows) % 200, rng.normal(size=rows)
    X = pd.DataFrame({"district": [f"d{i}" for i in district], "x": x, "z": rng.random(rows)})
    cuts = np.linspace(-1.5, 1.5, classes + 1)[1:-1]
    return X, np.array(list("abc"))[np.digitize(level[district] + x / 2, cuts)]


@pytest.mark.parametrize("columns", [1, 5])
def test_copies_of_coin_flips_earn_no_rules(columns):
    rng = np.random.default_rng(0)
    tables = [(rng.normal(size=(60, columns)), rng.integers(2, size=60)) for _ in range(6)]
    models = [FuzzyRuleClassifier().fit(X.repeat(10, axis=0), y.repeat(10)) for X, y in tables]
    assert np.median([model.n_rules_ for model in models]) == 0
    assert list(map(str, models)) == [str(FuzzyRuleClassifier().fit(*table)) for table in tables]


@pytest.mark.parametrize("classes", [2, 3])
def test_200_districts_come_within_five_points_of_boosting(classes, tmp_path):
    (X, y), (X_new, y_new) = districts(1, 6000, classes), districts(2, 3000, classes)
    model, kinds = FuzzyRuleClassifier().fit(X, y), {"district": "category"}
    boosting = HistGradientBoostingClassifier().fit(X.astype(kinds), y)
    assert model.score(X_new, y_new) > boosting.score(X_new.astype(kinds), y_new) - 0.05
    assert any("district's share of" in ax.get_xlabel() for ax in model.plot_sets().axes)
    X_new.loc[:1, "district"] = "elsewhere", None
    assert_text_is_the_model(model, X_new[:30])
    model.save(tmp_path / "m.json")
    assert str(load(tmp_path / "m.json")) == str(model)
    assert np.array_equal(
        load(tmp_path / "m.json").predict_proba(X_new), model.predict_proba(X_new)
    )


def test_districts_that_mean_nothing_do_not_give_the_class_away():
    (X, _), rng = districts(1, 600), np.random.default_rng(0)
    model = FuzzyRuleClassifier().fit(X, rng.random(600) < 0.5)
    assert np.ptp(model.predict_proba(X)[:, 0]) < 0.3


def test_3_of_500_columns_are_found_in_200_rows():
    X = np.random.default_rng(10).normal(size=(2200, 500))
    y = X[:, 6] + X[:, 129] - X[:, 410] > 0
    model = FuzzyRuleClassifier().fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.9
    assert np.flatnonzero(model.feature_importances_).tolist() == [6, 129, 410]
    assert model.n_rules_ <= 10


@pytest.mark.parametrize("how", ["balanced", "dict", "sample_weight"])
def test_weights_find_3_percent_of_positives(how):
    rng = np.random.default_rng(0)
    y = rng.random(23_000) < 0.03
    X = rng.normal(size=(len(y), 5)) + y[:, None] * [1, 0.7, 0, 0, 0]
    class_weight = {"balanced": "balanced", "dict": {True: 32}}.get(how)
    weights = np.where(y[:3000], 32, 1) if how == "sample_weight" else None
    model = FuzzyRuleClassifier(class_weight=class_weight).fit(X[:3000], y[:3000], weights)
    called = model.predict(X[3000:])
    assert called[y[3000:]].mean() > 0.5
    assert called[~y[3000:]].mean() < 0.35


@pytest.mark.parametrize("columns", [["size", "age", "colour", "tame"], ["colour", "tame"]])
def test_a_weight_acts_as_that_many_copies_in_any_order(columns):
    (X, y), rng = mixed_table(0), np.random.default_rng(0)
    weights = rng.integers(4, size=len(y))
    rows = rng.permutation(np.arange(len(y)).repeat(weights))
    weighted = FuzzyRuleClassifier().fit(X[columns], y, sample_weight=weights)
    assert str(weighted) == str(FuzzyRuleClassifier().fit(X[columns].iloc[rows], y[rows]))
    assert str(weighted) != str(FuzzyRuleClassifier().fit(X[columns], y))


@pytest.mark.parametrize("unit", [2.0**-30, 2.0**30])
def test_the_unit_of_the_weights_does_not_matter(unit):
    X, y = mixed_table(0)
    weighted = FuzzyRuleClassifier().fit(X, y, sample_weight=np.full(len(y), unit))
    assert str(weighted) == str(FuzzyRuleClassifier().fit(X, y))


@pytest.mark.parametrize("pair", [("no", "yes"), (7, -1), (False, True), (0.5, 2.0)])
def test_class_weights_set_the_odds_also_after_saving(pair, tmp_path):
    X, y = np.ones((100, 1)), np.repeat(pair, 50)
    FuzzyRuleClassifier(class_weight={y[-1]: 3}).fit(X, y).save(tmp_path / "m.json")
    model = load(tmp_path / "m.json").fit(X, y)
    assert model.predict(X)[0] == pair[1]
    assert model.predict_proba(X).max() == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("signal", range(4))
def test_recursive_feature_elimination_keeps_the_signal(signal):
    rng = np.random.default_rng(signal)
    X = rng.normal(size=(300, 4))
    y = X[:, signal] + rng.normal(0, 0.5, 300) > 0
    selector = RFE(FuzzyRuleClassifier(), n_features_to_select=1).fit(X, y)
    assert np.flatnonzero(selector.support_).tolist() == [signal]


@pytest.mark.parametrize(
    "edit",
    [
        "del model.rules_[0]",
        "model.rules_ = model.rules_[1:]",
        "model.rules_[0].scores['hot'] = 9",
        "model.rules_[0].conditions = ()",
        "model.rules_[0].conditions[0].one = 1",
        "model.rules_[0].conditions[0].partition.peaks[0] = -5",
        "model.partitions_['temp'].peaks[0] = -5",
        "del model.partitions_['temp']",
        "model.points_ *= 2",
        "model.intercept_[0] = 9",
        "model.n_rules_ = 0",
    ],
)
def test_an_edit_of_the_rules_is_refused(edit):
    fitted = FuzzyRuleClassifier().fit(TEMP, FEELS)
    text = str(fitted)
    for model in (fitted, copy.deepcopy(fitted), pickle.loads(pickle.dumps(fitted))):
        with pytest.raises((TypeError, ValueError, AttributeError)):
            exec(edit)
        assert str(model) == text


def test_a_flag_is_neither_low_nor_high():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"smoker": rng.integers(2, size=200), "insured": rng.random(200) < 0.5})
    model = FuzzyRuleClassifier().fit(X, np.where(X["smoker"] & X["insured"], "a", "b"))
    assert re.search("smoker is [01] rather than [01]", str(model))
    assert not re.search(r"\b(low|high)\b", str(model))
    assert_text_is_the_model(model, X[:8].assign(smoker=[0, 1, 0.5, np.nan] * 2))


@pytest.mark.parametrize("seed", range(4))
def test_no_rule_asks_more_of_a_column_that_it_has_settled(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(3, size=(600, 3))
    X = pd.DataFrame(np.array(["clay", "loam", "sand"])[codes], columns=list("abc"))
    y = rng.normal(size=(3, 3, 3))[*codes.T] + rng.normal(0, 0.3, 600) > 0
    rules = FuzzyRuleClassifier().fit(X, y).rules_
    assert len(rules) > 3
    for rule in rules:
        columns = [c.column for c in rule.conditions]
        assert all(c.negated or columns.count(c.column) == 1 for c in rule.conditions)


def test_dates_print_as_dates():
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=400)})
    text = str(FuzzyRuleClassifier().fit(X, X["day"] > "2020-07-01"))
    assert {"2020-07-01", "2020-07-02"} <= set(re.findall(r"[-\d]+", text))
    assert "day = 2020-07-18" in text
