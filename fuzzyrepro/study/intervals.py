"""The intervals that decide a verdict. Their coverage is tested by simulation."""

import math
import warnings
from collections.abc import Callable, Sequence

import numpy as np
from scipy import stats

CONFIDENCE = 0.99
_TAIL = (1 - CONFIDENCE) / 2


def chance_interval(*scores: np.ndarray) -> tuple[float, float]:
    """Bound the chance that two runs fall in a given order.

    A run's score is the share of its comparisons that fall in that order. Give one array of
    scores for runs that come in pairs, and one per method for independent runs. For single scores
    of 0 and 1 this is Clopper and Pearson's exact interval.
    """
    return _least_chance(scores), 1 - _least_chance([1 - each for each in scores])


def _least_chance(scores: Sequence[np.ndarray]) -> float:
    """Allow for one more run, which goes the other way, and match a beta distribution to that."""
    fewest, *others = sorted(scores, key=len)
    doubted = np.append(fewest, 0)
    mean = doubted.mean()
    if mean == 0:
        return 0.0
    variance = sum(each.var() / (len(each) + 1) for each in (doubted, *others))
    weight = mean * (1 - mean) / variance - 1
    return float(stats.beta.ppf(_TAIL, mean * weight, (1 - mean) * weight))


def statistic_interval(
    samples: Sequence[np.ndarray], statistic: Callable[..., float], paired: bool = False
) -> tuple[float, float]:
    """Bound a statistic by Student's t and by the bootstrap-t, whichever reaches further.

    The first allows for few runs, and the second for skewed ones.
    """
    runs = min(map(len, samples))
    if runs < 2 or not all(np.isfinite(sample).all() for sample in samples):
        return -math.inf, math.inf
    centre = statistic(*samples)
    error = _resampled(samples, statistic, paired).std() * math.sqrt(runs / (runs - 1))
    reach = stats.t.isf(_TAIL, runs - 1) * error

    influences = _influences(samples, statistic, paired)
    ratios = _resampled(influences, _t_ratio)
    tails = np.quantile(
        np.nan_to_num(ratios, posinf=math.inf, neginf=-math.inf),
        [1 - _TAIL, _TAIL],
        method="inverted_cdf",
    )
    spread = _standard_error(*influences)
    below, above = tails * spread if spread else (0, 0)
    return float(centre - max(reach, below)), float(centre + max(reach, -above))


def _resampled(
    samples: Sequence[np.ndarray], statistic: Callable, paired: bool = False
) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # a resample may repeat one run
        options = {"n_resamples": 4000, "method": "percentile", "paired": paired, "rng": 0}
        return stats.bootstrap(samples, statistic, **options).bootstrap_distribution


def _influences(
    samples: Sequence[np.ndarray], statistic: Callable[..., float], paired: bool
) -> list[np.ndarray]:
    """How far each run pulls the statistic, by the jackknife. For a mean, that is its deviation."""
    influences = []
    for which in range(1 if paired else len(samples)):
        runs = len(samples[which])
        without = np.empty(runs)
        for run in range(runs):
            rest = [np.delete(s, run) if paired or i == which else s for i, s in enumerate(samples)]
            without[run] = statistic(*rest)
        influences.append((runs - 1) * (without.mean() - without))
    return influences


def _standard_error(*samples: np.ndarray, axis: int = -1) -> np.ndarray:
    return np.sqrt(sum(each.var(axis, ddof=1) / each.shape[axis] for each in samples))


def _t_ratio(*samples: np.ndarray, axis: int = -1) -> np.ndarray:
    return sum(each.mean(axis) for each in samples) / _standard_error(*samples, axis=axis)
