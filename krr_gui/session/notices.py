"""Messages for the user."""

import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from PySide6.QtCore import QObject, Signal

from krr_gui.core.monitor import Stopped
from krr_gui.core.types import KrrError
from krr_gui.places import state_folder
from krr_gui.tables.table import Ambiguous

TYPED = "a typed value"
LOG_NAME = "krr-gui.log"
log = logging.getLogger("krr_gui")


@dataclass(frozen=True)
class Notice:
    text: str
    kind: Literal["info", "question", "error"] = "info"
    about: str = ""  # This names the setting at fault.
    choices: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    passing: bool = False  # A passing notice goes at the next edit or run.


def explain(error: BaseException) -> Notice:
    """Return the notice for an error. An unexpected one is our fault, so its traceback goes to the log."""
    if isinstance(error, KrrError):
        return Notice(str(error), "error", error.about)
    if isinstance(error, Stopped):
        return Notice("Stopped.")
    if isinstance(error, MemoryError):
        return Notice("The computer ran out of memory. Close other programs, or use fewer rows.", "error")
    log.error("Unexpected error", exc_info=error)
    path = state_folder() / LOG_NAME
    where = f"in {path}" if os.access(path.parent, os.W_OK) else "on standard error."
    return Notice(f"Something unexpected went wrong ({type(error).__name__}). The details are {where}", "error")


class Notices(QObject):
    """The one message that is showing."""

    changed = Signal()
    confirmed = Signal(str)  # This text briefly says that something worked.

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.current: Notice | None = None

    def show(self, notice: Notice | None) -> None:
        if notice != self.current:
            self.current = notice
            self.changed.emit()

    def report(self, error: BaseException) -> None:
        if not isinstance(error, Stopped):
            self.show(explain(error))

    def ask(self, error: Ambiguous, retry: Callable[..., object], prefix: str = "") -> None:
        """Offer each answer; `retry` gets it as keywords of `Reading`."""
        question = error.question
        choices = {label: partial(retry, **changes) for label, changes in question.answers.items()}
        self.show(Notice(prefix + question.text, "question", choices=choices))

    def refuse(self, reason: str) -> None:
        """Say why a typed value was refused. With no reason, take that message away."""
        if reason:
            self.show(Notice(reason, "error", about=TYPED))
        elif self.current and self.current.about == TYPED:
            self.show(None)

    def clear_error(self) -> None:
        if self.current and self.current.kind == "error":
            self.show(None)

    def clear_passing(self) -> None:
        if self.current and self.current.passing:
            self.show(None)
