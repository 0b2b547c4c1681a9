"""From cells to typed columns. What cannot be read is reported, and what could be read two ways is asked."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import in_order, spans
from krr_gui.core.scaling.spelling import Spelling
from krr_gui.core.types import KrrError
from krr_gui.tables.cells import codes
from krr_gui.tables.cells.categories import keep_as_text
from krr_gui.tables.cells.column import Column
from krr_gui.tables.cells.conventions import MARKS, ORDERS, Conventions
from krr_gui.tables.cells.dates import DATE_START, are_days_without_a_year, compact_dates, parse_dates
from krr_gui.tables.cells.durations import DURATION, HOURS, parse_durations
from krr_gui.tables.cells.numbers import BATCH_CELLS, Parsed, parse_numbers
from krr_gui.tables.cells.units import QUANTITY, conversion, split_quantities
from krr_gui.tables.table import Cells, Table, unique_names

_TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_MONTH_NAME = re.compile(r"(?i).*(date|month|period|yyyymm).*|ym")


def type_columns(name: str, cells: Cells, monitor: Monitor, keep_text: bool = False) -> Table:
    reading = cells.reading
    usual = cells.reading.usual or Spelling()
    given = cells.header or [*reading.names, *[""] * len(cells.columns)][: len(cells.columns)]
    original = unique_names(given)
    names = unique_names([reading.renamed.get(each, each) for each in original])
    parsed = _parse_all(cells, monitor)
    columns = [Column(cells, index, each, parsed[index], cells.columns[index]) for index, each in enumerate(names)]
    for column in columns:
        monitor.check()
        _find_kind(column, reading.kinds.get(column.name), usual)
    conventions = Conventions(cells)
    conventions.settle_decimal_mark(columns)
    conventions.settle_date_order(columns)
    numeric = [column for column in columns if column.kind == "number"]
    _finish_numbers(numeric, usual, reading.missing)
    found, notes, questions = ({}, [], []) if cells.literal else codes.find_missing_codes(numeric, reading)
    if not cells.literal:
        codes.point_out_slips(numeric)
    notes += [note for column in columns for note in column.notes]
    if cells.strict and (unreadable := [note for note in notes if note.kind == "unreadable"]):
        raise KrrError(unreadable[0].text)
    dated = [column for column in columns if column.kind == "date" and not np.isnan(column.values).all()]
    spelling = Spelling(
        decimal=conventions.settled(reading.decimal, MARKS),
        dates=conventions.settled(reading.dates, ORDERS),
        missing=reading.missing,
        codes=found,
        units={column.name: column.unit for column in numeric if column.unit},
        middles={column.name: float(np.nanmin(column.values) + np.nanmax(column.values)) / 2 for column in dated},
        aliases={new: old for new, old in zip(names, original, strict=True) if new != old},
    )
    return Table(
        name,
        names,
        tuple(column.kind for column in columns),
        tuple(column.values if column.text is None else column.text for column in columns),
        replace(
            reading,
            header=cells.header is not None,
            decimal=spelling.decimal,
            dates=spelling.dates,
            evidence=conventions.evidence,
        ),
        sheets=cells.sheets,
        notes=(*cells.notes, *notes),
        questions=(*cells.questions, *conventions.questions, *questions),
        spelling=spelling,
        cells=cells if keep_text else None,
    )


def _parse_all(cells: Cells, monitor: Monitor) -> dict[int, Parsed]:
    """Columns are stacked end to end, so that thousands of short ones cost no more than a few long ones."""
    rows = len(cells.columns[0])

    def parse(batch: list[int]) -> list[Parsed]:
        series = [cells.columns[index] for index in batch]
        if series[0].dtype != pl.String:
            return [_from_dtype(each) for each in series]
        whole = parse_numbers(pl.concat(series, rechunk=len(series) > 1), cells.reading.missing)
        return [Parsed(whole.values[at], whole.stray[at], whole.comma[at]) for at in spans(len(whole.values), rows)]

    batches = []
    parsed = dict[int, Parsed]()
    for is_text in (False, True):
        alike = [index for index, series in enumerate(cells.columns) if (series.dtype == pl.String) == is_text]
        batches += [alike[part] for part in spans(len(alike), BATCH_CELLS // rows)]
    for done, (batch, answers) in enumerate(zip(batches, in_order(parse, batches, blas=False), strict=True)):
        monitor.progress(0.5 + 0.5 * done / len(batches), "Reading the columns")
        parsed.update(zip(batch, answers, strict=True))
    return parsed


def _from_dtype(series: pl.Series) -> Parsed:
    """Dates and durations become days, and times of day hours."""
    if series.dtype == pl.Time:
        series = series.cast(pl.Int64) / 3600e9
    elif series.dtype == pl.Duration:
        series = series.dt.total_microseconds() / 86_400e6
    elif series.dtype.is_temporal():
        series = (series.cast(pl.Datetime("us")) if series.dtype == pl.Date else series).dt.epoch("us") / 86_400e6
    values = (series if series.dtype == pl.Float64 else series.cast(pl.Float64)).to_numpy(writable=True)
    values[infinite := np.isinf(values)] = np.nan
    return Parsed(values, infinite, np.zeros(len(values), bool))


def _find_kind(column: Column, wanted: str | None, usual: Spelling) -> None:
    series = column.series
    unit = usual.units.get(column.name)
    if wanted in ("category", "text"):
        text = series.cast(pl.String)
        text = text.str.strip_suffix(".0") if series.dtype.is_float() else text.str.strip_chars()
        return keep_as_text(column, text, wanted)
    if series.dtype == pl.String and wanted is None and _are_bands(series):
        return keep_as_text(column, series.str.strip_chars(), None)
    if series.dtype == pl.String and column.parsed.stray.any():
        return _from_words(column, series.str.strip_chars(), wanted, usual)
    if series.dtype in (pl.Duration, pl.Time):
        column.unit = "d" if series.dtype == pl.Duration else HOURS
        if unit and (factor := conversion(column.unit, unit)) > 0:
            column.unit = unit
            column.parsed.values = column.values * factor
    elif series.dtype.is_temporal():
        column.kind = wanted or "date"
    elif wanted == "date" or (wanted is None and 180_001 <= column.values[0] <= 21_001_231):
        days = compact_dates(column.values)
        if days is None and (wanted or _MONTH_NAME.fullmatch(column.name)):
            days = compact_dates(column.values, months=True)
        if wanted or days is not None:
            column.kind = "date"
            column.parsed.values = column.values if days is None else days
    return column.report_unreadable(column.parsed.stray, "a number")


def _are_bands(text: pl.Series) -> bool:
    """Such as the ages 50-, 55- and 60+, where the sign is no accountant's minus."""
    band = r"^\s*\d+[-+]\s*$"
    return re.match(band, text[0] or "") is not None and text.str.contains(band).all()


