"""Columns of text: which cells are missing, which spellings are one category, and whether it is a category at all."""

import polars as pl

from krr_gui.tables.cells.column import Column
from krr_gui.tables.names import folded
from krr_gui.tables.table import MISSING_TEXT, MOST_LEVELS


def keep_as_text(column: Column, text: pl.Series, wanted: str | None) -> None:
    text = _without_missing(column, text)
    if not (column.cells.literal and column.cells.reading.usual) and text.n_unique() <= 4 * MOST_LEVELS:
        text = _one_case(column, text)
    known = text.drop_nulls()
    repeats = known.n_unique() <= 2 or 2 * known.is_duplicated().sum() >= len(known)
    column.kind = wanted or ("category" if repeats else "text")
    column.text = text


def _without_missing(column: Column, text: pl.Series) -> pl.Series:
    reading = column.cells.reading
    words = text.str.to_lowercase().is_in([*MISSING_TEXT, *map(str.lower, reading.missing)]).fill_null(True)
    blank = text.fill_null("") == ""
    missing = words & ~text.is_in(reading.keep).fill_null(False)
    if (written_na := text.filter(missing) == "NA").any():
        are_codes = text.filter(~missing).str.contains("^[A-Z]{2,4}$").all()  # such as EU and APAC
        if blank.any() or are_codes:
            count = f"{written_na.sum():,} times"
            column.note(
                "respelled", f"“NA” ({count}) is taken as missing, not as a category", keep=(*reading.keep, "NA")
            )
    return text.set(missing, None)


def _one_case(column: Column, text: pl.Series) -> pl.Series:
    """Male, male and MALE are one category. Short codes, such as the genotypes Aa and aa, are not."""
    commonest: dict[str, str] = {}
    changes = {}
    keep = column.cells.reading.keep
    for level, _ in sorted(text.drop_nulls().rename("level").value_counts().rows(), key=lambda row: (-row[1], row[0])):
        if len(level) > 2 and commonest.setdefault(folded(level), level) != level and level not in keep:
            changes[level] = commonest[folded(level)]
    if not changes:
        return text
    old, new = next(iter(changes.items()))
    column.note("respelled", f"“{old}” is taken to mean “{new}”", keep=(*keep, *changes))
    return text.replace(changes)
