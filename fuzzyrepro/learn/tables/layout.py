"""Tell a table's header and its rows from the titles, totals and notes around them."""

import re
from itertools import islice, pairwise, product
from math import isclose
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzyrepro.learn.tables.cells import FEW, MISSING_MARKS, any_number, name_key, number, spelled

EMPTY, NOTE, TOTALS = "empty", "a note", "totals or means"
_TOP = 200  # the header is looked for among this many rows
_SUMMARY = re.compile(r"(?i)totals?\b|gesamt|mittel|\b(sum|s[ou]mme|mean|median|average|avg)\b")
_UNIT = re.compile(r"(\D|(?<=[a-z^])[23])+")  # such as $, kg or m/s2


class Row(NamedTuple):
    cells: list[Any]  # an empty one is ""
    line: int
    last_line: int


class Header(NamedTuple):
    """A table's top, if its file is read in one `way`: as one worksheet, or with one separator."""

    likely: tuple[int, bool, bool]  # wanted columns named; whether it looks like names; several
    fit: tuple
    way: Any
    names: list[str]
    end: int  # its last line
    skipped: dict[int, str]
    columns: list[tuple]  # their first cells
    row_names: bool


def extent(cells: list) -> int:
    """Return the number of cells up to the last that is filled."""
    return next((j for j in range(len(cells), 0, -1) if str(cells[j - 1]).strip()), 0)


def read_header(way: Any, keys: set[str]) -> Header | None:
    """Find the header and the table's width, unless there is no row at all."""
    top = list(islice((row for row in way.rows() if extent(row.cells)), _TOP))
    if not top:
        return None
    first, named = _find_header([row.cells for row in top], keys)
    skipped = {row.line: "above the header" for row in top[:first]}
    names, width = top[first].cells, extent(top[first].cells)
    for row in top[first + 1 : first + 2]:
        if _is_units(row.cells, [other.cells for other in top[first + 2 :]], width):
            skipped[row.line], first = "units", first + 1
    rows = [row.cells for row in top[first + 1 :]]
    unsplit = width == 1 and re.search("[,;\t|]", str(names[0]))
    likely = (named, not (unsplit or _is_data(names, rows)), width > 1)
    fitting = sum(len(row) >= len(names) and not any(row[len(names) :]) for row in rows)
    # Commas are the commonest mark within cells, so they lose a draw.
    fit = (fitting, width > 1 and way.separator in (";", "\t"), width)
    if way.title:  # remarks beside the table are no part of it, but an unnamed column is
        while sum(row[width : width + 1] not in ([], [""]) for row in rows) > len(rows) / 2:
            width += 1
    elif width < len(names):
        width = max([width, *(extent(row[: len(names)]) for row in rows)])
    # R writes no name above its row names.
    from_r = not way.title and width > 1 and all(len(row) == width + 1 for row in rows)
    from_r = from_r and any(row[-1] for row in rows) and len({r[0] for r in rows}) == len(rows)
    padded = ((row + [""] * width)[: width + from_r] for row in [[""] * from_r + names, *rows])
    names = list(map(spelled, next(padded)))
    columns = list(zip(*padded, strict=True))
    return Header(likely, fit, way, names, top[first].last_line, skipped, columns, from_r)


def _numbers(row: list) -> list[float]:
    return [n for cell in row if not np.isnan(n := any_number(cell))]


