"""The first paper's claims about CACS and SGA, as judgements of a frame from `measures`.

Several notebooks judge the same claims, under the protocol and under other open choices.
"""

from collections.abc import Mapping

import pandas as pd

from fuzzyrepro.study import claims
from fuzzyrepro.study.measures import NAMES
from fuzzyrepro.tuning.published import RUNS, TABLE_2, TABLE_3

Judged = dict[str, tuple[str, claims.Judgement]]  # a statement and its judgement, by claim ID
Row = Mapping[str, tuple[float, float]]  # a printed mean and deviation, by measure


def judge_ants(runs: Mapping[int, pd.DataFrame]) -> Judged:
    """Judge section 4.1, given the measures of the runs with 5, 10, 20 and 50 ants."""

    def lower(*contrasts: tuple[str, int, int]) -> claims.Judgement:
        pairs = [(runs[a][measure], runs[b][measure]) for measure, a, b in contrasts]
        labels = [f"{NAMES[measure]}, {a} against {b} ants" for measure, a, b in contrasts]
        return claims.ordering(*pairs, labels=labels)

    judged: Judged = {}
    for k, row in TABLE_2.items():
        judged |= _judge_row(f"cacs-k{k}", f"With {k} ants", runs[k], row)
    return judged | {
        "cacs-ten-ants-best": (
            "10 ants end with the lowest error",
            lower(("best", 10, 5), ("best", 10, 20), ("best", 10, 50)),
        ),
        "cacs-ten-ants-fastest": (
            "10 ants start fastest",
            lower(("tenth", 10, 5), ("tenth", 10, 20), ("tenth", 10, 50)),
        ),
        "cacs-five-ants-fast-start": ("5 ants converge fast at first", lower(("tenth", 5, 10))),
        "cacs-five-ants-stall": (
            "5 ants settle early, in a worse minimum",
            lower(("evals", 5, 10), ("best", 10, 5)),
        ),
        "cacs-more-ants-slower": (
            "Above 10 ants, convergence slows",
            lower(("tenth", 10, 20), ("tenth", 20, 50)),
        ),
    }


def judge_sga(cacs: pd.DataFrame, sga: pd.DataFrame) -> Judged:
    """Judge section 4.2, given the measures of CACS with 10 ants and of SGA."""
    same_order = claims.threshold(
        sga["best"].to_numpy(),
        cacs["best"].to_numpy(),
        statistic=lambda a, b: a.mean() / b.mean(),
        at_least=0.1,
        at_most=10,
        measure="SGA's mean E_best over that of CACS",
    )
    return _judge_row("sga", "For SGA", sga, TABLE_3["SGA"]) | {
        "sga-better-minimum": (
            "SGA ends a little lower than CACS",
            claims.ordering((sga["best"], cacs["best"])),
        ),
        "sga-same-order": ("CACS and SGA end at the same order of magnitude", same_order),
        "cacs-faster-than-sga": (
            "CACS converges faster than SGA",
            claims.ordering((cacs["tenth"], sga["tenth"])),
        ),
        "cacs-best-sooner-than-sga": (
            "CACS finds its best point sooner than SGA",
            claims.ordering((cacs["evals"], sga["evals"])),
        ),
    }


def _judge_row(prefix: str, subject: str, runs: pd.DataFrame, row: Row) -> Judged:
    return {
        f"{prefix}-{measure}": (
            f"{subject}, the mean {NAMES[measure]} is {mean:,g}",
            claims.value(runs[measure], mean, mean_of=RUNS),
        )
        for measure, (mean, _) in row.items()
    }
