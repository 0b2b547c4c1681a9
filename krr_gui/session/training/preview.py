"""The model that is on show without being a run: one that is training, follows a slider, or has diverged."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from krr_gui.core import pipeline
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.solvers.sgd.descent import Diverged
from krr_gui.core.solvers.table import Solve
from krr_gui.session.notices import Notices
from krr_gui.session.runs import Runs
from krr_gui.session.tasks import Runner
from krr_gui.session.training.pacing import TrainingJob
from krr_gui.study.choices import Choices
from krr_gui.study.run import Run
from krr_gui.study.selection import Study


class Preview(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, runs: Runs, notices: Notices) -> None:
        super().__init__(parent)
        self._runs = runs
        self._notices = notices
        self.run: Run | None = None
        self.diverged = False  # Its curves then explain what went wrong, but it is no model.
        self.last_epoch = 0  # This is where its curves will end.
        self.runner = Runner(self, self.fail)  # It runs the quick fits of a drag, or of Auto-tune's best so far.

    @property
    def shown(self) -> Run | None:
        """The preview, or else the selected run."""
        return self.run or self._runs.current

    def show(self, run: Run | None, diverged: bool = False) -> None:
        if run or self.run:
            self.run = run
            self.diverged = diverged
            self.changed.emit()

    def keep(self, run: Run, instead_of: Run | None = None, is_refit: bool = False) -> Run:
        """Add a run, which takes the place of the preview."""
        self.run = None
        self.diverged = False
        return self._runs.add(run, instead_of, is_refit)

    def fail(self, error: BaseException) -> None:
        if isinstance(error, Diverged):
            self.show(self.run, diverged=True)
        else:
            self.show(None)
        self._notices.report(error)

    def fit(
        self,
        study: Study,
        choices: Choices,
        done: Callable[[Run], object],
        failed: Callable[[BaseException, Run | None], object] = lambda *_: None,
        solver: Solve | None = None,
    ) -> None:
        """Fit at full speed, in place of any fit that has not begun. `failed` also gets the run as far as it went."""
        settings = choices.on(study.selection)
        job = TrainingJob(settings)

        def as_run(result: TrainingResult) -> Run:
            self.last_epoch = job.last_epoch
            return Run.of(result, study, choices)

        self.runner.submit(
            lambda _: pipeline.train(study.dataset, settings, job, solver),
            lambda result: done(as_run(result)),
            lambda error: failed(error, as_run(job.partial) if isinstance(job.partial, TrainingResult) else None),
            job=job,
            earlier="skip",
        )
