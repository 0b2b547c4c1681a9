"""Working out each run's validation error once the run is on show, so that nobody waits for it."""

from weakref import WeakSet

from PySide6.QtCore import QObject, Signal

from krr_gui.core.uncertainty.checks import HeldOutChecks
from krr_gui.session.runs import Runs
from krr_gui.session.tasks import Runner


class Validator(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, runs: Runs) -> None:
        super().__init__(parent)
        self._runs = runs
        self._tried: WeakSet[HeldOutChecks] = WeakSet()
        self._runner = Runner(self, self._finished)  # A run that cannot be validated says why in Diagnose.
        runs.changed.connect(self._start_next)

    def _start_next(self) -> None:
        newest_first = (run.result.checks for run in reversed(self._runs.all) if run.result)
        waiting = (checks for checks in newest_first if not (checks.known_validation or checks in self._tried))
        if not self._runner.busy and (checks := next(waiting, None)):
            self._tried.add(checks)
            self._runner.submit(checks.validation, self._finished)

    def _finished(self, _: object) -> None:
        self.changed.emit()
        self._start_next()
