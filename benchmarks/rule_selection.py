"""Rule generation and selection on Landsat, against NumPy, SciPy, DEAP and pygmo."""

import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from harness import Report, peak_bytes, process_peak_gb, seconds, side_by_side
from scipy import sparse

from fuzzyrepro import (
    RuleSelection,
    datasets,
    generate_rules,
    master_slave,
    neighborhood,
    pollination,
    reduce_conflicts,
)
from fuzzyrepro.selection.operators import word_count

SEED, POOL, SIZE, EVALS = 2027, 2403, 64, 10_000
GENERATIONS = EVALS // SIZE - 1  # the peers stop at 9,984 evaluations


def generate(X, y, **options):
    return reduce_conflicts(generate_rules(X, y, seed=SEED, **options), X, y, max_rules=POOL)


def generation_cost():
    """Warm seconds, and the peak gigabytes of the whole process."""
    X, y = datasets.landsat()
    generate(X, y, max_tests=1000)
    time = seconds(partial(generate, X, y))
    return time, process_peak_gb()


def array_formulations(rules, X, y):
    """Ways to get the errors of a generation of masks, which are columns, in float32."""
    votes, rows = (rules.activations(X) * rules.weights).astype(np.float32).tocoo(), len(X)
    truth, classes = rules.targets(y, rows), range(len(rules.output))
    where = (rules.conclusions[votes.col] * rows + votes.row).astype(np.int32), votes.col
    stacked = sparse.csr_array((votes.data, where), shape=(len(classes) * rows, len(rules)))
    members = [rules.conclusions == c for c in classes]
    parts = [np.ascontiguousarray(votes.toarray()[:, member]) for member in members]

    def by_csr(masks):
        return (stacked @ masks).reshape(len(classes), rows, -1)

    def by_blas(masks):
        return np.stack([part @ masks[member] for part, member in zip(parts, members, strict=True)])

    def beaten(sums):  # skips the tie-break, and so is faster than argmax
        return (sums.max(axis=0) > sums[truth, np.arange(rows)]).mean(axis=0)

    return {
        "SciPy CSR and argmax": lambda m: (by_csr(m).argmax(axis=0) != truth[:, None]).mean(axis=0),
        "SciPy CSR and max": lambda m: beaten(by_csr(m)),
        "BLAS per class and max": lambda m: beaten(by_blas(m)),
    }


def against_arrays(report, rules, X, y):
    masks = np.random.default_rng(SEED).random((len(rules), SIZE)) < 0.5
    columns, fitness = masks.astype(np.float32), RuleSelection(rules, X, y)
    errors = [np.mean(rules[mask].predict(X) != y) for mask in masks.T]
    calls = {"run": partial(master_slave, fitness, seed=SEED)}
    calls["set-up"] = partial(RuleSelection, rules, X, y)
    formulations = array_formulations(rules, X, y)
    for name, formulation in formulations.items():
        np.testing.assert_allclose(formulation(columns), errors, atol=0.002)
        calls[name] = lambda f=formulation: [f(columns) for _ in range(10)]
    times = side_by_side(calls, repeats=9)
    report.add("Setting up the fitness, once for a pool", 1e3 * times["set-up"], "ms")
    report.add("A run of 10,000 evaluations", 1e6 * times["run"] / EVALS, "µs per evaluation")
    each = {name: times[name] / (10 * SIZE) for name in formulations}
    for name, time in each.items():
        report.add(f"Scoring random masks by {name}", 1e6 * time, "µs per evaluation")
    ratio = min(each.values()) * EVALS / times["run"]
    what = "A selection run against the fastest scoring of as many masks by arrays"
    report.add(what, ratio, "times as fast", at_least=15)
    long = seconds(partial(master_slave, fitness, max_evals=1_000_000, seed=SEED))
    report.add("A run of 1,000,000 evaluations", long, "µs per evaluation")


