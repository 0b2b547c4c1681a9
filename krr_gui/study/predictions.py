"""Predictions for a typed row or a whole table."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from krr_gui.core.model import Forecast, TrainedModel
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.types import Flags, Floats, KrrError
from krr_gui.study.matching import coded, match_columns
from krr_gui.tables.table import NUMERIC, Reading, Table, cell_text, unnamed
from krr_gui.wording import counted, shortened


@dataclass(frozen=True, eq=False)
class Predictions:
    model: TrainedModel
    table: Table
    level: float
    forecast: Forecast
    actual: Floats | None
    cells: NDArray[np.uint8]  # for each row, one packed bit an input: first whether it is missing, then out of range

    @cached_property
    def unseen(self) -> Flags:
        """The rows with a category that the model never saw."""
        return np.asarray((self.cells[:, 1] & np.packbits(self.model.preparation.is_category)).any(axis=1))

    @cached_property
    def filled(self) -> Flags:
        """The rows with a missing number."""
        return np.asarray(self.cells[:, 0].any(axis=1))

    def remark(self, row: int) -> str:
        """What to be careful of in this row."""
        if not (self.forecast.outside[row] or self.filled[row]):
            return ""
        missing, beyond = np.unpackbits(self.cells[row], axis=1, count=len(self.model.inputs)).astype(bool)
        kinds = {"unseen category": beyond & self.model.preparation.is_category, "missing": missing}
        kinds["beyond the training range"] = beyond & ~kinds["unseen category"]
        parts = [
            f"{what}: {shortened(', '.join(self.model.inputs[i].name for i in np.flatnonzero(flags)[:10]), 60)}"
            for what, flags in kinds.items()
            if flags.any()
        ]
        if self.forecast.outside[row] and not beyond.any():
            parts.append("far from every training row")
        return "; ".join(parts)


def reading_for(model: TrainedModel, reading: Reading) -> Reading:
    """Kinds for a file that may hold only the categories that look like numbers."""
    kinds = {
        item.name: item.kind
        for item in model.inputs
        if item.kind == "category" and item.name not in map(unnamed, range(len(model.columns)))
    }
    return replace(reading, kinds=kinds, missing=reading.missing or model.missing)


def predict_table(
    model: TrainedModel,
    table: Table,
    level: float = 0.9,
    monitor: Monitor = UNWATCHED,
    columns: list[int] | None = None,
) -> Predictions:
    found, target = (columns, None) if columns else match_columns(table, model.inputs, model.target, model.columns)
    count = len(table)
    forecast = Forecast(np.empty(count), np.empty(count), np.empty(count), np.empty(count, bool))
    cells = np.empty((count, 2, (len(found) + 7) // 8), np.uint8)
    for rows in spans(count, max(500, min(50_000_000 // len(model.weights), 1_000_000 // len(found)))):
        monitor.progress(rows.start / count, f"Predicting row {rows.start + 1:,} of {count:,}")
        X = coded(table, found, model.inputs, rows)
        for name, values in vars(model.forecast(X, level, monitor)).items():
            getattr(forecast, name)[rows] = values
        cells[rows, 0], cells[rows, 1] = np.packbits(np.isnan(X), axis=1), np.packbits(model.out_of_range(X), axis=1)
    actual = None
    if target is not None:
        table.require_settled([target])
        actual = table.numbers(target) if table.kinds[target] in NUMERIC else np.full(count, np.nan)
    return Predictions(model, table, level, forecast, actual, cells)


def typical_row(model: TrainedModel) -> list[str]:
    return [
        item.levels[int(value)]
        if item.levels
        else cell_text(round(value) if item.kind == "date" else float(f"{value:.4g}"), item.kind)
        for item, value in zip(model.inputs, model.preparation.fill.tolist(), strict=True)
    ]


def split_typed(text: str, model: TrainedModel) -> list[str]:
    """The cells of a typed vector, by whichever separator gives one for each input."""
    text, count = text.strip().strip("[]()"), len(model.inputs)
    options = [
        [cell.strip() for cell in next(csv.reader([text], delimiter=mark, skipinitialspace=True), [])]
        for mark in "\t;, "
    ]
    for cells in options:
        if len(cells) == count:
            return cells
    given = next((len(cells) for cells in options if len(cells) > 1), 1)
    raise KrrError(f"The model takes {counted(count, 'value')}, and this is {given}.")


def predict_cells(model: TrainedModel, cells: Sequence[str], level: float, monitor: Monitor = UNWATCHED) -> Predictions:
    import polars as pl

    from krr_gui.tables.cells.columns import Cells, type_columns

    kinds = {unnamed(column): item.kind for column, item in enumerate(model.inputs)}
    table = type_columns("The row", Cells(None, [pl.Series([cell]) for cell in cells], Reading(kinds=kinds)), monitor)
    for column, item in enumerate(model.inputs):
        if (
            item.kind != "category"
            and table.missing_count(column)
            and cells[column].strip().lower() not in ("", "?", "na", "nan")
        ):
            raise KrrError(f"“{shortened(cells[column])}” is not a {item.kind}, which “{item.name}” must be.")
    if table.questions:
        cell = cells[table.questions[0].columns[0]]
        raise KrrError(f"“{cell}” is ambiguous. Write numbers as 1234.5 and dates as 2026-04-03.")
    return predict_table(model, table, level, monitor, list(range(len(cells))))
