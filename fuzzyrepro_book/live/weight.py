"""A sweep of the weight w, which the reader slides through."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrepro.models.partition import Partition
from fuzzyrepro.models.rule_base import RuleBase
from fuzzyrepro.study import style
from fuzzyrepro_book.live.embed import LiveFigure, embed


def weight_sweep(
    pool: RuleBase, masks: Mapping[float, np.ndarray], X: Any, y: Any, start: float = 0.1
) -> LiveFigure:
    """Show the rules of `pool` that each w kept, the heaviest first, and their error on X, y.

    `masks` holds one run's best mask for each w. The slider starts at the w nearest to `start`.
    """
    numeric = isinstance(pool.output, Partition)
    measure = "Test RMSE" if numeric else "Test error (%)"
    weights = sorted(masks)
    ever = np.flatnonzero(np.any([masks[w] for w in weights], axis=0))
    ever = ever[np.argsort(-pool.weights[ever], kind="stable")]
    steps = []
    for w in weights:
        answers, truth = pool[masks[w]].predict(X), np.asarray(y)
        if numeric:
            error = np.sqrt(np.mean((answers - truth) ** 2))
            words = f"Their test RMSE is {error:.3g}."
        else:
            error = 100 * np.mean(answers != truth)
            words = f"They misclassify {error:.1f}% of the test rows."
        kept = np.flatnonzero(masks[w][ever])
        steps.append({"w": f"{w:g}", "rules": kept, "error": error, "words": words})

    # Thousands of rules share far fewer conditions, so the page holds each phrase once.
    phrases: dict[str, int] = {}
    pieces = (
        re.split(r"(?<=IF )|(?<= AND )|(?= AND | THEN | \[)", pool.sentence(i))
        for i in ever.tolist()
    )
    rules = [[phrases.setdefault(piece, len(phrases)) for piece in rule] for rule in pieces]
    recording = {"steps": steps, "rules": rules, "phrases": list(phrases), "pool": len(pool)}
    recording |= {"measure": measure, "start": np.abs(np.array(weights) - start).argmin()}

    counts, errors = [len(step["rules"]) for step in steps], [step["error"] for step in steps]
    data = pd.DataFrame({"w": weights, "Rules kept": counts, measure: errors})
    still, axes = style.subplots(1, 2, height=2.8)
    for ax, column in zip(axes, ["Rules kept", measure], strict=True):
        ax.plot(weights, data[column], "o-")
        ax.set(xlabel="Weight $w$", ylabel=column, ylim=(0, 1.1 * data[column].max() or 1))
    return {"html": embed("weight", recording), "still": still, "data": data}
