"""Dataframes, and Parquet and Arrow files."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.notes import Note
from krr_gui.tables.table import Cells, Reading, unique_names
from krr_gui.wording import shortened


def read_parquet(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    with library_reading():
        frame = _collected(pl.scan_parquet(io.BytesIO(data)))
    return from_frame(frame, reading)


def read_arrow(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    with library_reading():
        file = io.BytesIO(data)
        frame = _collected(pl.scan_ipc(file) if data.startswith(b"ARROW1") else pl.read_ipc_stream(file).lazy())
    return from_frame(frame, reading)


def _collected(scan: pl.LazyFrame) -> pl.DataFrame:
    limits.check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    return scan.collect()


def from_frame(frame: pl.DataFrame, reading: Reading) -> Cells:
    return from_columns(frame.get_columns(), reading)


def from_columns(named: Sequence[pl.Series], reading: Reading, notes: Iterable[Note] = ()) -> Cells:
    """Columns that have their types already. Their names may repeat."""
    header = []
    columns = []
    notes = list(notes)
    kinds = {}
    for name, column in zip(unique_names([column.name for column in named]), named, strict=True):
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            notes.append(left_out(name, f"{column.dtype.base_type()} values"))
            continue
        if column.dtype in (pl.Categorical, pl.Enum):
            kinds[name] = "category"
        typed = column.dtype.is_numeric() or column.dtype.is_temporal() or column.dtype == pl.Boolean
        header.append(name)
        columns.append(column if typed else column.cast(pl.String))
    return Cells(header, columns, replace(reading, kinds=kinds | dict(reading.kinds)), notes=notes)


def left_out(name: str, holds: str) -> Note:
    return Note("column left out", f"“{name}” holds {holds} and is left out.", column=name)


def listed_names(names: Iterable[str], most: int = 12) -> str:
    quoted = [f"“{shortened(name, 60)}”" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")
