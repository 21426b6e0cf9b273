"""A recorded CACS run that the reader steps through."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fuzzyrepro.result import Result
from fuzzyrepro.study import style
from fuzzyrepro.tuning.problem import TuningProblem
from fuzzyrepro_book.live.embed import LiveFigure, digits, embed

FRAMES = 120
Z = np.linspace(-4, 4, 161)  # distances from the bell's centre, in sigmas
TAU = np.exp(-(Z**2) / 2)  # eq. 5


def ants(run: Result, problem: TuningProblem) -> LiveFigure:
    """Replay `cacs(problem, problem.bounds, record=True)` for the paper's one-input rules.

    The frames are the first iterations and then ever fewer. Three variables are offered: those
    whose bells, by their median over the run, are the narrowest, the middle one and the widest.
    """
    if "ants" not in run.details:
        raise ValueError("The run has no record: call cacs with record=True")
    last = len(run.details["ants"])
    iterations = np.unique(np.geomspace(1, last, FRAMES).round().astype(int))
    center, sigma, points, costs = (
        run.details[name][iterations - 1] for name in ("center", "sigma", "ants", "costs")
    )
    drawn = ~np.isnan(costs)  # the budget may cut the last iteration short
    history = run.history.iloc[iterations - 1]
    leaders = np.nanargmin(costs, axis=1)
    improved = (history["evals"] - history["best_at"]).to_numpy() < drawn.sum(axis=1)
    bests = np.where(improved[:, None], points[np.arange(len(points)), leaders], center)

    ranked = np.median(run.details["sigma"], axis=0).argsort(kind="stable")
    offered = {"typical": ranked[len(ranked) // 2], "narrowest": ranked[0], "widest": ranked[-1]}
    variables, tables = [], []
    for word, i in offered.items():
        name = f"{'abw'[i // problem.rules]} of rule {i % problem.rules + 1}"
        z = (points[:, :, i] - center[:, i, None]) / np.where(sigma[:, i], sigma[:, i], 1)[:, None]
        variables.append(
            {
                "name": f"{name} ({word})",
                "bounds": problem.bounds[i],
                "center": center[:, i],  # in full, since a bell grows far narrower than any digit
                "sigma": digits(sigma[:, i]),
                "ants": [row[kept].round(4) for row, kept in zip(z, drawn, strict=True)],
            }
        )
        frame, ant = drawn.nonzero()
        columns = {"variable": name, "iteration": iterations[frame], "ant": ant + 1}
        columns |= {"center": center[frame, i], "sigma": sigma[frame, i]}
        tables.append(pd.DataFrame(columns | {"value": points[drawn, i], "E": costs[drawn]}))

    x, widths = problem.x[:, 0], sigma[:, list(offered.values())]
    recording = {
        "iterations": iterations,
        "best": digits(history["best"]),
        "winners": np.where(improved, leaders, np.array(None)),
        "variables": variables,
        "decades": [np.log10(widths[widths > 0].min()) - 0.5, np.log10(widths.max()) + 0.5],
        "bell": {"z": Z.round(2), "tau": TAU.round(4)},
        "x": x.round(4),
        "y": problem.y.round(3),
        "fits": [problem.model(point).predict(x).round(3) for point in bests],
    }
    still = _still(tables[0], problem.bounds[offered["typical"]])
    data = pd.concat(tables, ignore_index=True)
    return {"html": embed("ants", recording), "still": still, "data": data}


def _still(table: pd.DataFrame, bounds: np.ndarray) -> Figure:
    """One variable's bell at four moments, above its width through the run."""
    frames = [frame for _, frame in table.groupby("iteration")]
    widths = table.groupby("iteration")["sigma"].first()
    figure, axes = style.subplots(2, 4, height=4.2, sharey="row")
    for ax in axes[1]:
        ax.remove()
    below = figure.add_subplot(axes[0, 0].get_gridspec()[1, :])
    below.loglog(widths, color=style.BLUE)
    below.set(xlabel="Iteration", ylabel=r"Width $\sigma$")
    for ax, share in zip(axes[0], (0, 0.06, 0.25, 1), strict=True):
        frame = frames[round(share * (len(frames) - 1))]
        iteration, center, sigma = frame[["iteration", "center", "sigma"]].iloc[0]
        ax.plot(center + Z * sigma, TAU, color=style.BLUE)
        ax.plot(frame["value"], (frame["ant"] - 0.5) / len(frame), ".", color=style.BLACK)
        ax.set(title=f"Iteration {iteration:,.0f}", xlim=bounds, xlabel=frame["variable"].iloc[0])
        below.plot(iteration, sigma, "o", color=style.RED)
    axes[0, 0].set(ylabel=r"Pheromone $\tau$")
    return figure
