"""Kernel values between any rows and a fixed set of centres, computed in tiles that fit the processor's cache."""

from collections.abc import Callable, Iterator

import numpy as np

from krr_gui.core.kernels.functions import Functions
from krr_gui.core.kernels.measures import DOT, MANHATTAN, SQUARED, Measure
from krr_gui.core.numerics.parallel import for_each, spans
from krr_gui.core.types import Floats

TILE_ENTRIES = 48_000
# ‖x‖² + ‖z‖² − 2 x·z is wrong by about 1e-16 ‖z‖². Past this ‖z‖², differences are taken one by one.
LARGEST_SAFE_NORM = 1e5


Tile = tuple[slice, slice, Floats]  # A tile has its rows, its columns and its values.


class Basis(Functions):
    """The functions k(·, centre) of a single kernel, evaluated with numpy.

    `stretch` has one factor per feature, and `values` turns a tile of the measure into the kernel's.
    """

    def __init__(
        self,
        centers: Floats,
        measure: Measure,
        stretch: Floats,
        values: Callable[[Floats], Floats] = np.asarray,
        *,
        by_differences: bool = False,
    ) -> None:
        self._wanted = measure
        self.measure = measure.base or measure
        self.stretch = stretch
        self._values = values
        self.size = len(centers)
        self.origin = measure.origin(centers)
        self._points = self._padded(centers)
        too_far = measure is SQUARED and -2 * self._points[:, -1].min() > LARGEST_SAFE_NORM
        self._by_differences = by_differences or too_far or self.measure is MANHATTAN
        if measure.base:
            self._sizes = measure.sizes(self._points[:, :-2])
        if self._by_differences:
            self._columns = np.ascontiguousarray(self._points[:, :-2].T)

    def place(self, rows: Floats) -> Floats:
        """Return rows in the space where gamma is 1."""
        placed: Floats = np.subtract(rows, self.origin, order="C")
        placed *= self.stretch
        return placed

    def _padded(self, rows: Floats) -> Floats:
        """Return each placed row z as (z, −1/2, −‖z‖²/2), so that one product can give a whole squared distance."""
        padded = np.empty((len(rows), rows.shape[1] + 2))

        def work(part: slice) -> None:
            padded[part, :-2] = placed = self.place(rows[part])
            padded[part, -2] = -0.5
            padded[part, -1] = np.einsum("ij,ij->i", placed, placed) / -2

        for_each(work, spans(len(rows), 2 * TILE_ENTRIES // rows.shape[1]))
        return padded

    def measures(self, rows: Floats | slice, count: int | None = None) -> Iterator[Tile]:
        """Yield tiles of the kernel's measure between the rows and the first `count` centres."""
        padded = self._points[rows] if isinstance(rows, slice) else self._padded(rows)
        tiles = self._base_measures(rows, padded, self.size if count is None else count)
        wanted = self._wanted
        if not wanted.base:
            return tiles
        sizes = wanted.sizes(padded[:, :-2])[:, None]
        return ((down, right, wanted.from_base(tile, sizes[down], self._sizes[right])) for down, right, tile in tiles)

    def _base_measures(self, rows: Floats | slice, padded: Floats, count: int) -> Iterator[Tile]:
        if self._by_differences or self.measure is DOT:
            placed = np.ascontiguousarray(padded[:, :-2])
            points = self._points[:, :-2]
        else:
            placed = -2 * padded
            points = self._points
            placed[:, -2] = 4 * padded[:, -1]
            placed[:, -1] = -2
        # With many features the matrix product dominates, and it is faster in larger tiles.
        features = 0 if self._by_differences else placed.shape[1]
        if features > 64:
            entries = 4 * TILE_ENTRIES
            height = 512
        else:
            entries = TILE_ENTRIES
            height = 256 if features > 20 else 16
        height = max(1, min(len(placed), max(height, entries // count)))
        if isinstance(rows, slice) and features > 64 and rows.indices(self.size)[1:] == (count, 1):
            square = padded[:, :-2] @ padded[:, :-2].T  # numpy sees the symmetry, which halves the work.
            if self.measure is SQUARED:
                square += padded[:, -1] + padded[:, -1:]
                square *= -2
            yield slice(None), rows, square
            count = rows.start
            height = len(placed)
        for down in spans(len(placed), height):
            for across in spans(count, entries // height):
                if self._by_differences:
                    from krr_gui.core.numerics.compiled import distances

                    width = across.stop - across.start
                    squared = self.measure is SQUARED
                    yield down, across, distances(placed[down], self._columns, across.start, width, squared)
                else:
                    yield down, across, placed[down] @ points[across].T

    def fill(self, out: Floats, rows: Floats | slice, added: float | None = None) -> Floats:
        for down, across, tile in self.measures(rows, out.shape[1]):
            if added is None:
                out[down, across] = self._values(tile)
            else:
                out[down, across] += added * self._values(tile)
        return out

    def products(self, rows: Floats | slice, weights: Floats, single: bool = False) -> Floats:
        out = np.zeros(len(self._points[rows] if isinstance(rows, slice) else rows))
        for down, across, tile in self.measures(rows, len(weights)):
            out[down] += self._values(tile) @ weights[across]
        return out

    def strip(self, rows: slice, weights: Floats, single: bool) -> Floats:
        out = np.zeros(rows.stop)
        for down, across, tile in self.measures(rows, rows.stop):
            values = self._values(tile)
            before = slice(across.start, max(across.start, min(across.stop, rows.start)))
            out[rows][down] += values @ weights[across]
            out[before] += weights[rows][down] @ values[:, : before.stop - before.start]
        return out
