"""The parts of a Takagi-Sugeno model, by name. They check themselves and cannot be changed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from math import inf, isfinite, nan
from typing import TYPE_CHECKING, Any, NoReturn

from msgspec import Struct
from msgspec.structs import force_setattr

MAX_WEIGHT = 1e6
LARGEST = 1e300

if TYPE_CHECKING:
    Open = float
else:
    Open = float | None  # JSON has no infinity; None is replaced on construction

Corners = tuple[Open, Open, Open, Open]
Words = str | tuple[str, str]  # one word, or the first and the last of a run of words
FLAG_SETS = (-inf, -inf, 0.0, 1.0), (0.0, 1.0, inf, inf)


class Frozen(dict):
    """A dict that refuses changes."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("a model cannot be changed in place; build another with from_rules")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Frozen, (dict(self),)


class Part(Struct, frozen=True, forbid_unknown_fields=True):
    def _set(self, **fields: Any) -> None:
        for name, value in fields.items():
            force_setattr(self, name, value)


def _number(what: str, value: Any) -> float:
    try:
        if abs(float(value)) <= LARGEST:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{what} must be a finite number, not {value!r}")


def _ends(what: str, ends: Any) -> tuple[float, float]:
    low, high = ends
    low = -inf if low in (None, -inf) else _number(what, low)
    high = inf if high in (None, inf) else _number(what, high)
    if low > high:
        raise ValueError(f"{what} must ascend, unlike {tuple(ends)}")
    return low, high


def _corners(what: str, points: Any) -> Corners:
    """Return a trapezoid's four corners. Three points are a triangle."""
    points = list(points) if isinstance(points, Iterable) else []
    if len(points) not in (3, 4):
        raise ValueError(f"{what} needs the 3 corners of a triangle or the 4 of a trapezoid")
    (a, d), (b, c) = _ends(what, (points[0], points[-1])), _ends(what, (points[1], points[-2]))
    if a > b or c > d:
        raise ValueError(f"{what} must ascend, unlike {tuple(points)}")
    # A side that starts or ends at infinity is level.
    return (a, b if a > -inf else a, c if d < inf else d, d)


