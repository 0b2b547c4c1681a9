"""The dual system by conjugate gradients, whose time grows with the square of the rows and not their cube.

How many steps they take depends on the data and the ridge, so they are first tried on a quarter of the rows.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain

import numpy as np

from krr_gui.core import cost
from krr_gui.core.history import History, Recorder
from krr_gui.core.monitor import Stopped
from krr_gui.core.numerics.parallel import in_order
from krr_gui.core.numerics.triangle import Triangle, blocks_of
from krr_gui.core.solvers.preconditioners import Preconditioner
from krr_gui.core.solvers.problem import Solution
from krr_gui.core.solvers.system import SOLVED, DualWeights, System

TRIAL_SHARE = 1 / 3  # of the digits, and so of the steps: each gains about as much as the last
LONG_SECONDS = 8  # a longer run is worth another point on its curves
ROUGH = 0.02  # a fit is good enough to draw once its equations are off by this share of its training error


class FactoringIsBetter(np.linalg.LinAlgError):
    """The steps would take too long."""


class Iterated:
    """Fits ever more rows. All but the last fit are rough, and give the curves and the checkpoint."""

    def __init__(self, system: System, kinds: Sequence[type[Preconditioner]]) -> None:
        self.system, self.kinds, self.recorder = system, kinds, Recorder(History())
        self.rounded, self.built = Triangle(blocks_of(system.size), np.float32), 0
        self.best: DualWeights | None = None
        self.checkpoint: DualWeights | None = None  # the last fit that leaves out the held rows
        self.fraction = 0.0
        self.spent, self.expected = 0.0, math.inf  # in the seconds of `cost`

    def solve(self) -> Solution:
        """Raises `LinAlgError` where the system should be factored instead."""
        system, count = self.system, self.system.size
        try:
            kind, steps, quarter = self._trial()
            for share in (64, 32, 16, 8):
                self._extend_curves(kind, count // share)
            self._show(self._rough(quarter))
            self.spent = 0.0  # the pace so far says little about the time left
            self.expected = self._build_seconds(count**2 / 2) + kind.seconds(count) + steps * cost.step_seconds(count)
            if self.expected > LONG_SECONDS:
                self._extend_curves(kind, count // 2)
            preconditioner = self._prepare(kind, count)
            if held := system.problem.held:
                self._show(self._rough(self._fits(count - held, preconditioner)))
            fits = self._fits(count, preconditioner)
            self._show(self._rough(fits))
            for better in fits:
                self.best = better
        except Stopped:
            if self.best is None:
                raise
        assert self.best is not None
        return system.solution(self.best, self.recorder.history(), self.checkpoint)

    def _trial(self) -> tuple[type[Preconditioner], float, Iterator[DualWeights]]:
        """The simplest preconditioner that will do, the steps it should take on all rows, and the trial's fits."""
        count = self.system.size
        for kind in self.kinds:
            if most := round(kind.most_steps(count) * TRIAL_SHARE / kind.growth):
                fits = self._fits(count // 4, self._prepare(kind, count // 4))
                first = next(fits)
                for step in range(1, most + 1):
                    fit = next(fits, first)
                    left = fit.residual / first.residual if fit.residual > SOLVED else 0
                    if left < SOLVED**TRIAL_SHARE:
                        return kind, step / TRIAL_SHARE * kind.growth, chain([fit], fits)
                    if left > 10 * SOLVED ** (TRIAL_SHARE * step / most):  # too far behind to catch up
                        break
        raise FactoringIsBetter

    def _build_seconds(self, entries: float) -> float:
        return cost.kernel_seconds(entries, self.system.problem.X.shape[1])

    def _report(self, seconds: float, text: str) -> None:
        self.spent += seconds
        self.fraction = max(self.fraction, min(self.spent / self.expected, 0.99))
        self.system.monitor.progress(self.fraction, text)

    def _prepare(self, kind: type[Preconditioner], size: int) -> Preconditioner:
        missing = [(rows, panel) for rows, panel in self.rounded.covering(size) if rows.start >= self.built]
        missing.sort(key=lambda block: -block[1].size)  # so that the cores finish together
        with closing(in_order(lambda block: self.system.fill_rounded(*block), missing)) as filled:
            for (rows, panel), _ in zip(missing, filled, strict=True):
                self.built = max(self.built, rows.stop)
                self._report(self._build_seconds(panel.size), f"Comparing {size:,} of {self.system.size:,} rows")
        self.spent += kind.seconds(size)
        return kind(self.system, size)

    def _fits(self, size: int, preconditioner: Preconditioner) -> Iterator[DualWeights]:
        system = self.system
        for step, fit in enumerate(
            system.conjugate_gradients(np.zeros(size), preconditioner.solver(size), self.rounded)
        ):
            if step > 2 * preconditioner.most_steps(system.size):
                raise FactoringIsBetter
            yield fit
            if size == system.size and SOLVED < fit.residual < 0.01:  # by now its own pace is the better guide
                self.expected = self.spent + step * cost.step_seconds(size) * (math.log(SOLVED, fit.residual) - 1)
            self._report(cost.step_seconds(size), f"Solving for {size:,} of {system.size:,} rows")

    def _rough(self, fits: Iterator[DualWeights]) -> DualWeights:
        for fit in fits:
            errors = self.system.y[: len(fit.weights)] - fit.fitted
            if np.abs(errors - self.system.ridge * fit.weights).sum() <= ROUGH * np.abs(errors).sum():
                break
        return fit

    def _extend_curves(self, kind: type[Preconditioner], size: int) -> None:
        if self.system.monitor.wants_curves:
            self._show(self._rough(self._fits(size, self._prepare(kind, size))))

    def _show(self, fit: DualWeights) -> None:
        system, size, self.best = self.system, len(fit.weights), fit
        if size < system.size and system.problem.held:
            self.checkpoint = fit
        if system.monitor.wants_curves:
            solution, problem = system.solution(fit, History()), system.problem
            watched = np.array([solution.watched])
            self.recorder.add(problem.curve_points(size, fit.fitted[None], system.order[:size], watched))
            problem.show(replace(solution, history=self.recorder.history(), complete=False))
