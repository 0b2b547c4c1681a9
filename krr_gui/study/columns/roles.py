"""What each column is for."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from krr_gui.core.types import KrrError
from krr_gui.study.columns.structure import is_time, names_subjects
from krr_gui.tables.limits import MOST_CELLS
from krr_gui.tables.names import find_names, folded
from krr_gui.tables.table import MOST_LEVELS, NUMERIC, Table
from krr_gui.wording import shortened

ROLES = ("target", "input", "time", "group", "label", "ignored")
ONE_OF_EACH = {"target": "ignored", "time": "input", "group": "label"}  # with what the last holder becomes
_ID_NAME = re.compile(
    r"(?i:id|index|idx|row ?(names?|number)?|nr\.?|no\.|#|unnamed: ?\d+|__index_level_\d+__|"
    r".*[ _.-](id|no\.?|nr\.?)|id[ _.-].*)|.*[a-z](I[dD]|N[rR])"
)
_MEASURE_NAME = re.compile(
    r"(?i)[xytn]\d?|.*(time|day|week|month|year|hour|age|dose|step|size|count|cycle|epoch|level).*"
)

_CONDITION_NAME = re.compile(r"(?i)age|years?|months?|weeks?|days?|hours?|date|dose|diet|treatment|trt|sex|gender")


def _is_identifier(table: Table, column: int) -> bool:
    values = table.numbers(column)
    name = table.names[column]
    if name in table.spelling.units:
        return False
    counts_rows = len(values) >= 3 and values[0] in (0, 1) and values[-1] == values[0] + len(values) - 1
    if counts_rows and (np.diff(values) == 1).all():
        return not _MEASURE_NAME.fullmatch(name) and (column == 0 or len(values) >= 10)
    blank_corner = column == 0 and table.reading.header and name == "Column 1" and table.names[1:2] != ("Column 2",)
    if not (blank_corner or _ID_NAME.fullmatch(name)):
        return False
    return bool((np.nan_to_num(values) % 1 == 0).all()) and (not blank_corner or len(np.unique(values)) == len(values))


def why_not_input(table: Table, column: int) -> str:
    """The reason that a column is not learned from by default, or nothing."""
    kind = table.kinds[column]
    if table.missing_count(column) == len(table):
        return "empty"
    if kind == "text":
        return "text that seldom repeats"
    if (
        _is_identifier(table, column)
        if kind == "number"
        else kind == "category" and _ID_NAME.fullmatch(table.names[column])
    ):
        return "row numbers or ids"
    most = min(MOST_LEVELS, max(50, MOST_CELLS // len(table)))  # each level becomes a column of its own
    if kind == "category" and table.texts(column).n_unique() > most:
        return f"more than {most:,} different values"
    return ""


def default_target(table: Table, roles: Sequence[str]) -> int | None:
    """A column named like a target, or else the last numeric one that varies and is no id, or else two classes."""
    names = [folded(name) for name in table.names]
    preferred = ["target", "response"] if {"x", "z"} <= set(names) else ["target", "response", "y"]  # y is a position
    numbers = [
        column
        for column, kind in enumerate(table.kinds)
        if kind == "number" and roles[column] not in ("ignored", "group")
    ]
    named = [column for name in preferred for column in numbers if names[column] == name]
    candidates = list(
        dict.fromkeys([*named, *(column for column in reversed(numbers) if roles[column] in ("input", "target"))])
    )
    varying = (column for column in candidates if np.nanmin(table.numbers(column)) < np.nanmax(table.numbers(column)))
    best = next(varying, None)
    # Where only one column varies, it is more likely the input of a constant target than the other way round.
    others_vary = next(varying, None) is not None or any(kind != "number" for kind in table.kinds)
    if best is not None and others_vary:
        return best
    if not candidates and "category" in table.kinds:  # its only numbers are ids
        words = (column for column, kind in enumerate(table.kinds) if kind == "category" and roles[column] == "input")
        return max((column for column in words if table.texts(column).drop_nulls().n_unique() == 2), default=None)
    return next(iter([*candidates, *reversed(numbers)]), None)


def default_roles(table: Table, target: int | None = None) -> tuple[str, ...]:
    """Row numbers, ids and free text are labels, and the rest are inputs."""
    reasons = (why_not_input(table, column) for column in range(len(table.names)))
    roles = [{"": "input", "empty": "ignored"}.get(reason, "label") for reason in reasons]
    subjects = (column for column in range(len(roles)) if column != target and names_subjects(table, column))
    if (group := next(subjects, None)) is not None and sum(
        role == "input" for role in roles[:group] + roles[group + 1 :]
    ) >= 2:
        roles[group] = "group"
    target = default_target(table, roles) if target is None else target
    if target is not None:
        roles[target] = "target"
    if "input" not in roles:  # in a table of 1, 2, 3… against a value, the count is the input
        roles = [
            "input" if role == "label" and kind in NUMERIC else role
            for role, kind in zip(roles, table.kinds, strict=True)
        ]
    return with_time_found(table, roles, range(len(roles)))


def with_time_found(table: Table, roles: Sequence[str], among: Iterable[int]) -> tuple[str, ...]:
    """If there is no time yet, the first of these inputs that is plainly one becomes it."""
    inputs = [column for column, role in enumerate(roles) if role == "input"]
    group = roles.index("group") if "group" in roles else None
    times = (column for column in among if roles[column] == "input" and is_time(table, column, inputs, group))
    return tuple(roles) if "time" in roles else with_role(roles, list(islice(times, 1)), "time")


def with_role(roles: Sequence[str], columns: Sequence[int], role: str) -> tuple[str, ...]:
    """A new target leaves the old one out, since it may give the answer away."""
    changed = list(roles)
    if role in ONE_OF_EACH and columns:
        changed = [ONE_OF_EACH[role] if old == role else old for old in roles]
        columns = columns[:1]
    for column in columns:
        changed[column] = role
    return tuple(changed)


def with_target(table: Table, roles: Sequence[str], column: int) -> tuple[str, ...]:
    """The old target becomes an input only where there would be none, or if it is named like a given condition."""
    changed = with_role(roles, [column], "target")
    old = [place for place, role in enumerate(roles) if role == "target" and place != column]
    if old and (_CONDITION_NAME.fullmatch(table.names[old[0]]) or not {"input", "time"} & set(changed)):
        return with_more_inputs(table, changed, old)
    return changed


def with_inputs(table: Table, roles: Sequence[str], inputs: Sequence[int]) -> tuple[str, ...]:
    """These and no others."""
    return with_more_inputs(table, ["ignored" if role in ("input", "time") else role for role in roles], inputs)


def with_more_inputs(table: Table, roles: Sequence[str], inputs: Sequence[int]) -> tuple[str, ...]:
    """A time that was left out comes back as the time, and one that is the time now becomes a plain input."""
    returning = [column for column in inputs if roles[column] in ("ignored", "label")]
    return with_time_found(table, with_role(roles, inputs, "input"), returning)


def find_columns(table: Table, references: Sequence[str | int]) -> list[int]:
    """Return the places of columns. Text is a name, or else a number or a range such as 3-527. Numbers count from 1."""
    columns: list[int] = []
    for reference, column in zip(references, find_names(table.names, list(map(str, references))), strict=True):
        numbers = re.fullmatch(r"(\d+)(?:-(\d+))?", str(reference).strip())
        if column is not None and isinstance(reference, str):
            columns.append(column)
        elif numbers and 1 <= int(numbers[1]) <= int(numbers[2] or numbers[1]) <= len(table.names):
            columns += range(int(numbers[1]) - 1, int(numbers[2] or numbers[1]))
        else:
            known = shortened(", ".join(table.names), 200)
            raise KrrError(f"{table.name} has no column “{reference}”. Its {len(table.names)} columns are: {known}")
    return columns
