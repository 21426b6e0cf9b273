"""A rule base whose triangles the reader drags."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fuzzyrepro.models.takagi_sugeno import TakagiSugeno
from fuzzyrepro.study import style
from fuzzyrepro_book.live.embed import LiveFigure, embed


def triangles(starts: Mapping[str, TakagiSugeno], x: np.ndarray, y: np.ndarray) -> LiveFigure:
    """Let the reader change any of the rule bases in `starts`, and see E on the samples x, y.

    The rules are the paper's: one input, no slopes, and a, b and w from 0 to 1. The still
    picture shows the first rule base.
    """
    tables = {name: _rules(name, model) for name, model in starts.items()}
    presets = [{"name": name, "rules": rules.to_dict("records")} for name, rules in tables.items()]
    html = embed("triangles", {"x": x, "y": y, "starts": presets}, needs=("inference",))

    name, model = next(iter(starts.items()))
    dense = np.linspace(0, 1, 601)
    still, (top, bottom) = style.subplots(2, sharex=True, height_ratios=[3, 2])
    top.plot(x, y, ".", color=style.GREY)
    top.plot(dense, model.predict(dense), color=style.BLUE)
    top.set(ylabel="Output $y$", title=f"{style.plain(name)}: $E$ = {model.error(x, y):.4g}")
    for a, b, _ in tables[name].to_numpy():
        bottom.plot([a - b / 2, a, a + b / 2], [0, 1, 0], color=style.GREY, lw=0.8)
    bottom.set(xlabel="Input $x$", ylabel="Membership", xlim=(0, 1))
    numbered = {name: rules.set_axis(rules.index + 1) for name, rules in tables.items()}
    return {"html": html, "still": still, "data": pd.concat(numbered, names=["start", "rule"])}


def _rules(name: str, model: TakagiSugeno) -> pd.DataFrame:
    rules = pd.DataFrame({"a": model.centers[:, 0], "b": model.widths[:, 0], "w": model.outputs})
    if model.inputs > 1 or model.slopes is not None or not rules.stack().between(0, 1).all():
        raise ValueError(f"{name!r} must have one input, no slopes, and a, b and w from 0 to 1")
    return rules
