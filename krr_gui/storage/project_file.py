"""The .krrproj project file, as docs/formats.md describes it."""

import io
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from krr_gui.core.history import History, Mark
from krr_gui.core.metrics import score
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.pipeline import HeldOutChecks, TrainingResult
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.problem import LeftOut, Solution
from krr_gui.storage import archive
from krr_gui.storage.model_file import describe_model, restore_model
from krr_gui.study.roles import ROLES
from krr_gui.study.run import Run
from krr_gui.study.selection import Selection, Split, Study, build_study
from krr_gui.tables import limits
from krr_gui.tables.table import KINDS, NUMERIC, Question, Reading, Table

Item = TypeVar("Item")


@dataclass(frozen=True)
class Project:
    selection: Selection | None
    study: Study | None  # None if the selection makes no dataset
    settings: Settings
    runs: tuple[Run, ...]
    selected: tuple[int, ...]
    view: str
    overlay: bool
    level: float


class _Shelf(Generic[Item]):
    """Describes each object once, however many runs share it."""

    def __init__(self, describe: Callable[[Item], dict[str, Any]]) -> None:
        self._describe, self._places = describe, dict[Item, int]()
        self.entries: list[dict[str, Any]] = []

    def place(self, item: Item | None) -> int | None:
        if item is not None and item not in self._places:
            self._places[item] = len(self.entries)
            self.entries.append(self._describe(item))
        return None if item is None else self._places[item]


def save_project(project: Project, path: Path, monitor: Monitor = UNWATCHED) -> None:
    with archive.writing(path, "project") as writer:
        tables = _Shelf[Table](lambda table: _describe_table(table, writer))

        def describe_selection(selection: Selection) -> dict[str, Any]:
            split = asdict(selection.split)
            return {
                "table": tables.place(selection.table),
                "roles": selection.roles,
                "split": split,
                "test_table": tables.place(selection.test_table),
            }

        def describe_study(study: Study) -> dict[str, Any]:
            monitor.check()
            return describe_selection(study.selection) | {
                "train_rows": writer.array(study.train_rows),
                "test_rows": writer.array(study.test_rows),
            }

        datasets = _Shelf(describe_study)
        writer.manifest = {
            "runs": [_describe_run(run, writer) | {"data": datasets.place(run.study)} for run in project.runs],
            "data": datasets.place(project.study),
            "unfinished_selection": describe_selection(project.selection)
            if project.selection and not project.study
            else None,
            "settings": asdict(project.settings),
            **{name: getattr(project, name) for name in ("selected", "view", "overlay", "level")},
            "datasets": datasets.entries,
            "tables": tables.entries,
        }


def load_project(path: Path, monitor: Monitor = UNWATCHED) -> Project:
    with archive.reading(path, "project") as reader:
        manifest = reader.manifest
        tables = [_restore_table(entry, reader) for entry in manifest["tables"]]

        def restore_selection(entry: dict[str, Any]) -> Selection:
            table, roles, stored = tables[entry["table"]], tuple(entry["roles"]), entry["split"]
            split = Split(stored["kind"], float(stored["share"]), int(stored["count"]), int(stored["seed"]))
            archive.require(len(roles) == len(table.names) and set(roles) <= set(ROLES) and roles.count("target") <= 1)
            archive.require(
                split.kind in ("random", "first", "file", "none") and 0 < split.share < 1 and split.seed >= 0
            )
            return Selection(table, roles, split, None if entry["test_table"] is None else tables[entry["test_table"]])

        datasets: list[Study] = []
        for entry in manifest["datasets"]:
            monitor.progress(len(datasets) / len(manifest["datasets"]), f"Opening {path.name}")
            train, test = (reader.array(entry[name], (None,), "iu") for name in ("train_rows", "test_rows"))
            datasets.append(build_study(restore_selection(entry), (train, test)))
        runs = tuple(
            _restore_run(entry, None if entry["data"] is None else datasets[entry["data"]], reader)
            for entry in manifest["runs"]
        )
        study = None if manifest["data"] is None else datasets[manifest["data"]]
        unfinished = manifest["unfinished_selection"]
        selection = study.selection if study else restore_selection(unfinished) if unfinished else None
        selected, level = tuple(manifest["selected"]), float(manifest["level"])
        numbers = {run.number for run in runs}
        archive.require(set(selected) <= numbers and len(numbers) == len(runs) and 0 < level < 1)
        return Project(
            selection,
            study,
            Settings(**manifest["settings"]),
            runs,
            selected,
            str(manifest["view"]),
            bool(manifest["overlay"]),
            level,
        )


