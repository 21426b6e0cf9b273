"""The three population models on real engines."""

import os
import time
from functools import partial
from itertools import product

import numpy as np
import pytest

from fuzzyrepro import (
    RuleSelection,
    datasets,
    generate_rules,
    master_slave,
    neighborhood,
    pollination,
    reduce_conflicts,
)
from fuzzyrepro.selection.neighborhood import Neighborhood

MODELS = {
    "master-slave": master_slave,
    "pollination": pollination,
    "uneven pollination": partial(
        pollination, subpopulations=11, parents=50, offspring=37, volume=2, emigrants="random"
    ),
    "complete pollination": partial(pollination, subpopulations=9, topology="complete"),
    "neighbourhood": neighborhood,
    "uneven neighbourhood": partial(neighborhood, grid=(2, 7), children=3),
}


def rugged_fitness():
    weights = np.random.default_rng(0).normal(size=(150, 150))
    return lambda mask: float(weights[mask][:, mask].sum())


@pytest.mark.parametrize("name", MODELS)
def test_one_result_in_process_and_on_any_number_of_engines(client, name):
    run = partial(MODELS[name], rugged_fitness(), bits=150, max_evals=1003, record=True)
    expected = run(seed=1)
    assert run(seed=2).fun != expected.fun
    for engines in 1, 2, 4, 9:
        result = run(seed=1, client=client[:engines])
        assert result.details["engines"] == min(engines, 4 if name == "pollination" else 9)
        assert (result.x == expected.x).all()
        assert (result.fun, result.nfev) == (expected.fun, 1003)
        assert result.history.equals(expected.history)


def test_each_model_finds_the_true_optimum_of_sixteen_rules(client):
    X, y = datasets.heat_exchanger(rows=300)
    rules = generate_rules(X, y, sets=[4, 6, 9], output_sets=9)
    fitness = RuleSelection(reduce_conflicts(rules, X, y, max_rules=16), X, y, weight=0.3)
    masks = np.array(list(product([False, True], repeat=16)))
    values = np.array([fitness(mask) for mask in masks])
    assert 0 < masks[values.argmin()].sum() < 16
    assert (values == values.min()).sum() <= 4  # so 10,000 random masks would usually miss it
    for model in master_slave, pollination, neighborhood:
        result = model(fitness, seed=0, client=client[:4])
        assert result.fun == fitness(result.x) == values.min()
    free = partial(pollination, fitness, synchronous=False, client=client[:4])
    assert min(free(seed=seed).fun for seed in range(3)) == values.min()  # timing decides a run


def test_counting_ones_gives_one_result_although_masks_tie(client):
    run = partial(pollination, lambda m: -min(m.sum(), 15), bits=20, max_evals=500, seed=1)
    masks = {run(client=engines).x.tobytes() for engines in (None, client[:2], client[:4])}
    assert len(masks) == 1


@pytest.mark.parametrize("model", [master_slave, pollination, neighborhood])
def test_every_evaluation_happens_on_an_engine_and_is_counted(client, model, tmp_path):
    def fitness(mask):
        with (tmp_path / str(os.getpid())).open("ab") as tally:
            tally.write(b".")
        return mask.sum()

    assert model(fitness, bits=20, max_evals=305, seed=0, client=client[:3]).nfev == 305
    calls = {int(file.name): file.stat().st_size for file in tmp_path.iterdir()}
    assert set(calls) == set(client[:3].apply_sync(os.getpid))
    assert sum(calls.values()) == 305


def test_migrants_go_round_the_ring_after_each_isolation_time(client):
    result = pollination(
        lambda m: m.sum(), bits=20, isolation=3, max_evals=64 * 11, seed=0, client=client[:3]
    )
    expected = [[when, i, (i + 1) % 4, when] for when in (3, 6, 9) for i in range(4)]
    assert result.details["migrations"].tolist() == expected


def test_a_patch_talks_only_to_adjacent_patches():
    pairs = Neighborhood(None, (8, 8)).linked_pairs(16)
    assert {other for own, other in pairs if own == 5} - {5} == {1, 4, 6, 9}


def test_asynchronous_subpopulations_finish_while_a_slow_one_still_runs(client, tmp_path):
    slow = client[0].apply_sync(os.getpid)
    calls = []

    def fitness(mask):
        calls.append(mask)
        if os.getpid() != slow and len(calls) == 16 * 21:
            (tmp_path / str(os.getpid())).touch()
        # The slow engine cannot finish its first evaluation until the others have made their last.
        deadline = time.monotonic() + 60
        while os.getpid() == slow and len(list(tmp_path.iterdir())) < 3:
            assert time.monotonic() < deadline, "a subpopulation waited for the slow one"
            time.sleep(0.01)
        return mask.sum()

    result = pollination(
        fitness, bits=40, synchronous=False, max_evals=64 * 21, seed=0, client=client[:4]
    )
    assert result.nfev == result.history.evals.iloc[-1] == 64 * 21
    assert result.history.evals.is_monotonic_increasing
    assert result.history.best.iloc[-1] == result.fun == result.x.sum()
    sent, source, target, _ = result.details["migrations"].T
    assert sent[target == 0].tolist() == [5, 10, 15]
    assert 0 not in source


@pytest.mark.parametrize(
    "model", [master_slave, pollination, neighborhood, partial(pollination, synchronous=False)]
)
def test_an_error_on_one_engine_ends_the_run_and_frees_the_others(client, model):
    faulty = client[2].apply_sync(os.getpid)
    calls = []

    def fitness(mask):
        calls.append(1)
        if os.getpid() == faulty and len(calls) > 50:
            raise KeyError("no such rule")
        return mask.sum()

    with pytest.raises(KeyError, match="no such rule") as raised:
        model(fitness, bits=20, max_evals=10**9, seed=0, client=client[:4])
    assert "engine 2" in raised.value.__notes__[0]
    assert client[:].apply_async(abs, -1).get(timeout=30) == [1] * 9
