"""Predictions for a typed row or a whole table."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.scaling.preparation import Input
from krr_gui.core.trained import Forecast, TrainedModel
from krr_gui.core.types import Flags, Floats, KrrError
from krr_gui.study.columns.matching import are_names, coded, conformed, match_columns
from krr_gui.study.columns.targets import target_values
from krr_gui.study.descriptions import value_text
from krr_gui.tables.notes import Note
from krr_gui.tables.table import Cells, Reading, Table
from krr_gui.wording import counted, shortened


@dataclass(frozen=True)
class PastedRows:
    """Rows to predict that are in no file, so that a project must keep them."""

    name: str
    text: bytes
    reading: Reading
    opened_for: tuple[str, tuple[str, ...]] | None  # These are the name and the column keys of the model's table.


@dataclass(frozen=True, eq=False)
class Predictions:
    model: TrainedModel
    table: Table
    values: Table  # These are its inputs, as the model read them.
    level: float
    forecast: Forecast
    actual: Floats | None
    notes: tuple[Note, ...]
    cells: NDArray[np.uint8]  # A row has a packed bit for each input: at 0 if missing, at 1 if out of range.

    @cached_property
    def unseen(self) -> Flags:
        """Whether each row has a category that the model never saw."""
        return np.asarray((self.cells[:, 1] & np.packbits(self.model.preparation.is_category)).any(axis=1))

    @cached_property
    def filled(self) -> Flags:
        """Whether each row has a missing number."""
        return np.asarray(self.cells[:, 0].any(axis=1))

    def remark(self, row: int) -> str:
        """Return the warnings about this row, if any."""
        if not (self.forecast.outside[row] or self.filled[row]):
            return ""
        missing, beyond = np.unpackbits(self.cells[row], axis=1, count=len(self.model.inputs)).astype(bool)
        return caution(self.model, missing, beyond, self.forecast.outside[row])


def caution(model: TrainedModel, missing: Flags, beyond: Flags, is_outside: bool) -> str:
    """Return the warnings about a row, given which of its inputs are missing or out of range."""
    unseen = beyond & model.preparation.is_category
    kinds = {"unseen category": unseen, "missing": missing, "beyond the training range": beyond & ~unseen}
    parts = [
        f"{what}: {shortened(', '.join(model.inputs[i].name for i in np.flatnonzero(flags)[:10]), 60)}"
        for what, flags in kinds.items()
        if flags.any()
    ]
    if is_outside and not beyond.any():
        parts.append("far from every training row")
    return "; ".join(parts)


def reading_for(model: TrainedModel, reading: Reading) -> Reading:
    """Return a reading that keeps every row, and expects the kinds of columns that the model takes."""
    kinds = {item.name: item.kind for item in model.inputs} if are_names(model.columns) else {}
    return replace(reading, kinds=kinds, keep_rows=True, missing=reading.missing or model.spelling.missing)


def predict_table(model: TrainedModel, table: Table, level: float = 0.9, monitor: Monitor = UNWATCHED) -> Predictions:
    """Predict every row of a table, which must have kept the text of its cells."""
    columns, target = match_columns(table, model.inputs, model.target.name, model.columns, model.spelling)
    wanted = list(model.inputs)
    if target is not None:
        columns = [*columns, target]
        if model.target.is_labelled:
            wanted.append(Input(model.target.name, "category", tuple(map(str, model.target.classes))))
        else:
            wanted.append(Input(model.target.name))
    values = conformed(table, columns, wanted, model.spelling, monitor)
    for column, item in enumerate(model.inputs):
        unread = [note for note in values.notes if note.kind == "unreadable" and note.column == item.name]
        if unread and values.missing_count(column) == len(values):
            raise KrrError(f"“{item.name}” holds no {item.kind} at all. {unread[0].text}")
    sources = [note for note in table.notes if note.kind in ("source", "rows left out")]
    found = _predict(model, values, level, monitor)
    return replace(found, table=table, notes=(*sources, *values.notes))


def _predict(model: TrainedModel, table: Table, level: float, monitor: Monitor) -> Predictions:
    """Predict from a table that holds the inputs in their order, perhaps followed by the target."""
    width = len(model.inputs)
    table.require_settled(list(range(len(table.names))))
    count = len(table)
    forecast = Forecast(np.empty(count), np.empty(count), np.empty(count), np.empty(count, bool))
    cells = np.empty((count, 2, (width + 7) // 8), np.uint8)
    rows_at_once = max(500, min(50_000_000 // len(model.weights), 1_000_000 // width))
    for rows in spans(count, rows_at_once):
        monitor.progress(rows.start / count, f"Predicting row {rows.start + 1:,} of {count:,}")
        X = coded(table, range(width), model.inputs, rows)
        for name, values in vars(model.forecast(X, level, monitor)).items():
            getattr(forecast, name)[rows] = values
        cells[rows, 0] = np.packbits(np.isnan(X), axis=1)
        cells[rows, 1] = np.packbits(model.out_of_range(X), axis=1)
    actual = target_values(table, width, model.target.classes) if len(table.names) > width else None
    return Predictions(model, table, table, level, forecast, actual, table.notes, cells)


def row_of(found: Predictions, place: int) -> Floats:
    inputs = found.model.inputs
    return np.asarray(coded(found.values, range(len(inputs)), inputs, slice(place, place + 1))[0])


def typical_row(model: TrainedModel) -> Floats:
    """Return the values that fill each input's gaps, rounded to about a thousandth of its range."""
    fill = model.preparation.fill
    is_date = [item.kind == "date" for item in model.inputs]
    ranges = (model.preparation.high - model.preparation.low).clip(1e-200)
    unit = 10 ** np.floor(np.log10(ranges) - 3)
    plain = np.where(model.preparation.constant, fill, np.round(fill / unit) * unit)
    return np.where(model.is_whole | is_date, fill.round(), plain)


def cells_of(model: TrainedModel, row: Floats) -> list[str]:
    """Return a row's values as the model's table would spell them."""
    has_commas = model.spelling.decimal == "comma"
    return [
        text.replace(".", ",") if has_commas and item.kind == "number" else text
        for item, text in zip(model.inputs, map(value_text, model.inputs, row.tolist()), strict=True)
    ]


def split_typed(text: str, model: TrainedModel) -> list[str]:
    """Split a typed row at whichever separator gives one cell for each input."""
    text = text.strip().strip("[]()")
    count = len(model.inputs)
    options = [
        [cell.strip() for cell in next(csv.reader([text], delimiter=mark, skipinitialspace=True), [])]
        for mark in "\t;, "
    ]
    for cells in options:
        if len(cells) == count:
            return cells
    given = next((len(cells) for cells in options if len(cells) > 1), 1)
    raise KrrError(f"The model takes {counted(count, 'value')}, and this is {given}.")


def typed_row(model: TrainedModel, cells: Sequence[str], monitor: Monitor = UNWATCHED) -> Floats:
    import polars as pl

    names = tuple(item.name for item in model.inputs)
    typed = Cells(list(names), [pl.Series([cell]) for cell in cells], Reading(), strict=True)
    row = Table("The row", names, ("text",) * len(names), tuple(typed.columns), cells=typed)
    table = conformed(row, range(len(names)), model.inputs, model.spelling, monitor)
    if table.questions:
        cell = cells[table.questions[0].columns[0]]
        raise KrrError(f"“{cell}” is ambiguous. Write numbers as 1234.5 and dates as 2026-04-03.")
    return np.asarray(coded(table, range(len(names)), model.inputs)[0])
