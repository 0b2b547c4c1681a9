"""Asking for the best inputs, or for the experiments to run next."""

from functools import partial

from PySide6.QtWidgets import QApplication, QCheckBox, QHeaderView, QTableView, QWidget

from krr_gui.core.asking.optimum import Goal, Proposals
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import KrrError
from krr_gui.export.spreadsheets import as_pasteable
from krr_gui.session.notices import Notices
from krr_gui.session.opener import Opener
from krr_gui.session.viewing.questions import Questions
from krr_gui.session.viewing.views import Views
from krr_gui.study.descriptions import range_text
from krr_gui.study.display import Bound
from krr_gui.study.predicting.predictions import cells_of
from krr_gui.study.predicting.proposals import as_table, limits_of, request_text
from krr_gui.ui.widgets.basics import ElidedLabel, button, describe, label, say
from krr_gui.ui.widgets.choices import Choice
from krr_gui.ui.widgets.grid import GridModel, fit_columns, table_view
from krr_gui.ui.widgets.layout import STRETCH, column, row
from krr_gui.ui.widgets.number_box import NumberBox, parse_number
from krr_gui.wording import counted

GOALS = {"max": "Maximise", "min": "Minimise", "hit": "Hit a value of"}
HEADINGS = ("Input", "At least", "At most", "Fixed at", "Trained on")


class BestView(QWidget):
    def __init__(self, notices: Notices, opener: Opener, questions: Questions, views: Views) -> None:
        super().__init__()
        self._notices = notices
        self._opener = opener
        self._views = views
        self._questions = questions
        self._model: TrainedModel | None = None
        self._found: Proposals | None = None
        self.goal = Choice("Goal", "What to aim for.", GOALS, letters=11)
        self._what = ElidedLabel()
        self.goal.chosen.connect(lambda goal: self._views.change(goal=goal))
        self.value = NumberBox("Value to hit", "The prediction to aim for.", lambda aim: self._views.change(aim=aim))
        self.count = NumberBox("Experiments", "How many to suggest.", lambda _: None, whole=True)
        self.count.display(5)
        self.count.setMaximumWidth(self.count.sizeHint().width() // 2)
        for box in (self.value, self.count):
            box.refused.connect(notices.refuse)
        self.near = QCheckBox("Stay near the data")
        describe(self.near, "Stay near the data", "Far from every training row, a prediction is only a guess.")
        self.near.clicked.connect(lambda on: self._views.change(near_data=on))
        self.bounds = table_view("Bounds")
        self._bounds = GridModel(self)
        self._bounds.editable = (1, 2, 3)
        self._bounds.edited = self._edited
        self.bounds.setModel(self._bounds)
        self.bounds.verticalHeader().hide()
        self.bounds.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.bounds.setEditTriggers(QTableView.EditTrigger.AllEditTriggers)
        self.best = button("Find the best", "The inputs with the best prediction.", partial(self._search, False))
        tip = "Varied experiments that are promising, or that the model is unsure of."
        self.suggest = button("Suggest experiments", tip, partial(self._search, True))
        tip = "Copy these rows in the order of your table's columns, to paste below its last row."
        self.copy = button("Copy rows", tip, self._copy)
        self.reload = button("Reload the file", "Read it again with its new results, and train.", opener.reload)
        self.summary = label(style="muted", wrap=True)
        self.problem = label(style="error", wrap=True)
        self.rows = table_view("Proposed rows")
        self._rows = GridModel(self)
        self.rows.setModel(self._rows)
        self.rows.clicked.connect(lambda index: self._show_row(index.row()))
        goal = row(self.goal, self._what, self.value, STRETCH, self.near)
        actions = row(self.best, self.suggest, self.count, STRETCH, self.copy, self.reload)
        layout = column(goal, self.bounds, actions, self.problem, self.summary, self.rows)
        layout.setStretch(1, 4)
        layout.setStretch(5, 3)
        self.setLayout(layout)

    def display(self, model: TrainedModel | None) -> None:
        state = self._views.state
        found = self._questions.proposals_for(model)
        is_new = (model and model.inputs) != (self._model and self._model.inputs)
        self._model = model
        self.setEnabled(model is not None)
        if is_new:
            self._bounds.fill(HEADINGS, len(model.inputs) if model else 0, self._cell, lambda _: False)
            for place in (0, len(HEADINGS) - 1):
                self.bounds.horizontalHeader().setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        self.bounds.viewport().update()
        self.goal.display(state.goal)
        self._what.setText(model.target.response_name if model else "")
        self.value.setVisible(state.goal == "hit")
        self.value.display(state.aim)
        self.near.setChecked(state.near_data)
        self.copy.setEnabled(found is not None)
        self.reload.setEnabled(self._opener.can_reload)
        say(self.problem, self._questions.search_problem)
        waiting = (
            "Searching…" if self._questions.searcher.busy else "Type any bounds above. Empty ones follow the data."
        )
        self.summary.setText(request_text(found) if found else waiting)
        if found is not self._found:
            self._found = found
            names, cell = as_table(found) if found else ([], self._rows.cell)
            self._rows.fill(names, len(found.rows) if found else 0, cell, lambda _: True)
            fit_columns(self.rows, self._rows, widest=84)

    def _bound(self, place: int) -> Bound:
        assert self._model
        key = self._model.keys[place]
        return next((each for each in self._views.state.bounds if each.key == key), Bound(key))

    def _cell(self, place: int, column: int) -> str:
        assert self._model
        return (self._model.names[place], *self._bound(place)[1:], range_text(self._model.preparation, place))[column]

    def _edited(self, place: int, column: int, text: str) -> None:
        old = self._bound(place)
        text = text.strip()
        if text != old[column]:  # a fixed value and a pair of ends replace each other
            ends = old._replace(**{old._fields[column]: text})._replace(fixed="")
            others = (each for each in self._views.state.bounds if each.key != old.key)
            self._views.change(bounds=(*others, Bound(old.key, fixed=text) if column == 3 else ends))

    def _search(self, for_experiments: bool) -> None:
        model = self._model
        state = self._views.state
        if model is None:
            return
        try:
            if state.goal == "hit" and state.aim is None:
                raise KrrError("Type the value to hit.")
            goal: Goal = state.aim if state.goal == "hit" and state.aim is not None else state.goal
            count = int(parse_number(self.count.text(), whole=True) or 0) if for_experiments else None
            given = {place: self._typed(place) for place in range(len(model.inputs)) if any(self._bound(place)[1:])}
            self._questions.search(model, goal, limits_of(model, given), count, self._views.level)
        except (KrrError, ValueError, OverflowError) as error:
            self._questions.refuse_search(KrrError(str(error)))

    def _typed(self, place: int) -> object:
        assert self._model
        item = self._model.inputs[place]
        _, low, high, fixed = self._bound(place)
        if item.levels:
            return [text for text in (low, high, fixed) if text]
        read = parse_number if item.kind == "number" else lambda text: text or None
        return read(fixed) if fixed else (read(low), read(high))

    def _show_row(self, place: int) -> None:
        if found := self._found:
            self._questions.show_row(found.model.keys, found.rows[place], f"proposed row {place + 1}")

    def _copy(self) -> None:
        if found := self._found:
            rows = [dict(zip(found.model.names, cells_of(found.model, each), strict=True)) for each in found.rows]
            lines = [[cells.get(name, "") for name in found.model.columns] for cells in rows]
            QApplication.clipboard().setText(as_pasteable(lines))
            self._notices.confirmed.emit(f"Copied {counted(len(rows), 'row')}, to paste below your table.")
