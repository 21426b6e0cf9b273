"""A rule base as the exports see it: a Takagi-Sugeno model, or a classifier's points."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from math import inf, isfinite
from typing import Any, NamedTuple

from msgspec.structs import replace

from fuzzyrepro.models.sentences import covers_everything, phrase
from fuzzyrepro.models.words import Description, Formula, Input

OPEN = (-inf, inf)
NOTE = "fuzzyrepro:"  # starts a comment that `load` reads
_RESERVED = set(  # fuzzylite's keywords, hedges and functions
    """if is then and or with any not very somewhat seldom extremely gt ge eq neq le lt min max abs
    fabs ceil floor round exp log log10 log1p sqrt pow fmod pi sin cos tan sinh cosh tanh asin acos
    atan atan2 asinh acosh atanh""".split()  # noqa: SIM905
)


class Asked(NamedTuple):
    """One condition: the position of an input, and one of its words."""

    input: int
    word: str
    negated: bool = False


class Output(NamedTuple):
    name: str
    formulas: dict[str, Formula]
    conclusions: Sequence[str | None]  # each rule's formula, if it has one for this output
    limits: tuple[float, float] = OPEN
    otherwise: float | None = None  # None if some rule always fires


class System(NamedTuple):
    inputs: Sequence[Input]
    premises: Sequence[Sequence[Asked]]
    weights: Sequence[float]
    outputs: Sequence[Output]
    summed: bool = False  # each output is a class's total, not an average

    @classmethod
    def of(cls, model: Description) -> "System":
        """Give each run of words a set of its own, and each formula the shared part."""
        inputs, premises = model.by_name(), []
        place = {name: j for j, name in enumerate(inputs)}
        sets = {name: dict(item.sets) for name, item in inputs.items()}
        for rule in model.rules:
            premises.append([Asked(place[n], phrase(w)) for n, w in rule.conditions.items()])
            for name, words in rule.conditions.items():
                corners = inputs[name].corners(words)
                if sets[name].setdefault(phrase(words), corners) != corners:
                    raise ValueError(f"{phrase(words)!r} has two meanings for {name!r}; rename one")
        names = [rule.name or f"rule_{i}" for i, rule in enumerate(model.rules, 1)]
        formulas = {n: model.shared + r.formula for n, r in zip(names, model.rules, strict=True)}
        otherwise = None if covers_everything(model) else model.otherwise
        return cls(
            [replace(item, sets=sets[name]) for name, item in inputs.items()],
            premises,
            [rule.weight for rule in model.rules],
            [Output(model.output, formulas, names, model.limits, otherwise)],
        )

    def variables(self) -> list[Input | Output]:
        return [*self.inputs, *self.outputs]

    def used(self) -> list[Input]:
        names = {self.inputs[asked.input].name for premise in self.premises for asked in premise}
        names.update(n for out in self.outputs for f in out.formulas.values() for n in f.slopes)
        return [item for item in self.inputs if item.name in names]

    def coefficients(self, formula: Formula) -> list[float]:
        return [*(formula.slopes.get(item.name, 0.0) for item in self.inputs), formula.constant]

    def reach(self, output: Output) -> tuple[float, float]:
        """Return the lowest and the highest value of an output's formulas."""
        ranges, ends = {i.name: span(i, with_limits=False) for i in self.inputs}, list[float]()
        for f in output.formulas.values():
            for end in (min, max):
                terms = (end(slope * x for x in ranges[name]) for name, slope in f.slopes.items())
                ends.append(f.constant + sum(terms))
        if self.summed:
            ends = [sum(e for e in ends[::2] if e < 0), sum(e for e in ends[::2] if e > 0)]
        return _apart(float(f"{min(ends):.6g}"), float(f"{max(ends):.6g}"))


def span(item: Input, with_limits: bool = True) -> tuple[float, float]:
    """Return finite ends that hold the input's range, its table and its fill, and its limits."""
    bare = replace(item, sets={}, limits=item.limits if with_limits else OPEN)
    known = [*item.range, *filter(isfinite, bare.numbers())]
    return _apart(min(known), max(known))


def _apart(low: float, high: float) -> tuple[float, float]:
    return (low, high) if low < high else (low - 1, high + 1)


def spell(numbers: Iterable[float]) -> str:
    """Write numbers so that they read back exactly."""
    return " ".join(repr(float(number) + 0.0).removesuffix(".0") for number in numbers)


def quoted(value: object) -> str:
    """Write a value as JSON on one line, so that it cannot end the comment that holds it."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def identifiers(names: Iterable[str], blank: str) -> list[str]:
    """Spell each name with letters, digits and underscores only, and no two alike."""
    found: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        word = re.sub(r"\W+", "_", plain).strip("_")[:50] or f"{blank}{number}"
        word = "_" * word[0].isdigit() + word + "_" * (word in _RESERVED)
        while word in found:
            word += f"_{number}"
        found[word] = None
    return list(found)


class Names:
    """The identifiers of a system's variables, inputs first, and of each variable's words."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.variables = identifiers((v.name for v in system.variables()), "x")
        words = [v.sets if isinstance(v, Input) else v.formulas for v in system.variables()]
        self.words = [dict(zip(own, identifiers(own, "term"), strict=True)) for own in words]

    def note(self, k: int, with_limits: bool) -> list[str]:
        """Return the comment that holds what the format cannot say of variable k, if any."""
        variable = self.system.variables()[k]
        name, words = variable.name, self.words[k]
        fields: dict[str, object] = {
            "name": name != self.variables[k] and name,
            "words": {plain: word for word, plain in words.items() if plain != word},
        }
        if with_limits and variable.limits != OPEN:
            fields["limits"] = [end if isfinite(end) else None for end in variable.limits]
        if isinstance(variable, Input):
            fields |= {"column": variable.column != name and variable.column}
            fields |= {"range": variable.limits != OPEN and not variable.is_flag and variable.range}
            fields |= {"dates": variable.dates, "table": variable.table}
            fields |= {"other": variable.other} if variable.table else {}
            fields |= {} if variable.fill is None else {"fill": variable.fill}
        fields = {key: value for key, value in fields.items() if value is not False and value != {}}
        return [f"{NOTE} {self.variables[k]} {quoted(fields)}"] if fields else []


def listed(items: Iterable[Any]) -> str:
    names = [quoted(item.name) for item in items]
    return ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)


def gaps(system: System) -> list[str]:
    """Say what neither FLL nor .fis can hold, and so is left to whoever runs the file."""
    used = system.used()
    own = [item for item in used if not item.is_flag]
    kinds = {
        "no fill for a missing value: pass the fill for {}": [i for i in own if i.fill is not None],
        "no categories: pass the number from the table for {}": [i for i in own if i.table],
        "no dates: pass years, such as 2020.5, for {}": [i for i in own if i.dates],
        "no flags: pass 1 if true, else 0, for {}": [i for i in used if i.is_flag],
    }
    found = [
        f"The format has {text.format(listed(items))}." for text, items in kinds.items() if items
    ]
    return found + ["The class with the highest output wins."] * system.summed
