"""Time pyfuzzylite for inference.py, which runs this file in an environment with NumPy 1."""

import json
import sys
import timeit
from pathlib import Path

import numpy as np


def best_seconds(predict, x):
    predict(x)
    calls = 100 if len(x) == 1 else 1
    return min(timeit.repeat(lambda: predict(x), number=calls, repeat=5)) / calls


def with_pyfuzzylite(file):
    import fuzzylite as fl

    engine = fl.FllImporter().from_string(file.read_text(encoding="utf-8"))
    inputs, (output,) = engine.input_variables, engine.output_variables

    def predict(x):
        for variable, column in zip(inputs, x.T.copy(), strict=True):
            variable.value = column
        engine.process()
        return output.value

    return predict


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    x = np.load(folder / "x.npy")
    predict = with_pyfuzzylite(folder / "rules.fll")
    print(json.dumps([best_seconds(predict, x[:1]), best_seconds(predict, x), predict(x).tolist()]))
