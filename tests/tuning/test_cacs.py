import numpy as np
import pytest
from scipy import stats

from fuzzyrepro import TuningProblem, cacs, datasets
from fuzzyrepro.tuning.cacs import update_sigma


def sphere(x):
    return x @ x


def test_every_iteration_follows_steps_2_4_and_5():
    run = cacs(sphere, [(-1, 1), (0, 5), (-3, 0.5)], ants=4, max_evals=203, seed=0, record=True)
    ants, costs, center, sigma = (run.details[k] for k in ("ants", "costs", "center", "sigma"))
    assert sigma[0].tolist() == [6, 15, 10.5]
    assert np.isnan(costs[-1]).tolist() == [False, False, True, True]
    np.testing.assert_allclose(run.history["sigma"], sigma.mean(axis=1))
    for t in range(len(ants) - 1):
        best = min([center[t], *ants[t]], key=sphere)
        others = costs[t] != sphere(best)
        variance = np.average(
            (ants[t, others] - best) ** 2, axis=0, weights=1 / (costs[t, others] - sphere(best))
        )
        np.testing.assert_array_equal(center[t + 1], best)
        np.testing.assert_allclose(sigma[t + 1], np.sqrt(variance), rtol=1e-12)


@pytest.mark.parametrize(("sigma_as", "power"), [("deviation", 1), ("variance", 0.5)])
def test_ants_come_from_a_bell_cut_off_at_the_bounds(sigma_as, power):
    run = cacs(sphere, [(0, 1)] * 2, 5000, 15001, seed=0, sigma_as=sigma_as, record=True).details
    for t, i in np.ndindex(3, 2):
        center, spread = run["center"][t, i], run["sigma"][t, i] ** power
        bell = stats.truncnorm(-center / spread, (1 - center) / spread, center, spread)
        assert stats.kstest(run["ants"][t, :, i], bell.cdf).pvalue > 0.001


def test_sigma_stays_if_no_ant_is_worse_than_the_best():
    assert set(cacs(lambda x: 1, [(0, 2)], max_evals=100, seed=0).history["sigma"]) == {6}


@pytest.mark.parametrize("cost", [sphere, TuningProblem(*datasets.benchmark_function(), rules=2)])
def test_a_sigma_rule_replaces_step_5(cost):
    def run(**options):
        return cacs(cost, [(0.001, 1)] * 6, max_evals=501, seed=0, record=True, **options).details

    np.testing.assert_array_equal(run(sigma_rule=update_sigma)["ants"], run()["ants"])
    calls = []
    halved = run(sigma_rule=lambda *given: calls.append(given) or given[0] / 2)
    np.testing.assert_allclose(halved["sigma"][:, 0], 2.997 / 2 ** np.arange(50))
    _, ants, costs, best, f_min = map(np.array, zip(*calls, strict=True))
    np.testing.assert_array_equal(ants, halved["ants"])
    np.testing.assert_array_equal(costs, halved["costs"])
    np.testing.assert_array_equal(best[:-1], halved["center"][1:])
    assert f_min.tolist() == [cost(point) for point in best]


def test_a_sigma_rule_cannot_widen_the_bell_past_step_2s():
    run = cacs(sphere, [(0, 1), (2, 2)], max_evals=21, record=True, sigma_rule=lambda *_: np.inf)
    assert run.details["sigma"][1].tolist() == [3, 0]


@pytest.mark.parametrize("answer", [None, -1, np.nan, [1, np.nan], [1, 2, 3], "wide"])
def test_a_sigma_rule_must_return_widths(answer):
    with pytest.raises(ValueError, match="sigma_rule must return a number of 0 or more, or 2"):
        cacs(sphere, [(0, 1)] * 2, sigma_rule=lambda *_: answer)


def test_converges_until_the_cost_underflows():
    assert cacs(sphere, [(-1, 1)], ants=20, max_evals=20_000, seed=0).fun < 1e-310


def test_sigma_as_a_variance_on_a_tiny_interval():
    assert cacs(sphere, [(0, 1e-30)], max_evals=100, seed=0, sigma_as="variance").nfev == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ants": 0}, "ants must be at least 1"),
        ({"ants": 2.5}, "ants must be a whole number"),
        ({"ants": 10**9}, "ants is limited"),
        ({"sigma_as": "width"}, "'deviation' or 'variance'"),
        ({"sigma_rule": 0.5}, "sigma_rule must be a function"),
        ({"record": True, "max_evals": 10**8}, "a record is limited"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        cacs(pytest.fail, [(0, 1)], **options)
