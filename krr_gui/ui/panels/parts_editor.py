"""The parts that are added to the kernel, and the dialog that sets one."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from krr_gui.core.kernels.parts import ADDITIVE, LINEAR, PERIODIC, SMOOTH, Part
from krr_gui.core.scaling.preparation import Input
from krr_gui.core.types import KrrError
from krr_gui.session.training.setup import Setup
from krr_gui.session.workspace import Workspace
from krr_gui.study.descriptions import part_text
from krr_gui.ui.widgets.basics import button, label, say
from krr_gui.ui.widgets.choices import Choice
from krr_gui.ui.widgets.layout import STRETCH, column, field, row
from krr_gui.ui.widgets.number_box import NumberBox, parse_number

MEANINGS = {
    SMOOTH: "A smooth function of these inputs together.",
    LINEAR: "A straight line, which carries on beyond the data.",
    ADDITIVE: "A curve of any shape for each input, with no interplay.",
    PERIODIC: "A pattern that repeats along one input. A date's period is in days.",
}


class PartsEditor(QWidget):
    def __init__(self, setup: Setup, workspace: Workspace) -> None:
        super().__init__()
        self._setup = setup
        self._workspace = workspace
        self._parts = tuple[Part, ...]()
        self.chosen = Choice("Added parts", "Kernels that are added to the model's own. Choose one to change it.")
        self.chosen.chosen.connect(self._edit)
        self.setLayout(column(field("Added parts", self.chosen)))
        self.display(())

    def display(self, parts: tuple[Part, ...]) -> None:
        study = self._workspace.study
        self._parts = parts
        texts = [part_text(part, study.dataset.inputs if study else ()) for part in parts]
        summary = ", ".join(part.kind for part in parts) or "none"
        self.chosen.offer({None: summary.capitalize(), **dict(enumerate(texts)), len(parts): "Add a part…"})
        self.chosen.display(None)
        self.chosen.view().setMinimumWidth(min(460, self.chosen.view().sizeHintForColumn(0) + 24))

    def _edit(self, place: int | None) -> None:
        self.chosen.display(None)
        if place is not None and (study := self._workspace.study):
            PartDialog(self, self._setup, study.dataset.inputs, self._parts, place).open()


class PartDialog(QDialog):
    """For the part at `place`, which is new if that is past the last."""

    def __init__(
        self, parent: QWidget, setup: Setup, inputs: tuple[Input, ...], parts: tuple[Part, ...], place: int
    ) -> None:
        super().__init__(parent)
        self._setup = setup
        self._inputs = inputs
        self._parts = parts
        self._place = place
        self._old = old = parts[place] if place < len(parts) else Part(LINEAR)
        self.setWindowTitle("A part of the kernel")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.kind = Choice("Kind", "What this part can fit.", {kind: kind.capitalize() for kind in MEANINGS})
        self.kind.display(old.kind)
        self.kind.chosen.connect(self._show_kind)
        self.inputs = QListWidget()
        self.inputs.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        self.inputs.setAccessibleName("Inputs of this part")
        self.inputs.addItems([item.name for item in inputs])
        self._old_places = old.named_among([item.name for item in inputs])
        for each in self._old_places:
            self.inputs.item(each).setSelected(True)
        self.weight = NumberBox("Weight", "Against the model's own kernel, whose weight is 1.", lambda _: None)
        self.period = NumberBox("Period", "In the input's own units.", lambda _: None)
        self.weight.setText(f"{old.weight:.10g}")
        self.period.setText(f"{old.period:.10g}" if old.period else "")
        self._period_line = field("Period", self.period)
        self._meaning = label(style="muted", wrap=True)
        self.problem = label(style="error", wrap=True)
        remove = button("Remove", "Take this part out of the kernel.", partial(self._use, ()))
        done = button("OK", "Use this part.", self._confirm)
        done.setDefault(True)
        self.setLayout(
            column(
                field("Kind", self.kind), self._meaning, label("Over these inputs, or all if none is selected"),
                self.inputs, field("Weight", self.weight), self._period_line, self.problem,
                row(remove, STRETCH, button("Cancel", "Change nothing.", self.reject), done), margins=(16, 14, 16, 14),
            )
        )  # fmt: skip
        remove.setVisible(place < len(parts))
        self._show_kind()

    def _show_kind(self) -> None:
        self._meaning.setText(MEANINGS[self.kind.value])
        self._period_line.setVisible(self.kind.value == PERIODIC)
        say(self.problem, "")

    def _confirm(self) -> None:
        kind = self.kind.value
        places = sorted(index.row() for index in self.inputs.selectedIndexes())
        try:
            weight = parse_number(self.weight.text())
            period = (parse_number(self.period.text()) or 0) if kind == PERIODIC else 0
            names = tuple(self._inputs[each].name for each in places or range(len(self._inputs) == 1))
            is_same = (kind, places) == (self._old.kind, self._old_places)  # and so keeps its tuned scales
            part = self._old if is_same else Part(kind, names, period=period)
            self._use((replace(part, weight=1 if weight is None else weight, period=period),))
        except KrrError as error:
            say(self.problem, str(error))

    def _use(self, new: tuple[Part, ...]) -> None:
        self._setup.change(parts=(*self._parts[: self._place], *new, *self._parts[self._place + 1 :]))
        self.accept()
