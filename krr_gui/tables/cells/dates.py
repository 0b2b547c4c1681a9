"""Dates as people write them, as days since 1970."""

import re

import numpy as np
import polars as pl

from krr_gui.core.types import Floats

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE_START = (
    rf"(?i)^(?:\d{{1,4}}[-/.] ?\d{{1,2}}[-/.] ?\d{{1,4}}|\d{{4}}-\d\d$|\d{{1,2}}\.?[- /]?{_MONTH}|{_MONTH}\.?[ -]\d)"
)
_PLAIN = ("%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%d%b%Y")
_ORDERS = {"day-first": ("%d-%m-%Y", "%d-%m-%y"), "month-first": ("%m-%d-%Y", "%m-%d-%y")}
_TIMES = ("", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S%.f%#z", " %H:%M%#z")


def looks_like_date(cell: str) -> bool:
    return re.match(DATE_START, cell) is not None


def _one_spelling(cells: pl.Series) -> pl.Series:
    """Dashes between the parts of the date, three-letter months, and one space before the time."""
    cells = cells.str.replace(r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?", "${1}")
    cells = cells.str.replace(r"^(\d{4}-\d\d)$", "${1}-01").str.replace(r"^([A-Za-z]{3})[ -](\d{4})$", "01-${1}-${2}")
    cells = cells.str.replace(
        r"^(\d+|[A-Za-z]{3})[-/. ]+(\d+|[A-Za-z]{3})(?:st|nd|rd|th)?[-/., ]+(\d+)", "${1}-${2}-${3}"
    )
    return cells.str.replace(r"(\d)(?:T|,? +)(\d\d?:)", "${1} ${2}").str.replace(r" ?(?:Z|UTC)$", "")


def _days(cells: pl.Series, pattern: str) -> Floats:
    moments = cells.str.to_datetime(pattern, strict=False, time_unit="us", cache=False)
    days = moments.cast(pl.Int64).to_numpy() / 86_400e6
    return np.where(days > -354_000, days, np.nan)  # %Y would take "26" for a year before 1000


def parse_dates(cells: pl.Series) -> dict[str, Floats]:
    """The cells read in each order of day and month, with NaN where they cannot be."""
    spelled = _one_spelling(cells)
    # One cell of each shape, and both ends, tell which patterns are worth trying on them all.
    shapes = spelled.str.replace_all(r"\d", "0").arg_unique().head(50)
    sample = pl.concat([spelled.gather(shapes), spelled.gather_every(max(1, len(cells) // 100))])
    readings = {}
    for order, patterns in _ORDERS.items():
        days = np.full(len(cells), np.nan)
        for pattern in (date + time for date in (*_PLAIN, *patterns) for time in _TIMES):
            todo = np.flatnonzero(np.isnan(days))
            if len(todo) and not np.isnan(_days(sample, pattern)).all():
                days[todo] = _days(spelled.gather(todo), pattern)
        readings[order] = days
    return readings
