"""The closed forms whose size does not grow with the rows: the primal and Nystrom.

Both minimise ‖Φ a + b − y‖² + ridge · aᵀ R a, and both stream blocks of Φ into the normal equations.
For the primal, Φ is the inputs and R is I. For Nystrom, Φ = K(rows, centres) and R = K(centres, centres).
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from krr_gui.core.cost import FLOPS, Cost, Size, kernel_seconds
from krr_gui.core.history import History, Recorder, row_counts
from krr_gui.core.kernels.neighbours import Neighbours
from krr_gui.core.monitor import Monitor, Stopped
from krr_gui.core.numerics.cholesky import GrowingCholesky
from krr_gui.core.numerics.copies import first_copies
from krr_gui.core.numerics.gram import add_in_strips
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.numerics.triangle import blocks_of
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.problem import Problem, Solution, singular
from krr_gui.core.types import Floats, KrrError

TINY_RIDGE = 1e-13  # Below this share of the largest sum of squares, the primal is solved by QR.
RANK_TOLERANCE = 2e-14  # A smaller relative singular value is only the rounding error of collinear columns.
K_MEANS_ROUNDS = 3
BLOCK_ROWS = 2048
SAMPLE_ROWS = 50_000  # The training curve is measured on this many rows.


def solve_primal(problem: Problem, plan: Plan, monitor: Monitor) -> Solution:
    scaled = plan.kernel.scaled

    def as_solution(fit: Solution) -> Solution:
        return replace(fit, weights=np.zeros(len(problem.y)), slopes=scaled(fit.weights))

    solution = _NormalEquations(
        problem, plan, scaled, lambda X, slopes: X @ scaled(slopes), np.eye(problem.X.shape[1])
    ).stream(monitor, as_solution)
    largest_variance = float(scaled(problem.X[:100]).var(axis=0).max())
    if solution.complete and plan.ridge <= TINY_RIDGE * len(problem.y) * largest_variance:
        solution = replace(solution, **_solve_by_qr(problem, plan, monitor))
    assert solution.slopes is not None
    line = problem.X @ solution.slopes
    per_row: Floats
    if plan.ridge:
        per_row = (problem.y - line - solution.bias) / plan.ridge
    else:  # Take the weights of least norm that give these slopes.
        per_row = np.linalg.lstsq(scaled(scaled(problem.X)).T, solution.slopes)[0]
    return replace(solution, weights=per_row, fitted=line + solution.bias)


def _solve_by_qr(problem: Problem, plan: Plan, monitor: Monitor) -> dict[str, Any]:
    """Return the slopes and the bias by QR, which unlike the normal equations does not square the condition number."""
    X = problem.X
    size = problem.X.shape[1]
    centre = X.mean(axis=0) if plan.intercept else np.zeros(size)
    mean = float(problem.y.mean()) if plan.intercept else 0.0
    triangle = np.eye(size, size + 1) * plan.ridge**0.5
    for rows in spans(len(X), max(4 * size, 500_000 // size)):
        monitor.check()
        block = np.column_stack([plan.kernel.scaled(X[rows] - centre), problem.y[rows] - mean])
        triangle = np.linalg.qr(np.vstack([triangle, block]), mode="r")
    lengths = np.linalg.norm(triangle[:, :-1], axis=0)
    lengths[lengths == 0] = 1
    weights = np.linalg.lstsq(triangle[:, :-1] / lengths, triangle[:, -1], rcond=RANK_TOLERANCE)[0] / lengths
    slopes = plan.kernel.scaled(weights)
    return {"slopes": slopes, "bias": mean - float(centre @ slopes)}


def primal_cost(size: Size) -> Cost:
    return Cost((size.rows + 8 * size.features) * size.features**2 / FLOPS, 32 * size.features**2)


def solve_nystrom(problem: Problem, plan: Plan, monitor: Monitor) -> Solution:
    centers = choose_centers(problem, plan, monitor)
    basis = plan.kernel.basis(centers, len(problem.X))
    plan.kernel.diagonal(problem.X)  # This raises an error if the kernel overflows.
    equations = _NormalEquations(problem, plan, basis.matrix, basis.combine, basis.matrix(centers))
    return equations.stream(monitor, lambda fit: replace(fit, centers=centers))


def nystrom_cost(size: Size) -> Cost:
    rows = size.rows
    centers = size.centers
    seconds = kernel_seconds(2 * rows * centers, size.features) + (rows + 3 * centers) * centers**2 / FLOPS
    return Cost(seconds, 8 * centers * (4 * centers + 4 * BLOCK_ROWS))


def choose_centers(problem: Problem, plan: Plan, monitor: Monitor) -> Floats:
    """Return centres from k-means on a sample (Lloyd, 1982), which cover the data more evenly than random rows."""
    wanted = plan.centers
    sample = problem.X[problem.order[: 12 * wanted]]
    is_distinct = first_copies(sample, np.zeros(len(sample))) == np.arange(len(sample))
    centers: Floats = sample[is_distinct][:wanted]
    if len(centers) < wanted or len(sample) <= wanted:  # Every distinct row is a centre already.
        return centers
    for _ in range(K_MEANS_ROUNDS):
        monitor.progress(0, "Choosing centres")
        _, owner = Neighbours(centers, plan.kernel.scales).nearest(sample, monitor=monitor)
        offsets = np.zeros_like(centers)
        np.add.at(offsets, owner, sample - centers[owner])
        centers = centers + offsets / np.bincount(owner, minlength=wanted).clip(1)[:, None]
    return centers


class _NormalEquations:
    """(ΦᵀΦ + ridge R) a = Φᵀ y, summed over blocks of rows. `features` gives Φ, `combine` Φ a, and `penalty` is R."""

    def __init__(
        self,
        problem: Problem,
        plan: Plan,
        features: Callable[[Floats], Floats],
        combine: Callable[[Floats, Floats], Floats],
        penalty: Floats,
    ) -> None:
        self.combine = combine
        self.problem = problem
        self.plan = plan
        self.features = features
        self.penalty = penalty
        self.size = len(penalty)
        self.order = problem.order
        # Sums are taken about a rough mean, so that centring them later does not cancel.
        sample = features(problem.X[self.order[:1000]])
        self.feature_mean = sample.mean(axis=0) if plan.intercept else np.zeros(self.size)
        self.mean = float(problem.y.mean()) if plan.intercept else 0.0
        self.gram = np.zeros((self.size + 2, self.size + 2))  # This is the Gram matrix of [Φ, 1, y].
        self.done = 0

    def stream(self, monitor: Monitor, as_solution: Callable[[Solution], Solution]) -> Solution:
        count = len(self.order)
        recorder = Recorder(History())
        stops = row_counts(count)
        if self.size > 300:  # Each point of the curves costs a factorisation, so only every third is kept.
            stops = [stop for stop in stops[::-3][::-1] if stop >= min(2 * self.size, count / 20) or self.size < 1000]
        checkpoint = None
        unheld = count - self.problem.held
        stops = sorted({*stops, unheld})
        try:
            for start, stop in zip([0, *stops], stops, strict=False):
                for batch in spans(stop, BLOCK_ROWS * max(1, 200 // self.size), start):
                    self._add(batch)
                    self.done = batch.stop
                    monitor.progress(self.done / count, f"Row {self.done:,} of {count:,}")
                if stop < count and (monitor.wants_curves or stop == unheld):
                    with suppress(np.linalg.LinAlgError):
                        so_far = as_solution(self._solve(recorder, monitor, monitor.wants_curves))
                        if stop == unheld:
                            checkpoint = so_far
                        if monitor.wants_curves:
                            self.problem.show(so_far)
        except Stopped:
            if self.done < 2:
                raise
        try:
            solution = as_solution(self._solve(recorder, Monitor(), monitor.wants_curves))
        except np.linalg.LinAlgError:
            raise singular(self.plan.ridge) from None
        return replace(solution, checkpoint=solution if self.done <= unheld < count else checkpoint)

    def _add(self, rows: slice) -> None:
        chosen = self.order[rows]
        block = np.empty((len(chosen), self.size + 2))
        np.subtract(self.features(self.problem.X[chosen]), self.feature_mean, out=block[:, :-2])
        block[:, -2] = 1
        block[:, -1] = self.problem.y[chosen] - self.mean
        add_in_strips(self.gram, block)

    def _solve(self, recorder: Recorder, monitor: Monitor, wants_curves: bool) -> Solution:
        done = self.done
        size = self.size
        sums, moments = self.gram[size:]
        centre = sums[:size] / done if self.plan.intercept else np.zeros(size)
        target_centre = moments[size] / done if self.plan.intercept else 0.0
        factor = self._factor(centre, done, monitor)
        weights = factor.solve(moments[:size] - done * centre * target_centre)
        centre += self.feature_mean
        bias = float(self.mean + target_centre - centre @ weights)
        rows = self.order[: min(done, SAMPLE_ROWS if wants_curves else 1)]
        fitted = self.combine(self.problem.X[rows], weights) + bias
        watched = self.combine(self.problem.X_watched, weights) + bias
        recorder.add(self.problem.curve_points(done, fitted[None], rows, watched[None]))
        known = self.problem.spread_out(rows, fitted, np.nan)
        complete = done == len(self.order)
        return Solution(weights, bias, recorder.history(), fitted=known, watched=watched, complete=complete)

    def _factor(self, centre: Floats, done: int, monitor: Monitor) -> GrowingCholesky:
        """Return the Cholesky factor, with the least jitter that works.

        For collinear columns, that picks one of the equally good fits.
        """

        def fill(jitter: float, rows: slice, out: Floats) -> None:
            np.multiply(self.penalty[rows, : rows.stop], self.plan.ridge, out=out)
            out += self.gram[rows, : rows.stop]
            diagonal = out[:, rows].diagonal().copy()
            out -= done * np.outer(centre[rows], centre[: rows.stop])
            out[:, rows][np.diag_indices(len(out))] += np.where(diagonal == 0, 1, jitter * diagonal)

        if float(np.abs(self.penalty).max()) * self.plan.ridge > 1e305:
            raise KrrError(f"A ridge of {self.plan.ridge:g} is too large to compute with. Lower it.", "ridge")
        for jitter in (2e-15, 1e-13, 1e-11, 1e-9):
            factor = GrowingCholesky(blocks_of(self.size), np.float64)
            with suppress(np.linalg.LinAlgError):
                list(factor.grow(partial(fill, jitter), monitor))
                return factor
        raise np.linalg.LinAlgError
