"""The published rule. Each visit does w_i −= step · (f(x_i) − y_i), and each epoch ends with w *= 1 − decay.

The errors K w − y are kept current with one row of K for each visit, which makes the training curve free. The work is
done on K / max K_ii and on the weights times max K_ii, where the step is the learning rate itself.
"""

import numpy as np

from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import for_each, spans
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.problem import Problem, Progress, Solution
from krr_gui.core.solvers.sgd.blocks import BlockDescent
from krr_gui.core.solvers.sgd.descent import STABLE_BELOW, WILD_GROWTH, Descent, Diverged, largest_diagonal
from krr_gui.core.types import Floats, Indices

START_SHARE = 0.1  # The random starting weights lie within this share of the largest target.
MOST_FLOAT64_ROWS = 3000  # An epoch is bound by the speed of memory, so a larger kernel is kept in float32.
VISITS_A_BLOCK = 512
# A report may have to wait for the window to finish drawing, so later ones come after more kernel entries.
ENTRIES_PER_EARLY_REPORT = 4e7
ENTRIES_PER_LATE_REPORT = 4e8


class CentredKernel:
    """The kernel of the training rows, centred if there is an intercept: K_ij − offsets_i − offsets_j."""

    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor) -> None:
        self.X = problem.X
        self._intercept = plan.intercept
        count = len(self.X)
        diagonal = plan.kernel.diagonal(self.X)
        self.basis = plan.kernel.basis(self.X, count)
        self.means = self.basis.times(np.full(count, 1 / count), monitor) if plan.intercept else np.zeros(count)
        self.offsets = self.means - self.means.mean() / 2
        self.largest = largest_diagonal(diagonal, self.means)

    def rows(self, chosen: Indices | slice) -> Floats:
        """Return rows of the centred K / max K_ii."""
        return self.centred(self.basis.matrix(self.X[chosen]), chosen, slice(None))

    def centred(self, block: Floats, rows: Indices | slice, columns: Indices | slice) -> Floats:
        """Centre a block of K and divide it by max K_ii, in place."""
        block -= self.offsets[columns]
        block -= self.offsets[rows, None]
        block /= self.largest
        return block

    def uncentred(self, scaled: Floats) -> tuple[Floats, Floats]:
        """Return the same functions as weights on the plain kernel and biases, for each row of scaled weights."""
        weights = scaled / self.largest
        if self._intercept:
            weights -= weights.mean(axis=-1, keepdims=True)
        return weights, -weights @ self.means

    def first_weights(self, y: Floats, seed: int, start: Solution | None) -> Floats:
        if start:
            return start.weights * self.largest
        return np.asarray(np.random.default_rng(seed).uniform(-START_SHARE, START_SHARE, len(y)) * np.abs(y).max())


