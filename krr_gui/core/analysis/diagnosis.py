"""Reasons to trust a model, or not to."""

from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core import pipeline
from krr_gui.core.metrics import correlations
from krr_gui.core.model import TrainedModel
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.numerics.parallel import in_order, one_blas_thread
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats, Indices

MOST_WORST_ROWS, SIMILAR_ROWS = 30, 3
MOST_RANKED_INPUTS = 200
MOST_CHECKED_ROWS = 20_000  # for the coverage of the intervals


@dataclass(frozen=True)
class Miss:
    """One of the worst-predicted rows."""

    place: int
    test: bool
    actual: float
    predicted: float
    outside: bool
    similar: tuple[int, ...]  # training rows, nearest first


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The slower parts are None until they are ready."""

    result: TrainingResult
    left_out: Floats  # a residual for each training row, NaN for those that were not in the sample
    held_back: bool  # whether those rows were left out together, and not one at a time
    worst: tuple[Miss, ...]
    mean_rmse: float  # of predicting the training mean
    linear_rmse: float | None = None
    importance: Floats | None = None  # per input: the rise in RMSE when it is shuffled, NaN if it was not tried

    @property
    def left_out_rmse(self) -> float:
        return _rmse(self.left_out)


@dataclass(frozen=True)
class Coverage:
    share: float
    width: float  # the median
    outside: int
    rows: int


def _rmse(residuals: Floats) -> float:
    return float(np.sqrt(np.nanmean(residuals**2)))


def diagnose(result: TrainingResult, monitor: Monitor) -> Diagnosis:
    """Baselines are judged on the test rows if there are any, and otherwise by leave-one-out."""
    dataset, quiet = result.dataset, Quiet(monitor)
    with one_blas_thread():
        held = result.checks.held_out(quiet)
        left_out = np.full(len(dataset.y), np.nan)
        left_out[held.rows] = held.residuals
        tested, count = len(dataset.y_test) > 0, len(dataset.y)
        mean_errors = (
            dataset.y_test - dataset.y.mean() if tested else (dataset.y - dataset.y.mean()) * count / (count - 1)
        )
        found = Diagnosis(result, left_out, held.together, _worst_rows(result, left_out, quiet), _rmse(mean_errors))
        monitor.publish(found)
        linear = pipeline.train(dataset, Settings(kernel="linear", preprocess=result.model.settings.preprocess), quiet)
        monitor.check()
        found = replace(
            found, linear_rmse=linear.test.rmse if linear.test else _rmse(linear.checks.held_out(quiet).residuals)
        )
        monitor.publish(found)
        X, y = (dataset.X_test, dataset.y_test) if len(dataset.y_test) >= 10 else (dataset.X, dataset.y)
        return replace(found, importance=_importance(result.model, X, y, quiet))


def coverage(result: TrainingResult, level: float, monitor: Monitor) -> Coverage | None:
    rows = slice(None, None, 1 + len(result.dataset.y_test) // MOST_CHECKED_ROWS)
    actual = result.dataset.y_test[rows]
    forecast = result.model.forecast(result.dataset.X_test[rows], level, monitor)
    if (share := forecast.coverage(actual)) is None:
        return None
    return Coverage(share, float(np.median(forecast.high - forecast.low)), int(forecast.outside.sum()), len(actual))


def _worst_rows(result: TrainingResult, left_out: Floats, monitor: Monitor) -> tuple[Miss, ...]:
    dataset, model = result.dataset, result.model
    residuals = np.concatenate([left_out, dataset.y_test - result.predicted])
    sizes = np.nan_to_num(np.abs(residuals), nan=-1)
    worst: Indices = np.argpartition(-sizes, min(MOST_WORST_ROWS, len(sizes) - 1))[:MOST_WORST_ROWS]
    features = dataset.prepared(model.settings.preprocess)[1]
    centre, stretch = features.mean(axis=0), model.kernel.scaled(np.ones(features.shape[1]))
    points = (features - centre) * stretch
    norms = np.einsum("ij,ij->i", points, points)
    misses = []
    for index in sorted((index for index in worst.tolist() if sizes[index] >= 0), key=lambda index: -sizes[index]):
        monitor.check()
        test = index >= len(left_out)
        place = index - len(left_out) if test else index
        row, actual = (
            (dataset.X_test if test else dataset.X)[[place]],
            float((dataset.y_test if test else dataset.y)[place]),
        )
        distances = norms - 2 * (points @ ((model.preparation.apply(row)[0] - centre) * stretch))
        nearest = np.argpartition(distances, min(SIMILAR_ROWS + 1, len(distances) - 1))[: SIMILAR_ROWS + 1]
        similar = [other for other in nearest[np.argsort(distances[nearest])].tolist() if test or other != place][
            :SIMILAR_ROWS
        ]
        outside = test and bool(model.forecast(row, monitor=monitor).outside[0])
        misses.append(Miss(place, test, actual, actual - float(residuals[index]), outside, tuple(similar)))
    return tuple(misses)


def _importance(model: TrainedModel, X: Floats, y: Floats, monitor: Monitor) -> Floats:
    """Of very many inputs, only those that go most closely with the predictions are tried."""
    tried = min(X.shape[1], MOST_RANKED_INPUTS)
    work_per_row = tried * (len(model.terms()[1]) + 30) * (1 + model.centers.shape[1] / 80)
    random = np.random.default_rng(0)
    rows = np.resize(random.permutation(len(y)), int(np.clip(2e8 / work_per_row, 30, 1500)))  # small sets are repeated
    X, y = X[rows], y[rows]
    predicted = model.predict(X, monitor)
    closeness = np.abs(correlations(X, predicted))
    columns, shuffle = np.argsort(-closeness)[:tried].tolist(), random.permutation(len(y))

    def rise(column: int) -> float:
        shuffled = X.copy()
        shuffled[:, column] = X[shuffle, column]
        return _rmse(model.predict(shuffled, monitor) - y) - _rmse(predicted - y)

    importance = np.full(X.shape[1], np.nan)
    importance[columns] = list(in_order(rise, columns))
    return importance
