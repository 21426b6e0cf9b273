"""The second paper's claims on quality, each judged under every reading that bears on it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fuzzyrepro.study import claims
from fuzzyrepro.study.claims import Judgement, Reading
from fuzzyrepro_book.second_paper.runs import Experiment
from fuzzyrepro_book.second_paper.settings import (
    DENSITY,
    GRID,
    MATES,
    RING,
    SUBPOPULATIONS,
    Setting,
    readings,
)

SETTLED = 0.01  # a smaller change in fitness counts as none

Measure = Callable[[Experiment, Setting], np.ndarray]


def under_readings(judge: Callable[[dict[str, Any]], Judgement], *gaps: str) -> list[Reading]:
    """Call `judge` with the choices of each reading."""
    return [Reading(name, judge(choices), gap) for name, gap, choices in readings(*gaps)]


def lower_on_pool(experiment: Experiment, smaller: np.ndarray, larger: np.ndarray) -> Judgement:
    """Judge an ordering on the seeds that both samples have, comparing runs within each pool."""
    runs = min(len(smaller), len(larger))
    pools = np.arange(runs) % experiment.problem.count
    return claims.ordering((smaller[:runs], larger[:runs]), groups=pools)


def lower(experiment: Experiment, measure: Measure, low: Setting, high: Setting) -> list[Reading]:
    """The claim that `measure` is lower for one setting than for another."""
    bear = {
        SUBPOPULATIONS: low.subpopulations == high.subpopulations
        and any(RING.model in each.model for each in (low, high)),
        MATES: GRID.model in (low.model, high.model),
        DENSITY: True,
    }

    def judge(choices: dict[str, Any]) -> Judgement:
        samples = [measure(experiment, each.but(**choices)) for each in (low, high)]
        return lower_on_pool(experiment, *samples)

    return under_readings(judge, *(gap for gap in bear if bear[gap]))


def no_gain(experiment: Experiment) -> list[Reading]:
    """The claim that pollination does not end lower than master-slave."""

    def judge(choices: dict[str, Any]) -> Judgement:
        gains = experiment.gain(RING.but(**choices))
        measure = "Mean share by which pollination ends below master-slave"
        return claims.threshold(gains, at_most=SETTLED, measure=measure)

    return under_readings(judge, SUBPOPULATIONS, DENSITY)


def not_settled(
    short: Experiment, long: Experiment, middle: Experiment, models: list[Setting], *gaps: str
) -> list[Reading]:
    """The claim that each model's fitness still falls after the budget: its worst model's numbers.

    Only the main reading runs `long`. The others stop at `middle`, which can only understate the
    fall, since a run's best fitness never rises.
    """

    def fall(setting: Setting) -> Judgement:
        longer = long if setting in models else middle
        later = longer.final(setting)
        falls = 1 - later / short.final(setting)[: len(later)]
        measure = f"Mean further fall of {setting.model} by {longer.max_evals:,} evaluations"
        judged = claims.threshold(falls, at_least=SETTLED, measure=measure)
        if longer is middle and judged.verdict == claims.CONTRADICTED:  # it may still fall later
            return replace(judged, verdict=claims.INCONCLUSIVE, high=1.0)
        return judged

    def judge(choices: dict[str, Any]) -> Judgement:
        judged = [fall(model.but(**choices)) for model in models]
        return min(judged, key=lambda each: (each.verdict != claims.CONTRADICTED, each.low))

    return under_readings(judge, *gaps)
