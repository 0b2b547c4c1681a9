"""Every way of replacing the open data: a file, pasted cells, an example, a reload, or an earlier run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from krr_gui.core.settings import Settings
from krr_gui.core.trained import TrainedModel
from krr_gui.session.history import Change, History
from krr_gui.session.lessons.course import Course
from krr_gui.session.lessons.examples import LESSONS, RIDGE_LAB, Bundled, Example
from krr_gui.session.lessons.sketch import Sketch
from krr_gui.session.notices import Notice, Notices
from krr_gui.session.runs import Runs
from krr_gui.session.saving.document import Document
from krr_gui.session.saving.writer import Writer
from krr_gui.session.summary import Summary
from krr_gui.session.training.pacing import FULL_SPEED, SLOW, WATCH
from krr_gui.session.training.preview import Preview
from krr_gui.session.training.setup import Setup
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.viewing.overlay import ExactOverlay
from krr_gui.session.viewing.views import Views
from krr_gui.session.workspace import Workspace
from krr_gui.storage.archive import kind_of
from krr_gui.storage.model_file import load_model
from krr_gui.study.choices import Choices
from krr_gui.study.display import Display
from krr_gui.study.run import Run
from krr_gui.study.selection import Selection, Study
from krr_gui.tables.table import Reading, Source
from krr_gui.wording import counted


class _SettingsOfRun(Change):
    """Undoing it brings back settings that were never trained, which suit only the table that was open."""


def pasted(text: str, notices: Notices) -> Source | None:
    """Return the clipboard's text as a table to read."""
    if text := text.strip("\r\n"):
        return Source("Pasted cells", text.encode(errors="replace"))
    notices.show(Notice("The clipboard holds no text. Copy some cells in a spreadsheet first.", "error"))
    return None


@dataclass(eq=False, kw_only=True)
class Opener:
    workspace: Workspace
    document: Document
    writer: Writer
    history: History
    notices: Notices
    summary: Summary
    setup: Setup
    trainer: Trainer
    preview: Preview
    runs: Runs
    views: Views
    overlay: ExactOverlay
    course: Course
    sketch: Sketch

    def open_file(self, path: Path, as_table: Callable[[Source], object] | None = None) -> None:
        def show_model(model: TrainedModel) -> None:
            self.writer.model_files.add(path)
            self.document.file_used.emit(path)
            self._show_model(model, path.name)

        def dispatch(kind: str) -> None:
            if kind == "model":
                self.workspace.loader.submit(lambda _: load_model(path), show_model)
            elif kind == "project":
                self.document.open(path)
            else:
                (as_table or self.open_table)(Source.file(path))

        self.workspace.loader.submit(lambda _: kind_of(path), dispatch)

    def open_model(self, model: TrainedModel, name: str) -> None:
        """It waits its turn behind any table that is loading, which would otherwise take the selection from it."""
        self.workspace.loader.submit(model.calibration, lambda _: self._show_model(model, name), earlier="keep")

    def open_table(self, source: Source, reading: Reading | None = None) -> None:
        def opened() -> None:
            self._start_afresh(Settings())
            selection = self.workspace.selection
            if selection and selection.table.file:
                if selection.table.asked == Reading():
                    self.document.mark_fresh()
                self.document.file_used.emit(selection.table.file)
            self.summary.show()

        self.document.before_replacing(partial(self.workspace.open, source, reading, then=opened))

    def open_example(self, example: Example) -> None:
        def load() -> None:
            if isinstance(rows := example.rows, Bundled):
                opened = partial(self._begin_example, example)
                self.workspace.open(rows.source, Reading(names=rows.names), rows.arrange, opened)
            else:
                self.workspace.restore(self.sketch.generate(rows))
                self._begin_example(example)

        self.document.before_replacing(load)

    @property
    def can_reload(self) -> bool:
        return bool(self.workspace.selection and self.workspace.selection.table.file)

    def reload(self) -> None:
        """Read the file again, as it may have new rows. If there is a model, train it again on them."""
        had_model = self.preview.shown is not None
        before = self.workspace.selection

        def reloaded() -> None:
            if before and (study := self.workspace.study):
                self.summary.show(_changes_text(before, study.selection))
                if had_model:
                    self.trainer.train(paced=False, after_others=True)

        self.workspace.reread(reloaded)

    def read_another_way(self, **changes: Any) -> None:
        """Another sheet is another table, and takes the place of the open one."""

        def replaced() -> None:
            self.document.data_replaced()
            self.document.mark_fresh_data()

        if "sheet" in changes:
            self.document.before_replacing(partial(self.workspace.reread, replaced, **changes), settings_count=False)
            self.workspace.changed.emit()  # The form shows the open sheet until another has been read.
        else:
            self.workspace.reread(**changes)

    def select_runs(self, numbers: list[int]) -> None:
        """Select runs, and bring back the data and the settings of the last of them."""
        if not self.trainer.busy:
            self.trainer.dismiss_preview()
        self.runs.select(numbers)
        if (run := self.runs.current) and run.study and not self.trainer.busy:
            self.document.before_replacing(partial(self._bring_back, run, run.study), settings_count=False)

    def _bring_back(self, run: Run, study: Study) -> None:
        before = self.workspace.selection
        has_untrained_settings = self.document.has_untrained_settings
        if not run.is_on(self.workspace.study):
            self.course.end()
        self.workspace.restore(study)
        if before and before.table.identity != study.selection.table.identity:
            self.history.forget(_SettingsOfRun)
        if before and not before.is_like(study.selection):
            self.document.data_replaced()
        use = partial(self.setup.use, run.choices)
        if has_untrained_settings:  # Asking at every click on a run would be a nuisance, so Undo keeps them.
            self.history.apply(
                _SettingsOfRun("take the run's settings", use, partial(self.setup.use, self.setup.choices))
            )
        else:
            use()

    def _start_afresh(self, settings: Settings) -> None:
        """Leave behind all that belonged to the table that was open."""
        self.trainer.wind_up()
        self.trainer.dismiss_preview()
        self.runs.select([])
        self.course.end()
        self.history.forget(_SettingsOfRun)
        self.document.data_replaced()
        self.setup.use(Choices(settings))
        self.views.runs_wanted.emit(0)

    def _begin_example(self, example: Example) -> None:
        def trained(run: Run) -> None:
            if run.requested == example.settings:
                self.document.mark_example_run(run)

        self._start_afresh(example.settings)
        self.document.mark_fresh()
        self.overlay.want(example.overlay)
        if self.setup.pace != FULL_SPEED:
            self.setup.set_pace(SLOW if example.slow else WATCH)
        if example.steps:
            self.notices.show(None)
            self.course.go_to(next(name for name, each in LESSONS.items() if each is example), 0)
            return
        self.views.use_keeping_panels(Display())
        choices = {"Fill the eight rows": self.summary.lab.fill_table} if example is RIDGE_LAB else {}
        self.notices.show(Notice(example.advice, choices=choices))
        self.views.tab_wanted.emit(example.view)
        if example.trains:
            self.trainer.train(after_others=True, then=trained)

    def _show_model(self, model: TrainedModel, name: str) -> None:
        self.notices.show(None)
        self.preview.keep(Run(model, name=name))
        self.views.tab_wanted.emit("Predict")


def _changes_text(old: Selection, new: Selection) -> str:
    added = len(new.table) - len(old.table)
    text = f"Read again, with {counted(added, 'new row')}. " if added > 0 else "Read again. "
    if lost := sum(map(len, old.excluded)) - sum(map(len, new.excluded)):
        text += f"It no longer has {counted(lost, 'row')} that you had excluded. "
    return text
