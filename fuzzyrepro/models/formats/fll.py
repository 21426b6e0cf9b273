"""The FuzzyLite Language, which fuzzylite and pyfuzzylite read."""

import re
from itertools import pairwise
from math import inf, nan

from fuzzyrepro.models.formats.reading import Reader, Variable, at, numbers, ramp, unsupported
from fuzzyrepro.models.formats.system import OPEN, Names, System, gaps, listed, span, spell
from fuzzyrepro.models.words import Corners, Description

_FINEST = 1e-4  # a shorter side is blurred by fuzzylite's tolerance
_ONLY = {  # the settings under which an engine is a Takagi-Sugeno model as we have it
    "enabled": ("true",),
    "lock-range": ("true", "false"),
    "lock-previous": ("false",),
    "activation": ("General", "none"),
    "defuzzifier": ("WeightedAverage", "WeightedAverage TakagiSugeno", "WeightedAverage Automatic"),
}
_KEYS = {
    "Engine": "description",
    "InputVariable": "description enabled range lock-range term",
    "OutputVariable": "description enabled range lock-range term aggregation defuzzifier default "
    "lock-previous",
    "RuleBlock": "description enabled conjunction disjunction implication activation rule",
}
_CORNERS = {"Triangle": 3, "Trapezoid": 4, "Ramp": 2, "Rectangle": 2}


def write(system: System) -> tuple[list[str], list[str]]:
    """Return the file's lines, and what it cannot hold."""
    names, missing, lines = Names(system), gaps(system), ["Engine: rules"]

    def variable(kind: str, k: int, ends: tuple[float, float], locked: bool) -> list[str]:
        settings = f"range: {spell(ends)}", f"lock-range: {str(locked).lower()}"
        notes = [f"# {note}" for note in names.note(k, with_limits=not locked)]
        return [f"{kind}: {names.variables[k]}", *(f"  {line}" for line in (*notes, *settings))]

    for k, item in enumerate(system.inputs):
        low, high = item.limits
        locked = item.limits != OPEN and (item.fill is None or low <= item.fill <= high)
        if item.limits != OPEN and not locked and not item.is_flag:
            missing.append(f"Hold {listed([item])} within its limits before you fill it.")
        lines += variable("InputVariable", k, item.limits if locked else span(item), locked)
        lines += [f"  term: {names.words[k][w]} {_shape(c)}" for w, c in item.sets.items()]
    outputs = list(enumerate(system.outputs, len(system.inputs)))
    for k, output in outputs:
        locked = output.limits != OPEN
        lines += variable(
            "OutputVariable", k, output.limits if locked else system.reach(output), locked
        )
        lines += [
            "  aggregation: none",
            f"  defuzzifier: Weighted{'Sum' if system.summed else 'Average'} TakagiSugeno",
            f"  default: {spell([nan if output.otherwise is None else output.otherwise])}",
        ]
        for word, f in output.formulas.items():
            kind, values = (
                ("Linear", system.coefficients(f)) if f.slopes else ("Constant", [f.constant])
            )
            lines.append(f"  term: {names.words[k][word]} {kind} {spell(values)}")
    lines += ["RuleBlock: rules", "  conjunction: AlgebraicProduct", "  activation: General"]
    for i, (premise, weight) in enumerate(zip(system.premises, system.weights, strict=True)):
        asked = [
            f"{names.variables[j]} is {'not ' * no}{names.words[j][w]}" for j, w, no in premise
        ]
        concluded = [(k, output.conclusions[i]) for k, output in outputs]
        then = " and ".join(
            f"{names.variables[k]} is {names.words[k][w]}" for k, w in concluded if w
        )
        rule = f"if {' and '.join(asked) or names.variables[0] + ' is any'} then {then}"
        lines.append(f"  rule: {rule}" + f" with {spell([weight])}" * (weight != 1))
    if fine := [
        item
        for item in system.used()
        if any(0 < b - a < _FINEST for corners in item.sets.values() for a, b in pairwise(corners))
    ]:
        missing.append(f"fuzzylite takes numbers within 1e-6 as equal, which blurs {listed(fine)}.")
    return lines, missing


def _shape(corners: Corners) -> str:
    a, b, c, d = corners
    if a == -inf and c < d < inf:
        return f"Ramp {spell((d, c))}"
    if d == inf and -inf < a < b:
        return f"Ramp {spell((a, b))}"
    return f"Triangle {spell((a, b, d))}" if b == c else f"Trapezoid {spell(corners)}"


