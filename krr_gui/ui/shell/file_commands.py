"""The commands that ask for a file, then have the session read or write it."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox, QPushButton, QWidget

from krr_gui.export.models import MODEL_FORMATS, PRIVACY_NOTE, export_history, export_model_apart, export_weights
from krr_gui.export.run_table import FORMATS
from krr_gui.session.opener import pasted
from krr_gui.session.session import Session
from krr_gui.storage.atomic import write_text
from krr_gui.tables.table import Reading, Source
from krr_gui.ui.widgets.file_dialogs import TABLES, ask_to_open, ask_to_save

Button = QMessageBox.StandardButton
Role = QMessageBox.ButtonRole


class FileCommands:
    def __init__(self, parent: QWidget, session: Session) -> None:
        self._parent = parent
        self._session = session
        session.document.consent_wanted.connect(self.with_consent)
        session.document.conflicted.connect(self._ask_about_conflict)
        session.document.untrained_at_risk.connect(self._ask_about_untrained)
        session.workspace.needs_reading.connect(self._ask_how_to_read)

    def open(self) -> None:
        ask_to_open(
            self._parent,
            "Open",
            self._session.opener.open_file,
            f"Tables, models and projects ({TABLES} *.krr *.krrproj)",
        )

    def open_test_file(self) -> None:
        ask_to_open(self._parent, "Open the test file", self._session.workspace.open_test_file)

    def paste(self) -> None:
        if source := pasted(QApplication.clipboard().text(), self._session.notices):
            self.take_table(source)

    def take_table(self, source: Source) -> None:
        """What is pasted or dropped on the Predict tab is predicted; anywhere else it is opened."""
        session = self._session
        if session.views.tab == "Predict" and session.runs.current:
            session.batch.open(source)
        else:
            session.opener.open_table(source)

    def _ask_how_to_read(self, source: Source, reading: Reading) -> None:
        from krr_gui.ui.tabs.data.reading_form import ReadingDialog

        dialog = ReadingDialog(self._parent, source.name, reading)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(lambda: self._session.opener.open_table(source, dialog.reading))
        dialog.open()

    def save_model(self, kind: str) -> None:
        if run := self._session.stage.usable:

            def save(path: Path) -> None:
                self._session.writer.export(path, partial(export_model_apart, run.model, path), PRIVACY_NOTE)

            ask_to_save(self._parent, "Save the model", "model", {kind: MODEL_FORMATS[kind]} | MODEL_FORMATS, save)

    def save_numbers(self, what: str) -> None:
        if run := self._session.stage.usable:
            export, remark = (export_weights, PRIVACY_NOTE) if what == "weights" else (export_history, "")

            def save(path: Path) -> None:
                self._session.writer.export(path, lambda _: export(run, path), remark)

            ask_to_save(self._parent, f"Save the {what}", what, {"csv": "CSV"}, save)

    def save_project(self, ask: bool = False, then: Callable[[], object] | None = None) -> None:
        document = self._session.document
        if document.path and not ask:
            document.save(document.path, then)
        else:
            self._save_project_as(document.path.stem if document.path else "project", then)

    def _save_project_as(self, stem: str, then: Callable[[], object] | None) -> None:
        save = partial(self._session.document.save, then=then)
        ask_to_save(self._parent, "Save the project", stem, {"krrproj": "krr-gui project"}, save)

    def with_consent(self, proceed: Callable[[], object]) -> None:
        """Go ahead once any unsaved work, and any run under way, has been saved or knowingly given up."""
        document = self._session.document
        trainer = self._session.trainer

        def discard() -> None:
            trainer.cancel()
            document.forget_unsaved()
            proceed()

        if not document.at_risk:
            proceed()
            return
        text = "Save the data, settings and runs as a project?"
        if trainer.busy:
            text = "A run is under way. Stop it, and save the work so far as a project?"
        self._ask_to_save(text, partial(trainer.stop_then, partial(self.save_project, then=proceed)), discard)

    def _ask_about_untrained(self, proceed: Callable[[], object]) -> None:
        text = "No run holds the data or the settings as they are now. Save them in a project before they are replaced?"
        self._ask_to_save(text, partial(self.save_project, then=proceed), proceed)

    def _ask_to_save(self, text: str, save: Callable[[], object], discard: Callable[[], object]) -> None:
        question = self._question(text)
        self._ask(question, {question.addButton(Button.Save): save, question.addButton(Button.Discard): discard})

    def _ask_about_conflict(self, path: Path, then: Callable[[], object] | None) -> None:
        question = self._question(f"{path.name} has been changed by another window or program.")
        question.setInformativeText("Replacing it would erase those changes. Save under another name to keep both.")
        rename = question.addButton("Save under another name…", Role.AcceptRole)
        overwrite = question.addButton("Replace it", Role.DestructiveRole)
        answers = {
            rename: partial(self._save_project_as, f"{path.stem} copy", then),
            overwrite: partial(self._session.document.save, path, then, overwrite=True),
        }
        self._ask(question, answers)

    def _question(self, text: str) -> QMessageBox:
        question = QMessageBox(QMessageBox.Icon.Question, "krr-gui", text, Button.Cancel, self._parent)
        question.setTextFormat(Qt.TextFormat.PlainText)
        question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return question

    def _ask(self, question: QMessageBox, answers: Mapping[QPushButton, Callable[[], object]]) -> None:
        """The first answer is the default."""

        def answered() -> None:
            for button, act in answers.items():
                if button is question.clickedButton():
                    act()

        question.setDefaultButton(next(iter(answers)))
        question.finished.connect(answered)
        question.open()

    def save_runs(self, text_as: Callable[[str], str]) -> None:
        def save(path: Path) -> None:
            kind = path.suffix[1:].lower()
            text = text_as(kind if kind in FORMATS else "tsv")
            # Excel needs the byte-order mark to see that a file is UTF-8.
            self._session.writer.export(
                path, lambda _: write_text(path, text, "utf-8" if kind in ("md", "tex") else "utf-8-sig")
            )

        ask_to_save(self._parent, "Save the Runs table", "runs", FORMATS, save)
