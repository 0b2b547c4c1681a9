"""Writing the report, after asking for the user's own notes."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from krr_gui.export.report import Findings, examine, report_html
from krr_gui.session.session import Session
from krr_gui.storage.atomic import write_text
from krr_gui.study.run import Run
from krr_gui.ui.plotting.figure import Figure
from krr_gui.ui.plotting.pictures import as_image, as_png
from krr_gui.ui.tabs.diagnose import figures as diagnosis
from krr_gui.ui.tabs.figure_parts import Rows
from krr_gui.ui.tabs.predict.figures import effect_figures
from krr_gui.ui.tabs.training import figures as training
from krr_gui.ui.widgets.basics import button, label
from krr_gui.ui.widgets.file_dialogs import ask_to_save
from krr_gui.ui.widgets.layout import STRETCH, column, row


class ReportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, run: Run) -> None:
        super().__init__(parent)
        self.setWindowTitle("Report")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        assert run.study
        table = run.study.selection.table
        self.notes = QPlainTextEdit(session.notebook.on(table))
        self.notes.setAccessibleName("Your notes")
        self.notes.setTabChangesFocus(True)
        self.notes.textChanged.connect(lambda: session.notebook.write(table, self.notes.toPlainText()))
        save = button("Save report…", "Save it as one web page.", self.accept)
        buttons = row(STRETCH, button("Close", "The notes are kept.", self.reject), save)
        self.setLayout(
            column(
                label("Your notes go at the top, and are kept with this table."), self.notes, buttons, margins=(16,) * 4
            )
        )
        self.resize(480, 260)
        write = partial(_write, session, run)
        self.accepted.connect(partial(ask_to_save, parent, "Save the report", "report", {"html": "Web page"}, write))


def _figures(run: Run, found: Findings) -> list[tuple[str, Figure]]:
    """Each with its section."""
    assert run.result and run.study
    rows = Rows(run.study)
    effects = [diagnosis.importance(found.diagnosis), *effect_figures(run.model, found.effects)]
    checks = [*training.outcomes(run.result, rows), *diagnosis.all_figures(found.diagnosis, rows)]
    weights = training.row_weights(run, rows) if run.model.slopes is None else training.input_weights(run)
    fitting = [*(training.curves(run, [], measure) for measure in ("mse", "accuracy")), weights]
    return [
        (name, each) for name, some in (("effects", effects), ("checks", checks), ("fitting", fitting)) for each in some
    ]


def _write(session: Session, run: Run, path: Path) -> None:
    runs = session.runs.all
    assert run.study
    notes = session.notebook.on(run.study.selection.table)
    proposals = session.questions.proposals_for(run.model)
    images: list[tuple[str, str, QImage]] = []

    def draw(found: Findings, figures: list[tuple[str, Figure]]) -> None:
        """One plot for each turn of the event loop, so that the window stays alive."""

        def write(_: object) -> None:
            pictures = [(section, title, as_png(image)) for section, title, image in images]
            write_text(path, report_html(run, runs, found, pictures, notes, proposals))

        if figures:
            (section, figure), *rest = figures
            images.append((section, figure.title, as_image(figure, sharpness=2)))
            QTimer.singleShot(0, session.writer, partial(draw, found, rest))
        else:
            session.writer.export(path, write)

    session.writer.submit(
        partial(examine, run, session.views.level), lambda found: draw(found, _figures(run, found)), earlier="keep"
    )
