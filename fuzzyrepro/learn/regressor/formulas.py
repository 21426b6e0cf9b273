"""Choose the terms of the rules' formulas, and solve for their coefficients."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from fuzzyrepro.learn.regressor.tree import Rows, Tree

EXACT = 1e-7  # a mean squared error, in units of the target's variance, that counts as none
_SHARED_RIDGE, _OWN_RIDGE = 4.0, 2.0
_SHARED_PRICE, _OWN_PRICE = 1.5, 4.0


class Penalty(NamedTuple):
    """What keeps the formulas short and their coefficients small.

    A slope must lower the squared error by its price, in units of the variance of the `noise`.
    The ridge expects shared slopes to explain the target, and the rules' own terms to explain the
    variance that a line has `left`. So the less noise there is, the less the ridge shrinks.
    """

    noise: float = 1.0
    left: float = 1.0
    shared_price: float = _SHARED_PRICE

    def prices(self, terms: np.ndarray) -> np.ndarray:
        return np.where(terms[:, 0] == 0, self.shared_price, _OWN_PRICE) * (terms[:, 1] > 0)

    def ridges(self, terms: np.ndarray) -> np.ndarray:
        shared = _SHARED_RIDGE * (terms[:, 1] > 0)
        return self.noise * np.where(terms[:, 0] == 0, shared, _OWN_RIDGE / self.left)

    def times(self, strength: float) -> "Penalty":
        """Return the same prices with a stronger or weaker ridge."""
        return self._replace(noise=strength * self.noise)


class Fit(NamedTuple):
    """A tree with its coefficients. The cost is rows * log(penalised squared error) + prices."""

    tree: Tree
    penalty: Penalty
    cost: float


def solve(gram: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve normal equations. LAPACK is called directly, as there are thousands of small ones."""
    _, solution, failed = dposv(gram, right)
    return np.linalg.lstsq(gram, right)[0] if failed else solution


class Gram:
    """The products of a tree's terms with each other and with the target: all that a fit needs."""

    def __init__(self, tree: Tree, rows: Rows) -> None:
        root, firing = np.sqrt(rows.weights), tree.firing(rows.x)
        self.tree, self.rows = tree, len(rows.y)
        self.too_narrow = (firing @ rows.weights).min() < rows.fewest / 2
        self.firing, self.y = firing * root, rows.y * root
        self.design = tree.design(rows.x, self.firing)
        self.products, self.right = self.design @ self.design.T, self.design @ self.y
        self.total = self.y @ self.y + EXACT * self.rows

    def ridged(self, penalty: Penalty) -> np.ndarray:
        return self.products + np.diag(penalty.ridges(self.tree.terms))

    def fit(self, penalty: Penalty, chosen: np.ndarray | slice = slice(None)) -> Fit:
        """Solve the ridge regression on the `chosen` terms."""
        terms, right = self.tree.terms[chosen], self.right[chosen]
        coefficients = solve(self.ridged(penalty)[chosen][:, chosen], right)
        error = max(self.total - right @ coefficients, EXACT)
        cost = self.rows * np.log(error) + penalty.prices(terms).sum()
        tree = replace(self.tree, terms=terms, coefficients=coefficients)
        return Fit(tree, penalty, np.inf if self.too_narrow else cost)

    def settle(self, penalty: Penalty, chosen: np.ndarray | slice = slice(None)) -> Fit:
        """Fit, with the ridge that suits the noise that this very fit leaves."""
        for _ in range(8):
            fit = self.fit(penalty, chosen)
            residuals = self.y - fit.tree.coefficients @ self.design[chosen]
            noise = residuals @ residuals / max(self.rows - len(fit.tree.terms), 1) + EXACT
            if abs(noise / penalty.noise - 1) < 0.1:
                break
            penalty = penalty._replace(noise=noise)
        return fit

    def select(self, penalty: Penalty, start: int) -> np.ndarray:
        """Stepwise regression: from the first `start` terms, add or drop one while that pays.

        Sweeping a term in or out of the table (Goodnight, "A tutorial on the SWEEP operator",
        1979) leaves at hand what adding or dropping each term would do to the squared error.
        """
        size, prices = len(self.right), penalty.prices(self.tree.terms)
        table = np.empty((size + 1, size + 1))
        table[:-1, :-1], table[-1, -1] = self.ridged(penalty), self.total
        table[-1, :-1] = table[:-1, -1] = self.right
        inverse = solve(table[:start, :start], np.eye(start))
        swept = inverse @ table[:start, start:]
        table[start:, start:] -= table[start:, :start] @ swept
        table[:start] = np.hstack([-inverse, swept])
        table[start:, :start] = swept.T
        outside = np.where(np.arange(size) < start, -1, 1)  # the sign of a term's pivot
        for _ in range(4 * size):
            noise = max(table[-1, -1], EXACT) / max(self.rows - int(np.sum(outside < 0)) - 1, 1)
            profit = table[-1, :-1] ** 2 / table.diagonal()[:-1] / noise - outside * prices
            profit[prices == 0] = 0  # constants stay
            j = np.argmax(profit > profit.max() - 1e-4)  # the first of equals, in any units
            if profit[j] < 1e-3:
                break
            line, pivot = table[j].copy(), table[j, j]
            table -= line[:, None] * (line / pivot)
            table[j] = table[:, j] = line / abs(pivot)
            table[j, j], outside[j] = -1 / pivot, -outside[j]
        return np.flatnonzero(outside < 0)


def fit_line(rows: Rows, sloped: np.ndarray) -> Fit:
    """Return the lone rule. The fewer of the inputs clearly matter, the dearer is a slope."""
    gram, count = Gram(Tree.root(rows).with_terms([0], sloped), rows), len(sloped)
    start = 1 + count if 4 * count < len(rows.y) else 1
    strict = Penalty(shared_price=2 * np.log(count + 2))
    clear = gram.settle(strict, gram.select(strict, start))
    price = max(_SHARED_PRICE, 2 * np.log((count + 2) / (len(clear.tree.terms) + 2)))
    penalty = clear.penalty._replace(shared_price=price)
    line = gram.settle(penalty, gram.select(penalty, start))
    return line._replace(penalty=line.penalty._replace(left=line.penalty.noise))
