"""The state of the views, which the widgets only display."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from krr_gui.session.workspace import Workspace
from krr_gui.study.display import Display

# These fields of a display mean something only for one table, for its target, or for one list of its inputs.
OF_THE_TABLE = ("bounds", "near_data")
OF_THE_TARGET = ("goal", "aim", "pinned")
OF_THE_INPUTS = ("along", "horizon", "row", "first_curve", "pinned", "pointed")


class Views(QObject):
    changed = Signal()
    tab_wanted = Signal(str)
    runs_wanted = Signal(int)  # This many rows of the Runs table should be in view, or with 0, the usual number.

    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._subjects: dict[tuple[str, ...], object] = {}
        self.state = Display()
        self.tab = ""
        self.level = 0.9  # Every prediction interval in the window has this level.
        workspace.changed.connect(self._follow_data)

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

    def set_level(self, level: float) -> None:
        self.level = level
        self.changed.emit()

    def _follow_data(self) -> None:
        """Put back the default of each field whose subject has changed."""
        if (selection := self._workspace.selection) is None:
            return
        table = selection.table
        before = self._subjects
        self._subjects = {
            OF_THE_TABLE: table.identity,
            OF_THE_TARGET: (table.identity, [table.keys[column] for column in selection.columns("target")]),
            OF_THE_INPUTS: (table.identity, [table.keys[column] for column in selection.inputs]),
        }
        stale = [name for names, subject in self._subjects.items() if before.get(names) != subject for name in names]
        self.change(**{name: getattr(Display, name) for name in stale})
