"""Asking for a file without blocking the event loop."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from krr_gui.ui.preferences import Preferences

TABLES = (
    "*.csv *.tsv *.txt *.dat *.data *.xlsx *.xlsm *.xls *.ods *.json *.jsonl *.ndjson *.mat *.npy *.npz *.arff "
    "*.libsvm *.svm *.svmlight *.parquet *.feather *.arrow *.dta *.sav *.zsav *.por *.sas7bdat *.xpt *.rds *.rda "
    "*.RData *.zip *.tar *.tgz *.gz *.bz2 *.xz"
)


def _dialog(parent: QWidget, title: str, filters: list[str]) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(Preferences().get("folder", "")))
    dialog.setNameFilters(filters)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda name: Preferences().set("folder", str(Path(name).parent)))
    return dialog


def ask_to_open(
    parent: QWidget, title: str, chosen: Callable[[Path], object], kinds: str = f"Tables ({TABLES})"
) -> None:
    dialog = _dialog(parent, title, [kinds, "All files (*)"])
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.open()


def ask_to_save(
    parent: QWidget, title: str, stem: str, kinds: Mapping[str, str], chosen: Callable[[Path], object]
) -> None:
    """`kinds` maps each suffix, without its dot, to a description."""
    suffixes = {f"{description} (*.{suffix})": suffix for suffix, description in kinds.items()}
    dialog = _dialog(parent, title, list(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.selectFile(
        "".join(letter if letter.isalnum() or letter in " -_" else "_" for letter in stem) + f".{next(iter(kinds))}"
    )
    dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(suffixes[name]))
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.open()
