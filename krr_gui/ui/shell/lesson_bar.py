"""The strip across the window that carries a lesson."""

from functools import partial

from PySide6.QtWidgets import QFrame, QToolButton

from krr_gui.session.lessons.course import Course
from krr_gui.session.viewing.views import Views
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import button, describe, label, restyle
from krr_gui.ui.widgets.layout import row


class LessonBar(QFrame):
    def __init__(self, course: Course, views: Views, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self._course = course
        self._views = views
        self._theme = theme
        self.count = label(style="muted")
        self.text = label(wrap=True)
        self.back = button("Back", "The step before (Page Up).", partial(self._course.move, -1))
        self.next = button("Next", "The next step (Page Down).", partial(self._course.move, 1))
        self.next.setObjectName("primary")
        self._end = QToolButton()
        describe(self._end, "End the lesson", "End the lesson, and keep what is on show.")
        self._end.clicked.connect(self._course.end)
        layout = row(self.count, self.text, self.back, self.next, self._end, margins=(14, 4, 6, 4), spacing=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._shown: object = None
        views.changed.connect(self.refresh)
        theme.changed.connect(self.refresh)
        self.hide()

    def refresh(self) -> None:
        lesson = self._course.lesson
        step = self._course.step
        if (step, self._theme.look) == self._shown:
            return
        self._shown = step, self._theme.look
        self.setVisible(step is not None)
        if lesson and step:
            self.count.setText(f"{self._views.state.step + 1} / {len(lesson.steps)}")
            self.text.setText(step.text)
            # Room for the longest text and title, so that nothing moves from step to step
            self.text.setMinimumHeight(2 * self.text.fontMetrics().lineSpacing() + 2)
            self.next.setFixedWidth(self.next.fontMetrics().horizontalAdvance("Reveal") + 40)
            self.next.setText("Reveal" if step.asks else "Next")
            self.back.setEnabled(self._course.can_move(-1))
            self.next.setEnabled(self._course.can_move(1))
            self._end.setIcon(self._theme.icon("close"))
            restyle(self, "asks", step.asks)
