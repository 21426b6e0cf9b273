"""What a column holds: numbers, dates or categories. Files, DataFrames and arrays all ask here."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from pandas.api.extensions import take
from pandas.api.types import infer_dtype

# These mean "no value" among numbers. Among words they are words: "None" is a fine label.
MISSING_MARKS = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "?", ".", "-", "--", "–", "—"]
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(?i)(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d\d(\d\d)?"
    rf"|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([ T].*)?"
    r"|\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?"
)
_NUMBER = {  # by decimal mark; digits may be grouped in threes, or in India's twos
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+"
        rf"|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}})([{mark}]\d*)?([eE][-+]?\d+| ?%)?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {m: str.maketrans({**dict.fromkeys("., '’"), m: ".", "%": "e-2"}) for m in ".,"}
_MEASURE = re.compile(
    r"(?P<sign>[-+<>~$€£¥ ]{0,3})\d+([,. ]\d{3})*([.,]\d+)? ?(?P<unit>[^\d\s,.-]{1,6}\d?)?"
)
_DIGIT_LED = re.compile(r"\W{0,3}\d")
_CODE = re.compile(r"(\d+)\.?(\d*)")
_TYPESET = str.maketrans("−－＋．，％", "--+.,%")
FEW = 10  # distinct values


def name_key(name: str) -> str:
    """Return a name without what people overlook: letter case, spaces, how an accent is coded."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def find_column(name: str, names: Sequence[str], where: str, hint: str = "") -> int:
    """Return the position of the one column of that name. An exact match goes first."""
    found = [j for j, other in enumerate(names) if other == name]
    found = found or [j for j, other in enumerate(names) if name_key(other) == name_key(name)]
    if len(found) > 1:
        raise ValueError(f"{where} has {len(found)} columns named {name!r}; rename all but one")
    if not found:
        shown = ", ".join(repr(other[:40]) for other in names[:40]) + ", ..." * (len(names) > 40)
        raise ValueError(f"{where} has no column {name!r}. Its columns are {shown}{hint}")
    return found[0]


def spelled(cell: Any) -> str:
    """Return a cell as text, so that 1, 1.0 and " 1" are one category."""
    if isinstance(cell, str):
        return " ".join(unicodedata.normalize("NFC", cell).split())
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return spelled(cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell))


def number(cell: Any, mark: str = ".") -> float:
    """Return the number that a cell holds if this is the decimal mark, or NaN."""
    if not isinstance(cell, str) and isinstance(cell, Real) and not isinstance(cell, bool):
        return float(cell)
    text = spelled(cell).translate(_TYPESET)
    return float(text.translate(_PLAIN[mark])) if _NUMBER[mark].fullmatch(text) else np.nan


def any_number(cell: Any) -> float:
    """Return a cell's number under either decimal mark, or NaN."""
    return point if (point := number(cell)) == point else number(cell, ",")


def marks_shown(cells: Sequence[Any]) -> set[str]:
    """Return the decimal marks that some cell needs in order to be a number."""
    fits = [[mark for mark in ".," if number(cell, mark) == number(cell, mark)] for cell in cells]
    return {marks[0] for marks in fits if len(marks) == 1}


def are_day_numbers(values: pd.Series) -> bool:
    """Whether a column is named as dates, and holds numbers such as a spreadsheet's 45322."""
    named = re.search(r"\b(date|datum|datetime|timestamp)\b", name_key(values.name))
    return bool(named) and values.dtype.kind in "if" and values.min() >= 10_000


