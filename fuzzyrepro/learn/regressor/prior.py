"""The penalty that keeps rules wide and near the linear fit, as far as the data allow.

Outputs and slopes have normal priors, whose variances are re-estimated as in MacKay, "Bayesian
interpolation" (1992). So an input on which the rules need not differ ends with one shared slope.
Sharpness has a fixed prior with heavy tails, which lets strong evidence buy a narrow set. The
logarithm of a rule's weight has a fixed normal one.
"""

from typing import NamedTuple

import numpy as np

from fuzzyrepro.tuning.descent import Fit, parts

_KNEE = 0.6  # the sharpness past which the penalty grows as a logarithm
_WEIGHT_PRECISION = 0.3
_TINY = 1e-12


class Prior(NamedTuple):
    """The variance of the noise, and of m + 2 groups of genes.

    The groups are the rules' departures from their mean slope, for each of the m inputs; then
    those mean slopes; and last the outputs.
    """

    noise: float
    variances: np.ndarray
    stiffness: float  # the penalty's curvature at a sharpness of 0, in noise variances

    @classmethod
    def initial(cls, y: np.ndarray, inputs: int) -> "Prior":
        """Return a first guess for rules that are to fit `y`."""
        noise = float(y.var()) + _TINY
        return cls(noise, np.full(inputs + 2, noise), min(max(15_000 / len(y), 3), 12))

    def reopened(self, level: float) -> "Prior":
        """Widen small variances, so that some slope's reaches `level`. Near 0 they would stay."""
        widened = np.minimum(self.variances * level / self.variances[:-2].max(), level)
        return self._replace(variances=np.maximum(self.variances, widened))

    def cost_of_premises(self, genes: np.ndarray) -> np.ndarray:
        """Return each rule's penalty for the sharpness of its sets and for its weight."""
        _, sharpness, log_weights, _, _ = parts(genes)
        of_sets = self.stiffness * _KNEE**2 * np.log1p((sharpness / _KNEE) ** 2).sum(axis=-1)
        return 0.5 * self.noise * (of_sets + _WEIGHT_PRECISION * log_weights**2)

    def cost(self, fit: Fit) -> float:
        """Return E plus the whole penalty."""
        of_outputs = 0.5 * self.noise * np.sum(_squares(fit.genes) / self.variances)
        return float(fit.error + of_outputs + self.cost_of_premises(fit.genes).sum())

    def ridge(self) -> np.ndarray:
        """Return a diagonal penalty on the slopes and output of a rule that is fitted alone."""
        return np.diag(np.append(3 + self.noise / self.variances[:-2], 1.0))

    def matrix(self, genes: np.ndarray, moving: np.ndarray) -> np.ndarray:
        """Return P such that the penalty's gradient is P @ v, in the moving genes v."""
        rules, m = len(genes), len(self.variances) - 2
        own, shared = np.zeros(genes.shape), np.zeros(genes.shape[1])
        _, sharpness, log_weights, slopes, outputs = parts(own)
        sharpness += self.stiffness / (1 + (parts(genes).sharpness / _KNEE) ** 2)
        log_weights += _WEIGHT_PRECISION
        slopes += 1 / self.variances[:m]
        outputs += 1 / self.variances[-1]
        shared[-1 - m : -1] = (1 / (rules * self.variances[m]) - 1 / self.variances[:m]) / rules
        gene = moving % genes.shape[1]
        return self.noise * (np.diag(own.take(moving)) + (gene[:, None] == gene) * shared[gene])

    def covariance(
        self, genes: np.ndarray, moving: np.ndarray, curvature: np.ndarray
    ) -> np.ndarray:
        """Return how uncertain the moving genes are, given the curvature J'J of E."""
        guard = np.diag(1e-9 * np.diag(curvature) + 1e-6)
        return self.noise * np.linalg.inv(curvature + self.matrix(genes, moving) + guard)

    def updated(self, fit: Fit, moving: np.ndarray, curvature: np.ndarray) -> "Prior":
        """Return the variances under which the data are most probable, given this fit."""
        rules, m = len(fit.genes), len(self.variances) - 2
        covariance = self.covariance(fit.genes, moving, curvature)
        spent = np.sum(covariance * curvature) / self.noise  # the effective number of genes
        noise = 2 * fit.error / max(len(fit.residuals) - spent, 1) + _TINY

        gene = moving % fit.genes.shape[1]
        alike = np.sum(covariance * (gene[:, None] == gene), axis=1)
        of_each = np.bincount(gene, np.diag(covariance))[-1 - m :]
        of_mean = np.bincount(gene, alike)[-1 - m : -1] / rules**2
        doubt = np.append(of_each[:-1] - rules * of_mean, [of_mean.sum(), of_each[-1]])
        sizes = np.append(np.full(m, rules - 1), [m, rules])
        determined = np.maximum(sizes - doubt / self.variances, 1e-3)
        squares = _squares(fit.genes)
        typical = squares[:m].sum() / determined[:m].sum()  # counts as one more gene per group
        return Prior(noise, (squares + typical + _TINY) / (determined + 1), self.stiffness)


def _squares(genes: np.ndarray) -> np.ndarray:
    """Return the sum of squares in each group."""
    *_, slopes, outputs = parts(genes)
    mean = slopes.sum(axis=0) / len(slopes)
    return np.append(np.sum((slopes - mean) ** 2, axis=0), [mean @ mean, outputs @ outputs])
