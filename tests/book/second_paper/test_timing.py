from itertools import repeat
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fuzzyrepro import master_slave
from fuzzyrepro_book.second_paper import advice, problems, timed_fitness, workload
from fuzzyrepro_book.second_paper.efficiency import Pace, Point, Stopwatch, efficiency
from fuzzyrepro_book.second_paper.emulation import replay, waits_for
from fuzzyrepro_book.second_paper.problems import HEAT, SAT
from fuzzyrepro_book.second_paper.settings import ASYNC, GRID, RING, SERIAL
from fuzzyrepro_book.second_paper.timed_fitness import Timed, clocks
from fuzzyrepro_book.second_paper.timings import THREE, Timings
from fuzzyrepro_book.second_paper.workload import Crowding, Workload, workloads


def test_efficiency_by_hand():
    # 100 evaluations in 10 s, then 300 in 10 s on 4 engines: three times as fast.
    assert efficiency(Pace(100, 10), Pace(300, 10, engines=4)) == 0.75


def test_the_grid_has_as_many_children_per_engine_as_the_others():
    grids = [Point(SAT, 1, n, GRID.model).setting.grid for n in (1, 2, 4, 8, 16)]
    assert grids == [(1, 2), (2, 2), (2, 4), (4, 4), (4, 8)]


def test_who_waits_for_whom():
    others = [waits_for(s, 9).sum(axis=1) - 1 for s in (SERIAL, RING, ASYNC, GRID)]
    assert np.array(others).tolist() == [[8] * 9, [1] * 9, [0] * 9, [4] * 9]
    assert waits_for(RING, 3)[1].tolist() == [True, True, False]


def test_a_replay_by_hand():
    # In turn, one of two engines takes 3 s and the other 1 s.
    evaluations, idle = np.array([[3.0, 1.0], [1.0, 3.0]] * 2), np.zeros(2)
    assert replay(SERIAL, idle, evaluations) == replay(GRID, idle, evaluations) == 3
    assert replay(ASYNC, idle, evaluations) == replay(RING.but(isolation=2), idle, evaluations) == 2
    assert replay(RING.but(isolation=1), idle, evaluations) == 3
    assert replay(SERIAL, np.array([0.5, 0.25]), evaluations) == (3.5 + 3.75) / 2
    assert replay(ASYNC, np.array([0.5, 0.25]), evaluations) == 2.5


def test_a_timed_fitness_repeats_the_real_work_after_its_warm_up():
    batches = []
    real = SimpleNamespace(evaluator=lambda: lambda words: batches.append(len(words)))
    work = Workload(real, np.zeros((64, 1), np.uint64), np.full(64, 0.001))
    timed = Timed(55, work, seconds=0.0025, warm_up=2)
    result = master_slave(timed, parents=8, offspring=8, max_evals=40, seed=0)
    assert batches == [1, 20, 20, 20]
    assert len(clocks()) == 5 and result.fun == result.x.sum()


class Machine:
    """A clock, and a fitness whose evaluations move it on by the next of some `durations`."""

    bits = 55

    def __init__(self, durations):
        self.now, self.durations = 0.0, durations

    def perf_counter(self):
        self.now += 1e-6
        return self.now

    process_time = perf_counter

    def __call__(self, mask):
        return 0.0

    def evaluator(self):
        def evaluate(words):
            self.now += len(words) * next(self.durations)
            return np.zeros(len(words))

        return evaluate


@pytest.mark.parametrize(
    ("paced", "slowed", "seconds"),
    [(True, 1, 0.04), (True, 3, 0.04), (False, 1, 0.04), (False, 3, 0.12)],
)
def test_only_a_paced_fitness_keeps_its_time_on_a_slowed_core(monkeypatch, paced, slowed, seconds):
    machine = Machine(repeat(0.001 * slowed))
    monkeypatch.setattr(timed_fitness, "time", machine)
    work = Workload(machine, np.zeros((64, 1), np.uint64), np.full(64, 0.001))
    master_slave(Timed(55, work, 0.01, paced=paced), parents=4, offspring=4, max_evals=16, seed=0)
    assert np.diff(clocks()[:, 0]).tolist() == pytest.approx([seconds] * 3, rel=0.001)


