"""The efficiency of the population models on real cores, and on sixteen emulated engines."""

import statistics

from harness import Report, seconds
from heat_run import against_first_release

from fuzzyrepro import cluster, master_slave, pollination
from fuzzyrepro_book.second_paper import problems
from fuzzyrepro_book.second_paper.efficiency import Point, Stopwatch
from fuzzyrepro_book.second_paper.timed_fitness import Timed
from fuzzyrepro_book.second_paper.workload import workloads

REPEATS = 3

report = Report(
    "Parallel efficiency",
    f"""Eqs. 1 and 2 of the second paper, against master-slave in one process; medians of {REPEATS}
    pairs of runs. On real cores the time is that of the whole call, with sending the data and
    opening the links. Emulated engines and their messages are real, and their CPU time is replayed
    with the measured evaluation times, as in the efficiency chapter. A HEAT run is
    timed in CPU seconds, warm, over 30 seeds, in turns with version 0.1.0 from the git history.""",
    ["ipyparallel", "pyzmq"],
)


def whole_call(model, fitness, budget, client, **settings):
    sizes = {name: settings[name] for name in ("parents", "offspring") if name in settings}

    def once(seed):
        serial = seconds(lambda: master_slave(fitness, max_evals=budget, seed=seed, **sizes))
        parallel = seconds(
            lambda: model(fitness, max_evals=budget, seed=seed, client=client, **settings)
        )
        return serial / parallel / len(client), parallel

    model(fitness, max_evals=1024, client=client, **settings)
    ratio, duration = map(statistics.median, zip(*map(once, range(REPEATS)), strict=True))
    return ratio, f"a run of {duration:.1f} s"


now, before = against_first_release(REPEATS)
for name in now:
    note = f"{now[name]:.1f} ms against {before[name]:.1f} ms"
    what = f"A HEAT run, {name}"
    report.add(what, now[name] / before[name], "of version 0.1.0's time", at_most=0.5, note=note)

pool = problems.sat(seed=0)
full = pool.fitness(incremental=False)
work = workloads({"SAT": full}, seed=0, rounds=120)["SAT"]
with cluster(engines=2) as client:
    for what, model, fitness, budget, settings, target in [
        (
            "Pollination, full Landsat fitness",
            pollination,
            full,
            200_000,
            {"subpopulations": 2},
            0.9,
        ),
        (
            "Pollination, incremental updates, 2 subpopulations",
            pollination,
            pool.fitness(),
            4_000_000,
            {"subpopulations": 2},
            0.9,
        ),
        (
            "Pollination, incremental updates, the default 4 subpopulations",
            pollination,
            pool.fitness(),
            4_000_000,
            {},
            0.9,
        ),
        (
            "Pollination, incremental updates, 1,024 parents and offspring",
            pollination,
            pool.fitness(),
            3_000_000,
            {"subpopulations": 2, "parents": 1024, "offspring": 1024},
            None,
        ),
        (
            "Master-slave, a fitness that computes for 10 ms",
            master_slave,
            Timed(full.bits, work, 0.01),
            512,
            {},
            0.9,
        ),
    ]:
        ratio, note = whole_call(model, fitness, budget, client, **settings)
        what += ": efficiency on 2 real cores"
        headline = fitness is full or (model is pollination and not settings)
        report.add(what, ratio, "", at_least=target, note=note, headline=headline)

with cluster(engines=16) as client:
    point = Point("SAT", ms=10, engines=16, model="pollination", emulated=True)
    runs = Stopwatch({"SAT": work}, client, seconds=0.1).measure({point: REPEATS}, seed=0)
loss = 100 * (1 - runs["efficiency"].median())
what = "Pollination on 16 engines, emulated 10 ms fitness: lost to communication"
report.add(what, loss, "%", at_most=5, note="evaluation times vary as the real ones do")
report.save()
