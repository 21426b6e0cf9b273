"""Draw the fuzzy sets and the rules of either estimator."""

from collections.abc import Callable, Sequence
from textwrap import shorten, wrap
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fuzzyrepro.learn.columns import Column
from fuzzyrepro.models.plots import TEXT, new_figure, note

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BLUE, _GREY = "#0072B2", "#767676"
_PER_LINE = 4  # conditions side by side


class Condition(NamedTuple):
    """One part of a rule's premise: a column, a term in words, and the term's fuzzy set."""

    column: int
    term: str
    membership: Callable[[np.ndarray], np.ndarray]


def plot_sets(columns: Sequence[Column], rules: list[list[Condition]]) -> "Figure":
    """One panel per column in use, and in it one strip per set, from membership 0 to 1."""
    sets: dict[int, dict[str, tuple[Condition, list[int]]]] = {}  # with the rules that use each
    for number, rule in enumerate(rules, 1):
        for condition in rule:
            by_term = sets.setdefault(condition.column, {})
            by_term.setdefault(condition.term, (condition, []))[1].append(number)
    sets = dict(sorted(sets.items()))
    if not sets:
        return note("The rules have no conditions, so they use no fuzzy sets.")
    counts = [len(strips) for strips in sets.values()]
    heights = [0.27 * max(counts[i : i + 2]) for i in range(0, len(counts), 2)]
    figure = new_figure(sum(heights) + 0.6 * len(heights))
    grid = figure.add_gridspec(len(heights), min(2, len(sets)), height_ratios=heights)
    for panel, (j, strips) in enumerate(sets.items()):
        ax, column = figure.add_subplot(grid[panel]), columns[j]
        ordered = sorted(strips.values(), key=lambda strip: _peak(*_curve(column, strip[0])))
        terms = []
        for level, (condition, numbers) in enumerate(ordered):
            x, degree = _curve(column, condition)
            _shape(ax, x, level, 0.8 * degree)
            users = f"(rule\N{NO-BREAK SPACE}{','.join(map(str, numbers))})"
            terms.append(_lines(f"{_words(column, condition)} {users}", 30, 2))
        ax.set_yticks(np.arange(len(terms)) + 0.4, terms, fontsize=8, **TEXT)
        ax.set_xlabel(_lines(column.name, 36, 1), fontsize=9, **TEXT)
        if column.categories:
            names = [_lines(name, 12, 1) for name in column.categories]
            turn = 90 if sum(map(len, names)) > 28 else 0
            ax.set_xticks(range(len(names)), names, rotation=turn, **TEXT)
        else:
            ax.locator_params(axis="x", nbins=4)
        ax.set(ylim=(0, len(terms)), xmargin=0)
        ax.tick_params(labelsize=8, left=False)
        ax.grid(False)
        ax.spines[["left", "top", "right"]].set_visible(False)
    return figure


def plot_rules(
    columns: Sequence[Column], rules: list[list[Condition]], conclusions: Sequence[str]
) -> "Figure":
    """One band per rule: its conclusion, and each condition over its column's training range."""
    if not rules:
        return note("The model has no rules.")
    across = int(np.clip(max(map(len, rules)), 2, _PER_LINE))
    heights = [0.3 + -(-len(rule) // across) for rule in rules]  # in lines of conditions
    figure = new_figure(0.8 * sum(heights), layout="none")
    ax = figure.add_axes((0.01, 0, 0.98, 1), xlim=(0, across), ylim=(-sum(heights), 0))
    ax.set_axis_off()  # one pair of axes for all: a hundred small ones take seconds
    top = 0.0
    for number, (rule, conclusion) in enumerate(zip(rules, conclusions, strict=True), 1):
        ax.axhspan(top - 0.27, top, color="#F0F0F0", linewidth=0)
        title = f"Rule {number}{'' if rule else ', always'}: {conclusion}"
        title = shorten(title, 125, placeholder=" …")
        size = 8 if len(title) <= 100 else 6.5
        ax.text(0.01 * across, top - 0.19, title, fontsize=size, fontweight="bold", **TEXT)
        for place, condition in enumerate(rule):
            corner = (place % across + 0.01 * across, top - place // across - 1.08)
            _miniature(ax, columns[condition.column], condition, corner, 120 // across)
        top -= heights[number - 1]
    return figure


def _miniature(
    ax: "Axes", column: Column, condition: Condition, corner: tuple[float, float], letters: int
) -> None:
    x, degree = _curve(column, condition)
    (left, bottom), width = corner, 0.86
    _shape(ax, left + width * (x - x[0]) / (x[-1] - x[0]), bottom, 0.33 * degree)
    name, words = _lines(column.name, letters, 1), _words(column, condition)
    title = f"{name}\n{words}" if len(words) <= letters else _lines(f"{name}: {words}", letters, 2)
    ax.text(left, bottom + 0.39, title, fontsize=7.5, **TEXT)
    ends = column.categories or (f"{column.low:.5g}", f"{column.high:.5g}")
    for at, end, side in ((left, ends[0], "left"), (left + width, ends[-1], "right")):
        label = _lines(end, letters // 2 - 2, 1)
        ax.text(at, bottom - 0.14, label, fontsize=6.5, color=_GREY, ha=side, **TEXT)


def _words(column: Column, condition: Condition) -> str:
    """Return a term without its breakpoints, which the drawing shows."""
    return condition.term if column.categories else condition.term.partition(" (")[0]


def _curve(column: Column, condition: Condition) -> tuple[np.ndarray, np.ndarray]:
    """Return points along a membership function. A category is a step around its code."""
    if column.categories:
        codes = np.arange(len(column.categories), dtype=float)
        x = (codes[:, None] + [-0.5, 0.5]).ravel()
        return x, np.repeat(condition.membership(codes), 2).astype(float)
    margin = 0.0 if column.high > column.low else max(1.0, abs(column.low))
    x = np.linspace(column.low - margin, column.high + margin, 241)
    return x, np.asarray(condition.membership(x), dtype=float)


def _peak(x: np.ndarray, degree: np.ndarray) -> float:
    return float(x[degree == degree.max()].mean())


def _shape(ax: "Axes", x: np.ndarray, bottom: float, height: np.ndarray) -> None:
    ax.fill_between(x, bottom, bottom + height, color=_BLUE, alpha=0.25, linewidth=0)
    ax.plot(x, bottom + height, color=_BLUE, linewidth=1.1)


def _lines(text: str, width: int, count: int) -> str:
    lines = wrap(text, width) if count > 1 else [text[:width], text[width:]]
    return "\n".join(lines[:count]) + "…" * any(lines[count:])
