"""SGD in batches, which is randomised block coordinate descent on (K + ridge I) w = y (Tu and others, 2016).

With ridge = decay / step, a visit to the batch B sets

    w_B −= (learning rate + decay) · (K_BB + ridge I)⁻¹ (f_B − y_B + ridge w_B).

For a single row with the largest K_ii, that is the published step together with that row's decay. With an intercept,
each change sums to zero. The model is a running average of the weights that favours recent ones (Shamir and Zhang,
2013), which takes out most of the noise of the random batches.
"""

import math
from contextlib import suppress

import numpy as np

from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics import lapack
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.problem import Problem, Progress, Solution
from krr_gui.core.solvers.sgd.blocks import BlockDescent
from krr_gui.core.solvers.sgd.descent import estimated_scale
from krr_gui.core.solvers.system import suits_float32
from krr_gui.core.types import Floats, Indices

RECENCY = 8  # The weights of step t count in the average in proportion to t to this power.
LEAST_DAMPING = 1e-10  # As a share of a batch's trace, it keeps the batch solvable when there is no decay.
USUAL_EPOCHS = 8
MOST_AUTOMATIC_EPOCHS = 60
# A run has settled once its equations are off by this share of its training error. The test RMSE is then within about
# 2% of the closed form's, because what is left lies along directions that new rows hardly see.
SETTLED = 1 / 3
FADING = 0.7  # That share falls about as the epochs to the power of minus this.


def usual_batch(rows: int) -> int:
    """Return the size at which factoring a batch takes about as long as updating every prediction."""
    return int(np.clip(2 ** round(math.log2(6 * math.sqrt(rows))), 256, 2048))


class Batches(BlockDescent):
    def __init__(self, problem: Problem, plan: Plan, monitor: Monitor, start: Solution | None) -> None:
        super().__init__(problem, plan, monitor, start, plan.batch)
        count = len(self.y)
        diagonal = plan.kernel.diagonal(problem.X)
        self.largest = float(diagonal.max())
        self.scale = estimated_scale(plan.kernel, problem.X, plan.intercept)
        self._expected_epochs = self.epoch + USUAL_EPOCHS
        # Each pair has the latest weights and their average, or the values K w that they give for all the rows.
        self.weights = np.zeros((2, count))
        self.values = np.zeros((2, len(self.X_all)))
        if start and start.progress and start.progress.iterate is not None:
            self.weights = np.array([start.progress.iterate, start.weights])
            basis = plan.kernel.basis(problem.X, len(self.X_all))
            self.values = np.array([basis.combine(self.X_all, each, monitor) for each in self.weights])

    @property
    def last_epoch(self) -> int:
        return self.plan.epochs or self._expected_epochs

    @property
    def ridge(self) -> float:
        return self.rates.ridge(self.scale)

    @property
    def is_single(self) -> bool:
        return suits_float32(len(self.y), self.ridge, self.largest)

    def prepare(self, rows: Indices) -> Floats:
        """Return the Cholesky factor of K_BB + ridge I."""
        self.monitor.check()
        if self.is_single:
            with suppress(np.linalg.LinAlgError):
                return self._factor(rows, np.float32)
        return self._factor(rows, np.float64)

    def _factor(self, rows: Indices, dtype: type) -> Floats:
        system = self.block(rows, dtype)
        system[np.diag_indices(len(rows))] += max(self.ridge, LEAST_DAMPING * float(system.trace())) or 1.0
        lapack.factor(system)
        return system

    def step(self, rows: Indices, prepared: Floats) -> None:
        if not self.position and self.ridge:
            # The more a row still holds, given the others of its batch, the longer the run will take.
            conditional_variance = float(np.mean(prepared.diagonal()[-1 - len(rows) // 10 :] ** 2))
            self._expected_epochs = min(
                math.ceil(2 * (conditional_variance / self.ridge) ** FADING), MOST_AUTOMATIC_EPOCHS
            )
        gradient = self.values[0, rows] - self.y[rows] + self.ridge * self.weights[0, rows]
        if self.plan.intercept:
            gradient -= gradient.mean()  # The bias would take this up anyway, and float32 should not have to.
        unit = float(np.abs(gradient).max()) or 1.0
        solved = np.array([gradient / unit, np.ones(len(rows))], prepared.dtype)
        lapack.solve_rows(prepared, solved)
        lapack.solve_rows(prepared, solved, transposed=True)
        direction, of_ones = solved.astype(float)
        if self.plan.intercept:
            direction -= of_ones * (direction.sum() / of_ones.sum())
        change = -sum(self.rates) * unit * direction
        self.values[0] += self.effect(rows, change, self.is_single)
        self.weights[0, rows] += change
        steps = self.epoch * self.block_count + self.visited + 1
        share = (RECENCY + 1) / (steps + RECENCY)
        for latest, average in (self.weights, self.values):
            average += share * (latest - average)

    def end_epoch(self) -> None:
        """Judge how many epochs it will take to settle."""
        weights, _, values = self.model()
        errors = self.problem.y - values[: len(self.y)]
        allowed = SETTLED * float(np.linalg.norm(errors)) + 1e-12 * float(np.linalg.norm(self.y))
        excess = float(np.linalg.norm(errors - self.ridge * weights)) / (allowed or 1)
        needed = math.ceil(self.epoch * excess ** (1 / FADING)) if 1 < excess < 1e6 else self.epoch
        if self.epoch == 1 and excess > 1:  # The first epoch clears the easy part, and so flatters the rest.
            needed = max(needed, self._expected_epochs)
        self._expected_epochs = max(self.epoch, min(needed, MOST_AUTOMATIC_EPOCHS))

    def model(self) -> tuple[Floats, float, Floats]:
        """The bias is the one that leaves the training errors a mean of zero."""
        bias = float(np.mean(self.problem.y - self.values[1, : len(self.y)])) if self.plan.intercept else 0.0
        return self.weights[1].copy(), bias, self.values[1] + bias

    def progress(self) -> Progress:
        return Progress(self.epoch, self.rates, self.scale, self.visited, self.weights[0].copy())
