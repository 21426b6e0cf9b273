"""The .fis files of MATLAB's Fuzzy Logic Toolbox, which Octave's toolkit reads too."""

import re
from math import inf, isfinite, nan, ulp
from typing import Any

from msgspec.structs import replace

from fuzzyrepro.models.formats.reading import Reader, Variable, at, numbers, ramp, unsupported
from fuzzyrepro.models.formats.system import OPEN, Asked, Names, System, gaps, listed, span, spell
from fuzzyrepro.models.words import Corners, Description

FAR = 1e200  # stands for infinity, which Octave refuses as a corner
_CORNERS = {"trimf": 3, "trapmf": 4, "linsmf": 2, "linzmf": 2, "rampmf": 2}
_RULE = re.compile(r"([^,]*),([^(]*)\(([^)]*)\)\s*:(.*)")
_TERM = re.compile(r"'([^']*)'\s*:\s*'([^']*)'\s*,\s*\[(.*)\]")

Section = dict[str, tuple[int, str]]  # each key's line and value; the heading's key is ""


def write(original: System) -> tuple[list[str], list[str]]:
    """Return the file's lines, and what it cannot hold."""
    system, missing = _one_term_per_input(original), gaps(original)
    if copies := system.inputs[len(original.inputs) :]:
        missing.append(
            f"A rule can ask about an input only once: pass it again as {listed(copies)}."
        )
    inputs: list[Any] = [item for item in system.used() if not item.is_flag]
    if held := [v for v in (*inputs, *system.outputs) if v.limits != OPEN]:
        missing.append(f"The format has no limits: hold {listed(held)} within them yourself.")
    names, body = Names(system), []

    def variable(heading: str, k: int, ends: tuple[float, float], terms: list[str]) -> list[str]:
        notes = [f"% {note}" for note in names.note(k, with_limits=True)]
        about = f"Name='{names.variables[k]}'", f"Range=[{spell(ends)}]", f"NumMFs={len(terms)}"
        pairs = enumerate(zip(names.words[k].values(), terms, strict=True), 1)
        return [
            "",
            heading,
            *notes,
            *about,
            *(f"MF{i}='{word}':{term}" for i, (word, term) in pairs),
        ]

    for k, item in enumerate(system.inputs):
        body += variable(f"[Input{k + 1}]", k, span(item), [*map(_shape, item.sets.values())])
    for k, output in enumerate(system.outputs):
        low, high = system.reach(output)
        middle = output.otherwise  # MATLAB gives the middle of the range where no rule fires
        if middle is not None and isfinite(middle):
            half = max(middle - low, high - middle)
            low, high = middle - half, middle + half
        elif middle is not None:
            missing.append("Where no rule fires, MATLAB gives the middle of the range, not NaN.")
        linear = any(formula.slopes for formula in output.formulas.values())
        terms = [
            f"'linear',[{spell(system.coefficients(f))}]"
            if linear
            else f"'constant',[{spell([f.constant])}]"
            for f in output.formulas.values()
        ]
        body += variable(f"[Output{k + 1}]", len(system.inputs) + k, (low, high), terms)
    body += ["", "[Rules]"]
    places = [{word: i for i, word in enumerate(words, 1)} for words in names.words]
    heaviest = max(1, *system.weights)  # a weight is at most 1
    for i, (premise, weight) in enumerate(zip(system.premises, system.weights, strict=True)):
        asked = {j: places[j][word] * (-1 if negated else 1) for j, word, negated in premise}
        outputs = enumerate(system.outputs, len(system.inputs))
        then = spell(places[k].get(output.conclusions[i] or "", 0) for k, output in outputs)
        conditions = spell(asked.get(j, 0) for j in range(len(system.inputs)))
        body.append(f"{conditions}, {then} ({spell([weight / heaviest])}) : 1")
    head = [
        *("[System]", "Name='rules'", "Type='sugeno'", "Version=2.0"),
        f"NumInputs={len(system.inputs)}",
        f"NumOutputs={len(system.outputs)}",
        f"NumRules={len(system.premises)}",
        *("AndMethod='prod'", "OrMethod='probor'", "ImpMethod='prod'", "AggMethod='sum'"),
        f"DefuzzMethod='{'wtsum' if system.summed else 'wtaver'}'",
    ]
    return head + body, missing


def _one_term_per_input(system: System) -> System:
    """Give each rule at least one term, and at most one for each input, of a copy if need be."""
    inputs, premises = list(system.inputs), []
    copies: dict[tuple[int, int], int] = {}
    for premise in system.premises:
        asked: dict[int, Asked] = {}
        for j, word, negated in premise:
            if j in asked and not (negated or asked[j].negated):
                sets = inputs[j].sets
                (_, first, c, d), (a, b, last, _) = sorted([sets[asked[j].word], sets[word]])
                if (first, last) == OPEN and b <= c:  # two ramps that make one trapezoid
                    word = f"{asked.pop(j).word} and {word}"
                    inputs[j] = replace(inputs[j], sets={**sets, word: (a, b, c, d)})
            place, count = j, 1
            while place in asked:
                place = copies.setdefault((j, count := count + 1), len(inputs))
            if place == len(inputs):
                inputs.append(replace(inputs[j], name=f"{inputs[j].name} {count}"))
            asked[place] = Asked(place, word, negated)
        premises.append([*asked.values()] or [Asked(0, "(anything)")])
    for j, item in enumerate(inputs):
        if not item.sets or (j == 0 and not all(system.premises)):
            inputs[j] = replace(item, sets={**item.sets, "(anything)": (-inf, -inf, inf, inf)})
    return system._replace(inputs=inputs, premises=premises)


