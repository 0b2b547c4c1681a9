"""What each column is for."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from krr_gui.core.types import KrrError
from krr_gui.study.columns.structure import is_time, names_series, names_subjects
from krr_gui.tables.limits import MOST_CELLS
from krr_gui.tables.names import find_names, folded
from krr_gui.tables.table import MOST_LEVELS, NUMERIC, Table
from krr_gui.wording import shortened

ROLES = ("target", "input", "time", "group", "label", "ignored")
ONE_OF_EACH = {"target": "ignored", "time": "input", "group": "label"}  # Each maps to what its last holder becomes.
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
    """Return why a column is not an input by default, or nothing if it is one."""
    name = table.names[column]
    kind = table.kinds[column]
    if table.missing_count(column) == len(table):
        return "empty"
    if kind == "text":
        return "text that seldom repeats"
    if (kind == "number" and _is_identifier(table, column)) or (kind == "category" and _ID_NAME.fullmatch(name)):
        return "row numbers or ids"
    most = min(MOST_LEVELS, max(50, MOST_CELLS // len(table)))  # Each level becomes a column of its own.
    if kind == "category" and table.texts(column).n_unique() > most:
        return f"more than {most:,} different values"
    return ""


def default_target(table: Table, roles: Sequence[str]) -> int | None:
    """Return a column named like a target, or the last numeric one that varies and is no id, or one of two classes."""
    names = [folded(name) for name in table.names]
    has_coordinates = {"x", "z"} <= set(names)  # Then y is a position too.
    preferred = ["target", "response"] if has_coordinates else ["target", "response", "y"]
    numbers = [
        column
        for column, kind in enumerate(table.kinds)
        if kind == "number" and roles[column] not in ("ignored", "group")
    ]
    named = [column for name in preferred for column in numbers if names[column] == name]
    last_first = [column for column in reversed(numbers) if roles[column] in ("input", "target")]
    candidates = list(dict.fromkeys([*named, *last_first]))
    varying = (column for column in candidates if np.nanmin(table.numbers(column)) < np.nanmax(table.numbers(column)))
    best = next(varying, None)
    # Where only one column varies, it is more likely the input of a constant target than the other way round.
    others_vary = next(varying, None) is not None or any(kind != "number" for kind in table.kinds)
    if best is not None and others_vary:
        return best
    if not candidates and "category" in table.kinds:  # Its only numbers are ids.
        words = (column for column, kind in enumerate(table.kinds) if kind == "category" and roles[column] == "input")
        return max((column for column in words if table.texts(column).drop_nulls().n_unique() == 2), default=None)
    return next(iter([*candidates, *reversed(numbers)]), None)


def default_roles(table: Table, target: int | None = None) -> tuple[str, ...]:
    """Guess the role of each column. Row numbers, ids and free text are labels, and most others are inputs."""
    reasons = (why_not_input(table, column) for column in range(len(table.names)))
    roles = [{"": "input", "empty": "ignored"}.get(reason, "label") for reason in reasons]
    subjects = (column for column in range(len(roles)) if column != target and names_subjects(table, column))
    group = next(subjects, None)
    if group is not None:
        other_roles = roles[:group] + roles[group + 1 :]
        if names_series(table, group, target):
            roles[group] = "input"
        elif other_roles.count("input") >= 2:
            roles[group] = "group"
    target = default_target(table, roles) if target is None else target
    if target is not None:
        roles[target] = "target"
    if "input" not in roles:  # In a table of 1, 2, 3… against a value, the count is the input.
        roles = [
            "input" if role == "label" and kind in NUMERIC else role
            for role, kind in zip(roles, table.kinds, strict=True)
        ]
    return with_time_found(table, roles, range(len(roles)))


def with_time_found(table: Table, roles: Sequence[str], among: Iterable[int]) -> tuple[str, ...]:
    """If there is no time yet, give that role to the first of these inputs that is plainly one."""
    if "time" in roles:
        return tuple(roles)
    inputs = [column for column, role in enumerate(roles) if role == "input"]
    group = roles.index("group") if "group" in roles else None
    times = (column for column in among if roles[column] == "input" and is_time(table, column, inputs, group))
    return with_role(roles, list(islice(times, 1)), "time")


def with_role(roles: Sequence[str], columns: Sequence[int], role: str) -> tuple[str, ...]:
    """Give these columns a role. A new target leaves the old one out, since it may give the answer away."""
    changed = list(roles)
    if role in ONE_OF_EACH and columns:
        changed = [ONE_OF_EACH[role] if old == role else old for old in roles]
        columns = columns[:1]
    for column in columns:
        changed[column] = role
    return tuple(changed)


def with_target(table: Table, roles: Sequence[str], column: int) -> tuple[str, ...]:
    """Change the target. The old one becomes an input if there would be none, or if it is named like a condition."""
    changed = with_role(roles, [column], "target")
    old = [place for place, role in enumerate(roles) if role == "target" and place != column]
    if old and (_CONDITION_NAME.fullmatch(table.names[old[0]]) or not {"input", "time"} & set(changed)):
        return with_more_inputs(table, changed, old)
    return changed


def with_inputs(table: Table, roles: Sequence[str], inputs: Sequence[int]) -> tuple[str, ...]:
    """Make these columns the only inputs."""
    return with_more_inputs(table, ["ignored" if role in ("input", "time") else role for role in roles], inputs)


def with_more_inputs(table: Table, roles: Sequence[str], inputs: Sequence[int]) -> tuple[str, ...]:
    """Add inputs. A time that was left out comes back as the time, and the present time becomes a plain input."""
    returning = [column for column in inputs if roles[column] in ("ignored", "label")]
    return with_time_found(table, with_role(roles, inputs, "input"), returning)


def find_columns(table: Table, references: Sequence[str | int]) -> list[int]:
    """Return the places of columns. Text is a name, or else a number or a range such as 3-527. Numbers count from 1."""
    columns: list[int] = []
    for reference, column in zip(references, find_names(table.names, list(map(str, references))), strict=True):
        if column is not None and isinstance(reference, str):
            columns.append(column)
            continue
        numbers = re.fullmatch(r"(\d+)(?:-(\d+))?", str(reference).strip())
        first = int(numbers[1]) if numbers else 0
        last = int(numbers[2]) if numbers and numbers[2] else first
        if 1 <= first <= last <= len(table.names):
            columns += range(first - 1, last)
        else:
            known = shortened(", ".join(table.names), 200)
            raise KrrError(f"{table.name} has no column “{reference}”. Its {len(table.names)} columns are: {known}")
    return columns
