"""Arrays, lists and dataframes as a table's cells. A column goes by its dtype, and only strings are read as text."""

import datetime
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

from krr_gui.core.types import Floats, KrrError
from krr_gui.tables.names import find_names
from krr_gui.tables.table import MISSING_TEXT, Cells, Reading, unique_names, unnamed

if TYPE_CHECKING:
    import polars as pl


def as_table_of(X: Any, inputs: Sequence[str] = ()) -> Any:
    """A dataframe or a two-dimensional array. A flat sequence is one input, or one row if there are several."""
    if hasattr(X, "to_frame") and hasattr(X, "iloc"):  # a pandas Series
        is_row = len(inputs) > 1 or (len(inputs) == 1 and find_names(list(map(str, X.index[:1000])), inputs) != [None])
        return X.to_frame().T if is_row else X.to_frame(X.name if isinstance(X.name, str) and not inputs else 0)
    if isinstance(X, Mapping) or (hasattr(X, "__arrow_c_stream__") and not hasattr(X, "dtypes") and len(X.shape) > 1):
        import polars as pl

        return pl.DataFrame(X, strict=False)
    if hasattr(X, "columns"):
        return X
    if hasattr(X, "toarray"):  # a sparse matrix
        X = X.toarray()
    elif isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float if X.dtype.kind in "biuf" else object), np.nan)
    try:
        matrix = np.asarray(X)
    except ValueError:
        raise KrrError("The rows of X differ in length.") from None
    if matrix.ndim > 2 or matrix.dtype.kind in "cV":
        raise KrrError(f"X must be a table of rows by inputs, not {matrix.dtype} of shape {matrix.shape}.")
    if matrix.dtype.kind == "U" and not isinstance(X, np.ndarray):  # numpy has turned its numbers into text
        matrix = np.array(X, object)
    return matrix if matrix.ndim == 2 else matrix.reshape((1, -1) if len(inputs) > 1 else (-1, 1))


def header_of(X: Any) -> list[str] | None:
    """A dataframe's default names 0, 1, 2 are those of columns with none, in whatever order they come."""
    names = list(getattr(X, "columns", ()))
    is_default = set(names) == set(range(len(names)))
    return [unnamed(name) if is_default else str(name) for name in names] or None


def _picked(X: Any, columns: Sequence[int] | None) -> Any:
    if columns is None or list(columns) == list(range(X.shape[1])):
        return X
    return getattr(X, "iloc", X)[:, list(columns)]


def as_floats(X: Any, columns: Sequence[int] | None = None) -> Floats | None:
    """The quick way, if these columns hold plain numbers."""
    X = _picked(X, columns)
    dtypes = set(X.dtypes) if hasattr(X, "dtypes") else {X.dtype}
    if 0 not in X.shape and not all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return None
    matrix = np.asarray(X, float)
    if (infinite := np.isinf(matrix)).any():
        row, column = np.argwhere(infinite)[0]
        raise KrrError(f"X is infinite in row {row + 1}, column {column + 1}.")
    return matrix


def as_cells(X: Any, columns: Sequence[int] | None = None) -> Cells:
    import polars as pl

    X = _picked(X, columns)
    names = unique_names(header_of(X) or [""] * X.shape[1])
    is_frame = hasattr(X, "columns")
    series = [_series(getattr(X, "iloc", X)[:, column]) for column in range(X.shape[1])]
    kinds = {}
    for name, each in zip(names, series, strict=True):
        if each.dtype in (pl.Categorical, pl.Enum) or (is_frame and _holds_codes(each)):
            kinds[name] = "category"
        elif each.dtype.is_numeric():
            kinds[name] = "number"
        elif each.dtype.is_nested() or each.dtype in (pl.Binary, pl.Object):
            raise KrrError(f"“{name}” holds {each.dtype.base_type()} values, which cannot be an input.")
    series = [each.cast(pl.String) if each.dtype in (pl.Categorical, pl.Enum) else each for each in series]
    # A dataframe has a missing value of its own, so a string such as NA is a category.
    words = {word for each in series if is_frame and each.dtype == pl.String for word in each.drop_nulls().unique()}
    keep = tuple(word for word in words if word.strip() and word.lower() in MISSING_TEXT and word.lower() != "nan")
    return Cells(list(names), series, Reading(decimal="point", kinds=kinds, keep=keep), literal=True, strict=True)


def _holds_codes(series: "pl.Series") -> bool:
    """Strings of digits that repeat, such as postcodes."""
    import polars as pl

    known = series.drop_nulls()
    return series.dtype == pl.String and known.str.contains(r"^\d{1,7}$").all() and 2 * known.n_unique() <= len(known)


def _series(values: Any) -> "pl.Series":
    import polars as pl

    if isinstance(values, pl.Series):
        return values.fill_nan(None) if values.dtype.is_float() else values
    if hasattr(values, "iloc"):
        if str(values.dtype).startswith("period"):
            values = values.dt.to_timestamp()
        if getattr(values.dtype, "tz", None):
            values = values.dt.tz_convert(None)
        if not isinstance(values.dtype, np.dtype) or values.dtype == object:
            objects = np.where(values.isna(), None, values.astype(object))
            is_category = values.dtype.name == "category"
            return (
                _from_objects(objects).cast(pl.String).cast(pl.Categorical) if is_category else _from_objects(objects)
            )
    values = np.asarray(values)
    if values.dtype.kind in "mM":
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    return pl.Series(values, nan_to_null=True) if values.dtype.kind in "biuf" else _from_objects(values)


def _from_objects(values: Any) -> "pl.Series":
    import polars as pl

    cells = [None if isinstance(cell, float) and np.isnan(cell) else cell for cell in values.tolist()]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds and kinds <= {bool, np.bool_}:
        return pl.Series([None if cell is None else bool(cell) for cell in cells])
    if all(issubclass(kind, Number) and not issubclass(kind, complex | np.timedelta64) for kind in kinds):
        return pl.Series(np.array(cells, float), nan_to_null=True)
    if all(issubclass(kind, datetime.timedelta | np.timedelta64) for kind in kinds):
        return pl.Series(np.array(cells, "m8[us]"))
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
