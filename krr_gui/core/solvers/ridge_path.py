"""The closed form for any ridge at the cost of a few matrix-vector products, for dragging the ridge slider."""

import numpy as np

from krr_gui.core.history import History, row_counts
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import for_each, in_order
from krr_gui.core.solvers.dual import solve_dual
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.problem import Problem, Solution
from krr_gui.core.validation.spectrum import Spectrum


class RidgePath:
    """It holds the kernel's eigendecomposition for each point of the curves, and answers as `solve_dual` would."""

    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor) -> None:
        self._order = problem.order
        X = problem.X[self._order]
        self._y = problem.y[self._order]
        basis = plan.kernel.basis(X)
        plan.kernel.diagonal(X)  # This raises an error if the kernel overflows.
        kernel = basis.matrix(X, monitor)
        self._watched_kernel = basis.matrix(problem.X_watched, monitor)

        def spectrum(size: int) -> Spectrum:
            monitor.check()
            return Spectrum.of_kernel(kernel[:size, :size], self._y[:size], plan.intercept)

        self._spectra = list(in_order(spectrum, row_counts(len(X))[::-1]))[::-1]

    def solve(self, problem: Problem, plan: Plan, monitor: Monitor) -> Solution:
        ridge = plan.ridge
        if ridge < 1e-8 * self._spectra[-1].largest:  # The smallest eigenvalues are only rounding error.
            return solve_dual(problem, plan, monitor)
        sizes = [len(spectrum.values) for spectrum in self._spectra]
        weights = np.zeros((len(sizes), len(self._y)))
        biases = np.zeros(len(sizes))

        def solve_some(places: range) -> None:
            for place in places:
                (own_weights,), (bias,) = self._spectra[place].solve(np.array([ridge]))
                weights[place, : sizes[place]] = own_weights
                biases[place] = bias

        # One core takes the largest model, and another takes all the rest.
        for_each(solve_some, [range(len(sizes) - 1, len(sizes)), range(len(sizes) - 1)])
        fitted = self._y - ridge * weights
        watched = weights @ self._watched_kernel.T + biases[:, None]
        history = History(problem.nested_points(sizes, fitted, watched))
        last_weights = problem.spread_out(self._order, weights[-1], 0.0)
        last_fitted = problem.spread_out(self._order, fitted[-1], 0.0)
        return Solution(last_weights, float(biases[-1]), history, fitted=last_fitted, watched=watched[-1])
