"""The book's one figure style: Okabe and Ito's colours, and bands for the spread over runs."""

from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from fuzzyrepro._checks import one_of

BLUE, RED, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#767676", "#1A1A1A"
PALETTE = [BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY, BLACK]

COLORS = {
    "CACS": BLUE,
    "SGA": RED,
    "memetic": GREEN,
    "differential evolution": ORANGE,
    "master-slave": BLACK,
    "pollination": ORANGE,
    "asynchronous pollination": SKY,
    "neighbourhood": PURPLE,
    "paper": BLACK,
}

# The paper's value, wherever it is drawn: ax.plot(x, y, **PAPER).
PAPER: dict[str, Any] = {
    "marker": "D",
    "markersize": 6.5,
    "markerfacecolor": "white",
    "markeredgewidth": 1.4,
    "color": BLACK,
    "linestyle": "none",
    "zorder": 5,
}

_LINES = ["-", "--", "-.", ":"]
_MOST_BANDS, _BARS = 3, 5
_LEGEND_LETTERS = 115  # across a whole figure

# Figures keep a white ground, so that one file serves both themes, print and slides.
_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "figure.figsize": (7.2, 4.0),
    "font.size": 10,
    "grid.color": "#E8E8E8",
    "image.cmap": "viridis",
    "legend.edgecolor": "none",
    "legend.fontsize": 9,
    "legend.framealpha": 0.85,
    "lines.linewidth": 1.8,
    "savefig.dpi": 160,
    "svg.hashsalt": "fuzzyrepro",  # the same ids, and so the same file, from every build
}


def use() -> None:
    """Make this style matplotlib's default. A `Chapter` does so when it opens."""
    mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]


def subplots(
    rows: int = 1, columns: int = 1, *, height: float = 4.0, **options: Any
) -> tuple[Figure, Any]:
    """A figure as wide as the page, and its axes. Other options are `Figure.subplots`'s."""
    use()
    figure = Figure(figsize=(7.2, height))
    return figure, figure.subplots(rows, columns, **options)


def plain(text: object) -> str:
    """Make a name from a user's table safe to draw, where `$` would start mathematics."""
    return str(text).replace("$", r"\$")


def color(method: str) -> str | None:
    """The colour of a method or of a variant named after it, such as "SGA, with elitism"."""
    name = str(method).lower().replace("neighborhood", "neighbourhood")
    return next((shade for key, shade in COLORS.items() if name.startswith(key.lower())), None)