@pytest.mark.parametrize("cost", [0.0003, 0.00037, 0.002])
def test_twice_the_masks_get_twice_the_unpaced_work(cost):
    batches = []
    real = SimpleNamespace(evaluator=lambda: lambda words: batches.append(len(words)))
    work = Workload(real, np.zeros((64, 1), np.uint64), np.full(64, cost))
    evaluate = Timed(55, work, seconds=0.0001).evaluator()
    for count in 4, 8:
        evaluate(np.zeros((count, 1), np.uint64))
    assert batches[1:] == [1, 2]


def test_few_repeats_are_spread_over_all_rounds():
    watch = SimpleNamespace(_round=lambda due, seed: [{"point": p, "seed": seed} for p in due])
    runs = Stopwatch.measure(watch, {"often": 30, "some": 7, "few": 3}, seed=0)
    assert runs["point"].value_counts().to_dict() == {"often": 30, "some": 7, "few": 3}
    assert runs.loc[runs["point"] == "few", "seed"].tolist() == [0, 10, 20]


def test_costs_are_those_of_the_quiet_moments(monkeypatch):
    machine = Machine(iter(np.random.default_rng(0).choice([0.001, 0.0016], 10_000)))
    monkeypatch.setattr(workload, "time", machine)
    work = workloads({SAT: machine}, seed=0, rounds=30)[SAT]
    assert work.costs.tolist() == pytest.approx([0.001] * 64, rel=0.002)


def test_costs_need_a_round():
    with pytest.raises(ValueError, match="cost_rounds"):
        workloads({SAT: Machine(repeat(0.001))}, seed=0, rounds=0)


def test_crowding_compares_adjacent_slices_in_which_all_engines_worked():
    # The machine's own speed changes at slice 7, and the second engine began at slice 5.
    first = {1: 3.0, 2: 3.0, 3: 3.0, 4: 3.0, 5: 3.6, 6: 3.0, 7: 6.0, 8: 5.0, 9: 6.0}
    assert Crowding.of([first, dict.fromkeys([5, 7, 9], 1.0)]) == pytest.approx((1.2, 0.25))


def test_engines_that_slow_each_other_lengthen_a_paced_parallel_run_alone(client, monkeypatch):
    work = workloads({HEAT: problems.heat(0).fitness(incremental=False)}, 0, rounds=1)[HEAT]
    watch = Stopwatch({HEAT: work}, client, seconds=0.005)
    assert watch.crowding(HEAT, 2).slowdown > 0

    def run_without_overhead(point, fitness, generations, seed, serial):
        ends = np.arange(generations + 1) * point.load * fitness.seconds
        return np.tile(ends[:, None], (point.engines, 1, 2))

    watch.cores, watch.crowding = 2, lambda data, engines: Crowding(1.25, 0)
    monkeypatch.setattr(watch, "_run", run_without_overhead)
    points = [Point(HEAT, 1, 2, RING.model, paced=paced) for paced in (True, False)]
    runs = watch.measure(dict.fromkeys(points, 1), seed=0)
    assert runs["efficiency"].tolist() == pytest.approx([0.8, 1])


