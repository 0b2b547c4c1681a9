"""The Runs table."""

import math
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView, QToolButton, QWidget

from krr_gui.export.run_table import HEADINGS, TEXT_COLUMNS, Value, as_text, data_letters, format_runs, values_of
from krr_gui.session.notices import Notices
from krr_gui.session.opener import Opener
from krr_gui.session.runs import Runs
from krr_gui.session.viewing.validator import Validator
from krr_gui.session.workspace import Workspace
from krr_gui.study.run import Run
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import ElidedLabel, label
from krr_gui.ui.widgets.grid import GridModel, table_view
from krr_gui.ui.widgets.layout import column, row

NAME = HEADINGS.index("Method")
WIDTHS = (2.2, 12.5, 0, 6.5, 6.1, 8.2, 5, 6.1, 4.6, 4.8)  # in line heights; 0 takes what is left


class RunsPanel(QWidget):
    def __init__(
        self, notices: Notices, opener: Opener, runs: Runs, validator: Validator, workspace: Workspace, theme: Theme
    ) -> None:
        super().__init__()
        self._notices = notices
        self._opener = opener
        self._runs = runs
        self._workspace = workspace
        self._theme = theme
        self.runs: list[Run] = []  # in the table's order
        self._values: list[tuple[Value, ...]] = []
        self._updating = False
        self.table = table_view("Runs")
        self._grid = GridModel(self)
        self._grid.colour = self._colour
        self._grid.editable = (NAME,)
        self._grid.edited = self._rename
        self._grid.fill(HEADINGS, 0, self._cell, lambda column: column > max(TEXT_COLUMNS))
        self.table.setModel(self._grid)
        self.table.setFrameShape(QTableView.Shape.NoFrame)
        self.table.setObjectName("runs")
        self.table.verticalHeader().hide()
        self.table.setEditTriggers(QTableView.EditTrigger.DoubleClicked | QTableView.EditTrigger.EditKeyPressed)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._refill)
        for place, width in enumerate(WIDTHS):
            header.resizeSection(place, round(width * self.fontMetrics().height()))
        header.setSectionResizeMode(WIDTHS.index(0), QHeaderView.ResizeMode.Stretch)
        self.table.setMinimumHeight(1)
        self.hint = ElidedLabel("hint")
        self._top = row(label("RUNS", "heading"), self.hint, margins=(12, 2, 8, 0), spacing=8)
        self._top.setStretch(1, 1)
        self.setLayout(column(self._top, row(self.table, margins=(6, 0, 6, 0)), spacing=0))
        self.table.selectionModel().selectionChanged.connect(self._picked)
        runs.changed.connect(self._refill)
        validator.changed.connect(self._show_validation)
        runs.selection_changed.connect(self._show_selection)
        workspace.changed.connect(self.table.viewport().update)
        self._refill()

    def offer(self, buttons: Sequence[QAction], menu: Sequence[QAction]) -> None:
        for action in buttons:
            made = QToolButton()
            made.setDefaultAction(action)
            made.setIconSize(QSize(16, 16))
            made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            self._top.addWidget(made)
        self.table.addActions(menu)

    def text(self, kind: str) -> str:
        """The selected runs if there are several. Otherwise those on the open data, or failing that them all."""
        selected = self._runs.selected
        wanted = selected if len(selected) > 1 else [run for run in self.runs if run.is_on(self._workspace.study)]
        runs = [run for run in self.runs if run in wanted or not wanted]
        return format_runs(runs, data_letters(self._runs.all), kind)

    def copy(self, kind: str) -> None:
        QApplication.clipboard().setText(self.text(kind))
        self._notices.confirmed.emit("Copied the Runs table.")

    def start_renaming(self) -> None:
        if (run := self._runs.current) and self.table.state() != QTableView.State.EditingState:
            self.table.edit(self._grid.index(self.runs.index(run), NAME))

    def _cell(self, place: int, column: int) -> str:
        return as_text(self._values[place][column], column)

    def _colour(self, place: int, column: int) -> str | None:
        return None if self.runs[place].is_on(self._workspace.study) else self._theme.look.aside

    def _rename(self, place: int, _: int, name: str) -> None:
        if name != self.runs[place].title:
            self._runs.rename(self.runs[place].number, name)

    def _refill(self) -> None:
        runs = self._runs.all
        header = self.table.horizontalHeader()
        letters = data_letters(runs)
        by = header.sortIndicatorSection()
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        rows = [(run, values_of(run, letters)) for run in runs]
        rows.sort(key=lambda pair: _sort_key(pair[1][by], descending), reverse=descending)
        if by > max(TEXT_COLUMNS):  # errors are ranked only among runs on the same data
            rows.sort(key=lambda pair: str(pair[1][HEADINGS.index("Data")]).split(":")[0])
        self._updating = True
        self.runs = [run for run, _ in rows]
        self._values = [values for _, values in rows]
        self._grid.fill(HEADINGS, len(rows), self._cell, self._grid.is_numeric)
        self._updating = False
        self._show_selection()
        several = (
            "Only runs with the same data letter can be compared."
            if len(letters) > 1
            else "Select several to overlay their curves."
        )
        self.hint.setText(several if len(rows) > 1 else "" if rows else "Every finished run is kept here.")

    def _show_validation(self) -> None:
        """In place, so that a name that is being typed is left alone."""
        if self.table.horizontalHeader().sortIndicatorSection() > max(TEXT_COLUMNS):
            self._refill()
            return
        letters = data_letters(self._runs.all)
        self._values = [values_of(run, letters) for run in self.runs]
        self.table.viewport().update()

    def _show_selection(self) -> None:
        if self._updating:
            return
        self._updating = True
        chosen = QItemSelection()
        selection = self.table.selectionModel()
        for run in self._runs.selected:
            index = self._grid.index(self.runs.index(run), 0)
            chosen.select(index, index.siblingAtColumn(len(HEADINGS) - 1))
            selection.setCurrentIndex(index.siblingAtColumn(NAME), QItemSelectionModel.SelectionFlag.NoUpdate)
        selection.select(chosen, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.table.scrollTo(selection.currentIndex())
        self._updating = False

    def _picked(self) -> None:
        if not self._updating:
            self._updating = True
            current = self.table.currentIndex().row()
            places = sorted(
                (index.row() for index in self.table.selectionModel().selectedRows()),
                key=lambda place: place == current,
            )
            self._opener.select_runs([self.runs[place].number for place in places])
            self._updating = False


def _sort_key(value: Value, descending: bool) -> tuple[bool, Any]:
    """Blanks go last either way."""
    blank = isinstance(value, float) and math.isnan(value)
    return blank != descending, 0 if blank else value.casefold() if isinstance(value, str) else value
