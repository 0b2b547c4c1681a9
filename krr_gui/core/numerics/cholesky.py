"""A Cholesky factor that grows by rows, so that each leading block is the factor of that many rows."""

import threading
from collections.abc import Callable, Generator

import numpy as np

from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics import lapack
from krr_gui.core.numerics.parallel import in_order
from krr_gui.core.numerics.triangle import Triangle
from krr_gui.core.types import Floats


class GrowingCholesky(Triangle):
    def grow(self, fill: Callable[[slice, Floats], object], monitor: Monitor) -> Generator[int, None, None]:
        """Factor the panels that `fill` writes, yielding the number of rows done after each.

        Each core takes a panel and trails the core before it, so that no core waits for long.
        """
        finished = [threading.Event() for _ in self.blocks]
        factored: set[int] = set()

        def work(index: int) -> int:
            try:
                rows = self.blocks[index]
                panel = self.panels[index]
                monitor.check()
                fill(rows, panel)
                for earlier, columns in enumerate(self.blocks[:index]):
                    finished[earlier].wait()
                    monitor.check()
                    above = self.panels[earlier]
                    if earlier not in factored:  # That panel failed, and its error is reported first.
                        return 0
                    lapack.subtract_product(panel[:, columns], panel[:, : columns.start], above[:, : columns.start])
                    lapack.solve_rows(above[:, columns], panel[:, columns])
                lapack.add_gram(panel[:, rows], panel[:, : rows.start], -1.0)
                lapack.factor(panel[:, rows])
                factored.add(index)
                return int(rows.stop)
            finally:
                finished[index].set()

        return in_order(work, range(len(self.blocks)))

    def forward(self, vectors: Floats, start: int = 0) -> None:
        """Replace each row v by L⁻¹ v, given that the first `start` entries are done. Rows end where a block does."""
        for rows, panel in self.covering(vectors.shape[1]):
            if rows.start >= start:
                vectors[:, rows] -= vectors[:, : rows.start] @ panel[:, : rows.start].T
                lapack.solve_rows(panel[:, rows], vectors[:, rows])

    def backward(self, vectors: Floats) -> None:
        """Replace each row v by L⁻ᵀ v."""
        for rows, panel in reversed(self.covering(vectors.shape[1])):
            lapack.solve_rows(panel[:, rows], vectors[:, rows], transposed=True)
            vectors[:, : rows.start] -= vectors[:, rows] @ panel[:, : rows.start]

    def solve(self, vector: Floats) -> Floats:
        """Return (L Lᵀ)⁻¹ vector, in float64."""
        size = float(np.abs(vector).max()) or 1.0  # Dividing by this keeps any units within float32's range.
        vectors: Floats = (vector / size).astype(self.dtype)[None]
        self.forward(vectors)
        self.backward(vectors)
        return np.asarray(vectors[0].astype(float) * size)
