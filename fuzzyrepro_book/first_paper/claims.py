"""The first paper's claims about CACS and SGA, each under every reading that bears on it.

All samples are frames like `runs.Runs.found`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fuzzyrepro.study import claims
from fuzzyrepro.study.claims import Judgement, Reading
from fuzzyrepro.study.measures import NAMES
from fuzzyrepro.study.readings import MAIN
from fuzzyrepro.tuning.published import RUNS, TABLE_2, TABLE_3
from fuzzyrepro_book.first_paper.runs import EARLY, TEXTBOOK

WIDE, ANY_GAIN = "widths up to 2", "every gain counted"
Contrast = tuple[str, int, int]  # a measure, the ants that should be lower on it, and the others

ORDERINGS: dict[str, tuple[str, list[Contrast]]] = {
    "cacs-ten-ants-best": (
        "10 ants end with the lowest error",
        [("best", 10, 5), ("best", 10, 20), ("best", 10, 50)],
    ),
    "cacs-ten-ants-fastest": (
        "10 ants start fastest",
        [("tenth", 10, 5), ("tenth", 10, 20), ("tenth", 10, 50)],
    ),
    "cacs-five-ants-fast-start": ("5 ants converge fast at first", [("early", 5, 10)]),
    "cacs-five-ants-stall": (
        "5 ants settle early, in a worse minimum",
        [("evals", 5, 10), ("best", 10, 5)],
    ),
    "cacs-more-ants-slower": (
        "Above 10 ants, convergence slows",
        [("tenth", 10, 20), ("tenth", 20, 50)],
    ),
}
_WORDS = NAMES | {"early": f"E after {EARLY} evaluations"}


@dataclass(frozen=True)
class Claim:
    """What the paper says, and our judgement of it under each reading.

    `brief` is its label in a table, and `parts` are its contrasts under the main reading.
    """

    statement: str
    readings: list[Reading]
    brief: str = ""
    parts: Mapping[str, Judgement] = field(default_factory=dict)


def judge_table_2(found: pd.DataFrame, wide: pd.DataFrame) -> dict[str, Claim]:
    """Judge Table 2, given the runs within our bounds and with widths up to 2."""
    judged: dict[str, Claim] = {}
    for k in TABLE_2:
        judged |= judge_row(k, found, wide)
        deviation = TABLE_2[k]["best"][1]
        judged[f"cacs-k{k}-spread"] = Claim(
            f"With {k} ants, the standard deviation of E_best is {deviation}",
            _readings(_value(k, "best", deviation, "sd"), found, wide),
            f"{k} ants, SD of E_best: {deviation}",
        )
    return judged


def judge_row(k: int, found: pd.DataFrame, wide: pd.DataFrame) -> dict[str, Claim]:
    """Judge the three means of Table 2's row for `k` ants."""
    return {
        f"cacs-k{k}-{measure}": Claim(
            f"With {k} ants, the mean {NAMES[measure]} is {mean:,g}",
            _readings(_value(k, measure, mean), found, wide, counts_gains=measure == "evals"),
            f"{k} ants, {NAMES[measure]}: {mean:,g} (SD {deviation:,g})",
        )
        for measure, (mean, deviation) in TABLE_2[k].items()
    }


def judge_orderings(found: pd.DataFrame, wide: pd.DataFrame) -> dict[str, Claim]:
    """Judge section 4.1's conclusions about the number of ants."""
    judged = {}
    for id, (statement, contrasts) in ORDERINGS.items():
        counts_gains = any(measure == "evals" for measure, _, _ in contrasts)
        parts = {_label(contrast): _lower([contrast])(found) for contrast in contrasts}
        readings = _readings(_lower(contrasts), found, wide, counts_gains)
        judged[id] = Claim(statement, readings, parts=parts if len(parts) > 1 else {})
    return judged


def calibrate(genes: pd.DataFrame, wide: pd.DataFrame) -> dict[str, Claim]:
    """Set each SGA beside the paper's three values. These decide which count, so none does here."""
    judged = {}
    for measure, (mean, deviation) in TABLE_3["SGA"].items():
        runs = dict(list(genes.groupby("method", sort=False)))
        runs[WIDE] = wide
        if measure == "evals":
            runs[ANY_GAIN] = _any_gain(runs[TEXTBOOK])
        judged[f"sga-{measure}"] = Claim(
            f"For SGA, the mean {NAMES[measure]} is {mean:,g}",
            [
                Reading(name, claims.value(rows[measure], mean, mean_of=RUNS), _gap(name), False)
                for name, rows in runs.items()
            ],
            f"SGA, {NAMES[measure]}: {mean:,g} (SD {deviation:,g})",
        )
    return judged


