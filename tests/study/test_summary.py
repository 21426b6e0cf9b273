import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fuzzyrepro import cacs, compare, sga, summarize


def runs(**ends):
    rows = [
        (method, seed, evals, best)
        for method, values in ends.items()
        for seed, value in enumerate(values)
        for evals, best in [(1, 99.0), (10, value)]
    ]
    return pd.DataFrame(rows, columns=["method", "seed", "evals", "best"])


THREE = runs(b=[6, 7, 8, 9, 10], a=[1, 2, 3, 4, 5], c=[11, 12, 13, 14, 15])
SWEEP = 2 / 252  # two of the 252 ways to split ten runs are as lopsided


def test_by_hand():
    table = summarize(THREE)
    assert table.drop(columns="p").to_numpy().tolist() == [
        ["b", 5, 8, 7, 9, 2],
        ["a", 5, 3, 2, 4, 1],
        ["c", 5, 13, 12, 14, 3],
    ]
    np.testing.assert_allclose(table["p"], [3 * SWEEP, np.nan, 3 * SWEEP])
    np.testing.assert_allclose(summarize(THREE, against="b")["p"], [np.nan, 2 * SWEEP, 2 * SWEEP])


def test_the_order_of_the_rows_does_not_matter():
    shuffled = summarize(THREE.sample(frac=1, random_state=0)).set_index("method").sort_index()
    pd.testing.assert_frame_equal(shuffled, summarize(THREE).set_index("method").sort_index())


@pytest.mark.parametrize("sizes", [(1, 4), (6, 3), (8, 8), (30, 25)])
def test_p_is_scipys(sizes):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=sizes[0]), 1 + rng.normal(size=sizes[1])
    assert summarize(runs(a=a, b=b))["p"].max() == pytest.approx(stats.mannwhitneyu(a, b).pvalue)


@pytest.mark.parametrize(("n", "other", "p"), [(3, 1, 0.1), (3, 0, 1), (20, 0, 1)])
def test_ties(n, other, p):
    table = summarize(runs(a=[0] * n, b=[other] * n))
    assert (table["p"][1], table["rank"][1]) == (pytest.approx(p), 1 + other)


def test_problems_are_ranked_apart():
    both = pd.concat([THREE.assign(problem="up"), THREE.assign(problem="down", best=-THREE.best)])
    table = summarize(both)
    assert table["problem"].tolist() == ["up"] * 3 + ["down"] * 3
    assert table["rank"].tolist() == [2, 1, 3, 2, 3, 1]


def test_latex_keeps_small_numbers_and_takes_names_as_text():
    table = summarize(runs(**{"50% & my_DE": [1e-14]}))
    for latex in (table.to_latex(), table[["method", "median"]].to_latex()):
        assert r"50\% \& my\_DE" in latex and "& 1e-14" in latex
    assert "& 1e-14" in table.style.to_latex()
    assert r"my\_DE" in table.set_index("method").to_latex()


def test_sums_up_what_compare_returns():
    box = [(-1, 1)] * 2
    curves = compare({"CACS": cacs, "SGA": sga}, np.linalg.norm, box, runs=3, max_evals=600)
    ends = [
        [f(np.linalg.norm, box, max_evals=600, seed=s).fun for s in range(3)] for f in (cacs, sga)
    ]
    assert summarize(curves)["median"].tolist() == np.median(ends, axis=1).tolist()


@pytest.mark.parametrize(
    ("curves", "options", "message"),
    [
        ([1], {}, "must be a DataFrame"),
        (THREE[:0], {}, "must be a DataFrame"),
        (THREE, {"y": "cost"}, "'cost'"),
        (THREE, {"against": "d"}, "against must be one of"),
        (pd.concat([THREE, THREE]), {}, "two runs with the same method and seed"),
        (runs(a=[1, np.nan]), {}, "'best' is missing"),
        (pd.concat([THREE, THREE.assign(problem="x")]), {}, "'problem' is missing"),
    ],
)
def test_bad_input(curves, options, message):
    with pytest.raises(ValueError, match=message):
        summarize(curves, **options)
