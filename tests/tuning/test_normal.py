import numpy as np
from scipy import stats

from fuzzyrepro.tuning.normal import fill_normal


def test_the_numbers_are_standard_normal_and_independent():
    z = np.empty(4_000_000)
    fill_normal(z, np.random.default_rng(0))
    far = np.array([3.3, 3.65, 3.8, 4, 4.4, np.inf])  # the tail has a method of its own
    edges = np.concatenate([-far[::-1], np.linspace(-3, 3, 301), far])
    counts = np.histogram(z, edges)[0]
    assert stats.chisquare(counts, len(z) * np.diff(stats.norm.cdf(edges))).pvalue > 0.001
    assert abs(np.corrcoef(z[1:], z[:-1])[0, 1]) < 4 / np.sqrt(len(z))
