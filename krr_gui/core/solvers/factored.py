"""The dual system by Cholesky factorisation, which works for any ridge."""

from contextlib import closing, suppress

import numpy as np

from krr_gui.core.history import History, Recorder, row_counts
from krr_gui.core.monitor import Stopped
from krr_gui.core.numerics.cholesky import GrowingCholesky
from krr_gui.core.numerics.triangle import blocks_of
from krr_gui.core.solvers.problem import Solution
from krr_gui.core.solvers.system import DualWeights, System
from krr_gui.core.types import Floats

MOST_REFINEMENTS = 30


class Factored:
    """One run of the solver. A float32 factor takes half the time, and its answer is refined to float64 accuracy."""

    def __init__(self, system: System, is_single: bool) -> None:
        self.system = system
        self.exact = not is_single
        self.factor = GrowingCholesky(blocks_of(system.size), np.float32 if is_single else np.float64)
        self.growth = self.factor.grow(system.fill, system.monitor)
        self.recorder = Recorder(History())
        # The rows are L⁻¹ y and L⁻¹ 1, which are extended as the factor L grows.
        self.whitened: Floats = np.array(
            [(system.y - system.mean) / system.unit, np.ones(system.size)], self.factor.dtype
        )

    def solve(self) -> Solution:
        system = self.system
        monitor = system.monitor
        count = system.size
        done = 0
        try:
            with closing(self.growth):
                for size in self.growth:
                    self.factor.forward(self.whitened[:, :size], done)
                    before = done
                    done = size
                    if monitor.wants_curves:
                        self._extend_curves([m for m in row_counts(count) if before < m <= done], done)
                    monitor.progress((done / count) ** 2.7, f"Row {done:,} of {count:,}")
        except Stopped:
            if not done:
                raise
        fit = self._leading(done, done)
        fit = self._verified(fit) if self.exact else self._refined(fit)
        checkpoint = self._leading(min(done, count - system.problem.held), done) if system.problem.held else None
        return system.solution(fit, self.recorder.history(), checkpoint)

    def _leading(self, size: int, done: int) -> DualWeights:
        """Return the model of the first `size` rows, once `done` rows are factored."""
        (weights,), (bias,) = self._models([size], done)
        return DualWeights(weights[:size], bias, self.system.y[:size] - self.system.ridge * weights[:size])

    def _models(self, sizes: list[int], done: int) -> tuple[Floats, Floats]:
        """Return the weights (models × done, padded with zeros) and biases of the models of the first `sizes` rows."""
        system = self.system
        targets, ones = self.whitened[:, :done].astype(float)
        biases = np.zeros(len(sizes))
        if system.plan.intercept:
            biases = (np.cumsum(targets * ones) / np.cumsum(ones * ones))[np.array(sizes) - 1]
        is_used = np.arange(done) < np.array(sizes)[:, None]
        vectors = (targets - biases[:, None] * ones) * is_used
        vectors = vectors.astype(self.factor.dtype)
        self.factor.backward(vectors)
        return vectors.astype(float) * system.unit, biases * system.unit + system.mean

    def _extend_curves(self, sizes: list[int], done: int) -> None:
        if not sizes:
            return
        system = self.system
        y = self.system.y[:done]
        weights, biases = self._models(sizes, done)
        watched = system.watched_values(weights) + biases[:, None]
        fitted = y - system.ridge * weights
        self.recorder.add(system.problem.nested_points(sizes, fitted, watched))
        if done < system.size:
            used = slice(sizes[-1])
            fit = DualWeights(weights[-1, used], biases[-1], fitted[-1, used])
            system.problem.show(system.solution(fit, self.recorder.history()))

    def _verified(self, fit: DualWeights) -> DualWeights:
        """Return the fit, or raise `LinAlgError` if it is noise, as that of a nearly singular system can be."""
        system = self.system
        done = len(fit.weights)
        if system.ridge <= 1e-10 * system.largest:
            sample = slice(0, done, max(1, done // 64))
            kernel = system.basis.fill(np.empty((len(fit.fitted[sample]), done)), sample)
            if not np.abs(kernel @ fit.weights + fit.bias - fit.fitted[sample]).max() < 1e-3 * system.unit:
                raise np.linalg.LinAlgError
        return fit

    def _refined(self, fit: DualWeights) -> DualWeights:
        """Return the fit after mixed-precision iterative refinement: CG, preconditioned by the float32 factor."""
        with suppress(Stopped):
            for step, better in enumerate(self.system.conjugate_gradients(fit.weights, self.factor.solve)):
                if step == MOST_REFINEMENTS:
                    raise np.linalg.LinAlgError
                fit = better
        return fit
