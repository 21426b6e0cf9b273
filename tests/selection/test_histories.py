"""A seed gives the history that it gave in version 0.1.0, bit for bit.

The fitness functions count in whole numbers, so no CPU's rounding can change a run.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from fuzzyrepro import Partition, RuleBase, RuleSelection, master_slave, neighborhood, pollination

UNEVEN = {"parents": 50, "offspring": 37}
RUNS = {
    "master-slave": (master_slave, {}),
    "uneven": (master_slave, {**UNEVEN, "crossover": 1, "mutation": 0.05}),
    "first population only": (master_slave, {"max_evals": 64}),
    "thinned history": (master_slave, {"parents": 2, "offspring": 1, "max_evals": 3000}),
    "ring": (pollination, {}),
    "16 islands": (pollination, {"subpopulations": 16, "isolation": 1, "volume": 4}),
    "no migrants": (pollination, {"subpopulations": 2, "volume": 0}),
    "random emigrants": (pollination, {**UNEVEN, "subpopulations": 11, "emigrants": "random"}),
    "random places": (pollination, {"isolation": 2, "volume": 3, "replace": "random"}),
    "both random": (pollination, {"volume": 2, "emigrants": "random", "replace": "random"}),
    "grid": (neighborhood, {}),
    "random mates": (neighborhood, {"grid": (2, 7), "children": 3, "tournament": 1}),
    "one cell": (neighborhood, {"grid": (1, 1), "tournament": 3, "max_evals": 200}),
}


def pool_fitness(rules, numeric):
    rng = np.random.default_rng(0)
    inputs = [Partition([0, 2, 4, 6], f"x{i}") for i in range(3)]
    premises = [[(i, k, k) for i, k in enumerate(rng.integers(4, size=3))] for _ in range(rules)]
    premises = [premise[: rng.integers(1, 4)] for premise in premises]
    output = Partition([0, 1, 2, 3]) if numeric else np.arange(4)
    pool = RuleBase(inputs, output, premises, np.sort(rng.integers(4, size=rules)), default=0)
    return RuleSelection(pool, rng.integers(7, size=(256, 3)), rng.integers(4, size=256)), None


def rugged_fitness():
    weights = np.random.default_rng(0).integers(-9, 10, (70, 70))
    return (lambda mask: int(weights[mask][:, mask].sum())), 70


FITNESSES = {
    "classes": lambda: pool_fitness(300, numeric=False),
    "numbers": lambda: pool_fitness(55, numeric=True),
    "rugged": rugged_fitness,
    "ties and gaps": lambda: ((lambda m: np.nan if m[0] & m[1] else -min(m.sum(), 15)), 20),
}


def digest(name, fitness, bits):
    model, settings = RUNS[name]
    result = model(fitness, bits=bits, seed=7, record=True, **{"max_evals": 1503, **settings})
    columns = [result.columns[name] for name in ("evals", "best", "mean", "diversity")]
    details = [result.details[name] for name in ("values", "migrations")]
    parts = [result.x, result.fun, result.nfev, *columns, *details]
    text = json.dumps([np.asarray(part).tolist() for part in parts])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@pytest.mark.parametrize("kind", FITNESSES)
def test_histories_are_those_of_the_first_release(kind):
    recorded = json.loads(Path(__file__).with_name("histories.json").read_text(encoding="utf-8"))
    fitness, bits = FITNESSES[kind]()
    assert {name: digest(name, fitness, bits) for name in RUNS} == recorded[kind]
