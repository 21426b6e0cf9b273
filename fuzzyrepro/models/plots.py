"""Draw a Takagi-Sugeno model's sets and its surface."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np

from fuzzyrepro.models.sentences import value_of
from fuzzyrepro.models.words import Description, Input

TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}  # a $ in a name is a dollar
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#767676")  # Okabe and Ito's
_MOST_LABELS = 9


def new_figure(height: float, layout: str = "constrained") -> Any:
    from matplotlib import pyplot  # slow to import, and most uses of a model draw nothing

    return pyplot.figure(figsize=(7.2, height), layout=layout)


def note(text: str) -> Any:
    figure = new_figure(0.6)
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def plot_sets(model: Description) -> Any:
    """One panel for each input that a rule asks about, with each word above its set."""
    asked = {name for rule in model.rules for name in rule.conditions}
    inputs = [item for item in model.inputs if item.name in asked]
    if not inputs:
        return note("The rules have no conditions, so they use no fuzzy sets.")
    across = min(len(inputs), 2)
    down = -(-len(inputs) // across)
    figure = new_figure(1.9 * down)
    for place, item in enumerate(inputs, 1):
        ax = figure.add_subplot(down, across, place)
        low, high = _span(item)
        for k, (word, corners) in enumerate(item.sets.items()):
            far = (2 * low - high, 2 * high - low)
            x, color = np.nan_to_num(corners, neginf=far[0], posinf=far[1]), _COLORS[k % 5]
            ax.fill(x, [0, 1, 1, 0], color=color, alpha=0.15, linewidth=0)
            ax.plot(x, [0, 1, 1, 0], color=color, linewidth=1.6)
            if len(item.sets) <= _MOST_LABELS:
                middle = np.clip(x[1:3], low, high).mean()
                level = 1.04 + 0.13 * (k % 2) * (len(item.sets) > 2)
                ax.text(middle, level, word, color=color, ha="center", fontsize=8, **TEXT)
        ax.set(xlim=(low, high), ylim=(0, 1.32), yticks=[0, 0.5, 1])
        ax.set_ylabel("membership" if (place - 1) % across == 0 else "")
        _label(ax.xaxis, item, item.name)
        ax.grid(False)
        ax.spines[["top", "right"]].set_visible(False)
    return figure


def plot_surface(
    model: Description, predict: Callable, names: Sequence[str], at: Mapping[str, Any]
) -> Any:
    """A curve over one column, or a map over two."""
    columns = {item.column: item for item in reversed(model.inputs)}
    if unknown := {*names, *at} - columns.keys():
        raise ValueError(
            f"there is no input {min(unknown)!r}, only {', '.join(model.categories())}"
        )
    if len(set(names)) < len(names) or len(names) > 2:
        raise ValueError("a surface is drawn over one input, or two different ones")
    inputs, order = model.by_name(), list(model.categories())
    used = {inputs[name].column for name in model.used()}
    if not names:
        asked = Counter(inputs[n].column for rule in model.rules for n in rule.conditions)
        ranked = sorted(order, key=lambda c: (c not in used, bool(columns[c].table), -asked[c]))
        names = sorted(ranked[: 2 if len(used) > 1 else 1], key=order.index)
    usual = {name: _usual(columns[name], at.get(name)) for name in order}
    grids = np.meshgrid(*(_grid(columns[name]) for name in names))
    rows = np.tile([value for value, _ in usual.values()], (grids[0].size, 1))
    for name, grid in zip(names, grids, strict=True):
        rows[:, order.index(name)] = grid.ravel()
    output = predict(rows).reshape(grids[0].shape)

    figure = new_figure(4.0)
    ax = figure.add_subplot()
    if len(names) == 1:
        ax.plot(grids[0], output, "o" if columns[names[0]].table else "-", color=_COLORS[0])
        ax.set_ylabel(model.output, **TEXT)
    else:
        image = ax.pcolormesh(*grids, output, shading="nearest", cmap="viridis", rasterized=True)
        figure.colorbar(image).set_label(model.output, **TEXT)
        if not any(columns[name].table for name in names):
            ax.clabel(ax.contour(*grids, output, colors="white", linewidths=0.6), fontsize=7)
        ax.grid(False)
    for axis, name in zip((ax.xaxis, ax.yaxis), names, strict=False):
        _label(axis, columns[name], name)
        if 0 < len(table := columns[name].table) <= 3 * _MOST_LABELS:
            axis.set_ticks(range(len(table)), list(table), fontsize=8, **TEXT)
    held = [f"{name} = {usual[name][1]}" for name in order if name in used - set(names)]
    ax.set_title(fill(f"At {', '.join(held)}" * bool(held), 110, max_lines=3), fontsize=8, **TEXT)
    return figure


def _span(item: Input) -> tuple[float, float]:
    """Return the input's range, with room to show a set that stays level beyond it."""
    corners = np.array([*item.range, *(c for corners in item.sets.values() for c in corners)])
    low, high = corners[np.isfinite(corners)].min(), corners[np.isfinite(corners)].max()
    margin = 0.12 * (high - low) or 1.0
    return low - margin, high + margin


def _grid(item: Input) -> np.ndarray:
    low, high = item.range
    if item.table:
        return np.arange(len(item.table), dtype=float)
    return np.linspace(low, high, 161) if low < high else np.linspace(low - 1, low + 1, 161)


def _usual(item: Input, given: Any) -> tuple[float, str]:
    """Return the value at which a column is held, and how it is written."""
    if item.table:
        names = list(item.table)
        if given is not None and str(given) not in names:
            raise ValueError(f"{item.column!r} has no category {given!r}")
        code = 0 if given is None else names.index(str(given))
        return float(code), names[code]
    value = next(v for v in (given, item.fill, sum(item.range) / 2) if v is not None)
    return float(value), value_of(item, value)


def _label(axis: Any, item: Input, name: str) -> None:
    axis.set_label_text(name, **TEXT)
    if item.dates:
        axis.get_major_locator().set_params(nbins=3)
        axis.set_major_formatter(lambda years, _: value_of(item, years)[:10])
