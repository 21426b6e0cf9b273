"""Recorded runs of the population models, which the reader watches side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from fuzzyrepro.result import Result
from fuzzyrepro.study import style
from fuzzyrepro_book.live.embed import LiveFigure, digits, embed

LEVELS = 99  # of colour, above that of the worst individual


def spread(
    scenarios: Mapping[str, Mapping[str, Result]], islands: Mapping[str, int] | None = None
) -> LiveFigure:
    """Replay runs made with `record=True`, given by scenario and then by model.

    Every scenario has the same models. `islands` gives a model's number of groups, each of which
    is drawn as a square, the best first. Any other model is a grid, whose individuals keep their
    places. The replay ends with the shortest run, and the still picture shows the first scenario.
    """
    runs = [run for models in scenarios.values() for run in models.values()]
    if not all("values" in run.details for run in runs):
        raise ValueError("A run has no record: call each model with record=True")
    islands = islands or {}
    frames = min(len(run.details["values"]) for run in runs)
    recorded: list[dict[str, Any]] = []
    tables = {}
    for scenario, models in scenarios.items():
        values = {name: run.details["values"][:frames] for name, run in models.items()}
        distinct = np.unique(np.concatenate([v.ravel() for v in values.values()]))
        shown = []
        for name, fitness in values.items():
            if name in islands:
                groups = np.array_split(fitness, islands[name], axis=1)
                fitness = np.hstack([np.sort(group) for group in groups])
            # Colours go by rank, since late gains are far smaller than early ones. The top
            # of the scale is kept for the very best, so that its copies stand out.
            rank = np.searchsorted(distinct, fitness) / max(len(distinct) - 1, 1)
            best = fitness.min(axis=1)
            shown.append(
                {
                    "name": name,
                    "color": None if style.color(name) == style.BLACK else style.color(name),
                    "places": places(fitness.shape[1], islands.get(name, 1)),
                    "shades": (LEVELS * np.where(rank, 0.75 * (1 - rank), 1)).round().astype(int),
                    "best": digits(best),
                    "holders": (fitness == best[:, None]).sum(axis=1),
                    "diversity": models[name].history["diversity"].to_numpy()[:frames].round(2),
                }
            )
            tables[scenario, name] = pd.DataFrame(fitness).stack()
        recorded.append({"name": scenario, "models": shown, "range": digits(distinct[[0, -1]])})

    colors = [to_hex(color) for color in colormaps["viridis"](np.linspace(0, 1, 9))]
    html = embed("spread", {"scenarios": recorded, "colors": colors, "levels": LEVELS})
    names = ["operators", "model", "generation", "individual"]
    data = pd.concat(tables, names=names).to_frame("fitness")
    return {"html": html, "still": _still(recorded[0]["models"], frames), "data": data}


def places(individuals: int, islands: int) -> np.ndarray:
    """Which individual each cell of the picture shows, or -1 for none.

    Islands are squares with a gap between them. Alternate rows of islands run backwards, so
    that four of them form their ring.
    """
    groups = np.array_split(np.arange(individuals), islands)
    side, across = (int(np.ceil(np.sqrt(count))) for count in (len(groups[0]), islands))
    cells = np.full((across * (side + 1) - 1,) * 2, -1)
    for island, group in enumerate(groups):
        row, column = divmod(island, across)
        column = across - 1 - column if row % 2 else column
        down, right = np.divmod(np.arange(len(group)), side)
        cells[row * (side + 1) + down, column * (side + 1) + right] = group
    return cells


def _still(models: list[dict], frames: int) -> Figure:
    generations = np.unique(
        np.round(np.array([0, 0.07, 0.13, 0.2, 0.4, 0.6]) * (frames - 1))
    ).astype(int)
    height = 0.7 + 1.15 * len(models)
    figure, axes = style.subplots(len(models), len(generations), height=height, squeeze=False)
    for row, model in zip(axes, models, strict=True):
        for ax, generation in zip(row, generations, strict=True):
            cells = np.ma.masked_where(
                model["places"] < 0, model["shades"][generation][model["places"]]
            )
            image = ax.imshow(cells, vmin=0, vmax=LEVELS, interpolation="none")
            ax.set(xticks=[], yticks=[], frame_on=False)
        row[0].set_ylabel(style.plain(model["name"]), size=9)
    for ax, generation in zip(axes[0], generations, strict=True):
        ax.set_title(f"Generation {generation}", size=9)
    bar = figure.colorbar(image, ax=axes, location="bottom", aspect=50, shrink=0.6)
    bar.set_ticks([0, LEVELS], labels=["Worst", "Best"])
    return figure
