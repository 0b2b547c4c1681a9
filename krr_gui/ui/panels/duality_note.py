"""The side panel's comparison of the primal and the dual."""

from PySide6.QtWidgets import QWidget

from krr_gui.core.analysis.duality import Comparison, compare_forms
from krr_gui.session.session import Session
from krr_gui.ui.widgets.basics import button, label, say
from krr_gui.ui.widgets.layout import column
from krr_gui.wording import duration, number


class DualityNote(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._analysis = session, session.analysis("duality")
        self.compare = button(
            "Compare primal and dual", "Solve both systems, and show how far their answers differ.", self._request
        )
        self.text = label(style="hint", wrap=True)
        self.setLayout(column(self.compare, self.text, spacing=3))
        for signal in (self._analysis.changed, session.trainer.settings_changed, session.workspace.changed):
            signal.connect(self.refresh)
        self.refresh()

    def _key(self) -> object:
        return self._session.workspace.study, self._session.trainer.settings.but(form=None)

    def _request(self) -> None:
        if study := self._session.workspace.study:
            settings = self._session.trainer.settings
            self._analysis.request(self._key(), lambda job: compare_forms(study.dataset, settings, job))
            self.refresh()

    def refresh(self) -> None:
        if self._analysis.key != self._key():
            self._analysis.clear()
        found: Comparison | None = self._analysis.value
        self.compare.setEnabled(self._session.workspace.study is not None)
        if found is None:
            say(self.text, self._analysis.problem or ("Solving both…" if self._analysis.key else ""))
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
