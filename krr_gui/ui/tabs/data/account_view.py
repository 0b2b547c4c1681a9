"""The summary of the open table, with a button beside each line that can be undone."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea

from krr_gui.session.workspace import Workspace
from krr_gui.study.account import Line
from krr_gui.ui.widgets.basics import button, label
from krr_gui.ui.widgets.layout import STRETCH, box, column, row

MOST_LINES = 60
LINES_IN_VIEW = 5


class AccountView(QScrollArea):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(widgetResizable=True)
        self.setObjectName("account")
        self.setAccessibleName("Summary")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._workspace = workspace
        self.lines: list[Line] = []

    def display(self, lines: list[Line]) -> None:
        if lines == self.lines:
            return
        self.lines = lines
        plain = [line for line in lines if not line.is_notable]
        shown = [Line("source", " ".join(line.text for line in plain)), *(line for line in lines if line.is_notable)]
        if len(shown) > MOST_LINES:
            shown[MOST_LINES:] = [Line("other", f"And {len(shown) - MOST_LINES:,} more.")]
        rows = column(spacing=1)
        for line in shown:
            parts = row(label(line.text, "warning" if line.is_notable else "hint", wrap=True))
            parts.setStretch(0, 1)
            if line.undo_title:
                undo = button(line.undo_title, line.text, partial(self._workspace.undo, line))
                undo.setObjectName("link")
                parts.addWidget(undo)
            rows.addLayout(parts)
        if old := self.takeWidget():
            old.deleteLater()  # one of its buttons may be why we are here
        self.setWidget(content := box(column(rows, STRETCH, spacing=0), "account"))
        wanted = content.heightForWidth(self.viewport().width())
        self.setFixedHeight(min(wanted, LINES_IN_VIEW * (self.fontMetrics().height() + 3)))
