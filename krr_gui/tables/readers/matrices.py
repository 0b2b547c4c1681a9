"""Matrices of numbers, from NumPy's and MATLAB's files."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import KrrError
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.cells.columns import Cells
from krr_gui.tables.readers.frames import from_frame
from krr_gui.tables.readers.matlab import read_variables
from krr_gui.tables.table import Reading


def _matrix_columns(matrix: Any, what: str) -> list[pl.Series]:
    if matrix.dtype.kind not in "biuf" or matrix.ndim not in (1, 2):
        raise KrrError(
            f"{what} is not a table of real numbers: it has the shape {matrix.shape} and the type {matrix.dtype}."
        )
    matrix = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    limits.check_shape(len(matrix), matrix.shape[1], bytes_per_cell=24)
    return [pl.Series(column) for column in np.ascontiguousarray(matrix.T, float)]


def read_npy(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    stream = io.BytesIO(data)
    with library_reading():
        version = np.lib.format.read_magic(stream)
        read_header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise KrrError("It holds pickled Python objects, which could run code. Save it as an array of numbers.")
    limits.check_bytes(np.prod(shape, dtype=float) * dtype.itemsize)
    with library_reading():
        array = np.load(io.BytesIO(data), allow_pickle=False)
        records = pl.from_numpy(array) if array.dtype.names else None
    if records is not None:
        return from_frame(records, reading)
    return Cells(None, _matrix_columns(array, "The array"), reading)


def read_mat(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    described, matrix = read_variables(data, reading.sheet)
    columns = _matrix_columns(matrix, f"“{described['chosen']}”")
    return Cells(
        described["header"], columns, replace(reading, sheet=described["chosen"]), sheets=tuple(described["choices"])
    )
