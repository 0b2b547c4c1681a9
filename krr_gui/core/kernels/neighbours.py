"""Which points lie nearest, and which rows repeat."""

import numpy as np

from krr_gui.core.kernels.basis import Basis
from krr_gui.core.kernels.measures import SQUARED
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.numerics.parallel import for_each
from krr_gui.core.types import Floats, Indices


class Neighbours:
    """Straight-line distances to a set of points."""

    def __init__(self, points: Floats, scales: Floats | None = None) -> None:
        self._radius = float(np.sqrt(summed_variance(points, scales))) or 1.0
        stretch = np.ones(points.shape[1]) if scales is None else scales
        self._basis = Basis(points, SQUARED, stretch / self._radius)

    def nearest(
        self, rows: Floats, skip: Indices | None = None, monitor: Monitor = UNWATCHED
    ) -> tuple[Floats, Indices]:
        """Each row's distance to its nearest point, and that point. Row i ignores the point skip[i]."""
        best, which = np.full(len(rows), np.inf), np.zeros(len(rows), int)

        def work(part: slice) -> None:
            monitor.check()
            for down, across, tile in self._basis.measures(rows[part]):
                if skip is not None:
                    tile[skip[part][down, None] == np.arange(across.start, across.stop)] = np.inf
                columns = tile.argmin(axis=1)
                least = tile[np.arange(len(tile)), columns]
                closer = least < best[part][down]
                best[part][down][closer], which[part][down][closer] = least[closer], columns[closer] + across.start

        for_each(work, self._basis.tasks(len(rows)))
        return np.sqrt(best.clip(0)) * self._radius, which


def summed_variance(rows: Floats, scales: Floats | None = None) -> float:
    variances = (rows - rows[0]).var(axis=0)  # the shift makes a constant column exactly zero
    return float(variances.sum() if scales is None else variances @ scales**2)


def first_copies(X: Floats, y: Floats) -> Indices:
    """For each row, the first row that is identical to it."""
    # Rows are compared by a 64-bit hash, which is many times faster than sorting them.
    salts = np.random.default_rng(0).integers(2**63, size=X.shape[1] + 1, dtype=np.uint64) * np.uint64(2) + np.uint64(1)
    hashes = np.empty(len(y), np.uint64)
    height = max(1, 100_000 // len(salts))
    for start in range(0, len(y), height):
        block = np.column_stack([X[start : start + height], y[start : start + height]]) + 0.0
        bits = np.where(np.isnan(block), np.nan, block).view(np.uint64)
        for _ in range(2):
            bits = (bits ^ (bits >> np.uint64(29))) * salts
        hashes[start : start + height] = (bits ^ (bits >> np.uint64(32))).sum(axis=1)
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    return first[group]
