import numpy as np
import pytest

from fuzzyrepro import TakagiSugeno, TuningProblem, cacs, datasets
from fuzzyrepro_book.first_paper.runs import SGAS, Experiments, error_between


def test_a_row_matches_every_evaluation_of_its_run():
    row = Experiments(runs=2, max_evals=3001, rules=4, seed=7).ants(5).found.iloc[1]
    cost = TuningProblem(*datasets.benchmark_function(), rules=4)
    run = cacs(cost, cost.bounds, ants=5, max_evals=3001, seed=8, record=True)
    costs = run.details["costs"]
    assert (row["method"], row["seed"], row["best"]) == ("5 ants", 8, run.fun)
    assert row["any_gain"] == costs.argmin() + 2
    assert 0 <= row["evals"] - (costs.round(4).argmin() + 2) < 5  # known to one iteration
    assert row["early"] == costs[:100].min()
    assert row["first_mean"] == pytest.approx(costs[0].mean())


def test_only_the_wider_bound_lets_a_width_pass_one():
    experiments = Experiments(runs=3, max_evals=50, rules=20, seed=0)
    assert experiments.ants(10).found["widest"].max() <= 1
    assert 1 < experiments.ants(10, widest=2).found["widest"].max() <= 2


def test_other_readings_get_the_first_thirty_seeds():
    experiments = Experiments(runs=31, max_evals=500, rules=1, seed=5)
    assert experiments.genes().found["seed"].tolist() == list(range(5, 36))
    assert experiments.genes("SGA + Gray").found["seed"].tolist() == list(range(5, 35))


def test_the_eight_sgas_differ_and_the_textbooks_comes_first():
    assert len({tuple(settings.values()) for settings in SGAS.values()}) == 8
    first = next(iter(SGAS.values()))
    assert first == {"selection": "roulette", "elitism": False, "coding": "binary"}


def test_error_between_the_samples_is_an_integral():
    found = error_between(TakagiSugeno([0.5], [2], [0]))  # y = 0, so the miss is eq. 8 itself
    x = np.linspace(0, 1, 200_001)
    assert found["between"] == pytest.approx(50 * np.mean(datasets.benchmark_curve(x) ** 2), 1e-3)
    assert found["jump"] == pytest.approx((2 * 0.495 - 1 / 3) ** 2 / 2, rel=0.02)
