"""BiteOpt at its fastest on a `TuningProblem`: the peer that several benchmarks time."""

import numba
import numpy as np
from fcmaes import bitecpp
from scipy.optimize import Bounds


def biteopt_on(problem):
    """Return ``f(max_evals, seed)``, which calls the compiled E without the problem's checks."""
    kernel, (samples, rules) = problem.kernel, problem.kernel_arguments

    @numba.njit
    def error(params):
        errors = np.empty(1)
        kernel(samples, rules, params.reshape(1, len(params)), errors)
        return errors[0]

    def run(max_evals, seed):
        bounds, rng = Bounds(*problem.bounds.T), np.random.default_rng(seed)
        return bitecpp.minimize(error, bounds, max_evaluations=max_evals, rg=rng)

    return run
