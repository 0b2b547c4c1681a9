"""Small widgets that the panels share."""

import html
import sys
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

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


class ElidedLabel(QLabel):
    """One line that never widens its panel."""

    def __init__(self, style: str = "", cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight) -> None:
        super().__init__()
        self._cut = cut
        self.setObjectName(style)
        self.setTextFormat(Qt.TextFormat.PlainText)

    def minimumSizeHint(self) -> QSize:
        return QSize(1, super().minimumSizeHint().height())

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(plain_tip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), self._cut, self.width() + 1)
            painter.drawText(self.rect(), self.alignment(), text)


def reporting(handler: Callable[[Owner, Event], None]) -> Callable[[Owner, Event], None]:
    """For event handlers. PySide can crash on an exception that escapes one, so it goes to the usual hook instead."""

    @wraps(handler)
    def guarded(owner: Owner, event: Event) -> None:
        try:
            handler(owner, event)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)

    return guarded
