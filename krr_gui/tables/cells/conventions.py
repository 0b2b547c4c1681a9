"""What a cell cannot settle alone: the decimal mark in 1,234, and the order of 03/04/2026.

Such a cell follows the user's word, or else its column, its file, or a model's training table. Failing those, we ask.
"""

import numpy as np
import polars as pl

from krr_gui.core.numerics.parallel import in_order, spans
from krr_gui.core.types import Flags
from krr_gui.tables.cells.column import Column
from krr_gui.tables.cells.numbers import BATCH_CELLS, MISSING_NUMBER, marks
from krr_gui.tables.table import Cells, Question

MARKS = frozenset({"point", "comma"})
ORDERS = frozenset({"day-first", "month-first"})


class Conventions:
    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self._reading = cells.reading
        self.evidence = dict(cells.reading.evidence)
        self.questions: list[Question] = []
        if cells.decimal_seen:
            self._saw("", {cells.decimal_seen})

    def _saw(self, name: str, shown: set[str]) -> None:
        if shown:
            self.evidence[name] = self.evidence.get(name, frozenset()) | shown

    def _in_file(self, among: frozenset[str]) -> frozenset[str]:
        return among & frozenset().union(*self.evidence.values())

    def settled(self, given: str | None, among: frozenset[str]) -> str | None:
        """The convention of the table as a whole, if it has one."""
        shown = self._in_file(among)
        return given or (min(shown) if len(shown) == 1 else None)

    def _options(
        self, column: Column, given: str | None, among: frozenset[str], rest: frozenset[str]
    ) -> frozenset[str]:
        return frozenset({given}) if given else among & self.evidence.get(column.name, frozenset()) or rest

    def settle_decimal_mark(self, columns: list[Column]) -> None:
        reading = self._reading
        usual = self._reading.usual and self._reading.usual.decimal
        numeric = [column for column in columns if column.kind == "number" and column.series.dtype == pl.String]
        continental = reading.separator == "semicolon" or "comma" in (reading.decimal, usual, *self._in_file(MARKS))
        surely_points = reading.separator == "comma" or reading.decimal or self._in_file(MARKS)
        if surely_points and not continental and not any(column.parsed.comma.any() for column in numeric):
            self._saw("", {"point" for column in numeric if (column.values[:1000] % 1 > 0).any()})
            return
        batches = [numeric[part] for part in spans(len(numeric), BATCH_CELLS // len(columns[0].series))]
        doubts = [flags for found in in_order(self._examine, batches, blas=False) for flags in found]
        elsewhere = self._in_file(MARKS) or MARKS & {usual}
        unsettled = []
        for column, doubtful in zip(numeric, doubts, strict=True):
            options = self._options(column, reading.decimal, MARKS, elsewhere) if doubtful.any() else {"point"}
            values = column.values
            comma = column.parsed.comma
            if options != {"comma"} and not comma[doubtful].any():
                # 7.715 beside 507 may well be two whole numbers.
                beside_whole = reading.separator != "comma" and not np.isnan(values[~doubtful]).all()
                if options or not (continental or beside_whole):
                    continue
            if len(options) == 1:
                thousands = doubtful & (comma != (options == {"comma"}))
                values[thousands] = np.rint(values[thousands] * 1000)
            else:
                unsettled.append((column, int(doubtful.argmax())))
        if unsettled:
            self._ask_about_mark(*unsettled[0], tuple(column.index for column, _ in unsettled))

    def _examine(self, batch: list[Column]) -> list[Flags]:
        """Records the marks that each column shows, and returns its doubtful cells."""
        values = np.concatenate([column.values for column in batch])
        comma = np.concatenate([column.parsed.comma for column in batch])
        doubtful, point = marks(pl.concat([column.series for column in batch], rechunk=True), values, comma)
        parts = spans(len(values), len(batch[0].values))
        for column, part in zip(batch, parts, strict=True):
            shown = {"point": point[part], "comma": comma[part] & ~doubtful[part]}
            self._saw(column.name, {mark for mark, cells in shown.items() if cells.any()})
        return [doubtful[part] for part in parts]

    def _ask_about_mark(self, column: Column, row: int, affected: tuple[int, ...]) -> None:
        cell = column.written(row)
        small = column.values[row]
        point, comma = (small * 1000, small) if "," in cell else (small, small * 1000)
        text = (
            f"“{cell}” in “{column.name}”, {column.place(row)}, is ambiguous: is the decimal mark a point or a comma?"
        )
        answers = {f"Point: it is {point:.7g}": {"decimal": "point"}, f"Comma: it is {comma:.7g}": {"decimal": "comma"}}
        self.questions.append(Question(text, answers, affected))

    def settle_date_order(self, columns: list[Column]) -> None:
        reading = self._reading
        dated = [column for column in columns if column.date_readings]
        for column in dated:
            day, month = (~np.isnan(days) for days in column.date_readings.values())
            dotted = column.series.str.contains(r"^\s*\d\d?\. ?\d\d?\.").any()  # nobody writes month.day.year
            only_month = bool((month & ~day).any())
            shown = {"month-first": only_month, "day-first": (day & ~month).any() or (dotted and not only_month)}
            self._saw(column.name, {order for order, found in shown.items() if found})
        elsewhere = self._in_file(ORDERS) or ORDERS & {reading.usual and reading.usual.dates}
        for column in dated:
            options = self._options(column, reading.dates, ORDERS, elsewhere)
            readings = column.date_readings
            column.parsed.values = readings[min(options, default="day-first")]
            differing = np.abs(readings["day-first"] - readings["month-first"]) > 0
            if len(options) != 1 and differing.any():
                row = int(differing.argmax())
                text = f"“{column.written(row)}” in “{column.name}”, {column.place(row)}, is ambiguous: "
                answers = {"Day first": {"dates": "day-first"}, "Month first": {"dates": "month-first"}}
                self.questions.append(Question(text + "is the day or the month first?", answers, (column.index,)))
            blank = column.series.str.to_lowercase().is_in([*MISSING_NUMBER, *reading.missing]).fill_null(True)
            column.report_unreadable(np.isnan(column.values) & ~blank.to_numpy(), "a date")
