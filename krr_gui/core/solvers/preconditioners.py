"""Quick and rough solutions of the dual system, which let conjugate gradients finish in few steps.

Each is made for `size` rows, and gives a solver for that many or fewer.
"""

import math
from collections.abc import Callable

import numpy as np

from krr_gui.core import cost
from krr_gui.core.monitor import Quiet
from krr_gui.core.numerics import lapack
from krr_gui.core.numerics.cholesky import GrowingCholesky
from krr_gui.core.numerics.parallel import CORES, in_order, spans
from krr_gui.core.numerics.triangle import blocks_of
from krr_gui.core.solvers.system import System
from krr_gui.core.types import Floats

NUDGE = 1e-11  # keeps columns that are nearly alike from making a singular matrix


class Level:
    """For rows that are all about equally far apart, as in most wide tables: K is near a constant plus a diagonal."""

    growth = 1.5  # how many more steps four times the rows take

    def __init__(self, system: System, size: int) -> None:
        corner = system.matrix.panels[0][:size, :size]
        self._diagonal, self._level = float(corner.diagonal().mean()), float(corner.mean())

    @staticmethod
    def seconds(size: int) -> float:
        return 0

    @staticmethod
    def most_steps(size: int) -> float:
        return min(60, 1.7 * cost.worthwhile_steps(size))  # past 60, `LowRank` is quicker

    def solver(self, size: int) -> Callable[[Floats], Floats]:
        share = self._level / (self._diagonal + size * self._level)
        return lambda vector: vector - share * vector.sum()


class LowRank:
    """For smooth kernels: K is near C W⁻¹ Cᵀ, where C is some of its columns and W is the same rows of C."""

    growth = 1.0  # the rank grows with the rows

    def __init__(self, system: System, size: int) -> None:
        rank = min(size, self._rank(max(size, system.size // 4)))
        # A row with few neighbours is like no other column, so it is the more likely to be drawn.
        crowding = system.matrix.times(np.ones(size)) if system.plan.kernel.is_stationary() else 1
        draws = np.random.default_rng(0).exponential(size=size) * crowding
        chosen = np.sort(np.argsort(draws)[:rank])
        self._system, self._columns = system, system.matrix.columns(chosen, size)
        self._columns[chosen, np.arange(rank)] -= system.ridge
        self._inner = system.ridge * self._columns[chosen]  # ridge W + Cᵀ C, for the rows so far
        self._done = 0

    @staticmethod
    def _rank(size: int) -> int:
        return max(1, min(size // 8, round(13 * size**0.5)))  # more would save less time than it takes

    @classmethod
    def seconds(cls, size: int) -> float:
        return 2 * size * cls._rank(size) ** 2 / cost.FLOPS

    @staticmethod
    def most_steps(size: int) -> float:
        return cost.worthwhile_steps(size) if size > cost.SHORTCUT_ROWS else 0

    def solver(self, size: int) -> Callable[[Floats], Floats]:
        """By the Woodbury identity. The size may only grow from call to call."""
        system, columns = self._system, self._columns[:size]
        added, self._done = columns[self._done :], size

        def fill(rows: slice, panel: Floats) -> None:
            for part in spans(len(added), 2048):
                system.monitor.check()
                self._inner[rows, : rows.start] += added[part, rows].T @ added[part, : rows.start]
                lapack.add_column_gram(self._inner[rows, rows], added[part, rows])
            panel[:] = self._inner[rows, : rows.stop]
            panel[:, rows][np.diag_indices(len(panel))] *= 1 + NUDGE

        factor = GrowingCholesky(blocks_of(len(self._inner)), np.float64)
        list(factor.grow(fill, Quiet(system.monitor)))
        parts = spans(size, max(math.ceil(size / CORES), 500_000 // len(self._inner)))

        def solve(vector: Floats) -> Floats:
            loads = factor.solve(np.asarray(sum(in_order(lambda part: np.dot(vector[part], columns[part]), parts))))
            explained: Floats = np.concatenate(list(in_order(lambda part: np.dot(columns[part], loads), parts)))
            return vector - explained

        return solve


class HighRank(LowRank):
    """Twice the columns, for a small ridge. Their preparation is repaid only on the largest systems."""

    @staticmethod
    def _rank(size: int) -> int:
        return 2 * LowRank._rank(size)

    @staticmethod
    def most_steps(size: int) -> float:
        spare = (
            LowRank.most_steps(size) - (HighRank.seconds(size) - LowRank.seconds(size)) / cost.step_seconds(size) / 2
        )
        return spare if spare > 120 else 0  # fewer would not do where `LowRank` has failed


Preconditioner = Level | LowRank
