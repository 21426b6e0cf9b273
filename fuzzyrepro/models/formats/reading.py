"""What the readers of FLL and .fis share: lines, numbers, and the model that they add up to."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import nan
from typing import Any

import msgspec

from fuzzyrepro.models.formats.system import NOTE, OPEN
from fuzzyrepro.models.words import Corners, Description, Formula, Input, Rule, Words

MAX_RULES, MAX_INPUTS, MAX_LINES = 5_000, 2_000, 50_000
_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|nan)", re.I | re.A)


@contextmanager
def at(line: int) -> Iterator[None]:
    """Name the line in any complaint."""
    try:
        yield
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise ValueError(f"line {line}: {str(error)[:300]}") from None


def unsupported(what: str, instead: str) -> ValueError:
    return ValueError(f"{what[:80]} is not supported, only {instead}")


def numbers(text: str, *counts: int) -> list[float]:
    parts = text.split()
    if stray := next((part for part in parts if not _NUMBER.fullmatch(part)), None):
        raise ValueError(f"{stray[:40]!r} is not a number")
    if len(parts) not in counts:
        raise ValueError(f"expected {' or '.join(map(str, counts))} numbers, not {len(parts)}")
    return [float(part) for part in parts]


def ramp(start: float, end: float) -> Corners:
    """Return the set that goes from 0 at `start` to 1 at `end`, and stays there."""
    if start == end:
        raise ValueError("a ramp must start and end at different values")
    low, high = OPEN
    return (start, end, high, high) if start < end else (low, low, end, start)


class Note(msgspec.Struct, forbid_unknown_fields=True):
    """What an export kept in a comment, since the format has no place for it."""

    name: str | None = None
    words: dict[str, str] = {}
    limits: tuple[float | None, float | None] | None = None
    range: tuple[float, float] | None = None
    column: str = ""
    dates: bool = False
    table: dict[str, float] = {}
    other: float = 0.0
    fill: float | None = None


@dataclass
class Variable:
    line: int
    name: str = ""
    range: Any = OPEN
    locked: bool = False
    otherwise: float = nan
    terms: dict[str, tuple[int, Any]] = field(default_factory=dict)  # with the line of each

    def add(self, line: int, word: str, shape: Any) -> None:
        if word in self.terms:
            raise ValueError(f"{self.name!r} has two terms called {word!r}")
        self.terms[word] = line, shape


class Reader:
    """Collects a file's variables and rules. An output's term is its slopes and its constant."""

    def __init__(self, content: bytes, comment: str) -> None:
        self.inputs: dict[str, Variable] = {}
        self.output: Variable | None = None
        self.rules: list[tuple[int, dict[str, str], str, float]] = []
        self.notes: dict[str, Note] = {}
        self.lines: list[tuple[int, str]] = []
        self.last = 1
        for self.last, raw in enumerate(content.splitlines(), 1):
            with at(self.last):
                if self.last > MAX_LINES:
                    raise ValueError(f"a file is limited to {MAX_LINES:,} lines")
                text, *remark = re.split(comment, raw.decode("utf-8-sig"), maxsplit=1)
                if text.strip():
                    self.lines.append((self.last, text.strip()))
                elif remark and remark[0].strip().startswith(NOTE):
                    name, _, note = remark[0].strip().removeprefix(NOTE).strip().partition(" ")
                    self.notes[name] = msgspec.json.decode(note, type=Note)

    def add_variable(self, variable: Variable, is_input: bool) -> None:
        if not variable.name or variable.name in self.inputs:
            raise ValueError(f"each variable needs a name of its own, unlike {variable.name!r}")
        if not is_input and self.output:
            raise unsupported(f"a second output, {variable.name!r},", "one")
        if len(self.inputs) + is_input > MAX_INPUTS:
            raise ValueError(f"a file is limited to {MAX_INPUTS:,} inputs")
        if is_input:
            self.inputs[variable.name] = variable
        else:
            self.output = variable

    def add_rule(self, line: int, conditions: dict[str, str], term: str, weight: float) -> None:
        if len(self.rules) == MAX_RULES:
            raise ValueError(f"a file is limited to {MAX_RULES:,} rules")
        if weight != 0:  # or it never counts
            self.rules.append((line, conditions, term, weight))

    def description(self) -> Description:
        if not (self.inputs and self.output and self.rules):
            raise ValueError(f"line {self.last}: the file ends without an input, output or rule")
        inputs, words = {}, {}
        for name, variable in self.inputs.items():
            inputs[name], words[name] = self._input(variable)
        note, formulas, rules = self.notes.get(self.output.name, Note()), {}, []
        for term, (line, (*slopes, constant)) in self.output.terms.items():
            with at(line):
                if slopes and len(slopes) != len(inputs):
                    raise ValueError(f"{term!r} needs a slope for each input, then a constant")
                pairs = zip(inputs.values(), slopes, strict=False)
                formulas[term] = Formula(constant, {item.name: s for item, s in pairs if s})
        for line, conditions, term, weight in self.rules:
            with at(line):
                asked = {
                    n: _find(_find(words, n, "input"), w, "term") for n, w in conditions.items()
                }
                name = "" if re.fullmatch(r"rule_\d+", term) else note.words.get(term, term)
                named = {inputs[n].name: w for n, w in asked.items() if w is not None}
                rules.append(Rule(named, _find(formulas, term, "term"), weight, name))
        with at(self.output.line):
            return Description(
                tuple(inputs.values()),
                tuple(rules),
                note.name or self.output.name,
                limits=_limits(self.output, note),
                otherwise=self.output.otherwise,
            )

    def _input(self, variable: Variable) -> tuple[Input, dict[str, Words | None]]:
        """Return an input, and what each of its terms asks for: None if it always holds."""
        note = self.notes.get(variable.name, Note())
        name, sets = note.name or variable.name, dict[str, Corners]()
        words: dict[str, Words | None] = {}
        for term, (line, shape) in variable.terms.items():
            with at(line):
                word = note.words.get(term, term)
                corners = Input(name, {word: shape}).sets[word]
                first, _, last = word.partition(" to ")
                if corners[::3] == OPEN:
                    words[term] = None
                elif {first, last} <= sets.keys() and corners == sets[first][:2] + sets[last][2:]:
                    words[term] = first, last
                elif word in sets:
                    raise ValueError(f"{name!r} has two terms called {word!r}")
                else:
                    words[term], sets[word] = word, corners
        with at(variable.line):
            held = _limits(variable, note), note.fill, note.table, note.other
            usual = note.range or variable.range
            return Input(name, sets, usual, *held, note.column, note.dates), words


def _limits(variable: Variable, note: Note) -> Any:
    return variable.range if variable.locked else note.limits or OPEN


def _find(known: dict[str, Any], name: str, what: str) -> Any:
    if name not in known:
        raise ValueError(f"there is no {what} {name!r}, only {', '.join(known) or 'none'}")
    return known[name]
