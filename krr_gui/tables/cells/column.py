"""One column while it is being typed."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from krr_gui.core.types import Flags, Floats
from krr_gui.tables.cells.numbers import Parsed
from krr_gui.tables.notes import Kind, Note
from krr_gui.tables.table import Cells
from krr_gui.wording import counted, shortened


@dataclass(eq=False)
class Column:
    cells: Cells
    index: int
    name: str
    parsed: Parsed
    series: pl.Series  # as it was parsed: the cells, or their bare numbers
    kind: str = "number"
    text: pl.Series | None = None  # the values, if they are not in `parsed`
    unit: str = ""
    factors: Floats | None = None  # still to be applied, once the decimal mark is settled
    date_readings: dict[str, Floats] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    @property
    def values(self) -> Floats:
        return self.parsed.values

    def place(self, row: int) -> str:
        cells = self.cells
        where = (
            ""
            if cells.lines is None
            else f" ({'sheet row' if cells.sheets and not cells.reading.separator else 'line'} {cells.lines[row]})"
        )
        return f"row {row + 1 + cells.rows_skipped}{where}"

    def written(self, row: int) -> str:
        cell = self.cells.columns[self.index][row]
        return shortened(f"{cell:.10g}" if isinstance(cell, float) else str(cell))

    def examples(self, flagged: Flags, most: int = 3) -> str:
        rows = np.flatnonzero(flagged)
        listed = ", ".join(f"“{self.written(row)}” in {self.place(row)}" for row in rows[:most].tolist())
        return listed + (f" and {counted(len(rows) - most, 'other cell')}" if len(rows) > most else "")

    def note(self, kind: Kind, text: str, **undo: object) -> None:
        self.notes.append(Note(kind, f"In “{self.name}”, {text}.", self.name, undo))

    def report_unreadable(self, flagged: Flags, what: str) -> None:
        if flagged.any():
            outcome = "" if self.cells.strict else " and so counted as missing"
            self.note("unreadable", f"not {what}{outcome}: {self.examples(flagged)}")
