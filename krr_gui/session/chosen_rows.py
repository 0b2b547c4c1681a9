"""The rows that are highlighted in every plot and list, and excluding them."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from krr_gui.session.history import Change, History
from krr_gui.session.training.preview import Preview
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.workspace import Workspace
from krr_gui.study.selection import Excluded
from krr_gui.tables.table import Table
from krr_gui.wording import counted


class RowChoice(NamedTuple):
    """A row of the dataset."""

    place: int
    test: bool


class _Exclusion(Change):
    """A change to the excluded rows, which makes sense only while their table is open."""


class ChosenRows(QObject):
    changed = Signal()

    def __init__(
        self, parent: QObject, workspace: Workspace, trainer: Trainer, preview: Preview, history: History
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._trainer = trainer
        self._preview = preview
        self._history = history
        self.rows: tuple[RowChoice, ...] = ()
        workspace.changed.connect(self.clear)
        workspace.opened.connect(self._forget_exclusions)

    def choose(self, rows: Iterable[RowChoice]) -> None:
        study = self._workspace.study
        # The plot that was clicked may be a moment behind the data.
        train_count = len(study.train_rows) if study else 0
        test_count = len(study.test_rows) if study else 0
        rows = tuple(row for row in dict.fromkeys(rows) if row.place < (test_count if row.test else train_count))
        if rows != self.rows:
            self.rows = rows
            self.changed.emit()

    def clear(self) -> None:
        self.choose(())

    def pick(self, rows: list[RowChoice], add: bool) -> None:
        """Highlight rows as a click does: picking again what is highlighted lets it go."""
        if add:
            dropped = set(rows) if len(rows) == 1 and rows[0] in self.rows else set()
            self.choose(row for row in (*self.rows, *rows) if row not in dropped)
        else:
            self.choose(() if tuple(rows) == self.rows else rows)

    def exclude(self) -> None:
        if self.rows and (study := self._workspace.study):
            selection = study.selection
            has_test_file = selection.table_of(True) is not selection.table
            own, of_test_file = map(set, selection.excluded)
            for place, test in self.rows:
                row = int(study.test_rows[place] if test else study.train_rows[place])
                if test and has_test_file:
                    of_test_file.add(row)
                else:
                    own.add(row)
            excluded = Excluded(tuple(sorted(own)), tuple(sorted(of_test_file)))
            self._record(f"exclude {counted(len(self.rows), 'row')}", excluded)

    @property
    def any_excluded(self) -> bool:
        return bool(self._workspace.selection and any(self._workspace.selection.excluded))

    def bring_back(self) -> None:
        if self.any_excluded:
            self._record("bring back rows", Excluded())

    def _record(self, text: str, excluded: Excluded) -> None:
        if selection := self._workspace.selection:
            apply = partial(self._apply, selection.table)
            self._history.apply(_Exclusion(text, partial(apply, excluded), partial(apply, selection.excluded)))

    def _apply(self, table: Table, excluded: Excluded) -> None:
        selection = self._workspace.selection
        had_model = self._preview.shown is not None
        if selection and selection.table.columns is table.columns:
            refit = partial(self._trainer.train, paced=False, after_others=True)
            self._workspace.select(refit if had_model else None, excluded=excluded)

    def _forget_exclusions(self) -> None:
        self._history.forget(_Exclusion)
