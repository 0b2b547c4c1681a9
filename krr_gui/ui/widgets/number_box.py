"""Numbers that are typed into a box."""

import re
from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QLineEdit,
    QSizePolicy,
)

from krr_gui.core.types import KrrError
from krr_gui.ui.widgets.basics import describe, restyle
from krr_gui.wording import number


def parse_number(text: str, whole: bool = False) -> float | None:
    """A number that was typed into a box, or None if it is empty or "auto"."""
    text = text.strip().replace("−", "-")
    if text.lower() in ("", "auto"):
        return None
    if whole and re.fullmatch(r"\d{1,3}([., ]\d{3})+", text):
        text = re.sub(r"\D", "", text)
    elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise KrrError(f"“{text}” is ambiguous. Type {text.replace(',', '')} or {text.replace(',', '.')}.")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise KrrError(f"“{text}” is not a number. Type one like 0.05 or 1e-9.") from None


class NumberBox(QLineEdit):
    """Takes 1e-9, and a point or a comma in any locale; Qt's spin boxes do neither."""

    refused = Signal(str)

    def __init__(self, name: str, tip: str, accept: Callable[[float | None], object], whole: bool = False) -> None:
        super().__init__()
        describe(self, name, tip)
        self._accept = accept
        self._whole = whole
        self._shown = ""
        self.blank = ""  # This stands in an empty box whose automatic value is not known.
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.editingFinished.connect(self.commit)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0.000125") + 20, super().sizeHint().height())

    def display(self, value: float | None, automatic: float | None = None) -> None:
        """What is being typed or selected is left alone, as a run may refresh the box many times a second."""
        self.setPlaceholderText(self.blank if automatic is None else number(automatic, 10 if self._whole else 3))
        text = "" if value is None else number(value, 10 if self._whole else 5)
        if text != self._shown or (text != self.text() and not self.isModified()):
            self._shown = text
            self.setText(text)
            restyle(self, "invalid", False)

    def commit(self) -> None:
        if not self.isModified():
            return
        try:
            value = parse_number(self.text(), self._whole)
            self.setModified(False)
            self._accept(value)
        except KrrError as error:
            self.setModified(True)
            restyle(self, "invalid", True)
            self.refused.emit(str(error))
        else:
            restyle(self, "invalid", False)
            self.refused.emit("")
