"""Dataframes, and Parquet files."""

import io
from dataclasses import replace

import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.cells.columns import Cells
from krr_gui.tables.notes import Note
from krr_gui.tables.table import Reading


def read_parquet(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    with library_reading():
        scan = pl.scan_parquet(io.BytesIO(data))
        limits.check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    return from_frame(frame, reading)


def from_frame(frame: pl.DataFrame, reading: Reading) -> Cells:
    header, columns, notes, kinds = [], [], [], {}
    for column in frame.get_columns():
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            notes.append(
                Note("column left out", f"“{column.name}” holds {column.dtype.base_type()} values and is left out.")
            )
            continue
        if column.dtype in (pl.Categorical, pl.Enum):
            kinds[column.name] = "category"
        if column.dtype == pl.Duration:
            column = column.dt.total_microseconds() / 86_400e6
        header.append(column.name)
        columns.append(
            column if column.dtype.is_numeric() or column.dtype in (pl.Date, pl.Datetime) else column.cast(pl.String)
        )
    return Cells(header, columns, replace(reading, kinds=kinds | dict(reading.kinds)), notes=notes)
