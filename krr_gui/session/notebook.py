"""The user's own notes for the report. Each table has its own, so none carry over to other data."""

from collections.abc import Mapping

from PySide6.QtCore import QObject, Signal

from krr_gui.tables.table import Table


class Notebook(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.notes: Mapping[str, str] = {}  # They are kept by the identity of their table.

    def on(self, table: Table) -> str:
        return self.notes.get(table.identity, "")

    def write(self, table: Table, text: str) -> None:
        notes = {**self.notes, table.identity: text}
        self.notes = {identity: note for identity, note in notes.items() if note}
        self.changed.emit()
