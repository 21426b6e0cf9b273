"""The memetic tuner against BiteOpt, on the first paper's problem."""

import time
from functools import partial

import numpy as np
from biteopt import biteopt_on
from harness import Report

from fuzzyrepro import TuningProblem, datasets, memetic

SEEDS = range(2027, 2047)

if __name__ == "__main__":
    report = Report(
        "The memetic tuner",
        """The first paper's 20 rules and bounds; medians of 20 seeds, warm, on one core, taking
        turns. The memetic tuner has its default budget and uses derivatives. BiteOpt makes 200,000
        evaluations of the compiled cost and uses none. The dense grid has 10,000 points, and its
        error is scaled to 100 samples.""",
        packages=("fcmaes", "scipy"),
    )
    cost = TuningProblem(*datasets.benchmark_function())
    dense = TuningProblem(*datasets.benchmark_function(10_000))
    methods = {
        "Memetic": lambda seed: memetic(cost, seed=seed),
        "BiteOpt": partial(biteopt_on(cost), 200_000),
    }

    def measure(method, seed):
        start = time.process_time()
        params = method(seed).x
        return time.process_time() - start, cost(params), dense(params) / 100

    for method in methods.values():
        method(0)
    runs = [[measure(method, seed) for method in methods.values()] for seed in SEEDS]
    medians = np.median(runs, axis=0)
    for name, (cpu, error, between), target in zip(methods, medians, (1e-4, None), strict=True):
        report.add(f"{name}: median E on the samples", error, "", at_most=target)
        report.add(f"{name}: median E on the dense grid", between, "")
        report.add(f"{name}: CPU time", cpu, "s")
    what, share = "The memetic tuner on the first paper's problem", medians[0, 0] / medians[1, 0]
    note = "median E of {:.2g}, with derivatives, against {:.2g} without".format(*medians[:, 1])
    note += "; between the samples, {:.2g} against {:.2g}".format(*medians[:, 2])
    report.add(what, share, "of BiteOpt's CPU time", at_most=1, note=note, headline=True)
    report.save()