def one_at_a_time(fitness):
    """Our incremental fitness, for a peer that hands over one mask at a time."""
    evaluate, words = fitness.evaluator(), np.zeros((1, word_count(fitness.bits)), np.uint64)
    packed = words.view(np.uint8)[0, : -(-fitness.bits // 8)]

    def call(mask):
        packed[:] = np.packbits(mask, bitorder="little")
        return evaluate(words)

    return call


def run_deap(fitness):
    """The same algorithm, with a quick copy and a quick mutation in place of DEAP's own."""
    from deap import base, tools

    class Cost(base.Fitness):
        weights = (-1.0,)

    class Individual(bytearray):
        def scored(self):
            self.fitness = Cost((evaluate(np.frombuffer(self, np.uint8))[0],))
            return self

    random.seed(SEED)
    evaluate, rng, bits = one_at_a_time(fitness), np.random.default_rng(SEED), fitness.bits
    population = [Individual(mask.tobytes()).scored() for mask in rng.random((SIZE, bits)) < 0.5]
    for _ in range(GENERATIONS):
        children = [Individual(parent) for parent in tools.selRandom(population, SIZE)]
        for first, second in zip(children[::2], children[1::2], strict=True):
            if random.random() < 0.6:
                tools.cxTwoPoint(*tools.cxTwoPoint(first, second))
        for child, flips in zip(children, rng.binomial(bits, 1 / bits, SIZE), strict=True):
            for _ in range(flips):
                child[random.randrange(bits)] ^= 1
        population = tools.selBest(population + [child.scored() for child in children], SIZE)
    return population[0].fitness.values[0]


def run_pygmo(fitness):
    """pygmo's (mu + lambda) algorithm. Its mutation redraws a bit, so its rate is doubled."""
    import pygmo

    evaluate, bits = one_at_a_time(fitness), fitness.bits

    class Problem:
        def fitness(self, x):
            return evaluate(x > 0)

        def get_bounds(self):
            return [0] * bits, [1] * bits

        def get_nix(self):
            return bits

    options = {"crossover": "single", "mutation": "uniform", "param_s": 1, "seed": SEED}
    algorithm = pygmo.algorithm(pygmo.sga(GENERATIONS, cr=0.6, m=2 / bits, **options))
    return algorithm.evolve(pygmo.population(Problem(), SIZE, seed=SEED)).champion_f[0]


def against_peers(report, fitness):
    runs = {
        "fuzzyrepro": lambda: master_slave(fitness, seed=SEED).fun,
        "DEAP": partial(run_deap, fitness),
        "pygmo": partial(run_pygmo, fitness),
    }
    times = side_by_side(runs)
    for name, run in runs.items():
        report.add(f"A run in {name}", times[name], "s", note=f"Final fitness {run():.4f}.")
    ratio = min(times["DEAP"], times["pygmo"]) / times["fuzzyrepro"]
    what = "A selection run against the faster of DEAP and pygmo, with the same fitness"
    report.add(what, ratio, "times as fast", at_least=2, headline=True)


def jobs(rules, X, y, evals=EVALS):
    """Each job sets up its own fitness, so that its memory counts."""
    mask = np.arange(len(rules)) % 2
    return {
        "Inference": partial(rules.predict, X),
        "One fitness evaluation": lambda: RuleSelection(rules, X, y)(mask),
        **{
            model.__name__: lambda m=model: m(
                RuleSelection(rules, X, y), max_evals=evals, seed=SEED
            )
            for model in (master_slave, pollination, neighborhood)
        },
    }


def scaling(report, X, y):
    rng = np.random.default_rng(SEED)
    many = generate_rules(X, y, seed=SEED)[: 10 * POOL]
    many = many.take(np.argsort(many.conclusions, kind="stable"))
    rules, X, y = many[::10], X.to_numpy(float), y.to_numpy()
    noisy = np.tile(X, (10, 1)) + rng.normal(0, 1, (10 * len(X), X.shape[1]))
    small = jobs(rules, X, y)
    larger = {
        "rows": jobs(rules, noisy, np.tile(y, 10)),
        "rules": jobs(many, X, y),
        "evaluations": dict(list(jobs(rules, X, y, 10 * EVALS).items())[2:]),
    }
    for size, large in larger.items():
        for job in large:
            times = side_by_side({"small": small[job], "large": large[job]}, repeats=3)
            what = f"{job} on 10 times the {size}"
            longer = times["large"] / times["small"]
            report.add(f"{what}: time", longer, "times as long", at_most=12)
            memory = peak_bytes(large[job]) / peak_bytes(small[job])
            report.add(f"{what}: memory", memory, "times as much", at_most=12)


def main():
    report = Report(
        "Rule generation and selection",
        """Landsat's training rows and a pool of 2,403 rules, on one core, warm; medians of calls
        that take turns. A run is master_slave with 64 + 64 individuals, from the call to its
        result. The array formulations score 64 masks at a time; neither their matrices nor our
        fitness are built within the timing. DEAP and pygmo call our incremental fitness. The
        scaling figures include setting up the fitness; their memory is tracemalloc's peak, and
        their larger table is ten copies with added noise.""",
        ["scipy", "deap", "pygmo"],
    )
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        time, peak = fresh.submit(generation_cost).result()
    report.add("Generating and reducing the rules", time, "s", at_most=5)
    report.add("Generating and reducing the rules: peak memory", peak, "GB", at_most=1)
    X, y = datasets.landsat()
    rules = generate(X, y)
    against_arrays(report, rules, X, y)
    against_peers(report, RuleSelection(rules, X, y))
    scaling(report, X, y)
    report.save()


if __name__ == "__main__":
    main()
