"""A run inside a project file. A trained run's intervals are worked out again from its data, when they are wanted."""

import math
from dataclasses import replace

import numpy as np
from msgspec import Struct

from krr_gui.core.dataset import Dataset
from krr_gui.core.history import History, Mark, Rates
from krr_gui.core.model import KernelModel
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.solvers.problem import Progress
from krr_gui.core.trained import TrainedModel
from krr_gui.core.uncertainty.checks import HeldOutChecks
from krr_gui.core.uncertainty.intervals import Validation
from krr_gui.core.uncertainty.residuals import HeldOut
from krr_gui.storage import archive
from krr_gui.storage.archive import Member
from krr_gui.storage.model_file import ModelEntry, describe_model, restore_fit, restore_model
from krr_gui.storage.work_entries import ChoicesEntry, PlaceOfStudy, describe_choices, restore_choices
from krr_gui.study.run import Run
from krr_gui.study.selection import Study


class HeldOutEntry(Struct):
    rows: Member
    residuals: Member
    method: str
    units: Member | None = None
    ahead: Member | None = None
    leverage: Member | None = None  # if the rows were left out one at a time, apart from their copies


class ResultEntry(Struct):
    seconds: float
    complete: bool
    kernel_scale: float
    fitted: Member
    predicted: Member
    history: Member
    marks: tuple[Mark, ...]
    left_out: HeldOutEntry | None
    validation: Validation | None = None
    visited: int = 0
    iterate: Member | None = None


class RunEntry(Struct):
    number: int
    name: str
    choices: ChoicesEntry
    model: ModelEntry
    result: ResultEntry | None
    data: int | None


def describe_run(run: Run, place_of: PlaceOfStudy, writer: archive.Writer) -> RunEntry:
    return RunEntry(
        number=run.number,
        name=run.name,
        choices=describe_choices(run.choices, place_of),
        model=describe_model(run.model, writer, None if run.result else run.model.calibration(UNWATCHED)),
        result=_describe_result(run.result, writer) if run.result else None,
        data=place_of(run.study) if run.study else None,
    )


def _describe_result(result: TrainingResult, writer: archive.Writer) -> ResultEntry:
    progress = result.progress
    left_out = None
    if result.checks.from_solver:
        held = result.checks.held_out(UNWATCHED)
        rows, residuals, units = map(writer.array, (held.rows, held.residuals, held.units))
        left_out = HeldOutEntry(
            rows, residuals, held.method, units, None if held.ahead is None else writer.array(held.ahead)
        )
    return ResultEntry(
        seconds=result.seconds,
        complete=result.complete,
        kernel_scale=result.kernel_scale,
        fitted=writer.array(result.fitted),
        predicted=writer.array(result.predicted),
        history=writer.array(result.history.points),
        marks=result.history.marks,
        left_out=left_out,
        validation=result.checks.known_validation,
        visited=progress.visited if progress else 0,
        iterate=writer.array(progress.iterate) if progress and progress.iterate is not None else None,
    )


def restore_run(entry: RunEntry, studies: list[Study], reader: archive.Reader) -> Run:
    study = None if entry.data is None else archive.item(studies, entry.data)
    stored = entry.result
    choices = restore_choices(entry.choices, studies)
    archive.require(entry.number > 0 and (study is None) == (stored is None))
    if study is None or stored is None:
        return Run(restore_model(entry.model, reader), choices, number=entry.number, name=entry.name)
    dataset = study.dataset
    model = restore_fit(entry.model, reader)
    settings = model.settings
    model = replace(model, target=replace(model.target, classes=dataset.target.classes))
    archive.require(model.inputs == dataset.inputs)
    archive.require(settings.method.approximate or len(model.weights) == len(dataset.y))
    archive.require(all(mark.name in Rates._fields for mark in stored.marks))
    history = History(reader.array(stored.history, (None, 5), finite=False), stored.marks)
    fitted = reader.array(stored.fitted, dataset.y.shape, finite=False)
    predicted = reader.array(stored.predicted, dataset.y_test.shape, finite=False)
    held = _restore_held_out(stored.left_out, dataset, reader) if stored.left_out else None
    checks = HeldOutChecks(dataset, model, history, stored.complete, (lambda _: held) if held else None)
    checks.known_validation = stored.validation
    model = TrainedModel.of(model, checks.calibration)
    result = TrainingResult(
        dataset=dataset,
        model=model,
        history=history,
        fitted=fitted,
        predicted=predicted,
        train=model.target.score(fitted, dataset.y),
        test=model.target.score(predicted, dataset.y_test),
        seconds=stored.seconds,
        complete=stored.complete,
        checks=checks,
        progress=_restore_progress(stored, model, reader) if settings.method.by_epoch else None,
    )
    return Run(model, choices, study, result, entry.number, entry.name)


def _restore_progress(entry: ResultEntry, model: KernelModel, reader: archive.Reader) -> Progress:
    settings = model.settings
    archive.require(0 <= entry.visited < math.ceil(len(model.weights) / (settings.batch or 1)))
    complete_epochs = (settings.epochs or 1) - 1 if entry.visited else settings.epochs or 0
    iterate = reader.array(entry.iterate, model.weights.shape) if entry.iterate else None
    return Progress(complete_epochs, settings.rates, entry.kernel_scale, entry.visited, iterate)


def _restore_held_out(entry: HeldOutEntry, dataset: Dataset, reader: archive.Reader) -> HeldOut | None:
    rows = reader.indices(entry.rows, len(dataset.y))
    residuals = reader.array(entry.residuals, rows.shape)
    if entry.leverage:  # such a row was given away by its copies
        alone = np.bincount(dataset.copies)[dataset.copies[rows]] == 1
        sound = alone | (reader.array(entry.leverage, rows.shape) == 0)
        rows = rows[sound]
        residuals = residuals[sound]
    units = reader.indices(entry.units, 2**31) if entry.units else dataset.copies[rows]
    archive.require(len(units) == len(rows))
    ahead = reader.array(entry.ahead, rows.shape) if entry.ahead else None
    return HeldOut(entry.method, rows, residuals, units, ahead) if len(rows) else None
