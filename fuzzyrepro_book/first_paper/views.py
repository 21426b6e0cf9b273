"""Tables and plots that set our runs of the first paper's methods beside its own numbers."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fuzzyrepro.study import claims, style
from fuzzyrepro.study.chapter import Chapter
from fuzzyrepro.study.claims import Judgement, Reading
from fuzzyrepro.study.measures import NAMES
from fuzzyrepro.study.readings import MAIN, weigh
from fuzzyrepro.tuning.published import RUNS, TABLE_2
from fuzzyrepro_book.first_paper.claims import WIDE, Claim

Row = Mapping[str, tuple[float, float]]  # a printed mean and deviation, by measure
PRINTED = {f"{k} ants": row for k, row in TABLE_2.items()}
ANT_COLORS = dict(zip(PRINTED, [style.ORANGE, style.BLUE, style.GREEN, style.PURPLE], strict=True))
_SHOWN = ["The paper says", "We find"]  # a phone has room for no more


def record(chapter: Chapter, judged: Mapping[str, Claim], basis: str, evidence: str) -> None:
    """Hand the claims to the book. `evidence` is the id of their `verdict_table`."""
    for id, claim in judged.items():
        chapter.claim(
            id, claim.statement, claim.readings, basis=basis, data="eq. 8", evidence=evidence
        )


def verdict_table(chapter: Chapter, id: str, judged: Mapping[str, Claim], caption: str) -> None:
    """Show each claim with the numbers that decide it, and save them."""
    rows = verdict_rows(judged, chapter.comparable)
    chapter.table(id, rows[_SHOWN], data=rows.drop(columns="We find"), caption=caption)


def verdict_rows(judged: Mapping[str, Claim], comparable: bool = True) -> pd.DataFrame:
    """A row per claim, followed by its contrasts and by the other readings that count."""
    rows = []
    for id, claim in judged.items():
        first, *others = [each for each in claim.readings if each.counts] or claim.readings[:1]
        label = claim.brief or claim.statement
        if first.name != MAIN and not claim.brief:
            label += f" (with {first.name})"
        verdict = weigh(claim.readings, comparable)["verdict"]
        if verdict == claims.DEPENDS:
            verdict += f"; here {first.judgement.verdict}"
        rows.append(_row(id, label, first.judgement, verdict))
        further = {**claim.parts, **{f"with {each.name}": each.judgement for each in others}}
        for name, judgement in further.items():
            verdict = judgement.verdict if comparable else claims.NOT_COMPARABLE
            rows.append(_row(id, f"… {name}", judgement, verdict))
    return pd.DataFrame(rows)


def _row(id: str, label: str, judgement: Judgement, verdict: str) -> dict[str, Any]:
    numbers = {key: getattr(judgement, key) for key in ("reported", "ours", "low", "high", "runs")}
    shown = dict(zip(_SHOWN, [label, f"{verdict}: {with_intervals(judgement)}"], strict=True))
    return {"id": id, **shown, **numbers, "verdict": verdict}


def with_intervals(judgement: Judgement) -> str:
    """Our number with its interval, and for a value also the wider one that can contradict it."""
    ours, low, high = map(claims.number, (judgement.ours, judgement.low, judgement.high))
    lowest, highest = judgement.outer
    if math.isnan(lowest):
        return f"{ours} ({low} to {high})"
    outer = f"{claims.number(lowest)} to {claims.number(highest)}"
    return ours if lowest == math.inf else f"{ours} (95%: {low} to {high}; 99.9%: {outer})"


def calibration_table(judged: Mapping[str, Claim]) -> pd.DataFrame:
    """A row per measure and SGA: does it give the paper's value?"""
    rows = [
        (
            f"{NAMES[id.removeprefix('sga-')]} = {each.judgement.reported:,g} with {each.name}",
            ("counts: " if each.judgement.verdict == claims.REPRODUCED else "does not count: ")
            + with_intervals(each.judgement),
        )
        for id, claim in judged.items()
        for each in claim.readings
        if each.name != WIDE
    ]
    return pd.DataFrame(rows, columns=_SHOWN)


def changes_with_wider_bounds(judged: Mapping[str, Claim]) -> pd.DataFrame:
    """A row per claim whose main reading gets another verdict than that with widths up to 2."""
    rows = []
    for claim in judged.values():
        by_name = {each.name: each.judgement for each in claim.readings}
        both = by_name[MAIN], by_name[WIDE]
        if both[0].verdict != both[1].verdict:
            cells = [f"{each.verdict}: {with_intervals(each)}" for each in both]
            rows.append((claim.statement, *cells))
    return pd.DataFrame(rows, columns=["The paper says", "Widths up to 1", "Widths up to 2"])


def mark_paper(
    ax: Axes, found: pd.DataFrame, printed: Mapping[str, Row], colors: Mapping[str, str]
) -> None:
    """Right of the curves: each final mean of the paper, on the central 95% of our means of 10."""
    end = ax.dataLim.xmax
    for place, (method, row) in enumerate(printed.items(), start=1):
        x, reported, shade = end * (1 + 0.025 * place), row["best"][0], colors[method]
        ours = claims.value(found.loc[found["method"] == method, "best"], reported, mean_of=RUNS)
        ax.plot([x, x], [ours.low, ours.high], color=shade, lw=5, alpha=0.4, solid_capstyle="butt")
        ax.plot(x, reported, **style.PAPER, markeredgecolor=shade)
    ax.plot([], **style.PAPER, label="The paper's mean of 10 runs")
    ax.plot([], color=style.GREY, lw=5, alpha=0.4, label="95% of our means of 10 runs")
    style.legend(ax, ncols=3)


def intervals(ax: Axes, readings: Sequence[Reading], color: str = style.BLACK) -> None:
    """A row per reading: our number in its interval, as a full dot if the reading counts."""
    for row, reading in enumerate(readings):
        ours = reading.judgement
        ax.plot([ours.low, ours.high], [row, row], color=color, lw=1.4)
        ax.plot(ours.ours, row, "o", color=color, mfc=color if reading.counts else "white", ms=6)
    ax.set_yticks(range(len(readings)), [reading.name for reading in readings])
    ax.set(ylim=(len(readings) - 0.5, -0.5))
    ax.grid(axis="y", visible=False)


def thousands(evals: float, _: object = None) -> str:
    """A short tick label for a number of evaluations."""
    return f"{evals / 1000:g}k" if evals else "0"


def every_run(
    found: pd.DataFrame, printed: Mapping[str, Row], colors: Mapping[str, str] | None = None
) -> Figure:
    """One panel per measure, drawn by `dots`."""
    figure, axes = style.subplots(1, 3, height=1.3 + 0.42 * found["method"].nunique(), sharey=True)
    for ax, measure in zip(axes, NAMES, strict=True):
        dots(ax, found, measure, printed, colors)
    axes[1].set_xscale("linear")
    axes[1].set_xlim(0, 1.12 * axes[1].dataLim.xmax)
    axes[1].xaxis.set_major_formatter(thousands)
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
