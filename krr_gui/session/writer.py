"""Saving files in the background, in the order that they were asked for."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject

from krr_gui.session.notices import Notices
from krr_gui.session.tasks import Job, Runner


class Writer(Runner):
    def __init__(self, parent: QObject, notices: Notices) -> None:
        super().__init__(parent, notices.report)
        self._notices = notices

    def save(
        self, path: Path, write: Callable[[Job], object], remark: str = "", then: Callable[[], object] | None = None
    ) -> None:
        def work(job: Job) -> None:
            job.progress(0, f"Saving {path.name}")
            write(job)

        def done(_: object) -> None:
            self._notices.clear_error()
            self._notices.confirmed.emit(f"Saved {path.name}. {remark}")
            if then:
                then()

        self.submit(work, done, earlier="keep")
