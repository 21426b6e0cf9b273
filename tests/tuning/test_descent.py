import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyrepro import TakagiSugeno
from fuzzyrepro.tuning.descent import Descent


def random_case(seed, rows=30, rules=3, inputs=2):
    rng = np.random.default_rng(seed)
    genes = rng.random((rules, 3 * inputs + 1))
    genes[:, inputs : 2 * inputs] *= 3
    return rng.random((rows, inputs)), rng.random(rows), genes


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 999), st.integers(1, 6), st.integers(1, 4))
def test_error_is_that_of_the_model(seed, rules, inputs):
    x, y, genes = random_case(seed, rules=rules, inputs=inputs)
    centers, sharpness, slopes = np.hsplit(genes[:, :-1], 3)
    model = TakagiSugeno(centers, 2 / sharpness, genes[:, -1], slopes)
    assert Descent(x, y).fit(genes).error == pytest.approx(model.error(x, y))


@pytest.mark.parametrize("rows", [30, 700])
def test_derivatives_match_finite_differences(rows):
    x, y, genes = random_case(1, rows)
    descent = Descent(x, y)
    fit = descent.fit(genes)
    steps = 1e-8 * np.eye(genes.size).reshape(-1, *genes.shape)
    jacobian = np.array([fit.residuals - descent.fit(genes + s).residuals for s in steps]) / 1e-8
    curvature, downhill = descent.linearise(fit, np.arange(genes.size))
    np.testing.assert_allclose(curvature, jacobian @ jacobian.T, rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(downhill, jacobian @ fit.residuals, rtol=1e-3, atol=1e-4)


def test_one_wide_rule_is_linear_regression():
    x, y, _ = random_case(2)
    rule, reach = np.array([[[0, 0, 0.1, 0.1, 0, 0, 0]], [[0, 0, 0, 0, 9, 9, 9]]])
    fit = Descent(x, y).improve(rule, rule - reach, rule + reach, 100, 1e-12)
    expected = np.linalg.lstsq(np.column_stack([x, np.ones(len(x))]), y)[0]
    np.testing.assert_allclose(fit.genes[0, 4:], expected, atol=1e-6)


def test_a_gene_at_its_bound_leaves_the_others_free():
    x = np.linspace(0, 1, 11)[:, None]
    rule, reach = np.array([[[0, 0.1, 0, 0]], [[0, 0, 1, 9]]])  # the slope would like to be 3
    fit = Descent(x, 3 * x[:, 0]).improve(rule, rule - reach, rule + reach, 100, 1e-12)
    np.testing.assert_allclose(fit.genes, [[0, 0.1, 1, 1]], atol=1e-6)
