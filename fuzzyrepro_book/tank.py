"""A simulated water tank, for rules to control. It models no real plant."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

AREA = 1.0  # m²
FULL_FLOW = 0.4  # m³ a minute, with the inlet valve wide open
STEP, STEPS = 0.5, 60  # minutes
WEAR = 5.0  # cm of error that weigh as much as moving the valve by its whole stroke


class Shifts(NamedTuple):
    """Spells of half an hour. Each starts at rest, with a new level to reach."""

    start: np.ndarray  # m
    wanted: np.ndarray  # m
    drain: np.ndarray  # steps x shifts; the outflow is this times the root of the level


def shifts(count: int, seed: int) -> Shifts:
    """Draw shifts at random. Halfway through each, the demand changes."""
    rng = np.random.default_rng(seed)
    start, wanted = rng.uniform(0.5, 1.5, (2, count))
    return Shifts(start, wanted, rng.uniform(0.1, 0.25, (2, count)).repeat(STEPS // 2, axis=0))


def simulate(controller: Callable[[np.ndarray], np.ndarray], shifts: Shifts) -> np.ndarray:
    """Return the level's error in cm, and the valve's opening in %, each as steps x shifts."""
    level, trend = shifts.start, np.zeros_like(shifts.start)
    valve = 100 * shifts.drain[0] * np.sqrt(level) / FULL_FLOW
    record = []
    for drain in shifts.drain:
        sensed = 100 * np.array([level - shifts.wanted, trend])  # cm, and cm a minute
        valve = (valve + STEP * controller(sensed.T)).clip(0, 100)
        trend = (FULL_FLOW * valve / 100 - drain * np.sqrt(level)) / AREA
        level = np.maximum(level + STEP * trend, 0)
        record.append((100 * (level - shifts.wanted), valve))
    return np.array(record).swapaxes(0, 1)


def costs(controller: Callable[[np.ndarray], np.ndarray], shifts: Shifts) -> np.ndarray:
    """Return each shift's mean error in cm, plus a price on the valve's travel."""
    error, valve = simulate(controller, shifts)
    travel = np.abs(np.diff(valve, axis=0)).sum(axis=0) / 100
    return np.abs(error).mean(axis=0) + WEAR * travel


def operators_log(shifts: Shifts, seed: int) -> pd.DataFrame:
    """Return what a simulated operator, cautious and a little erratic, saw and did."""
    rng, rows = np.random.default_rng(seed), []

    def operator(sensed: np.ndarray) -> np.ndarray:
        move = 25 * np.tanh(sensed @ [-0.015, -0.04]) + rng.normal(0, 1, len(sensed))
        rows.append(np.column_stack([sensed, move]))
        return move

    simulate(operator, shifts)
    return pd.DataFrame(np.vstack(rows), columns=["level", "trend", "valve"])