def _find_header(rows: list[list], keys: set[str]) -> tuple[int, int]:
    """Return the position of the header, and how many of the wanted columns it names.

    If it names none, it is the first row of the table's full width. A row with a few gaps goes
    before that one, unless that one has words where the next has numbers.
    """
    filled = [len(row) - row.count("") for row in rows]
    usual = sorted(filled)[len(rows) * 3 // 4]
    wide = [n + (row[0] == "") > usual / 2 for n, row in zip(filled, rows, strict=True)]
    full = next(i for i, n in enumerate(filled) if n >= usual)
    words = not any(spelled(cell).lower() in MISSING_MARKS - {""} for cell in rows[full])
    names = words and not _numbers(rows[full]) and any(map(_numbers, rows[full + 1 : full + 4]))
    first = full if names else wide.index(True)
    named = [len(keys.intersection(name_key(str(c)) for c in row)) if keys else 0 for row in rows]
    best = max(range(len(rows)), key=lambda i: (named[i], i == first, wide[i]))
    return best, named[best]


def _is_data(row: list, below: list[list]) -> bool:
    """Whether a row has as many numbers as the next, and not names such as 2019, 2020, 2021."""
    numbers = _numbers(row)
    steps = {b - a for a, b in pairwise(numbers)}
    years = all(n in range(1800, 2200) for n in numbers)
    series = 0 not in steps and (years or (len(numbers) > 2 and len(steps) == 1))
    return not series and len(numbers) >= len(_numbers(below[0]) if below else row)


def _is_units(row: list, below: list[list], width: int) -> bool:
    """Whether a row holds only dashes, and words that stand above nothing but numbers."""
    words = {j: spelled(cell) for j, cell in enumerate(row) if cell not in ("", "-", "–")}

    def is_unit(j: int, word: str) -> bool:
        cells = [c for r in below for c in r[j : j + 1] if spelled(c).lower() not in MISSING_MARKS]
        worded = _UNIT.fullmatch(word) and word.lower() not in MISSING_MARKS
        return bool(worded) and len(_numbers(cells)) == len(cells) > 0

    return width + bool(words) > 2 and all(is_unit(j, word) for j, word in words.items())


def strays(cells: pd.DataFrame, found: dict[int, str]) -> dict[int, str]:
    """Add to the lines that were `found` to be no rows: repeated headers, totals and notes."""
    keys, first = list(map(name_key, cells)), cells.iloc[:, 0]
    # Files that were joined repeat their header.
    if len(keys) > 1 and all(kind.kind == "O" for kind in cells.dtypes):
        for line in cells.index[first.isin([first.name or np.nan])]:
            if [name_key(str(cell)) for cell in cells.loc[line].fillna("")] == keys:
                found[line] = "the header again"
    lines = cells.index[~cells.index.isin(list(found))]
    tail = cells.loc[lines[-20:]]
    full = tail.index[tail.count(axis=1) > 1]
    if len(full) == 0:
        return found
    edges = dict.fromkeys([*lines[:2], *full[-4:]])
    labelled = [line for line in edges if _has_summary_label(cells, line)]
    for line in labelled or {full[-1], lines[-1]}:
        if _sums_up(cells, line, ~cells.index.isin([line, *labelled, *found]), line in labelled):
            found[line] = TOTALS
    for line, row in tail[tail.index > full[-1]].iterrows():  # these have one cell at most
        text, apart = " ".join(map(spelled, row.dropna())), line - 1 in found
        remark = re.search(r"(?i): |^(total|source|note)", text)
        if remark or (apart and text[:1].isalpha()) or (text.count(" ") > 2 and len(keys) > 2):
            found[line] = NOTE
    return found


def _has_summary_label(cells: pd.DataFrame, line: int) -> bool:
    """Whether a word such as "Total" stands in this row alone, and so is no category."""
    return any(
        isinstance(cell, str) and _SUMMARY.search(cell) and (cells.iloc[:, j] == cell).sum() == 1
        for j, cell in enumerate(cells.loc[line])
    )


def _sums_up(cells: pd.DataFrame, line: int, others: np.ndarray, labelled: bool) -> bool:
    """Whether a number in this row is its column's sum or mean. With no label, it takes more."""
    doubt = False
    for (_, column), mark in product(cells.items(), ".,"):
        value = number(column[line], mark)
        if not abs(value) > 0 or (column.dtype != object and mark == ","):
            continue
        rest = column.to_numpy()[others]
        if not labelled and any(abs(number(c, mark)) * 1.5 > abs(value) for c in rest[-50:]):
            continue
        rest = np.array([number(c, mark) for c in rest] if rest.dtype == object else rest, float)
        rest = rest[np.isfinite(rest)]
        if len(rest) < 2 or (not labelled and len(set(rest)) < 8):
            continue
        rounding = 1e-4 if np.any(rest % 1) else 0  # 16,384 is not 1 + 2 + 4 + ...
        summaries = [rest.sum()] if labelled else []
        summaries += [rest.mean(), np.median(rest)] if labelled and np.ptp(rest) else []
        rounded = [round(summary, digits) for summary in summaries for digits in range(13)]
        if isclose(value, rest.sum(), rel_tol=rounding) or any(isclose(value, r) for r in rounded):
            return True
        doubt |= labelled and len(rest) > FEW and value > max(rest.max(), 0.4 * np.abs(rest).sum())
    if doubt:
        raise ValueError(
            f"{cells.index.name} {line} holds totals that the other rows do not add up to; "
            "delete it, and any subtotals"
        )
    return False
