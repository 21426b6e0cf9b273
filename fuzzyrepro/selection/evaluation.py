"""How a selector calls a fitness: compiled if it is a `RuleSelection`, and else from Python."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import extending

from fuzzyrepro.selection.fitness.incremental import score
from fuzzyrepro.selection.operators import unpack
from fuzzyrepro.selection.plan import Evaluate
from fuzzyrepro.tuning.budget import as_cost, unwrap


def evaluator(fitness: Any, bits: int) -> Evaluate:
    """A function from packed masks to their fitness values, for the length of one run."""
    fitness = unwrap(fitness)
    for kind in type(fitness).__mro__:
        if "evaluator" in vars(kind):
            return fitness.evaluator()
        if "__call__" in vars(kind):  # a subclass may compute something else
            break
    return partial(_one_by_one, fitness, bits)


def _one_by_one(fitness: Callable[[np.ndarray], Any], bits: int, masks: np.ndarray) -> np.ndarray:
    return np.array([as_cost(fitness(mask)) for mask in unpack(masks, bits)])


def evaluate(fitness: Any, masks: np.ndarray, values: np.ndarray) -> None:
    """Fill `values` with what an `evaluator` gives for the masks. NaN becomes the worst value."""
    if len(masks):
        np.fmin(fitness(masks), np.inf, out=values)


@extending.overload(evaluate, jit_options={"_nrt": False})  # type: ignore[typeddict-unknown-key]
def _evaluate_compiled(fitness: Any, masks: Any, values: Any) -> Callable[..., None]:
    """In compiled code, `fitness` is a `RuleSelection`'s evaluator."""

    def evaluate_masks(fitness: Any, masks: Any, values: Any) -> None:
        score(fitness, masks, values)

    return evaluate_masks
