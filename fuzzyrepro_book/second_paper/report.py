"""Put the second paper's verdicts and means on the page."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fuzzyrepro.study import claims, markup, readings
from fuzzyrepro.study.chapter import Chapter
from fuzzyrepro_book.second_paper.problems import SAT

CHANCE = "the chance that two runs fall in the paper's order"
_SAVED = "reading", "ours", "low", "high", "runs", "verdict"


def claim(
    chapter: Chapter,
    id: str,
    statement: str,
    judged: Mapping[str, Sequence[claims.Reading]],
    measure: str = CHANCE,
    *,
    emulated: bool = False,
    comparable: bool = True,
) -> None:
    """Record a claim on each set of data in `judged`, with a table of its readings as evidence."""
    columns, verdicts, numbers, evidence = {}, [], [], f"{id}-readings"
    for data, each in judged.items():
        basis = ["reconstructed"] + ["stand-in"] * (data != SAT) + ["emulated"] * emulated
        verdict = chapter.claim(
            id, statement, each, basis=basis, data=data, evidence=evidence, comparable=comparable
        )
        verdicts.append(f"*{verdict}* ({markup.text(data)})")
        rows = readings.weigh(each, chapter.comparable and comparable)["by_reading"]
        numbers += [{"data": data} | {key: row[key] for key in _SAVED} for row in rows]
        columns[data] = {
            row["reading"]: f"{row['verdict']}: {interval(row['ours'], row['low'], row['high'])}"
            for row in rows
        }
    caption = f"""**{statement}** Verdict: {" and ".join(verdicts)}. Each cell gives {measure},
        with its 99% interval."""
    shown = pd.DataFrame(columns).rename_axis("Reading")
    chapter.table(evidence, shown, caption=caption, data=pd.DataFrame(numbers))


def interval(ours: float, low: float, high: float) -> str:
    return f"{claims.number(ours)} ({claims.number(low)} to {claims.number(high)})"


def mean(sample: np.ndarray) -> tuple[float, float, float]:
    """A sample's mean and its 99% interval, as a limit would be judged."""
    judged = claims.threshold(sample, at_least=0)
    return judged.ours, judged.low, judged.high


def side(mean: tuple[float, float, float], below: str, above: str, around: str) -> str:
    """The words for where a mean's interval lies from 0."""
    _, low, high = mean
    return below if high < 0 else above if low > 0 else around
