"""Fuzzy-ROSA's search for relevant, generalising rules (section 2.1), as we reconstruct it."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np

from fuzzyrepro._checks import Seed, fraction, generator, whole_number
from fuzzyrepro.models.partition import MAX_SETS, Partition
from fuzzyrepro.models.rule_base import RuleBase
from fuzzyrepro.models.samples import as_numbers, input_columns, target_column
from fuzzyrepro.rosa.archive import Archive, Premise, as_array

CHILDREN = 500  # per generation, or one for every 100 rules found if that is more
TOURNAMENT = 4


def generate_rules(
    X: Any,
    y: Any,
    sets: int | Sequence[int] = 9,
    output_sets: int | None = None,
    max_conditions: int = 6,
    seed: Seed = 0,
    *,
    max_tests: int = 150_000,
    confidence: float = 0.95,
    spacing: str = "quantile",
) -> RuleBase:
    """Find the rules that pass the relevance test and that no more general rule matches.

    Parameters
    ----------
    X : DataFrame or array_like
        Numeric inputs with no missing values.
    y : array_like
        Labels of at most 100 classes, or numbers if `output_sets` is given.
    sets : int or sequence of int
        The number of fuzzy sets, for all inputs or for each; from 2 to 100.
    output_sets : int, optional
        The number of evenly spaced fuzzy sets of a numeric target; from 2 to 100.
    max_conditions : int
        The most conditions in one rule; at most 10.
    seed : int or Generator
    max_tests : int
        If there are no more premises than this, all are tested. Otherwise an evolutionary search
        runs until it has tested this many, or has bred ten times as many. At most 2 million.
        The time grows with this number times the rows.
    confidence : float
        The level of the relevance test's bounds, between 0.5 and 1.
    spacing : {"quantile", "even"}
        Where the inputs' sets lie: see `Partition.fit`.

    Returns
    -------
    RuleBase
        The rules, best first, each weighted by its rating.
    """
    names, columns = input_columns(X)
    values = target_column(y, columns.shape[1])
    counts = [sets] * len(names) if np.ndim(sets) == 0 else list(sets)  # type: ignore[arg-type]
    if len(counts) != len(names):
        raise ValueError(f"sets has {len(counts)} numbers, but X has {len(names)} columns")
    max_conditions = whole_number("max_conditions", max_conditions, high=10)
    max_tests = whole_number("max_tests", max_tests, high=2_000_000)
    if not 0.5 < fraction("confidence", confidence) < 1:
        raise ValueError(f"confidence must lie between 0.5 and 1, not {confidence!r}")
    rng = generator(seed)

    inputs = [
        Partition.fit(column, whole_number("sets", count, 2, MAX_SETS), name, spacing)
        for column, count, name in zip(columns, counts, names, strict=True)
    ]
    target = "y" if getattr(y, "name", None) is None else str(y.name)
    output, outcomes, default = _output(values, output_sets, target)
    order = np.argsort(outcomes, kind="stable")  # like rows together count faster
    positions = np.array([p.position(c[order]) for p, c in zip(inputs, columns, strict=True)])
    archive = Archive(positions, outcomes[order], len(output), confidence)

    sizes = {i: len(partition) for i, partition in enumerate(inputs) if len(partition) > 1}
    space = count_premises(list(sizes.values()), max_conditions)
    if space <= max_tests:
        archive.test(_every_premise(sizes, max_conditions))
    else:
        evolve(archive, sizes, max_conditions, max_tests, rng)

    if not archive.premises:
        warnings.warn(
            f"No rule is relevant, so every prediction is {default}. "
            "Few rows need fewer sets or a lower confidence.",
            stacklevel=2,
        )
    best = np.argsort(-np.array(archive.ratings), kind="stable")
    found = (as_array(archive.premises), np.array(archive.conclusions), np.array(archive.ratings))
    premises, conclusions, ratings = (part[best] for part in found)
    return RuleBase(inputs, output, premises, conclusions, ratings, default, target)


def _output(y: np.ndarray, sets: int | None, name: str) -> tuple[Any, np.ndarray, Any]:
    """Return the classes or output sets, each row's place among them, and the default answer."""
    if sets is not None:
        y = as_numbers("With output_sets, y", y)
        output = Partition.fit(y, whole_number("output_sets", sets, 2, MAX_SETS), name, "even")
        return output, output.position(y), y.mean()
    try:
        classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    except TypeError:
        raise ValueError("The labels in y must be all text or all numbers") from None
    if len(classes) > MAX_SETS:
        raise ValueError(
            f"y has {len(classes):,} distinct values, but classes are limited to {MAX_SETS}. "
            "For a numeric target, pass output_sets."
        )
    return classes, codes.astype(float), classes[counts.argmax()]


def count_premises(sets: Sequence[int], max_conditions: int) -> int:
    """Return the size of the search space, given each input's number of sets."""
    of_length = [1] + [0] * max_conditions
    for count in sets:
        for length in range(max_conditions, 0, -1):
            of_length[length] += of_length[length - 1] * count
    return sum(of_length[1:])


def _every_premise(sizes: dict[int, int], max_conditions: int) -> Iterator[Premise]:
    conditions = [[(i, k) for k in range(size)] for i, size in sizes.items()]
    for length in range(1, max_conditions + 1):
        for chosen in combinations(conditions, length):
            yield from product(*chosen)


def evolve(
    archive: Archive,
    sizes: dict[int, int],
    max_conditions: int,
    max_tests: int,
    rng: np.random.Generator,
) -> None:
    """Grow the archive by mutating its rules. One individual is one rule."""
    terms = [(i, k) for i, size in sizes.items() for k in range(size)]
    archive.test(_every_premise(sizes, 1))
    for _ in range(10 * max_tests // CHILDREN + 1):  # ends even if nothing new turns up
        if len(archive.best) > max_tests:
            break
        parents = _select(archive, max(CHILDREN, len(archive.premises) // 100), rng)
        moves = rng.integers(4, size=len(parents)).tolist()
        draws = rng.integers(2**30, size=len(parents)).tolist()
        children = []
        for parent, move, draw in zip(parents, moves, draws, strict=True):
            child = dict(parent)
            if move < 2 or not child:  # add a condition
                child.update([terms[draw % len(terms)]])
            elif move == 2:  # shift one to the next set
                i, k = parent[draw // 2 % len(parent)]
                child[i] = min(max(k + (1 if draw % 2 else -1), 0), sizes[i] - 1)
            else:  # swap one for another
                del child[parent[draw // len(terms) % len(parent)][0]]
                child.update([terms[draw % len(terms)]])
            if len(child) <= max_conditions:
                children.append(tuple(sorted(child.items())))
        archive.test(children)  # also tries each child with conditions dropped


def _select(archive: Archive, count: int, rng: np.random.Generator) -> list[Premise]:
    """Choose parents by tournaments within each output, so that hard outputs get rules too."""
    if not archive.premises:
        tested = list(archive.best)
        return [tested[i] for i in rng.integers(len(tested), size=count)]
    conclusions = np.array(archive.conclusions)
    ranking = np.lexsort((-np.array(archive.ratings), conclusions))
    counts = np.bincount(conclusions)
    output = rng.choice(np.flatnonzero(counts), count)
    place = rng.integers(counts[output], size=(TOURNAMENT, count)).min(axis=0)
    return [archive.premises[i] for i in ranking[(counts.cumsum() - counts)[output] + place]]
