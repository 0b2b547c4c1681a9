"""A Cholesky factor for a tiny ridge, most of which is still float32.

The first rows explain nearly all of a smooth kernel. Once they have been eliminated in float64, what remains is
small, and so are its rounding errors beside the ridge.
"""

from collections.abc import Callable, Generator

import numpy as np

from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics import lapack
from krr_gui.core.numerics.cholesky import GrowingCholesky
from krr_gui.core.numerics.parallel import for_each
from krr_gui.core.numerics.triangle import blocks_of
from krr_gui.core.types import Floats

MARGIN = 4e-6  # the share added to the remaining diagonal, so that rounding cannot make a pivot negative


class SplitCholesky(GrowingCholesky):
    """Holds the float64 top of the factor. The rows `below` it are float64 too, and the `rest` is float32."""

    def __init__(self, size: int, ridge: float) -> None:
        blocks = blocks_of(size)
        top = [rows for rows in blocks if rows.start < size / 8]
        super().__init__(top, np.float64)
        self.split, self.ridge, self._lower_blocks = top[-1].stop, ridge, blocks[len(top) :]
        self.below = np.empty((size - self.split, self.split))
        self.rest = GrowingCholesky([self._shifted(rows) for rows in self._lower_blocks], np.float32)

    def _shifted(self, rows: slice) -> slice:
        return slice(rows.start - self.split, rows.stop - self.split)

    def grow_from(self, exact: Callable[[slice], Floats], monitor: Monitor) -> Generator[int, None, None]:
        """Like `grow`, from the float64 panels of the whole matrix."""
        yield from self.grow(lambda rows, panel: np.copyto(panel, exact(rows)), monitor)

        def eliminate(rows: slice) -> None:
            monitor.check()
            self.below[self._shifted(rows)] = exact(rows)[:, : self.split]
            self.forward(self.below[self._shifted(rows)])

        def fill(rows: slice, panel: Floats) -> None:
            whole = exact(self._lower_blocks[self.rest.blocks.index(rows)])[:, self.split :]
            for columns, _ in self.rest.covering(rows.stop):
                monitor.check()
                part = whole[:, columns] + 1e-6 * self.ridge  # keeps products clear of subnormal numbers
                lapack.subtract_product(part, self.below[rows], self.below[columns])
                panel[:, columns] = part
            panel[:, rows][np.diag_indices(len(panel))] *= 1 + MARGIN

        for_each(eliminate, self._lower_blocks)
        for size in self.rest.grow(fill, monitor):
            yield self.split + size

    def forward(self, vectors: Floats, start: int = 0) -> None:
        top, lower = vectors[:, : self.split], vectors[:, self.split :]
        super().forward(top, start)
        if lower.size:
            done = max(0, start - self.split)
            lower[:, done:] -= top @ self.below[done : lower.shape[1]].T
            self.rest.forward(rounded := lower.astype(np.float32), done)
            lower[:] = rounded

    def backward(self, vectors: Floats) -> None:
        top, lower = vectors[:, : self.split], vectors[:, self.split :]
        if lower.size:
            self.rest.backward(rounded := lower.astype(np.float32))
            lower[:] = rounded
            top -= lower @ self.below[: lower.shape[1]]
        super().backward(top)
