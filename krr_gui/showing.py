"""Opening the window from a script or a notebook."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Any

from krr_gui.api import Model
from krr_gui.core.types import KrrError
from krr_gui.tables.python_objects import as_cells, as_table_of
from krr_gui.tables.table import Source


def show(data: Any = None) -> Model | None:
    """Open the window on a dataframe, an array, a model or a file. Once it is closed, this gives the selected model."""
    from krr_gui.ui.system_libraries import obstacle

    if problem := obstacle():
        raise KrrError(problem)
    source = None if data is None or isinstance(data, Model | str | os.PathLike) else _as_source(data)
    from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop
    from PySide6.QtWidgets import QApplication

    from krr_gui.ui.shell.window import MainWindow

    _ = QApplication.instance() or QApplication(["krr-gui"])
    collects = gc.isenabled()
    interval = sys.getswitchinterval()  # the window changes both
    window = MainWindow()
    loop = QEventLoop()
    try:
        if source:
            window.session.opener.open_table(source)
        elif isinstance(data, Model):
            window.session.opener.open_model(data._trained, "From Python")
        elif data is not None:
            window.open_file(Path(data))
        window.closed.connect(loop.quit)
        window.show()
        loop.exec()
        return Model(run.model) if (run := window.session.runs.current) else None
    finally:
        window.close()
        window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        sys.setswitchinterval(interval)
        if collects:
            gc.enable()


def _as_source(data: Any) -> Source:
    """As a Parquet file in memory, which keeps the types and can be read again in other ways."""
    import polars as pl

    cells = as_cells(as_table_of(data))
    columns = {
        name: column.cast(pl.Categorical) if cells.reading.kinds.get(name) == "category" else column
        for name, column in zip(cells.header or (), cells.columns, strict=True)
    }
    pl.DataFrame(columns).write_parquet(content := io.BytesIO())
    return Source("From Python", content.getvalue())
