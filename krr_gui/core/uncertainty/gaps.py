"""What a missing input could have been, going by the training rows that are most alike in the other inputs."""

import numpy as np

from krr_gui.core.model import KernelModel
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.scaling.preparation import UNSEEN
from krr_gui.core.types import Floats, Indices

DONORS = 20
MOST_CANDIDATES = 1000


def gap_spreads(model: KernelModel, X: Floats, landmarks: Indices, monitor: Monitor) -> Floats:
    """Return how far each prediction moves when its gaps and unseen categories take the values of donor rows.

    This is hot-deck imputation from the nearest landmarks, which are places among the model's centres. The answer is
    about the standard deviation of a normal distribution with the same 90th percentile.
    """
    preparation = model.preparation
    spreads = np.zeros(len(X))
    unknown = np.isnan(X) | (preparation.is_category & (X == UNSEEN))
    gappy = np.flatnonzero(unknown.any(axis=1))
    if not len(gappy):
        return spreads
    function = model.function(len(X), monitor)

    def predict(features: Floats) -> Floats:
        return np.asarray(model.target.decode(function(features)))

    candidates = model.centers[landmarks[:: 1 + len(landmarks) // MOST_CANDIDATES]]
    middle = candidates.mean(axis=0)
    unit = np.where(preparation.is_value, candidates.std(axis=0) + 1e-150, 1)
    points = (candidates - middle) / unit
    donors = min(DONORS, len(candidates))
    was_filled = (candidates == preparation.apply(preparation.fill[None])) & preparation.is_value
    for part in spans(len(gappy), max(1, 200_000 // (DONORS * candidates.shape[1] + len(candidates)))):
        rows = gappy[part]
        features = preparation.apply(X[rows])
        absent = unknown[rows][:, preparation.owner]
        present = np.where(absent, 0, (features - middle) / unit).clip(-1e6, 1e6)
        # These are squared distances over the present features, up to a constant for each row. A candidate that
        # lacks the same input is pushed far away.
        distances = ~absent @ (points**2).T - 2 * present @ points.T + 1e3 * (absent @ was_filled.T.astype(float))
        # The tiny slope breaks ties in one way, whichever other rows are asked about.
        distances = distances.round(6) + 1e-7 * (np.arange(len(candidates)) * 0.618034 % 1)
        nearest = np.argpartition(distances, donors - 1, axis=1)[:, :donors]
        filled = np.where(absent[:, None], candidates[nearest], features[:, None])
        changes = (
            predict(filled.reshape(-1, candidates.shape[1])).reshape(len(rows), donors) - predict(features)[:, None]
        )
        spreads[rows] = np.quantile(np.abs(changes), 0.9, axis=1, method="weibull") / 1.55
    return spreads
