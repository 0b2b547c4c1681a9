"""The slider that goes through the epochs of a finished SGD run."""

from bisect import bisect_right

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QWidget

from krr_gui.session.training.setup import Setup
from krr_gui.session.viewing.stage import Stage
from krr_gui.session.viewing.timeline import Timeline
from krr_gui.session.viewing.views import Views
from krr_gui.ui.widgets.basics import ElidedLabel, button, describe, label
from krr_gui.ui.widgets.layout import row


class TimelineBar(QWidget):
    def __init__(self, setup: Setup, stage: Stage, timeline: Timeline, views: Views) -> None:
        super().__init__()
        self._setup = setup
        self._stage = stage
        self._views = views
        self._timeline = timeline
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.epoch = ElidedLabel("muted")
        describe(self.slider, "Timeline", "Drag back through the epochs of this run.")
        self.slider.valueChanged.connect(self._slid)
        self.keep = button("Stop here", "Make a run that ends at this epoch.", self._timeline.keep)
        self.keep.setObjectName("link")
        layout = row(label("Timeline", "muted"), self.slider, self.epoch, self.keep, margins=(12, 0, 12, 0), spacing=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def _slid(self, place: int) -> None:
        if place < len(self._timeline.stops):  # the slider may be a moment behind the run
            self._timeline.go_to(self._timeline.stops[place])

    def display(self) -> None:
        stops = self._timeline.stops
        run = self._stage.run
        self.setVisible(self._setup.settings.method.by_epoch)
        wanted = self._views.state.epoch
        self.slider.blockSignals(True)
        self.slider.setRange(0, max(1, len(stops) - 1))
        self.slider.setValue(bisect_right(stops, wanted) - 1 if wanted and stops else self.slider.maximum())
        self.slider.blockSignals(False)
        self.slider.setEnabled(len(stops) > 1)
        self.keep.setEnabled(self._timeline.frame is not None)
        self.epoch.setFixedWidth(self.fontMetrics().horizontalAdvance("Epoch 100,000"))
        is_descent = run and run.model.settings.method.by_epoch
        self.epoch.setText(f"Epoch {run.model.settings.epochs:,}" if run and is_descent else "")
