"""Predictions beside the rows that they are for, to show or to save."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.parallel import spans
from krr_gui.core.types import Flags, Floats
from krr_gui.io.predictions import Predictions
from krr_gui.io.spreadsheets import save_table
from krr_gui.io.table import Table, counted, unique_names
from krr_gui.io.wording import score_texts

if TYPE_CHECKING:
    import polars as pl


def added_columns(found: Predictions) -> dict[str, Floats | Flags]:
    forecast = found.forecast
    added: dict[str, Floats | Flags] = {"prediction": forecast.prediction, "low": forecast.low, "high": forecast.high}
    if found.actual is not None:
        added["error"] = found.actual - forecast.prediction
    added["outside_data"] = forecast.outside
    return added | ({"unseen_category": found.unseen} if found.model.preparation.is_category.any() else {})


def column_names(found: Predictions) -> list[str]:
    """Where the file already has a column of one of our names, that column is renamed."""
    added = list(added_columns(found))
    return [*unique_names([*added, *found.table.names])[len(added) :], *added]


def _passed_through(table: Table, column: int, rows: slice, typed: bool) -> "pl.Series":
    import polars as pl

    assert table.as_written
    written, values = table.as_written[column][rows], table.columns[column]
    if not typed or not isinstance(values, np.ndarray):
        return written
    if table.kinds[column] == "date" and not np.isnan(values[rows]).any():
        return pl.Series(np.rint(values[rows] * 86_400e3).astype(np.int64)).cast(pl.Datetime("ms"))
    # As a number, a code such as 007 or a long id would lose digits, and a stray word would be lost.
    lossy = written.dtype == pl.String and written.str.contains(r"^\s*(0\d+|\d{16,})\s*$|[A-DF-Za-df-z]{4}").any()
    return written if lossy or table.kinds[column] == "date" else pl.Series(values[rows], nan_to_null=True)


def parts(found: Predictions, monitor: Monitor = UNWATCHED, typed: bool = False) -> "Iterator[list[pl.Series]]":
    import polars as pl

    table, added = found.table, added_columns(found)
    for rows in spans(len(table), max(100, (20_000 if typed else 500_000) // len(table.names))):
        monitor.progress(rows.start / len(table), f"Writing row {rows.start + 1:,} of {len(table):,}")
        own = [_passed_through(table, column, rows, typed) for column in range(len(table.names))]
        yield own + [pl.Series(values[rows], nan_to_null=True) for values in added.values()]


def save_predictions(found: Predictions, path: Path, monitor: Monitor = UNWATCHED) -> None:
    save_table(path, column_names(found), parts(found, monitor, path.suffix.lower() == ".xlsx"), len(found.table))


def summary(found: Predictions) -> list[str]:
    counts = {
        "outside the training data": found.forecast.outside,
        "with an unseen category": found.unseen,
        "with a missing number filled": found.filled,
    }
    lines = [f"{counted(int(flags.sum()), 'row')} {what}" for what, flags in counts.items() if flags.any()]
    if scores := found.scores:
        errors = ", ".join(f"{name} {text}" for name, text in score_texts(scores, found.model.settings).items())
        lines.insert(0, f"{errors}; the {found.level:.0%} intervals hold {found.coverage:.1%}")
    return lines + [note.rstrip(".") for note in found.table.notes[:5]]
