"""One verdict on a claim, from its judgements under each reading of the paper."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from fuzzyrepro.study.claims import (
    CONTRADICTED,
    DEPENDS,
    INCONCLUSIVE,
    NOT_COMPARABLE,
    REPRODUCED,
    Judgement,
    Reading,
)

MAIN = "main"

_SENTENCES = {
    REPRODUCED: "It holds",
    CONTRADICTED: "It fails",
    INCONCLUSIVE: "It is undecided",
}


def weigh(given: Judgement | Sequence[Reading], comparable: bool = True) -> dict[str, Any]:
    """The numbers and verdict of the first reading that counts, unless another disagrees."""
    readings = [Reading(MAIN, given)] if isinstance(given, Judgement) else list(given)
    if not readings or len({reading.name for reading in readings}) < len(readings):
        raise ValueError("a claim needs at least one reading, and a different name for each")
    readings = [_as_weighed(reading, comparable) for reading in readings]
    counting = [reading for reading in readings if reading.counts]
    main = (counting or readings)[0].judgement
    others = [reading for reading in counting if disagrees(reading.judgement, main)]
    return asdict(main) | {
        "verdict": DEPENDS if others else main.verdict if counting else NOT_COMPARABLE,
        "readings": len(counting),
        "holds_in": sum(reading.judgement.verdict == REPRODUCED for reading in counting),
        "turns_on": "; ".join(dict.fromkeys(reading.gap or reading.name for reading in others)),
        "where": _where(counting) if comparable else "This run departs from the protocol.",
        "by_reading": [
            {"reading": each.name, "gap": each.gap, "counts": each.counts} | asdict(each.judgement)
            for each in readings
        ],
    }


def disagrees(other: Judgement, main: Judgement) -> bool:
    """Whether just one of the two holds, and `other` has runs enough to show a difference."""
    within_chance = other.low <= main.ours <= other.high
    return (other.verdict == REPRODUCED) != (main.verdict == REPRODUCED) and not within_chance


def _as_weighed(reading: Reading, comparable: bool) -> Reading:
    counts = bool(reading.counts) and reading.judgement.verdict != NOT_COMPARABLE
    verdict = reading.judgement.verdict if comparable else NOT_COMPARABLE
    return replace(reading, counts=counts, judgement=replace(reading.judgement, verdict=verdict))


def _where(counting: list[Reading]) -> str:
    names: dict[str, list[str]] = {verdict: [] for verdict in _SENTENCES}
    for reading in counting:
        name = "the main reading" if reading.name == MAIN else reading.name
        names[reading.judgement.verdict].append(name)
    every = "its one reading" if len(counting) == 1 else f"each of {len(counting)} readings"
    sentences = [
        f"{_SENTENCES[verdict]} "
        + (f"under {every}." if len(group) == len(counting) else f"with {_listed(group)}.")
        for verdict, group in names.items()
        if group
    ]
    return " ".join(sentences) or "No reading can be compared with the paper."


def _listed(names: list[str]) -> str:
    """Such as "16 or 8 islands, and with random mates"."""
    amounts: dict[str, list[str]] = {}
    for name in names:
        amount, unit = name.split(" ", 1) if re.match(r"[\d.,]+ ", name) else ("", name)
        amounts.setdefault(unit, []).append(amount)
    phrases = [f"{_joined(group, ' or ')} {unit}".strip() for unit, group in amounts.items()]
    return _joined(phrases, ", and with ", ", with ")


def _joined(words: list[str], last: str, between: str = ", ") -> str:
    return last.join(filter(None, [between.join(words[:-1]), words[-1]]))
