"""From cells of text to typed columns. What cannot be read is reported, and what could be read two ways is asked."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import in_order, spans
from krr_gui.core.types import Flags, Floats, Indices, KrrError
from krr_gui.tables.cells.dates import DATE_START, parse_dates
from krr_gui.tables.cells.numbers import MISSING_NUMBER, Parsed, marks, parse_numbers
from krr_gui.tables.notes import Note
from krr_gui.tables.spelling import folded
from krr_gui.tables.table import MISSING_TEXT, NUMERIC, Question, Reading, Table, unique_names
from krr_gui.wording import counted, shortened

MOST_LEVELS = 50  # text with more different values than this is free text
BATCH_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Cells:
    """A table's body before typing. Columns are strings, or already floats or dates."""

    header: list[str] | None
    columns: list[pl.Series]
    reading: Reading
    lines: Indices | None = None  # where each row stands in the file
    sheets: tuple[str, ...] = ()
    notes: list[Note] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    rows_skipped: int = 0
    strict: bool = False  # whether a cell that cannot be read is an error
    decimal_seen: str | None = None  # the mark in the columns that are already floats


def type_columns(name: str, cells: Cells, monitor: Monitor, keep_text: bool = False) -> Table:
    typing = _Typing(cells)
    typing.read_numbers(monitor)
    for column in range(len(cells.columns)):
        monitor.check()
        typing.finish(column)
    typing.settle_decimal_mark()
    typing.settle_date_order()
    typing.apply_missing_codes()
    if cells.strict and (unreadable := [note for note in typing.notes if note.kind == "unreadable"]):
        raise KrrError(unreadable[0].text)
    return Table(
        name,
        typing.names,
        tuple(typing.kinds),
        tuple(typing.values),
        replace(typing.reading, header=cells.header is not None),
        cells.sheets,
        tuple(cells.notes + typing.notes),
        tuple(cells.questions + typing.questions),
        tuple(cells.columns) if keep_text else None,
    )


