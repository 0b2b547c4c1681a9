"""The session as a project: saving it, opening one, and knowing what is unsaved."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from weakref import WeakSet

from PySide6.QtCore import QLockFile, QObject, Signal

from krr_gui.session.notices import Notices
from krr_gui.session.saving.autosave import Autosave
from krr_gui.session.saving.snapshots import Snapshots
from krr_gui.session.saving.writer import Writer
from krr_gui.session.tasks import Job
from krr_gui.storage.atomic import same_file
from krr_gui.storage.project_file import Project, load_project, save_project
from krr_gui.study.choices import Choices
from krr_gui.study.run import Run
from krr_gui.study.selection import Selection

Stamp = tuple[int, int, int]


class _ChangedOnDisk(Exception):
    """Something else has written the project since this window read or wrote it."""


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


@contextmanager
def _sole_writer(path: Path) -> Iterator[None]:
    """Wait for any other window that is saving this file. Where no lock can be made, the save says what is wrong."""
    real = Path(os.path.realpath(path))
    lock = QLockFile(str(real.with_name(f".{real.name[:100]}.lock")))
    lock.lock()
    try:
        yield
    finally:
        lock.unlock()


def _selections_of(runs: Iterable[Run]) -> list[Selection]:
    return [run.study.selection for run in runs if run.study]


def _side_work(project: Project) -> object:
    """Return the work that is neither data, settings nor runs."""
    pasted = project.pasted_rows
    return project.notes, pasted and pasted.text, project.proposals


class Document(QObject):
    changed = Signal()
    consent_wanted = Signal(object)  # A project is about to replace unsaved work. Call this to go ahead.
    untrained_at_risk = Signal(object)  # Data or settings that no run holds are about to go. Call this to go ahead.
    conflicted = Signal(object, object)  # This path was changed elsewhere and so not saved, and this was to follow.
    file_used = Signal(object)

    def __init__(self, parent: QObject, notices: Notices, snapshots: Snapshots, writer: Writer) -> None:
        super().__init__(parent)
        self._notices = notices
        self._snapshots = snapshots
        self._writer = writer
        self.snapshot = snapshots.take
        self.path: Path | None = None
        self.recovery = Notices(self)
        self._blank = self.snapshot()
        self._saved = self._blank  # This is the project as it was last saved or opened.
        self._fresh = self._blank  # Its data and settings could be had again by opening a file or an example.
        self._replacements = 0  # This counts the times that the open data has been replaced.
        self._example_runs: WeakSet[Run] = WeakSet()
        self._stamps: dict[Path, Stamp | None] = {}  # Each project has its stamp from this window's last use of it.
        self._autosave = Autosave(self, self.recovery, lambda: self.snapshot() if self.unsaved else None)

    @property
    def has_untrained_data(self) -> bool:
        """Whether the open table, with its names, roles and split, could not be had again."""
        now = self.snapshot()
        held = filter(None, [self._fresh.selection, *_selections_of(now.runs)])
        return now.selection is not None and not any(map(now.selection.is_like, held))

    @property
    def has_untrained_settings(self) -> bool:
        now = self.snapshot()
        held = (self._fresh.choices, Choices(), *(run.choices for run in now.runs))
        return now.selection is not None and all(each.on(now.selection) != now.settings for each in held)

    @property
    def unsaved(self) -> bool:
        """Whether any work is unsaved. Snapshots are compared, so that no kind of edit can be missed."""
        now = self.snapshot()
        own_runs = tuple(run for run in now.runs if run not in self._example_runs)
        has_changed = own_runs != self._saved.runs or _side_work(now) != _side_work(self._saved)
        return has_changed or self.has_untrained_data or self.has_untrained_settings

    @property
    def at_risk(self) -> bool:
        """Whether ending now would lose anything, counting a run that is under way."""
        return self.unsaved or self._snapshots.trainer.busy

    def before_replacing(self, proceed: Callable[[], object], settings_count: bool = True) -> None:
        """Go ahead with replacing the open data, after asking if that would lose anything.

        A run that is under way will hold what it was started with.
        """
        is_untrained = self.has_untrained_data or (settings_count and self.has_untrained_settings)
        if is_untrained and not self._snapshots.trainer.is_training_what_is_shown:
            self.untrained_at_risk.emit(proceed)
        else:
            proceed()

    def data_replaced(self) -> None:
        """Make Save ask for a new name, if saving to the project would now drop what only it holds."""
        self._replacements += 1
        saved = self._saved
        runs = self.snapshot().runs
        has_data = saved.selection is None or any(map(saved.selection.is_like, _selections_of(runs)))
        if not (has_data and saved.settings in [run.requested for run in runs]):
            self.path = None
            self.changed.emit()

    def begin(self) -> None:
        self._autosave.begin(partial(self.open, recovered=True))

    def save(self, path: Path, then: Callable[[], object] | None = None, overwrite: bool = False) -> None:
        project = self.snapshot()
        when_chosen = _stamp(path)
        replacements = self._replacements

        def write(job: Job) -> None:
            with _sole_writer(path):
                # This is checked here, as an earlier save of our own may be under way when this one is asked for.
                seen = [stamp for known, stamp in self._stamps.copy().items() if same_file(known, path)]
                now = _stamp(path)
                is_foreign = now not in (*seen, None)
                if is_foreign and (now != when_chosen or (seen and not overwrite)):
                    raise _ChangedOnDisk
                save_project(project, path, job)
                self._stamps[path] = _stamp(path)

        def saved() -> None:
            if replacements == self._replacements:  # Otherwise the window has moved on from that project.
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
        stamp = _stamp(path)  # This comes before reading, so that a change meanwhile is noticed.

        def adopt(project: Project) -> None:
            if _stamp(path) not in (stamp, None):  # The user may have just saved to it.
                self.open(path, recovered)
                return
            self._notices.show(None)
            self._replacements += 1
            self._snapshots.adopt(project)
            if recovered:
                self.path = None
                self._saved = self._fresh = self._blank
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

        self._snapshots.workspace.loader.submit(partial(load_project, path), loaded)

    def note_change(self) -> None:
        self._autosave.write_soon()
        self.changed.emit()

    def mark_fresh(self) -> None:
        """Note that the data and settings are just as a file or an example gives them."""
        self._fresh = self.snapshot()
        self.note_change()

    def mark_fresh_data(self) -> None:
        """The data is just as its file gives it."""
        self._fresh = replace(self._fresh, selection=self.snapshot().selection)
        self.note_change()

    def mark_example_settings(self) -> None:
        """Note that going to a step of the lesson would give these settings again."""
        self._fresh = replace(self._fresh, choices=self.snapshot().choices)
        self.note_change()

    def mark_example_run(self, run: Run) -> None:
        """Note that opening the example would make this run again."""
        self._example_runs.add(run)
        self.note_change()

    def forget_unsaved(self) -> None:
        self._mark_saved(None, self.snapshot())

    def close(self) -> None:
        """Leave any unsaved work in the autosave, to be offered back. Call this once every runner has ended."""
        self._autosave.close()

    def _mark_saved(self, path: Path | None, project: Project) -> None:
        self.path = path
        self._saved = self._fresh = project
        if path:
            self._writer.projects.add(path)
        self._example_runs -= set(project.runs)
        self._autosave.write()
        self.changed.emit()
