"""Carrying the user's roles and exclusions over to a table that has been read again."""

from collections.abc import Sequence

import numpy as np

from krr_gui.study.columns.roles import ONE_OF_EACH, default_roles
from krr_gui.study.selection import Selection
from krr_gui.tables.table import NUMERIC, Table

MOST_COMPARED_COLUMNS = 200


def kept_roles(old: Selection, table: Table) -> tuple[str, ...]:
    """Return the roles of the new table, whose columns are known by their keys, wherever they now stand.

    A new column is left out, as it may well be another result. A table without the old target is a new table.
    """
    usual = default_roles(table)
    before = {key: (role, kind) for key, role, kind in zip(old.table.keys, old.roles, old.table.kinds, strict=True)}
    if not any(before[key][0] == "target" for key in table.keys if key in before):
        return usual
    roles = []
    for key, kind, default in zip(table.keys, table.kinds, usual, strict=True):
        role, old_kind = before.get(key, ("label" if default == "label" else "ignored", kind))
        if kind != old_kind and role in ("input", "time", "label") and not (role == "time" and kind in NUMERIC):
            role = "input" if default in ONE_OF_EACH else default  # Its role may have followed from its old kind.
        roles.append(role)
    return tuple(roles)


def rows_now(rows: Sequence[int], old: Table, new: Table, keys: Sequence[str]) -> tuple[int, ...]:
    """Return the places of these old rows in the new table, going by the columns with these keys.

    A row is known by its cells. One that was edited is known by its place after the last row that was not, if most
    of its cells are as they were. One that was deleted is left out.
    """
    import polars as pl

    present = set(old.keys) & set(new.keys)
    shared = [key for key in keys if key in present][:MOST_COMPARED_COLUMNS]
    if not rows or not shared:
        return ()

    def hashed_cells(table: Table) -> "pl.DataFrame":
        columns = dict(zip(table.keys, table.columns, strict=True))
        return pl.DataFrame([pl.Series(str(place), columns[key]).hash() for place, key in enumerate(shared)])

    def numbered(cells: "pl.DataFrame") -> "pl.DataFrame":
        """Identical rows are told apart by their order."""
        return cells.hash_rows().to_frame("cells").with_columns(repeat=pl.int_range(pl.len()).over("cells"))

    old_cells = hashed_cells(old)
    new_cells = hashed_cells(new)
    new_rows = numbered(new_cells).with_row_index()
    joined = numbered(old_cells).join(new_rows, ["cells", "repeat"], "left", maintain_order="left")
    matches = joined["index"].cast(pl.Int64)
    shifts = (matches - pl.int_range(len(old), eager=True)).forward_fill().fill_null(0)
    is_matched = np.zeros(len(new), bool)
    is_matched[matches.drop_nulls().to_numpy()] = True

    def is_edit(row: int, place: int) -> bool:
        if place >= len(new) or is_matched[place]:
            return False
        unchanged = sum(a == b for a, b in zip(old_cells.row(row), new_cells.row(place), strict=True))
        return 2 * unchanged >= len(shared)

    places = {row: row + shifts[row] for row in rows if 0 <= row < len(old)}
    return tuple(sorted({place for row, place in places.items() if matches[row] is not None or is_edit(row, place)}))
