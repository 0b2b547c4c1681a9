"""Gathering the session's work into a `Project`, and putting one back."""

from dataclasses import dataclass
from pathlib import Path

from krr_gui.session.batch import Batch
from krr_gui.session.lessons.sketch import Sketch
from krr_gui.session.notebook import Notebook
from krr_gui.session.runs import Runs
from krr_gui.session.training.setup import Setup
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.training.tuner import Tuner
from krr_gui.session.viewing.overlay import ExactOverlay
from krr_gui.session.viewing.questions import Questions
from krr_gui.session.viewing.views import Views
from krr_gui.session.workspace import Workspace
from krr_gui.storage.project_file import Project


@dataclass(eq=False, kw_only=True)
class Snapshots:
    workspace: Workspace
    setup: Setup
    runs: Runs
    trainer: Trainer
    tuner: Tuner
    views: Views
    overlay: ExactOverlay
    sketch: Sketch
    notebook: Notebook
    batch: Batch
    questions: Questions

    def take(self) -> Project:
        runs = tuple(self.runs.all)
        return Project(
            selection=self.workspace.selection,
            study=self.workspace.study,
            choices=self.setup.choices,
            runs=runs,
            selected=tuple(run.number for run in self.runs.selected),
            view=self.views.tab,
            overlay=self.overlay.wanted,
            level=self.views.level,
            display=self.views.state,
            recipe=self.sketch.recipe,
            notes=self.notebook.notes,
            search=self.tuner.latest,
            pasted_rows=self.batch.pasted_rows,
            proposals=next(filter(None, (self.questions.proposals_for(run.model) for run in runs)), None),
        )

    def adopt(self, project: Project) -> None:
        self.trainer.cancel()
        self.runs.replace_all(project.runs)
        if project.selection and project.recipe:
            self.sketch.remember(project.selection, project.recipe)
        if project.study:
            self.workspace.restore(project.study)
        elif project.selection:
            self.workspace.selection = project.selection
            self.workspace.select()
        self.setup.use(project.choices)
        self.tuner.restore(project.search)
        self.notebook.notes = project.notes
        self.batch.restore(project.pasted_rows)
        self.questions.restore(project.proposals)
        self.overlay.want(project.overlay)
        self.runs.select(project.selected)
        self.views.set_level(project.level)
        self.views.use(project.display)
        self.views.tab_wanted.emit(project.view)

    def input_files(self) -> set[Path]:
        """Return the files that the open data, the runs and the rows to predict came from."""
        selections = [self.workspace.selection, *(run.study.selection for run in self.runs.all if run.study)]
        files = [table.file for each in selections if each for table in (each.table, each.test_table) if table]
        rows = self.batch.source.content if self.batch.source else None
        return {file for file in (*files, rows) if isinstance(file, Path)}
