"""The finished runs, and which are selected."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from krr_gui.session.history import Change, History
from krr_gui.study.run import Run


class Runs(QObject):
    changed = Signal()
    selection_changed = Signal()

    def __init__(self, parent: QObject, history: History) -> None:
        super().__init__(parent)
        self._history = history
        self._runs: dict[int, Run] = {}
        self._selected: tuple[int, ...] = ()
        self._last_number = 0
        self._refit: Run | None = None

    @property
    def all(self) -> list[Run]:
        return [self._runs[number] for number in sorted(self._runs)]

    @property
    def selected(self) -> list[Run]:
        """The selected runs, of which the last is shown."""
        return [self._runs[number] for number in self._selected]

    @property
    def current(self) -> Run | None:
        return next(reversed(self.selected), None)

    @property
    def last_refit(self) -> Run | None:
        """The newest run, if a drag made it. Training the same model again replaces it."""
        return self._refit if self._refit in self.all[-1:] else None

    def add(self, run: Run, instead_of: Run | None = None, is_refit: bool = False) -> Run:
        instead_of = instead_of if instead_of in self._runs.values() else None
        if instead_of is None:
            self._last_number += 1
        run = replace(run, number=instead_of.number if instead_of else self._last_number)
        self._runs[run.number] = run
        self._refit = run if is_refit else None
        self._selected = (run.number,)
        self.changed.emit()
        self.selection_changed.emit()
        return run

    def replace_all(self, runs: Sequence[Run]) -> None:
        self._history.forget(Change)
        self._runs = {run.number: run for run in runs}
        self._selected = ()
        self._last_number = max(self._runs, default=0)
        self.changed.emit()
        self.selection_changed.emit()

    def select(self, numbers: Sequence[int]) -> None:
        if tuple(numbers) != self._selected:
            self._selected = tuple(numbers)
            self.selection_changed.emit()

    def rename(self, number: int, name: str) -> None:
        self._runs[number] = replace(self._runs[number], name=name.strip())
        self.changed.emit()
        self.selection_changed.emit()

    def delete_selected(self) -> None:
        doomed = self.selected

        def delete() -> None:
            doomed[:] = [self._runs.pop(run.number) for run in doomed]
            self._selected = tuple(number for number in self._selected if number in self._runs)
            self.changed.emit()
            self.selection_changed.emit()

        def bring_back() -> None:
            self._runs |= {run.number: run for run in doomed}
            self.changed.emit()

        if doomed:
            self._history.apply(Change("delete run" if len(doomed) == 1 else "delete runs", delete, bring_back))
