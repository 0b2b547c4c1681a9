"""The closed form with one weight per row: (K + ridge I) w + b = y, where Σ w = 0 if there is an intercept."""

from contextlib import closing, suppress

import numpy as np

from krr_gui.core.basis import Basis
from krr_gui.core.cost import SMALL_ROWS
from krr_gui.core.history import History, Recorder, row_counts
from krr_gui.core.monitor import Monitor, Stopped
from krr_gui.core.parallel import in_order
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.cholesky import GrowingCholesky
from krr_gui.core.solvers.problem import LeftOut, Problem, Solution, largest_diagonal, singular
from krr_gui.core.types import Floats

REFINED_RESIDUAL = 1e-10
MOST_REFINEMENTS = 30


def solve_dual(problem: Problem, settings: Settings, monitor: Monitor, leave_out_all: bool = False) -> Solution:
    """Large systems are factored in float32, twice as fast, and refined to float64 accuracy where the ridge allows."""
    system = _System(problem, settings, monitor)
    rounding = np.finfo(np.float32).eps * len(problem.y) ** 0.5 * system.largest
    large = len(problem.y) > (SMALL_ROWS if leave_out_all else SMALL_ROWS / 2)
    if large and 20 * rounding < system.ridge < 1e15 and system.largest > 1e-15:
        with suppress(np.linalg.LinAlgError):
            return system.solve(np.float32, leave_out_all)
    try:
        return system.solve(np.float64, leave_out_all)
    except np.linalg.LinAlgError:
        raise singular(settings) from None


