import numpy as np
import pytest

from fuzzyrepro import Result, master_slave
from fuzzyrepro_book.second_paper import problems
from fuzzyrepro_book.second_paper.efficiency import Stopwatch, efficiency, sized
from fuzzyrepro_book.second_paper.runs import ASYNC, MODELS, SERIAL, SYNC, Runs, arrivals, repeat
from fuzzyrepro_book.second_paper.timed_fitness import Slowed


@pytest.fixture(scope="module")
def pools():
    return [problems.heat(seed) for seed in (0, 1)]


def run(best, nfev=0, **details):
    columns = {"evals": np.array([10, 20, 30]), "best": np.array(best), "diversity": np.ones(3)}
    return Result(np.zeros(1), best[-1], nfev, columns, details)


def test_heat_has_the_papers_dimensions(pools):
    assert (pools[0].X.shape, len(pools[0].rules)) == ((1126, 3), 55)


def test_efficiency_by_hand():
    # 100 evaluations in 10 s, then 300 in 10 s on 4 engines: three times as fast.
    serial = run([1, 1, 1], 100, seconds=10, engines=1)
    assert efficiency(serial, run([1, 1, 1], 300, seconds=10, engines=4)) == 0.75


def test_the_grid_grows_with_the_engines_as_the_protocol_says():
    assert [sized("neighbourhood", n)[1] for n in (1, 2, 4, 9, 16)] == [16, 16, 16, 36, 64]


def test_speed_is_measured_against_master_slave_on_the_same_pool():
    results = {
        (SERIAL, 7): run([11.0, 2.5, 1.0]),  # 90% of the way is 2
        (SERIAL, 8): run([110.0, 15.0, 10.0]),  # and here 20
        (SYNC, 7): run([11.0, 2.5, 2.1]),
        (SYNC, 8): run([19.0, 19.0, 19.0]),
    }
    assert Runs(results, pools=2).evals_to_cover(0.9).tolist() == [30, 20, np.inf, 10]


def test_repeat_takes_the_pools_in_turn_and_migrants_arrive_throughout(pools, client):
    fitnesses = [pool.fitness() for pool in pools]
    models = {name: MODELS[name] for name in (SERIAL, SYNC, ASYNC)}
    done = repeat(models, fitnesses, runs=3, max_evals=20_000, seed=5, client=client)
    assert done.table()["pool"].tolist() == [0, 1, 0] * 3
    alone = master_slave(fitnesses[1], max_evals=20_000, seed=6)
    curve = done.curves().query("method == @SERIAL and seed == 6")
    assert curve["best"].tolist() == alone.history["best"].tolist()
    assert 0.5 < arrivals(done)[0] <= 1


def test_slowing_a_fitness_repeats_its_work_and_keeps_its_values(pools):
    class Counted:
        bits, evaluations = 55, 0

        def evaluator(self):
            def evaluate(words):
                self.evaluations += len(words)
                return pools[0].fitness().evaluator()(words)

            return evaluate

    counted = Counted()
    slow = master_slave(Slowed(counted, times=3), max_evals=200, seed=0)
    assert counted.evaluations == 600
    assert slow.history.equals(master_slave(pools[0].fitness(), max_evals=200, seed=0).history)


def test_only_engines_beyond_the_cores_are_emulated(pools, client):
    watch = Stopwatch(pools[0].fitness(incremental=False), 1e-4, client)
    for engines in 1, 9:
        row = watch.measure("pollination", engines, repeats=1, duration=0.01).iloc[0]
        assert row["emulated"] == (engines > len(watch.with_core))
        rate = row["evals"] / row["seconds"] / engines
        assert row["efficiency"] == pytest.approx(rate * row["serial_ms"] / 1000)
