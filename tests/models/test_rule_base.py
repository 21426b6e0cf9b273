import re
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from fuzzyrepro import Partition, RuleBase, datasets, generate_rules, reduce_conflicts

TEMP, WIND = Partition([0, 10, 20], "temp"), Partition([0, 4], "wind")
PREMISES = [[(0, 0, 0)], [(0, 1, 2), (1, 0, 0)], [(0, 1, 1), (1, 1, 1)]]
RULES = RuleBase([TEMP, WIND], [7, -1], PREMISES, [0, 1, 0], [1, 0.5, 0.25], default=-1)
ROWS = pd.DataFrame({"temp": [5, 15, 1e6, 8], "wind": [1, 3, 4, 0]})


def test_inference_by_hand():
    activations = [[0.5, 0.375, 0.125], [0, 0.25, 0.375], [0, 0, 0], [0.2, 0.8, 0]]
    np.testing.assert_allclose(RULES.activations(ROWS).toarray(), activations)
    assert RULES.votes(ROWS)[:3].tolist() == [[0.53125, 0.1875], [0.09375, 0.125], [0, 0]]
    assert RULES.predict(ROWS).tolist() == [7, -1, -1, -1]


def test_rule_order_does_not_matter():
    x, output = Partition([0, 1]), Partition([10, 30], "y")
    rules = RuleBase([x], output, [[(0, 1, 1)]] * 3, [0, 0, 1], [1, 0.5, 0.5])
    assert [rules[list(order)].predict([0.5]) for order in permutations(range(3))] == [15] * 6
    assert rules.predict([-1]) == 20  # no rule fires


def test_one_row_equals_the_same_row_among_many():
    X = np.random.default_rng(0).uniform(-2, 22, (3000, 2))
    many = RULES.votes(X)
    assert all((RULES.votes(X[i]) == many[i]).all() for i in (0, 1023, 1024, 2999))
    assert RULES.predict(ROWS.iloc[0][::-1]) == 7
    assert RULES.predict(X[:0]).shape == (0,)


def test_an_array_is_read_by_position_whatever_the_names():
    inputs = [Partition(TEMP.peaks, "x2"), Partition(WIND.peaks, "x1")]
    rules = RuleBase(inputs, [7, -1], PREMISES, [0, 1, 0], RULES.weights)
    assert (rules.votes(ROWS.to_numpy()) == RULES.votes(ROWS)).all()
    assert (rules.votes(ROWS.set_axis([1, 0], axis=1)) == RULES.votes(ROWS)).all()
    assert (RULES.votes(ROWS.set_axis([0, 1], axis=1)) == RULES.votes(ROWS)).all()


def test_columns_are_matched_by_name():
    shuffled = ROWS[["wind", "temp"]].assign(note="text")
    assert RULES.predict(shuffled).tolist() == RULES.predict(ROWS.to_numpy()).tolist()


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (ROWS[["temp"]], "lacks the columns 'wind'"),
        (np.zeros((2, 3)), "2 inputs, but X has 3"),
        (ROWS.assign(wind=[1, None, 2, 3]), "'wind' has NaN in row 1"),
        (ROWS.assign(wind="calm"), "'wind' must be an array of numbers"),
        (ROWS.assign(wind=pd.array([1, None, 2, 3], "Int64")), "'wind'"),
        (ROWS[["temp", "wind", "wind"]], "two columns named 'wind'"),
        (np.zeros((2, 2, 2)), "rows and columns"),
    ],
)
def test_bad_tables_are_refused(X, message):
    with pytest.raises(ValueError, match=message):
        RULES.predict(X)


@pytest.mark.parametrize(
    ("which", "weights"),
    [
        ([True, False, True], [1, 0.25]),
        (np.array([0, 1, 1], np.uint8), [0.5, 0.25]),
        ([2, 0], [0.25, 1]),
        (-1, [0.25]),
        (slice(2), [1, 0.5]),
        ([], []),
    ],
)
def test_selecting_rules(which, weights):
    assert RULES[which].weights.tolist() == weights


def test_a_mask_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="needs 3 bits"):
        RULES[[True, False]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"premises": [[(2, 0, 0)]]}, "input must be"),
        ({"premises": [[(1, 0, 2)]]}, "number of sets"),
        ({"premises": [[(0, 0)]]}, "input, first, last"),
        ({"conclusions": [2]}, "conclusion must be"),
        ({"weights": [np.nan]}, "weight must be"),
        ({"weights": [1, 1]}, "as many"),
        ({"default": "c"}, "not one of the classes"),
    ],
)
def test_bad_rules_are_refused(change, message):
    good = {"premises": [[(0, 0, 0)]], "conclusions": [0]}
    with pytest.raises(ValueError, match=message):
        RuleBase([TEMP, WIND], ["a", "b"], **{**good, **change})


def worked_by_hand(text, row):
    """Each conclusion's votes, from nothing but the printed rules."""
    votes = {}
    for premise, conclusion, weight in re.findall(r"IF (.*) THEN \w+ is (.*) \[weight (.*)]", text):
        vote = float(weight)
        for name, corners in re.findall(r"(\w+) is [a-z ]+ \((.*?)\)", premise):
            points = [corner.split() for corner in corners.split(", ")]
            vote *= np.interp(
                row[name], [float(p[-1]) for p in points], [int(p[0]) for p in points]
            )
        votes[conclusion] = votes.get(conclusion, 0) + round(vote * 32768)
    return votes


def test_the_printed_rules_are_the_model():
    X, y = datasets.heat_exchanger(300)
    numeric = reduce_conflicts(generate_rules(X, y, 4, output_sets=5), X, y)
    classes = generate_rules(X, np.where(y > 45, "hot", "cold"), 4)
    for _, row in X[:10].iterrows():
        votes = worked_by_hand(str(classes), row)
        assert classes.predict(row) == max(votes, key=votes.get)
        votes = worked_by_hand(str(numeric), row)
        peaks = [float(term.split("(")[1][:-1]) for term in votes]
        by_hand = np.average(peaks, weights=list(votes.values()))
        assert numeric.predict(row) == pytest.approx(by_hand, rel=1e-5)


def test_names_stay_text_in_a_notebook():
    rules = RuleBase([Partition([0, 1], "<b>")], ["<i>"], [[(0, 0, 0)]], [0])
    assert "&lt;b&gt; is low (1 up to 0, 0 at 1)" in rules._repr_html_()
    assert "<i>" not in rules._repr_html_()


def test_positions_are_no_mask_among_one_or_two_rules():
    two = RULES[:2]
    assert two[np.argsort(two.weights)].weights.tolist() == [0.5, 1]
    assert two[[0, 1]].weights.tolist() == [1, 0.5]
    assert two[[False, True]].weights.tolist() == [0.5]
    assert RULES[:1][[0]].weights.tolist() == [1]
    assert len(RULES[:1][[False]]) == 0
