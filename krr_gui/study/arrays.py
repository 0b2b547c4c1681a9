"""Arrays, lists and dataframes from Python, as datasets and as a model's rows."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.scaling.preparation import Input
from krr_gui.core.scaling.spelling import Spelling
from krr_gui.core.target import Target
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats, Indices, KrrError, Label
from krr_gui.study.columns.matching import are_names, coded, conformed, match_columns
from krr_gui.study.columns.structure import has_one_row_each
from krr_gui.study.columns.targets import numeric_classes, two_classes
from krr_gui.study.selection import describe_inputs
from krr_gui.tables.names import find_names
from krr_gui.tables.python_objects import as_cells, as_floats, as_table_of, header_of
from krr_gui.tables.table import Reading, Table, unique_names, unnamed
from krr_gui.wording import counted

Time = str | int | bool | None


def as_dataset(X: Any, y: Any, groups: Any = None, time: Time = None) -> Dataset:
    X = as_table_of(X)
    spelling = Spelling()
    count, width = X.shape
    targets, classes = _targets(y, count)
    rows = np.flatnonzero(~np.isnan(targets))
    if (matrix := as_floats(X)) is not None:
        inputs = tuple(map(Input, unique_names(header_of(X) or [""] * width)))
        values = matrix[rows]
    else:
        from krr_gui.tables.cells.columns import type_columns

        table = type_columns("X", as_cells(X), UNWATCHED)
        columns = list(range(width))
        inputs = describe_inputs(table, columns, rows)
        spelling = replace(table.spelling, decimal=None)
        values = coded(table, columns, inputs, rows)
    names = [item.name for item in inputs]
    name = getattr(y, "name", None)
    target = name if isinstance(name, str) and name else unnamed(width)
    labels = None if groups is None else _group_numbers(groups, count)[rows]
    dataset = Dataset(
        inputs,
        Target(target, classes),
        values,
        targets[rows],
        values[:0],
        np.empty(0),
        (*names, target),
        spelling,
        labels,
    )
    return replace(dataset, time=_time_input(dataset, time)).checked_structure()


def _group_numbers(groups: Any, count: int) -> Indices:
    labels = np.asarray(groups)
    if labels.shape not in ((count,), (count, 1)):
        raise KrrError(
            f"X has {counted(count, 'row')}, so groups must be that many labels, not of shape {labels.shape}."
        )
    if labels.dtype == object:
        labels = labels.astype(str)
    return np.unique(labels.ravel(), return_inverse=True)[1]


def _time_input(dataset: Dataset, time: Time) -> int | None:
    names = [item.name for item in dataset.inputs]
    if time is False:
        return None
    if time is None or time is True:
        dates = (place for place, item in enumerate(dataset.inputs) if item.kind == "date")
        sets = [dataset.groups, *(dataset.X[:, place] for place, item in enumerate(dataset.inputs) if item.levels)]
        return next((place for place in dates if has_one_row_each(dataset.X[:, place], sets)), None)
    place = time if isinstance(time, Integral) and 0 <= time < len(names) else find_names(names, [str(time)])[0]
    if place is None:
        raise KrrError(f"time must be an input's name or its position from 0, not {time!r}.")
    return int(place)


def _targets(y: Any, count: int) -> tuple[Floats, tuple[Label, ...]]:
    """Return y as numbers, with its classes if it has any. Durations become days, and two classes 0 and 1."""
    classes = _named_classes(y)
    try:
        if classes:
            cells = np.asarray(y, object).ravel()
            y = [classes.index(cell) if isinstance(cell, str) and cell in classes else np.nan for cell in cells]
        if getattr(y, "dtype", None) is not None and np.asarray(y).dtype.kind == "m":
            y = np.asarray(y) / np.timedelta64(1, "D")
        targets: Floats = np.ma.filled(np.ma.array(y, float), np.nan)
    except (TypeError, ValueError) as error:
        raise KrrError(f"y must hold numbers, or two classes: {error}.") from None
    if targets.shape not in ((count,), (count, 1)):
        raise KrrError(f"X has {counted(count, 'row')}, so y must be that many values, not of shape {targets.shape}.")
    if np.isinf(targets).any():
        raise KrrError(f"y is infinite in row {np.isinf(targets).argmax() + 1}.")
    return np.asarray(targets).ravel(), classes or numeric_classes(targets)


def _named_classes(y: Any) -> tuple[Label, ...]:
    if getattr(getattr(y, "dtype", None), "kind", "O") not in "OUT":
        return ()
    words = {str(cell) for cell in np.asarray(y, object).ravel() if isinstance(cell, str) and cell}
    try:
        np.array(list(words), float)
    except ValueError:
        return two_classes("y", sorted(words))
    return ()


def as_rows(model: TrainedModel, X: Any) -> Floats:
    X = as_table_of(X, [item.name for item in model.inputs])
    count, width = X.shape
    header = header_of(X)
    if header and not are_names(sorted(header, key=lambda name: (len(name), name))) and are_names(model.columns[:-1]):
        header = None  # A dataframe's default 0, 1, 2 name nothing that this model knows.
    if header is None and width != len(model.inputs):
        raise KrrError(f"X has {counted(width, 'column')}, but the model takes {counted(len(model.inputs), 'input')}.")
    columns = list(range(width))
    if header:
        heading = Table("X", unique_names(header), (), (), Reading(header=True))
        columns, _ = match_columns(heading, model.inputs, model.target.name, model.columns, model.spelling)
    if not count:
        return np.empty((0, len(columns)))
    if all(item.kind == "number" for item in model.inputs) and (matrix := as_floats(X, columns)) is not None:
        for codes in model.missing_numbers:
            matrix = np.where(matrix == codes, np.nan, matrix)
        return matrix
    cells = as_cells(X, columns)
    untyped = Table("X", tuple(item.name for item in model.inputs), (), (), cells=cells)
    places = range(len(columns))
    return coded(conformed(untyped, places, model.inputs, model.spelling, UNWATCHED), places, model.inputs)
