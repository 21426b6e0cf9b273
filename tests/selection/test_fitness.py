import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyrepro import Partition, RuleBase, RuleSelection
from fuzzyrepro.selection.fitness import vote_layout
from fuzzyrepro.selection.operators import pack


def problem(seed, rules=150, rows=200, outputs=4, numeric=False, grouped=True):
    """Random rules on a coarse grid, so that ties and rows where nothing fires are common."""
    rng = np.random.default_rng(seed)
    inputs = [Partition([0, 2, 4, 6], f"x{i + 1}") for i in range(3)]
    premises = [[(i, k, k) for i, k in enumerate(rng.integers(4, size=3))] for _ in range(rules)]
    conclusions = rng.integers(outputs, size=rules)
    output = Partition(rng.random(outputs).cumsum()) if numeric else np.arange(outputs) * 7 - 1
    y = rng.normal(1, 1, rows) if numeric else rng.choice(output, rows)
    pool = RuleBase(
        inputs,
        output,
        [premise[: rng.integers(1, 4)] for premise in premises],
        np.sort(conclusions) if grouped else conclusions,
        rng.choice([0.5, 1], rules),
        default=y[0],
    )
    return pool, rng.integers(7, size=(rows, 3)), y


def by_predict(rules, X, y, mask, weight):
    answers = rules[mask].predict(X)
    if isinstance(rules.output, Partition):
        error = np.sqrt(np.mean((answers - y) ** 2)) / np.std(y)
    else:
        error = np.mean(answers != y)
    return (1 - weight) * error + weight * mask.sum() / len(rules)


def test_fitness_by_hand():
    temp = Partition([0, 10], "temp")
    rules = RuleBase([temp], ["cold", "hot"], [[(0, 0, 0)], [(0, 1, 1)]], [0, 1])
    fitness = RuleSelection(rules, [0, 2, 8, 10], ["cold", "cold", "hot", "hot"], weight=0.5)
    # Alone, "hot" is wrong only at 2: at 0 it does not fire, and the default is "cold".
    assert [fitness(m) for m in ([0, 0], [1, 0], [0, 1], [1, 1])] == [0.25, 0.5, 0.375, 0.5]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=st.integers(0, 999),
    rules=st.sampled_from([1, 5, 64, 65, 300]),
    rows=st.sampled_from([2, 63, 64, 300]),
    outputs=st.integers(1, 8),
    numeric=st.booleans(),
    share=st.sampled_from([0, 0.05, 0.5, 1]),
)
def test_the_error_is_that_of_predict(seed, rules, rows, outputs, numeric, share):
    pool, X, y = problem(seed, rules, rows, outputs, numeric)
    mask = np.random.default_rng(seed).random(rules) < share
    expected = by_predict(pool, X, y, mask, 0.3)
    # The predictions are the same; NumPy adds up their squared errors in another order.
    tolerance = 1e-12 if numeric else 0
    assert RuleSelection(pool, X, y, 0.3)(mask) == pytest.approx(expected, rel=tolerance, abs=0)


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize(("bits", "grouped"), [(700, False), (700, True), (64, True)])
def test_the_cache_never_changes_a_value(numeric, bits, grouped):
    pool, X, y = problem(1, rules=bits, numeric=numeric, grouped=grouped)
    cached = RuleSelection(pool, X, y).evaluator()
    fresh = RuleSelection(pool, X, y, incremental=False).evaluator()
    rng = np.random.default_rng(2)
    masks = rng.random((150, bits)) < rng.random((150, 1)) ** 2
    for generation in range(120):  # enough to fill the stored masks and the memo many times over
        first, second = masks[rng.integers(150 if generation % 40 else 10, size=(2, 150))]
        masks = np.where(np.arange(bits) < rng.integers(2 * bits, size=(150, 1)), first, second)
        masks ^= rng.random(masks.shape) < (0.1 if generation % 30 == 29 else 0.001)
        assert cached(pack(masks)).tolist() == fresh(pack(masks)).tolist()


def test_it_pickles_without_its_layout_and_works_on_read_only_arrays():
    pool, X, y = problem(3, rules=2000, rows=1000)
    fitness, mask, buffers = RuleSelection(pool, X, y), np.arange(2000) % 3 == 0, []
    assert len(pickle.dumps(fitness)) < fitness._layout.votes.nbytes / 5
    data = pickle.dumps(fitness, protocol=5, buffer_callback=buffers.append)
    arrived = pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers])
    assert not arrived.rules.weights.flags.writeable
    assert arrived(mask) == fitness(mask)


def test_rules_that_never_fire_leave_the_default():
    rules = RuleBase([Partition([0, 10])], ["a", "b"], [[(0, 1, 1)]], [0], default="b")
    assert RuleSelection(rules, [-1, -2, -3, -4], list("abbb"), weight=0)([1]) == 0.25


def test_bad_input_is_refused(monkeypatch):
    pool, X, y = problem(4, rules=3)
    fitness = RuleSelection(pool, X, y)
    for message, call in {
        "needs 3 bits": lambda: fitness([1, 0]),
        "only 0 and 1": lambda: fitness([0, 1, 2]),
        "spare bits": lambda: fitness.evaluator()(np.array([[8]], np.uint64)),
        "rows of 1 words": lambda: fitness.evaluator()(np.zeros((1, 2), np.uint64)),
        "weight must be": lambda: RuleSelection(pool, X, y, weight=2),
        "A pool needs": lambda: RuleSelection(pool[:0], X, y),
        "shape of y": lambda: RuleSelection(pool, X, y[1:]),
        "but the classes are": lambda: RuleSelection(pool, X, y + 1),
        "y is constant": lambda: RuleSelection(problem(4, numeric=True)[0], X, 0 * y),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
    monkeypatch.setattr(vote_layout, "MAX_CHUNKS", 1)
    with pytest.raises(ValueError, match="limit of 2 GB"):
        RuleSelection(pool, X, y)
