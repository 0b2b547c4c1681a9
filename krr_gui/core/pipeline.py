"""From a dataset and settings to a model and its errors. The window, the command line and Python all train here."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from krr_gui.core import cost
from krr_gui.core.dataset import Dataset
from krr_gui.core.defaults import choose_gamma, choose_ridge, choose_solver
from krr_gui.core.history import History
from krr_gui.core.kernels.basis import Basis
from krr_gui.core.kernels.neighbours import first_copies
from krr_gui.core.metrics import Scores, score
from krr_gui.core.model import TrainedModel
from krr_gui.core.monitor import UNWATCHED, Monitor, Quiet
from krr_gui.core.numerics.parallel import one_blas_thread
from krr_gui.core.preparation import Input
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.dual import solve_dual
from krr_gui.core.solvers.problem import LeftOut, Problem, Solution
from krr_gui.core.solvers.sgd import Replay, solve_sgd
from krr_gui.core.solvers.streamed import solve_nystrom, solve_primal
from krr_gui.core.types import Floats, Indices
from krr_gui.core.validation.intervals import Calibration, calibrate, without_copies

Solver = Callable[[Problem, Settings, Monitor], Solution]
MOST_WATCHED_ROWS = 1000


@dataclass(frozen=True, eq=False)
class TrainingResult:
    """A model with its record. While a run is under way, predictions that are not known yet are NaN."""

    dataset: Dataset
    model: TrainedModel
    history: History
    fitted: Floats
    predicted: Floats
    train: Scores | None
    test: Scores | None
    seconds: float
    complete: bool
    checks: "HeldOutChecks"
    kernel_scale: float


def resolve(dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED) -> Settings:
    """The settings with every open choice made. Refuses a fit that would not fit in memory."""
    rows, features = dataset.shape
    settings = choose_solver(settings, rows, features)
    remedy = "Use fewer centres." if settings.solver == "nystrom" else "Use the Nystrom solver, or fewer rows."
    cost.require_memory(cost.estimate(settings, rows, features).memory, f"This fit of {rows:,} rows", remedy)
    return choose_ridge(dataset, choose_gamma(dataset, settings), monitor)


def fit(dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED) -> TrainedModel:
    """Just the model."""
    with one_blas_thread():
        training = Training(dataset, resolve(dataset, settings, monitor), monitor)
        return training.result(training.solve()).model


def train(
    dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED, solver: Solver | None = None
) -> TrainingResult:
    """The model with its predictions and errors. A stop keeps the model so far, if there is one."""
    started = time.perf_counter() - monitor.waited
    with one_blas_thread():
        training = Training(dataset, resolve(dataset, settings, monitor), monitor, started)
        solution = training.solve(solver)
        return training.result(solution, predict_all=True)


def continue_sgd(earlier: TrainingResult, settings: Settings, monitor: Monitor) -> TrainingResult:
    """Carry on from an SGD run up to `settings.epochs`, as if it had never ended."""
    model = earlier.model
    start = Solution(model.settings, model.centers, model.weights, model.bias, earlier.history)
    result = train(earlier.dataset, settings, monitor, partial(solve_sgd, start=start))
    return replace(result, seconds=result.seconds + earlier.seconds)


def warm_up(monitor: Monitor) -> None:
    """Tiny jobs that import scipy, and load or compile the numba loops."""
    time.sleep(0.3)  # the first table is being read, and is wanted sooner
    X = np.arange(4.0)[:, None]
    for solver in ("closed-form", "sgd"):
        monitor.check()
        fit(Dataset((Input("x"),), "y", X, X[:, 0], X[:0], X[:0, 0]), Settings(solver=solver, epochs=1))
    Basis(Settings(gamma=1), X, rows=10**9).matrix(X)


class Training:
    """One dataset prepared for resolved settings, and the way from a solver's answer to a `Result`."""

    def __init__(self, dataset: Dataset, settings: Settings, monitor: Monitor, started: float | None = None) -> None:
        self.dataset, self.settings, self.monitor = dataset, settings, monitor
        self.started = started or time.perf_counter() - monitor.waited
        self.preparation, X = dataset.prepared(settings.preprocess)
        most = min(MOST_WATCHED_ROWS, max(30, 4_000_000 // (settings.centers or len(X))))
        if settings.form == "primal":
            most = MOST_WATCHED_ROWS
        elif settings.solver == "closed-form":  # its curves have few points, so each can afford more rows
            most = min(2 * MOST_WATCHED_ROWS, cost.WATCHED_ENTRIES // len(X))
        count = min(len(dataset.y_test), most) if monitor.wants_curves else 0
        self.watched: Indices = np.linspace(0, len(dataset.y_test) - 1, count).round().astype(int)
        self.problem = Problem(
            X,
            dataset.y,
            self.preparation.feature_scales(settings.scales),
            self.preparation.apply(dataset.X_test[self.watched]),
            dataset.y_test[self.watched],
            lambda solution: monitor.publish(self.result(solution)),
        )

    def solve(self, solver: Solver | None = None) -> Solution:
        closed_form: Solver = solve_primal if self.settings.form == "primal" else solve_dual
        solvers: dict[str | None, Solver] = {"sgd": solve_sgd, "nystrom": solve_nystrom}
        return (solver or solvers.get(self.settings.solver, closed_form))(self.problem, self.settings, self.monitor)

    def result(self, solution: Solution, predict_all: bool = False) -> TrainingResult:
        dataset, settings = self.dataset, solution.settings
        slopes, bias = solution.slopes, solution.bias
        if settings.kernel == "linear":
            origin = self.problem.kernel_origin(settings)
            if slopes is None:
                squared_scales = 1 if self.problem.scales is None else self.problem.scales**2
                slopes = solution.weights @ (solution.centers - origin) * squared_scales
            bias -= float(origin @ slopes)
        checks = HeldOutChecks(dataset, solution)
        model = TrainedModel(
            settings,
            self.preparation,
            dataset.target,
            dataset.columns,
            dataset.missing,
            solution.centers,
            solution.weights,
            bias,
            slopes,
            checks.calibration,
        )
        fitted = np.full(len(dataset.y), np.nan) if solution.fitted is None else solution.fitted.copy()
        predicted = np.full(len(dataset.y_test), np.nan)
        if solution.watched is not None:
            predicted[self.watched] = solution.watched
        if predict_all:
            for known, X in ((fitted, dataset.X), (predicted, dataset.X_test)):
                unknown = np.flatnonzero(np.isnan(known))
                if not solution.complete:  # after a stop, a sample answers sooner
                    unknown = unknown[:: 1 + len(unknown) * len(solution.weights) // 30_000_000]
                if len(unknown):
                    known[unknown] = model.predict(X[unknown])
        train_scores, test_scores = score(fitted, dataset.y, settings), score(predicted, dataset.y_test, settings)
        history = solution.history
        if predict_all and solution.complete and len(history.steps) and train_scores:
            # The curves may follow a sample of the rows, but they end on the errors of them all.
            history = replace(history, points=history.points.copy())
            history.points[-1, 1:3] = train_scores.mse, train_scores.accuracy
            if test_scores:
                history.points[-1, 3:] = test_scores.mse, test_scores.accuracy
        seconds = time.perf_counter() - self.monitor.waited - self.started
        return TrainingResult(
            dataset,
            model,
            history,
            fitted,
            predicted,
            train_scores,
            test_scores,
            seconds,
            solution.complete,
            checks,
            solution.kernel_scale,
        )


class HeldOutChecks:
    """A model's residuals on training rows that it was not shown, worked out once and only when wanted."""

    def __init__(self, dataset: Dataset, solution: Solution) -> None:
        self._dataset, self._solution = dataset, replace(solution, fitted=None, watched=None)
        self.from_solver = solution.left_out
        self._left_out: LeftOut | None = None
        self._calibration: Calibration | None = None

    def _problem(self) -> Problem:
        return Training(self._dataset, self._solution.settings, UNWATCHED).problem

    def left_out(self, monitor: Monitor) -> LeftOut:
        if self._left_out is None:
            with one_blas_thread():
                found = self.from_solver or self._refit(Quiet(monitor))
            self._left_out = without_copies(found, first_copies(self._dataset.X, self._dataset.y))
        return self._left_out

    def _refit(self, monitor: Monitor) -> LeftOut:
        dataset, solution = self._dataset, self._solution
        settings = solution.settings
        if settings.solver != "sgd" and solution.complete:
            again: Solution
            if settings.solver == "nystrom" or settings.form == "primal":
                again = Training(dataset, settings, monitor).solve()
            else:
                again = solve_dual(self._problem(), settings, monitor, leave_out_all=len(dataset.y) <= cost.SMALL_ROWS)
            monitor.check()
            if again.left_out:
                return again.left_out
        # With no formula to use, as for SGD, train again with rows held back: five folds, or one if they are large.
        used = np.count_nonzero(solution.weights) if settings.solver != "sgd" else len(dataset.y)
        rows = dataset.distinct_sample(max(3, min(int(used), cost.SMALL_ROWS)), settings.seed)
        if len(rows) < 3:
            return LeftOut(rows, dataset.y[rows] - dataset.y[rows][::-1], np.zeros(len(rows)))
        folds = np.array_split(rows, min(5, len(rows)))[: 5 if len(rows) <= 1000 else 1]
        residuals = []
        for fold in folds:
            part = dataset.divided(np.setdiff1d(rows, fold), fold)
            model = fit(part, replace(settings, **solution.history.first_values()), Replay(monitor, solution.history))
            monitor.check()
            residuals.append(part.y_test - model.predict(part.X_test))
        return LeftOut(np.concatenate(folds), np.concatenate(residuals), np.zeros(sum(map(len, folds))))

    def calibration(self, monitor: Monitor) -> Calibration:
        if self._calibration is None:
            self._calibration = calibrate(self._problem(), self._solution, self.left_out(monitor))
        return self._calibration