def test_every_model_is_timed_and_emulated_on_a_cluster(client):
    work = workloads({HEAT: problems.heat(0).fitness(incremental=False)}, 0, rounds=3)[HEAT]
    watch = Stopwatch({HEAT: work}, client, seconds=0.005)
    models = *THREE, ASYNC.model
    points = [Point(HEAT, 0.05, 1, model) for model in models]
    points += [Point(HEAT, 10_000, 4, model, emulated=True) for model in models]
    runs = watch.measure(dict.fromkeys(points, 1), seed=0)
    assert runs["efficiency"].tolist() == pytest.approx(
        4 * runs["serial_ms"] / runs["generation_ms"]
    )
    assert runs["generation_ms"][4:].tolist() == pytest.approx(
        [40_000] * 4, rel=4 * work.jitter + 0.01
    )
    with pytest.raises(ValueError, match="must be emulated"):
        watch.measure({Point(HEAT, 1, watch.cores + 1, RING.model): 1}, seed=0)


def timings_of(efficiency_at, cores):
    """The chapter's plan on a stopwatch that reads each efficiency from a function."""

    def measure(repeats, seed):
        return pd.DataFrame(
            vars(point) | {"efficiency": efficiency_at(point) + run / 10_000}
            for point, count in repeats.items()
            for run in range(count)
        )

    work = {SAT: SimpleNamespace(seconds=50), HEAT: SimpleNamespace(seconds=1)}
    return Timings(
        SimpleNamespace(work=work, cores=cores, measure=measure), [10, 1, 0.1], 16, 30, 12, 0
    )


@pytest.mark.parametrize("cores", [1, 2, 6, 16])
def test_only_engines_beyond_the_cores_are_emulated(cores):
    timings = timings_of(lambda point: 0.9, cores)
    table = timings.table
    assert not (table["engines"][~table["emulated"]] > cores).any()
    assert [timings.point(SAT, RING.model, n).emulated for n in (2, 16)] == [cores < 2, cores < 16]
    assert timings.point(HEAT, RING.model, 2, sat_ms=1).ms == 0.02


def test_emulated_limits_are_widened_by_the_gap_to_real_cores():
    timings = timings_of(lambda point: 0.88 if point.emulated else 0.78, cores=2)
    judged = {each.name: each.judgement for each in timings.near_linear(RING.model)}
    assert judged["16 engines"].low == pytest.approx(0.78, abs=0.002)
    verdicts = [each.verdict for each in judged.values()]
    assert verdicts == ["inconclusive"] * 3 + ["contradicted"]


def test_efficiencies_within_the_tie_count_half():
    loss = {10: 0.01, 1: 0.03, 0.1: -0.03}
    timings = timings_of(lambda p: 0.9 - loss.get(p.ms, 0) * (p.model == SERIAL.model), cores=2)
    judged = timings.less_efficient((SAT, SERIAL.model), (SAT, RING.model))
    assert [each.judgement.ours for each in judged] == [0.5, 0.5, 0.5, 0.5, 1, 0]


def test_the_timing_model_finds_its_terms_and_reports_its_miss():
    point = {"data": SAT, "emulated": False, "model": RING.model, "engines": 2, "load": 4}
    runs = pd.DataFrame(point | {"ms": ms, "generation_ms": 4.4 * ms + 0.3} for ms in (0.1, 1, 10))
    timing = advice.TimingModel.fit(runs)
    assert timing.terms.loc[RING.model, 2].tolist() == pytest.approx([1.1, 0.3])
    other = pd.DataFrame([point | {"load": 32, "ms": 1, "generation_ms": 71}])
    assert timing.errors(other)["error"].tolist() == pytest.approx([-0.5])


def test_extra_evaluations_can_outweigh_a_smaller_overhead():
    index = pd.MultiIndex.from_product([[SERIAL.model, RING.model], [16]])
    timing = advice.TimingModel(pd.DataFrame({"slowdown": 1, "overhead_ms": [1, 0.1]}, index))
    needed = pd.DataFrame(
        {"model": [SERIAL.model, RING.model], "engines": 16, "evals": [640, 1280]}
    )
    best = advice.soonest(advice.seconds_needed(needed, timing, [0.001, 0.1, 10]))
    assert best["model"].tolist() == ["serial", RING.model, SERIAL.model]
    assert best["seconds"].tolist() == pytest.approx([0.00064, 0.010, 0.41])
