"""Finding the column that names repeated subjects, the one that is the time, and those of a spectrum."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from krr_gui.core.dataset import MOST_SERIES
from krr_gui.core.numerics.copies import first_copies
from krr_gui.core.scaling.spectra import channels_among
from krr_gui.core.types import Floats, Indices
from krr_gui.tables.table import NUMERIC, Table, unnamed

LEAST_GROUPS = 5
LEAST_TIMES = 10
LEAST_CHANNELS = 50
_SUBJECTS = (
    "subject|subj|patient|participant|individual|respondent|volunteer|donor|operator|speaker|animal|mouse|rat|chick|"
    "cow|pig|dog|bird|tree|plant|seed|specimen|sample|batch|wafer|plate|site|station|plot|hospital|clinic|cluster"
)
_ALSO_AMOUNTS = "person|child|student|worker|user|customer|household|family|litter|lot|school|device|engine|unit"
_ID = r"[ _.-]?(?:id|no|nr|code|name|#)\.?"
_GROUP_NAME = re.compile(
    rf"(?i)(?:id[ _.-]?)?(?:{_SUBJECTS})(?:{_ID}|[ _.-]?num(?:ber)?)?|(?:{_ALSO_AMOUNTS}){_ID}|p?id"
)
_DATE_NAME = re.compile(r"(?i)date|datum|date[ _.]?time|time[ _.]?stamp")
_BIRTH_NAME = re.compile(r"(?i)birth|\bborn\b|\bdob\b")
_YEAR_NAME = re.compile(r"(?i)(?:decimal[ _.]?)?(?:year|yr|date|time|jahr)(?:[ _.]?decimal)?")


def group_numbers(table: Table, column: int) -> Indices:
    """Return the number of each row's group. Rows with a blank label are one group."""
    if table.kinds[column] in NUMERIC:
        return np.asarray(np.unique(table.numbers(column), return_inverse=True)[1])
    return np.asarray(table.texts(column).fill_null("").rank("dense") - 1, int)


def names_subjects(table: Table, column: int) -> bool:
    """Return whether a column is named like a subject or an id, and labels a good many sets of rows."""
    kind = table.kinds[column]
    name = table.names[column]
    is_named_so = _GROUP_NAME.fullmatch(name) or (kind != "number" and re.fullmatch(_ALSO_AMOUNTS, name.lower()))
    if kind == "date" or not is_named_so:
        return False
    if kind == "number" and ((table.numbers(column) % 1 > 0).any() or name in table.spelling.units):
        return False
    sizes = np.bincount(group_numbers(table, column))
    repeated_rows = sizes[sizes > 1].sum()
    return len(sizes) >= LEAST_GROUPS and bool(repeated_rows > len(table) / 3 and sizes.max() < len(table) / 2)


def names_series(table: Table, column: int, target: int | None) -> bool:
    """Return whether a column of subjects labels series that run side by side, as the sales of several sites do.

    The usual aim is then to forecast each of them, and not one that has never been seen.
    """
    labels = group_numbers(table, column)
    count = labels.max() + 1
    if count > MOST_SERIES or len(table) < LEAST_TIMES * count:
        return False
    clocks = (each for each in range(len(table.names)) if each not in (column, target) and _tells_the_time(table, each))
    return any(
        len(np.unique(times)) <= len(table) / 2 and has_one_row_each(times, [labels])
        for times in map(table.numbers, clocks)
    )


def has_one_row_each(times: Floats, sets: Sequence[Any]) -> bool:
    """Return whether nearly every row has a time of its own, overall or within one of these groupings."""
    known = ~np.isnan(times)
    if known.mean() < 0.9 or len(np.unique(times[known])) < LEAST_TIMES:
        return False
    # A fine division would make any times look unique, so each of its parts must be a series.
    divisions = [labels for labels in sets if labels is not None and len(np.unique(labels)) <= len(times) / 3]
    undivided = 0 * times
    counts = (
        len(np.unique(first_copies(labels[known, None], times[known]))) for labels in [undivided, *divisions[:30]]
    )
    return any(count >= 0.97 * known.sum() for count in counts)


def _tells_the_time(table: Table, column: int) -> bool:
    """Return whether a column holds dates other than birthdays, years such as 1958.2027, or serial dates."""
    name = table.names[column]
    kind = table.kinds[column]
    if kind != "number":
        return kind == "date" and not _BIRTH_NAME.search(name)
    values = table.numbers(column)
    if _DATE_NAME.fullmatch(name) and np.fmin.reduce(values) > 10_000:
        return True
    if _YEAR_NAME.fullmatch(name):
        return bool(1000 < np.fmin.reduce(values) < np.fmax.reduce(values) < 2101)
    return name == unnamed(column) and 1700 < values[0] < values[-1] < 2101 and bool((np.diff(values) > 0).all())


def is_time(table: Table, column: int, inputs: Sequence[int], group: int | None) -> bool:
    if not _tells_the_time(table, column):
        return False
    others = [
        each for each in inputs if each != column and (table.kinds[each] == "category" or _counts_a_cycle(table, each))
    ]
    others += [each for each in inputs if each != column and names_subjects(table, each)]
    sets = [group_numbers(table, each) for each in [group, *others[:30]] if each is not None]
    return has_one_row_each(table.numbers(column), sets)


def _counts_a_cycle(table: Table, column: int) -> bool:
    """Return whether a column is such as the hour beside a date, or the month beside a year."""
    name = table.names[column]
    return bool(re.fullmatch(r"(?i)time|hour|hr|month|mon|quarter|qtr|week", name)) and table.kinds[column] == "number"


def spectrum_among(table: Table, columns: Sequence[int]) -> list[int]:
    """Return the channels of a spectrum: many columns whose names differ only in a number, as in 1100 nm."""
    channels = channels_among({column: table.names[column] for column in columns})
    if len(channels) < LEAST_CHANNELS:
        return []
    has_fractions = (table.numbers(channels[len(channels) // 2]) % 1 > 0).any()
    return channels if has_fractions else []
