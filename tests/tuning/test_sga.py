import numpy as np
import pytest

from fuzzyrepro import sga

BOX = [(0, 255)] * 4


def distance(x):
    return np.abs(x - [3, 64, 128, 200]).sum() + 1


def generations(**options):
    points = []
    sga(lambda x: points.append(x) or distance(x), BOX, 20, max_evals=600, seed=0, **options)
    return np.reshape(points, (30, 20, 4))


@pytest.mark.parametrize("selection", ["roulette", "tournament"])
def test_finds_a_point_of_its_grid(selection):
    options = {"selection": selection, "coding": "gray", "mutation": 0.02}
    assert sga(distance, BOX, 100, max_evals=20_000, seed=0, **options).fun == 1


@pytest.mark.parametrize("elitism", [False, True])
def test_only_elitism_keeps_the_best(elitism):
    best = np.apply_along_axis(distance, 2, generations(elitism=elitism, mutation=0.3)).min(axis=1)
    assert (np.diff(best) <= 0).all() == elitism


def test_selection_alone_makes_nothing_new():
    first, *_, last = generations(mutation=0, crossover=0)
    assert set(map(tuple, last)) < set(map(tuple, first))


def test_a_large_tournament_picks_the_best():
    run = generations(mutation=0, selection="tournament", tournament_size=1000)
    assert (run[1] == min(run[0], key=distance)).all()


@pytest.mark.parametrize(
    "options",
    [
        {"population": 1},
        {"population": 10**9},
        {"bits": 33},
        {"mutation": 1.5},
        {"crossover": -0.1},
        {"selection": "rank"},
        {"tournament_size": 0},
        {"coding": "grey"},
    ],
)
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        sga(pytest.fail, BOX, **options)


@pytest.mark.parametrize("coding", ["binary", "gray"])
def test_the_chromosome_nearest_to_x0_joins_the_first_generation(coding):
    points, x0 = [], [0, 63.7, 200.2, 255, 3]
    sga(lambda x: points.append(x) or 1, [*BOX, (3, 3)], 4, max_evals=5, x0=x0, coding=coding)
    assert points[1].tolist() == [0, 64, 200, 255, 3]


def test_minus_zero_is_zero():
    assert (
        generations(mutation=-0.0, crossover=-0.0) == generations(mutation=0, crossover=0)
    ).all()


@pytest.mark.parametrize(("scale", "offset"), [(1, 1000), (1, -1000), (2.0**-40, 0)])
def test_the_default_ignores_the_costs_units_and_offset(scale, offset):
    def run(cost):
        return sga(cost, BOX, max_evals=5000, seed=0).x.tolist()

    assert run(lambda x: scale * distance(x) + offset) == run(distance)
