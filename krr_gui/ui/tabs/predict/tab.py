"""The Predict tab: one typed row, or many from a file or the clipboard."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication, QSplitter

from krr_gui.export.prediction_table import added_columns, save_predictions
from krr_gui.session.session import Session
from krr_gui.study.predictions import Predictions
from krr_gui.tables.table import NUMERIC, Source
from krr_gui.ui.tabs.level_choice import LevelChoice
from krr_gui.ui.tabs.page import Page
from krr_gui.ui.tabs.predict.row_predictor import RowPredictor
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import ElidedLabel, button, label, say
from krr_gui.ui.widgets.file_dialogs import ask_to_open, ask_to_save
from krr_gui.ui.widgets.grid import GridModel, fit_columns, table_view
from krr_gui.ui.widgets.layout import STRETCH, box, column, row
from krr_gui.wording import counted, number


class PredictTab(Page):
    title = "Predict"

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self._batch = session.batch
        self._shown: Predictions | None = None
        self.model_name, self.level = ElidedLabel("strong"), LevelChoice(session)
        self.one_row = RowPredictor(session.analyses, self.refresh_soon)
        self.watch(session.analyses.prediction)
        self.open = button("Open rows…", "Predict every row of a file.", self._open)
        self.paste = button("Paste cells", "Predict rows copied from a spreadsheet.", self._paste)
        self.save = button("Save predictions…", "Save the rows with their predictions, as CSV or xlsx.", self._save)
        self.summary, self.problem = label(style="muted", wrap=True), label(style="error", wrap=True)
        self.rows, self._grid = table_view("Predictions"), GridModel(self)
        self.rows.setModel(self._grid)
        many = column(
            label("MANY ROWS", "heading"),
            row(self.open, self.paste, STRETCH, self.save),
            self.summary,
            self.problem,
            self.rows,
            margins=(16, 0, 0, 0),
        )
        halves = QSplitter(handleWidth=0, childrenCollapsible=False)
        halves.addWidget(self.one_row)
        halves.addWidget(box(many))
        halves.setSizes([400, 560])
        top = row(self.model_name, label("Intervals of"), self.level)
        top.setStretch(0, 1)
        layout = column(top, halves, self.messages, margins=(12, 8, 12, 10), spacing=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.follow(self._batch.changed)

    def refresh(self) -> None:
        run, batch = self.session.selected, self._batch
        self.model_name.setText(f"Run {run.number}: {run.title}" if run else "No model is selected")
        self.one_row.display(run.model if run else None, self.session.level)
        batch.follow(run, self.session.level)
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
            self._fill(found)

    def _fill(self, found: Predictions | None) -> None:
        if found is None:
            self._grid.fill((), 0, lambda place, column: "", lambda _: False)
            return
        table = found.table
        added = {name.capitalize(): values for name, values in added_columns(found).items() if values.dtype != bool}
        numbers, care = list(added.values()), len(added)

        def cell(place: int, column: int) -> str:
            if column < care:
                return "" if np.isnan(numbers[column][place]) else number(float(numbers[column][place]), 5)
            return found.remark(place) if column == care else table.cell(place, column - care - 1)

        self._grid.colour = lambda _, column: {care: self.theme.look.warning, 0: self.theme.look.link}.get(column)
        self._grid.fill(
            [*added, "Warning", *table.names],
            len(table),
            cell,
            lambda column: column < care or (column > care and table.kinds[column - care - 1] in NUMERIC),
        )
        fit_columns(self.rows, self._grid)

    def _open(self) -> None:
        ask_to_open(self, "Open rows to predict", lambda path: self._batch.open(Source.file(path)))

    def _paste(self) -> None:
        if source := self.session.pasted(QApplication.clipboard().text()):
            self._batch.open(source)

    def _save(self) -> None:
        if found := self._batch.found:

            def save(path: Path) -> None:
                self.session.save(path, partial(save_predictions, [found], path))

            ask_to_save(self, "Save the predictions", "predictions", {"csv": "CSV", "xlsx": "Excel workbook"}, save)
