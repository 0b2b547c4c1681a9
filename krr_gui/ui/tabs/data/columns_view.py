"""The list of columns, where roles and kinds are set for any number at once."""

from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRectF
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from krr_gui.session.workspace import Workspace
from krr_gui.study.columns.roles import ONE_OF_EACH, ROLES, with_more_inputs, with_role, with_target
from krr_gui.study.selection import Selection
from krr_gui.tables.summaries import BARS, Summaries
from krr_gui.tables.table import KINDS, NUMERIC
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import button, describe, reporting
from krr_gui.ui.widgets.choices import Choice
from krr_gui.ui.widgets.grid import GridModel, Index, selected_rows, table_view
from krr_gui.ui.widgets.layout import column, row

ROLE_TIPS = {
    "target": "Predict the selected column.",
    "input": "Learn from the selected columns.",
    "time": "Learn from the selected column, and predict rows only from those earlier in it.",
    "group": "Keep rows that share its value together, to learn the error for a new subject, batch or site.",
    "label": "Use the selected columns only to name rows.",
    "ignored": "Leave the selected columns out.",
}
HEADINGS = {"#": 48, "Column": 0, "Role": 66, "Kind": 76, "Missing": 62, "Values": 90}


class _Histograms(QStyledItemDelegate):
    def __init__(self, view: "ColumnsView") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        self.initStyleOption(option, index)
        summaries = self._view.summaries
        counts = np.trim_zeros(summaries.counts[index.row()], "b") if summaries else np.empty(0)
        option.text = "" if len(counts) else option.text
        style = option.widget.style()
        style.drawControl(style.ControlElement.CE_ItemViewItem, option, painter, option.widget)
        area = QRectF(option.rect).adjusted(8, 3, -4, -3)
        colour = QColor(self._view.theme.look.muted)
        width = area.width() / max(len(counts), BARS / 3)
        for place in np.flatnonzero(counts).tolist():
            height = max(1.0, counts[place] / counts.max() * area.height())
            painter.fillRect(QRectF(area.left() + place * width, area.bottom() - height, width - 0.8, height), colour)


class ColumnsView(QWidget):
    def __init__(self, workspace: Workspace, theme: Theme) -> None:
        super().__init__()
        self._workspace = workspace
        self.theme = theme
        self._selection: Selection | None = None
        self.summaries: Summaries | None = None
        self.search = QLineEdit()
        self.search.setPlaceholderText("Select by name or number, such as fp_ or 3-527")
        describe(self.search, "Select columns", "Select every column whose name contains this, or a range of numbers.")
        self.search.textEdited.connect(self._select_matching)
        self.list = table_view("Columns")
        self._grid = GridModel(self)
        self._grid.colour = self._colour
        self._grid.editable = (1,)
        self._grid.edited = lambda place, _, name: workspace.rename(place, name)
        self.list.setModel(self._grid)
        self.list.setEditTriggers(QTableView.EditTrigger.DoubleClicked | QTableView.EditTrigger.EditKeyPressed)
        self.list.verticalHeader().hide()
        self.list.setItemDelegateForColumn(5, _Histograms(self))
        self.list.selectionModel().selectionChanged.connect(self._enable)
        self.roles = {
            role: button(role.capitalize(), ROLE_TIPS[role], partial(self._give_role, role)) for role in ROLES
        }
        self.kind = Choice(
            "Kind", "Read the selected columns as another kind.", {kind: kind.capitalize() for kind in KINDS}
        )
        self.kind.chosen.connect(self._give_kind)
        self.kind.setPlaceholderText("Kind")
        self.setLayout(column(row(self.search, self.kind), row(*self.roles.values(), spacing=4), self.list))

    def display(self, selection: Selection | None, summaries: Summaries | None) -> None:
        before = self._selection
        self._selection = selection
        self.summaries = summaries
        if (before and before.table.names) != (selection and selection.table.names):
            self.search.clear()
            self._grid.fill(
                list(HEADINGS), len(selection.roles) if selection else 0, self._cell, lambda column: column == 4
            )
            for place, width in enumerate(HEADINGS.values()):
                self.list.setColumnWidth(place, round(width * self.fontMetrics().height() / 15))
            self.list.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.list.viewport().update()
        self._enable()

    @reporting
    def resizeEvent(self, event: QResizeEvent) -> None:
        """Where there is little room, the names get that of the histograms."""
        self.list.setColumnHidden(len(HEADINGS) - 1, self.width() < 30 * self.fontMetrics().height())

    def _cell(self, place: int, column: int) -> str:
        assert self._selection
        table = self._selection.table
        found = self.summaries
        glance = (f"{found.missing[place]:,.0f}", found.extent(place)) if found and column > 3 else ("", "")
        return (str(place + 1), table.names[place], self._selection.roles[place], table.kinds[place], *glance)[column]

    def _colour(self, place: int, column: int) -> str | None:
        return role_colour(self._selection.roles[place], self.theme) if self._selection else None

    def selected(self) -> list[int]:
        return selected_rows(self.list)

    def _select_matching(self, text: str) -> None:
        if self._selection is None:
            return
        text = text.strip().casefold()
        names = self._selection.table.names
        first, _, last = text.partition("-")
        by_number = first.isdecimal() and (last.isdecimal() or not last)
        wanted = [
            int(first) <= place <= int(last or first) if by_number else bool(text) and text in name.casefold()
            for place, name in enumerate(names, 1)
        ]
        edges = [
            place
            for place, (before, here) in enumerate(zip([False, *wanted], [*wanted, False], strict=True))
            if before != here
        ]
        chosen = QItemSelection()
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            chosen.select(self._grid.index(start, 0), self._grid.index(stop - 1, len(HEADINGS) - 1))
        self.list.selectionModel().select(chosen, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if edges:
            self.list.scrollTo(self._grid.index(edges[0], 0))

    def _enable(self) -> None:
        places = self.selected()
        table = self._selection and self._selection.table
        kinds = {table.kinds[place] for place in places} if table else set()
        for role, control in self.roles.items():
            suits = role == "group" or kinds <= {*NUMERIC, *(["category"] if role == "target" else [])}
            control.setEnabled(len(places) == 1 and suits if role in ONE_OF_EACH else bool(places))
        self.kind.setEnabled(bool(places and table and table.source))
        self.kind.display(kinds.pop() if len(kinds) == 1 else None)

    def _give_role(self, role: str) -> None:
        if self._selection:
            places = self.selected()
            if len(places) > 1:  # selecting everything should not cost the target
                places = [place for place in places if self._selection.roles[place] != "target"]
            table = self._selection.table
            roles = self._selection.roles
            if role == "target":
                self._workspace.select(roles=with_target(table, roles, places[0]))
            elif role == "input":
                self._workspace.select(roles=with_more_inputs(table, roles, places))
            else:
                self._workspace.select(roles=with_role(roles, places, role))

    def _give_kind(self, kind: str) -> None:
        if self._selection:
            table = self._selection.table
            self._workspace.reread(
                kinds={**table.asked.kinds, **{table.names[place]: kind for place in self.selected()}}
            )


def role_colour(role: str, theme: Theme) -> str | None:
    return {
        "target": theme.look.link,
        "time": theme.look.validation,
        "group": theme.look.validation,
        "label": theme.look.muted,
        "ignored": theme.look.faint,
    }.get(role)
