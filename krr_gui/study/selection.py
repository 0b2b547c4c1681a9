"""From a table, its roles and a split to the rows that are trained and tested on."""

import hashlib
import re
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from krr_gui.core.cost import require_memory
from krr_gui.core.dataset import Dataset, copies_among
from krr_gui.core.scaling.preparation import Input
from krr_gui.core.schemes import RowSplit, scheme_for
from krr_gui.core.target import Target
from krr_gui.core.types import Floats, Indices, KrrError
from krr_gui.study.columns.matching import coded, match_columns
from krr_gui.study.columns.structure import group_numbers
from krr_gui.study.columns.targets import classes_of, target_values
from krr_gui.study.remarks import counts_in, suspicions
from krr_gui.tables.names import find_names
from krr_gui.tables.notes import Note
from krr_gui.tables.table import MOST_LEVELS, NUMERIC, Table
from krr_gui.wording import counted, shortened

LEAST_ROWS_FOR_A_TEST = 100  # A fifth of fewer says less than validation does, and the model would miss them.


@dataclass(frozen=True)
class Split:
    kind: str = "auto"  # The others are "random", "first", "file" and "none".
    share: float = 0.2
    count: int = 100
    seed: int = 0

    @classmethod
    def parse(cls, text: str, seed: int) -> "Split":
        if text in ("auto", "none", "random"):
            return cls(text, seed=seed)
        if first := re.fullmatch(r"first:(\d+)", text):
            return cls("first", count=int(first[1]))
        if (random := re.fullmatch(r"random:(0?\.\d+)", text)) and float(random[1]):
            return cls("random", float(random[1]), seed=seed)
        raise KrrError(
            f"The split must be auto, none, first:100 or random:0.2 (a share between 0 and 1), not “{text}”."
        )


class Excluded(NamedTuple):
    """Rows that the user has left out, from 0."""

    rows: tuple[int, ...] = ()
    of_test_file: tuple[int, ...] = ()


NONE_EXCLUDED = Excluded()


@dataclass(frozen=True, eq=False)
class Selection:
    """The user's choices about a table. They may not make a dataset yet."""

    table: Table
    roles: tuple[str, ...]
    split: Split = Split()
    test_table: Table | None = None
    excluded: Excluded = NONE_EXCLUDED

    def columns(self, role: str) -> list[int]:
        return [column for column, given in enumerate(self.roles) if given == role]

    def column(self, role: str) -> int | None:
        return self.roles.index(role) if role in self.roles else None

    @property
    def inputs(self) -> list[int]:
        return [column for column, role in enumerate(self.roles) if role in ("input", "time")]

    @cached_property
    def question(self) -> object:
        """What is predicted from what. It is equal after a rename, and when rows are added or excluded."""
        table = self.table
        columns = zip(table.keys, table.kinds, self.roles, strict=True)
        used = tuple((key, kind, role) for key, kind, role in columns if role not in ("label", "ignored"))
        return table.identity, table.asked.missing, table.asked.keep, used

    @property
    def automatic_kind(self) -> str:
        """A forecast needs its latest rows, and a small table needs them all. Validation still gives their errors."""
        return "none" if "time" in self.roles or len(self.table) < LEAST_ROWS_FOR_A_TEST else "random"

    @property
    def split_in_force(self) -> Split:
        return replace(self.split, kind=self.automatic_kind) if self.split.kind == "auto" else self.split

    def is_like(self, other: "Selection") -> bool:
        """Return whether both make the same choices about the very same tables."""
        return all(getattr(self, each.name) == getattr(other, each.name) for each in fields(self))

    def table_of(self, test: bool) -> Table:
        return self.test_table if test and self.split.kind == "file" and self.test_table else self.table

    @property
    def split_text(self) -> str:
        split = self.split_in_force
        drawn = f"{'latest' if 'time' in self.roles else 'random'} {split.share:.0%} held out"
        return {
            "random": drawn
            + (" by group" if "group" in self.roles else "")
            + (f", shuffle {split.seed}" if split.seed else ""),
            "first": f"first {split.count:,} rows train",
            "file": f"tested on {self.test_table.name}" if self.test_table else "no test file",
            "none": "no test rows",
        }[split.kind]


