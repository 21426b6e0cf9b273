"""The second paper's figures and tables."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from fuzzyrepro.selection.neighborhood import engine_of_cells, neighbours
from fuzzyrepro.selection.plan import shares
from fuzzyrepro.selection.topology import ring
from fuzzyrepro.study import claims, style
from fuzzyrepro_book.second_paper.runs import ring_name

# A variant is a lighter or darker shade of its model's colour.
SHADES = {
    ring_name(p=2): "#F2C14E",
    ring_name(p=8): "#B36B00",
    ring_name(p=16): "#6E4100",
    ring_name(f=1): "#F2C14E",
    ring_name(f=20): style.RED,
    "neighbourhood, 16 cells": "#E3A9C8",
    "neighbourhood, 64 cells": "#87305F",
}


def draw_ring(subpopulations: int, parents: int) -> Figure:
    figure, ax = style.subplots(height=3.8)
    angles = np.pi * (0.75 - 2 * np.arange(subpopulations) / subpopulations)
    centers = np.column_stack([1.7 * np.cos(angles), np.sin(angles)])
    for i, (center, members) in enumerate(
        zip(centers, shares(parents, subpopulations), strict=True)
    ):
        ax.add_patch(Circle(center, 0.45, facecolor="#FDF3DD", edgecolor=style.ORANGE))
        k = np.arange(len(members))
        spiral = 0.36 * np.sqrt((k + 0.5) / len(k)) * np.exp(2.4j * k)
        ax.scatter(center[0] + spiral.real, center[1] + spiral.imag, s=28, color=style.ORANGE)
        ax.text(center[0] * 1.55, center[1], f"$Q_{{{i + 1}}}$", ha="center", va="center", size=13)
    for source, target in ring(subpopulations):
        way = centers[target] - centers[source]
        margin = 0.5 * way / np.hypot(*way)
        arrow = {"arrowstyle": "-|>", "color": style.BLACK, "lw": 1.6}
        ax.annotate("", centers[target] - margin, centers[source] + margin, arrowprops=arrow)
    ax.text(0, 0, "every $f$ generations,\na copy of the best", ha="center", va="center")
    ax.set(aspect="equal", xlim=(-2.3, 2.3), ylim=(-1.25, 1.25))
    ax.set_axis_off()
    return figure


def draw_grid(grid: tuple[int, int], engines: int) -> Figure:
    figure, (left, right) = style.subplots(1, 2, height=4.0)
    row, column = np.divmod(np.arange(grid[0] * grid[1]), grid[1])
    examples = {
        2 * grid[1] + 2: style.PURPLE,
        3 * grid[1] + 3: style.BLUE,
        grid[1] - 1: style.GREEN,
    }
    for cell, shade in examples.items():
        for other in neighbours(grid)[cell]:
            corner = column[other] - 0.5, row[other] - 0.5
            left.add_patch(Rectangle(corner, 1, 1, color=shade, alpha=0.3, lw=0))
        left.scatter(column[cell], row[cell], s=170, color=shade, zorder=3)
    home = engine_of_cells(grid, engines)
    for rank in range(engines):
        x, y = column[home == rank], row[home == rank]
        size = np.ptp(x) + 0.84, np.ptp(y) + 0.84
        corner = x.min() - 0.42, y.min() - 0.42
        right.add_patch(Rectangle(corner, *size, facecolor="#F6E6EF", edgecolor=style.PURPLE))
        right.text(x.mean(), y.mean(), rank, ha="center", va="center", size=12)
    for ax, title in (left, "Three neighbourhoods"), (right, f"Tiles of {engines} engines"):
        ax.scatter(column, row, s=40, color=style.GREY, zorder=2)
        ax.set(title=title, aspect="equal", xlim=(-0.6, grid[1] - 0.4), ylim=(grid[0] - 0.4, -0.6))
        ax.set_axis_off()
    return figure


def race(
    curves: pd.DataFrame, methods: Iterable[str], label: str = "Best fitness so far", **options: Any
) -> tuple[Figure, Axes, pd.DataFrame]:
    """Some methods' medians and quartiles against evaluations, ranked in the legend."""
    figure, ax = style.subplots(height=4.6)
    chosen = curves[curves["method"].isin(list(methods))]
    drawn = style.bands(ax, chosen, **{"rank": True, "colors": SHADES, **options})
    ax.set_ylabel(label)
    legend = ax.get_legend()
    assert legend is not None
    names = [text.get_text() for text in legend.get_texts()]
    figure.legend(legend.get_lines(), names, loc="outside lower center", ncols=2)
    legend.remove()
    return figure, ax, drawn


def efficiency_lines(ax: Axes, timings: pd.DataFrame, x: str) -> None:
    """Median efficiency with the range of the repeats. Emulated points are hollow."""
    for model, rows in timings.groupby("model", sort=False):
        points = rows.groupby([x, "emulated"])["efficiency"].agg(["median", "min", "max"])
        points, shade = points.reset_index(), style.color(str(model))
        ax.plot(points[x], points["median"], color=shade, label=model)
        ax.vlines(points[x], points["min"], points["max"], color=shade, lw=1)
        faces = np.where(points["emulated"], "white", str(shade))
        ax.scatter(points[x], points["median"], 36, faces, edgecolors=shade, lw=1.4, zorder=3)
    ax.axhline(1, color=style.GREY, lw=0.8)
    ax.set(ylabel="Efficiency", ylim=(0, max(1.1, 1.05 * timings["efficiency"].max())))
    if x == "engines":
        ax.set_xscale("log", base=2)
        ax.set_xticks(
            ticks := [n for n in (1, 2, 4, 8, 16) if n <= timings[x].max()], map(str, ticks)
        )
        ax.set_xlabel("Engines (hollow points are emulated)")
    else:
        ax.set(xscale="log", xlabel="Time of one evaluation (ms)")
        ax.set_xticks(ticks := sorted(set(timings[x])), [f"{tick:g}" for tick in ticks])
    ax.minorticks_off()


def verdict_table(
    judged: Iterable[tuple[Mapping[str, str], claims.Judgement, str]],
) -> pd.DataFrame:
    """A row per claim: its labels, our measure with its interval, and the verdict."""
    return pd.DataFrame(
        {**labels, "Measure": j.ours, "From": j.low, "To": j.high, "Verdict": verdict}
        for labels, j, verdict in judged
    )


def means_table(runs: pd.DataFrame, measures: Mapping[str, str]) -> pd.DataFrame:
    """Each method's mean of each labelled column, with its 95% bootstrap interval."""
    rows = []
    for label, column in measures.items():
        for method, sample in runs.groupby("method", sort=False)[column]:
            mean = claims.threshold(sample, at_least=0)
            rows.append((label, method, mean.ours, mean.low, mean.high))
    return pd.DataFrame(rows, columns=["Measure", "Model", "Mean", "From", "To"])