def _describe_table(table: Table, writer: archive.Writer) -> dict[str, Any]:
    numbers = [values for values in table.columns if isinstance(values, np.ndarray)]
    texts = {str(place): values for place, values in enumerate(table.columns) if not isinstance(values, np.ndarray)}
    stored = None
    if texts:
        import polars as pl

        pl.DataFrame(texts).write_parquet(content := io.BytesIO(), compression="uncompressed")
        stored = writer.content(content.getvalue(), "parquet")
    return {
        **{name: getattr(table, name) for name in ("name", "names", "kinds", "notes")},
        "header": table.reading.header,
        "missing": table.reading.missing,
        "questions": [asdict(question) for question in table.questions],
        "numbers": writer.array(np.stack(numbers) if numbers else np.empty((0, len(table)))),
        "texts": stored,
    }


def _restore_table(entry: dict[str, Any], reader: archive.Reader) -> Table:
    names, kinds = tuple(map(str, entry["names"])), tuple(entry["kinds"])
    archive.require(len(names) == len(kinds) > 0 and set(kinds) <= set(KINDS))
    numbers = reader.array(entry["numbers"], (sum(kind in NUMERIC for kind in kinds), None), finite=False)
    limits.check_shape(numbers.shape[1], len(names))
    texts = []
    if entry["texts"]:
        import polars as pl

        scan = pl.scan_parquet(io.BytesIO(reader.content(entry["texts"])))
        archive.require(
            scan.select(pl.len()).collect().item() == numbers.shape[1]
            and scan.collect_schema().dtypes() == [pl.String] * (len(kinds) - len(numbers))
        )
        texts = scan.collect().get_columns()
    archive.require(len(texts) + len(numbers) == len(kinds) and not np.isinf(numbers).any())
    next_number, next_text = iter(numbers), iter(texts)
    columns = tuple(next(next_number) if kind in NUMERIC else next(next_text) for kind in kinds)
    questions = tuple(
        Question(**stored | {"columns": tuple(stored["columns"]), "answers": {}}) for stored in entry["questions"]
    )
    return Table(
        str(entry["name"]),
        names,
        kinds,
        columns,
        Reading(header=bool(entry["header"]), missing=tuple(map(str, entry["missing"]))),
        notes=tuple(map(str, entry["notes"])),
        questions=questions,
    )


def _describe_run(run: Run, writer: archive.Writer) -> dict[str, Any]:
    """A trained run's intervals are worked out again from its data, when they are wanted."""
    result = run.result
    entry = {"number": run.number, "name": run.name, "requested": asdict(run.requested)}
    entry |= {
        "model": describe_model(run.model, writer, None if result else run.model.calibration(UNWATCHED)),
        "result": None,
    }
    if result:
        held = result.checks.from_solver
        entry["result"] = {
            **{name: getattr(result, name) for name in ("seconds", "complete", "kernel_scale")},
            **{name: writer.array(getattr(result, name)) for name in ("fitted", "predicted")},
            "history": writer.array(result.history.points),
            "marks": result.history.marks,
            "left_out": held and {name: writer.array(values) for name, values in vars(held).items()},
        }
    return entry


def _restore_run(entry: dict[str, Any], study: Study | None, reader: archive.Reader) -> Run:
    model, stored = restore_model(entry["model"], reader), entry["result"]
    run = Run(model, Settings(**entry["requested"]), number=int(entry["number"]), name=str(entry["name"]))
    archive.require(run.number > 0 and (study is None) == (stored is None))
    if study is None:
        return run
    dataset, settings, held = study.dataset, model.settings, None
    archive.require(
        model.inputs == dataset.inputs and (settings.solver == "nystrom" or len(model.weights) == len(dataset.y))
    )
    if arrays := stored["left_out"]:
        rows = reader.array(arrays["rows"], (None,), "iu")
        archive.require(rows.min() >= 0 and rows.max() < len(dataset.y))
        held = LeftOut(rows, *(reader.array(arrays[name], rows.shape) for name in ("residuals", "leverage")))
    marks = tuple(Mark(int(epoch), name, float(old), float(new)) for epoch, name, old, new in stored["marks"])
    archive.require(all(mark.name in ("decay", "learning_rate") for mark in marks))
    history, complete = (
        History(reader.array(stored["history"], (None, 5), finite=False), marks),
        bool(stored["complete"]),
    )
    fitted, predicted = (
        reader.array(stored[name], y.shape, finite=False)
        for name, y in (("fitted", dataset.y), ("predicted", dataset.y_test))
    )
    checks = HeldOutChecks(
        dataset, Solution(settings, model.centers, model.weights, model.bias, history, left_out=held, complete=complete)
    )
    model = replace(model, calibration=checks.calibration)
    scores = score(fitted, dataset.y, settings), score(predicted, dataset.y_test, settings)
    result = TrainingResult(
        dataset,
        model,
        history,
        fitted,
        predicted,
        *scores,
        float(stored["seconds"]),
        complete,
        checks,
        float(stored["kernel_scale"]),
    )
    return replace(run, model=model, study=study, result=result)
