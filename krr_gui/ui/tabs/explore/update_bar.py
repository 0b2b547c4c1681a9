"""The formula of one SGD update with its numbers, and the buttons that go on to the next."""

from PySide6.QtWidgets import QWidget

from krr_gui.session.viewing.stage import Stage
from krr_gui.session.viewing.views import Views
from krr_gui.ui.widgets.basics import button, label
from krr_gui.ui.widgets.layout import row


class UpdateBar(QWidget):
    def __init__(self, stage: Stage, views: Views) -> None:
        super().__init__()
        self._stage = stage
        self._views = views
        self.formula = label(style="strong")
        self.formula.setMinimumWidth(1)
        self.next = button("Next row", "Visit the next row.", self._next)
        self.finish = button("End epoch", "Visit the rest of the rows, and then decay.", self._finish)
        layout = row(self.formula, self.next, self.finish, margins=(12, 0, 12, 0), spacing=8)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def display(self, text: str) -> None:
        self.formula.setText(text or "\n")
        self.setEnabled(bool(text))

    def _next(self) -> None:
        self._views.change(updates=self._views.state.updates + 1)

    def _finish(self) -> None:
        if (run := self._stage.run) and run.result:
            steps = len(run.result.fitted) + 1
            self._views.change(updates=((self._views.state.updates + 1) // steps + 1) * steps - 1)
