"""Tables on the screen, which ask for each cell only when it is in view."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from krr_gui.ui.widgets.basics import plain_tip
from krr_gui.wording import shortened

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
_DISPLAY, _TIP, _ALIGN, _COLOUR = (
    int(role)
    for role in (
        Qt.ItemDataRole.DisplayRole,
        Qt.ItemDataRole.ToolTipRole,
        Qt.ItemDataRole.TextAlignmentRole,
        Qt.ItemDataRole.ForegroundRole,
    )
)
_EDIT = int(Qt.ItemDataRole.EditRole)
_USUAL = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_LEFT, _RIGHT = (
    int(side | Qt.AlignmentFlag.AlignVCenter) for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
LONGEST_HEADING = 22


class GridModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.names: Sequence[str] = ()
        self.count = 0
        self.cell: Callable[[int, int], str] = lambda row, column: ""
        self.is_numeric: Callable[[int], bool] = lambda column: False
        self.colour: Callable[[int, int], str | None] = lambda row, column: None
        self.editable: tuple[int, ...] = ()  # columns
        self.edited: Callable[[int, int, str], None] = lambda row, column, text: None
        self.row_name: Callable[[int], str] = lambda row: str(row + 1)

    def fill(
        self, names: Sequence[str], count: int, cell: Callable[[int, int], str], is_numeric: Callable[[int], bool]
    ) -> None:
        self.beginResetModel()
        self.names = names
        self.count = count
        self.cell = cell
        self.is_numeric = is_numeric
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.count

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.names)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _USUAL | Qt.ItemFlag.ItemIsEditable if index.column() in self.editable else _USUAL

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        self.edited(index.row(), index.column(), str(value))
        return True

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.cell(index.row(), index.column())[:300].replace("\n", " ")
        if role == _EDIT:
            return self.cell(index.row(), index.column())
        if role == _ALIGN:
            return _RIGHT if self.is_numeric(index.column()) else _LEFT
        if role == _COLOUR and (colour := self.colour(index.row(), index.column())):
            return QColor(colour)
        return plain_tip(self.cell(index.row(), index.column())[:1000]) if role == _TIP else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ALIGN, _TIP):
            return None
        if orientation == Qt.Orientation.Vertical:
            return self.row_name(section) if role == _DISPLAY and section < self.count else None
        if section >= len(self.names):
            return None
        if role == _ALIGN:
            return _RIGHT if self.is_numeric(section) else _LEFT
        return plain_tip(self.names[section]) if role == _TIP else shortened(self.names[section], LONGEST_HEADING)


def fit_columns(view: QTableView, model: GridModel, widest: int = 190) -> None:
    """From the header and a few rows: Qt's own fitting would read a thousand rows of every column."""
    measure = view.fontMetrics().horizontalAdvance
    for column, name in enumerate(model.names[:60]):
        texts = [shortened(name, LONGEST_HEADING), *(model.cell(row, column) for row in range(min(model.count, 15)))]
        view.setColumnWidth(column, min(widest, max(measure(text[:100]) for text in texts) + 24))


class _Header(QHeaderView):
    def sizeHint(self) -> QSize:
        """From the last section alone. Qt's own asks the model about two hundred of them, at every change."""
        return self.sectionSizeFromContents(self.count() - 1) if self.count() else QSize(0, 0)


def table_view(name: str) -> QTableView:
    view = QTableView()
    view.setHorizontalHeader(_Header(Qt.Orientation.Horizontal, view))
    view.setVerticalHeader(_Header(Qt.Orientation.Vertical, view))
    view.setAccessibleName(name)
    view.setWordWrap(False)
    view.setShowGrid(False)
    view.setTabKeyNavigation(False)
    view.setCornerButtonEnabled(False)
    view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    for header in (view.horizontalHeader(), view.verticalHeader()):
        header.setSectionsClickable(True)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    view.verticalHeader().setMinimumSectionSize(1)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 7)
    return view


def selected_rows(view: QTableView) -> list[int]:
    """From the selection's ranges: Qt's own list would ask about every cell."""
    chosen = view.selectionModel().selection()
    parts = map(chosen.at, range(chosen.count()))
    return sorted({place for part in parts for place in range(part.top(), part.bottom() + 1)})