def judge_race(
    ants: pd.DataFrame, genes: pd.DataFrame, wide_ants: pd.DataFrame, wide_genes: pd.DataFrame
) -> dict[str, Claim]:
    """Judge section 4.2. An SGA counts on a measure if it reproduces the paper's value of it."""
    variants = dict(list(genes.groupby("method", sort=False)))

    def claim(statement: str, measure: str, judge: Callable[..., Judgement]) -> Claim:
        def reading(name: str, cacs: pd.DataFrame, sga: pd.DataFrame) -> Reading:
            calibration = claims.value(sga[measure], TABLE_3["SGA"][measure][0], mean_of=RUNS)
            judgement = judge(cacs[measure].to_numpy(), sga[measure].to_numpy())
            return Reading(name, judgement, _gap(name), calibration.verdict == claims.REPRODUCED)

        readings = [reading(name, ants, rows) for name, rows in variants.items()]
        if measure == "evals":  # varied from the SGA that the verdict rests on
            first = next((each.name for each in readings if each.counts), TEXTBOOK)
            readings.append(reading(ANY_GAIN, _any_gain(ants), _any_gain(variants[first])))
        readings.append(replace(reading(WIDE, wide_ants, wide_genes), counts=False))
        return Claim(statement, readings)

    def cacs_lower(cacs: np.ndarray, sga: np.ndarray) -> Judgement:
        return claims.ordering((cacs, sga))

    return {
        "sga-better-minimum": claim(
            "SGA ends a little lower than CACS", "best", lambda cacs, sga: cacs_lower(sga, cacs)
        ),
        "sga-same-order": claim(
            "CACS and SGA end at the same order of magnitude", "best", _same_order
        ),
        "cacs-faster-than-sga": claim("CACS converges faster than SGA", "tenth", cacs_lower),
        "cacs-best-sooner-than-sga": claim(
            "CACS finds its best point sooner than SGA", "evals", cacs_lower
        ),
    }


def _readings(
    judge: Callable[[pd.DataFrame], Judgement],
    found: pd.DataFrame,
    wide: pd.DataFrame,
    counts_gains: bool = False,
) -> list[Reading]:
    readings = [Reading(MAIN, judge(found))]
    if counts_gains:
        readings.append(Reading(ANY_GAIN, judge(_any_gain(found)), _gap(ANY_GAIN)))
    return [*readings, Reading(WIDE, judge(wide), _gap(WIDE), counts=False)]


def _gap(reading: str) -> str:
    return {WIDE: "largest width", ANY_GAIN: NAMES["evals"]}.get(reading, "SGA")


def _any_gain(found: pd.DataFrame) -> pd.DataFrame:
    return found.assign(evals=found["any_gain"])


def _sample(found: pd.DataFrame, k: int, measure: str) -> pd.Series:
    return found.loc[found["method"] == f"{k} ants", measure]


def _value(
    k: int, measure: str, reported: float, statistic: str = "mean"
) -> Callable[[pd.DataFrame], Judgement]:
    return lambda found: claims.value(
        _sample(found, k, measure), reported, mean_of=RUNS, statistic=statistic
    )


def _lower(contrasts: list[Contrast]) -> Callable[[pd.DataFrame], Judgement]:
    return lambda found: claims.ordering(
        *[(_sample(found, a, measure), _sample(found, b, measure)) for measure, a, b in contrasts],
        labels=[_label(contrast) for contrast in contrasts],
    )


def _label(contrast: Contrast) -> str:
    measure, lower, higher = contrast
    return f"{_WORDS[measure]}, {lower} ants below {higher}"


def _same_order(cacs: np.ndarray, sga: np.ndarray) -> Judgement:
    """Final errors span decades, so their ratio is judged by its logarithm."""
    return claims.threshold(
        np.log10(sga),
        np.log10(cacs),
        statistic=lambda a, b: a.mean() - b.mean(),
        at_least=-1,
        at_most=1,
        measure="Powers of ten by which SGA's E_best lies above that of CACS",
    )
