"""The closed form with one weight per row: (K + ridge I) w + b = y, where Σ w = 0 if there is an intercept."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from krr_gui.core.history import History
from krr_gui.core.kernels.basis import Basis
from krr_gui.core.kernels.neighbours import first_copies
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.triangle import Triangle, blocks_of
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.problem import LeftOut, Problem, Solution, largest_diagonal
from krr_gui.core.types import Flags, Floats, Indices

SOLVED = 1e-9  # the largest residual that counts as none, as a share of the targets' range


def tail_of(rows: int) -> int:
    """How many rows of a large system are enough to judge it by."""
    return min(2000, rows // 6)


class DualWeights(NamedTuple):
    """A model of the first so many rows."""

    weights: Floats
    bias: float
    fitted: Floats
    residual: float = 0.0  # the most by which an equation is off, as a share of the targets' range


class System:
    """The rows are shuffled, so that the first m of them are a fair sample for the curves."""

    def __init__(self, problem: Problem, settings: Settings, monitor: Monitor) -> None:
        self.problem, self.settings, self.monitor = problem, settings, monitor
        self.ridge = settings.number("ridge")
        self.order = problem.shuffled(settings)
        self.size, self.y = len(self.order), problem.y[self.order]
        self.mean = float(self.y.mean()) if settings.intercept else 0.0
        self.unit = float(np.abs(self.y - self.mean).max()) or 1.0
        origin = problem.kernel_origin(settings)
        X = problem.X - origin if origin.any() else problem.X
        # exp is a small share of the work, and seldom worth loading numba for. The window has it loaded already.
        self.basis = Basis(settings, X, problem.scales, len(X) // (1 if monitor.wants_curves else 16), self.order)
        self.largest = largest_diagonal(self.basis.diagonal(X))
        self.watched_kernel = self.basis.matrix(problem.X_watched - origin, monitor)
        self.matrix = Triangle(blocks_of(self.size), np.float64)  # takes memory only as it is filled
        self._kept: set[int] = set()

    @cached_property
    def groups(self) -> Indices:
        """For each row, a number that it shares with its identical copies alone."""
        return first_copies(self.problem.X, self.problem.y)[self.order]

    def rounding(self, dtype: type) -> float:
        """About how far a factor of this type is from the system."""
        return float(np.finfo(dtype).eps) * math.sqrt(self.size) * self.largest

    def unclear_copies(self, dtype: type) -> Flags:
        """Leaving out a row with its copies divides by a difference as small as the ridge, which rounding may swamp."""
        if self.ridge**2 > 2 * self.rounding(dtype) * self.largest:
            return np.zeros(self.size, bool)
        return np.bincount(self.groups)[self.groups] > 1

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

    def descend(
        self, start: Floats, roughly_solve: Callable[[Floats], Floats], rounded: Triangle | None = None
    ) -> Iterator[DualWeights]:
        """Ever better fits of as many rows as there are starting weights, ending once one is solved.

        These are preconditioned conjugate gradients, kept on Σ w = 0 if there is an intercept. The steps may use a
        `rounded` copy of the matrix, which is quicker to read. The residual is then worked out afresh as it shrinks.
        """
        y, weights, bias = self.y[: len(start)], start, self.mean
        ones_share = np.zeros(len(y))
        if self.settings.intercept:
            ones = roughly_solve(np.ones(len(y)))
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
            guess = roughly_solve(residual)
            guess -= guess.sum() * ones_share
            direction = guess - float(guess @ image) / curvature * direction  # this form recovers from rounding
            image = (rounded or self.matrix).times(direction)
            curvature = float(direction @ image)
            if not curvature > 0:
                raise np.linalg.LinAlgError
            length = float(direction @ residual) / curvature
            weights, residual = weights + length * direction, residual - length * image

    def solution(self, fit: DualWeights, history: History, left_out: LeftOut | None = None) -> Solution:
        used = self.order[: len(fit.weights)]
        return Solution(
            self.settings,
            self.problem.X,
            self.problem.spread_out(used, fit.weights, 0.0),
            float(fit.bias),
            history,
            self.problem.spread_out(used, fit.fitted, np.nan),
            self.watched_kernel[:, : len(used)] @ fit.weights + fit.bias,
            left_out=left_out,
            complete=len(used) == self.size and fit.residual <= SOLVED,
        )
