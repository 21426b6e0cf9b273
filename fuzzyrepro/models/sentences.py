"""Write a Takagi-Sugeno model as sentences, and read a rule from one."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from math import inf, isfinite

from fuzzyrepro.models.words import Description, Formula, Input, Rule, Words

WIDTH = 88
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_RULE = re.compile(
    rf"(?:\d+\. )?(?:IF (.+?) THEN|ALWAYS) (.+?) ?= ?(.+?)(?: WITH weight ({_NUMBER}))?", re.I
)


def number(value: float) -> str:
    return f"{value + 0.0:.10g}"


def value_of(item: Input, value: float) -> str:
    """Spell one of an input's values."""
    return date(value) if item.dates else number(value)


def date(value: float) -> str:
    """Spell a number of years as a date, to the minute."""
    if not 2 < value < 9999:
        return number(value)
    moment = datetime(1970, 1, 1, 0, 0, 30) + timedelta(days=(value - 1970) * 365.2425)
    return moment.isoformat(" ", "minutes").removesuffix(" 00:00")


def phrase(words: Words) -> str:
    return words if isinstance(words, str) else " to ".join(words)


def terms(formula: Formula) -> list[str]:
    """Return the terms of a sum, each but the first after its sign."""
    found = [(formula.constant, "")] * bool(formula.constant or not formula.slopes)
    first, *rest = found + [(slope, f" * {name}") for name, slope in formula.slopes.items()]
    signed = [f"{'-' if size < 0 else '+'} {number(abs(size))}{name}" for size, name in rest]
    return [number(first[0]) + first[1], *signed]


@dataclass(frozen=True, repr=False)
class Sentence:
    """A rule in words: its conditions, and the pieces of its conclusion."""

    conditions: tuple[str, ...]
    pieces: tuple[str, ...]

    @property
    def premise(self) -> str:
        return " AND ".join(self.conditions) or "always"

    @property
    def conclusion(self) -> str:
        return " ".join(self.pieces)

    def parts(self) -> list[str]:
        """Return the pieces between which a line may break."""
        asked = [f"{'AND' if i else 'IF'} {text}" for i, text in enumerate(self.conditions)]
        return [*asked, f"{'THEN' if asked else 'ALWAYS'} {self.pieces[0]}", *self.pieces[1:]]

    def __repr__(self) -> str:
        return " ".join(self.parts())


def each_rule(model: Description) -> tuple[Sentence, ...]:
    subjects = {item.name: item.column if item.is_flag else item.name for item in model.inputs}
    start = f"{model.output} =" if model.shared == Formula() else "add"

    def sentence(rule: Rule) -> Sentence:
        asked = (f"{subjects[name]} is {phrase(words)}" for name, words in rule.conditions.items())
        first, *rest = terms(rule.formula)
        rest += [f"({rule.name})"] * bool(rule.name)
        rest += [f"WITH weight {number(rule.weight)}"] * (rule.weight != 1)
        return Sentence(tuple(asked), (f"{start} {first}", *rest))

    return tuple(map(sentence, model.rules))


def whole(model: Description) -> str:
    """Return all that a prediction needs."""
    lines, rules = [], model.rules
    if len(rules) == 1 and not rules[0].conditions:
        lines.append([f"{model.output} =", *terms(model.shared + rules[0].formula)])
    else:
        if model.shared != Formula():
            lines.append([f"{model.output} =", *terms(model.shared), "+ the rules' average"])
        lines += [[f"{n}.", *rule.parts()] for n, rule in enumerate(each_rule(model), 1)]
    used = model.used()
    inputs = [item for item in model.inputs if item.name in used]
    lines += [_definition(item) for item in inputs if not item.is_flag]
    output = _held(model.limits, number)
    if not covers_everything(model):
        output.append(f"{number(model.otherwise)} if no rule fires")
    lines.append(_listed(model.output, [[part] for part in output]))
    return "\n".join([*map(_wrapped, filter(None, lines)), *_legend(model, inputs)])


def covers_everything(model: Description) -> bool:
    """Whether it is plain that some rule always fires. False if that would take long to see."""
    inputs, budget = model.by_name(), 200_000
    boxes = [{n: inputs[n].corners(w) for n, w in r.conditions.items()} for r in model.rules]
    cases = [boxes]
    while cases:  # split on one input after another, at the feet of its sets
        if not (boxes := cases.pop()):
            return False
        if all(boxes):
            name = next(iter(boxes[0]))
            feet = {corner for box in boxes if name in box for corner in box[name][::3]}
            if (budget := budget - len(boxes) * len(feet)) < 0:
                return False
            rest = [(box.get(name), {n: c for n, c in box.items() if n != name}) for box in boxes]
            for x in {*filter(isfinite, feet), -1e305, 1e305}:  # a gap begins at a foot
                cases.append([box for c, box in rest if not c or c[0] < x < c[3]])
    return True


