"""The dual system by conjugate gradients, whose time grows with the square of the rows, and whose memory hardly does.

Ever more rows are fitted. All but the last fit are rough, and give the curves, the checkpoint and a model to stop with.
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

# How unsettled a fit may be: one on the way, the last one, and one on the way in a system that is quick anyway
ROUGH = 0.25
FINE = 0.05
CLOSE = 0.02
PROBES = 500  # rows that measure the held-out error
USUAL_STEPS = 30
MOST_STEPS = 300


class Iterated:
    """`others` are rows that the system has no room for."""

    def __init__(self, system: System, others: Indices) -> None:
        self.system = system
        self.others = others
        self.recorder = Recorder(History())
        self.best: DualWeights | None = None
        self.checkpoint: DualWeights | None = None  # the last fit that leaves out the held rows
        self.error = math.inf  # the least held-out RMSE so far
        self.is_settled = False
        self.fraction = 0.0

    def solve(self) -> Solution:
        """Raises `LinAlgError` where the system should be factored instead."""
        system = self.system
        count = self.system.size
        stages = {count // 64: 0.01, count // 16: 0.03, count // 4: 0.12, count - system.problem.held: 0.8, count: 1.0}
        share = count / (count + len(self.others) / 5)
        done = 0  # of the time, for the system itself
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
        return self._solution(self.is_settled and not len(self.others))

    def _solution(self, complete: bool) -> Solution:
        assert self.best is not None
        return replace(self.system.solution(self.best, self.recorder.history(), self.checkpoint), complete=complete)

    def _report(self, share: float, span: tuple[float, float], text: str) -> None:
        self.fraction = max(self.fraction, min(span[0] + share * (span[1] - span[0]), 0.99))
        self.system.monitor.progress(self.fraction, text)

    def _take_in(self, low_rank: LowRank, X: Floats, span: tuple[float, float], text: str) -> None:
        low_rank.take_in(X, lambda share: self._report(share, span, text))

    def _fit(self, size: int, low_rank: LowRank, span: tuple[float, float]) -> None:
        system = self.system
        start = np.zeros(size)
        is_last = size == self.system.size
        if is_last and self.best is not None and 2 * len(self.best.weights) > size:
            start[: len(self.best.weights)] = self.best.weights
        # Where a factor could take over, the answer has its accuracy. Beyond, more digits would change no prediction.
        has_factor = system.size <= cost.MOST_FACTORED_ROWS
        first_gap = 0.0
        most = float(MOST_STEPS)
        if has_factor:  # a rough fit that is slow gives early warning
            steps = cost.worthwhile_steps(system.size, system.X.shape[1], system.plan.terms)
            most = steps if is_last else steps / (3 if 2 * size > system.size else 8)
        for step, fit in enumerate(system.conjugate_gradients(start, low_rank.preconditioner())):
            error = self.error if is_last else self._probed(fit)
            gap = self._unsettled(fit, error) / (CLOSE if has_factor else FINE if is_last else ROUGH)
            if (step and error < self.error and not has_factor) or (gap <= 1 and is_last):
                self._keep(fit, error)
            gap = fit.residual / SOLVED if is_last and has_factor else gap
            if gap <= 1 or fit.residual <= SOLVED or (step >= most and not has_factor):
                self.is_settled = is_last and step < MOST_STEPS
                break
            if step >= most:
                raise np.linalg.LinAlgError
            first_gap = max(first_gap, gap)
            self._report(1 - math.log(gap, first_gap), span, f"Solving for {size:,} of {system.size:,} rows")
        self._keep(fit, error, is_point=True)

    def _unsettled(self, fit: DualWeights, error: float) -> float:
        """By how much the equations are off, against what would be noticed: the errors, or the signal if it is weak."""
        system = self.system
        errors = self.system.y[: len(fit.weights)] - fit.fitted
        off, own, signal = (
            math.sqrt(np.mean((each / system.unit) ** 2))
            for each in (errors - system.ridge * fit.weights, errors, fit.fitted - fit.fitted.mean())
        )
        return off / (min(math.sqrt(error * min(error, own)), signal) or 1e-100)

    def _probed(self, fit: DualWeights) -> float:
        """On the next rows, in the unit of the system."""
        system = self.system
        rows = slice(len(fit.weights), len(fit.weights) + PROBES)
        errors = system.basis.combine(system.X[rows], fit.weights) + fit.bias - system.y[rows]
        return math.sqrt(np.mean((errors / system.unit) ** 2))

    def _keep(self, fit: DualWeights, error: float, is_point: bool = False) -> None:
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
        """One step on the objective of all the rows, in the low-rank columns' weights, which can only lower it."""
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
        pulls = system.plan.kernel.basis(X, len(X)).combine(points, problem.y[every] - fitted, quiet)
        change = low_rank.factor().solve(pulls - system.ridge * (fit.fitted[low_rank.places] - fit.bias))
        fitted += low_rank.basis.combine(X, change, quiet)
        self.best = fit._replace(weights=fit.weights + np.bincount(low_rank.places, change, system.size))
        solution = self._solution(self.is_settled)
        self.recorder.add(problem.curve_points(len(every), fitted[None], every, np.array([solution.watched])))
        return replace(solution, fitted=problem.spread_out(every, fitted, np.nan), history=self.recorder.history())
