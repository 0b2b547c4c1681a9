"""Refits that follow a slider or a dragged point. The newest value wins, and a whole drag makes one run."""

from typing import Any

from PySide6.QtCore import QObject, Signal

from krr_gui.core.history import Rates
from krr_gui.session.notices import Notices
from krr_gui.session.training.pacing import TrainingJob
from krr_gui.session.training.path_cache import PathCache
from krr_gui.session.training.preview import Preview
from krr_gui.session.training.setup import Setup
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.workspace import Workspace
from krr_gui.study.run import Run


class Follower(QObject):
    moved = Signal(str)  # The plots are now following the setting of this name.

    def __init__(
        self, parent: QObject, workspace: Workspace, setup: Setup, preview: Preview, trainer: Trainer, notices: Notices
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._setup = setup
        self._preview = preview
        self._trainer = trainer
        self._notices = notices
        self._paths = PathCache(self)
        self.dragging = False
        self._refit: Run | None = None  # This becomes a run when the drag is over.
        self._instead_of: Run | None = None  # It will then replace this run.
        self._due_on_release = False  # The fit is too slow to follow the drag.
        self._begun_on_release: TrainingJob | None = None
        trainer.began.connect(self._forget_refit)
        trainer.dismissed.connect(self._forget_refit)

    @property
    def holding(self) -> bool:
        """Whether a drag or its last refit is under way, so that the axes should hold still."""
        return self.dragging or (self._preview.runner.busy and not self._trainer.busy)

    def grab(self) -> None:
        self.dragging = True

    def drag(self, name: str, value: float) -> None:
        self.grab()
        self._follow({name: value})

    def release(self) -> None:
        trainer = self._trainer
        self.dragging = False
        if self._due_on_release:
            self._due_on_release = False
            if trainer.job and trainer.job is self._begun_on_release:
                trainer.runner.cancel()
            if trainer.can_train:
                trainer.train(paced=False)
                self._begun_on_release = trainer.job
        self._keep_refit()
        self._preview.changed.emit()

    def enter(self, **changes: Any) -> None:
        """Take values that were typed or clicked. A slow fit then waits for Train."""
        if self._setup.settings.but(**changes) != self._setup.settings:
            self._follow(changes)
            self._due_on_release = False
            self.release()

    def preview_at(self, name: str, value: float) -> None:
        """Show one step of a drag, at any size, and without making a run."""
        self._hold_others(name, numbers_too=True)
        self._setup.change(**{name: value})
        self.moved.emit(name)
        if study := self._workspace.study:
            self._preview.fit(study, self._setup.choices, self._preview.show)

    def follow_data(self, instead_of: Run | None = None) -> None:
        """Fit the data again after an edit, which may be one step of a drag."""
        self._start_refit(instead_of)
        if not self.dragging:
            self.release()

    def _hold_others(self, name: str, numbers_too: bool) -> None:
        """Fix what the run on show chose by itself. Choosing it again at each step would hide what the slider does."""
        shown = self._preview.shown
        study = self._workspace.study
        setup = self._setup
        if not (shown and study and (values := shown.automatic_values(setup.settings, study, name))):
            return
        if setup.outlook.has_seasons and shown.model.settings.parts:
            setup.use(setup.choices.tuned(shown.study or study, shown.model.settings))
        elif numbers_too:
            setup.change(**{other: value for other, value in values.items() if other != name})

    def _follow(self, changes: dict[str, Any]) -> None:
        name = next(iter(changes))
        is_steering = self._trainer.steerable_job and changes.keys() <= set(Rates._fields)
        if not is_steering and changes[name] is not None:
            self._hold_others(name, numbers_too=self.dragging)
        self._setup.change(**changes)
        self.moved.emit(name)
        is_searching = self._trainer.busy and not self._trainer.job
        if is_searching or is_steering:  # A search is not thrown away, and a run takes up new rates as it goes.
            return
        self._start_refit()
        if changes.keys() == {"ridge"} and self.dragging and (study := self._workspace.study):
            self._paths.prepare(study, self._setup.settings, self._setup.outlook.planned)

    def _start_refit(self, instead_of: Run | None = None) -> None:
        study = self._workspace.study
        self._due_on_release = not self._setup.outlook.quick
        self._instead_of = instead_of
        if study is None or self._due_on_release or self._workspace.loader.busy:
            return
        if self._trainer.busy:
            self._preview.runner.cancel()
            self._trainer.runner.cancel()
        path = self._paths.find(study, self._setup.settings)
        self._preview.fit(study, self._setup.choices, self._refitted, self._failed, path.solve if path else None)

    def _refitted(self, run: Run) -> None:
        self._notices.clear_error()
        self._refit = run
        self._preview.show(run)
        self._keep_refit()

    def _failed(self, error: BaseException, so_far: Run | None) -> None:
        self._refit = None
        self._preview.show(so_far)
        self._preview.fail(error)

    def _keep_refit(self) -> None:
        if (run := self._refit) and not self.holding:
            self._refit = None
            self._preview.keep(run, self._instead_of, is_refit=True)

    def _forget_refit(self) -> None:
        self._refit = None
        self._due_on_release = False
