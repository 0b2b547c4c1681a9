"""Which run the plots show, and whether it still belongs to the data and the settings beside it."""

from PySide6.QtCore import QObject, Signal

from krr_gui.session.runs import Runs
from krr_gui.session.training.follower import Follower
from krr_gui.session.training.preview import Preview
from krr_gui.session.training.setup import Setup
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.viewing.timeline import Timeline
from krr_gui.session.workspace import Workspace
from krr_gui.study.run import Run


class Stage(QObject):
    changed = Signal()  # The run on show has changed, or something that its plots depend on.

    def __init__(
        self,
        parent: QObject,
        *,
        workspace: Workspace,
        setup: Setup,
        runs: Runs,
        preview: Preview,
        trainer: Trainer,
        follower: Follower,
        timeline: Timeline,
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._setup = setup
        self._runs = runs
        self._preview = preview
        self._trainer = trainer
        self._follower = follower
        self._timeline = timeline
        for signal in (workspace.changed, runs.selection_changed, preview.changed, timeline.changed):
            signal.connect(self.changed)

    @property
    def run(self) -> Run | None:
        """The run that is under way, or else the selected one at the timeline's epoch."""
        return self._timeline.frame or self._preview.shown

    @property
    def holding(self) -> bool:
        """Whether the axes should hold still, so that the eye can see what moves."""
        return self._follower.holding or self._timeline.frame is not None

    @property
    def usable(self) -> Run | None:
        """The run whose model is saved."""
        return self._runs.current if self._preview.diverged else self._preview.shown

    def staleness(self) -> str:
        """Return why the results on show do not belong to the data and the settings on show, or nothing."""
        run = self.run
        study = self._workspace.study
        if self._preview.diverged:
            return "Diverged: not kept as a model"
        if run and run.study is None:
            return "A saved model, not trained on the open data"
        if run is None or self._trainer.busy or (self._follower.holding and self._setup.outlook.quick):
            return ""
        if study is None or not run.is_on(study):
            return "Made with other data: press Train"
        return "Made with other settings: press Train" if run.differences(self._setup.settings, study) else ""
