"""What files and DataFrames share: finding a column by name, and telling numbers from words."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

# These mean "no value" among numbers. Among words they are words: "None" is a fine label.
MISSING_MARKS = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "?", ".", "-", "--", "–", "—"]
)
DIGITS = re.compile(r"[-+]?\d[\d.,e+-]*")  # a number in any spelling, roughly
_MAX_LEVELS = 10
_MEASURE = re.compile(r"[-+<>~$€£¥ ]{0,3}\d+([,. ]\d{3})*([.,]\d+)?\s?([^\d\s,.-]{1,6}\d?)?")


def name_key(name: str) -> str:
    """Return a name without what people overlook: letter case, spaces, how an accent is coded."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def find_column(name: str, names: Sequence[str], where: str) -> int:
    """Return the position of the one column of that name. An exact match goes first."""
    found = [j for j, other in enumerate(names) if other == name]
    found = found or [j for j, other in enumerate(names) if name_key(other) == name_key(name)]
    if len(found) > 1:
        raise ValueError(f"{where} has {len(found)} columns named {name!r}; rename all but one")
    if not found:
        shown = ", ".join(repr(other[:40]) for other in names[:40]) + ", ..." * (len(names) > 40)
        raise ValueError(f"{where} has no column {name!r}. Its columns are {shown}")
    return found[0]


def parse_numbers(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's number or NaN, and whether it is a word: neither number nor missing."""
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
    words = np.isnan(numbers)
    numbers[~words] = texts[~words].to_numpy(object).astype(float)  # to_numeric rounds loosely
    words &= texts.notna().to_numpy()
    words[words] = ~texts[words].str.strip().str.lower().isin(MISSING_MARKS).to_numpy()
    return numbers, words


def meant_as_numbers(texts: pd.Series, numbers: np.ndarray, words: np.ndarray) -> bool:
    """Whether any words are strays among numbers, and not levels such as 1, 2, 3, "more"."""
    present = numbers[~np.isnan(numbers)]
    n_words = int(words.sum())
    if not n_words:
        return len(present) > 0
    spellings = texts[words].unique()
    distinct_numbers, cells = len(np.unique(present)), len(present) + n_words
    levels = distinct_numbers + len(spellings)
    if levels <= _MAX_LEVELS and cells >= 10 * levels and n_words >= cells / 10:
        return False
    if len(present) >= n_words or distinct_numbers > max(len(spellings), _MAX_LEVELS):
        return True
    sample = spellings[:1000]  # "12 kg", "$5" and "1,5" are numbers to people
    measures = sum(bool(_MEASURE.fullmatch(word)) for word in sample)
    return measures > len(sample) / 2 and levels > min(_MAX_LEVELS, cells / 2)
