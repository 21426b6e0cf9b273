"""Figures of how well the models use their engines."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from fuzzyrepro.study import claims, style
from fuzzyrepro_book.second_paper.problems import SAT
from fuzzyrepro_book.second_paper.timings import THREE, Timings

_MARKERS = {"master-slave": "s", "pollination": "o", "neighbourhood": "^"}


def _lines(ax: Axes, runs: pd.DataFrame, x: str, spread: float) -> None:
    """Mean efficiency with the range of the repeats. Emulated points are hollow and apart."""
    models = runs.groupby("model", sort=False)
    for position, (model, rows) in enumerate(models):
        points = rows.groupby([x, "emulated"], as_index=False)["efficiency"].agg(
            ["mean", "min", "max"]
        )
        shade, marker = style.color(str(model)), _MARKERS.get(str(model), "D")
        at = points[x] * spread ** (position - (len(models) - 1) / 2)  # so that ties stay in view
        dashes = "-" if model in THREE else "--"
        for part, (_, line) in enumerate(points.groupby("emulated")):
            name = "" if part else model
            ax.plot(at[line.index], line["mean"], dashes, c=shade, marker=marker, ms=5, label=name)
        ax.vlines(at, points["min"], points["max"], color=shade, lw=1)
        hollow = points["emulated"]
        ax.scatter(
            at[hollow], points["mean"][hollow], 40, "white", marker=marker, ec=shade, zorder=3
        )
    ax.axhline(1, color=style.GREY, lw=0.8)
    ax.update_datalim([(runs[x].min(), 0)])
    ticks = sorted(set(runs[x]))
    ax.set(xscale="log", xticks=ticks, xticklabels=[f"{tick:g}" for tick in ticks])
    ax.minorticks_off()


def by_engines(timings: Timings, data: str, models: Sequence[str]) -> tuple[Figure, pd.DataFrame]:
    runs = timings.runs(*(timings.point(data, m, n) for m in models for n in timings.judged))
    figure, ax = style.subplots(height=3.8)
    _lines(ax, runs, "engines", 1.04)
    ax.set(xlabel="Engines (hollow points are emulated)", ylabel="Efficiency", ylim=(0, None))
    ax.set_title(f"{data.capitalize()}, {runs['ms'].iloc[0]:.2g} ms per evaluation")
    style.legend(ax, ncols=3)
    return figure, runs


def by_time(timings: Timings) -> tuple[Figure, pd.DataFrame]:
    """A panel for the most real cores, and one for the most engines or else the fewest."""
    counts = {timings.real, timings.most} if timings.real < timings.most else {2, timings.most}
    counts &= {timings.real, *timings.judged}
    figure, axes = style.subplots(1, len(counts), height=3.8, sharey=True, squeeze=False)
    drawn = []
    for ax, n in zip(axes[0], sorted(counts), strict=True):
        points = [timings.point(SAT, model, n, ms) for model in THREE for ms in timings.sat_ms]
        drawn.append(timings.runs(*points))
        _lines(ax, drawn[-1], "ms", 1.1)
        ax.set_title(f"{n} engines, {'emulated' if points[0].emulated else 'paced'}")
        ax.set_xlabel("Time of one evaluation (ms)")
    axes[0, 0].set(ylabel="Efficiency", ylim=(0, None))
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure, pd.concat(drawn, ignore_index=True)


def winners(soonest: pd.DataFrame, real: int, close: float) -> Figure:
    """A chart per `data` of the soonest model. It also names a rival within the share `close`."""
    figure, axes = style.subplots(soonest["data"].nunique(), height=7.4, squeeze=False)
    for ax, (title, rows) in zip(axes[:, 0], soonest.groupby("data", sort=False), strict=True):
        cores, times = np.unique(rows["cores"]), np.unique(rows["ms"])
        for _, row in rows.iterrows():
            x, y = np.searchsorted(cores, row["cores"]), np.searchsorted(times, row["ms"])
            shade = style.color(row["model"]) or "white"
            ax.add_patch(Rectangle((x - 0.49, y - 0.47), 0.98, 0.94, color=shade, alpha=0.2, lw=0))
            fewer = f" on {row['engines']}" if 1 < row["engines"] < row["cores"] else ""
            rival = f"\nor {row['next']}" * (row["next_seconds"] < (1 + close) * row["seconds"])
            seconds = claims.number(float(f"{row['seconds']:.2g}"))
            text = f"{row['model']}{fewer}\n{seconds} s{rival}"
            ax.text(x, y, text, ha="center", va="center", size=8.5)
        names = [f"{n} cores" + " (emulated)" * (n > real) for n in cores.tolist()]
        ax.set(xticks=range(len(cores)), xticklabels=names, xlim=(-0.5, len(cores) - 0.5))
        ax.set(yticks=range(len(times)), yticklabels=[f"{ms:g}" for ms in times])
        ax.set(ylim=(len(times) - 0.5, -0.5), ylabel="One evaluation (ms)", title=title)
        ax.grid(False)
    return figure
