"""The largest input that is accepted. Anything past these is refused before it is unpacked."""

import zipfile

from krr_gui.core.cost import require_memory
from krr_gui.core.types import KrrError

MOST_BYTES = 2_000_000_000
MOST_ROWS = 20_000_000
MOST_COLUMNS = 100_000
MOST_CELLS = 200_000_000
MOST_NESTING = 4  # archives and compression, one inside another


def check_bytes(size: float, working_copies: float = 4) -> None:
    if size > MOST_BYTES:
        raise KrrError(f"It holds more than {MOST_BYTES / 1e9:g} GB once unpacked, which is the limit.")
    require_memory(size * working_copies, "Reading it", "Close other programs, or use a part of the file.", "")


def check_shape(rows: int, columns: int, bytes_per_cell: int = 32) -> None:
    for count, most, what in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise KrrError(f"It has {count:,} {what}; the limit is {most:,}.")
    require_memory(rows * columns * bytes_per_cell, "Reading it", "Use fewer rows or columns.", "")


def check_archive(archive: zipfile.ZipFile) -> None:
    check_bytes(sum(member.file_size for member in archive.infolist()), working_copies=2)
