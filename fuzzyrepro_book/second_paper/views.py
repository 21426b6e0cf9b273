"""The second paper's diagrams of its two structured populations."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from fuzzyrepro.selection.neighborhood import engine_of_cells, neighbours
from fuzzyrepro.selection.plan import shares
from fuzzyrepro.selection.topology import ring
from fuzzyrepro.study import style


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
