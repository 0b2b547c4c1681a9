"""A setting with a logarithmic slider and a box."""

import math

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QSlider, QToolButton, QWidget

from krr_gui.core.settings import RULES
from krr_gui.ui.widgets.basics import describe, label
from krr_gui.ui.widgets.layout import STRETCH, column, row
from krr_gui.ui.widgets.number_box import NumberBox

STEPS_PER_DECADE = 40


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not change a setting


class LogSlider(QWidget):
    dragged = Signal(float)
    released = Signal()
    entered = Signal(object)  # a typed value, or None for automatic

    def __init__(self, name: str, title: str) -> None:
        super().__init__()
        self._name = name
        self._automatic: float | None = None
        tip = RULES[name].help
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setSingleStep(STEPS_PER_DECADE // 10)
        self.slider.setPageStep(STEPS_PER_DECADE)
        describe(self.slider, f"{title} slider", tip)
        self.box = NumberBox(title, tip, self._enter)
        self.auto = QToolButton()
        self.auto.setObjectName("auto")
        self.auto.setText("auto")
        self.auto.setCheckable(True)
        describe(self.auto, f"Automatic {title.lower()}", "Let krr-gui choose this from the training rows.")
        self.setLayout(column(row(label(title), STRETCH, self.auto, self.box), self.slider, spacing=1))
        # Key presses in quick succession count as one drag.
        self._keys_at_rest = QTimer(self, singleShot=True, interval=450)
        self._keys_at_rest.timeout.connect(self._settle)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderReleased.connect(self._settle)
        self.auto.clicked.connect(lambda on: self._enter(None if on else self._automatic or self._value()))

    def display(self, value: float | None, automatic: float | None, span: tuple[float, float]) -> None:
        self._automatic = automatic
        self.box.display(value, automatic)
        self.auto.setChecked(value is None)
        if not self.slider.isSliderDown():
            shown = value if value is not None else automatic or math.sqrt(span[0] * span[1])
            low, high, position = (round(math.log10(each or span[0]) * STEPS_PER_DECADE) for each in (*span, shown))
            self.slider.blockSignals(True)
            self.slider.setRange(min(low, position), max(high, position))
            self.slider.setValue(position)
            self.slider.blockSignals(False)

    def _value(self) -> float:
        return float(f"{10 ** (self.slider.value() / STEPS_PER_DECADE):.2g}")

    def _slid(self) -> None:
        self.dragged.emit(self._value())
        self._keys_at_rest.start()

    def _settle(self) -> None:
        if not self.slider.isSliderDown():
            self._keys_at_rest.stop()
            self.released.emit()

    def _enter(self, value: float | None) -> None:
        self.entered.emit(value if value is None else RULES[self._name].checked(self._name, value))
