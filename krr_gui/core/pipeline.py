"""From a dataset and settings to a model and its errors. The window, the command line and Python all train here."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from krr_gui.core.chances import fit_odds
from krr_gui.core.dataset import Dataset
from krr_gui.core.fitting import Fitting
from krr_gui.core.history import History
from krr_gui.core.kernels.families import RBF
from krr_gui.core.metrics import Scores
from krr_gui.core.monitor import UNWATCHED, Monitor, Quiet, Stopped
from krr_gui.core.numerics.parallel import one_blas_thread
from krr_gui.core.scaling.preparation import Input
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.problem import Progress, Solution
from krr_gui.core.solvers.sgd.solving import solve_sgd
from krr_gui.core.solvers.table import CLOSED_FORM, SGD, Solve
from krr_gui.core.target import Target
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats
from krr_gui.core.uncertainty.checks import HeldOutChecks
from krr_gui.core.uncertainty.residuals import from_checkpoint


@dataclass(frozen=True, eq=False, kw_only=True)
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
    checks: HeldOutChecks
    progress: Progress | None  # Only SGD has this.

    @property
    def kernel_scale(self) -> float:
        """SGD's max K_ii."""
        return self.progress.kernel_scale if self.progress else 1.0

    @property
    def can_be_repeated(self) -> bool:
        """Whether it ran to its end, or at least to the end of an epoch."""
        return self.complete or (self.progress is not None and not self.progress.visited)

    @property
    def epochs(self) -> int:
        return self.progress.epochs_begun if self.progress else 0


def fit(dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED) -> TrainedModel:
    """Return the model alone, without its curves and errors."""
    return fit_with_checks(dataset, settings, monitor)[0]


def fit_with_checks(dataset: Dataset, settings: Settings, monitor: Monitor) -> tuple[TrainedModel, HeldOutChecks]:
    with one_blas_thread():
        fitting = Fitting(dataset, settings, monitor)
        return _checked(fitting, fitting.solve(), final=True)


def train(
    dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED, solver: Solve | None = None
) -> TrainingResult:
    """Return the model with its predictions and errors. A stop keeps the model so far, if there is one."""
    started = time.perf_counter() - monitor.waited
    with one_blas_thread():
        fitting = Fitting(dataset, settings, monitor)
        solution = fitting.solve(lambda so_far: monitor.publish(_result(fitting, so_far, started)), solver)
        return _result(fitting, solution, started, final=True)


def continue_sgd(earlier: TrainingResult, settings: Settings, monitor: Monitor) -> TrainingResult:
    """Carry on from an SGD run up to `settings.epochs`, as if it had never ended."""
    model = earlier.model
    start = Solution(model.weights, model.bias, earlier.history, progress=earlier.progress)
    result = train(earlier.dataset, settings, monitor, partial(solve_sgd, start=start))
    return replace(result, seconds=result.seconds + earlier.seconds)


def warm_up(monitor: Monitor) -> None:
    """Run tiny jobs that import scipy, and load or compile the numba loops."""
    time.sleep(0.3)  # the first table is being read, and is wanted sooner
    X = np.arange(4.0)[:, None]
    for solver in (CLOSED_FORM, SGD):
        monitor.check()
        fit(Dataset((Input("x"),), Target("y"), X, X[:, 0], X[:0], X[:0, 0]), Settings(solver=solver, epochs=1))
    for single in (False, True):
        monitor.check()
        RBF().basis(X, rows=10**9).times(X[:, 0], single=single)


def _checked(fitting: Fitting, solution: Solution, final: bool) -> tuple[TrainedModel, HeldOutChecks]:
    model = fitting.model(solution)
    from_solver = None
    if solution.checkpoint and not fitting.settings.folds:
        from_solver = partial(from_checkpoint, fitting.model(solution.checkpoint), fitting.dataset, fitting.order)
    checks = HeldOutChecks(fitting.dataset, model, solution.history, solution.complete, from_solver)
    if model.target.is_binary and final and solution.complete:
        with suppress(Stopped):  # Until its odds are fitted, a model takes its score for the chance.
            held = checks.held_out(fitting.monitor)
            actual = fitting.dataset.y[held.rows]
            model = replace(model, target=replace(model.target, odds=fit_odds(actual - held.residuals, actual)))
    return TrainedModel.of(model, checks.calibration), checks


def _result(fitting: Fitting, solution: Solution, started: float, final: bool = False) -> TrainingResult:
    dataset = fitting.dataset
    history = solution.history
    model, checks = _checked(fitting, solution, final)
    target = model.target
    fitted = np.full(len(dataset.y), np.nan) if solution.fitted is None else target.decode(solution.fitted).copy()
    predicted = np.full(len(dataset.y_test), np.nan)
    if solution.watched is not None:
        predicted[fitting.watched] = target.decode(solution.watched)
    if final:
        _fill_in(fitted, dataset.X, model, solution.complete, fitting.monitor)
        _fill_in(predicted, dataset.X_test, model, solution.complete, fitting.monitor)
    train_scores = target.score(fitted, dataset.y)
    test_scores = target.score(predicted, dataset.y_test)
    if final and solution.complete and len(history.steps) and train_scores:
        # The curves may follow a large sample, or be rounded to float32, but they end on the very errors.
        history = replace(history, points=history.points.copy())
        history.points[-1, 1:3] = train_scores.mse, train_scores.accuracy
        if test_scores:
            history.points[-1, 3:] = test_scores.mse, test_scores.accuracy
    return TrainingResult(
        dataset=dataset,
        model=model,
        history=history,
        fitted=fitted,
        predicted=predicted,
        train=train_scores,
        test=test_scores,
        seconds=time.perf_counter() - fitting.monitor.waited - started,
        complete=solution.complete,
        checks=checks,
        progress=solution.progress,
    )


def _fill_in(predictions: Floats, X: Floats, model: TrainedModel, complete: bool, monitor: Monitor) -> None:
    unknown = np.flatnonzero(np.isnan(predictions))
    if complete and len(unknown):
        with suppress(Stopped):
            predictions[unknown] = model.predict(X[unknown], Quiet(monitor))
            return
    unknown = unknown[:: 1 + len(unknown) * len(model.weights) // 30_000_000]  # after a stop, a sample answers sooner
    if len(unknown):
        predictions[unknown] = model.predict(X[unknown])
