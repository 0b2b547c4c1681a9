"""Refitting while a slider or a point is dragged. The newest value wins, and a whole drag makes one run."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from krr_gui.core import cost, pipeline
from krr_gui.core.pipeline import Training, TrainingResult
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.ridge_path import RidgePath
from krr_gui.core.solvers.sgd import STEERABLE
from krr_gui.session.notices import Notices
from krr_gui.session.tasks import Analysis, Job, Runner
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.workspace import Workspace
from krr_gui.study.run import Run
from krr_gui.study.selection import Study

LEAST_PATH_ROWS = 400  # below this a fresh fit is as quick


class _LiveJob(Job):
    wants_curves = True


class LiveRefit(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, workspace: Workspace, trainer: Trainer, notices: Notices) -> None:
        super().__init__(parent)
        self._workspace, self._trainer, self._notices = workspace, trainer, notices
        self.dragging = False
        self.runner = Runner(self, self._fail)
        self._path = Analysis(self, str)
        self._latest: Run | None = None
        self._owed = False  # a refit is due on release
        self._instead_of: Run | None = None
        self._started: Job | None = None  # the slow run that a release began
        trainer.began.connect(self.abandon)

    @property
    def holding(self) -> bool:
        """Whether the axes should hold still."""
        return self.dragging or self.runner.busy

    def drag(self, name: str, value: float) -> None:
        # A ridge that chose itself again at each step would hide what the slider does.
        shown, settings = self._trainer.shown, self._trainer.settings
        ridge = shown.chosen("ridge") if shown and shown.is_on(self._workspace.study) else None
        is_automatic = settings.ridge is None and settings.applies("ridge")
        pinned = {"ridge": ridge} if name == "gamma" and is_automatic else {}
        self.dragging = True
        self._change(**pinned, **{name: value})

    def enter(self, **changes: Any) -> None:
        """Values that were typed or clicked. A slow fit then waits for Train."""
        if self._trainer.settings.but(**changes) != self._trainer.settings:
            self._change(**changes)
            self._owed = False
            self.release()

    def _change(self, **changes: Any) -> None:
        self._trainer.change(**changes)
        job = self._trainer.job
        if self._trainer.runner.busy and not job:
            return  # Auto-tune is at work, and is not thrown away
        if job and job.wanted.solver == "sgd" and changes.keys() <= set(STEERABLE):
            return  # the run under way takes it up
        self.refit()
        if changes.keys() == {"ridge"} and self.dragging:
            self._prepare_path()

    def refit(self, instead_of: Run | None = None) -> None:
        study, settings = self._workspace.study, self._trainer.settings
        self._owed, self._instead_of = not self._trainer.quick, instead_of
        if study is None or self._owed or self._workspace.loader.busy:
            return
        if self._trainer.runner.busy:
            self._trainer.runner.cancel()
        path = self._path.value if self._path.key == _path_key(study, settings) else None

        def done(result: TrainingResult) -> None:
            self._notices.clear_error()
            self._latest = Run.of(result, study, settings)
            self._trainer.last_epoch = settings.epochs
            self._trainer.show(self._latest)
            self._commit()

        def fail(error: BaseException) -> None:
            self._trainer.show(
                Run.of(job.partial, study, settings) if isinstance(job.partial, TrainingResult) else None
            )
            self._fail(error)

        job = _LiveJob()
        self.runner.submit(
            lambda _: pipeline.train(study.dataset, settings, job, path and path.solve),
            done,
            fail,
            job=job,
            earlier="skip",
        )

    def release(self) -> None:
        self.dragging = False
        if self._owed:
            self._owed = False
            if self._started and self._trainer.job is self._started:
                self._trainer.runner.cancel()
            if self._trainer.can_train:
                self._trainer.train(paced=False)
                self._started = self._trainer.job
        self._commit()
        self.changed.emit()

    def abandon(self) -> None:
        self.runner.cancel()
        self._latest, self._owed = None, False

    def _commit(self) -> None:
        if self._latest and not self.holding:
            run, self._latest = self._latest, None
            self._trainer.provisional = self._trainer.keep(run, self._instead_of)

    def _fail(self, error: BaseException) -> None:
        self._latest = None
        self._trainer.fail(error)

    def _prepare_path(self) -> None:
        study, planned = self._workspace.study, self._trainer.planned()
        if (
            study
            and planned.solver == "closed-form"
            and planned.form != "primal"
            and LEAST_PATH_ROWS < len(study.dataset.y) <= cost.SMALL_ROWS
        ):

            def work(job: Job) -> RidgePath:
                settings = pipeline.resolve(study.dataset, planned)
                return RidgePath(Training(study.dataset, settings, _LiveJob()).problem, settings, job)

            self._path.request(_path_key(study, self._trainer.settings), work)


def _path_key(study: Study, settings: Settings) -> object:
    return study, replace(settings, ridge=None)
