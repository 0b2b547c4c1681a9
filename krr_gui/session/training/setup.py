"""The settings that are on show, and what they would do on the open data."""

from typing import Any

from PySide6.QtCore import QObject, Signal

from krr_gui.session.training.outlook import Outlook
from krr_gui.session.training.pacing import WATCH
from krr_gui.session.workspace import Workspace
from krr_gui.study.choices import Choices


class Setup(QObject):
    """`settings` is always what `choices` comes to on the open data, and is all that Train goes by."""

    changed = Signal()

    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.choices = Choices()
        self.settings = self.choices.on(None)
        self.pace = WATCH
        self._outlook: tuple[object, Outlook] | None = None
        workspace.changed.connect(self._follow_data)

    @property
    def is_tuned(self) -> bool:
        return self.choices.tuning_on(self._workspace.selection) is not None

    @property
    def outlook(self) -> Outlook:
        study = self._workspace.study
        key = self.settings, study.dataset.shape if study else None
        if self._outlook is None or self._outlook[0] != key:
            self._outlook = key, Outlook.of(self.settings, study)
        return self._outlook[1]

    def use(self, choices: Choices) -> None:
        if choices != self.choices:
            self.choices = choices
            self.settings = choices.on(self._workspace.selection)
            self.changed.emit()

    def change(self, **changes: Any) -> None:
        self.use(self.choices.changed(self._workspace.selection, **changes))

    def reset(self) -> None:
        self.use(self.choices.without_extras())

    def set_pace(self, pace: str) -> None:
        self.pace = pace
        self.changed.emit()

    def _follow_data(self) -> None:
        if (settings := self.choices.on(self._workspace.selection)) != self.settings:
            self.settings = settings
            self.changed.emit()
