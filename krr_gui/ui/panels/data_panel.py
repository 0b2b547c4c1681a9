"""The side panel's summary of the data: the target, the inputs and the test rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from krr_gui.core.types import KrrError
from krr_gui.session.lessons.sketch import Sketch
from krr_gui.session.notices import Notices
from krr_gui.session.summary import Summary
from krr_gui.session.viewing.analyses import Analyses
from krr_gui.session.viewing.views import Views
from krr_gui.session.workspace import Workspace
from krr_gui.study.columns.roles import with_role
from krr_gui.study.selection import Study
from krr_gui.ui.panels.recipe_form import RecipeForm
from krr_gui.ui.widgets.basics import ElidedLabel, button, label, plain_tip, say
from krr_gui.ui.widgets.choices import Choice
from krr_gui.ui.widgets.layout import STRETCH, box, column, field, row
from krr_gui.ui.widgets.number_box import NumberBox
from krr_gui.wording import counted

SPLITS = {"random": "Random share", "first": "After the first rows", "file": "Separate file…", "none": "None"}
STRUCTURE = {"group": "Rows of one group stay together.", "time": "Rows are predicted only from earlier ones."}


class DataPanel(QWidget):
    def __init__(
        self,
        analyses: Analyses,
        notices: Notices,
        sketch: Sketch,
        summary: Summary,
        views: Views,
        workspace: Workspace,
        choose_test_file: Callable[[], object],
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._choose_test_file = choose_test_file
        self.name = ElidedLabel("strong")
        self.rows = ElidedLabel("hint")
        self.target = Choice("Target", "The column to predict: numbers, or two classes.")
        self.inputs = button(
            "Inputs",
            "Choose the columns to learn from, in the Data tab.",
            lambda: views.tab_wanted.emit("Data"),
        )
        self.split = Choice(
            "Test rows",
            "Which rows are held back to test the model. Auto holds none back with a time, or under 100 rows.",
            SPLITS,
        )
        self.share = NumberBox("Test share", "The percentage of the rows that is held back.", self._set_share)
        self.count = NumberBox(
            "Training rows", "How many rows, from the top, are trained on.", self._set_count, whole=True
        )
        self.shuffle = button("Shuffle", "Draw another random set of test rows.", self._shuffle)
        self._share_line = box(row(label("Held back (%)"), STRETCH, self.shuffle, self.share))
        self._count_line = box(row(label("Train on the first"), STRETCH, self.count))
        self._sketch = sketch
        self.recipe = RecipeForm(notices, sketch)
        self.structure = {}
        for role, tip in STRUCTURE.items():
            choice = Choice(role.capitalize(), tip)
            choice.chosen.connect(partial(self._set_structure, role))
            self.structure[role] = choice, field(role.capitalize(), choice)
            self.structure[role][1].hide()
        self._file_lines = box(
            column(
                field("Target", self.target),
                field("Inputs", self.inputs),
                *(line for _, line in self.structure.values()),
                field("Test rows", self.split),
                spacing=5,
            )
        )
        self._analyses = analyses
        self._analyses.account.changed.connect(self._show_account)
        self.account = button("Notes", "", lambda: views.tab_wanted.emit("Data"))
        self.account.setObjectName("link")
        self.notes, self.warnings, self.problem = (
            label(style=style, wrap=True) for style in ("hint", "warning", "error")
        )
        self.setLayout(
            column(
                label("DATA", "heading"),
                column(self.name, self.rows, spacing=1),
                self.recipe,
                self._file_lines,
                self._share_line,
                self._count_line,
                self.problem,
                self.warnings,
                row(self.account, STRETCH),
                self.notes,
                spacing=5,
            )
        )
        self.target.chosen.connect(summary.choose_target)
        self.split.chosen.connect(self._set_kind)
        for number_box in (self.share, self.count):
            number_box.refused.connect(notices.refuse)
        self._workspace.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        selection = self._workspace.selection
        study = self._workspace.study
        self.setEnabled(selection is not None)
        kind = selection.split_in_force.kind if selection else ""
        self.recipe.setVisible(self._sketch.is_generated)
        self._file_lines.setVisible(not self._sketch.is_generated or kind != "file")
        self._share_line.setVisible(kind == "random")
        self._count_line.setVisible(kind == "first")
        say(self.problem, self._workspace.problem)
        self._show_account()
        say(self.notes, "; ".join(study.counts) + "." if study and study.counts else "")
        if selection is None:
            self.name.setText("Nothing is open yet")
            return
        table = selection.table
        self.name.setText(table.name)
        self.recipe.display(table.name)
        self.rows.setText(_rows_text(study) if study else counted(len(table), "row"))
        self.target.offer({place: name for place, name in enumerate(table.names) if table.kinds[place] != "text"})
        self.target.display(next(iter(selection.columns("target")), None))
        self.inputs.setText(f"{len(selection.inputs):,} of {counted(len(table.names), 'column')}…")
        self.shuffle.setVisible("time" not in selection.roles or "group" in selection.roles)
        for role, (choice, line) in self.structure.items():
            current = selection.column(role)
            line.setVisible(current is not None)
            if current is not None:
                choice.offer({current: table.names[current], None: "None"})
                choice.display(current)
        drawn = (
            "Latest share"
            if "time" in selection.roles
            else "Random groups"
            if "group" in selection.roles
            else SPLITS["random"]
        )
        self.split.offer(
            {"auto": "Auto: none" if selection.automatic_kind == "none" else f"Auto: {drawn.lower()}"}
            | SPLITS
            | {"random": drawn}
            | ({"file": selection.test_table.name} if kind == "file" and selection.test_table else {})
        )
        self.split.display(selection.split.kind)
        self.share.display(round(selection.split.share * 100, 6))
        self.count.display(selection.split.count)

    def _show_account(self) -> None:
        selection = self._workspace.selection
        lines = self._analyses.account_of(selection, self._workspace.study) if selection else []
        count = sum(line.is_notable and line.kind != "structure" for line in lines)
        self.account.setText(f"{counted(count, 'note')} on this table…")
        self.account.setToolTip(plain_tip("\n".join(line.text for line in lines[:20] if line.is_notable)))
        self.account.setVisible(count > 0)
        say(self.warnings, "\n".join([line.text for line in lines if line.kind == "suspicious"][:1]))

    def _set_structure(self, role: str, column: int | None) -> None:
        if column is None and (selection := self._workspace.selection):
            self._workspace.select(roles=with_role(selection.roles, selection.columns(role), "input"))

    def _set_split(self, **changes: Any) -> None:
        if selection := self._workspace.selection:
            self._workspace.select(split=replace(selection.split, **changes))

    def _set_kind(self, kind: str) -> None:
        if kind == "file":
            self.refresh()  # the split changes only once a file has been read
            self._choose_test_file()
        elif selection := self._workspace.selection:
            rows = len(selection.table)
            self._set_split(kind=kind, count=selection.split.count if selection.split.count < rows else rows * 4 // 5)

    def _set_share(self, percent: float | None) -> None:
        if percent is None or not 0 < percent < 100:
            raise KrrError("The test share must lie between 0 and 100%.")
        self._set_split(kind="random", share=percent / 100)

    def _set_count(self, count: float | None) -> None:
        if count is None or not count.is_integer() or count < 2:
            raise KrrError("Train on a whole number of rows, at least 2.")
        self._set_split(count=int(count))

    def _shuffle(self) -> None:
        if selection := self._workspace.selection:
            self._set_split(kind="random", seed=selection.split.seed + 1)


def _rows_text(study: Study) -> str:
    train = len(study.train_rows)
    test = len(study.test_rows)
    return f"{train:,} training and {counted(test, 'test row')}" if test else counted(train, "training row")
