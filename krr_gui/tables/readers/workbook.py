"""Excel and OpenDocument workbooks."""

import datetime
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import KrrError
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.layout.body import table_body
from krr_gui.tables.layout.finder import find_layout
from krr_gui.tables.layout.values import Row, is_value
from krr_gui.tables.notes import Note
from krr_gui.tables.readers.workbook_archive import Formulas, inspect_archive
from krr_gui.tables.table import Cells, Reading, chosen_part
from krr_gui.wording import counted

Grid = list[list[str | None]]
AMPLE_ROWS = 20  # a sheet with this many rows of numbers is taken without a look at the later ones
_FRONT_MATTER = re.compile(
    r"(?i)(table of )?contents?|toc|index|read ?me|about|cover|notes?|info|legend|meta ?data|summary|codebook"
    r"|instructions|inhalt\w*|sommaire|[ií]ndice"
)
_RECALCULATE = "Open the workbook in a spreadsheet program and save it again."


@dataclass(frozen=True, eq=False)
class _Sheet:
    name: str
    rows: Grid
    head: list[Row]


def _clock(seconds: float, hour_digits: int) -> str:
    minutes, milliseconds = divmod(round(abs(seconds) * 1000), 60_000)
    text = f"{minutes // 60:0{hour_digits}}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".removesuffix(".000")
    return f"-{text}" if seconds < 0 else text


def _text(value: Any) -> str | None:
    if isinstance(value, float):
        # A trailing zero keeps a true 1.234 from being taken for text that might mean 1234.
        text = repr(value).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, datetime.time):
        return _clock(value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6, 2)
    if isinstance(value, datetime.timedelta):
        return _clock(value.total_seconds(), 1)
    return None if value == "" else str(value)


def _rows(sheet: Any) -> Iterator[list[Any]]:
    with library_reading():
        yield from sheet.iter_rows()


def _fill_merged(rows: Grid, sheet: Any) -> None:
    """A merged range holds its value only in its first cell."""
    shift = sheet.end[1] + 1 - len(rows[-1])  # the reader leaves out empty columns on the left
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        left = left - shift
        right = min(right - shift + 1, len(rows[-1]))
        if top >= len(rows) or not 0 <= left < right:
            continue
        is_title = left == 0 and right > 1 and not any(rows[top][1:])
        if not is_title:
            for row in rows[top : bottom + 1]:
                row[left:right] = [rows[top][left]] * (right - left)


def _load(book: Any, name: str, has_merges: bool, skip: int, monitor: Monitor) -> _Sheet | None:
    monitor.progress(0.1, f"Reading the sheet {name}")
    with library_reading():
        sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    if not sheet.height:
        return None
    limits.check_shape(sheet.total_height + 1, sheet.total_width + 1, bytes_per_cell=120)
    rows = []
    for row in _rows(sheet):
        rows.append([_text(value) for value in row])
        if len(rows) % 1000 == 0:
            monitor.progress(0.1 + 0.4 * len(rows) / (sheet.total_height + 1), f"Reading the sheet {name}")
    if has_merges:
        _fill_merged(rows, sheet)
    head = rows[: skip + min(400, max(15, 40_000 // sheet.width))]
    return _Sheet(name, rows, [[(cell or "").strip() for cell in row] for row in head])


def _is_front_matter(sheet: _Sheet, names: list[str]) -> bool:
    """Told by its name, by a column of pages, or by its listing the other sheets."""
    cells = {cell.casefold() for row in sheet.head for cell in row[:5] if not is_value(cell)}
    listed = sum(name.casefold() in cells for name in names if name != sheet.name)
    pages = any(cell.casefold() in ("page", "sheet", "tab") for row in sheet.head[:5] for cell in row[:5])
    values = max(sum(map(is_value, row)) for row in sheet.head)
    return bool(_FRONT_MATTER.fullmatch(sheet.name.strip())) or (values <= 2 and (pages or listed >= 2))


def _data_sheet(sheets: Iterator[_Sheet], names: list[str], hidden: set[str]) -> _Sheet | None:
    """The first with a good share of the numbers. Front matter and hidden sheets are a last resort."""
    ranked: list[tuple[int, int, _Sheet]] = []
    for sheet in sheets:
        values = [sum(map(is_value, row)) for row in sheet.head]
        if sum(map(bool, values)) < 2:
            rank = 0
        elif sheet.name in hidden:
            rank = 1
        else:
            rank = 2 if _is_front_matter(sheet, names) else 3
        if rank == 3 and sum(count >= 2 for count in values) >= AMPLE_ROWS:
            return sheet
        ranked.append((rank, sum(values), sheet))
    best, most = max(((rank, size) for rank, size, _ in ranked), default=(0, 0))
    return next((sheet for rank, size, sheet in ranked if rank == best and 2 * size >= most), None)


def _formula_notes(formulas: Formulas) -> list[Note]:
    if formulas.unsaved:
        cells = counted(formulas.unsaved, "cell")
        return [Note("unreadable", f"Read as empty: {cells} whose formula has no saved value. {_RECALCULATE}")]
    if formulas.zeros == formulas.count > 2:
        return [
            Note("suspicious", f"Every formula is saved as 0, so they may never have been calculated. {_RECALCULATE}")
        ]
    return []


def _sheet_cells(sheet: _Sheet, reading: Reading, monitor: Monitor) -> Cells:
    def is_comment(row: Row) -> bool:
        return row[0].startswith("# ") and not any(row[1:])

    layout = find_layout([[] if is_comment(row) else row for row in sheet.head], reading)
    body = sheet.rows[layout.start :]
    columns = []
    for index in range(len(sheet.rows[-1])):
        monitor.check()
        columns.append(pl.Series([row[index] for row in body], dtype=pl.String))
    lines = layout.start + 1 + np.arange(len(body))
    return table_body(columns, lines, layout, replace(reading, sheet=sheet.name)).cells


def read_workbook(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    formulas = inspect_archive(data, monitor) if data.startswith(b"PK") else {}
    with library_reading():
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    hidden = {sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
    wanted = chosen_part(reading.sheet, book.sheet_names, "sheet")
    if wanted and wanted not in names:
        raise KrrError(f"The sheet “{wanted}” holds a chart or a macro, and no cells.")
    has_merges = not data.startswith(b"PK") or b"xl/workbook." in data  # the reader gives none for OpenDocument
    candidates = [wanted] if wanted else sorted(names, key=hidden.__contains__)
    loaded = (_load(book, name, has_merges, reading.skip or 0, monitor) for name in candidates)
    sheet = _data_sheet(filter(None, loaded), names, hidden)
    try:
        if sheet is None:
            raise KrrError(f"The sheet “{wanted}” is empty." if wanted else "Every sheet is empty.")
        cells = _sheet_cells(sheet, reading, monitor)
    except KrrError as error:
        if any(formulas[name].unsaved for name in candidates if name in formulas):
            raise KrrError(f"{error} Its formulas have no saved values. {_RECALCULATE}") from error
        raise
    notes = _formula_notes(formulas.get(sheet.name, Formulas())) + cells.notes
    if len(book.sheet_names) > 1:
        notes.insert(0, Note("source", f"Read the sheet “{sheet.name}”, one of {len(book.sheet_names)}."))
    return replace(cells, sheets=tuple(names), notes=notes)
