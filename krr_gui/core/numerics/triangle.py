"""The lower triangle of a square matrix, in half the memory of the whole."""

import numpy as np

from krr_gui.core.numerics.parallel import in_order, spans
from krr_gui.core.types import Floats

STRIP_BYTES = 2_000_000  # A strip is read twice, the second time from the processor's cache.


def blocks_of(size: int) -> list[slice]:
    """Return blocks of rows. Tall ones multiply fastest, but the last taper so that the cores finish together."""
    if size <= 320:
        return [slice(0, size)]
    # The height is never a power of two: rows a multiple of 4 kB apart push each other out of the cache.
    blocks = []
    start = 0
    tallest = min(528, max(208, size // 330 * 48))
    while start < size:
        height = min(tallest, max(208, (size - start) // 3)) // 16 * 16
        stop = min(size, start + height)
        blocks.append(slice(start, stop))
        start = stop
    return blocks


class Triangle:
    """Panel i holds the rows blocks[i], up to the end of their square on the diagonal."""

    def __init__(self, blocks: list[slice], dtype: type) -> None:
        self.dtype = dtype
        self.blocks = blocks
        shapes = [(rows.stop - rows.start, rows.stop) for rows in self.blocks]
        ends = np.cumsum([height * width for height, width in shapes])
        parts = np.split(np.empty(ends[-1], dtype), ends[:-1])  # One allocation has far fewer page faults than many.
        self.panels: list[Floats] = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def covering(self, size: int) -> list[tuple[slice, Floats]]:
        """Return the blocks and panels that hold the first `size` rows."""
        return [(rows, panel) for rows, panel in zip(self.blocks, self.panels, strict=True) if rows.start < size]

    def times(self, vector: Floats) -> Floats:
        """Return S @ vector, where S is the leading square of the symmetric matrix that matches the vector's length."""
        covering = self.covering(len(vector))
        padded: Floats = np.zeros(covering[-1][0].stop, self.dtype)
        unit = float(np.abs(vector).max()) or 1.0  # Dividing by this keeps any units within float32's range.
        padded[: len(vector)] = vector / unit
        shares = min(8, len(covering)) if len(vector) > 1500 else 1

        def share(first: int) -> Floats:
            total = np.zeros(len(padded))
            for rows, panel in covering[first::shares]:
                for part in spans(len(panel), max(8, STRIP_BYTES // panel[0].nbytes // 4 * 4)):
                    # Unlike @, np.dot lets other threads run even when its answer is short.
                    total[rows][part] += np.dot(panel[part], padded[: rows.stop])
                    total[: rows.start] += np.dot(padded[rows][part], panel[part])[: rows.start]
            return total

        total: Floats = np.sum(list(in_order(share, range(shares))), axis=0)
        return total[: len(vector)] * unit
