import numpy as np
import pandas as pd
import pytest

from fuzzyrepro import TakagiSugeno
from fuzzyrepro.models.words import Formula, Input, Rule, partition

WORDS = ("low", "medium", "high")


def _random_model(seed):
    """A model with every feature, and rows with gaps, unseen categories and far values."""
    rng = np.random.default_rng(seed)

    def some(count, scale=1):
        return (scale * rng.normal(size=count)).round(3).tolist()

    free = {word: np.sort(some(3 + k % 2, 3)) for k, word in enumerate(WORDS)}
    soils = dict(zip(("clay", "loam", "sand"), some(3), strict=True))
    peaks = dict(zip(WORDS, np.sort(some(3)), strict=True))
    inputs = [
        Input("depth", partition(peaks), (-2, 2), limits=(-2.5, 2.5), fill=0.25),
        Input("age", free | {"any age": (None, -9, 9, None)}, (-6, 6), fill=1),
        Input("soil", partition({"light": -1, "heavy": 1}), fill=0.1, table=soils, other=-0.2),
        Input("unused"),
        Input.flag("age"),
        Input.flag("soil", "loam", soils),
    ]
    used = [item for item in inputs if item.sets]

    def formula():
        names = [item.name for item in used if rng.random() < 0.3 * (seed % 3)]
        return Formula(*some(1, 5), dict(zip(names, some(len(names)), strict=True)))

    rules = [Rule({"depth": ("low", "medium")}, formula(), name="so so")]
    for weight in (1, 1, 0.5, 4):
        asked = {i.name: str(rng.choice(list(i.sets))) for i in used if rng.random() < 0.4}
        rules.append(Rule(asked, formula(), weight))
    shared = formula() if seed % 2 else None
    model = TakagiSugeno.from_rules(
        inputs, rules, "crop", shared=shared, limits=(-6, 7), otherwise=2
    )
    soil = rng.choice(np.array([*soils, "peat", None]), 30)
    rows = pd.DataFrame({"depth": some(30, 2), "age": some(30, 3), "soil": soil, "unused": 0.5})
    rows.loc[:3, "age"] = rows.loc[3:5, "depth"] = np.nan
    return model, rows.assign(depth=rows["depth"] * 1.01, age=rows["age"] * 1.01)


@pytest.fixture
def random_model():
    return _random_model
