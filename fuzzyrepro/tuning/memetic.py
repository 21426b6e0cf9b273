"""A memetic tuner: random changes to the rule base, each followed by a descent."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._checks import Seed, generator, whole_number
from fuzzyrepro.result import Result
from fuzzyrepro.tuning.box_search import read_bounds, read_start
from fuzzyrepro.tuning.budget import report, unwrap
from fuzzyrepro.tuning.descent import Descent, Fit, one_thread
from fuzzyrepro.tuning.problem import TuningProblem

MAX_PARAMETERS = 5_000
MAX_ACTIVATIONS = 50_000_000


def evolve(
    parent: Fit,
    mutate: Callable[[Fit], np.ndarray],
    descend: Callable[[np.ndarray], Fit],
    slack: float,
) -> Iterator[Fit]:
    """Yield the parent and then one child after another.

    A child replaces its parent unless its E is over `slack` times the lowest so far.
    """
    yield parent
    lowest = parent.error
    while True:
        child = descend(mutate(parent))
        if child.error < slack * lowest:
            parent, lowest = child, min(lowest, child.error)
        yield child


def dispensable_rule(descent: Descent, fit: Fit, rng: np.random.Generator) -> int:
    """Draw a rule, most likely the one whose removal would raise E least."""
    descent.evaluations += len(fit.genes)
    others = 1.0 - fit.shares
    without = fit.residuals + fit.shares * fit.gaps / np.maximum(others, 1e-9)
    without = np.where(others < 1e-9, descent.y, without)  # where no other rule fires, y is 0
    ranking = np.argsort(np.sum(without**2, axis=1), kind="stable")
    return int(ranking[(rng.geometric(4 / (len(ranking) + 4)) - 1) % len(ranking)])


def misfit_sample(fit: Fit, rng: np.random.Generator) -> int:
    """Draw a sample, each as likely as its squared residual."""
    misfit = np.cumsum(fit.residuals**2)
    return int(np.searchsorted(misfit, rng.random() * misfit[-1]))


def _rule_at(descent: Descent, sample: int, rng: np.random.Generator, rules: int) -> np.ndarray:
    """Return a rule that gives one sample's target, with random widths around its inputs."""
    center = descent.columns[:, sample]
    m = len(center)
    spacing = m * rules ** (-1 / m)  # about the width at which the rules cover the space
    widths = spacing * np.exp(rng.uniform(-1, 2, m))
    return np.concatenate([center, 2 / widths, np.zeros(m), [descent.y[sample]]])


class _Coding:
    """Converts a problem's parameters to and from genes on inputs and targets of range 1."""

    def __init__(self, cost: TuningProblem) -> None:
        self.cost = cost
        x_span, y_span = np.ptp(cost.x, axis=0), np.ptp(cost.y) or 1.0
        x_span[x_span == 0] = 1.0
        self.descent = Descent(cost.x / x_span, cost.y / y_span)
        self.units = np.concatenate([x_span, 1 / x_span, y_span / x_span, [y_span]])

    def with_positive_widths(self, params: np.ndarray) -> np.ndarray:
        """Raise widths of 0, which bounds may allow but no triangle has, to next to nothing."""
        rules, inputs = self.cost.rules, self.cost.inputs
        floor = np.full(len(params), -np.inf)
        floor[rules * inputs : 2 * rules * inputs] = np.tile(1e-12 * self.units[:inputs], rules)
        return np.maximum(params, floor)

    def genes(self, params: np.ndarray) -> np.ndarray:
        model = self.cost.model(params)
        slopes = np.zeros_like(model.centers) if model.slopes is None else model.slopes
        return (
            np.column_stack([model.centers, 2 / model.widths, slopes, model.outputs]) / self.units
        )

    def params(self, genes: np.ndarray) -> np.ndarray:
        cuts = self.cost.inputs * np.arange(1, 4)
        centers, sharpness, slopes, outputs = np.hsplit(genes * self.units, cuts)
        in_order = [centers, 2 / sharpness, outputs, slopes][: 3 + self.cost.order]
        return np.concatenate([part.ravel() for part in in_order])


