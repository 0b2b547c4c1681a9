"""An input's effect on the data itself: accumulated local effects (Apley and Zhu, 2020).

Each row moves only across its own narrow bin, so no row is made up that linked inputs would rule out.
"""

import numpy as np

from krr_gui.core.monitor import Monitor
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats

MOST_BINS = 40
MOST_ROWS = 1000


def effect(model: TrainedModel, place: int, monitor: Monitor) -> tuple[Floats, Floats]:
    """Return values of the input, and the effect at them, whose mean over the rows is that of the predictions."""
    X = model.some_rows(int(np.clip(2e6 / model.centers.shape[1], 100, MOST_ROWS)))
    known = ~np.isnan(X[:, place])
    X = X[known] if known.any() else model.preparation.filled(X)
    values = X[:, place]
    level = float(model.response(X, monitor).mean())
    if levels := model.inputs[place].levels:  # Categories have no neighbours, so every row tries each of them.
        some = np.tile(X[: max(1, 4 * MOST_ROWS // len(levels))], (len(levels), 1, 1))
        some[:, :, place] = np.arange(len(levels))[:, None]
        means = model.response(some.reshape(-1, X.shape[1]), monitor).reshape(len(levels), -1).mean(axis=1)
        return np.arange(float(len(levels))), means
    edges = np.quantile(values, np.linspace(0, 1, MOST_BINS + 1), method="inverted_cdf")
    spread = _spread_along(model, place)
    X = np.vstack([X, spread])
    edges = np.unique(np.append(edges, spread[:, place]))
    if len(edges) < 2:
        return edges, np.full(1, level)
    bins = np.searchsorted(edges, X[:, place]).clip(1, len(edges) - 1)
    ends = np.array([X, X])
    ends[0, :, place] = edges[bins - 1]
    ends[1, :, place] = edges[bins]
    low, high = model.response(ends.reshape(-1, X.shape[1]), monitor).reshape(2, -1)
    local_effects = np.bincount(bins, high - low, len(edges)) / np.bincount(bins, minlength=len(edges)).clip(1)
    curve = np.cumsum(local_effects)
    return edges, curve - np.interp(values, edges, curve).mean() + level


def _spread_along(model: TrainedModel, place: int) -> Floats:
    """Return rows from each stretch of an input, since a sample misses a long tail."""
    feature = model.centers[:, np.searchsorted(model.preparation.owner, place)]
    nearest = [np.abs(feature - value).argmin() for value in np.linspace(feature.min(), feature.max(), MOST_BINS // 3)]
    X = model.preparation.rows(model.centers[nearest])
    return X[~np.isnan(X[:, place])]
