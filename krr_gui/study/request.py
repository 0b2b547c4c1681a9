"""A file with its roles and its split, as the command line and Python name them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from krr_gui.core.types import KrrError
from krr_gui.study.columns.roles import (
    ONE_OF_EACH,
    default_roles,
    default_target,
    find_columns,
    why_not_input,
    with_inputs,
    with_role,
)
from krr_gui.study.selection import Excluded, Selection, Split
from krr_gui.tables.table import Reading, Source, Table


@dataclass(frozen=True)
class Request:
    """Columns are names, or numbers and ranges from 1, as rows are. What is not given is found."""

    file: str | Path
    reading: Reading = field(default_factory=Reading)
    split: Split = field(default_factory=Split)
    target: str | None = None
    inputs: Sequence[str | int] | None = None
    group: str | Literal[False] | None = None  # False means none, and so does "none" unless a column has that name.
    time: str | Literal[False] | None = None
    test: str | Path | None = None
    exclude: Sequence[int] = ()
    exclude_test: Sequence[int] = ()


def _read(path: str | Path, reading: Reading) -> Table:
    from krr_gui.tables.read import read_table

    return read_table(Source.file(path), reading)


def selection_for(request: Request) -> Selection:
    table = _read(request.file, request.reading)
    targets = find_columns(table, [request.target]) if request.target else []
    if len(targets) > 1:
        raise KrrError(f"There can be only one target, and “{request.target}” is {len(targets)} columns.")
    if not targets:  # a column that is asked for in another role is not the default target
        taken = [reference for reference in (request.group, request.time) if reference and reference != "none"]
        usual = (
            default_target(table, with_role(default_roles(table), find_columns(table, taken), "ignored"))
            if taken
            else None
        )
        targets = [] if usual is None else [usual]
    roles = default_roles(table, *targets)
    if request.inputs:
        inputs = find_columns(table, request.inputs)
        if "target" in (roles[column] for column in inputs):
            raise KrrError(f"“{table.names[roles.index('target')]}” is the target, so it cannot be an input too.")
        roles = with_inputs(table, roles, inputs)
    for role in ("group", "time"):
        roles = _with_option(table, roles, role, getattr(request, role), may_add_input=not request.inputs)
    if outside := [row for row in request.exclude if not 1 <= row <= len(table)]:
        raise KrrError(f"Cannot exclude row {outside[0]}: {table.name} has rows 1 to {len(table):,}.")
    test_table = _read(request.test, table.reading_alike(request.reading)) if request.test else None
    of_test_file = tuple(sorted({row - 1 for row in request.exclude_test}))
    return Selection(
        table,
        roles,
        request.split,
        test_table,
        Excluded(tuple(sorted({row - 1 for row in request.exclude})), of_test_file),
    )


def _with_option(
    table: Table, roles: tuple[str, ...], role: str, reference: str | Literal[False] | None, may_add_input: bool
) -> tuple[str, ...]:
    """Give the role of group or time to the column that was named, or to none."""
    if reference is None:
        return roles
    if reference is False or (reference == "none" and "none" not in table.names):
        holders = [column for column, old in enumerate(roles) if old == role]
        becomes_input = holders and may_add_input and not why_not_input(table, holders[0])
        return with_role(roles, holders, "input" if becomes_input else ONE_OF_EACH[role])
    columns = find_columns(table, [reference])
    if len(columns) > 1 or roles[columns[0]] == "target":
        raise KrrError(f"The {role} must be one column, and not the target.")
    return with_role(roles, columns, role)
