"""The Data tab: the table, how it was read, and what each column is for."""

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel
from PySide6.QtWidgets import QSplitter

from krr_gui.session.chosen_rows import RowChoice
from krr_gui.session.session import Session
from krr_gui.study.account import Line
from krr_gui.study.selection import Study
from krr_gui.tables.table import NUMERIC, Table
from krr_gui.ui.tabs.data.account_view import AccountView
from krr_gui.ui.tabs.data.columns_view import ColumnsView, role_colour
from krr_gui.ui.tabs.data.reading_form import ReadingForm
from krr_gui.ui.tabs.page import Page
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.choices import Segments
from krr_gui.ui.widgets.grid import GridModel, fit_columns, selected_rows, table_view
from krr_gui.ui.widgets.layout import box, column

MOST_SELECTED = 20_000


class DataTab(Page):
    title = "Data"

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self._workspace = session.workspace
        self._table: Table | None = None
        self._followed: tuple[RowChoice, ...] = ()
        self._following = False
        self.watch(session.analyses.summaries)
        self.reading = ReadingForm()
        self.columns = ColumnsView(session.workspace, theme)
        self.account = AccountView(session.workspace)
        self.follow(session.analyses.account.changed)
        self.which = Segments(
            "Show the rows of the training file or of the test file.", {False: "Training file", True: "Test file"}
        )
        self.rows = table_view("Rows")
        self._grid = GridModel(self)
        self._grid.colour = self._colour
        self._grid.row_name = self._row_name
        self.rows.setModel(self._grid)
        self.rows.selectionModel().selectionChanged.connect(self._rows_picked)
        self.offer_exclusion(self.rows)
        self.reading.changed.connect(lambda name, value: session.opener.read_another_way(**{name: value}))
        halves = QSplitter(handleWidth=0, childrenCollapsible=False)
        halves.addWidget(self.columns)
        halves.addWidget(box(column(self.which, self.rows, margins=(10, 0, 0, 0))))
        halves.setSizes([450, 500])
        layout = column(self.reading, self.account, halves, self.messages, margins=(12, 8, 12, 8), spacing=8)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.follow(self.which.chosen)

    def refresh(self) -> None:
        selection = self._workspace.selection
        study = self._workspace.study
        chosen = self.session.chosen.rows
        self.reading.setVisible(bool(selection and selection.table.source))
        if selection is None:
            self.account.display([Line("source", "Open a table, drop one here, or paste cells from a spreadsheet.")])
            return
        table = selection.table
        test_table = selection.test_table if selection.split.kind == "file" else None
        self.columns.display(selection, self.session.analyses.summaries_of(table))
        self.reading.display(table.asked, table.reading, table.sheets, "date" in table.kinds)
        self.account.display(self.session.analyses.account_of(selection, study))
        self.which.setVisible(test_table is not None)
        if chosen and chosen != self._followed:
            self.which.display(chosen[-1].test)
        shown = test_table if test_table and self.which.value else table
        if shown is not self._table:
            self._table = shown
            self._grid.fill(shown.names, len(shown), shown.cell, lambda column: shown.kinds[column] in NUMERIC)
            fit_columns(self.rows, self._grid)
        self.rows.verticalHeader().setFixedWidth(self.fontMetrics().horizontalAdvance(f"{len(shown)}  test") + 18)
        self.rows.viewport().update()
        self.rows.verticalHeader().viewport().update()
        if chosen != self._followed:
            self._followed = chosen
            self._follow(study)

    def _follow(self, study: Study | None) -> None:
        """Select the highlighted rows."""
        selection = QItemSelection()
        last = self._grid.columnCount() - 1
        for place, test in self._followed[-MOST_SELECTED:]:
            if study and study.selection.table_of(test) is self._table:
                first = self._grid.index(int((study.test_rows if test else study.train_rows)[place]), 0)
                selection.select(first, first.siblingAtColumn(last))
        self._following = True
        self.rows.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._following = False
        if not selection.isEmpty():
            self.rows.selectionModel().setCurrentIndex(
                selection.last().topLeft(), QItemSelectionModel.SelectionFlag.NoUpdate
            )

    def _choice_at(self, row: int) -> RowChoice | None:
        study = self._workspace.study
        if study is None:
            return None
        for test, rows in ((False, study.train_rows), (True, study.test_rows)):
            place = int(np.searchsorted(rows, row))
            if study.selection.table_of(test) is self._table and place < len(rows) and rows[place] == row:
                return RowChoice(place, test)
        return None

    def _row_name(self, row: int) -> str:
        choice = self._choice_at(row)
        return str(row + 1) + ("  out" if choice is None else "  test" if choice.test else "")

    def _colour(self, row: int, column: int) -> str | None:
        selection = self._workspace.selection
        if selection and row in selection.excluded[selection.table is not self._table]:
            return self.theme.look.faint
        return (
            role_colour(selection.roles[column], self.theme) if selection and selection.table is self._table else None
        )

    def _rows_picked(self) -> None:
        if not self._following:
            self._followed = tuple(filter(None, map(self._choice_at, selected_rows(self.rows)[:MOST_SELECTED])))
            self.session.chosen.choose(self._followed)