def typed(
    cells: pd.Series,
    kind: str | None = None,
    decimal: str | None = None,
    separator: str | None = ",",
    marks_elsewhere: Callable[[], set[str]] = set,
) -> pd.Series:
    """Return a column as the `kind` "number", "date" or "category"; by default, as what it holds.

    The last three arguments say what the column's file shows about the meaning of 1,234.
    """
    if cells.dtype == object and infer_dtype(cells) != "string":
        cells = cells.infer_objects()
    cells = cells.dt.total_seconds() if cells.dtype.kind == "m" else cells
    if cells.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in column {cells.name!r}")
    if cells.dtype.kind in {None: "fiuM", "number": "fiub", "date": "M"}.get(kind, ""):
        return cells
    distinct, values = Distinct(cells), None
    sample = distinct.texts[:: 1 + len(distinct.texts) // 500]
    sample = [text for text in sample if text.lower() not in MISSING_MARKS]
    free = kind is None and cells.dtype != "category"
    if kind == "date" or (free and sample and all(map(DATE.fullmatch, sample))):
        values = distinct.dates(must=not free)
    elif kind == "number" or (free and (not distinct.texts or any(map(_DIGIT_LED.match, sample)))):
        values = distinct.numbers(not free, decimal, separator, marks_elsewhere)
    if values is None:
        codes, labels = pd.factorize(np.array([t or None for t in distinct.texts], object), True)
        values = pd.Categorical.from_codes(codes, labels)
    return pd.Series(
        take(values, distinct.positions, allow_fill=True), cells.index, name=cells.name
    )


class Distinct:
    """A column's different `values`, their `texts`, and each cell's position among them or -1."""

    def __init__(self, cells: pd.Series) -> None:
        try:
            self.positions, values = pd.factorize(cells)
        except TypeError as error:
            cause = f"each cell of the argument must be a string or a number ({error})"
            raise TypeError(f"column {cells.name!r}: {cause}") from None
        self.cells, self.values = cells, values.astype(object).tolist()
        self.texts = list(map(spelled, self.values))

    def refuse(self, faulty: Any, cause: str) -> NoReturn:
        """Raise ValueError about the first cell whose value is marked as `faulty`."""
        row, index = np.append(faulty, False)[self.positions].argmax(), self.cells.index
        raise ValueError(
            f"{index.name or 'row'} {index[row]}: column {self.cells.name!r} has "
            f"{self.texts[self.positions[row]][:40]!r}, {cause}"
        )

    def _words(self, unread: np.ndarray) -> np.ndarray:
        unread[unread] = [self.texts[i].lower() not in MISSING_MARKS for i in unread.nonzero()[0]]
        return unread

    def dates(self, must: bool) -> np.ndarray | None:
        """Return the moments in UTC, if all are clear. 01/02/2024 needs a cell like 13/02/2024."""
        parse = partial(pd.to_datetime, errors="coerce", utc=True)
        texts = pd.Series(self.texts, dtype=object)
        year_first = [len(text) > 7 and text[4] in "-/." for text in self.texts]
        moments = parse(texts.where(year_first), format="ISO8601")
        if self._words(moments.isna().to_numpy(copy=True)).any():
            parts = texts.str.extract(r"^(\d\d?)([-/.])(\d\d?)\2")
            day_first = bool((parts[0].astype(float) > 12).any() or (parts[1] == ".").any())
            clear = parts[0].isna() | (day_first != (parts[2].astype(float) > 12).any())
            clear &= texts.str.fullmatch(DATE) & texts.str.contains(r"\d{4}") & moments.isna()
            moments = moments.fillna(parse(texts.where(clear), format="mixed", dayfirst=day_first))
        faulty = self._words(moments.isna().to_numpy(copy=True))
        if must and faulty.any():
            self.refuse(faulty, "which is no clear date. Write dates as in 2024-01-31")
        return None if faulty.any() else moments.dt.tz_localize(None).to_numpy()

    def numbers(
        self, must: bool, decimal: str | None, separator: str | None, elsewhere: Callable[[], set]
    ) -> np.ndarray | None:
        """Return the numbers, unless these are codes or levels. Refuse a stray word."""
        under = {m: np.array([number(cell, decimal or m) for cell in self.values]) for m in ".,"}
        values, texts = np.fmax(*under.values()), np.array(self.texts, "T")
        if must:  # a flag may have been 0 or 1 in training
            lower = np.strings.lower(texts)
            values[lower == "false"], values[lower == "true"] = 0, 1
        percent = np.strings.endswith(texts, "%")
        slips = percent & np.any(np.abs(values[~percent]) > 1)  # 5% beside 7
        words = self._words(~np.isfinite(values) | slips)
        counts = np.bincount(self.positions + 1)[1:]
        if not must and (_are_codes(texts, values) or _are_levels(texts, values, words, counts)):
            return None
        if words.any():
            option = ", or for categories pass --text (Python: text=, or astype('category'))"
            self.refuse(words, f"but should hold numbers. Correct or empty it{option * (not must)}")
        unclear = np.abs(under["."] - under[","]) > 0
        if unclear.any():
            mark = _mark(texts, unclear, marks_shown(self.values), separator, elsewhere)
            if mark is None:
                meanings = " or ".join(f"{under[m][unclear][0]:g}" for m in ".,")
                fix = "Name the decimal mark with --decimal . or --decimal , (Python: decimal=)"
                self.refuse(unclear, f"which may mean {meanings}. {fix}")
            values[unclear] = under[mark][unclear]
        return values


def _mark(
    texts: np.ndarray, unclear: np.ndarray, own: set, separator: str | None, elsewhere: Callable
) -> str | None:
    """Settle 1,234 by its own column, or by the file if nothing speaks against that."""
    if own:
        return own.pop() if len(own) == 1 else None
    marks, sign = elsewhere(), "." if "." in texts[unclear][0] else ","
    if separator == ",":  # where a decimal comma is not the custom
        return "." if marks == {"."} or (sign == "." and not marks) else None
    zeros = np.strings.endswith(texts[unclear], "0")  # needless, if they were decimals
    thousands = zeros.all() or (zeros.any() and np.strings.isdigit(texts).any())
    return marks.copy().pop() if len(marks) == 1 and not (thousands and sign in marks) else None


def _are_codes(texts: np.ndarray, values: np.ndarray) -> bool:
    """Whether numbers would lose leading zeros, as in 007 or 008.45, or the end of a long code."""
    codes = [match for match in map(_CODE.fullmatch, texts.tolist()) if match]
    if not any(code[1][0] == "0" and len(code[1]) > 1 for code in codes):
        return any(len(code[1]) > 15 and not code[2] for code in codes)
    wholes, decimals = ({len(code[part]) for code in codes} for part in (1, 2))
    padded_measures = len(decimals) == 1 and decimals != {0}  # 08.5, 12.3
    distinct = len(set(values[np.isfinite(values)]))
    merged = len(decimals) > 1 and distinct < len(codes)  # 250.0 and 250.00
    return distinct <= FEW or merged or not (len(wholes) > 1 or padded_measures)


def _are_levels(
    texts: np.ndarray, values: np.ndarray, words: np.ndarray, counts: np.ndarray
) -> bool:
    """Whether the words make levels, such as 1, 2, 3, "more", and are not strays among numbers."""
    present, spellings = np.isfinite(values) & ~words, texts[words].tolist()
    n_numbers, n_words, distinct = counts[present].sum(), counts[words].sum(), present.sum()
    levels, cells = distinct + len(spellings), n_numbers + n_words
    if n_words and levels <= FEW and cells >= 10 * levels and n_words >= cells / 10:
        return True
    if n_numbers >= n_words or distinct > max(len(spellings), FEW):
        return False
    measures = [match for match in map(_MEASURE.fullmatch, spellings) if match]  # 12 kg, $5
    united = any(match["sign"] or match["unit"] for match in measures)  # and not lists: "1,2"
    return len(measures) <= len(spellings) / 2 or levels <= (min(FEW, cells / 2) if united else FEW)
