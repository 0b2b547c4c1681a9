"""Undo and redo."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject
from PySide6.QtGui import QUndoCommand, QUndoStack

MOST_STEPS = 100


@dataclass(frozen=True)
class Change:
    text: str
    do: Callable[[], object]
    undo: Callable[[], object]


class History(QUndoStack):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, undoLimit=MOST_STEPS)
        self._changes: list[Change] = []  # These are the same steps as the stack holds.
        self.rebuilding = False

    def apply(self, change: Change) -> None:
        self._changes = [*self._changes[: self.index()], change][-MOST_STEPS:]
        self.push(_Command(change, self))

    def forget(self, kind: type[Change]) -> None:
        """Drop the steps of one kind. Qt cannot remove a step, so the stack is built again without running any."""
        done = [change for change in self._changes[: self.index()] if not isinstance(change, kind)]
        kept = [change for change in self._changes if not isinstance(change, kind)]
        self.rebuilding = True
        self.clear()
        for change in kept:
            self.push(_Command(change, self))
        self.setIndex(len(done))
        self._changes = kept
        self.rebuilding = False


class _Command(QUndoCommand):
    def __init__(self, change: Change, history: History) -> None:
        super().__init__(change.text)
        self._change = change
        self._history = history

    def redo(self) -> None:
        if not self._history.rebuilding:
            self._change.do()

    def undo(self) -> None:
        if not self._history.rebuilding:
            self._change.undo()
