"""Everything that one window has open. This only builds the parts and connects them."""

from PySide6.QtCore import QObject

from krr_gui.core.pipeline import warm_up
from krr_gui.session.activity import Activity
from krr_gui.session.batch import Batch
from krr_gui.session.chosen_rows import ChosenRows
from krr_gui.session.history import History
from krr_gui.session.lessons.course import Course
from krr_gui.session.lessons.lab import Lab
from krr_gui.session.lessons.sketch import Sketch
from krr_gui.session.notebook import Notebook
from krr_gui.session.notices import Notices
from krr_gui.session.opener import Opener
from krr_gui.session.remedies import Remedies
from krr_gui.session.runs import Runs
from krr_gui.session.saving.document import Document
from krr_gui.session.saving.snapshots import Snapshots
from krr_gui.session.saving.writer import Writer
from krr_gui.session.summary import Summary
from krr_gui.session.tasks import Runner
from krr_gui.session.training.follower import Follower
from krr_gui.session.training.preview import Preview
from krr_gui.session.training.setup import Setup
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.training.tuner import Tuner
from krr_gui.session.viewing.analyses import Analyses
from krr_gui.session.viewing.overlay import ExactOverlay
from krr_gui.session.viewing.questions import Questions
from krr_gui.session.viewing.stage import Stage
from krr_gui.session.viewing.teaching import Teaching
from krr_gui.session.viewing.timeline import Timeline
from krr_gui.session.viewing.validator import Validator
from krr_gui.session.viewing.views import Views
from krr_gui.session.workspace import Workspace
from krr_gui.study.display import FORECAST, MANY


class Session(QObject):
    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.history = history = History(self)
        self.notices = notices = Notices(self)
        self.workspace = workspace = Workspace(self, notices)
        self.runs = runs = Runs(self, history)
        self.views = views = Views(self, workspace)
        self.notebook = Notebook(self)

        self.setup = setup = Setup(self, workspace)
        self.preview = preview = Preview(self, runs, notices)
        self.trainer = trainer = Trainer(self, workspace, setup, preview, runs, notices)
        self.follower = follower = Follower(self, workspace, setup, preview, trainer, notices)
        self.tuner = Tuner(self, workspace, setup, preview, trainer, notices)

        self.timeline = Timeline(self, trainer, preview, runs, views)
        self.stage = Stage(
            self,
            workspace=workspace,
            setup=setup,
            runs=runs,
            preview=preview,
            trainer=trainer,
            follower=follower,
            timeline=self.timeline,
        )
        self.analyses = Analyses(self)
        self.teaching = Teaching(self)
        self.questions = Questions(self, views)
        self.overlay = ExactOverlay(self)
        self.validator = Validator(self, runs)
        self.batch = Batch(self, notices)
        self.chosen = ChosenRows(self, workspace, trainer, preview, history)
        self.sketch = Sketch(workspace, setup, follower, runs, history)
        self.remedies = Remedies(workspace, setup, trainer, self.tuner, views, self.chosen)

        snapshots = Snapshots(
            workspace=workspace,
            setup=setup,
            runs=runs,
            trainer=trainer,
            tuner=self.tuner,
            views=views,
            overlay=self.overlay,
            sketch=self.sketch,
            notebook=self.notebook,
            batch=self.batch,
            questions=self.questions,
        )
        self.writer = Writer(self, notices, snapshots.input_files)
        self.document = Document(self, notices, snapshots, self.writer)
        self.course = Course(workspace, setup, trainer, runs, views, self.document)
        self.lab = Lab(workspace, trainer, views, notices)
        self.summary = Summary(workspace, notices, views, self.lab)
        self.opener = Opener(
            workspace=workspace,
            document=self.document,
            writer=self.writer,
            history=history,
            notices=notices,
            summary=self.summary,
            setup=setup,
            trainer=trainer,
            preview=preview,
            runs=runs,
            views=views,
            overlay=self.overlay,
            course=self.course,
            sketch=self.sketch,
        )
        asking = (self.questions.searcher, self.questions.explanation.runner)
        self.activity = Activity(
            self, workspace, (trainer.runner, workspace.loader, self.batch.runner, self.writer, *asking)
        )
        self._warmer = Runner(self, notices.report)
        self._connect()

    def _connect(self) -> None:
        for signal in (self.overlay.analysis.changed, self.chosen.changed, self.validator.changed):
            signal.connect(self.stage.changed)
        for signal in (
            self.workspace.changed,
            self.setup.changed,
            self.runs.changed,
            self.notebook.changed,
            self.batch.opened,
            self.questions.proposed,
        ):
            signal.connect(self.document.note_change)
        self.workspace.edited.connect(self.notices.clear_passing)
        self.trainer.began.connect(self.notices.clear_passing)
        self.chosen.changed.connect(self._ask_about_chosen)
        self.batch.opened.connect(lambda: self.views.change(asking=MANY))
        self.follower.moved.connect(lambda name: self.views.change(dragged=name))
        self.tuner.tuned.connect(self._offer_forecast)

    @property
    def idle(self) -> bool:
        return not any(runner.busy for runner in self.findChildren(Runner))

    def begin(self) -> None:
        """Let loading start, and fetch the numerical libraries, so that the first Train does not wait for them."""
        self.workspace.loader.hold(False)
        self.document.begin()
        self._warmer.submit(warm_up, lambda _: None)

    def close(self) -> None:
        self.trainer.runner.close_keeping()
        for runner in self.findChildren(Runner):
            runner.close(finish=runner is self.writer)
        self.document.close()

    def _ask_about_chosen(self) -> None:
        if len(self.chosen.rows) == 1 and (study := self.workspace.study):
            self.questions.show_row_of(study, *self.chosen.rows[0])

    def _offer_forecast(self) -> None:
        if (study := self.workspace.study) and study.dataset.time is not None and not self.views.state.beside:
            self.views.show_beside(FORECAST)
