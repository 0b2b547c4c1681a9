"""Telling values from words, which is all that the layout needs to know about a cell."""

import functools

import numpy as np
import polars as pl

from krr_gui.core.types import Flags
from krr_gui.tables.cells.dates import looks_like_date
from krr_gui.tables.cells.durations import looks_like_duration
from krr_gui.tables.cells.numbers import MISSING_NUMBER, looks_numeric
from krr_gui.tables.cells.units import looks_like_quantity

Row = list[str]


@functools.lru_cache(maxsize=32_768)
def is_dressed(cell: str) -> bool:
    """A value that could as well be a column's name: a date, a time, or a number with a unit."""
    return not looks_numeric(cell) and (looks_like_date(cell) or looks_like_duration(cell) or looks_like_quantity(cell))


@functools.lru_cache(maxsize=32_768)
def is_value(cell: str) -> bool:
    return looks_numeric(cell) or is_dressed(cell)


def is_word(cell: str) -> bool:
    return not is_value(cell) and cell.lower() not in MISSING_NUMBER


def filled(column: pl.Series) -> Flags:
    if column.dtype != pl.String and not column.has_nulls():
        return np.ones(len(column), bool)
    return (
        (column.str.len_bytes() > 0 if column.dtype == pl.String else column.is_not_null()).fill_null(False).to_numpy()
    )


def row_cells(columns: list[pl.Series], row: int) -> Row:
    cells = (column[row] for column in columns)
    return [
        "" if cell is None else str(cell).strip().removesuffix(".0" if isinstance(cell, float) else "")
        for cell in cells
    ]
