"""Print the milliseconds of a HEAT run, for whichever fuzzyrepro is on the path.

It uses only names that version 0.1.0 has too, so that `parallel_models.py` can time both.
"""

import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from functools import partial
from pathlib import Path

import fuzzyrepro as fr

ROOT = Path(__file__).resolve().parent.parent
FIRST_RELEASE = "8e4bc96"
SEEDS = 30
MODELS = {
    "master-slave": fr.master_slave,
    "pollination, 4 subpopulations": fr.pollination,
    "pollination, 16 subpopulations": partial(fr.pollination, subpopulations=16),
    "neighbourhood": fr.neighborhood,
}


def milliseconds():
    """Each model's median CPU time for a warm run of 10,000 evaluations."""
    X, y = fr.datasets.heat_exchanger(1126, 0)
    rules = fr.generate_rules(X, y, sets=(4, 6, 9), output_sets=9, seed=0)
    fitness = fr.RuleSelection(fr.reduce_conflicts(rules, X, y, max_rules=55), X, y)

    def once(model, seed):
        start = time.process_time()
        model(fitness, seed=seed)
        return 1e3 * (time.process_time() - start)

    return {
        name: statistics.median(once(model, seed) for seed in range(SEEDS))
        for name, model in MODELS.items()
    }


def against_first_release(repeats):
    """`milliseconds` now and in version 0.1.0: medians over fresh processes that take turns."""

    def measure(library):
        environment = os.environ | {"PYTHONPATH": str(library)}
        return json.loads(subprocess.check_output([sys.executable, __file__], env=environment))

    export = ["git", "archive", "--format=zip", FIRST_RELEASE, "fuzzyrepro"]
    archive = subprocess.check_output(export, cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(io.BytesIO(archive)) as files:
        files.extractall(folder)
        rounds = [(measure(ROOT), measure(folder)) for _ in range(repeats)]
    return [
        {name: statistics.median(times[name] for times in version) for name in MODELS}
        for version in zip(*rounds, strict=True)
    ]


if __name__ == "__main__":
    print(json.dumps(milliseconds()))
