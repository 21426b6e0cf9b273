"""Tables and plots that set our runs of the first paper's methods beside its own numbers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fuzzyrepro.study import claims, style
from fuzzyrepro.study.measures import NAMES
from fuzzyrepro_book.first_paper.claims import Judged, Row


def _cell(value: float) -> str:
    return "never" if value == np.inf else claims.number(value)


FORMATS = {
    "Paper": ",g",
    "Paper's SD": ",g",
    **dict.fromkeys(["Our mean", "Our SD", "Our median"], _cell),
}


def beside_paper(found: pd.DataFrame, printed: Mapping[str, Row]) -> pd.DataFrame:
    """One row per measure and printed method. `found` is a frame from `measures`."""
    rows = []
    for measure, name in NAMES.items():
        for method, row in printed.items():
            ours = found.loc[found["method"] == method, measure]
            spread = ours.std() if np.isfinite(ours).all() else np.nan
            rows.append((name, method, *row[measure], ours.mean(), spread, ours.median()))
    return pd.DataFrame(rows, columns=["Measure", "Method", *FORMATS])


def comparisons(judged: Judged, verdicts: Mapping[str, str]) -> pd.DataFrame:
    """One row per claim that compares methods, with its verdict and the size of the effect."""
    rows = [
        (statement, verdicts[id], judgement.ours, judgement.low, judgement.high)
        for id, (statement, judgement) in judged.items()
        if isinstance(judgement.reported, str)
    ]
    return pd.DataFrame(rows, columns=["The paper says", "Verdict", "Effect", "From", "To"])


def every_run(
    found: pd.DataFrame, printed: Mapping[str, Row], colors: Mapping[str, str] | None = None
) -> Figure:
    """One panel per measure, drawn by `dots`."""
    figure, axes = style.subplots(1, 3, height=1.3 + 0.5 * found["method"].nunique(), sharey=True)
    for ax, measure in zip(axes, NAMES, strict=True):
        dots(ax, found, measure, printed, colors)
    axes[1].set_xscale("linear")
    axes[1].set_xlim(0, 1.12 * axes[1].dataLim.xmax)
    axes[1].xaxis.set_major_formatter(lambda evals, _: f"{evals / 1000:g}k" if evals else "0")
    axes[1].locator_params(axis="x", nbins=3)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def dots(
    ax: Axes,
    found: pd.DataFrame,
    measure: str,
    printed: Mapping[str, Row],
    colors: Mapping[str, str] | None = None,
) -> None:
    """A row per method: a dot for each run, a bar at their mean and the paper's diamond."""
    groups = dict(list(found.groupby("method", sort=False)[measure]))
    for row, (method, values) in enumerate(groups.items()):
        heights = row + np.linspace(-0.27, 0.27, len(values))
        shade = (colors or {}).get(method) or style.color(method)
        ax.plot(values, heights, ".", color=shade, alpha=0.55, markeredgewidth=0)
        if never := np.isinf(values).sum():
            edge = ax.get_yaxis_transform()
            ax.text(1.02, row, f"{never} never", transform=edge, va="center", size=8)
    rows = {method: row for row, method in enumerate(groups)}
    means = [values.mean() for values in groups.values()]
    ax.plot(means, list(rows.values()), "|", color=style.BLACK, ms=16, mew=2, label="Our mean")
    theirs = [row[measure][0] for row in printed.values()]
    ax.plot(theirs, [rows[method] for method in printed], **style.PAPER, label="The paper's mean")
    ax.set(xscale="log", xlabel=NAMES[measure], ylim=(len(rows) - 0.4, -0.5))
    ax.set_yticks(list(rows.values()), map(style.plain, rows))
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.grid(axis="y", visible=False)
