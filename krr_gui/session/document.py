"""The session as a project: saving it, opening one, and keeping unsaved work safe."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from krr_gui.core.types import KrrError
from krr_gui.places import state_folder
from krr_gui.session.notices import Notice, Notices
from krr_gui.session.tasks import Runner
from krr_gui.session.writer import Writer
from krr_gui.storage.project_file import Project, load_project, save_project

AUTOSAVE_DELAY_MS = 400


def _lock_of(autosave: Path) -> QLockFile | None:
    """The lock, unless a window that is still running holds it."""
    lock = QLockFile(str(autosave.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


class Document(QObject):
    changed = Signal()
    consent_wanted = Signal(object)  # unsaved work is about to be replaced; call this to go ahead
    file_used = Signal(object)

    def __init__(
        self,
        parent: QObject,
        notices: Notices,
        *,
        loader: Runner,
        writer: Writer,
        snapshot: Callable[[], Project],
        adopt: Callable[[Project], None],
    ) -> None:
        super().__init__(parent)
        self._notices, self._loader, self._writer = notices, loader, writer
        self.snapshot, self._adopt = snapshot, adopt
        self.path: Path | None = None
        self.recovery = Notices(self)
        self._edits = self._saved_edits = self._autosaved_edits = 0
        self._autosave = state_folder() / "autosave" / f"{secrets.token_hex(6)}.krrproj"
        self._autosave.parent.mkdir(exist_ok=True)
        self._locks = {self._autosave: _lock_of(self._autosave)}
        self._autosaver = Runner(self, self._autosave_failed)
        self._timer = QTimer(self, singleShot=True, interval=AUTOSAVE_DELAY_MS)
        self._timer.timeout.connect(self._save_quietly)

    @property
    def unsaved(self) -> bool:
        return self._edits != self._saved_edits

    def save(self, path: Path, then: Callable[[], object] | None = None) -> None:
        edits = self._edits

        def saved() -> None:
            self._mark_saved(path, edits)
            self.file_used.emit(path)
            if then:
                then()

        self._writer.save(path, partial(save_project, self.snapshot(), path), then=saved)

    def open(self, path: Path, recovered: bool = False) -> None:
        def adopt(project: Project) -> None:
            self._adopt(project)
            if recovered:  # the old autosave goes only once ours holds the same work
                self.path = None
                self._save_quietly(then=partial(self._discard, path))
                self.changed.emit()
            else:
                self._mark_saved(path, self._edits)
                self.file_used.emit(path)

        def loaded(project: Project) -> None:
            if self.unsaved:
                self.consent_wanted.emit(partial(adopt, project))
            else:
                adopt(project)

        self._loader.submit(partial(load_project, path), loaded)

    def offer_recovery(self) -> None:
        """The newest work of a window that ended without saving. What is not discarded is offered again next time."""
        with suppress(FileNotFoundError):  # another window took it meanwhile
            for path in sorted(self._autosave.parent.glob("*.krrproj"), key=lambda path: -path.stat().st_mtime):
                if path not in self._locks and (lock := _lock_of(path)):
                    self._locks[path] = lock
                    when = datetime.fromtimestamp(path.stat().st_mtime)
                    choices = {
                        "Restore it": partial(self.open, path, recovered=True),
                        "Discard it": partial(self._discard, path),
                    }
                    self.recovery.show(
                        Notice(f"There is unsaved work from {when:%d %B, %H:%M}.", "question", choices=choices)
                    )
                    return

    def forget_unsaved(self) -> None:
        self._mark_saved(self.path, self._edits)

    def close(self) -> None:
        """Call once every runner has ended. Work that nobody was asked about stays, to be offered back."""
        self._timer.stop()
        if not self.unsaved:
            self._autosave.unlink(missing_ok=True)
        elif self._autosaved_edits != self._edits:
            with suppress(KrrError):
                save_project(self.snapshot(), self._autosave)
        for lock in filter(None, self._locks.values()):
            lock.unlock()

    def _discard(self, path: Path) -> None:
        path.unlink(missing_ok=True)

    def _mark_saved(self, path: Path | None, edits: int) -> None:
        self.path, self._saved_edits = path, edits
        self._save_quietly()
        self.changed.emit()

    def mark_edited(self) -> None:
        self._edits += 1
        if not self._timer.isActive():
            self._timer.start()
        self.changed.emit()

    def _save_quietly(self, then: Callable[[], object] | None = None) -> None:
        edits = self._edits

        def done(_: object) -> None:
            self._autosaved_edits = edits
            if then:
                then()

        work = (
            partial(save_project, self.snapshot(), self._autosave)
            if self.unsaved
            else lambda _: self._discard(self._autosave)
        )
        self._autosaver.submit(work, done, earlier="skip")

    def _autosave_failed(self, error: BaseException) -> None:
        if isinstance(error, KrrError):
            self.recovery.show(Notice(f"Autosave is not working, so save the project yourself. {error}", "error"))
        else:
            self._notices.report(error)
