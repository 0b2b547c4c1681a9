"""Reducing many points to what a screen can show, without losing the extremes."""

import numpy as np

from krr_gui.core.types import Floats, Indices


def extremes(y: Floats, buckets: int) -> Indices:
    """The positions of the ends, and of the least and greatest value in each of about `buckets` stretches."""
    size = len(y) // buckets
    if size < 3:
        return np.arange(len(y))
    whole = len(y) // size * size
    stretches = y[:whole].reshape(-1, size)
    starts = np.arange(0, whole, size)
    rest = whole + extremes(y[whole:], 1) if len(y) - whole > 2 else np.arange(whole, len(y))
    return np.unique(
        np.concatenate([[0, len(y) - 1], starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1), rest])
    )


def density(
    x: Floats, y: Floats, across: tuple[float, float], up: tuple[float, float], shape: tuple[int, int]
) -> tuple[Indices, Indices]:
    """The points that lie so far from others that they should be drawn, after counts of the rest on a grid."""
    i = (x - across[0]) * (shape[0] / (across[1] - across[0]))
    j = (y - up[0]) * (shape[1] / (up[1] - up[0]))
    inside = np.flatnonzero((i >= 0) & (i < shape[0]) & (j >= 0) & (j < shape[1]))
    cells = i[inside].astype(np.int32) * shape[1] + j[inside].astype(np.int32)
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    padded = np.pad(counts, 1)
    around = sum(
        (padded[a : a + shape[0], b : b + shape[1]] for a in range(3) for b in range(3)), np.zeros_like(counts)
    )
    crowding = around.ravel()[cells]
    lonely = np.flatnonzero(crowding <= 3)
    lonely = lonely[np.argsort(crowding[lonely], kind="stable")[:1500]]
    np.subtract.at(counts.reshape(-1), cells[lonely], 1)
    return counts, inside[lonely]
