"""Which points lie nearest."""

import numpy as np

from krr_gui.core.kernels.basis import Basis
from krr_gui.core.kernels.measures import SQUARED
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.numerics.parallel import for_each
from krr_gui.core.types import Floats, Indices


class Neighbours:
    """Euclidean distances to a set of points, by brute force."""

    def __init__(self, points: Floats, scales: Floats | None = None) -> None:
        self.radius = float(np.sqrt(summed_variance(points, scales))) or 1.0
        stretch = np.ones(points.shape[1]) if scales is None else scales
        self._basis = Basis(points, SQUARED, stretch / self.radius)

    def nearest(
        self, rows: Floats, labels: tuple[Indices, Indices] | None = None, monitor: Monitor = UNWATCHED
    ) -> tuple[Floats, Indices]:
        """Return each row's distance to its nearest point, and that point's index.

        With `labels`, for the rows and for the points, a row ignores the points that share its label.
        """
        best = np.full(len(rows), np.inf)
        which = np.zeros(len(rows), int)

        def work(part: slice) -> None:
            monitor.check()
            for down, across, tile in self._basis.measures(rows[part]):
                if labels:
                    tile[labels[0][part][down, None] == labels[1][across]] = np.inf
                columns = tile.argmin(axis=1)
                least = tile[np.arange(len(tile)), columns]
                closer = least < best[part][down]
                best[part][down][closer] = least[closer]
                which[part][down][closer] = columns[closer] + across.start

        for_each(work, self._basis.tasks(len(rows)))
        return np.sqrt(best.clip(0)) * self.radius, which


def summed_variance(rows: Floats, scales: Floats | None = None) -> float:
    variances = (rows - rows[0]).var(axis=0)  # The shift makes a constant column exactly zero.
    return float(variances.sum() if scales is None else variances @ scales**2)
