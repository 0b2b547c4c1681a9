"""What every kind of descent shares: its rates and their changes, its curves, and the check for divergence."""

import math

import numpy as np

from krr_gui.core.history import History, Mark, Rates, Recorder
from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.problem import Problem, Solution
from krr_gui.core.types import Floats, KrrError

STABLE_BELOW = 2.0  # With a larger learning rate, a step leaves a larger error than it found.
WILD_GROWTH = 1e6  # A run has diverged once its MSE is this many times what it began with.


class Diverged(KrrError):
    def __init__(self, rates: Rates, epoch: int) -> None:
        super().__init__(
            f"SGD diverged by epoch {epoch:,}: at learning rate {rates.learning_rate:g} each step overshoots by "
            f"more than it corrects. Use a learning rate below {STABLE_BELOW:g}.",
            "learning_rate",
        )


class Replay(Quiet):
    """Repeats the changes that were made during an earlier run."""

    def __init__(self, outer: Monitor, history: History) -> None:
        super().__init__(outer)
        self._marks = history.marks

    def steer(self, epoch: int, last_epoch: int, rates: Rates) -> tuple[int, Rates]:
        until = min((mark.epoch for mark in self._marks if mark.epoch > epoch), default=last_epoch)
        return until - epoch, rates._replace(**{mark.name: mark.new for mark in self._marks if mark.epoch <= epoch})


def largest_diagonal(diagonal: Floats, means: Floats) -> float:
    """Return max K_ii after centring, where `means` holds the mean of each row of K."""
    largest = float((diagonal - 2 * means + means.mean()).max())
    return largest if largest > 1e-12 * diagonal.max() else 1.0  # With constant inputs, only rounding is left.


def estimated_scale(kernel: Kernel, X: Floats, intercept: bool) -> float:
    """Return max K_ii, centred if there is an intercept. Beyond 1,000 rows it comes from a sample of them."""
    if (origin := kernel.origin(X, intercept)) is not None:
        X = X - origin
    X = X[:: 1 + (len(X) - 1) // 1000]
    means = kernel.basis(X).combine(X, np.full(len(X), 1 / len(X))) if intercept else np.zeros(len(X))
    return largest_diagonal(kernel.diagonal(X), means)


class Descent:
    """A run from its first epoch, or from where `start` ended. Subclasses give `advance` and `solution`."""

    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor, start: Solution | None) -> None:
        self.problem = problem
        self.plan = plan
        self.monitor = monitor
        before = start.progress if start else None
        self.epoch = before.epochs if before else 0  # So many are complete.
        self.rates = before.rates if before else plan.rates
        self.recorder = Recorder(start.history if start else History())
        self.mean = float(problem.y.mean()) if plan.intercept else 0.0
        self.y = problem.y - self.mean
        self.first_mse = float(np.mean(self.y**2))
        self.first_epoch = self.epoch
        self.adopt(plan.rates)

    @property
    def position(self) -> float:
        """The number of epochs so far, with the share of one that is under way."""
        return self.epoch

    @property
    def last_epoch(self) -> int:
        """Where it will end, as far as that is known."""
        assert self.plan.epochs
        return self.plan.epochs

    @property
    def is_done(self) -> bool:
        return self.epoch >= self.last_epoch

    def advance(self, epochs: int) -> None:
        """Run at least one epoch, and at most so many."""
        raise NotImplementedError

    def solution(self) -> Solution:
        raise NotImplementedError

    def adopt(self, wanted: Rates) -> None:
        for name, old, new in zip(Rates._fields, self.rates, wanted, strict=True):
            if old != new and self.epoch:
                self.recorder.marks += (Mark(self.epoch, name, old, new),)
        self.rates = wanted

    def show(self) -> None:
        if self.monitor.wants_curves:
            self.problem.show(self.solution())

    def report(self) -> None:
        share = (self.position - self.first_epoch) / max(self.last_epoch - self.first_epoch, 1)
        total = f"{self.last_epoch:,}" if self.plan.epochs else f"about {self.last_epoch:,}"
        self.monitor.progress(share, f"Epoch {math.ceil(self.position):,} of {total}")

    def growth(self, fitted: Floats) -> Floats:
        """Return the training MSE over that at the start, for each row of predictions on the fitted scale."""
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            return np.asarray(np.mean((fitted - self.problem.y) ** 2, axis=-1) / (self.first_mse or 1))
