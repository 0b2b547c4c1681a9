"""Predicting a whole file with the selected model."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from krr_gui.core.monitor import Stopped
from krr_gui.core.types import KrrError
from krr_gui.export.prediction_table import Tally
from krr_gui.session.notices import Notices, explain
from krr_gui.session.tasks import Job, Runner
from krr_gui.study.columns.matching import are_names
from krr_gui.study.predicting.predictions import PastedRows, Predictions, predict_table, reading_for
from krr_gui.study.run import Run
from krr_gui.tables.table import Ambiguous, Reading, Source, Table


class Batch(QObject):
    changed = Signal()
    opened = Signal()

    def __init__(self, parent: QObject, notices: Notices) -> None:
        super().__init__(parent)
        self._notices = notices
        self.source: Source | None = None
        self.found: Predictions | None = None
        self.remarks: list[str] = []
        self.problem = ""
        self.runner = Runner(self, self._fail)
        self._reading = Reading()
        self._table: Table | None = None
        self._asked: object = None
        # These are the name and the column keys of the table whose model was selected when the rows were opened.
        self._opened_for: tuple[str, tuple[str, ...]] | None = None

    def open(self, source: Source, reading: Reading | None = None) -> None:
        self.source = source
        self._reading = reading or Reading()
        self._table = None
        self._asked = None
        self._opened_for = None
        self.opened.emit()
        self.changed.emit()

    @property
    def pasted_rows(self) -> PastedRows | None:
        if self.source is None or not isinstance(self.source.content, bytes):
            return None
        return PastedRows(self.source.name, self.source.content, self._reading, self._opened_for)

    def restore(self, rows: PastedRows | None) -> None:
        self.runner.cancel()
        self.source = Source(rows.name, rows.text) if rows else None
        self._reading = rows.reading if rows else Reading()
        self._opened_for = rows.opened_for if rows else None
        self._table = None
        self._asked = None
        self.found = None
        self.remarks = []
        self.problem = ""
        self.changed.emit()

    def follow(self, run: Run | None, level: float) -> None:
        """Predict the open rows, unless that is done or under way."""
        model = run.model if run else None
        if (model, level) == self._asked or self.source is None:
            return
        self._asked = (model, level)
        self.found = None
        self.remarks = []
        self.problem = ""
        if run is None or model is None:
            self.runner.cancel()
            return
        source = self.source
        reading = reading_for(model, self._reading)
        known = self._table
        columns = model.spelling.keys_of(model.columns)
        table_name = run.study.selection.table.name if run.study else run.name
        trained_on = (table_name, columns)
        self._opened_for = self._opened_for or trained_on
        is_other_table = trained_on != self._opened_for

        def work(job: Job) -> tuple[Predictions, list[str]]:
            from krr_gui.tables.read import read_table

            table = known if known and known.asked == reading else read_table(source, reading, job, keep_text=True)
            if is_other_table and not (table.reading.header and are_names(columns)):
                raise KrrError(
                    f"{table.name} was opened for another table's model, and its columns cannot be matched by name. "
                    "If it does suit this model, open it again."
                )
            tally = Tally()
            return tally.add(predict_table(model, table, level, job)), tally.remarks()

        self.runner.submit(work, self._done)

    def _done(self, answer: tuple[Predictions, list[str]]) -> None:
        self.found, self.remarks = answer
        self._table = self.found.table
        self.changed.emit()

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, Stopped):
            self.problem = "Stopped. Open the rows again to predict them."
        else:
            self.problem = explain(error).text
        if isinstance(error, Ambiguous) and (source := self.source):
            self._notices.ask(error, lambda **change: self.open(source, replace(self._reading, **change)))
        self.changed.emit()
