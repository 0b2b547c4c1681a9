"""A few lines of Python that repeat a run from its file."""

from dataclasses import dataclass, fields
from itertools import groupby
from pathlib import Path
from typing import Any

from krr_gui.core.kernels.parts import Part
from krr_gui.core.settings import Settings
from krr_gui.core.types import KrrError
from krr_gui.study.run import Run
from krr_gui.study.selection import Selection
from krr_gui.tables.table import Reading, Table

MOST_NAMED_INPUTS = 30


def python_lines(run: Run) -> str:
    """The user's text appears only in `repr` literals."""
    if run.study is None or run.result is None:
        raise KrrError("This model was not trained here, so there is no run to repeat.")
    settings = run.model.settings
    selection = run.study.selection
    if not run.result.can_be_repeated or run.result.history.marks:
        raise KrrError("This run was stopped or steered by hand, so no lines repeat it. Train it again.")
    used = {name: value for name, value in _changed(settings, Settings()).items() if settings.applies(name)}
    if settings.parts:
        used["parts"] = [{"kind": part.kind, **_changed(part, Part("linear"))} for part in settings.parts]
    lines = [repr(_path(selection.table)), *(f"{name}={value!r}" for name, value in (_data(selection) | used).items())]
    arguments = "".join(f"    {line},\n" for line in lines)
    return f"import krr_gui\n\nmodel = krr_gui.train(\n{arguments})\nprint(model.validation, model.test)\n"


def _changed(value: Any, usual: Any) -> dict[str, Any]:
    names = (each.name for each in fields(value))
    return {name: getattr(value, name) for name in names if getattr(value, name) != getattr(usual, name)}


def _path(table: Table) -> str:
    """A project of an earlier format remembers only the file's name."""
    if table.file:
        return str(table.file)
    if table.origin or not Path(table.name).suffix:
        raise KrrError("These rows come from no file. Show the maths saves a script together with its rows.")
    return table.name


def _data(selection: Selection) -> dict[str, Any]:
    table = selection.table
    split = selection.split_in_force
    test_table = selection.table_of(test=True)
    found: dict[str, Any] = {
        role: False if (column := selection.column(role)) is None else table.names[column]
        for role in ("target", "group", "time")
    }
    is_few = len(selection.inputs) <= MOST_NAMED_INPUTS
    found["inputs"] = [table.names[column] for column in selection.inputs] if is_few else _Ranges(selection.inputs)
    if test_table is not table:
        found["test"] = _path(test_table)
    else:
        found["split"] = {"random": f"random:{split.share:.10f}".rstrip("0"), "first": f"first:{split.count}"}.get(
            split.kind, "none"
        )
    optional = {
        "shuffle": split.seed * (split.kind == "random"),
        "exclude": [row + 1 for row in selection.excluded.rows],
        "exclude_test": [row + 1 for row in selection.excluded.of_test_file],
        "reading": _changed(table.asked, Reading()),
    }
    return found | {name: value for name, value in optional.items() if value}


@dataclass(frozen=True)
class _Ranges:
    """Columns that are written as numbers, since text such as "1-5" could be the name of one."""

    columns: list[int]

    def __repr__(self) -> str:
        runs = groupby(enumerate(self.columns), lambda pair: pair[1] - pair[0])
        stretches = ([column + 1 for _, column in run] for _, run in runs)
        return f"[{', '.join(f'*range({each[0]}, {each[-1] + 1})' for each in stretches)}]"
