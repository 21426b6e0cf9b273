"""Tell a table's header and its rows from the titles, totals and notes around them."""

import re
from itertools import pairwise, product
from math import isclose
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrepro.learn.tables.cells import FEW, MISSING_MARKS, any_number, name_key, number, spelled

Row = list[Any]  # a file's empty cell is ""
_SUMMARY = re.compile(r"(?i)total|gesamt|mittel|\b(sum|summe|somme|mean|average|avg|moyenne)\b")


def extent(row: Row) -> int:
    """Return the number of cells up to the last that is filled."""
    return next((j for j in range(len(row), 0, -1) if spelled(row[j - 1])), 0)


def _numbers(row: Row) -> list[float]:
    return [n for cell in row if not np.isnan(n := any_number(cell))]


def find_header(rows: list[Row], keys: set[str]) -> tuple[int, int]:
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


def is_data(row: Row, below: list[Row]) -> bool:
    """Whether a row has as many numbers as the next, and not names such as 2019, 2020, 2021."""
    numbers = _numbers(row)
    steps = {b - a for a, b in pairwise(numbers)}
    years = all(n in range(1800, 2200) for n in numbers)
    series = min(steps, default=1) > 0 and (years or (len(numbers) > 2 and len(steps) == 1))
    return not series and len(numbers) >= len(_numbers(below[0]) if below else row)


def strays(cells: pd.DataFrame) -> dict[int, str]:
    """Return the lines below the header that are no rows of the table, each with what it is."""
    filled = cells.notna().to_numpy().sum(axis=1)
    found = dict.fromkeys(cells.index[filled == 0], "empty")
    keys, first = list(map(name_key, cells)), cells.iloc[:, 0]
    if first.dtype == object and len(keys) > 1:  # files that were joined repeat their header
        for line in cells.index[first.to_numpy() == first.name]:
            if all(
                name_key(str(c)) == k for c, k in zip(cells.loc[line], keys, strict=True) if c == c
            ):
                found[line] = "the header again"
    lines = cells.index[(filled > 1) & ~cells.index.isin(list(found))]
    if len(lines) == 0:
        return found
    edges = list(dict.fromkeys([*lines[:2], *lines[-4:]]))
    labelled = [line for line in edges if _has_summary_label(cells, line)]
    for line in labelled or [lines[-1]]:
        others = ~cells.index.isin([line, *labelled, *found])
        if _sums_up(cells, line, others, line in labelled):
            found[line] = "totals or means"
    apart = False  # from the table, by an empty line or by its totals
    for line in cells.index[cells.index >= lines[-1]]:
        apart |= line in found
        text = (
            "" if line in found or line == lines[-1] else spelled(cells.loc[line].dropna().iloc[0])
        )
        if (apart and text[:1].isalpha()) or ": " in text or text.count(" ") > 2:
            found[line] = "a note"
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
        if len(set(rest)) < (2 if labelled else FEW - 2):
            continue
        rounding = 1e-4 if np.any(rest % 1) else 0  # 16,384 is not 1 + 2 + 4 + ...
        summaries = [rest.sum(), rest.mean()] if labelled else []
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
