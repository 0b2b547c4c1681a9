"""The one owner of training: runs, refits that follow a drag, and Auto-tune. Only it writes its attributes."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from krr_gui.core import pipeline
from krr_gui.core.history import Rates
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.sgd import Diverged
from krr_gui.core.solvers.table import NYSTROM
from krr_gui.core.teaching.replay import ended_at
from krr_gui.core.tuning.search import Standing, search
from krr_gui.session.notices import Notice, Notices
from krr_gui.session.runs import Runs
from krr_gui.session.tasks import Runner
from krr_gui.session.training.outlook import Outlook, can_continue, continued
from krr_gui.session.training.pacing import WATCH, TrainingJob, play_seconds
from krr_gui.session.training.path_cache import PathCache
from krr_gui.session.workspace import Workspace
from krr_gui.study.descriptions import finding, method_name
from krr_gui.study.run import Run
from krr_gui.study.selection import Study
from krr_gui.wording import duration

EXTRAS = ("scales", "parts", "power", "reshape", "mark_gaps")
PREVIEW_CENTERS = 300  # for the best so far, where its exact fit would be slow


class State(Enum):
    IDLE = auto()
    TRAINING = auto()  # a run is under way or paused, and a drag may steer it
    TUNING = auto()  # the preview is the best candidate so far
    FOLLOWING = auto()  # refits follow a drag, and the last of them becomes a run
    DIVERGED = auto()  # the preview's curves explain what went wrong, but it is no model


class Trainer(QObject):
    settings_changed = Signal()
    preview_changed = Signal()
    began = Signal()
    standing_changed = Signal()
    tuned = Signal()
    moved = Signal(str)  # the name of a setting that the plots are now following

    def __init__(self, parent: QObject, workspace: Workspace, runs: Runs, notices: Notices) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._runs = runs
        self._notices = notices
        self.settings = Settings()
        self.pace = WATCH
        self.preview: Run | None = None  # on show, but not among the runs
        self.last_epoch = 0  # where the preview's curves will end
        self.dragging = False  # a slider or a point is held, which can happen in any state
        self.runner = Runner(self, self._fail)  # runs and Auto-tune
        self._previews = Runner(self, self._fail)  # quick fits, for a drag or for Auto-tune's best so far
        self._paths = PathCache(self)
        self._outlook: tuple[object, Outlook] | None = None
        self._standing: tuple[Study, Standing] | None = None
        self._diverged = False
        self._refit: Run | None = None  # becomes a run when the drag is over
        self._instead_of: Run | None = None  # the run that it will replace
        self._kept_refit: Run | None = None
        self._due_on_release = False  # the fit is too slow to follow the drag
        self._begun_on_release: TrainingJob | None = None

    @property
    def state(self) -> State:
        """Read from the work itself, so that the two cannot disagree."""
        if self.busy:
            return State.TRAINING if self.job else State.TUNING
        if self._diverged:
            return State.DIVERGED
        return State.FOLLOWING if self.holding else State.IDLE

    @property
    def busy(self) -> bool:
        """Training or tuning."""
        return self.runner.busy

    @property
    def holding(self) -> bool:
        """Whether a drag or its last refit is under way, so that the axes should hold still."""
        return self.dragging or (self._previews.busy and not self.busy)

    @property
    def job(self) -> TrainingJob | None:
        return job if isinstance(job := self.runner.job, TrainingJob) else None

    @property
    def shown(self) -> Run | None:
        return self.preview or self._runs.current

    @property
    def last_refit(self) -> Run | None:
        """The newest run, if a drag made it. Training the same model again replaces it."""
        return self._kept_refit if self._kept_refit in self._runs.all[-1:] else None

    @property
    def can_train(self) -> bool:
        return self._workspace.study is not None and not self._workspace.loader.busy and not self.busy

    @property
    def continuable(self) -> Run | None:
        """The selected run, if SGD can carry on from it with the settings that are shown."""
        run = self._runs.current
        return run if run and can_continue(run, self.settings, self._workspace.study) else None

    @property
    def outlook(self) -> Outlook:
        study = self._workspace.study
        key = self.settings, study.dataset.shape if study else None
        if self._outlook is None or self._outlook[0] != key:
            self._outlook = key, Outlook.of(self.settings, study)
        return self._outlook[1]

    @property
    def standing(self) -> Standing | None:
        """What the latest search tried, if it was on the open data."""
        study = self._workspace.study
        return (
            self._standing[1]
            if self._standing and study and study.fingerprint == self._standing[0].fingerprint
            else None
        )

    # Settings

    def change(self, **changes: Any) -> None:
        # What Auto-tune measured on its own model does not hold for another.
        stale = {"optimism": 1.0} if changes.keys() & {"kernel", *EXTRAS} else {}
        self.use(self.settings.but(**stale | ({"gain": 1.0} if "power" in changes else {}) | changes))

    def reset(self) -> None:
        self.change(**{name: getattr(Settings(), name) for name in EXTRAS})

    def use(self, settings: Settings) -> None:
        if settings == self.settings:
            return
        self.settings = settings
        if job := self._steerable_job():
            job.wanted = replace(job.wanted, decay=settings.decay, learning_rate=settings.learning_rate)
        self.settings_changed.emit()

    def set_pace(self, pace: str) -> None:
        self.pace = pace
        if job := self._steerable_job():
            job.play_seconds = play_seconds(pace, self.outlook)
        self.settings_changed.emit()

    def _steerable_job(self) -> TrainingJob | None:
        return job if (job := self.job) and job.wanted.method.by_epoch else None

    # Runs

    def train(
        self,
        *,
        paced: bool = True,
        paused: bool = False,
        after_others: bool = False,
        then: Callable[[Run], object] | None = None,
    ) -> None:
        if (self.can_train or after_others) and (study := self._workspace.study):
            job = TrainingJob(self.settings, play_seconds(self.pace, self.outlook) if paced else 0.0)
            job.paused = paused
            job.steps_asked = int(paused)
            self._start(study, self.settings, job, partial(pipeline.train, study.dataset, self.settings), then=then)

    def train_each(self, variants: Sequence[Settings], name: str = "") -> None:
        if study := self._workspace.study:
            for settings in variants:
                self._train_on(study, settings, name)

    def _train_on(self, study: Study, settings: Settings, name: str, searched: float = 0.0) -> None:
        def work(job: TrainingJob) -> TrainingResult:
            result = pipeline.train(study.dataset, job.wanted, job)
            return replace(result, seconds=result.seconds + searched)

        self._start(study, settings, TrainingJob(settings), work, adopt=True, name=name)

    def continue_training(self) -> None:
        run = self.continuable
        if self.can_train and run and run.result and run.study:
            settings = continued(run.model.settings, self.settings)
            job = TrainingJob(settings, play_seconds(self.pace, self.outlook))
            self._start(run.study, self.settings, job, partial(pipeline.continue_sgd, run.result, settings))

    def end_earlier(self, run: Run, epoch: int) -> None:
        """Make a run of an SGD run as it was at this epoch."""
        if run.study and run.result:
            work = partial(ended_at, run.result, epoch)
            job = TrainingJob(run.model.settings)
            self._start(run.study, run.requested, job, work, name=f"ended at epoch {epoch:,}")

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
        self._drop_refits()
        self._show(None)

    def keep(self, run: Run, instead_of: Run | None = None) -> Run:
        self.preview = None
        self._diverged = False
        return self._runs.add(run, instead_of)

    def _start(
        self,
        study: Study,
        requested: Settings,
        job: TrainingJob,
        work: Callable[[TrainingJob], TrainingResult],
        *,
        adopt: bool = False,
        name: str = "",
        then: Callable[[Run], object] | None = None,
    ) -> None:
        def done(result: TrainingResult) -> None:
            title = f"{method_name(result.model.settings)}, {name}" if name and result.complete else ""
            run = Run.of(result, study, requested, title)
            if adopt and study is self._workspace.study:
                self.use(run.requested)
            last = self.last_refit
            repeats_last = last and last.is_on(study) and last.model.settings == run.model.settings
            run = self.keep(run, last if repeats_last else None)
            if then:
                then(run)

        self._begin()
        self.last_epoch = job.wanted.epochs
        self.runner.submit(
            work, done, partial=lambda result: self._show(Run.of(result, study, requested)), job=job, earlier="keep"
        )

    def _begin(self) -> None:
        self._drop_refits()
        self.began.emit()
        self._notices.clear_error()
        if self._diverged:
            self._show(None)

    # Following a drag: the newest value wins, and a whole drag makes one run

    def grab(self) -> None:
        self.dragging = True

    def drag(self, name: str, value: float) -> None:
        self.grab()
        self._follow(self._moving(name, value))

    def preview_at(self, name: str, value: float) -> None:
        """As one step of a drag, but at any size, and without making a run."""
        self.change(**self._moving(name, value))
        self.moved.emit(name)
        if study := self._workspace.study:
            self._fit_preview(study, self._show, lambda *_: None)

    def _moving(self, name: str, value: float) -> dict[str, float | None]:
        changes: dict[str, float | None] = {name: value}
        if name == "gamma" and self.settings.ridge is None and self.settings.applies("ridge"):
            # A ridge that chose itself again at each step would hide what the slider does.
            shown = self.shown
            changes["ridge"] = shown.chosen("ridge") if shown and shown.is_on(self._workspace.study) else None
        return changes

    def enter(self, **changes: Any) -> None:
        """Values that were typed or clicked. A slow fit then waits for Train."""
        if self.settings.but(**changes) != self.settings:
            self._follow(changes)
            self._due_on_release = False
            self.release()

    def follow_data(self, instead_of: Run | None = None) -> None:
        """Fit the data again after an edit, which may be one step of a drag."""
        self._start_refit(instead_of)
        if not self.dragging:
            self.release()

    def release(self) -> None:
        self.dragging = False
        if self._due_on_release:
            self._due_on_release = False
            if self.job and self.job is self._begun_on_release:
                self.runner.cancel()
            if self.can_train:
                self.train(paced=False)
                self._begun_on_release = self.job
        self._keep_refit()
        self.preview_changed.emit()

    def _follow(self, changes: dict[str, Any]) -> None:
        self.change(**changes)
        self.moved.emit(next(iter(changes)))
        if self.state is State.TUNING:
            return  # a search is not thrown away
        if self._steerable_job() and changes.keys() <= set(Rates._fields):
            return  # the run under way takes it up
        self._start_refit()
        if changes.keys() == {"ridge"} and self.dragging and (study := self._workspace.study):
            self._paths.prepare(study, self.settings, self.outlook.planned)

    def _start_refit(self, instead_of: Run | None = None) -> None:
        study = self._workspace.study
        self._due_on_release = not self.outlook.quick
        self._instead_of = instead_of
        if study is None or self._due_on_release or self._workspace.loader.busy:
            return
        if self.busy:
            self._previews.cancel()
            self.runner.cancel()

        def done(run: Run) -> None:
            self._notices.clear_error()
            self._refit = run
            self._show(run)
            self._keep_refit()

        def failed(error: BaseException, so_far: Run | None) -> None:
            self._refit = None
            self._show(so_far)
            self._fail(error)

        self._fit_preview(study, done, failed)

    def _keep_refit(self) -> None:
        if self._refit and not self.holding:
            run = self._refit
            self._refit = None
            self._kept_refit = self.keep(run, self._instead_of)

    def _drop_refits(self) -> None:
        self._previews.cancel()
        self._refit = None
        self._due_on_release = False

    # Auto-tune: show the best so far, then train it as an ordinary run

    def tune(self) -> None:
        study = self._workspace.study
        started = time.perf_counter()
        if not (self.can_train and study):
            return

        def note(standing: Standing) -> bool:
            """Whether the best has changed, for the open data."""
            self._standing = study, standing
            self.standing_changed.emit()
            if is_new := study is self._workspace.study and standing.best.settings != self.settings:
                self.use(standing.best.settings)
            return is_new

        def improved(standing: Standing) -> None:
            if note(standing):  # the final fit reports any problem
                self._fit_preview(study, self._show, lambda *_: None, rough=not self.outlook.quick)

        def done(standing: Standing) -> None:
            self._previews.cancel()
            note(standing)
            settings = standing.best.settings
            seconds = time.perf_counter() - started
            self._train_on(study, settings, "tuned", seconds)
            if study is self._workspace.study:
                text = f"Auto-tune found {finding(settings, study.dataset)}, in {duration(seconds)}."
                is_series = study.dataset.time is not None
                text += " Explore has the forecast." if is_series else " Diagnose shows how far to trust it."
                self._notices.show(Notice(text, passing=True))
                self.tuned.emit()
            else:  # other data is open now, but the search was work, so its result still becomes a run
                self._show(None)

        def failed(error: BaseException) -> None:
            self._previews.cancel()
            self._fail(error)

        self._begin()
        self.runner.submit(partial(search, study.dataset, self.settings), done, failed, partial=improved)

    def train_attempt(self, settings: Settings) -> None:
        """While the search goes on, the run waits its turn."""
        under_way = self.job.wanted if self.job else self.shown.requested if self.shown and self.shown.number else None
        if settings != under_way and (study := self._workspace.study):  # a double click makes one run
            self._train_on(study, settings, "tried")

    # The preview

    def _fit_preview(
        self,
        study: Study,
        done: Callable[[Run], None],
        failed: Callable[[BaseException, Run | None], None],
        rough: bool = False,
    ) -> None:
        """Fit the present settings at full speed. `failed` also gets the run as far as it went."""
        settings = self.settings.but(solver=NYSTROM, centers=PREVIEW_CENTERS) if rough else self.settings
        job = TrainingJob(settings)
        path = self._paths.find(study, settings)

        def as_run(result: TrainingResult) -> Run:
            self.last_epoch = settings.epochs
            return Run.of(result, study, settings)

        self._previews.submit(
            lambda _: pipeline.train(study.dataset, settings, job, path.solve if path else None),
            lambda result: done(as_run(result)),
            lambda error: failed(error, as_run(job.partial) if isinstance(job.partial, TrainingResult) else None),
            job=job,
            earlier="skip",
        )

    def _show(self, preview: Run | None, diverged: bool = False) -> None:
        if preview or self.preview:
            self.preview = preview
            self._diverged = diverged
            self.preview_changed.emit()

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, Diverged):
            self._show(self.preview, diverged=True)
        else:
            self._show(None)
        self._notices.report(error)
