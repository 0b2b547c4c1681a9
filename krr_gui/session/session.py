"""Everything that one window has open."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from krr_gui.core.pipeline import warm_up
from krr_gui.core.settings import Settings
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import KrrError
from krr_gui.session.batch import Batch
from krr_gui.session.chosen_rows import ChosenRows
from krr_gui.session.history import History
from krr_gui.session.lessons.course import Course
from krr_gui.session.lessons.examples import LESSONS, RIDGE_LAB, Bundled, Example
from krr_gui.session.lessons.lab import LAB_RUNS, arranged_for_lab, looks_like_the_lab
from krr_gui.session.lessons.sketch import Sketch
from krr_gui.session.notices import Notice, Notices
from krr_gui.session.runs import Runs
from krr_gui.session.saving.document import Document
from krr_gui.session.saving.writer import Writer
from krr_gui.session.tasks import Job, Runner
from krr_gui.session.training.pacing import FULL_SPEED, SLOW, WATCH
from krr_gui.session.training.trainer import State, Trainer
from krr_gui.session.viewing.analyses import Analyses
from krr_gui.session.viewing.overlay import ExactOverlay
from krr_gui.session.viewing.questions import Questions
from krr_gui.session.viewing.teaching import Teaching
from krr_gui.session.viewing.timeline import Timeline
from krr_gui.session.viewing.validator import Validator
from krr_gui.session.viewing.views import Views
from krr_gui.session.workspace import Workspace
from krr_gui.storage.archive import kind_of
from krr_gui.storage.atomic import refuse_overwriting
from krr_gui.storage.model_file import load_model
from krr_gui.storage.project_file import Project
from krr_gui.study.account import Line, account_for
from krr_gui.study.columns.roles import with_target
from krr_gui.study.descriptions import target_text
from krr_gui.study.display import FORECAST, MANY, Display
from krr_gui.study.run import Run
from krr_gui.tables.table import Reading, Source
from krr_gui.wording import counted, shortened

PASTED = "Pasted cells"
MOST_BANNER_NOTES = 3


class Session(QObject):
    shown_changed = Signal()  # the run on show, or something that its plots depend on
    activity_changed = Signal()
    view_wanted = Signal(str)
    runs_wanted = Signal(int)  # this many rows of the Runs table should be in view; 0 for the usual
    file_used = Signal(object)
    paste_at_risk = Signal(object)  # pasted cells that nothing else holds are about to go; call this to go ahead

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.history = History(self)
        self.notices = Notices(self)
        self.workspace = Workspace(self, self.notices)
        self.runs = Runs(self, self.history)
        self.trainer = Trainer(self, self.workspace, self.runs, self.notices)
        self.writer = Writer(self, self.notices, self._input_files)
        self.analyses = Analyses(self)
        self.teaching = Teaching(self)
        self.views = Views(self)
        self.questions = Questions(self, self.views)
        self.notes = ""  # the user's own, for the report
        self.timeline = Timeline(self, self.trainer, self.runs, self.views)
        self.sketch = Sketch(self.workspace, self.trainer, self.history)
        self.overlay = ExactOverlay(self)
        self.level = 0.9  # of prediction intervals
        self.view = ""  # the tab that is showing
        self.batch = Batch(self, self.notices)
        self.document = Document(
            self,
            self.notices,
            loader=self.workspace.loader,
            training=self.trainer.runner,
            writer=self.writer,
            snapshot=self._snapshot,
            adopt=self._adopt,
        )
        self.course = Course(
            self.workspace, self.trainer, self.runs, self.views, self.view_wanted.emit, self.document.mark_example_run
        )
        self._warmer = Runner(self, self.notices.report)
        self.chosen = ChosenRows(self, self.workspace, self.trainer, self.history)
        self.validator = Validator(self, self.runs)
        self._input_names: object = None
        self._model_files: set[Path] = set()
        # What Stop stops, in this order
        self.foreground = (
            self.trainer.runner,
            self.workspace.loader,
            self.batch.runner,
            self.writer,
            self.questions.searcher,
            self.questions.explanation.runner,
        )
        for runner in self.foreground:
            runner.changed.connect(self.activity_changed)
        for signal in (
            self.runs.selection_changed,
            self.trainer.preview_changed,
            self.overlay.analysis.changed,
            self.chosen.changed,
            self.validator.changed,
            self.timeline.changed,
        ):
            signal.connect(self.shown_changed)
        self.workspace.changed.connect(self._study_changed)
        self.workspace.edited.connect(self.notices.clear_passing)
        self.trainer.began.connect(self.notices.clear_passing)
        self.chosen.changed.connect(self._ask_about_chosen)
        self.batch.opened.connect(lambda: self.views.change(asking=MANY))
        self.trainer.tuned.connect(self._offer_forecast)
        self.trainer.moved.connect(lambda name: self.views.change(dragged=name))
        self.workspace.opened.connect(self._table_opened)
        for signal in (self.workspace.changed, self.trainer.settings_changed, self.runs.changed):
            signal.connect(self.document.note_change)
        self.document.file_used.connect(self.file_used)

    @property
    def shown(self) -> Run | None:
        """What the plots show: the run under way, or else the selected one, at the timeline's epoch."""
        return self.timeline.frame or self.trainer.shown

    @property
    def holding(self) -> bool:
        """Whether the axes should hold still, so that the eye can see what moves."""
        return self.trainer.holding or self.timeline.frame is not None

    @property
    def selected(self) -> Run | None:
        return self.runs.current

    @property
    def usable(self) -> Run | None:
        """The run whose model is saved or predicts."""
        return self.selected if self.trainer.state is State.DIVERGED else self.trainer.shown

    @property
    def idle(self) -> bool:
        return not any(runner.busy for runner in self.findChildren(Runner))

    def staleness(self) -> str:
        """Why the results on show do not belong to the data and settings on show."""
        run = self.shown
        if self.trainer.state is State.DIVERGED:
            return "Diverged: not kept as a model"
        if run and run.study is None:
            return "A saved model, not trained on the open data"
        if run is None or self.trainer.busy or (self.trainer.state is State.FOLLOWING and self.trainer.outlook.quick):
            return ""
        if not run.is_on(self.workspace.study):
            return "Made with other data: press Train"
        return "Made with other settings: press Train" if run.differences(self.trainer.settings) else ""

    def begin(self) -> None:
        """Let loading start, and fetch the numerical libraries, so that the first Train does not wait for them."""
        self.workspace.loader.hold(False)
        self.document.begin()
        self._warmer.submit(warm_up, lambda _: None)

    def open_file(self, path: Path, as_table: Callable[[Source], object] | None = None) -> None:
        def dispatch(kind: str) -> None:
            if kind == "model":
                self.workspace.loader.submit(lambda _: load_model(path), lambda model: self._adopt_model(model, path))
            elif kind == "project":
                self.document.open(path)
            else:
                (as_table or self.open_table)(Source.file(path))

        self.workspace.loader.submit(lambda _: kind_of(path), dispatch)

    def pasted(self, text: str) -> Source | None:
        """The clipboard's text, as a table to read."""
        if text := text.strip("\r\n"):
            return Source(PASTED, text.encode(errors="replace"))
        self.notices.show(Notice("The clipboard holds no text. Copy some cells in a spreadsheet first.", "error"))
        return None

    def open_table(self, source: Source, reading: Reading | None = None) -> None:
        def then() -> None:
            self.trainer.use(Settings())
            selection = self.workspace.selection
            if isinstance(source.content, Path) and selection and selection.table.asked == Reading():
                self.document.mark_fresh()
            self._summarise()
            self.runs_wanted.emit(0)
            if isinstance(source.content, Path):
                self.file_used.emit(source.content)

        self._replace_data(partial(self.workspace.open, source, reading, then=then))

    def choose_target(self, column: int) -> None:
        """If that leaves the old one out, the summary says so."""
        if (selection := self.workspace.selection) and selection.roles[column] != "target":
            roles = with_target(selection.table, selection.roles, column)
            self.workspace.select(partial(self._summarise, without="source"), roles=roles)

    def _summarise(self, first: str = "", without: str = "") -> None:
        if study := self.workspace.study:
            self.workspace.loader.submit(
                lambda _: [line for line in account_for(study.selection, study) if line.kind != without],
                partial(self._show_account, first),
            )

    def _show_account(self, first: str, lines: list[Line]) -> None:
        """What fits in the banner. The Data tab has it all."""
        notable = sorted((line for line in lines if line.is_notable), key=lambda line: not line.undo_title)
        shown = [line for line in lines if not line.is_notable] + notable[:MOST_BANNER_NOTES]
        text = first + " ".join(line.text for line in shown)
        choices: dict[str, Callable[[], object]] = {
            line.undo_title: partial(self.workspace.undo, line) for line in shown if line.undo_title
        }
        if (selection := self.workspace.selection) and looks_like_the_lab(selection):
            choices["Fill the ridge lab table"] = self.fill_lab_table
        if len(notable) > MOST_BANNER_NOTES:
            choices[f"All {len(notable)} notes"] = partial(self.view_wanted.emit, "Data")
        self.notices.show(Notice(text, choices=choices, passing=True))

    def open_example(self, example: Example) -> None:
        self._replace_data(partial(self._open_example, example))

    def _open_example(self, example: Example) -> None:
        def trained(run: Run) -> None:
            if run.requested == example.settings:
                self.document.mark_example_run(run)

        def then() -> None:
            self.trainer.use(example.settings)
            self.document.mark_fresh()
            self.overlay.want(example.overlay)
            self.runs_wanted.emit(0)
            if self.trainer.pace != FULL_SPEED:
                self.trainer.set_pace(SLOW if example.slow else WATCH)
            if example.steps:
                self.notices.show(None)
                self.course.go_to(next(name for name, each in LESSONS.items() if each is example), 0)
                return
            self.views.use_keeping_panels(Display())
            choices = {"Fill the eight rows": self.fill_lab_table} if example is RIDGE_LAB else {}
            self.notices.show(Notice(example.advice, choices=choices))
            self.view_wanted.emit(example.view)
            if example.trains:
                self.trainer.train(after_others=True, then=trained)

        if isinstance(rows := example.rows, Bundled):
            self.workspace.open(rows.source, Reading(names=rows.names), rows.arrange, then)
        else:
            self.workspace.restore(self.sketch.generate(rows))
            self._table_opened()
            then()

    def set_level(self, level: float) -> None:
        self.level = level
        self.shown_changed.emit()

    def fill_lab_table(self) -> None:
        if selection := self.workspace.selection:
            wanted = arranged_for_lab(selection)

            def then() -> None:
                target = shortened(selection.table.names[wanted.columns("target")[0]])
                self.notices.confirmed.emit(f"The lab's eight runs predict {target}, with {wanted.split_text}.")
                self.trainer.train_each(LAB_RUNS)
                self.runs_wanted.emit(len(LAB_RUNS))

            self.workspace.select(then, roles=wanted.roles, split=wanted.split)

    def select_runs(self, numbers: list[int]) -> None:
        """Bring back the data and settings of the last of them."""
        if not self.trainer.busy:
            self.trainer.dismiss_preview()
        self.runs.select(numbers)
        if (run := self.selected) and (study := run.study) and not self.trainer.busy:

            def bring_back() -> None:
                if not run.is_on(self.workspace.study):
                    self.course.end()
                self.workspace.restore(study)
                self.trainer.use(run.requested)

            self._replace_data(bring_back)

    def set_notes(self, notes: str) -> None:
        self.notes = notes
        self.document.note_change()

    @property
    def can_reload(self) -> bool:
        selection = self.workspace.selection
        return bool(selection and selection.table.source and isinstance(selection.table.source.content, Path))

    def reload(self) -> None:
        """The file may have new rows. If there is a model, it is trained again on them."""
        had_model = self.shown is not None
        before = self.workspace.study

        def then() -> None:
            if study := self.workspace.study:
                added = len(study.selection.table) - len(before.selection.table) if before else 0
                self._summarise(f"Read again, with {counted(added, 'new row')}. " if added > 0 else "Read again. ")
                if had_model:
                    self.trainer.train(paced=False, after_others=True)

        self.workspace.reread(then)

    def save(self, path: Path, write: Callable[[Job], object], remark: str = "", beside: Sequence[Path] = ()) -> None:
        """Export to `path` and any files `beside` it, unless that would overwrite an input or the project."""
        try:
            for each in (path, *beside):
                refuse_overwriting(each, [*self._input_files(), self.document.path])
        except KrrError as error:
            self.notices.report(error)
        else:
            self.writer.save(path, write, remark)

    def stop(self) -> None:
        runner = next((runner for runner in self.foreground if runner.busy), None)
        if runner is self.workspace.loader:
            self.workspace.cancel()
        elif runner:
            runner.stop()

    def close(self) -> None:
        self.trainer.runner.close_keeping()
        for runner in self.findChildren(Runner):
            runner.close(finish=runner is self.writer)
        self.document.close()

    def _input_files(self) -> set[Path]:
        selections = [self.workspace.selection, *(run.study.selection for run in self.runs.all if run.study)]
        tables = [table for each in selections if each for table in (each.table, each.test_table) if table]
        sources = [self.batch.source, *(table.source for table in tables)]
        return self._model_files | {each.content for each in sources if each and isinstance(each.content, Path)}

    def _replace_data(self, proceed: Callable[[], object]) -> None:
        """A file or an example can be opened again, but pasted cells may exist nowhere else."""
        selection = self.workspace.selection
        if selection and selection.table.name == PASTED and not self.document.holds(selection.table):
            self.paste_at_risk.emit(proceed)
        else:
            proceed()

    def _snapshot(self) -> Project:
        return Project(
            selection=self.workspace.selection,
            study=self.workspace.study,
            settings=self.trainer.settings,
            runs=tuple(self.runs.all),
            selected=tuple(run.number for run in self.runs.selected),
            view=self.view,
            overlay=self.overlay.wanted,
            level=self.level,
            display=self.views.state,
            recipe=self.sketch.recipe,
            notes=self.notes,
        )

    def _adopt(self, project: Project) -> None:
        self.trainer.cancel()
        self.notices.show(None)
        self.runs.replace_all(project.runs)
        if project.selection and project.recipe:
            self.sketch.remember(project.selection, project.recipe)
        if project.study:
            self.workspace.restore(project.study)
        elif project.selection:
            self.workspace.selection = project.selection
            self.workspace.select()
        self.trainer.use(project.settings)
        self.level = project.level
        self.notes = project.notes
        self.overlay.want(project.overlay)
        self.runs.select(project.selected)
        self.views.use(project.display)
        self.view_wanted.emit(project.view)

    def _adopt_model(self, model: TrainedModel, path: Path) -> None:
        self._model_files.add(path)
        self.file_used.emit(path)
        self._show_model(model, path.name)

    def open_model(self, model: TrainedModel, name: str) -> None:
        """It waits its turn behind any table that is loading, which would otherwise take the selection from it."""
        self.workspace.loader.submit(
            lambda job: model.calibration(job), lambda _: self._show_model(model, name), earlier="keep"
        )

    def _show_model(self, model: TrainedModel, name: str) -> None:
        self.notices.show(None)
        self.trainer.keep(Run(model, model.settings, name=name))
        self.view_wanted.emit("Predict")

    def _table_opened(self) -> None:
        self.trainer.wind_up()
        self.trainer.dismiss_preview()
        self.runs.select([])
        self.course.end()

    def _ask_about_chosen(self) -> None:
        if len(self.chosen.rows) == 1 and (study := self.workspace.study):
            place, test = self.chosen.rows[0]
            dataset = study.dataset
            names = [item.name for item in dataset.inputs]
            X = dataset.X_test if test else dataset.X
            actual = target_text(dataset.target, (dataset.y_test if test else dataset.y)[place])
            self.questions.show_row(names, X[place], f"{study.row_name(place, test)}, actually {actual}")

    def _offer_forecast(self) -> None:
        if (study := self.workspace.study) and study.dataset.time is not None and not self.views.state.beside:
            self.views.show_beside(FORECAST)

    def _study_changed(self) -> None:
        if study := self.workspace.study:
            names = [item.name for item in study.dataset.inputs]
            if names != self._input_names:
                self.trainer.change(scales=None, parts=())  # they belonged to the old inputs
                self.views.forget_inputs()
            self._input_names = names
        self.shown_changed.emit()