class _Typing:
    def __init__(self, cells: Cells) -> None:
        self.cells, self.reading = cells, cells.reading
        self.rows = len(cells.columns[0])
        self.names = unique_names(
            cells.header or [*self.reading.names, *[""] * len(cells.columns)][: len(cells.columns)]
        )
        self.kinds = ["number"] * len(self.names)
        self.values: list[Floats | pl.Series] = list(cells.columns)
        self.parsed: dict[int, Parsed] = {}
        self.date_readings: dict[int, dict[str, Floats]] = {}
        self.notes: list[Note] = []
        self.questions: list[Question] = []

    def _batches(self, columns: list[int]) -> list[list[int]]:
        """Columns are stacked end to end, so that thousands of short ones cost no more than a few long ones."""
        return [columns[part] for part in spans(len(columns), BATCH_CELLS // self.rows)]

    def _stacked(self, batch: list[int]) -> pl.Series:
        return pl.concat([self.cells.columns[column] for column in batch], rechunk=len(batch) > 1)

    def _convert(self, columns: list[int]) -> None:
        for column in columns:
            series = self.cells.columns[column]
            if series.dtype.is_temporal():
                series = series.cast(pl.Datetime("us")).cast(pl.Int64) / 86_400e6
            values = (series if series.dtype == pl.Float64 else series.cast(pl.Float64)).to_numpy(writable=True)
            values[infinite := np.isinf(values)] = np.nan
            self.parsed[column] = Parsed(values, infinite, np.zeros(self.rows, bool))

    def read_numbers(self, monitor: Monitor) -> None:
        typed = [i for i, column in enumerate(self.cells.columns) if column.dtype != pl.String]
        list(in_order(self._convert, self._batches(typed), blas=False))
        batches = self._batches([i for i, column in enumerate(self.cells.columns) if column.dtype == pl.String])
        answers = in_order(lambda batch: parse_numbers(self._stacked(batch), self.reading.missing), batches, blas=False)
        for done, (batch, whole) in enumerate(zip(batches, answers, strict=True)):
            monitor.progress(0.5 + 0.5 * done / len(batches), "Reading the columns")
            for column, part in zip(batch, spans(len(whole.values), self.rows), strict=True):
                self.parsed[column] = Parsed(whole.values[part], whole.stray[part], whole.comma[part])

    def finish(self, column: int) -> None:
        series, wanted = self.cells.columns[column], self.reading.kinds.get(self.names[column])
        if series.dtype != pl.String:
            wanted = wanted or ("date" if series.dtype.is_temporal() else "number")
        parsed = self.parsed[column]
        strays = int(np.count_nonzero(parsed.stray))
        if wanted in NUMERIC and (wanted == "number" or not strays):
            return self._keep_numbers(column, wanted)
        if wanted is None and (not strays or self._mostly_numbers(column, strays)):
            return self._keep_numbers(column, "number")
        text = series.cast(pl.String).str.strip_chars()
        if wanted == "date" or (wanted is None and self._mostly_dates(text.filter(parsed.stray))):
            readings = parse_dates(text)
            if wanted or any(np.count_nonzero(~np.isnan(days)) > strays / 2 for days in readings.values()):
                self.kinds[column], self.date_readings[column] = "date", readings
                return None
        return self._keep_text(column, text, wanted)

    def _mostly_numbers(self, column: int, strays: int) -> bool:
        values = self.parsed[column].values
        numbers = values[~np.isnan(values)]
        if strays >= max(5, len(numbers) / 4) and self.cells.columns[column].n_unique() <= 10:
            return False  # a scale such as 2, 3, 4, "5 or more"
        return len(numbers) > strays or len(numbers) == strays == 1

    @staticmethod
    def _mostly_dates(text: pl.Series) -> bool:
        sample = text.gather_every(max(1, len(text) // 200))
        return bool(sample.str.contains(DATE_START).sum() > len(sample) / 2)

    def _keep_numbers(self, column: int, kind: str) -> None:
        self.kinds[column], self.values[column] = kind, self.parsed[column].values
        self._report(column, self.parsed[column].stray, "a number")

    def _keep_text(self, column: int, text: pl.Series, wanted: str | None) -> None:
        text = text.set(
            text.str.to_lowercase().is_in([*MISSING_TEXT, *map(str.lower, self.reading.missing)]).fill_null(False), None
        )
        if (distinct := text.drop_nulls().n_unique()) <= 4 * MOST_LEVELS:
            text = self._one_case(column, text)
            distinct = text.drop_nulls().n_unique()
        few = distinct <= min(MOST_LEVELS, max(2, (self.rows - text.null_count()) / 2))
        self.kinds[column], self.values[column] = wanted or ("category" if few else "text"), text
        sample = text.drop_nulls().head(200)
        if (
            not (wanted or few)
            and sample.str.contains(r"^[<>~≈]?\s?[-+]?[\d.,]+\s?[^\d\s]{0,6}$").sum() > len(sample) / 2
        ):
            row = int(self.parsed[column].stray.argmax())
            example = f"“{shortened(text[row])}” in {self._place(row)}"
            self.notes.append(
                Note("column left out", f"“{self.names[column]}” is read as text because of cells such as {example}.")
            )

    def _one_case(self, column: int, text: pl.Series) -> pl.Series:
        """Male, male and MALE are one category. Short codes, such as the genotypes Aa and aa, are not."""
        commonest: dict[str, str] = {}
        changes = {}
        for level, _ in sorted(
            text.drop_nulls().rename("level").value_counts().rows(), key=lambda row: (-row[1], row[0])
        ):
            if len(level) > 2 and commonest.setdefault(folded(level), level) != level:
                changes[level] = commonest[folded(level)]
        if not changes:
            return text
        old, new = next(iter(changes.items()))
        self.notes.append(Note("respelled", f"In “{self.names[column]}”, “{old}” is taken to mean “{new}”."))
        return text.replace(changes)

    def _place(self, row: int) -> str:
        lines = self.cells.lines
        where = "" if lines is None else f" ({'sheet row' if self.cells.sheets else 'line'} {lines[row]})"
        return f"row {row + 1 + self.cells.rows_skipped}{where}"

    def _report(self, column: int, stray: Flags, what: str) -> None:
        if stray.any():
            rows = np.flatnonzero(stray).tolist()
            listed = ", ".join(
                f"“{shortened(str(self.cells.columns[column][row]))}” in {self._place(row)}" for row in rows[:3]
            )
            more = f" and {counted(len(rows) - 3, 'other cell')}" if len(rows) > 3 else ""
            outcome = f"not {what}" if self.cells.strict else f"not {what} and so counted as missing"
            self.notes.append(Note("unreadable", f"In “{self.names[column]}”, {outcome}: {listed}{more}."))

    def settle_decimal_mark(self) -> None:
        """1,234 follows the other numbers of its column, or else those of the file."""
        numeric = [
            i for i, kind in enumerate(self.kinds) if kind == "number" and self.cells.columns[i].dtype == pl.String
        ]
        may_group_by_points = self.reading.separator == "semicolon" or self.reading.decimal == "comma"
        may_group_by_points |= self.cells.decimal_seen == "comma"
        if not may_group_by_points and not any(self.parsed[column].comma.any() for column in numeric):
            self.reading = replace(self.reading, decimal="point")
            return
        doubts: dict[int, Flags] = {}
        evidence: dict[int, set[str]] = {}

        def examine(batch: list[int]) -> None:
            values, comma = (
                np.concatenate([getattr(self.parsed[i], name) for i in batch]) for name in ("values", "comma")
            )
            doubtful, point = marks(self._stacked(batch), values, comma)
            for column, part in zip(batch, spans(len(values), self.rows), strict=True):
                shown = {"point": point[part], "comma": comma[part] & ~doubtful[part]}
                evidence[column] = {mark for mark, cells in shown.items() if cells.any()}
                doubts[column] = doubtful[part]

        list(in_order(examine, self._batches(numeric), blas=False))
        in_file = set().union(*evidence.values(), filter(None, [self.cells.decimal_seen]))
        unsettled = []
        for column in (column for column in numeric if doubts[column].any()):
            parsed, doubtful = self.parsed[column], doubts[column]
            options = {self.reading.decimal} if self.reading.decimal else evidence[column] or in_file
            if options != {"comma"} and not parsed.comma[doubtful].any() and (options or not may_group_by_points):
                continue
            if len(options) == 1:
                thousands = doubtful & (parsed.comma != (options == {"comma"}))
                parsed.values[thousands] = np.rint(parsed.values[thousands] * 1000)
            else:
                unsettled.append(column)
        if unsettled:
            column = unsettled[0]
            row = int(doubts[column].argmax())
            cell, small = self.cells.columns[column][row].strip(), self.parsed[column].values[row]
            point, comma = (small * 1000, small) if "," in cell else (small, small * 1000)
            text = (
                f"“{cell}” in “{self.names[column]}”, {self._place(row)}, is ambiguous: "
                "is the decimal mark a point or a comma?"
            )
            answers = {f"Point: it is {point:.7g}": "point", f"Comma: it is {comma:.7g}": "comma"}
            self.questions.append(Question(text, "decimal", answers, tuple(unsettled)))
        elif len(in_file) == 1:
            self.reading = replace(self.reading, decimal=self.reading.decimal or in_file.pop())

    def settle_date_order(self) -> None:
        """03/04/2026 follows the other dates of its column, or else those of the file."""
        evidence = {}
        for column, readings in self.date_readings.items():
            day, month = (~np.isnan(days) for days in readings.values())
            dotted = (
                self.cells.columns[column].str.contains(r"^\s*\d\d?\. ?\d\d?\.").any()
            )  # nobody writes month.day.year
            shown = {
                "day-first": (day & ~month).any() or (dotted and not (month & ~day).any()),
                "month-first": (month & ~day).any(),
            }
            evidence[column] = {order for order, found in shown.items() if found}
        in_file = set().union(*evidence.values())
        for column, readings in self.date_readings.items():
            options = {self.reading.dates} if self.reading.dates else evidence[column] or in_file
            self.values[column] = days = readings[min(options, default="day-first")]
            differing = np.flatnonzero(np.abs(readings["day-first"] - readings["month-first"]) > 0)
            text = self.cells.columns[column].str.strip_chars()
            if len(options) != 1 and len(differing):
                row = int(differing[0])
                question = (
                    f"“{text[row]}” in “{self.names[column]}”, {self._place(row)}, is "
                    "ambiguous: is the day or the month first?"
                )
                self.questions.append(
                    Question(question, "dates", {"Day first": "day-first", "Month first": "month-first"}, (column,))
                )
            written = (
                ~text.str.to_lowercase().is_in([*MISSING_NUMBER, *self.reading.missing]).fill_null(True).to_numpy()
            )
            self._report(column, np.isnan(days) & written, "a date")
        if len(in_file) == 1:
            self.reading = replace(self.reading, dates=self.reading.dates or in_file.pop())

    def apply_missing_codes(self) -> None:
        if self.reading.missing:
            codes = parse_numbers(pl.Series(self.reading.missing), ()).values
            for values, kind in zip(self.values, self.kinds, strict=True):
                if kind == "number":
                    values[np.isin(values, codes)] = np.nan
