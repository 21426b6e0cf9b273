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
    """Bound a statistic by Student's t and by the BCa bootstrap, whichever reaches further.

    The first allows for few runs, and the second for skewed ones.
    """
    runs = min(map(len, samples))
    if runs < 2 or not all(np.isfinite(sample).all() for sample in samples):
        return -math.inf, math.inf
    reach = stats.t.isf(_TAIL, runs - 1) * math.sqrt(runs / (runs - 1))  # in standard errors
    level = 1 - 2 * stats.norm.sf(reach)  # the bootstrap is widened to match (Hesterberg, 2015)
    with warnings.catch_warnings(action="ignore"):  # equal runs have no BCa interval
        drawn = stats.bootstrap(
            samples, statistic, n_resamples=4000, paired=paired, confidence_level=level, rng=0
        )
    centre, margin = statistic(*samples), reach * drawn.standard_error
    low, high = drawn.confidence_interval
    return float(np.fmin(low, centre - margin)), float(np.fmax(high, centre + margin))
