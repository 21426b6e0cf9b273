"""Turn a column of many categories into numbers: each category's share of a class."""

from collections.abc import Iterator, Sequence

import numpy as np

from fuzzyrepro.learn.classifier.clauses import Variable
from fuzzyrepro.learn.columns import OTHER, Columns
from fuzzyrepro.learn.copies import Sample

MANY = 12  # categories; more cannot each have a rule of their own
MOST_CLASSES = 20  # the commonest classes get shares
PRIOR_ROWS = 3  # each category also counts so many average rows, which steadies a small one
PARTS = 10


def class_shares(
    sample: Sample, columns: Columns, classes: Sequence[str]
) -> Iterator[tuple[Variable, np.ndarray]]:
    """Yield each variable, and its value in each row of a shuffled sample.

    A row's value leaves out the row's tenth of the sample, so as not to give its class away.
    """
    matrix, labels, weights = sample
    overall = np.bincount(labels, weights) / weights.sum()
    commonest = [1] if len(classes) == 2 else np.argsort(-overall, kind="stable")[:MOST_CLASSES]
    parts = np.arange(len(labels)) % PARTS
    for j, column in enumerate(columns):
        if (size := len(column.categories or ())) <= MANY:
            continue
        codes = np.nan_to_num(matrix[:, j], nan=OTHER).astype(int)
        counts = np.zeros((PARTS + 1, size + 1, len(classes)))
        np.add.at(counts, (parts, codes, labels), weights * (codes != OTHER))
        others = counts.sum(axis=0) - counts + PRIOR_ROWS * overall  # the last leaves none out
        shares = (others / others.sum(axis=2, keepdims=True)).round(3)
        for label, k in {classes[k]: k for k in commonest}.items():
            *table, fill = shares[-1, :, k].tolist()
            name = f"{column.name}'s share of {label}"
            yield Variable(j, name, fill=fill, shares=tuple(table)), shares[parts, codes, k]
