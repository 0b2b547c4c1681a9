"""From a grid of cells, as text files and sheets hold them, to a table's body: without empty rows, notes or totals."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from krr_gui.core.types import Flags, Indices, KrrError
from krr_gui.tables.cells.columns import Cells
from krr_gui.tables.layout.finder import Layout, Row, is_value, is_word
from krr_gui.tables.notes import Note
from krr_gui.tables.table import Reading
from krr_gui.wording import counted, shortened

_TOTAL = re.compile(r"(grand )?(total|sum|mean|average|median|summe|gesamt)s?:?", re.IGNORECASE)


def filled(column: pl.Series) -> Flags:
    if column.dtype != pl.String and not column.has_nulls():
        return np.ones(len(column), bool)
    return (
        (column.str.len_bytes() > 0 if column.dtype == pl.String else column.is_not_null()).fill_null(False).to_numpy()
    )


def _written(column: pl.Series) -> pl.Series:
    """Whether each cell holds more than spaces."""
    return column.str.contains(r"\S") if column.dtype == pl.String else column.is_not_null()


def row_cells(columns: list[pl.Series], row: int) -> Row:
    return ["" if column[row] is None else str(column[row]).strip() for column in columns]


def table_body(columns: list[pl.Series], lines: Indices, layout: Layout, reading: Reading) -> Cells:
    header = layout.header and layout.header + [""] * (len(columns) - len(layout.header))
    counts, kept_columns = np.zeros(len(lines), np.int32), []
    for index, column in enumerate(columns):
        present = filled(column)
        counts += present
        if (header and header[index]) or (
            present.any() and (column.dtype != pl.String or _written(column.head(100)).any() or _written(column).any())
        ):
            kept_columns.append(index)
    if not kept_columns or not counts.any():
        raise KrrError("It holds no rows of data.")
    first = columns[kept_columns[0]]
    lone = np.flatnonzero((counts == 1) & filled(first) & (first.dtype == pl.String))
    counts[lone[~_written(first.gather(lone)).to_numpy()]] = 0

    remarks = []
    if layout.numeric and len(kept_columns) > 1:
        remarks = _footer(columns, np.flatnonzero(counts), layout, len(kept_columns))
        if kept_columns[0] in layout.numeric or len(kept_columns) > 2:
            remarks += [
                row
                for row in lone.tolist()
                if counts[row]
                and is_word(first[row].strip())
                and (" " in first[row].strip() or kept_columns[0] not in layout.numeric)
            ]
    # Files that were joined repeat their header.
    if (
        header
        and layout.numeric
        and columns[layout.numeric[0]].dtype == pl.String
        and is_word(name := header[layout.numeric[0]])
    ):
        again = (columns[layout.numeric[0]] == name).arg_true()
        remarks += [row for row in again.head(10_000) if row_cells(columns[:5], row) == header[: len(columns[:5])]]
    notes = []
    if remarks := sorted(set(remarks)):
        counts[remarks] = 0
        text = shortened(" ".join(row_cells(columns[:10], remarks[0])))
        notes.append(
            Note(
                "rows left out",
                f"Left out {counted(len(remarks), 'line')} of notes, totals or headings, "
                f"such as line {lines[remarks[0]]}: “{text}”.",
            )
        )

    columns = [columns[index] for index in kept_columns]
    if not counts.all():
        if not counts.any():
            raise KrrError("It holds no rows of data.")
        keep = pl.Series(counts > 0)
        columns, lines = [column.filter(keep) for column in columns], lines[counts > 0]
    return Cells(
        [header[index] for index in kept_columns] if header else None,
        columns,
        replace(reading, skip=layout.top),
        lines,
        notes=notes,
        questions=[layout.question] if layout.question else [],
    )


def _footer(columns: list[pl.Series], rows: Indices, layout: Layout, width: int) -> list[int]:
    """The last rows, as long as they are totals or remarks."""
    footer = []
    for row in rows[:0:-1][:50].tolist():
        cells = row_cells(columns[:200], row)
        written = [cell for cell in cells if cell]
        numbers = [cells[i] for i in layout.numeric if i < len(cells)]
        remark = not any(map(is_value, numbers)) and (len(written) <= min(width, 200) / 2 or all(map(is_word, numbers)))
        if written and _TOTAL.fullmatch(written[0]):
            if (
                columns[cells.index(written[0])].cast(pl.String) == written[0]
            ).sum() > 1:  # a category that happens to be "average"
                break
        elif not (remark and any(map(is_word, written))) or (len(written) == width and len(layout.numeric) < width):
            break
        footer.append(row)
    return footer
