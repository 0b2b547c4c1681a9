"""Stochastic gradient descent: each visit does w_i −= step · (f(x_i) − y_i), and each epoch ends with w *= 1 − decay.

The errors K w − y are kept current with one row of K per visit, which makes the training curve free.
"""

from contextlib import closing
from dataclasses import replace

import numpy as np

from krr_gui.core import cost
from krr_gui.core.history import History, Mark, Rates, Recorder
from krr_gui.core.monitor import Monitor, Quiet, Stopped
from krr_gui.core.numerics.parallel import in_order, spans
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.problem import Problem, Progress, Solution
from krr_gui.core.types import Floats, Indices, KrrError

ENTRIES_PER_REPORT = 4e7, 4e8  # at first, and later: each report may have to wait for the window to finish drawing
MOST_FLOAT64_ROWS = 3000  # an epoch is bound by memory speed, so larger kernels are rounded. Sums stay in float64.
STABLE_BELOW = 2.0
START_SHARE = 0.1  # of the largest target, which bounds the random starting weights


class Diverged(KrrError):
    def __init__(self, rates: Rates, epoch: int) -> None:
        super().__init__(
            f"SGD diverged by epoch {epoch:,}: at learning rate {rates.learning_rate:g} each step overshoots by "
            f"more than it corrects. Use a learning rate below {STABLE_BELOW:g}.",
            "learning_rate",
        )


