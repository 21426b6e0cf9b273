"""The rules that turn our runs into a verdict on one claim of a paper."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._checks import one_of

REPRODUCED = "reproduced"
CONTRADICTED = "contradicted"
INCONCLUSIVE = "inconclusive"
DEPENDS = "depends"
NOT_COMPARABLE = "not comparable"
BASES = ("exact", "reconstructed", "stand-in", "emulated")
SMALL_EFFECT = 0.56  # the least chance of an order that is worth a claim


@dataclass(frozen=True)
class Judgement:
    """A verdict, with the numbers that it rests on.

    Attributes
    ----------
    verdict : str
        "reproduced", "contradicted", "inconclusive" or "not comparable".
    reported : float or str
        What the paper gives.
    ours : float
        What we measured.
    low : float
        The lower end of its interval, where it has one.
    high : float
        The upper end.
    runs : int
        The number of runs behind it, per setting.
    note : str
        What `ours` and the interval mean, in a sentence.
    outer : (float, float)
        For a value, the wider interval outside which it is contradicted.
    """

    verdict: str
    reported: float | str
    ours: float
    low: float = math.nan
    high: float = math.nan
    runs: int = 1
    note: str = ""
    outer: tuple[float, float] = (math.nan, math.nan)


@dataclass(frozen=True)
class Reading:
    """A claim's judgement under one way to fill a gap that the paper leaves.

    Attributes
    ----------
    name : str
        The choice made, such as "4 subpopulations". Use one name for it in every claim.
    judgement : Judgement
    gap : str
        What the paper leaves open, such as "subpopulations".
    counts : bool
        False for a reading that is shown, but that the paper's own numbers rule out.
    """

    name: str
    judgement: Judgement
    gap: str = ""
    counts: bool = True


def value(
    sample: ArrayLike, reported: float, *, mean_of: int = 10, statistic: str = "mean"
) -> Judgement:
    """Judge a value that the paper gives as the "mean" or the "sd" of `mean_of` runs.

    It is reproduced inside the central 95% of such values, resampled from our runs, and
    contradicted outside their central 99.9%. A run that never finished counts as infinite, and
    an interval that reaches infinity reproduces nothing.
    """
    from scipy import stats

    def measure(runs: np.ndarray, axis: int = -1) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            found = runs.mean(axis) if statistic == "mean" else runs.std(axis, ddof=1)
        return np.where(np.isinf(runs).any(axis), math.inf, found)

    name = ("Mean", "Standard deviation")[one_of("statistic", statistic, ("mean", "sd"))]
    runs, rng = _runs(sample), np.random.default_rng(0)
    drawn = stats.monte_carlo_test(
        np.zeros(mean_of), lambda size: rng.choice(runs, size), measure, n_resamples=100_000
    ).null_distribution
    # This method picks a resampled value, where interpolation would fail on infinite ones.
    tails = np.quantile(drawn, [0.0005, 0.025, 0.975, 0.9995], method="inverted_cdf")
    lowest, low, high, highest = map(float, tails)
    verdict = _verdict(low <= reported <= high < math.inf, not lowest <= reported <= highest)
    note = (
        f"{name}, with the central 95% of its values over {mean_of} runs; 99.9% lie from "
        f"{number(lowest)} to {number(highest)}. The median run has {number(np.median(runs))}."
    )
    ours = float(measure(runs))
    return Judgement(verdict, reported, ours, low, high, len(runs), note, (lowest, highest))


def exact_value(ours: float, printed: str) -> Judgement:
    """Judge a value with no randomness, which must match the digits `printed` in the paper."""
    reported = Decimal(printed)
    matches = Decimal(float(ours)).quantize(reported) == reported
    note = "No randomness: it must match the printed digits."
    return Judgement(_verdict(matches, not matches), float(reported), float(ours), note=note)


def ordering(
    *contrasts: tuple[ArrayLike, ArrayLike],
    labels: Sequence[str] = (),
    paired: bool = False,
    groups: ArrayLike | None = None,
    tie: float = 0.0,
) -> Judgement:
    """Judge a claim that in each contrast `(smaller, larger)` the first sample is the smaller.

    The measure is the chance that two runs fall in that order, ties counting half and infinite
    values ranking last. A contrast is reproduced if its 99% interval lies above 0.5, and otherwise
    contradicted if it lies below 0.56. The claim has the verdict and numbers of its worst contrast.

    Parameters
    ----------
    *contrasts : pairs of samples
    labels : sequence of str, optional
        A name for each contrast.
    paired : bool
        Compare run i of one sample with run i of the other alone.
    groups : array, optional
        The problem of run i in both samples, such as its rule pool. Only runs on the same
        problem are compared.
    tie : float
        Values that differ by no more than this are tied.
    """
    if not contrasts:
        raise ValueError("ordering needs at least one pair of samples")
    judged = [_contrast(_runs(a), _runs(b), paired, groups, tie) for a, b in contrasts]
    severity = [CONTRADICTED, INCONCLUSIVE, REPRODUCED]
    worst = min(judged, key=lambda each: (severity.index(each.verdict), each.low))
    names = [f"{label}: " for label in labels] or [""] * len(judged)
    details = "; ".join(name + each.note for name, each in zip(names, judged, strict=True))
    return replace(worst, note=f"Chance of the paper's order, with its 99% interval ({details}).")


def _contrast(
    smaller: np.ndarray, larger: np.ndarray, paired: bool, groups: ArrayLike | None, tie: float
) -> Judgement:
    from fuzzyrepro.study.intervals import chance_interval

    def in_order(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return 0.5 + (a + tie < b) / 2 - (b + tie < a) / 2

    if (paired and len(smaller) != len(larger)) or (
        groups is not None and not len(smaller) == len(larger) == np.size(groups)
    ):
        raise ValueError("paired or grouped samples must match run by run")
    if paired:
        scores = [in_order(smaller, larger)]
    else:
        pairs = in_order(smaller[:, None], larger)
        compared = True if groups is None else np.equal.outer(*[np.asarray(groups)] * 2)
        scores = [pairs.mean(axis, where=compared) for axis in (1, 0)]
    chance, (low, high) = float(scores[0].mean()), chance_interval(*scores)
    verdict = _verdict(low > 0.5, high < SMALL_EFFECT)
    note = f"{chance:.2f}, medians {number(np.median(smaller))} and {number(np.median(larger))}"
    return Judgement(verdict, "above 0.5", chance, low, high, min(map(len, scores)), note)


def threshold(
    *samples: ArrayLike,
    statistic: Callable[..., float] = np.mean,
    at_least: float = -math.inf,
    at_most: float = math.inf,
    paired: bool = False,
    measure: str = "Mean",
    margin: float = 0.0,
) -> Judgement:
    """Judge a claim that `statistic(*samples)` lies within limits.

    It is reproduced if its whole 99% interval does, and contradicted if none of it does. An
    unfinished run leaves the interval unbounded. `measure` names the statistic for the reader,
    and `margin` widens the interval on both sides by a known error of measurement.
    """
    from fuzzyrepro.study.intervals import statistic_interval

    given = {"at least": at_least, "at most": at_most}
    limits = [f"{word} {limit:g}" for word, limit in given.items() if math.isfinite(limit)]
    if not limits:
        raise ValueError("threshold needs at_least, at_most or both")
    runs = [_runs(sample) for sample in samples]
    low, high = statistic_interval(runs, statistic, paired)
    low, high = low - margin, high + margin
    verdict = _verdict(at_least <= low and high <= at_most, high < at_least or at_most < low)
    note = f"{measure}, with its 99% interval{f', widened by {margin:.2g}' if margin else ''}."
    ours = float(statistic(*runs))
    return Judgement(verdict, " and ".join(limits), ours, low, high, min(map(len, runs)), note)


def fact(holds: ArrayLike, note: str = "Share of runs in which it holds.") -> Judgement:
    """Judge a claim that is true or false, from one answer or from one per run."""
    answers = _runs(holds).astype(bool)
    verdict = _verdict(answers.all(), not answers.all())
    return Judgement(verdict, 1.0, float(answers.mean()), runs=len(answers), note=note)


def shown(ours: float, reported: float | str, note: str = "", runs: int = 1) -> Judgement:
    """Show our number beside the paper's, where the two cannot be compared."""
    return Judgement(NOT_COMPARABLE, reported, float(ours), runs=runs, note=note)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Adjust p-values for being tested together, by Holm's step-down method."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def number(x: float) -> str:
    """Three significant digits, or a whole number from 100 up."""
    return (f"{x:,.0f}" if abs(x) >= 100 else f"{x:.3g}").replace("inf", "∞")


def _verdict(supported: bool | np.bool_, refuted: bool | np.bool_) -> str:
    return REPRODUCED if supported else CONTRADICTED if refuted else INCONCLUSIVE


def _runs(sample: ArrayLike) -> np.ndarray:
    runs = np.atleast_1d(np.asarray(sample, dtype=float))
    if runs.ndim != 1 or not runs.size or np.isnan(runs).any():
        raise ValueError("a sample needs one number per run; use inf, not NaN, for 'never'")
    return runs