class KeptRows(Descent):
    """For a kernel that is kept in memory. A compiled loop runs many epochs at a time."""

    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor, start: Solution | None) -> None:
        super().__init__(problem, plan, monitor, start)
        count = len(self.y)
        self.kernel = CentredKernel(problem, plan, monitor)
        self.weights = self.kernel.first_weights(self.y, plan.seed, start)
        self.watched_kernel = self.kernel.basis.matrix(problem.X_watched, monitor)
        self.watched: Floats | None = None  # These are the latest predictions for those rows.
        self.matrix = np.empty((count, count), np.float64 if count <= MOST_FLOAT64_ROWS else np.float32)
        self.errors = -self.y
        for_each(self._fill, spans(count, 256))
        self.first_mse = max(self.first_mse, float(np.mean(self.errors**2)))

    def _fill(self, rows: slice) -> None:
        self.monitor.check()
        self.matrix[rows] = self.kernel.rows(rows)
        self.errors[rows] += self.matrix[rows] @ self.weights

    def advance(self, epochs: int) -> None:
        from krr_gui.core.numerics import compiled

        entries = np.clip(
            (self.epoch - self.first_epoch) / 4 * self.matrix.size, ENTRIES_PER_EARLY_REPORT, ENTRIES_PER_LATE_REPORT
        )
        epochs = min(epochs, int(np.clip(entries / self.matrix.size, 1, 500)))
        records = np.empty((epochs, 2, len(self.y)))  # Each epoch leaves its weights and its predictions.
        decay, rate = self.rates
        compiled.run_epochs(
            self.matrix, self.y, self.weights, self.errors, rate, decay, self.plan.seed, self.epoch, records
        )
        if rate >= STABLE_BELOW:
            self._check_for_divergence(records)
        self._record(records)
        self.show()
        self.report()

    def _check_for_divergence(self, records: Floats) -> None:
        """The curves are kept up to the first wild epoch, if it can be drawn."""
        growth = self.growth(records[:, 1] + self.mean)
        if (growth < WILD_GROWTH).all():
            return
        wild = int(np.argmin(growth < WILD_GROWTH))
        error = Diverged(self.rates, self.epoch + wild + 1)
        if drawable := wild + 1 if growth[wild] < 1e60 else wild:
            self._record(records[:drawable])
            self.show()
        raise error

    def _record(self, records: Floats) -> None:
        if self.monitor.wants_curves:
            weights, biases = self.kernel.uncentred(records[:, 0])
            watched = weights @ self.watched_kernel.T + (self.mean + biases[:, None])
            self.watched = watched[-1]
            steps = self.epoch + 1 + np.arange(len(records))
            self.recorder.add(self.problem.curve_points(steps, records[:, 1] + self.mean, slice(None), watched))
        self.weights = records[-1, 0].copy()
        self.errors = records[-1, 1] - self.y
        self.epoch += len(records)

    def solution(self) -> Solution:
        weights, bias = self.kernel.uncentred(self.weights)
        return Solution(
            weights,
            self.mean + float(bias),
            self.recorder.history(),
            fitted=self.errors + self.problem.y,
            watched=self.watched,
            progress=Progress(self.epoch, self.rates, self.kernel.largest),
            complete=False,
        )


class RowsInBlocks(BlockDescent):
    """The same visits in the same order, without a kept kernel.

    Within a block, only the errors of its own rows are kept current. All the others then catch up in one product.
    """

    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor, start: Solution | None) -> None:
        super().__init__(problem, plan, monitor, start, VISITS_A_BLOCK)
        self.kernel = CentredKernel(problem, plan, monitor)
        self.weights = self.kernel.first_weights(self.y, plan.seed, start)
        self.row_means = np.zeros(len(self.X_all))
        if plan.intercept:
            of_watched = self.kernel.basis.combine(problem.X_watched, np.full(len(self.y), 1 / len(self.y)), monitor)
            self.row_means = np.concatenate([self.kernel.means, of_watched])
        weights, bias = self.kernel.uncentred(self.weights)
        self.values = self.kernel.basis.combine(self.X_all, weights, monitor) + bias  # This is f − mean on all rows.
        self.first_mse = max(self.first_mse, float(np.mean((self.values[: len(self.y)] - self.y) ** 2)))

    def prepare(self, rows: Indices) -> Floats:
        return self.kernel.centred(self.block(rows, np.float64), rows, rows)

    def step(self, rows: Indices, prepared: Floats) -> None:
        from krr_gui.core.numerics.compiled import visit

        change = np.zeros(len(rows))
        visit(prepared, np.arange(len(rows)), change, self.values[rows] - self.y[rows], self.rates.learning_rate)
        plain = change / self.kernel.largest
        effect = self.effect(rows, plain, single=True)
        self.values += (
            effect - (self.row_means - self.kernel.means.mean()) * plain.sum() - self.kernel.means[rows] @ plain
        )
        self.weights[rows] += change

    def end_epoch(self) -> None:
        self.weights *= 1 - self.rates.decay
        self.values *= 1 - self.rates.decay

    def model(self) -> tuple[Floats, float, Floats]:
        weights, bias = self.kernel.uncentred(self.weights)
        return weights, self.mean + float(bias), self.values + self.mean

    def progress(self) -> Progress:
        return Progress(self.epoch, self.rates, self.kernel.largest, self.visited)
