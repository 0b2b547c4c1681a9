"""The Nystrom approximation K ≈ C W⁻¹ Cᵀ (Williams and Seeger, 2001).

C is some columns of K, and W is the same rows of C. The approximation preconditions conjugate gradients, and lets rows
that have no weight of their own correct a model.
"""

from collections.abc import Callable

import numpy as np

from krr_gui.core.monitor import Quiet
from krr_gui.core.numerics.cholesky import GrowingCholesky
from krr_gui.core.numerics.gram import add_in_strips
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.numerics.triangle import blocks_of
from krr_gui.core.solvers.system import System
from krr_gui.core.types import Floats

JITTER = 1e-11  # This keeps nearly equal columns from making the matrix singular.
MOST_COLUMNS = 3000
BLOCK_ROWS = 2048


def rank_for(rows: int) -> int:
    # More columns would cost more time than they save.
    return max(1, min(rows // 8, round(13 * rows**0.5), MOST_COLUMNS))


class LowRank:
    def __init__(self, system: System) -> None:
        self._system = system
        self._quiet = Quiet(system.monitor)
        kernel = system.plan.kernel
        # A row with few neighbours is like no other column, so it is the more likely to be drawn.
        sample = system.X[:500]
        density = kernel.basis(sample, system.size).combine(system.X, np.ones(len(sample)), self._quiet)
        crowding = density + len(sample) / system.size if kernel.is_stationary() else 1
        draws = np.random.default_rng(0).exponential(size=system.size) * crowding
        self.places = np.sort(np.argsort(draws)[: rank_for(system.size)])
        self._points = system.X[self.places]
        self.basis = kernel.basis(self._points, system.size * system.size // len(self.places))
        # This is ridge W + Cᵀ C, for the rows taken in so far.
        self._inner = system.ridge * self.basis.matrix(self._points, self._quiet)
        self._columns = None if self.basis.is_fused else np.empty((system.size, len(self.places)))
        self._done = 0

    def take_in(self, X: Floats, report: Callable[[float], object]) -> None:
        """Add these rows to Cᵀ C, and `report` the share that is done. The system's rows must come first, in order."""
        for rows in spans(len(X), BLOCK_ROWS):
            block = self.basis.matrix(X[rows], self._quiet)
            add_in_strips(self._inner, block)
            if self._columns is not None and self._done < len(self._columns):
                self._columns[self._done : self._done + len(block)] = block
            self._done += len(block)
            report(rows.stop / len(X))

    def factor(self) -> GrowingCholesky:
        """Return the Cholesky factor of ridge W + Cᵀ C."""

        def fill(rows: slice, panel: Floats) -> None:
            panel[:] = self._inner[rows, : rows.stop]
            diagonal = panel[:, rows].diagonal()
            panel[:, rows][np.diag_indices(len(panel))] = np.where(diagonal == 0, 1, diagonal * (1 + JITTER))

        factor = GrowingCholesky(blocks_of(len(self._inner)), np.float64)
        list(factor.grow(fill, self._quiet))
        return factor

    def preconditioner(self) -> Callable[[Floats], Floats]:
        """Return the function v ↦ ridge (C W⁻¹ Cᵀ + ridge I)⁻¹ v, for the rows that have been taken in.

        By the Woodbury identity, that is v − C (ridge W + Cᵀ C)⁻¹ Cᵀ v.
        """
        system = self._system
        factor = self.factor()

        def solve(vector: Floats) -> Floats:
            if self._columns is not None:
                columns = self._columns[: len(vector)]
                return np.asarray(vector - np.dot(columns, factor.solve(np.dot(vector, columns))))
            coefficients = factor.solve(system.basis.combine(self._points, vector, self._quiet))
            return vector - self.basis.combine(system.X[: len(vector)], coefficients, self._quiet)

        return solve
