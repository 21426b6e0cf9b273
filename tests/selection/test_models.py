"""The three population models in one process."""

import random
import weakref
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyrepro import (
    RuleSelection,
    compare,
    datasets,
    generate_rules,
    local_search,
    master_slave,
    neighborhood,
    pollination,
)
from fuzzyrepro.selection.logbook import diversity
from fuzzyrepro.selection.neighborhood import engine_of_cells, neighbours
from fuzzyrepro.selection.operators import pack

MODELS = [master_slave, pollination, neighborhood]
SELECTORS = [*MODELS, local_search]
SIZES = "subpopulations", "parents", "offspring"


def zeros(mask):
    return float((~mask).sum())


class Spy:
    def __init__(self, fitness=zeros):
        self.fitness, self.masks, self.values = fitness, [], []

    def __call__(self, mask):
        self.masks.append(mask)
        self.values.append(self.fitness(mask))
        return self.values[-1]


@pytest.mark.parametrize("model", SELECTORS)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(bits=st.integers(1, 130), budget=st.integers(64, 500), seed=st.integers(0, 99))
def test_result_describes_the_calls_that_were_made(model, bits, budget, seed):
    spy = Spy()
    result = model(spy, bits=bits, max_evals=budget, seed=seed)
    assert len(spy.values) == result.nfev == budget
    assert result.fun == zeros(result.x) == min(spy.values)
    running_best = np.minimum.accumulate(spy.values)
    assert result.history.best.tolist() == running_best[result.history.evals - 1].tolist()


@pytest.mark.parametrize("model", SELECTORS)
def test_a_subclass_of_the_fitness_is_minimised_as_it_is_written(model):
    class AllRules(RuleSelection):
        def __call__(self, mask):
            return super().__call__(mask) + zeros(mask)

    X, y = datasets.heat_exchanger(rows=200)
    fitness = AllRules(generate_rules(X, y, sets=3, output_sets=3)[:8], X, y, weight=1)
    result = model(fitness, max_evals=1000, seed=0)
    assert result.x.all() and result.fun == 1


@pytest.mark.parametrize("model", SELECTORS)
def test_counting_ones_is_solved(model):
    assert model(zeros, bits=100, seed=0).x.all()


def test_plus_selection_keeps_the_best_ever_seen():
    spy = Spy(lambda mask: float(mask @ np.sin(np.arange(80))))
    result = master_slave(spy, bits=80, parents=5, offspring=7, max_evals=100, seed=0, record=True)
    for evals, values in zip(result.history.evals, result.details["values"], strict=True):
        assert sorted(values) == sorted(spy.values[:evals])[:5]


def test_comma_selection_takes_the_better_child_even_if_it_is_worse():
    spy = Spy()
    result = neighborhood(spy, bits=30, grid=(3, 4), max_evals=12 + 24 * 20, seed=0, record=True)
    values = result.details["values"]
    assert (values[1:] == np.reshape(spy.values[12:], (20, 12, 2)).min(axis=2)).all()
    assert (np.diff(values, axis=0) > 0).any()


