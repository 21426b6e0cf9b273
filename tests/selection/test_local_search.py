"""What is particular to `local_search`. test_models.py has what it shares with the GAs."""

from itertools import product

import numpy as np
import pytest

from fuzzyrepro import RuleSelection, datasets, generate_rules, local_search, reduce_conflicts


def tried(fitness, **settings):
    masks = []
    local_search(lambda mask: masks.append(mask) or fitness(mask), seed=0, **settings)
    return np.array(masks)


def test_a_sweep_from_the_empty_mask_tries_each_bit_once_and_takes_back_a_loss():
    masks = tried(np.sum, bits=70, max_evals=71)
    assert not masks[0].any()
    assert (masks[1:].sum(axis=0) == 1).all() and (masks[1:].sum(axis=1) == 1).all()


def test_a_flip_that_changes_nothing_is_kept():
    assert tried(lambda mask: 0, bits=9, max_evals=10).sum(axis=1).tolist() == list(range(10))


def test_one_sweep_solves_a_sum():
    weights = np.sin(np.arange(1, 131))
    result = local_search(lambda mask: mask @ weights, bits=130, max_evals=131, seed=0)
    assert (result.x == (weights < 0)).all()


def test_only_a_kick_leaves_a_local_optimum():
    def trap(mask):  # each bit costs, unless a whole pair is set
        return sum([0, 1, -1][ones] for ones in mask.reshape(-1, 2).sum(axis=1))

    assert local_search(trap, bits=20, max_evals=2000, kick=0, seed=0).fun == 0
    assert local_search(trap, bits=20, max_evals=10_000, kick=3, seed=0).fun == -10


def test_density_sets_the_first_mask():
    assert tried(np.sum, bits=5000, density=0.3, max_evals=1).mean() == pytest.approx(0.3, abs=0.02)


def test_compiled_or_not_it_finds_the_true_optimum_of_twelve_rules():
    X, y = datasets.heat_exchanger(rows=300)
    rules = generate_rules(X, y, sets=[4, 6, 9], output_sets=9, seed=0)
    fitness = RuleSelection(reduce_conflicts(rules, X, y, max_rules=12), X, y, weight=0.3)
    lowest = min(map(fitness, product([0, 1], repeat=12)))
    compiled = local_search(fitness, max_evals=500, seed=0)
    plain = local_search(lambda mask: fitness(mask), bits=12, max_evals=500, seed=0)
    assert compiled.fun == fitness(compiled.x) == lowest
    assert compiled.history.equals(plain.history)
