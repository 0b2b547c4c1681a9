"""Numbers and missing values as people write them."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from krr_gui.core.types import Flags, Floats
from krr_gui.tables.table import MISSING_TEXT

# In a column of text, these could be real categories.
MISSING_NUMBER = (
    *MISSING_TEXT,
    "none",
    "nil",
    "missing",
    "-",
    "--",
    "---",
    "–",
    "—",
    ".",
    "..",
    "*",
    "-nan",
    "n.d.",
    "nd",
)

BATCH_CELLS = 500_000
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK"
_CURRENCY = r"[$€£¥₹]"
_TIMES_TEN = r" ?[×x·*] ?10\^\(?([+\-−]?\d+)\)?$"
_GAP = "[ '’\u00a0\u202f\u2009]"
_GROUPED_POINT = rf"^[+-]?[1-9]\d{{0,2}}(?:(?:,\d{{2,3}})*,\d{{3}}|(?:{_GAP}\d{{3}})+)(?:\.\d*)?$"
_GROUPED_COMMA = rf"^[+-]?[1-9]\d{{0,2}}(?:(?:\.\d{{3}})+|(?:{_GAP}\d{{3}})+)(?:,\d*)?$"
_EITHER_WAY = r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,%]*$"
_LOOKS_NUMERIC = re.compile(
    rf"{_CURRENCY}\s*[-–—]+|[-–—]+\s*{_CURRENCY}|"
    rf"(?:(?:{_CODES}) )?\(?[+\-−–]?{_CURRENCY}?\s*[-(]?"
    rf"(?:\d{{1,3}}(?:(?:[.,]|{_GAP})\d{{3}})+(?:[.,]\d*)?|\d+(?:[.,]\d*)?|[.,]\d+)"
    rf"(?:[eEdD][+\-−]?\d+|{_TIMES_TEN})?\s?(?:%|{_CURRENCY})?[-)]?"
)


def looks_numeric(cell: str) -> bool:
    return _LOOKS_NUMERIC.fullmatch(cell.strip("'")) is not None


@dataclass
class Parsed:
    """`values` takes a lone point or comma as the decimal mark, even where it may separate thousands."""

    values: Floats
    stray: Flags  # neither a number nor missing
    comma: Flags  # written with a decimal comma, or with points between thousands


def _floats(cells: pl.Series) -> Floats:
    return cells.cast(pl.Float64, strict=False).to_numpy(writable=True)


def _undecorated(cells: pl.Series) -> pl.Series:
    plain = cells.str.replace_many(list("−–－＋．０１２３４５６７８９"), list("---+.0123456789"))
    plain = plain.str.replace(rf"^(?:{_CURRENCY}\s*[-—]+|[-—]+\s*{_CURRENCY})$", "0")  # the accountant's zero
    plain = (
        plain.str.strip_chars("'")
        .str.replace(r"^([\d.,]+)-$", "-${1}")
        .str.replace_all(rf"\s*(?:%|{_CURRENCY})\s*", "")
    )
    return plain.str.replace(r"^\((.*)\)$", "-${1}").str.replace(r"(\d)[dD]([+-]\d+)$", "${1}e${2}")


def parse_numbers(cells: pl.Series, missing: tuple[str, ...]) -> Parsed:
    """Each step looks only at the cells that the steps before it could not read."""
    values = _floats(cells)
    parsed = Parsed(values, np.zeros(len(values), bool), np.zeros(len(values), bool))
    todo = np.flatnonzero(~np.isfinite(values) & cells.is_not_null().to_numpy())
    if not len(todo):
        return parsed
    values[todo] = np.nan
    rest = (cells if len(todo) == len(cells) else cells.gather(todo)).str.strip_chars()
    factor = np.ones(len(todo))

    def keep(still: Flags) -> None:
        nonlocal todo, rest, factor
        if not still.all():
            todo = todo[still]
            rest = rest.filter(still)
            factor = factor[still]

    def take(candidates: pl.Series, comma: Flags | bool) -> None:
        found = _floats(candidates)
        read = np.isfinite(found)
        values[todo[read]] = (found / factor)[read]
        parsed.comma[todo[read]] = np.broadcast_to(comma, read.shape)[read]
        keep(~read)

    def take_plain() -> None:
        take(rest.str.replace(",", ".", literal=True), rest.str.contains(",", literal=True).to_numpy())

    take_plain()
    keep(~rest.str.to_lowercase().is_in([*MISSING_NUMBER, *(code.lower() for code in missing)]).to_numpy())
    rest = rest.str.replace(_TIMES_TEN, "e${1}").str.replace(f"^(?:{_CODES}) ", "$$")
    wordy = rest.str.contains("[A-CF-Za-cf-z]").to_numpy()
    parsed.stray[todo[wordy]] = True
    keep(~wordy)
    if len(todo):
        factor = np.where(rest.str.contains("%", literal=True).to_numpy(), 100.0, 1.0)
        rest = _undecorated(rest)
        take_plain()
        take(rest.str.extract(_GROUPED_POINT, 0).str.replace_all(f",|{_GAP}", ""), False)
        take(rest.str.extract(_GROUPED_COMMA, 0).str.replace_all(rf"\.|{_GAP}", "").str.replace(",", "."), True)
        parsed.stray[todo] = True
    return parsed


def marks(cells: pl.Series, values: Floats, comma: Flags) -> tuple[Flags, Flags]:
    """Which cells could be read either way (1,234), and which show that the decimal mark is a point."""
    read = ~np.isnan(values)
    size = np.abs(values)
    with np.errstate(over="ignore", invalid="ignore"):
        thousandths = np.abs(size * 1000 - np.rint(size * 1000)) < 1e-6
    candidates = np.flatnonzero((size >= 1) & (size < 1000) & thousandths)
    doubtful = np.zeros(len(read), bool)
    doubtful[candidates] = cells.gather(candidates).str.contains(_EITHER_WAY).to_numpy()
    others = np.flatnonzero(read & ~doubtful & ~comma)
    point = np.zeros(len(read), bool)
    point[others] = cells.gather(others).str.contains("[.,]").to_numpy()
    return doubtful, point
