"""Saving files in the background, in the order that they were asked for."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject

from krr_gui.core.types import KrrError
from krr_gui.session.notices import Notices
from krr_gui.session.tasks import Job, Runner
from krr_gui.storage.atomic import refuse_overwriting


class Writer(Runner):
    def __init__(self, parent: QObject, notices: Notices, inputs: Callable[[], Iterable[Path]]) -> None:
        super().__init__(parent, notices.report)
        self._notices = notices
        self._inputs = inputs
        self.model_files: set[Path] = set()  # These have been opened, and nothing may overwrite them.
        self.projects: set[Path] = set()  # These have been opened or saved, and no export may overwrite them.

    def export(self, path: Path, write: Callable[[Job], object], remark: str = "", beside: Sequence[Path] = ()) -> None:
        """Write `path` and any files `beside` it, unless that would overwrite an input or a project."""
        try:
            for each in (path, *beside):
                refuse_overwriting(each, [*self._inputs(), *self.model_files, *self.projects])
        except KrrError as error:
            self._notices.report(error)
        else:
            self.save(path, write, remark)

    def save(
        self,
        path: Path,
        write: Callable[[Job], object],
        remark: str = "",
        *,
        then: Callable[[], object] | None = None,
        failed: Callable[[BaseException], object] | None = None,
    ) -> None:
        inputs = [*self._inputs(), *self.model_files]

        def work(job: Job) -> None:
            refuse_overwriting(path, inputs)
            job.progress(0, f"Saving {path.name}")
            write(job)

        def done(_: object) -> None:
            self._notices.clear_error()
            self._notices.confirmed.emit(f"Saved {path.name}. {remark}")
            if then:
                then()

        self.submit(work, done, failed, earlier="keep")