def memetic(
    cost: TuningProblem,
    bounds: ArrayLike | None = None,
    *,
    max_evals: int = 25_000,
    seed: Seed = 0,
    x0: ArrayLike | None = None,
) -> Result:
    """Tune a Takagi-Sugeno rule base by descents from one mutation after another.

    Each generation moves a rule that is little missed to a sample that is badly fitted, and
    then lets Levenberg-Marquardt adjust all the parameters together. Unlike `cacs` and `sga`
    it uses the derivatives of E, so it cannot minimise any other function.

    Parameters
    ----------
    cost : TuningProblem
        Limited to 5,000 parameters, and to 50 million for rows times rules.
    bounds : array_like, shape (parameters, 2), optional
        A (low, high) pair per parameter; by default ``cost.bounds``.
    max_evals : int
        The budget. One evaluation is counted for each E, also of a rule base with one rule
        left out, and one for each Jacobian. The run ends early if the fit is exact.
    seed : int or Generator
    x0 : array_like, optional
        Parameters within the bounds to start from, in place of random rules. No result is worse.

    Returns
    -------
    Result
        Its history has one row per generation, where `mean` is the E of that generation's
        child. ``details["jacobians"]`` says how many of the evaluations were Jacobians.

    Examples
    --------
    >>> x = np.linspace(0, 1, 50)
    >>> memetic(TuningProblem(x, x**2, rules=5), max_evals=2_000).fun < 1e-3
    True
    """
    problem = unwrap(cost)
    if not isinstance(problem, TuningProblem):
        raise ValueError(
            "memetic needs a TuningProblem, whose derivatives it knows; "
            "cacs and sga minimise any function"
        )
    whole_number("the number of parameters", len(problem.bounds), high=MAX_PARAMETERS)
    whole_number("rows times rules", len(problem.y) * problem.rules, high=MAX_ACTIVATIONS)
    lowest, highest = read_bounds(problem.bounds if bounds is None else bounds)
    problem.check_lower_bounds(lowest)
    start = None if x0 is None else read_start(x0, lowest, highest)
    max_evals = whole_number("max_evals", max_evals, low=2 if start is None else 3)
    with one_thread():
        return report(cost, _run(problem, lowest, highest, start, max_evals, generator(seed)))


def _run(
    cost: TuningProblem,
    lowest: np.ndarray,
    highest: np.ndarray,
    start: np.ndarray | None,
    max_evals: int,
    rng: np.random.Generator,
) -> Result:
    coding = _Coding(cost)
    descent = coding.descent
    lowest = coding.with_positive_widths(lowest).clip(max=highest)
    low, high = np.sort([coding.genes(lowest), coding.genes(highest)], axis=0)

    def mutate(fit: Fit) -> np.ndarray:
        sample = misfit_sample(fit, rng)
        genes = fit.genes.copy()
        genes[dispensable_rule(descent, fit, rng)] = _rule_at(descent, sample, rng, cost.rules)
        return genes

    def descend(genes: np.ndarray) -> Fit:
        budget = min(60, max_evals - descent.evaluations - 1)  # one is kept to score the child
        return descent.improve(genes, low, high, budget, tolerance=0.02)

    if start is None:
        samples = rng.choice(len(cost.y), cost.rules, replace=cost.rules > len(cost.y))
        first = descend(np.array([_rule_at(descent, p, rng, cost.rules) for p in samples]))
        x, best = None, np.inf
    else:
        x, best = start, cost(start)
        descent.evaluations += 1
        first = descend(coding.genes(start))
    history: list[tuple[int, float, float]] = []
    for fit in evolve(first, mutate, descend, slack=1.3):
        error = fit.error * coding.units[-1] ** 2
        if x is None or error < best:  # score it in the problem's own units and arithmetic
            params = coding.params(fit.genes).clip(lowest, highest)
            error = cost(params)
            descent.evaluations += 1
            if x is None or error < best:
                x, best = params, error
        history.append((descent.evaluations, best, error))
        if fit.error < 1e-24 or descent.evaluations + cost.rules + 2 > max_evals:
            break
    columns = dict(
        zip(("evals", "best", "mean"), map(np.array, zip(*history, strict=True)), strict=True)
    )
    assert x is not None
    return Result(x, best, descent.evaluations, columns, {"jacobians": descent.jacobians})
