"""Adding up AᵀA on every core, in pieces that do not depend on how many there are."""

from krr_gui.core.numerics import lapack
from krr_gui.core.numerics.parallel import for_each
from krr_gui.core.numerics.triangle import blocks_of
from krr_gui.core.types import Floats


def add_in_strips(gram: Floats, block: Floats) -> None:
    """Add blockᵀ block to the lower triangle of `gram`."""

    def add(rows: slice) -> None:
        lapack.add_column_product(gram[rows, : rows.start], block[:, rows], block[:, : rows.start])
        lapack.add_column_gram(gram[rows, rows], block[:, rows])

    largest_first = sorted(blocks_of(len(gram)), key=lambda rows: rows.start**2 - rows.stop**2)
    for_each(add, largest_first)
