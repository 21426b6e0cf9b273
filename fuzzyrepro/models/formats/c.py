"""One C99 file that needs no header and no library. Users' names appear only in comments."""

from math import inf, isnan

from fuzzyrepro.models.formats.system import System, quoted
from fuzzyrepro.models.words import Corners, Formula, Input

_RAMP = """
/* 0 up to a, 1 from b, and a straight line between. */
static double ramp(double x, double a, double b) {
    return x >= b ? 1.0 : x <= a ? 0.0 : (x - a) / (b - a);
}"""
_LOOK_UP = """
/* The number of the category at position x. */
static double look_up(double x, const double *table, int size, double other) {
    return x != x ? x : x >= 0 && x < size && x == (int)x ? table[(int)x] : other;
}"""


def write(system: System) -> tuple[list[str], list[str]]:
    """Return the file's lines. It holds the whole model."""
    columns = {item.column: item for item in system.inputs}
    lines = ["// Pass NaN for a missing value, and do not use -ffast-math."]
    for j, (name, item) in enumerate(columns.items()):
        kind = ", as its position below, or -1 for any other" * bool(item.table)
        lines.append(f"// x[{j}] is {quoted(name)}{kind}{', in years' * item.dates}")
        lines += [f"//     {k} is {quoted(category)}" for k, category in enumerate(item.table)]
    if system.summed:
        lines += [f"// It returns {k} for {quoted(o.name)}" for k, o in enumerate(system.outputs)]
    else:
        lines.append(f"// It returns {quoted(system.outputs[0].name)}")

    values = {item.name: f"v{j}" for j, item in enumerate(system.inputs)}
    places = {name: j for j, name in enumerate(columns)}
    body = [] if system.used() else ["(void)x;"]
    for item in system.used():
        body += _read(item, values[item.name], f"x[{places[item.column]}]")
    sets = dict.fromkeys((j, word) for premise in system.premises for j, word, _ in premise)
    degrees = {pair: f"m{k}" for k, pair in enumerate(sets)}
    for (j, word), name in degrees.items():
        item = system.inputs[j]
        degree = _trapezoid(values[item.name], item.sets[word])
        body.append(f"const double {name} = {degree}; // {quoted(item.name)} is {quoted(word)}")
    body += [f"double fires, total = 0.0, y[{len(system.outputs)}] = {{0.0}};"]
    for i, (premise, weight) in enumerate(zip(system.premises, system.weights, strict=True)):
        factors = [f"(1.0 - {degrees[j, w]})" if no else degrees[j, w] for j, w, no in premise]
        factors += [repr(weight)] * (weight != 1 or not premise)
        body += ["", f"total += fires = {' * '.join(factors)};"]
        for k, output in enumerate(system.outputs):
            if then := output.conclusions[i]:
                body.append(f"y[{k}] += fires * ({_sum(output.formulas[then], values)});")
    body += ["", *_answer(system)]

    lines += [_RAMP] * any("= ramp(" in line.partition("//")[0] for line in body)
    lines += [_LOOK_UP] * any(item.table for item in system.used())
    lines += ["", "double predict(const double *x) {"]
    return [*lines, *(f"    {line}".rstrip() for line in body), "}"], []


def _read(item: Input, name: str, source: str) -> list[str]:
    lines = []
    if item.table:
        numbers = ", ".join(map(repr, item.table.values()))
        lines.append(f"static const double {name}_table[] = {{{numbers}}};")
        source = f"look_up({source}, {name}_table, {len(item.table)}, {item.other!r})"
    missing = f"return {name}" if item.fill is None else f"{name} = {item.fill!r}"
    lines.append(f"double {name} = {source}; // {quoted(item.name)}")
    return [*lines, *_held(name, item.limits), f"if ({name} != {name}) {missing};"]


def _held(name: str, limits: tuple[float, float]) -> list[str]:
    ends = zip("<>", limits, strict=True)
    return [f"if ({name} {past} {end!r}) {name} = {end!r};" for past, end in ends if abs(end) < inf]


def _trapezoid(x: str, corners: Corners) -> str:
    a, b, c, d = corners
    sides = [f"ramp({x}, {a!r}, {b!r})"] * (a > -inf) + [f"ramp(-{x}, {-d!r}, {-c!r})"] * (d < inf)
    return " * ".join(sides) or "1.0"


def _sum(formula: Formula, values: dict[str, str]) -> str:
    terms = (f"{slope!r} * {values[name]}" for name, slope in formula.slopes.items())
    return " + ".join([repr(formula.constant), *terms]).replace("+ -", "- ")


def _answer(system: System) -> list[str]:
    if system.summed:
        return [
            "int best = 0;",
            f"for (int k = 1; k < {len(system.outputs)}; k++) best = y[k] > y[best] ? k : best;",
            "(void)total;",
            "return best;",
        ]
    (output,) = system.outputs
    average = "y[0] / total"  # 0 / 0 is NaN
    if output.otherwise is not None and not isnan(output.otherwise):
        average = f"total > 0.0 ? {average} : {output.otherwise!r}"
    return [f"y[0] = {average};", *_held("y[0]", output.limits), "return y[0];"]
