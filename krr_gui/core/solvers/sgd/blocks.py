"""A descent that takes each epoch's shuffled rows a block at a time, and never holds the kernel.

Each step works out one block of columns of K, and with it brings the predictions for every training and watched row up
to date. So an epoch costs one pass over K, and the curves can move within it at no further cost.
"""

import math
from contextlib import closing

import numpy as np

from krr_gui.core.kernels.functions import Functions
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import in_order
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.problem import Problem, Progress, Solution
from krr_gui.core.solvers.sgd.descent import STABLE_BELOW, WILD_GROWTH, Descent, Diverged
from krr_gui.core.types import Floats, Indices


class BlockDescent(Descent):
    """Subclasses give `prepare`, `step`, `end_epoch`, `model` and `progress`."""

    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor, start: Solution | None, size: int) -> None:
        super().__init__(problem, plan, monitor, start)
        self.X_all = np.vstack([problem.X, problem.X_watched])
        self.block_count = math.ceil(len(self.y) / size)
        self.visited = (
            start.progress.visited if start and start.progress else 0
        )  # So many blocks of this epoch are done.

    def prepare(self, rows: Indices) -> Floats:
        """Return what `step` needs of a block's own kernel. This runs ahead of the steps, on any thread."""
        raise NotImplementedError

    def step(self, rows: Indices, prepared: Floats) -> None:
        """It must change nothing before its last chance to be stopped."""
        raise NotImplementedError

    def end_epoch(self) -> None:
        raise NotImplementedError

    def model(self) -> tuple[Floats, float, Floats]:
        """Return the weights, the bias, and the predictions for the training rows and then the watched ones."""
        raise NotImplementedError

    def progress(self) -> Progress:
        raise NotImplementedError

    @property
    def position(self) -> float:
        return self.epoch + self.visited / self.block_count

    def block(self, rows: Indices, dtype: type) -> Floats:
        """Return the kernel of these training rows with each other."""
        return self._basis(rows).fill(np.empty((len(rows), len(rows)), dtype), slice(len(rows)))

    def effect(self, rows: Indices, change: Floats, single: bool) -> Floats:
        """Return what a change in these rows' weights adds to every prediction. `single` allows float32."""
        return self._basis(rows).combine(self.X_all, change, self.monitor, single)

    def _basis(self, rows: Indices) -> Functions:
        return self.plan.kernel.basis(self.problem.X[rows], len(self.y) * self.block_count)

    def advance(self, epochs: int) -> None:
        from krr_gui.core.numerics.compiled import visit_order

        order = visit_order(self.plan.seed, self.epoch, len(self.y))
        blocks = np.array_split(order, self.block_count)[self.visited :]
        blocks_a_point = min(4, max(1, self.block_count // 8)) if self.block_count < 1000 else self.block_count // 250
        with closing(in_order(self.prepare, blocks)) as prepared:
            for rows, matrix in zip(blocks, prepared, strict=True):
                self.step(rows, matrix)
                self.visited += 1
                if self.visited == self.block_count:
                    self.epoch += 1
                    self.visited = 0
                    self.end_epoch()
                if self.visited % blocks_a_point == 0 or (self.epoch, self.visited) == (0, 1):
                    self._record()
                self.report()

    def _record(self) -> None:
        if not self.monitor.wants_curves and sum(self.rates) < STABLE_BELOW:
            return
        fitted, watched = np.split(self.model()[2], [len(self.y)])
        growth = self.growth(fitted)
        if self.monitor.wants_curves and growth < 1e60:
            self.recorder.add(self.problem.curve_points(self.position, fitted[None], slice(None), watched[None]))
            self.show()
        if not growth < WILD_GROWTH:
            raise Diverged(self.rates, math.ceil(self.position))

    def solution(self) -> Solution:
        weights, bias, values = self.model()
        fitted, watched = np.split(values, [len(self.y)])
        history = self.recorder.history()
        return Solution(
            weights, bias, history, fitted=fitted, watched=watched, progress=self.progress(), complete=False
        )
