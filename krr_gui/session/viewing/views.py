"""The state of the views, which the widgets only display."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from krr_gui.study.display import Display


class Views(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state = Display()

    def use(self, state: Display) -> None:
        if state != self.state:
            self.state = state
            self.changed.emit()

    def change(self, **changes: Any) -> None:
        self.use(replace(self.state, **changes))

    def use_keeping_panels(self, state: Display) -> None:
        self.use(replace(state, side_panel=self.state.side_panel, runs_panel=self.state.runs_panel))

    def show_beside(self, view: str) -> None:
        self.change(beside=view, pointed=None, updates=0, filled=None)

    def forget_inputs(self) -> None:
        self.change(along=(), horizon=None, row=(), first_curve=0, pinned=(), pointed=None)
