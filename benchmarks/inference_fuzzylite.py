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


def with_pyfuzzylite(rules):
    import fuzzylite as fl

    inputs = [fl.InputVariable(f"x{j}") for j in range(len(rules[0][1]))]
    output = fl.OutputVariable("y", defuzzifier=fl.WeightedAverage("TakagiSugeno"))
    engine = fl.Engine(input_variables=inputs, output_variables=[output])
    block = fl.RuleBlock(conjunction=fl.AlgebraicProduct(), activation=fl.General())
    engine.rule_blocks.append(block)
    for i, (sets, slopes, intercept, weight) in enumerate(rules):
        for j, corners in sets:
            inputs[j].terms.append(fl.Triangle(f"t{i}", *corners))
        output.terms.append(fl.Linear(f"f{i}", [*slopes, intercept], engine))
        premise = " and ".join(f"x{j} is t{i}" for j, _ in sets)
        block.rules.append(fl.Rule.create(f"if {premise} then y is f{i} with {weight}", engine))

    def predict(x):
        for variable, column in zip(inputs, x.T.copy(), strict=True):
            variable.value = column
        engine.process()
        return output.value

    return predict


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    x = np.load(folder / "x.npy")
    predict = with_pyfuzzylite(json.loads((folder / "rules.json").read_text(encoding="utf-8")))
    print(json.dumps([best_seconds(predict, x[:1]), best_seconds(predict, x), predict(x).tolist()]))
