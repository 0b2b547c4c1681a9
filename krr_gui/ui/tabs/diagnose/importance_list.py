"""Every input, with a bar for how much it matters."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from krr_gui.core.analysis.diagnosis import Diagnosis
from krr_gui.core.analysis.importance import Importance
from krr_gui.ui.tabs.diagnose.figures import inputs_name
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.grid import GridModel, Index, table_view
from krr_gui.wording import number

HEADINGS = ("Inputs that matter", "RMSE rises by", "")


class ImportanceList(QStyledItemDelegate):
    """Fills a table, and paints its last column."""

    def __init__(self, theme: Theme) -> None:
        view = table_view("Inputs that matter")
        super().__init__(view)
        self.view = view
        self._theme = theme
        self._grid = GridModel(view)
        self._listed: tuple[Importance, ...] = ()
        view.setModel(self._grid)
        view.verticalHeader().hide()
        view.setSelectionMode(QTableView.SelectionMode.NoSelection)
        view.setItemDelegateForColumn(2, self)
        self._fill([])

    def display(self, found: Diagnosis | None) -> None:
        if (listed := (found.importance or ()) if found else ()) != self._listed:
            self._listed = listed
            self._fill([inputs_name(found.result.dataset, each.inputs, 60) for each in listed] if found else [])

    def _fill(self, names: list[str]) -> None:
        def cell(place: int, column: int) -> str:
            return (names[place], number(max(self._listed[place].rise, 0), 3), "")[column]

        self._grid.fill(HEADINGS, len(names), cell, lambda column: column == 1)
        self.view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.view.setColumnWidth(1, self.view.fontMetrics().horizontalAdvance(HEADINGS[1]) + 24)
        self.view.setColumnWidth(2, 5 * self.view.fontMetrics().height())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        bar = QRectF(option.rect).adjusted(4, 6, -6, -6)
        largest = self._listed[0].rise
        if (rise := self._listed[index.row()].rise) > 0:
            bar.setWidth(max(1, bar.width() * rise / largest))
            painter.fillRect(bar, QColor(self._theme.look.validation))
