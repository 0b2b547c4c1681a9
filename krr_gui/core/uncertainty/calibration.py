"""Fitting a model's intervals to its held-out residuals."""

import math
from dataclasses import replace

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.kernels.neighbours import Neighbours
from krr_gui.core.model import KernelModel
from krr_gui.core.monitor import Monitor
from krr_gui.core.types import Floats, Indices
from krr_gui.core.uncertainty.chances import USUAL_ODDS, fit_odds
from krr_gui.core.uncertainty.gaps import gap_spreads
from krr_gui.core.uncertainty.intervals import Calibration, Horizon, Situation
from krr_gui.core.uncertainty.noise import fit_trends
from krr_gui.core.uncertainty.residuals import HeldOut

MOST_LANDMARKS = 3000
MANY_ROWS = 40  # a target that is never negative in this many is taken never to be
FORECAST_ALLOWANCE = 1.35  # the few windows of a record's past understate what its future can do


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
    near = residuals / horizon.factor(ahead) if horizon else residuals
    growths = np.array([0.05, 0.15, 0.5, 1.5, 5]) / max(
        float(np.mean(np.minimum(distances, reach) ** 2)), (0.25 * radius) ** 2
    )
    growth = float(growths[_likeliest(near, 1 + growths[:, None] * distances**2, held.clustering(near**2))])
    near = near / np.sqrt(1 + growth * distances**2)
    whole = gaps == 0 if np.mean(gaps == 0) > 0.5 else slice(None)
    clustering = held.clustering(np.abs(near))
    trends = fit_trends(near[whole], prediction[whole], rows.X[whole], model.preparation.is_category, clustering)
    found = Calibration(
        validation=held.validation(model.settings.optimism),
        landmarks=landmarks,
        scores=residuals,
        growth=growth,
        reach=reach,
        steepness=float(dataset.y.std()) / max(length, reach),
        far=max(1.5 * reach, 0.15 * radius),
        margins=_margins(dataset.X),
        trends=tuple(trends),
        horizon=horizon,
        never_negative=bool(never_negative),
        odds=fit_odds(prediction, actual) if dataset.target.is_binary else USUAL_ODDS,
    )
    scores = _scores(residuals, found.spreads(rows))
    for _ in range(3):  # the scores depend on the weight of the gaps, and it on them
        typical = max(float(np.quantile(scores[whole], 0.9)) / 1.645, 1e-12 * float(dataset.y.std()), 1e-150)
        found = replace(found, gap_weight=1 / typical)
        scores = _scores(residuals, found.spreads(rows))
    # The residuals have helped to choose their own spreads, and a few groups are a small sample, however large.
    fitted = sum(len(trend.knots) for trend in trends) + (1.5 if clustering > 1.5 else 0)
    allowance = FORECAST_ALLOWANCE if horizon else 1 + min(0.5, fitted * clustering / len(scores))
    return replace(found, scores=np.sort(scores) * allowance)


def _scores(residuals: Floats, spreads: Floats) -> Floats:
    return np.asarray(np.abs(residuals) / np.where(residuals < 0, *spreads))


def _likeliest(residuals: Floats, variances: Floats, clustering: float) -> int:
    """Of rows of variances, each known up to a factor. A later one must earn its place."""
    misfit = np.log((residuals**2 / variances).mean(axis=1) + 1e-300) + np.log(variances).mean(axis=1)
    return int((misfit * len(residuals) / (2 * clustering) + np.arange(len(variances))).argmin())


def _horizon(dataset: Dataset, residuals: Floats, ahead: Floats) -> Horizon | None:
    """A random walk's variance grows with the distance ahead, and a missed trend's with its square."""
    if dataset.time is None or dataset.times is None or not ahead.max() > 0:
        return None
    last = float(dataset.times.max())
    spans = float(ahead.max()) * np.geomspace(2, 0.01, 12)
    options = [Horizon(dataset.time, last, float(span), power) for span in spans for power in (1.0, 2.0)]
    return options[_likeliest(residuals, np.array([each.factor(ahead) ** 2 for each in options]), 0.01)]


def _distances(dataset: Dataset, model: KernelModel, rows: Indices) -> tuple[Indices, Floats]:
    """The landmarks, and each row's distance to the nearest that was not held out with it."""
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
    """A new value may pass the last one by as much as the last few lie apart."""
    few = int(np.clip(len(X) // 10, 1, 3))
    ends = [np.sort(np.partition(side, few, axis=0)[: few + 1], axis=0) for side in (X, -X)]  # NaN sorts last
    return np.nan_to_num([end[few] - end[0] for end in ends])