def test_a_cell_copies_only_from_its_neighbours():
    spy = Spy()
    neighborhood(spy, bits=99, grid=(4, 5), crossover=0, mutation=0, max_evals=60, seed=0)
    first = [mask.tobytes() for mask in spy.masks[:20]]
    for child, mask in enumerate(spy.masks[20:]):
        steps = abs(np.subtract(divmod(first.index(mask.tobytes()), 5), divmod(child // 2, 5)))
        assert np.minimum(steps, [4, 5] - steps).sum() <= 1


def test_neighbours_wrap_around():
    assert sorted(neighbours((3, 4))[0]) == [0, 1, 3, 4, 8]


@pytest.mark.parametrize(("side", "engines"), [(4, 4), (6, 9), (8, 16)])
def test_the_protocols_grids_get_two_by_two_patches(side, engines):
    expected = np.arange(engines).reshape(side // 2, -1).repeat(2, axis=0).repeat(2, axis=1)
    assert (engine_of_cells((side, side), engines) == expected.ravel()).all()


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 9), st.integers(1, 9), st.data())
def test_patches_are_balanced(rows, columns, data):
    engines = data.draw(st.integers(1, rows * columns))
    assert np.ptp(np.bincount(engine_of_cells((rows, columns), engines), minlength=engines)) <= 1


def test_one_subpopulation_is_the_serial_algorithm():
    serial = master_slave(zeros, bits=90, max_evals=999, seed=3)
    single = pollination(zeros, bits=90, subpopulations=1, max_evals=999, seed=3)
    assert single.history.equals(serial.history)


@pytest.mark.parametrize("emigrants", ["best", "random"])
@pytest.mark.parametrize("replace", ["worst", "random"])
def test_who_leaves_and_who_makes_room(emigrants, replace):
    # The first population gets distinct values and every child loses, so only migrants move.
    def after_one_exchange(seed):
        values = iter(range(20))
        result = pollination(
            lambda mask: next(values, 99),
            bits=8,
            subpopulations=2,
            parents=20,
            offspring=2,
            isolation=1,
            volume=2,
            emigrants=emigrants,
            replace=replace,
            max_evals=24,
            seed=seed,
            record=True,
        )
        second = set(result.details["values"][-1, 10:])
        return second - set(range(10, 20)), set(range(10, 20)) - second

    came, went = zip(*map(after_one_exchange, range(8)), strict=True)
    assert {len(group) for group in came + went} == {2}
    assert all(group == {0, 1} for group in came) == (emigrants == "best")
    assert all(group == {18, 19} for group in went) == (replace == "worst")


def after_one_exchange_along(topology):
    """Three subpopulations start with the values 0 to 2, 3 to 5 and 6 to 8. Every child loses."""
    values = iter(range(9))
    sizes = dict(zip(SIZES, (3, 9, 3), strict=True))
    result = pollination(
        lambda mask: next(values, 99),
        bits=8,
        topology=topology,
        isolation=1,
        max_evals=15,
        record=True,
        **sizes,
    )
    return result.details["values"][-1].reshape(3, 3).tolist()


@pytest.mark.parametrize(
    ("topology", "expected"),
    [
        ("ring", [[0, 1, 6], [0, 3, 4], [3, 6, 7]]),
        (np.array([[0, 1], [1, 2], [2, 0]]), [[0, 1, 6], [0, 3, 4], [3, 6, 7]]),
        ("complete", [[0, 1, 6], [0, 3, 6], [0, 3, 6]]),
        ([(0, 2), (1, 2)], [[0, 1, 2], [3, 4, 5], [0, 3, 6]]),
        ([], [[0, 1, 2], [3, 4, 5], [6, 7, 8]]),
    ],
)
def test_migrants_follow_the_topology(topology, expected):
    assert after_one_exchange_along(topology) == expected


def test_an_emulated_asynchronous_migrant_is_on_time_or_one_generation_late():
    run = partial(pollination, zeros, bits=40, subpopulations=8, max_evals=64 * 13)
    result = run(synchronous=False, seed=0)
    sent, source, target, arrived = result.details["migrations"].T
    assert (np.c_[sent, source, target] == run(seed=0).details["migrations"][:, :3]).all()
    assert set(arrived - sent) == {0, 1}
    assert result.history.equals(run(synchronous=False, seed=0).history)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("density", [0, 0.1, 0.5, 1])
def test_density_is_the_share_of_bits_set_at_the_start(model, density):
    spy = Spy()
    model(spy, bits=1000, density=density, max_evals=64, seed=0)
    assert np.mean(spy.masks[:36]) == pytest.approx(density, abs=0.01)


@pytest.mark.parametrize("model", SELECTORS)
def test_a_fitness_may_wrap_its_one_number(model):
    run = partial(model, bits=20, max_evals=200, seed=0)
    for wrapped in lambda m: (zeros(m),), lambda m: np.array([zeros(m)]), lambda m: [[zeros(m)]]:
        assert run(wrapped).history.equals(run(zeros).history)
    for wrong in (1, 2), None, "low":
        with pytest.raises(ValueError, match="must return one number"):
            run(lambda mask, wrong=wrong: wrong)


@pytest.mark.parametrize("model", SELECTORS)
def test_compare_shows_the_runs_themselves(model):
    spy = Spy(lambda mask: float(mask @ np.sin(np.arange(40))))
    curves = compare({"it": model}, spy, bits=40, runs=2, max_evals=150, seed=3)
    assert len(spy.values) == 300
    shown = curves.query("seed == 4")[["evals", "best", "mean"]].to_numpy()
    assert np.array_equal(shown, model(spy, bits=40, max_evals=150, seed=4).history)


def test_a_finished_run_lets_go_of_the_fitness():
    X, y = datasets.heat_exchanger(rows=200)
    fitness = RuleSelection(generate_rules(X, y, sets=3, output_sets=3), X, y)
    votes = weakref.ref(fitness._layout.votes)
    pollination(fitness, max_evals=1000)
    del fitness
    assert votes() is None


def test_diversity_is_the_mean_distance_of_all_pairs():
    masks = np.random.default_rng(0).random((7, 30)) < 0.3
    naive = np.mean([(a != b).sum() for a, b in combinations(masks, 2)])
    assert diversity(pack(masks)[None])[0] == pytest.approx(naive)
    spy = Spy()
    result = pollination(spy, bits=30, max_evals=64, seed=0, record=True)
    assert result.history.diversity[0] == diversity(pack(np.array(spy.masks))[None])[0]


def test_a_long_history_is_thinned_but_ends_at_the_budget():
    history = master_slave(zeros, bits=9, parents=1, offspring=1, max_evals=9999, seed=0).history
    assert len(history) <= 2001
    assert history.evals.iloc[-1] == 9999


@pytest.mark.parametrize("model", SELECTORS)
def test_nan_never_wins(model):
    result = model(lambda m: np.nan if m[0] else zeros(m), bits=12, max_evals=2000, seed=0)
    assert result.x.tolist() == [False] + [True] * 11
    with pytest.raises(ValueError, match="NaN"):
        model(lambda m: np.nan, bits=12, max_evals=200, seed=0)


@pytest.mark.parametrize("model", SELECTORS)
def test_seeds_decide_and_global_state_is_untouched(model):
    before = np.random.get_state()[1].copy(), random.getstate()  # noqa: NPY002
    run = partial(model, zeros, bits=20, max_evals=300)
    assert run(seed=1).history.equals(run(seed=1).history)
    assert not run(seed=1).history.equals(run(seed=2).history)
    assert (np.random.get_state()[1] == before[0]).all()  # noqa: NPY002
    assert random.getstate() == before[1]


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (neighborhood, {"grid": (0, 6)}, "grid must be at least 1"),
        (neighborhood, {"grid": ()}, "grid must be a pair"),
        (neighborhood, {"grid": (10**6, 10**6)}, "limited to"),
        (neighborhood, {"max_evals": 35}, "less than one population of 36"),
        (pollination, {"volume": 17}, "more migrants than the 16 individuals"),
        (pollination, {"topology": "star"}, "'ring', 'complete' or a list"),
        (pollination, {"topology": ""}, "'ring', 'complete' or a list"),
        (pollination, {"topology": None}, "'ring', 'complete' or a list"),
        (pollination, {"topology": (0, 1)}, "'ring', 'complete' or a list"),
        (pollination, {"topology": [(0, 1, 2)]}, "'ring', 'complete' or a list"),
        (pollination, {"topology": [(0, 4)]}, "numbered 0 to 3"),
        (pollination, {"topology": [(0, -1)]}, "at least 0"),
        (pollination, {"topology": [(0, 1.5)]}, "whole number"),
        (pollination, {"topology": [(2, 2)]}, "2 to itself"),
        (pollination, {"topology": [(0, 1), (0, 1)]}, "twice"),
        (pollination, {"topology": "complete", **dict.fromkeys(SIZES, 5000)}, "100,000 routes"),
        (local_search, {"bits": None}, "Give bits="),
        (local_search, {"max_evals": 0}, "max_evals must be at least 1"),
        (local_search, {"kick": -1}, "kick must be at least 0"),
        (local_search, {"density": "half"}, "density must be"),
        (master_slave, {"density": 2}, "density must be"),
        (pollination, {"subpopulations": 65}, "a parent and a child each"),
        (pollination, {"isolation": 0}, "isolation must be at least 1"),
        (pollination, {"emigrants": "worst"}, "'best' or 'random'"),
        (master_slave, {"max_evals": 5, "parents": 20}, "less than one population of 20"),
        (master_slave, {"bits": None}, "Give bits="),
        (master_slave, {"bits": 10**6, "parents": 10**5}, "limited to"),
        (master_slave, {"bits": 10**6, "record": True}, "record=True"),
        (master_slave, {"crossover": 60}, "from 0 to 1"),
        (master_slave, {"client": "cluster.json"}, "ipyparallel Client"),
    ],
)
def test_bad_settings_are_refused_before_any_work(model, settings, message):
    spy = Spy()
    with pytest.raises(ValueError, match=message):
        model(spy, **{"bits": 20, **settings})
    assert not spy.values