def read(content: bytes) -> Description:
    reader, block, variable = Reader(content, "#"), "Engine", Variable(0)
    settings: dict[tuple[int, str], tuple[int, str]] = {}  # by the line that opens their block
    rules, start = [], 0
    for line, text in reader.lines:
        with at(line):
            key, _, value = (" ".join(part.split()) for part in text.partition(":"))
            if key in _KEYS:
                block, start = key, line
                if key.endswith("Variable"):
                    variable = Variable(line, value)
                    reader.add_variable(variable, key == "InputVariable")
                continue
            if key not in _KEYS[block].split():
                raise ValueError(f"{text[:60]!r} is not a setting of {block}")
            if key in _ONLY and value not in _ONLY[key]:
                mamdani = key == "defuzzifier" and re.match("Centroid|Bisector|.*Maximum", value)
                what = f"a Mamdani system ({value})" if mamdani else f"'{key}: {value}'"
                raise unsupported(what, f"'{key}: {_ONLY[key][0]}'")
            settings[start, key] = line, value
            if key == "term":
                variable.add(line, *_term(value, block == "InputVariable"))
            elif key == "rule":
                rules.append((line, value, start))
            elif key == "range":
                variable.range = numbers(value, 2)
            elif key == "lock-range":
                variable.locked = value == "true"
            elif key == "default":
                (variable.otherwise,) = numbers(value, 1)
    if output := reader.output:
        if (output.line, "defuzzifier") not in settings:
            raise ValueError(f"line {output.line}: the output needs 'defuzzifier: WeightedAverage'")
        for line, text, start in rules:
            with at(line):
                conjunction = settings.get((start, "conjunction"), (0, "none"))[1]
                reader.add_rule(line, *_rule(text, output.name, conjunction))
        line, merge = settings.get((output.line, "aggregation"), (0, "none"))
        repeats = len({term for _, _, term, _ in reader.rules}) < len(reader.rules)
        if repeats and merge not in ("none", "UnboundedSum"):  # fuzzylite's versions disagree on it
            with at(line):
                raise unsupported(f"'aggregation: {merge}' of rules with one term", "'none'")
    return reader.description()


def _term(text: str, of_input: bool) -> tuple[str, object]:
    word, kind, values = [*text.split(" ", 2), "", ""][:3]
    if not of_input:
        if kind not in ("Constant", "Linear"):
            what = f"a Mamdani output ({kind})" if kind in _CORNERS else f"the term {kind!r}"
            raise unsupported(what, "Constant and Linear")
        return word, numbers(values, 1 if kind == "Constant" else max(2, len(values.split())))
    if kind not in _CORNERS:
        raise unsupported(f"the term {kind!r}", ", ".join(_CORNERS))
    count = _CORNERS[kind]
    points = numbers(values, count, count + 1)
    if points[count:] not in ([], [1]):
        raise unsupported(f"a {kind} of height {points[-1]:g}", "height 1")
    if count > 2:
        return word, points[:count]
    return word, ramp(*points[:2]) if kind == "Ramp" else [points[i] for i in (0, 0, 1, 1)]


def _rule(text: str, output: str, conjunction: str) -> tuple[dict[str, str], str, float]:
    premise, _, rest = " ".join(re.sub("[()]", " ", text).split()).partition(" then ")
    conclusion, _, weight = rest.partition(" with ")
    if not premise.startswith("if ") or not conclusion:
        raise ValueError("a rule reads like 'if level is low and flow is high then valve is open'")
    if "or" in premise.split():
        raise unsupported("'or'", "'and'; write one rule for each case")
    *asked, (name, term) = map(_statement, [*premise[3:].split(" and "), conclusion])
    if name != output:
        raise ValueError(f"the rule sets {name!r}, but the output is {output!r}")
    conditions = [(name, word) for name, word in asked if word != "any"]
    if len(dict(conditions)) < len(conditions):
        raise unsupported("a rule that asks about one input twice", "one term for each")
    if len(conditions) > 1 and conjunction != "AlgebraicProduct":
        raise unsupported(f"'conjunction: {conjunction}'", "AlgebraicProduct")
    return dict(conditions), term, numbers(weight or "1", 1)[0]


def _statement(text: str) -> tuple[str, str]:
    words = text.split()
    if len(words) < 3 or words[1] != "is" or "and" in words:
        raise ValueError(f"{text[:60]!r} must be one variable, 'is', and a term")
    if len(words) > 3:
        raise unsupported(f"the hedge {words[2]!r}", "plain terms")
    return words[0], words[2]
