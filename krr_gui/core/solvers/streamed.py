"""The closed forms whose size does not grow with the rows: the primal and Nystrom.

Both minimise ‖Φ a + b − y‖² + ridge · aᵀ R a, and both stream blocks of Φ into the normal equations.
For the primal, Φ is the inputs and R is I. For Nystrom, Φ = K(rows, centres) and R = K(centres, centres).
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from krr_gui.core.history import History, Recorder, row_counts
from krr_gui.core.kernels.basis import Basis
from krr_gui.core.kernels.neighbours import Neighbours, first_copies
from krr_gui.core.monitor import Monitor, Stopped
from krr_gui.core.numerics import lapack
from krr_gui.core.numerics.cholesky import GrowingCholesky
from krr_gui.core.numerics.parallel import CORES, for_each, spans
from krr_gui.core.numerics.triangle import blocks_of
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.problem import LeftOut, Problem, Solution, largest_diagonal, singular
from krr_gui.core.types import Floats

BLOCK_ROWS = 1536
SAMPLE_ROWS = 1000  # for the training curve and the leave-one-out residuals


def solve_primal(problem: Problem, settings: Settings, monitor: Monitor) -> Solution:
    origin = problem.kernel_origin(settings)
    stretch = np.ones(len(origin)) if problem.scales is None else problem.scales

    def features(rows: Floats) -> Floats:
        return (rows - origin) * stretch

    def as_solution(fit: Solution) -> Solution:
        return replace(fit, centers=problem.X, weights=np.zeros(len(problem.y)), slopes=fit.weights * stretch)

    equations = _NormalEquations(problem, settings, features, np.eye(len(origin)))
    fit = equations.stream(monitor, as_solution)
    fitted = features(problem.X) @ fit.weights + fit.bias
    per_row: Floats
    if ridge := settings.number("ridge"):
        per_row = (problem.y - fitted) / ridge
    else:  # the smallest weights that give these slopes
        per_row = np.linalg.lstsq(features(problem.X).T, fit.weights)[0]
    return replace(as_solution(fit), weights=per_row, fitted=fitted)


def solve_nystrom(problem: Problem, settings: Settings, monitor: Monitor) -> Solution:
    centers = choose_centers(problem, settings, monitor)
    origin = problem.kernel_origin(settings)
    basis = Basis(settings, centers - origin, problem.scales, len(problem.X))
    largest_diagonal(basis.diagonal(problem.X - origin))

    def as_solution(fit: Solution) -> Solution:
        return replace(fit, centers=centers)

    equations = _NormalEquations(
        problem, settings, lambda rows: basis.matrix(rows - origin), basis.matrix(centers - origin)
    )
    return as_solution(equations.stream(monitor, as_solution))


def choose_centers(problem: Problem, settings: Settings, monitor: Monitor) -> Floats:
    """A few rounds of k-means on a sample, which cover the data more evenly than random rows."""
    wanted = int(settings.number("centers"))
    sample = problem.X[problem.shuffled(settings)[: 12 * wanted]]
    centers: Floats = sample[first_copies(sample, np.zeros(len(sample))) == np.arange(len(sample))][:wanted]
    for _ in range(3 if len(centers) == wanted < len(sample) else 0):
        monitor.progress(0, "Choosing centres")
        _, owner = Neighbours(centers, problem.scales).nearest(sample, monitor=monitor)
        pulls = np.zeros_like(centers)
        np.add.at(pulls, owner, sample - centers[owner])
        centers = centers + pulls / np.bincount(owner, minlength=wanted).clip(1)[:, None]
    return centers


class _NormalEquations:
    def __init__(
        self, problem: Problem, settings: Settings, features: Callable[[Floats], Floats], penalty: Floats
    ) -> None:
        self.problem, self.settings, self.features, self.penalty = problem, settings, features, penalty
        self.size = len(penalty)
        self.order = problem.shuffled(settings)
        self.sample = features(problem.X[self.order[:SAMPLE_ROWS]])
        self.watched = features(problem.X_watched)
        # Sums are taken about a rough mean, so that centring them later does not cancel.
        self.feature_mean = self.sample.mean(axis=0) * settings.intercept
        self.mean = float(problem.y.mean()) * settings.intercept
        # The Gram matrix of [Φ, 1, y] in fixed shares, so that its sum never depends on the timing of threads
        self.grams = [np.zeros((self.size + 2, self.size + 2)) for _ in range(CORES)]
        self.done = 0

    def stream(self, monitor: Monitor, as_solution: Callable[[Solution], Solution]) -> Solution:
        count, recorder = len(self.order), Recorder(History())
        stops = row_counts(count)
        if self.size > 300:  # each point costs a factorisation
            stops = [stop for stop in stops[::-3][::-1] if stop >= min(2 * self.size, count / 20) or self.size < 1000]
        try:
            for start, stop in zip([0, *stops], stops, strict=False):
                for batch in spans(stop, CORES * BLOCK_ROWS * max(1, 1000 // self.size), start):
                    height = max(256, -((batch.start - batch.stop) // CORES))
                    for_each(self._add, list(enumerate(spans(batch.stop, height, batch.start))))
                    self.done = batch.stop
                    monitor.progress(self.done / count, f"Row {self.done:,} of {count:,}")
                if monitor.wants_curves and stop < count:
                    with suppress(np.linalg.LinAlgError):
                        self.problem.show(as_solution(self._solve(recorder, monitor, False)))
        except Stopped:
            if self.done < 2:
                raise
        try:
            return self._solve(recorder, Monitor(), True)
        except np.linalg.LinAlgError:
            raise singular(self.settings) from None

    def _add(self, task: tuple[int, slice]) -> None:
        share, rows = task
        chosen = self.order[rows]
        block = np.empty((len(chosen), self.size + 2))
        np.subtract(self.features(self.problem.X[chosen]), self.feature_mean, out=block[:, :-2])
        block[:, -2], block[:, -1] = 1, self.problem.y[chosen] - self.mean
        lapack.add_column_gram(self.grams[share], block)

    def _solve(self, recorder: Recorder, monitor: Monitor, last: bool) -> Solution:
        done, size = self.done, self.size
        sums, moments = sum(gram[size:] for gram in self.grams) + np.zeros((2, size + 2))
        centre = sums[:size] / done * self.settings.intercept
        target_centre = moments[size] / done * self.settings.intercept
        factor = self._factor(centre, done, monitor)
        weights = factor.solve(moments[:size] - done * centre * target_centre)
        centre += self.feature_mean
        bias = float(self.mean + target_centre - centre @ weights)
        rows = self.order[: min(done, SAMPLE_ROWS)]
        fitted, watched = self.sample[: len(rows)] @ weights + bias, self.watched @ weights + bias
        recorder.add(self.problem.curve_points(done, fitted[None], self.problem.y[rows], watched[None], self.settings))
        left_out = None
        if last:
            whitened = self.sample[: len(rows)] - centre
            for_each(lambda part: factor.forward(whitened[part]), spans(len(rows), 500))
            leverage = np.minimum((whitened**2).sum(axis=1) + self.settings.intercept / done, 1 - 1e-12)
            left_out = LeftOut(rows, (self.problem.y[rows] - fitted) / (1 - leverage), leverage)
        known = self.problem.spread_out(rows, fitted, np.nan)
        complete = done == len(self.order)
        return Solution(
            self.settings, np.empty((0, 0)), weights, bias, recorder.history(), known, watched, None, left_out, complete
        )

    def _factor(self, centre: Floats, done: int, monitor: Monitor) -> GrowingCholesky:
        """Where columns are dependent, the least nudge of the diagonal that works picks one of the equal fits."""

        def fill(rows: slice, out: Floats) -> None:
            np.multiply(self.penalty[rows, : rows.stop], self.settings.number("ridge"), out=out)
            for gram in self.grams:
                out += gram[rows, : rows.stop]
            diagonal = out[:, rows].diagonal().copy()
            out -= done * np.outer(centre[rows], centre[: rows.stop])
            out[:, rows][np.diag_indices(len(out))] += nudge * diagonal + (diagonal == 0)

        for nudge in (2e-15, 1e-13, 1e-11, 1e-9):  # noqa: B007  (read by `fill`)
            factor = GrowingCholesky(blocks_of(self.size), np.float64)
            with suppress(np.linalg.LinAlgError):
                list(factor.grow(fill, monitor))
                return factor
        raise np.linalg.LinAlgError
