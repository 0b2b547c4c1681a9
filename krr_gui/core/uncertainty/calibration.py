"""Fitting a model's intervals to its held-out residuals.

`intervals.py` describes the method, and docs/mathematics.md gives the formula.
"""

import math
from dataclasses import replace

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.kernels.neighbours import Neighbours
from krr_gui.core.model import KernelModel
from krr_gui.core.monitor import Monitor
from krr_gui.core.types import Floats, Indices
from krr_gui.core.uncertainty.gaps import gap_spreads
from krr_gui.core.uncertainty.intervals import Calibration, Horizon, Situation
from krr_gui.core.uncertainty.noise import Trend, fit_trends
from krr_gui.core.uncertainty.residuals import HeldOut

MOST_LANDMARKS = 3000
MANY_ROWS = 40  # A target that is never negative in this many is taken never to be.
FORECAST_ALLOWANCE = 1.35  # The few windows of a record's past understate what its future can do.
NORMAL_90 = 1.645  # 90% of a normal distribution lies within this many standard deviations.


def calibrate(dataset: Dataset, model: KernelModel, held: HeldOut, monitor: Monitor) -> Calibration:
    kernel = model.kernel
    X = dataset.X[held.rows]
    actual = dataset.y[held.rows]
    never_negative = len(dataset.y) >= MANY_ROWS and dataset.y.min() >= 0
    prediction = actual - held.residuals
    residuals = model.settings.optimism * (actual - prediction.clip(0) if never_negative else held.residuals)
    landmarks, distances = _distances(dataset, model, held.rows)
    gaps = gap_spreads(model, X, landmarks, monitor)
    ahead = np.zeros(len(X)) if held.ahead is None else held.ahead
    rows = Situation(prediction, model.preparation.filled(X), distances, gaps, ahead)
    radius = math.sqrt(dataset.variances(model.settings.preparing, kernel.scales).sum()) or 1.0
    length = min(radius, kernel.length())
    reach = float(np.quantile(distances, 0.99))
    horizon = _horizon(dataset, residuals, ahead)
    standardised = residuals / horizon.factor(ahead) if horizon else residuals
    # Gaps have a term of their own, so rows with gaps are left out of the trends unless they are the majority.
    usable = gaps == 0 if np.mean(gaps == 0) > 0.5 else slice(None)
    clustering = held.clustering(np.abs(standardised))
    is_category = model.preparation.is_category
    trends = fit_trends(standardised[usable], prediction[usable], rows.X[usable], is_category, clustering)
    found = Calibration(
        validation=held.validation(model.settings.optimism),
        landmarks=landmarks,
        scores=residuals,
        reach=reach,
        steepness=float(dataset.y.std()) / max(length, reach),
        far=max(1.5 * reach, 0.15 * radius),
        margins=_margins(dataset.X),
        trends=tuple(trends),
        horizon=horizon,
        never_negative=bool(never_negative),
    )
    scores = _scores(residuals, found.spreads(rows))
    for _ in range(3):  # The scores and the weight of the gaps depend on each other, so iterate.
        typical = max(float(np.quantile(scores[usable], 0.9)) / NORMAL_90, 1e-12 * float(dataset.y.std()), 1e-150)
        found = replace(found, gap_weight=1 / typical)
        scores = _scores(residuals, found.spreads(rows))
    allowance = FORECAST_ALLOWANCE if horizon else _allowance(trends, clustering, len(scores))
    return replace(found, scores=np.sort(scores) * allowance)


def _scores(residuals: Floats, spreads: Floats) -> Floats:
    """Return the nonconformity scores: the size of each residual over the spread on its side."""
    return np.asarray(np.abs(residuals) / np.where(residuals < 0, *spreads))


def _allowance(trends: list[Trend], clustering: float, count: int) -> float:
    """The residuals have helped to choose their own spreads, and a few groups are a small sample, however large."""
    parameters = sum(len(trend.knots) for trend in trends) + (1.5 if clustering > 1.5 else 0)
    return 1 + min(0.5, parameters * clustering / count)


def _horizon(dataset: Dataset, residuals: Floats, ahead: Floats) -> Horizon | None:
    """Return how the variance grows ahead in time: linearly for a random walk, or squared for a missed trend."""
    if dataset.time is None or dataset.times is None or not ahead.max() > 0:
        return None
    last = float(dataset.times.max())
    spans = float(ahead.max()) * np.geomspace(2, 0.01, 12)
    options = [Horizon(dataset.time, last, float(span), power) for span in spans for power in (1.0, 2.0)]
    variances = np.array([each.factor(ahead) ** 2 for each in options])
    # This is the normal likelihood, with the common factor of the variances profiled out.
    deviances = np.log((residuals**2 / variances).mean(axis=1) + 1e-300) + np.log(variances).mean(axis=1)
    return options[int(deviances.argmin())]


def _distances(dataset: Dataset, model: KernelModel, rows: Indices) -> tuple[Indices, Floats]:
    """Return the landmarks, and each row's distance to the nearest that was not held out with it."""
    own_rows = not model.settings.method.approximate
    landmarks = np.unique(dataset.copies) if own_rows else np.arange(len(model.centers))
    landmarks = landmarks[:: math.ceil(len(landmarks) / MOST_LANDMARKS)]
    neighbours = Neighbours(model.centers[landmarks], model.distance_scales(dataset.time))
    features = model.preparation.apply(dataset.X[rows])
    if own_rows:
        units = dataset.scheme.units(dataset.copies)
        labels = units[rows], units[landmarks]
    else:
        distances, nearest = neighbours.nearest(features)
        labels = np.where(distances < 1e-6 * neighbours.radius, nearest, -1), landmarks
    return landmarks, np.nan_to_num(neighbours.nearest(features, labels)[0], posinf=0)


def _margins(X: Floats) -> Floats:
    """Return how far each input may pass its least and its greatest value (2 × inputs): the last few values' range."""
    few = int(np.clip(len(X) // 10, 1, 3))
    ends = [np.sort(np.partition(side, few, axis=0)[: few + 1], axis=0) for side in (X, -X)]  # NaN sorts last.
    return np.nan_to_num([end[few] - end[0] for end in ends])
