"""A target column as numbers. Two classes become 0 and 1."""

from collections.abc import Sequence

import numpy as np

from krr_gui.core.types import Floats, KrrError, Label
from krr_gui.tables.names import find_levels
from krr_gui.tables.table import NUMERIC, Table
from krr_gui.wording import shortened


def two_classes(name: str, levels: Sequence[Label]) -> tuple[Label, ...]:
    if len(levels) != 2:
        listed = shortened(", ".join(map(str, levels[:20])), 80)
        remedy = "Make a column that says whether a row is of one of them." if len(levels) > 2 else "It needs two."
        noun = "class" if len(levels) == 1 else "classes"
        raise KrrError(
            f"“{name}” has {len(levels):,} {noun} ({listed}). A target must hold numbers, or two classes. {remedy}"
        )
    return tuple(levels)


def numeric_classes(y: Floats) -> tuple[Label, ...]:
    """Return (0, 1) if y holds both of those values and no others."""
    known = y[~np.isnan(y)]
    return (0, 1) if 0 < np.count_nonzero(known == 1) == np.count_nonzero(known) < len(known) else ()


def classes_of(table: Table, column: int) -> tuple[Label, ...]:
    if table.kinds[column] in NUMERIC:
        return numeric_classes(table.numbers(column))
    return two_classes(table.names[column], table.texts(column).drop_nulls().unique().sort().to_list())


def target_values(table: Table, column: int, classes: Sequence[Label]) -> Floats:
    """Return the target as numbers, with NaN where it is missing or of neither class."""
    if not (classes and isinstance(classes[0], str)):
        return table.numbers(column)
    cells = table.texts(column).fill_null("")
    spellings = cells.unique().to_list()
    codes = [np.nan if code is None else float(code) for code in find_levels(list(map(str, classes)), spellings)]
    return np.asarray(cells.replace_strict(spellings, codes).to_numpy(), float)
