"""The data that is open."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from krr_gui.core.types import KrrError
from krr_gui.session.notices import Notice, Notices, explain
from krr_gui.session.tasks import Job, Runner
from krr_gui.study.account import Line
from krr_gui.study.columns.roles import default_roles, with_more_inputs, with_role
from krr_gui.study.reloading import kept_roles, rows_now
from krr_gui.study.selection import Excluded, Selection, Study, build_study
from krr_gui.tables.table import Ambiguous, Reading, Source, Table

Arrange = Callable[[Table], Selection]


def as_found(table: Table) -> Selection:
    return Selection(table, default_roles(table))


def read(source: Source, reading: Reading, job: Job) -> Table:
    from krr_gui.tables.read import read_table

    return read_table(source, reading, job)


class Workspace(QObject):
    changed = Signal()
    edited = Signal()  # The user has changed the roles or the split.
    opened = Signal()  # Another table has arrived.
    needs_reading = Signal(object, object)  # The user wants to say how this Source is read, from this Reading on.

    def __init__(self, parent: QObject, notices: Notices) -> None:
        super().__init__(parent)
        self._notices = notices
        self.selection: Selection | None = None
        self.study: Study | None = None
        self.problem = ""  # This says why the selection makes no study.
        self.loader = Runner(self, notices.report)

    def open(
        self,
        source: Source,
        reading: Reading | None = None,
        arrange: Arrange = as_found,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Read a table in the background. What is open stays until the new table has made a study."""
        reading = reading or Reading()

        def work(job: Job) -> tuple[Selection, Study | KrrError]:
            return _build(arrange(read(source, reading, job)), job)

        def accept(selection: Selection, study: Study | KrrError) -> None:
            self._notices.show(None)
            self._adopt((selection, study))
            self.opened.emit()
            if then:
                then()

        def done(answer: tuple[Selection, Study | KrrError]) -> None:
            selection, study = answer
            if isinstance(study, Ambiguous):
                self._notices.ask(
                    study,
                    lambda **change: self.open(source, replace(reading, **change), arrange, then),
                    f"{source.name}: ",
                )
            elif isinstance(study, KrrError):
                self._notices.show(
                    Notice(str(study), "error", choices={"Open it anyway": partial(accept, selection, study)})
                )
            else:
                accept(selection, study)

        def failed(error: BaseException) -> None:
            exists = isinstance(source.content, bytes) or source.content.is_file()
            choices = {"Choose how to read it…": partial(self.needs_reading.emit, source, reading)} if exists else {}
            self._notices.show(replace(explain(error), choices=choices))

        self.loader.submit(work, done, failed)

    def select(self, then: Callable[[], object] | None = None, **changes: Any) -> None:
        """Change the roles, the split or the test table."""
        if self.selection is None:
            return
        # The selection changes at once, so that a second change builds on the first.
        self.selection = replace(self.selection, **changes)
        self.study = None
        self.problem = ""

        def done(answer: tuple[Selection, Study | KrrError]) -> None:
            self._adopt(answer)
            if then and self.study:
                then()

        self.loader.submit(partial(_build, self.selection), done)
        if changes:
            self.edited.emit()
        self.changed.emit()

    def reread(self, then: Callable[[], object] | None = None, **changes: Any) -> None:
        """Read the open table again with other choices, keeping the roles of columns that are still there."""
        old = self.selection
        if old is None or (source := _source_of(old.table)) is None:
            return
        reading = replace(old.table.asked, **changes)
        is_other_sheet = "sheet" in changes
        if is_other_sheet:
            reading = Reading(sheet=reading.sheet, missing=reading.missing)
        used = [key for key, role in zip(old.table.keys, old.roles, strict=True) if role not in ("label", "ignored")]

        def still_excluded(rows: tuple[int, ...], before: Table | None, now: Table | None) -> tuple[int, ...]:
            if before is None or now is None or is_other_sheet:
                return ()
            found = rows_now(rows, before, now, used)
            is_only_read_anew = changes and len(now) == len(before) and len(found) < len(rows)
            return rows if is_only_read_anew else found

        def work(job: Job) -> tuple[Selection, Study | KrrError]:
            table = read(source, reading, job)
            if not is_other_sheet:  # The file may have been moved along with a project.
                table = replace(table, origin=old.table.identity)
            test = old.test_table
            if test and (test_source := _source_of(test)):
                test = read(test_source, table.reading_alike(test.asked), job)
            excluded = Excluded(
                still_excluded(old.excluded.rows, old.table, table),
                still_excluded(old.excluded.of_test_file, old.test_table, test),
            )
            is_new_layout = bool(changes) and table.keys != old.table.keys
            roles = default_roles(table) if is_new_layout else kept_roles(old, table)
            return _build(Selection(table, roles, old.split, test, excluded), job)

        def done(answer: tuple[Selection, Study | KrrError]) -> None:
            self._adopt(answer)
            if then:
                then()

        def failed(error: BaseException) -> None:
            self._notices.report(error)
            self.changed.emit()

        self._notices.clear_error()
        self.loader.submit(work, done, failed)

    def undo(self, line: Line) -> None:
        """Take back a line of the table's summary."""
        if line.reread:
            self.reread(**line.reread)
        elif line.kind == "excluded":
            self.select(excluded=Excluded())
        elif self.selection and max(line.inputs + line.doubtful) < len(self.selection.roles):
            roles = with_more_inputs(self.selection.table, self.selection.roles, line.inputs)
            self.select(roles=with_role(roles, line.doubtful, "ignored"))

    def rename(self, column: int, name: str) -> None:
        if self.selection and name.strip() != self.selection.table.names[column]:
            try:
                self.select(table=self.selection.table.renamed(column, name))
            except KrrError as error:
                self._notices.report(error)

    def open_test_file(self, path: Path, reading: Reading | None = None) -> None:
        old = self.selection
        if old is None:
            return
        chosen = reading or old.table.reading_alike(Reading())

        def work(job: Job) -> Study:
            table = read(Source.file(path), chosen, job)
            split = replace(old.split, kind="file")
            return build_study(replace(old, test_table=table, excluded=Excluded(old.excluded.rows), split=split))

        def failed(error: BaseException) -> None:
            if isinstance(error, Ambiguous):
                self._notices.ask(
                    error, lambda **change: self.open_test_file(path, replace(chosen, **change)), f"{path.name}: "
                )
            else:
                self._notices.report(error)
            self.changed.emit()

        self.loader.submit(work, self.restore, failed)

    def restore(self, study: Study) -> None:
        self.loader.cancel()
        if study is not self.study:
            self._adopt((study.selection, study))

    def cancel(self) -> None:
        self.loader.cancel()
        if self.selection and not self.study and not self.problem:
            self.problem = "Preparing the rows was stopped. Change the target, inputs or split to try again."
        self.changed.emit()

    def _adopt(self, answer: tuple[Selection, Study | KrrError]) -> None:
        self.selection, study = answer
        if isinstance(study, KrrError):
            self.study = None
            self.problem = str(study)
        else:
            self.study = study
            self.problem = ""
        if isinstance(study, Ambiguous):
            self._notices.ask(study, self.reread)
        self.changed.emit()


def _source_of(table: Table) -> Source | None:
    return Source.file(table.file) if table.file else table.source


def _build(selection: Selection, job: Job) -> tuple[Selection, Study | KrrError]:
    job.progress(0.95, "Preparing the rows")
    try:
        return selection, build_study(selection)
    except KrrError as error:
        return selection, error
