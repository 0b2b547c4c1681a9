"""The work that the user waits for: the status bar reports it, and Stop ends it."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from krr_gui.session.tasks import Job, Runner
from krr_gui.session.workspace import Workspace


class Activity(QObject):
    changed = Signal()
    ticked = Signal()

    def __init__(self, parent: QObject, workspace: Workspace, runners: Sequence[Runner]) -> None:
        """Stop ends the first of `runners` that is busy."""
        super().__init__(parent)
        self._workspace = workspace
        self._runners = runners
        for runner in runners:
            runner.changed.connect(self.changed)
            runner.ticked.connect(self.ticked)

    @property
    def busy(self) -> bool:
        return any(runner.busy for runner in self._runners)

    @property
    def job(self) -> Job | None:
        """The first job that has something to report."""
        return next((runner.job for runner in self._runners if runner.job and runner.job.text), None)

    def stop(self) -> None:
        runner = next((runner for runner in self._runners if runner.busy), None)
        if runner is self._workspace.loader:
            self._workspace.cancel()
        elif runner:
            runner.stop()