def _once(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(list(names)).items():
        if not isinstance(name, str):
            raise ValueError(f"the name of {what} must be text, not {name!r}")
        if count > 1:
            raise ValueError(f"{name!r} names more than {what}")


class Input(Part, frozen=True):
    """One number that the rules look at, with its words.

    Attributes
    ----------
    name : str
    sets : dict
        Each word's trapezoid (a, b, c, d): 0 at a, 1 from b to c, 0 at d. Three numbers are a
        triangle. An open side is None or infinite, so (None, None, 0, 1) is a falling ramp.
    range : (low, high)
        The usual values, for plots, exports and the scale of tuning. By default, the span of the
        breakpoints. It does not affect a prediction.
    limits : (low, high)
        A number beyond them is taken as the nearer one.
    fill : float, optional
        Stands in for a missing value. Without it, a missing value is refused.
    table : dict, optional
        For a column of categories, the number that each stands for. Any other stands for `other`.
    column : str
        The column that it is read from, by default its name. Several inputs may share one.
    dates : bool
        Whether the number is a date, in years, so that it prints as one.
    """

    name: str
    sets: dict[str, Corners] = {}
    range: tuple[Open, Open] = (-inf, inf)
    limits: tuple[Open, Open] = (-inf, inf)
    fill: float | None = None
    table: dict[str, float] = {}
    other: float = 0.0
    column: str = ""
    dates: bool = False

    def __post_init__(self) -> None:
        of = f"of {self.name!r}"
        _once(f"one set {of}", self.sets)
        _once(f"one category {of}", self.table)
        self._set(
            sets=Frozen({w: _corners(f"the set {w!r} {of}", p) for w, p in self.sets.items()}),
            limits=_ends(f"the limits {of}", self.limits),
            fill=None if self.fill is None else _number(f"the fill {of}", self.fill),
            table=Frozen({c: _number(f"{c!r} {of}", v) for c, v in self.table.items()}),
            other=_number(f"'other' {of}", self.other),
            column=self.column or self.name,
        )
        if self.table and self.limits != (-inf, inf):
            raise ValueError(f"{self.name!r} has a table, so it takes no limits")
        ends = _ends(f"the range {of}", self.range)
        if not all(map(isfinite, ends)):
            known = [*filter(isfinite, self.numbers())] or [0.0, 1.0]
            ends = min(known), max(known)
        self._set(range=ends)

    @classmethod
    def flag(cls, column: str, category: str | None = None, among: Iterable[str] = ()) -> "Input":
        """Return an input that is 1 where `column` is `category`, or is missing, and else 0.

        `among` lists the column's categories. The words are the category and "not" the category.
        """
        word = "missing" if category is None else f'"{category}"'
        table = {name: float(name == category) for name in among}
        sets = dict(zip((f"not {word}", word), FLAG_SETS, strict=True))
        limits, fill = (-inf, inf) if table else (0.0, 0.0), float(category is None)
        return cls(f"[{column} is {word}]", sets, (0.0, 1.0), limits, fill, table, column=column)

    @property
    def is_flag(self) -> bool:
        category = next((name for name, number in self.table.items() if number), None)
        return self.name != self.column and self == Input.flag(self.column, category, self.table)

    def numbers(self) -> list[float]:
        """Return every value of the input that its definition mentions."""
        corners = [corner for corners in self.sets.values() for corner in corners]
        categories = [*self.table.values(), self.other] if self.table else []
        return [*corners, *self.limits, *categories, *([] if self.fill is None else [self.fill])]

    def corners(self, words: Words) -> Corners:
        """Return the trapezoid of a word, or the one that spans a run of words."""
        first, last = (words, words) if isinstance(words, str) else words
        for word in (first, last):
            if word not in self.sets:
                known = ", ".join(self.sets) or "none"
                raise ValueError(f"{self.name!r} has no set {word!r}; its sets are: {known}")
        (a, b, _, _), (_, _, c, d) = self.sets[first], self.sets[last]
        if b > c:
            raise ValueError(f"{first!r} comes after {last!r} among the sets of {self.name!r}")
        return a, b, c, d


class Formula(Part, frozen=True):
    """A constant, plus a slope times each of some inputs."""

    constant: float = 0.0
    slopes: dict[str, float] = {}

    def __post_init__(self) -> None:
        slopes = {name: _number(f"the slope of {name!r}", s) for name, s in self.slopes.items()}
        self._set(constant=_number("a constant", self.constant), slopes=Frozen(slopes))

    def __add__(self, other: "Formula") -> "Formula":
        def total(a: float, b: float) -> float:  # as printed, so that 0.1 + 0.2 is 0.3
            return float(Decimal(repr(a)) + Decimal(repr(b)))

        slopes = {name: total(self.slopes.get(name, 0), s) for name, s in other.slopes.items()}
        return Formula(total(self.constant, other.constant), self.slopes | slopes)


class Rule(Part, frozen=True):
    """IF each input in `conditions` is its word THEN the output is `formula`.

    A pair of words means these and all between. `weight` multiplies the rule's firing. `name` is
    a word for the formula, such as "half open"; rules with one name have one formula.
    """

    conditions: dict[str, Words]
    formula: Formula
    weight: float = 1.0
    name: str = ""

    def __post_init__(self) -> None:
        conditions = {
            name: words
            if isinstance(words, str)
            else tuple(words)
            if len({*words}) > 1
            else words[0]
            for name, words in self.conditions.items()
        }
        self._set(conditions=Frozen(conditions), weight=_number("a weight", self.weight))
        if not 0 < self.weight <= MAX_WEIGHT:
            raise ValueError(f"weights must be above 0 and at most {MAX_WEIGHT:g}")


class Description(Part, frozen=True):
    """A whole model: the output is `shared` plus the rules' average, held within `limits`."""

    inputs: tuple[Input, ...]
    rules: tuple[Rule, ...]
    output: str = "y"
    shared: Formula = Formula()
    limits: tuple[Open, Open] = (-inf, inf)
    otherwise: Open = 0.0

    def __post_init__(self) -> None:
        unknown = self.otherwise is None or self.otherwise != self.otherwise
        self._set(
            inputs=tuple(self.inputs),
            rules=tuple(self.rules),
            limits=_ends("the output's limits", self.limits),
            otherwise=nan if unknown else _number("'otherwise'", self.otherwise),
        )
        if not self.inputs or not self.rules:
            raise ValueError("a rule base needs at least one rule and one input")
        _once("one input", (item.name for item in self.inputs))
        inputs, categories = self.by_name(), self.categories()
        for item in self.inputs:
            if tuple(item.table) != categories[item.column]:
                raise ValueError(f"the inputs from {item.column!r} must list the same categories")
        if absent := self.used() - inputs.keys():
            raise ValueError(f"there is no input {min(absent)!r}, only {', '.join(inputs)}")
        named: dict[str, Formula] = {}
        for rule in self.rules:
            for name, words in rule.conditions.items():
                inputs[name].corners(words)
            if rule.name and named.setdefault(rule.name, rule.formula) != rule.formula:
                raise ValueError(f"{rule.name!r} names two different formulas")
        reach = {
            n: max(map(abs, filter(isfinite, (*i.range, *i.numbers())))) for n, i in inputs.items()
        }
        if any(abs(s) * reach[n] > LARGEST for f in self.formulas() for n, s in f.slopes.items()):
            raise ValueError("a slope is too large to compute with")

    def by_name(self) -> dict[str, Input]:
        return {item.name: item for item in self.inputs}

    def categories(self) -> dict[str, tuple[str, ...]]:
        """Return the columns that the model reads, in order, each with its categories if any."""
        return {item.column: tuple(item.table) for item in self.inputs}

    def formulas(self) -> Iterator[Formula]:
        yield self.shared
        yield from (rule.formula for rule in self.rules)

    def used(self) -> set[str]:
        """Return the names of the inputs that a condition or a formula mentions."""
        asked = {name for rule in self.rules for name in rule.conditions}
        return asked.union(*(formula.slopes for formula in self.formulas()))


def partition(peaks: dict[str, float]) -> dict[str, Corners]:
    """Return triangles that sum to 1, from the peak of each word. The outer two stay at 1."""
    points = [-inf, *peaks.values(), inf]
    return {word: (points[i], p, p, points[i + 2]) for i, (word, p) in enumerate(peaks.items())}