def sums_to_one(item: Input) -> bool:
    """Whether each word falls just where the next one rises, from the lowest to the highest."""
    sets = [(0, 0, -inf, -inf), *item.sets.values(), (inf, inf, 0, 0)]
    return len(sets) > 3 and all(left[2:] == right[:2] for left, right in pairwise(sets))


def _definition(item: Input) -> list[str]:
    def spell(value: float) -> str:
        return value_of(item, value)

    def top(b: float, c: float) -> str:
        if b == -inf or c == inf:
            return f"up to {spell(c)}" if b == -inf else f"from {spell(b)}"
        return f"at {spell(b)}" if b == c else f"{spell(b)} to {spell(c)}"

    if sums_to_one(item):
        sets = [f"{word} {top(b, c)}" for word, (_, b, c, _) in item.sets.items()]
    else:
        shapes = {w: (a, b, d) if b == c else (a, b, c, d) for w, (a, b, c, d) in item.sets.items()}
        sets = [f"{word} ({', '.join(map(spell, shape))})" for word, shape in shapes.items()]
    table = [f"{category} = {number(value)}" for category, value in item.table.items()]
    table += [f"any other = {number(item.other)}"] * bool(table)
    fill = [] if item.fill is None else [f"if missing {spell(item.fill)}"]
    source = [f"read from {item.column}"] * (item.column != item.name)
    return _listed(item.name, [source, table, sets, _held(item.limits, spell), fill])


def _held(limits: tuple[float, float], spell: Callable[[float], str]) -> list[str]:
    low, high = limits
    if isfinite(low) and isfinite(high):
        return [f"held in {spell(low)} to {spell(high)}"]
    ends = {"at least": low, "at most": high}
    return [f"held to {side} {spell(end)}" for side, end in ends.items() if isfinite(end)]


def _listed(name: str, groups: list[list[str]]) -> list[str]:
    pieces = [p + ",;"[i == len(group)] for group in groups for i, p in enumerate(group, 1)]
    return [f"{name}:", *pieces[:-1], pieces[-1][:-1]] if pieces else []


def _legend(model: Description, inputs: list[Input]) -> list[str]:
    shapes = {sums_to_one(item) for item in inputs if item.sets and not item.is_flag}
    in_formulas = {name for formula in model.formulas() for name in formula.slopes}
    dates = any(item.dates and item.name in in_formulas for item in inputs)
    notes = {
        "Each word fades linearly into the next.": True in shapes,
        "A set is 0 at its first and last number, and 1 at or between the others.": False in shapes,
        "Rules are averaged by the product of their words.": len(model.rules) > 1,
        "[...] is 1 if true, else 0.": any(i.is_flag and i.name in in_formulas for i in inputs),
        "In a formula, a date is in years.": dates,
    }
    needed = [note for note, wanted in notes.items() if wanted]
    return [_wrapped(needed, indent="")] if needed else []


def _wrapped(pieces: list[str], indent: str = "   ") -> str:
    lines = pieces[:1]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) >= WIDTH and len(lines[-1]) > 8:
            lines.append(indent + piece)
        else:
            lines[-1] += f" {piece}"
    return "\n".join(lines)


def read_rule(text: str, inputs: Iterable[Input]) -> tuple[str, Rule]:
    """Return the output's name and the rule that a sentence states."""
    by_name = {item.name: item for item in inputs}
    names = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True)))
    if not (match := _RULE.fullmatch(text.strip())):
        raise ValueError("a rule reads like 'IF level is low AND flow is high THEN valve = 0.5'")
    asked, output, formula, weight = match.groups()
    conditions: dict[str, Words] = {}
    for part in re.split(rf" +(?i:AND) +(?=(?:{names}) (?i:is) )", asked) if asked else ():
        if not (said := re.fullmatch(rf" *({names}) (?i:is) +(.+?) *", part)):
            raise ValueError(f"{part!r} must be one of {', '.join(by_name)}, 'is', and a word")
        name, words = said.groups()
        if name in conditions:
            raise ValueError(f"it asks about {name!r} twice")
        first, to, last = words.partition(" to ")
        conditions[name] = (first, last) if to and words not in by_name[name].sets else words
        by_name[name].corners(conditions[name])
    return output, Rule(conditions, _read_formula(formula, names), float(weight or 1))


def _read_formula(text: str, names: str) -> Formula:
    term = re.compile(rf" *([-+]|^) *(?:(?:({_NUMBER}) *\* *)?({names})|({_NUMBER}))(?= *([-+]|$))")
    formula, position = Formula(), 0
    while position < len(text):
        if not (match := term.match(text, position)):
            raise ValueError(f"{text!r} must be a sum such as '2 - 0.5 * x', of the inputs")
        sign, slope, name, constant, _ = match.groups()
        size = float(sign + (slope or constant or "1"))
        formula += Formula(0, {name: size}) if name else Formula(size)
        position = match.end()
    return formula