@dataclass(frozen=True, eq=False)
class Study:
    """A dataset, and where its rows came from."""

    selection: Selection
    dataset: Dataset
    train_rows: Indices
    test_rows: Indices  # in the test table, if that is a separate file
    notes: tuple[Note, ...]  # beyond those of its table
    fingerprint: str  # equal where errors can be compared: the same values, split the same way
    excluded_tests: int = 0

    @property
    def counts(self) -> list[str]:
        return [note.text for note in self.notes if note.kind == "count"]

    @cached_property
    def _label_columns(self) -> list[list[int | None]]:
        """Those that name the training rows, and those that name the test rows."""
        own = [*self.selection.columns("group"), *self.selection.columns("label")][:2]
        names = [self.selection.table.names[column] for column in own]
        test_table = self.selection.table_of(True)
        return [[*own], [*own] if test_table is self.selection.table else find_names(test_table.names, names)]

    def row_name(self, index: int, test: bool = False) -> str:
        table = self.selection.table_of(test)
        row = int((self.test_rows if test else self.train_rows)[index])
        columns = [column for column in self._label_columns[test] if column is not None]
        labels = [table.cell(row, column) for column in columns]
        if self.dataset.groups is not None and labels and labels[0].isdigit():  # alone, it would pass for a row number
            labels[0] = f"{table.names[columns[0]]} {labels[0]}"
        labels = [text for text in labels if text and text != str(row + 1)]
        is_code = bool(labels) and len(labels[0]) <= 10 and any(map(str.isdigit, labels[0]))  # so a name follows it
        label = ", ".join(shortened(text, 30) for text in labels[: 2 if is_code else 1])
        place = f"{'Test row' if table is not self.selection.table else 'Row'} {row + 1}"
        return f"{label} ({place.lower()})" if label else place


def build_study(selection: Selection, rows: RowSplit | None = None) -> Study:
    """`rows` gives the training and test rows where they are already known, as in a saved project."""
    table = selection.table
    columns = selection.inputs
    if not selection.columns("target"):
        raise KrrError(
            f"{table.name} has no numeric column as its target. Choose a target, or check how the file was read."
        )
    (target,) = selection.columns("target")
    table.require_settled([*columns, target])
    require_memory(40.0 * len(table) * len(columns), "Preparing this table", "Use fewer inputs or rows.", "")
    classes = classes_of(table, target)
    y = target_values(table, target, classes)
    usable = np.flatnonzero(~np.isnan(y))
    group = selection.column("group")
    time = selection.column("time")
    groups = None if group is None else group_numbers(table, group)
    # Rows are excluded after the split, so that it stays as it was.
    sides = rows or _split_rows(selection, usable, y, groups, is_binary=bool(classes))
    train_rows, test_rows = (side[~np.isin(side, selection.excluded.rows)] for side in sides)
    excluded_tests = len(sides[1]) - len(test_rows)
    inputs = describe_inputs(table, columns, train_rows)
    test_table = table
    test_columns = columns
    y_test = y
    notes = []
    unused = len(np.setdiff1d(usable, selection.excluded.rows, assume_unique=True)) - len(train_rows) - len(test_rows)
    if selection.split.kind == "file" and selection.test_table:
        test_table = selection.test_table
        test_columns, test_target = match_columns(test_table, inputs, table.names[target], table.names, table.spelling)
        if test_target is None:
            raise KrrError(f"{test_table.name} lacks the target column “{table.names[target]}”.")
        test_table.require_settled([test_target])
        if (test_table.kinds[test_target] in NUMERIC) != (table.kinds[target] in NUMERIC):
            raise KrrError(f"“{table.names[target]}” holds numbers in one of the two files, and text in the other.")
        y_test = target_values(test_table, test_target, classes)
        if test_table.missing_count(test_target) < np.isnan(y_test).sum():
            raise KrrError(f"{test_table.name} has a class that is neither {classes[0]} nor {classes[1]}.")
        classes = classes if np.isin(y_test[~np.isnan(y_test)], (0, 1)).all() else ()
        test_rows = np.setdiff1d(np.flatnonzero(~np.isnan(y_test)), selection.excluded.of_test_file)
        excluded_tests = len(selection.excluded.of_test_file)
        unused = 0
        used = {"", *(test_table.names[column] for column in (*test_columns, test_target))}
        misread = [
            *(note for note in test_table.notes if note.column in used),
            *without_target(test_table, test_target),
        ]
        notes = [Note(note.kind, f"{test_table.name}: {note.text}") for note in misread]
    X = coded(table, columns, inputs, train_rows)
    X_test = coded(test_table, test_columns, inputs, test_rows)
    features = sum(item.width for item in inputs)
    require_memory(24.0 * len(X) * features, "Coding the categories", "Make those with many values labels.", "")
    dataset = Dataset(
        inputs,
        Target(table.names[target], classes),
        X,
        y[train_rows],
        X_test,
        y_test[test_rows],
        table.names,
        table.spelling,
        groups=None if groups is None else groups[train_rows],
        time=None if time is None else columns.index(time),
    ).checked_structure()
    if unused:
        text = f"Left out {counted(unused, 'row')} that would give away a test row's group or time."
        notes.append(Note("rows left out", text))
    notes += [*suspicions(dataset), *(Note("count", text) for text in counts_in(dataset))]
    return Study(selection, dataset, train_rows, test_rows, tuple(notes), _fingerprint(dataset), excluded_tests)


