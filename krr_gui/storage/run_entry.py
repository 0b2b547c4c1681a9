"""A run inside a project file. A trained run's intervals are worked out again from its data, when they are wanted."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
from msgspec import Struct

from krr_gui.core.dataset import Dataset
from krr_gui.core.history import History, Mark, Rates
from krr_gui.core.metrics import score
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.settings import Settings
from krr_gui.core.validation.checks import HeldOutChecks
from krr_gui.core.validation.residuals import HeldOut
from krr_gui.storage import archive
from krr_gui.storage.archive import Member
from krr_gui.storage.model_file import ModelEntry, describe_model, restore_model
from krr_gui.study.run import Run
from krr_gui.study.selection import Study


class HeldOutEntry(Struct):
    rows: Member
    residuals: Member
    leverage: Member  # zero for rows that were held back together


class ResultEntry(Struct):
    seconds: float
    complete: bool
    kernel_scale: float
    fitted: Member
    predicted: Member
    history: Member
    marks: tuple[Mark, ...]
    left_out: HeldOutEntry | None


class RunEntry(Struct):
    number: int
    name: str
    requested: dict[str, Any]
    model: ModelEntry
    result: ResultEntry | None
    data: int | None


def describe_run(run: Run, data: int | None, writer: archive.Writer) -> RunEntry:
    return RunEntry(
        number=run.number,
        name=run.name,
        requested=asdict(run.requested),
        model=describe_model(run.model, writer, None if run.result else run.model.calibration(UNWATCHED)),
        result=_describe_result(run.result, writer) if run.result else None,
        data=data,
    )


def _describe_result(result: TrainingResult, writer: archive.Writer) -> ResultEntry:
    left_out = None
    if result.checks.from_solver:
        held = result.checks.held_out(UNWATCHED)
        leverage = np.full(len(held.rows), 0.0 if held.together else 1.0)
        left_out = HeldOutEntry(*map(writer.array, (held.rows, held.residuals, leverage)))
    return ResultEntry(
        seconds=result.seconds,
        complete=result.complete,
        kernel_scale=result.kernel_scale,
        fitted=writer.array(result.fitted),
        predicted=writer.array(result.predicted),
        history=writer.array(result.history.points),
        marks=result.history.marks,
        left_out=left_out,
    )


def restore_run(entry: RunEntry, study: Study | None, reader: archive.Reader) -> Run:
    model, stored = restore_model(entry.model, reader), entry.result
    run = Run(model, Settings().but(**entry.requested), number=entry.number, name=entry.name)
    archive.require(run.number > 0 and (study is None) == (stored is None))
    if study is None or stored is None:
        return run
    dataset, settings = study.dataset, model.settings
    archive.require(model.inputs == dataset.inputs)
    archive.require(settings.method.approximate or len(model.weights) == len(dataset.y))
    archive.require(all(mark.name in Rates._fields for mark in stored.marks))
    history = History(reader.array(stored.history, (None, 5), finite=False), stored.marks)
    fitted = reader.array(stored.fitted, dataset.y.shape, finite=False)
    predicted = reader.array(stored.predicted, dataset.y_test.shape, finite=False)
    held = _restore_held_out(stored.left_out, dataset, reader) if stored.left_out else None
    checks = HeldOutChecks(dataset, model, history, stored.complete, (lambda _: held) if held else None)
    model = replace(model, calibration=checks.calibration)
    result = TrainingResult(
        dataset=dataset,
        model=model,
        history=history,
        fitted=fitted,
        predicted=predicted,
        train=score(fitted, dataset.y, settings.closeness),
        test=score(predicted, dataset.y_test, settings.closeness),
        seconds=stored.seconds,
        complete=stored.complete,
        checks=checks,
        kernel_scale=stored.kernel_scale,
    )
    return replace(run, model=model, study=study, result=result)


def _restore_held_out(entry: HeldOutEntry, dataset: Dataset, reader: archive.Reader) -> HeldOut | None:
    rows = reader.indices(entry.rows, len(dataset.y))
    residuals, leverage = reader.array(entry.residuals, rows.shape), reader.array(entry.leverage, rows.shape)
    # A row that was left out on its own was given away by its copies.
    sound = (leverage == 0) | (np.bincount(dataset.copies)[dataset.copies[rows]] == 1)
    return HeldOut(rows[sound], residuals[sound], not leverage.any()) if sound.any() else None
