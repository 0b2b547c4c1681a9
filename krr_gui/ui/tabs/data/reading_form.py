"""How a file was read, with a way to override each choice."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QWidget

from krr_gui.core.types import KrrError
from krr_gui.tables.table import SEPARATORS, Reading
from krr_gui.ui.widgets.basics import describe, label
from krr_gui.ui.widgets.choices import Choice
from krr_gui.ui.widgets.layout import STRETCH, box, column, row
from krr_gui.ui.widgets.number_box import NumberBox

_CHOICES: dict[str, tuple[str, str, dict[Any, str]]] = {
    "sheet": ("Sheet", "The sheet of the workbook, or the variable of the MATLAB file.", {}),
    "separator": ("Separator", "What stands between the cells.", {name: name.capitalize() for name in SEPARATORS}),
    "encoding": (
        "Encoding",
        "How the file stores letters; try another if names look garbled.",
        {
            "utf_8": "UTF-8",
            "utf_16": "UTF-16",
            "utf_16_le": "UTF-16, unmarked",
            "utf_32": "UTF-32",
            "cp1252": "Western",
            "cp1250": "Central European",
            "cp1251": "Cyrillic",
            "mac_roman": "Mac Roman",
            "cp932": "Japanese",
            "gb18030": "Chinese",
            "latin_1": "Latin-1",
        },
    ),
    "header": ("First row", "Whether the table's first row names the columns.", {True: "Names", False: "Data"}),
    "decimal": ("Decimals", "The decimal mark, for numbers such as 1,234.", {"point": "Point", "comma": "Comma"}),
    "dates": (
        "Dates",
        "How to read a date such as 03/04/2026.",
        {"day-first": "Day first", "month-first": "Month first"},
    ),
}


class ReadingForm(QWidget):
    changed = Signal(str, object)  # a field of Reading, and its new value

    def __init__(self) -> None:
        super().__init__()
        self.choices = {name: Choice(title, tip, letters=10) for name, (title, tip, _) in _CHOICES.items()}
        for name, choice in self.choices.items():
            choice.chosen.connect(partial(self.changed.emit, name))
        self.skip = NumberBox("Lines above", "How many lines stand above the table.", self._set_skip, whole=True)
        self.missing = QLineEdit()
        self.missing.setPlaceholderText("such as -200")
        self.missing.setMaximumWidth(130)
        describe(self.missing, "Missing codes", "Your own codes for a missing value, separated by spaces.")
        self.missing.editingFinished.connect(self._set_missing)
        controls = self.choices | {"skip": self.skip, "missing": self.missing}
        self._parts = {
            name: box(column(label(control.accessibleName(), "hint"), control, spacing=1))
            for name, control in controls.items()
        }
        self.setLayout(row(*self._parts.values(), STRETCH))

    def display(
        self, asked: Reading, found: Reading | None = None, sheets: tuple[str, ...] = (), has_dates: bool = False
    ) -> None:
        """Without `found`, the file could not be read, and every choice for text is offered."""
        for name, choice in self.choices.items():
            options = _CHOICES[name][2] or {sheet: sheet for sheet in sheets}
            value = getattr(found or asked, name)
            choice.offer(
                {None: f"{options[value]} (auto)" if value in options and getattr(asked, name) is None else "Auto"}
                | options
            )
            choice.display(getattr(asked, name))
        is_text = found is None or found.separator is not None
        is_grid = found is None or found.skip is not None
        shown = {"sheet": bool(sheets), "separator": is_text, "encoding": is_text, "dates": has_dates, "missing": True}
        for name, part in self._parts.items():
            part.setVisible(shown.get(name, is_grid))
        self.skip.display(asked.skip, found.skip if found else None)
        self.missing.setText(" ".join(asked.missing))

    def _set_skip(self, lines: float | None) -> None:
        if lines is not None and not (lines.is_integer() and 0 <= lines < 1e6):
            raise KrrError("Type a whole number of lines.")
        self.changed.emit("skip", None if lines is None else int(lines))

    def _set_missing(self) -> None:
        if self.missing.isModified():
            self.missing.setModified(False)
            self.changed.emit("missing", tuple(code.rstrip(",;") for code in self.missing.text().split()))


class ReadingDialog(QDialog):
    """For a file that could not be read unaided."""

    def __init__(self, parent: QWidget, name: str, reading: Reading) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"How to read {name}")
        self.reading = reading
        self.form = ReadingForm()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel)
        self.setLayout(column(self.form, buttons, margins=(14, 14, 14, 14), spacing=14))
        self.form.display(reading)
        self.form.changed.connect(self._change)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def _change(self, name: str, value: Any) -> None:
        self.reading = replace(self.reading, **{name: value})