def without_target(table: Table, target: int) -> list[Note]:
    is_number = table.kinds[target] in NUMERIC
    rows = np.flatnonzero(np.isnan(table.numbers(target)) if is_number else table.texts(target).is_null().to_numpy())
    which = ", ".join(str(row + 1) for row in rows[:5]) + (" and others" if len(rows) > 5 else "")
    return (
        [Note("rows left out", f"Left out {counted(len(rows), 'row')} with no target: {which}.")] if len(rows) else []
    )


def _fingerprint(dataset: Dataset) -> str:
    digest = hashlib.sha1(usedforsecurity=False)
    for array in (dataset.X, dataset.y, dataset.X_test, dataset.y_test):
        digest.update(np.ascontiguousarray(array).ravel().data)
    digest.update(repr(dataset.time).encode() + (b"" if dataset.groups is None else dataset.groups.tobytes()))
    return digest.hexdigest()


def describe_inputs(table: Table, columns: list[int], rows: Indices) -> tuple[Input, ...]:
    inputs = []
    for column in columns:
        name = table.names[column]
        kind = table.kinds[column]
        if kind in NUMERIC:
            inputs.append(Input(name, kind))
            continue
        levels = table.texts(column).gather(rows).fill_null("").unique().sort()
        if len(levels) > MOST_LEVELS:
            raise KrrError(
                f"“{name}” has {len(levels):,} different values; a category may have {MOST_LEVELS:,}. Make it a label."
            )
        inputs.append(Input(name, "category", tuple(levels)))
    return tuple(inputs)


def _split_rows(selection: Selection, usable: Indices, y: Floats, groups: Indices | None, is_binary: bool) -> RowSplit:
    split = selection.split_in_force
    table = selection.table
    columns = selection.inputs
    time = selection.column("time")
    if split.kind == "first":
        if split.count > len(table):
            raise KrrError(f"Cannot train on the first {split.count:,} rows: {table.name} has {len(table):,}.")
        return usable[usable < split.count], usable[usable >= split.count]
    if split.kind != "random" or len(usable) <= 2:
        return usable, usable[:0]
    inputs = describe_inputs(table, columns, usable)
    groups = None if groups is None else groups[usable]
    copies = copies_among(inputs, coded(table, columns, inputs, usable), y[usable], groups)
    scheme = scheme_for(groups, None if time is None else table.numbers(time)[usable])
    if not (is_binary and scheme.is_independent):
        train, test = scheme.hold_out(copies, split.share, split.seed)
        return usable[train], usable[test]
    is_test = np.zeros(len(usable), bool)
    for members in (np.flatnonzero(y[usable] == value) for value in (0, 1)):  # This is a stratified split.
        if len(members):
            is_test[members[scheme.hold_out(copies[members], split.share, split.seed)[1]]] = True
    return usable[~is_test], usable[is_test]