def band_table(
    runs: pd.DataFrame,
    *,
    x: str = "evals",
    y: str = "best",
    points: int = 200,
    log_x: bool = False,
    center: str = "median",
) -> pd.DataFrame:
    """The centre and spread over seeds of a tidy frame, at up to `points` values of `x`.

    A run keeps its last recorded `y` until its next record. The columns are `method`, `x`,
    `low`, `median` and `high`, for the quartiles. With `center="mean"` they are `low`, `mean` and
    `high`, for one standard error of the mean to each side.
    """
    one_of("center", center, ("median", "mean"))
    tables = []
    for method, rows in runs.groupby("method", sort=False, observed=True):
        seeds = [run.sort_values(x, kind="stable") for _, run in rows.groupby("seed")]
        grid = np.unique(rows[x])
        grid = grid[grid >= max(run[x].iloc[0] for run in seeds)]
        if len(grid) > points:
            space = np.geomspace if log_x and grid[0] > 0 else np.linspace
            wanted = space(grid[0], grid[-1], points).clip(grid[0], grid[-1])
            grid = np.unique(grid[np.searchsorted(grid, wanted)])
        curves = [run[y].to_numpy()[np.searchsorted(run[x], grid, "right") - 1] for run in seeds]
        if center == "mean":
            middle, error = np.mean(curves, axis=0), pd.DataFrame(curves).sem().fillna(0).to_numpy()
            low, high = middle - error, middle + error
        else:
            low, middle, high = np.quantile(curves, [0.25, 0.5, 0.75], axis=0)
        columns = {"method": method, x: grid, "low": low, center: middle, "high": high}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def bands(
    ax: Axes,
    runs: pd.DataFrame,
    *,
    x: str = "evals",
    y: str = "best",
    rank: bool = False,
    colors: Mapping[str, str] | None = None,
    log_x: bool = False,
    log_y: bool = False,
    center: str = "median",
) -> pd.DataFrame:
    """Draw each method's median over seeds, in a band from the first quartile to the third.

    More than three bands could not be told apart, so they give way to bars at a few places.

    Parameters
    ----------
    ax : Axes
    runs : DataFrame
        Columns `method`, `seed`, `x` and `y`, as `compare` returns them.
    rank : bool
        Order the legend by the final value, lowest first, and show that value in it, to the
        digits that its spread supports. A method's place is 1 plus the number of methods that are
        lower by more than two standard errors.
    colors : dict, optional
        Colours by method. Methods that share a colour differ in line style.
    log_y : bool
        A logarithmic axis. If a value is 0 or less, the axis is linear around 0.
    center : str
        "mean" draws the mean, with one standard error to each side.

    Returns
    -------
    DataFrame
        The numbers drawn (see `band_table`), to pass as a figure's `data`.
    """
    table = band_table(runs, x=x, y=y, log_x=log_x, center=center)
    curves = dict(list(table.groupby("method", sort=False)))
    chosen = {method: (colors or {}).get(method) or color(method) for method in curves}
    spare = [shade for shade in PALETTE if shade not in chosen.values()] or PALETTE
    unnamed = [method for method, shade in chosen.items() if shade is None]
    chosen |= {method: spare[i % len(spare)] for i, method in enumerate(unnamed)}

    lines = {}
    used: list[str | None] = []
    for position, (method, curve) in enumerate(curves.items()):
        shade = chosen[method]
        if len(curves) <= _MOST_BANDS:
            ax.fill_between(curve[x], curve["low"], curve["high"], color=shade, alpha=0.15, lw=0)
        else:
            along = (np.arange(_BARS) + (position + 1) / (len(curves) + 1)) / _BARS
            bars = curve.iloc[(along * len(curve)).astype(int)]
            ax.vlines(bars[x], bars["low"], bars["high"], color=shade, lw=1)
        dashes = _LINES[used.count(shade) % len(_LINES)]
        (lines[method],) = ax.plot(curve[x], curve[center], color=shade, linestyle=dashes)
        lines[method].set_label(plain(method))
        used.append(shade)

    if rank:
        last = table.groupby("method", sort=False).last()
        errors = (last["high"] - last["low"]) / 2
        if center == "median":  # the standard error of a median, from the quartiles
            errors *= 1.86 / np.sqrt(runs.groupby("method", observed=True)["seed"].nunique())
        for method, final in last[center].items():
            place = 1 + (last[center] < final - 2 * np.hypot(errors, errors[method])).sum()
            shown = _to_supported_digits(final, errors[method])
            lines[method].set_label(f"{place}. {plain(method)} ({shown})")
        lines = {method: lines[method] for method in last[center].sort_values(kind="stable").index}
    legend(ax, handles=list(lines.values()))
    ax.set(xlabel="Evaluations" if x == "evals" else plain(x), ylabel=plain(y))
    ax.set(xscale="log" if log_x else "linear")
    if log_y:
        _log_y(ax, table[[center, "low", "high"]].to_numpy())
    if x == "evals" and not log_x:
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.locator_params(axis="x", nbins=5)
    return table


def legend(ax: Axes, **options: Any) -> None:
    """Put a legend above the axes, where it hides nothing. Options are `Axes.legend`'s."""
    labels = [line.get_label() for line in options.get("handles", [])]
    longest = max(map(len, options.get("labels") or labels or ax.get_legend_handles_labels()[1]))
    room = _LEGEND_LETTERS * ax.get_position().width
    above = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2}
    drawn = ax.legend(**above | {"ncols": max(1, int(room // (longest + 8)))} | options)
    if title := ax.get_title("left"):
        drawn.set_title(title)
        drawn.get_title().set_fontsize(mpl.rcParams["axes.titlesize"])
        drawn.set_alignment("left")
        ax.set_title("")


def _to_supported_digits(value: float, error: float) -> str:
    """Round at the first digit of twice the standard error."""
    if not (0 < error < np.inf and value):
        return f"{value:.4g}"
    digits = np.floor(np.log10(abs(value))) - np.floor(np.log10(2 * error)) + 1
    return f"{float(f'{value:.{int(np.clip(digits, 1, 4))}g}'):g}"


def _log_y(ax: Axes, values: np.ndarray) -> None:
    if (values > 0).all():
        ax.set_yscale("log")
    else:
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        ax.set_yscale("symlog", linthresh=max(sizes.min(), sizes.max() / 1e12) if sizes.size else 1)
