"""Sum up a comparison of optimisers in one table, ready for a paper."""

import math
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from fuzzyrepro.study.claims import holm

_NUMBER = "{:.4g}".format  # pandas would print six decimals, and so 1e-14 as 0
_MOST_SPLITS = 20_000  # of two methods' runs, for an exact test: 8 runs each


class Summary(pd.DataFrame):
    """A DataFrame whose LaTeX keeps four significant digits, and takes names as text."""

    @property
    def _constructor(self) -> type["Summary"]:
        return Summary

    @property
    def style(self) -> Any:
        return super().style.format(_cell, na_rep="--")

    def to_latex(self, *args: Any, **options: Any) -> Any:
        """As `pandas.DataFrame.to_latex`, with other defaults."""
        defaults = {"float_format": _NUMBER, "escape": True, "na_rep": "--"}
        return super().to_latex(*args, **defaults | {"index": any(self.index.names)} | options)


def _cell(value: Any) -> str:
    return _NUMBER(value) if isinstance(value, float) else str(value)


def summarize(curves: pd.DataFrame, *, against: str | None = None, y: str = "best") -> Summary:
    r"""Return how the runs of each method ended, and whether the differences exceed chance.

    Parameters
    ----------
    curves : DataFrame
        As `compare` returns it. For several problems, give each frame a column `problem` and
        concatenate them.
    against : str, optional
        The method that the others are tested against. By default it is each problem's first in
        rank. As that one is picked after the fact, the correction is then for all pairs.
    y : str
        The column whose last value in a run is its result. Lower is better.

    Returns
    -------
    DataFrame
        One row per `problem`, if there is that column, and `method`, with

        - `runs`: how many there were;
        - `median`, `q1`, `q3`: the median result, and the quartiles as its spread;
        - `rank`: the place of the median within the problem. Equal medians share a place;
        - `p`: the two-sided Mann-Whitney p-value, corrected by Holm's method for the tests within
          the problem. It is exact up to 8 runs per method, and NaN for the method tested against.

        Its ``to_latex()`` prints four significant digits and escapes the names.

    Examples
    --------
    >>> ends = {"ours": [1e-14, 2e-14, 3e-14, 4e-14, 5e-14], "theirs": [1, 2, 3, 4, 5]}
    >>> curves = pd.DataFrame(ends).melt(var_name="method", value_name="best", ignore_index=False)
    >>> print(summarize(curves.reset_index(names="seed")).to_latex(), end="")
    \begin{tabular}{lrrrrrr}
    \toprule
    method & runs & median & q1 & q3 & rank & p \\
    \midrule
    ours & 5 & 3e-14 & 2e-14 & 4e-14 & 1 & -- \\
    theirs & 5 & 3 & 2 & 4 & 2 & 0.007937 \\
    \bottomrule
    \end{tabular}
    """
    finals = _last_rows(curves, y)
    if "problem" not in finals:
        return Summary(_one_problem(finals, y, against))
    problems = finals.groupby("problem", sort=False, observed=True)
    tables = {problem: _one_problem(rows, y, against) for problem, rows in problems}
    table = pd.concat(tables.values(), ignore_index=True)
    table.insert(0, "problem", [problem for problem, rows in tables.items() for _ in rows.index])
    return Summary(table)


def _last_rows(curves: pd.DataFrame, y: str) -> pd.DataFrame:
    """One row per run, in the order in which the runs first appear."""
    needed = ["method", "seed", y]
    if not isinstance(curves, pd.DataFrame) or curves.empty or not set(needed) <= set(curves):
        raise ValueError(f"curves must be a DataFrame as from compare, with rows of {needed}")
    run = [name for name in ("problem", "method", "seed") if name in curves]
    step = ["evals"] if "evals" in curves else []
    if curves.duplicated(run + step).any():
        raise ValueError(
            "curves holds two runs with the same method and seed: tell them apart by a column "
            "'problem', or give them other seeds"
        )
    rows = curves.reset_index(drop=True)
    if step:
        rows = rows.loc[
            rows.groupby(run, sort=False, observed=True, dropna=False)["evals"].idxmax()
        ]
    for name in [*run, y]:
        if rows[name].isna().any():
            raise ValueError(f"curves has a run whose {name!r} is missing")
    return rows


def _one_problem(finals: pd.DataFrame, y: str, against: str | None) -> pd.DataFrame:
    by_method = finals.groupby("method", sort=False, observed=True)[y]
    results = {method: values.to_numpy(float) for method, values in by_method}
    table = pd.DataFrame({"runs": by_method.size(), "median": by_method.median()})
    table["q1"], table["q3"] = by_method.quantile(0.25), by_method.quantile(0.75)
    table["rank"] = table["median"].rank(method="min").astype(int)
    if against is not None and against not in results:
        raise ValueError(f"against must be one of {list(results)}, not {against!r}")
    pairs = [pair for pair in combinations(results, 2) if against is None or against in pair]
    corrected = holm([_p_value(results[one], results[other]) for one, other in pairs])
    p_of = dict(zip(map(frozenset, pairs), corrected, strict=True))
    reference = table["rank"].idxmin() if against is None else against
    table["p"] = [p_of.get(frozenset([method, reference]), np.nan) for method in table.index]
    return table.reset_index()


def _p_value(one: np.ndarray, other: np.ndarray) -> float:
    """With few runs, SciPy's default would overrate ties, such as runs that all reach 0."""
    if math.comb(len(one) + len(other), len(one)) > _MOST_SPLITS:
        return float(stats.mannwhitneyu(one, other).pvalue)
    ranks = stats.rankdata(np.concatenate([one, other]))
    ranks -= ranks.mean()
    fewer = min(len(one), len(other))
    sums = np.abs(np.array(list(combinations(ranks, fewer))).sum(axis=1))
    return float(np.mean(sums >= abs(ranks[: len(one)].sum())))
