"""The session as a project: saving it, opening one, and knowing what is unsaved."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from weakref import WeakSet

from PySide6.QtCore import QObject, Signal

from krr_gui.core.settings import Settings
from krr_gui.session.notices import Notices
from krr_gui.session.saving.autosave import Autosave
from krr_gui.session.saving.writer import Writer
from krr_gui.session.tasks import Job, Runner
from krr_gui.storage.atomic import same_file
from krr_gui.storage.project_file import Project, load_project, save_project
from krr_gui.study.run import Run
from krr_gui.study.selection import Selection
from krr_gui.tables.table import Table

Stamp = tuple[int, int, int]


class _ChangedOnDisk(Exception):
    """Something else has written the project since this window read or wrote it."""


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _same_choices(one: Selection, other: Selection) -> bool:
    return all(getattr(one, field.name) == getattr(other, field.name) for field in fields(Selection))


class Document(QObject):
    changed = Signal()
    consent_wanted = Signal(object)  # unsaved work is about to be replaced; call this to go ahead
    conflicted = Signal(object, object)  # this Path was changed elsewhere and so not saved; what was to follow
    file_used = Signal(object)

    def __init__(
        self,
        parent: QObject,
        notices: Notices,
        *,
        loader: Runner,
        training: Runner,
        writer: Writer,
        snapshot: Callable[[], Project],
        adopt: Callable[[Project], None],
    ) -> None:
        super().__init__(parent)
        self._notices = notices
        self._loader = loader
        self._training = training
        self._writer = writer
        self.snapshot = snapshot
        self._adopt = adopt
        self.path: Path | None = None
        self.recovery = Notices(self)
        # What could be had again by opening a file or an example
        self._safe_runs: tuple[Run, ...] = ()
        self._safe_selection: Selection | None = None
        self._safe_settings: Settings | None = None
        self._safe_notes = ""
        self._example_runs: WeakSet[Run] = WeakSet()
        self._stamps: dict[Path, Stamp | None] = {}  # each project as this window last read or wrote it
        self._autosave = Autosave(self, self.recovery, lambda: self.snapshot() if self.unsaved else None)

    @property
    def unsaved(self) -> bool:
        """Read from the work itself, so that no kind of edit can be missed. Selecting a run is not an edit."""
        now = self.snapshot()
        if tuple(run for run in now.runs if run not in self._example_runs) != self._safe_runs:
            return True
        if now.notes != self._safe_notes:
            return True
        if now.selection is None:
            return False
        data_is_safe = any(_same_choices(now.selection, held) for held in self._held_selections())
        return not data_is_safe or now.settings not in (self._safe_settings, *(run.requested for run in now.runs))

    @property
    def at_risk(self) -> bool:
        """Whether ending now would lose anything, counting a run that is under way."""
        return self.unsaved or self._training.busy

    def holds(self, table: Table) -> bool:
        """Whether a run or the saved project has this table, however it was read."""
        return any(
            held.table is table or (table.source is not None and held.table.source is table.source)
            for held in self._held_selections()
        )

    def _held_selections(self) -> list[Selection]:
        of_runs = [run.study.selection for run in self.snapshot().runs if run.study]
        return [self._safe_selection, *of_runs] if self._safe_selection else of_runs

    def begin(self) -> None:
        self._autosave.begin(partial(self.open, recovered=True))

    def save(self, path: Path, then: Callable[[], object] | None = None, overwrite: bool = False) -> None:
        project = self.snapshot()

        def write(job: Job) -> None:
            # Checked here, as an earlier save of our own may still be under way when this one is asked for.
            seen = [stamp for known, stamp in self._stamps.copy().items() if same_file(known, path)]
            if seen and _stamp(path) not in seen and not overwrite:
                raise _ChangedOnDisk
            save_project(project, path, job)
            self._stamps[path] = _stamp(path)

        def saved() -> None:
            self._mark_saved(path, project)
            self.file_used.emit(path)
            if then:
                then()

        def failed(error: BaseException) -> None:
            if isinstance(error, _ChangedOnDisk):
                self.conflicted.emit(path, then)
            else:
                self._notices.report(error)

        self._writer.save(path, write, then=saved, failed=failed)

    def open(self, path: Path, recovered: bool = False) -> None:
        stamp = _stamp(path)  # before reading, so that a change meanwhile is noticed

        def adopt(project: Project) -> None:
            if _stamp(path) not in (stamp, None):  # as when the user has just saved to it
                self.open(path, recovered)
                return
            self._adopt(project)
            if recovered:
                self.path = None
                self._safe_runs = ()
                self._safe_selection = None
                self._safe_settings = None
                self._autosave.write(instead_of=path)
                self.changed.emit()
            else:
                self._stamps[path] = stamp
                self._mark_saved(path, self.snapshot())
                self.file_used.emit(path)

        def loaded(project: Project) -> None:
            if self.at_risk:
                self.consent_wanted.emit(partial(adopt, project))
            else:
                adopt(project)

        self._loader.submit(partial(load_project, path), loaded)

    def note_change(self) -> None:
        self._autosave.write_soon()
        self.changed.emit()

    def mark_fresh(self) -> None:
        """The data and settings are just as a file or an example gives them."""
        now = self.snapshot()
        self._safe_selection = now.selection
        self._safe_settings = now.settings
        self.note_change()

    def mark_example_run(self, run: Run) -> None:
        """Opening the example would make this run again."""
        self._example_runs.add(run)
        self.note_change()

    def forget_unsaved(self) -> None:
        self._mark_saved(self.path, self.snapshot())

    def close(self) -> None:
        """Call once every runner has ended. Work that nobody was asked about stays, to be offered back."""
        self._autosave.close()

    def _mark_saved(self, path: Path | None, project: Project) -> None:
        self.path = path
        self._safe_runs = project.runs
        self._safe_notes = project.notes
        self._safe_selection = project.selection
        self._safe_settings = project.settings
        self._example_runs -= set(project.runs)
        self._autosave.write()
        self.changed.emit()
