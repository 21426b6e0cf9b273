"""readings.csv, and for each part of the book one figure of its claims against their readings."""

import io
import re
from textwrap import wrap
from typing import TYPE_CHECKING, Any

from fuzzyrepro._files import csv_bytes
from fuzzyrepro.study import claims, markup
from fuzzyrepro_book.build.folders import Files
from fuzzyrepro_book.build.runs import Run
from fuzzyrepro_book.build.toc import Toc

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = ["id", "data", "reading", "counts", "ours", "low", "high", "runs", "verdict"]
MARKS = {
    claims.REPRODUCED: ("o", "#0072B2"),
    claims.CONTRADICTED: ("X", "#D55E00"),
    claims.INCONCLUSIVE: ("s", "#C9A400"),
    claims.DEPENDS: ("D", "#8E4A93"),
    claims.NOT_COMPARABLE: (".", "#767676"),
}
ROW_INCHES, LETTERS = 0.27, 62

Row = dict[str, Any]


def files(runs: list[Run], toc: Toc) -> Files:
    rows = [row for run in runs for row in run.record["claims"]]
    found = {"results/readings.csv": _csv(rows)}
    for id, (_, rows) in _parts(runs, toc).items():
        found[f"results/{id}.csv"], figure = _csv(rows), _draw(rows)
        for suffix, metadata in ("png", None), ("svg", {"Date": None}):
            figure.savefig(content := io.BytesIO(), format=suffix, metadata=metadata)
            figure.set_layout_engine("none")  # laying it out once is enough
            found[f"figures/{id}.{suffix}"] = content.getvalue()
    return found


def substitutions(runs: list[Run], toc: Toc) -> dict[str, str]:
    """`claims_readings` shows the figures."""
    figures = []
    for id, (part, _) in _parts(runs, toc).items():
        links = {
            "Data": f"results/{id}.csv",
            "SVG": f"figures/{id}.svg",
            "PNG": f"figures/{id}.png",
        }
        caption = (
            f"{markup.text(part)}: each claim's verdict, and its verdict under each reading that "
            f"bears on it. Hollow marks do not count. {markup.downloads(links)}"
        )
        alt = "A grid of marks, with a row for each claim and a column for each reading."
        figures.append(markup.directive("figure", f"/figures/{id}.*", caption, name=id, alt=alt))
    return {"claims_readings": "\n\n".join(figures)}


def _parts(runs: list[Run], toc: Toc) -> dict[str, tuple[str, list[Row]]]:
    """The caption and claims of each part in which some claim has several readings, by figure."""
    parts = {}
    for part in toc.get("parts", [toc]):
        chapters = part.get("chapters") or []
        pages = {chapter.get("file", "").removesuffix(".ipynb") for chapter in chapters}
        own = [run for run in runs if f"notebooks/{run.job.name}" in pages]
        rows = [row for run in own for row in run.record["claims"]]
        if any(len(row["by_reading"]) > 1 for row in rows):
            caption = str(part.get("caption", "The book"))
            parts["-".join(["readings", *re.findall(r"\w+", caption.lower())])] = caption, rows
    return parts


def _csv(rows: list[Row]) -> bytes:
    lines = (row | reading for row in rows for reading in row["by_reading"])
    return csv_bytes(COLUMNS, ([line[column] for column in COLUMNS] for line in lines))


def _draw(rows: list[Row]) -> "Figure":
    from fuzzyrepro.study import style

    gaps = {each["reading"]: each["gap"] for row in rows for each in row["by_reading"]}
    names = sorted(gaps, key=lambda name: list(gaps.values()).index(gaps[name]))
    places: dict[tuple[str, bool], list[tuple[float, int]]] = {}
    for line, row in enumerate(rows):
        places.setdefault((row["verdict"], True), []).append((-1.3, line))
        for each in row["by_reading"]:
            place = names.index(each["reading"]), line
            places.setdefault((each["verdict"], each["counts"]), []).append(place)

    figure, ax = style.subplots(height=ROW_INCHES * len(rows) + 0.06 * max(map(len, names)) + 0.7)
    for (verdict, counts), marks in places.items():
        shape, shade = MARKS[verdict]
        look = {"marker": shape, "color": shade, "markerfacecolor": shade if counts else "white"}
        ax.plot(*zip(*marks, strict=True), ls="none", markersize=6.5, markeredgewidth=0.8, **look)
    ax.axvspan(-2, -0.6, color="#F1F1F1", zorder=0)
    for column, name in enumerate(names[1:]):
        if gaps[name] != gaps[names[column]]:
            ax.axvline(column + 0.5, color=style.GREY, lw=0.5)
    ax.xaxis.tick_top()
    ax.set_xticks([-1.3, *range(len(names))], map(style.plain, ["Verdict", *names]), rotation=90)
    ax.set_yticks(range(len(rows)), map(style.plain, _labels(rows)), linespacing=0.95)
    ax.set(xlim=(-2, len(names) - 0.4), ylim=(len(rows) - 0.4, -0.6))
    ax.tick_params(labelsize=7.5, length=0)
    ax.spines[:].set_visible(False)
    key = [ax.plot([], ls="none", marker=m, color=c, label=v)[0] for v, (m, c) in MARKS.items()]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), handletextpad=0.1)
    return figure


def _labels(rows: list[Row]) -> list[str]:
    """Each statement in two lines, with its data unless all are on the same."""
    several = len({row["data"] for row in rows}) > 1
    texts = (row["statement"].rstrip(".") + f" ({row['data']})" * several for row in rows)
    return ["\n".join(wrap(text, LETTERS, max_lines=2, placeholder="…")) for text in texts]
