"""The row in question, which can be typed, and its prediction."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QTableView, QWidget

from krr_gui.core.asking.profile import Profile
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import KrrError
from krr_gui.session.viewing.questions import Questions
from krr_gui.session.viewing.views import Views
from krr_gui.study.descriptions import range_text
from krr_gui.study.predicting.predictions import caution, cells_of, split_typed
from krr_gui.ui.widgets.basics import ElidedLabel, button, describe, label, plain_tip
from krr_gui.ui.widgets.grid import GridModel, table_view
from krr_gui.ui.widgets.layout import STRETCH, column, row
from krr_gui.wording import brief, number


class RowPredictor(QWidget):
    def __init__(self, questions: Questions, views: Views) -> None:
        super().__init__()
        self._questions = questions
        self._views = views
        self._model: TrainedModel | None = None
        self._cells: list[str] = []
        self._shown: object = None
        self.vector = QLineEdit()
        self.vector.setMaxLength(2_000_000)
        self.vector.setPlaceholderText("Type all the values, or edit them below")
        describe(self.vector, "Input vector", "One value for each input, separated by commas or spaces.")
        self.vector.textEdited.connect(self._typed)
        self.values = table_view("Input values")
        self._grid = GridModel(self)
        self._grid.editable = (1,)
        self._grid.edited = self._edited
        self.values.setModel(self._grid)
        self.values.verticalHeader().hide()
        self.values.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.values.horizontalHeader().setDefaultSectionSize(40)
        self.values.horizontalHeader().setStretchLastSection(True)
        self.values.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.values.setEditTriggers(QTableView.EditTrigger.AllEditTriggers)
        self.answer = ElidedLabel("figure", Qt.TextElideMode.ElideMiddle)
        self.interval = ElidedLabel("muted")
        self.remark = label(style="warning", wrap=True)
        self.remark.setFixedHeight(2 * self.fontMetrics().height())  # so that no drag moves the table
        self.remark.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.whose = ElidedLabel("hint")
        self.typical = button("Typical", "Go back to a typical row.", lambda: self._questions.show_row((), None))
        top = row(self.whose, STRETCH, self.typical)
        self.setLayout(column(top, self.answer, self.interval, self.remark, self.vector, self.values, spacing=3))

    def display(self, model: TrainedModel | None, found: Profile | None) -> None:
        is_new = (model and model.inputs) != (self._model and self._model.inputs)
        self._model = model
        self.setEnabled(model is not None)
        self._show_cells(is_new)
        problem = self._questions.typing_problem
        state = self._views.state
        is_typical = not (model and state.row and state.row_of == model.keys)
        self.whose.setText(f"For {'a typical row' if is_typical else state.row_title or 'this row'}")
        if problem or found is None:
            self.answer.setText("–")
            self.interval.setText("" if model else "Train or open a model first.")
            self._caution(problem or (self._questions.profile.problem if model else ""))
            return
        model = found.model
        at_row = found.at_row
        value = (
            model.target.labels(at_row.prediction[0]) if model.target.is_labelled else number(at_row.prediction[0], 5)
        )
        self.answer.setText(f"{brief(model.target.name, 12)} = {value}")
        ends = f"{found.level:.0%} interval: {number(at_row.low[0])} to {number(at_row.high[0])}"
        self.interval.setText(
            ends if found.chance is None else f"Chance of {model.target.classes[1]}: {found.chance:.1%}"
        )
        self._caution(caution(model, np.isnan(found.row), found.beyond, at_row.outside[0]))

    def _caution(self, text: str) -> None:
        self.remark.setText(text[:1].upper() + text[1:])
        self.remark.setToolTip(plain_tip(text))

    def _show_cells(self, is_new: bool) -> None:
        model = self._model
        shown = (self._views.state.row, self._model)
        if not is_new and (shown == self._shown or (self.vector.hasFocus() and self.vector.text())):
            return
        self._shown, self._cells = shown, cells_of(model, self._questions.row_for(model)) if model else []
        self.vector.clear()
        if is_new:
            self._grid.fill(("Input", "Value", "Trained on"), len(self._cells), self._cell, lambda _: False)
            self.values.setColumnWidth(0, 92)
            self.values.setColumnWidth(1, 62)
        self.values.viewport().update()

    def _cell(self, place: int, column: int) -> str:
        assert self._model
        return (self._model.inputs[place].name, self._cells[place], range_text(self._model.preparation, place))[column]

    def _typed(self, text: str) -> None:
        if self._model:
            try:
                self._cells = split_typed(text, self._model) if text.strip() else self._cells
            except KrrError as error:
                self._questions.refuse_typing(str(error))
            else:
                self._questions.type_row(self._model, self._cells)
        self.values.viewport().update()

    def _edited(self, place: int, _: int, text: str) -> None:
        if self._model and text != self._cells[place]:
            self._cells[place] = text
            self.vector.clear()
            self._questions.type_row(self._model, self._cells)
