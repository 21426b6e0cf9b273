"""CACS and SGA against their peers, their first call, and how they and inference scale."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
from biteopt import biteopt_on
from harness import Report, peak_bytes, seconds, side_by_side
from llvmlite.binding import get_host_cpu_features
from scipy.optimize import differential_evolution

from fuzzyrepro import TakagiSugeno, TuningProblem, cacs, datasets, sga

METHODS = {"CACS": cacs, "SGA": sga}
BUDGET = 200_000
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
FIRST_CALL = """
from fuzzyrepro import TuningProblem, cacs, datasets
cost = TuningProblem(*datasets.benchmark_function())
cacs(cost, cost.bounds, seed=0)
"""


def race():
    """Seconds per run on the paper's problem, for each method and for BiteOpt."""
    cost, seeds = TuningProblem(*datasets.benchmark_function()), range(3)

    def repeat(method):
        for seed in seeds:
            assert method(max_evals=BUDGET, seed=seed).nfev == BUDGET

    methods = {name: partial(method, cost, cost.bounds) for name, method in METHODS.items()}
    methods["BiteOpt"] = biteopt_on(cost)
    times = side_by_side({name: partial(repeat, method) for name, method in methods.items()})
    return {name: time / len(seeds) for name, time in times.items()}


def against_biteopt(report):
    features = get_host_cpu_features()
    cpus = {"with AVX-512" if features.get("avx512f") else "without AVX-512": {}}
    if features.get("avx512f"):
        cpus["without AVX-512 (emulated)"] = AVX2
    for cpu, settings in cpus.items():  # numba reads them at import, so each needs a process
        command = [sys.executable, __file__, "--race"]
        times = json.loads(subprocess.check_output(command, env=os.environ | settings))
        for name, time in times.items():
            report.add(f"{name} {cpu}, 200,000 evaluations of the paper's problem", time, "s")
        for name in METHODS:
            speedup = times["BiteOpt"] / times[name]
            what = f"{name} against BiteOpt on the same compiled cost, {cpu}"
            report.add(what, speedup, "times as fast", at_least=4, headline=name == "CACS")


def against_scipy(report, variables, budget=20_000):
    bounds = [(-5, 5)] * variables
    counts = {}

    def cost(x):
        return x @ x + 1

    def run(name, method):
        counts[name] = method().nfev

    methods = {
        name: partial(method, cost, bounds, max_evals=budget, seed=0)
        for name, method in METHODS.items()
    }
    for updating in ("immediate", "deferred"):
        settings = {"maxiter": budget // (15 * variables), "tol": 0, "atol": -1, "polish": False}
        methods[updating] = partial(
            differential_evolution, cost, bounds, updating=updating, rng=0, **settings
        )
    times = side_by_side({name: partial(run, name, method) for name, method in methods.items()}, 3)
    each = {name: time / counts[name] for name, time in times.items()}
    peer = min(each["immediate"], each["deferred"])
    for name in METHODS:
        report.add(
            f"{name} on a Python cost of {variables} variables, per evaluation",
            each[name] / peer,
            "of differential evolution's time",
            at_most=0.5,
            note=f"{each[name] * 1e6:.2f} against {peer * 1e6:.2f} µs",
        )


def first_call(report):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        run = partial(
            subprocess.run, [sys.executable, "-c", FIRST_CALL], env=environment, check=True
        )
        report.add("First cacs call, compiling included", seconds(run), "s", at_most=15)
        warm = statistics.median(seconds(run) for _ in range(3))
        report.add("First cacs call in a new process", warm, "s", at_most=1.5)


def inference(rows=100_000, rules=20):
    rng = np.random.default_rng(0)
    model = TakagiSugeno(rng.random((rules, 4)), 1 + rng.random((rules, 4)), rng.random(rules))
    return partial(model.predict, rng.random((rows, 4)))


def tuning(method, rows=1000, rules=20, evaluations=10_000):
    cost = TuningProblem(*datasets.benchmark_function(rows), rules)
    return partial(method, cost, cost.bounds, max_evals=evaluations, seed=0)


def scaling(report, name, job, **larger):
    for size, value in larger.items():
        calls = {"small": job(), "large": job(**{size: value})}
        times = side_by_side(calls)
        memory = peak_bytes(calls["large"]) / peak_bytes(calls["small"])
        what = f"{name} on 10 times the {size}"
        report.add(f"{what}: time", times["large"] / times["small"], "times as long", at_most=12)
        report.add(f"{what}: memory", memory, "times as much", at_most=12)


if __name__ == "__main__" and "--race" in sys.argv:
    print(json.dumps(race()))
elif __name__ == "__main__":
    report = Report(
        "CACS, SGA and Takagi-Sugeno inference",
        """Medians of warm runs on one core, taking turns. BiteOpt calls the same compiled cost
        for the same 200,000 evaluations; this compares time, not the error reached. On a CPU with
        AVX-512, one without is emulated by having numba compile for Haswell. The Python
        cost is a sum of squares, and SciPy's differential evolution runs in the faster of its two
        updating modes. A first call is a whole process, imports included. Scaling starts from 20
        rules: on 100,000 rows of 4 inputs for inference, and on 1,000 rows and 10,000 evaluations
        for the optimisers. Memory is the peak that tracemalloc sees during a call.""",
        packages=("fcmaes", "scipy"),
    )
    against_biteopt(report)
    for variables in (2, 60):
        against_scipy(report, variables)
    first_call(report)
    scaling(report, "Inference", inference, rows=1_000_000, rules=200)
    for name, method in METHODS.items():
        scaling(report, name, partial(tuning, method), rows=10_000, rules=200, evaluations=100_000)
    report.save()
