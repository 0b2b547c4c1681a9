"""Reasons to trust a model, or not to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from krr_gui.core import pipeline
from krr_gui.core.analysis import stress
from krr_gui.core.analysis.importance import Importance, importances
from krr_gui.core.analysis.stress import Jump
from krr_gui.core.dataset import Dataset
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.numerics.parallel import one_blas_thread
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats, Indices
from krr_gui.core.uncertainty.intervals import Validation
from krr_gui.core.validation.samples import distinct_sample

MOST_WORST_ROWS = 30
SIMILAR_ROWS = 3
MOST_CHECKED_ROWS = 20_000  # The coverage of the intervals is checked on at most this many rows.


@dataclass(frozen=True)
class Miss:
    """One of the worst-predicted rows."""

    place: int
    test: bool
    actual: float
    predicted: float
    outside: bool
    similar: tuple[int, ...]  # These are training rows, nearest first.


@dataclass(frozen=True, eq=False, kw_only=True)
class Diagnosis:
    """The findings on one model. Its baselines are validated as it is. Slower parts are None until they are ready."""

    result: TrainingResult
    validation: Validation
    left_out: Floats  # Each training row has its residual, or NaN if it was not held out.
    worst: tuple[Miss, ...]
    mean_rmse: float
    linear_rmse: float
    usual_rmse: float = math.inf  # This is the RMSE of the default gamma and ridge, on a sample.
    jumps: tuple[Jump, ...] | None = None
    importance: tuple[Importance, ...] | None = None


@dataclass(frozen=True)
class Coverage:
    level: float
    share: float
    width: float  # This is the median width.
    outside: int
    rows: int
    units: float  # The rows are worth about this many independent ones.
    missed: tuple[int, ...]


def diagnose(result: TrainingResult, sharing: Mapping[str, Indices], monitor: Monitor) -> Diagnosis:
    """Return the diagnosis, publishing it as it grows. `sharing` labels the rows by each possible group column."""
    dataset = result.dataset
    settings = result.model.settings
    quiet = Quiet(monitor)
    usual = Settings(preprocess=settings.preprocess, folds=settings.folds, seed=settings.seed)

    def validated(rows: Dataset, **changes: Any) -> float:
        _, checks = pipeline.fit_with_checks(rows, usual.but(**changes), quiet)
        monitor.check()
        return checks.validation(quiet).rmse

    with one_blas_thread():
        held = result.checks.held_out(quiet)
        left_out = np.full(len(dataset.y), np.nan)
        left_out[held.rows] = held.residuals
        found = Diagnosis(
            result=result,
            validation=result.checks.validation(quiet),
            left_out=left_out,
            worst=_worst_rows(result, left_out, quiet),
            mean_rmse=validated(dataset, kernel="linear", ridge=1.0, scales=(0,) * len(dataset.inputs)),
            linear_rmse=validated(dataset, kernel="linear"),
        )
        monitor.publish(found)
        sample = np.sort(distinct_sample(dataset, stress.MOST_ROWS, settings.seed))
        usual_rmse = validated(dataset.divided(sample, sample[:0]), folds=None)
        found = replace(found, usual_rmse=usual_rmse, jumps=tuple(stress.jumps(dataset, result.model, sharing, quiet)))
        monitor.publish(found)
        return replace(found, importance=importances(dataset, result.model, quiet))


def coverage(result: TrainingResult, level: float, monitor: Monitor) -> Coverage | None:
    dataset = result.dataset
    rows = np.arange(0, len(dataset.y_test), 1 + len(dataset.y_test) // MOST_CHECKED_ROWS)
    if not len(rows) or dataset.target.is_binary:
        return None
    actual = dataset.y_test[rows]
    forecast = result.model.forecast(dataset.X_test[rows], level, monitor)
    missed = rows[(actual < forecast.low) | (forecast.high < actual)]
    return Coverage(
        level=level,
        share=1 - len(missed) / len(rows),
        width=float(np.median(forecast.high - forecast.low)),
        outside=int(forecast.outside.sum()),
        rows=len(rows),
        units=min(len(rows), 25) if not dataset.scheme.is_independent else len(rows),
        missed=tuple(missed.tolist()),
    )


def _worst_rows(result: TrainingResult, left_out: Floats, monitor: Monitor) -> tuple[Miss, ...]:
    dataset = result.dataset
    model = result.model
    residuals = np.concatenate([left_out, dataset.y_test - result.predicted])
    sizes = np.nan_to_num(np.abs(residuals), nan=-1)
    worst: Indices = np.argpartition(-sizes, min(MOST_WORST_ROWS, len(sizes) - 1))[:MOST_WORST_ROWS]
    features = dataset.prepared(model.settings.preparing)[1]
    centre = features.mean(axis=0)
    stretch = model.kernel.scaled(np.ones(features.shape[1]))
    points = (features - centre) * stretch
    norms = np.einsum("ij,ij->i", points, points)
    misses = []
    for index in sorted((index for index in worst.tolist() if sizes[index] >= 0), key=lambda index: -sizes[index]):
        monitor.check()
        test = index >= len(left_out)
        place = index - len(left_out) if test else index
        row = (dataset.X_test if test else dataset.X)[[place]]
        actual = float((dataset.y_test if test else dataset.y)[place])
        distances = norms - 2 * (points @ ((model.preparation.apply(row)[0] - centre) * stretch))
        nearest = np.argpartition(distances, min(SIMILAR_ROWS + 1, len(distances) - 1))[: SIMILAR_ROWS + 1]
        nearest = nearest[np.argsort(distances[nearest])]
        similar = [other for other in nearest.tolist() if test or other != place][:SIMILAR_ROWS]
        outside = test and bool(model.forecast(row, monitor=monitor).outside[0])
        misses.append(Miss(place, test, actual, actual - float(residuals[index]), outside, tuple(similar)))
    return tuple(misses)
