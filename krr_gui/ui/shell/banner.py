"""The strip in the current tab that carries a hint, a question or a problem."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QToolButton

from krr_gui.session.notices import Notices
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import button, describe, label, restyle
from krr_gui.ui.widgets.layout import row


class Banner(QFrame):
    def __init__(self, notices: Notices, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._notices = notices
        self._theme = theme
        self.shows_passing = True
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._choices = row()
        self._dismiss = QToolButton()
        describe(self._dismiss, "Dismiss", "Hide this message.")
        self._dismiss.clicked.connect(lambda: notices.show(None))
        layout = row(self.text, self._choices, self._dismiss, margins=(10, 2, 4, 2), spacing=10)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        notices.changed.connect(self.refresh)
        theme.changed.connect(self.refresh)
        self.hide()

    def refresh(self) -> None:
        notice = self._notices.current
        while (item := self._choices.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        self.setVisible(notice is not None and (self.shows_passing or not notice.passing))
        if notice:
            self._dismiss.setIcon(self._theme.icon("close"))
            restyle(self, "kind", notice.kind)
            self.text.setText(notice.text)
            for text, choose in notice.choices.items():
                self._choices.addWidget(button(text, text, partial(self._answer, choose)))

    def _answer(self, choose: Callable[[], object]) -> None:
        self._notices.show(None)
        choose()
