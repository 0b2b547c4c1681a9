"""Kernel values between any rows and a fixed set of centres, computed in tiles that fit the processor's cache."""

from collections.abc import Iterator

import numpy as np

from krr_gui.core.kernels import KERNELS, apply_formula, effective_gamma
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.parallel import for_each, spans
from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats

TILE_ENTRIES = 48_000
TASK_ENTRIES = 500_000
# ‖x‖² + ‖z‖² − 2 x·z is wrong by about 1e-16 ‖z‖². Past this ‖z‖², differences are taken one by one.
LARGEST_SAFE_NORM = 1e5


class Basis:
    """The functions k(·, centre). `scales` has one factor per feature."""

    def __init__(self, settings: Settings, centers: Floats, scales: Floats | None = None) -> None:
        self.settings, self.size = settings, len(centers)
        self.measure = KERNELS[settings.kernel].measure
        gamma = effective_gamma(settings)
        self.origin = np.zeros(centers.shape[1]) if self.measure == "dot" else centers.mean(axis=0)
        self.stretch = np.full(centers.shape[1], gamma if self.measure == "manhattan" else gamma**0.5)
        if scales is not None:
            self.stretch *= scales
        points = self.place(centers)
        norms = np.einsum("ij,ij->i", points, points)
        rough = settings.applies("nu") and settings.nu < 1  # its square root would magnify rounding near zero
        self._by_differences = self.measure == "manhattan" or (
            self.measure == "squared" and bool(rough or norms.max() > LARGEST_SAFE_NORM)
        )
        if self._by_differences:
            self._points = np.ascontiguousarray(points.T)
        elif self.measure == "squared":
            points *= -2
            self._points = np.column_stack([points, np.ones(self.size), norms])
        else:
            self._points = points
        # Beyond these, kernel values would underflow, which is slow.
        self._farthest = 300.0 if settings.kernel != "matern" else 1e4

    def place(self, rows: Floats) -> Floats:
        """Rows in the space where gamma is 1."""
        placed: Floats = np.subtract(rows, self.origin, order="C")
        placed *= self.stretch
        return placed

    def measures(self, rows: Floats, count: int | None = None) -> Iterator[tuple[slice, slice, Floats]]:
        """Tiles of the kernel's measure between the rows and the first `count` centres, with their places."""
        count = self.size if count is None else count
        placed = self.place(rows)
        if self.measure == "squared" and not self._by_differences:
            placed = np.column_stack([placed, np.einsum("ij,ij->i", placed, placed), np.ones(len(placed))])
        # With many features the matrix product dominates, and it is faster in larger tiles.
        entries = TILE_ENTRIES * (4 if rows.shape[1] > 64 and not self._by_differences else 1)
        height = min(len(rows), 512 if entries > TILE_ENTRIES else max(64, entries // count))
        for down in spans(len(rows), height):
            for across in spans(count, entries // height):
                if self._by_differences:
                    from krr_gui.core.compiled import distances

                    width, squared = across.stop - across.start, self.measure == "squared"
                    yield down, across, distances(placed[down], self._points, across.start, width, squared)
                else:
                    yield down, across, placed[down] @ self._points[across].T

    def _tiles(self, rows: Floats, count: int | None = None) -> Iterator[tuple[slice, slice, Floats]]:
        for down, across, tile in self.measures(rows, count):
            if self.measure != "dot":
                tile.clip(0, self._farthest, out=tile)
            with np.errstate(over="ignore"):
                values = apply_formula(self.settings, tile)
            yield down, across, values

    def fill(self, out: Floats, rows: Floats) -> Floats:
        """Write the kernel between the rows and as many centres as `out` has columns. Uses one core."""
        for down, across, tile in self._tiles(rows, out.shape[1]):
            out[down, across] = tile
        return out

    def tasks(self, count: int) -> list[slice]:
        """Shares of `count` rows, each worth handing to a core."""
        return spans(count, min(8192, max(256 if self.size < 50_000 else 16, TASK_ENTRIES // self.size)))

    def matrix(self, rows: Floats, monitor: Monitor = UNWATCHED) -> Floats:
        out = np.empty((len(rows), self.size))

        def work(part: slice) -> None:
            monitor.check()
            self.fill(out[part], rows[part])

        for_each(work, self.tasks(len(rows)))
        return out

    def combine(self, rows: Floats, weights: Floats, monitor: Monitor = UNWATCHED) -> Floats:
        """K(rows, centres) @ weights, without ever holding K."""
        out = np.zeros(len(rows))

        def work(part: slice) -> None:
            monitor.check()
            for down, across, tile in self._tiles(rows[part]):
                out[part][down] += tile @ weights[across]

        for_each(work, self.tasks(len(rows)))
        return out

    def diagonal(self, rows: Floats) -> Floats:
        """k(x, x) for each row."""
        measure = (self.place(rows) ** 2).sum(axis=1) if self.measure == "dot" else np.zeros(len(rows))
        with np.errstate(over="ignore"):
            return np.asarray(apply_formula(self.settings, measure))