class _System:
    """The rows are shuffled, so that the first m of them are a fair sample for the curves."""

    def __init__(self, problem: Problem, settings: Settings, monitor: Monitor) -> None:
        self.problem, self.settings, self.monitor = problem, settings, monitor
        self.ridge = settings.number("ridge")
        self.order = problem.shuffled(settings)
        self.origin = problem.kernel_origin(settings)
        X, self.y = self._rows(slice(None)), problem.y[self.order]
        self.mean = float(self.y.mean()) if settings.intercept else 0.0
        self.unit = float(np.abs(self.y - self.mean).max()) or 1.0
        self.basis = Basis(settings, X, problem.scales, len(X) // 16)  # here exp is a small share of the work
        self.largest = largest_diagonal(self.basis.diagonal(X))
        self.watched_kernel = self.basis.matrix(problem.X_watched - self.origin, monitor)

    def solve(self, dtype: type, leave_out_all: bool) -> Solution:
        count = len(self.y)
        self.factor = GrowingCholesky(count, dtype)
        self.exact_panels: dict[int, Floats] = {}
        self.recorder = Recorder(History())
        # L⁻¹ y and L⁻¹ 1, extended as the factor grows
        self.halfway: Floats = np.array([(self.y - self.mean) / self.unit, np.ones(count)], dtype)
        done = 0
        try:
            with closing(self.factor.grow(self._panel, self.monitor)) as growth:
                for size in growth:
                    self.factor.forward(self.halfway[:, :size], done)
                    before, done = done, size
                    if self.monitor.wants_curves:
                        self._extend_curves([m for m in row_counts(count) if before < m <= done], done)
                    self.monitor.progress((done / count) ** 2.7, f"Row {done:,} of {count:,}")
        except Stopped:
            if not done:
                raise
        (weights,), (bias,) = self._models([done], done)
        fitted = self.y[:done] - self.ridge * weights
        complete = done == count
        if dtype is np.float64:
            self._verify(weights, bias, fitted)
        else:
            weights, bias, fitted, refined = self._refine(weights, bias)
            complete = complete and refined
        tail = done if leave_out_all else min(2000, done // 6) if done > SMALL_ROWS else 0
        return self._solution(weights, bias, fitted, self._left_out(weights, tail) if tail else None, complete)

    def _rows(self, part: slice) -> Floats:
        rows = self.problem.X[self.order[part]]
        return rows - self.origin if self.origin.any() else rows

    def _panel(self, rows: slice) -> Floats:
        panel = self.basis.fill(np.empty((rows.stop - rows.start, rows.stop)), self._rows(rows))
        panel[:, rows][np.diag_indices(len(panel))] += self.ridge
        if self.factor.dtype is np.float64:
            return panel
        self.exact_panels[rows.start] = panel
        # The tiny constant keeps products clear of subnormal numbers, which are very slow on some processors.
        return np.add(panel, 1e-12 * self.largest, out=np.empty(panel.shape, np.float32), casting="same_kind")

    def _models(self, sizes: list[int], done: int) -> tuple[Floats, Floats]:
        """The weights (padded with zeros) and biases of the models of the first `sizes` rows."""
        targets, ones = self.halfway[:, :done].astype(float)
        biases = np.zeros(len(sizes))
        if self.settings.intercept:
            biases = (np.cumsum(targets * ones) / np.cumsum(ones * ones))[np.array(sizes) - 1]
        vectors = (targets - biases[:, None] * ones) * (np.arange(done) < np.array(sizes)[:, None])
        vectors = vectors.astype(self.factor.dtype)
        self.factor.backward(vectors)
        return vectors.astype(float) * self.unit, biases * self.unit + self.mean

    def _extend_curves(self, sizes: list[int], done: int) -> None:
        if not sizes:
            return
        weights, biases = self._models(sizes, done)
        watched = weights @ self.watched_kernel[:, :done].T + biases[:, None]
        fitted = self.y[:done] - self.ridge * weights
        self.recorder.add(self.problem.nested_points(sizes, fitted, self.y[:done], watched, self.settings))
        if done < len(self.y):
            used = slice(sizes[-1])
            self.problem.show(self._solution(weights[-1, used], biases[-1], fitted[-1, used], None, False))

    def _verify(self, weights: Floats, bias: float, fitted: Floats) -> None:
        """A nearly singular system can pass the factorisation and still give noise."""
        if self.ridge > 1e-10 * self.largest:
            return
        sample = slice(0, len(weights), max(1, len(weights) // 64))
        kernel = self.basis.matrix(self._rows(sample))[:, : len(weights)]
        if not np.abs(kernel @ weights + bias - fitted[sample]).max() < 1e-3 * self.unit:
            raise np.linalg.LinAlgError

    def _times(self, vector: Floats) -> Floats:
        """(K + ridge I) vector, in float64."""

        def share(start: int) -> Floats:
            panel = self.exact_panels[start]
            stop = panel.shape[1]
            return np.concatenate([vector[start:stop] @ panel[:, :start], panel @ vector[:stop]])

        total = np.zeros(len(vector))
        for part in in_order(share, sorted(start for start in self.exact_panels if start < len(vector))):
            total[: len(part)] += part
        return total

    def _refine(self, weights: Floats, bias: float) -> tuple[Floats, float, Floats, bool]:
        """Conjugate gradients, preconditioned by the float32 factor and kept on Σ w = 0 for the intercept."""
        y = self.y[: len(weights)]
        if self.settings.intercept:
            ones = self.factor.solve(np.ones(len(y)))
            ones_share = ones / ones.sum()
            weights = weights - weights.sum() * ones_share
        residual = y - bias - self._times(weights)
        direction, previous = np.zeros(len(y)), 1.0
        refined = False
        with suppress(Stopped):
            for _ in range(MOST_REFINEMENTS):
                if self.settings.intercept:
                    offset = float(residual @ ones_share)
                    bias, residual = bias + offset, residual - offset
                if refined := bool(np.abs(residual).max() <= REFINED_RESIDUAL * self.unit):
                    break
                self.monitor.check()
                guess = self.factor.solve(residual)
                if self.settings.intercept:
                    guess -= guess.sum() * ones_share
                current = float(guess @ residual)
                direction, previous = guess + current / previous * direction, current
                image = self._times(direction)
                length = current / float(direction @ image)
                weights, residual = weights + length * direction, residual - length * image
            else:
                raise np.linalg.LinAlgError
        return weights, bias, y - residual - self.ridge * weights, refined

    def _left_out(self, weights: Floats, tail: int) -> LeftOut:
        done = len(weights)
        diagonal = self.factor.inverse_diagonal(done - tail, done)
        if self.settings.intercept:
            ones = self.factor.solve(np.ones(done))
            diagonal -= ones[-tail:] ** 2 / ones.sum()
        return LeftOut(self.order[done - tail : done], weights[-tail:] / diagonal, 1 - self.ridge * diagonal)

    def _solution(
        self, weights: Floats, bias: float, fitted: Floats, left_out: LeftOut | None, complete: bool
    ) -> Solution:
        used = self.order[: len(weights)]
        return Solution(
            self.settings,
            self.problem.X,
            self.problem.spread_out(used, weights, 0.0),
            float(bias),
            self.recorder.history(),
            self.problem.spread_out(used, fitted, np.nan),
            self.watched_kernel[:, : len(weights)] @ weights + bias,
            left_out=left_out,
            complete=complete,
        )
