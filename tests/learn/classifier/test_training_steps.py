import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from fuzzyrepro import FuzzyRuleClassifier, Partition, datasets
from fuzzyrepro.learn.classifier import training
from fuzzyrepro.learn.classifier.candidates import Candidates
from fuzzyrepro.learn.classifier.clauses import Ramp, Variable, membership
from fuzzyrepro.learn.classifier.next_rule import best_new_rule, improve_rule
from fuzzyrepro.learn.classifier.peaks import find_jumps, place_peaks, spread
from fuzzyrepro.learn.classifier.rule_list import RuleList
from fuzzyrepro.learn.classifier.shifting import ShiftCost, shift_peaks
from fuzzyrepro.learn.columns import learn_columns

X_SETS = Variable(0, "x", (0, 1, 4, 10), fill=3)


def candidates_for(X, labels):
    columns, matrix = learn_columns(X)
    return Candidates(matrix, labels, columns)


def no_rules(X, labels):
    """Give the rows unequal weights, so that each step is checked with them."""
    weights = np.random.default_rng(0).uniform(0.2, 2, len(labels))
    truth = (labels == np.arange(labels.max() + 1)[:, None]) * weights
    return RuleList(candidates_for(X, labels), truth.astype(np.float32))


def three_rules():
    X, y = datasets.vehicle()
    labels = np.unique(y, return_inverse=True)[1]
    rules = no_rules(X, labels)
    for _ in range(3):
        rules = rules.with_rule(*best_new_rule(rules, 3))
    return rules, labels


def test_a_ramp_between_neighbours_is_a_range_of_the_partitions_sets():
    partition, x = Partition([0, 1, 4, 10], "x"), np.linspace(-2, 12, 57)
    rising, falling = Ramp(X_SETS, 1, 2), Ramp(X_SETS, 2, 1)
    assert membership(rising, x) == pytest.approx(partition.membership(x, 2, 3))
    assert membership(falling, x) == pytest.approx(partition.membership(x, 0, 1))
    assert (str(rising), str(falling)) == (partition.describe(2, 3), partition.describe(0, 1))


def test_a_wide_ramp_by_hand():
    ramp = Ramp(X_SETS, 0, 2)
    assert str(ramp) == "x is nearer high than very low (0 at 0, 1 from 4)"
    assert str(Ramp(X_SETS, 3, 0)) == "x is nearer very low than very high (1 up to 0, 0 at 10)"
    assert membership(ramp, np.array([-1, 1, 9, np.nan])).tolist() == [0, 0.25, 1, 0.75]


@pytest.mark.parametrize("outputs", [1, 3])
def test_binned_parabolas_equal_the_sums_over_rows(outputs):
    rng = np.random.default_rng(outputs)
    X = rng.integers(20, size=(200, 3)).astype(float)  # few values, so bins lose nothing
    X[::9, 1] = np.nan
    candidates = candidates_for(X, rng.integers(2, size=200))
    gradient, curvature = rng.random((2, outputs, 200), np.float32)
    slope, bend = candidates.parabolas((5,), gradient, curvature)
    for number in np.flatnonzero(candidates.allowed((5,))):
        firing = candidates.firing((5, number))
        centred = firing - (curvature @ firing / curvature.sum(axis=1))[:, None]
        expected = (curvature * centred**2).sum(axis=1) + candidates.ridge((5, number))
        assert slope[:, number] == pytest.approx((gradient * centred).sum(axis=1), abs=1e-3)
        assert bend[:, number] == pytest.approx(expected, abs=1e-3)


def test_newton_steps_find_the_scores_that_scipy_finds():
    rules, labels = three_rules()

    def cost(scores):
        points = np.zeros(rules.used.shape)
        points[rules.used] = scores
        logs = log_softmax(rules.firing.T @ points, axis=1)[np.arange(len(labels)), labels]
        return rules.ridges() @ (points**2).sum(axis=1) / 2 - logs @ rules.weights

    rules.refit(10)
    best = minimize(cost, np.zeros(rules.used.sum())).fun
    assert cost(rules.points[rules.used]) == pytest.approx(best, abs=0.05)


def test_improving_rules_lowers_the_cost_that_a_fresh_evaluation_gives():
    rules, _ = three_rules()
    before = rules.cost()
    for rule in (1, 2, 3):
        improve_rule(rules, rule, 4)
    after = rules.cost()
    rules.firing = np.array([rules.candidates.firing(premise) for premise in rules.premises])
    rules.refit(0)
    assert after < before - 1
    assert rules.cost() == pytest.approx(after, abs=0.01)


