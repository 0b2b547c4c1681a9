"""Excel and OpenDocument workbooks."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import KrrError
from krr_gui.places import MANIFEST
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.cells.columns import Cells
from krr_gui.tables.layout.body import table_body
from krr_gui.tables.layout.finder import find_layout, is_value
from krr_gui.tables.table import Reading, chosen_part


def _text(value: Any) -> str | None:
    if isinstance(value, float):
        # A trailing zero keeps a true 1.234 from being taken for text that might mean 1234.
        text = repr(value).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(value, datetime.date):
        return value.isoformat()
    return None if value == "" else str(value)


def _rows(sheet: Any) -> Iterator[list[Any]]:
    with library_reading():
        yield from sheet.iter_rows()


def _check_extent(archive: zipfile.ZipFile) -> None:
    """The reader fills the whole rectangle between a sheet's first and last cell."""
    limits.check_archive(archive)
    if MANIFEST in archive.namelist():
        raise KrrError("It is a krr-gui model or project, where a table is needed.")
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4000))
            if extent:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(extent[1][::-1]))
                limits.check_shape(int(extent[2]), columns, bytes_per_cell=64)


def read_workbook(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    from python_calamine import CalamineWorkbook

    with library_reading():
        if data.startswith(b"PK"):
            _check_extent(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    wanted = chosen_part(reading.sheet, book.sheet_names, "sheet")
    best = None
    for name in [wanted] if wanted else book.sheet_names:  # the first sheet that has a table of numbers
        monitor.progress(0.1, f"Reading the sheet {name}")
        with library_reading():
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if not sheet.height:
            continue
        limits.check_shape(sheet.total_height + 1, sheet.total_width + 1, bytes_per_cell=120)
        rows = []
        for row in _rows(sheet):
            rows.append([_text(value) for value in row])
            if len(rows) % 1000 == 0:
                monitor.progress(0.1 + 0.4 * len(rows) / (sheet.total_height + 1), f"Reading the sheet {name}")
        head = [
            [(cell or "").strip() for cell in row]
            for row in rows[: (reading.skip or 0) + max(15, 40_000 // sheet.width)][: (reading.skip or 0) + 400]
        ]
        numeric = sum(sum(map(is_value, row)) >= 2 for row in head) >= 3
        if best is None or numeric:
            best = name, rows, head
        if numeric:
            break
    if best is None:
        raise KrrError(f"The sheet “{wanted}” is empty." if wanted else "Every sheet is empty.")
    name, rows, head = best
    layout = find_layout(
        [row if any(row) and not (row[0].startswith("# ") and not any(row[1:])) else [] for row in head], reading
    )
    body = rows[layout.start :]
    columns = []
    for index in range(len(rows[-1])):
        monitor.check()
        columns.append(pl.Series([row[index] for row in body], dtype=pl.String))
    cells = table_body(columns, layout.start + 1 + np.arange(len(body)), layout, replace(reading, sheet=name))
    return replace(cells, sheets=tuple(book.sheet_names))
