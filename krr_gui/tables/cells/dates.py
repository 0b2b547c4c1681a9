"""Dates as people write them, as days since 1970."""

import datetime
import re

import numpy as np
import polars as pl

from krr_gui.core.types import Floats, Indices

_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_FOREIGN_MONTHS = {
    "ENE": "JAN", "FÉV": "FEB", "MÄR": "MAR", "MRZ": "MAR", "AVR": "APR", "ABR": "APR", "MAI": "MAY", "JUIN": "JUN",
    "JUIL": "JUL", "AOÛ": "AUG", "AGO": "AUG", "OKT": "OCT", "DEZ": "DEC", "DÉC": "DEC", "DIC": "DEC",
}  # fmt: skip
_ANY_MONTH = f"{_MONTH}|fév|mär|avr|juin|juil|aoû|okt|dez|déc"  # those that begin no common word
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
DATE_START = (
    rf"(?i)^(?:{_WEEKDAY})?(?:\d{{1,4}}[-/.] ?\d{{1,2}}[-/.] ?\d{{1,4}}|\d{{4}}[-/]\d\d?$|\d\d?/\d{{4}}$"
    rf"|\d{{8}}[T _]\d\d|\d{{1,4}}(?:st|nd|rd|th|\.)?[- /]?(?:{_ANY_MONTH})|(?:{_ANY_MONTH})[a-z]*\.?[-/ ']*\d"
    r"|\d{4}[-/:. ]?(?:Q[1-4]|[MW]\d\d?)$|(?:Q[1-4]|[1-4]Q)[-/ ']*(?:\d\d){1,2}$)"
)
# Each rewrites one spelling towards dashes between the parts of the date, and one space before the time.
_REWRITES = (
    (rf"(?i)^{_WEEKDAY}", ""),
    (rf"({_MONTH.upper()})[A-Z]*\.?", "${1}"),
    (r"^([A-Z]{3}) +(\d\d?) (\d\d:\d\d:\d\d) (\d{4})$", "${2}-${1}-${4} ${3}"),  # as C's ctime writes it
    (r"(\d)(?:ST|ND|RD|TH)\b", "${1}"),
    (r"^(\d{4})(\d\d)(\d\d)[T _]?(\d\d):?(\d\d):?(\d\d)", "${1}-${2}-${3} ${4}:${5}:${6}"),
    (r"^(\d{4})(\d\d)(\d\d)[T _]?(\d\d):?(\d\d)$", "${1}-${2}-${3} ${4}:${5}"),
    (r"^(\d{4})(\d\d)(\d\d)$", "${1}-${2}-${3}"),
    (r"^(\d{4})(?:[-/:. ]?M|[-/])(\d\d?)$", "${1}-${2}-01"),
    (r"^(\d\d?)[-/](\d{4})$", "${2}-${1}-01"),
    (r"^(\d{4})[-/ ]?([A-Z]{3})$", "01-${2}-${1}"),
    (r"^([A-Z]{3})[-/ ']*(\d\d|\d{4})$", "01-${1}-${2}"),
    (r"^(\d{4})-?W(\d\d?)$", "${1}W${2}-1"),
    (r"^(\d+|[A-Z]{3})[-/. ]+(\d+|[A-Z]{3})[-/., ]+(\d+)", "${1}-${2}-${3}"),
    (r"(\d)(?:T|,? +(?:AT )?|:)(\d\d?:\d\d:)", "${1} ${2}"),
    (r"(\d)(?:T|,? +(?:AT )?)(\d\d?:)", "${1} ${2}"),
    (r"(\d) *([AP])\.?M\.?$", "${1} ${2}M"),
)
_ZONE = r"^(.*?\d(?::\d\d)+(?:[.,]\d+)?(?: ?[AP]M)?) ?([A-Z]{3,4}|Z)? ?(?:([-+])(\d\d?):?(\d\d)?)?$"
_ZONE_HOURS = {
    "Z": 0.0, "UTC": 0, "GMT": 0, "WET": 0, "BST": 1, "WEST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2,
    "EEST": 3, "MSK": 3, "IST": 5.5, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12,
    "NZDT": 13, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
}  # fmt: skip
_PLAIN = ("%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%b-%d-%y", "%d%b%Y", "%d%b%y", "%Y-%b-%d", "%GW%V-%u")
_ORDERS = {"day-first": ("%d-%m-%Y", "%d-%m-%y"), "month-first": ("%m-%d-%Y", "%m-%d-%y")}
_TIMES = ("", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S%.f %p")
_YEAR = 365.25


def looks_like_date(cell: str) -> bool:
    return re.match(DATE_START, cell) is not None


def compact_dates(values: Floats, months: bool = False) -> Floats | None:
    """Numbers such as 19580329, or with `months` 195803, if every one that is known is a date."""
    full = values * 100 + 1 if months else values
    if not 18_000_101 <= np.fmin.reduce(full) <= np.fmax.reduce(full) <= 21_001_231 or (full % 1 > 0).any():
        return None
    days = _days(pl.Series(full, nan_to_null=True).cast(pl.Int64).cast(pl.String), "%Y%m%d")
    return days if (np.isnan(days) == np.isnan(values)).all() else None


def are_days_without_a_year(cells: pl.Series) -> bool:
    """Jan-19 is a month, unless the number is what moves from row to row, as in Jan-19, Jan-20, Jan-21."""
    parts = cells.drop_nulls().unique(maintain_order=True).str.extract_groups(r"^([A-Za-z]+)[-/ ](\d\d)$").struct
    months = parts[0]
    numbers = parts[1].cast(pl.Int64).to_numpy()
    return (
        not months.has_nulls()
        and 1 < months.n_unique() <= 1 + months.rle().len() < len(months) / 4
        and numbers.max() <= 31
        and np.ptp(numbers) > 20
    )


def parse_dates(cells: pl.Series, middle: float | None = None) -> dict[str, Floats]:
    """The cells read in each order of day and month, with NaN where they cannot be. Zoned times become UTC.

    A two-digit year is the one nearest to the day `middle`, or else the latest that is not in the future.
    """
    spelled, hours_ahead = _without_zones(cells.str.to_uppercase().str.replace_many(_FOREIGN_MONTHS))
    # One cell of each shape, and a few more, tell which rewrites and patterns are worth trying on them all.
    shapes = spelled.str.replace_all(r"\d", "0").str.replace_all("[A-Z]{3,}", "A").arg_unique().head(200).to_numpy()
    some = np.append(shapes, np.arange(0, len(cells), max(1, len(cells) // 100)))
    spelled = _quarters_as_months(spelled) if spelled.gather(some).str.contains("Q").any() else spelled
    for old, new in _REWRITES:
        spelled = spelled.str.replace(old, new) if spelled.gather(some).str.contains(old).any() else spelled
    return {
        order: _read(spelled, some, (*_PLAIN, *patterns), middle) - hours_ahead / 24
        for order, patterns in _ORDERS.items()
    }


def _without_zones(cells: pl.Series) -> tuple[pl.Series, Floats]:
    if not cells.str.contains(r":\d\d.*(?:[-+]\d|[TCZK]$)").any():
        return cells, np.zeros(len(cells))
    moment, name, sign, hours, minutes = cells.str.extract_groups(_ZONE).struct.unnest().get_columns()
    named = name.fill_null("Z").replace_strict(_ZONE_HOURS, default=np.nan, return_dtype=pl.Float64)
    offset = hours.cast(pl.Float64).fill_null(0) + minutes.cast(pl.Float64).fill_null(0) / 60
    signs = np.where(sign.fill_null("+") == "-", -1, 1)
    return moment.zip_with(moment.is_not_null(), cells), named.to_numpy() + signs * offset.to_numpy()


def _quarters_as_months(cells: pl.Series) -> pl.Series:
    cells = cells.str.replace(r"^([1-4])Q", "Q${1} ").str.replace(r"^(\d{4})[-/:. ]?(Q\d)$", "${2} ${1}")
    cells = cells.str.replace(r"^(Q\d)[-/ ']*(\d+)$", "01-${1}-${2}")
    return cells.str.replace_many({"Q1": "JAN", "Q2": "APR", "Q3": "JUL", "Q4": "OCT"})


def _read(spelled: pl.Series, some: Indices, dates: tuple[str, ...], middle: float | None) -> Floats:
    days = np.full(len(spelled), np.nan)
    sample = spelled.gather(some)
    short = np.zeros(len(spelled), bool)
    for pattern in (date + time for date in dates for time in (_TIMES if sample.str.contains(":").any() else [""])):
        todo = np.flatnonzero(np.isnan(days))
        if len(todo) and not np.isnan(_days(sample, pattern)).all():
            days[todo] = _days(spelled.gather(todo), pattern)
            short[todo] = "%y" in pattern
    short &= ~np.isnan(days)
    if short.any():
        days[short] = _in_their_century(days[short], middle)
    return days


def _days(cells: pl.Series, pattern: str) -> Floats:
    moments = cells.str.to_datetime(pattern, strict=False, time_unit="us", cache=False)
    days = moments.cast(pl.Int64).to_numpy() / 86_400e6
    return np.where(days > -354_000, days, np.nan)  # %Y would take "26" for a year before 1000


def _in_their_century(days: Floats, middle: float | None) -> Floats:
    if middle is not None:
        latest = middle + 50 * _YEAR
    else:
        latest = (datetime.date.today() - datetime.date(1970, 1, 1)).days + 1.0
        ahead = np.sort(days[days > latest - 1.1 * _YEAR])
        run = np.split(ahead, np.flatnonzero(np.diff(ahead) > 1.1 * _YEAR) + 1)[0]
        if len(run) and run[0] < latest + _YEAR and run[-1] < latest + 15 * _YEAR:  # a record that runs on past today
            latest = max(latest, float(run[-1]))
    centuries = np.floor((latest - days) / (100 * _YEAR)).astype(int)
    moments = pl.Series(np.rint(days * 86_400e6).astype(np.int64)).cast(pl.Datetime("us"))
    moved = moments.dt.offset_by(pl.Series(100 * centuries).cast(pl.String) + "y")
    return np.asarray(moved.cast(pl.Int64).to_numpy() / 86_400e6)
