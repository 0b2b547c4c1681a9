"""What a kernel with fixed centres can do, on every core and without holding its matrix."""

import numpy as np

from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.numerics.parallel import for_each, in_order, spans
from krr_gui.core.types import Floats

TASK_ENTRIES = 1_000_000
STRIP_ROWS = 512
SHARES = 16  # The shares are fixed, so that no sum depends on the number of cores.


class Functions:
    """The functions k(·, centre). Where a method takes rows, a slice stands for those of the centres.

    Subclasses give the first three methods, which use one core.
    """

    size: int
    is_fused = False  # If so, computing an entry again is as quick as reading it from memory.

    def fill(self, out: Floats, rows: Floats | slice, added: float | None = None) -> Floats:
        """Write the kernel between the rows and as many centres as `out` has columns, or add a multiple of it."""
        raise NotImplementedError

    def products(self, rows: Floats | slice, weights: Floats, single: bool = False) -> Floats:
        """Return K(rows, centres) @ weights for the first `len(weights)` centres. `single` allows float32."""
        raise NotImplementedError

    def strip(self, rows: slice, weights: Floats, single: bool) -> Floats:
        """Return what these rows of the lower triangle, and their mirror image, add to the centres' own K @ weights."""
        raise NotImplementedError

    def tasks(self, count: int) -> list[slice]:
        """Return slices of `count` rows, each large enough to be worth handing to a core."""
        entries = (
            np.clip(count * self.size // SHARES, TASK_ENTRIES, 16 * TASK_ENTRIES) if self.is_fused else TASK_ENTRIES
        )
        return spans(count, min(8192, max(256 if self.size < 50_000 else 32, int(entries) // self.size)))

    def matrix(self, rows: Floats, monitor: Monitor = UNWATCHED) -> Floats:
        out = np.empty((len(rows), self.size))

        def work(part: slice) -> None:
            monitor.check()
            self.fill(out[part], rows[part])

        for_each(work, self.tasks(len(rows)))
        return out

    def combine(self, rows: Floats, weights: Floats, monitor: Monitor = UNWATCHED, single: bool = False) -> Floats:
        """Return K(rows, centres) @ weights."""
        out = np.zeros(len(rows))
        unit = _unit(weights)
        weights = weights / unit

        def work(part: slice) -> None:
            monitor.check()
            out[part] = self.products(rows[part], weights, single)

        for_each(work, self.tasks(len(rows)))
        return out * unit

    def times(self, weights: Floats, monitor: Monitor = UNWATCHED, single: bool = False) -> Floats:
        """Return K @ weights among the first `len(weights)` centres. Symmetry makes it half the cost of `combine`."""
        strips = spans(len(weights), STRIP_ROWS)[::-1]
        unit = _unit(weights)
        weights = weights / unit

        def share(first: int) -> Floats:
            total = np.zeros(len(weights))
            for rows in strips[first::SHARES]:
                monitor.check()
                total[: rows.stop] += self.strip(rows, weights, single)
            return total

        return np.asarray(unit * sum(in_order(share, range(min(SHARES, len(strips))))))


def _unit(weights: Floats) -> float:
    """Return a power of two that brings any units within float32's range, and changes no digit."""
    return float(np.ldexp(1.0, np.frexp(np.abs(weights).max(initial=0))[1] - 1))
