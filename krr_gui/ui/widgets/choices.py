"""Controls that offer a few options."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QListView,
    QPushButton,
    QWidget,
)

from krr_gui.ui.widgets.basics import button, describe
from krr_gui.ui.widgets.layout import row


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
        if value in self.buttons:
            for each, made in self.buttons.items():
                made.setChecked(each == value)

    def _choose(self, value: Any) -> None:
        self.display(value)
        self.chosen.emit(value)
