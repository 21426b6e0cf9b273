import pickle

import numpy as np
import pytest

from fuzzyrepro import datasets, master_slave, neighborhood
from fuzzyrepro_book.second_paper import problems
from fuzzyrepro_book.second_paper.claims import lower, no_gain, not_settled
from fuzzyrepro_book.second_paper.runs import Experiment, Runs
from fuzzyrepro_book.second_paper.settings import ASYNC, DENSITY, GRID, RING, SERIAL, readings


def by_hand(best_by_setting, pools=1):
    """An experiment whose runs have these histories, at 10, 20 and 30 evaluations."""
    runs = len(next(iter(best_by_setting.values())))
    experiment = Experiment(problems.Problem(problems.HEAT, 0, pools), runs, max_evals=30)
    for setting, best in best_by_setting.items():
        best = np.array(best, float)
        experiment.done[setting] = Runs(experiment.problem, np.array([10, 20, 30]), *[best] * 3)
    return experiment


def ending(finals):
    return [[9, 9, final] for final in finals]


def test_heat_has_the_papers_dimensions_and_other_rows_to_score_on():
    pool = problems.heat(0)
    assert (pool.X.shape, len(pool.rules)) == ((1126, 3), 55)
    assert pool.X.merge(pool.X_test).empty
    error = np.sqrt(np.mean((pool.rules.predict(pool.X_test) - pool.y_test) ** 2))
    assert pool.held_out(np.ones(55)) == pytest.approx(error / np.std(pool.y_test))


@pytest.mark.parametrize("rows, train", [(500, 400), (3000, 1126)])
def test_a_table_keeps_rows_out_of_the_search(rows, train):
    pool = problems.heat_sized(*datasets.heat_exchanger(rows), seed=0, sets=3)
    assert len(pool.X) == train
    assert sorted([*pool.X.index, *pool.X_test.index]) == list(range(rows))


def test_a_problem_names_the_same_shared_run_before_and_after_its_pools_are_built():
    problem = problems.Problem(problems.HEAT, 0, 1)
    before = pickle.dumps(problem)
    assert len(problem.fitnesses) == 1
    assert pickle.dumps(problem) == before


def test_a_choice_changes_only_the_models_that_it_bears_on():
    assert SERIAL.but(subpopulations=4, tournament=2) == SERIAL
    assert GRID.but(subpopulations=4, tournament=2) == GRID.but(tournament=2) != GRID
    assert RING.but(subpopulations=16) == RING


def test_runs_take_the_pools_in_turn_with_the_seeds_in_order():
    experiment = Experiment.heat(5, runs=14, pools=3, max_evals=500)
    runs, fitness = experiment.repeat(GRID.but(density=0.1)), problems.heat(6).fitness()
    alone = neighborhood(fitness, tournament=1, density=0.1, max_evals=500, seed=18)
    curve = runs.curves("grid").query("seed == 18")
    assert (
        curve[["evals", "best"]].values.tolist() == alone.history[["evals", "best"]].values.tolist()
    )
    assert runs.masks[13].tolist() == alone.x.tolist()
    assert runs.errors()[13] == problems.heat(6).held_out(alone.x)


def test_a_long_run_carries_the_short_one_on():
    short = Experiment.heat(0, runs=3, pools=2, max_evals=640)
    long = short.long(runs=2, max_evals=1280).repeat(RING)
    assert long.best[:, :10].tolist() == short.repeat(RING).best[:2].tolist()
    assert (
        short.final(SERIAL)[0]
        == master_slave(problems.heat(0).fitness(), max_evals=640, seed=0).fun
    )


def test_asynchronous_runs_are_fewer_and_fixed_by_the_seed():
    one, other = (Experiment.heat(0, runs=101, pools=1, max_evals=640) for _ in range(2))
    assert len(one.final(ASYNC)) == len(one.gain(ASYNC)) == 100
    assert one.final(ASYNC).tolist() == other.final(ASYNC).tolist()


def test_speed_is_measured_against_master_slave_on_the_same_pool():
    # 90% of the way is 2 on the first pool, and 20 on the second.
    serial, ring = [[11, 2.5, 1], [110, 15, 10]], [[11, 2.5, 2.1], [19, 19, 19]]
    experiment = by_hand({SERIAL: serial, RING: ring}, pools=2)
    assert experiment.speed(SERIAL).tolist() == [30, 20]
    assert experiment.speed(RING).tolist() == [np.inf, 10]
    assert experiment.gain(RING) == pytest.approx([-1.1, -0.9])
    assert experiment.best_known().tolist() == [1, 10]


def test_a_run_has_settled_once_it_has_little_left_to_fall():
    runs = by_hand({SERIAL: [[200, 100.5, 100], [200, 102, 100]]}).repeat(SERIAL)
    assert runs.settled_at(0.01).tolist() == [20, 30]


@pytest.mark.parametrize(
    "low, high, names",
    [
        (RING, SERIAL, ["16 sub", "8 sub", "4 sub", "2 sub", "a tenth"]),
        (ASYNC, SERIAL, ["16 sub", "8 sub", "4 sub", "2 sub", "a tenth"]),
        (RING.but(subpopulations=2), RING, ["half", "a tenth"]),
        (SERIAL, GRID, ["random", "the better", "a tenth"]),
        (RING, GRID, ["16 sub", "8 sub", "4 sub", "2 sub", "the better", "a tenth"]),
    ],
)
def test_a_claim_is_judged_under_the_readings_that_bear_on_it(low, high, names):
    judged = lower(by_hand({SERIAL: ending(range(20))}), lambda *_: np.ones(20), low, high)
    assert len(judged) == len(names)
    assert all(reading.name.startswith(name) for reading, name in zip(judged, names, strict=True))


def test_each_reading_compares_its_own_runs_within_their_pools():
    level = np.tile([1.0, 100.0], 10)  # the pools differ far more than the models do
    sparse = {"density": 0.1}
    finals = {SERIAL: level, GRID: level + 1, GRID.but(tournament=2): level - 0.5}
    finals |= {SERIAL.but(**sparse): level + 5, GRID.but(**sparse): level + 5}
    experiment = by_hand({setting: ending(final) for setting, final in finals.items()}, pools=2)
    judged = lower(experiment, Experiment.final, SERIAL, GRID)
    assert [reading.judgement.ours for reading in judged] == [1, 0, 0.5]


def test_no_gain_fails_where_pollination_ends_clearly_lower():
    noise = np.linspace(0, 0.001, 10)
    finals = {RING.but(subpopulations=p): 1 + noise for p in (16, 8, 2)}
    finals |= {RING.but(subpopulations=4): 0.9 + noise, SERIAL: np.ones(10)}
    finals |= {SERIAL.but(density=0.1): np.full(10, 0.5), RING.but(density=0.1): 0.6 + noise}
    judged = no_gain(by_hand({setting: ending(final) for setting, final in finals.items()}))
    assert [each.judgement.verdict == "reproduced" for each in judged] == [1, 1, 0, 1, 1]


def test_a_shorter_run_that_has_not_fallen_does_not_show_that_it_has_settled():
    settings = [GRID.but(**choices) for *_, choices in readings(DENSITY)]
    short = by_hand(dict.fromkeys(settings, ending(np.ones(10))))
    later = by_hand(dict.fromkeys(settings, ending(1 - np.linspace(0, 0.001, 10))))
    judged = not_settled(
        short, later, by_hand({s: later.done[s].best for s in settings}), [GRID], DENSITY
    )
    assert [each.judgement.verdict for each in judged] == ["contradicted", "inconclusive"]
