"""The closed form with one weight per row: (K + ridge I) w + b = y, where Σ w = 0 if there is an intercept."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from krr_gui.core import cost
from krr_gui.core.history import History
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import for_each
from krr_gui.core.numerics.triangle import Triangle, blocks_of
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.problem import Problem, Solution
from krr_gui.core.types import Floats

SOLVED = 1e-9  # A residual below this share of the targets' range counts as zero.
FLOAT32_GAIN = 3000  # Float32 steps are trusted to shrink the residual by this factor before it is recomputed.


def suits_float32(rows: int, ridge: float, largest: float) -> bool:
    """Return whether the ridge is well above the error of rounding the kernel to float32."""
    rounding = float(np.finfo(np.float32).eps) * math.sqrt(rows) * largest
    return 1e-15 < largest < 1e15 and 20 * rounding < ridge < 1e15


class DualWeights(NamedTuple):
    """A model of the first `len(weights)` rows of a system."""

    weights: Floats
    bias: float
    fitted: Floats
    residual: float = 0.0  # This is the largest error of any equation, as a share of the targets' range.


class System:
    """The matrix K + ridge I and the targets.

    The rows are shuffled, so that the first m of them are a fair sample for the curves.
    """

    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor) -> None:
        self.problem = problem
        self.plan = plan
        self.monitor = monitor
        self.ridge = plan.ridge
        self.order = problem.order
        self.size = len(self.order)
        self.X = problem.X[self.order]
        self.y = problem.y[self.order]
        self.mean = float(self.y.mean()) if plan.intercept else 0.0
        self.unit = float(np.abs(self.y - self.mean).max()) or 1.0
        diagonal = plan.kernel.diagonal(self.X)
        self.largest = float(diagonal.max())
        usual = float(np.quantile(diagonal[:2000], 0.9))
        self.basis = plan.kernel.basis(self.X, self.size)
        self.single = self.basis.is_fused and suits_float32(self.size, self.ridge, max(usual, self.largest / 30))
        # Where the kernel is slow to work out, it is kept. That takes memory only as it is filled.
        is_kept = not self.basis.is_fused and self.size <= cost.MOST_FACTORED_ROWS
        self._matrix = Triangle(blocks_of(self.size), np.float64) if is_kept else None
        self._kept: set[int] = set()

    def watched_values(self, weights: Floats) -> Floats:
        """Return K(watched rows, the first rows) wᵀ for each row w of `weights`, of shape models × watched rows."""
        X = self.problem.X_watched
        out = np.empty((len(weights), len(X)))

        def work(rows: slice) -> None:
            out[:, rows] = weights @ self.basis.fill(np.empty((len(X[rows]), weights.shape[1])), X[rows]).T

        for_each(work, self.basis.tasks(len(X)))
        return out

    def fill(self, rows: slice, panel: Floats) -> None:
        """Write these rows of K + ridge I, up to the diagonal."""
        if panel.dtype == np.float32 and self._matrix:
            # The tiny constant keeps products clear of subnormal numbers, which are very slow on some processors.
            np.add(self._kept_panel(rows), 1e-12 * self.largest, out=panel, casting="same_kind")
        else:
            self.basis.fill(panel, rows)
        panel[:, rows][np.diag_indices(len(panel))] += self.ridge

    def _kept_panel(self, rows: slice) -> Floats:
        assert self._matrix
        panel = self._matrix.panels[self._matrix.blocks.index(rows)]
        if rows.start not in self._kept:
            self.monitor.check()
            self.basis.fill(panel, rows)
            self._kept.add(rows.start)
        return panel

    def times(self, weights: Floats, single: bool = False) -> Floats:
        """Return (K + ridge I) @ weights for the first `len(weights)` rows. `single` allows float32."""
        if self._matrix is None:
            return self.basis.times(weights, self.monitor, single) + self.ridge * weights
        missing = [rows for rows, _ in self._matrix.covering(len(weights)) if rows.start not in self._kept]
        for_each(self._kept_panel, missing[::-1])
        return self._matrix.times(weights) + self.ridge * weights

    def conjugate_gradients(self, start: Floats, precondition: Callable[[Floats], Floats]) -> Iterator[DualWeights]:
        """Yield ever better fits of the first `len(start)` rows, until the system is solved.

        The method is preconditioned conjugate gradients (Hestenes and Stiefel, 1952). With an intercept, each step is
        projected onto Σ w = 0. Where the steps multiply in float32, the residual is recomputed in float64 as it
        shrinks, as in iterative refinement.
        """
        y = self.y[: len(start)]
        weights = start
        bias = self.mean
        projection = np.zeros(len(y))
        if self.plan.intercept:
            ones = precondition(np.ones(len(y)))
            projection = ones / ones.sum()

        def residual_size(residual: Floats) -> float:
            return float(np.abs(residual - residual @ projection).max()) / self.unit

        weights = weights - weights.sum() * projection
        residual = y - bias - (self.times(weights) if weights.any() else 0)
        direction = 0 * y
        image = 0 * y
        curvature = 1.0
        last_exact = residual_size(residual)
        while True:
            if self.single and residual_size(residual) <= max(last_exact / FLOAT32_GAIN, SOLVED):
                residual = y - bias - self.times(weights)
                last_exact = residual_size(residual)
            offset = float(residual @ projection)
            bias = bias + offset
            residual = residual - offset
            # While the weights are still rough, the mean residual improves the bias.
            level = float(residual.mean()) if self.plan.intercept else 0.0
            fitted = y - residual - self.ridge * weights + level
            fit = DualWeights(weights, bias + level, fitted, residual_size(residual))
            yield fit
            if fit.residual <= SOLVED:
                return
            self.monitor.check()
            preconditioned = precondition(residual)
            preconditioned -= preconditioned.sum() * projection
            # Conjugating against the last direction, as flexible CG does (Notay, 2000), recovers from rounding.
            direction = preconditioned - float(preconditioned @ image) / curvature * direction
            image = self.times(direction, self.single)
            curvature = float(direction @ image)
            if not curvature > 0:
                raise np.linalg.LinAlgError
            step_length = float(direction @ residual) / curvature
            weights = weights + step_length * direction
            residual = residual - step_length * image

    def solution(self, fit: DualWeights, history: History, checkpoint: DualWeights | None = None) -> Solution:
        """Return the fit as a `Solution`, with its rows back in the problem's order."""
        used = self.order[: len(fit.weights)]
        return Solution(
            self.problem.spread_out(used, fit.weights, 0.0),
            float(fit.bias),
            history,
            fitted=self.problem.spread_out(used, fit.fitted, np.nan),
            watched=self.basis.combine(self.problem.X_watched, fit.weights) + fit.bias,
            checkpoint=self.solution(checkpoint, History()) if checkpoint else None,
            complete=len(used) == self.size and fit.residual <= SOLVED,
        )
