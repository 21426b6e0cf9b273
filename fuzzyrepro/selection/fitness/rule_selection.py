"""The fitness of a selection of rules (section 2.2): a good model and a small one."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._checks import fraction
from fuzzyrepro.models._premises import FULL_VOTE
from fuzzyrepro.models.partition import Partition
from fuzzyrepro.models.rule_base import RuleBase
from fuzzyrepro.selection.fitness.incremental import Evaluator
from fuzzyrepro.selection.fitness.scored_masks import new_cache
from fuzzyrepro.selection.fitness.vote_layout import VoteLayout, lay_out
from fuzzyrepro.selection.operators import pack, word_count

MAX_RULES = 2**31 // FULL_VOTE - 1  # so that their votes add up within 32 bits


class RuleSelection:
    """The cost ``(1 - weight) * error + weight * active / len(rules)`` of a mask over `rules`.

    The error is that of ``rules[mask].predict(X)``: the share of misclassified rows, or for a
    numeric target the root mean squared error over ``np.std(y)``. The paper names the two aims
    and the weight; the formula is our reconstruction.

    Parameters
    ----------
    rules : RuleBase
        The pool: at most 65,535 rules, whose votes on `X` take at most 2 GB.
    X, y : array_like
        The training rows.
    weight : float
        From 0, where only the error counts, to 1, where only the number of rules does.
    incremental : bool
        Whether a run may start from the votes of similar masks. The values are the same
        either way; without it every evaluation does the full work, as timing runs need.

    Attributes
    ----------
    bits : int
        The length of a mask.
    """

    def __init__(
        self, rules: RuleBase, X: Any, y: Any, weight: float = 0.1, incremental: bool = True
    ) -> None:
        if not isinstance(rules, RuleBase):
            raise ValueError(f"rules must be a RuleBase, not a {type(rules).__name__}")
        if not 1 <= len(rules) <= MAX_RULES:
            raise ValueError(f"A pool needs 1 to {MAX_RULES:,} rules, but has {len(rules):,}")
        self.rules, self.bits, self.incremental = rules, len(rules), bool(incremental)
        self.weight = fraction("weight", weight)
        self._positions = rules.positions(X)
        self._targets = rules.targets(y, self._positions.shape[1])
        self._scale = 0.0
        if isinstance(rules.output, Partition):
            if np.ptp(self._targets) == 0:
                raise ValueError("y is constant, so there is no error for rules to reduce")
            # The finest unit in which the squared residuals still add up within 64 bits.
            span = np.ptp(np.r_[self._targets, rules.output.peaks, rules.default])
            self._scale = float(2**31 / np.sqrt(len(self._targets)) / span)
        self._layout  # noqa: B018  (refuses a pool that is too large, before any run)

    @cached_property
    def _layout(self) -> VoteLayout:
        return lay_out(self.rules, self._positions, self._targets, self._scale)

    def __getstate__(self) -> dict[str, Any]:
        # The layout is large and quick to rebuild, so it does not travel to the engines.
        return {name: value for name, value in vars(self).items() if name != "_layout"}

    def __call__(self, mask: ArrayLike) -> float:
        """Return the fitness of one mask, which has a 0 or 1 for each rule."""
        mask = np.asarray(mask)
        if mask.shape != (self.bits,):
            raise ValueError(f"A mask needs {self.bits:,} bits, but its shape is {mask.shape}")
        if not ((mask == 0) | (mask == 1)).all():
            raise ValueError("A mask may hold only 0 and 1, or False and True")
        return float(self._evaluator(incremental=False)(pack(mask.astype(bool)[None]))[0])

    def evaluator(self) -> Evaluator:
        """Return a function from rows of packed masks to their fitness, with a cache of its own."""
        return self._evaluator(self.incremental)

    def _evaluator(self, incremental: bool) -> Evaluator:
        cache = new_cache(self._layout, word_count(self.bits), incremental)
        unit = self._scale * float(np.std(self._targets)) if self._scale else 0.0
        return Evaluator(self._layout, cache, len(self._targets), unit, self.weight)
