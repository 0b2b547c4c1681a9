"""Times of day and durations, as hours."""

import re

import numpy as np
import polars as pl

from krr_gui.core.types import Floats

HOURS = "h:mm:ss"
MINUTES = "m:ss"  # their units; 13:48 is 13.8 in either
_AMOUNT = r"(\d+(?:[.,]\d+)?)"
_CLOCK = (
    r"(?i)^(-)?(?:(\d+) ?d(?:ays?)?,? )?(\d+):([0-5]\d(?:[.,]\d+)?)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?$"
)
_DOTTED = r"^([012]?\d)\.([0-5]\d)\.([0-5]\d)$"
_FRENCH = r"^([012]?\d) ?h ?([0-5]\d)$"
_PRIMED = r"^(\d+)['′] ?([0-5]\d)(?:[\"″]|'')$"  # 8h30, and 3'45"
_SPELLED = (
    rf"(?i)^(?:PT?)?(?:{_AMOUNT} ?d(?:ays?)?,? ?T?)?(?:{_AMOUNT} ?h(?:ours?|rs?)?,? ?)?"
    rf"(?:{_AMOUNT} ?m(?:inutes?|ins?)?,? ?)?(?:{_AMOUNT} ?s(?:econds?|ecs?)?)?$"
)
DURATION = (
    rf"{_CLOCK}|{_DOTTED}|{_FRENCH}|{_PRIMED}|^PT\d|"
    r"^\d+ ?[dhm][a-z]*,? ?\d+ ?[hms][a-z]*(?:,? ?\d+ ?s[a-z]*)?$|^\d\d? ?[ap]m$"
)


def looks_like_duration(cell: str) -> bool:
    return re.match(DURATION, cell) is not None


def _amounts(cells: pl.Series) -> Floats:
    return cells.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()


def parse_durations(cells: pl.Series, unit: str | None = None) -> tuple[Floats, str]:
    """The values, with NaN where a cell is no duration, and their unit.

    Two fields are hours and minutes, unless the unit is MINUTES or the column is like 59:30 beside 1:02:10.
    """
    cells = cells.str.replace(_DOTTED, "${1}:${2}:${3}").str.replace(r"(?i)^(\d\d?) ?([ap]m)$", "${1}:00 ${2}")
    cells = cells.str.replace(_FRENCH, "${1}:${2}").str.replace(_PRIMED, "${1}m ${2}s")
    sign, *fields, half = cells.str.extract_groups(_CLOCK).struct.unnest().get_columns()
    days, first, second, third = map(_amounts, fields)
    noon = np.where(half.str.to_lowercase().fill_null("") == "p", 12, 0)
    first = np.where(half.is_null(), first, first % 12 + noon)
    hours = 24 * np.nan_to_num(days) + first + second / 60 + np.nan_to_num(third) / 3600
    hours *= np.where(sign.is_null(), 1, -1)
    short = np.isnan(third) & ~np.isnan(first)
    if unit not in (HOURS, MINUTES):
        laps = (second[short] % 1 > 0).any() or ((first[short] >= 24).any() and not np.isnan(third).all())
        unit = MINUTES if laps else HOURS
    parts = np.array([_amounts(part) for part in cells.str.extract_groups(_SPELLED).struct.unnest().get_columns()])
    spelled = ~np.isnan(parts).all(axis=0)
    hours[spelled] = np.array([24, 1, 1 / 60, 1 / 3600]) @ np.nan_to_num(parts[:, spelled])
    return np.where(short | (unit == HOURS), hours, 60 * hours), unit
