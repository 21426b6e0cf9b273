"""What the live figures hand to their scripts. tests/book/test_browser.py works the scripts."""

import json
import re

import numpy as np
import pytest

from fuzzyrepro import RuleBase, TakagiSugeno, TuningProblem, cacs, datasets, master_slave
from fuzzyrepro.models.partition import Partition
from fuzzyrepro_book.live.ants import ants
from fuzzyrepro_book.live.spread import places, spread
from fuzzyrepro_book.live.triangles import triangles
from fuzzyrepro_book.live.weight import weight_sweep


def recording(live):
    return json.loads(re.search(r'application/json">(.*?)</script>', live["html"])[1])


@pytest.mark.parametrize("max_evals", [11, 195, 3001])
def test_each_frame_shows_the_best_point_after_its_iteration(max_evals):
    problem = TuningProblem(*datasets.benchmark_function(), rules=3)
    run = cacs(problem, problem.bounds, max_evals=max_evals, seed=0, record=True)
    shown = recording(ants(run, problem))
    assert shown["iterations"][0] == 1 and shown["iterations"][-1] == len(run.history)
    assert len(shown["variables"][0]["ants"][-1]) == (max_evals - 2) % 10 + 1
    errors = 0.5 * ((np.array(shown["fits"]) - problem.y) ** 2).sum(axis=1)
    np.testing.assert_allclose(errors, shown["best"], rtol=0.01)
    for iteration, winner in zip(shown["iterations"], shown["winners"], strict=True):
        costs, center = (run.details[name][iteration - 1] for name in ("costs", "center"))
        assert winner == (np.nanargmin(costs) if np.nanmin(costs) < problem(center) else None)


def test_four_islands_lie_in_the_order_of_their_ring():
    assert places(4, 4).tolist() == [[0, -1, 1], [-1, -1, -1], [3, -1, 2]]


@pytest.mark.parametrize(("individuals", "islands"), [(64, 1), (64, 4), (10, 3), (1, 1), (7, 7)])
def test_every_individual_has_one_cell(individuals, islands):
    cells = places(individuals, islands)
    assert sorted(cells[cells >= 0]) == list(range(individuals))


def test_each_weight_gets_its_rules_heaviest_first_and_their_error():
    premises = [[(0, 0, 0)], [(0, 1, 1)], [(0, 0, 1)]]
    pool = RuleBase([Partition([0, 1], "t")], ["a", "b"], premises, [0, 1, 0], [0.5, 0.9, 0.1])
    masks = {0.5: np.array([True, False, False]), 0.0: np.array([True, True, False])}
    live = weight_sweep(pool, masks, np.array([[0.0], [0.1], [0.2], [1.0]]), list("aaab"))
    assert live["data"].to_numpy().tolist() == [[0, 2, 0], [0.5, 1, 25]]
    shown = recording(live)
    sentences = ["".join(shown["phrases"][k] for k in rule) for rule in shown["rules"]]
    listed = [[sentences[rule] for rule in step["rules"]] for step in shown["steps"]]
    assert listed == [[pool.sentence(1), pool.sentence(0)], [pool.sentence(0)]]


def test_what_cannot_be_shown_is_refused():
    x, y = datasets.benchmark_function()
    problem = TuningProblem(x, y, rules=3)
    with pytest.raises(ValueError, match="record=True"):
        ants(cacs(problem, problem.bounds, max_evals=11, seed=0), problem)
    with pytest.raises(ValueError, match="record=True"):
        spread({"plain": {"master-slave": master_slave(sum, bits=8, max_evals=64, seed=0)}})
    with pytest.raises(ValueError, match="'wide' must have"):
        triangles({"wide": TakagiSugeno([0.5], [2], [1])}, x, y)
