"""Stata, SPSS and SAS datasets, which one library reads."""

import io
import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.notes import Note
from krr_gui.tables.readers.frames import from_columns, listed_names
from krr_gui.tables.table import Cells, Reading

SIGNATURES = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\0\x01]": "dta",
    rb"\$FL[23]@\(#\)": "sav",
    rb".{40}ASCII SPSS PORT FILE": "por",
    rb"\0{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "xport",
}


def read_dataset(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    import pyreadstat

    kind = next(kind for signature, kind in SIGNATURES.items() if re.match(signature, data, re.DOTALL))
    read = getattr(pyreadstat, f"read_{kind}")
    options = {"output_format": "polars"}
    if reading.encoding and kind != "por":
        options["encoding"] = reading.encoding.replace("_", "-")
    with library_reading():
        _, about = read(io.BytesIO(data), metadataonly=True, **options)
    limits.check_shape(about.number_rows or 0, about.number_columns or 0, bytes_per_cell=64)
    with library_reading():  # values that the file declares missing arrive as nulls
        frame, about = read(io.BytesIO(data), **options)
    limits.check_shape(*frame.shape)
    columns = []
    notes = []
    for column in frame.get_columns():
        if (labels := about.variable_value_labels.get(column.name)) and reading.kinds.get(column.name) != "number":
            column, note = _labelled(column, labels, reading)
            notes += [note] if note else []
        columns.append(column)
    return from_columns(columns, reading, notes)


def _labelled(column: pl.Series, labels: Mapping[Any, str], reading: Reading) -> tuple[pl.Series, Note | None]:
    """A measure with a few labelled values, such as an age with “90 or over”, stays a number."""
    name = column.name
    present = set(column.drop_nulls().unique().to_list()) - {""}
    used = {value: label for value, label in labels.items() if value in present}
    if not used:
        return column, None
    if column.dtype.is_numeric() and len(used) < len(present):
        meanings = listed_names(f"{value:g} = {label}" for value, label in used.items())
        text = f"“{name}” stays a number, as only some of its values have labels: {meanings}."
        return column, Note("suspicious", text, column=name)
    named = pl.Series(name, [used.get(value, value) for value in column], pl.String, strict=False)
    undo = {"kinds": {**reading.kinds, name: "number"}} if column.dtype.is_numeric() else {}
    note = Note("respelled", f"“{name}” is read as categories, by its value labels.", column=name, undo=undo)
    return named.cast(pl.Categorical), note
