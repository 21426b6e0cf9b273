"""Figures of how good the models' results are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from fuzzyrepro.study import style
from fuzzyrepro_book.second_paper import report
from fuzzyrepro_book.second_paper.runs import Experiment
from fuzzyrepro_book.second_paper.settings import (
    ASYNC,
    COUNTS,
    GRID,
    ISOLATIONS,
    RING,
    SERIAL,
    SIDES,
    Setting,
)

RINGS = [SERIAL, *(RING.but(subpopulations=p) for p in COUNTS), ASYNC]
GRIDS = [GRID.but(grid=(side, side)) for side in SIDES]
TOURNAMENT = GRID.but(tournament=2)

# The main reading of a model has that model's colour, and no two in one figure are alike.
_COLORS = dict(zip(RINGS[1:4], [style.BLUE, style.GREEN, style.RED], strict=True))
_COLORS |= {GRIDS[0]: style.RED, GRIDS[2]: style.BLUE, TOURNAMENT: style.GREEN}


def label(setting: Setting) -> str:
    if setting.model == GRID.model:
        mates = ", better of two mates" if setting.tournament == 2 else ""
        return f"{setting.model}, {np.prod(setting.grid)} cells{mates}"
    return setting.model + ("" if setting == SERIAL else f", p = {setting.subpopulations}")


def race(
    experiment: Experiment, settings: list[Setting], known: np.ndarray | None = None, **options: Any
) -> tuple[Figure, Axes, pd.DataFrame]:
    """Mean fitness against evaluations, or its excess over each pool's best `known` fitness."""
    curves = pd.concat([experiment.repeat(each).curves(label(each)) for each in settings])
    if known is not None:
        curves["best"] = 100 * (curves["best"] / known[curves["pool"]] - 1)
    figure, ax = style.subplots(height=4.8)
    ax.set_title(style.plain(experiment.problem.name[:1].upper() + experiment.problem.name[1:]))
    colors = {label(setting): shade for setting, shade in _COLORS.items()}
    options = {"rank": True, "log_y": known is not None} | options
    drawn = style.bands(ax, curves, center="mean", colors=colors, **options)
    ax.set_ylabel("Best fitness so far")
    if known is not None:
        ax.set_ylabel("Fitness above the best known (%)")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter("")
    legend = ax.get_legend()
    assert legend is not None
    for line in *ax.lines, *legend.get_lines():  # it often lies on another line
        if SERIAL.model in str(line.get_label()):
            line.set(linestyle=(0, (3, 2)), zorder=3)
    return figure, ax, drawn


def diversity(
    experiment: Experiment, settings: list[Setting], **options: Any
) -> tuple[Figure, pd.DataFrame]:
    figure, ax, drawn = race(experiment, settings, y="diversity", rank=False, **options)
    if options.get("log_x"):
        ax.set_yscale("symlog", linthresh=1)
    ax.set(ylabel="Mean Hamming distance (bits)", ylim=(0, None))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    return figure, drawn


def gains(experiments: Mapping[str, Experiment]) -> tuple[Figure, pd.DataFrame]:
    """Pollination's gain over master-slave by subpopulations and isolation, a panel per problem."""
    rows = [
        (title, f, p, *report.mean(100 * each.gain(RING.but(subpopulations=p, isolation=f))))
        for title, each in experiments.items()
        for f in ISOLATIONS
        for p in COUNTS
    ]
    table = pd.DataFrame(
        rows, columns=["data", "isolation", "subpopulations", "gain", "low", "high"]
    )
    figure, axes = style.subplots(1, len(experiments), height=3.8)
    looks = zip([style.BLUE, style.ORANGE, style.GREEN], "sov", [-0.13, 0, 0.13], strict=True)
    for f, (shade, marker, shift) in zip(ISOLATIONS, looks, strict=True):
        for ax, title in zip(axes, experiments, strict=True):
            line = table[(table["data"] == title) & (table["isolation"] == f)]
            x = np.arange(len(COUNTS)) + shift
            ax.vlines(x, line["low"], line["high"], color=shade, lw=1)
            ax.plot(x, line["gain"], color=shade, marker=marker, ms=5, label=str(f))
    for ax, title in zip(axes, experiments, strict=True):
        ax.axhline(0, color=style.BLACK, lw=1.2)
        ax.set_title(style.plain(title), size=10)
        ax.set(xticks=range(len(COUNTS)), xticklabels=COUNTS, xlabel="Subpopulations")
    axes[0].set_ylabel("Gain over master-slave (%)")
    title = "Generations between exchanges"
    figure.legend(
        *axes[0].get_legend_handles_labels(), title=title, loc="outside upper center", ncols=3
    )
    return figure, table
