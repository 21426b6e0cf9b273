"""Fit the regressor on given splits. regression.py also runs this file on an earlier release."""

import pickle
import sys
import time
from pathlib import Path

import numpy as np

import fuzzyrepro


def measure(splits):
    """Return each split's mean squared error, printed characters, CPU seconds and rules."""
    records = []
    for X, y, X_test, y_test in splits:
        start = time.process_time()
        model = fuzzyrepro.TakagiSugenoRegressor().fit(X, y)
        seconds = time.process_time() - start
        error = np.mean((model.predict(X_test) - y_test) ** 2)
        records.append((error, len(str(model)), seconds, model.n_rules_))
    return np.array(records)


def measure_all(tables):
    measure(tables["concrete"][:1])  # compiling is no part of a fit
    return {name: measure(splits) for name, splits in tables.items()}


if __name__ == "__main__":
    file = Path(sys.argv[1])
    if not Path(fuzzyrepro.__file__).resolve().is_relative_to(file.parent.resolve()):
        sys.exit(f"{fuzzyrepro.__file__} is not the exported release")
    file.write_bytes(pickle.dumps(measure_all(pickle.loads(file.read_bytes()))))
