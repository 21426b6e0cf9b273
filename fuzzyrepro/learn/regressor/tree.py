"""Rules as the leaves of a tree, in which a ramp and its complement split each node in two."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np


class Rows(NamedTuple):
    """Standardised training rows. `x` has a line per input, after a first line of ones.

    The weights average 1.
    """

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray

    @property
    def fewest(self) -> float:
        """The number of rows that a rule must cover."""
        return min(8.0, len(self.y) / 8)


def ramp(x: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Rise from 0 at `start` to 1 at `end`."""
    rise = (x - start) / (end - start)
    return np.minimum(np.maximum(rise, 0, out=rise), 1, out=rise)


@dataclass(frozen=True)
class Tree:
    """The prediction is a sum of terms: coefficient * node's firing * (input - node's centre).

    Node 0 always fires, so its terms are shared by all rules. Split s divides a node's firing
    between node 2s + 1, below a ramp, and node 2s + 2, above it. A leaf is a rule, whose formula
    is the sum of the terms on the way to it. Node 0 alone may be split more than once. Each time
    starts a group of rules whose firings sum to 1, so that separate effects simply add up.

    Attributes
    ----------
    inputs, ends : ndarray, shapes (ramps,) and (ramps, 2)
        The input of each ramp, and its start and end. The ramps of one input do not overlap.
    splits : tuple of (node, ramp)
    centres : ndarray, shape (nodes, 1 + inputs)
        The mean of each input under each node; 0 for the line of ones.
    terms : ndarray of int, shape (terms, 2)
        The node and the input of each term. Input 0 gives a constant.
    coefficients : ndarray, shape (terms,)
    """

    inputs: np.ndarray
    ends: np.ndarray
    splits: tuple[tuple[int, int], ...]
    centres: np.ndarray
    terms: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def root(cls, rows: Rows) -> "Tree":
        """Return the one rule that says 0."""
        centres, constant = np.zeros((1, len(rows.x))), np.zeros((1, 2), int)
        return cls(np.zeros(0, int), np.zeros((0, 2)), (), centres, constant, np.zeros(1))

    def leaves(self) -> list[int]:
        """List the nodes that are rules, from low to high."""
        leaves = [0]
        for s, (node, _) in enumerate(self.splits):
            place = leaves.index(node) if node in leaves else len(leaves)
            leaves[place : place + 1] = 2 * s + 1, 2 * s + 2
        return leaves

    def path(self, node: int) -> list[tuple[int, int, bool]]:
        """List the steps from the root: the node reached, the ramp, and whether above it."""
        if node == 0:
            return []
        parent, k = self.splits[(node - 1) // 2]
        return [*self.path(parent), (node, k, node % 2 == 0)]

    def ramps(self, x: np.ndarray) -> np.ndarray:
        return ramp(x[self.inputs], self.ends[:, :1], self.ends[:, 1:])

    def firing(self, x: np.ndarray) -> np.ndarray:
        """Return how strongly each node fires on each row."""
        ramps, firing = self.ramps(x), np.ones((len(self.centres), x.shape[1]))
        for s, (node, k) in enumerate(self.splits):
            np.multiply(firing[node], ramps[k], out=firing[2 * s + 2])
            np.subtract(firing[node], firing[2 * s + 2], out=firing[2 * s + 1])
        return firing

    def design(self, x: np.ndarray, firing: np.ndarray) -> np.ndarray:
        """Return what each coefficient multiplies, on each row."""
        nodes, inputs = self.terms.T
        design = x[inputs]
        design -= self.centres[nodes, inputs, None]
        design *= firing[nodes]
        return design

    def formulas(self) -> np.ndarray:
        """Return each node's own constant and slopes, for inputs that are not centred."""
        formulas = np.zeros_like(self.centres)
        formulas[tuple(self.terms.T)] = self.coefficients
        formulas[:, 0] -= (formulas * self.centres).sum(axis=1)
        return formulas

    def predict(self, x: np.ndarray) -> np.ndarray:
        return np.einsum("np,np->p", self.firing(x), self.formulas() @ x)

    def derivatives(self, x: np.ndarray, firing: np.ndarray) -> np.ndarray:
        """Return the prediction's derivatives by the start and the end of each ramp."""
        ramps, output = self.ramps(x), self.formulas() @ x
        by_ramp = np.zeros_like(ramps)
        for s, (node, k) in reversed(list(enumerate(self.splits))):
            jump = output[2 * s + 2] - output[2 * s + 1]
            by_ramp[k] += firing[node] * jump
            output[node] += output[2 * s + 1] + ramps[k] * jump
        by_ramp *= ((ramps > 0) & (ramps < 1)) / np.diff(self.ends)
        return np.stack([by_ramp * (ramps - 1), by_ramp * -ramps], axis=1).reshape(-1, x.shape[1])

    def split(self, node: int, k: int, rows: Rows) -> "Tree":
        """Split a node by ramp k. The two new nodes have no terms yet."""
        centres = np.vstack([self.centres, np.zeros((2, len(rows.x)))])
        tree = replace(self, splits=(*self.splits, (node, k)), centres=centres)
        mass = tree.firing(rows.x)[-2:] ** 2 * rows.weights
        centres[-2:, 1:] = mass @ rows.x[1:].T / (mass.sum(axis=1, keepdims=True) + 1e-12)
        return tree

    def with_ramp(self, j: int, start: float, end: float) -> "Tree":
        """Add a ramp to input j. One that it overlaps shrinks to its longer side."""
        ends = np.vstack([self.ends, [start, end]])
        for k in np.flatnonzero(self.inputs == j):
            low, high = ends[k]
            ends[k] = (low, min(high, start)) if start - low > high - end else (max(low, end), high)
        return replace(self, inputs=np.append(self.inputs, j), ends=ends)

    def with_terms(self, nodes: list[int], inputs: np.ndarray) -> "Tree":
        """Append the constants that nodes lack, and then the slopes that `nodes` lack."""
        wanted = np.zeros(self.centres.shape, bool)
        wanted[np.array(nodes, int)[:, None], inputs] = wanted[:, 0] = True
        wanted[tuple(self.terms.T)] = False
        return replace(self, terms=np.vstack([self.terms, np.argwhere(wanted.T)[:, ::-1]]))

    def ramps_of(self, j: int) -> np.ndarray:
        """List the ramps of input j, from low to high."""
        ramps = np.flatnonzero(self.inputs == j)
        return ramps[self.ends[ramps, 0].argsort()]
