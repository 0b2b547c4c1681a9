"""The commands that ask for a file, then have the session read or write it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from krr_gui.export.models import MODEL_FORMATS, PRIVACY_NOTE, export_history, export_model_apart, export_weights
from krr_gui.export.run_table import FORMATS
from krr_gui.session.session import Session
from krr_gui.storage.atomic import write_text
from krr_gui.tables.table import Reading, Source
from krr_gui.ui.widgets.file_dialogs import TABLES, ask_to_open, ask_to_save


class FileCommands:
    def __init__(self, parent: QWidget, session: Session) -> None:
        self._parent, self._session = parent, session
        session.document.consent_wanted.connect(self.with_consent)
        session.workspace.needs_reading.connect(self._ask_how_to_read)

    def open(self) -> None:
        ask_to_open(
            self._parent, "Open", self._session.open_file, f"Tables, models and projects ({TABLES} *.krr *.krrproj)"
        )

    def open_test_file(self) -> None:
        ask_to_open(self._parent, "Open the test file", self._session.workspace.open_test_file)

    def paste(self) -> None:
        if source := self._session.pasted(QApplication.clipboard().text()):
            self.take_table(source)

    def take_table(self, source: Source) -> None:
        """What is pasted or dropped on the Predict tab is predicted; anywhere else it is opened."""
        session = self._session
        if session.view == "Predict" and session.selected:
            session.batch.open(source)
        else:
            session.open_table(source)

    def _ask_how_to_read(self, source: Source, reading: Reading) -> None:
        from krr_gui.ui.tabs.data.reading_form import ReadingDialog

        dialog = ReadingDialog(self._parent, source.name, reading)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(lambda: self._session.open_table(source, dialog.reading))
        dialog.open()

    def save_model(self, kind: str) -> None:
        if run := self._session.usable:

            def save(path: Path) -> None:
                self._session.writer.save(path, partial(export_model_apart, run.model, path), PRIVACY_NOTE)

            ask_to_save(self._parent, "Save the model", "model", {kind: MODEL_FORMATS[kind]} | MODEL_FORMATS, save)

    def save_numbers(self, what: str) -> None:
        if run := self._session.usable:
            export, remark = (export_weights, PRIVACY_NOTE) if what == "weights" else (export_history, "")

            def save(path: Path) -> None:
                self._session.writer.save(path, lambda _: export(run, path), remark)

            ask_to_save(self._parent, f"Save the {what}", what, {"csv": "CSV"}, save)

    def save_project(self, ask: bool = False, then: Callable[[], object] | None = None) -> None:
        document = self._session.document
        if document.path and not ask:
            document.save(document.path, then)
        else:
            stem = document.path.stem if document.path else "project"
            save = partial(document.save, then=then)
            ask_to_save(self._parent, "Save the project", stem, {"krrproj": "krr-gui project"}, save)

    def with_consent(self, proceed: Callable[[], object]) -> None:
        """Go ahead once any unsaved work has been saved or knowingly given up."""
        if not self._session.document.unsaved:
            proceed()
            return
        buttons = QMessageBox.StandardButton
        question = QMessageBox(
            QMessageBox.Icon.Question,
            "krr-gui",
            "Save the data, settings and runs as a project?",
            buttons.Save | buttons.Discard | buttons.Cancel,
            self._parent,
        )
        question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        def answered(answer: int) -> None:
            if answer == buttons.Save:
                self.save_project(then=proceed)
            elif answer == buttons.Discard:
                self._session.document.forget_unsaved()
                proceed()

        question.finished.connect(answered)
        question.open()

    def save_runs(self, text_as: Callable[[str], str]) -> None:
        def save(path: Path) -> None:
            kind = path.suffix[1:].lower()
            text = text_as(kind if kind in FORMATS else "tsv")
            # Excel needs the byte-order mark to see that a file is UTF-8.
            self._session.writer.save(
                path, lambda _: write_text(path, text, "utf-8" if kind in ("md", "tex") else "utf-8-sig")
            )

        ask_to_save(self._parent, "Save the Runs table", "runs", FORMATS, save)