def _shape(corners: Corners) -> str:
    a, b, c, d = corners
    # Octave refuses an upright side, so it leans by the least that a float can.
    a, b = (-2 * FAR, -FAR) if a == -inf else (min(a, b - max(ulp(b), 1e-300)), b)
    c, d = (FAR, 2 * FAR) if d == inf else (c, max(d, c + max(ulp(c), 1e-300)))
    return f"'trimf',[{spell((a, b, d))}]" if b == c else f"'trapmf',[{spell((a, b, c, d))}]"


def read(content: bytes) -> Description:
    reader = Reader(content, r"^\s*[%#]")
    sections, rules = _sections(reader)
    system = sections["System"]
    for key, wanted, what in (
        ("Type", "sugeno", "a system of type"),
        ("DefuzzMethod", "wtaver", "the DefuzzMethod"),
    ):
        line, value = _entry(system, key)
        if value.lower() != wanted:
            with at(line):
                mamdani = value.lower() == "mamdani"
                raise unsupported(
                    "a Mamdani system" if mamdani else f"{what} {value!r}", repr(wanted)
                )
    for kind in ("Input", "Output"):
        found = [name for name in sections if name.startswith(kind)]
        _check_count(system, f"Num{kind}s", len(found))
        for number, name in enumerate(found, 1):
            variable = _variable(sections[name], kind == "Input")
            with at(variable.line):
                if name != f"{kind}{number}":
                    raise ValueError(f"expected [{kind}{number}]")
                reader.add_variable(variable, kind == "Input")
    _check_count(system, "NumRules", len(rules))
    conjunction = _entry(system, "AndMethod")[1]
    for line, text in rules if reader.output else ():
        with at(line):
            reader.add_rule(line, *_rule(text, reader, conjunction))
    return reader.description()


def _sections(reader: Reader) -> tuple[dict[str, Section], list[tuple[int, str]]]:
    sections: dict[str, Section] = {}
    rules, name = [], ""
    for line, text in reader.lines or [(1, "")]:
        with at(line):
            key, equals, value = (part.strip() for part in text.partition("="))
            if not name and text != "[System]":
                raise ValueError("a .fis file starts with [System]")
            if heading := re.fullmatch(r"\[(System|Rules|Input\d+|Output\d+)\]", text):
                if (name := heading[1]) in sections:
                    raise ValueError(f"{text} appears twice")
                sections[name] = {"": (line, text)}
            elif name == "Rules":
                rules.append((line, text))
            elif not equals or key in sections[name]:
                raise ValueError(f"{text[:60]!r} must be a new key, '=', and its value")
            else:
                sections[name][key] = line, value
    return sections, rules


def _entry(section: Section, key: str) -> tuple[int, str]:
    if key not in section:
        raise ValueError("line {}: {} lacks {}".format(*section[""], key))
    line, value = section[key]
    return line, value.strip("'[]")


def _check_count(section: Section, key: str, found: int) -> None:
    line, value = _entry(section, key)
    if value != str(found):
        raise ValueError(f"line {line}: {key} is {value[:20]}, but the file has {found}")


def _variable(section: Section, is_input: bool) -> Variable:
    variable = Variable(section[""][0], _entry(section, "Name")[1])
    line, ends = _entry(section, "Range")
    with at(line):
        variable.range = low, high = numbers(ends.replace(",", " "), 2)
    variable.otherwise = (low + high) / 2 if isfinite(low + high) else nan
    terms = [key for key in section if key not in ("", "Name", "Range", "NumMFs")]
    for number, key in enumerate(terms, 1):
        line, text = section[key]
        with at(line):
            if key != f"MF{number}" or not (match := _TERM.fullmatch(text)):
                raise ValueError(f"expected a line like MF{number}='low':'trimf',[0 1 2]")
            word, kind, values = match.groups()
            variable.add(line, word, _term(kind, values.replace(",", " "), is_input))
    _check_count(section, "NumMFs", len(terms))
    return variable


def _term(kind: str, values: str, of_input: bool) -> object:
    if not of_input:
        if kind not in ("constant", "linear"):
            raise unsupported(f"an output of type {kind!r}", "constant and linear")
        return numbers(values, 1 if kind == "constant" else max(2, len(values.split())))
    if kind not in _CORNERS:
        raise unsupported(f"a set of type {kind!r}", ", ".join(_CORNERS))
    points = [p * inf if abs(p) >= FAR else p for p in numbers(values, _CORNERS[kind])]
    if kind.startswith("lin") and points[0] > points[1]:
        raise ValueError(f"the ends of a {kind} must ascend")
    return points if len(points) > 2 else ramp(*points[:: -1 if kind == "linzmf" else 1])


def _rule(text: str, reader: Reader, conjunction: str) -> tuple[dict[str, str], str, float]:
    if not (match := _RULE.fullmatch(text)):
        raise ValueError("a rule reads like '1 2, 1 (1) : 1'")
    assert reader.output
    pairs = zip(reader.inputs.values(), numbers(match[1], len(reader.inputs)), strict=True)
    conditions = {variable.name: _word(variable, index) for variable, index in pairs if index}
    if len(conditions) > 1 and numbers(match[4], 1) != [1]:
        raise unsupported("a rule with OR", "AND; write one rule for each case")
    if len(conditions) > 1 and conjunction not in ("prod", "algebraic_product"):
        raise unsupported(f"the AndMethod {conjunction!r}", "'prod'")
    return conditions, _word(reader.output, *numbers(match[2], 1)), numbers(match[3], 1)[0]


def _word(variable: Variable, index: float) -> str:
    if index < 0 or not index.is_integer():
        raise unsupported(f"NOT or a hedge ({index:g})", "plain terms")
    if not 1 <= index <= len(variable.terms):
        raise ValueError(f"{variable.name!r} has no term {index:g}")
    return list(variable.terms)[int(index) - 1]
