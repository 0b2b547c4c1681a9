"""Auto-tune in the window: it shows the best so far, and then trains the winner as an ordinary run."""

import time
from functools import partial

from PySide6.QtCore import QObject, Signal

from krr_gui.core.settings import Settings
from krr_gui.core.solvers.table import NYSTROM
from krr_gui.core.tuning.search import search
from krr_gui.core.tuning.trials import Standing
from krr_gui.session.notices import Notice, Notices
from krr_gui.session.training.preview import Preview
from krr_gui.session.training.setup import Setup
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.workspace import Workspace
from krr_gui.study.choices import Choices, Search
from krr_gui.study.descriptions import finding
from krr_gui.study.selection import Study
from krr_gui.wording import duration

PREVIEW_CENTERS = 300  # Nystrom stands in for the best so far, where its exact fit would be slow.


class Tuner(QObject):
    changed = Signal()  # The list of attempts has changed.
    tuned = Signal()

    def __init__(
        self, parent: QObject, workspace: Workspace, setup: Setup, preview: Preview, trainer: Trainer, notices: Notices
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._setup = setup
        self._preview = preview
        self._trainer = trainer
        self._notices = notices
        self.latest: Search | None = None

    @property
    def standing(self) -> Standing | None:
        """What the latest search tried, if it was on the open data."""
        study = self._workspace.study
        if self.latest is None or study is None:
            return None
        searched = self.latest.study
        is_same = study.fingerprint == searched.fingerprint and study.selection.question == searched.selection.question
        return self.latest.standing if is_same else None

    def restore(self, latest: Search | None) -> None:
        self.latest = latest
        self.changed.emit()

    def tune(self) -> None:
        study = self._workspace.study
        if not (self._trainer.can_train and study):
            return
        self._trainer.begin(study)
        self._trainer.runner.submit(
            partial(search, study.dataset, self._setup.settings),
            partial(self._done, study, self._setup.choices, time.perf_counter()),
            self._failed,
            partial=partial(self._improved, study),
        )

    def train_attempt(self, settings: Settings) -> None:
        """While the search goes on, the run waits its turn."""
        study = self._workspace.study
        if not (study and self.latest):
            return
        choices = self._setup.choices.tuned(self.latest.study, settings)
        shown = self._preview.shown
        job = self._trainer.job
        newest = job.wanted if job else shown.requested if shown and shown.number else None
        if choices.on(study.selection) != newest:  # A double click makes one run.
            self._trainer.train_with(study, choices, "tried")

    def _adopt(self, study: Study, standing: Standing) -> bool:
        """Put the best so far on show if its data is still open, and return whether that changed anything."""
        self.restore(Search(study, standing))
        before = self._setup.settings
        if self.standing:
            self._setup.use(self._setup.choices.tuned(study, standing.best.settings))
        return self._setup.settings != before

    def _improved(self, study: Study, standing: Standing) -> None:
        if self._adopt(study, standing):
            choices = self._setup.choices
            if not self._setup.outlook.quick:
                choices = choices.changed(study.selection, solver=NYSTROM, centers=PREVIEW_CENTERS)
            self._preview.fit(study, choices, self._preview.show)  # The final fit reports any problem.

    def _done(self, study: Study, before: Choices, started: float, standing: Standing) -> None:
        found = standing.best.settings
        seconds = time.perf_counter() - started
        self._adopt(study, standing)
        choices = self._setup.choices if self.standing else before.tuned(study, found)
        self._trainer.train_with(study, choices, "tuned", seconds)
        if not self.standing:  # Other data is open now, but the search was work, so its result still becomes a run.
            self._preview.show(None)
            return
        advice = "Diagnose shows how far to trust it." if study.dataset.time is None else "Explore has the forecast."
        if found.is_quadratic:
            advice = "For its equation, choose Show the maths in the Run menu."
        text = f"Auto-tune found {finding(found, study.dataset)}, in {duration(seconds)}. {advice}"
        self._notices.show(Notice(text, passing=True))
        self.tuned.emit()

    def _failed(self, error: BaseException) -> None:
        self._preview.runner.cancel()
        self._preview.fail(error)