def solve_sgd(problem: Problem, plan: Plan, monitor: Monitor, start: Solution | None = None) -> Solution:
    """Train up to `plan.epochs`, from random weights or from where `start` ended."""
    descent = _Descent(problem, plan, monitor, start)
    first = descent.epoch
    least, most = (max(1, min(500, int(entries / len(problem.y) ** 2))) for entries in ENTRIES_PER_REPORT)
    try:
        while descent.epoch < plan.epochs:
            allowed, wanted = monitor.steer(descent.epoch, plan.epochs, descent.rates)
            descent.adopt(wanted)
            batch = min(most, max(least, (descent.epoch - first) // 4))
            descent.advance(min(allowed, batch, plan.epochs - descent.epoch))
            if monitor.wants_curves:
                problem.show(descent.solution())
            share = (descent.epoch - first) / (plan.epochs - first)
            monitor.progress(share, f"Epoch {descent.epoch:,} of {plan.epochs:,}")
    except Stopped:
        if not descent.epoch:
            raise
    if descent.overshot():
        raise Diverged(descent.rates, descent.epoch)
    return replace(descent.solution(), complete=descent.epoch == plan.epochs)


def _cache_bytes(rows: int) -> int:
    return rows * rows * (8 if rows <= MOST_FLOAT64_ROWS else 4)


def sgd_cost(size: cost.Size) -> cost.Cost:
    once = cost.kernel_seconds(size.rows**2, size.features)
    cache = _cache_bytes(size.rows)
    if cost.fits_in_memory(cache):
        return cost.Cost(2.5 * once + size.epochs * cache / cost.BYTES_PER_SECOND, cache)
    return cost.Cost(once * (size.epochs + 3), 3e8)


class Replay(Quiet):
    """Repeats the changes that were made during an earlier run."""

    def __init__(self, outer: Monitor, history: History) -> None:
        super().__init__(outer)
        self._marks = history.marks

    def steer(self, epoch: int, last_epoch: int, rates: Rates) -> tuple[int, Rates]:
        until = min((mark.epoch for mark in self._marks if mark.epoch > epoch), default=last_epoch)
        return until - epoch, rates._replace(**{mark.name: mark.new for mark in self._marks if mark.epoch <= epoch})


class CentredKernel:
    """The training rows' kernel, centred if there is an intercept."""

    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor) -> None:
        self.X = problem.X
        self.basis = plan.kernel.basis(self.X, len(self.X))
        diagonal = plan.kernel.diagonal(self.X)
        count = len(self.X)
        self.means = (
            self.basis.combine(self.X, np.full(count, 1 / count), monitor) if plan.intercept else np.zeros(count)
        )
        self._offsets = self.means - self.means.mean() / 2
        largest = float((diagonal - 2 * self._offsets).max())
        self.largest = (
            largest if largest > 1e-12 * diagonal.max() else 1.0
        )  # with constant inputs, only rounding is left
        self.dtype = np.float64 if count <= MOST_FLOAT64_ROWS else np.float32

    def rows(self, chosen: Indices | slice) -> Floats:
        """Rows of K / max K_ii."""
        block = self.basis.matrix(self.X[chosen])
        block -= self._offsets
        block -= self._offsets[chosen, None]
        block /= self.largest
        return block.astype(self.dtype, copy=False)


class _Descent:
    """Works on K / max K_ii and on weights · max K_ii, where the step is the learning rate itself."""

    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor, start: Solution | None) -> None:
        self.problem = problem
        self.plan = plan
        self.monitor = monitor
        monitor.progress(0, "Computing the kernel")
        self.kernel = kernel = CentredKernel(problem, plan, monitor)
        count = len(problem.y)
        self.mean = float(problem.y.mean()) if plan.intercept else 0.0
        self.y = problem.y - self.mean
        before = start.progress if start else None
        self.epoch, self.rates = (before.epochs, before.rates) if before else (0, plan.rates)
        self.recorder = Recorder(start.history if start else History())
        self.weights = (
            start.weights * kernel.largest
            if start
            else np.random.default_rng(plan.seed).uniform(-START_SHARE, START_SHARE, count) * np.abs(self.y).max()
        )
        self.adopt(plan.rates)
        self.watched_kernel = kernel.basis.matrix(problem.X_watched, monitor)
        self.watched: Floats | None = None  # the latest predictions for those rows
        self.block_rows = max(4, min(256, 4_000_000 // count) // 4 * 4)  # in fours, as `visit` takes them
        fits = cost.fits_in_memory(_cache_bytes(count))
        self.cache = np.empty((count, count), kernel.dtype) if fits else None
        self.errors = np.concatenate(list(in_order(self._first_pass, spans(count, self.block_rows)))) - self.y
        self.first_mse = max(float(np.mean(self.errors**2)), float(np.mean(self.y**2)))

    def _first_pass(self, rows: slice) -> Floats:
        self.monitor.check()
        block = self.kernel.rows(rows)
        if self.cache is not None:
            self.cache[rows] = block
        return block @ self.weights

    def adopt(self, wanted: Rates) -> None:
        for name, old, new in zip(Rates._fields, self.rates, wanted, strict=True):
            if old != new and self.epoch:
                self.recorder.marks += (Mark(self.epoch, name, old, new),)
        self.rates = wanted

    def advance(self, epochs: int) -> None:
        from krr_gui.core.numerics import compiled

        plan = self.plan
        records = np.empty((epochs, 2, len(self.y)))
        weights = self.weights.copy()
        errors = self.errors.copy()  # a stop in mid-epoch must leave a whole epoch
        decay, rate = self.rates
        if self.cache is not None:
            compiled.run_epochs(self.cache, self.y, weights, errors, rate, decay, plan.seed, self.epoch, records)
        else:
            for offset, record in enumerate(records):
                order = compiled.visit_order(plan.seed, self.epoch + offset, len(self.y))
                visits = [order[part] for part in spans(len(order), self.block_rows)]
                with closing(in_order(self.kernel.rows, visits)) as blocks:
                    for chosen, block in zip(visits, blocks, strict=True):
                        self.monitor.check()
                        compiled.visit(block, np.arange(len(chosen)), chosen, weights, errors, rate)
                compiled.end_epoch(weights, errors, self.y, decay, record)
        if rate >= STABLE_BELOW:
            self._check_for_divergence(records)
        self._record(records)

    def _check_for_divergence(self, records: Floats) -> None:
        """The curves are kept up to the first wild epoch, if it can be drawn."""
        with np.errstate(over="ignore", invalid="ignore"):
            growth = np.mean((records[:, 1] - self.y) ** 2, axis=1) / self.first_mse
        if (growth < 1e6).all():
            return
        wild = int(np.argmin(growth < 1e6))
        error = Diverged(self.rates, self.epoch + wild + 1)
        drawable = wild + 1 if growth[wild] < 1e60 else wild
        if drawable and self.monitor.wants_curves:
            self._record(records[:drawable])
            self.problem.show(self.solution())
        raise error

    def _record(self, records: Floats) -> None:
        if self.monitor.wants_curves:
            weights, biases = self._uncentred(records[:, 0])
            watched = weights @ self.watched_kernel.T + biases[:, None]
            self.watched = watched[-1]
            steps = self.epoch + 1 + np.arange(len(records))
            self.recorder.add(self.problem.curve_points(steps, records[:, 1] + self.mean, slice(None), watched))
        self.weights = records[-1, 0].copy()
        self.errors = records[-1, 1] - self.y
        self.epoch += len(records)

    def overshot(self) -> bool:
        return self.rates.learning_rate >= STABLE_BELOW and float(np.mean(self.errors**2)) > 10 * self.first_mse

    def _uncentred(self, scaled: Floats) -> tuple[Floats, Floats]:
        """The same functions as weights on the plain kernel, and biases."""
        weights = scaled / self.kernel.largest
        if self.plan.intercept:
            weights -= weights.mean(axis=1, keepdims=True)
        return weights, self.mean - weights @ self.kernel.means

    def solution(self) -> Solution:
        (weights,), (bias,) = self._uncentred(self.weights[None])
        return Solution(
            weights,
            float(bias),
            self.recorder.history(),
            fitted=self.errors + self.problem.y,
            watched=self.watched,
            progress=Progress(self.epoch, self.rates, self.kernel.largest),
            complete=False,
        )
