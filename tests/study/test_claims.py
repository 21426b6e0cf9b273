import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fuzzyrepro.study import claims

LOW, HIGH = np.arange(10), np.arange(10) + 100


# A mean of 10 fair coins is binomial: P(at most 1 head) = 1.1%, and P(none) = 0.098%.
@pytest.mark.parametrize(
    ("reported", "verdict"),
    [(0.2, "reproduced"), (0.8, "reproduced"), (0.1, "inconclusive"), (1.01, "contradicted")],
)
def test_a_value_is_judged_by_means_of_ten(reported, verdict):
    judgement = claims.value([0, 1] * 50, reported)
    assert (judgement.verdict, judgement.low, judgement.high) == (verdict, 0.2, 0.8)
    assert (judgement.ours, judgement.runs) == (0.5, 100)


def test_a_standard_deviation_is_judged_in_the_same_way():
    sample = stats.norm.ppf(np.linspace(0.0005, 0.9995, 1000))
    judgement = claims.value(sample, 1.2, statistic="sd")
    exact = np.sqrt(stats.chi2.ppf([0.025, 0.975], 9) / 9)
    assert (judgement.low, judgement.high) == pytest.approx(exact, abs=0.02)
    assert judgement.verdict == "reproduced"
    assert claims.value(sample, 3, statistic="sd").verdict == "contradicted"


@pytest.mark.parametrize("statistic", ["mean", "sd"])
def test_an_interval_that_reaches_infinity_reproduces_nothing(statistic):
    sample = [1, 3, 5] * 10 + [math.inf]
    assert claims.value(sample, 2.6, statistic=statistic).verdict == "inconclusive"
    assert claims.threshold(sample, at_least=0).verdict == "inconclusive"


def test_runs_that_never_finish_make_the_mean_infinite():
    judgement = claims.value([5] * 9 + [math.inf], 1)
    assert (judgement.verdict, judgement.low, judgement.high) == ("contradicted", 5, math.inf)


@pytest.mark.parametrize(
    ("ours", "printed", "holds"),
    [(0.00976, "0.0098", True), (0.00974, "0.0098", False), (0.54, "0.50", False)],
)
def test_an_exact_value_must_match_the_printed_digits(ours, printed, holds):
    assert claims.exact_value(ours, printed).verdict == ("reproduced" if holds else "contradicted")


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(
    ("contrasts", "verdict"),
    [
        ([(LOW, HIGH)], "reproduced"),
        ([(LOW, [math.inf] * 10)], "reproduced"),
        ([(LOW, HIGH), (LOW, LOW)], "inconclusive"),
        ([(LOW, HIGH), (HIGH, LOW)], "contradicted"),
        ([([math.inf] * 10, [math.inf] * 10)], "inconclusive"),
        ([([1], [2])], "inconclusive"),
    ],
)
def test_orderings(contrasts, verdict, paired):
    assert claims.ordering(*contrasts, paired=paired).verdict == verdict


def test_holms_correction_by_hand():
    assert claims.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.parametrize(("runs", "verdict"), [(3, "inconclusive"), (8, "reproduced")])
def test_a_clean_sweep_needs_runs_enough(runs, verdict):
    judgement = claims.ordering(([1] * runs, [math.inf] * runs))
    assert (judgement.verdict, judgement.high) == (verdict, 1)
    assert judgement.low == pytest.approx(0.005 ** (1 / runs))


def test_many_ties_rule_out_even_a_small_effect():
    assert claims.ordering(([1] * 100, [1] * 100)).verdict == "contradicted"
    assert claims.ordering(([0.90] * 100, [0.91] * 100), tie=0.02).ours == 0.5


def test_the_worst_contrast_gives_the_numbers():
    judgement = claims.ordering((LOW, LOW), (HIGH, LOW), (LOW, HIGH))
    assert (judgement.verdict, judgement.ours) == ("contradicted", 0)
    assert judgement.high < 0.56


def test_runs_are_compared_within_their_group():
    groups = ["a", "a", "b", "b"]
    judgement = claims.ordering(([1, 3, 101, 102], [2, 4, 103, 104]), groups=groups)
    assert judgement.ours == 7 / 8
    with pytest.raises(ValueError, match="run by run"):
        claims.ordering(([1, 2], [1, 2]), groups=groups)


samples = st.lists(st.sampled_from([0, 1, 2, 3, math.inf]), min_size=2, max_size=8)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(samples, samples)
def test_the_effect_is_the_share_of_pairs_in_the_papers_order(smaller, larger):
    wins = [(a < b) + (a == b) / 2 for a in smaller for b in larger]
    judgement = claims.ordering((smaller, larger))
    assert judgement.ours == pytest.approx(np.mean(wins))
    assert judgement.low <= judgement.ours <= judgement.high


@pytest.mark.parametrize(
    ("limits", "verdict"),
    [
        ({"at_least": 0.5, "at_most": 8.5}, "reproduced"),
        ({"at_least": 4}, "inconclusive"),
        ({"at_least": 8.5}, "contradicted"),
        ({"at_most": 0.5}, "contradicted"),
    ],
)
def test_a_threshold_is_judged_by_the_whole_interval(limits, verdict):
    judgement = claims.threshold(LOW, **limits)
    assert judgement.verdict == verdict
    half_width = stats.t.ppf(0.995, 9) * stats.sem(LOW)
    assert (judgement.low, judgement.high) == pytest.approx(
        (4.5 - half_width, 4.5 + half_width), abs=0.5
    )


def test_facts_and_shown_numbers():
    assert claims.fact([True, True]).verdict == "reproduced"
    assert claims.fact([True, False]).verdict == "contradicted"
    assert claims.shown(55, 55).verdict == "not comparable"


@pytest.mark.parametrize("sample", [[], [1, math.nan], [[1, 2], [3, 4]]])
def test_a_bad_sample_is_refused(sample):
    with pytest.raises(ValueError, match="one number per run"):
        claims.value(sample, 1)
