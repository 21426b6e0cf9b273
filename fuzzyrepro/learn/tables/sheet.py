"""Find the table in a CSV, TSV or xlsx file: its header, its rows, and their line numbers."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np

from fuzzyrepro.learn.tables.cells import DIGITS, find_column, name_key
from fuzzyrepro.learn.tables.rows import Reading, Row, readings

MAX_CELLS = 50_000_000
MAX_COLUMNS = 10_000
_TOP = 200  # the header is looked for among this many rows


@dataclass(frozen=True)
class Sheet:
    """A table whose cells are still text. A workbook has no `separator` and no `encoding`."""

    path: str
    names: list[str]
    cells: np.ndarray
    lines: np.ndarray  # of the rows
    gaps: list[int]  # the lines of empty rows among them
    separator: str | None
    encoding: str | None

    def column(self, name: str) -> np.ndarray:
        return self.cells[:, find_column(name, self.names, self.path)]

    def place(self, row: int) -> str:
        return f"{self.path}, {'line' if self.separator else 'row'} {self.lines[row]}"


def read_sheet(
    path: str | PathLike[str],
    wanted: Sequence[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> Sheet:
    """Read the table whose header names the `wanted` columns, or as many of them as any does."""
    keys = {name_key(name) for name in wanted}
    with readings(Path(path), encoding) as ways:
        way, (line, header) = _locate(path, ways, keys, sheet)
        header = header[: _width(header)]
        with closing(way.rows(line)) as rows:
            cells, lines, gaps = _body(
                path, islice(rows, 1, None), header, ragged=way.separator is None
            )
    names = [" ".join(name.split()) for name in header]
    if not keys & set(map(name_key, names)) and _is_data(header):
        raise ValueError(f"{path} has no header: add a row of column names above line {line}")
    kept = [j for j, name in enumerate(names) if name or np.any(cells[:, j] != "")]
    if len(kept) < len(names):
        cells = cells[:, kept]
    names = [names[j] or f"column {j + 1}" for j in kept]
    return Sheet(str(path), names, cells, lines, gaps, way.separator, way.encoding)


def _locate(
    path: object, ways: list[Reading], keys: set[str], worksheet: str | None
) -> tuple[Reading, Row]:
    """Return the separator or worksheet that gives the likeliest table, and that table's header."""
    if worksheet is not None:
        titles = [way.worksheet for way in ways if way.worksheet]
        if worksheet not in titles:
            raise ValueError(f"{path} has no worksheet {worksheet!r}; its worksheets are {titles}")
        ways = [ways[titles.index(worksheet)]]
    found = []
    for way in ways:
        with closing(way.rows()) as probe:
            top = list(islice(_filled(probe), _TOP))
        if top:
            first, named = _header([cells for _, cells in top], keys)
            header, width = top[first][1], _width(top[first][1])
            fitting = sum(_width(cells) <= width <= len(cells) for _, cells in top[first + 1 :])
            likely = (named, not _is_data(header), width > 1)
            # Commas are the commonest mark within cells, so they lose a draw.
            tie_break = (fitting, width > 1 and way.separator in (";", "\t"), width)
            found.append((likely, tie_break, way, top[first]))
    if not found:
        raise ValueError(f"{path} is empty")
    best, _, way, row = max(found, key=lambda candidate: candidate[:2])
    rivals = [other.worksheet for likely, _, other, _ in found if likely == best]
    if way.worksheet and len(rivals) > 1 and best[0] == len(keys):
        raise ValueError(
            f"{path} has a table in each of the worksheets {rivals}; "
            "choose one with --sheet (Python: sheet=)"
        )
    return way, row


def _filled(rows: Iterator[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def _width(cells: list[str]) -> int:
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1].strip()), 0)


def _is_data(cells: list[str]) -> bool:
    if len(cells) == 1:  # as under the wrong separator
        cells = re.split(r"[,;\t|]", cells[0])
    numbers = sum(bool(DIGITS.fullmatch(cell.strip())) for cell in cells)
    return numbers > _width(cells) / 2


def _header(rows: list[list[str]], keys: set[str]) -> tuple[int, int]:
    """Return the position of the header, and how many of the wanted columns it names."""
    named = [len(keys.intersection(map(name_key, cells))) for cells in rows]
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    usual = np.quantile(filled, 0.75, method="higher")
    most = max(named)
    if most:  # a title may hold a column's name, but it is narrower than the header
        rank = [(named[i], filled[i] > usual / 2) for i in range(len(rows))]
    else:  # the first cell of a header is often empty, above row labels
        rank = [(0, filled[i] + (not row[0].strip()) >= usual) for i, row in enumerate(rows)]
    return rank.index(max(rank)), most


def _body(
    path: object, rows: Iterator[Row], header: list[str], ragged: bool
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Collect the rows, in blocks of compact strings. Only a worksheet's may be `ragged`."""
    width, blocks, lines, gaps = len(header), [], [], []
    keys = [name_key(name) for name in header]
    if width > MAX_COLUMNS:
        raise ValueError(f"{path} has {width:,} columns, but tables are limited to {MAX_COLUMNS:,}")
    while block := list(islice(rows, 1 + 100_000 // width)):
        kept = []
        for line, cells in block:
            if not any(map(str.strip, cells[:width] if ragged else cells)):
                gaps += [line] * (len(cells) > 1 or ragged or width == 1)
                continue
            if len(cells) != width:
                if not ragged and not _width(cells) <= width <= len(cells):
                    raise ValueError(
                        f"{path}, line {line}: the header has {width} cells, but this line has "
                        f"{len(cells)}, beginning with {cells[0][:40]!r}. Delete a line that is "
                        "no row of the table, and put a cell that holds the separator in quotes"
                    )
                cells = cells[:width] + [""] * (width - len(cells))
            lines.append(line)
            kept.append(cells)
        if len(lines) * width + len(gaps) > MAX_CELLS:
            raise ValueError(f"{path} is too large: tables are limited to {MAX_CELLS:,} cells")
        blocks.append(np.strings.strip(np.array(kept, dtype="T").reshape(-1, width)))
    table = np.concatenate(blocks) if blocks else np.empty((0, width), dtype="T")
    # Files that were joined repeat their header.
    last = header[-1].strip()
    repeats = [
        i for i in np.flatnonzero(table[:, -1] == last) if list(map(name_key, table[i])) == keys
    ]
    if len(table) == 0 or (width > 1 and len(table) == len(repeats)):
        raise ValueError(f"{path} has no rows below its header")
    gaps = [line for line in gaps if line < lines[-1]]
    if repeats and width > 1:
        return np.delete(table, repeats, axis=0), np.delete(lines, repeats), gaps
    return table, np.array(lines), gaps
