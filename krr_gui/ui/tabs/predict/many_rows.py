"""Predictions for the rows of a file or of the clipboard."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QWidget

from krr_gui.core.types import Indices
from krr_gui.export.prediction_table import added_columns, save_predictions
from krr_gui.session.batch import Batch
from krr_gui.session.notices import Notices
from krr_gui.session.opener import pasted
from krr_gui.session.runs import Runs
from krr_gui.session.saving.writer import Writer
from krr_gui.session.tasks import Analysis
from krr_gui.session.viewing.questions import Questions
from krr_gui.session.viewing.views import Views
from krr_gui.study.predicting.predictions import Predictions, row_of
from krr_gui.tables.table import NUMERIC, Source
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import button, label, say
from krr_gui.ui.widgets.file_dialogs import ask_to_open, ask_to_save
from krr_gui.ui.widgets.grid import GridModel, fit_columns, table_view
from krr_gui.ui.widgets.layout import STRETCH, column, row
from krr_gui.wording import counted, number


def _shown_columns(found: Predictions) -> dict[str, NDArray[Any]]:
    return {name.capitalize(): values for name, values in added_columns(found).items() if values.dtype != bool}


def _sorted_by(found: Predictions, place: int, descending: bool) -> Indices:
    """Blanks go last either way."""
    import polars as pl

    added = list(_shown_columns(found).values())
    table = found.table
    own = place - len(added) - 1
    values = added[place] if own < -1 else found.forecast.outside | found.filled if own < 0 else table.columns[own]
    return np.asarray(pl.Series(values, nan_to_null=True).arg_sort(descending=descending, nulls_last=True))


class ManyRows(QWidget):
    def __init__(
        self,
        batch: Batch,
        notices: Notices,
        questions: Questions,
        runs: Runs,
        views: Views,
        writer: Writer,
        theme: Theme,
    ) -> None:
        super().__init__()
        self._notices = notices
        self._questions = questions
        self._runs = runs
        self._views = views
        self._writer = writer
        self._theme = theme
        self._batch = batch
        self._shown: Predictions | None = None
        self._order: Analysis[Indices] = Analysis(batch)  # The session closes every worker that it owns.
        self.open = button("Open rows…", "Predict every row of a file.", self._open)
        self.paste = button("Paste cells", "Predict rows copied from a spreadsheet.", self._paste)
        self.save = button("Save predictions…", "Save the rows with their predictions, as CSV or xlsx.", self._save)
        self.summary = label(style="muted", wrap=True)
        self.problem = label(style="error", wrap=True)
        self.rows = table_view("Predictions")
        self._grid = GridModel(self)
        self._grid.row_name = lambda place: str(self._row(place) + 1)
        self.rows.setModel(self._grid)
        self.rows.clicked.connect(lambda index: self._ask_about(self._row(index.row())))
        header = self.rows.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._sort)
        self._order.changed.connect(self._repaint)
        self.setLayout(column(row(self.open, self.paste, STRETCH, self.save), self.summary, self.problem, self.rows))

    def display(self) -> None:
        run = self._runs.current
        batch = self._batch
        batch.follow(run, self._views.level)
        found = batch.found
        self.open.setEnabled(run is not None)
        self.paste.setEnabled(run is not None)
        self.save.setEnabled(found is not None)
        say(self.problem, batch.problem)
        if found:
            summary = ". ".join([f"{counted(len(found.table), 'row')} from {found.table.name}", *batch.remarks]) + "."
        elif batch.runner.busy:
            summary = "Predicting…"
        else:
            summary = "Open, drop or paste a table. Its columns are matched by name."
        say(self.summary, summary)
        if found is not self._shown:
            self._shown = found
            self._order.clear()
            self.rows.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            self._fill(found)

    def _row(self, place: int) -> int:
        return place if self._order.value is None else int(self._order.value[place])

    def _sort(self, place: int, order: Qt.SortOrder) -> None:
        descending = order == Qt.SortOrder.DescendingOrder
        if (found := self._shown) and 0 <= place < len(self._grid.names):
            self._order.request((found, place, descending), lambda _: _sorted_by(found, place, descending))
        else:
            self._order.clear()
        self._repaint()

    def _repaint(self) -> None:
        self.rows.viewport().update()
        self.rows.verticalHeader().viewport().update()

    def _fill(self, found: Predictions | None) -> None:
        if found is None:
            self._grid.fill((), 0, lambda place, column: "", lambda _: False)
            return
        table = found.table
        added = _shown_columns(found)
        results = list(added.values())
        care = len(added)

        def cell(place: int, column: int) -> str:
            place = self._row(place)
            if column >= care:
                return found.remark(place) if column == care else table.cell(place, column - care - 1)
            value = results[column][place]
            return str(value) if isinstance(value, str) else "" if np.isnan(value) else number(float(value), 5)

        self._grid.colour = lambda _, column: {care: self._theme.look.warning, 0: self._theme.look.link}.get(column)
        self._grid.fill(
            [*added, "Warning", *table.names],
            len(table),
            cell,
            lambda column: column < care or (column > care and table.kinds[column - care - 1] in NUMERIC),
        )
        fit_columns(self.rows, self._grid)

    def _ask_about(self, place: int) -> None:
        if found := self._shown:
            self._questions.show_row(found.model.keys, row_of(found, place), f"row {place + 1} of these")

    def _open(self) -> None:
        ask_to_open(self, "Open rows to predict", lambda path: self._batch.open(Source.file(path)))

    def _paste(self) -> None:
        if source := pasted(QApplication.clipboard().text(), self._notices):
            self._batch.open(source)

    def _save(self) -> None:
        if found := self._batch.found:

            def save(path: Path) -> None:
                self._writer.export(path, partial(save_predictions, [found], path))

            ask_to_save(self, "Save the predictions", "predictions", {"csv": "CSV", "xlsx": "Excel workbook"}, save)
