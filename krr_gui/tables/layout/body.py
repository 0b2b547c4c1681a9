"""From a grid of cells, as text files and sheets hold them, to a table's body: without empty rows, notes or totals."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from krr_gui.core.types import Flags, Indices, KrrError
from krr_gui.tables.layout.blocks import side_columns, start_of_blocks_below
from krr_gui.tables.layout.finder import Layout
from krr_gui.tables.layout.summary_rows import summary_rows
from krr_gui.tables.layout.values import Row, filled, is_value, is_word, row_cells
from krr_gui.tables.notes import Note
from krr_gui.tables.table import Cells, Reading, unnamed
from krr_gui.wording import counted, shortened


@dataclass(frozen=True, eq=False)
class Found:
    cells: Cells
    records: Flags  # the grid's rows that are plainly data, whether or not others were kept too
    columns: list[int]  # the grid's columns that were kept


def rows_left_out(count: int, what: str, line: int, text: str) -> Note:
    return Note(
        "rows left out",
        f"Left out {counted(count, 'line')} {what}, {'at' if count == 1 else 'from'} line {line}: “{shortened(text)}”.",
        undo={"keep_rows": True},
    )


def table_body(
    columns: list[pl.Series],
    lines: Indices,
    layout: Layout,
    reading: Reading,
    beyond: Flags | None = None,
    blank: Flags | None = None,
) -> Found:
    """In text, `beyond` marks rows with more cells than `columns`, and `blank` lines without even a separator."""
    header = (layout.header or []) + [""] * (len(columns) - len(layout.header or []))
    present = [filled(column) for column in columns]
    used = [i for i, column in enumerate(columns) if header[i] or (present[i].any() and _has_text(column))]
    counts = _counts(present, used, columns)
    if not counts.any():
        raise KrrError("It holds no rows of data.")

    end = len(lines)
    repeats = _repeated_headings(columns, layout)
    if layout.numeric and len(used) > 1:
        gaps = repeats + _lone_words(columns[used[0]], counts)
        beyond = np.zeros(len(lines), bool) if beyond is None else beyond
        end = start_of_blocks_below(columns, header, counts, gaps, layout.numeric, beyond)
    used = [i for i in used if header[i] or present[i][:end].any()]
    has_gap = used[-1] - used[0] >= len(used)
    side = _side_columns(columns, [cells[:end] for cells in present], header, reading) if has_gap else []
    used = [i for i in used if i not in side]
    if side or end < len(lines):
        counts = _counts(present, used, columns)

    records = counts > 0
    layout = replace(layout, numeric=tuple(i for i in layout.numeric if i not in side))
    own = [column.clear(len(column)) if i in side else column for i, column in enumerate(columns)]
    notes = _passed_note(layout) + [_side_note(header[i], i) for i in side]
    below = (end + np.flatnonzero(records[end:])).tolist()
    records[end:] = records[repeats] = False
    remarks = [row for row in repeats if row < end] + _remarks(own, counts, records, layout, used)
    records[remarks] = False
    summaries = summary_rows(own, np.flatnonzero(records), layout.numeric) if layout.numeric else []
    records[summaries] = False

    if reading.keep_rows:
        keep = counts > 0
        last = len(keep) - int(np.argmax(keep[::-1]))
        keep[:last] |= True if blank is None else ~blank[:last]
    else:
        keep = records
        reasons = {"of notes or headings": remarks, "of totals or statistics": summaries, "below the table": below}
        for what, rows in reasons.items():
            if rows:
                text = " ".join(row_cells(own[: used[0] + 10], min(rows)))
                notes.append(rows_left_out(len(set(rows)), what, lines[min(rows)], text))
    if not keep.any():
        raise KrrError("It holds no rows of data.")
    kept = [columns[index] for index in used]
    if not keep.all():
        mask = pl.Series(keep)
        kept = [column.filter(mask) for column in kept]
        lines = lines[keep]
    cells = Cells(
        [header[index] for index in used] if layout.header else None,
        kept,
        replace(reading, skip=layout.top),
        lines=lines,
        notes=notes,
        questions=[layout.question] if layout.question else [],
    )
    return Found(cells, records, used)


def _written(column: pl.Series) -> pl.Series:
    """Whether each cell holds more than spaces."""
    return column.str.contains(r"\S") if column.dtype == pl.String else column.is_not_null()


def _has_text(column: pl.Series) -> bool:
    return _written(column.head(100)).any() or _written(column).any()


def _counts(present: list[Flags], used: list[int], columns: list[pl.Series]) -> Indices:
    """How many cells of each row are filled. A line of spaces has none."""
    counts = np.zeros(len(present[0]), np.int32)
    for index in used:
        counts += present[index]
    if used and (first := columns[used[0]]).dtype == pl.String:
        lone = np.flatnonzero((counts == 1) & present[used[0]])
        counts[lone[~_written(first.gather(lone)).to_numpy()]] = 0
    return counts


def _lone_words(first: pl.Series, counts: Indices) -> list[int]:
    """The rows that hold nothing but words in their first cell."""
    if first.dtype != pl.String:
        return []
    rows = np.flatnonzero(counts == 1)
    return [row for row, cell in zip(rows.tolist(), first.gather(rows), strict=True) if cell and is_word(cell.strip())]


def _repeated_headings(columns: list[pl.Series], layout: Layout) -> list[int]:
    """Files that were joined repeat their header."""
    repeats = []
    for heading in layout.headings:
        index = next((i for i in layout.numeric if i < len(heading) and is_word(heading[i])), None)
        if index is not None and columns[index].dtype == pl.String:
            again = (columns[index] == heading[index]).arg_true().head(10_000)
            width = min(5, len(heading), len(columns))
            repeats += [row for row in again if row_cells(columns[:width], row) == heading[:width]]
    return repeats


def _side_columns(columns: list[pl.Series], present: list[Flags], header: Row, reading: Reading) -> list[int]:
    labels = [column.drop_nulls().head(30).cast(pl.String).to_list() for column in columns]
    side = side_columns(present, [bool(name) for name in header], labels)
    return [index for index in side if header[index] not in reading.kinds]


def _side_note(name: str, index: int) -> Note:
    name = name or unnamed(index)
    return Note("column left out", f"Left out “{name}”, which belongs to a block beside the table.", column=name)


def _passed_note(layout: Layout) -> list[Note]:
    if not layout.passed:
        return []
    text = shortened(" ".join(layout.passed[0][1]))
    return [
        Note("source", f"Skipped {counted(len(layout.passed), 'line')} of titles or units above the data: “{text}”.")
    ]


def _remarks(columns: list[pl.Series], counts: Indices, records: Flags, layout: Layout, used: list[int]) -> list[int]:
    """Rows of words: at the end, or alone on their line."""
    if not layout.numeric or len(used) < 2:
        return []
    remarks = []
    first = columns[used[0]]
    among_numbers = used[0] in layout.numeric
    if among_numbers or len(used) > 2:
        lone = _lone_words(first, counts)
        remarks = [row for row in lone if records[row] and (" " in first[row].strip() or not among_numbers)]
    for row in np.flatnonzero(records)[:0:-1][:50].tolist():
        cells = row_cells(columns[:200], row)
        written = [cell for cell in cells if cell]
        numbers = [cells[i] for i in layout.numeric if i < len(cells)]
        if any(map(is_value, numbers)) or not any(map(is_word, written)):
            break
        if len(written) > min(len(used), 200) / 2 and not all(map(is_word, numbers)):
            break
        if len(written) == len(used) > len(layout.numeric):
            break
        remarks.append(row)
    return remarks
