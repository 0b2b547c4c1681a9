"""Training runs in the background: starting, steering, pausing, stopping and continuing them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from krr_gui.core import pipeline
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.settings import Settings
from krr_gui.core.teaching.replay import ended_at
from krr_gui.session.notices import Notices
from krr_gui.session.runs import Runs
from krr_gui.session.tasks import Runner
from krr_gui.session.training.outlook import can_continue, continued
from krr_gui.session.training.pacing import TrainingJob, play_seconds
from krr_gui.session.training.preview import Preview
from krr_gui.session.training.setup import Setup
from krr_gui.session.workspace import Workspace
from krr_gui.study.choices import Choices
from krr_gui.study.descriptions import method_name
from krr_gui.study.run import Run
from krr_gui.study.selection import Study


class Trainer(QObject):
    began = Signal()  # A run or a search has been asked for.
    dismissed = Signal()  # The preview is no longer wanted.

    def __init__(
        self, parent: QObject, workspace: Workspace, setup: Setup, preview: Preview, runs: Runs, notices: Notices
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._setup = setup
        self._preview = preview
        self._runs = runs
        self._notices = notices
        self._steered_by = (setup.settings.rates, setup.pace)
        self._begun_on: Study | None = None
        self.runner = Runner(self, preview.fail)  # Auto-tune shares it, so that a search and a run take turns.
        setup.changed.connect(self._steer)

    @property
    def busy(self) -> bool:
        """Whether a run or a search is under way."""
        return self.runner.busy

    @property
    def job(self) -> TrainingJob | None:
        return job if isinstance(job := self.runner.job, TrainingJob) else None

    @property
    def steerable_job(self) -> TrainingJob | None:
        return job if (job := self.job) and job.wanted.method.by_epoch else None

    @property
    def is_training_what_is_shown(self) -> bool:
        """Whether the open data and the settings on show are about to be held by a run."""
        is_same_data = self.busy and self._begun_on is self._workspace.study
        return is_same_data and (self.job is None or self.job.wanted == self._setup.settings)

    @property
    def can_train(self) -> bool:
        return self._workspace.study is not None and not self._workspace.loader.busy and not self.busy

    @property
    def continuable(self) -> Run | None:
        """The selected run, if SGD can carry on from it with the settings that are shown."""
        run = self._runs.current
        return run if run and can_continue(run, self._setup.settings, self._workspace.study) else None

    def train(
        self,
        *,
        paced: bool = True,
        paused: bool = False,
        after_others: bool = False,
        then: Callable[[Run], object] | None = None,
    ) -> None:
        if (self.can_train or after_others) and (study := self._workspace.study):
            settings = self._setup.settings
            job = TrainingJob(settings, self._play_seconds() if paced else 0.0)
            job.paused = paused
            job.steps_asked = 1 if paused else 0
            self._start(study, self._setup.choices, job, partial(pipeline.train, study.dataset, settings), then=then)

    def train_each(self, variants: Sequence[Settings]) -> None:
        if study := self._workspace.study:
            for settings in variants:
                self.train_with(study, Choices(settings))

    def train_with(self, study: Study, choices: Choices, name: str = "", seconds_before: float = 0.0) -> None:
        """Queue a run with other choices, which go on show when it ends."""

        def work(job: TrainingJob) -> TrainingResult:
            result = pipeline.train(study.dataset, job.wanted, job)
            return replace(result, seconds=result.seconds + seconds_before)

        def adopt(run: Run) -> None:
            if study is self._workspace.study:
                self._setup.use(run.choices)

        self._start(study, choices, TrainingJob(choices.on(study.selection)), work, name=name, then=adopt)

    def continue_training(self) -> None:
        run = self.continuable
        if self.can_train and run and run.result and run.study:
            settings = continued(run.result, self._setup.settings)
            job = TrainingJob(settings, self._play_seconds())
            self._start(run.study, self._setup.choices, job, partial(pipeline.continue_sgd, run.result, settings))

    def end_earlier(self, run: Run, epoch: int) -> None:
        """Make a run of an SGD run as it was at this epoch."""
        if run.study and run.result:
            work = partial(ended_at, run.result, epoch)
            self._start(run.study, run.choices, TrainingJob(run.model.settings), work, name=f"ended at epoch {epoch:,}")

    def toggle_pause(self) -> None:
        if job := self.job:
            job.paused = not job.paused
            self.runner.changed.emit()

    def step(self) -> None:
        if job := self.job:
            if job.paused:
                job.steps_asked += 1
            job.paused = True
            self.runner.changed.emit()
        else:
            self.train(paused=True)

    def stop(self) -> None:
        """End the run or the search, and keep the model so far."""
        self.runner.stop()

    def wind_up(self) -> None:
        """Other data has been opened. SGD and a search end with their best so far; an exact fit needs all its rows."""
        if (job := self.job) and not job.wanted.method.by_epoch:
            job.paused = False
            self.runner.changed.emit()
        else:
            self.stop()

    def stop_then(self, proceed: Callable[[], object]) -> None:
        """Go on once the model so far has become a run."""

        def check() -> None:
            if self.busy:
                QTimer.singleShot(20, self, check)
            else:
                proceed()

        self.stop()
        check()

    def cancel(self) -> None:
        """End all work, and keep nothing of it."""
        self.runner.cancel()
        self.dismiss_preview()

    def dismiss_preview(self) -> None:
        self._preview.runner.cancel()
        self.dismissed.emit()
        self._preview.show(None)

    def begin(self, study: Study) -> None:
        """Clear the way for a run or a search."""
        self._begun_on = study
        self._preview.runner.cancel()
        self.began.emit()
        self._notices.clear_error()
        if self._preview.diverged:
            self._preview.show(None)

    def _play_seconds(self) -> float:
        return play_seconds(self._setup.pace, self._setup.outlook)

    def _steer(self) -> None:
        """Pass a new rate or pace on to the run that is under way."""
        rates, pace = self._steered_by
        settings = self._setup.settings
        self._steered_by = (settings.rates, self._setup.pace)
        if job := self.steerable_job:
            if settings.rates != rates:
                job.wanted = job.wanted.but(**settings.given_rates)
            if self._setup.pace != pace:
                job.play_seconds = self._play_seconds()

    def _start(
        self,
        study: Study,
        choices: Choices,
        job: TrainingJob,
        work: Callable[[TrainingJob], TrainingResult],
        *,
        name: str = "",
        then: Callable[[Run], object] | None = None,
    ) -> None:
        def show(result: TrainingResult) -> None:
            self._preview.last_epoch = job.last_epoch
            self._preview.show(Run.of(result, study, choices))

        def done(result: TrainingResult) -> None:
            title = f"{method_name(result.model.settings)}, {name}" if name and result.complete else ""
            last = self._runs.last_refit
            repeats_last = last and last.is_on(study) and last.model.settings == result.model.settings
            run = self._preview.keep(Run.of(result, study, choices, title), last if repeats_last else None)
            if then:
                then(run)

        self.begin(study)
        self.runner.submit(work, done, partial=show, job=job, earlier="keep")
