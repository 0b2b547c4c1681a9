"""A model as a filter: the kernel's eigenvectors, and the share of the target that the model keeps along each.

The closed form's shares are the Tikhonov filter factors λ / (λ + ridge).
"""

from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.history import Rates
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import one_blas_thread
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.scaling.transform import Transform
from krr_gui.core.solvers.sgd.rows import START_SHARE
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats, Indices

MOST_ROWS = 600
LEAST_TARGET = 0.002  # Along a direction with less of the target than this, a measured share is mostly rounding.
ROUNDING = 1e-13  # An eigenvalue below this share of the largest is only rounding error.


@dataclass(frozen=True, eq=False)
class Directions:
    """The eigenvectors of the training rows' kernel, centred if there is an intercept, with the strongest first."""

    made_from: object
    rows: Indices
    values: Floats  # Those of a sample are scaled up to stand for all the rows.
    vectors: Floats
    means: Floats  # These are the means of the kernel's columns, before centring.


@dataclass(frozen=True, eq=False)
class Filter:
    result: TrainingResult
    directions: Directions
    settled: Floats  # The closed form keeps these shares.
    expected: Floats  # This model should keep these.
    measured: Floats  # This is NaN where there is nothing to measure.

    @property
    def is_sampled(self) -> bool:
        return len(self.directions.rows) < len(self.result.dataset.y)

    @property
    def parameters(self) -> float:
        """The effective degrees of freedom: the trace of the map from targets to predictions."""
        return float(self.expected.sum()) + (1 if self.result.model.settings.intercept else 0)


def some_rows(dataset: Dataset, most: int) -> Indices:
    return np.sort(np.random.default_rng(0).permutation(len(dataset.y))[:most])


def _directions(result: TrainingResult, earlier: Directions | None) -> Directions:
    dataset = result.dataset
    settings = result.model.settings
    made_from = (dataset, settings.intercept, settings.of_kernel)
    if earlier and earlier.made_from == made_from:
        return earlier
    rows = some_rows(dataset, MOST_ROWS)
    X = dataset.prepared(settings.preparing)[1][rows]
    matrix = result.model.kernel.basis(X).matrix(X)
    means = matrix.mean(axis=0) if settings.intercept else np.zeros(len(rows))
    values, vectors = np.linalg.eigh(matrix - means - means[:, None] + means.mean())
    values = values[::-1] * len(dataset.y) / len(rows)
    vectors = vectors[:, ::-1]
    # A direction has no sign of its own. Following the target keeps its wave from flipping as gamma moves.
    vectors = vectors * np.where(dataset.y[rows] @ vectors < 0, -1, 1)
    return Directions(made_from, rows, np.where(values > ROUNDING * values[0], values, 0), vectors, means)


def _fitted_scale(result: TrainingResult) -> Floats:
    return result.model.target.encode(result.dataset.y)


def _on_fitted_scale(model: TrainedModel) -> TrainedModel:
    return replace(model, target=replace(model.target, transform=Transform()))


def _filter_factors(values: Floats, ridge: float) -> Floats:
    return np.asarray(values / np.maximum(values + ridge, 1e-300))


def _sgd_filter_factors(values: Floats, result: TrainingResult) -> Floats:
    """Return the shares after SGD. Each nears the closed form's at its own pace, which changes with the rates."""
    settings = result.model.settings
    marks = result.history.marks
    rates = settings.rates._replace(**result.history.first_values())
    shares = 0 * values
    epoch = 0

    def after(epochs: int, rates: Rates) -> Floats:
        step = rates.learning_rate / result.kernel_scale
        goal = _filter_factors(values, rates.decay / step)
        return np.asarray(goal + (shares - goal) * np.exp(-epochs * (step * values + rates.decay)))

    for mark in marks:
        shares = after(mark.epoch - epoch, rates)
        epoch = mark.epoch
        rates = rates._replace(**{mark.name: mark.new})
    return after(result.epochs - epoch, rates)


def _left_of_the_start(result: TrainingResult, values: Floats, settled: Floats, expected: Floats) -> Floats:
    """Return about how much the random starting weights still add along each direction. They fade as it is learned."""
    spread = START_SHARE / 3**0.5 * np.abs(_fitted_scale(result)).max() / result.kernel_scale
    return np.asarray(spread * values * np.abs(1 - expected / np.maximum(settled, 1e-300)))


def filter_of(result: TrainingResult, earlier: Filter | None, monitor: Monitor) -> Filter:
    """Return the model's filter. `earlier` saves the eigendecomposition while only the ridge or the epoch changes."""
    dataset = result.dataset
    model = result.model
    with one_blas_thread():
        directions = _directions(result, earlier.directions if earlier else None)
    settled = _filter_factors(directions.values, model.settings.ridge or 0)
    expected = _sgd_filter_factors(directions.values, result) if model.settings.batch == 1 else settled
    measured = np.full(len(settled), np.nan)
    if len(directions.rows) == len(dataset.y):  # A sample's directions are not those that the model was fitted along.
        y = _fitted_scale(result)
        fitted = result.fitted
        if np.isnan(fitted).any() or model.target.is_transformed or (model.settings.non_negative and not fitted.all()):
            fitted = _on_fitted_scale(model).predict(dataset.X, monitor)
        target, kept = (np.array([y, fitted]) - (y.mean() if model.settings.intercept else 0)) @ directions.vectors
        holds_target = np.abs(target) > LEAST_TARGET * np.linalg.norm(target)
        if model.settings.batch == 1:
            holds_target &= np.abs(target) > 4 * _left_of_the_start(result, directions.values, settled, expected)
        measured[holds_target] = kept[holds_target] / target[holds_target]
    return Filter(result, directions, settled, expected, measured)


def wave(found: Filter, direction: int) -> TrainedModel | None:
    """Return a model that takes this eigenvector's values on the rows, as tall as the target and about its mean."""
    directions = found.directions
    dataset = found.result.dataset
    model = found.result.model
    value = directions.values[direction] * len(directions.rows) / len(dataset.y)
    if not value:
        return None
    vector = directions.vectors[:, direction]
    weights = vector / np.abs(vector).max() * np.ptp(dataset.y) / 2 / value
    centers = dataset.prepared(model.settings.preparing)[1][directions.rows]
    bias = float(dataset.y.mean() - directions.means @ weights)
    slopes = model.kernel.slopes(centers, weights)
    return replace(_on_fitted_scale(model), centers=centers, weights=weights, bias=bias, slopes=slopes)
