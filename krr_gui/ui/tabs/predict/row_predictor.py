"""Typing one row and seeing its prediction."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QTableView, QWidget

from krr_gui.core.model import TrainedModel
from krr_gui.core.types import KrrError
from krr_gui.session.analyses import Analyses
from krr_gui.study.predictions import Predictions, split_typed, typical_row
from krr_gui.tables.table import cell_text
from krr_gui.ui.widgets.basics import ElidedLabel, describe, label, say
from krr_gui.ui.widgets.grid import GridModel, table_view
from krr_gui.ui.widgets.layout import column
from krr_gui.wording import number, shortened


class RowPredictor(QWidget):
    def __init__(self, analyses: Analyses, changed: Callable[[], None]) -> None:
        super().__init__()
        self._analyses, self._changed = analyses, changed
        self._model: TrainedModel | None = None
        self._cells: list[str] = []
        self._miscount, self._untouched = "", True
        self.vector = QLineEdit()
        self.vector.setMaxLength(2_000_000)
        self.vector.setPlaceholderText("Type all the values here, or edit them below")
        describe(self.vector, "Input vector", "One value for each input, separated by commas or spaces.")
        self.vector.textEdited.connect(self._typed)
        self.values, self._grid = table_view("Input values"), GridModel(self)
        self._grid.editable, self._grid.edited = 1, self._edited
        self.values.setModel(self._grid)
        self.values.verticalHeader().hide()
        self.values.horizontalHeader().setStretchLastSection(True)
        self.values.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.values.setEditTriggers(QTableView.EditTrigger.AllEditTriggers)
        self.answer, self.interval = (
            ElidedLabel("figure", Qt.TextElideMode.ElideMiddle),
            label(style="muted", wrap=True),
        )
        self.remark = label(style="warning", wrap=True)
        self.setLayout(
            column(label("ONE ROW", "heading"), self.vector, self.answer, self.interval, self.remark, self.values)
        )

    def display(self, model: TrainedModel | None, level: float) -> None:
        if (model and model.inputs) != (self._model and self._model.inputs):
            self._model, self._cells, self._miscount = model, typical_row(model) if model else [], ""
            self.vector.clear()
            self._untouched = True
            self._grid.fill(("Input", "Value", "Trained on"), len(self._cells), self._cell, lambda _: False)
            self.values.setColumnWidth(0, 105)
            self.values.setColumnWidth(1, 85)
        self._model = model
        self.setEnabled(model is not None)
        found: Predictions | None = None
        if model and not self._miscount:
            found = self._analyses.prediction_of(model, tuple(self._cells), level)
        if found and model and found.model.inputs == model.inputs:
            forecast = found.forecast
            self.answer.setText(f"{shortened(model.target, 80)} = {number(forecast.prediction[0], 5)}")
            typical = ", for a typical row" if self._untouched else ""
            low, high = number(forecast.low[0]), number(forecast.high[0])
            self.interval.setText(f"{found.level:.0%} interval: {low} to {high}{typical}")
            remark = found.remark(0)
            say(self.remark, remark[:1].upper() + remark[1:])
        else:
            self.answer.setText("–")
            self.interval.setText("" if model else "Train or open a model first.")
            say(self.remark, self._miscount or (self._analyses.prediction.problem if model else ""))

    def _cell(self, row: int, column: int) -> str:
        assert self._model
        item, preparation = self._model.inputs[row], self._model.preparation
        ends = (
            cell_text(end[row], "date") if item.kind == "date" else number(end[row])
            for end in (preparation.low, preparation.high)
        )
        return (item.name, self._cells[row], ", ".join(filter(None, item.levels)) or " to ".join(ends))[column]

    def _typed(self, text: str) -> None:
        self._miscount, self._untouched = "", False
        if self._model and text.strip():
            try:
                self._cells = split_typed(text, self._model)
            except KrrError as error:
                self._miscount = str(error)
        self.values.viewport().update()
        self._changed()

    def _edited(self, row: int, text: str) -> None:
        if text != self._cells[row]:
            self._cells[row], self._miscount, self._untouched = text, "", False
            self.vector.clear()
            self._changed()
