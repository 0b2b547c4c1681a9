"""Operates the real window with the mouse and keyboard."""

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QStyle,
    QStyleOptionSlider,
)

from krr_gui.ui import MainWindow
from krr_gui.ui.plotting.axes import placed

LEFT = Qt.MouseButton.LeftButton
QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)


class User:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.window = MainWindow()
        self.session = self.window.session
        self.controls = self.window.settings_panel.controls
        self.window.resize(1280, 720)
        self.window.show()
        self.window.activateWindow()
        self.wait()

    def leave(self):
        if self.window:
            self.window.close()
            self.window.deleteLater()
            self.window = None
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=90_000)

    def wait(self):
        """Until nothing is at work, even after the views have asked for what they need."""
        while True:
            self.until(lambda: self.session.idle)
            for _ in range(3):
                QCoreApplication.processEvents()
            redraws = [timer for timer in self.window.findChildren(QTimer) if timer.isActive() and not timer.interval()]
            if self.session.idle and not redraws:
                return

    def action(self, name):
        return self.window.commands.actions[name]

    def press(self, name, wait=True):
        """The action's toolbar button, or else its menu entry."""
        action = self.action(name)
        assert action.isEnabled(), f"{name} is disabled"
        if button := self.window.commands.toolbar.widgetForAction(action):
            QTest.mouseClick(button, LEFT)
        else:
            action.trigger()
        if wait:
            self.wait()

    def click(self, target, within=None, wait=True):
        """A widget, or the visible button with this text."""
        if isinstance(target, str):
            buttons = (within or self.window).findChildren(QAbstractButton)
            target = next(
                button for button in buttons if button.isVisible() and button.text().replace("&", "") == target
            )
        assert target.isVisible()
        assert target.isEnabled()
        QTest.mouseClick(target, LEFT, pos=QPoint(8, target.height() // 2))
        if wait:
            self.wait()

    def type(self, box, text, wait=True):
        assert box.isVisible()
        box.selectAll()
        QTest.keyClick(box, Qt.Key.Key_Delete)
        QTest.keyClicks(box, str(text))
        QTest.keyClick(box, Qt.Key.Key_Return)
        if wait:
            self.wait()

    def choose(self, combo, text):
        assert combo.isVisible(), text
        assert combo.findText(text) >= 0, text
        combo.setCurrentIndex(combo.findText(text))
        combo.activated.emit(combo.currentIndex())
        self.wait()

    def set(self, name, text, wait=True):
        self.type(getattr(self.controls[name], "box", self.controls[name]), text, wait)

    def give_file(self, path):
        """Answer the file dialog that is open."""
        dialog = next(dialog for dialog in self.window.findChildren(QFileDialog) if dialog.isVisible())
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.wait()

    @property
    def question(self):
        return next((box for box in self.window.findChildren(QMessageBox) if box.isVisible()), None)

    def answer(self, text, wait=True):
        """By the button's text, or by Qt's name for it, as some systems say "Don't Save" for Discard."""
        if standard := getattr(QMessageBox.StandardButton, text, None):
            self.click(self.question.button(standard), wait=wait)
        else:
            self.click(text, within=self.question, wait=wait)

    def open(self, path):
        self.window.open_file(path)
        self.wait()

    def report(self, path, notes=""):
        self.press("save_report", wait=False)
        dialog = next(each for each in self.window.findChildren(QPlainTextEdit) if each.isVisible()).window()
        dialog.notes.setPlainText(notes)
        self.click("Save report…", dialog, wait=False)
        self.give_file(path)
        self.until(path.exists)
        return path.read_text("utf-8")

    def full_speed(self):
        self.choose(self.window.settings_panel.pace, "Full speed")

    def train(self):
        self.session.setup.set_pace("Full speed")
        self.press("train")
        return self.session.runs.current

    def tab(self, title):
        self.press(f"view_{title.lower()}")
        return self.window.tabs.page(title)

    @property
    def message(self):
        """The problem or hint that is in view."""
        return self.window.banner.text.text() if self.window.banner.isVisible() else ""

    def grab_slider(self, name):
        slider = self.controls[name].slider
        option = QStyleOptionSlider()
        slider.initStyleOption(option)
        handle = slider.style().subControlRect(
            QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle, slider
        )
        self._held = slider, handle.center()
        QTest.mousePress(slider, LEFT, pos=handle.center())

    def slide(self, pixels):
        slider, position = self._held
        self._held = slider, position + QPoint(pixels, 0)
        QTest.mouseMove(*self._held)

    def let_go(self):
        QTest.mouseRelease(self._held[0], LEFT, pos=self._held[1])


def pixel(plot, x, y):
    point = QPointF(float(placed(x, plot.figure.x)), float(placed(y, plot.figure.y)))
    return plot.mapFromScene(plot.box.mapViewToScene(point))


def layers(plot, kind, **having):
    return [
        layer
        for layer in plot.figure.layers
        if isinstance(layer, kind) and all(getattr(layer, k) == v for k, v in having.items())
    ]


def shows(plot, kind, values, **having):
    return any(np.array_equal(layer.y, values) for layer in layers(plot, kind, **having))


def save_as(user, action, path):
    user.press(action)
    if action == "save_report":
        user.click("Save report…")
    dialog = next(each for each in user.window.findChildren(QFileDialog) if each.isVisible())
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    user.give_file(path)


def copied_python(user):
    QApplication.clipboard().clear()
    user.press("copy_python")
    return QApplication.clipboard().text()


def run_python(lines):
    exec(lines, names := {})
    return names["model"]
