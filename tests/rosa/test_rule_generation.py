from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from fuzzyrepro import datasets, generate_rules
from fuzzyrepro.rosa.relevance import rating
from fuzzyrepro.rosa.rule_generation import count_premises

X, Y = datasets.heat_exchanger(400)


def as_dict(rules):
    premises = [tuple((i, k) for i, k, _ in p if i >= 0) for p in rules.premises.tolist()]
    return dict(
        zip(zip(premises, rules.conclusions.tolist(), strict=True), rules.weights, strict=True)
    )


def test_enumeration_agrees_with_a_naive_one():
    rules = generate_rules(X, Y, sets=[2, 3, 4], output_sets=3)
    mu = [p.memberships(X[p.name]) for p in rules.inputs]
    mu_c = rules.output.memberships(Y)
    ratings = {}
    for sets in product(*[[None, *range(len(p))] for p in rules.inputs]):
        premise = tuple((i, k) for i, k in enumerate(sets) if k is not None)
        mu_s = np.prod([np.ones(len(X)), *[mu[i][:, k] for i, k in premise]], axis=0)
        ratings[premise] = rating(mu_s @ mu_c, mu_c.sum(axis=0))
    assert count_premises([2, 3, 4], 3) == len(ratings) - 1
    expected = {
        (premise, c): value
        for premise, values in ratings.items()
        for c, value in enumerate(values)
        if premise
        and all(
            value > ratings[g][c] for n in range(len(premise)) for g in combinations(premise, n)
        )
    }
    assert len(expected) > 10 and as_dict(rules) == expected


def test_evolution_finds_the_best_of_what_enumeration_finds():
    X, y = datasets.concrete()
    settings = {"sets": 5, "output_sets": 4, "max_conditions": 4}
    everything = as_dict(generate_rules(X, y, **settings))
    found = as_dict(generate_rules(X, y, max_tests=count_premises([5] * 8, 4) // 4, **settings))
    assert found.items() <= everything.items()
    assert len(found.keys() & list(everything)[:100]) >= 90


def test_the_seed_decides_the_search():
    X, y = datasets.vehicle()
    first, again, other = (as_dict(generate_rules(X, y, seed=s, max_tests=2000)) for s in (1, 1, 2))
    assert first == again != other


def test_units_do_not_matter():
    celsius = generate_rules(X, Y, [4, 6, 9], 9)
    other_X = X * [3600, 1.8, 1e-9] + [0, 32, 0]
    fahrenheit = generate_rules(other_X, 1.8 * Y + 32, [4, 6, 9], 9)
    np.testing.assert_allclose(fahrenheit.predict(other_X), 1.8 * celsius.predict(X) + 32)


@pytest.mark.parametrize("labels", [("no", "yes"), (7, -1), (True, False)])
def test_labels_come_back_as_given(labels):
    temp = pd.DataFrame({"temp": [0, 1, 2, 8, 9, 10] * 5})
    y = np.array([labels[0]] * 3 + [labels[1]] * 3).tolist() * 5
    assert generate_rules(temp, y, sets=2).predict(temp).tolist() == y


@pytest.mark.parametrize("spacing", ["quantile", "even"])
@pytest.mark.parametrize("output_sets", [None, 3])
def test_degenerate_columns(spacing, output_sets):
    table = np.array([[0, 5], [0, 5], [0, 5], [1, 5], [2, 5], [3, 5]] * 20)
    y = (table[:, 0] > 0) * 10
    rules = generate_rules(table, y, output_sets=output_sets, spacing=spacing)
    assert rules.predict([[-1, 0], [0, 5], [2, 5], [1e6, 9]]).tolist() == [0, 0, 10, 10]


@pytest.mark.parametrize("table", [[0, 1, 2, 8, 9, 10], [5] * 6])
@pytest.mark.parametrize("max_tests", [1, 1000])
def test_with_no_relevant_rule_the_answer_is_the_default(table, max_tests):
    with pytest.warns(UserWarning, match="No rule is relevant"):
        rules = generate_rules(table, list("aabbbb"), max_tests=max_tests)
    assert rules.predict([5, -1, 1e6]).tolist() == ["b"] * 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"output_sets": None}, "pass output_sets"),
        ({"y": Y.where(Y.index != 3)}, "missing in row 3"),
        ({"y": ["a"] * 400}, "y must be an array of numbers"),
        ({"y": ["a", np.nan] * 200, "output_sets": None}, "missing in row 1"),
        ({"y": ["a", 1] * 200, "output_sets": None}, "all text or all numbers"),
        ({"y": Y[1:]}, "shape of y"),
        ({"X": X[:0], "y": Y[:0]}, "no rows"),
        ({"sets": [3, 3]}, "2 numbers, but X has 3"),
        ({"sets": 1}, "sets must be at least 2"),
        ({"max_conditions": 0}, "max_conditions"),
        ({"max_tests": 10**9}, "max_tests is limited"),
        ({"confidence": 1}, "confidence"),
        ({"spacing": "log"}, "spacing"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        generate_rules(**{"X": X, "y": Y, "output_sets": 3, **change})
