"""Arrays, lists and dataframes from Python, as datasets and as a model's rows."""

from typing import Any

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.model import TrainedModel
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.preparation import Input
from krr_gui.core.types import Floats, KrrError
from krr_gui.study.matching import coded, match_columns
from krr_gui.study.selection import describe_inputs
from krr_gui.tables.table import Reading, Table, unnamed
from krr_gui.wording import counted


def _header(X: Any) -> list[str] | None:
    columns = list(getattr(X, "columns", ()))
    return columns if columns and all(isinstance(name, str) for name in columns) else None


def _matrix(X: Any, width: int | None) -> Any:
    """A flat sequence is one input, unless it is just one row of a model with several."""
    try:
        matrix = np.asarray(X)
    except ValueError:
        raise KrrError("The rows of X differ in length.") from None
    if matrix.ndim < 2:
        matrix = matrix.reshape((1, -1) if width and width > 1 else (-1, 1))
    if matrix.ndim > 2 or matrix.dtype.kind == "c":
        raise KrrError(f"X must be a table of rows by inputs, not {matrix.dtype} of shape {matrix.shape}.")
    if matrix.dtype.kind in "biuf":
        matrix = matrix.astype(float, copy=False)
        if (infinite := np.isinf(matrix)).any():
            row, column = np.argwhere(infinite)[0]
            raise KrrError(f"X is infinite in row {row + 1}, column {column + 1}.")
    return matrix


def _as_table(matrix: Any, header: list[str] | None, missing: tuple[str, ...] = ()) -> Table:
    """Mixed values are read as a file's cells are."""
    import polars as pl

    from krr_gui.tables.cells.columns import Cells, type_columns

    def series(values: Any) -> pl.Series:
        if values.dtype.kind == "f":
            return pl.Series(values)
        return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)

    columns = [series(values) for values in matrix.T]
    return type_columns("X", Cells(header, columns, Reading(decimal="point", missing=missing), strict=True), UNWATCHED)


def as_dataset(X: Any, y: Any) -> Dataset:
    matrix, header = _matrix(X, None), _header(X)
    try:
        targets = np.array(y, float)
    except (TypeError, ValueError) as error:
        raise KrrError(f"y must hold numbers: {error}.") from None
    if targets.shape not in ((len(matrix),), (len(matrix), 1)):
        raise KrrError(
            f"X has {counted(len(matrix), 'row')}, so y must be that many values, not of shape {targets.shape}."
        )
    if np.isinf(targets).any():
        raise KrrError(f"y is infinite in row {np.isinf(targets).argmax() + 1}.")
    rows = np.flatnonzero(~np.isnan(targets))
    if matrix.dtype.kind == "f" or not matrix.size:
        inputs = tuple(map(Input, header or map(unnamed, range(matrix.shape[1]))))
        values = matrix[rows].astype(float, copy=False)
    else:
        table, columns = _as_table(matrix, header), list(range(matrix.shape[1]))
        inputs = describe_inputs(table, columns, rows)
        values = coded(table, columns, inputs, rows)
    target = name if isinstance(name := getattr(y, "name", None), str) and name else unnamed(len(inputs))
    return Dataset(
        inputs,
        target,
        values,
        targets.ravel()[rows],
        values[:0],
        np.empty(0),
        (*(item.name for item in inputs), target),
    )


def as_rows(model: TrainedModel, X: Any) -> Floats:
    matrix, header = _matrix(X, len(model.inputs)), _header(X)
    if header is None and matrix.shape[1] != len(model.inputs):
        raise KrrError(
            f"X has {counted(matrix.shape[1], 'column')}, but the model takes {counted(len(model.inputs), 'input')}."
        )
    if not len(matrix) or (header is None and matrix.dtype.kind == "f" and not model.preparation.is_category.any()):
        return np.asarray(
            np.where(np.isin(matrix, model.missing_numbers), np.nan, matrix) if model.missing else matrix, float
        )
    table = _as_table(matrix, header, model.missing)
    return coded(table, match_columns(table, model.inputs, model.target, model.columns)[0], model.inputs)