def _from_words(column: Column, text: pl.Series, wanted: str | None, usual: Spelling) -> None:
    """A column in which some cells are neither bare numbers nor missing."""
    strays = text.filter(column.parsed.stray)
    unit = usual.units.get(column.name)
    sample = strays.gather_every(1 + len(strays) // 200)
    outnumbered = len(strays) < np.count_nonzero(~np.isnan(column.values))

    def mostly(pattern: str) -> bool:
        return not outnumbered and 2 * sample.str.contains(pattern).sum() > len(sample)

    if wanted == "date" or (wanted is None and mostly(DATE_START) and not are_days_without_a_year(strays)):
        readings = parse_dates(text, usual.middles.get(column.name))
        read = max(np.count_nonzero(~np.isnan(days)) for days in readings.values())
        if wanted or read > (0.9 if mostly(DURATION) else 0.5) * len(strays):
            column.kind = "date"
            column.series = text
            column.date_readings = readings
            return
    if mostly(DURATION) or (wanted and unit and strays.str.contains(DURATION).any()):
        _read_durations(column, text, unit)
    elif (strays if wanted else sample).str.contains(QUANTITY).any():
        _read_quantities(column, text, unit, insist=bool(wanted))
    elif wanted and strays.str.to_lowercase().is_in(list(_TRUTHS)).any():
        column.series = text.str.to_lowercase().replace(_TRUTHS)
        column.parsed = parse_numbers(column.series, column.cells.reading.missing)
    if wanted or _mostly_numbers(column.parsed, text):
        column.report_unreadable(column.parsed.stray, "a number")
        return
    column.notes.clear()
    keep_as_text(column, text, None)
    if column.kind == "text" and (mostly(QUANTITY) or not np.isnan(column.values).all()):
        column.note("column left out", f"cells are text, such as {column.examples(column.parsed.stray, 1)}")


def _mostly_numbers(parsed: Parsed, text: pl.Series) -> bool:
    strays = np.count_nonzero(parsed.stray)
    numbers = np.count_nonzero(~np.isnan(parsed.values))
    if strays >= max(5, numbers / 4) and text.n_unique() <= 10:
        return False  # a scale such as 2, 3, 4, "5 or more"
    return bool(numbers > strays or numbers == strays == 1)


def _read_durations(column: Column, text: pl.Series, unit: str | None) -> None:
    values, own = parse_durations(text, unit)
    factor = conversion(own, unit or own)
    column.unit, values = (unit or own, values * factor) if factor > 0 else (own, values)
    read = ~np.isnan(values)
    column.series = text.set(pl.Series(read), None)
    column.parsed = Parsed(np.where(read, values, column.values), column.parsed.stray & ~read, column.parsed.comma)


def _read_quantities(column: Column, text: pl.Series, unit: str | None, insist: bool) -> None:
    """Unless the column turns out to be a set of classes, such as <50 and >50, or 1st, 2nd and 3rd."""
    text = text.set(text.is_in(column.cells.reading.missing).fill_null(False), None)
    found = split_quantities(text, unit)
    parsed = parse_numbers(found.bare, column.cells.reading.missing)
    exact = parsed.values[~np.isnan(parsed.values) & ~found.below & ~found.above]
    are_classes = (found.below | found.above).any() and len(np.unique(exact)) < 3
    if not insist and (are_classes or (found.unit and parsed.stray.sum() > len(exact) / 5)):
        return
    column.series = found.bare
    column.parsed = parsed
    column.unit = found.unit
    column.factors = found.factors
    as_missing = (*column.cells.reading.missing, *text.filter(found.below).unique().sort().head(100))
    if found.below.any():
        column.note("respelled", f"read as half the limit: {column.examples(found.below, 1)}", missing=as_missing)
    if found.above.any():
        column.note("respelled", f"read as the limit itself: {column.examples(found.above, 1)}")
    if found.converted.any():
        column.note("respelled", f"converted to {found.unit}: {column.examples(found.converted, 1)}")


def _finish_numbers(columns: list[Column], usual: Spelling, missing: tuple[str, ...]) -> None:
    own = parse_numbers(pl.Series(missing, dtype=pl.String), ()).values.tolist()
    for column in columns:
        if known := [*own, *usual.codes.get(column.name, ())]:
            column.values[np.isin(column.values, known)] = np.nan
        if column.factors is not None:
            column.parsed.values *= column.factors
