"""How far past the last training row a forecast is drawn, and the way to its numbers."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from krr_gui.core.dataset import Dataset
from krr_gui.core.types import KrrError
from krr_gui.session.batch import Batch
from krr_gui.session.notices import Notices
from krr_gui.session.viewing.questions import Questions
from krr_gui.session.viewing.stage import Stage
from krr_gui.session.viewing.views import Views
from krr_gui.study.predicting.future import future_rows
from krr_gui.tables.table import Reading, Source
from krr_gui.ui.widgets.basics import button, label
from krr_gui.ui.widgets.layout import row
from krr_gui.ui.widgets.number_box import NumberBox

UNITS = {"years": 365.25, "days": 1.0, "hours": 1 / 24}
FURTHEST = 20  # times the length of the record
LOOKS_BACK = 5  # times as far as ahead


class HorizonBox(QWidget):
    def __init__(self, batch: Batch, notices: Notices, questions: Questions, stage: Stage, views: Views) -> None:
        super().__init__()
        self._batch = batch
        self._questions = questions
        self._stage = stage
        self._views = views
        self._unit = self._length = self._ahead = 1.0
        self.box = NumberBox("Forecast ahead", "How far past the last training row.", self._enter)
        self._name = label()
        self.box.refused.connect(notices.refuse)
        listing = button("As a table", "List the forecast with its interval, to copy or save.", self._list)
        self.setLayout(row(label("Ahead"), self.box, self._name, listing))

    def span(self, dataset: Dataset) -> tuple[float, float]:
        """Show the horizon for this data, and give the stretch of time to draw."""
        assert dataset.time is not None
        item = dataset.inputs[dataset.time]
        times = dataset.X[:, dataset.time]
        first = float(np.nanmin(times))
        last = float(np.nanmax(times))
        self._length = last - first
        names = [name for name, days in UNITS.items() if self._length > 4 * days] or ["hours"]
        self._unit = UNITS[names[0]] if item.kind == "date" else 1.0
        self._name.setText(names[0] if item.kind == "date" else "")
        tested = float(np.fmax.reduce(dataset.X_test[:, dataset.time], initial=last)) - last
        usual = max(tested, self._length / 5)
        chosen = self._views.state.horizon
        self.box.display(chosen and chosen / self._unit, usual / self._unit)
        self._ahead = chosen or usual
        return max(first, last - LOOKS_BACK * self._ahead) - self._length / 100, last + self._ahead

    def _list(self) -> None:

        def show(rows: str) -> None:
            reading = Reading(separator="comma", decimal="point", header=True)
            self._batch.open(Source("The forecast", rows.encode()), reading)
            self._views.tab_wanted.emit("Predict")

        if (run := self._stage.run) and run.study and run.study.dataset.time is not None:
            rows = partial(future_rows, run.study.dataset, self._questions.row_for(run.model), self._ahead)
            self._batch.runner.submit(lambda _: rows(), show)

    def _enter(self, ahead: float | None) -> None:
        if ahead is not None and not 0 < ahead * self._unit <= FURTHEST * self._length:
            raise KrrError(
                f"A forecast must reach above 0 and at most {FURTHEST * self._length / self._unit:.3g} ahead."
            )
        self._views.change(horizon=ahead and ahead * self._unit)
