"""The dual system by Cholesky factorisation, which works for any ridge and gives exact leave-one-out residuals."""

from contextlib import closing, suppress
from typing import Literal

import numpy as np

from krr_gui.core import cost
from krr_gui.core.history import History, Recorder, row_counts
from krr_gui.core.monitor import Stopped
from krr_gui.core.numerics.cholesky import GrowingCholesky
from krr_gui.core.numerics.split_cholesky import SplitCholesky
from krr_gui.core.numerics.triangle import blocks_of
from krr_gui.core.solvers.problem import LeftOut, Solution
from krr_gui.core.solvers.system import DualWeights, System, tail_of
from krr_gui.core.types import Floats

MOST_REFINEMENTS = 30


class Factored:
    """Float32 takes half the time. Where any is used, the answer is then refined to float64 accuracy."""

    def __init__(self, system: System, precision: Literal["single", "split", "double"]) -> None:
        self.system, self.exact = system, precision == "double"
        self.factor: GrowingCholesky
        if precision == "split":
            self.factor = split = SplitCholesky(system.size, system.ridge)
            self.growth = split.grow_from(system.kept, system.monitor)
        else:
            self.factor = GrowingCholesky(blocks_of(system.size), np.float64 if self.exact else np.float32)
            self.growth = self.factor.grow(system.fill if self.exact else system.fill_rounded, system.monitor)
        self.recorder = Recorder(History())
        # L⁻¹ y and L⁻¹ 1, extended as the factor grows
        self.halfway: Floats = np.array(
            [(system.y - system.mean) / system.unit, np.ones(system.size)], self.factor.dtype
        )

    def solve(self, leave_out_all: bool = False) -> Solution:
        system = self.system
        monitor, count, done = system.monitor, system.size, 0
        try:
            with closing(self.growth):
                for size in self.growth:
                    self.factor.forward(self.halfway[:, :size], done)
                    before, done = done, size
                    if monitor.wants_curves:
                        self._extend_curves([m for m in row_counts(count) if before < m <= done], done)
                    monitor.progress((done / count) ** 2.7, f"Row {done:,} of {count:,}")
        except Stopped:
            if not done:
                raise
        (weights,), (bias,) = self._models([done], done)
        fit = DualWeights(weights, bias, system.y[:done] - system.ridge * weights)
        fit = self._verified(fit) if self.exact else self._refined(fit)
        tail = done if leave_out_all else tail_of(done) if done > cost.SMALL_ROWS else 0
        return system.solution(fit, self.recorder.history(), self._left_out(fit.weights, tail) if tail else None)

    def _models(self, sizes: list[int], done: int) -> tuple[Floats, Floats]:
        """The weights (padded with zeros) and biases of the models of the first `sizes` rows."""
        system = self.system
        targets, ones = self.halfway[:, :done].astype(float)
        biases = np.zeros(len(sizes))
        if system.settings.intercept:
            biases = (np.cumsum(targets * ones) / np.cumsum(ones * ones))[np.array(sizes) - 1]
        vectors = (targets - biases[:, None] * ones) * (np.arange(done) < np.array(sizes)[:, None])
        vectors = vectors.astype(self.factor.dtype)
        self.factor.backward(vectors)
        return vectors.astype(float) * system.unit, biases * system.unit + system.mean

    def _extend_curves(self, sizes: list[int], done: int) -> None:
        if not sizes:
            return
        system, y = self.system, self.system.y[:done]
        weights, biases = self._models(sizes, done)
        watched = weights @ system.watched_kernel[:, :done].T + biases[:, None]
        fitted = y - system.ridge * weights
        self.recorder.add(system.problem.nested_points(sizes, fitted, y, watched, system.settings))
        if done < system.size:
            used = slice(sizes[-1])
            fit = DualWeights(weights[-1, used], biases[-1], fitted[-1, used])
            system.problem.show(system.solution(fit, self.recorder.history()))

    def _verified(self, fit: DualWeights) -> DualWeights:
        """A nearly singular system can pass the factorisation and still give noise."""
        system, done = self.system, len(fit.weights)
        if system.ridge <= 1e-10 * system.largest:
            sample = slice(0, done, max(1, done // 64))
            kernel = system.basis.fill(np.empty((len(fit.fitted[sample]), done)), sample)
            if not np.abs(kernel @ fit.weights + fit.bias - fit.fitted[sample]).max() < 1e-3 * system.unit:
                raise np.linalg.LinAlgError
        return fit

    def _refined(self, fit: DualWeights) -> DualWeights:
        with suppress(Stopped):
            for step, better in enumerate(self.system.descend(fit.weights, self.factor.solve)):
                if step == MOST_REFINEMENTS:
                    raise np.linalg.LinAlgError
                fit = better
        return fit

    def _left_out(self, weights: Floats, tail: int) -> LeftOut | None:
        system, done = self.system, len(weights)
        diagonal = self.factor.inverse_diagonal(done - tail, done)
        if system.settings.intercept:
            ones = self.factor.solve(np.ones(done))
            diagonal -= ones[-tail:] ** 2 / ones.sum()
        if done == system.size and np.isnan(diagonal).mean() > 0.01:  # the rest would not be a fair sample
            raise np.linalg.LinAlgError
        rows = np.arange(done - tail, done)
        sound = ~np.isnan(diagonal) & ~system.unclear_copies(np.float64 if self.exact else np.float32)[rows]
        if sound.mean() < 0.25:
            return None
        rows, diagonal = rows[sound], diagonal[sound]
        return LeftOut(system.order[rows], weights[rows] / diagonal, 1 - system.ridge * diagonal)
