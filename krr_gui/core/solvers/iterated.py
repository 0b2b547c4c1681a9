"""The dual system by preconditioned conjugate gradients, in time O(rows²) and with little memory.

It fits ever more of the rows. All but the last fit are rough: they give the curves, the checkpoint, and a model to
return after Stop.
"""

import math
from dataclasses import replace

import numpy as np

from krr_gui.core import cost
from krr_gui.core.history import History, Recorder
from krr_gui.core.monitor import Quiet, Stopped
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.solvers.low_rank import LowRank
from krr_gui.core.solvers.problem import Solution
from krr_gui.core.solvers.system import SOLVED, DualWeights, System
from krr_gui.core.types import Floats, Indices

# These are tolerances for `Iterated._relative_residual`.
ROUGH = 0.25  # This is for an intermediate fit.
FINE = 0.05  # This is for the last fit.
CLOSE = 0.02  # This is for a system that is small enough to factor, and so is quick anyway.
PROBE_ROWS = 500  # The held-out error is measured on this many rows.
USUAL_STEPS = 30
MOST_STEPS = 300


class Iterated:
    """One run of the solver. `others` are the rows beyond the system, which get no weight of their own."""

    def __init__(self, system: System, others: Indices) -> None:
        self.system = system
        self.others = others
        self.recorder = Recorder(History())
        self.best: DualWeights | None = None
        self.checkpoint: DualWeights | None = None  # This is the last fit that leaves out the held rows.
        self.error = math.inf  # This is the least held-out RMSE so far.
        self.has_converged = False
        self.fraction = 0.0

    def solve(self) -> Solution:
        """Return the solution, or raise `LinAlgError` if the system should be factored instead."""
        system = self.system
        count = self.system.size
        # Each stage is a number of rows, and the share of the system's time that has passed once they are fitted.
        stages = {count // 64: 0.01, count // 16: 0.03, count // 4: 0.12, count - system.problem.held: 0.8, count: 1.0}
        share = count / (count + len(self.others) / 5)  # The system itself takes this share of the time.
        done = 0
        try:
            low_rank = LowRank(system)
            for size in (size for size in stages if size > 1):
                start = self.fraction
                stop = share * stages[size]
                middle = start + (stop - start) * (size - done) / size / 3
                self._take_in(low_rank, system.X[done:size], (start, middle), f"Comparing {size:,} of {count:,} rows")
                self._fit(size, low_rank, (middle, stop))
                done = size
            if len(self.others):
                return self._corrected(low_rank)
        except Stopped:
            if self.best is None:
                raise
        return self._solution(self.has_converged and not len(self.others))

    def _solution(self, complete: bool) -> Solution:
        assert self.best is not None
        return replace(self.system.solution(self.best, self.recorder.history(), self.checkpoint), complete=complete)

    def _report(self, share: float, span: tuple[float, float], text: str) -> None:
        self.fraction = max(self.fraction, min(span[0] + share * (span[1] - span[0]), 0.99))
        self.system.monitor.progress(self.fraction, text)

    def _take_in(self, low_rank: LowRank, X: Floats, span: tuple[float, float], text: str) -> None:
        low_rank.take_in(X, lambda share: self._report(share, span, text))

    def _fit(self, size: int, low_rank: LowRank, span: tuple[float, float]) -> None:
        """Fit the first `size` rows, and report progress within `span`."""
        system = self.system
        start = np.zeros(size)
        is_last = size == self.system.size
        if is_last and self.best is not None and 2 * len(self.best.weights) > size:
            start[: len(self.best.weights)] = self.best.weights
        # Where a factor could take over, the answer has its accuracy. Beyond, more digits would change no prediction.
        has_factor = system.size <= cost.MOST_FACTORED_ROWS
        largest_excess = 0.0
        most_steps = float(MOST_STEPS)
        if has_factor:  # A slow intermediate fit is an early warning that a factor would be quicker.
            steps = cost.worthwhile_steps(system.size, system.X.shape[1], system.plan.terms)
            most_steps = steps if is_last else steps / (3 if 2 * size > system.size else 8)
        if has_factor:
            tolerance = CLOSE
        elif is_last:
            tolerance = FINE
        else:
            tolerance = ROUGH
        for step, fit in enumerate(system.conjugate_gradients(start, low_rank.preconditioner())):
            error = self.error if is_last else self._held_out_rmse(fit)
            excess = self._relative_residual(fit, error) / tolerance
            if (step and error < self.error and not has_factor) or (excess <= 1 and is_last):
                self._keep(fit, error)
            if is_last and has_factor:
                excess = fit.residual / SOLVED
            if excess <= 1 or fit.residual <= SOLVED or (step >= most_steps and not has_factor):
                self.has_converged = is_last and step < MOST_STEPS
                break
            if step >= most_steps:
                raise np.linalg.LinAlgError
            largest_excess = max(largest_excess, excess)
            self._report(1 - math.log(excess, largest_excess), span, f"Solving for {size:,} of {system.size:,} rows")
        self._keep(fit, error, is_point=True)

    def _relative_residual(self, fit: DualWeights, error: float) -> float:
        """Return the RMS residual of the equations over the model's error, or over its signal if that is less.

        The model's error is the geometric mean of the held-out RMSE, `error`, and the lesser of it and the training
        RMSE.
        """
        system = self.system
        errors = self.system.y[: len(fit.weights)] - fit.fitted
        residual, training_error, signal = (
            math.sqrt(np.mean((each / system.unit) ** 2))
            for each in (errors - system.ridge * fit.weights, errors, fit.fitted - fit.fitted.mean())
        )
        return residual / (min(math.sqrt(error * min(error, training_error)), signal) or 1e-100)

    def _held_out_rmse(self, fit: DualWeights) -> float:
        """Return the RMSE on the rows that come next, as a multiple of `system.unit`."""
        system = self.system
        rows = slice(len(fit.weights), len(fit.weights) + PROBE_ROWS)
        errors = system.basis.combine(system.X[rows], fit.weights) + fit.bias - system.y[rows]
        return math.sqrt(np.mean((errors / system.unit) ** 2))

    def _keep(self, fit: DualWeights, error: float, is_point: bool = False) -> None:
        """Make this fit the best so far and show it. With `is_point`, add it to the curves too."""
        system = self.system
        size = len(fit.weights)
        self.best = fit
        self.error = min(error, self.error)
        if size < system.size and system.problem.held:
            self.checkpoint = fit
        if system.monitor.wants_curves:
            solution = system.solution(fit, History())
            problem = system.problem
            if is_point:
                watched = np.array([solution.watched])
                self.recorder.add(problem.curve_points(size, fit.fitted[None], system.order[:size], watched))
            problem.show(replace(solution, history=self.recorder.history(), complete=False))

    def _corrected(self, low_rank: LowRank) -> Solution:
        """Return the solution corrected by the other rows.

        It takes one Newton step on the objective of all the rows, in the weights of the Nystrom columns. The objective
        is quadratic, so the step can only lower it.
        """
        system = self.system
        problem = self.system.problem
        fit = self.best
        quiet = Quiet(self.system.monitor)
        assert fit is not None
        X = problem.X[self.others]
        text = f"Taking in the other {len(self.others):,} rows"
        middle = (1 + self.fraction) / 2
        pieces = []
        self._take_in(low_rank, X, (self.fraction, middle), text)
        for rows in spans(len(X), 8192):
            pieces.append(system.basis.combine(X[rows], fit.weights, quiet, system.single) + fit.bias)
            self._report(rows.stop / len(X), (middle, 1), text)
        every = np.concatenate([system.order, self.others])
        fitted = np.concatenate([fit.fitted, *pieces])
        X = problem.X[every]
        points = system.X[low_rank.places]
        kernel_residuals = system.plan.kernel.basis(X, len(X)).combine(points, problem.y[every] - fitted, quiet)
        descent = kernel_residuals - system.ridge * (fit.fitted[low_rank.places] - fit.bias)
        change = low_rank.factor().solve(descent)
        fitted += low_rank.basis.combine(X, change, quiet)
        self.best = fit._replace(weights=fit.weights + np.bincount(low_rank.places, change, system.size))
        solution = self._solution(self.has_converged)
        self.recorder.add(problem.curve_points(len(every), fitted[None], every, np.array([solution.watched])))
        return replace(solution, fitted=problem.spread_out(every, fitted, np.nan), history=self.recorder.history())
