"""Prediction against pyfuzzylite, simpful and scikit-fuzzy, on the same rules."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import simpful
import skfuzzy
from harness import Report
from inference_fuzzylite import best_seconds

from fuzzyrepro import TakagiSugenoRegressor, datasets

SEED = 2027
ROWS = 100_000
SIMPFUL_ROWS = 200
PYFUZZYLITE = "8.0.6"


def plain_rules(model):
    """Each rule's triangles as (input, corners), its slopes, intercept and weight."""
    rules = []
    weights = model.weights / model.weights.max()  # the peers expect at most 1
    for a, b, w, slopes, weight in zip(
        model.centers, model.widths, model.outputs, model.slopes, weights.tolist(), strict=True
    ):
        used = np.flatnonzero(np.isfinite(b)).tolist()
        sets = [(j, [a[j] - b[j] / 2, a[j], a[j] + b[j] / 2]) for j in used]
        rules.append((sets, slopes.tolist(), w - slopes @ a, weight))
    return rules


def with_scikit_fuzzy(rules):
    """It has no Takagi-Sugeno system, so NumPy combines its triangles."""
    slopes, intercepts = np.array([r[1] for r in rules]), np.array([[r[2]] for r in rules])
    weights = np.array([[r[3]] for r in rules])

    def predict(x):
        columns, mu = x.T.copy(), weights.repeat(len(x), axis=1)
        for i, (sets, *_) in enumerate(rules):
            for j, corners in sets:
                mu[i] *= skfuzzy.trimf(columns[j], corners)
        return np.einsum("ip,ip->p", mu, slopes @ columns + intercepts) / mu.sum(axis=0)

    return predict


def with_simpful(rules):
    system = simpful.FuzzySystem(operators=["AND_PRODUCT"], show_banner=False, verbose=False)
    names = [f"x{j}x" for j in range(len(rules[0][1]))]
    terms = {name: [] for name in names}
    for i, (sets, slopes, intercept, weight) in enumerate(rules):
        for k, (j, corners) in enumerate(sets):
            # Its WEIGHT is left out of the average's divisor, so the first set carries the weight.
            points = np.column_stack([corners, [0, 1 if k else weight, 0]]).tolist()
            terms[names[j]].append(simpful.FuzzySet(points, term=f"t{i}"))
        formula = "".join(f"+({s!r})*({name})" for s, name in zip(slopes, names, strict=True) if s)
        system.set_output_function(f"f{i}", f"{intercept}{formula}")
        premise = " AND ".join(f"({names[j]} IS t{i})" for j, _ in sets)
        system.add_rules([f"IF {premise} THEN (y IS f{i})"])
    for name, sets in terms.items():
        if sets:
            system.add_linguistic_variable(name, simpful.LinguisticVariable(sets))

    def predict_row(row):
        for name, value in zip(names, row, strict=True):
            system.set_variable(name, value)
        return system.Sugeno_inference(["y"])["y"]

    return lambda x: [predict_row(row) for row in x.tolist()]


def measure(predict, x):
    """Seconds for one row and for all of them, and the outputs."""
    return best_seconds(predict, x[:1]), best_seconds(predict, x), predict(x)


def measure_pyfuzzylite(rules, x):
    """It needs NumPy 1, so it runs in an environment of its own."""
    script = Path(__file__).with_name("inference_fuzzylite.py")
    uv = ["uv", "run", "--quiet", "--isolated", "--no-project", "--python", "3.11"]
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "x.npy"), x)
        Path(folder, "rules.json").write_text(json.dumps(rules), encoding="utf-8")
        command = [*uv, "--with", f"pyfuzzylite=={PYFUZZYLITE}", "python", script, folder]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


if __name__ == "__main__":
    report = Report(
        "Takagi-Sugeno prediction",
        f"""The first-order rules that the regressor learns from the concrete table, with its
        default rule, on rows drawn from that table. Best of five warm timings on one core. Each
        peer's outputs are checked against ours. pyfuzzylite {PYFUZZYLITE} runs vectorised.
        scikit-fuzzy has no Takagi-Sugeno system, so NumPy combines its triangles. simpful takes
        one row at a time: its time for 100,000 is scaled up from {SIMPFUL_ROWS}.""",
        packages=("simpful", "scikit-fuzzy"),
    )
    X, y = (np.asarray(part, float) for part in datasets.concrete())
    regressor = TakagiSugenoRegressor(random_state=SEED).fit(X, y)
    X = np.random.default_rng(SEED).choice(X, ROWS)
    x, rules = regressor.inputs_.encode(X), plain_rules(regressor.model_)
    peers = {
        "pyfuzzylite": measure_pyfuzzylite(rules, x),
        "scikit-fuzzy": measure(with_scikit_fuzzy(rules), x),
        "simpful": measure(with_simpful(rules), x[:SIMPFUL_ROWS]),
    }
    ours = {
        "TakagiSugeno": measure(regressor.model_.predict, x),
        "TakagiSugenoRegressor": measure(regressor.predict, X),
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
            ratio, note = times[fastest][k] / times[name][k], f"against {fastest}"
            report.add(f"{name} on {size}", ratio, "times as fast", at_least=10, note=note)
    report.save()
