"""The closed form with one weight per row: (K + ridge I) w + b = y, where Σ w = 0 if there is an intercept."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from krr_gui.core.history import History
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.triangle import Triangle, blocks_of
from krr_gui.core.plan import Plan
from krr_gui.core.solvers.problem import Problem, Solution
from krr_gui.core.types import Floats

SOLVED = 1e-9  # the largest residual that counts as none, as a share of the targets' range


class DualWeights(NamedTuple):
    """A model of the first so many rows."""

    weights: Floats
    bias: float
    fitted: Floats
    residual: float = 0.0  # the most by which an equation is off, as a share of the targets' range


class System:
    """The rows are shuffled, so that the first m of them are a fair sample for the curves."""

    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor) -> None:
        self.problem, self.plan, self.monitor = problem, plan, monitor
        self.ridge = plan.ridge
        self.order = problem.order
        self.size, self.y = len(self.order), problem.y[self.order]
        self.mean = float(self.y.mean()) if plan.intercept else 0.0
        self.unit = float(np.abs(self.y - self.mean).max()) or 1.0
        # exp is a small share of the work, and seldom worth loading numba for. The window has it loaded already.
        self.basis = plan.kernel.basis(problem.X, self.size // (1 if monitor.wants_curves else 16), self.order)
        self.largest = float(plan.kernel.diagonal(problem.X).max())
        self.watched_kernel = self.basis.matrix(problem.X_watched, monitor)
        self.matrix = Triangle(blocks_of(self.size), np.float64)  # takes memory only as it is filled
        self._kept: set[int] = set()

    def rounding(self, dtype: type) -> float:
        """About how far a factor of this type is from the system."""
        return float(np.finfo(dtype).eps) * math.sqrt(self.size) * self.largest

    def fill(self, rows: slice, panel: Floats) -> None:
        """Write these rows of K + ridge I, up to the diagonal."""
        self.basis.fill(panel, rows)
        panel[:, rows][np.diag_indices(len(panel))] += self.ridge

    def kept(self, rows: slice) -> Floats:
        """The panel of `matrix` for these rows, which is filled when it is first wanted."""
        exact = self.matrix.panels[self.matrix.blocks.index(rows)]
        if rows.start not in self._kept:
            self.monitor.check()
            self.fill(rows, exact)
            self._kept.add(rows.start)
        return exact

    def fill_rounded(self, rows: slice, panel: Floats) -> None:
        # The tiny constant keeps products clear of subnormal numbers, which are very slow on some processors.
        np.add(self.kept(rows), 1e-12 * self.largest, out=panel, casting="same_kind")

    def conjugate_gradients(
        self, start: Floats, precondition: Callable[[Floats], Floats], rounded: Triangle | None = None
    ) -> Iterator[DualWeights]:
        """Ever better fits of as many rows as there are starting weights, ending once one is solved.

        The steps are preconditioned, and kept on Σ w = 0 if there is an intercept. They may use a
        `rounded` copy of the matrix, which is quicker to read. The residual is then worked out afresh as it shrinks.
        """
        y, weights, bias = self.y[: len(start)], start, self.mean
        ones_share = np.zeros(len(y))
        if self.plan.intercept:
            ones = precondition(np.ones(len(y)))
            ones_share = ones / ones.sum()

        def largest(residual: Floats) -> float:
            return float(np.abs(residual - residual @ ones_share).max()) / self.unit

        weights = weights - weights.sum() * ones_share
        residual = y - bias - (self.matrix.times(weights) if weights.any() else 0)
        direction, image, curvature, last_exact = 0 * y, 0 * y, 1.0, 1.0
        while True:
            if rounded and largest(residual) <= max(last_exact / 1000, SOLVED):
                residual = y - bias - self.matrix.times(weights)
                last_exact = largest(residual)
            offset = float(residual @ ones_share)
            bias, residual = bias + offset, residual - offset
            fit = DualWeights(weights, bias, y - residual - self.ridge * weights, largest(residual))
            yield fit
            if fit.residual <= SOLVED:
                return
            self.monitor.check()
            guess = precondition(residual)
            guess -= guess.sum() * ones_share
            direction = guess - float(guess @ image) / curvature * direction  # this form recovers from rounding
            image = (rounded or self.matrix).times(direction)
            curvature = float(direction @ image)
            if not curvature > 0:
                raise np.linalg.LinAlgError
            length = float(direction @ residual) / curvature
            weights, residual = weights + length * direction, residual - length * image

    def solution(self, fit: DualWeights, history: History, checkpoint: DualWeights | None = None) -> Solution:
        used = self.order[: len(fit.weights)]
        return Solution(
            self.problem.spread_out(used, fit.weights, 0.0),
            float(fit.bias),
            history,
            fitted=self.problem.spread_out(used, fit.fitted, np.nan),
            watched=self.watched_kernel[:, : len(used)] @ fit.weights + fit.bias,
            checkpoint=self.solution(checkpoint, History()) if checkpoint else None,
            complete=len(used) == self.size and fit.residual <= SOLVED,
        )
