import itertools

import numpy as np
import pandas as pd
import pytest
import simpful
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyrepro import TakagiSugeno, datasets
from fuzzyrepro.tuning.published import table_1_model


def random_model(rng, rules, inputs, order=0):
    a, b = rng.random((rules, inputs)), rng.uniform(0.2, 2, (rules, inputs))
    slopes = rng.normal(size=(rules, inputs)) if order else None
    return TakagiSugeno(a, b, rng.normal(size=rules), slopes)


def test_table_1_gives_the_reference_error():
    error = table_1_model().error(*datasets.benchmark_function())
    assert error == pytest.approx(0.0036777, abs=5e-8)


@pytest.mark.parametrize(
    ("x", "mu"), [(0, 0), (1, 0), (1.5, 0.25), (3, 1), (4, 0.5), (5, 0), (1e300, 0)]
)
def test_triangle(x, mu):
    assert TakagiSugeno([3], [4], [1]).activations(x).tolist() == [[mu]]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_rule_order_does_not_matter(order):
    rules = np.array([(0.5, 2, 10), (0.75, 2, 10), (-0.75, 2, 30)])[list(order)]
    model = TakagiSugeno(*rules.T)
    assert sorted(model.activations(0)[0]) == [0.25, 0.25, 0.5]
    assert model.predict(0).tolist() == [15]


def test_no_rule_fires_on_the_edge_of_a_triangle_or_beyond():
    model = TakagiSugeno([0], [98], [7])  # 49 * (2 / 98) is not exactly 1
    assert model.predict([49, -49, 50, 0]).tolist() == [0, 0, 0, 7]
    assert np.isnan(model.predict([50], otherwise=np.nan)).all()


def test_an_infinite_width_leaves_an_input_out():
    model = TakagiSugeno([[0, 0]], [[2, np.inf]], [1])
    assert model.activations([0.5, 1e9]).tolist() == [[0.5]]


@pytest.mark.parametrize(("inputs", "order"), [(1, 0), (2, 0), (4, 0), (3, 1)])
def test_agrees_with_simpful(inputs, order):
    rng = np.random.default_rng(inputs)
    model = random_model(rng, 6, inputs, order)
    peer = simpful.FuzzySystem(operators=["AND_PRODUCT"], show_banner=False, verbose=False)
    for j in range(inputs):
        sets = [
            simpful.TriangleFuzzySet(a - b / 2, a, a + b / 2, term=f"near{i}")
            for i, (a, b) in enumerate(zip(model.centers[:, j], model.widths[:, j], strict=True))
        ]
        peer.add_linguistic_variable(f"x{j}", simpful.LinguisticVariable(sets, None, [-1, 2]))
    for i, w in enumerate(model.outputs):
        if order:
            terms = [f"{model.slopes[i, j]}*(x{j}-{model.centers[i, j]})" for j in range(inputs)]
            peer.set_output_function(f"w{i}", " + ".join([str(w), *terms]))
        else:
            peer.set_crisp_output_value(f"w{i}", w)
        premise = " AND ".join(f"(x{j} IS near{i})" for j in range(inputs))
        peer.add_rules([f"IF {premise} THEN (y IS w{i})"])
    x = rng.random((40, inputs))
    x = x[model.activations(x).any(axis=1)]
    expected = []
    for row in x:
        for j, value in enumerate(row):
            peer.set_variable(f"x{j}", value)
        expected.append(peer.Sugeno_inference(["y"])["y"])
    assert len(x) > 20
    np.testing.assert_allclose(model.predict(x), expected, rtol=1e-9)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 9), st.integers(1, 4), st.integers(0, 1), st.integers(1, 2500))
def test_agrees_with_the_equations_and_one_row_with_many(rules, inputs, order, rows):
    rng = np.random.default_rng(rows)
    model, x = random_model(rng, rules, inputs, order), rng.random((rows, inputs))
    offsets = x[:, None] - model.centers
    mu = np.maximum(1 - 2 * np.abs(offsets) / model.widths, 0).prod(axis=2)
    outputs = model.outputs + ((model.slopes * offsets).sum(axis=2) if order else 0)
    expected = (mu * outputs).sum(axis=1) / np.where(mu.any(axis=1), mu.sum(axis=1), 1)
    y = model.predict(x)
    np.testing.assert_allclose(model.activations(x), mu, atol=1e-14)
    np.testing.assert_allclose(y, expected, atol=1e-9)
    assert model.predict(x[-1]) == y[-1]
    np.testing.assert_array_equal(model.predict(pd.DataFrame(x)), y)


def test_keeps_its_own_parameters():
    outputs = np.array([2.0])
    model = TakagiSugeno([0], [1], outputs)
    outputs[0] = 9
    assert model.predict([0]) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TakagiSugeno([0, 1], [1, 0], [1, 1]), "widths must be positive"),
        (lambda: TakagiSugeno([0], [-np.inf], [1]), "widths must be positive"),
        (lambda: TakagiSugeno([0], [np.nan], [1]), "widths has NaN"),
        (lambda: TakagiSugeno([0, 1], [1], [1, 1]), "widths must have the shape of centers"),
        (lambda: TakagiSugeno([0, 1], [1, 1], [1]), "one per rule"),
        (lambda: TakagiSugeno([0], [1], [1], weights=[0]), "weights must be above 0"),
        (lambda: TakagiSugeno([0], [1], [1], weights=[1, 1]), "weights must have shape"),
        (lambda: TakagiSugeno([0], [1], [1], slopes=[1, 2]), "slopes must have the shape"),
        (lambda: TakagiSugeno([], [], []), "at least one rule"),
        (lambda: TakagiSugeno(["low"], [1], [1]), "centers must be an array of numbers"),
        (lambda: table_1_model().predict([[0, 1]]), r"shape \(rows, 1\)"),
        (lambda: table_1_model().predict([0, np.nan]), "NaN in row 1"),
        (lambda: table_1_model().error([0, 1], [0]), "x has 2 rows"),
        (
            lambda: TakagiSugeno(*np.ones((3, 10**5))).activations(np.zeros(10**5)),
            "rows times rules is limited",
        ),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_weights_by_hand():
    model = TakagiSugeno([0, 1], [2, 2], [10, 30], weights=[1, 9])
    assert model.activations([0.25]).tolist() == [[0.75, 0.25]]
    assert model.predict([0.25]) == pytest.approx((0.75 * 10 + 2.25 * 30) / 3)
