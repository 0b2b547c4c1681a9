"""Show the maths: a run's objective, its solution, and a script that repeats it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialog, QLabel, QPlainTextEdit, QWidget

from krr_gui.core.pipeline import TrainingResult
from krr_gui.export import maths
from krr_gui.session.runs import Runs
from krr_gui.session.saving.writer import Writer
from krr_gui.session.viewing.analyses import Analyses
from krr_gui.ui.widgets.basics import button, label
from krr_gui.ui.widgets.file_dialogs import ask_to_save
from krr_gui.ui.widgets.layout import STRETCH, column, row


class MathsDialog(QDialog):
    """Follows the selected run, so that runs can be compared by clicking through them."""

    def __init__(self, parent: QWidget, analyses: Analyses, runs: Runs, writer: Writer) -> None:
        super().__init__(parent)
        self._analyses = analyses
        self._runs = runs
        self._writer = writer
        self.setWindowTitle("The maths")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.heading = label(style="figure", wrap=True)
        self.explanation = QLabel()
        self.script = QPlainTextEdit()
        self.explanation.setWordWrap(True)
        self.explanation.setTextFormat(Qt.TextFormat.RichText)
        self.explanation.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.script.setReadOnly(True)
        self.script.setAccessibleName("Script")
        self.script.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.script.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.save = button(
            "Save script and data…", "Save this script, with the rows that it reads beside it.", self._save
        )
        buttons = row(STRETCH, self.save, button("Close", "Close this window.", self.close))
        parts = (self.heading, self.explanation, label("THE SAME IN NUMPY", "heading"), self.script, buttons)
        self.setLayout(column(*parts, margins=(16, 14, 16, 14), spacing=8))
        self.resize(720, 640)
        runs.selection_changed.connect(self.refresh)
        analyses.script.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        run = self._runs.current
        result = run.result if run else None
        self.heading.setText(
            f"Run {run.number}: {run.title}" if run and result else "Select a run that was trained here."
        )
        self.explanation.setText(maths.explanation(result) if result else "")
        script = self._analyses.script_of(result) if result else None
        self.script.setPlainText((script or self._analyses.script.problem) if result else "")
        self.save.setEnabled(bool(script))

    def _save(self) -> None:
        if (run := self._runs.current) and run.result:
            ask_to_save(
                self, "Save the script", f"run_{run.number}", {"py": "Python script"}, partial(self._write, run.result)
            )

    def _write(self, result: TrainingResult, path: Path) -> None:
        rows = maths.rows_path(path)
        self._writer.export(path, lambda _: maths.save_script(result, path), f"Its rows are in {rows.name}.", [rows])
