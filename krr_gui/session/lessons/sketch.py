"""The sketch pad: made-up points that can be added, moved and removed, while the fit follows."""

from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from krr_gui.core.types import Floats
from krr_gui.session.history import Change, History
from krr_gui.session.runs import Runs
from krr_gui.session.training.follower import Follower
from krr_gui.session.training.setup import Setup
from krr_gui.session.workspace import Workspace
from krr_gui.study.generators import SHAPES, Recipe, Shape
from krr_gui.study.run import Run
from krr_gui.study.selection import Excluded, Selection, Split, Study, build_study
from krr_gui.tables.table import Reading, Table


def _table(name: str, rows: Floats) -> Table:
    names = ("x", "y") if rows.shape[1] == 2 else ("x1", "x2", "y")
    return Table(name, names, ("number",) * len(names), tuple(rows.T), Reading(header=True))


def _generate(recipe: Recipe) -> Study:
    table = _table(recipe.shape, recipe.draw())
    test = _table("Fresh points", recipe.draw(test=True))
    roles = (*("input" for _ in table.names[:-1]), "target")
    return build_study(Selection(table, roles, Split("file"), test))


def _tables_of(selection: Selection | None) -> object:
    return selection and (selection.table, selection.test_table)


class _Stroke(Change):
    """A step of the sketch, which makes sense only while that sketch is open."""


class Sketch:
    def __init__(self, workspace: Workspace, setup: Setup, follower: Follower, runs: Runs, history: History) -> None:
        self._workspace = workspace
        self._setup = setup
        self._follower = follower
        self._runs = runs
        self._history = history
        # A recipe is kept by its test table, which no edit replaces.
        self._recipes: WeakKeyDictionary[Table, Recipe] = WeakKeyDictionary()
        self._before: Study | None = None  # This is the study as it was when the gesture began.
        self._held_row = 0
        self._tables: object = None  # The steps in the history lead to these tables.
        workspace.changed.connect(self._check_data)

    @property
    def is_generated(self) -> bool:
        selection = self._workspace.selection
        return bool(selection and selection.table.source is None and selection.table.name in SHAPES)

    @property
    def is_editable(self) -> bool:
        study = self._workspace.study
        return self.is_generated and study is not None and study.selection.roles == ("input", "target")

    @property
    def recipe(self) -> Recipe | None:
        """The recipe of the open data, if that is known."""
        selection = self._workspace.selection
        return self._recipes.get(selection.test_table) if selection and selection.test_table else None

    @property
    def has_truth(self) -> bool:
        recipe = self.recipe
        study = self._workspace.study
        shape = SHAPES[recipe.shape] if recipe else None
        if study is None or not isinstance(shape, Shape):
            return False
        return study.selection.roles == ("input",) * shape.inputs + ("target",)

    def generate(self, recipe: Recipe) -> Study:
        study = _generate(recipe)
        self.remember(study.selection, recipe)
        return study

    def remember(self, selection: Selection, recipe: Recipe) -> None:
        if selection.test_table:
            self._recipes[selection.test_table] = recipe

    def regenerate(self, **changes: object) -> None:
        recipe = replace(self.recipe or Recipe(), **changes)  # type: ignore[arg-type]
        self._record("new points", self._workspace.study, self.generate(recipe))

    def grab(self, index: int | None, x: float, y: float) -> None:
        """Take hold of a training point, or of a new one."""
        if study := self._study_with(index):
            self._before = study
            self._follower.grab()
            self._held_row = len(study.selection.table) if index is None else int(study.train_rows[index])
            if index is None:
                self.move(x, y)

    def move(self, x: float, y: float) -> None:
        if self._before:
            rows = _rows(self._before)
            rows = np.vstack([rows[: self._held_row], np.round([[x, y]], 4), rows[self._held_row + 1 :]])
            self._show(_with_rows(self._before, rows))

    def drop(self) -> None:
        before = self._before
        self._before = None
        after = self._workspace.study
        if before and after and after is not before:
            self._record("move point" if len(_rows(after)) == len(_rows(before)) else "add point", before, after)
        self._follower.release()

    def remove(self, index: int) -> None:
        if (study := self._study_with(index)) and len(study.train_rows) > 2:
            rows = np.delete(_rows(study), study.train_rows[index], axis=0)
            self._record("remove point", study, _with_rows(study, rows))

    def _study_with(self, index: int | None) -> Study | None:
        """Return the study if it is editable and has this point. The plot may be a moment behind the data."""
        study = self._workspace.study
        return study if study and self.is_editable and (index or 0) < len(study.train_rows) else None

    def _record(self, text: str, before: Study | None, after: Study) -> None:
        self._history.apply(_Stroke(text, partial(self._show, after), partial(self._show, before or after)))

    def _check_data(self) -> None:
        """Forget the strokes once other data is open, as undoing or redoing one would replace that data."""
        if (tables := _tables_of(self._workspace.selection)) != self._tables:
            self._tables = tables
            self._before = None
            self._history.forget(_Stroke)

    def _show(self, study: Study) -> None:
        self._tables = _tables_of(study.selection)
        self._workspace.restore(study)
        self._follower.follow_data(instead_of=self._superseded())

    def _superseded(self) -> Run | None:
        """Return the last stroke's run, which the next replaces, so that a whole drawing makes one run."""
        run = self._runs.last_refit
        if run is None or run.study is None or run.study.selection.table.name not in SHAPES:
            return None
        return None if run.differences(self._setup.settings, run.study) else run


def _rows(study: Study) -> Floats:
    return np.column_stack([study.selection.table.numbers(column) for column in range(len(study.selection.roles))])


def _with_rows(study: Study, rows: Floats) -> Study:
    selection = study.selection
    table = _table(selection.table.name, rows)
    split = replace(selection.split, count=min(selection.split.count, len(rows)))
    return build_study(replace(selection, table=table, split=split, excluded=Excluded()))
