"""The side panel's comparison of the primal and the dual."""

from PySide6.QtWidgets import QWidget

from krr_gui.session.training.setup import Setup
from krr_gui.session.viewing.analyses import Analyses
from krr_gui.session.workspace import Workspace
from krr_gui.ui.widgets.basics import button, label, say
from krr_gui.ui.widgets.layout import column
from krr_gui.wording import duration, number


class DualityNote(QWidget):
    def __init__(self, analyses: Analyses, setup: Setup, workspace: Workspace) -> None:
        super().__init__()
        self._analyses = analyses
        self._setup = setup
        self._workspace = workspace
        self._analysis = analyses.duality
        self.compare = button(
            "Compare primal and dual", "Solve both systems, and show how far their answers differ.", self._request
        )
        self.text = label(style="hint", wrap=True)
        self.setLayout(column(self.compare, self.text, spacing=3))
        for signal in (self._analysis.changed, setup.changed, workspace.changed):
            signal.connect(self.refresh)
        self.refresh()

    def _request(self) -> None:
        if study := self._workspace.study:
            self._analyses.compare_forms(study, self._setup.settings)
            self.refresh()

    def refresh(self) -> None:
        found = self._analyses.comparison_of(self._workspace.study, self._setup.settings)
        self.compare.setEnabled(self._workspace.study is not None)
        if found is None:
            say(self.text, self._analysis.problem or ("Solving both…" if self._analysis.runner.busy else ""))
            return
        lines = [
            f"{name}: {size:,} × {size:,} system, {duration(seconds)}"
            for name, size, seconds in zip(("Primal", "Dual"), found.sizes, found.seconds, strict=True)
        ]
        gaps = (
            f"Largest difference: {number(found.weight_gap, 2)} in a weight, "
            f"{number(found.prediction_gap, 2)} in a prediction"
        )
        say(self.text, "\n".join([*lines, gaps]))
