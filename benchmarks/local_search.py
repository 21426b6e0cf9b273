"""`local_search` in 10,000 evaluations against the three genetic algorithms in 2,000,000."""

import time

import numpy as np
from harness import Report

from fuzzyrepro import local_search, master_slave, neighborhood, pollination
from fuzzyrepro_book.second_paper import problems

SEEDS = range(200_000, 200_005)
SHORT, LONG = 10_000, 2_000_000

report = Report(
    "Local search",
    f"""Selecting among Landsat's 2,403 rules with w = 0.1. Each method runs once, with its
    defaults, on each of {len(SEEDS)} pools from the seeds {SEEDS[0]:,} on; figures are medians,
    and times are CPU seconds. The search was designed on the pools of seeds 0 and 1. All pools
    come from the same table.""",
)
fitnesses = {seed: problems.sat(seed).fitness() for seed in SEEDS}


def finals(name, method, budget):
    method(fitnesses[SEEDS[0]], max_evals=100)  # loads the compiled code
    start = time.process_time()
    ends = [method(fitness, max_evals=budget, seed=seed).fun for seed, fitness in fitnesses.items()]
    each = (time.process_time() - start) / len(SEEDS)
    note = f"from {min(ends):.4f} to {max(ends):.4f}; {each:.2g} s a run on average"
    report.add(f"{name}, {budget:,} evaluations: fitness", np.median(ends), "", note=note)
    return ends


ours = finals("Local search", local_search, SHORT)
rivals = {"Master-slave": master_slave, "Pollination": pollination, "Neighbourhood": neighborhood}
theirs = np.array([finals(name, method, LONG) for name, method in rivals.items()])
wins = (ours < theirs.min(axis=0)).sum()
report.add(
    f"Local search after {SHORT:,} evaluations, against the best GA after {LONG:,}",
    np.median(ours) / np.median(theirs, axis=1).min(),
    "of its fitness",
    at_most=1,
    note=f"it ends below all three on {wins} of {len(SEEDS)} pools",
    headline=True,
)
report.save()