def test_the_shift_cost_starts_at_the_drafts_and_has_the_gradient_of_finite_differences():
    X = np.random.default_rng(1).random((800, 3))
    labels = (X[:, 0] + X[:, 1] * X[:, 2] > 0.7) + (X[:, 2] > 0.8) * 1
    rules = no_rules(X, labels)
    for ramps in ({0: 4, 1: 15}, {1: 6, 2: 27}, {2: 38}):  # a search would differ from CPU to CPU
        premise = tuple(j * rules.candidates.width + i for j, i in ramps.items())
        rules = rules.with_rule(premise, np.array([False, True, True]))
    cost = ShiftCost(rules)
    ridge = rules.ridges() @ (rules.points**2).sum(axis=1) / 2
    assert cost(np.zeros(cost.size))[0] == pytest.approx(rules.loss + ridge, abs=0.01)
    at = np.random.default_rng(0).normal(0, 0.5, cost.size)
    k = cost.ends[-1].min()  # a peak of the strongest rule is sent well past the next one
    distance = (cost.peaks[k + 1] - cost.peaks[k]) / cost.gaps[k]
    at[k - len(cost.peaks)] = (distance + 0.5) / cost.step
    assert (np.diff(cost.unpack(at)[3]) < 0).any()
    slopes = [(cost(at + h)[0] - cost(at - h)[0]) / 0.02 for h in 0.01 * np.eye(cost.size)]
    np.testing.assert_allclose(cost(at)[1], slopes, rtol=0.03, atol=0.1)


def test_shifted_peaks_lower_the_cost_and_lie_on_the_columns_values():
    rules, _ = three_rules()
    before = rules.cost()
    shift_peaks(rules)
    assert rules.cost() < before - 1
    for ramp in (rules.candidates.clause(n) for premise in rules.premises for n in premise):
        assert np.isin(ramp.partition.peaks, rules.candidates.values[ramp.column]).all()


@pytest.mark.parametrize("unknown", [0.0, -1e10, -1e300])
def test_a_threshold_that_matters_only_beside_another_is_found(unknown):
    X = np.random.default_rng(0).random((8000, 4))
    X[::20, 3] = unknown
    y = (X[:, 0] > 0.77) & (X[:, 1] < 0.41) | (X[:, 2] > 0.92) & (X[:, 3] > 0.5)
    assert FuzzyRuleClassifier().fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.99


def test_a_jump_is_found_where_it_is_and_a_slope_is_none():
    rng, x, ones = np.random.default_rng(0), np.arange(2000), np.ones(2000, int)
    assert find_jumps(x, ones, (x > 700) * 1) == [700]
    assert find_jumps(x, ones, (x + rng.normal(0, 100, 2000) > 700) * 1) == []


def test_peaks_serve_a_skewed_column_and_ignore_an_outlier():
    values = np.sort([*np.random.default_rng(0).lognormal(0, 3, 999), 1e30])
    peaks = values[place_peaks(spread(values, np.ones(1000, int)), [])]
    assert peaks[-1] < 1e4
    assert np.diff(np.searchsorted(values, peaks)).max() < 340


def test_a_sample_keeps_a_rare_class_and_its_true_probability(monkeypatch):
    monkeypatch.setattr(training, "SAMPLE_ROWS", 4000)
    X = (np.arange(100_000) < 1000)[:, None]
    y = np.arange(100_000) < 250
    model = FuzzyRuleClassifier().fit(X, y)
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(0.25, abs=0.07)


def test_many_weak_text_columns_get_the_stiffer_ridge(monkeypatch):
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(5300, 40))
    X, y = (
        np.array(list("ACGT"))[codes],
        (codes[:, :12] == 0).sum(axis=1) + rng.normal(size=5300) > 3,
    )

    def held_out_loss():
        chances = FuzzyRuleClassifier().fit(X[:300], y[:300]).predict_proba(X[300:])
        return -np.log(np.where(y[300:], chances[:, 1], chances[:, 0])).mean()

    chosen = held_out_loss()
    monkeypatch.setattr(training, "STIFFER", 1)
    assert chosen < held_out_loss() - 0.01
