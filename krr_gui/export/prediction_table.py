"""Predictions beside the rows that they are for, to show or to save."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.types import Floats
from krr_gui.export.spreadsheets import save_table, write_csv
from krr_gui.study.descriptions import score_texts
from krr_gui.study.predicting.predictions import Predictions
from krr_gui.tables.notes import Note
from krr_gui.tables.table import Table, unique_names
from krr_gui.wording import counted

if TYPE_CHECKING:
    import polars as pl


def added_columns(found: Predictions) -> dict[str, NDArray[Any]]:
    forecast = found.forecast
    model = found.model
    added: dict[str, NDArray[Any]] = {"prediction": forecast.prediction, "low": forecast.low, "high": forecast.high}
    if model.target.is_labelled:
        added = {"prediction": model.target.labels(forecast.prediction)}
    elif found.actual is not None:
        added["error"] = found.actual - forecast.prediction
    if model.target.is_binary:
        added["probability"] = model.target.probability(forecast.prediction)
    added["outside_data"] = forecast.outside
    return added | ({"unseen_category": found.unseen} if found.model.preparation.is_category.any() else {})


def _column_names(found: Predictions) -> list[str]:
    """Where the file already has a column of one of our names, that column is renamed."""
    added = list(added_columns(found))
    return [*unique_names([*added, *found.table.names])[len(added) :], *added]


def _passed_through(table: Table, column: int, rows: slice, typed: bool) -> "pl.Series":
    import polars as pl

    assert table.cells
    written = table.cells.columns[column][rows]
    values = table.columns[column]
    name = table.names[column]
    respelled = (
        name in table.spelling.units or name in table.spelling.codes or any(note.column == name for note in table.notes)
    )
    if not typed or respelled or not isinstance(values, np.ndarray):
        return written
    if table.kinds[column] == "date" and not np.isnan(values[rows]).any():
        return pl.Series(np.rint(values[rows] * 86_400e3).astype(np.int64)).cast(pl.Datetime("ms"))
    # As a number, a code such as 007 or a long id would lose digits, and a stray word would be lost.
    lossy = written.dtype == pl.String and written.str.contains(r"^\s*(0\d+|\d{16,})\s*$|[A-DF-Za-df-z]{4}").any()
    return written if lossy or table.kinds[column] == "date" else pl.Series(values[rows], nan_to_null=True)


def _parts(found: Predictions, monitor: Monitor, typed: bool) -> "Iterator[list[pl.Series]]":
    import polars as pl

    table = found.table
    added = added_columns(found)
    for rows in spans(len(table), max(100, (20_000 if typed else 500_000) // len(table.names))):
        monitor.progress(rows.start / len(table), f"Writing row {rows.start + 1:,} of {len(table):,}")
        own = [_passed_through(table, column, rows, typed) for column in range(len(table.names))]
        yield own + [pl.Series(values[rows], nan_to_null=True) for values in added.values()]


def save_predictions(pieces: Iterable[Predictions], path: Path | None, monitor: Monitor = UNWATCHED) -> None:
    """As xlsx or CSV, or with no path as CSV on standard output."""
    rest = iter(pieces)
    first = next(rest)
    typed = path is not None and path.suffix.lower() == ".xlsx"
    names = _column_names(first)
    rows = (part for found in itertools.chain([first], rest) for part in _parts(found, monitor, typed))
    if path:
        save_table(path, names, rows)
    else:
        write_csv(sys.stdout.buffer, names, rows)


class Tally:
    """What there is to say about predictions, gathered over the pieces of a file."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._notes: list[Note] = []
        self._known: list[Floats] = []  # the prediction and the actual value, where there is one
        self._last: Predictions | None = None

    def add(self, found: Predictions) -> Predictions:
        forecast = found.forecast
        self._last = found
        flags = {
            "outside the training data": forecast.outside,
            "with an unseen category": found.unseen,
            "with a missing number filled": found.filled,
        }
        self._counts.update({what: int(rows.sum()) for what, rows in flags.items()})
        self._notes = [*self._notes, *found.notes][:5]
        if found.actual is not None:
            inside = (forecast.low <= found.actual) & (found.actual <= forecast.high)
            self._known.append(np.array([forecast.prediction, found.actual, inside])[:, ~np.isnan(found.actual)])
        return found

    def remarks(self) -> list[str]:
        lines = [f"{counted(count, 'row')} {what}" for what, count in self._counts.items() if count]
        if self._last and self._known:
            predicted, actual, inside = np.hstack(self._known)
            target = self._last.model.target
            if scores := target.score(predicted, actual):
                errors = ", ".join(f"{name} {text}" for name, text in score_texts(scores, target).items())
                held = f"; the {self._last.level:.0%} intervals hold {inside.mean():.1%}"
                lines.insert(0, errors + ("" if self._last.model.target.is_labelled else held))
        return lines + [note.text.rstrip(".") for note in self._notes]
