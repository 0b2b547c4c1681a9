"""Finding a model's inputs in a table, and coding them as the model expects."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.scaling.preparation import UNSEEN, Input
from krr_gui.core.scaling.spelling import Spelling
from krr_gui.core.types import Floats, Indices, KrrError
from krr_gui.tables.names import find_levels, find_names
from krr_gui.tables.table import MISSING_TEXT, Table, unnamed
from krr_gui.wording import counted, shortened


def are_names(names: Sequence[str]) -> bool:
    return any(name != unnamed(column) for column, name in enumerate(names))


def match_columns(
    table: Table, inputs: Sequence[Input], target: str, trained_on: Sequence[str], spelling: Spelling
) -> tuple[list[int], int | None]:
    """Return the columns of the inputs and of the target: by name, or by position if either side had no header."""
    wanted = [*(item.name for item in inputs), target]
    by_name = find_names(table.names, wanted)
    by_key = find_names(table.names, spelling.keys_of(wanted))
    *found, target_column = (keyed if named is None else named for named, keyed in zip(by_name, by_key, strict=True))
    had_names = are_names(spelling.keys_of(trained_on))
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


def conformed(
    table: Table, columns: Sequence[int], inputs: Sequence[Input], usual: Spelling, monitor: Monitor
) -> Table:
    """Read these columns again from their cells, as the kinds that a model's inputs have."""
    from krr_gui.tables.cells.columns import type_columns

    assert table.cells
    table.require_settled([])
    names = {table.names[column]: item.name for column, item in zip(columns, inputs, strict=True)}
    reading = replace(
        table.cells.reading,
        kinds={item.name: item.kind for item in inputs},
        keep=tuple(level for item in inputs for level in item.levels if level and level.lower() in MISSING_TEXT),
        missing=table.cells.reading.missing or usual.missing,
        usual=usual,
        evidence={names.get(name, f" {name}"): shown for name, shown in table.reading.evidence.items()},
    )
    chosen = [table.cells.columns[column] for column in columns]
    cells = replace(table.cells, header=[item.name for item in inputs], columns=chosen, reading=reading)
    return type_columns(table.name, replace(cells, notes=[], questions=[], literal=True), Quiet(monitor))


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
