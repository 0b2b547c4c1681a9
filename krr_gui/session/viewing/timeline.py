"""Going back through the epochs of the selected SGD run."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.teaching import replay
from krr_gui.session.runs import Runs
from krr_gui.session.tasks import Analysis
from krr_gui.session.training.preview import Preview
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.viewing.views import Views
from krr_gui.study.run import Run


class Timeline(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, trainer: Trainer, preview: Preview, runs: Runs, views: Views) -> None:
        super().__init__(parent)
        self._trainer = trainer
        self._preview = preview
        self._runs = runs
        self._views = views
        self._frames: Analysis[tuple[TrainingResult, ...]] = Analysis(self)
        self._result: TrainingResult | None = None
        self.stops: list[int] = []  # empty if there is no run to go through
        self.frame: Run | None = None  # on show in place of the run
        for signal in (runs.selection_changed, preview.changed, trainer.runner.changed):
            signal.connect(self._follow_run)
        views.changed.connect(self._follow_epoch)
        self._frames.changed.connect(self._follow_epoch)

    def go_to(self, epoch: int) -> None:
        self._views.change(epoch=epoch if self.stops and epoch < self.stops[-1] else None, updates=0)

    def keep(self) -> None:
        """Make a run that ends at the epoch on show."""
        if self.frame and self.frame.result and (run := self._runs.current):
            self._trainer.end_earlier(run, self.frame.result.epochs)

    def _follow_run(self) -> None:
        run = None if self._trainer.busy or self._preview.run else self._runs.current
        result = run.result if run and run.model.settings.method.by_epoch else None
        if result is not self._result:
            self._result = result
            self.stops = replay.stops(result) if result else []
            self.frame = None
            self._frames.clear()
            self._views.change(epoch=None, updates=0)
            self.changed.emit()

    def _follow_epoch(self) -> None:
        epoch = self._views.state.epoch
        run = self._runs.current
        wanted = None
        if epoch is not None and self._result:
            so_far = self._frames.request(self._result, partial(replay.frames, self._result)) or ()
            wanted = next((each for each in reversed(so_far) if each.epochs <= epoch), None)
        if wanted is not (self.frame.result if self.frame else None):
            self.frame = replace(run, model=wanted.model, result=wanted, number=0) if run and wanted else None
            self.changed.emit()
