"""The settings, and training with them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from krr_gui.core import cost, pipeline
from krr_gui.core.defaults import choose_solver
from krr_gui.core.kernels.families import KERNELS
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.settings import MOST_EPOCHS, Settings
from krr_gui.core.solvers.sgd import STEERABLE, Diverged
from krr_gui.session.notices import Notices
from krr_gui.session.runs import Runs
from krr_gui.session.tasks import Runner
from krr_gui.session.training.pacing import PACES, WATCH, TrainingJob
from krr_gui.session.workspace import Workspace
from krr_gui.study.descriptions import method_name
from krr_gui.study.run import Run
from krr_gui.study.selection import Study

WATCHABLE_SECONDS = 0.5  # a run that takes longer needs no slowing down

QUICK_SECONDS = 0.6


class Trainer(QObject):
    settings_changed = Signal()
    preview_changed = Signal()
    began = Signal()

    def __init__(self, parent: QObject, workspace: Workspace, runs: Runs, notices: Notices) -> None:
        super().__init__(parent)
        self._workspace, self._runs, self._notices = workspace, runs, notices
        self.settings = Settings()
        self.pace = WATCH
        self.preview: Run | None = None  # a run that is under way, or one that diverged
        self.diverged = False
        self.last_epoch = 0  # where the run under way will end
        self.provisional: Run | None = None  # made by a slider; pressing Train for the same run replaces it
        self._planned_for: object = None
        self._planned: tuple[Settings, cost.Cost | None] = self.settings, None
        self.runner = Runner(self, self.fail)

    @property
    def job(self) -> TrainingJob | None:
        return job if isinstance(job := self.runner.job, TrainingJob) else None

    @property
    def shown(self) -> Run | None:
        return self.preview or self._runs.current

    @property
    def can_train(self) -> bool:
        return self._workspace.study is not None and not self._workspace.loader.busy and not self.runner.busy

    @property
    def continuable(self) -> Run | None:
        """The selected run, if SGD can carry on from it with the settings that are shown."""
        for run in self._runs.selected[-1:]:
            if (
                run.model.settings.solver == "sgd"
                and run.model.settings.epochs < MOST_EPOCHS
                and run.is_on(self._workspace.study)
            ):
                return None if run.differences(self.settings) - {*STEERABLE, "epochs"} else run
        return None

    def _plan(self) -> tuple[Settings, cost.Cost | None]:
        study = self._workspace.study
        if self._planned_for != (key := (self.settings, study.dataset.shape if study else None)):
            planned = choose_solver(self.settings, *study.dataset.shape) if study else self.settings
            self._planned_for, self._planned = (
                key,
                (planned, cost.estimate(planned, *study.dataset.shape) if study else None),
            )
        return self._planned

    def planned(self) -> Settings:
        """The settings with the solver that the open data would get."""
        return self._plan()[0]

    def expected_cost(self) -> cost.Cost | None:
        return self._plan()[1]

    @property
    def quick(self) -> bool:
        """Whether a fit should be done soon enough to follow a slider."""
        expected = self.expected_cost()
        return expected is not None and expected.seconds < QUICK_SECONDS

    def equivalent_ridge(self, shown: Run | None) -> float | None:
        """decay / step. Where the step depends on the data, the run on show supplies its scale."""
        settings = self.settings
        ratio = settings.decay / settings.learning_rate
        if KERNELS[settings.kernel].measure != "dot" and not settings.intercept:
            return ratio
        if (
            shown
            and shown.result
            and shown.is_on(self._workspace.study)
            and not shown.differences(settings) - {*STEERABLE, "epochs"}
        ):
            return ratio * shown.result.kernel_scale
        return None

    def change(self, **changes: Any) -> None:
        self.use(self.settings.but(**changes))

    def use(self, settings: Settings) -> None:
        if settings == self.settings:
            return
        self.settings = settings
        if (job := self.job) and job.wanted.solver == "sgd":
            job.wanted = replace(job.wanted, decay=settings.decay, learning_rate=settings.learning_rate)
        self.settings_changed.emit()

    def set_pace(self, pace: str) -> None:
        self.pace = pace
        if (job := self.job) and job.wanted.solver == "sgd":
            job.play_seconds = self._play_seconds()
        self.settings_changed.emit()

    def _play_seconds(self) -> float:
        expected = self.expected_cost()
        long_anyway = expected and expected.seconds > WATCHABLE_SECONDS and self.pace == WATCH
        return 0.0 if long_anyway or self.settings.solver != "sgd" else PACES[self.pace]

    def train(self, paced: bool = True, paused: bool = False, after_others: bool = False) -> None:
        if (self.can_train or after_others) and (study := self._workspace.study):
            settings, job = self.settings, TrainingJob(self.settings, self._play_seconds() * paced)
            job.paused, job.steps_asked = paused, int(paused)
            self._start(study, settings, job, lambda job: pipeline.train(study.dataset, settings, job))

    def train_each(self, variants: Sequence[Settings], name: str = "") -> None:
        if study := self._workspace.study:
            for settings in variants:
                self._start(
                    study,
                    settings,
                    TrainingJob(settings),
                    lambda job: pipeline.train(study.dataset, job.wanted, job),
                    adopt=True,
                    name=name,
                )

    def continue_training(self) -> None:
        """Finish a stopped run, or run as many epochs again."""
        run = self.continuable
        if self.can_train and run and run.result and run.study:
            earlier, done, wanted = run.result, run.model.settings.epochs, self.settings
            until = wanted.epochs if done < wanted.epochs else min(done + wanted.epochs, MOST_EPOCHS)
            settings = replace(run.model.settings, decay=wanted.decay, learning_rate=wanted.learning_rate, epochs=until)
            job = TrainingJob(settings, self._play_seconds())
            self._start(run.study, wanted, job, lambda job: pipeline.continue_sgd(earlier, settings, job))

    def _start(
        self,
        study: Study,
        requested: Settings,
        job: TrainingJob,
        work: Callable[[TrainingJob], TrainingResult],
        adopt: bool = False,
        name: str = "",
    ) -> None:
        def done(result: TrainingResult) -> None:
            run = Run.of(
                result,
                study,
                requested,
                f"{method_name(result.model.settings)}, {name}" if name and result.complete else "",
            )
            if adopt and study is self._workspace.study:
                self.use(run.requested)
            last = self.provisional if self.provisional in self._runs.all[-1:] else None
            self.keep(run, last if last and last.is_on(study) and last.model.settings == run.model.settings else None)

        self.begin()
        self.last_epoch = job.wanted.epochs
        self.runner.submit(
            work, done, partial=lambda result: self.show(Run.of(result, study, requested)), job=job, earlier="keep"
        )

    def begin(self) -> None:
        self.began.emit()
        self._notices.clear_error()
        if self.diverged:
            self.show(None)

    def toggle_pause(self) -> None:
        if job := self.job:
            job.paused = not job.paused
            self.runner.changed.emit()

    def step(self) -> None:
        if job := self.job:
            job.steps_asked += job.paused
            job.paused = True
            self.runner.changed.emit()
        else:
            self.train(paused=True)

    def stop(self) -> None:
        """End the run and keep the model so far."""
        self.runner.stop()

    def show(self, preview: Run | None, diverged: bool = False) -> None:
        if preview or self.preview:
            self.preview, self.diverged = preview, diverged and preview is not None
            self.preview_changed.emit()

    def keep(self, run: Run, instead_of: Run | None = None) -> Run:
        self.preview, self.diverged = None, False
        return self._runs.add(run, instead_of)

    def fail(self, error: BaseException) -> None:
        """The curves of a run that diverged stay on show, as they are the explanation. It is no model, though."""
        self.show(self.preview if isinstance(error, Diverged) else None, diverged=isinstance(error, Diverged))
        self._notices.report(error)
