"""Coverage and false alarms, by simulation from distributions whose answer is known."""

import numpy as np
import pytest
from scipy import stats

from fuzzyrepro.study import claims
from fuzzyrepro.study.intervals import chance_interval

TRIALS = 300
VALUES = np.array([*range(20), np.inf])
EVEN = np.array([*[1] * 20, 0]) / 20


def chances(**weights):
    """A distribution over VALUES, from weights named v0, v7 or never."""
    found = np.zeros(len(VALUES))
    for name, weight in weights.items():
        found[-1 if name == "never" else int(name[1:])] = weight
    return found / found.sum()


CASES = {
    "alike": (EVEN, EVEN),
    "shifted": (EVEN, np.arange(21) / 210),
    "ties": (chances(v0=3, v1=1), chances(v0=3, v1=1)),
    "unfinished": (chances(v1=6, v2=2, never=2), chances(v1=1, v2=2, never=7)),
    "unequal spread": (chances(v10=1), chances(v0=1, v19=1)),
    "a rare failure": (chances(v0=9, never=1), chances(v5=1, v6=1)),
}


def is_rare(count, rate, trials=TRIALS):
    return stats.binomtest(count, trials, rate, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize(
    ("runs", "design"),
    [(5, {}), (30, {}), (100, {}), (10, {"paired": True}), (30, {"groups": np.arange(30) % 3})],
)
@pytest.mark.parametrize("case", CASES)
def test_an_ordering_covers_the_true_chance_and_raises_few_false_alarms(case, runs, design):
    first, second = CASES[case]
    truth = first @ (np.less.outer(VALUES, VALUES) + np.equal.outer(VALUES, VALUES) / 2) @ second
    rng = np.random.default_rng(runs)
    judged = [
        claims.ordering([rng.choice(VALUES, runs, p=each) for each in CASES[case]], **design)
        for _ in range(TRIALS)
    ]
    assert is_rare(sum(not each.low <= truth <= each.high for each in judged), 0.01)
    wrong = "reproduced" if truth < 0.53 else "contradicted"
    assert is_rare(sum(each.verdict == wrong for each in judged), 0.005)


@pytest.mark.parametrize("wins", [0, 1, 17, 30])
def test_wins_and_losses_have_clopper_and_pearsons_interval(wins):
    exact = stats.binomtest(wins, 30).proportion_ci(0.99, method="exact")
    assert chance_interval((np.arange(30) < wins).astype(float)) == pytest.approx(tuple(exact))


def test_an_orderings_interval_is_not_needlessly_wide():
    runs = np.arange(300)
    judgement = claims.ordering((runs, runs))
    mann_whitney = stats.norm.ppf(0.995) * np.sqrt(601 / 12) / 300
    assert judgement.high - 0.5 == pytest.approx(mann_whitney, rel=0.05)


@pytest.mark.parametrize(
    ("distribution", "runs"),
    [(stats.norm(), 5), (stats.expon(), 30), (stats.lognorm(0.5), 10), (stats.poisson(2), 30)],
)
def test_a_limit_covers_the_true_mean(distribution, runs):
    samples = distribution.rvs((TRIALS, runs), random_state=np.random.default_rng(runs))
    judged = [claims.threshold(sample, at_least=0) for sample in samples]
    assert is_rare(sum(not each.low <= distribution.mean() <= each.high for each in judged), 0.01)


def test_a_true_value_is_seldom_contradicted():
    rng = np.random.default_rng(0)
    verdicts = [
        claims.value(rng.exponential(size=100), rng.exponential(size=10).mean()).verdict
        for _ in range(100)
    ]
    assert is_rare(verdicts.count("contradicted"), 0.005, trials=100)
    assert is_rare(100 - verdicts.count("reproduced"), 0.07, trials=100)


def test_a_limit_covers_a_ratio_of_means_and_a_median():
    first, second = np.random.default_rng(0).exponential(size=(2, 100, 30))

    def ratio(a, b, axis=-1):
        return a.mean(axis) / b.mean(axis)

    pairs = zip(first, second, strict=True)
    ratios = [claims.threshold(a, 2 * b, statistic=ratio, at_least=0) for a, b in pairs]
    assert is_rare(sum(not each.low <= 0.5 <= each.high for each in ratios), 0.01, trials=100)
    medians = [claims.threshold(a, statistic=np.median, at_least=0) for a in first]
    assert is_rare(sum(not m.low <= np.log(2) <= m.high for m in medians), 0.01, trials=100)


def test_equal_runs_meet_a_limit_or_miss_it():
    assert claims.threshold([0.9] * 9, at_least=0.8).verdict == "reproduced"
    assert claims.threshold([0.9] * 9, at_least=0.8, margin=0.15).verdict == "inconclusive"
    assert claims.threshold([0] * 9, at_least=0.01).verdict == "contradicted"
