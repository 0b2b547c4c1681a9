"""A copy of unsaved work, to offer back if its window ends without saving."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from krr_gui.core.types import KrrError
from krr_gui.places import state_folder
from krr_gui.session.notices import Notice, Notices
from krr_gui.session.tasks import Runner
from krr_gui.storage.atomic import clear_stale_drafts
from krr_gui.storage.project_file import Project, save_project

DELAY_MS = 400


def _lock_of(autosave: Path) -> QLockFile | None:
    """Take an autosave's lock. Return None if a running window holds it, or the folder cannot be written to."""
    lock = QLockFile(str(autosave.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock if autosave.parent.is_dir() and lock.tryLock(0) else None


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


class Autosave(QObject):
    def __init__(self, parent: QObject, notices: Notices, unsaved_work: Callable[[], Project | None]) -> None:
        super().__init__(parent)
        self._notices = notices
        self._unsaved_work = unsaved_work
        self._path = state_folder() / "autosave" / f"{secrets.token_hex(6)}.krrproj"
        with suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
        self._locks = {self._path: _lock_of(self._path)}
        self._is_on = self._locks[self._path] is not None
        self._has_warned = False
        self._written: Project | None = None
        self._runner = Runner(self, self._failed)
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self._timer.timeout.connect(self.write)

    def begin(self, restore: Callable[[Path], object]) -> None:
        """Offer the newest work of a window that ended without saving. What is not discarded is offered again."""
        if not self._is_on:
            text = f"Autosave is off, so save your work yourself. Cannot write to {self._path.parent}."
            self._notices.show(Notice(text, "error"))
            return
        clear_stale_drafts(self._path.parent)
        with suppress(FileNotFoundError):  # Another window may take it meanwhile.
            for path in sorted(self._path.parent.glob("*.krrproj"), key=lambda path: -path.stat().st_mtime):
                if path not in self._locks and (lock := _lock_of(path)):
                    self._locks[path] = lock
                    when = datetime.fromtimestamp(path.stat().st_mtime)
                    choices: dict[str, Callable[[], object]] = {
                        "Restore it": partial(restore, path),
                        "Discard it": partial(_discard, path),
                    }
                    self._notices.show(
                        Notice(f"There is unsaved work from {when:%d %B, %H:%M}.", "question", choices=choices)
                    )
                    return

    def write_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def write(self, instead_of: Path | None = None) -> None:
        """Write any unsaved work. The older autosave `instead_of` is deleted only once ours holds the same work."""
        if not self._is_on:
            return
        project = self._unsaved_work()

        def done(_: object) -> None:
            self._written = project
            self._has_warned = False
            if instead_of:
                _discard(instead_of)

        if project:
            self._runner.submit(partial(save_project, project, self._path), done, earlier="skip")
        elif self._written or self._runner.busy or instead_of:
            self._runner.submit(lambda _: _discard(self._path), done, earlier="skip")

    def close(self) -> None:
        """Write or delete the autosave for the last time. Call this once every runner has ended."""
        self._timer.stop()
        project = self._unsaved_work()
        if project is None:
            _discard(self._path)
        elif self._is_on and (project != self._written or not self._path.exists()):
            with suppress(KrrError):
                save_project(project, self._path)
        for lock in filter(None, self._locks.values()):
            lock.unlock()

    def _failed(self, error: BaseException) -> None:
        if not self._has_warned:
            self._has_warned = True
            if isinstance(error, KrrError):
                self._notices.show(Notice(f"Autosave is not working, so save the project yourself. {error}", "error"))
            else:
                self._notices.report(error)
