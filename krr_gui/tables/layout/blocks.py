"""Blocks that stand apart from the table: beneath it past a gap, or beside it past an empty column."""

import itertools
from collections.abc import Sequence

import numpy as np
import polars as pl

from krr_gui.core.types import Flags, Indices
from krr_gui.tables.layout.summary_rows import is_label
from krr_gui.tables.layout.values import Row, filled, is_value, is_word, row_cells

MOST_PARTS = 20  # a table with more gaps than this is simply spaced out


def _is_new_heading(cells: Row) -> bool:
    """Names differ from each other, unlike a row that says "failed" throughout."""
    return len({cell for cell in cells if cell and is_word(cell)}) >= 2 and not any(map(is_value, cells))


def end_of_main_block(rows: list[Row]) -> int:
    """Where another table starts beneath the first large one, so that it does not shape that one's layout."""
    starts = [0]
    sizes = [0]
    headings = []
    apart = False
    for index, row in enumerate(rows):
        values = sum(map(is_value, row[:40]))
        if sum(map(bool, row)) <= 1 and not values:
            apart = True
            continue
        new = _is_new_heading(row[:40]) and row not in headings
        titled = apart and any(rows[index - 1]) and index >= 2 and not any(rows[index - 2])
        if apart and sizes[-1] and (new or titled):
            starts.append(index)
            sizes.append(0)
        if new:
            headings.append(row)
        sizes[-1] += values if values > 1 else 0
        apart = False
    main = next(block for block, size in enumerate(sizes) if 2 * size >= max(sizes))
    return [*starts, len(rows)][main + 1] if sizes[main] >= 10 else len(rows)


def start_of_blocks_below(
    columns: list[pl.Series], header: Row, counts: Indices, titles: list[int], numeric: Sequence[int], beyond: Flags
) -> int:
    """The row from which nothing continues the table. `counts` are the filled cells of each row."""
    inside = counts > 0
    inside[titles] = False
    edges = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)
    if len(edges) < 2:
        return len(counts)
    judged = [index for index in numeric if index < 200]
    parts = edges[1:][-MOST_PARTS:].tolist()
    above = int(edges[-len(parts) - 1, 1])
    if np.count_nonzero(inside[:above]) < 3:
        return len(counts)
    unused = [i for i, column in enumerate(columns[:200]) if not header[i] and not filled(column.head(above)).any()]
    fewest = counts[:above][inside[:above]].min()

    def is_foreign(row: int) -> bool:
        cells = row_cells(columns[:200], row)
        numbers = [cells[i] for i in judged]
        sparse = counts[row] < fewest and 2 * sum(map(bool, numbers)) <= len(numbers) and len(edges) <= MOST_PARTS
        wider = beyond[row] or any(cells[i] for i in unused)
        return bool(sparse or wider or any(map(is_word, numbers)))

    end = len(counts)
    for start, stop in reversed(parts):
        if stop - start > 1 and _is_new_heading(row_cells([columns[i] for i in judged], start)):
            end = start
        elif not inside[stop:end].any():
            sample = range(start, stop, max(1, (stop - start) // 20))
            # A single row needs more against it, as it may be a real one with a flaw.
            alone = stop - start == 1 and counts[start] >= fewest and not beyond[start]
            if not alone and 2 * sum(map(is_foreign, sample)) > len(sample):
                end = start
    return end


def side_columns(present: Sequence[Flags], named: Sequence[bool], labels: Sequence[Row]) -> list[int]:
    """The columns of short blocks that an empty column parts from the table.

    `present` says which cells of each column are filled, and `labels` holds a sample of each column's text.
    """
    used = [name or bool(cells.any()) for cells, name in zip(present, named, strict=True)]
    groups = [list(group) for is_used, group in itertools.groupby(range(len(used)), used.__getitem__) if is_used]
    if len(groups) < 2:
        return []
    rows = [np.flatnonzero(np.logical_or.reduce([present[i] for i in group])) for group in groups]
    longest = max(map(len, rows))
    side = []
    for group, own in zip(groups, rows, strict=True):
        if 0 < len(own) < longest:
            short = 2 * len(own) <= longest and own[-1] - own[0] < 3 * len(own)
            if short or len({cell for i in group for cell in labels[i] if is_label(cell)}) >= 2:
                side += group
    return side


def without_side_blocks(rows: list[Row]) -> tuple[list[Row], int]:
    """The first rows of a file with only the table's own cells, and how many columns reach past the last side block."""
    valued = [row for row in rows if sum(map(is_value, row[:40])) > 1]
    if not any("" in row for row in valued):
        return rows, 0
    columns = [list(column) for column in itertools.zip_longest(*valued, fillvalue="")]
    present = [np.array([bool(cell) for cell in column]) for column in columns]
    first = rows.index(valued[0])
    heading = next((row for row in reversed(rows[:first]) if any(row)), [])
    named = [i < len(heading) and bool(heading[i]) for i in range(len(columns))]
    side = set(side_columns(present, named, columns))
    if not side:
        return rows, 0
    stop = 1 + max(i for i, cells in enumerate(present) if (cells.any() or named[i]) and i not in side)
    return [["" if i in side else cell for i, cell in enumerate(row[:stop])] for row in rows], len(columns)
