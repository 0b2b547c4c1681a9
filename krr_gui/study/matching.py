"""Finding a model's inputs in a table, and coding them as the model expects."""

from collections.abc import Sequence

import numpy as np

from krr_gui.core.preparation import UNSEEN, Input
from krr_gui.core.types import Floats, Indices, KrrError
from krr_gui.tables.spelling import find_levels, find_names
from krr_gui.tables.table import Table, unnamed
from krr_gui.wording import counted, shortened


def match_columns(
    table: Table, inputs: Sequence[Input], target: str, trained_on: Sequence[str]
) -> tuple[list[int], int | None]:
    """The columns of the inputs and of the target: by name, or by position if either side had no header."""
    wanted = [*(item.name for item in inputs), target]
    *found, target_column = find_names(table.names, wanted)
    had_names = any(name != unnamed(column) for column, name in enumerate(trained_on))
    if table.reading.header and None not in found:
        return [column for column in found if column is not None], target_column
    if table.reading.header and had_names:
        absent = [item.name for item, column in zip(inputs, found, strict=True) if column is None]
        raise KrrError(
            f"{table.name} lacks {counted(len(absent), 'column')} that the model "
            f"needs: {shortened(', '.join(absent), 200)}"
        )
    for layout in (trained_on, wanted[:-1], [name for name in trained_on if name != target], wanted):
        if len(layout) == len(table.names):
            places = {name: column for column, name in enumerate(layout)}
            return [places[name] for name in wanted[:-1]], places.get(target)
    raise KrrError(
        f"{table.name} has {counted(len(table.names), 'column')}, which must match by position, "
        f"but the model takes {counted(len(inputs), 'input')}: {shortened(', '.join(wanted[:-1]), 200)}"
    )


def coded(table: Table, columns: Sequence[int], inputs: Sequence[Input], rows: Indices | slice = slice(None)) -> Floats:
    table.require_settled(list(columns))
    count = len(range(len(table))[rows]) if isinstance(rows, slice) else len(rows)
    X = np.empty((count, len(inputs)))
    for place, (column, item) in enumerate(zip(columns, inputs, strict=True)):
        if item.kind != "category":
            X[:, place] = table.numbers(column)[rows]
        elif count:
            cells = table.texts(column)[rows].fill_null("")
            spellings = cells.unique().to_list()
            codes = [UNSEEN if code is None else code for code in find_levels(item.levels, spellings)]
            X[:, place] = cells.replace_strict(spellings, codes).to_numpy()
    return X
