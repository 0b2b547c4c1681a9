"""The .krrproj project file, as docs/formats.md describes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct, field

from krr_gui.core.asking.optimum import Proposals
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.settings import Settings
from krr_gui.storage import archive
from krr_gui.storage.archive import Member
from krr_gui.storage.run_entry import RunEntry, describe_run, restore_run
from krr_gui.storage.table_entry import TableEntry, describe_table, restore_table
from krr_gui.storage.work_entries import (
    ChoicesEntry,
    PastedRowsEntry,
    ProposalsEntry,
    SearchEntry,
    describe_choices,
    describe_pasted_rows,
    describe_proposals,
    describe_search,
    restore_choices,
    restore_pasted_rows,
    restore_proposals,
    restore_search,
)
from krr_gui.study.choices import Choices, Search
from krr_gui.study.columns.roles import ONE_OF_EACH, ROLES
from krr_gui.study.display import Display
from krr_gui.study.generators import Recipe
from krr_gui.study.predicting.predictions import PastedRows
from krr_gui.study.run import Run
from krr_gui.study.selection import NONE_EXCLUDED, Excluded, Selection, Split, Study, build_study
from krr_gui.tables.table import Table

Item = TypeVar("Item")
Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Project:
    selection: Selection | None
    study: Study | None  # None if the selection makes no dataset
    choices: Choices
    runs: tuple[Run, ...]
    selected: tuple[int, ...]
    view: str
    overlay: bool
    level: float
    display: Display
    recipe: Recipe | None  # of the open data, if it is made up
    notes: Mapping[str, str]  # The user's own notes are kept by the identity of their table.
    search: Search | None
    pasted_rows: PastedRows | None
    proposals: Proposals | None  # They are those of one of the runs.

    @property
    def settings(self) -> Settings:
        return self.choices.on(self.selection)


class SelectionEntry(Struct, omit_defaults=True):
    table: int
    roles: tuple[str, ...]
    split: Split
    test_table: int | None
    train_rows: Member | None = None  # if it makes a dataset
    test_rows: Member | None = None
    excluded: Excluded = NONE_EXCLUDED
    excluded_tests: int = 0


class ProjectEntry(Struct):
    runs: list[RunEntry]
    data: int | None
    unfinished_selection: SelectionEntry | None
    choices: ChoicesEntry
    selected: tuple[int, ...]
    view: str
    overlay: bool
    level: float
    datasets: list[SelectionEntry]
    tables: list[TableEntry]
    display: Display = Display()
    recipe: Recipe | None = None
    notes: dict[str, str] = field(default_factory=dict)
    search: SearchEntry | None = None
    pasted_rows: PastedRowsEntry | None = None
    proposals: ProposalsEntry | None = None


class _Shelf(Generic[Item, Entry]):
    """Describes each object once, however many runs share it."""

    def __init__(self, describe: Callable[[Item], Entry]) -> None:
        self._describe = describe
        self._places = dict[Item, int]()
        self.entries: list[Entry] = []

    def place(self, item: Item) -> int:
        if item not in self._places:
            self._places[item] = len(self.entries)
            self.entries.append(self._describe(item))
        return self._places[item]


def save_project(project: Project, path: Path, monitor: Monitor = UNWATCHED) -> None:
    with archive.writing(path, "project") as writer:
        tables = _Shelf[Table, TableEntry](lambda table: describe_table(table, writer))

        def describe_selection(selection: Selection) -> SelectionEntry:
            table = tables.place(selection.table)
            test_table = tables.place(selection.test_table) if selection.test_table else None
            return SelectionEntry(table, selection.roles, selection.split, test_table, excluded=selection.excluded)

        def describe_study(study: Study) -> SelectionEntry:
            monitor.check()
            entry = describe_selection(study.selection)
            entry.train_rows = writer.array(study.train_rows)
            entry.test_rows = writer.array(study.test_rows)
            entry.excluded_tests = study.excluded_tests
            return entry

        studies = _Shelf(describe_study)
        unfinished = None if project.study else project.selection
        writer.manifest = ProjectEntry(
            runs=[describe_run(run, studies.place, writer) for run in project.runs],
            data=studies.place(project.study) if project.study else None,
            unfinished_selection=describe_selection(unfinished) if unfinished else None,
            choices=describe_choices(project.choices, studies.place),
            selected=project.selected,
            view=project.view,
            overlay=project.overlay,
            level=project.level,
            display=project.display,
            recipe=project.recipe,
            notes=dict(project.notes),
            search=describe_search(project.search, studies.place) if project.search else None,
            pasted_rows=describe_pasted_rows(project.pasted_rows, writer) if project.pasted_rows else None,
            proposals=describe_proposals(project.proposals, project.runs, writer) if project.proposals else None,
            datasets=studies.entries,
            tables=tables.entries,
        )


def load_project(path: Path, monitor: Monitor = UNWATCHED) -> Project:
    with archive.reading(path, "project") as reader:
        manifest = reader.manifest(ProjectEntry)
        tables = [restore_table(entry, reader, path.parent) for entry in manifest.tables]
        studies: list[Study] = []
        for entry in manifest.datasets:
            monitor.progress(len(studies) / len(manifest.datasets), f"Opening {path.name}")
            restored = _restore_selection(entry, tables)
            train = reader.indices(entry.train_rows, len(restored.table))
            test = reader.indices(entry.test_rows, len(restored.table_of(test=True)))
            studies.append(replace(build_study(restored, (train, test)), excluded_tests=entry.excluded_tests))
        runs = tuple(restore_run(entry, studies, reader) for entry in manifest.runs)
        study = _pick(studies, manifest.data)
        unfinished = manifest.unfinished_selection
        numbers = {run.number for run in runs}
        archive.require(set(manifest.selected) <= numbers and len(numbers) == len(runs) and 0 < manifest.level < 1)
        return Project(
            selection=study.selection if study else _restore_selection(unfinished, tables) if unfinished else None,
            study=study,
            choices=restore_choices(manifest.choices, studies),
            runs=runs,
            selected=manifest.selected,
            view=manifest.view,
            overlay=manifest.overlay,
            level=manifest.level,
            display=manifest.display,
            recipe=manifest.recipe,
            notes=manifest.notes,
            search=restore_search(manifest.search, studies) if manifest.search else None,
            pasted_rows=restore_pasted_rows(manifest.pasted_rows, reader) if manifest.pasted_rows else None,
            proposals=restore_proposals(manifest.proposals, runs, reader) if manifest.proposals else None,
        )


def _pick(items: list[Item], place: int | None) -> Item | None:
    return None if place is None else archive.item(items, place)


def _restore_selection(entry: SelectionEntry, tables: list[Table]) -> Selection:
    table = archive.item(tables, entry.table)
    roles = entry.roles
    split = entry.split
    archive.require(
        len(roles) == len(table.names) and set(roles) <= set(ROLES) and max(map(roles.count, ONE_OF_EACH)) <= 1
    )
    archive.require(
        split.kind in ("auto", "random", "first", "file", "none") and 0 < split.share < 1 and split.seed >= 0
    )
    return Selection(table, roles, split, _pick(tables, entry.test_table), entry.excluded)
