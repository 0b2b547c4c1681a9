"""What is being done, and how long it will take."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from krr_gui.session.activity import Activity
from krr_gui.session.notices import Notices
from krr_gui.session.viewing.stage import Stage
from krr_gui.study.descriptions import settings_text
from krr_gui.ui.widgets.basics import ElidedLabel
from krr_gui.ui.widgets.layout import STRETCH, box, row
from krr_gui.wording import duration


class StatusBar(QStatusBar):
    def __init__(self, activity: Activity, notices: Notices, stage: Stage) -> None:
        super().__init__()
        self._activity = activity
        self._stage = stage
        self.text = ElidedLabel("muted")
        self.time_left = ElidedLabel("muted")
        self.bar = QProgressBar()
        self.bar.setRange(0, 1000)
        self.bar.setTextVisible(False)
        self.bar.setFixedWidth(200)
        self.bar.setAccessibleName("Progress")
        self.addWidget(box(row(self.bar, self.text, self.time_left, STRETCH, margins=(10, 1, 0, 1), spacing=12)), 1)
        self.setSizeGripEnabled(False)
        self.setFixedHeight(self.fontMetrics().height() + 10)
        self._confirmation = ""
        self._fade = QTimer(self, singleShot=True, interval=8000)
        self._fade.timeout.connect(lambda: self._confirm(""))
        for signal in (activity.ticked, activity.changed, stage.changed):
            signal.connect(self.refresh)
        notices.confirmed.connect(self._confirm)
        self.refresh()

    def _confirm(self, text: str) -> None:
        self._confirmation = text
        if text:
            self._fade.start()
        self.refresh()

    def refresh(self) -> None:
        job = self._activity.job
        self.bar.setVisible(job is not None)
        if job is None:
            run = self._stage.run
            took = f", in {duration(run.result.seconds)}" if run and run.result else ""
            self.text.setText(
                self._confirmation or (f"{run.title}: {settings_text(run.model.settings)}{took}" if run else "")
            )
            self.time_left.setText("")
            return
        self._confirmation = ""
        left = job.seconds_left()
        self.bar.setValue(round(1000 * job.share_done))
        self.text.setText(job.text)
        state = "stopping" if job.stopping else "paused" if job.paused else ""
        self.time_left.setText(
            state or ("" if left is None else f"about {duration(left) if left > 10 else f'{left + 0.5:.0f} s'} left")
        )
