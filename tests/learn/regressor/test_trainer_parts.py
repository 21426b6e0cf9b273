"""The trainer's shortcuts, against the slow and obvious way."""

from dataclasses import replace

import numpy as np
import pytest

from fuzzyrepro.learn.regressor.formulas import Gram, Penalty
from fuzzyrepro.learn.regressor.splits import gains
from fuzzyrepro.learn.regressor.tree import Rows, Tree, ramp


@pytest.fixture(params=range(3))
def grown(request):
    rng = np.random.default_rng(request.param)
    x = np.vstack([np.ones(200), rng.normal(size=(3, 200))])
    rows = Rows(x, np.abs(x[1]) * x[2] + rng.normal(size=200), rng.uniform(0.5, 1.5, 200))
    tree = Tree.root(rows).with_ramp(1, -1, 0).with_ramp(2, -0.5, 1).with_ramp(1, 0.2, 1)
    for leaf, k in (0, 0), (1, 1), (2, 1), (6, 2):
        tree = tree.split(leaf, k, rows)
    return Gram(tree.with_terms(list(range(9)), np.arange(1, 4)), rows), rows


def test_derivatives_match_differences(grown):
    gram, rows = grown
    tree = gram.fit(Penalty()).tree
    nudged = [replace(tree, ends=tree.ends + step.reshape(3, 2)) for step in 1e-7 * np.eye(6)]
    expected = [(other.predict(rows.x) - tree.predict(rows.x)) / 1e-7 for other in nudged]
    np.testing.assert_allclose(tree.derivatives(rows.x, tree.firing(rows.x)), expected, atol=1e-4)


def test_no_single_change_improves_on_stepwise_regression(grown):
    gram, _ = grown
    chosen = set(gram.select(Penalty(), start=9))
    lowest = gram.fit(Penalty(), sorted(chosen)).cost
    assert 9 < len(chosen) < 36
    for term in range(9, 36):  # its F test and the cost differ slightly at the margin
        assert gram.fit(Penalty(), sorted(chosen ^ {term})).cost > lowest - 0.5


def test_gains_match_least_squares():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20_000, 1))
    residuals, ramps = np.sin(2 * x[:, 0]), ramp(x, np.array([-1, 0.0]), np.array([1, 0.5]))

    def error(*columns):
        return np.linalg.lstsq(np.column_stack([x**0, x, *columns]), residuals)[1][0] / len(x)

    expected = [error() - error(r, r * x[:, 0]) for r in ramps.T]
    estimated = gains(ramps, np.zeros(2, int), x, residuals, np.full(len(x), 1 / len(x)))
    np.testing.assert_allclose(estimated, expected, rtol=0.01)
