"""Prediction against pyfuzzylite, simpful and scikit-fuzzy, on the same rules."""

import json
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import simpful
import skfuzzy
from harness import Report
from inference_fuzzylite import best_seconds

from fuzzyrepro import TakagiSugenoRegressor, datasets
from fuzzyrepro.models.formats.system import System

SEED = 2027
ROWS = 100_000
SIMPFUL_ROWS = 200
PYFUZZYLITE = "8.0.6"


def finite(corners):
    """The peers have no open sides, so these end far beyond the data."""
    return np.clip(corners, [-2e6, -1e6, -1e6, -2e6], [2e6, 1e6, 1e6, 2e6]).tolist()


def with_scikit_fuzzy(system):
    """It has no Takagi-Sugeno system, so NumPy combines its trapezoids, each computed once."""
    (output,) = system.outputs
    formulas = np.array([system.coefficients(output.formulas[c]) for c in output.conclusions])
    slopes, intercepts = formulas[:, :-1].copy(), formulas[:, -1:]
    sets = {(j, w): finite(system.inputs[j].sets[w]) for p in system.premises for j, w, _ in p}

    def predict(x):
        columns, mu = x.T.copy(), np.ones((len(formulas), len(x)))
        degrees = {(j, w): skfuzzy.trapmf(columns[j], corners) for (j, w), corners in sets.items()}
        for i, premise in enumerate(system.premises):
            for j, word, _ in premise:
                mu[i] *= degrees[j, word]
        y = np.einsum("ip,ip->p", mu, slopes @ columns + intercepts) / mu.sum(axis=0)
        return y.clip(*output.limits)

    return predict


def with_simpful(rules):
    system = simpful.FuzzySystem(operators=["AND_PRODUCT"], show_banner=False, verbose=False)
    (output,), names = rules.outputs, [f"x{j}x" for j in range(len(rules.inputs))]
    terms = [{word: f"t{k}" for k, word in enumerate(item.sets)} for item in rules.inputs]
    for name, item, own in zip(names, rules.inputs, terms, strict=True):
        sets = [simpful.TrapezoidFuzzySet(*finite(c), term=own[w]) for w, c in item.sets.items()]
        if sets:
            system.add_linguistic_variable(name, simpful.LinguisticVariable(sets))
    for i, (premise, conclusion) in enumerate(zip(rules.premises, output.conclusions, strict=True)):
        *slopes, intercept = rules.coefficients(output.formulas[conclusion])
        formula = "".join(f"+({s!r})*({name})" for s, name in zip(slopes, names, strict=True) if s)
        system.set_output_function(f"f{i}", f"{intercept}{formula}")
        asked = " AND ".join(f"({names[j]} IS {terms[j][word]})" for j, word, _ in premise)
        system.add_rules([f"IF {asked} THEN (y IS f{i})"])

    def predict_row(row):
        for name, value in zip(names, row, strict=True):
            system.set_variable(name, value)
        return system.Sugeno_inference(["y"])["y"]

    return lambda x: np.clip([predict_row(row) for row in x.tolist()], *output.limits)


def measure(predict, x):
    """Seconds for one row and for all of them, and the outputs."""
    return best_seconds(predict, x[:1]), best_seconds(predict, x), predict(x)


def measure_pyfuzzylite(model, x):
    """It needs NumPy 1, so it runs in an environment of its own."""
    script = Path(__file__).with_name("inference_fuzzylite.py")
    uv = ["uv", "run", "--quiet", "--isolated", "--no-project", "--python", "3.11"]
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "x.npy"), x)
        with warnings.catch_warnings(action="ignore"):  # of the fills, which these rows do not need
            model.export(Path(folder, "rules.fll"))
        command = [*uv, "--with", f"pyfuzzylite=={PYFUZZYLITE}", "python", script, folder]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


if __name__ == "__main__":
    report = Report(
        "Takagi-Sugeno prediction",
        f"""The first-order rules that the regressor learns from the concrete table, on rows
        drawn from that table. Best of five warm timings on one core. Each
        peer's outputs are checked against ours. pyfuzzylite {PYFUZZYLITE} reads our FLL export,
        and runs vectorised.
        scikit-fuzzy has no Takagi-Sugeno system, so NumPy combines its sets. simpful takes
        one row at a time: its time for 100,000 is scaled up from {SIMPFUL_ROWS}.""",
        packages=("simpful", "scikit-fuzzy"),
    )
    X, y = (np.asarray(part, float) for part in datasets.concrete())
    regressor = TakagiSugenoRegressor(random_state=SEED).fit(X, y)
    x, rules = np.random.default_rng(SEED).choice(X, ROWS), System.of(regressor.model_.description)
    peers = {
        "pyfuzzylite": measure_pyfuzzylite(regressor.model_, x),
        "scikit-fuzzy": measure(with_scikit_fuzzy(rules), x),
        "simpful": measure(with_simpful(rules), x[:SIMPFUL_ROWS]),
    }
    ours = {
        "TakagiSugeno": measure(regressor.model_.predict, x),
        "TakagiSugenoRegressor": measure(regressor.predict, x),
    }
    times = {}
    for name, (one, many, outputs) in (peers | ours).items():
        expected = regressor.model_.predict(x[: len(outputs)])
        np.testing.assert_allclose(outputs, expected, atol=1e-6, err_msg=name)
        times[name] = one, many * ROWS / len(outputs)
        report.add(f"{name}, one row", 1e6 * one, "µs")
        report.add(f"{name}, 100,000 rows", 1e3 * times[name][1], "ms")
    for k, size in enumerate(("one row", "100,000 rows")):
        fastest = min(peers, key=lambda name: times[name][k])
        for name in ours:
            what = f"{name}, predicting {size}, against the fastest peer ({fastest})"
            ratio = times[fastest][k] / times[name][k]
            report.add(what, ratio, "times as fast", at_least=10, headline=name == "TakagiSugeno")
    report.save()
