"""Numbers with more in their cell: a unit, an uncertainty, or a detection limit."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from krr_gui.core.types import Flags, Floats
from krr_gui.tables.cells.durations import HOURS, MINUTES

_NUMBER = r"[-+−]?(?:\d{1,3}(?:[ '\u00a0\u202f]\d{3})+|\d|[.,]\d)[\d.,]*(?:[eE][-+]?\d+)?(?: ?%)?"
_SPREAD = rf"\s*(?:±|\+/?-)\s*{_NUMBER}|\s*\(±?\s?[\d.,]+\)"
_UNIT = r"""(?:[A-Za-z°µμΩÅ‰℃℉"'][A-Za-z°µμΩ]*[²³]?)(?:[ ·*/^.-]{1,2}[A-Za-z°µμΩ\d]{1,3}[²³]?|[23]|\.)*"""
QUANTITY = rf"^([<>≤≥~≈]=?)?\s*({_NUMBER})(?:{_SPREAD})?\s*({_UNIT})?(?:(?:{_SPREAD})\s*(?:{_UNIT})?)?$"
_PREFIXES = {"": 0, "G": 9, "M": 6, "k": 3, "h": 2, "d": -1, "c": -2, "m": -3, "µ": -6, "μ": -6, "u": -6, "n": -9}
_FAMILIES = (
    {"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, MINUTES: 60, "h": 3600, "hr": 3600,
     "hour": 3600, HOURS: 3600, "d": 86_400, "day": 86_400, "week": 604_800, "month": 2_629_800, "year": 31_557_600},
    {"g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1e-3, "cm": 0.01, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"k": 1e3, "K": 1e3, "M": 1e6},
)  # fmt: skip


def looks_like_quantity(cell: str) -> bool:
    return re.match(QUANTITY, cell) is not None


def _singular(unit: str) -> str:
    return re.sub(r"(?<=[a-z]{2})s$", "", unit.removesuffix(".")) if ":" not in unit else unit


def conversion(unit: str, wanted: str) -> float:
    """How many of the wanted unit make one of the other, or NaN if that is not known."""
    unit = _singular(unit)
    wanted = _singular(wanted)
    for family in _FAMILIES:
        if unit in family and wanted in family:
            return family[unit] / family[wanted]
    for prefix, power in _PREFIXES.items():
        base = unit.removeprefix(prefix)
        other = wanted.removesuffix(base)
        if base and prefix + base == unit and other + base == wanted and other in _PREFIXES:
            exponent = {"m2": 2, "m²": 2, "m3": 3, "m³": 3}.get(base, 1)
            return float(10.0 ** (exponent * (power - _PREFIXES[other])))
    return 1.0 if unit.casefold() == wanted.casefold() else np.nan


@dataclass(frozen=True, eq=False)
class Quantities:
    bare: pl.Series  # each cell's number alone, or the whole cell if it has none that can be used
    factors: Floats  # to the column's unit, and to half of a detection limit
    unit: str
    converted: Flags
    below: Flags
    above: Flags


def split_quantities(cells: pl.Series, unit: str | None = None) -> Quantities:
    """In `unit`, or else in the commonest. One that fewer than half the cells have is a stray's suffix, not a unit."""
    signs, numbers, units = cells.str.extract_groups(QUANTITY).struct.unnest().get_columns()
    counts = units.drop_nulls().rename("unit").value_counts().sort("count", "unit", descending=True)
    if unit is None:
        unit = counts["unit"][0] if 2 * counts["count"].sum() >= numbers.is_not_null().sum() > 0 else ""
    ratios = {other: conversion(other, unit) for other in counts["unit"].head(100)}
    ratios[""] = np.nan if unit in _FAMILIES[-1] and len(ratios) > 1 else 1.0  # 900 beside 1.2k and 3M is not 900k
    factors = units.fill_null("").replace_strict(ratios, default=np.nan, return_dtype=pl.Float64).to_numpy()
    usable = numbers.is_not_null().to_numpy() & ~np.isnan(factors)
    below, above = (signs.str.contains(sign).fill_null(False).to_numpy() & usable for sign in ("[<≤]", "[>≥]"))
    return Quantities(
        bare=numbers.zip_with(pl.Series(usable), cells),
        factors=np.where(usable, factors, 1) * np.where(below, 0.5, 1),
        unit=unit,
        converted=usable & (factors != 1),
        below=below,
        above=above,
    )
