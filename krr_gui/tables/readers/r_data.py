"""R's .rds and .RData files. They are only parsed: functions and promises in them are never evaluated."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import KrrError
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.readers.frames import from_columns, left_out, listed_names
from krr_gui.tables.readers.matrices import Array, array_choices, from_arrays, source_note
from krr_gui.tables.table import Cells, Reading, chosen_part

_NUMERIC = ("LGL", "INT", "REAL")
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_LATIN1 = 4  # a flag on a string


class _Object:
    """A parsed object. The library's own conversion is not used, as it drops dates and fails on fitted models."""

    def __init__(self, parsed: Any) -> None:
        self.parsed = parsed.referenced_object or parsed
        self.kind = self.parsed.info.type.name
        self.value = self.parsed.value
        self.attributes = _pairs(self.parsed.attributes)

    def texts(self) -> list[str | None]:
        return [_text(item) for item in self.value] if self.kind == "STR" else []

    def words(self, attribute: str) -> list[str]:
        return [text or "NA" for text in self.attributes[attribute].texts()] if attribute in self.attributes else []

    def items(self) -> list[tuple[str, "_Object"]]:
        names = dict(enumerate(self.words("names")))
        return [(names.get(place, str(place + 1)), _Object(item)) for place, item in enumerate(self.value)]

    def shape(self) -> tuple[int, ...]:
        shape = tuple(map(int, self.attributes["dim"].numbers())) if "dim" in self.attributes else (len(self.value),)
        if math.prod(shape) != len(self.value):
            raise KrrError("It is damaged: a matrix does not have the size that it states.")
        return shape

    def numbers(self) -> Any:
        if self.kind not in _NUMERIC:
            raise KrrError("It is damaged: something else stands where numbers belong.")
        if self.kind == "REAL" and "integer64" in self.words("class"):  # whole numbers in the bits of a double
            whole = np.asarray(self.value, float).view(np.int64)
            return np.where(whole == np.iinfo(np.int64).min, np.nan, whole)
        return np.ma.filled(self.value.astype(float), np.nan)

    def matrix(self) -> Any:
        return self.numbers().reshape(self.shape(), order="F")

    def column_names(self) -> list[str]:
        both = self.attributes.get("dimnames")
        names = both.items()[-1][1].texts() if both and both.kind == "VEC" and both.value else []
        return [name or "" for name in names] if self.shape()[1:] == (len(names),) else []


def _text(parsed: Any) -> str | None:
    if not isinstance(parsed.value, bytes):
        return None
    return parsed.value.decode("cp1252" if parsed.info.gp & _LATIN1 else "utf-8", "replace")


def _pairs(node: Any) -> dict[str, _Object]:
    """R's linked list of named values."""
    found = {}
    while node is not None and node.info.type.name == "LIST":
        if node.tag is not None and (symbol := node.tag.referenced_object or node.tag).info.type.name == "SYM":
            found[_text(symbol.value) or ""] = _Object(node.value[0])
        node = node.value[1]
    return found


def _is_table(item: _Object) -> bool:
    if item.kind == "VEC":
        return "data.frame" in item.words("class")
    return item.kind in _NUMERIC and "tsp" in item.attributes


def _variables(name: str, item: _Object) -> Iterator[tuple[str, _Object]]:
    if item.kind == "VEC" and not item.words("class"):  # a plain list, as in list(x = x, y = y)
        for key, inner in item.items():
            yield from _variables(f"{name}${key}" if name else key, inner)
    else:
        yield name or "data", item


def read_r(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    import rdata

    with library_reading():
        top = rdata.parser.parse_data(data, extension=".rda" if data.startswith(b"RD") else ".rds").object
    saved = _pairs(top) if data.startswith(b"RD") else {"": _Object(top)}
    variables = dict(pair for name, item in saved.items() if name[:1] != "." for pair in _variables(name, item))
    tables = {name: _columns(name, item) for name, item in variables.items() if _is_table(item)}
    arrays = {
        name: Array(item.shape(), partial(_Object.matrix, item), item.column_names())
        for name, item in variables.items()
        if item.kind in _NUMERIC and name not in tables and "factor" not in item.words("class")
    }
    by_size = sorted(tables, key=lambda name: -sum(map(len, tables[name][0])))
    choices = (*by_size, *array_choices(arrays))
    if not choices:
        held = f", only {listed_names(variables)}" if data.startswith(b"RD") and variables else ""
        raise KrrError(f"It is R data with no data frame or numeric matrix{held}. Save the table with write.csv.")
    chosen = chosen_part(reading.sheet, choices, "variable") or choices[0]
    if chosen not in tables:
        others = [name for name in variables if name not in arrays]
        return replace(from_arrays(arrays, others, replace(reading, sheet=chosen)), sheets=choices)
    columns, nested = tables[chosen]
    if len({len(column) for column in columns}) > 1:
        raise KrrError(f"It is damaged: the columns of “{chosen}” differ in length.")
    limits.check_shape(len(columns[0]) if columns else 0, len(columns))
    notes = [left_out(name, "lists or other objects") for name in nested]
    if len(variables) == 1:
        return from_columns(columns, reading, notes)
    notes.insert(0, source_note([chosen], [name for name in variables if name != chosen]))
    return replace(from_columns(columns, replace(reading, sheet=chosen), notes), sheets=choices)


def _columns(name: str, table: _Object) -> tuple[list[pl.Series], list[str]]:
    """The columns of a data frame or a time series, and the names of those that are not plain values."""
    columns = []
    nested = []
    if table.kind != "VEC" and len(span := table.attributes["tsp"].numbers()) == 3:
        columns.append(pl.Series("time", np.linspace(span[0], span[1], table.shape()[0])))
    if row_names := table.words("row.names"):
        columns.append(pl.Series("row name", row_names))
    for key, item in table.items() if table.kind == "VEC" else [(name, table)]:
        if item.kind == "STR" and len(item.shape()) == 1:
            columns.append(pl.Series(key, item.texts(), pl.String))
        elif item.kind in _NUMERIC and len(item.shape()) == 1:
            columns.append(_vector(item).alias(key))
        elif item.kind in _NUMERIC and len(item.shape()) == 2:  # spectra are often kept so
            labels = item.column_names() or range(1, item.shape()[1] + 1)
            columns += [pl.Series(f"{key}.{label}", part) for label, part in zip(labels, item.matrix().T, strict=True)]
        else:
            nested.append(key)
    return columns, nested


def _vector(item: _Object) -> pl.Series:
    values = pl.Series(item.numbers(), nan_to_null=True)
    classes = item.words("class")
    if "factor" in classes:
        levels = dict(enumerate(item.words("levels"), 1))
        return pl.Series([levels.get(code) for code in values], dtype=pl.String).cast(pl.Categorical)
    if "Date" in classes:
        return values.floor().cast(pl.Int32, strict=False).cast(pl.Date)
    if "POSIXct" in classes:
        return (values * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Datetime("us", "UTC"))
    if "difftime" in classes:
        seconds = _SECONDS.get("".join(item.words("units")), 1)
        return (values * seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
    return values.cast(pl.Boolean) if item.kind == "LGL" else values
