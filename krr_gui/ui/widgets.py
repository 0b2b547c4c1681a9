"""Small widgets that the panels share."""

import html
import sys
from collections.abc import Callable, Mapping
from functools import partial, wraps
from typing import Any, TypeVar

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QLineEdit,
    QListView,
    QPushButton,
    QSizePolicy,
    QTableView,
    QVBoxLayout,
    QWidget,
)  # fmt: skip

from krr_gui.core.types import KrrError
from krr_gui.io.wording import number, parse_number

STRETCH = None
Owner = TypeVar("Owner")
Event = TypeVar("Event")


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """Always plain text: column names may hold anything."""
    made = QLabel(text)
    made.setObjectName(style)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    if wrap:
        made.setMinimumWidth(1)
    return made


def say(target: QLabel, text: str) -> None:
    """A label that takes no room while it has nothing to say."""
    target.setText(text)
    target.setVisible(bool(text))


def plain_tip(text: str) -> str:
    return f"<span style='white-space: pre-wrap'>{html.escape(text)}</span>" if text else ""


def describe(widget: QWidget, name: str, tip: str) -> None:
    widget.setAccessibleName(name)
    widget.setToolTip(plain_tip(tip))


def restyle(widget: QWidget, name: str, value: object) -> None:
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, tip: str, clicked: Callable[[], object]) -> QPushButton:
    made = QPushButton(text.replace("&", "&&"))
    describe(made, text, tip)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: clicked())
    return made


def _filled(
    layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], margins: tuple[int, int, int, int], spacing: int
) -> None:
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)


def row(
    *items: QWidget | QLayout | None, margins: tuple[int, int, int, int] = (0, 0, 0, 0), spacing: int = 6
) -> QHBoxLayout:
    _filled(layout := QHBoxLayout(), items, margins, spacing)
    return layout


def column(
    *items: QWidget | QLayout | None, margins: tuple[int, int, int, int] = (0, 0, 0, 0), spacing: int = 6
) -> QVBoxLayout:
    _filled(layout := QVBoxLayout(), items, margins, spacing)
    return layout


def box(layout: QLayout, style: str = "") -> QWidget:
    made = QWidget()
    made.setObjectName(style)
    made.setLayout(layout)
    return made


def field(name: str, *controls: QWidget) -> QWidget:
    """A line of the side panel."""
    caption = label(name)
    caption.setFixedWidth(caption.fontMetrics().horizontalAdvance("Learning rate") + 4)
    layout = row(caption, *controls)
    layout.setStretch(1, 1)
    return box(layout)


class ElidedLabel(QLabel):
    """One line that never widens its panel."""

    def __init__(self, style: str = "") -> None:
        super().__init__()
        self.setObjectName(style)
        self.setTextFormat(Qt.TextFormat.PlainText)

    def minimumSizeHint(self) -> QSize:
        return QSize(1, super().minimumSizeHint().height())

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(plain_tip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
            painter.drawText(self.rect(), self.alignment(), text)


class Choice(QComboBox):
    """Emits only for the user's own choices."""

    chosen = Signal(object)

    def __init__(self, name: str, tip: str, options: Mapping[Any, str] | None = None, letters: int = 8) -> None:
        super().__init__()
        describe(self, name, tip)
        self._options: Mapping[Any, str] = {}
        self.setMaxVisibleItems(20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setIconSize(QSize(0, 0))
        self.offer(options or {})
        self.activated.connect(lambda _: self.chosen.emit(self.value))

    @property
    def value(self) -> Any:
        return list(self._options)[self.currentIndex()] if self.currentIndex() >= 0 else None

    def offer(self, options: Mapping[Any, str]) -> None:
        if options != self._options:
            self._options = options
            self.clear()
            self.addItems([" ".join(text.split()) for text in options.values()])

    def display(self, value: Any) -> None:
        self.setCurrentIndex(list(self._options).index(value) if value in self._options else -1)

    def showPopup(self) -> None:
        if isinstance(view := self.view(), QListView):
            view.setUniformItemSizes(True)  # or it measures each of thousands of columns
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not change a setting


class Segments(QWidget):
    """A few choices, all in view."""

    chosen = Signal(object)

    def __init__(self, tip: str, options: Mapping[Any, str]) -> None:
        super().__init__()
        self.buttons: dict[Any, QPushButton] = {}
        for place, (value, text) in enumerate(options.items()):
            made = self.buttons[value] = button(text, tip, partial(self._choose, value))
            made.setObjectName("segment")
            made.setProperty("end", {0: "first", len(options) - 1: "last"}.get(place, ""))
            made.setCheckable(True)
            made.setChecked(place == 0)
        self.setLayout(row(*self.buttons.values(), spacing=0))

    @property
    def value(self) -> Any:
        return next(value for value, made in self.buttons.items() if made.isChecked())

    def display(self, value: Any) -> None:
        for each, made in self.buttons.items() if value in self.buttons else ():
            made.setChecked(each == value)

    def _choose(self, value: Any) -> None:
        self.display(value)
        self.chosen.emit(value)


class NumberBox(QLineEdit):
    """Takes 1e-9, and a point or a comma in any locale; Qt's spin boxes do neither."""

    refused = Signal(str)

    def __init__(self, name: str, tip: str, accept: Callable[[float | None], object], whole: bool = False) -> None:
        super().__init__()
        describe(self, name, tip)
        self._accept, self._whole = accept, whole
        self._shown = ""
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.editingFinished.connect(self.commit)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0.000125") + 20, super().sizeHint().height())

    def display(self, value: float | None, automatic: float | None = None) -> None:
        self.setPlaceholderText(number(automatic, 3) if automatic is not None else "")
        text = "" if value is None else number(value, 10 if self._whole else 5)
        if text != self._shown or not self.isModified():
            self._shown = text
            self.setText(text)
            restyle(self, "invalid", False)

    def commit(self) -> None:
        if not self.isModified():
            return
        try:
            value = parse_number(self.text(), self._whole)
            self.setModified(False)
            self._accept(value)
        except KrrError as error:
            self.setModified(True)
            restyle(self, "invalid", True)
            self.refused.emit(str(error))
        else:
            restyle(self, "invalid", False)
            self.refused.emit("")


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


def reporting(handler: Callable[[Owner, Event], None]) -> Callable[[Owner, Event], None]:
    """For event handlers. PySide can crash on an exception that escapes one, so it goes to the usual hook instead."""

    @wraps(handler)
    def guarded(owner: Owner, event: Event) -> None:
        try:
            handler(owner, event)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)

    return guarded
