"""The verdict on a model, with each remedy as a button."""

from functools import partial

from PySide6.QtWidgets import QWidget

from krr_gui.session.remedies import Remedies
from krr_gui.study.verdict import Finding
from krr_gui.ui.widgets.basics import button, label
from krr_gui.ui.widgets.layout import box, column, row


class VerdictView(QWidget):
    def __init__(self, remedies: Remedies) -> None:
        super().__init__()
        self._remedies = remedies
        self._layout = column(spacing=2)
        self._shown: object = None
        self.findings: list[Finding] = []
        self.setLayout(self._layout)

    def display(self, findings: list[Finding], message: str, can_act: bool) -> None:
        """The message stands in for findings that are not ready."""
        if (state := (findings or message, can_act)) == self._shown:
            return
        self._shown = state
        self.findings = findings
        while (item := self._layout.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        for finding in findings or [Finding("sound", message)]:
            line = row(label(finding.text, wrap=True), margins=(10, 4, 10, 4), spacing=12)
            line.setStretch(0, 1)
            if finding.remedy:
                remedy = button(finding.button, finding.text, partial(self._remedies.apply, finding))
                remedy.setObjectName("link")
                remedy.setEnabled(can_act)
                line.addWidget(remedy)
            self._layout.addWidget(box(line, "sound" if finding.kind == "sound" else "fault"))
